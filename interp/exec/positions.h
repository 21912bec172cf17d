// Where values are made, and where labels and loops lie, among the scheduled steps.
#pragma once

#include "interp/exec/assembler.h"

typedef struct loop_span {
    uint32_t start, end; // the positions of its label and of its repeat
    uint32_t last_exit;  // and of the last skip that leaves it
    uint32_t outer;
} loop_span;

typedef struct positions {
    loop_span *loops;     // by region
    uint32_t *loop_at;    // for each step, its innermost loop that repeats
    uint32_t *defined_at; // for each node
    uint32_t prologue_end;
} positions;

positions find_positions(const assembler *owner);
// For each block, 1 + the position of its label; 0 if it has none.
const uint32_t *find_labels(const assembler *owner);
