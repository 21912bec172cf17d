shale_test(raster LIBRARIES shale_support)
