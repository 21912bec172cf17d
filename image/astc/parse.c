// The fields of an ASTC block: its mode, its partitions' endpoints and its grid of weights.
#include "image/astc/parse.h"

enum { BLOCK_BITS = 128, LEAST_WEIGHT_BITS = 24, MOST_WEIGHT_BITS = 96 };

static int32_t field_at(bit_reader block, int lowest, int count) {
    if (lowest >= 64)
        block = (bit_reader){block.high};
    skip(&block, lowest % 64);
    return take(&block, count);
}

// ---- Endpoints

typedef struct colour {
    int32_t r, g, b, a;
} colour;

typedef struct endpoint_pair {
    colour first, second;
} endpoint_pair;

static endpoint_pair pair_of(colour first, colour second) {
    return (endpoint_pair){first, second};
}

static uint16_t pack_ends(int32_t first, int32_t second) {
    return (uint16_t)(MIN(MAX(first, 0), UINT8_MAX) | MIN(MAX(second, 0), UINT8_MAX) << 8);
}

static void keep_ends(endpoint_pair pair, uint16_t ends[TEXEL_CHANNELS]) {
    ends[0] = pack_ends(pair.first.r, pair.second.r);
    ends[1] = pack_ends(pair.first.g, pair.second.g);
    ends[2] = pack_ends(pair.first.b, pair.second.b);
    ends[3] = pack_ends(pair.first.a, pair.second.a);
}

static colour grey(int32_t level, int32_t alpha) {
    return (colour){level, level, level, alpha};
}

static colour blue_contracted(colour given) {
    return (colour){(given.r + given.b) >> 1, (given.g + given.b) >> 1, given.b, given.a};
}

// Ends that are stored with the darker second are swapped, and were stretched away from blue.
static endpoint_pair colour_pair(const int32_t v[8]) {
    colour first = {v[0], v[2], v[4], v[6]}, second = {v[1], v[3], v[5], v[7]};
    return second.r + second.g + second.b >= first.r + first.g + first.b
               ? pair_of(first, second)
               : pair_of(blue_contracted(second), blue_contracted(first));
}

static endpoint_pair scaled_pair(const int32_t v[8], int32_t first_alpha, int32_t second_alpha) {
    return pair_of((colour){v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, first_alpha},
                   (colour){v[0], v[1], v[2], second_alpha});
}

static int values_of_mode(int mode) {
    return 2 * (mode / 4 + 1);
}

static endpoint_pair decode_endpoints(int mode, const uint16_t *values) {
    int32_t v[8] = {[6] = UINT8_MAX, [7] = UINT8_MAX};
    // In these modes, each pair is a base and a signed offset, which lends the base its top bit.
    bool has_offsets = mode == 5 || mode == 9 || mode == 13;
    for (int i = 0; i < values_of_mode(mode); i += 2) {
        v[i] = has_offsets ? values[i] >> 1 | (values[i + 1] & 0x80) : values[i];
        v[i + 1] = has_offsets ? v[i] + ((values[i + 1] >> 1 & 0x3F) ^ 0x20) - 0x20 : values[i + 1];
    }
    int32_t base = v[0] >> 2 | (v[1] & 0xC0);
    const colour magenta = {UINT8_MAX, 0, UINT8_MAX, UINT8_MAX};
    switch (mode) {
    case 0: return pair_of(grey(v[0], UINT8_MAX), grey(v[1], UINT8_MAX));
    case 1: return pair_of(grey(base, UINT8_MAX), grey(base + (v[1] & 0x3F), UINT8_MAX));
    case 4:
    case 5: return pair_of(grey(v[0], v[2]), grey(v[1], v[3]));
    case 6: return scaled_pair(v, UINT8_MAX, UINT8_MAX);
    case 10: return scaled_pair(v, v[4], v[5]);
    case 8:
    case 9:
    case 12:
    case 13: return colour_pair(v);
    default: return pair_of(magenta, magenta);
    }
}

// Reads each partition's mode from `from`, and from just under bit `*top`, which it moves down.
static void read_endpoint_modes(bit_reader whole, bit_reader *from, int partitions, int *top,
                                int modes[MAX_PARTITIONS]) {
    int32_t selector = partitions > 1 ? take(from, 2) : 0, stored = take(from, 4);
    if (selector) {
        int extra = 3 * partitions - 4;
        *top -= extra;
        stored |= field_at(whole, *top, extra) << 4;
    }
    for (int i = 0; i < partitions; i++)
        modes[i] =
            selector ? 4 * (selector - 1 + (stored >> i & 1)) + (stored >> (partitions + 2 * i) & 3)
                     : stored;
}

// They lie between the block's mode and bit `top`, where the weights end.
static bool read_partitions(bit_reader whole, int top, astc_block *block) {
    bit_reader from = whole;
    skip(&from, 11);
    block->partitions = take(&from, 2) + 1;
    block->partition_seed = take(&from, block->partitions > 1 ? 10 : 0);
    int modes[MAX_PARTITIONS], count = 0, start = block->partitions > 1 ? 29 : 17;
    read_endpoint_modes(whole, &from, block->partitions, &top, modes);
    top -= block->planes == 2 ? 2 : 0;
    block->second_plane_channel = block->planes == 2 ? field_at(whole, top, 2) : -1;
    for (int i = 0; i < block->partitions; i++)
        count += values_of_mode(modes[i]);
    sequence values;
    if ((block->partitions == MAX_PARTITIONS && block->planes == 2) ||
        !astc_read_endpoint_values(from, top - start, count, &values))
        return false;
    for (int i = 0, first = 0; i < block->partitions; first += values_of_mode(modes[i++]))
        keep_ends(decode_endpoints(modes[i], values.at + first), block->ends[i]);
    return true;
}

// ---- Block modes

typedef struct block_mode {
    int width, height; // of the grid; 0 if the mode is reserved
    int planes, range;
} block_mode;

static block_mode decode_mode(int32_t bits) {
    int a = bits >> 5 & 3, b = bits >> 7 & 3, planes = 1 + (bits >> 10);
    int narrow_range = 2 * (bits & 3 ? bits & 3 : bits >> 2 & 3) + (bits >> 4 & 1) - 2;
    int range = narrow_range + 6 * (bits >> 9 & 1);
    if (narrow_range < 0)
        return (block_mode){0};
    switch (bits & 3 ? bits >> 2 & 3 : 4 + b) {
    case 0: return (block_mode){b + 4, a + 2, planes, range};
    case 1: return (block_mode){b + 8, a + 2, planes, range};
    case 2: return (block_mode){a + 2, b + 8, planes, range};
    case 3:
        return b < 2 ? (block_mode){a + 2, b + 6, planes, range}
                     : (block_mode){b, a + 2, planes, range};
    case 4: return (block_mode){12, a + 2, planes, range};
    case 5: return (block_mode){a + 2, 12, planes, range};
    case 6: return (block_mode){a + 6, (bits >> 9) + 6, 1, narrow_range};
    default: return a < 2 ? (block_mode){6 + 4 * a, 10 - 4 * a, planes, range} : (block_mode){0};
    }
}

static bool read_gradients(const shale_format_info *format, bit_reader whole, astc_block *block) {
    block_mode mode = decode_mode(field_at(whole, 0, 11));
    int count = mode.width * mode.height * mode.planes;
    int bits = astc_sequence_bits(mode.range, count);
    if (mode.width > format->block_size[0] || mode.height > format->block_size[1] ||
        count > MAX_WEIGHTS || bits < LEAST_WEIGHT_BITS || bits > MOST_WEIGHT_BITS)
        return false;
    block->grid[0] = mode.width;
    block->grid[1] = mode.height;
    block->planes = mode.planes;
    astc_read_weights(whole, mode.range, count, &block->weights);
    return read_partitions(whole, BLOCK_BITS - bits, block);
}

// A "void extent" also says how far its colour reaches, which is of no use here, but must be legal.
static bool read_void_extent(bit_reader from, astc_block *block) {
    enum { LDR_VOID_EXTENT = 0xDFC, COORDINATE_BITS = 13 };
    bool is_ldr = take(&from, 12) == LDR_VOID_EXTENT, is_ordered = true;
    uint64_t no_extent = low_bits(4 * COORDINATE_BITS);
    bool has_extent = (from.low & no_extent) != no_extent;
    for (int axis = 0; axis < 2; axis++) {
        int32_t least = take(&from, COORDINATE_BITS);
        is_ordered &= least < take(&from, COORDINATE_BITS);
    }
    block->partitions = 0;
    memcpy(block->colour, &from.low, sizeof block->colour);
    return is_ldr && (is_ordered || !has_extent);
}

void astc_parse(const shale_format_info *format, const uint8_t *bytes, astc_block *block) {
    static const uint16_t magenta[TEXEL_CHANNELS] = {UINT16_MAX, 0, UINT16_MAX, UINT16_MAX};
    bit_reader whole = open_block(bytes);
    if (field_at(whole, 0, 9) == 0x1FC ? read_void_extent(whole, block)
                                       : read_gradients(format, whole, block))
        return;
    block->partitions = 0;
    memcpy(block->colour, magenta, sizeof magenta);
}
