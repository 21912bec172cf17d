// Lists the stamps or blocks that primitives may touch. Covering then goes through a list, and has
// no branch that depends on the size of a primitive.
//
// A small primitive has each stamp of its box. A compact one has the blocks of its box that no edge
// rules out, which are found for a vector of primitives at once. For any other, all the blocks of
// the tile are sorted at once into those outside it, those inside, and the rest.
#include "raster/kernels/cover.h"

// The most blocks each way in the box of a compact primitive, whose rows then fit in a word.
enum { COMPACT_BLOCKS = 4 };

enum { PATCH_Y_SHIFT = 8, PATCH_LANE_SHIFT = 16, PATCH_FLAGS_SHIFT = 24 };

static void survey_small(const tile *work, patch_list *list, int v) {
    const __typeof__(*work->edges.samples) *boxes = work->edges.samples;
    vu32 first[2], more[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = VU32(&boxes->low[axis])[v] >> STAMP_BITS;
        more[axis] = (VU32(&boxes->high[axis])[v] >> STAMP_BITS) - first[axis];
    }
    VU32(&list->corners)
    [v] = (first[0] | first[1] << PATCH_Y_SHIFT) << STAMP_BITS |
          (vu32)(vi32_lane_index() + v * VECTOR_LANES) << PATCH_LANE_SHIFT;
    VU32(&list->extents)[v] = more[0] + more[1] * SMALL_STAMPS;
}

static void list_stamps(tile *work, patch_list *list, uint64_t primitives) {
    enum { RIGHT = 1 << STAMP_BITS, BELOW = RIGHT << PATCH_Y_SHIFT };
    static const lane_group boxes[MOST_STAMPS] = {
        {0}, {0, RIGHT}, {0, BELOW}, {0, RIGHT, BELOW, RIGHT + BELOW}};
    static const uint8_t counts[MOST_STAMPS] = {1, 2, 2, 4};
    uint32_t count = 0;
    list->left &= ~primitives;
    while (primitives) {
        uint32_t lane = take_lowest(&primitives), extent = list->extents.u32[lane];
        lane_group stamps = boxes[extent] + list->corners.u32[lane];
        memcpy(&list->patches[count], &stamps, sizeof stamps);
        count += counts[extent];
    }
    list->count = count;
    work->unmeasured_blocks = UINT64_MAX;
    work->unmeasured_stamps += count;
}

// Finds the box and the edges around those of all the samples.
ALWAYS_INLINE void join_samples(const tile *work, patch_list *list, int v) {
    for (uint32_t s = 0; s < work->current->samples; s++) {
        const __typeof__(*work->edges.samples) *own = &work->edges.samples[s];
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vi32 low = VI32(&own->low[axis])[v], *least = &VI32(&list->low[axis])[v];
            vi32 high = VI32(&own->high[axis])[v], *most = &VI32(&list->high[axis])[v];
            *least = s ? vi32_min(*least, low) : low;
            *most = s ? vi32_max(*most, high) : high;
        }
        UNROLLED
        for (int e = 0; e < EDGES; e++) {
            vi32 value = VI32(&own->at_origin[e])[v], *most = &VI32(&list->at_origin[e])[v];
            *most = s ? vi32_max(*most, value) : value;
        }
    }
}

// The most that an edge gains from the corner of a square to any of its pixels.
ALWAYS_INLINE vi32 greatest_gain(vi32 by_x, vi32 by_y, int32_t side) {
    return (vi32_max(by_x, (vi32){0}) + vi32_max(by_y, (vi32){0})) * (side - 1);
}

// Of the blocks from `first` on, with a byte for each row, those that are wholly outside an edge.
// Past the end of the tile, the sums may wrap.
ALWAYS_INLINE vu32 blocks_outside(const tile *work, const patch_list *list, int v,
                                  const vi32 first[2], int e) {
    const vi32 by_x = VI32(&work->edges.by_x[e])[v], by_y = VI32(&work->edges.by_y[e])[v];
    vu32 most = VU32(&list->at_origin[e])[v] + (vu32)greatest_gain(by_x, by_y, BLOCK_SIDE) +
                ((vu32)first[0] * (vu32)by_x + (vu32)first[1] * (vu32)by_y) * BLOCK_SIDE;
    vu32 outside = {0};
    UNROLLED
    for (int row = 0; row < COMPACT_BLOCKS; row++, most += (vu32)by_y * BLOCK_SIDE) {
        vu32 here = most;
        UNROLLED
        for (int column = 0; column < COMPACT_BLOCKS; column++, here += (vu32)by_x * BLOCK_SIDE)
            outside |= here >> 31 << (row * BLOCK_SIDE + column);
    }
    return outside;
}

// Leaves the small primitives as they are.
static void survey_compact(const tile *work, patch_list *list, int v) {
    vi32 low[2], high[2], first[2], is_compact = vi32_splat(-1);
    vu32 more[2];
    join_samples(work, list, v);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = VI32(&list->low[axis])[v];
        high[axis] = VI32(&list->high[axis])[v];
        first[axis] = low[axis] >> BLOCK_BITS;
        vi32 span = (high[axis] >> BLOCK_BITS) - first[axis];
        is_compact &= span < COMPACT_BLOCKS;
        more[axis] = (vu32)span % COMPACT_BLOCKS;
    }
    vu32 blocks =
        ((2u << more[0]) - 1) * (0x01010101u >> (COMPACT_BLOCKS - 1 - more[1]) * BLOCK_SIDE);
    for (int e = 0; e < edges_of(work->draw->pipeline->drawn); e++)
        blocks &= ~blocks_outside(work, list, v, first, e);
    vi32 is_small = vector_mask(list->small, v), *corners = &VI32(&list->corners)[v],
         *extents = &VI32(&list->extents)[v];
    *corners = vi32_select(is_small, *corners, first[1] * BLOCK_SIDE + first[0]);
    *extents = vi32_select(is_small, *extents, (vi32)blocks);
    list->compact |= in_batch(mask_bits(is_compact), v);
    if (list->asks_bounds)
        VF32(&list->nearest)[v] = raster_nearest_in_boxes(work, v, low, high);
}

ALWAYS_INLINE uint64_t compact_blocks(const patch_list *list, uint32_t lane) {
    return (uint64_t)list->extents.u32[lane] << list->corners.u32[lane];
}

// Returns the end of the list. Writing a few too many is cheaper than a branch that cannot be
// predicted.
ALWAYS_INLINE patch *add_blocks(patch *next, uint32_t first_word, uint64_t blocks) {
    enum { AT_ONCE = 8 };
#define CORNER(block) ((block) % BLOCK_SIDE * BLOCK_SIDE | ((block) & -BLOCK_SIDE) << PATCH_Y_SHIFT)
#define CORNERS(first) FOUR_LANES(CORNER, first), FOUR_LANES(CORNER, (first) + 4)
    static const uint16_t corners[TILE_BLOCKS] = {CORNERS(0),  CORNERS(8),  CORNERS(16),
                                                  CORNERS(24), CORNERS(32), CORNERS(40),
                                                  CORNERS(48), CORNERS(56)};
    patch *end = next + __builtin_popcountll(blocks);
    do {
        UNROLLED
        for (int i = 0; i < AT_ONCE; i++, blocks &= blocks - 1) {
            uint32_t block = (uint32_t)__builtin_ctzll(blocks | (uint64_t)1 << 63);
            uint32_t word = first_word | corners[block];
            memcpy(next++, &word, sizeof word);
        }
    } while (blocks);
    return end;
}

typedef struct sorted_blocks {
    uint64_t touched, whole;
} sorted_blocks;

// The blocks that are wholly in a rectangle inside the tile.
static uint64_t blocks_within(rectangle area) {
    for (int axis = 0; axis < 2; axis++) {
        area.low[axis] = (area.low[axis] + BLOCK_SIDE - 1) & -BLOCK_SIDE;
        area.high[axis] = ((area.high[axis] + 1) & -BLOCK_SIDE) - 1;
    }
    return rectangle_is_empty(area) ? 0 : blocks_in(area);
}

static sorted_blocks sort_blocks(const tile *work, uint32_t lane, uint32_t sample) {
    const __typeof__(*work->edges.samples) *shape = &work->edges.samples[sample];
    rectangle box = {{shape->low[0].i32[lane], shape->low[1].i32[lane]},
                     {shape->high[0].i32[lane], shape->high[1].i32[lane]}};
    if (rectangle_is_empty(box) || !(work->draw->plan->enabled_samples >> sample & 1))
        return (sorted_blocks){0};
    vi32 misses[BATCH_VECTORS] = {0}, cuts[BATCH_VECTORS] = {0};
    for (int e = 0; e < edges_of(work->draw->pipeline->drawn); e++) {
        int32_t by_x = work->edges.by_x[e].i32[lane], by_y = work->edges.by_y[e].i32[lane];
        int32_t most = (BLOCK_SIDE - 1) * (MAX(by_x, 0) + MAX(by_y, 0));
        int32_t least = (BLOCK_SIDE - 1) * (MIN(by_x, 0) + MIN(by_y, 0));
        ACROSS_BATCH (v) {
            vi32 at_corners = block_corners(v, 0) * by_x + block_corners(v, 1) * by_y +
                              shape->at_origin[e].i32[lane];
            misses[v] |= at_corners + most;
            cuts[v] |= at_corners + least;
        }
    }
    return (sorted_blocks){blocks_in(box) & ~batch_signs(misses),
                           blocks_within(box) & ~batch_signs(cuts)};
}

static sorted_blocks sort_large(tile *work, const patch_list *list, uint32_t lane) {
    sorted_blocks all = {0, UINT64_MAX};
    for (uint32_t s = 0; s < work->current->samples; s++) {
        sorted_blocks own = sort_blocks(work, lane, s);
        all.touched |= own.touched;
        all.whole &= own.whole;
    }
    if (list->asks_bounds && work->bounded_blocks && all.touched)
        all.touched &= ~raster_hiding_blocks(work, lane);
    all.whole &= all.touched;
    if (list->tightens_bounds && all.whole)
        raster_tighten_bounds(work, lane, all.whole);
    return all;
}

static void list_blocks(tile *work, patch_list *list, uint64_t primitives) {
    const output_plan *plan = work->draw->plan;
    const bool asks_bounds = list->asks_bounds && work->bounded_blocks;
    patch *next = list->patches;
    uint64_t touched = 0, unmeasured = 0, left = primitives;
    while (left && next <= list->patches + LISTED_PATCHES) {
        uint32_t lane = take_lowest(&left), first_word = lane << PATCH_LANE_SHIFT;
        uint64_t blocks, whole = 0;
        if (list->compact >> lane & 1) {
            blocks = compact_blocks(list, lane);
            if (asks_bounds)
                blocks &= ~blocks_before(work, list->nearest.f32[lane]);
        } else {
            sorted_blocks sorted = sort_large(work, list, lane);
            blocks = sorted.touched;
            // Like blocks go together, so that branches can be predicted. Only subgroups have an
            // order.
            whole = plan->method == SHADE_IN_WAVES ? 0 : sorted.whole;
        }
        next = add_blocks(next, first_word, blocks & ~whole);
        if (whole)
            next = add_blocks(next, first_word | PATCH_IS_WHOLE << PATCH_FLAGS_SHIFT, whole);
        touched |= blocks;
        unmeasured |= list->tightens_bounds ? blocks & ~whole : blocks;
    }
    list->left &= ~primitives | left;
    list->count = (uint32_t)(next - list->patches);
    if (plan->tests_early || plan->plain_test)
        tile_need(work, DEPTH_GROUP, touched);
    work->unmeasured_blocks |= plan->writes_depth ? unmeasured : touched & ~work->bounded_blocks;
    work->unmeasured_stamps += list->count * BLOCK_STAMPS;
}

static bool failing_shows(const shale_stencil_face *face) {
    return face->on_fail != SHALE_STENCIL_KEEP || face->on_depth_fail != SHALE_STENCIL_KEEP;
}

static void choose_use_of_bounds(const tile *work, patch_list *list, bool is_tested) {
    const output_plan *plan = work->draw->plan;
    const shale_stencil_state *stencil = &work->draw->pipeline->state->stencil;
    list->asks_bounds =
        is_tested && work->depth_sign != 0 && work->draw->pipeline->drawn != SHAPE_LINE;
    list->tightens_bounds = list->asks_bounds && plan->plain_write && !plan->clips_samples;
    if (!plan->tests_stencil)
        return;
    list->asks_bounds &= !failing_shows(&stencil->front) && !failing_shows(&stencil->back);
    list->tightens_bounds &= stencil->front.compare == SHALE_COMPARE_ALWAYS &&
                             stencil->back.compare == SHALE_COMPARE_ALWAYS;
}

// What earlier passes or rounds have drawn can hide things too.
static void measure_fetched(tile *work, const patch_list *list) {
    if (work->current->attachments[DEPTH_ATTACHMENT].clears_some)
        return;
    uint64_t wanted = 0;
    for (uint64_t left = list->left & list->compact & ~list->small; left;)
        wanted |= compact_blocks(list, take_lowest(&left));
    wanted &= ~work->present[DEPTH_GROUP];
    tile_need(work, DEPTH_GROUP, wanted);
    raster_measure_blocks(work, wanted);
}

void raster_begin_listing(tile *work, patch_list *list, uint64_t primitives, uint64_t small,
                          bool is_tested) {
    // Going to and fro between stamps and blocks costs more than a few stamps save.
    small &= primitives;
    if (4 * __builtin_popcountll(small) < 3 * __builtin_popcountll(primitives))
        small = 0;
    list->left = primitives;
    list->small = small;
    list->compact = 0;
    FOR_ACTIVE_VECTORS (v, small)
        survey_small(work, list, v);
    if (small == primitives)
        return;
    choose_use_of_bounds(work, list, is_tested);
    FOR_ACTIVE_VECTORS (v, primitives & ~small)
        survey_compact(work, list, v);
    if (list->asks_bounds) {
        raster_measure_bounds(work);
        measure_fetched(work, list);
    }
}

void raster_list_patches(tile *work, patch_list *list) {
    list->has_stamps = list->left & -list->left & list->small;
    uint64_t others = list->left & (list->has_stamps ? ~list->small : list->small);
    uint64_t alike = list->left & ((others & -others) - 1);
    if (list->has_stamps)
        list_stamps(work, list, alike);
    else
        list_blocks(work, list, alike);
    make_room(work, list->count);
}

void raster_choose_stamps(const tile *work, patch_list *list) {
    enum { SIDE = 1 << STAMP_BITS, ALL_STAMPS = (1 << BLOCK_STAMPS) - 1 };
    const int edges = edges_of(work->draw->pipeline->drawn);
    for (patch *part = list->patches, *end = part + list->count; part < end; part++) {
        if (list->has_stamps) {
            *part = (patch){part->x & -BLOCK_SIDE, part->y & -BLOCK_SIDE, part->lane,
                            1 << stamp_of(*part)};
            continue;
        }
        const uint32_t lane = part->lane;
        const vi32 at[] = {(vi32_lane_index() & 1) * SIDE + part->x,
                           (vi32_lane_index() >> 1 & 1) * SIDE + part->y};
        vi32 misses = {0};
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            misses |= (at[axis] + (SIDE - 1) - list->low[axis].i32[lane]) |
                      (list->high[axis].i32[lane] - at[axis]);
        for (int e = 0; e < edges; e++) {
            vi32 by_x = vi32_splat(work->edges.by_x[e].i32[lane]),
                 by_y = vi32_splat(work->edges.by_y[e].i32[lane]);
            misses |= at[0] * by_x + at[1] * by_y + greatest_gain(by_x, by_y, SIDE) +
                      list->at_origin[e].i32[lane];
        }
        part->flags |= mask_bits(misses >= 0) & ALL_STAMPS;
    }
}
