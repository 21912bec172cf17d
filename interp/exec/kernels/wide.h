// 64-bit values between registers, which keep their low and high words apart, and the vectors
// that wide_ops.def computes on.
#pragma once

#include "interp/exec/kernels/calls.h"
#include "math/kernels/wide_operations.h"

typedef struct word_pairs {
    vi32 low, high;
} word_pairs;

// The lanes come out of order, and go back into order.
#define FIRST_PAIRS(i) GROUP_PICK(i, (i) % 2, (i) % 4 / 2)
#define SECOND_PAIRS(i) (FIRST_PAIRS(i) + 2)

typedef struct joined_pairs {
    wide first, second;
} joined_pairs;

ALWAYS_INLINE joined_pairs join_words(word_pairs x) {
    return (joined_pairs){
        {.words = __builtin_shufflevector(x.low, x.high, EACH_LANE(FIRST_PAIRS))},
        {.words = __builtin_shufflevector(x.low, x.high, EACH_LANE(SECOND_PAIRS))}};
}

ALWAYS_INLINE word_pairs split_words(joined_pairs x) {
    return (word_pairs){(vi32)GROUP_SHUFFLE(x.first.u, x.second.u, GROUP_EVEN),
                        (vi32)GROUP_SHUFFLE(x.first.u, x.second.u, GROUP_ODD)};
}

typedef vu64 wide_function(wide a, wide b, wide c);

ALWAYS_INLINE joined_pairs apply_to_joined(wide_function *compute, joined_pairs a, joined_pairs b,
                                           joined_pairs c) {
    return (joined_pairs){{compute(a.first, b.first, c.first)},
                          {compute(a.second, b.second, c.second)}};
}

ALWAYS_INLINE word_pairs apply_to_pairs(wide_function *compute, word_pairs a, word_pairs b,
                                        word_pairs c) {
    return split_words(apply_to_joined(compute, join_words(a), join_words(b), join_words(c)));
}
