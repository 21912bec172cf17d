// Coverage: finds the samples inside a primitive, a block at a time, and does the early tests that
// plain.c does not: with depth bounds, a trimmed line, a hull or a trace.
#include "raster/kernels/cover.h"

#include "raster/hull.h"

#include <math.h>

// The pixels of a block from `low` to `high` along an axis, where those may be outside it.
static uint64_t pixels_between(int axis, int32_t low, int32_t high) {
    static const uint64_t before[2][BLOCK_SIDE + 1] = {
        {0, 0x0000050500000505, 0x00000F0F00000F0F, 0x00005F5F00005F5F, 0x0000FFFF0000FFFF,
         0x0505FFFF0505FFFF, 0x0F0FFFFF0F0FFFFF, 0x5F5FFFFF5F5FFFFF, UINT64_MAX},
        {0, 0x0000000000330033, 0x0000000000FF00FF, 0x0000000033FF33FF, 0x00000000FFFFFFFF,
         0x00330033FFFFFFFF, 0x00FF00FFFFFFFFFF, 0x33FF33FFFFFFFFFF, UINT64_MAX},
    };
    return before[axis][MIN(high + 1, BLOCK_SIDE)] & ~before[axis][MAX(low, 0)];
}

// The pixels of a block in a rectangle that touches it.
ALWAYS_INLINE uint64_t pixels_in(rectangle area, uint32_t block) {
    uint64_t pixels = UINT64_MAX;
    for (int axis = 0; axis < 2; axis++)
        pixels &= pixels_between(axis, area.low[axis] - block_corner(block, axis),
                                 area.high[axis] - block_corner(block, axis));
    return pixels;
}

static void test_block(tile *work, uint32_t slot, uint32_t block, const uint64_t *covered) {
    const output_plan *plan = work->draw->plan;
    batch fragments;
    raster_begin_block(work, slot, block, &fragments);
    const bool lists_samples = work->current->samples > 1 || plan->needs_coverage;
    lanes samples = {0};
    fragment_block found = {slot, block, &samples};
    for (uint32_t s = 0; s < work->current->samples; s++) {
        uint64_t inside = fragments.alive = covered[s];
        if (inside && plan->clips_samples)
            inside &= raster_unclipped(work, &fragments, s);
        uint64_t alive =
            inside && plan->tests_early ? raster_test(work, &fragments, s, NULL, inside) : inside;
        found.pixels |= alive;
        found.sample_count += (uint64_t)__builtin_popcountll(alive);
        for (int v = 0; lists_samples && v < BATCH_VECTORS; v++)
            VU32(&samples)[v] |= sample_marks(s, vector_mask(~inside, v), vector_mask(~alive, v));
    }
    hand_on(work, &found, plan->method, lists_samples, plan->counts);
}

// `covered` has the pixels for each sample.
static void draw_block(tile *work, uint32_t lane, uint32_t block, uint64_t *covered) {
    uint64_t any = 0;
    for (uint32_t s = 0; s < work->current->samples; s++)
        any |= covered[s] &= -(uint64_t)(work->draw->plan->enabled_samples >> s & 1);
    if (any && UNLIKELY(work->draw->plan->is_traced))
        raster_trace_block(work, work->drawn_slots + lane, block, covered, test_block);
    else if (any)
        test_block(work, work->drawn_slots + lane, block, covered);
}

static void cover_outlines(tile *work, uint64_t primitives) {
    patch_list list;
    for (raster_begin_listing(work, &list, primitives, 0, false); list.left;) {
        raster_list_patches(work, &list);
        for (const patch *next = list.patches; next < list.patches + list.count; next++) {
            const patch_edges edges =
                edges_in_patch(&work->edges, work->draw->pipeline->drawn, *next);
            uint64_t covered[SHALE_MAX_SAMPLES];
            for (uint32_t s = 0; s < work->current->samples; s++) {
                vi32 outside[BATCH_VECTORS];
                find_outside(&work->edges, &edges, work->needs_boxes, *next, BATCH_VECTORS, s,
                             outside);
                covered[s] = ~batch_signs(outside);
            }
            draw_block(work, next->lane, block_of(*next), covered);
        }
    }
}

// The tile's hull is found a row at a time.
static void cover_hull(tile *work) {
    const output_plan *plan = work->draw->plan;
    const int32_t back[] = {-work->origin[0], -work->origin[1]};
    rectangle box =
        rectangle_overlap(hull_bounds(work->hull, plan), rectangle_from(work->scissor, back));
    uint64_t touched = 0, pixels[TILE_BLOCKS] = {0};
    for (int32_t y = box.low[1]; y <= box.high[1]; y++) {
        rectangle row = {{box.low[0], y}, {box.high[0], y}};
        row = rectangle_from(hull_cover_row(work->hull, plan, row), work->origin);
        for (uint64_t left = rectangle_is_empty(row) ? 0 : blocks_in(row); left;) {
            uint32_t block = take_lowest(&left);
            touched |= (uint64_t)1 << block;
            pixels[block] |= pixels_in(row, block);
        }
    }
    make_room(work, TILE_BLOCKS);
    if (plan->tests_early)
        tile_need(work, DEPTH_GROUP, touched);
    while (touched) {
        uint32_t block = take_lowest(&touched);
        uint64_t covered[SHALE_MAX_SAMPLES];
        for (uint32_t s = 0; s < work->current->samples; s++)
            covered[s] = pixels[block];
        draw_block(work, 0, block, covered);
    }
}

// The plain way gives a depth that is NaN the least value, which is 0 only if depth is restricted.
static bool may_need_zero_for_nan(const tile *work, uint64_t primitives) {
    bool are_moderate = true;
    if (work->view->depth_low >= 0 || !work->draw->plan->tests_depth)
        return false;
    while (primitives) {
        const planes *plane = &work->slot_planes[work->drawn_slots + take_lowest(&primitives)];
        are_moderate &= fabsf(plane->z) + fabsf(plane->z_by[0]) + fabsf(plane->z_by[1]) +
                            fabsf(plane->depth_bias) <
                        0x1p64f;
    }
    return !are_moderate;
}

void raster_cover(tile *work, uint64_t primitives, uint64_t small) {
    if (!primitives)
        return;
    if (work->hull)
        cover_hull(work);
    else if (work->draw->plan->plain && !may_need_zero_for_nan(work, primitives))
        raster_cover_plain(work, primitives, work->cuts_stamps ? 0 : small);
    else
        cover_outlines(work, primitives);
}
