# Fails if a folder of interp/ includes from one that it may not use, so that none forms a circle.
# Run as: cmake -DINTERP=path/to/interp -P folders.cmake
cmake_minimum_required(VERSION 3.21)

# Beside itself. A name with a dot is a header at the top of interp/.
set(ir_uses interface.h)
set(spirv_uses ${ir_uses} ir program.h hooks.h)
set(exec_uses ${ir_uses} ir program.h hooks.h structures.h)
set(debug_uses ${exec_uses} spirv exec arguments.h)
set(interface.h_uses)
set(arguments.h_uses interface.h)
set(arguments.c_uses arguments.h)
set(program.h_uses arguments.h)
set(structures.h_uses arguments.h)
set(hooks.h_uses ir)

file(GLOB_RECURSE paths RELATIVE ${INTERP} ${INTERP}/*.c ${INTERP}/*.h ${INTERP}/*.def)
if(NOT paths)
  message(FATAL_ERROR "there are no sources in '${INTERP}'")
endif()
# This joins the folders, and none of them may include it.
list(FILTER paths EXCLUDE REGEX "^creation\\.")
foreach(path ${paths})
  string(REGEX MATCH "^[^/]+" part ${path})
  file(STRINGS ${INTERP}/${path} lines REGEX "^#include \"(interp|\\.\\.)/")
  foreach(line ${lines})
    string(REGEX REPLACE "^#include \"(interp/)?([^/\"]+).*" "\\2" used "${line}")
    if(NOT used STREQUAL part AND NOT used IN_LIST ${part}_uses)
      message(SEND_ERROR "interp/${path} may not use ${used}: ${line}")
    endif()
  endforeach()
endforeach()
