shale_test(debug LIBRARIES shale_support)
