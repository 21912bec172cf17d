shale_layer(raster USES base interp LIBRARIES SPIRV-Headers::SPIRV-Headers m)
