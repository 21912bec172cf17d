// The rows of wide_ops.def as functions on vectors, such as compute_dadd. The caller sets the float
// mode. The only library functions here are those whose results IEEE 754 fixes.
#pragma once

#include "base/half.h"
#include "math/kernels/doubles.h"
#include "math/wide.h"

enum { WIDE_LANES = VECTOR_LANES / 2 };

typedef union wide {
    vu64 u;
    vi64 i;
    vf64 d;
    vi32 words;
} wide;

ALWAYS_INLINE vu64 choose(vi64 mask, vu64 yes, vu64 no) {
    return (vu64)vf64_select(mask, (vf64)yes, (vf64)no);
}

ALWAYS_INLINE vi64 is_nan(vf64 x) {
    return x != x; // NOLINT(misc-redundant-expression)
}

ALWAYS_INLINE vf64 canonical_double(vf64 x) {
    return vf64_select(is_nan(x), (vf64)((vu64){0} + 0x7FF8000000000000u), x);
}

ALWAYS_INLINE vf64 double_min(vf64 a, vf64 b) {
    vf64 lesser = vf64_select((a < b) | is_nan(b), a, b);
    return (vf64)((vi64)lesser | ((a == b) & (vi64)a));
}

ALWAYS_INLINE vf64 sum_to_odd(vf64 a, vf64 b) {
    vf64 sum = a + b, b_part = sum - a, lost = (a - (sum - b_part)) + (b - b_part);
    // Where the sum is not finite, `lost` is NaN.
    vi64 is_inexact = (lost < 0) | (lost > 0), is_too_large = is_inexact & ((lost > 0) ^ (sum > 0));
    return (vf64)(((vu64)sum + (vu64)is_too_large) | ((vu64)is_inexact & 1));
}

// An integer as an exact sum. Each word goes into the fraction of a power of two.
typedef struct integer_parts {
    vf64 high, low;
} integer_parts;

ALWAYS_INLINE integer_parts parts_of_integer(vu64 x, bool is_signed) {
    uint64_t bias = (uint64_t)is_signed << 31;
    vf64 high = (vf64)((x >> 32) ^ (double_bits(0x1p84) | bias));
    return (integer_parts){high - (0x1p84 + 0x1p52 + (double)bias * 0x1p32),
                           (vf64)((x & UINT32_MAX) | double_bits(0x1p52))};
}

ALWAYS_INLINE vf64 double_from_integer(vu64 x, bool is_signed) {
    integer_parts parts = parts_of_integer(x, is_signed);
    return parts.high + parts.low;
}

#if defined(__AVX512F__)
#define WHOLE(x, mode, function) _mm512_roundscale_pd(x, (mode) | _MM_FROUND_NO_EXC)
#elif defined(__AVX2__)
#define WHOLE(x, mode, function) _mm256_round_pd(x, (mode) | _MM_FROUND_NO_EXC)
#else
#define WHOLE(x, mode, function) ((vf64){function((x)[0]), function((x)[1])})
#endif

ALWAYS_INLINE vf64 fused_multiply_add(vf64 a, vf64 b, vf64 c) {
#if HAS_FUSED_MULTIPLY_ADD
    return vf64_multiply_add(a, b, c);
#else
    return (vf64){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#endif
}

// Toward zero, saturating, and NaN gives 0.
ALWAYS_INLINE vu64 double_to_word(vf64 x, double lowest, double highest) {
    vf64 whole = WHOLE(vf64_clamp(x, lowest, highest), _MM_FROUND_TO_ZERO, trunc);
    return (vu64)(whole + ROUNDING_SHIFT) & (vu64)~is_nan(x) & UINT32_MAX;
}

// Likewise. `beyond` is the power of two above the highest result, whose bits are those inverted.
ALWAYS_INLINE vu64 double_to_long(vf64 x, double lowest, double beyond) {
    vf64 whole = WHOLE(vf64_clamp(x, lowest, beyond), _MM_FROUND_TO_ZERO, trunc);
    vf64 high = WHOLE(whole * 0x1p-32, _MM_FROUND_TO_NEG_INF, floor), low = whole - high * 0x1p32;
    vu64 bits = (vu64)(high + ROUNDING_SHIFT) << 32 | ((vu64)(low + ROUNDING_SHIFT) & UINT32_MAX);
    return (bits ^ (vu64)(x >= beyond)) & (vu64)~is_nan(x);
}

typedef float half_of_floats __attribute__((vector_size(sizeof(vf32) / 2)));
typedef uint32_t half_of_words __attribute__((vector_size(sizeof(vf32) / 2)));

ALWAYS_INLINE vf64 widen_float(wide x) {
    half_of_words bits = __builtin_convertvector((vu64)vf32_flush((vf32)x.words), half_of_words);
    return __builtin_convertvector((half_of_floats)bits, vf64);
}

// What is below `least` becomes zero.
ALWAYS_INLINE vu64 narrow_to_float(vf64 x, double least) {
    x = (vf64)((vi64)x & (~(vf64_abs(x) < least) | INT64_MIN));
    half_of_floats floats = __builtin_convertvector(x, half_of_floats);
    return (vu64)vf32_canonical((vf32) __builtin_convertvector((half_of_words)floats, vu64));
}

ALWAYS_INLINE vu64 float_from_integer(vu64 x, bool is_signed) {
    integer_parts parts = parts_of_integer(x, is_signed);
    half_of_floats floats =
        __builtin_convertvector(sum_to_odd(parts.high, parts.low), half_of_floats);
    return __builtin_convertvector((half_of_words)floats, vu64);
}

// The rest are rare, and few processors have vector instructions for them.
typedef uint64_t lane_function(uint64_t a, uint64_t b);

ALWAYS_INLINE vu64 by_lane(lane_function *function, wide a, wide b) {
    vu64 results = {0};
    UNROLLED
    for (int lane = 0; lane < WIDE_LANES; lane++)
        results[lane] = function(a.u[lane], b.u[lane]);
    return results;
}

#define LANE_FUNCTION(name, ...)                                              \
    static inline uint64_t name##_of_lane(uint64_t a_bits, uint64_t b_bits) { \
        __attribute__((unused)) union {                                       \
            uint64_t u;                                                       \
            int64_t i;                                                        \
            double d;                                                         \
        } a = {a_bits}, b = {b_bits};                                         \
        return (uint64_t)(__VA_ARGS__);                                       \
    }
#define BY_LANE(name) by_lane(name##_of_lane, a, b)

LANE_FUNCTION(ldexp, double_bits(ldexp(a.d, (int)MAX(MIN(b.i, 4096), -4096))))
LANE_FUNCTION(d2h, half_from_double(a.d))
LANE_FUNCTION(umulhi, (__uint128_t)a.u *b.u >> 64)
LANE_FUNCTION(udiv, b.u ? a.u / b.u : UINT64_MAX)
LANE_FUNCTION(urem, b.u ? a.u % b.u : UINT64_MAX)
LANE_FUNCTION(sdiv, b.i == 0 ? UINT64_MAX : b.i == -1 ? -a.u : (uint64_t)(a.i / b.i))
LANE_FUNCTION(srem, b.i == 0 ? UINT64_MAX : b.i == -1 ? 0 : (uint64_t)(a.i % b.i))

#define WIDE(name, operand_count, value, encoding)                            \
    ALWAYS_INLINE vu64 compute_##name(wide a, __attribute__((unused)) wide b, \
                                      __attribute__((unused)) wide c) {       \
        return (vu64)(value);                                                 \
    }
#include "math/wide_ops.def"
#undef WIDE
