shale_layer(compiler USES base LIBRARIES SPIRV-Headers::SPIRV-Headers m)
