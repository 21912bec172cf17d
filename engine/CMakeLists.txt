shale_layer(engine USES base image bvh interp raster LIBRARIES SPIRV-Headers::SPIRV-Headers Threads::Threads)
