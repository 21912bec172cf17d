// What BC6H and BC7 share where each lane has a texel: its subset, and its weight there.
#pragma once

#include "image/bptc.h"
#include "image/kernels/block.h"

ALWAYS_INLINE vu32 low_mask(vu32 count) {
    return (((vu32){0} + 1) << count) - 1;
}

// Of numbers below 2^15.
ALWAYS_INLINE vu32 small_product(vu32 a, vu32 b) {
    return (vu32)((vu16)a * (vu16)b);
}

// The block's bits from `position` on, which matters only if it is in words `first` to `last`.
ALWAYS_INLINE vu32 bits_at(const vu32 words[TEXEL_WORDS], vu32 position, int first, int last) {
    vu32 low = words[first], high = words[first + 1];
    UNROLLED
    for (int w = first + 1; w <= last; w++) {
        const vi32 is_later = (vi32)position > 32 * w - 1;
        low = choose(is_later, words[w], low);
        high = choose(is_later, words[MIN(w + 1, TEXEL_WORDS - 1)], high);
    }
    return low >> position % 32 | high << 1 << ~position % 32;
}

// A texel's place in its partition.
typedef struct lane_subsets {
    vu32 subset;
    vu32 anchors_before, is_anchor; // the second is 0 or 1
} lane_subsets;

ALWAYS_INLINE lane_subsets find_subsets(vu32 subsets, vu32 partition, vu32 index) {
    lane_subsets found = {{0}, vu32_min(index, (vu32){0} + 1), (vu32)(index == 0) & 1};
    const vi32 is_split = (vi32)subsets > 1;
    if (!mask_bits(is_split))
        return found;
    vu32 words[TEXEL_WORDS], offsets = (partition + ((vu32)(subsets == 3) & PARTITIONS)) *
                                       (uint32_t)sizeof(bptc_partition);
    words_gather((const uint8_t *)bptc_partitions, in_memory(&offsets), sizeof(bptc_partition),
                 words);
    found.subset = words[0] >> (index + index) & 3 & (vu32)is_split;
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const vi32 anchor = (vi32)(words[1] >> 16 * i & 0xFFFF);
        found.anchors_before -= (vu32)(is_split & ((vi32)index > anchor));
        found.is_anchor -= (vu32)(is_split & ((vi32)index == anchor));
    }
    return found;
}

// Of the first and the second endpoint, out of 64, as the halves of a word. The indices start at
// `start`.
ALWAYS_INLINE vu32 find_weights(const vu32 words[TEXEL_WORDS], vu32 start, vu32 bits, vu32 index,
                                const lane_subsets *place) {
    const vu32 largest = low_mask(bits),
               position = start + small_product(index, bits) - place->anchors_before,
               code = bits_at(words, position, 1, 3) & largest >> place->is_anchor;
    const vu32 weight =
        (vu32)vi32_rounded(vf32_from_i32((vi32)code * 64) / vf32_from_i32((vi32)largest));
    return (64 - weight) | weight << 16;
}
