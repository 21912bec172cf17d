#include "raster/setup.h"

#include "image/codec.h"
#include "raster/scalar.h"
#include "raster/tile.h"

#include <math.h>

// Smaller tiles are used until each worker has this many to balance its load with.
enum { TILES_FOR_WORKER = 8, LEAST_TILE_BITS = 4 };

// What a last-level cache can be expected to keep of one pass.
enum { CACHED_BYTES = 12 << 20 };

// A pattern of n samples starts at entry n - 1. In 1/16 pixel.
static const uint8_t SAMPLE_PATTERNS[2 * SHALE_MAX_SAMPLES - 1][2] = {
    {8, 8},                                                                     //
    {12, 12}, {4, 4},                                                           //
    {6, 2},   {14, 6}, {2, 10}, {10, 14},                                       //
    {9, 5},   {7, 11}, {13, 9}, {5, 3},   {3, 13}, {1, 7},   {11, 15}, {15, 1}, //
    {9, 9},   {7, 5},  {5, 10}, {12, 7},  {3, 6},  {10, 13}, {13, 11}, {11, 3}, //
    {6, 14},  {8, 1},  {4, 2},  {2, 12},  {0, 8},  {15, 4},  {14, 15}, {1, 0},
};

static void setup_attachment(pass *current, pass_attachment *attachment,
                             const raster_attachment *desc, uint32_t first_layer) {
    const image_view *view = desc->view;
    if (!view)
        return;
    *attachment = (pass_attachment){
        .format = view->format,
        .image = {view->memory, view->bytes},
        .drawn = {view->memory + view->levels.offset[0] +
                      (size_t)first_layer * view->samples * (size_t)view->levels.slice_pitch[0],
                  (size_t)view->levels.row_pitch[0], (size_t)view->levels.slice_pitch[0]},
        .words = format_words(view->format),
        .first_lanes = current->tile_lanes,
    };
    current->bound_attachments |= 1u << (attachment - current->attachments);
    // Each block of each sample, and then a block of the clear value.
    current->tile_lanes += (TILE_BLOCKS * current->samples + 1) * attachment->words;

    uint32_t all_bits[TEXEL_WORDS];
    format_channel_bits(view->format, ALL_CHANNELS, all_bits);
    format_channel_bits(view->format, desc->cleared_channels, attachment->cleared_bits);
    texel_encode(view->format, desc->clear, attachment->clear);
    attachment->clears_all = memcmp(all_bits, attachment->cleared_bits, sizeof all_bits) == 0;
    for (int word = 0; word < TEXEL_WORDS; word++) {
        attachment->clear[word] &= attachment->cleared_bits[word];
        attachment->clears_some |= attachment->cleared_bits[word] != 0;
    }
    current->clears |= attachment->clears_some;
}

static void choose_tiles(pass *current, unsigned workers) {
    for (current->tile_bits = TILE_BITS;; current->tile_bits--) {
        uint32_t *counts[] = {&current->tiles_across, &current->tiles_down};
        for (int axis = 0; axis < 2; axis++) {
            current->first_tile[axis] = (uint32_t)current->area.low[axis] >> current->tile_bits;
            *counts[axis] =
                divide_up((uint32_t)(current->area.high[axis] + 1), 1u << current->tile_bits) -
                current->first_tile[axis];
        }
        current->layer_tiles = current->tiles_across * current->tiles_down;
        current->tile_count = current->layer_tiles * current->layers;
        if (current->tile_count >= TILES_FOR_WORKER * workers ||
            current->tile_bits == LEAST_TILE_BITS)
            return;
    }
}

void setup_samples(pass *current, const sample_locations *locations) {
    const uint8_t(*places)[2] =
        locations ? locations->places : &SAMPLE_PATTERNS[current->samples - 1];
    current->locations = locations;
    for (uint32_t sample = 0; sample < current->samples; sample++)
        for (int axis = 0; axis < 2; axis++)
            current->sample_offsets[sample][axis] =
                places[sample][axis] * (SUBPIXELS / SAMPLE_GRID_STEPS);
}

void setup_pass(pass *current, const raster_pass_desc *desc, unsigned workers) {
    *current = (pass){
        .area = desc->area,
        .layers = desc->layers,
        .samples = desc->samples,
        .view_mask = desc->view_mask,
        .rates = desc->rates,
        .least_offset = desc->samples == 1 ? PIXEL_CENTER : 0,
        .greatest_offset = desc->samples == 1 ? PIXEL_CENTER : SUBPIXELS - 1,
    };
    setup_samples(current, NULL);
    for (int i = 0; i < PASS_ATTACHMENTS; i++)
        setup_attachment(current, &current->attachments[i], &desc->attachments[i],
                         desc->first_layer);
    if (!rectangle_is_empty(current->area))
        choose_tiles(current, workers);
    uint64_t pixels = (uint64_t)current->tile_count << 2 * current->tile_bits;
    current->outgrows_caches =
        pixels * (current->tile_lanes / TILE_BLOCKS) * sizeof(uint32_t) > CACHED_BYTES;
}

static float clamped(float value, float low, float high) {
    return value > low ? MIN(value, high) : low;
}

// The first pixel whose centre is not before this place.
static int32_t pixel_from(float place) {
    return (int32_t)ceilf(clamped(place, 0, IMAGE_MAX_EXTENT) - 0.5f);
}

static int32_t last_of_span(int32_t start, uint32_t length) {
    int64_t last = (int64_t)start + length - 1;
    return (int32_t)MAX(MIN(last, IMAGE_MAX_EXTENT), -1);
}

static viewport setup_viewport(shale_viewport given, shale_scissor scissor, const draw_state *state,
                               const pass *current) {
    viewport view = {.scale[2] = given.max_depth - given.min_depth, .offset[2] = given.min_depth};
    if (state->depth_from_minus_one) {
        view.scale[2] = product(view.scale[2], 0.5f);
        view.offset[2] = product(given.min_depth + given.max_depth, 0.5f);
    }
    const float starts[] = {given.x, given.y}, extents[] = {given.width, given.height};
    for (int axis = 0; axis < 2; axis++) {
        float start = starts[axis], end = start + extents[axis];
        view.scale[axis] = extents[axis] / 2;
        view.offset[axis] = start + extents[axis] / 2;
        view.guard[axis] = 2 * GUARD_BAND / fabsf(extents[axis]);
        view.scissor.low[axis] = pixel_from(MIN(start, end));
        view.scissor.high[axis] = pixel_from(MAX(start, end)) - 1;
    }
    view.scissor = rectangle_overlap(view.scissor, current->area);
    if (scissor.enable)
        view.scissor = rectangle_overlap(
            view.scissor,
            (rectangle){
                {MIN(scissor.x, IMAGE_MAX_EXTENT), MIN(scissor.y, IMAGE_MAX_EXTENT)},
                {last_of_span(scissor.x, scissor.width), last_of_span(scissor.y, scissor.height)}});

    bool clamps = state->raster.depth_clamp;
    view.depth_low = clamps ? MIN(given.min_depth, given.max_depth) : -INFINITY;
    view.depth_high = clamps ? MAX(given.min_depth, given.max_depth) : INFINITY;
    if (!state->depth.unrestricted) {
        view.depth_low = clamped(view.depth_low, 0, 1);
        view.depth_high = clamped(view.depth_high, 0, 1);
    }
    return view;
}

uint32_t setup_viewports(viewport *made, const raster_draw_desc *desc, const pass *current) {
    uint32_t count = desc->shaders->chooses_viewport ? SHALE_MAX_VIEWPORTS : 1;
    for (uint32_t i = 0; i < count; i++)
        made[i] = setup_viewport(desc->viewports[i], desc->scissors[i], desc->state, current);
    return count;
}
