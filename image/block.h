// Compressed blocks: BC, ETC2 and ASTC. They stay compressed in memory, and are decoded as they are
// read.
#pragma once

#include "base/isa.h"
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
typedef void block_decoder(const shale_format_info *format, const uint8_t *block,
                           uint32_t *decoded);
DECLARE_PER_ISA(block_decoder, block_decode);

void block_decode_bc7(const uint8_t *block, uint32_t *decoded);

// An ASTC block can be decoded a part at a time. Part n is BLOCK_TEXEL_MULTIPLE texels, and bit n
// of a set.
typedef struct astc_progress {
    uint32_t parts_done;              // set this to 0 for a new block
    _Alignas(16) uint8_t parsed[320]; // the decoder's own
} astc_progress;

static inline uint32_t all_parts(const shale_format_info *format) {
    return (1u << block_texels(format) / BLOCK_TEXEL_MULTIPLE) - 1;
}

void block_decode_astc_parts(const shale_format_info *format, const uint8_t *bytes, uint32_t parts,
                             astc_progress *progress, uint32_t *decoded);
void block_decode_astc(const shale_format_info *format, const uint8_t *bytes, uint32_t *decoded);
