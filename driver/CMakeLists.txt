# libvulkan_shale.so, and the manifest by which the loader finds it in the build folder.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)

set(features ${PROJECT_SOURCE_DIR}/engine/features.def)
set(tables ${CMAKE_CURRENT_BINARY_DIR}/registry.h ${CMAKE_CURRENT_BINARY_DIR}/registry.c)
add_custom_command(OUTPUT ${tables} DEPENDS registry.py ${features} ${VULKAN_REGISTRY} VERBATIM
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/registry.py ${VULKAN_REGISTRY} ${features} ${tables})

shale_layer(driver USES base image bvh interp raster engine diagnostics LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
target_sources(shale_driver PRIVATE ${tables})
target_include_directories(shale_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Vulkan fixes the parameters, and a device in software has no use for many.
target_compile_options(shale_driver PRIVATE -Wno-unused-parameter)
target_compile_definitions(shale_driver PRIVATE SHALE_VERSION_TEXT="${PROJECT_VERSION}")

# The linker takes from the layers what the exported entry points reach.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
add_library(vulkan_shale MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(vulkan_shale PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(vulkan_shale PRIVATE shale_driver)
# It is never unloaded, since the threads of a device that was not destroyed still run its code.
target_link_options(vulkan_shale PRIVATE LINKER:--undefined=vk_icdGetInstanceProcAddr LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT SHALE_SANITIZE) # their run time is in the program
  target_link_options(vulkan_shale PRIVATE LINKER:--no-undefined)
endif()

set(library_path ./libvulkan_shale.so)
configure_file(shale_icd.json.in ${PROJECT_BINARY_DIR}/shale_icd.json @ONLY)
