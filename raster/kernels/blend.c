// Blending by any equation, in any format. merge.c has the commonest equations on bytes.
//
// One loop decodes, weighs and adds the two terms, and encodes again. It reads both factors from
// memory, so it is built only for each type of channel, and for whole texels of the usual formats.
#include "image/codec.h"
#include "image/kernels/rgba.h"
#include "raster/kernels/rows.h"

// What factors are made from. Each is one of these or its complement, in the channel in hand or in
// alpha.
typedef enum operand { ZERO, SOURCE, DESTINATION, CONSTANT, SECOND } operand;

static const struct factor_row {
    operand from;
    bool alpha, complement;
} FACTORS[SHALE_FACTOR_COUNT] = {
    [SHALE_FACTOR_ZERO] = {ZERO, true, false},
    [SHALE_FACTOR_ONE] = {ZERO, true, true},
    [SHALE_FACTOR_SRC_COLOR] = {SOURCE, false, false},
    [SHALE_FACTOR_ONE_MINUS_SRC_COLOR] = {SOURCE, false, true},
    [SHALE_FACTOR_DST_COLOR] = {DESTINATION, false, false},
    [SHALE_FACTOR_ONE_MINUS_DST_COLOR] = {DESTINATION, false, true},
    [SHALE_FACTOR_SRC_ALPHA] = {SOURCE, true, false},
    [SHALE_FACTOR_ONE_MINUS_SRC_ALPHA] = {SOURCE, true, true},
    [SHALE_FACTOR_DST_ALPHA] = {DESTINATION, true, false},
    [SHALE_FACTOR_ONE_MINUS_DST_ALPHA] = {DESTINATION, true, true},
    [SHALE_FACTOR_CONSTANT_COLOR] = {CONSTANT, false, false},
    [SHALE_FACTOR_ONE_MINUS_CONSTANT_COLOR] = {CONSTANT, false, true},
    [SHALE_FACTOR_CONSTANT_ALPHA] = {CONSTANT, true, false},
    [SHALE_FACTOR_ONE_MINUS_CONSTANT_ALPHA] = {CONSTANT, true, true},
    [SHALE_FACTOR_SRC_ALPHA_SATURATE] = {DESTINATION, true, true},
    [SHALE_FACTOR_SRC1_COLOR] = {SECOND, false, false},
    [SHALE_FACTOR_ONE_MINUS_SRC1_COLOR] = {SECOND, false, true},
    [SHALE_FACTOR_SRC1_ALPHA] = {SECOND, true, false},
    [SHALE_FACTOR_ONE_MINUS_SRC1_ALPHA] = {SECOND, true, true},
};

#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1
static const lanes ONES = {.f32 = {EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES,
                                   EIGHT_ONES, EIGHT_ONES, EIGHT_ONES}};

static const shale_format_info *format_of(const tile *work, uint32_t color) {
    return work->blends[color].format;
}

static const shale_target_blend *target_of(const tile *work, uint32_t color) {
    return &work->shaded->pipeline->state->blend
                .targets[work->shaded->plan->colors[color].attachment];
}

// Finding the factors, once for each draw

// Whole texels are blended as they lie.
static int place_of(const shale_format_info *format, int channel) {
    return rgba_form_of(format) && rgba_has_blue_first(format) && channel % 2 == 0 ? 2 - channel
                                                                                   : channel;
}

static const lanes *find_factor(tile *work, uint32_t color, made_factor wanted) {
    color_blend *blend = &work->blends[color];
    if (wanted.factor == SHALE_FACTOR_SRC_ALPHA_SATURATE && wanted.channel == ALPHA_CHANNEL)
        wanted.factor = SHALE_FACTOR_ONE;
    const struct factor_row row = FACTORS[wanted.factor];
    const bool is_as_given = !row.complement && !wanted.is_negated,
               is_own = !row.alpha || wanted.channel == ALPHA_CHANNEL;
    if (row.alpha)
        wanted.channel = ALPHA_CHANNEL;
    if (row.from == ZERO && !wanted.is_negated)
        return row.complement ? &ONES : &raster_zeros;
    if (row.from == SOURCE || row.from == SECOND)
        wanted.output =
            (row.from == SOURCE ? work->sources[color] : work->second_sources)[wanted.channel];
    const shale_channel first = blend->format->channels[0];
    if (is_as_given && wanted.output && channel_is_float(first))
        return wanted.output;
    uint32_t index = 0;
    while (index < blend->made_count && memcmp(&blend->made[index], &wanted, sizeof wanted) != 0)
        index++;
    if (index == blend->made_count && is_as_given && is_own &&
        (row.from == SOURCE || row.from == DESTINATION)) {
        blend->needs_operands = true;
        return &work->blend_operands[place_of(blend->format, wanted.channel)]
                                    [row.from == DESTINATION];
    }
    blend->made[index] = wanted;
    blend->made_count += index == blend->made_count;
    return &work->made_factors[index];
}

// A term that is subtracted has its factor negated.
static void find_factors(tile *work, uint32_t color) {
    const shale_target_blend *target = target_of(work, color);
    color_blend *blend = &work->blends[color];
    for (uint16_t c = 0; c < format_of(work, color)->channel_count; c++) {
        const shale_blend_equation equation = c == ALPHA_CHANNEL ? target->alpha : target->color;
        const bool is_extreme = equation.op >= SHALE_BLEND_MIN;
        const made_factor terms[] = {
            {equation.source, c, equation.op == SHALE_BLEND_REVERSE_SUBTRACT},
            {equation.destination, c, equation.op == SHALE_BLEND_SUBTRACT}};
        const int place = place_of(blend->format, c);
        blend->sources[place] = work->sources[color][c];
        blend->ops[place] = equation.op;
        blend->has_extremes |= is_extreme;
        for (int term = 0; term < BLEND_TERMS; term++)
            blend->factors[place][term] =
                is_extreme ? &ONES : find_factor(work, color, terms[term]);
    }
}

// Making those that need it, for each batch

ALWAYS_INLINE vf32 in_range_of(shale_channel_type type, vf32 x) {
    if (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB)
        return vf32_saturate(x);
    return type == SHALE_CHANNEL_SNORM ? vf32_limited(x, 1) : x;
}

// For a factor that is not made from an output. The result, which is not yet clamped, may be in
// `room`.
__attribute__((noinline)) static const lanes *find_operand(const tile *work, uint32_t color,
                                                           const lanes *texels, made_factor wanted,
                                                           lanes *room) {
    lanes *decoded[TEXEL_CHANNELS] = {0};
    switch (FACTORS[wanted.factor].from) {
    case ZERO: return &raster_zeros;
    case CONSTANT:
        batch_fill(room, float_bits(work->shaded->pipeline->state->blend.constant[wanted.channel]));
        return room;
    default:
        decoded[wanted.channel] = room;
        KERNEL_NAME(texel_codec).decode(format_of(work, color), texels, decoded);
        return room;
    }
}

ALWAYS_INLINE void make_factor(const tile *work, uint32_t color, shale_channel_type type,
                               const lanes *texels, made_factor wanted, lanes *made) {
    const struct factor_row row = FACTORS[wanted.factor];
    const vf32 *values =
        VF32(wanted.output ? wanted.output : find_operand(work, color, texels, wanted, made));
    vf32 by[BATCH_VECTORS];
    ACROSS_BATCH (v)
        by[v] = in_range_of(type, values[v]);
    if (row.complement)
        ACROSS_BATCH (v)
            by[v] = 1 - by[v];
    if (type == SHALE_CHANNEL_SNORM && !work->shaded->pipeline->state->snorm_factors_reach_two)
        ACROSS_BATCH (v)
            by[v] = vf32_at_most(by[v], vf32_splat(1));
    const vf32 *alphas = VF32(work->sources[color][ALPHA_CHANNEL]);
    if (UNLIKELY(wanted.factor == SHALE_FACTOR_SRC_ALPHA_SATURATE))
        ACROSS_BATCH (v)
            by[v] = vf32_min(in_range_of(type, alphas[v]), by[v]);
    if (UNLIKELY(wanted.is_negated))
        ACROSS_BATCH (v)
            by[v] = (vf32)((vi32)by[v] ^ INT32_MIN);
    ACROSS_BATCH (v)
        VF32(made)[v] = by[v];
}

ALWAYS_INLINE void make_factors_as(tile *work, uint32_t color, shale_channel_type type,
                                   const lanes *texels) {
    const color_blend *blend = &work->blends[color];
    for (uint32_t i = 0; i < blend->made_count; i++)
        make_factor(work, color, type, texels, blend->made[i], &work->made_factors[i]);
}

ALWAYS_INLINE void make_factors(tile *work, uint32_t color, const lanes *texels) {
    const shale_channel_type type = format_of(work, color)->channels[0].type;
    if (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB)
        make_factors_as(work, color, SHALE_CHANNEL_UNORM, texels);
    else if (type == SHALE_CHANNEL_SNORM)
        make_factors_as(work, color, SHALE_CHANNEL_SNORM, texels);
    else
        make_factors_as(work, color, SHALE_CHANNEL_FLOAT, texels);
}

// Blending

_Static_assert((int)RUN_VECTORS == TEXEL_CHANNELS, "either is four");

// Four vectors that are blended side by side: one, two or four channels, of a run of vectors.
typedef struct four_terms {
    const vf32 *sources[RUN_VECTORS], *factors[RUN_VECTORS][BLEND_TERMS];
    const shale_blend_op *ops;
    lanes (*operands)[BLEND_TERMS];
    int channels;
    bool has_extremes, needs_operands;
} four_terms;

// From `channel` on.
ALWAYS_INLINE four_terms find_terms(tile *work, uint32_t color, int channel, int channels) {
    const color_blend *blend = &work->blends[color];
    four_terms found = {.ops = &blend->ops[channel],
                        &work->blend_operands[channel],
                        channels,
                        blend->has_extremes,
                        blend->needs_operands};
    ACROSS_RUN (i) {
        int c = channel + i % channels, v = i / channels;
        found.sources[i] = VF32(blend->sources[c]) + v;
        found.factors[i][0] = VF32(blend->factors[c][0]) + v;
        found.factors[i][1] = VF32(blend->factors[c][1]) + v;
    }
    return found;
}

ALWAYS_INLINE vf32 extreme_of(shale_channel_type type, shale_blend_op op, vf32 a, vf32 b) {
    if (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB)
        return op == SHALE_BLEND_MIN ? vf32_at_most(a, b) : vf32_at_least(a, b);
    return op == SHALE_BLEND_MIN ? vf32_min(a, b) : vf32_max(a, b);
}

// The results replace the destinations.
ALWAYS_INLINE void blend_four(const four_terms *terms, shale_channel_type type, int v,
                              vf32 destinations[RUN_VECTORS]) {
    vf32 sources[RUN_VECTORS];
    ACROSS_RUN (i)
        sources[i] = in_range_of(type, terms->sources[i][v]);
    if (terms->needs_operands) {
        ACROSS_RUN (i) {
            lanes *operands = terms->operands[i % terms->channels];
            VF32(&operands[0])[v + i / terms->channels] = sources[i];
            VF32(&operands[1])[v + i / terms->channels] = destinations[i];
        }
    }
#define WEIGHED_SUM(i)                               \
    (vf32_mul(sources[i], terms->factors[i][0][v]) + \
     vf32_mul(destinations[i], terms->factors[i][1][v]))
    if (UNLIKELY(terms->has_extremes)) {
        ACROSS_RUN (i) {
            shale_blend_op op = terms->ops[i % terms->channels];
            destinations[i] = op < SHALE_BLEND_MIN
                                  ? WEIGHED_SUM(i)
                                  : extreme_of(type, op, sources[i], destinations[i]);
        }
    } else {
        ACROSS_RUN (i)
            destinations[i] = WEIGHED_SUM(i);
    }
#undef WEIGHED_SUM
}

ALWAYS_INLINE void blend_texels(tile *work, uint32_t color, rgba_form form, lanes *texels) {
    const four_terms terms = find_terms(work, color, 0, TEXEL_CHANNELS);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 channels[TEXEL_CHANNELS];
        rgba_decode(form, texels, v, channels);
        blend_four(&terms, form == RGBA_HALVES ? SHALE_CHANNEL_FLOAT : SHALE_CHANNEL_UNORM, v,
                   channels);
        rgba_encode(form, channels, texels, v);
    }
}

static void blend_bytes(tile *work, uint32_t color, lanes *texels) {
    blend_texels(work, color, RGBA_BYTES, texels);
}

static void blend_halves(tile *work, uint32_t color, lanes *texels) {
    blend_texels(work, color, RGBA_HALVES, texels);
}

static void blend_srgb(tile *work, uint32_t color, lanes *texels) {
    blend_texels(work, color, RGBA_SRGB, texels);
}

static void blend_half_pairs(tile *work, uint32_t color, lanes *texels) {
    vu32 *pairs = VU32(texels);
    const four_terms terms = find_terms(work, color, 0, 2);
    for (int v = 0; v < BATCH_VECTORS; v += 2) {
        vf32 values[RUN_VECTORS];
        vf32_from_half_pairs(pairs[v], &values[0]);
        vf32_from_half_pairs(pairs[v + 1], &values[2]);
        blend_four(&terms, SHALE_CHANNEL_FLOAT, v, values);
        pairs[v] = half_pairs_truncated(values[0], values[1]);
        pairs[v + 1] = half_pairs_truncated(values[2], values[3]);
    }
}

// Only the `kept` bits of the words outlast the channel's new ones.
ALWAYS_INLINE void blend_channel(const four_terms *terms, shale_channel channel, vu32 *words,
                                 uint32_t kept) {
    for (int first = 0; first < BATCH_VECTORS; first += RUN_VECTORS) {
        vf32 values[RUN_VECTORS];
        vu32 encoded[RUN_VECTORS], *run = &words[first];
        ACROSS_RUN (v)
            values[v] = channel_decode_raw(channel, run[v]);
        blend_four(terms, channel.type, first, values);
        channel_encode(channel, values, encoded);
        // Encoding to fewer bits leaves nothing of a NaN's own.
        ACROSS_RUN (v)
            run[v] =
                channel.bits == 32 ? (vu32)vf32_canonical(values[v]) : (run[v] & kept) | encoded[v];
    }
}

static void blend_floats(tile *work, uint32_t color, lanes *texels) {
    for (uint64_t left = work->blends[color].written_channels; left;) {
        const int c = (int)take_lowest(&left);
        const four_terms terms = find_terms(work, color, c, 1);
        blend_channel(&terms, (shale_channel)FIELD(FLOAT, 0, 32), VU32(&texels[c]), 0);
    }
}

static void blend_channels(tile *work, uint32_t color, lanes *texels) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    for (uint64_t left = work->blends[color].written_channels; left;) {
        const int c = (int)take_lowest(&left);
        const four_terms terms = find_terms(work, color, c, 1);
        const shale_channel channel = format_of(work, color)->channels[c];
        uint32_t word = channel.offset / 32;
        uint32_t kept = (plan->keeps_bits ? UINT32_MAX : plan->written_bits[word]) &
                        ~(largest_code(channel.bits) << channel.offset % 32);
        WITH_KNOWN_CHANNEL(known, channel, blend_channel(&terms, known, VU32(&texels[word]), kept))
    }
}

// Channels that share an exponent are blended, or replaced, as floats.
static void merge_as_floats(tile *work, uint32_t color, lanes *texels) {
    const texel_codec *codec = &KERNEL_NAME(texel_codec);
    const bool blends = work->shaded->plan->colors[color].method == MERGE_BLEND;
    lanes colors[ALPHA_CHANNEL], *const channels[] = {colors, colors + 1, colors + 2, NULL};
    codec->decode(format_of(work, color), texels, channels);
    if (blends)
        blend_floats(work, color, colors);
    for (int c = 0; !blends && c < ALPHA_CHANNEL; c++)
        if (work->blends[color].written_channels >> c & 1)
            colors[c] = *work->sources[color][c];
    codec->encode(format_of(work, color), (const lanes *const *)channels, texels);
}

static color_blender *choose_blender(const shale_format_info *format) {
    static color_blender *const of_form[] = {
        blend_channels, [RGBA_BYTES] = blend_bytes, [RGBA_SRGB] = blend_srgb,
        [RGBA_HALVES] = blend_halves};
    const shale_channel red = format->channels[0];
    return red.type == SHALE_CHANNEL_SHARED_EXPONENT           ? merge_as_floats
           : red.type == SHALE_CHANNEL_FLOAT && red.bits == 32 ? blend_floats
           : format->format == SHALE_FORMAT_RG16F              ? blend_half_pairs
                                                               : of_form[rgba_form_of(format)];
}

void raster_begin_blending(tile *work, uint32_t color) {
    const color_plan *plan = &work->shaded->plan->colors[color];
    color_blend *blend = &work->blends[color];
    blend->format = work->current->attachments[plan->attachment].format;
    blend->run = choose_blender(blend->format);
    blend->written_channels =
        ((1u << blend->format->channel_count) - 1) & ~target_of(work, color)->disabled_channels;
    blend->has_extremes = blend->needs_operands = false;
    blend->made_count = 0;
    if (plan->method == MERGE_BLEND)
        find_factors(work, color);
}

void raster_blend(tile *work, uint32_t color, lanes *texels) {
    make_factors(work, color, texels);
    work->blends[color].run(work, color, texels);
}
