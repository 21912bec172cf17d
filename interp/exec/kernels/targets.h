// The addresses of a load, store or atomic whose lanes each name their own buffer. Gathering the
// descriptors takes the same time for any number of them, and leaves the lanes in their order.
#pragma once

#include "interp/exec/kernels/calls.h"

typedef struct lane_targets {
    uint8_t *at[BATCH_LANES];
    uint64_t inside;  // the active lanes that have all their bytes in range
    uint64_t aligned; // those of them at a multiple of padded_size(bytes)
} lane_targets;

// Of `bytes` bytes from word `first` on. The lanes that are not inside get `elsewhere`.
void KERNEL_NAME(find_targets)(const call *site, machine *vm, const lanes *mask, uint32_t first,
                               uint32_t bytes, const void *elsewhere, lane_targets *found);
