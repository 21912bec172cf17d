pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)

shale_layer(harness USES base runtime LIBRARIES PkgConfig::yaml PkgConfig::spng PkgConfig::deflate m)
target_include_directories(shale_harness SYSTEM PRIVATE ${STB_INCLUDE_DIR})
