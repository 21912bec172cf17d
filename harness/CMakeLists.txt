pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)
find_path(TINYEXR_INCLUDE_DIR tinyexr.h REQUIRED)
find_library(TINYEXR_LIBRARY tinyexr REQUIRED)

shale_layer(harness USES base runtime
  LIBRARIES PkgConfig::yaml PkgConfig::spng PkgConfig::deflate
            SPIRV-Headers::SPIRV-Headers ${CMAKE_DL_LIBS} m)
target_include_directories(shale_harness SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${TINYEXR_INCLUDE_DIR})

# tinyexr is loaded when it is first needed, by a name that differs between distributions.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${TINYEXR_LIBRARY} OUTPUT_VARIABLE tinyexr_header)
string(REGEX MATCH "SONAME +([^\n]+)" tinyexr_header "${tinyexr_header}")
set_source_files_properties(picture/exr.c PROPERTIES COMPILE_DEFINITIONS TINYEXR_FILE="${CMAKE_MATCH_1}")

shale_embed(shale_harness scene/shaders/cover.hlsl scene/shaders/model.hlsl scene/shaders/shadertoy.glsl
            test/report.html)
