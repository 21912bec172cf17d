// Runs the same work on shale and on lavapipe.
#pragma once

#include "support/support.h"

enum { OURS, THEIRS, SIDES };

static inline shale_device_desc device_of(int side) {
    return (shale_device_desc){.backend = side == OURS ? "cpu" : "vulkan:lavapipe", .threads = 1};
}

static inline rig *open_side(int side) {
    shale_device_desc desc = device_of(side);
    return rig_open(&desc);
}

// From 0 up to 1. Both sides start from the same seed.
static inline float next_fraction(uint32_t *seed) {
    *seed = *seed * 747796405u + 2891336453u;
    return (float)((*seed ^ *seed >> 15) * 277803737u >> 8) * 0x1p-24f;
}

static inline void *random_bytes(rig *bench, uint32_t *seed, size_t size) {
    uint8_t *bytes = arena_allocate(&bench->memory, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(256 * next_fraction(seed));
    return bytes;
}

// Every level is random bytes.
static inline shale_image *random_image(rig *bench, uint32_t seed, const shale_image_desc *desc) {
    shale_image *picture = rig_image(bench, desc, NULL);
    for (uint32_t level = 0; level < shale_image_query(picture)->levels; level++) {
        shale_region region = {picture, .level = level};
        size_t size = shale_region_bytes(&region);
        rig_require(bench, shale_image_write(&region, random_bytes(bench, &seed, size), size,
                                             &bench->error));
    }
    return picture;
}
