shale_test(interp LIBRARIES shale_interp shale_support)
