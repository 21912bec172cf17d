// What lowering calls so that probes are added. All but the first need `state->debug` to be set.
#pragma once

#include "interp/program.h"
#include "interp/spirv/lower/lowering.h"

// Once the globals and the stage's variables have their places. It sets `state->debug` only if
// there is something to check, trace or print.
void instrument_begin(lowering *state, const program_desc *desc);
// After the entry point's function, outside every construct.
void instrument_end(lowering *state);

// Around each instruction in a block; a terminator has only the first. The second takes what the
// first returned.
ir_value instrument_before(lowering *state);
void instrument_after(lowering *state, ir_value first_made);
