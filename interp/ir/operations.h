// The rows of ops.def as functions on vectors, such as compute_fadd, and the functions that they
// use beyond those of vector.h.
#pragma once

#include "image/kernels/half.h"
#include "interp/ir/quads.h"
#include "math/kernels/doubles.h"

typedef double lane_doubles __attribute__((vector_size(8 * VECTOR_LANES)));
typedef uint64_t lane_longs __attribute__((vector_size(8 * VECTOR_LANES)));

ALWAYS_INLINE vf32 fraction(vf32 x) {
    // In this order a NaN passes through.
    return vf32_at_most(vf32_splat(0x1.fffffep-1f), x - vf32_floor(x));
}

ALWAYS_INLINE vf32 smooth_step(vf32 x) {
    vf32 t = vf32_saturate(x);
    return vf32_mul(t, t) * (3 - 2 * t);
}

ALWAYS_INLINE vi32 float_to_int(vf32 x) {
#if defined(__x86_64__)
    // Whatever does not fit gives INT32_MIN.
    return (vi32_truncated(x) ^ (x >= 0x1p31f)) & ~vf32_is_nan(x);
#else
    return vi32_truncated(x);
#endif
}

ALWAYS_INLINE vi32 float_to_uint(vf32 x) {
    x = vf32_at_least(x, vf32_splat(0));
#if defined(__AVX512F__)
    return (vi32)_mm512_cvttps_epu32(x);
#else
    vi32 high = vi32_truncated(x - 0x1p31f) ^ INT32_MIN;
    return vi32_select(x >= 0x1p31f, high, vi32_truncated(x)) | (x >= 0x1p32f);
#endif
}

// SSE2 shifts only by one count for all lanes, and compilers miss that a scalar operand is one.
#define SHIFT_BY_B(x, direction) \
    (VECTOR_LANES == 4 && b_is_scalar ? (x)direction(b[0] & 31) : (x)direction(b & 31))

#define UNLESS_NAN(extreme, a, b) extreme(a, vf32_if_nan(b, a))

#define QUAD_DIFFERENCE(x, mask, to, from)                                                      \
    ((vi32)(VECTOR_PERMUTE(x, to) - VECTOR_PERMUTE(x, from)) & (vi32)VECTOR_PERMUTE(mask, to) & \
     (vi32)VECTOR_PERMUTE(mask, from))

// Of the low words. The half that is added to a keeps the quotient further from a whole number than
// doubles can err. With one divisor for all lanes, the reciprocal is computed once.
ALWAYS_INLINE vu64 low_quotient(vu64 a, vu64 b) {
    vf64 dividend = (vf64)((a & UINT32_MAX) | double_bits(0x1p52)) - (0x1p52 - 0.5);
    vf64 divisor = (vf64)((b & UINT32_MAX) | double_bits(0x1p52)) - 0x1p52;
    return (vu64)((dividend * (1 / divisor) - 0.5) + ROUNDING_SHIFT) & UINT32_MAX;
}

ALWAYS_INLINE vu32 unsigned_quotient(vu32 a, vu32 b) {
    vu64 even = low_quotient((vu64)a, (vu64)b), odd = low_quotient((vu64)a >> 32, (vu64)b >> 32);
    return (vu32)(even | odd << 32) | (vu32)(b == 0);
}

ALWAYS_INLINE vu32 signed_quotient(vu32 a, vu32 b) {
    vu32 a_sign = (vu32)((vi32)a >> 31), b_sign = (vu32)((vi32)b >> 31), sign = a_sign ^ b_sign;
    vu32 size = unsigned_quotient((a ^ a_sign) - a_sign, (b ^ b_sign) - b_sign);
    return ((size ^ sign) - sign) | (vu32)(b == 0);
}

#define HIGH_WORD_OF_LANE(i) ((i) % 2 ? VECTOR_LANES + (i) : (i) + 1)
#define ODD_OF_PAIR(i) ((i) | 1)

ALWAYS_INLINE vu32 high_product(vu32 a, vu32 b) {
#if defined(__x86_64__) // which multiplies the even lanes
    vu32 even = (vu32)X86(mul_epu32)((x86_int)a, (x86_int)b);
    vu32 odd = (vu32)X86(mul_epu32)((x86_int)VECTOR_PERMUTE(a, ODD_OF_PAIR),
                                    (x86_int)VECTOR_PERMUTE(b, ODD_OF_PAIR));
    return __builtin_shufflevector(even, odd, EACH_LANE(HIGH_WORD_OF_LANE));
#else
    lane_longs product =
        __builtin_convertvector(a, lane_longs) * __builtin_convertvector(b, lane_longs);
    return __builtin_convertvector(product >> 32, vu32);
#endif
}

// The nearest half, as a float.
ALWAYS_INLINE vf32 as_half(vf32 x) {
#if defined(__AVX2__)
    return X86(cvtph_ps)(X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT));
#else
    return vf32_from_half_raw(half_rounded(x));
#endif
}

// Such a product rounds only if it is a denormal half, whose last place is that of a float near
// 3/4. The sum is exact for the rest.
ALWAYS_INLINE vi32 scaled_half(vf32 x) {
    return (vi32)((x + 0.75f) - 0.75f) | ((vi32)x & INT32_MIN);
}

// Rounding toward zero takes the nearest result, and steps back if that lies beyond the exact one.
// Doubles tell: they hold any product of two floats, and give a difference its true sign.
#define AS_DOUBLES(x) __builtin_convertvector(x, lane_doubles)
#define HIGH_WORDS(doubles) __builtin_convertvector((lane_longs)(doubles) >> 32, vi32)

// `excess` is the high word of a double that is above 0, and no NaN, where `nearest` is too large.
// The step back from infinity is the largest float, and that from the least is flushed.
ALWAYS_INLINE vf32 stepped_back(vf32 nearest, vi32 excess) {
    enum { DOUBLE_INFINITY = 0x7FF00000, FLOAT_EXPONENT = 0x7F800000 };
    vi32 bits = (vi32)((vu32)nearest + (vu32)((excess > 0) & (excess <= DOUBLE_INFINITY)));
    return (vf32)(bits & (((bits & FLOAT_EXPONENT) != 0) | INT32_MIN));
}

ALWAYS_INLINE vf32 sum_toward_zero(vf32 a, vf32 b) {
    vi32 swaps = vf32_abs(a) < vf32_abs(b);
    vf32 sum = a + b, larger = vf32_select(swaps, b, a), smaller = vf32_select(swaps, a, b);
    lane_doubles error = (AS_DOUBLES(sum) - AS_DOUBLES(larger)) - AS_DOUBLES(smaller);
    return stepped_back(sum, HIGH_WORDS(error * AS_DOUBLES(sum)));
}

ALWAYS_INLINE vf32 product_toward_zero(vf32 a, vf32 b) {
    vf32 product = vf32_mul(a, b);
    lane_doubles error = AS_DOUBLES(product) - AS_DOUBLES(a) * AS_DOUBLES(b);
    return stepped_back(product, HIGH_WORDS(error * AS_DOUBLES(product)));
}

ALWAYS_INLINE vf32 quotient_toward_zero(vf32 a, vf32 b) {
    vf32 quotient = a / b;
    lane_doubles error = AS_DOUBLES(quotient) * AS_DOUBLES(b) - AS_DOUBLES(a);
    return stepped_back(quotient, HIGH_WORDS(error * AS_DOUBLES(a)));
}

ALWAYS_INLINE vf32 root_toward_zero(vf32 a) {
    vf32 root = vf32_sqrt(a);
    return stepped_back(root, HIGH_WORDS(AS_DOUBLES(root) * AS_DOUBLES(root) - AS_DOUBLES(a)));
}

ALWAYS_INLINE vu32 count_bits(vu32 x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

ALWAYS_INLINE vu32 reverse_bits(vu32 x) {
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    x = (x >> 4 & 0x0F0F0F0F) | (x & 0x0F0F0F0F) << 4;
    x = (x >> 8 & 0x00FF00FF) | (x & 0x00FF00FF) << 8;
    return x >> 16 | x << 16;
}

ALWAYS_INLINE vi32 highest_bit(vu32 x) {
    // With the next bit cleared, the conversion cannot round up to a higher power of two.
    vf32 rounded = __builtin_convertvector(x & ~(x >> 1), vf32);
    return vi32_max(((vi32)rounded >> 23) - 127, vi32_splat(-1));
}

#define OP(name, count, type, forms, properties, value, encoding)                         \
    ALWAYS_INLINE vi32 compute_##name(vi32 a_bits, vi32 b_bits, vi32 c_bits, vi32 d_bits, \
                                      __attribute__((unused)) bool b_is_scalar) {         \
        __attribute__((unused)) v##type a = (v##type)a_bits, b = (v##type)b_bits,         \
                                        c = (v##type)c_bits, d = (v##type)d_bits;         \
        return (vi32)(value);                                                             \
    }
#include "interp/ir/ops.def"
#undef OP
