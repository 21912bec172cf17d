shale_test(amber LIBRARIES shale_support)
target_compile_definitions(test_amber PRIVATE SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/scripts")
