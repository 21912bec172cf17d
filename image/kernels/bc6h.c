// BC6H, a texel in each lane. Its subsets and indices are like BC7's (see bptc.c).
//
// The first endpoint is the base, and in most modes the other one or three are narrower differences
// from it. Every mode starts a field at the same place, and puts stray bits wherever that leaves
// room.
#include "image/kernels/bptc.h"

#include <stddef.h>

enum { COLOURS = 3, FIELD_BITS = 10, PARTITION_START = 77, PARTITION_BITS = 5 };

typedef struct bc6h_mode {
    uint8_t base_bits;
    uint8_t other_bits[COLOURS]; // as many as the base's if they are not differences
    // Where the second subset has bits 4 and 5 of its first green, its second green and its first
    // blue, and then all of its second blue. 0 if there is no such bit.
    uint8_t strays[12];
} bc6h_mode;

// By number. Those that end in binary 11 have one subset.
// clang-format off
static const bc6h_mode bc6h_modes[] = {
    [0] = {10, {5, 5, 5}, {2, 0, 40, 0, 3, 0, 50, 60, 70, 76, 4, 0}},
    [1] = {7, {6, 6, 6}, {24, 2, 3, 4, 14, 22, 12, 13, 23, 32, 34, 33}},
    [2] = {11, {5, 4, 4}, {0, 0, 0, 0, 0, 0, 50, 60, 70, 76, 0, 0}},
    [6] = {11, {4, 5, 4}, {75, 0, 40, 0, 0, 0, 69, 60, 70, 76, 0, 0}},
    [10] = {11, {4, 4, 5}, {0, 0, 0, 0, 40, 0, 50, 69, 70, 76, 75, 0}},
    [14] = {9, {5, 5, 5}, {24, 0, 40, 0, 14, 0, 50, 60, 70, 76, 34, 0}},
    [18] = {8, {6, 5, 5}, {24, 0, 13, 0, 14, 0, 50, 60, 23, 33, 34, 0}},
    [22] = {8, {5, 6, 5}, {24, 23, 40, 33, 14, 0, 13, 60, 70, 76, 34, 0}},
    [26] = {8, {5, 5, 6}, {24, 0, 40, 0, 14, 23, 50, 13, 70, 76, 34, 33}},
    [30] = {6, {6, 6, 6}, {24, 21, 11, 31, 14, 22, 12, 13, 23, 32, 34, 33}},
    [3] = {10, {10, 10, 10}},
    [7] = {11, {9, 9, 9}},
    [11] = {12, {8, 8, 8}},
    [15] = {16, {4, 4, 4}},
};
// clang-format on

// `modes` are the words of each lane's bc6h_mode.
ALWAYS_INLINE vu32 byte_of_modes(const vu32 modes[TEXEL_WORDS], size_t offset) {
    return field(modes[offset / 4], (int)offset % 4 * 8, 8);
}

// `start` is a constant.
ALWAYS_INLINE vu32 bits_from(const vu32 words[TEXEL_WORDS], int start) {
    const vu32 low = words[start / 32] >> start % 32;
    return start % 32 + FIELD_BITS > 32 ? low | words[start / 32 + 1] << (32 - start % 32) : low;
}

// Gives them in the order of `strays`.
ALWAYS_INLINE vu32 collect_strays(const vu32 words[TEXEL_WORDS], const vu32 modes[TEXEL_WORDS]) {
    // The third word has its strays where the second has none.
    const uint32_t of_third = 3 << (69 - 64) | 3 << (75 - 64);
    const vu32 later = (words[1] & ~of_third) | (words[2] & of_third);
    vu32 strays = {0};
    UNROLLED
    for (size_t i = 0; i < sizeof bc6h_modes->strays; i++) {
        const vu32 position = byte_of_modes(modes, offsetof(bc6h_mode, strays) + i);
        strays |= (choose((vi32)position > 31, later, words[0]) >> position % 32 & 1) << i;
    }
    return strays;
}

// One channel of the second subset's endpoints, with other bits above.
ALWAYS_INLINE void find_second_subset(const vu32 words[TEXEL_WORDS], vu32 strays, int channel,
                                      vu32 ends[2]) {
    if (channel == 0) {
        ends[0] = bits_from(words, 65);
        ends[1] = bits_from(words, 71);
    } else if (channel == 1) {
        ends[0] = (bits_from(words, 41) & 0xF) | strays << 4;
        ends[1] = (bits_from(words, 51) & 0xF) | strays >> 2 << 4;
    } else {
        ends[0] = (bits_from(words, 61) & 0xF) | strays >> 4 << 4;
        ends[1] = strays >> 6;
    }
}

// A base of more than ten bits has the rest after the second endpoint, highest first.
ALWAYS_INLINE vu32 high_bits_of_base(vu32 after, vu32 base_bits) {
    const vu32 swapped = (after & 7) << 3 | (after >> 3 & 7),
               reversed = (swapped & 011) << 2 | (swapped & 022) | (swapped >> 2 & 011);
    return reversed >> (16 - base_bits) << FIELD_BITS;
}

ALWAYS_INLINE vi32 sign_extended(vu32 value, vu32 bits) {
    return (vi32)(value << (32 - bits)) >> (vi32)(32 - bits);
}

// Stretches the low `bits` of an endpoint to 16, the sign included if there is one.
ALWAYS_INLINE vi32 unquantized(vu32 code, vu32 bits, bool is_signed) {
    const vi32 value = is_signed ? sign_extended(code, bits) : (vi32)(code & low_mask(bits)),
               sign = is_signed ? value >> 31 : (vi32){0}, magnitude = (value ^ sign) - sign,
               is_full = (magnitude >= (vi32)(low_mask(bits) >> (int)is_signed)) & (bits != 16),
               stretched = (2 * magnitude + 1) << (vi32)(16 - bits) >> 1 & (magnitude != 0);
    return (vi32_select(is_full, vi32_splat(UINT16_MAX >> (int)is_signed), stretched) ^ sign) -
           sign;
}

// Scaling by 31/32 keeps the bits below those of infinity.
ALWAYS_INLINE vu32 as_half(vi32 value, bool is_signed) {
    const vi32 sign = value >> 31;
    return (vu32)(is_signed ? ((value ^ sign) - sign) * 31 >> 5 | (sign & 0x8000)
                            : value * 31 >> 6);
}

// What a block says before it is applied to a texel.
typedef struct lane_blocks {
    vu32 words[TEXEL_WORDS], modes[TEXEL_WORDS];
    vi32 is_split, is_reserved;
} lane_blocks;

// A reserved mode is taken for another.
ALWAYS_INLINE void find_modes(lane_blocks *block) {
    const vu32 word = block->words[0];
    block->is_split = (word & 3) != 3;
    block->is_reserved = ~block->is_split & bit_is_set(word, 4);
    const vu32 number =
                   word & (((vu32)bit_is_set(word, 1) & 30) | 1) & ~((vu32)block->is_reserved & 16),
               offsets = number * (uint32_t)sizeof(bc6h_mode);
    words_gather((const uint8_t *)bc6h_modes, in_memory(&offsets), sizeof(bc6h_mode), block->modes);
}

// One channel of each lane's endpoints, in the second subset where `is_second`.
ALWAYS_INLINE void find_channel(const lane_blocks *block, vu32 strays, vi32 is_second, int channel,
                                bool is_signed, vi32 ends[2]) {
    const vu32 bits = byte_of_modes(block->modes, offsetof(bc6h_mode, base_bits)),
               other_bits = byte_of_modes(block->modes, offsetof(bc6h_mode, other_bits) + channel),
               other = bits_from(block->words, 35 + channel * FIELD_BITS),
               base = field(bits_from(block->words, 5 + channel * FIELD_BITS), 0, FIELD_BITS) |
                      high_bits_of_base(other >> other_bits, bits),
               origin = base & (vu32)(other_bits != bits);
    vu32 second[2];
    find_second_subset(block->words, strays, channel, second);
    ends[0] =
        unquantized(choose(is_second, origin + (vu32)sign_extended(second[0], other_bits), base),
                    bits, is_signed);
    ends[1] =
        unquantized(origin + (vu32)sign_extended(choose(is_second, second[1], other), other_bits),
                    bits, is_signed);
}

typedef struct lane_endpoints {
    vi32 ends[COLOURS][2];
} lane_endpoints;

ALWAYS_INLINE lane_endpoints find_endpoints(const lane_blocks *block, vi32 is_second,
                                            bool is_signed) {
    const vu32 strays =
        mask_bits(is_second) ? collect_strays(block->words, block->modes) : (vu32){0};
    lane_endpoints found;
    UNROLLED
    for (int c = 0; c < COLOURS; c++)
        find_channel(block, strays, is_second, c, is_signed, found.ends[c]);
    return found;
}

// Gives the second endpoint's weight, and the lanes that are in the second subset.
ALWAYS_INLINE vi32 weigh_texel(const lane_blocks *block, vu32 index, vi32 *is_second) {
    const vu32 subsets = 1 - (vu32)block->is_split, bits = 5 - subsets,
               start = 128 - BLOCK_TEXELS * bits + subsets,
               partition = field(bits_from(block->words, PARTITION_START), 0, PARTITION_BITS);
    const lane_subsets place = find_subsets(subsets, partition, index);
    *is_second = place.subset != 0;
    return (vi32)(find_weights(block->words, start, bits, index, &place) >> 16);
}

// Gives red and green, and then blue.
ALWAYS_INLINE void mix_endpoints(const lane_blocks *block, const lane_endpoints *own, vi32 weight,
                                 bool is_signed, vu32 texel[BLOCK_TEXEL_WORDS]) {
    vu32 halves[COLOURS];
    UNROLLED
    for (int c = 0; c < COLOURS; c++) {
        const vi32 *ends = own->ends[c];
        halves[c] = as_half(ends[0] + (((ends[1] - ends[0]) * weight + 32) >> 6), is_signed);
    }
    texel[0] = (halves[0] | halves[1] << 16) & ~(vu32)block->is_reserved;
    texel[1] = halves[2] & ~(vu32)block->is_reserved;
}

void texels_read_bc6h(const image_view *view, const texel_places *places, uint64_t wanted,
                      lanes *restrict texels) {
    const bool is_signed = view->format->format == SHALE_FORMAT_BC6H_SIGNED;
    lane_blocks blocks[BATCH_VECTORS];
    FOR_ACTIVE_VECTORS (v, wanted) { // on their own, so that the loads overlap
        words_gather(view->memory, &places->offsets.u32[v * VECTOR_LANES], 2 * HALF_BLOCK,
                     blocks[v].words);
        find_modes(&blocks[v]);
    }
    FOR_ACTIVE_VECTORS (v, wanted) {
        vi32 is_second;
        const vi32 weight = weigh_texel(&blocks[v], VU32(&places->in_block)[v], &is_second);
        const lane_endpoints own = find_endpoints(&blocks[v], is_second, is_signed);
        vu32 texel[TEXEL_WORDS];
        mix_endpoints(&blocks[v], &own, weight, is_signed, texel);
        words_to_batch(texels, v, 4 * BLOCK_TEXEL_WORDS, texel);
    }
}

// Lane n of `subsets` has the endpoints of subset n.
ALWAYS_INLINE lane_endpoints choose_subset(const lane_endpoints *subsets, vi32 is_second) {
    lane_endpoints chosen;
    UNROLLED
    for (int i = 0; i < 2 * COLOURS; i++) {
        const vi32 end = subsets->ends[i / 2][i % 2];
        chosen.ends[i / 2][i % 2] = vi32_select(is_second, vi32_splat(end[1]), vi32_splat(end[0]));
    }
    return chosen;
}

void block_decode_bc6h(const shale_format_info *format, const uint8_t *bytes, uint32_t *decoded) {
    const bool is_signed = format->format == SHALE_FORMAT_BC6H_SIGNED;
    lane_blocks block;
    splat_block(bytes, 2 * HALF_BLOCK, block.words);
    find_modes(&block);
    const lane_endpoints subsets =
        find_endpoints(&block, block.is_split & (vi32_lane_index() == 1), is_signed);
    for (int first = 0; first < BLOCK_TEXELS; first += VECTOR_LANES) {
        vi32 is_second;
        const vi32 weight = weigh_texel(&block, (vu32)vi32_lane_index() + first, &is_second);
        const lane_endpoints own = choose_subset(&subsets, is_second);
        vu32 texel[BLOCK_TEXEL_WORDS];
        mix_endpoints(&block, &own, weight, is_signed, texel);
        memcpy(&decoded[first], &texel[0], sizeof *texel);
        memcpy(&decoded[BLOCK_TEXELS + first], &texel[1], sizeof *texel);
    }
}
