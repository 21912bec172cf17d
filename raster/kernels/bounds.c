// Hierarchical depth: a tile keeps the farthest depth of each block, and so knows what is hidden.
//
// A bound is a depth as it is stored, or its code, times the tile's `depth_sign`, so that less is
// always nearer. Rounding keeps a plane monotonic, so its least and greatest depths in a box of
// samples are those at two corners.
#include "raster/kernels/cover.h"
#include "raster/kernels/depth.h"

#include <math.h>

// Measuring a block costs about as much as drawing a stamp.
enum { STAMPS_FOR_MEASURED_BLOCK = 6 };

ALWAYS_INLINE vf32 as_bound(const tile *work, depth_scale scale, vf32 depth) {
    return (scale.code_bits ? vf32_from_i32(depth_code(depth, scale.code_bits)) : depth) *
           work->depth_sign;
}

// A plane so steep that it could overflow is not monotonic, and has infinite extremes.
ALWAYS_INLINE vf32 extreme_in_boxes(const tile *work, depth_scale scale, const depth_plane *plane,
                                    const vi32 low[2], const vi32 high[2], bool farthest) {
    const pass *current = work->current;
    vi32 at[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vi32 first = low[axis] * SUBPIXELS + (current->least_offset - PIXEL_CENTER),
             last = high[axis] * SUBPIXELS + (current->greatest_offset - PIXEL_CENTER);
        at[axis] = vi32_select(plane->by[axis] * work->depth_sign > 0, farthest ? last : first,
                               farthest ? first : last);
    }
    return vf32_select(vf32_abs(plane->by[0]) + vf32_abs(plane->by[1]) + vf32_abs(plane->z) <
                           0x1p64f,
                       as_bound(work, scale, biased_and_clamped(scale, plane, depth_at(plane, at))),
                       vf32_splat(farthest ? INFINITY : -INFINITY));
}

ALWAYS_INLINE void find_block_extremes(const tile *work, uint32_t lane, bool farthest,
                                       vf32 extremes[BATCH_VECTORS]) {
    const depth_scale scale = depth_scale_of(work);
    const depth_plane plane = depth_plane_of(&work->slot_planes[work->drawn_slots + lane]);
    ACROSS_BATCH (v) {
        const vi32 low[] = {block_corners(v, 0), block_corners(v, 1)};
        const vi32 high[] = {low[0] + (BLOCK_SIDE - 1), low[1] + (BLOCK_SIDE - 1)};
        extremes[v] = extreme_in_boxes(work, scale, &plane, low, high, farthest);
    }
}

vf32 raster_nearest_in_boxes(const tile *work, int v, const vi32 low[2], const vi32 high[2]) {
    const depth_plane plane = load_depth_plane(SPREAD_LANE, work->slot_rows + work->drawn_slots, v);
    return extreme_in_boxes(work, depth_scale_of(work), &plane, low, high, false);
}

uint64_t raster_hiding_blocks(const tile *work, uint32_t lane) {
    vf32 nearest[BATCH_VECTORS];
    vi32 hides[BATCH_VECTORS];
    find_block_extremes(work, lane, false, nearest);
    ACROSS_BATCH (v)
        hides[v] = nearest[v] > VF32(&work->farthest)[v];
    return batch_signs(hides) & work->bounded_blocks;
}

void raster_tighten_bounds(tile *work, uint32_t lane, uint64_t whole) {
    vf32 farthest[BATCH_VECTORS];
    find_block_extremes(work, lane, true, farthest);
    ACROSS_BATCH (v) {
        vf32 *bound = &VF32(&work->farthest)[v];
        vi32 is_better = (farthest[v] < *bound) | ~vector_mask(work->bounded_blocks, v);
        *bound = vf32_select(is_better & vector_mask(whole, v), farthest[v], *bound);
    }
    work->bounded_blocks |= whole;
}

#define OTHER_HALF(lane) ((lane) ^ VECTOR_LANES / 2)
#define LANE_4_AWAY(lane) (((lane) ^ 4) % VECTOR_LANES)
#define LANE_2_AWAY(lane) ((lane) ^ 2)
#define LANE_1_AWAY(lane) ((lane) ^ 1)

// Nothing passes a NaN, which is left out.
ALWAYS_INLINE float measure_block(const tile *work, uint32_t block, uint32_t code_bits) {
    const uint32_t flip = float_bits(work->depth_sign) & 0x80000000;
    vf32 farthest = vf32_splat(-INFINITY);
    for (uint32_t sample = 0; sample < work->current->samples; sample++) {
        const vu32 *texels = VU32(tile_block(work, DEPTH_ATTACHMENT, sample, block));
        ACROSS_BATCH (v) {
            vu32 depth = code_bits
                             ? (vu32)vf32_from_i32((vi32)(texels[v] & largest_code(code_bits)))
                             : texels[v];
            farthest = vf32_at_least((vf32)(depth ^ flip), farthest);
        }
    }
    farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, OTHER_HALF));
    if (VECTOR_LANES > 8)
        farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_4_AWAY));
    farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_2_AWAY));
    return vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_1_AWAY))[0];
}

void raster_measure_blocks(tile *work, uint64_t blocks) {
    work->bounded_blocks |= blocks;
    for (uint32_t code_bits = depth_scale_of(work).code_bits; blocks;) {
        uint32_t block = take_lowest(&blocks);
        work->farthest.f32[block] =
            code_bits ? measure_block(work, block, code_bits) : measure_block(work, block, 0);
    }
}

// Triangles that are smaller than a block hide things only together, so the bounds are also taken
// from the depths themselves.
void raster_measure_bounds(tile *work) {
    uint64_t blocks = work->unmeasured_blocks & work->present[DEPTH_GROUP];
    if (work->unmeasured_stamps <
        STAMPS_FOR_MEASURED_BLOCK * (uint32_t)__builtin_popcountll(blocks))
        return;
    work->unmeasured_blocks = work->unmeasured_stamps = 0;
    raster_measure_blocks(work, blocks);
}

bool raster_hides(tile *work, float nearest) {
    raster_measure_bounds(work);
    const depth_scale scale = depth_scale_of(work);
    vf32 bound = as_bound(work, scale,
                          clamped(vf32_splat(nearest * work->depth_sign), scale.low, scale.high));
    return !rectangle_is_empty(work->scissor) &&
           !(blocks_in(work->scissor) & ~blocks_before(work, bound[0]));
}
