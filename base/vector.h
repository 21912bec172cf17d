// Vectors of the native width, for files in kernels/ folders.
//
// C's operators do most of the work. The functions here are the operations that C lacks or that
// differ between processors; each gives the same bits on all of them, in FLOAT_MODE_FLUSH.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"

#if defined(__x86_64__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

// X86(add_ps) is that intrinsic at the native width.
#if defined(__AVX512F__)
#define VECTOR_LANES 16
#define X86(name) _mm512_##name
typedef __m512i x86_int;
#elif defined(__AVX2__)
#define VECTOR_LANES 8
#define X86(name) _mm256_##name
typedef __m256i x86_int;
#elif defined(__x86_64__)
#define VECTOR_LANES 4
#define X86(name) _mm_##name
typedef __m128i x86_int;
#else
#define VECTOR_LANES 4
#endif

enum { BATCH_VECTORS = BATCH_LANES / VECTOR_LANES };

typedef float vf32 __attribute__((vector_size(4 * VECTOR_LANES)));
typedef int32_t vi32 __attribute__((vector_size(4 * VECTOR_LANES))); // also masks
typedef uint32_t vu32 __attribute__((vector_size(4 * VECTOR_LANES)));

// A `lanes` as an array of BATCH_VECTORS vectors.
#define VF32(batch) ((vf32 *)(batch))
#define VI32(batch) ((vi32 *)(batch))
#define VU32(batch) ((vu32 *)(batch))

// EACH_LANE(f) is the list f(0), f(1), ... for one vector.
#define FOUR_LANES(f, first) f((first)), f((first) + 1), f((first) + 2), f((first) + 3)
#if VECTOR_LANES == 16
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4), FOUR_LANES(f, 8), FOUR_LANES(f, 12)
#elif VECTOR_LANES == 8
#define EACH_LANE(f) FOUR_LANES(f, 0), FOUR_LANES(f, 4)
#else
#define EACH_LANE(f) FOUR_LANES(f, 0)
#endif

// Lane i of the result is lane source(i) of v, where `source` is a macro.
#define VECTOR_PERMUTE(v, source) __builtin_shufflevector(v, v, EACH_LANE(source))

ALWAYS_INLINE vi32 vi32_lane_index(void) {
    return (vi32){EACH_LANE()};
}

ALWAYS_INLINE vi32 vi32_splat(int32_t value) {
    return (vi32){0} + value;
}

ALWAYS_INLINE vf32 vf32_splat(float value) {
    return (vf32)vi32_splat((int32_t)float_bits(value));
}

// Bit i is set if lane i of the mask is.
ALWAYS_INLINE uint32_t mask_bits(vi32 mask) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask((x86_int)mask);
#elif defined(__x86_64__)
    return (uint32_t)X86(movemask_ps)((vf32)mask);
#else
    return (uint32_t)vaddvq_s32(mask & (vi32){1, 2, 4, 8});
#endif
}

ALWAYS_INLINE vi32 mask_from_bits(uint32_t bits) {
#if defined(__AVX512F__)
    return (vi32)_mm512_movm_epi32((__mmask16)bits);
#else
    return (vi32_splat((int32_t)bits) & (vi32_splat(1) << vi32_lane_index())) != 0;
#endif
}

ALWAYS_INLINE uint64_t batch_mask_bits(const lanes *mask) {
    uint64_t bits = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        bits |= (uint64_t)mask_bits(VI32(mask)[i]) << (i * VECTOR_LANES);
    return bits;
}

ALWAYS_INLINE vi32 vi32_select(vi32 mask, vi32 yes, vi32 no) {
#if defined(__AVX512F__)
    return (vi32)_mm512_ternarylogic_epi32((x86_int)mask, (x86_int)yes, (x86_int)no, 0xCA);
#elif defined(__AVX2__)
    return (vi32)_mm256_blendv_ps((vf32)no, (vf32)yes, (vf32)mask);
#else
    return (mask & yes) | (~mask & no);
#endif
}

ALWAYS_INLINE vf32 vf32_select(vi32 mask, vf32 yes, vf32 no) {
    return (vf32)vi32_select(mask, (vi32)yes, (vi32)no);
}

#if defined(__AVX2__)
#define INTEGER_EXTREME(type, name, intrinsic, compare)      \
    ALWAYS_INLINE type name(type a, type b) {                \
        return (type)X86(intrinsic)((x86_int)a, (x86_int)b); \
    }
#else
#define INTEGER_EXTREME(type, name, intrinsic, compare)          \
    ALWAYS_INLINE type name(type a, type b) {                    \
        return (type)vi32_select(a compare b, (vi32)a, (vi32)b); \
    }
#endif
INTEGER_EXTREME(vi32, vi32_min, min_epi32, <)
INTEGER_EXTREME(vi32, vi32_max, max_epi32, >)
INTEGER_EXTREME(vu32, vu32_min, min_epu32, <)
INTEGER_EXTREME(vu32, vu32_max, max_epu32, >)
#undef INTEGER_EXTREME

ALWAYS_INLINE vf32 vf32_abs(vf32 x) {
    return (vf32)((vi32)x & INT32_MAX);
}

ALWAYS_INLINE vi32 vf32_is_nan(vf32 x) {
    return x != x; // NOLINT(misc-redundant-expression)
}

// x, or `instead` where x is NaN.
ALWAYS_INLINE vf32 vf32_if_nan(vf32 x, vf32 instead) {
#if defined(__AVX512F__)
    return _mm512_mask_mov_ps(x, _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q), instead);
#else
    return vf32_select(vf32_is_nan(x), instead, x);
#endif
}

ALWAYS_INLINE vf32 vf32_canonical(vf32 x) {
    return vf32_if_nan(x, (vf32)vi32_splat(CANONICAL_NAN));
}

// A denormal becomes zero of the same sign.
ALWAYS_INLINE vf32 vf32_flush(vf32 x) {
    return (vf32)vi32_select(((vi32)x & 0x7F800000) == 0, (vi32)x & INT32_MIN, (vi32)x);
}

// Use this instead of `*` wherever a product can be near 2^-126: x86 rounds and then flushes,
// while Arm flushes first, and so loses a product that rounds up to the smallest normal.
ALWAYS_INLINE vf32 vf32_mul(vf32 a, vf32 b) {
#if defined(__x86_64__)
    return a * b;
#else
    vf32 doubled = (a + a) * b;
    return vf32_select(vf32_abs(doubled) == 0x1p-125f, doubled * 0.5f, a * b);
#endif
}

// x < limit ? x : limit, with denormals flushed. A NaN in either gives `limit`.
ALWAYS_INLINE vf32 vf32_at_most(vf32 x, vf32 limit) {
#if defined(__x86_64__)
    return X86(min_ps)(x, limit);
#else
    return vf32_flush(vf32_select(x < limit, x, limit));
#endif
}

// x > limit ? x : limit, likewise.
ALWAYS_INLINE vf32 vf32_at_least(vf32 x, vf32 limit) {
#if defined(__x86_64__)
    return X86(max_ps)(x, limit);
#else
    return vf32_flush(vf32_select(x > limit, x, limit));
#endif
}

// NaN and -0 give +0.
ALWAYS_INLINE vf32 vf32_saturate(vf32 x) {
    return vf32_at_most(vf32_at_least(x, vf32_splat(0)), vf32_splat(1));
}

enum { RANGE_MINIMUM = 4, RANGE_MAXIMUM = 5 }; // vrangeps, keeping the winner's sign

// The shaders' minimum and maximum: a NaN operand is ignored, and -0 is below +0.
ALWAYS_INLINE vf32 vf32_min(vf32 a, vf32 b) {
    b = vf32_if_nan(b, a);
#if defined(__AVX512F__)
    return _mm512_range_ps(vf32_if_nan(a, b), b, RANGE_MINIMUM);
#else
    return (vf32)((vi32)vf32_at_most(a, b) | ((a == b) & (vi32)a & INT32_MIN));
#endif
}

ALWAYS_INLINE vf32 vf32_max(vf32 a, vf32 b) {
    b = vf32_if_nan(b, a);
#if defined(__AVX512F__)
    return _mm512_range_ps(vf32_if_nan(a, b), b, RANGE_MAXIMUM);
#else
    return (vf32)((vi32)vf32_at_least(a, b) & ~((a == b) & ~(vi32)a & INT32_MIN));
#endif
}

ALWAYS_INLINE vf32 vf32_sqrt(vf32 x) {
#if defined(__x86_64__)
    return X86(sqrt_ps)(x);
#else
    return vsqrtq_f32(x);
#endif
}

ALWAYS_INLINE vf32 vf32_from_i32(vi32 x) {
    return __builtin_convertvector(x, vf32);
}

// These two are for values that fit; any other lane gives a value that differs between processors.
ALWAYS_INLINE vi32 vi32_truncated(vf32 x) {
#if defined(__x86_64__)
    return (vi32)X86(cvttps_epi32)(x);
#else
    return vcvtq_s32_f32(x);
#endif
}

ALWAYS_INLINE vi32 vi32_rounded(vf32 x) {
#if defined(__x86_64__)
    return (vi32)X86(cvtps_epi32)(x);
#else
    return vcvtnq_s32_f32(x);
#endif
}

// Rounding to a whole number, keeping the sign of zero. vf32_round sends ties to even.
#if defined(__AVX512F__)
#define ROUNDING(name, mode, neon, sse2)                            \
    ALWAYS_INLINE vf32 name(vf32 x) {                               \
        return _mm512_roundscale_ps(x, (mode) | _MM_FROUND_NO_EXC); \
    }
#elif defined(__AVX2__)
#define ROUNDING(name, mode, neon, sse2)                       \
    ALWAYS_INLINE vf32 name(vf32 x) {                          \
        return _mm256_round_ps(x, (mode) | _MM_FROUND_NO_EXC); \
    }
#elif defined(__x86_64__)
#define ROUNDING(name, mode, neon, sse2)                                \
    ALWAYS_INLINE vf32 name(vf32 x) {                                   \
        vi32 n = vi32_rounded(x);                                       \
        vi32 whole = (vi32)vf32_from_i32(sse2) | ((vi32)x & INT32_MIN); \
        return vf32_select(vf32_abs(x) < 0x1p23f, (vf32)whole, x);      \
    }
#else
#define ROUNDING(name, mode, neon, sse2) \
    ALWAYS_INLINE vf32 name(vf32 x) {    \
        return neon(x);                  \
    }
#endif
ROUNDING(vf32_round, _MM_FROUND_TO_NEAREST_INT, vrndnq_f32, n)
ROUNDING(vf32_floor, _MM_FROUND_TO_NEG_INF, vrndmq_f32,
         (vi32)((vu32)n + (vu32)(vf32_from_i32(n) > x)))
ROUNDING(vf32_ceil, _MM_FROUND_TO_POS_INF, vrndpq_f32,
         (vi32)((vu32)n - (vu32)(vf32_from_i32(n) < x)))
ROUNDING(vf32_trunc, _MM_FROUND_TO_ZERO, vrndq_f32, ((void)n, vi32_truncated(x)))
#undef ROUNDING
