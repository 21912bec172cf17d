// The plain way of output_plan: depth and stencil are tested in the tile, as samples are covered.
#include "raster/kernels/cover.h"
#include "raster/kernels/depth.h"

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
    ACROSS_PATCH(v, way) {
        vu32 stored = part->texels[v];
        vi32 change = depth_code(part->depths[v], bits) - (vi32)(stored & largest_code(bits));
        part->dead[v] |= code_fails(way.compare, change);
        part->texels[v] = stored + (vu32)(change & ~part->dead[v] & -way.writes_depth);
    }
}

ALWAYS_INLINE void test_floats(plain_way way, shale_compare_op compare, tested_patch *part) {
    ACROSS_PATCH(v, way) {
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
    ACROSS_PATCH(v, way)
    stages[0][v] = part->dead[v];
    test_stencil(&stencil, part->dead);
    ACROSS_PATCH(v, way)
    stages[1][v] = part->dead[v];
    if (way.tests_depth)
        test_depths(way, part);
    ACROSS_PATCH(v, way)
    stages[2][v] = part->dead[v];
    update_stencil(&stencil, stages[0], stages[1], stages[2]);
}

// `plane` has its centre at the patch's first pixel.
ALWAYS_INLINE void find_depths(const tile *work, plain_way way, depth_scale scale,
                               const depth_plane *plane, uint32_t sample, vf32 *depths) {
    ACROSS_PATCH(v, way) {
        vi32 at[2];
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            at[axis] = lane_places(v, axis) * SUBPIXELS +
                       (way.is_multisampled
                            ? vi32_splat(work->current->sample_offsets[sample][axis]) - PIXEL_CENTER
                            : (vi32){0});
        depths[v] = depth_at(plane, at);
    }
    if (way.clamps)
        ACROSS_PATCH(v, way)
    depths[v] = biased_and_clamped(scale, plane, depths[v]);
}

// The lanes of a block that are not negative in a patch, which starts at vector `first`.
ALWAYS_INLINE uint64_t live_lanes(plain_way way, const vi32 *dead, int first) {
    if (way.vectors == BATCH_VECTORS)
        return ~batch_signs(dead);
    uint64_t signs = 0;
    ACROSS_PATCH(v, way)
    signs |= in_batch(mask_bits(dead[v]), v);
    return (signs ^ first_lanes(STAMP_LANES)) << first * VECTOR_LANES;
}

// Covers and tests each sample of `way.vectors` vectors.
ALWAYS_INLINE void cover_patch(tile *work, plain_way way, depth_buffer buffer, bool needs_box,
                               patch part, fragment_block *found) {
    const int first = way.vectors == BATCH_VECTORS ? 0 : stamp_of(part) * STAMP_VECTORS;
    const patch_edges edges = edges_in_patch(&work->edges, way.shape, part);
    depth_plane plane = depth_plane_of(&work->slot_planes[found->slot]);
    plane.center[0] += opaque_splat(part.x) * SUBPIXELS;
    plane.center[1] += opaque_splat(part.y) * SUBPIXELS;
    vu32 marks[STAMP_VECTORS] = {0};
    for (uint64_t left = way.is_multisampled ? work->draw->plan->enabled_samples : 1; left;) {
        const uint32_t sample = take_lowest(&left);
        vi32 outside[BATCH_VECTORS];
        find_outside(&work->edges, &edges, needs_box, part, way.vectors, sample, outside);
        if (way.clips && !(work->edges.unclipped >> part.lane & 1)) {
            uint64_t inside = raster_unclipped_in_block(work, found->slot, found->block, sample,
                                                        live_lanes(way, outside, first));
            ACROSS_PATCH(v, way)
            outside[v] = vector_mask(~inside, first + v);
        }
        tested_patch tested;
        tested.texels =
            VU32(buffer.texels + (sample * TILE_BLOCKS + found->block) * way.words) + first;
        ACROSS_PATCH(v, way)
        tested.dead[v] = outside[v] >>= 31;
        if (way.tests_depth || way.tests_stencil)
            find_depths(work, way, buffer.scale, &plane, sample, tested.depths);
        if (way.tests_stencil)
            test_with_stencil(work, way, found->slot, &tested);
        else if (way.tests_depth)
            test_depths(way, &tested);
        if (way.counts)
            found->sample_count +=
                (uint64_t)__builtin_popcountll(live_lanes(way, tested.dead, first));
        if (!way.is_multisampled)
            found->pixels = live_lanes(way, tested.dead, first);
        else
            ACROSS_PATCH(v, way)
        marks[v] |= sample_marks(sample, outside[v], tested.dead[v]);
    }
    if (!way.is_multisampled)
        return;
    vi32 dead[STAMP_VECTORS];
    ACROSS_PATCH(v, way) {
        VU32(found->samples)[first + v] = marks[v];
        dead[v] = marks[v] << COVERED_SHIFT == 0;
    }
    found->pixels |= live_lanes(way, dead, first);
}

// With several samples it pays to leave out the stamps that a primitive misses.
ALWAYS_INLINE void cover_samples(tile *work, plain_way way, depth_buffer buffer, patch_list *list) {
    const bool needs_box = way.shape != SHAPE_TRIANGLE || (work->needs_boxes && !list->has_stamps);
    way.vectors = STAMP_VECTORS;
    way.is_multisampled = true;
    raster_choose_stamps(work, list);
    for (const patch *next = list->patches, *end = next + list->count; next < end; next++) {
        lanes samples;
        batch_fill(&samples, 0);
        fragment_block found = {work->drawn_slots + next->lane, block_of(*next), &samples};
        if (way.tests_depth || way.tests_stencil)
            tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
        for (uint64_t stamps = next->flags % PATCH_IS_WHOLE; stamps;) {
            uint32_t stamp = take_lowest(&stamps);
            patch part = {next->x + (stamp % 2 << STAMP_BITS), next->y + (stamp / 2 << STAMP_BITS),
                          next->lane};
            cover_patch(work, way, buffer, needs_box, part, &found);
        }
        hand_on(work, &found, way.method, true, way.counts);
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
        if (is_stamp && (way.tests_depth || way.tests_stencil))
            tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
        cover_patch(work, way, buffer, needs_box, *next, &found);
        hand_on(work, &found, way.method == SHADE_IN_ORDER ? SHADE_VISIBLE : way.method, false,
                way.counts);
    }
    if (way.method == SHADE_IN_ORDER)
        raster_queue_deferred(work);
}

ALWAYS_INLINE void cover_patches(tile *work, plain_way way, depth_buffer buffer, patch_list *list) {
    if (way.is_multisampled)
        cover_samples(work, way, buffer, list);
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
    else if (has_usual_test && !any.is_multisampled && any.writes_depth)
        COVER(SHAPE_TRIANGLE, true, true, SHALE_COMPARE_LESS, 0, 1);
    else if (has_usual_test && !any.is_multisampled)
        COVER(SHAPE_TRIANGLE, true, false, SHALE_COMPARE_LESS, 0, 1);
    else if (is_usual && !any.is_multisampled)
        COVER(SHAPE_TRIANGLE, true, any.writes_depth, any.compare, any.code_bits, any.words,
              any.clamps);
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
