// BC6H and BC7, as the Khronos Data Format Specification defines them under the name BPTC.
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

// ---- BC7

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

// ---- BC6H

// A channel of an endpoint.
enum {
    R0,
    G0,
    B0,
    R1 = TEXEL_CHANNELS,
    G1,
    B1,
    R2 = 2 * TEXEL_CHANNELS,
    G2,
    B2,
    R3 = 3 * TEXEL_CHANNELS,
    G3,
    B3
};

// A run of a field's bits, stored from bit `first` to bit `last`, which may be the lower.
typedef struct bit_run {
    uint8_t field, last, first;
} bit_run;

enum { MAX_RUNS = 23, BC6H_PARTITION_BITS = 5 };

typedef struct bc6h_mode {
    uint8_t number, subsets;
    uint8_t base_bits;     // of the first endpoint
    uint8_t delta_bits[3]; // of the others, which are differences from it; 0 if they are not
    bit_run runs[MAX_RUNS + 1];
} bc6h_mode;

// clang-format off
#define BIT(field, n) {field, n, n}
#define LOW(field, count) {field, (count) - 1, 0}
#define BASE(count) LOW(R0, count), LOW(G0, count), LOW(B0, count)
static const bc6h_mode bc6h_modes[] = {
    {0, 2, 10, {5, 5, 5}, {BIT(G2, 4), BIT(B2, 4), BIT(B3, 4), BASE(10), LOW(R1, 5), BIT(G3, 4),
        LOW(G2, 4), LOW(G1, 5), BIT(B3, 0), LOW(G3, 4), LOW(B1, 5), BIT(B3, 1), LOW(B2, 4),
        LOW(R2, 5), BIT(B3, 2), LOW(R3, 5), BIT(B3, 3)}},
    {1, 2, 7, {6, 6, 6}, {BIT(G2, 5), {G3, 5, 4}, LOW(R0, 7), LOW(B3, 2), BIT(B2, 4), LOW(G0, 7),
        BIT(B2, 5), BIT(B3, 2), BIT(G2, 4), LOW(B0, 7), BIT(B3, 3), {B3, 4, 5}, LOW(R1, 6),
        LOW(G2, 4), LOW(G1, 6), LOW(G3, 4), LOW(B1, 6), LOW(B2, 4), LOW(R2, 6), LOW(R3, 6)}},
    {2, 2, 11, {5, 4, 4}, {BASE(10), LOW(R1, 5), BIT(R0, 10), LOW(G2, 4), LOW(G1, 4), BIT(G0, 10),
        BIT(B3, 0), LOW(G3, 4), LOW(B1, 4), BIT(B0, 10), BIT(B3, 1), LOW(B2, 4), LOW(R2, 5),
        BIT(B3, 2), LOW(R3, 5), BIT(B3, 3)}},
    {6, 2, 11, {4, 5, 4}, {BASE(10), LOW(R1, 4), BIT(R0, 10), BIT(G3, 4), LOW(G2, 4), LOW(G1, 5),
        BIT(G0, 10), LOW(G3, 4), LOW(B1, 4), BIT(B0, 10), BIT(B3, 1), LOW(B2, 4), LOW(R2, 4),
        BIT(B3, 0), BIT(B3, 2), LOW(R3, 4), BIT(G2, 4), BIT(B3, 3)}},
    {10, 2, 11, {4, 4, 5}, {BASE(10), LOW(R1, 4), BIT(R0, 10), BIT(B2, 4), LOW(G2, 4), LOW(G1, 4),
        BIT(G0, 10), BIT(B3, 0), LOW(G3, 4), LOW(B1, 5), BIT(B0, 10), LOW(B2, 4), LOW(R2, 4),
        {B3, 2, 1}, LOW(R3, 4), {B3, 3, 4}}},
    {14, 2, 9, {5, 5, 5}, {LOW(R0, 9), BIT(B2, 4), LOW(G0, 9), BIT(G2, 4), LOW(B0, 9), BIT(B3, 4),
        LOW(R1, 5), BIT(G3, 4), LOW(G2, 4), LOW(G1, 5), BIT(B3, 0), LOW(G3, 4), LOW(B1, 5),
        BIT(B3, 1), LOW(B2, 4), LOW(R2, 5), BIT(B3, 2), LOW(R3, 5), BIT(B3, 3)}},
    {18, 2, 8, {6, 5, 5}, {LOW(R0, 8), BIT(G3, 4), BIT(B2, 4), LOW(G0, 8), BIT(B3, 2), BIT(G2, 4),
        LOW(B0, 8), {B3, 4, 3}, LOW(R1, 6), LOW(G2, 4), LOW(G1, 5), BIT(B3, 0), LOW(G3, 4),
        LOW(B1, 5), BIT(B3, 1), LOW(B2, 4), LOW(R2, 6), LOW(R3, 6)}},
    {22, 2, 8, {5, 6, 5}, {LOW(R0, 8), BIT(B3, 0), BIT(B2, 4), LOW(G0, 8), {G2, 4, 5}, LOW(B0, 8),
        BIT(G3, 5), BIT(B3, 4), LOW(R1, 5), BIT(G3, 4), LOW(G2, 4), LOW(G1, 6), LOW(G3, 4),
        LOW(B1, 5), BIT(B3, 1), LOW(B2, 4), LOW(R2, 5), BIT(B3, 2), LOW(R3, 5), BIT(B3, 3)}},
    {26, 2, 8, {5, 5, 6}, {LOW(R0, 8), BIT(B3, 1), BIT(B2, 4), LOW(G0, 8), BIT(B2, 5), BIT(G2, 4),
        LOW(B0, 8), {B3, 4, 5}, LOW(R1, 5), BIT(G3, 4), LOW(G2, 4), LOW(G1, 5), BIT(B3, 0),
        LOW(G3, 4), LOW(B1, 6), LOW(B2, 4), LOW(R2, 5), BIT(B3, 2), LOW(R3, 5), BIT(B3, 3)}},
    {30, 2, 6, {0}, {LOW(R0, 6), BIT(G3, 4), LOW(B3, 2), BIT(B2, 4), LOW(G0, 6), BIT(G2, 5),
        BIT(B2, 5), BIT(B3, 2), BIT(G2, 4), LOW(B0, 6), BIT(G3, 5), BIT(B3, 3), {B3, 4, 5},
        LOW(R1, 6), LOW(G2, 4), LOW(G1, 6), LOW(G3, 4), LOW(B1, 6), LOW(B2, 4), LOW(R2, 6),
        LOW(R3, 6)}},
    {3, 1, 10, {0}, {BASE(10), LOW(R1, 10), LOW(G1, 10), LOW(B1, 10)}},
    {7, 1, 11, {9, 9, 9}, {BASE(10), LOW(R1, 9), BIT(R0, 10), LOW(G1, 9), BIT(G0, 10), LOW(B1, 9),
        BIT(B0, 10)}},
    {11, 1, 12, {8, 8, 8}, {BASE(10), LOW(R1, 8), {R0, 10, 11}, LOW(G1, 8), {G0, 10, 11},
        LOW(B1, 8), {B0, 10, 11}}},
    {15, 1, 16, {4, 4, 4}, {BASE(10), LOW(R1, 4), {R0, 10, 15}, LOW(G1, 4), {G0, 10, 15},
        LOW(B1, 4), {B0, 10, 15}}},
};
// clang-format on

static const bc6h_mode *take_bc6h_mode(bit_reader *reader) {
    int number = take(reader, 2);
    if (number >= 2)
        number |= take(reader, 3) << 2;
    for (size_t i = 0; i < COUNT_OF(bc6h_modes); i++)
        if (bc6h_modes[i].number == number)
            return &bc6h_modes[i];
    return NULL;
}

// The runs end with a zeroed one: no mode stores only the first bit of R0.
static void take_runs(bit_reader *reader, const bit_run *run, endpoint_list endpoints) {
    for (; run->field || run->last; run++) {
        int32_t *field = &endpoints[run->field / TEXEL_CHANNELS][run->field % TEXEL_CHANNELS];
        if (run->first <= run->last)
            *field |= take(reader, run->last - run->first + 1) << run->first;
        else
            for (int bit = run->first; bit >= run->last; bit--)
                *field |= take(reader, 1) << bit;
    }
}

static int32_t sign_extended(int32_t value, int bits) {
    return (int32_t)((uint32_t)value << (32 - bits)) >> (32 - bits);
}

// Stretches an endpoint to 16 bits, the sign included if there is one.
static int32_t unquantized(int32_t code, int bits, bool is_signed) {
    int32_t value = is_signed ? sign_extended(code, bits) : code;
    int32_t magnitude = value < 0 ? -value : value;
    if (bits == 16 || value == 0)
        return value;
    int used = bits - is_signed, wanted = 16 - is_signed;
    magnitude = magnitude >= (1 << used) - 1 ? (1 << wanted) - 1
                                             : (2 * magnitude + 1) << (wanted - used - 1);
    return value < 0 ? -magnitude : magnitude;
}

static void finish_endpoints(const bc6h_mode *mode, bool is_signed, endpoint_list endpoints) {
    for (int c = 0; c < 3; c++) {
        int32_t base = endpoints[0][c];
        for (int e = 0; e < 2 * mode->subsets; e++) {
            int32_t code = endpoints[e][c];
            if (e > 0 && mode->delta_bits[c])
                code = (base + sign_extended(code, mode->delta_bits[c])) &
                       ((1 << mode->base_bits) - 1);
            endpoints[e][c] = unquantized(code, mode->base_bits, is_signed);
        }
    }
}

static int32_t interpolate(int32_t a, int32_t b, int32_t weight) {
    return (a * (64 - weight) + b * weight + 32) >> 6;
}

// Scaling by 31/32 keeps the bits below those of infinity.
static uint16_t as_half(int32_t value, bool is_signed) {
    int32_t magnitude = (value < 0 ? -value : value) * 31 >> (is_signed ? 5 : 6);
    return (uint16_t)(value < 0 ? 0x8000 | magnitude : magnitude);
}

void block_decode_bc6h(const uint8_t *block, bool is_signed, uint32_t *decoded) {
    bit_reader reader = open_block(block);
    const bc6h_mode *mode = take_bc6h_mode(&reader);
    if (!mode) {
        memset(decoded, 0, sizeof *decoded * BLOCK_TEXELS * BLOCK_TEXEL_WORDS);
        return;
    }
    endpoint_list endpoints = {0};
    take_runs(&reader, mode->runs, endpoints);
    finish_endpoints(mode, is_signed, endpoints);
    int partition = take(&reader, mode->subsets == 2 ? BC6H_PARTITION_BITS : 0);
    uint8_t weights[BLOCK_TEXELS];
    take_weights(&reader, mode->subsets == 2 ? 3 : 4, mode->subsets, partition, weights);
    for (int i = 0; i < BLOCK_TEXELS; i++) {
        int first = 2 * subset_of(mode->subsets, partition, i);
        uint32_t halves[3];
        for (int c = 0; c < 3; c++)
            halves[c] = as_half(
                interpolate(endpoints[first][c], endpoints[first + 1][c], weights[i]), is_signed);
        decoded[i] = halves[0] | halves[1] << 16;
        decoded[BLOCK_TEXELS + i] = halves[2];
    }
}
