// Whole texels of the commonest colour formats, whose four channels share their shuffles.
//
// Channels are in the order in which they lie, so blue may be first.
#pragma once

#include "image/kernels/channel.h"

typedef enum rgba_form { RGBA_OTHER, RGBA_BYTES, RGBA_SRGB, RGBA_HALVES } rgba_form;

enum { BYTE_BITS = 8 };

static inline rgba_form rgba_form_of(const shale_format_info *format) {
    const shale_channel red = format->channels[0];
    return format->channel_count != TEXEL_CHANNELS             ? RGBA_OTHER
           : format_is_unorm8(format)                          ? RGBA_BYTES
           : red.type == SHALE_CHANNEL_SRGB                    ? RGBA_SRGB
           : red.type == SHALE_CHANNEL_FLOAT && red.bits == 16 ? RGBA_HALVES
                                                               : RGBA_OTHER;
}

ALWAYS_INLINE int rgba_words(rgba_form form) {
    return form == RGBA_HALVES ? 2 : 1;
}

static inline bool rgba_has_blue_first(const shale_format_info *format) {
    return format->channels[0].offset != 0;
}

// Runs the statement with `name` a constant that equals `form`, which is not RGBA_OTHER.
#define WITH_CONSTANT_FORM(name, form, ...) \
    if ((form) == RGBA_BYTES) {             \
        const rgba_form name = RGBA_BYTES;  \
        __VA_ARGS__;                        \
    } else if ((form) == RGBA_SRGB) {       \
        const rgba_form name = RGBA_SRGB;   \
        __VA_ARGS__;                        \
    } else {                                \
        const rgba_form name = RGBA_HALVES; \
        __VA_ARGS__;                        \
    }

// The code of a value, or one that pack_bytes takes for it.
ALWAYS_INLINE vi32 byte_code(vf32 x) {
#if defined(__AVX2__)
    // Packing clamps what is negative, which a NaN becomes.
    return vi32_rounded(vf32_at_most(vf32_splat(1), x) * (float)UINT8_MAX);
#else
    return (vi32)unorm_from_vf32(x, BYTE_BITS);
#endif
}

// Makes texels of four codes.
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

// The codes are in memory, from where plain loads beat a gather.
ALWAYS_INLINE vf32 decode_srgb_byte(const vu32 *texels, int channel) {
#if VECTOR_LANES <= 8
    const uint8_t *codes = (const uint8_t *)in_memory(texels) + channel;
#define VALUE_OF_LANE(lane) float_from_bits(srgb_linear_values[codes[4 * (lane)]])
    return (vf32){EACH_LANE(VALUE_OF_LANE)};
#undef VALUE_OF_LANE
#else
    return vf32_from_srgb(*texels >> channel * BYTE_BITS & UINT8_MAX);
#endif
}

// Of vector `v` of a batch. A NaN is not yet canonical.
ALWAYS_INLINE void rgba_decode(rgba_form form, const lanes *words, int v, vf32 x[TEXEL_CHANNELS]) {
    const vu32 first = VU32(words)[v];
    if (form == RGBA_HALVES) {
        vf32_from_half_pairs(first, &x[0]);
        vf32_from_half_pairs(VU32(&words[1])[v], &x[2]);
        return;
    }
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        x[c] = form == RGBA_SRGB && c != ALPHA_CHANNEL ? decode_srgb_byte(&VU32(words)[v], c)
                                                       : decode_byte(first, c);
}

ALWAYS_INLINE void rgba_encode(rgba_form form, const vf32 x[TEXEL_CHANNELS], lanes *words, int v) {
    if (form == RGBA_HALVES) {
        VU32(&words[0])[v] = half_pairs_truncated(x[0], x[1]);
        VU32(&words[1])[v] = half_pairs_truncated(x[2], x[3]);
        return;
    }
    vi32 codes[TEXEL_CHANNELS];
    UNROLLED
    for (int c = form == RGBA_SRGB ? ALPHA_CHANNEL : 0; c < TEXEL_CHANNELS; c++)
        codes[c] = byte_code(x[c]);
    if (form == RGBA_SRGB)
        srgb_encode(ALPHA_CHANNEL, x, (vu32 *)codes);
    VU32(words)[v] = pack_bytes(codes);
}

ALWAYS_INLINE void rgba_encode_batch(rgba_form form, const lanes *const channels[TEXEL_CHANNELS],
                                     lanes *words) {
    const vf32 *red = VF32(channels[0]), *green = VF32(channels[1]), *blue = VF32(channels[2]),
               *alpha = VF32(channels[3]);
    for (int v = 0; v < BATCH_VECTORS; v++)
        rgba_encode(form, (vf32[]){red[v], green[v], blue[v], alpha[v]}, words, v);
}
