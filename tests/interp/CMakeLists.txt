shale_test(interp LIBRARIES shale_interp)
