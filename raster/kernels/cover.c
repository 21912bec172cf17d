// Coverage: finds the samples inside a primitive, a block at a time, and does the early tests that
// plain.c does not: with clip distances, depth bounds, a line's depth or a trace.
//
// All the blocks of the tile are first sorted at once into those outside the primitive, those
// inside, and those that need their pixels tested.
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

void raster_cover_blocks(const tile *work, uint32_t lane, uint32_t sample, uint64_t wanted,
                         coverage *found) {
    const __typeof__(*work->edges.samples) *shape = &work->edges.samples[sample];
    rectangle box = {{shape->low[0].i32[lane], shape->low[1].i32[lane]},
                     {shape->high[0].i32[lane], shape->high[1].i32[lane]}};
    uint64_t touched = rectangle_is_empty(box) ? 0 : blocks_in(box) & wanted,
             *pixels = found->pixels;
    found->touched = found->whole = 0;
    if (!touched)
        return;
    // What each edge gains from a block's corner to its pixels, and has at each block's corner.
    vi32 gains[EDGES][BATCH_VECTORS], at_corners[EDGES][BATCH_VECTORS];
    vi32 misses[BATCH_VECTORS] = {0}, cuts[BATCH_VECTORS] = {0};
    for (int e = 0; e < EDGES; e++) {
        int32_t by_x = work->edges.by_x[e].i32[lane], by_y = work->edges.by_y[e].i32[lane];
        int32_t most = (BLOCK_SIDE - 1) * (MAX(by_x, 0) + MAX(by_y, 0));
        int32_t least = (BLOCK_SIDE - 1) * (MIN(by_x, 0) + MIN(by_y, 0));
        ACROSS_BATCH (v) {
            vi32 block = vi32_lane_index() + v * VECTOR_LANES;
            gains[e][v] = lane_places(v, 0) * by_x + lane_places(v, 1) * by_y;
            at_corners[e][v] = (block & (BLOCK_SIDE - 1)) * BLOCK_SIDE * by_x +
                               (block & -BLOCK_SIDE) * by_y + shape->at_origin[e].i32[lane];
            misses[v] |= at_corners[e][v] + most;
            cuts[v] |= at_corners[e][v] + least;
        }
    }
    uint64_t cut = batch_signs(cuts);
    touched &= ~batch_signs(misses);
    for (uint64_t left = touched & ~cut; left;)
        pixels[take_lowest(&left)] = UINT64_MAX;
    const int32_t(*corners)[TILE_BLOCKS] = (const void *)in_memory(at_corners);
    for (uint64_t left = touched & cut; left;) {
        uint32_t block = take_lowest(&left);
        vi32 outside[BATCH_VECTORS];
        ACROSS_BATCH (v)
            outside[v] = (gains[0][v] + corners[0][block]) | (gains[1][v] + corners[1][block]) |
                         (gains[2][v] + corners[2][block]);
        pixels[block] = ~batch_signs(outside);
    }
    for (uint64_t left = work->needs_boxes ? touched : 0; left;) {
        uint32_t block = take_lowest(&left);
        pixels[block] &= pixels_in(box, block);
    }
    found->touched = touched;
    found->whole = work->needs_boxes ? 0 : touched & ~cut;
}

// As cover_each_sample, for the tile's hull. That is found a row at a time.
static uint64_t cover_hull(const tile *work, coverage *found) {
    const output_plan *plan = work->draw->plan;
    const int32_t back[] = {-work->origin[0], -work->origin[1]};
    rectangle box =
        rectangle_overlap(hull_bounds(work->hull, plan), rectangle_from(work->scissor, back));
    coverage all = {0};
    for (int32_t y = box.low[1]; y <= box.high[1]; y++) {
        rectangle row = {{box.low[0], y}, {box.high[0], y}};
        row = rectangle_from(hull_cover_row(work->hull, plan, row), work->origin);
        for (uint64_t left = rectangle_is_empty(row) ? 0 : blocks_in(row); left;) {
            uint32_t block = take_lowest(&left);
            all.touched |= (uint64_t)1 << block;
            all.pixels[block] |= pixels_in(row, block);
        }
    }
    for (uint32_t s = 0; s < work->current->samples; s++)
        found[s] = plan->enabled_samples >> s & 1 ? all : (coverage){0};
    return all.touched;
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
        add_sample(&found, lists_samples, s, inside, alive, 0, BATCH_VECTORS);
    }
    hand_on(work, &found, plan->method, lists_samples, plan->counts);
}

static void cover_samples(tile *work, uint32_t lane) {
    coverage found[SHALE_MAX_SAMPLES];
    uint32_t samples = work->current->samples;
    uint64_t blocks = work->hull
                          ? cover_hull(work, found)
                          : cover_each_sample(work, lane, samples,
                                              work->draw->plan->enabled_samples, UINT64_MAX, found);
    make_room(work, TILE_BLOCKS);
    if (work->draw->plan->tests_early)
        tile_need(work, DEPTH_GROUP, blocks);
    while (blocks) {
        uint32_t block = take_lowest(&blocks);
        uint64_t covered[SHALE_MAX_SAMPLES];
        for (uint32_t s = 0; s < samples; s++)
            covered[s] = found[s].touched >> block & 1 ? found[s].pixels[block] : 0;
        if (UNLIKELY(work->draw->plan->is_traced))
            raster_trace_block(work, work->drawn_slots + lane, block, covered, test_block);
        else
            test_block(work, work->drawn_slots + lane, block, covered);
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
    if (work->draw->plan->plain && !work->hull && !may_need_zero_for_nan(work, primitives))
        raster_cover_plain(work, primitives, work->cuts_stamps ? 0 : small);
    else
        while (primitives)
            cover_samples(work, take_lowest(&primitives));
}
