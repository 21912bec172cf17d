// The decoders that have a texel in each lane. Those of ETC2, EAC and BC6H serve for whole blocks
// too, by giving every lane the same one.
#pragma once

#include "image/kernels/bilinear.h"

#define texels_read_bc6h KERNEL_NAME(texels_read_bc6h)
void texels_read_bc6h(const image_view *view, const texel_places *places, uint64_t wanted,
                      lanes *texels);

#define texels_read_bc7 KERNEL_NAME(texels_read_bc7)
void texels_read_bc7(const image_view *view, const texel_places *places, uint64_t wanted,
                     lanes *texels);

#define texels_read_etc KERNEL_NAME(texels_read_etc)
void texels_read_etc(const image_view *view, const texel_places *places, uint64_t wanted,
                     lanes *texels);

#define block_decode_bc6h KERNEL_NAME(block_decode_bc6h)
block_decoder block_decode_bc6h;

#define block_decode_etc KERNEL_NAME(block_decode_etc)
block_decoder block_decode_etc;

ALWAYS_INLINE void splat_block(const uint8_t *block, uint32_t bytes, vu32 words[TEXEL_WORDS]) {
    UNROLLED
    for (uint32_t w = 0; w < bytes / 4; w++)
        words[w] = (vu32){0} + load_word(block + 4 * w, 4);
}

ALWAYS_INLINE vu32 choose(vi32 mask, vu32 yes, vu32 no) {
    return (vu32)vi32_select(mask, (vi32)yes, (vi32)no);
}

ALWAYS_INLINE vu32 field(vu32 word, int lowest, int count) {
    return word >> lowest & ((1u << count) - 1);
}

ALWAYS_INLINE vi32 bit_is_set(vu32 word, int bit) {
    return (vi32)(word << (31 - bit)) >> 31;
}
