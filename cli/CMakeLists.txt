shale_layer(cli USES base harness runtime compiler LIBRARIES m)

add_executable(shale main.c)
set_target_properties(shale PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(shale PRIVATE shale_cli shale_harness shale_base)
