// ETC2 and EAC, as the Khronos Data Format Specification defines them, a texel in each lane.
//
// Each half of a block is a big-endian number, whose texels go column by column. Every pattern of
// bits is valid. `words` are half of each lane's block as it lies in memory, and `index` is its
// texel's there, row by row. A colour has a byte for each channel.
#include "image/kernels/block.h"

typedef uint8_t vu8 __attribute__((vector_size(sizeof(vu32))));
typedef int16_t vi16 __attribute__((vector_size(sizeof(vu32))));

#define IN_RGB(byte) ((byte)*0x010101)
#define OPAQUE 0xFF000000

ALWAYS_INLINE vu32 big_endian(vu32 word) {
#define REVERSED(lane) 4 * (lane) + 3, 4 * (lane) + 2, 4 * (lane) + 1, 4 * (lane)
    return (vu32)VECTOR_PERMUTE((vu8)word, REVERSED);
#undef REVERSED
}

ALWAYS_INLINE vu32 transposed(vu32 index) {
    return index % BLOCK_EXTENT * BLOCK_EXTENT + index / BLOCK_EXTENT;
}

ALWAYS_INLINE vu32 look_up(const int32_t table[16], vu32 index) {
    return (vu32)level_lookup(table, (vi32)index);
}

// ---- ETC2

// The two bits of a texel's choice among four colours, as masks.
typedef struct choice {
    vi32 low, high;
} choice;

// Every mode but the planar one adds a step to a colour, or subtracts it.
typedef struct paint {
    vu32 base, step;
    vi32 subtracts;
} paint;

ALWAYS_INLINE vu32 apply_paint(paint with) {
    const vu8 base = (vu8)(with.base ^ (vu32)with.subtracts), sum = base + (vu8)with.step;
    return (vu32)(sum | (vu8)(sum < base)) ^ (vu32)with.subtracts;
}

// Each channel of the differential mode's second colour, plus 32.
ALWAYS_INLINE vu32 moved_codes(vu32 word) {
    return (word >> 3 & IN_RGB(31)) + ((word & IN_RGB(7)) ^ IN_RGB(4)) + IN_RGB(32 - 4);
}

// The individual and differential modes, which ETC1 has too. Each half of the block has a colour.
ALWAYS_INLINE paint modified_paint(vu32 word, vu32 index, choice chosen, vi32 is_differential,
                                   vi32 is_opaque) {
    static const int32_t modifiers[16] = {IN_RGB(2),  IN_RGB(5),  IN_RGB(9),   IN_RGB(13),
                                          IN_RGB(18), IN_RGB(24), IN_RGB(33),  IN_RGB(47),
                                          IN_RGB(8),  IN_RGB(17), IN_RGB(29),  IN_RGB(42),
                                          IN_RGB(60), IN_RGB(80), IN_RGB(106), IN_RGB(183)};
    const vi32 is_second = bit_is_set(choose(bit_is_set(word, 24), index, index << 2), 3);
    const vu32 four = choose(is_second, word, word >> 4) & IN_RGB(15),
               five = choose(is_second, moved_codes(word), word >> 3) & IN_RGB(31),
               row = choose(is_second, word >> 26, word >> 29) & 7;
    return (paint){choose(is_differential, five << 3 | (five >> 2 & IN_RGB(7)), four << 4 | four),
                   look_up(modifiers, row | ((vu32)chosen.low & 8)) &
                       (vu32)(is_opaque | chosen.low),
                   chosen.high};
}

// The T mode, or else the H mode. Their colours have 12 bits, with red at the top.
ALWAYS_INLINE paint distant_paint(vu32 high, choice chosen, vi32 is_t) {
    static const int32_t distances[16] = {IN_RGB(3),  IN_RGB(6),  IN_RGB(11), IN_RGB(16),
                                          IN_RGB(23), IN_RGB(32), IN_RGB(41), IN_RGB(64)};
    const vu32 lone = field(high, 27, 2) << 10 | field(high, 16, 10), middle = field(high, 4, 12),
               first = field(high, 24, 7) << 5 | field(high, 19, 2) << 3 | field(high, 15, 3),
               second = field(high, 3, 12);
    const vu32 rgb = choose(is_t, choose(chosen.low | chosen.high, middle, lone),
                            choose(chosen.high, second, first)),
               four = rgb >> 8 | (rgb << 4 & 0xF00) | (rgb << 16 & 0xF0000),
               row =
                   choose(is_t, field(high, 2, 2) << 1 | (high & 1),
                          (high & 4) | (high & 1) << 1 | ((vu32)((vi32)first >= (vi32)second) & 1));
    return (paint){four << 4 | four, look_up(distances, row) & (vu32)(chosen.low | ~is_t),
                   chosen.low & (chosen.high | ~is_t)};
}

ALWAYS_INLINE vu32 byte_of_quarters(vi16 quarters) {
    const vi16 value = (quarters + 2) >> 2;
    return (vu32)(((value & ~(value >> 15)) | (value > UINT8_MAX)) & UINT8_MAX);
}

// A plane through three colours of 6, 7 and 6 bits. Red and blue are the halves of one word.
ALWAYS_INLINE vu32 planar_colour(vu32 high, vu32 low, vu32 index) {
    const vu32 x = index % BLOCK_EXTENT, y = index / BLOCK_EXTENT, weights[3] = {4 - x - y, x, y},
               corners[3] = {field(high, 24, 7) << 12 | field(high, 16, 7) << 5 |
                                 field(high, 11, 2) << 3 | field(high, 7, 3),
                             field(high, 2, 5) << 14 | (high & 1) << 13 | low >> 19,
                             field(low, 0, 19)};
    vi16 reds_and_blues = {0}, greens = {0};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const vi16 weight = (vi16)((weights[i] & 0xFFFF) | weights[i] << 16),
                   six = (vi16)(corners[i] >> 13 | field(corners[i], 0, 6) << 16),
                   seven = (vi16)field(corners[i], 6, 7);
        reds_and_blues += (six << 2 | six >> 4) * weight;
        greens += (seven << 1 | seven >> 6) * weight;
    }
    return byte_of_quarters(reds_and_blues) | byte_of_quarters(greens) << 8;
}

// The bit that chooses the differential mode is, with punch-through alpha, that of an opaque block.
// A difference that overflows chooses another mode: T in red, H in green, and planar in blue.
ALWAYS_INLINE vu32 etc_colour(const vu32 words[2], vu32 index, bool punches_through) {
    const vi32 flag = bit_is_set(words[0], 25), punches = vi32_splat(-punches_through),
               is_differential = flag | punches, is_opaque = flag | ~punches;
    const vu32 choices = words[1] >> (transposed(index) ^ 8),
               overflows = ~moved_codes(words[0]) & (vu32)is_differential;
    const choice chosen = {bit_is_set(choices, 16), bit_is_set(choices, 0)};
    const vi32 is_t = bit_is_set(overflows, 5), is_distant = is_t | bit_is_set(overflows, 8 + 5),
               is_planar = bit_is_set(overflows, 16 + 5) & ~is_distant;
    vu32 colour = apply_paint(modified_paint(words[0], index, chosen, is_differential, is_opaque));
    if (mask_bits(is_distant))
        colour = choose(is_distant, apply_paint(distant_paint(big_endian(words[0]), chosen, is_t)),
                        colour);
    if (mask_bits(is_planar))
        colour = choose(is_planar, planar_colour(big_endian(words[0]), big_endian(words[1]), index),
                        colour);
    return (colour | OPAQUE) & (vu32)(is_opaque | is_planar | chosen.low | ~chosen.high);
}

// ---- EAC

ALWAYS_INLINE vi32 eac_modifier(const vu32 words[2], vu32 index) {
    // Choices 4 to 7 add these. Choices 0 to 3 subtract one more.
#define ROW(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
    static const int32_t modifiers[16] = {
        ROW(2, 5, 8, 14), ROW(2, 6, 9, 12), ROW(1, 4, 7, 12), ROW(1, 3, 5, 12),
        ROW(2, 5, 7, 11), ROW(2, 6, 8, 10), ROW(3, 6, 7, 10), ROW(2, 4, 7, 10),
        ROW(1, 5, 7, 9),  ROW(1, 4, 7, 9),  ROW(1, 3, 7, 9),  ROW(1, 4, 6, 9),
        ROW(2, 3, 6, 9),  ROW(0, 1, 2, 9),  ROW(3, 5, 7, 8),  ROW(2, 4, 6, 8)};
#undef ROW
    const vu32 place = transposed(index), low = big_endian(words[1]),
               eight = choose(bit_is_set(place, 3), low, big_endian(words[0]) << 8 | low >> 24),
               chosen = eight >> ~place % 8 * 3,
               size = look_up(modifiers, field(words[0], 8, 4)) >> chosen % 4 * 8 & 0xFF;
    return (vi32)size ^ ~bit_is_set(chosen, 2);
}

// An 11-bit value becomes a 16-bit code by repeating its bits.
ALWAYS_INLINE vu32 eac_code(const vu32 words[2], vu32 index, shale_channel channel) {
    const vi32 base = (vi32)field(words[0], 0, 8);
    const vu32 multiplier = field(words[0], 12, 4), modifier = (vu32)eac_modifier(words, index);
    if (channel.bits == 8)
        return (vu32)vi32_clamp(base + dot_halves(modifier, multiplier), (vi32){0},
                                vi32_splat(UINT8_MAX));
    const vi32 step = dot_halves(modifier, 8 * multiplier - (vu32)(multiplier == 0));
    if (channel.type == SHALE_CHANNEL_UNORM) {
        const vi32 value = vi32_clamp(8 * base + 4 + step, (vi32){0}, vi32_splat(2047));
        return (vu32)(value << 5 | value >> 6);
    }
    const vi32 start = vi32_max((vi32)(words[0] << 24) >> 24, vi32_splat(-INT8_MAX)),
               value = vi32_clamp(8 * start + step, vi32_splat(-1023), vi32_splat(1023));
    return (vu32)(value * 32 + value / 32) & 0xFFFF;
}

// ---- Formats

// `words` are the whole block.
ALWAYS_INLINE vu32 etc_texel(const shale_format_info *format, const vu32 *words, vu32 index,
                             bool is_half) {
    if (format->channel_count <= 2) {
        const shale_channel channel = {.type = format->channels[0].type, .bits = 16};
        const vu32 red = eac_code(words, index, channel);
        return is_half ? red : red | eac_code(&words[2], index, channel) << 16;
    }
    if (is_half)
        return etc_colour(words, index, format->channel_count == TEXEL_CHANNELS);
    return (etc_colour(&words[2], index, false) & ~OPAQUE) |
           eac_code(words, index, (shale_channel){.bits = 8}) << 8 * ALPHA_CHANNEL;
}

ALWAYS_INLINE void read_sized(const image_view *view, const texel_places *places, uint64_t wanted,
                              uint32_t bytes, vu32 *restrict texels) {
    FOR_ACTIVE_VECTORS (v, wanted) {
        vu32 words[TEXEL_WORDS];
        words_gather(view->memory, &places->offsets.u32[v * VECTOR_LANES], bytes, words);
        texels[v] = etc_texel(view->format, words, VU32(&places->in_block)[v], bytes == HALF_BLOCK);
    }
}

void texels_read_etc(const image_view *view, const texel_places *places, uint64_t wanted,
                     lanes *texels) {
    if (view->format->bytes == HALF_BLOCK)
        read_sized(view, places, wanted, HALF_BLOCK, VU32(texels));
    else
        read_sized(view, places, wanted, 2 * HALF_BLOCK, VU32(texels));
}

ALWAYS_INLINE void decode_sized(const shale_format_info *format, const uint8_t *block,
                                uint32_t bytes, uint32_t *restrict decoded) {
    vu32 words[TEXEL_WORDS];
    splat_block(block, bytes, words);
    UNROLLED
    for (int first = 0; first < BLOCK_TEXELS; first += VECTOR_LANES) {
        const vu32 texels =
            etc_texel(format, words, (vu32)vi32_lane_index() + first, bytes == HALF_BLOCK);
        memcpy(&decoded[first], &texels, sizeof texels);
    }
}

void block_decode_etc(const shale_format_info *format, const uint8_t *block, uint32_t *decoded) {
    if (format->bytes == HALF_BLOCK)
        decode_sized(format, block, HALF_BLOCK, decoded);
    else
        decode_sized(format, block, 2 * HALF_BLOCK, decoded);
}
