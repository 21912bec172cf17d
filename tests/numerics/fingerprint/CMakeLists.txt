# Can also be configured alone, with any compiler: it then builds the library and nothing else.
if(NOT TARGET shale_runtime)
  cmake_minimum_required(VERSION 3.21)
  project(fingerprint LANGUAGES C)
  add_subdirectory(../../.. shale EXCLUDE_FROM_ALL)
  include(../../../cmake/flags.cmake)
  add_subdirectory(../cases cases)
endif()

add_executable(fingerprint main.c)
target_link_libraries(fingerprint PRIVATE numerics_cases)
