// GLSL and SPIR-V assembly, which Khronos's own programs turn into SPIR-V.
#pragma once

#include "harness/input.h"

#include <shale/reflect.h>

// Both make a module for SPIR-V 1.`minor`, or fail at `where` with the program's diagnostics.
file_contents khronos_compile_glsl(arena *memory, place where, file_contents text,
                                   shale_stage stage, uint32_t minor);
file_contents khronos_assemble(arena *memory, place where, file_contents text, uint32_t minor);

// The first Vulkan that takes SPIR-V 1.`minor`, as the tools spell it: "vulkan1.1".
const char *khronos_vulkan_version(uint32_t minor);
