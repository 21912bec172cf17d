// BC7, as the Khronos Data Format Specification defines it under the name BPTC, a block at a time.
//
// A block splits its texels into one to three subsets. Each subset has two endpoints, and each
// texel an index that picks a point between its subset's. A reserved mode decodes as zeros.
#include "image/bptc.h"

#include "image/block_bits.h"

// There are at least two subsets.
ALWAYS_INLINE const bptc_partition *partition_of(int subsets, int partition) {
    return &bptc_partitions[(subsets - 2) * PARTITIONS + partition];
}

ALWAYS_INLINE int subset_of(int subsets, int partition, int texel) {
    return subsets > 1 ? (int)(partition_of(subsets, partition)->subsets >> 2 * texel & 3) : 0;
}

// Reads each texel's index, and gives the weight of the second endpoint, out of 64.
ALWAYS_INLINE void take_weights(bit_reader *reader, int bits, int subsets, int partition,
                                uint8_t weights[BLOCK_TEXELS]) {
    static const uint8_t weight_of_index[][16] = {
        [2] = {0, 21, 43, 64},
        [3] = {0, 9, 18, 27, 37, 46, 55, 64},
        [4] = {0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64},
    };
    const int count = BLOCK_TEXELS * bits - subsets;
    uint64_t indices = reader->low & low_bits((uint32_t)count);
    skip(reader, count);
    uint32_t is_anchor = 1;
    for (int subset = 1; subset < subsets; subset++)
        is_anchor |= 1u << partition_of(subsets, partition)->anchors[subset - 1];
    UNROLLED
    for (int subset = 0; subset < subsets; subset++, is_anchor &= is_anchor - 1) {
        int top_bit = (__builtin_ctz(is_anchor) + 1) * bits - 1; // which is put back, as 0
        indices += indices >> top_bit << top_bit;
    }
    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++)
        weights[i] = weight_of_index[bits][indices >> i * bits & low_bits((uint32_t)bits)];
}

// Subset s has endpoints 2s and 2s + 1.
typedef int32_t endpoint_list[2 * MAX_SUBSETS][TEXEL_CHANNELS];

// Widened to 8 bits by repeating their top bits.
ALWAYS_INLINE void take_bc7_endpoints(bit_reader *reader, const bc7_mode *mode,
                                      endpoint_list endpoints) {
    const int bits[TEXEL_CHANNELS] = {mode->colour_bits, mode->colour_bits, mode->colour_bits,
                                      mode->alpha_bits};
    int count = 2 * mode->subsets, extra = mode->low_bit != NO_LOW_BIT, low_bit = 0;
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        UNROLLED
        for (int e = 0; e < count; e++)
            endpoints[e][c] = take(reader, bits[c]);
    }
    UNROLLED
    for (int e = 0; e < count; e++) {
        if (mode->low_bit == EACH_ENDPOINT || (mode->low_bit == EACH_SUBSET && e % 2 == 0))
            low_bit = take(reader, 1);
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            int32_t top = (endpoints[e][c] << extra | low_bit) << (8 - bits[c] - extra);
            endpoints[e][c] = bits[c] ? top | top >> (bits[c] + extra) : UINT8_MAX;
        }
    }
}

// Channels are 16 bits apart, so that one product interpolates all four.
static uint64_t spread_channels(const int32_t endpoint[TEXEL_CHANNELS]) {
    return (uint64_t)endpoint[0] | (uint64_t)endpoint[2] << 16 | (uint64_t)endpoint[1] << 32 |
           (uint64_t)endpoint[3] << 48;
}

ALWAYS_INLINE uint32_t texel_between(const uint64_t ends[2], uint64_t weight) {
    uint64_t spread = (ends[0] * 64 + (ends[1] - ends[0]) * weight + 0x0020002000200020) >> 6 &
                      0x00FF00FF00FF00FF;
    return (uint32_t)(spread | spread >> 24);
}

// It is built for each mode.
ALWAYS_INLINE void decode_bc7_mode(const uint8_t *block, int number,
                                   uint32_t texels[BLOCK_TEXELS]) {
    const bc7_mode *mode = &bc7_modes[number];
    bit_reader reader = open_block(block);
    take(&reader, number + 1);
    int partition = take(&reader, mode->partition_bits);
    int rotation = take(&reader, mode->rotation_bits);
    int colour_set = take(&reader, mode->selection_bits);
    int alpha_set = mode->second_index_bits ? !colour_set : 0;
    endpoint_list endpoints;
    take_bc7_endpoints(&reader, mode, endpoints);
    uint8_t weights[2][BLOCK_TEXELS];
    take_weights(&reader, mode->index_bits, mode->subsets, partition, weights[0]);
    if (mode->second_index_bits)
        take_weights(&reader, mode->second_index_bits, 1, 0, weights[1]);
    uint64_t ends[2 * MAX_SUBSETS];
    UNROLLED
    for (int e = 0; e < 2 * mode->subsets; e++)
        ends[e] = spread_channels(endpoints[e]);

    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++) {
        const uint64_t *own = &ends[2 * subset_of(mode->subsets, partition, i)];
        uint32_t texel = texel_between(own, weights[colour_set][i]);
        if (mode->second_index_bits)
            texel = (texel & 0xFFFFFF) | (texel_between(own, weights[alpha_set][i]) & 0xFF000000);
        if (rotation) { // which exchanges alpha with one of the colours
            uint32_t shift = 8 * (rotation - 1), difference = (texel >> shift ^ texel >> 24) & 0xFF;
            texel ^= difference << shift | difference << 24;
        }
        texels[i] = texel;
    }
}

void block_decode_bc7(const uint8_t *block, uint32_t *decoded) {
    UNROLLED
    for (int number = 0; number < (int)COUNT_OF(bc7_modes); number++)
        if (block[0] >> number & 1) {
            decode_bc7_mode(block, number, decoded);
            return;
        }
    memset(decoded, 0, BLOCK_TEXELS * sizeof *decoded);
}
