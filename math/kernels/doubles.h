// Vectors of doubles, and the groups of them in which the functions are estimated.
//
// A polynomial is one long chain of dependent operations, and a processor overlaps only the chains
// that it can see at once. So each step is done for a whole group before the next step begins.
//
// Unlike base/vector.h, nothing here promises the same bits on every processor: an estimate only
// has to stay within its error bound.
#pragma once

#include "base/float_layout.h"
#include "base/vector.h"

#include <math.h>

typedef double vf64 __attribute__((vector_size(sizeof(vf32))));
typedef int64_t vi64 __attribute__((vector_size(sizeof(vf32)))); // also masks
typedef uint64_t vu64 __attribute__((vector_size(sizeof(vf32))));

// A group is GROUP_VECTORS vectors of floats, or the same lanes as GROUP_PARTS vectors of doubles.
enum { GROUP_VECTORS = 4, GROUP_PARTS = 2 * GROUP_VECTORS };
enum { GROUP_LANES = GROUP_VECTORS * VECTOR_LANES };

#define EACH_VECTOR(i) UNROLLED for (int i = 0; i < GROUP_VECTORS; i++)
#define EACH_PART(i) UNROLLED for (int i = 0; i < GROUP_PARTS; i++)

// Adding this rounds a double to a whole number, which is then in the low bits of the sum.
#define ROUNDING_SHIFT 0x1.8p52

#if defined(__FMA__) || defined(__aarch64__)
#define HAS_FUSED_MULTIPLY_ADD 1
#else
#define HAS_FUSED_MULTIPLY_ADD 0
#endif

ALWAYS_INLINE vf64 vf64_splat(double value) {
    return value - (vf64){0};
}

ALWAYS_INLINE vf64 vf64_multiply_add(vf64 a, vf64 b, vf64 c) {
#if defined(__FMA__)
    return X86(fmadd_pd)(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

ALWAYS_INLINE vf64 vf64_sqrt(vf64 x) {
#if defined(__x86_64__)
    return X86(sqrt_pd)(x);
#else
    return vsqrtq_f64(x);
#endif
}

ALWAYS_INLINE vf64 vf64_select(vi64 mask, vf64 yes, vf64 no) {
    return (vf64)vi32_select((vi32)mask, (vi32)yes, (vi32)no);
}

// A NaN in `x` stays.
ALWAYS_INLINE vf64 vf64_clamp(vf64 x, double lowest, double highest) {
#if defined(__x86_64__)
    return X86(min_pd)(vf64_splat(highest), X86(max_pd)(vf64_splat(lowest), x));
#else
    return vminq_f64(vf64_splat(highest), vmaxq_f64(vf64_splat(lowest), x));
#endif
}

ALWAYS_INLINE vf64 vf64_abs(vf64 x) {
    return (vf64)((vi64)x & INT64_MAX);
}

// Negates the lanes of `x` in which `source` has its sign bit set.
ALWAYS_INLINE vf64 vf64_times_sign(vf64 x, vf64 source) {
    return (vf64)((vi64)x ^ ((vi64)source & INT64_MIN));
}

ALWAYS_INLINE void widen_vector(vf64 halves[2], const vf32 *floats) {
#if defined(__AVX512F__)
    halves[0] = _mm512_cvtps_pd(_mm512_castps512_ps256(*floats));
    halves[1] = _mm512_cvtps_pd(_mm512_extractf32x8_ps(*floats, 1));
#elif defined(__AVX2__)
    halves[0] = _mm256_cvtps_pd(_mm256_castps256_ps128(*floats));
    halves[1] = _mm256_cvtps_pd(_mm256_extractf128_ps(*floats, 1));
#elif defined(__x86_64__)
    halves[0] = _mm_cvtps_pd(*floats);
    halves[1] = _mm_cvtps_pd(_mm_movehl_ps(*floats, *floats));
#else
    halves[0] = vcvt_f64_f32(vget_low_f32(*floats));
    halves[1] = vcvt_high_f64_f32(*floats);
#endif
}

ALWAYS_INLINE vf32 narrow_vector(vf64 first, vf64 second) {
#if defined(__AVX512F__)
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)),
                              _mm512_cvtpd_ps(second), 1);
#elif defined(__AVX2__)
    return _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
#elif defined(__x86_64__)
    return _mm_movelh_ps(_mm_cvtpd_ps(first), _mm_cvtpd_ps(second));
#else
    return vcvt_high_f32_f64(vcvt_f32_f64(first), second);
#endif
}

ALWAYS_INLINE void group_widen(vf64 out[GROUP_PARTS], const vf32 floats[GROUP_VECTORS]) {
#if defined(__AVX2__) // loading each half spares a shuffle
    typedef float half_vector __attribute__((vector_size(sizeof(vf32) / 2)));
    EACH_PART (i)
        out[i] = X86(cvtps_pd)(((const half_vector *)floats)[i]);
#else
    EACH_VECTOR (i)
        widen_vector(&out[2 * i], &floats[i]);
#endif
}

// `coefficients` is an array that starts with the constant term.
#define GROUP_POLYNOMIAL(out, x, coefficients) \
    group_polynomial(out, x, coefficients, COUNT_OF(coefficients))

ALWAYS_INLINE void group_polynomial(vf64 out[GROUP_PARTS], const vf64 x[GROUP_PARTS],
                                    const double *coefficients, int count) {
    EACH_PART (i)
        out[i] = vf64_splat(coefficients[count - 1]);
    UNROLLED for (int n = count - 2; n >= 0; n--) {
        EACH_PART (i)
            out[i] = vf64_multiply_add(out[i], x[i], vf64_splat(coefficients[n]));
    }
}

// The same for a polynomial in x^2.
#define GROUP_EVEN_POLYNOMIAL(out, x, coefficients) \
    group_even_polynomial(out, x, coefficients, COUNT_OF(coefficients))

ALWAYS_INLINE void group_even_polynomial(vf64 out[GROUP_PARTS], const vf64 x[GROUP_PARTS],
                                         const double *coefficients, int count) {
    vf64 square[GROUP_PARTS];
    EACH_PART (i)
        square[i] = x[i] * x[i];
    group_polynomial(out, square, coefficients, count);
}
