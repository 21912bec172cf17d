// Lowers an entry point of a module to the IR.
#pragma once

#include "interp/ir/builder.h"
#include "interp/program.h"

// Fails through the arena. What `facts` points at lasts as long as the arena.
void spirv_lower(const program_desc *desc, arena *memory, ir_builder *builder, shader_facts *facts);
