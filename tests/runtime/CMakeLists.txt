shale_test(runtime LIBRARIES shale_support Threads::Threads)
# out_of_memory.c makes these fail.
target_link_options(test_runtime PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
