// ETC2 and EAC, as the Khronos Data Format Specification defines them.
//
// Each half of a block is a big-endian number, whose texels go column by column. Every pattern of
// bits is valid.
#include "image/block.h"

static uint64_t half_block(const uint8_t *bytes) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return __builtin_bswap64(bits);
}

ALWAYS_INLINE int32_t field(uint64_t bits, int lowest, int count) {
    return (int32_t)(bits >> lowest & low_bits(count));
}

ALWAYS_INLINE int32_t clamped(int32_t value, int32_t lowest, int32_t highest) {
    return MIN(MAX(value, lowest), highest);
}

// From a texel's place in our order to its place in the block's.
ALWAYS_INLINE int transposed(int texel) {
    return texel % BLOCK_EXTENT * BLOCK_EXTENT + texel / BLOCK_EXTENT;
}

// ---- ETC2

typedef struct colour {
    int32_t channels[3];
} colour;

ALWAYS_INLINE int32_t widened(int32_t code, int bits) {
    return code << (8 - bits) | code >> (2 * bits - 8);
}

ALWAYS_INLINE colour colour_of_nibbles(int32_t rgb) {
    return (colour){{widened(rgb >> 8, 4), widened(rgb >> 4 & 0xF, 4), widened(rgb & 0xF, 4)}};
}

ALWAYS_INLINE colour colour_of_676(int32_t rgb) {
    return (colour){{widened(rgb >> 13, 6), widened(rgb >> 6 & 0x7F, 7), widened(rgb & 0x3F, 6)}};
}

ALWAYS_INLINE uint32_t paint(colour base, int32_t modifier) {
    uint32_t texel = (uint32_t)UINT8_MAX << 8 * ALPHA_CHANNEL;
    UNROLLED
    for (int c = 0; c < 3; c++)
        texel |= (uint32_t)clamped(base.channels[c] + modifier, 0, UINT8_MAX) << 8 * c;
    return texel;
}

// Four colours for each half of the block.
typedef struct palette {
    uint32_t halves[2][4];
} palette;

enum { TRANSPARENT_INDEX = 2 };

// The individual and differential modes, which ETC1 has too.
static palette modified_colours(uint64_t bits, const colour bases[2], bool is_opaque) {
    static const uint8_t modifiers[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                            {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    palette colours;
    for (int half = 0; half < 2; half++) {
        const uint8_t *row = modifiers[field(bits, 37 - 3 * half, 3)];
        const int32_t steps[4] = {is_opaque ? row[0] : 0, row[1], -row[0], -row[1]};
        UNROLLED
        for (int i = 0; i < 4; i++)
            colours.halves[half][i] = paint(bases[half], steps[i]);
    }
    return colours;
}

static palette individual_colours(uint64_t bits) {
    colour bases[2];
    for (int c = 0; c < 3; c++)
        for (int half = 0; half < 2; half++)
            bases[half].channels[c] = widened(field(bits, 60 - 8 * c - 4 * half, 4), 4);
    return modified_colours(bits, bases, true);
}

static const uint8_t distances[8] = {3, 6, 11, 16, 23, 32, 41, 64};

static palette same_in_both_halves(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return (palette){{{a, b, c, d}, {a, b, c, d}}};
}

static palette t_colours(uint64_t bits) {
    colour lone = colour_of_nibbles(field(bits, 59, 2) << 10 | field(bits, 48, 10)),
           middle = colour_of_nibbles(field(bits, 36, 12));
    int32_t distance = distances[field(bits, 34, 2) << 1 | field(bits, 32, 1)];
    return same_in_both_halves(paint(lone, 0), paint(middle, distance), paint(middle, 0),
                               paint(middle, -distance));
}

static palette h_colours(uint64_t bits) {
    int32_t first = field(bits, 56, 7) << 5 | field(bits, 51, 2) << 3 | field(bits, 47, 3),
            second = field(bits, 35, 12);
    int32_t distance =
        distances[field(bits, 34, 1) << 2 | field(bits, 32, 1) << 1 | (first >= second)];
    colour a = colour_of_nibbles(first), b = colour_of_nibbles(second);
    return same_in_both_halves(paint(a, distance), paint(a, -distance), paint(b, distance),
                               paint(b, -distance));
}

static void decode_planar(uint64_t bits, uint32_t texels[BLOCK_TEXELS]) {
    const colour origin = colour_of_676(field(bits, 56, 7) << 12 | field(bits, 48, 7) << 5 |
                                        field(bits, 43, 2) << 3 | field(bits, 39, 3)),
                 right = colour_of_676(field(bits, 34, 5) << 14 | field(bits, 19, 14)),
                 below = colour_of_676(field(bits, 0, 19));
    for (int i = 0; i < BLOCK_TEXELS; i++) {
        colour point;
        UNROLLED
        for (int c = 0; c < 3; c++) {
            int32_t start = origin.channels[c];
            point.channels[c] = start + ((i % BLOCK_EXTENT * (right.channels[c] - start) +
                                          i / BLOCK_EXTENT * (below.channels[c] - start) + 2) >>
                                         2);
        }
        texels[i] = paint(point, 0);
    }
}

static void paint_texels(uint64_t bits, palette colours, bool is_opaque,
                         uint32_t texels[BLOCK_TEXELS]) {
    if (!is_opaque)
        colours.halves[0][TRANSPARENT_INDEX] = colours.halves[1][TRANSPARENT_INDEX] = 0;
    bool is_stacked = field(bits, 32, 1);
    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++) {
        int index = field(bits, 16 + transposed(i), 1) << 1 | field(bits, transposed(i), 1);
        texels[i] = colours.halves[(is_stacked ? i : transposed(i)) / (BLOCK_TEXELS / 2)][index];
    }
}

// The bit that chooses the differential mode is, with punch-through alpha, that of an opaque block.
// A difference that overflows chooses another mode: T in red, H in green, and planar in blue.
static void decode_colours(uint64_t bits, bool punches_through, uint32_t texels[BLOCK_TEXELS]) {
    bool flag = field(bits, 33, 1), is_opaque = flag || !punches_through, overflows[3];
    colour bases[2];
    UNROLLED
    for (int c = 0; c < 3; c++) {
        int32_t code = field(bits, 59 - 8 * c, 5),
                moved = code + (field(bits, 56 - 8 * c, 3) ^ 4) - 4;
        overflows[c] = (uint32_t)moved > 31;
        bases[0].channels[c] = widened(code, 5);
        bases[1].channels[c] = widened(moved & 31, 5);
    }
    if (!flag && !punches_through)
        paint_texels(bits, individual_colours(bits), true, texels);
    else if (overflows[0] || overflows[1])
        paint_texels(bits, overflows[0] ? t_colours(bits) : h_colours(bits), is_opaque, texels);
    else if (overflows[2])
        decode_planar(bits, texels);
    else
        paint_texels(bits, modified_colours(bits, bases, is_opaque), is_opaque, texels);
}

// ---- EAC

// An 11-bit value becomes a 16-bit code by repeating its bits.
ALWAYS_INLINE uint32_t eac_code(shale_channel channel, uint64_t bits, int32_t modifier) {
    int32_t base = field(bits, 56, 8), multiplier = field(bits, 52, 4);
    if (channel.bits == 8)
        return (uint32_t)clamped(base + modifier * multiplier, 0, UINT8_MAX);
    int32_t step = modifier * MAX(8 * multiplier, 1);
    if (channel.type == SHALE_CHANNEL_UNORM) {
        int32_t value = clamped(8 * base + 4 + step, 0, 2047);
        return (uint32_t)(value << 5 | value >> 6);
    }
    int32_t value = clamped(8 * MAX((int8_t)base, -INT8_MAX) + step, -1023, 1023);
    return (uint16_t)(value * 32 + value / 32);
}

// Replaces one channel of the texels.
static void decode_channel(uint64_t bits, shale_channel channel, uint32_t texels[BLOCK_TEXELS]) {
    // Indices 4 to 7 add these. Indices 0 to 3 subtract one more.
    static const uint8_t modifiers[16][4] = {
        {2, 5, 8, 14}, {2, 6, 9, 12}, {1, 4, 7, 12}, {1, 3, 5, 12}, {2, 5, 7, 11}, {2, 6, 8, 10},
        {3, 6, 7, 10}, {2, 4, 7, 10}, {1, 5, 7, 9},  {1, 4, 7, 9},  {1, 3, 7, 9},  {1, 4, 6, 9},
        {2, 3, 6, 9},  {0, 1, 2, 9},  {3, 5, 7, 8},  {2, 4, 6, 8}};
    uint32_t codes[8], kept = ~((uint32_t)low_bits(channel.bits) << channel.offset);
    for (int i = 0; i < 4; i++) {
        int32_t modifier = modifiers[field(bits, 48, 4)][i];
        codes[i] = eac_code(channel, bits, -1 - modifier) << channel.offset;
        codes[4 + i] = eac_code(channel, bits, modifier) << channel.offset;
    }
    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++)
        texels[i] = (texels[i] & kept) | codes[field(bits, 45 - 3 * transposed(i), 3)];
}

void block_decode_etc(const shale_format_info *format, const uint8_t *block, uint32_t *texels) {
    if (format->channel_count <= 2) {
        memset(texels, 0, BLOCK_TEXELS * sizeof *texels);
        for (uint32_t c = 0; c < format->channel_count; c++)
            decode_channel(half_block(block + c * HALF_BLOCK), format->channels[c], texels);
    } else if (format->bytes == HALF_BLOCK) {
        decode_colours(half_block(block), format->channel_count == TEXEL_CHANNELS, texels);
    } else {
        decode_colours(half_block(block + HALF_BLOCK), false, texels);
        decode_channel(half_block(block), format->channels[ALPHA_CHANNEL], texels);
    }
}
