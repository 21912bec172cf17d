// The entry to a shader's image operations, and those that need no sampler: fetches, writes and
// queries of size.
#include "image/kernels/sampling.h"

// Finds the texels that integer coordinates name. Whatever the operation's shape, the third
// coordinate and the layer both count the view's slices.
static void place_each_lane(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                            uint64_t active, texel_places *restrict places) {
    const shale_format_info format = addressing_of(view->format);
    const lanes *lod = args[IMAGE_ARG_LOD];
    bool flat = !args[IMAGE_ARG_Z] && !args[IMAGE_ARG_OFFSET_Z] && !args[IMAGE_ARG_LAYER] &&
                !args[IMAGE_ARG_SAMPLE];
    level_shape level = shape_of_level(view, 0);
    places->outside = 0;
    FOR_ACTIVE_VECTORS (v, active) {
        vi32 at[3], outside = {0};
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (vi32)((vu32)integer_argument(args[IMAGE_ARG_X + axis], v) +
                              (vu32)integer_argument(args[IMAGE_ARG_OFFSET_X + axis], v));
        if (lod) {
            outside = is_outside(VI32(lod)[v], vi32_splat((int32_t)view->level_count));
            level = shape_of_levels(view, VI32(lod)[v] & ~outside);
        }
        outside |= is_outside(at[0], level.extent[0]) | is_outside(at[1], level.extent[1]);
        if (!flat) {
            vu32 slice = (vu32)at[2] + (vu32)integer_argument(args[IMAGE_ARG_LAYER], v);
            vi32 sample = integer_argument(args[IMAGE_ARG_SAMPLE], v);
            outside |= is_outside((vi32)slice, level.extent[2] * (int32_t)view->layers) |
                       is_outside(sample, vi32_splat((int32_t)view->samples));
            at[2] = (vi32)(slice * view->samples + (vu32)sample);
        }
        place_texels(places, v, &format, &level, at[0], at[1], at[2], outside);
    }
}

// Gives the first lane's value, and adds any bits in which another's differs.
ALWAYS_INLINE uint32_t shared_value(const lanes *argument, vu32 *differences) {
    if (!argument)
        return 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        *differences |= VU32(argument)[v] ^ argument->u32[0];
    return argument->u32[0];
}

// The lanes of most batches differ only in x and y. Returns false for any other batch, or if the
// level or slice is absent.
ALWAYS_INLINE bool find_plane(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                              level_shape *shape, uint32_t moves[2]) {
    vu32 differences = {0};
#define SHARED(name) shared_value(args[IMAGE_ARG_##name], &differences)
    const uint32_t level = SHARED(LOD), sample = SHARED(SAMPLE), z = SHARED(Z),
                   layer = SHARED(LAYER), slice = z + layer + SHARED(OFFSET_Z);
    moves[0] = SHARED(OFFSET_X);
    moves[1] = SHARED(OFFSET_Y);
#undef SHARED
    if (mask_bits(differences != 0) || level >= view->level_count || sample >= view->samples ||
        slice >= (uint32_t)view->levels.extent[2][level] * view->layers)
        return false;
    *shape = shape_of_level(view, (int)level);
    shape->offset += (slice * view->samples + sample) * (uint32_t)view->levels.slice_pitch[level];
    return true;
}

// With `are_inside` it masks nothing, and returns whether the lanes are indeed all inside.
ALWAYS_INLINE bool place_in_plane(shale_format_info format, const level_shape *level,
                                  const lanes *const args[IMAGE_ARG_COUNT], const uint32_t moves[2],
                                  bool are_inside, texel_places *restrict places) {
    static const lanes zeros;
    const vu32 *columns = VU32(args[IMAGE_ARG_X] ? args[IMAGE_ARG_X] : &zeros),
               *rows = VU32(args[IMAGE_ARG_Y] ? args[IMAGE_ARG_Y] : &zeros);
    vu32 right = {0}, bottom = {0};
    places->outside = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        const vu32 x = columns[v] + moves[0], y = rows[v] + moves[1];
        const vi32 outside =
            is_outside((vi32)x, level->extent[0]) | is_outside((vi32)y, level->extent[1]);
        place_texels(places, v, &format, level, (vi32)x, (vi32)y, (vi32){0},
                     are_inside ? (vi32){0} : outside);
        right = vu32_max(right, x);
        bottom = vu32_max(bottom, y);
    }
    return !mask_bits(is_outside((vi32)right, level->extent[0]) |
                      is_outside((vi32)bottom, level->extent[1]));
}

static void place_arguments(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                            uint64_t active, texel_places *places) {
    level_shape level;
    uint32_t moves[2];
    if (!find_plane(view, args, &level, moves))
        place_each_lane(view, args, active, places);
    else if (view->format->compressed || active != UINT64_MAX ||
             !place_in_plane((shale_format_info){.bytes = view->format->bytes}, &level, args, moves,
                             true, places))
        place_in_plane(addressing_of(view->format), &level, args, moves, false, places);
}

// Gives both halves of two components of a 64-bit format, which has red and green at most. The
// view's swizzle counts halves as channels, so the numbers of absent channels may be among its
// sources.
static void give_wide_components(const image_view *view, int first, const lanes words[TEXEL_WORDS],
                                 lanes *const results[TEXEL_CHANNELS]) {
    for (int i = 0; i < TEXEL_CHANNELS; i++) {
        int component = (first + i / 2) % TEXEL_CHANNELS, half = i % 2;
        int8_t source = view->sources[component];
        if (results[i] && source != CONSTANT_SOURCE && source < (int)view->format->channel_count)
            *results[i] = words[2 * source + half];
        else if (results[i])
            batch_fill(results[i], half ? 0 : view->constants[component]);
    }
}

static void fetch(const image_op *op, const image_view *view,
                  const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                  lanes *const results[TEXEL_CHANNELS]) {
    texel_places places;
    place_arguments(view, args, active, &places);
    prefetch_below_block(view, active, places.offsets.u32);
    block_cache blocks;
    blocks.is_ready = false;
    blocks.memo = op->memo;
    lanes words[TEXEL_WORDS], *channels[TEXEL_CHANNELS];
    texels_read(view, &places, active, (const uint32_t[TEXEL_WORDS]){0}, &blocks, words);
    if (UNLIKELY(op->component) && view->format->channels[0].bits == 64) {
        give_wide_components(view, op->component - 1, words, results);
        return;
    }
    route_channels(view, results, channels);
    KERNEL_NAME(texel_codec).decode(view->format, words, channels);
    finish_results(view, channels, results);
}

typedef struct changed_arguments {
    const lanes *args[IMAGE_ARG_COUNT];
    lanes levels;
} changed_arguments;

// Levels below the view's minimum are as absent as those past its last.
static const lanes *const *hide_levels(const image_view *view,
                                       const lanes *const args[IMAGE_ARG_COUNT],
                                       changed_arguments *changed) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 level = integer_argument(args[IMAGE_ARG_LOD], v);
        VI32(&changed->levels)[v] = level | (level < view->min_lod >> LOD_FRACTION_BITS);
    }
    memcpy(changed->args, args, sizeof changed->args);
    changed->args[IMAGE_ARG_LOD] = &changed->levels;
    return changed->args;
}

static void write_texels(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                         uint64_t active) {
    if (view->format->compressed)
        return;
    texel_places places;
    place_arguments(view, args, active, &places);
    lanes words[TEXEL_WORDS];
    KERNEL_NAME(texel_codec).encode(view->format, &args[IMAGE_ARG_TEXEL_R], words);
    KERNEL_NAME(texel_codec)
        .scatter(view->memory, &places.offsets, active & ~places.outside, view->format->bytes,
                 words);
}

uint64_t KERNEL_NAME(image_locate)(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                                   uint64_t active, lanes *offsets) {
    texel_places places;
    place_arguments(view, args, active, &places);
    *offsets = places.offsets;
    return active & ~places.outside;
}

static void contains(const image_view *view, const lanes *const args[IMAGE_ARG_COUNT],
                     uint64_t active, lanes *result) {
    texel_places places;
    place_arguments(view, args, active, &places);
    for (int v = 0; result && v < BATCH_VECTORS; v++)
        VI32(result)[v] = mask_from_bits(vector_bits(~places.outside, v));
}

// A level that the view lacks has no size.
static void query_size(const image_op *op, const image_view *view, const lanes *lod,
                       lanes *const results[TEXEL_CHANNELS]) {
    int axes = shape_axes(op->shape);
    for (int i = 0; i < TEXEL_CHANNELS; i++) {
        const uint32_t layers = op->arrayed && i == axes ? shape_layers(op->shape, view) : 0;
        if (results[i])
            batch_fill(results[i], i < axes ? (uint32_t)view->levels.extent[i][0] : layers);
    }
    for (int v = 0; lod && v < BATCH_VECTORS; v++) {
        vi32 level = VI32(lod)[v];
        vi32 present = ~is_outside(level, vi32_splat((int32_t)view->level_count));
        for (int axis = 0; axis < axes; axis++) {
            vi32 extent = level_lookup(view->levels.extent[axis], level & present);
            if (results[axis])
                VI32(results[axis])[v] = extent & present;
        }
        if (results[axes])
            VI32(results[axes])[v] &= present;
    }
}

// A texel buffer has no rows to filter between, and may be empty.
static bool can_sample(const image_op *op, const image_view *view, const image_sampler *sampler) {
    return sampler && view->levels.row_pitch[0] && shape_layers(op->shape, view);
}

static bool is_converted(const image_op *op, const image_view *view,
                         const lanes *const args[IMAGE_ARG_COUNT]) {
    return UNLIKELY(view->ycbcr) && op->kind == IMAGE_SAMPLE && !args[IMAGE_ARG_REFERENCE];
}

void KERNEL_NAME(image_list_taps)(const image_op *op, const image_view *view,
                                  const image_sampler *sampler,
                                  const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                                  tap_list *list) {
    lanes *const none[TEXEL_CHANNELS] = {0};
    if (!can_sample(op, view, sampler))
        return;
    if (is_converted(op, view, args))
        sampling_run_plane(op, view->ycbcr, list->plane, sampler, args, active, none, list);
    else if (!list->plane)
        sampling_run(op, view, sampler, args, active, none, list);
}

void KERNEL_NAME(image_run)(const image_op *op, const image_view *view,
                            const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                            const lanes *mask, lanes *const results[TEXEL_CHANNELS]) {
    uint64_t active = batch_mask_bits(mask);
    bool samples = op->kind <= IMAGE_QUERY_LOD;
    if (!view || !active || (samples && !can_sample(op, view, sampler))) {
        if (op->kind != IMAGE_WRITE)
            fill_results(results, 0);
        return;
    }
    changed_arguments changed;
    if (UNLIKELY(view->min_lod) && op->of_sampled)
        args = hide_levels(view, args, &changed);
    switch (op->kind) {
    case IMAGE_FETCH: fetch(op, view, args, active, results); break;
    case IMAGE_WRITE: write_texels(view, args, active); break;
    case IMAGE_CONTAINS: contains(view, args, active, results[0]); break;
    case IMAGE_QUERY_SIZE: query_size(op, view, args[IMAGE_ARG_LOD], results); break;
    case IMAGE_QUERY_LEVELS: fill_results(results, view->level_count); break;
    case IMAGE_QUERY_SAMPLES: fill_results(results, view->samples); break;
    default:
        if (is_converted(op, view, args))
            sampling_run_ycbcr(op, view->ycbcr, sampler, args, active, results);
        else
            sampling_run(op, view, sampler, args, active, results, NULL);
    }
}
