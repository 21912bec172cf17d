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
    bool is_multisampled, tests_stencil;
    bool counts; // what passes, for queries
    bool clips;  // by clip distances
    int vectors; // of a patch
} plain_way;

#define ACROSS_PATCH(v, way) UNROLLED for (int v = 0; v < (way).vectors; v++)

typedef struct depth_buffer {
    lanes *texels;
    depth_scale scale;
} depth_buffer;

// One sample of a patch.
typedef struct tested_patch {
    const planes *plane;
    int32_t corner[2]; // in subpixels from the centre of the tile's first pixel
    vu32 *texels;
} tested_patch;

// `compare` and `code_bits` are the way's own, but constants if possible.
ALWAYS_INLINE void test_depths_by(plain_way way, shale_compare_op compare, uint32_t code_bits,
                                  depth_scale scale, tested_patch part, vi32 *alive) {
    const depth_plane plane = depth_plane_of(part.plane);
    const int32_t writes = -way.writes_depth;
    ACROSS_PATCH(v, way) {
        const vi32 at[] = {lane_places(v, 0) * SUBPIXELS + part.corner[0],
                           lane_places(v, 1) * SUBPIXELS + part.corner[1]};
        vf32 depth = depth_at(scale, &plane, at);
        vu32 stored = part.texels[v];
        if (code_bits) {
            vi32 change = depth_code(depth, code_bits) - (vi32)(stored & largest_code(code_bits));
            alive[v] &= ~code_fails(compare, change);
            part.texels[v] = stored + (vu32)(change & alive[v] & writes);
        } else {
            alive[v] &= compared(compare, depth, (vf32)stored);
            part.texels[v] = (vu32)vi32_select(alive[v] & writes, (vi32)depth, (vi32)stored);
        }
    }
}

ALWAYS_INLINE void test_depths(plain_way way, depth_scale scale, tested_patch part, vi32 *alive) {
    if (way.code_bits == 16)
        test_depths_by(way, way.compare, 16, scale, part, alive);
    else if (way.code_bits)
        test_depths_by(way, way.compare, 24, scale, part, alive);
    else if (way.compare == SHALE_COMPARE_LESS)
        test_depths_by(way, SHALE_COMPARE_LESS, 0, scale, part, alive);
    else
        test_depths_by(way, way.compare, 0, scale, part, alive);
}

// The negative lanes of a patch that starts at vector `first`, as lanes of its block.
ALWAYS_INLINE uint64_t patch_signs(plain_way way, const vi32 *values, int first) {
    if (way.vectors == BATCH_VECTORS)
        return batch_signs(values);
    uint64_t signs = 0;
    ACROSS_PATCH(v, way)
    signs |= in_batch(mask_bits(values[v]), v);
    return signs << first * VECTOR_LANES;
}

ALWAYS_INLINE void test_patch(const tile *work, plain_way way, depth_scale scale, tested_patch part,
                              const vi32 *inside, vi32 *alive) {
    stencil_test stencil = {0};
    vi32 unmasked[BATCH_VECTORS];
    if (way.tests_stencil) {
        const shale_stencil_state *faces = &work->draw->pipeline->state->stencil;
        uint32_t offset = work->current->attachments[DEPTH_ATTACHMENT]
                              .format->channels[SHALE_STENCIL_CHANNEL]
                              .offset;
        stencil =
            (stencil_test){part.plane->faces_front ? &faces->front : &faces->back, way.vectors,
                           part.texels + offset / 32 * BATCH_VECTORS, offset % 32};
        test_stencil(&stencil, alive);
        ACROSS_PATCH(v, way)
        unmasked[v] = alive[v];
    }
    if (way.tests_depth)
        test_depths(way, scale, part, alive);
    if (way.tests_stencil) {
        vi32 passed[BATCH_VECTORS];
        ACROSS_PATCH(v, way)
        passed[v] = alive[v];
        update_stencil(&stencil, inside, unmasked, passed);
    }
}

ALWAYS_INLINE void cover_sample(tile *work, plain_way way, depth_buffer buffer, patch part,
                                int first, uint32_t sample, fragment_block *found) {
    // Where stamps are used, none is cut by the scissor.
    bool needs_box =
        way.shape != SHAPE_TRIANGLE || (way.vectors == BATCH_VECTORS && work->needs_boxes);
    vi32 inside[BATCH_VECTORS], alive[BATCH_VECTORS];
    find_outside(&work->edges, edges_of(way.shape), needs_box, part, way.vectors, sample, alive);
    ACROSS_PATCH(v, way)
    alive[v] = ~(alive[v] >> 31);
    if (way.clips && !(work->edges.unclipped >> part.lane & 1)) {
        uint64_t left = raster_unclipped_in_block(work, found->slot, found->block, sample,
                                                  patch_signs(way, alive, first));
        ACROSS_PATCH(v, way)
        alive[v] = vector_mask(left, first + v);
    }
    ACROSS_PATCH(v, way)
    inside[v] = alive[v];
    if (way.tests_depth || way.tests_stencil) {
        tested_patch tested = {
            &work->slot_planes[found->slot],
            {part.x * SUBPIXELS, part.y * SUBPIXELS},
            VU32(buffer.texels + (sample * TILE_BLOCKS + found->block) * way.words) + first};
        for (int axis = 0; way.is_multisampled && axis < 2; axis++)
            tested.corner[axis] += work->current->sample_offsets[sample][axis] - PIXEL_CENTER;
        test_patch(work, way, buffer.scale, tested, inside, alive);
    }
    add_sample(found, patch_signs(way, alive, first));
    if (way.is_multisampled)
        ACROSS_PATCH(v, way)
    mark_sample(found, sample, first + v, inside[v], alive[v]);
}

ALWAYS_INLINE void cover_patch(tile *work, plain_way way, depth_buffer buffer, patch part) {
    const bool is_stamp = way.vectors < BATCH_VECTORS;
    lanes samples;
    fragment_block found = {work->drawn_slots + part.lane, block_of(part), &samples};
    int first = is_stamp ? ((part.y >> 1 & 2) + (part.x >> STAMP_BITS & 1)) * STAMP_VECTORS : 0;
    if (is_stamp && (way.tests_depth || way.tests_stencil))
        tile_need(work, DEPTH_GROUP, (uint64_t)1 << found.block);
    if (way.is_multisampled)
        ACROSS_PATCH(v, way)
    VI32(&samples)[first + v] = vi32_splat(0);
    for (uint64_t left = way.is_multisampled ? work->draw->plan->enabled_samples : 1; left;)
        cover_sample(work, way, buffer, part, first, take_lowest(&left), &found);
    hand_on(work, &found, way.method, way.is_multisampled, way.counts);
}

// Whether a patch has anything left cannot be predicted, so those that are shaded in order are
// first listed as if they were to wait.
ALWAYS_INLINE void cover_patches(tile *work, plain_way way, depth_buffer buffer,
                                 const patch_list *list) {
    const bool lists_first = way.method == SHADE_IN_ORDER && !way.is_multisampled;
    if (lists_first)
        way.method = SHADE_VISIBLE;
    const patch *next = list->patches, *end = next + list->count;
    if (list->has_stamps)
        for (way.vectors = STAMP_VECTORS; next < end; next++)
            cover_patch(work, way, buffer, *next);
    else
        for (way.vectors = BATCH_VECTORS; next < end; next++)
            cover_patch(work, way, buffer, *next);
    if (lists_first)
        raster_queue_deferred(work);
}

static void cover_list(tile *work, plain_way any, depth_buffer buffer, const patch_list *list) {
    bool is_simple = !any.tests_stencil && !any.counts && !any.clips;
    bool is_usual = is_simple && any.tests_depth && any.shape == SHAPE_TRIANGLE;
    bool has_usual_test = is_usual && any.compare == SHALE_COMPARE_LESS && !any.code_bits &&
                          any.words == 1 && any.writes_depth;
#define COVER(...) cover_patches(work, (plain_way){any.method, __VA_ARGS__}, buffer, list)
    if (has_usual_test && any.is_multisampled)
        COVER(SHAPE_TRIANGLE, true, true, SHALE_COMPARE_LESS, 0, 1, .is_multisampled = true);
    else if (has_usual_test)
        COVER(SHAPE_TRIANGLE, true, true, SHALE_COMPARE_LESS, 0, 1);
    else if (is_usual && !any.is_multisampled)
        COVER(SHAPE_TRIANGLE, true, any.writes_depth, any.compare, any.code_bits, any.words);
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
