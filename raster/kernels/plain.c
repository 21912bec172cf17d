// The plain way of output_plan: depth and stencil are tested in the tile, as samples are covered.
//
// A small triangle tests each stamp of its box. Any other primitive goes by blocks, and leaves out
// those that it is known to be hidden in.
#include "image/kernels/channel.h"
#include "raster/kernels/cover.h"

#include <math.h>

enum { STAMP_VECTORS = STAMP_LANES / VECTOR_LANES };

// Measuring a tile's depths costs about as much as drawing 30 stamps.
enum { LEAST_STAMPS_TO_ASK = 4, STAMPS_BETWEEN_MEASURES = 384 };

// The kernels are built with the commonest values of these as constants.
typedef struct plain_way {
    shading method;
    bool tests_depth, writes_depth;
    shale_compare_op compare;
    uint32_t code_bits; // of normalized depth; 0 for a float
    uint32_t words;     // of a texel
    bool tests_stencil, is_multisampled;
    bool counts;      // what passes, for queries
    bool needs_boxes; // the primitives are points or lines
    bool clips;       // by clip distances
} plain_way;

typedef struct depth_buffer {
    lanes *texels;
    float low, high;
} depth_buffer;

// `at` is in subpixels from the centre of the tile's first pixel. A normalized depth is given as
// its code, which a float holds exactly.
ALWAYS_INLINE vf32 depth_at(plain_way way, depth_buffer buffer, const planes *plane,
                            const vi32 at[2]) {
    const vf32 offset[] = {vf32_from_i32(at[0] + plane->center[0]),
                           vf32_from_i32(at[1] + plane->center[1])};
    vf32 depth = plane_at(vf32_splat(plane->z), vf32_splat(plane->z_by[0]),
                          vf32_splat(plane->z_by[1]), offset);
    depth = clamped(depth + plane->depth_bias, buffer.low, buffer.high);
    return way.code_bits ? vf32_from_i32((vi32)unorm_from_depth(depth, way.code_bits)) : depth;
}

ALWAYS_INLINE vi32 test_depth(plain_way way, vf32 depth, vu32 *texels, vi32 covered) {
    vu32 stored = *texels, written = (vu32)depth;
    vf32 rival = (vf32)stored;
    if (way.code_bits) {
        rival = vf32_from_i32((vi32)(stored & largest_code(way.code_bits)));
        written = (vu32)vi32_rounded(depth) | (stored & ~largest_code(way.code_bits));
    }
    covered &= compared(way.compare, depth, rival);
    if (way.writes_depth)
        *texels = (vu32)vi32_select(covered, (vi32)written, (vi32)stored);
    return covered;
}

ALWAYS_INLINE const shale_stencil_face *stencil_face(const tile *work, const planes *plane) {
    const shale_stencil_state *stencil = &work->draw->pipeline->state->stencil;
    return plane->faces_front ? &stencil->front : &stencil->back;
}

// A stamp or a block.
typedef struct patch {
    int first, count; // of its block's vectors
    int32_t x, y;
    vi32 covered[BATCH_VECTORS]; // `count` of them
    uint64_t inside;             // the same, as lanes of the block
} patch;

ALWAYS_INLINE void test_sample(tile *work, plain_way way, depth_buffer buffer, const planes *plane,
                               patch *part, uint32_t sample, fragment_block *found) {
    lanes *texels = buffer.texels + (sample * TILE_BLOCKS + found->block) * way.words;
    if (way.clips && part->inside)
        part->inside =
            raster_unclipped_in_block(work, found->slot, found->block, sample, part->inside);
    uint64_t unmasked = part->inside, alive = 0;
    stencil_test stencil;
    if (way.tests_stencil) {
        shale_channel channel =
            work->current->attachments[DEPTH_ATTACHMENT].format->channels[SHALE_STENCIL_CHANNEL];
        stencil = (stencil_test){stencil_face(work, plane), texels + channel.offset / 32,
                                 channel.offset % 32};
        unmasked = raster_test_stencil(&stencil, part->inside);
    }
    int32_t corner[] = {part->x * SUBPIXELS, part->y * SUBPIXELS};
    for (int axis = 0; way.is_multisampled && axis < 2; axis++)
        corner[axis] += work->current->sample_offsets[sample][axis] - PIXEL_CENTER;
    // Stencil and clipping leave their masks only as bits.
    const bool has_vectors = way.tests_depth && !way.tests_stencil && !way.clips;
    if (way.tests_depth) {
        UNROLLED
        for (int v = 0; v < part->count; v++) {
            const vi32 at[] = {lane_places(v, 0) * SUBPIXELS + corner[0],
                               lane_places(v, 1) * SUBPIXELS + corner[1]};
            vi32 passes = has_vectors ? part->covered[v] : vector_mask(unmasked, part->first + v);
            passes = test_depth(way, depth_at(way, buffer, plane, at),
                                &VU32(texels)[part->first + v], passes);
            alive |= in_batch(mask_bits(passes), v);
            if (way.is_multisampled && has_vectors)
                mark_sample(found, sample, part->first + v, part->covered[v], passes);
        }
    }
    alive = way.tests_depth ? alive << part->first * VECTOR_LANES : unmasked;
    if (way.tests_stencil)
        raster_update_stencil(&stencil, part->inside, unmasked, alive);
    add_sample(found, way.is_multisampled && !has_vectors, sample, part->inside, alive, part->first,
               part->count);
}

ALWAYS_INLINE uint64_t samples_of(const tile *work, plain_way way) {
    return way.is_multisampled ? work->draw->plan->enabled_samples : 1;
}

ALWAYS_INLINE void cover_stamp(tile *work, plain_way way, depth_buffer buffer, uint32_t lane,
                               int32_t x, int32_t y) {
    const outlines *edges = &work->edges;
    lanes samples;
    fragment_block found = {work->drawn_slots + lane,
                            (uint32_t)((y & -BLOCK_SIDE) + (x >> BLOCK_BITS)), &samples};
    patch stamp = {((y >> 1 & 2) + (x >> STAMP_BITS & 1)) * STAMP_VECTORS, STAMP_VECTORS, x, y};
    if (way.tests_depth || way.tests_stencil)
        tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
    vi32 gains[STAMP_VECTORS][EDGES];
    UNROLLED
    for (int v = 0; v < STAMP_VECTORS; v++) {
        if (way.is_multisampled)
            VI32(&samples)[stamp.first + v] = vi32_splat(0);
        UNROLLED
        for (int e = 0; e < EDGES; e++)
            gains[v][e] = (lane_places(v, 0) + x) * edges->by_x[e].i32[lane] +
                          (lane_places(v, 1) + y) * edges->by_y[e].i32[lane];
    }
    for (uint64_t left = samples_of(work, way); left;) {
        uint32_t sample = take_lowest(&left);
        stamp.inside = 0;
        UNROLLED
        for (int v = 0; v < STAMP_VECTORS; v++) {
            vi32 signs = {0};
            UNROLLED
            for (int e = 0; e < EDGES; e++)
                signs |= gains[v][e] + edges->samples[sample].at_origin[e].i32[lane];
            UNROLLED
            for (int axis = 0; axis < 2; axis++) {
                vi32 at = lane_places(v, axis) + (axis ? y : x);
                if (way.needs_boxes)
                    signs |= (at - edges->samples[sample].low[axis].i32[lane]) |
                             (edges->samples[sample].high[axis].i32[lane] - at);
            }
            stamp.covered[v] = signs >= 0;
            stamp.inside |= in_batch(mask_bits(stamp.covered[v]), stamp.first + v);
        }
        if (!way.is_multisampled || stamp.inside)
            test_sample(work, way, buffer, &work->slot_planes[found.slot], &stamp, sample, &found);
    }
    hand_on(work, &found, way.method, way.is_multisampled, way.counts);
}

// Hierarchical depth. Rounding keeps a plane monotonic, so its least and greatest depths in a block
// are those at two corners of the box around its samples. Depths are times the tile's `depth_sign`,
// so that less is always nearer.
ALWAYS_INLINE vf32 extreme_in_boxes(const tile *work, plain_way way, depth_buffer buffer,
                                    const planes *plane, const vi32 low[2], const vi32 high[2],
                                    bool farthest) {
    const pass *current = work->current;
    vi32 at[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        at[axis] = (plane->z_by[axis] * work->depth_sign > 0) == farthest
                       ? high[axis] * SUBPIXELS + (current->greatest_offset - PIXEL_CENTER)
                       : low[axis] * SUBPIXELS + (current->least_offset - PIXEL_CENTER);
    return depth_at(way, buffer, plane, at) * work->depth_sign;
}

ALWAYS_INLINE vf32 extreme_depths(const tile *work, plain_way way, depth_buffer buffer,
                                  const planes *plane, int v, bool farthest) {
    vi32 block = vi32_lane_index() + v * VECTOR_LANES;
    const vi32 low[] = {(block & (BLOCK_SIDE - 1)) * BLOCK_SIDE, block & -BLOCK_SIDE};
    const vi32 high[] = {low[0] + (BLOCK_SIDE - 1), low[1] + (BLOCK_SIDE - 1)};
    return extreme_in_boxes(work, way, buffer, plane, low, high, farthest);
}

// A plane so steep that it could overflow is not monotonic.
ALWAYS_INLINE bool has_extremes(const tile *work, const planes *plane) {
    return work->depth_sign != 0 &&
           fabsf(plane->z_by[0]) + fabsf(plane->z_by[1]) + fabsf(plane->z) < 0x1p64f;
}

ALWAYS_INLINE bool may_be_hidden(const tile *work, plain_way way, const planes *plane) {
    bool failing_shows =
        way.tests_stencil && (stencil_face(work, plane)->on_fail != SHALE_STENCIL_KEEP ||
                              stencil_face(work, plane)->on_depth_fail != SHALE_STENCIL_KEEP);
    return way.tests_depth && work->bounded_blocks && !failing_shows && has_extremes(work, plane);
}

ALWAYS_INLINE uint64_t unhidden_blocks(const tile *work, plain_way way, depth_buffer buffer,
                                       const planes *plane) {
    uint64_t hidden = 0;
    if (may_be_hidden(work, way, plane))
        ACROSS_BATCH (v)
            hidden |= in_batch(mask_bits(extreme_depths(work, way, buffer, plane, v, false) >
                                         VF32(&work->farthest)[v]),
                               v);
    return ~(hidden & work->bounded_blocks);
}

ALWAYS_INLINE void tighten_bounds(tile *work, plain_way way, depth_buffer buffer,
                                  const planes *plane, uint64_t whole) {
    bool may_be_masked =
        way.tests_stencil && stencil_face(work, plane)->compare != SHALE_COMPARE_ALWAYS;
    if (!whole || !way.writes_depth || way.clips || may_be_masked || !has_extremes(work, plane))
        return;
    ACROSS_BATCH (v) {
        vf32 *bound = &VF32(&work->farthest)[v],
             depth = extreme_depths(work, way, buffer, plane, v, true);
        vi32 is_better = (depth < *bound) | ~vector_mask(work->bounded_blocks, v);
        *bound = vf32_select(is_better & vector_mask(whole, v), depth, *bound);
    }
    work->bounded_blocks |= whole;
}

#define OTHER_HALF(lane) ((lane) ^ VECTOR_LANES / 2)
#define LANE_4_AWAY(lane) (((lane) ^ 4) % VECTOR_LANES)
#define LANE_2_AWAY(lane) ((lane) ^ 2)
#define LANE_1_AWAY(lane) ((lane) ^ 1)

// Triangles that are smaller than a block hide things only together, so the bounds are also taken
// from the depths themselves. Nothing passes a NaN, which is left out.
static void measure_bounds(tile *work, uint32_t code_bits) {
    const uint32_t flip = float_bits(work->depth_sign) & 0x80000000,
                   samples = work->current->samples;
    for (uint64_t left = work->present[DEPTH_GROUP]; left;) {
        uint32_t block = take_lowest(&left);
        vf32 farthest = vf32_splat(-INFINITY);
        for (uint32_t sample = 0; sample < samples; sample++) {
            const vu32 *texels = VU32(tile_block(work, DEPTH_ATTACHMENT, sample, block));
            ACROSS_BATCH (v) {
                vu32 depth =
                    code_bits
                        ? (vu32)vf32_from_i32((vi32)(texels[v] & (uint32_t)low_bits(code_bits)))
                        : texels[v];
                farthest = vf32_at_least((vf32)(depth ^ flip), farthest);
            }
        }
        farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, OTHER_HALF));
        if (VECTOR_LANES > 8)
            farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_4_AWAY));
        farthest = vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_2_AWAY));
        work->farthest.f32[block] =
            vf32_at_least(farthest, VECTOR_PERMUTE(farthest, LANE_1_AWAY))[0];
    }
    work->bounded_blocks |= work->present[DEPTH_GROUP];
    work->unmeasured_stamps = 0;
}

// Leaves out the triangles that are hidden in every block of their boxes. The smallest are quicker
// to draw than to ask about.
static uint64_t drop_hidden(tile *work, plain_way way, depth_buffer buffer, uint64_t primitives) {
    const __typeof__(*work->edges.samples) *boxes = work->edges.samples;
    lanes stamps;
    uint64_t asked = 0;
    FOR_ACTIVE_VECTORS (v, primitives) {
        vu32 count = (vu32)vi32_splat(1);
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            count *= (VU32(&boxes->high[axis])[v] >> STAMP_BITS) -
                     (VU32(&boxes->low[axis])[v] >> STAMP_BITS) + 1;
        VU32(&stamps)[v] = count;
        asked |= in_batch(mask_bits((vi32)count >= LEAST_STAMPS_TO_ASK), v);
    }
    if (asked & primitives && work->unmeasured_stamps >= STAMPS_BETWEEN_MEASURES)
        measure_bounds(work, way.code_bits);
    for (asked &= primitives; asked;) {
        uint32_t lane = take_lowest(&asked);
        const planes *plane = &work->slot_planes[work->drawn_slots + lane];
        const rectangle box = {{boxes->low[0].i32[lane], boxes->low[1].i32[lane]},
                               {boxes->high[0].i32[lane], boxes->high[1].i32[lane]}};
        bool is_hidden = false;
        if (may_be_hidden(work, way, plane)) {
            vf32 nearest = extreme_in_boxes(
                work, way, buffer, plane, (vi32[]){vi32_splat(box.low[0]), vi32_splat(box.low[1])},
                (vi32[]){vi32_splat(box.high[0]), vi32_splat(box.high[1])}, false);
            uint64_t hidden = 0;
            ACROSS_BATCH (v)
                hidden |= in_batch(mask_bits(nearest > VF32(&work->farthest)[v]), v);
            is_hidden = !(blocks_in(box) & ~(hidden & work->bounded_blocks));
        }
        primitives &= ~((uint64_t)is_hidden << lane);
        work->unmeasured_stamps += is_hidden ? 0 : stamps.u32[lane];
    }
    return primitives;
}

ALWAYS_INLINE void cover_by_blocks(tile *work, plain_way way, depth_buffer buffer, uint32_t lane) {
    uint32_t slot = work->drawn_slots + lane,
             sample_count = way.is_multisampled ? work->current->samples : 1;
    const planes plane = work->slot_planes[slot];
    coverage shapes[SHALE_MAX_SAMPLES];
    uint64_t wanted = unhidden_blocks(work, way, buffer, &plane), whole = UINT64_MAX;
    uint64_t blocks =
        cover_each_sample(work, lane, sample_count, samples_of(work, way), wanted, shapes);
    for (uint32_t s = 0; s < sample_count; s++)
        whole &= shapes[s].whole;
    tighten_bounds(work, way, buffer, &plane, whole);
    if (way.tests_depth || way.tests_stencil)
        tile_need(work, DEPTH_GROUP, blocks);
    // Like blocks go together, so that branches can be predicted. Only subgroups have an order.
    uint64_t later = way.method == SHADE_IN_WAVES ? 0 : blocks & whole;
    while (blocks) {
        lanes samples;
        uint64_t next = blocks & ~later ? blocks & ~later : blocks;
        fragment_block found = {slot, take_lowest(&next), &samples};
        blocks ^= (uint64_t)1 << found.block;
        patch block = {0, BATCH_VECTORS, block_corner(found.block, 0),
                       block_corner(found.block, 1)};
        if (way.is_multisampled)
            batch_fill(&samples, 0);
        for (uint32_t s = 0; s < sample_count; s++) {
            if (way.is_multisampled && !(shapes[s].touched >> found.block & 1))
                continue;
            block.inside = shapes[s].pixels[found.block];
            batch_from_bits((lanes *)block.covered, block.inside);
            test_sample(work, way, buffer, &plane, &block, s, &found);
        }
        hand_on(work, &found, way.method, way.is_multisampled, way.counts);
    }
}

// A stamp to be covered has a byte each for its primitive's lane, and for its x and y.
#define STAMP(i, across) ((i) % (across) << (8 + STAMP_BITS) | (i) / (across) << (16 + STAMP_BITS))
#define FOUR_STAMPS(i, across) \
    STAMP(i, across), STAMP(i + 1, across), STAMP(i + 2, across), STAMP(i + 3, across)
#define STAMPS(across)                                                          \
    {                                                                           \
        FOUR_STAMPS(0, across), FOUR_STAMPS(4, across), FOUR_STAMPS(8, across), \
            FOUR_STAMPS(12, across)                                             \
    }

// Listing the stamps first leaves no branch that depends on the size of a triangle.
static uint32_t list_stamps(const tile *work, uint64_t primitives, uint32_t *stamps) {
    static const uint32_t boxes[SMALL_STAMPS][MOST_STAMPS] = {STAMPS(1), STAMPS(2), STAMPS(3),
                                                              STAMPS(4)};
    const __typeof__(*work->edges.samples) *shape = work->edges.samples;
    uint32_t count = 0;
    while (primitives) {
        uint32_t lane = take_lowest(&primitives);
        uint32_t x = shape->low[0].u32[lane] >> STAMP_BITS,
                 y = shape->low[1].u32[lane] >> STAMP_BITS;
        uint32_t right = (shape->high[0].u32[lane] >> STAMP_BITS) - x;
        uint32_t down = (shape->high[1].u32[lane] >> STAMP_BITS) - y;
        UNROLLED
        for (int i = 0; i < MOST_STAMPS; i += VECTOR_LANES) {
            vu32 some = vu32_load(&boxes[right][i]) + (lane | (x << 8 | y << 16) << STAMP_BITS);
            memcpy(&stamps[count + i], &some, sizeof some);
        }
        count += (right + 1) * (down + 1);
    }
    return count;
}

// Whether a stamp has anything left cannot be predicted, so those that are shaded in order are
// first listed as if they were to wait.
ALWAYS_INLINE void cover_stamps(tile *work, plain_way way, depth_buffer buffer,
                                const uint32_t *stamps, uint32_t count) {
    const bool lists_first = way.method == SHADE_IN_ORDER && !way.is_multisampled;
    if (lists_first)
        way.method = SHADE_VISIBLE;
    for (const uint8_t *stamp = (const uint8_t *)stamps; count-- > 0; stamp += sizeof *stamps)
        cover_stamp(work, way, buffer, stamp[0], stamp[1], stamp[2]);
    if (lists_first)
        raster_queue_deferred(work);
}

ALWAYS_INLINE void cover_all(tile *work, plain_way way, depth_buffer buffer, uint64_t primitives,
                             uint64_t small) {
    while (primitives) {
        uint64_t large = primitives & ~small, before_large = primitives & ((large & -large) - 1);
        uint32_t stamps[BATCH_LANES * MOST_STAMPS], count = list_stamps(work, before_large, stamps);
        make_room(work, count + TILE_BLOCKS);
        cover_stamps(work, way, buffer, stamps, count);
        primitives &= ~before_large;
        if (primitives)
            cover_by_blocks(work, way, buffer, take_lowest(&primitives));
    }
}

void raster_cover_plain(tile *work, uint64_t primitives, uint64_t small) {
    const output_plan *plan = work->draw->plan;
    const pass_attachment *depth = &work->current->attachments[DEPTH_ATTACHMENT];
    const shale_compare_op compare = work->draw->pipeline->state->depth.compare;
    shale_channel channel =
        plan->plain_test ? depth->format->channels[SHALE_DEPTH_CHANNEL] : (shale_channel){0};
    uint32_t code_bits = channel.type == SHALE_CHANNEL_UNORM ? channel.bits : 0;
    const depth_buffer buffer = {tile_block(work, DEPTH_ATTACHMENT, 0, 0), work->view->depth_low,
                                 work->view->depth_high};
    const raster_pipeline *pipeline = work->draw->pipeline;
    const plain_way any = {plan->method,        plan->plain_test,
                           plan->plain_write,   compare,
                           code_bits,           depth->words,
                           plan->tests_stencil, work->current->samples > 1,
                           plan->counts,        pipeline->drawn != SHAPE_TRIANGLE,
                           plan->clips_samples};
    if (any.tests_depth && work->depth_sign != 0 && !any.needs_boxes)
        primitives = drop_hidden(work, any, buffer, primitives);
    bool is_simple = !any.tests_stencil && !any.counts && !any.clips;
    bool has_usual_test = is_simple && any.tests_depth && compare == SHALE_COMPARE_LESS &&
                          !code_bits && depth->words == 1 && !any.needs_boxes;
    bool is_usual = has_usual_test && any.writes_depth;
#define COVER(...) cover_all(work, (plain_way){__VA_ARGS__}, buffer, primitives, small)
    if (is_usual && any.is_multisampled)
        COVER(any.method, true, true, SHALE_COMPARE_LESS, 0, 1, .is_multisampled = true);
    else if (is_usual && any.method == SHADE_VISIBLE)
        COVER(SHADE_VISIBLE, true, true, SHALE_COMPARE_LESS, 0, 1);
    else if (is_usual && any.method == SHADE_NOTHING)
        COVER(SHADE_NOTHING, true, true, SHALE_COMPARE_LESS, 0, 1);
    else if (has_usual_test && !any.is_multisampled && any.method == SHADE_IN_ORDER)
        COVER(SHADE_IN_ORDER, true, any.writes_depth, SHALE_COMPARE_LESS, 0, 1);
    else if (is_simple && !any.is_multisampled && !any.tests_depth)
        COVER(any.method, .needs_boxes = any.needs_boxes);
    else if (is_simple && !any.is_multisampled)
        COVER(any.method, true, any.writes_depth, compare, code_bits, any.words,
              .needs_boxes = any.needs_boxes);
    else
        cover_all(work, any, buffer, primitives, small);
#undef COVER
}
