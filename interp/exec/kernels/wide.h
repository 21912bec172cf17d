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
#define JOINED(x, pairs) \
    ((wide){.words = __builtin_shufflevector((x).low, (x).high, EACH_LANE(pairs))})

typedef vu64 wide_function(wide a, wide b, wide c);

ALWAYS_INLINE word_pairs apply_to_pairs(wide_function *compute, word_pairs a, word_pairs b,
                                        word_pairs c) {
    vu64 first = compute(JOINED(a, FIRST_PAIRS), JOINED(b, FIRST_PAIRS), JOINED(c, FIRST_PAIRS));
    vu64 second =
        compute(JOINED(a, SECOND_PAIRS), JOINED(b, SECOND_PAIRS), JOINED(c, SECOND_PAIRS));
    return (word_pairs){(vi32)GROUP_SHUFFLE(first, second, GROUP_EVEN),
                        (vi32)GROUP_SHUFFLE(first, second, GROUP_ODD)};
}
