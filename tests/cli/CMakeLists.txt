# These use the program as a user does. They are in Python for its independent readers of pictures,
# YAML and XML, which come from Debian's packages and so belong to the system's interpreter.
if(NOT SHALE_PROGRAM)
  return()
endif()
find_program(SHALE_PYTHON python3 HINTS /usr/bin)
find_program(SHALE_CHROMIUM chromium)

set(suites commands scenes coverage direct3d bindless rays host_code shadertoy inputs pictures testing debugging following viewer schema saved_files writing limits)
if(SHALE_DRIVER)
  list(APPEND suites run)
endif()
if(SHALE_DRIVER AND NOT SHALE_SANITIZE) # other programs cannot load a sanitized driver
  list(APPEND suites windows)
endif()
if(SHALE_CHROMIUM)
  list(APPEND suites report)
else()
  message(STATUS "chromium is not installed, so the HTML report will not be tested")
endif()
foreach(suite ${suites})
  add_test(NAME cli_${suite} COMMAND ${SHALE_PYTHON} -B -m unittest test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cli_${suite} PROPERTIES ENVIRONMENT
    "SHALE=$<TARGET_FILE:shale>;SHALE_SANITIZED=${SHALE_SANITIZE};ASAN_OPTIONS=abort_on_error=1")
endforeach()
