# What the first release promised. Add to this folder, but never edit or remove what is in it.

add_executable(compatible_program program.c layout.c)
target_link_libraries(compatible_program PRIVATE shale::shared)
add_test(NAME compatibility_program COMMAND compatible_program)
