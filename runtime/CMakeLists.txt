shale_layer(runtime USES base compiler interp raster LIBRARIES Threads::Threads m)
target_compile_definitions(shale_runtime PRIVATE SHALE_VERSION_TEXT="${PROJECT_VERSION}")
add_library(shale::shale ALIAS shale_runtime)
