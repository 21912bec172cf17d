shale_layer(base LIBRARIES Threads::Threads m)
