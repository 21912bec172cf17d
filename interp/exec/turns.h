// How invocations take turns at accesses that could tell their order.
//
// The plain way is that a workgroup's first such atomic waits until all earlier workgroups have
// ended. Where it is safe, batches pause at these atomics instead. A worker then runs several
// workgroups up to their first, makes all their atomics in one turn, and runs the rest afterwards.
// Batches of pixels do likewise, with any access that could meet another (pixel_order.h).
#pragma once

#include "interp/exec/assembler.h"

typedef struct turn_plan {
    const step *last;                   // that must be in the turn; NULL if batches do not pause
    const step *last_atomic;            // if all the stores after it may be logged; otherwise NULL
    bool *pauses_before, *pauses_after; // for each step
} turn_plan;

// Also fills in a pixel shader's `order`, and frees a dispatch whose order cannot show after all.
// `modes` has the float mode of each step.
turn_plan plan_turn(const assembler *owner, program *shader, const float_mode *modes);

// Whether the step is a store that the plan lets a machine log (store_log.h).
bool turn_logs(const turn_plan *plan, const ir_graph *graph, const step *made);

bool is_global_atomic(const ir_graph *graph, const step *made);
