# What the first release promised. Add to this folder, but never edit or remove what is in it.

add_executable(compatible_program program.c layout.c)
target_link_libraries(compatible_program PRIVATE shale::shared)
add_test(NAME compatibility_program COMMAND compatible_program)

if(SHALE_PROGRAM)
  add_test(NAME compatibility_commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands $<TARGET_FILE:shale>)
  add_test(NAME compatibility_portable
           COMMAND shale test ${CMAKE_CURRENT_SOURCE_DIR}/scenes --isa portable --no-optimize --threads 1)
endif()
