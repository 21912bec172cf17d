// Whole jobs whose every bit should be the same everywhere. Neither does any float arithmetic of
// its own, so both may be called in any floating-point state.
#pragma once

#include "cases/compute.h"

typedef void scene_output(void *context, const char *name, const void *bytes, size_t size);

// Shades, samples, rasterizes and blends triangles, lines and points into several formats.
void draw_pictures(arena *memory, shale_device *device, scene_output *output, void *context);

// Many workgroups that append to one list, exchange through one word and share memory.
enum { ATOMIC_INVOCATIONS = 96 * 40 };
typedef struct atomic_results {
    uint32_t appended_count, last_exchanged, histogram[14];
    uint32_t appended[ATOMIC_INVOCATIONS], exchanged[ATOMIC_INVOCATIONS];
    uint32_t place_in_group[ATOMIC_INVOCATIONS], wave_sums[ATOMIC_INVOCATIONS];
} atomic_results;

atomic_results *run_atomics(arena *memory, shale_device *device);
