# find_package(hprof) gives:
#   hprof_instrument(TARGET...)  counts the calls in these executables and libraries, and links the runtime
#                                into the executables, which then write gmon.out
#   hprof_count_lines([CALLS_ONLY] TARGET...)
#                                builds these through `hprof instrument` instead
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

# A launcher that the target has already, such as ccache, follows hprof. Fortran has no launcher for linking,
# so executables get the runtime as a library.
function(hprof_count_lines)
  cmake_parse_arguments(PARSE_ARGV 0 given CALLS_ONLY "" "")
  get_target_property(launcher hprof::hprof IMPORTED_LOCATION)
  list(APPEND launcher instrument)
  if(given_CALLS_ONLY)
    list(APPEND launcher --calls-only)
  endif()
  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    foreach(step C_COMPILER CXX_COMPILER Fortran_COMPILER C_LINKER CXX_LINKER)
      get_property(earlier TARGET ${target} PROPERTY ${step}_LAUNCHER)
      set_property(TARGET ${target} PROPERTY ${step}_LAUNCHER ${launcher} ${earlier})
    endforeach()
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hprof::runtime)
    endif()
  endforeach()
endfunction()
