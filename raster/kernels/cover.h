// What the files that find coverage share: patches.c, bounds.c, cover.c and plain.c.
#pragma once

#include "raster/kernels/rows.h"

#define raster_begin_listing KERNEL_NAME(raster_begin_listing)
#define raster_list_patches KERNEL_NAME(raster_list_patches)
#define raster_choose_stamps KERNEL_NAME(raster_choose_stamps)
#define raster_nearest_in_boxes KERNEL_NAME(raster_nearest_in_boxes)
#define raster_hiding_blocks KERNEL_NAME(raster_hiding_blocks)
#define raster_tighten_bounds KERNEL_NAME(raster_tighten_bounds)
#define raster_measure_blocks KERNEL_NAME(raster_measure_blocks)
#define raster_measure_bounds KERNEL_NAME(raster_measure_bounds)
#define raster_cover_plain KERNEL_NAME(raster_cover_plain)

enum { STAMP_VECTORS = STAMP_LANES / VECTOR_LANES, BLOCK_STAMPS = BATCH_LANES / STAMP_LANES };

// A stamp or a block that a primitive may touch. As a word, `x` is its low byte.
typedef struct patch {
    uint8_t x, y;  // in pixels
    uint8_t lane;  // of the primitive
    uint8_t flags; // with raster_choose_stamps, the low ones are a set of a block's stamps
} patch;

enum { PATCH_IS_WHOLE = 1 << BLOCK_STAMPS }; // it is known to cover every sample

enum { LISTED_PATCHES = BATCH_LANES * MOST_STAMPS };

// The primitives that are in hand, and the patches of the next few of them.
typedef struct patch_list {
    uint64_t left, small, compact;
    bool asks_bounds, tightens_bounds;
    lanes corners; // each primitive's first patch, or if it is compact the index of its first block
    lanes extents; // which of the patches from there on it may touch
    lanes nearest; // its least bound
    lanes low[2], high[2], at_origin[EDGES]; // that hold all samples
    bool has_stamps;                         // and not blocks
    uint32_t count;
    patch patches[LISTED_PATCHES + 2 * TILE_BLOCKS];
} patch_list;

// patches.c

// `is_tested` says whether the depth test is done as samples are covered. Then blocks in which it
// is sure to fail are left out.
void raster_begin_listing(tile *work, patch_list *list, uint64_t primitives, uint64_t small,
                          bool is_tested);

// Lists the patches of the next few primitives, and takes those out of `left`.
void raster_list_patches(tile *work, patch_list *list);

// Makes every patch a block, and says which of its stamps the primitive may touch.
void raster_choose_stamps(const tile *work, patch_list *list);

// bounds.c

// The least bound of each primitive of vector `v`, in a box of its own.
vf32 raster_nearest_in_boxes(const tile *work, int v, const vi32 low[2], const vi32 high[2]);

// The blocks in which a primitive is sure to fail the depth test.
uint64_t raster_hiding_blocks(const tile *work, uint32_t lane);

// For a primitive that tests and writes the depth of every sample in the blocks `whole`.
void raster_tighten_bounds(tile *work, uint32_t lane, uint64_t whole);

// Takes the bounds of some blocks from their depths.
void raster_measure_blocks(tile *work, uint64_t blocks);

// Does so for those that were drawn to, once that is worthwhile.
void raster_measure_bounds(tile *work);

// plain.c

void raster_cover_plain(tile *work, uint64_t primitives, uint64_t small);

// The blocks that are known to be wholly nearer than a bound.
ALWAYS_INLINE uint64_t blocks_before(const tile *work, float bound) {
    vi32 hides[BATCH_VECTORS];
    ACROSS_BATCH (v)
        hides[v] = bound > VF32(&work->farthest)[v];
    return batch_signs(hides) & work->bounded_blocks;
}

// As block_corner, for vector `v` of the tile's blocks.
ALWAYS_INLINE vi32 block_corners(int v, int axis) {
    vi32 block = vi32_lane_index() + v * VECTOR_LANES;
    return axis ? block & -BLOCK_SIDE : (block & (BLOCK_SIDE - 1)) * BLOCK_SIDE;
}

ALWAYS_INLINE uint32_t block_of(patch part) {
    return (uint32_t)((part.y & -BLOCK_SIDE) + (part.x >> BLOCK_BITS));
}

// Which of its block's stamps a patch starts with.
ALWAYS_INLINE int stamp_of(patch part) {
    return (part.y >> 1 & 2) + (part.x >> STAMP_BITS & 1);
}

// How many of a primitive's edges matter.
ALWAYS_INLINE int edges_of(shape_kind shape) {
    return shape == SHAPE_POINT ? 0 : (int)shape;
}

// Hides that all lanes are alike, or a compiler would splat each multiple on its own.
ALWAYS_INLINE vi32 opaque_splat(int32_t value) {
    vi32 splat = vi32_splat(value);
#if defined(__x86_64__)
    __asm__("" : "+v"(splat));
#endif
    return splat;
}

// A primitive's edges in a patch, for any sample.
typedef struct patch_edges {
    int count;
    vi32 by_x[EDGES], by_y[EDGES], gains[EDGES]; // those are from the origin to the first vector
} patch_edges;

ALWAYS_INLINE patch_edges edges_in_patch(const outlines *shapes, shape_kind shape, patch part) {
    patch_edges made = {edges_of(shape)};
    UNROLLED
    for (int e = 0; e < EDGES; e++) {
        if (e >= made.count)
            break;
        made.by_x[e] = opaque_splat(shapes->by_x[e].i32[part.lane]);
        made.by_y[e] = opaque_splat(shapes->by_y[e].i32[part.lane]);
        made.gains[e] = (lane_places(0, 0) + part.x) * made.by_x[e] +
                        (lane_places(0, 1) + part.y) * made.by_y[e];
    }
    return made;
}

// Gives `count` vectors, which are negative in the pixels whose sample a primitive misses.
ALWAYS_INLINE void find_outside(const outlines *shapes, const patch_edges *edges, bool needs_box,
                                patch part, int count, uint32_t sample, vi32 *outside) {
    const __typeof__(*shapes->samples) *own = &shapes->samples[sample];
    UNROLLED
    for (int v = 0; v < count; v++)
        outside[v] = vi32_splat(0);
    if (part.flags & PATCH_IS_WHOLE)
        return;
    UNROLLED
    for (int e = 0; e < EDGES; e++) {
        if (e >= edges->count)
            break;
        vi32 values[BATCH_VECTORS];
        outside[0] |= values[0] = edges->gains[e] + own->at_origin[e].i32[part.lane];
        UNROLLED
        for (int v = 1; v < count; v++) {
            int step = (v & -v) * VECTOR_LANES;
            values[v] = values[v & (v - 1)] +
                        (edges->by_x[e] * LANE_X(step) + edges->by_y[e] * LANE_Y(step));
            outside[v] |= values[v];
        }
    }
    if (!needs_box)
        return;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        int32_t corner = axis ? part.y : part.x;
        int32_t low = own->low[axis].i32[part.lane] - corner,
                high = own->high[axis].i32[part.lane] - corner;
        UNROLLED
        for (int v = 0; v < count; v++)
            outside[v] |= (lane_places(v, axis) - low) | (high - lane_places(v, axis));
    }
}

// What is left of a primitive in one block, after the early tests.
typedef struct fragment_block {
    uint32_t slot, block;
    lanes *samples; // with multisampling, as in a batch
    uint64_t pixels, sample_count;
} fragment_block;

// A sample's bits in a batch's `samples`, from the masks of the lanes that it is not in.
ALWAYS_INLINE vu32 sample_marks(uint32_t sample, vi32 outside, vi32 dead) {
    return (~(vu32)dead & 1u << sample) | (~(vu32)outside & 1u << (COVERED_SHIFT + sample));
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
