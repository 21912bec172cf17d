// BC1 to BC3, a texel in each lane, for reads that would use little of a decoded block. The codes
// are those of block.c. `index` is the texel's, in the block at `offsets`.
#pragma once

#include "image/kernels/texels.h"

// Rounds a quotient whose divisor is below 1000, with halves going up.
ALWAYS_INLINE vu32 nearest_code(vu32 dividend, vf32 scale) {
    return (vu32)vi32_truncated(vf32_from_i32((vi32)dividend) * scale + 0.5004f);
}

// The bits of each block from bit `first`, at least 25 of them.
ALWAYS_INLINE vu32 bits_of_blocks(const uint8_t *blocks, vu32 offsets, vu32 first) {
    offsets += first / 8;
    return gather_whole_words(blocks, in_memory(&offsets)) >> first % 8;
}

// An endpoint's green moves to the high half, which leaves each channel room to be multiplied.
ALWAYS_INLINE vu32 spread_endpoint(vu32 endpoint) {
    return (endpoint | endpoint << 16) & 0x07E0F81F;
}

ALWAYS_INLINE vu32 bc_colour(const uint8_t *blocks, const uint32_t *offsets, vu32 index,
                             bool always_four) {
    vu32 words[TEXEL_WORDS];
    words_gather(blocks, offsets, HALF_BLOCK, words);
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

ALWAYS_INLINE vu32 bc2_alpha(const uint8_t *blocks, vu32 offsets, vu32 index) {
    return (bits_of_blocks(blocks, offsets, 4 * index) & 0xF) * 0x11;
}

ALWAYS_INLINE vu32 bc3_alpha(const uint8_t *blocks, vu32 offsets, vu32 index) {
    vu32 ends = bits_of_blocks(blocks, offsets, (vu32){0});
    vi32 a = (vi32)ends & 0xFF, b = (vi32)ends >> 8 & 0xFF, eight = a > b;
    vi32 choice = (vi32)bits_of_blocks(blocks, offsets, 16 + 3 * index) & 7;
    vi32 steps = 5 + (eight & 2),
         step = vi32_select(choice == 1, steps, vi32_max(choice - 1, (vi32){0}));
    vu32 between = nearest_code((vu32)(a * steps + (b - a) * step),
                                vf32_select(eight, vf32_splat(1.0f / 7), vf32_splat(1.0f / 5)));
    return (vu32)vi32_select(~eight & (choice > 5), (choice == 7) & 0xFF, (vi32)between);
}
