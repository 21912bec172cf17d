// How workgroups take turns at atomics that could tell their order.
//
// The plain way is that a workgroup's first such atomic waits until all earlier workgroups have
// ended. Where it is safe, batches pause at these atomics instead. A worker then runs several
// workgroups up to their first, makes all their atomics in one turn, and runs the rest afterwards.
#pragma once

#include "interp/exec/assembler.h"

// The last step that must be in the turn, or NULL if batches do not pause.
const step *turn_last_step(const assembler *owner, const program *shader);

bool is_global_atomic(const ir_graph *graph, const step *made);
