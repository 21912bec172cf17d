// From estimates to correctly rounded results.
//
// An estimate is a double whose error is below some number of units in its last place. It rounds
// to the same float as the true value unless a midpoint between two floats lies that near, which
// its low 29 bits show. Those lanes, one in 10,000 or fewer, go to math/precise.c.
#pragma once

#include "math/kernels/doubles.h"
#include "math/math.h"

#define MATH_FUNCTION(id, name, operand_count) math_kernel KERNEL_NAME(math_##name);
#include "math/functions.def"
#undef MATH_FUNCTION
math_table_kernel KERNEL_NAME(math_pow_by_tables);
math_pair_kernel KERNEL_NAME(math_sin_and_cos);

// Only AVX2 gains. AVX-512 has tables in registers, and the others may lack a fused multiply-add.
#define HAS_POWER_TABLES (VECTOR_LANES == 8)

enum { FLOAT_UNIT = 1 << 29, FLOAT_MIDPOINT = FLOAT_UNIT / 2 }; // in a double's last place

// One group of a kernel's operands. A unary function has x as y too.
typedef struct group_operands {
    vf32 *out;
    const vf32 *x, *y;
    const vi32 *needed;
} group_operands;

ALWAYS_INLINE bool is_uniform(const lanes *y) {
    vi32 differences = {0};
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) {
        differences |= VI32(y)[i] ^ y->i32[0];
    }
    return !mask_bits(differences != 0);
}

// Stores `rounded`, after correcting the needed lanes of the mask `doubtful`.
void KERNEL_NAME(math_settle)(math_function function, const group_operands *group,
                              vf32 rounded[GROUP_VECTORS], const vi32 doubtful[GROUP_VECTORS]);

// The low word of each double. Taking them four at a time is quickest, but mixes the order.
#define LOW_WORD(lane) ((lane) / 4 * 4 + (lane) % 2 * 2 + (lane) % 4 / 2 * VECTOR_LANES)
#define LOW_WORD_OF_LANE(lane) \
    ((lane) % (VECTOR_LANES / 2) / 2 * 4 + (lane) / (VECTOR_LANES / 2) * 2 + (lane) % 2)

// At most 2 * error where a midpoint is within `error`. The lanes are in LOW_WORD's order.
ALWAYS_INLINE vi32 clearance(vf64 first, vf64 second, int32_t error) {
    vu32 low = (vu32)__builtin_shufflevector((vf32)first, (vf32)second, EACH_LANE(LOW_WORD));
    return (vi32)(low + (uint32_t)(FLOAT_MIDPOINT + error)) & (FLOAT_UNIT - 1);
}

// Arm's conversion flushes a value that would have rounded up to 2^-126, as does QEMU's x86. So
// the portable build rounds first, and need not mind ties: they are doubtful anyway.
ALWAYS_INLINE vf64 ready_to_narrow(vf64 estimate) {
#if defined(__AVX2__)
    return estimate;
#else
    return (vf64)(((vu64)estimate + FLOAT_MIDPOINT) & -(uint64_t)FLOAT_UNIT);
#endif
}

ALWAYS_INLINE void round_group(math_function function, group_operands group,
                               const vf64 estimates[GROUP_PARTS], int32_t error) {
    vf32 rounded[GROUP_VECTORS];
    vi32 clearances[GROUP_VECTORS], least = {0};
    EACH_VECTOR (i) {
        vf64 first = estimates[2 * i], second = estimates[2 * i + 1];
        rounded[i] = narrow_vector(ready_to_narrow(first), ready_to_narrow(second));
        clearances[i] = clearance(first, second, error);
        least = i ? vi32_min(least, clearances[i]) : clearances[i];
    }
    if (UNLIKELY(mask_bits(least <= 2 * error))) {
        // Copies, so that the usual path can keep the originals in registers.
        group_operands operands = group;
        vf32 results[GROUP_VECTORS];
        vi32 doubtful[GROUP_VECTORS];
        EACH_VECTOR (i) {
            results[i] = rounded[i];
            doubtful[i] = VECTOR_PERMUTE(clearances[i], LOW_WORD_OF_LANE) <= 2 * error;
        }
        KERNEL_NAME(math_settle)(function, &operands, results, doubtful);
        return;
    }
    EACH_VECTOR (i)
        group.out[i] = rounded[i];
}

// Defines a kernel from estimator(estimates, group). `error` bounds the estimates' error in units
// of their last place: 2^53 times the relative error is always enough.
#define ESTIMATING_KERNEL(symbol, function, estimator, second, error)                         \
    void symbol(lanes *out, const lanes *x, const lanes *y, const lanes *needed) {            \
        (void)y;                                                                              \
        for (int first = 0; first < BATCH_VECTORS; first += GROUP_VECTORS) {                  \
            group_operands group = {VF32(out) + first, VF32(x) + first, VF32(second) + first, \
                                    VI32(needed) + first};                                    \
            vf64 estimates[GROUP_PARTS];                                                      \
            estimator(estimates, group);                                                      \
            round_group(function, group, estimates, error);                                   \
        }                                                                                     \
    }

#define UNARY_KERNEL(name, function, error) \
    ESTIMATING_KERNEL(KERNEL_NAME(math_##name), function, estimate_##name, x, error)
