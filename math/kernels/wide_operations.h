// The rows of wide_ops.def as functions on vectors, such as compute_dadd. The caller sets the float
// mode. The only library functions here are those whose results IEEE 754 fixes.
#pragma once

#include "base/half.h"
#include "math/kernels/doubles.h"
#include "math/wide.h"

#include <float.h>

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

// The bits that a double may lack become one sticky bit, so that only the narrowing rounds.
ALWAYS_INLINE vu64 float_from_integer(vu64 x, bool is_signed) {
    vu64 dropped = (vu64)(vf64_abs(double_from_integer(x, is_signed)) > 0x1p52) & 0x7FF;
    vf64 exact = double_from_integer((x | ((x & dropped) + dropped)) & ~dropped, is_signed);
    return __builtin_convertvector((half_of_words) __builtin_convertvector(exact, half_of_floats),
                                   vu64);
}

// A sum whose last place is the half's does the rounding. The significand's leading one, or a carry
// out of it, then adds to the exponent's field.
ALWAYS_INLINE vu64 narrow_to_half(vf64 x) {
    enum { DROPPED_BITS = DOUBLE_FRACTION_BITS - HALF_FRACTION_BITS };
    vf64 size = vf64_clamp(vf64_abs(x), 0, 0x1p16);
    vu64 power = (vu64)vf64_clamp(size, 0x1p-14, 0x1p16) & double_bits(INFINITY);
    vu64 shift = power + ((uint64_t)DROPPED_BITS << DOUBLE_FRACTION_BITS);
    vu64 half =
        ((power - double_bits(0x1p-14)) >> DROPPED_BITS) + ((vu64)(size + (vf64)shift) - shift);
    return choose(is_nan(x), (vu64){0} + HALF_NAN, half | ((vu64)x >> 48 & HALF_SIGN));
}

// The exponent is a whole number in the range of normal doubles.
ALWAYS_INLINE vf64 power_of_two(vf64 exponent) {
    return (vf64)((vu64)(exponent + (ROUNDING_SHIFT + (DBL_MAX_EXP - 1))) << DOUBLE_FRACTION_BITS);
}

// Three factors reach from any double to any other. An early one that scales down leaves 53 bits of
// scaling still to do, so it rounds only where the result is zero anyway.
ALWAYS_INLINE vf64 times_power_of_two(vf64 x, vu64 exponent) {
    enum { HIGHEST = DBL_MAX_EXP - 1, LOWEST = DBL_MIN_EXP - 1 };
    vf64 left = double_from_integer(exponent, true);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vf64 step = (vf64)(((left > HIGHEST) & (vi64)vf64_splat(HIGHEST)) |
                           ((left < LOWEST) & (vi64)vf64_splat(LOWEST + DBL_MANT_DIG)));
        x *= power_of_two(step);
        left -= step;
    }
    return x * power_of_two(vf64_clamp(left, LOWEST, HIGHEST));
}

ALWAYS_INLINE vu64 product_of_low_words(vu64 a, vu64 b) {
#if defined(__x86_64__)
    return (vu64)X86(mul_epu32)((x86_int)a, (x86_int)b);
#else
    return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#endif
}

// A whole number from x - 1 to x, where x is from 0 to 2^51.
ALWAYS_INLINE vu64 whole_below(vf64 x) {
    return (vu64)((x - 0.5) + ROUNDING_SHIFT) - double_bits(ROUNDING_SHIFT);
}

// Negates it where `sign` is all ones.
ALWAYS_INLINE vu64 long_with_sign(vu64 x, vu64 sign) {
    return (x ^ sign) - sign;
}

// Long division with two digits, which doubles estimate. The reciprocal is too small by more than
// all the roundings, so no digit is too large. The steps are apart so that a batch can take each
// together, since one division is a longer chain than a processor overlaps.
typedef struct division {
    vu64 quotient, rest, divisor; // without their signs
    vf64 reciprocal;
    vu64 quotient_sign, rest_sign;
} division;

// Below this power of two, a dividend needs only the low digit.
enum { LOW_DIGIT_BITS = 48 };

ALWAYS_INLINE division start_division(wide a, wide b, bool is_signed) {
    vu64 a_sign = is_signed ? (vu64)(a.i < 0) : (vu64){0},
         b_sign = is_signed ? (vu64)(b.i < 0) : (vu64){0};
    vu64 divisor = long_with_sign(b.u, b_sign);
    return (division){{0},
                      long_with_sign(a.u, a_sign),
                      divisor,
                      (1 - 0x1p-50) / double_from_integer(divisor, false),
                      a_sign ^ b_sign,
                      a_sign};
}

// This digit is 0 unless the divisor is one word.
ALWAYS_INLINE void take_high_digit(division *x) {
    vu64 digit = whole_below(double_from_integer(x->rest, false) * (x->reciprocal * 0x1p-32));
    x->quotient = digit << 32;
    x->rest -= product_of_low_words(digit, x->divisor) << 32;
}

// It leaves less than twice the divisor.
ALWAYS_INLINE void take_low_digit(division *x) {
    vu64 digit = whole_below(double_from_integer(x->rest, false) * x->reciprocal);
    x->quotient += digit;
    x->rest -= digit * x->divisor;
}

ALWAYS_INLINE vu64 finish_division(const division *x, bool is_signed, bool is_remainder) {
    vu64 is_one_short = (vu64)(x->rest >= x->divisor);
    vu64 size = is_remainder ? x->rest - (x->divisor & is_one_short) : x->quotient - is_one_short;
    vu64 sign = is_remainder ? x->rest_sign : x->quotient_sign;
    return (is_signed ? long_with_sign(size, sign) : size) | (vu64)(x->divisor == 0);
}

ALWAYS_INLINE vu64 divide(wide a, wide b, bool is_signed, bool is_remainder) {
    division x = start_division(a, b, is_signed);
    take_high_digit(&x);
    take_low_digit(&x);
    return finish_division(&x, is_signed, is_remainder);
}

#define WIDE(name, operand_count, value, encoding)                            \
    ALWAYS_INLINE vu64 compute_##name(wide a, __attribute__((unused)) wide b, \
                                      __attribute__((unused)) wide c) {       \
        return (vu64)(value);                                                 \
    }
#include "math/wide_ops.def"
#undef WIDE
