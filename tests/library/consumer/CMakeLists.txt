# Another project that uses shale: an installed one, or else that in the repository at SHALE_URL.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C CXX)

if(SHALE_URL)
  include(FetchContent)
  FetchContent_Declare(shale GIT_REPOSITORY ${SHALE_URL} GIT_TAG ${SHALE_COMMIT})
  FetchContent_MakeAvailable(shale)
else()
  find_package(shale CONFIG REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE shale::shale)

# This one checks bits, which the project's own flags must not change.
add_executable(compatible ../../compatibility/program.c)
target_link_libraries(compatible PRIVATE shale::shale)

if(NOT SHALE_URL)
  enable_testing()
  include(${shale_DIR}/ShaleTests.cmake)
  shale_add_tests(PATHS ../../compatibility/scenes/primitives.yaml)
endif()
