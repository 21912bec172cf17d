// What an ASTC block says, before it is applied to each texel.
#pragma once

#include "image/astc/sequence.h"
#include "image/format.h"

enum { MAX_PARTITIONS = 4 };

typedef struct astc_block {
    int partitions;                  // 0 if the block is all of one colour,
    uint16_t colour[TEXEL_CHANNELS]; // which is this, in 16-bit codes
    int partition_seed;
    uint16_t ends[MAX_PARTITIONS][TEXEL_CHANNELS]; // the first endpoint in the low byte
    int grid[2], planes;
    int second_plane_channel; // -1 with one plane
    sequence weights;         // row by row, with the planes interleaved
} astc_block;

// An illegal block, or a partition in an HDR mode, gets the error colour: opaque magenta.
void astc_parse(const shale_format_info *format, const uint8_t *bytes, astc_block *block);
