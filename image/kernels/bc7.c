// BC7, a texel in each lane, for reads that would use little of a decoded block. Each lane has its
// own mode, so it finds its fields by arithmetic where bptc.c reads them in turn.
#include "image/kernels/bptc.h"

#include <stddef.h>

// A bc7_mode for each lane.
typedef struct lane_modes {
    vu32 number, subsets, partition_bits, rotation_bits, selection_bits;
    vu32 colour_bits, alpha_bits, low_bit;
    vu32 index_bits, second_index_bits;
} lane_modes;

// The member at `offset` of each mode becomes a hexadecimal digit of one constant.
ALWAYS_INLINE vu32 member_of_modes(vu32 number, size_t offset) {
    uint32_t digits = 0;
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(bc7_modes); i++)
        digits |= (uint32_t)((const uint8_t *)&bc7_modes[i])[offset] << 4 * i;
    return ((vu32){0} + digits) >> 4 * number & 0xF;
}

// A mode's number is that of the lowest bit that is set. The reserved one is taken for another.
ALWAYS_INLINE lane_modes find_modes(vu32 word) {
    const vu32 number = (((vu32)vf32_from_i32((vi32)(word & -word & 0xFF)) >> 23) - 127) % 8;
#define MEMBER(name) .name = member_of_modes(number, offsetof(bc7_mode, name))
    return (lane_modes){.number = number,
                        MEMBER(subsets),
                        MEMBER(partition_bits),
                        MEMBER(rotation_bits),
                        MEMBER(selection_bits),
                        MEMBER(colour_bits),
                        MEMBER(alpha_bits),
                        MEMBER(low_bit),
                        MEMBER(index_bits),
                        MEMBER(second_index_bits)};
#undef MEMBER
}

// `pair` starts with two endpoints of `bits` each. `extra` is 1 if they have the low bits in the
// halves of `lowest`.
ALWAYS_INLINE vu32 interpolate(vu32 pair, vu32 bits, vu32 extra, vu32 lowest, vu32 weights) {
    const vu32 mask = low_mask(bits), width = bits + extra;
    vu32 ends = (((pair & mask) | (pair >> bits & mask) << 16) << extra | lowest) << (8 - width);
    ends |= ends >> width & 0x00FF00FF;
    return (vu32)(dot_halves(ends, weights) + 32) >> 6;
}

// The weights of the colours, and of alpha. The indices end the block.
ALWAYS_INLINE void weigh_channels(const vu32 words[TEXEL_WORDS], const lane_modes *mode, vu32 index,
                                  const lane_subsets *place, vi32 are_swapped, vu32 weights[2]) {
    const vi32 has_second = mode->second_index_bits != 0;
    const vu32 second_start = 128 - BLOCK_TEXELS * mode->second_index_bits - (vu32)has_second;
    const vu32 first =
        find_weights(words, second_start - BLOCK_TEXELS * mode->index_bits + mode->subsets,
                     mode->index_bits, index, place);
    weights[0] = weights[1] = first;
    if (!mask_bits(has_second))
        return;
    const vu32 second = find_weights(
        words, second_start, vu32_max(mode->second_index_bits, (vu32){0} + 1), index, place);
    weights[0] = choose(are_swapped, second, first);
    weights[1] = choose(has_second & ~are_swapped, second, first);
}

// The endpoints begin at `start`: all the reds, greens, blues and alphas, and then the low bits.
ALWAYS_INLINE vu32 mix_endpoints(const vu32 words[TEXEL_WORDS], const lane_modes *mode, vu32 start,
                                 vu32 subset, const vu32 weights[2]) {
    const vu32 endpoints = 2 * mode->subsets, own = 2 * subset,
               span = small_product(endpoints, mode->colour_bits), alphas = start + 3 * span,
               red = start + small_product(own, mode->colour_bits);
    const vi32 is_shared = mode->low_bit == EACH_SUBSET;
    const vu32 extra = vu32_min(mode->low_bit, (vu32){0} + 1),
               low = bits_at(words,
                             alphas + small_product(endpoints, mode->alpha_bits) +
                                 choose(is_shared, subset, own),
                             1, 3),
               lowest = (low & extra) | (choose(is_shared, low, low >> 1) & extra) << 16;
    const vu32 alpha =
        interpolate(bits_at(words, alphas + small_product(own, mode->alpha_bits), 1, 2),
                    mode->alpha_bits, extra, lowest, weights[1]);
    vu32 texel = (alpha | (vu32)(mode->alpha_bits == 0)) << 8 * ALPHA_CHANNEL;
    UNROLLED
    for (int c = 0; c < ALPHA_CHANNEL; c++)
        texel |= interpolate(bits_at(words, red + (uint32_t)c * span, 0, c), mode->colour_bits,
                             extra, lowest, weights[0])
                 << 8 * c;
    return texel;
}

ALWAYS_INLINE vu32 decode_texel(const vu32 words[TEXEL_WORDS], vu32 index) {
    const lane_modes mode = find_modes(words[0]);
    // No mode has both a partition and a rotation.
    const vu32 head = words[0] >> 1 >> mode.number, rotation = head & low_mask(mode.rotation_bits),
               start =
                   mode.number + 1 + mode.partition_bits + mode.rotation_bits + mode.selection_bits;
    const lane_subsets place =
        find_subsets(mode.subsets, head & low_mask(mode.partition_bits), index);
    vu32 weights[2];
    weigh_channels(words, &mode, index, &place,
                   (head >> mode.rotation_bits & mode.selection_bits) != 0, weights);
    const vu32 texel = mix_endpoints(words, &mode, start, place.subset, weights);
    // It exchanges alpha with one of the colours, or with itself.
    const vu32 shift = 8 * (rotation + 3) % 32, difference = (texel >> shift ^ texel >> 24) & 0xFF;
    return (texel ^ difference << shift ^ difference << 24) & (vu32)((words[0] & 0xFF) != 0);
}

void texels_read_bc7(const image_view *view, const texel_places *places, uint64_t wanted,
                     lanes *restrict texels) {
    FOR_ACTIVE_VECTORS (v, wanted) {
        vu32 words[TEXEL_WORDS];
        words_gather(view->memory, &places->offsets.u32[v * VECTOR_LANES], 2 * HALF_BLOCK, words);
        VU32(texels)[v] = decode_texel(words, VU32(&places->in_block)[v]);
    }
}
