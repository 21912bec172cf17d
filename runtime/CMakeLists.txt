shale_layer(runtime USES base compiler image bvh interp raster engine
            LIBRARIES SPIRV-Headers::SPIRV-Headers Threads::Threads ${CMAKE_DL_LIBS} m)
target_compile_definitions(shale_runtime PRIVATE SHALE_VERSION_TEXT="${PROJECT_VERSION}")
