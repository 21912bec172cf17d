// The plain way of output_plan: depth and stencil are tested in the tile, as samples are covered.
#include "raster/kernels/cover.h"
#include "raster/kernels/depth.h"
#include "raster/kernels/edges.h"

// The kernels are built with the commonest values of these as constants.
typedef struct plain_way {
    shading method;
    shape_kind shape;
    bool tests_depth, writes_depth;
    shale_compare_op compare;
    uint32_t code_bits; // of normalized depth; 0 for a float
    uint32_t words;     // of a texel
    bool clamps;        // depths, and adds their bias
    bool is_multisampled, tests_stencil;
    bool counts; // what passes, for queries
    bool clips;  // by clip distances
    int vectors; // that are covered at a time
} plain_way;

#define ACROSS_PATCH(v, way) UNROLLED for (int v = 0; v < (way).vectors; v++)

ALWAYS_INLINE bool has_tests(plain_way way) {
    return way.tests_depth || way.tests_stencil;
}

typedef struct depth_buffer {
    lanes *texels;
    depth_scale scale;
} depth_buffer;

// One sample of a stamp or a block. Masks are set in the lanes that are dead.
typedef struct tested_patch {
    vf32 depths[BATCH_VECTORS];
    vi32 dead[BATCH_VECTORS];
    vu32 *texels;
} tested_patch;

ALWAYS_INLINE void test_codes(plain_way way, uint32_t bits, tested_patch *part) {
    ACROSS_PATCH (v, way) {
        vu32 stored = part->texels[v];
        vi32 change = depth_code(part->depths[v], bits) - (vi32)(stored & largest_code(bits));
        part->dead[v] |= code_fails(way.compare, change);
        part->texels[v] = stored + (vu32)(change & ~part->dead[v] & -way.writes_depth);
    }
}

ALWAYS_INLINE void test_floats(plain_way way, shale_compare_op compare, tested_patch *part) {
    ACROSS_PATCH (v, way) {
        vf32 stored = (vf32)part->texels[v];
        vi32 passes = compared(compare, part->depths[v], stored) & ~part->dead[v];
        if (way.writes_depth)
            part->texels[v] = (vu32)vf32_select(passes, part->depths[v], stored);
        part->dead[v] = ~passes;
    }
}

ALWAYS_INLINE void test_depths(plain_way way, tested_patch *part) {
    if (way.code_bits == 16)
        test_codes(way, 16, part);
    else if (way.code_bits)
        test_codes(way, 24, part);
    else if (way.compare == SHALE_COMPARE_LESS)
        test_floats(way, SHALE_COMPARE_LESS, part);
    else
        test_floats(way, way.compare, part);
}

ALWAYS_INLINE void test_with_stencil(const tile *work, plain_way way, uint32_t slot,
                                     tested_patch *part) {
    const shale_stencil_state *faces = &work->draw->pipeline->state->stencil;
    const shale_format_info *format = work->current->attachments[DEPTH_ATTACHMENT].format;
    uint32_t offset = format->channels[SHALE_STENCIL_CHANNEL].offset;
    const stencil_test stencil = {
        work->slot_planes[slot].faces_front ? &faces->front : &faces->back, way.vectors,
        part->texels + offset / 32 * BATCH_VECTORS, offset % 32};
    vi32 stages[3][BATCH_VECTORS];
    ACROSS_PATCH (v, way)
        stages[0][v] = part->dead[v];
    test_stencil(&stencil, part->dead);
    ACROSS_PATCH (v, way)
        stages[1][v] = part->dead[v];
    if (way.tests_depth)
        test_depths(way, part);
    ACROSS_PATCH (v, way)
        stages[2][v] = part->dead[v];
    update_stencil(&stencil, stages[0], stages[1], stages[2]);
}

// Those cost a division each.
ALWAYS_INLINE bool has_line_depths(plain_way way) {
    return way.shape == SHAPE_LINE && way.tests_depth;
}

// What all the samples of a stamp or a block have in common.
typedef struct placed_patch {
    patch part;
    int first; // of its block's vectors
    bool needs_box;
    patch_edges edges;
    depth_plane plane; // whose `center` is that of the patch's first pixel
    line_gauge gauge;
} placed_patch;

ALWAYS_INLINE void find_depths(const tile *work, plain_way way, depth_scale scale,
                               const placed_patch *placed, uint32_t sample, vf32 *depths) {
    const depth_plane *plane = &placed->plane;
    vi32 offset[2] = {0};
    for (int axis = 0; way.is_multisampled && axis < 2; axis++)
        offset[axis] = vi32_splat(work->current->sample_offsets[sample][axis]) - PIXEL_CENTER;
    ACROSS_PATCH (v, way) {
        const vi32 at[] = {lane_places(v, 0) * SUBPIXELS + offset[0],
                           lane_places(v, 1) * SUBPIXELS + offset[1]};
        if (way.vectors == STAMP_VECTORS && has_line_depths(way)) {
            const vi32 from[] = {at[0] + plane->center[0], at[1] + plane->center[1]};
            depths[v] = plane->z + vf32_mul(weight_of_end(&placed->gauge, from), plane->by[0]);
        } else {
            depths[v] = depth_at(plane, at);
        }
    }
    if (way.clamps)
        ACROSS_PATCH (v, way)
            depths[v] = biased_and_clamped(scale, plane, depths[v]);
}

// The lanes of a block that are not set in the masks of a patch, which starts at vector `first`.
ALWAYS_INLINE uint64_t live_lanes(plain_way way, const vi32 *dead, int first) {
    if (way.vectors == BATCH_VECTORS)
        return ~batch_signs(dead);
    uint64_t signs = 0;
    ACROSS_PATCH (v, way)
        signs |= in_batch(mask_bits(dead[v]), v);
    return (signs ^ first_lanes(STAMP_LANES)) << first * VECTOR_LANES;
}

// Gives the masks of the lanes whose sample is not covered.
ALWAYS_INLINE void cover_sample(const tile *work, plain_way way, const placed_patch *placed,
                                const fragment_block *found, uint32_t sample, vi32 *outside) {
    find_outside(&work->edges, &placed->edges, placed->needs_box, placed->part, way.vectors, sample,
                 outside);
    ACROSS_PATCH (v, way)
        outside[v] >>= 31;
    if (way.clips && !(work->edges.unclipped >> placed->part.lane & 1)) {
        uint64_t inside = raster_unclipped_in_block(work, found->slot, found->block, sample,
                                                    live_lanes(way, outside, placed->first));
        ACROSS_PATCH (v, way)
            outside[v] = vector_mask(~inside, placed->first + v);
    }
}

// Adds what is left of one sample to `found`, or with several to `marks`.
ALWAYS_INLINE void draw_sample(const tile *work, plain_way way, depth_buffer buffer,
                               const placed_patch *placed, uint32_t sample, fragment_block *found,
                               vu32 *marks) {
    vi32 outside[BATCH_VECTORS];
    cover_sample(work, way, placed, found, sample, outside);
    tested_patch tested;
    tested.texels =
        VU32(buffer.texels + (sample * TILE_BLOCKS + found->block) * way.words) + placed->first;
    ACROSS_PATCH (v, way)
        tested.dead[v] = outside[v];
    if (has_tests(way))
        find_depths(work, way, buffer.scale, placed, sample, tested.depths);
    if (way.tests_stencil)
        test_with_stencil(work, way, found->slot, &tested);
    else if (way.tests_depth)
        test_depths(way, &tested);
    if (way.counts)
        found->sample_count +=
            (uint64_t)__builtin_popcountll(live_lanes(way, tested.dead, placed->first));
    if (way.is_multisampled) {
        ACROSS_PATCH (v, way)
            marks[v] |= sample_marks(sample, outside[v], tested.dead[v]);
    } else {
        found->pixels |= live_lanes(way, tested.dead, placed->first);
    }
}

// Covers and tests each sample of `way.vectors` vectors.
ALWAYS_INLINE void cover_patch(const tile *work, plain_way way, depth_buffer buffer, bool needs_box,
                               patch part, fragment_block *found) {
    const bool is_stamp = way.vectors == STAMP_VECTORS;
    placed_patch placed = {part, is_stamp ? stamp_of(part) * STAMP_VECTORS : 0, needs_box,
                           edges_in_patch(&work->edges, way.shape, part),
                           depth_plane_of(&work->slot_planes[found->slot])};
    placed.plane.center[0] += opaque_splat(part.x) * SUBPIXELS;
    placed.plane.center[1] += opaque_splat(part.y) * SUBPIXELS;
    if (is_stamp && has_line_depths(way))
        placed.gauge = gauge_of(work->draw->pipeline->line,
                                (vi32[]){placed.edges.by_y[0], -placed.edges.by_x[0]});
    vu32 marks[STAMP_VECTORS] = {0};
    for (uint64_t left = way.is_multisampled ? work->draw->plan->enabled_samples : 1; left;)
        draw_sample(work, way, buffer, &placed, take_lowest(&left), found, marks);
    if (!way.is_multisampled)
        return;
    vi32 dead[STAMP_VECTORS];
    ACROSS_PATCH (v, way) {
        VU32(found->samples)[placed.first + v] = marks[v];
        dead[v] = marks[v] << (32 - COVERED_SHIFT) == 0;
    }
    found->pixels |= live_lanes(way, dead, placed.first);
}

// Where pixels cost more, it pays to leave out the stamps of a block that a primitive misses.
ALWAYS_INLINE void cover_chosen_stamps(tile *work, plain_way way, depth_buffer buffer,
                                       patch_list *list) {
    const bool needs_box = way.shape != SHAPE_TRIANGLE || (work->needs_boxes && !list->has_stamps);
    const uint32_t enabled = work->draw->plan->enabled_samples;
    way.vectors = STAMP_VECTORS;
    raster_choose_stamps(work, list);
    for (const patch *next = list->patches, *end = next + list->count; next < end; next++) {
        lanes samples;
        fragment_block found = {work->drawn_slots + next->lane, block_of(*next), &samples};
        bool is_settled =
            next->flags & PATCH_IS_WHOLE && !has_tests(way) && !way.clips && !way.counts;
        if (way.is_multisampled)
            batch_fill(&samples, is_settled ? enabled | enabled << COVERED_SHIFT : 0);
        found.pixels = is_settled ? UINT64_MAX : 0;
        if (has_tests(way))
            tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
        for (uint64_t stamps = is_settled ? 0 : next->flags % PATCH_IS_WHOLE; stamps;) {
            uint32_t stamp = take_lowest(&stamps);
            patch part = {next->x + (stamp % 2 << STAMP_BITS), next->y + (stamp / 2 << STAMP_BITS),
                          next->lane, next->flags};
            cover_patch(work, way, buffer, needs_box, part, &found);
        }
        hand_on(work, &found, way.method, way.is_multisampled, way.counts);
    }
}

// Whether a patch has anything left cannot be predicted, so those that are shaded in order are
// first listed as if they were to wait. No stamp is cut by the scissor.
ALWAYS_INLINE void cover_pixels(tile *work, plain_way way, depth_buffer buffer,
                                const patch_list *list, int vectors) {
    const bool is_stamp = vectors == STAMP_VECTORS,
               needs_box = way.shape != SHAPE_TRIANGLE || (!is_stamp && work->needs_boxes);
    way.vectors = vectors;
    way.is_multisampled = false;
    for (const patch *next = list->patches, *end = next + list->count; next < end; next++) {
        fragment_block found = {work->drawn_slots + next->lane, block_of(*next)};
        if (is_stamp && has_tests(way))
            tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
        patch part = {next->x, next->y, next->lane, is_stamp ? 0 : next->flags};
        cover_patch(work, way, buffer, needs_box, part, &found);
        hand_on(work, &found, way.method == SHADE_IN_ORDER ? SHADE_VISIBLE : way.method, false,
                way.counts);
    }
    if (way.method == SHADE_IN_ORDER)
        raster_queue_deferred(work);
}

ALWAYS_INLINE void cover_patches(tile *work, plain_way way, depth_buffer buffer, patch_list *list) {
    if (way.is_multisampled || has_line_depths(way))
        cover_chosen_stamps(work, way, buffer, list);
    else if (list->has_stamps)
        cover_pixels(work, way, buffer, list, STAMP_VECTORS);
    else
        cover_pixels(work, way, buffer, list, BATCH_VECTORS);
}

static void cover_list(tile *work, plain_way any, depth_buffer buffer, patch_list *list) {
    bool is_simple = !any.tests_stencil && !any.counts && !any.clips;
    bool is_usual = is_simple && any.tests_depth && any.shape == SHAPE_TRIANGLE;
    bool has_usual_test = is_usual && any.compare == SHALE_COMPARE_LESS && !any.code_bits &&
                          any.words == 1 && !any.clamps;
#define COVER(...) cover_patches(work, (plain_way){any.method, __VA_ARGS__}, buffer, list)
    if (has_usual_test && any.is_multisampled && any.writes_depth)
        COVER(SHAPE_TRIANGLE, true, true, SHALE_COMPARE_LESS, 0, 1, .is_multisampled = true);
    else if (is_usual && any.is_multisampled)
        COVER(SHAPE_TRIANGLE, true, any.writes_depth, any.compare, any.code_bits, any.words,
              any.clamps, true);
    else if (has_usual_test && any.writes_depth)
        COVER(SHAPE_TRIANGLE, true, true, SHALE_COMPARE_LESS, 0, 1);
    else if (has_usual_test)
        COVER(SHAPE_TRIANGLE, true, false, SHALE_COMPARE_LESS, 0, 1);
    else if (is_usual)
        COVER(SHAPE_TRIANGLE, true, any.writes_depth, any.compare, any.code_bits, any.words,
              any.clamps);
    else if (is_simple && !any.is_multisampled && has_line_depths(any))
        COVER(SHAPE_LINE, true, any.writes_depth, any.compare, any.code_bits, any.words, true);
    else if (is_simple && !any.is_multisampled && !any.tests_depth)
        COVER(any.shape);
    else
        cover_patches(work, any, buffer, list);
#undef COVER
}

void raster_cover_plain(tile *work, uint64_t primitives, uint64_t small) {
    const output_plan *plan = work->draw->plan;
    const raster_pipeline *pipeline = work->draw->pipeline;
    const depth_buffer buffer = {tile_block(work, DEPTH_ATTACHMENT, 0, 0),
                                 plan->plain_test ? depth_scale_of(work) : (depth_scale){0}};
    const plain_way any = {.method = plan->method,
                           .shape = pipeline->drawn,
                           .tests_depth = plan->plain_test,
                           .writes_depth = plan->plain_write,
                           .compare = pipeline->state->depth.compare,
                           .code_bits = buffer.scale.code_bits,
                           .words = work->current->attachments[DEPTH_ATTACHMENT].words,
                           .clamps = work->needs_clamps,
                           .is_multisampled = work->current->samples > 1,
                           .tests_stencil = plan->tests_stencil,
                           .counts = plan->counts,
                           .clips = plan->clips_samples};
    patch_list list;
    for (raster_begin_listing(work, &list, primitives, small, any.tests_depth); list.left;) {
        raster_list_patches(work, &list);
        cover_list(work, any, buffer, &list);
    }
}
