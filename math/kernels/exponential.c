// exp, exp2, log, log2 and pow. Zeros, infinities and NaNs come out of the same arithmetic as
// every other operand, so they cost nothing more.
#include "math/coefficients.h"
#include "math/kernels/rounding.h"

// AVX-512 has its own two cores, whose tables of 16 doubles fit in a pair of registers. The error
// bounds are as ESTIMATING_KERNEL takes them. That of pow adds the logarithm's error, which an
// exponent of up to 128 magnifies 89 times.
#if defined(__AVX512F__)
enum { EXP2_ERROR = 23500, LOG2_ERROR = 24 };

// Only the low four bits of each index count.
ALWAYS_INLINE vf64 look_up(const double table[16], vf64 index) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(table), (x86_int)index,
                                  _mm512_loadu_pd(table + 8));
}

// Replaces t with 2^t, as 2^floor(k) * 2^fract(k) * 2^r, where k is t rounded to a sixteenth.
// These instructions saturate, so nothing needs a clamp.
ALWAYS_INLINE void group_exp2(vf64 t[GROUP_PARTS]) {
    enum { STEP_BITS = 4 };
    vf64 r[GROUP_PARTS], power[GROUP_PARTS];
    EACH_PART (i)
        r[i] = _mm512_reduce_pd(t[i], STEP_BITS << 4);
    GROUP_POLYNOMIAL(power, r, EXP2_STEP_POLYNOMIAL);
    EACH_PART (i) {
        vf64 step = look_up(EXP2_STEPS, t[i] + ROUNDING_SHIFT / (1 << STEP_BITS));
        t[i] = _mm512_scalef_pd(step * power[i], t[i] - r[i]);
    }
}

// x = 2^exponent * m, with m in [3/4, 3/2), and m = step * (1 + r), where the step is the nearest
// twentieth. The exponent of 0 is -inf, that of inf is inf, and m is NaN if x is negative.
ALWAYS_INLINE void group_log2(vf64 out[GROUP_PARTS], const vf32 *floats) {
    enum { STEPS_PER_UNIT = 20, NAN_IF_NEGATIVE = _MM_MANT_SIGN_nan | _MM_MANT_SIGN_zero };
    const double over_four_thirds = 0x1.555555556p0;
    vf64 x[GROUP_PARTS], r[GROUP_PARTS], of_step[GROUP_PARTS];
    group_widen(x, floats);
    EACH_PART (i) {
        vf64 m = _mm512_getmant_pd(x[i], _MM_MANT_NORM_p75_1p5, (int)NAN_IF_NEGATIVE);
        vf64 index = vf64_multiply_add(m, vf64_splat(STEPS_PER_UNIT), vf64_splat(ROUNDING_SHIFT));
        r[i] = vf64_multiply_add(m, look_up(LOG2_STEP_INVERSES, index), vf64_splat(-1));
        of_step[i] = _mm512_getexp_pd(x[i] * over_four_thirds) + look_up(LOG2_STEPS, index);
    }
    GROUP_POLYNOMIAL(out, r, LOG2_STEP_POLYNOMIAL);
    EACH_PART (i)
        out[i] = vf64_multiply_add(out[i], r[i], of_step[i]);
}
#else
enum { EXP2_ERROR = 7500, LOG2_ERROR = 8 };

// Replaces t with 2^t, as 2^k * 2^r, where k is t rounded to a whole number.
ALWAYS_INLINE void group_exp2(vf64 t[GROUP_PARTS]) {
    const double beyond_floats = 200;
    vf64 shifted[GROUP_PARTS], r[GROUP_PARTS], power[GROUP_PARTS];
    EACH_PART (i) {
        vf64 clamped = vf64_clamp(t[i], -beyond_floats, beyond_floats);
        shifted[i] = clamped + ROUNDING_SHIFT;
        r[i] = clamped - (shifted[i] - ROUNDING_SHIFT);
    }
    GROUP_POLYNOMIAL(power, r, EXP2_POLYNOMIAL);
    // The low bits of a widened NaN are zero, so it passes through.
    EACH_PART (i)
        t[i] = (vf64)((vu64)power[i] + ((vu64)shifted[i] << DOUBLE_FRACTION_BITS));
}

// `exponent` where x is positive and finite, and otherwise the logarithm itself. A true mask is a
// NaN.
ALWAYS_INLINE vf32 with_special_logarithms(vf32 exponent, vf32 x) {
    exponent = vf32_select(x < INFINITY, exponent, x);
    exponent = vf32_select(x == 0, vf32_splat(-INFINITY), exponent);
    return (vf32)((vi32)exponent | (x < 0));
}

// x = 2^exponent * m, with m within a factor of sqrt(2) of 1, and m = (1 + s) / (1 - s).
ALWAYS_INLINE void group_log2(vf64 out[GROUP_PARTS], const vf32 *x) {
    vf64 exponent[GROUP_PARTS], s[GROUP_PARTS];
    EACH_VECTOR (i) {
        vi32 whole = (vi32)((vu32)x[i] - float_bits((float)M_SQRT1_2)) >> FLOAT_FRACTION_BITS;
        vf32 m_minus_1 = (vf32)((vu32)x[i] - ((vu32)whole << FLOAT_FRACTION_BITS)) - 1;
        vf32 exponents = with_special_logarithms(vf32_from_i32(whole), x[i]);
        widen_vector(&s[2 * i], &m_minus_1);
        widen_vector(&exponent[2 * i], &exponents);
    }
    EACH_PART (i)
        s[i] /= s[i] + 2;
    GROUP_EVEN_POLYNOMIAL(out, s, LOG2_POLYNOMIAL);
    EACH_PART (i)
        out[i] = vf64_multiply_add(out[i], s[i], exponent[i]);
}
#endif

enum { POW_ERROR = EXP2_ERROR + 89 * LOG2_ERROR };
enum { LARGEST_WHOLE_EXPONENT = 256, WHOLE_POWER_ERROR = LARGEST_WHOLE_EXPONENT };

ALWAYS_INLINE void estimate_log2(vf64 out[GROUP_PARTS], group_operands group) {
    group_log2(out, group.x);
}

ALWAYS_INLINE void estimate_log(vf64 out[GROUP_PARTS], group_operands group) {
    group_log2(out, group.x);
    EACH_PART (i)
        out[i] *= LN_2.high;
}

ALWAYS_INLINE void estimate_exp2(vf64 out[GROUP_PARTS], group_operands group) {
    group_widen(out, group.x);
    group_exp2(out);
}

ALWAYS_INLINE void estimate_exp(vf64 out[GROUP_PARTS], group_operands group) {
    group_widen(out, group.x);
    EACH_PART (i)
        out[i] *= LOG2_E.high;
    group_exp2(out);
}

UNARY_KERNEL(exp2, MATH_EXP2, EXP2_ERROR)
UNARY_KERNEL(exp, MATH_EXP, EXP2_ERROR)
UNARY_KERNEL(log2, MATH_LOG2, LOG2_ERROR)
UNARY_KERNEL(log, MATH_LOG, LOG2_ERROR)

// The special values of pow are those of 2^(y * log2(x)), except that any x may be squared.
ALWAYS_INLINE void estimate_any_power(vf64 out[GROUP_PARTS], group_operands group) {
    vf32 base[GROUP_VECTORS];
    vf64 exponent[GROUP_PARTS];
    EACH_VECTOR (i)
        base[i] = vf32_select(group.y[i] == 2, vf32_abs(group.x[i]), group.x[i]);
    group_log2(out, base);
    group_widen(exponent, group.y);
    EACH_PART (i)
        out[i] *= exponent[i];
    group_exp2(out);
}

ALWAYS_INLINE void estimate_one_power(vf64 out[GROUP_PARTS], group_operands group) {
    group_log2(out, group.x);
    EACH_PART (i)
        out[i] *= (double)group.y[0][0];
    group_exp2(out);
}

// By repeated squaring, when every lane has the same whole exponent.
ALWAYS_INLINE void estimate_whole_power(vf64 out[GROUP_PARTS], group_operands group) {
    unsigned exponent = (unsigned)group.y[0][0];
    vf64 base[GROUP_PARTS];
    EACH_VECTOR (i) {
        vf32 magnitude = (vf32)((vi32)vf32_abs(group.x[i]) | (group.x[i] < 0));
        widen_vector(&base[2 * i], &magnitude);
    }
    EACH_PART (i)
        out[i] = base[i];
    for (unsigned bit = 1u << (31 - __builtin_clz(exponent)) >> 1; bit; bit >>= 1) {
        EACH_PART (i)
            out[i] *= out[i];
        if (exponent & bit) {
            EACH_PART (i)
                out[i] *= base[i];
        }
    }
}

static math_kernel any_power, one_power, whole_power;
ESTIMATING_KERNEL(any_power, MATH_POW, estimate_any_power, y, POW_ERROR)
ESTIMATING_KERNEL(one_power, MATH_POW, estimate_one_power, y, POW_ERROR)
ESTIMATING_KERNEL(whole_power, MATH_POW, estimate_whole_power, y, WHOLE_POWER_ERROR)

void KERNEL_NAME(math_pow)(lanes *out, const lanes *x, const lanes *y, const lanes *needed) {
    float exponent = y->f32[0];
    if (!is_uniform(y)) {
        any_power(out, x, y, needed);
    } else if (exponent == 2) {
        for (int i = 0; i < BATCH_VECTORS; i++)
            VF32(out)[i] = vf32_mul(VF32(x)[i], VF32(x)[i]);
    } else if (exponent >= 1 && exponent <= LARGEST_WHOLE_EXPONENT &&
               exponent == (float)(int)exponent) {
        whole_power(out, x, y, needed);
    } else {
        one_power(out, x, y, needed);
    }
}
