shale_test(base)
