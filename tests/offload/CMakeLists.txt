shale_test(offload LIBRARIES shale_support)
