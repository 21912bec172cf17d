# shale_add_tests(PATHS path... [PREFIX text] [PROGRAM shale] [ARGUMENTS word...])
#
# Registers a CTest test for each scene, Amber script or folder, which runs `shale test` on it. A
# test is named PREFIX and then its path, as seen from the current source folder. A test that fails
# leaves its HTML report under shale-reports/ in the current build folder.
#
# PROGRAM defaults to the target `shale` if there is one, and else to the program on PATH.
function(shale_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PREFIX;PROGRAM" "PATHS;ARGUMENTS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_PATHS)
    message(FATAL_ERROR "shale_add_tests needs PATHS with at least one scene, script or folder")
  endif()
  if(NOT arg_PROGRAM AND TARGET shale)
    set(arg_PROGRAM $<TARGET_FILE:shale>)
  elseif(NOT arg_PROGRAM)
    find_program(SHALE_EXECUTABLE shale REQUIRED)
    set(arg_PROGRAM ${SHALE_EXECUTABLE})
  endif()

  foreach(path IN LISTS arg_PATHS)
    cmake_path(ABSOLUTE_PATH path)
    cmake_path(RELATIVE_PATH path)
    string(MAKE_C_IDENTIFIER "${arg_PREFIX}${path}" report)
    add_test(NAME "${arg_PREFIX}${path}"
             COMMAND "${arg_PROGRAM}" test ${arg_ARGUMENTS}
                     --report "${CMAKE_CURRENT_BINARY_DIR}/shale-reports/${report}" -- "${path}"
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  endforeach()
endfunction()
