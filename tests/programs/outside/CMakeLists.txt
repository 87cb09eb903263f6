cmake_minimum_required(VERSION 3.13)
project(outside C)

add_library(words SHARED words.c)
add_executable(count count.c)
target_link_libraries(count words)

find_package(hprof 0.1 REQUIRED)
hprof_instrument(count words)
