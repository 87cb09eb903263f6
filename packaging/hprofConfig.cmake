# find_package(hprof) gives:
#   hprof_instrument(TARGET...)  counts the calls in these executables and libraries, and links the runtime
#                                into the executables, which then write gmon.out
#   hprof::runtime               the runtime and hprof.h, for an executable that is only to be sampled
#   hprof::hprof                 the command, for add_test and add_custom_command
if(CMAKE_VERSION VERSION_LESS 3.13)
  set(hprof_FOUND FALSE)
  set(hprof_NOT_FOUND_MESSAGE "hprof needs CMake 3.13 or later")
  return()
endif()

if(NOT TARGET hprof::runtime)
  # Through the real path, since /lib may be a link to /usr/lib.
  get_filename_component(_hprof_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_hprof_prefix "${_hprof_prefix}/../../.." ABSOLUTE)
  # As a link directory, the folder would also become the program's run path.
  add_library(hprof::runtime INTERFACE IMPORTED)
  set_target_properties(hprof::runtime PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_hprof_prefix}/include"
    INTERFACE_LINK_OPTIONS "-L${_hprof_prefix}/lib/hprof/lib"
    INTERFACE_LINK_LIBRARIES -lhprof)
  add_executable(hprof::hprof IMPORTED)
  set_target_properties(hprof::hprof PROPERTIES IMPORTED_LOCATION "${_hprof_prefix}/bin/hprof")
  unset(_hprof_prefix)
endif()

function(hprof_instrument)
  get_target_property(headers hprof::runtime INTERFACE_INCLUDE_DIRECTORIES)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -g -pg)
    target_include_directories(${target} SYSTEM PRIVATE "${headers}")
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      # target_link_libraries would have to match the signature that the project uses for this target.
      set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hprof::runtime)
    endif()
  endforeach()
endfunction()
