shale_test(bvh LIBRARIES shale_bvh shale_image)
