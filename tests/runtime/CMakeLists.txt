shale_test(runtime LIBRARIES shale_support Threads::Threads)
# out_of_memory.c makes these fail.
target_link_options(test_runtime PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)

# host.c runs in this locale.
add_custom_command(OUTPUT tr_TR/LC_CTYPE COMMAND localedef -i tr_TR -f ISO-8859-9 ./tr_TR)
target_sources(test_runtime PRIVATE tr_TR/LC_CTYPE)
target_compile_definitions(test_runtime PRIVATE LOCALE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
