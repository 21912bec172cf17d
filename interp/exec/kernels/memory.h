// The calls on buffers and on indexed variables.
#pragma once

#include "base/vector.h"
#include "interp/exec/calls.h"

ALWAYS_INLINE void copy_lanes(lanes *to, const lanes *from, const lanes *mask) {
    vi32 *target = VI32(to);
    for (int i = 0; i < BATCH_VECTORS; i++)
        target[i] = vi32_select(VI32(mask)[i], VI32(from)[i], target[i]);
}

call_function KERNEL_NAME(call_load), KERNEL_NAME(call_store), KERNEL_NAME(call_buffer_size);
call_function KERNEL_NAME(call_local_load), KERNEL_NAME(call_local_store),
    KERNEL_NAME(call_local_clear);
call_function KERNEL_NAME(call_pick);
