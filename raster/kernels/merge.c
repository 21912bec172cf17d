// Blends the pixel shader's colours with the tile's, and encodes them after every fragment.
#include "image/codec.h"
#include "image/kernels/channel.h"
#include "raster/kernels/texels.h"

enum { BYTE_BITS = 8, HALF_BITS = 16 };

static const lanes ZEROS;

// What factors are made from. Each is 0, 1, or one of these or its complement, in the channel in
// hand or in alpha.
typedef enum operand { SOURCE, DESTINATION, CONSTANT, SECOND, OPERANDS } operand;

typedef struct blend_operands {
    const lanes *of[OPERANDS][TEXEL_CHANNELS]; // but for the constant
    const float *constant;
    shale_channel_type type;
    bool clamps_complements;
} blend_operands;

ALWAYS_INLINE vf32 in_range_of(shale_channel_type type, vf32 x) {
    if (type == SHALE_CHANNEL_UNORM || type == SHALE_CHANNEL_SRGB)
        return vf32_saturate(x);
    return type == SHALE_CHANNEL_SNORM ? vf32_limited(x, 1) : x;
}

ALWAYS_INLINE void load_operand(const blend_operands *values, operand from, int channel,
                                vf32 loaded[BATCH_VECTORS]) {
    const vf32 *words = VF32(values->of[from][channel]);
    ACROSS_BATCH (v)
        loaded[v] = from == CONSTANT ? vf32_splat(values->constant[channel]) : words[v];
    if (from != DESTINATION && values->type != SHALE_CHANNEL_FLOAT)
        ACROSS_BATCH (v)
            loaded[v] = in_range_of(values->type, loaded[v]);
}

ALWAYS_INLINE void apply_factor(shale_blend_factor factor, const blend_operands *values,
                                int channel, vf32 term[BATCH_VECTORS]) {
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
    vf32 by[BATCH_VECTORS] = {0}, alpha[BATCH_VECTORS];
    if (factor == SHALE_FACTOR_ONE || (saturates && channel == ALPHA_CHANNEL))
        return;
    if (factor != SHALE_FACTOR_ZERO)
        load_operand(values, rows[factor].from, rows[factor].alpha ? ALPHA_CHANNEL : channel, by);
    if (rows[factor].complement)
        ACROSS_BATCH (v)
            by[v] = values->clamps_complements ? vf32_at_most(1 - by[v], vf32_splat(1)) : 1 - by[v];
    if (saturates) {
        load_operand(values, SOURCE, ALPHA_CHANNEL, alpha);
        ACROSS_BATCH (v)
            by[v] = vf32_min(alpha[v], by[v]);
    }
    ACROSS_BATCH (v)
        term[v] = vf32_mul(term[v], by[v]);
}

static void blend_channel(shale_blend_equation equation, const blend_operands *values, int channel,
                          vf32 *result) {
    vf32 source[BATCH_VECTORS], destination[BATCH_VECTORS];
    load_operand(values, SOURCE, channel, source);
    load_operand(values, DESTINATION, channel, destination);
    if (equation.op == SHALE_BLEND_MIN || equation.op == SHALE_BLEND_MAX) {
        ACROSS_BATCH (v)
            result[v] = vf32_canonical(equation.op == SHALE_BLEND_MIN
                                           ? vf32_min(source[v], destination[v])
                                           : vf32_max(source[v], destination[v]));
        return;
    }
    apply_factor(equation.source, values, channel, source);
    apply_factor(equation.destination, values, channel, destination);
    int32_t negates_source = equation.op == SHALE_BLEND_REVERSE_SUBTRACT ? INT32_MIN : 0;
    int32_t negates_destination = equation.op == SHALE_BLEND_SUBTRACT ? INT32_MIN : 0;
    ACROSS_BATCH (v)
        result[v] = vf32_canonical((vf32)((vi32)source[v] ^ negates_source) +
                                   (vf32)((vi32)destination[v] ^ negates_destination));
}

ALWAYS_INLINE void find_colors(const tile *work, const color_plan *plan, uint32_t output,
                               const lanes *colors[TEXEL_CHANNELS]) {
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        int32_t offset = work->shaded->pipeline->shaders->colors[output][c];
        colors[c] =
            offset == NO_REGISTER ? &ZEROS : (const lanes *)(work->shader->registers + offset);
    }
    if (UNLIKELY(plan->fades_alpha) && output == plan->attachment)
        colors[ALPHA_CHANNEL] = &work->faded_alpha;
    if (plan->replaces_alpha)
        colors[ALPHA_CHANNEL] = &work->unit_alpha;
}

void raster_begin_merging(tile *work) {
    const output_plan *plan = work->shaded->plan;
    for (uint32_t i = 0; i < plan->color_count; i++) {
        const color_plan *color = &plan->colors[i];
        const lanes **source = work->sources[i];
        find_colors(work, color, color->attachment, source);
        if (color->replaces_alpha)
            batch_fill(&work->unit_alpha, float_bits(1));
        if (color->swaps_red_and_blue) {
            const lanes *red = source[0];
            source[0] = source[2];
            source[2] = red;
        }
    }
}

// Each result replaces the stored channel. Alpha goes last, since the others may need it.
static void blend(const tile *work, const color_plan *plan,
                  const lanes *const source[TEXEL_CHANNELS], const lanes *stored, lanes *words) {
    const texel_codec *codec = &KERNEL_NAME(texel_codec);
    const shale_blend_state *state = &work->shaded->pipeline->state->blend;
    const shale_target_blend *wanted = &state->targets[plan->attachment];
    const shale_format_info *format = work->current->attachments[plan->attachment].format;
    lanes colors[TEXEL_CHANNELS], *const channels[] = {colors, colors + 1, colors + 2, colors + 3};
    blend_operands values = {.constant = state->constant, .type = format->channels[0].type};
    values.clamps_complements = values.type == SHALE_CHANNEL_SNORM &&
                                !work->shaded->pipeline->state->snorm_factors_reach_two;
    memcpy(values.of[SOURCE], source, sizeof *values.of);
    memcpy(values.of[DESTINATION], channels, sizeof *values.of);
    find_colors(work, plan, SECOND_SOURCE, values.of[SECOND]);
    codec->decode(format, stored, channels);
    for (int c = 0; c < (int)format->channel_count; c++) {
        if (wanted->disabled_channels >> c & 1)
            continue;
        if (plan->method == MERGE_CHANNELS)
            colors[c] = *source[c];
        else
            blend_channel(c == ALPHA_CHANNEL ? wanted->alpha : wanted->color, &values, c,
                          VF32(&colors[c]));
    }
    codec->encode(format, values.of[DESTINATION], words);
}

// Makes texels of four codes from 0 to 255.
ALWAYS_INLINE vu32 pack_bytes(const vi32 codes[TEXEL_CHANNELS]) {
#if defined(__AVX2__)
    const x86_int *from = (const x86_int *)codes;
    x86_int by_channel =
        X86(packus_epi16)(X86(packs_epi32)(from[0], from[1]), X86(packs_epi32)(from[2], from[3]));
    vi32 transposition = 0x0C080400 + (vi32_lane_index() & 3) * 0x01010101;
    return (vu32)X86(shuffle_epi8)(by_channel, (x86_int)transposition);
#else
    vu32 texels = {0};
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        texels |= (vu32)codes[c] << c * BYTE_BITS;
    return texels;
#endif
}

ALWAYS_INLINE vf32 decode_byte(vu32 texels, int channel) {
#if defined(__AVX2__)
    // For each code, 3 * code times the float nearest to 1 / 765 rounds as code / 255 does. One
    // instruction picks the byte and triples it, in the half of the word where it was.
    x86_int tripled =
        X86(maddubs_epi16)((x86_int)texels, (x86_int)vi32_splat(3 << channel * BYTE_BITS));
    return vf32_from_i32((vi32)tripled) * ((channel < 2 ? 1 : 0x1p-16f) / (3 * UINT8_MAX));
#else
    return vf32_from_unorm(texels >> channel * BYTE_BITS & UINT8_MAX, BYTE_BITS);
#endif
}

ALWAYS_INLINE void encode_bytes(const lanes *const source[TEXEL_CHANNELS], lanes *words) {
    const vf32 *const channels[] = {VF32(source[0]), VF32(source[1]), VF32(source[2]),
                                    VF32(source[3])};
    ACROSS_BATCH (v) {
        vi32 codes[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            codes[c] = (vi32)unorm_from_vf32(channels[c][v], BYTE_BITS);
        VU32(words)[v] = pack_bytes(codes);
    }
}

ALWAYS_INLINE void encode_halves(const lanes *const source[TEXEL_CHANNELS], lanes *words) {
    const shale_channel low = {SHALE_CHANNEL_FLOAT, 0, HALF_BITS},
                        high = {SHALE_CHANNEL_FLOAT, HALF_BITS, HALF_BITS};
    for (int c = 0; c < TEXEL_CHANNELS; c += 2) {
        const vf32 *first = VF32(source[c]), *second = VF32(source[c + 1]);
        ACROSS_BATCH (v)
            VU32(&words[c / 2])
        [v] = channel_encode(low, first[v]) | channel_encode(high, second[v]);
    }
}

// No product here is near enough to the flush threshold to change a byte, and no sum is negative.
ALWAYS_INLINE void blend_bytes(byte_blend factors, const lanes *const source[TEXEL_CHANNELS],
                               const lanes *stored, lanes *words) {
    const vf32 one = vf32_splat(1);
    const vf32 *const channels[] = {VF32(source[0]), VF32(source[1]), VF32(source[2]),
                                    VF32(source[3])};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 alpha = vf32_saturate(channels[ALPHA_CHANNEL][v]);
        vf32 by_color = factors.color_by_alpha ? alpha : one,
             by_alpha = factors.alpha_by_alpha ? alpha : one;
        vf32 remaining = factors.fades_destination ? 1 - alpha : one;
        vu32 before = VU32(stored)[v];
        vi32 after[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            vf32 added =
                c == ALPHA_CHANNEL ? alpha * by_alpha : vf32_saturate(channels[c][v]) * by_color;
            vf32 kept = decode_byte(before, c) * remaining;
            vf32 sum = added + kept;
            // Weights that sum to one leave too little above it to matter.
            if (!factors.color_by_alpha || !factors.fades_destination)
                sum = vf32_at_most(sum, one);
            after[c] = vi32_rounded(sum * (float)UINT8_MAX);
        }
        VU32(words)[v] = pack_bytes(after);
    }
}

ALWAYS_INLINE void blend_usual_bytes(byte_blend factors, const lanes *const source[TEXEL_CHANNELS],
                                     const lanes *stored, lanes *words) {
    if (factors.color_by_alpha && factors.fades_destination && factors.alpha_by_alpha)
        blend_bytes((byte_blend){true, true, true}, source, stored, words);
    else if (factors.color_by_alpha && factors.fades_destination)
        blend_bytes((byte_blend){true, false, true}, source, stored, words);
    else
        blend_bytes(factors, source, stored, words);
}

// The bits of a VkLogicOp are its truth table.
static void apply_logic(uint32_t op, const lanes *stored, uint32_t count, lanes *words) {
    const uint32_t both = -(op & 1), source_only = -(op >> 1 & 1), stored_only = -(op >> 2 & 1),
                   neither = -(op >> 3 & 1);
    for (uint32_t w = 0; w < count; w++) {
        vu32 *word = VU32(&words[w]);
        ACROSS_BATCH (v) {
            vu32 s = word[v], d = VU32(&stored[w])[v];
            word[v] = (s & d & both) | (s & ~d & source_only) | (~s & d & stored_only) |
                      (~s & ~d & neither);
        }
    }
}

static bool is_transparent(const lanes *alpha) {
    vf32 greatest = {0};
    ACROSS_BATCH (v)
        greatest = vf32_at_least(VF32(alpha)[v], greatest);
    return !mask_bits(greatest > 0);
}

static void merge_attachment(const tile *work, const color_plan *plan,
                             const lanes *const source[TEXEL_CHANNELS], const batch *fragments,
                             uint32_t sample, uint64_t alive) {
    const shale_format_info *format = work->current->attachments[plan->attachment].format;
    lanes encoded[TEXEL_WORDS];
    if (plan->method == MERGE_BLEND_BYTES && plan->bytes.color_by_alpha &&
        is_transparent(source[ALPHA_CHANNEL]))
        return;
    batch_texels texels;
    texels_find(&texels, work, fragments, plan->attachment, sample);
    bool in_place = fragments->form == FORM_BLOCK && alive == UINT64_MAX && !plan->keeps_bits;
    lanes *words = in_place ? texels.base : encoded;
    switch (plan->method) {
    case MERGE_REPLACE: KERNEL_NAME(texel_codec).encode(format, source, words); break;
    case MERGE_CHANNELS:
    case MERGE_BLEND: blend(work, plan, source, texels_read(&texels), words); break;
    case MERGE_LOGIC:
        KERNEL_NAME(texel_codec).encode(format, source, words);
        apply_logic(work->shaded->pipeline->state->logic.op, texels_read(&texels), texels.words,
                    words);
        break;
    case MERGE_REPLACE_BYTES: encode_bytes(source, words); break;
    case MERGE_REPLACE_HALVES: encode_halves(source, words); break;
    case MERGE_BLEND_BYTES:
        blend_usual_bytes(plan->bytes, source, texels_read(&texels), words);
        break;
    }
    for (uint32_t w = 0; !in_place && w < texels.words; w++)
        texels_write(&texels, w, &encoded[w], plan->keeps_bits ? plan->written_bits[w] : UINT32_MAX,
                     alive);
}

void raster_merge(tile *work, const batch *fragments, uint32_t sample, uint64_t alive) {
    const output_plan *plan = work->shaded->plan;
    for (uint32_t i = 0; i < plan->color_count; i++)
        merge_attachment(work, &plan->colors[i], work->sources[i], fragments, sample, alive);
}
