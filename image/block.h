// Compressed blocks: BC, ETC2 and ASTC. They stay compressed in memory, and are decoded as they are
// read.
#pragma once

#include "image/format.h"

enum {
    BLOCK_EXTENT = 4, // of any but ASTC's
    BLOCK_TEXELS = BLOCK_EXTENT * BLOCK_EXTENT,
    HALF_BLOCK = 8, // bytes, of BC1 to BC5
    BLOCK_TEXEL_WORDS = 2,
    BLOCK_TEXEL_MULTIPLE = 8,
    MAX_BLOCK_WORDS = 12 * 12 * BLOCK_TEXEL_WORDS,
};

// With some to spare after the last row, so that decoders may store whole vectors.
static inline uint32_t block_texels(const shale_format_info *format) {
    return (uint32_t)round_up(format->block_size[0] * format->block_size[1], BLOCK_TEXEL_MULTIPLE);
}

// Gives the texels row by row, in the layout that the format's channels describe: block_texels
// first words and then, if the format has them, as many second words. Any bytes will do.
void block_decode(const shale_format_info *format, const uint8_t *block, uint32_t *decoded);

void block_decode_bc6h(const uint8_t *block, bool is_signed, uint32_t *decoded);
void block_decode_bc7(const uint8_t *block, uint32_t *decoded);
void block_decode_etc(const shale_format_info *format, const uint8_t *block, uint32_t *texels);
void block_decode_astc(const shale_format_info *format, const uint8_t *bytes, uint32_t *decoded);
