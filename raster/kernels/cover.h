// What the two ways of covering share: cover.c and plain.c.
#pragma once

#include "raster/kernels/rows.h"

// What a primitive covers of one sample.
typedef struct coverage {
    uint64_t touched, whole; // blocks; only the touched ones have their pixels set
    uint64_t pixels[TILE_BLOCKS];
} coverage;

#define raster_cover_blocks KERNEL_NAME(raster_cover_blocks)
void raster_cover_blocks(const tile *work, uint32_t lane, uint32_t sample, uint64_t wanted,
                         coverage *found);

// The same for the first `count` samples, of which those not `enabled` cover nothing. Returns the
// blocks that any touches.
ALWAYS_INLINE uint64_t cover_each_sample(const tile *work, uint32_t lane, uint32_t count,
                                         uint64_t enabled, uint64_t wanted, coverage *found) {
    uint64_t blocks = 0;
    for (uint32_t s = 0; s < count; s++) {
        raster_cover_blocks(work, lane, s, enabled >> s & 1 ? wanted : 0, &found[s]);
        blocks |= found[s].touched;
    }
    return blocks;
}

#define raster_cover_plain KERNEL_NAME(raster_cover_plain)
void raster_cover_plain(tile *work, uint64_t primitives, uint64_t small);

// What is left of a primitive in one block, after the early tests.
typedef struct fragment_block {
    uint32_t slot, block;
    lanes *samples; // with multisampling, as in a batch; it starts as zeros
    uint64_t pixels, sample_count;
} fragment_block;

ALWAYS_INLINE void mark_sample(fragment_block *found, uint32_t sample, int v, vi32 inside,
                               vi32 alive) {
    VU32(found->samples)
    [v] |= ((vu32)alive & 1u << sample) | ((vu32)inside & 1u << (COVERED_SHIFT + sample));
}

// The masks are within `count` vectors from `first` on.
ALWAYS_INLINE void add_sample(fragment_block *found, bool marks, uint32_t sample, uint64_t inside,
                              uint64_t alive, int first, int count) {
    found->pixels |= alive;
    found->sample_count += (uint64_t)__builtin_popcountll(alive);
    if (!marks)
        return;
    UNROLLED
    for (int i = 0, v = first; i < count; i++, v++)
        mark_sample(found, sample, v, vector_mask(inside, v), vector_mask(alive, v));
}

ALWAYS_INLINE void hand_on(tile *work, const fragment_block *found, shading method,
                           bool is_multisampled, bool counts) {
    if (UNLIKELY(counts)) {
        work->counted.pixels +=
            work->draw->plan->is_coarse
                ? raster_count_fragments(work, found->slot, found->block, found->pixels)
                : (uint32_t)__builtin_popcountll(found->pixels);
        work->counted.samples += found->sample_count;
    }
    if (method == SHADE_VISIBLE) {
        work->waiting[work->deferred_count] = (deferred){found->pixels, found->slot, found->block};
        work->deferred_count += found->pixels != 0;
    } else if (method != SHADE_NOTHING && found->pixels) {
        raster_queue(work, found->slot, found->block, found->pixels,
                     is_multisampled ? found->samples : NULL);
    }
}

ALWAYS_INLINE void make_room(tile *work, uint32_t entries) {
    if (UNLIKELY(work->deferred_count + entries >= DEFERRED_CAPACITY))
        raster_shade_deferred(work);
}
