include(spirv/names.cmake)
shale_layer(interp USES base LIBRARIES SPIRV-Headers::SPIRV-Headers)
