// Each word of a checked shader has two shadows, which hold tags (see probe.h).
#pragma once

#include "interp/ir/code.h"

typedef enum shadow_kind {
    SHADOW_UNDEFINED, // passes to all that is computed from the word
    SHADOW_ORIGIN,    // of a NaN; passes only through moves
    SHADOW_KINDS
} shadow_kind;

// Returns code that has no IR_SHADOW or IR_MARK, and that computes the shadows instead.
ir_code *shadows_propagate(const ir_code *code);
