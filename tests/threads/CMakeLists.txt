add_executable(test_threads threads.c)
target_link_libraries(test_threads PRIVATE shale::shale Threads::Threads)
add_test(NAME threads COMMAND test_threads)
set_tests_properties(threads PROPERTIES TIMEOUT 120)
