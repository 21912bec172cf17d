# Lists SPIR-V's enumerants for names.c, as rows of NAME(value, text), from the Khronos headers.

find_package(SPIRV-Headers CONFIG REQUIRED)
get_target_property(spirv_includes SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(SHALE_SPIRV_HEADERS spirv.h HINTS ${spirv_includes} PATH_SUFFIXES spirv/unified1 REQUIRED)

function(shale_spirv_names output prefix)
  set(enumerant "^ *${prefix}([A-Za-z0-9_]+) = ([0-9]+),.*")
  file(STRINGS ${SHALE_SPIRV_HEADERS}/spirv.h rows REGEX "${enumerant}")
  list(TRANSFORM rows REPLACE "${enumerant}" "NAME(\\2, \"\\1\")\n")
  list(JOIN rows "" text)
  file(CONFIGURE OUTPUT spirv_names/${output}.def CONTENT "${text}")
endfunction()

shale_spirv_names(opcodes SpvOp)
shale_spirv_names(capabilities SpvCapability)
shale_spirv_names(built_ins SpvBuiltIn)
shale_spirv_names(storage_classes SpvStorageClass)
set_source_files_properties(spirv/names.c PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
