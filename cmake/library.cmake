# libshale: shale::shale is static and shale::shared is shared.
#
# Both are made from one object, in which the layers are already linked and every name but the
# public ones is local. So the layers' short names cannot clash with those of a user's program.

include(GNUInstallDirs)

set(layers shale_runtime shale_compiler shale_engine shale_raster shale_interp shale_image shale_bvh
  shale_math shale_base)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(linked ${PROJECT_BINARY_DIR}/libshale.o)
add_custom_command(OUTPUT ${linked} DEPENDS ${layers} VERBATIM
  COMMAND ${CMAKE_LINKER} -r -o ${linked} --whole-archive ${archives}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=shale_* ${linked})
add_custom_target(shale_object DEPENDS ${linked})

function(shale_library kind exported)
  string(TOLOWER shale_${kind} target)
  add_library(${target} ${kind} ${linked})
  add_library(shale::${exported} ALIAS ${target})
  add_dependencies(${target} shale_object)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C OUTPUT_NAME shale
    EXPORT_NAME ${exported} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE pthread ${CMAKE_DL_LIBS} m)
endfunction()

shale_library(STATIC shale)
shale_library(SHARED shared)
