// BC1 to BC5, a texel in each lane, for reads that would use little of a decoded block. The codes
// are those of block.c. `words` are half of each lane's block, and `index` is its texel's there.
#pragma once

#include "image/kernels/texels.h"

// Rounds a quotient whose divisor is below 1000, with halves going up.
ALWAYS_INLINE vu32 nearest_code(vu32 dividend, vf32 scale) {
    return (vu32)vi32_truncated(vf32_from_i32((vi32)dividend) * scale + 0.5004f);
}

// An endpoint's green moves to the high half, which leaves each channel room to be multiplied.
ALWAYS_INLINE vu32 spread_endpoint(vu32 endpoint) {
    return (endpoint | endpoint << 16) & 0x07E0F81F;
}

ALWAYS_INLINE vu32 bc_colour(const vu32 words[2], vu32 index, bool always_four) {
    vu32 a = words[0] & 0xFFFF, b = words[0] >> 16, choice = words[1] >> (index + index) & 3;
    // A hexadecimal digit for each choice: the sixths of the second endpoint, or 8 for transparent
    // black.
    vi32 shares =
        vi32_select(((vi32)a > (vi32)b) | -always_four, vi32_splat(0x4260), vi32_splat(0x8360));
    vu32 sixths = (vu32)shares >> 4 * choice & 0xF;
    vu32 sums = spread_endpoint(a) * (6 - sixths) + spread_endpoint(b) * sixths;
    vu32 red = nearest_code(sums >> 11 & 0xFF, vf32_splat(255.0f / (6 * 31)));
    vu32 green = nearest_code(sums >> 21, vf32_splat(255.0f / (6 * 63)));
    vu32 blue = nearest_code(sums & 0xFF, vf32_splat(255.0f / (6 * 31)));
    return (red | green << 8 | blue << 16 | 0xFF000000) & (vu32)((vi32)sixths < 8);
}

ALWAYS_INLINE vu32 bc2_alpha(const vu32 words[2], vu32 index) {
    vu32 codes = (vu32)vi32_select((vi32)index > 7, (vi32)words[1], (vi32)words[0]);
    return (codes >> index % 8 * 4 & 0xF) * 0x11;
}

// Rounds sum * one / divisor, where the divisor is `of_eight` or `of_six`. No quotient is a tie, as
// those are odd. The whole part of a signed scale is kept from the floats, which lack the
// precision.
ALWAYS_INLINE vi32 rescaled_sum(vi32 sum, vi32 eight, int32_t one, int32_t of_eight, int32_t of_six,
                                bool is_signed) {
    const int32_t wholes[2] = {is_signed ? one / of_eight : 0, is_signed ? one / of_six : 0};
    vf32 scale =
        vf32_select(eight, vf32_splat((float)(one - wholes[0] * of_eight) / (float)of_eight),
                    vf32_splat((float)(one - wholes[1] * of_six) / (float)of_six));
    vi32 rest = vi32_rounded(vf32_from_i32(sum) * scale);
    return is_signed ? rest + sum * vi32_select(eight, vi32_splat(wholes[0]), vi32_splat(wholes[1]))
                     : rest;
}

// One channel: two endpoints, and a 3-bit choice for each texel. 1 becomes the code `one`.
ALWAYS_INLINE vu32 bc_ramp(const vu32 words[2], vu32 index, bool is_signed, int32_t one) {
    const int32_t high = is_signed ? INT8_MAX : UINT8_MAX;
    vi32 a = is_signed ? (vi32)(words[0] << 24) >> 24 : (vi32)words[0] & 0xFF,
         b = is_signed ? (vi32)(words[0] << 16) >> 24 : (vi32)words[0] >> 8 & 0xFF, eight = a > b;
    if (is_signed) {
        a = vi32_max(a, vi32_splat(-high));
        b = vi32_max(b, vi32_splat(-high));
    }
    vu32 choices = (vu32)vi32_select((vi32)index > 7, (vi32)(words[1] >> 8),
                                     (vi32)(words[0] >> 16 | words[1] << 16));
    vu32 choice = choices >> index % 8 * 3 & 7;
    // A hexadecimal digit for each choice: the second endpoint's share, of 7 or of 5.
    vi32 shares = vi32_select(eight, vi32_splat(0x65432170), vi32_splat(0x00432150));
    vi32 step = shares >> (vi32)(4 * choice) & 0xF;
    vi32 between = rescaled_sum(a * (5 + (eight & 2)) + (b - a) * step, eight, one, 7 * high,
                                5 * high, is_signed);
    vi32 extreme = vi32_select(choice == 7, vi32_splat(one), vi32_splat(is_signed ? -one : 0));
    vu32 code = (vu32)vi32_select(~eight & ((vi32)choice > 5), extreme, between);
    return is_signed ? code & 0xFFFF : code;
}

// `kind` is a constant: the format, or the RGBA UNORM one that has the same blocks.
ALWAYS_INLINE vu32 bc_texel(shale_format kind, const uint8_t *blocks, const uint32_t *offsets,
                            vu32 index) {
    const bool is_signed = kind == SHALE_FORMAT_BC4_SNORM || kind == SHALE_FORMAT_BC5_SNORM,
               is_half = kind == SHALE_FORMAT_BC1 || kind == SHALE_FORMAT_BC4 ||
                         kind == SHALE_FORMAT_BC4_SNORM;
    vu32 words[TEXEL_WORDS];
    words_gather(blocks, offsets, is_half ? HALF_BLOCK : 2 * HALF_BLOCK, words);
    if (kind == SHALE_FORMAT_BC1)
        return bc_colour(words, index, false);
    if (kind <= SHALE_FORMAT_BC3) {
        vu32 alpha = kind == SHALE_FORMAT_BC2 ? bc2_alpha(words, index)
                                              : bc_ramp(words, index, false, UINT8_MAX);
        return (bc_colour(&words[2], index, true) & 0xFFFFFF) | alpha << 8 * ALPHA_CHANNEL;
    }
    const int32_t one = is_signed ? INT16_MAX : UINT16_MAX;
    vu32 red = bc_ramp(words, index, is_signed, one);
    return is_half ? red : red | bc_ramp(&words[2], index, is_signed, one) << 16;
}
