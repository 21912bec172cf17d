pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

# shale_test(NAME LIBRARIES target...): one Criterion program from the sources in the current folder.
function(shale_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${test_LIBRARIES} shale_base PkgConfig::criterion m)
  add_test(NAME ${name} COMMAND test_${name})
  # Criterion lets a leak pass unless it aborts.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
