include(spirv/names.cmake)
shale_layer(interp USES base math image bvh LIBRARIES SPIRV-Headers::SPIRV-Headers)
