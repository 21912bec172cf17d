shale_layer(bvh USES base LIBRARIES m)
