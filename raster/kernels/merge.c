// Blends the pixel shader's colours with the tile's, and encodes them after every fragment.
#include "interp/image/codec.h"
#include "interp/image/kernels/channel.h"
#include "raster/kernels/texels.h"

enum { BYTE_BITS = 8 };

static const lanes ZEROS;

// The four values that factors are made from, for one vector. Each factor is one of these, or one
// minus it, and its alpha or the channel in hand.
typedef enum operand { SOURCE, DESTINATION, CONSTANT, SECOND, OPERANDS } operand;

typedef struct blend_operands {
    vf32 of[OPERANDS][TEXEL_CHANNELS];
    bool is_signed_normalized;
} blend_operands;

static vf32 blend_factor(shale_blend_factor factor, const blend_operands *values, int channel) {
    static const struct {
        operand from;
        bool alpha, complement;
    } rows[SHALE_FACTOR_COUNT] = {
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
    bool saturates = factor == SHALE_FACTOR_SRC_ALPHA_SATURATE;
    if (factor <= SHALE_FACTOR_ONE || (saturates && channel == ALPHA_CHANNEL))
        return vf32_splat(factor != SHALE_FACTOR_ZERO);
    vf32 value = values->of[rows[factor].from][rows[factor].alpha ? ALPHA_CHANNEL : channel];
    if (rows[factor].complement)
        value = values->is_signed_normalized ? vf32_at_most(1 - value, vf32_splat(1)) : 1 - value;
    return saturates ? vf32_min(values->of[SOURCE][ALPHA_CHANNEL], value) : value;
}

static vf32 blend_channel(shale_blend_equation equation, const blend_operands *values,
                          int channel) {
    vf32 source = values->of[SOURCE][channel], destination = values->of[DESTINATION][channel];
    if (equation.op == SHALE_BLEND_MIN)
        return vf32_min(source, destination);
    if (equation.op == SHALE_BLEND_MAX)
        return vf32_max(source, destination);
    source = vf32_mul(source, blend_factor(equation.source, values, channel));
    destination = vf32_mul(destination, blend_factor(equation.destination, values, channel));
    if (equation.op == SHALE_BLEND_ADD)
        return source + destination;
    return equation.op == SHALE_BLEND_SUBTRACT ? source - destination : destination - source;
}

ALWAYS_INLINE vf32 in_range_of(shale_channel_type type, vf32 x) {
    if (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB)
        return vf32_saturate(x);
    return type == SHALE_CHANNEL_SNORM ? vf32_limited(x, 1) : x;
}

// `one` holds the alpha, if the pipeline replaces it.
static void find_colors(const tile *work, uint32_t output, lanes *one,
                        const lanes *colors[TEXEL_CHANNELS]) {
    const raster_pipeline *pipeline = work->shaded->pipeline;
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        const lanes *written = runner_register(work->shader, pipeline->colors[output][c]);
        colors[c] = written ? written : &ZEROS;
    }
    if (one && pipeline->state.multisample.alpha_to_one) {
        batch_fill(one, float_bits(1));
        colors[ALPHA_CHANNEL] = one;
    }
}

static void blend(const tile *work, uint32_t target, const lanes *const source[TEXEL_CHANNELS],
                  const lanes *stored, lanes *words) {
    const texel_codec *codec = &KERNEL_NAME(texel_codec);
    const shale_blend_state *state = &work->shaded->pipeline->state.blend;
    const shale_format_info *format = work->current->targets[target].format;
    shale_channel_type type = format->channels[0].type;
    lanes one,
        colors[TEXEL_CHANNELS], *const channels[] = {colors, colors + 1, colors + 2, colors + 3};
    const lanes *second[TEXEL_CHANNELS];
    find_colors(work, SECOND_SOURCE, &one, second);
    codec->decode(format, stored, channels);
    blend_operands values;
    values.is_signed_normalized = type == SHALE_CHANNEL_SNORM;
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        values.of[CONSTANT][c] = in_range_of(type, vf32_splat(state->constant[c]));
    for (int v = 0; v < BATCH_VECTORS; v++) {
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            values.of[SOURCE][c] = in_range_of(type, VF32(source[c])[v]);
            values.of[SECOND][c] = in_range_of(type, VF32(second[c])[v]);
            values.of[DESTINATION][c] = VF32(&colors[c])[v];
        }
        for (int c = 0; c < (int)format->channel_count; c++) {
            const shale_target_blend *wanted = &state->targets[target];
            vf32 result =
                blend_channel(c == ALPHA_CHANNEL ? wanted->alpha : wanted->color, &values, c);
            VF32(&colors[c])[v] = vf32_canonical(result);
        }
    }
    codec->encode(format, (const lanes *const *)channels, words);
}

// No product here is near enough to the flush threshold to change a byte, and no sum is negative.
static void blend_bytes(byte_blend factors, const lanes *const source[TEXEL_CHANNELS],
                        const lanes *stored, lanes *words) {
    const vf32 one = vf32_splat(1);
    const vf32 *const channels[] = {VF32(source[0]), VF32(source[1]), VF32(source[2]),
                                    VF32(source[3])};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 alpha = vf32_saturate(channels[ALPHA_CHANNEL][v]);
        vf32 by_color = factors.color_by_alpha ? alpha : one,
             by_alpha = factors.alpha_by_alpha ? alpha : one;
        vf32 remaining = factors.fades_destination ? 1 - alpha : one;
        vu32 before = VU32(stored)[v], after = {0};
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            vf32 added =
                c == ALPHA_CHANNEL ? alpha * by_alpha : vf32_saturate(channels[c][v]) * by_color;
            vf32 kept = vf32_from_unorm(before >> c * BYTE_BITS & UINT8_MAX, BYTE_BITS) * remaining;
            after |= (vu32)vi32_rounded(vf32_at_most(added + kept, one) * (float)UINT8_MAX)
                     << c * BYTE_BITS;
        }
        VU32(words)[v] = after;
    }
}

static void merge_target(const tile *work, const color_plan *plan, const batch *fragments,
                         uint32_t sample, uint64_t alive) {
    const shale_format_info *format = work->current->targets[plan->target].format;
    lanes one, encoded[TEXEL_WORDS];
    const lanes *source[TEXEL_CHANNELS];
    find_colors(work, plan->target, format_is_integer(format) ? NULL : &one, source);
    batch_texels texels;
    texels_find(&texels, work, fragments, plan->target, sample);
    bool in_place = fragments->form == FORM_BLOCK && alive == UINT64_MAX && !plan->keeps_bits;
    lanes *words = in_place ? texels.base : encoded;
    if (plan->method == MERGE_REPLACE) {
        KERNEL_NAME(texel_codec).encode(format, source, words);
    } else if (plan->method == MERGE_BLEND) {
        blend(work, plan->target, source, texels_read(&texels), words);
    } else {
        int red = format->channels[0].offset / BYTE_BITS;
        blend_bytes(plan->bytes,
                    (const lanes *[]){source[red], source[1], source[2 - red], source[3]},
                    texels_read(&texels), words);
    }
    for (uint32_t w = 0; !in_place && w < texels.words; w++)
        texels_write(&texels, w, &encoded[w], plan->keeps_bits ? plan->written_bits[w] : UINT32_MAX,
                     alive);
}

void KERNEL_NAME(raster_merge)(tile *work, const batch *fragments, uint32_t sample,
                               uint64_t alive) {
    const output_plan *plan = work->shaded->plan;
    for (uint32_t i = 0; i < plan->color_count; i++)
        merge_target(work, &plan->colors[i], fragments, sample, alive);
}
