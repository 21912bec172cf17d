add_library(shale_support STATIC jobs.c rig.c)
target_include_directories(shale_support PUBLIC ..)
target_link_libraries(shale_support PUBLIC shale_harness shale_runtime shale_base PkgConfig::criterion)
