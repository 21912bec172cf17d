# shale_layer(FOLDER [USES folder...] [LIBRARIES target...])
#
# Makes the static library shale_FOLDER from the sources under the current folder. A layer can
# include "OTHER/header.h" only if it names OTHER in USES, so an arrow that points the wrong way
# does not compile. Sources in a folder called kernels/ are built once for each instruction set.
function(shale_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  set(kernels ${sources})
  list(FILTER kernels INCLUDE REGEX "(^|/)kernels/")
  list(FILTER sources EXCLUDE REGEX "(^|/)kernels/")

  set(view ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)
  list(TRANSFORM layer_USES PREPEND shale_)

  add_library(shale_${folder} STATIC ${sources})
  target_include_directories(shale_${folder} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(shale_${folder} PRIVATE ${layer_USES} ${layer_LIBRARIES})
  if(kernels)
    foreach(isa ${SHALE_ISAS})
      add_library(shale_${folder}_${isa} OBJECT ${kernels})
      target_include_directories(shale_${folder}_${isa} PRIVATE ${view})
      target_link_libraries(shale_${folder}_${isa} PRIVATE ${layer_USES} ${layer_LIBRARIES})
      target_compile_definitions(shale_${folder}_${isa} PRIVATE KERNEL_ISA=${isa})
      target_compile_options(shale_${folder}_${isa} PRIVATE ${SHALE_FLAGS_${isa}})
      target_sources(shale_${folder} PRIVATE $<TARGET_OBJECTS:shale_${folder}_${isa}>)
    endforeach()
  endif()
endfunction()

# shale_embed(TARGET file...)
#
# Lets the target's sources hold each text file as a string:
#   static const char source[] = {
#   #include "embedded/NAME.inc"
#   };
function(shale_embed target)
  foreach(path ${ARGN})
    get_filename_component(name ${path} NAME)
    file(READ ${path} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}0\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
