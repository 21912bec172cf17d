// How invocations take turns at accesses that could tell their order.
//
// The plain way is that a workgroup's first such atomic waits until all earlier workgroups have
// ended. Where it is safe, batches pause at these atomics instead. A worker then runs several
// workgroups up to their first, makes all their atomics in one turn, and runs the rest afterwards.
// Batches of pixels do likewise, with any access that could meet another (pixel_order.h).
#pragma once

#include "interp/exec/assembler.h"

typedef struct turn {
    const step *first, *last; // that must be in it
} turn;

typedef struct turn_plan {
    uint32_t count; // 0 if batches do not pause; a workgroup has no more than 1
    turn turns[MOST_TURNS];
    const step *last_atomic;            // if all the stores after it may be logged; otherwise NULL
    const step *first_at_merge;         // may be NULL
    bool *pauses_before, *pauses_after; // for each step
} turn_plan;

// Also fills in a pixel shader's `order`, and frees a dispatch whose order cannot show after all.
// `modes` has the float mode of each step.
turn_plan plan_turn(const assembler *owner, program *shader, const float_mode *modes);

// Where a step's cells start, after any pause before it, and end, after any pause after it.
typedef struct step_cells {
    uint32_t start, end;
} step_cells;

// Tells a program that has its code where its turns are.
void place_turns(const assembler *owner, const turn_plan *plan, const step_cells *cells,
                 program *shader);

// Whether the step is a store that the plan lets a machine log (store_log.h).
bool turn_logs(const turn_plan *plan, const ir_graph *graph, const step *made);

bool is_global_atomic(const ir_graph *graph, const step *made);
