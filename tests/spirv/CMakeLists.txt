shale_test(spirv LIBRARIES shale_support)
