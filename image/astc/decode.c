// ASTC's LDR profile, as the Khronos Data Format Specification defines it.
//
// parse.c reads the block. This gives each texel its partition and its weights, and then its colour
// between that partition's endpoints: in halves, or for an sRGB format in bytes.
#include "image/astc/parse.h"
#include "image/block.h"

_Static_assert(BLOCK_TEXEL_MULTIPLE == (int)SHORT_LANES, "a part of a block is a vector");
_Static_assert(sizeof(astc_block) <= sizeof(astc_progress){0}.parsed, "progress has room");

typedef int16_t signed_shorts __attribute__((vector_size(sizeof(shorts))));
typedef int32_t words __attribute__((vector_size(sizeof(shorts))));
typedef float floats __attribute__((vector_size(sizeof(shorts))));

ALWAYS_INLINE shorts splat(int32_t value) {
    return (shorts){0} + (uint16_t)value;
}

ALWAYS_INLINE shorts choose(signed_shorts mask, shorts chosen, shorts otherwise) {
    return ((shorts)mask & chosen) | (~(shorts)mask & otherwise);
}

// ---- Partitions

// Each partition has a sawtooth over the block, and takes the texels where its own is highest.
typedef struct sawtooth {
    uint16_t slopes[2], phase;
} sawtooth;

static uint32_t partition_hash(uint32_t p) {
    p ^= p >> 15;
    p *= 0xEEDE0891; // (1 - 2^17) * (1 + 2^7) * (1 + 2^4)
    p ^= p >> 5;
    p += p << 16;
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    return p ^ p >> 17;
}

static void make_sawteeth(const astc_block *block, uint32_t texels,
                          sawtooth teeth[MAX_PARTITIONS]) {
    int seed = block->partition_seed;
    uint32_t random = partition_hash((uint32_t)(seed + 1024 * (block->partitions - 1)));
    const int shifts[2] = {block->partitions == 3 ? 6 : 5, seed & 2 ? 4 : 5};
    for (int i = 0; i < block->partitions; i++) {
        for (int axis = 0; axis < 2; axis++) {
            uint32_t root = random >> (8 * i + 4 * axis) & 0xF;
            teeth[i].slopes[axis] =
                (uint16_t)(root * root >> shifts[axis ^ (seed & 1)] << (texels < 31));
        }
        teeth[i].phase = (uint16_t)(random >> (14 - 4 * i));
    }
}

ALWAYS_INLINE signed_shorts height_at(sawtooth tooth, const shorts at[2]) {
    return (signed_shorts)(at[0] * tooth.slopes[0] + at[1] * tooth.slopes[1] + tooth.phase) & 0x3F;
}

// Each channel's two ends, with the first in the low byte.
ALWAYS_INLINE void choose_endpoints(const astc_block *block, const sawtooth *teeth,
                                    const shorts at[2], shorts ends[TEXEL_CHANNELS]) {
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        ends[c] = splat(block->ends[0][c]);
    if (block->partitions == 1)
        return;
    signed_shorts highest = height_at(teeth[0], at);
    for (int i = 1; i < block->partitions; i++) {
        signed_shorts height = height_at(teeth[i], at), wins = height > highest;
        highest = (signed_shorts)choose(wins, (shorts)height, (shorts)highest);
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            ends[c] = choose(wins, splat(block->ends[i][c]), ends[c]);
    }
}

// ---- Weights

ALWAYS_INLINE shorts look_up(const uint16_t *table, shorts i) {
    return (shorts){table[i[0]], table[i[1]], table[i[2]], table[i[3]],
                    table[i[4]], table[i[5]], table[i[6]], table[i[7]]};
}

// What takes a texel's coordinate to the grid's, in 1024ths.
static uint16_t grid_scale(int texels, int grid) {
    return (uint16_t)((1024 + texels / 2) / (texels - 1) * (grid - 1));
}

// Filters one plane of the grid bilinearly, with coordinates in sixteenths.
ALWAYS_INLINE shorts infill(const astc_block *block, int plane, const uint16_t scales[2],
                            const shorts at[2]) {
    shorts s = (at[0] * scales[0] + 32) >> 6, t = (at[1] * scales[1] + 32) >> 6;
    const uint16_t *weights = block->weights.at + plane, across = (uint16_t)block->planes,
                   down = (uint16_t)(block->grid[0] * block->planes);
    shorts first = (s >> 4) * across + (t >> 4) * down;
    shorts right = s & 15, below = t & 15, both = (right * below + 8) >> 4;
    return (look_up(weights, first) * (16 - right - below + both) +
            look_up(weights + across, first) * (right - both) +
            look_up(weights + down, first) * (below - both) +
            look_up(weights + down + across, first) * both + 8) >>
           4;
}

// ---- Colours

// The 16-bit code. The specification widens each end first, by repeating it or, for sRGB, with
// 0x80.
ALWAYS_INLINE shorts interpolate(shorts ends, shorts weight, bool is_srgb) {
    shorts sum = (ends & 0xFF) * (FULL_WEIGHT - weight) + (ends >> 8) * weight;
    return 4 * sum + (is_srgb ? splat(0x80) : (sum + FULL_WEIGHT / 2) / FULL_WEIGHT);
}

// code / 65536, rounded towards zero, except that the largest code gives 1.
ALWAYS_INLINE shorts half_of_code(shorts codes) {
    enum { REBIAS = (127 + 16 - 15) << 10, LEAST_NORMAL_CODE = 4 };
    typedef uint32_t bits __attribute__((vector_size(sizeof(shorts))));
    bits even = (bits) __builtin_convertvector((words)((bits)codes & 0xFFFF), floats),
         odd = (bits) __builtin_convertvector((words)((bits)codes >> 16), floats);
    shorts normal =
        (shorts)(((even >> 13) - REBIAS) & 0xFFFF) | (shorts)(((odd >> 13) - REBIAS) << 16);
    return choose(codes / LEAST_NORMAL_CODE == 0, codes << 8,
                  normal - (shorts)(codes == UINT16_MAX));
}

ALWAYS_INLINE void store_pairs(uint32_t *to, shorts low, shorts high) {
    const shorts pairs[2] = {__builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11),
                             __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15)};
    memcpy(to, &pairs[0], sizeof pairs[0]);
    memcpy(to + SHORT_LANES / 2, &pairs[1], sizeof pairs[1]);
}

ALWAYS_INLINE void store_codes(const shorts codes[TEXEL_CHANNELS], bool is_srgb, uint32_t *to,
                               uint32_t second_word) {
    if (is_srgb) {
        store_pairs(to, codes[0] >> 8 | (codes[1] & 0xFF00), codes[2] >> 8 | (codes[3] & 0xFF00));
        return;
    }
    store_pairs(to, half_of_code(codes[0]), half_of_code(codes[1]));
    store_pairs(to + second_word, half_of_code(codes[2]), half_of_code(codes[3]));
}

ALWAYS_INLINE void paint_gradients(const shale_format_info *format, const astc_block *block,
                                   bool is_srgb, uint32_t parts, uint32_t *decoded) {
    const uint16_t width = format->block_size[0], height = format->block_size[1],
                   last = width * height - 1, reciprocal = (uint16_t)divide_up(4096, width);
    const uint16_t scales[2] = {grid_scale(width, block->grid[0]),
                                grid_scale(height, block->grid[1])};
    bool has_full_grid = block->grid[0] == width && block->grid[1] == height && block->planes == 1;
    sawtooth teeth[MAX_PARTITIONS];
    if (block->partitions > 1)
        make_sawteeth(block, width * height, teeth);
    for (; parts; parts &= parts - 1) {
        const uint16_t first = (uint16_t)(__builtin_ctz(parts) * SHORT_LANES);
        shorts texel = (shorts){0, 1, 2, 3, 4, 5, 6, 7} + first;
        texel &= (shorts)((signed_shorts)texel <= (int16_t)last);
        shorts row = texel * reciprocal >> 12, codes[TEXEL_CHANNELS];
        const shorts at[2] = {texel - row * width, row};
        shorts weight = has_full_grid ? block->weights.vectors[first / SHORT_LANES]
                                      : infill(block, 0, scales, at);
        shorts second = block->planes == 2 ? infill(block, 1, scales, at) : weight;
        choose_endpoints(block, teeth, at, codes);
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            codes[c] =
                interpolate(codes[c], c == block->second_plane_channel ? second : weight, is_srgb);
        store_codes(codes, is_srgb, decoded + first, block_texels(format));
    }
}

static void paint_one_colour(const shale_format_info *format, const astc_block *block, bool is_srgb,
                             uint32_t parts, uint32_t *decoded) {
    const shorts codes[TEXEL_CHANNELS] = {splat(block->colour[0]), splat(block->colour[1]),
                                          splat(block->colour[2]), splat(block->colour[3])};
    for (const uint32_t texels = block_texels(format); parts; parts &= parts - 1)
        store_codes(codes, is_srgb, decoded + __builtin_ctz(parts) * SHORT_LANES, texels);
}

void block_decode_astc_parts(const shale_format_info *format, const uint8_t *bytes, uint32_t parts,
                             astc_progress *progress, uint32_t *decoded) {
    const bool is_srgb = format->channels[0].type == SHALE_CHANNEL_SRGB;
    astc_block *block = (astc_block *)progress->parsed;
    if (!progress->parts_done)
        astc_parse(format, bytes, block);
    parts &= ~progress->parts_done;
    progress->parts_done |= parts;
    if (!block->partitions)
        paint_one_colour(format, block, is_srgb, parts, decoded);
    else if (is_srgb)
        paint_gradients(format, block, true, parts, decoded);
    else
        paint_gradients(format, block, false, parts, decoded);
}

void block_decode_astc(const shale_format_info *format, const uint8_t *bytes, uint32_t *decoded) {
    astc_progress progress;
    progress.parts_done = 0;
    block_decode_astc_parts(format, bytes, all_parts(format), &progress, decoded);
}
