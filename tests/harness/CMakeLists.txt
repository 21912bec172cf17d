if(SHALE_PROGRAM)
  shale_test(harness LIBRARIES shale_harness shale_runtime)
endif()
