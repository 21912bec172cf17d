shale_test(compiler LIBRARIES shale_support shale_compiler SPIRV-Headers::SPIRV-Headers)
