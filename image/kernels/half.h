// Conversions between floats and halves. A half is in the low 16 bits of its lane.
//
// Each gives the same bits with F16C as without, and in either float mode.
#pragma once

#include "base/half.h"
#include "base/vector.h"

// Turns a float's biased exponent into a half's, and the reverse.
enum { HALF_REBIAS = (127 - 15) << 23, HALF_DROPPED_BITS = 13 };

// Ignores the high 16 bits. A NaN stays a NaN, with bits that differ between processors.
ALWAYS_INLINE vf32 vf32_from_half_raw(vu32 half) {
#if defined(__AVX512F__)
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((x86_int)half));
#elif defined(__AVX2__)
    x86_int low = (x86_int)(half & 0xFFFF);
    return _mm256_cvtph_ps(
        _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
    vi32 magnitude = (vi32)half & 0x7FFF;
    vi32 normal = (magnitude << HALF_DROPPED_BITS) + HALF_REBIAS;
    normal += (magnitude >= HALF_INFINITY) & HALF_REBIAS;
    vi32 subnormal = (vi32)(vf32_from_i32(magnitude) * 0x1p-24f);
    return (vf32)(vi32_select(magnitude < 0x400, subnormal, normal) |
                  (vi32)((half & HALF_SIGN) << 16));
#endif
}

ALWAYS_INLINE vf32 vf32_from_half(vu32 half) {
    return vf32_canonical(vf32_from_half_raw(half));
}

// Both halves of each word, raw.
ALWAYS_INLINE void vf32_from_half_pairs(vu32 pairs, vf32 values[2]) {
#if VECTOR_LANES == 8
    const __m256i apart = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    __m256i halves = _mm256_permute4x64_epi64(_mm256_shuffle_epi8((x86_int)pairs, apart), 0xD8);
    values[0] = _mm256_cvtph_ps(_mm256_castsi256_si128(halves));
    values[1] = _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1));
#else
    values[0] = vf32_from_half_raw(pairs);
    values[1] = vf32_from_half_raw(pairs >> 16);
#endif
}

// From halves that lie end to end. It too leaves a NaN raw.
ALWAYS_INLINE vf32 vf32_load_halves(const void *halves) {
#if defined(__AVX512F__)
    return _mm512_cvtph_ps(_mm256_loadu_si256(halves));
#elif defined(__AVX2__)
    return _mm256_cvtph_ps(_mm_loadu_si128(halves));
#else
    uint16_t four[VECTOR_LANES];
    memcpy(four, halves, sizeof four);
    return vf32_from_half_raw((vu32){four[0], four[1], four[2], four[3]});
#endif
}

#if defined(__AVX2__)
#define HALF_BY_F16C(x, mode) (vu32) X86(cvtepu16_epi32)(X86(cvtps_ph)(vf32_canonical(x), mode))
#else
// Completes a half from its magnitude as a subnormal and as a normal number.
ALWAYS_INLINE vu32 half_assemble(vf32 x, vi32 subnormal, vi32 normal) {
    vi32 half = vi32_select(vf32_abs(x) < 0x1p-14f, subnormal, normal);
    half |= (vi32)((vu32)x >> 16) & HALF_SIGN;
    return (vu32)vi32_select(vf32_is_nan(x), vi32_splat(HALF_NAN), half);
}
#endif

// To the nearest, ties to even, overflowing to infinity. NaN gives HALF_NAN.
ALWAYS_INLINE vu32 half_rounded(vf32 x) {
#if defined(__AVX2__)
    return HALF_BY_F16C(x, _MM_FROUND_TO_NEAREST_INT);
#else
    vi32 bits = (vi32)vf32_abs(x) - HALF_REBIAS;
    vi32 normal = (bits + 0xFFF + (bits >> HALF_DROPPED_BITS & 1)) >> HALF_DROPPED_BITS;
    return half_assemble(x, vi32_rounded(vf32_abs(x) * 0x1p24f),
                         vi32_min(normal, vi32_splat(HALF_INFINITY)));
#endif
}

// Toward zero, so that only infinity gives infinity. NaN gives HALF_NAN.
ALWAYS_INLINE vu32 half_truncated(vf32 x) {
#if defined(__AVX2__)
    return HALF_BY_F16C(x, _MM_FROUND_TO_ZERO);
#else
    vi32 normal = ((vi32)vf32_abs(x) - HALF_REBIAS) >> HALF_DROPPED_BITS;
    vi32 limit = HALF_LARGEST - (vf32_abs(x) == __builtin_inff());
    return half_assemble(x, vi32_truncated(vf32_abs(x) * 0x1p24f), vi32_min(normal, limit));
#endif
}

#undef HALF_BY_F16C

// NaNs are rare, and one comparison finds them in either.
ALWAYS_INLINE void make_pair_canonical(vf32 *a, vf32 *b) {
#if VECTOR_LANES == 8
    if (__builtin_expect(!mask_bits((vi32)_mm256_cmp_ps(*a, *b, _CMP_UNORD_Q)), true))
        return;
#endif
    *a = vf32_canonical(*a);
    *b = vf32_canonical(*b);
}

// Two halves to a word, toward zero. F16C makes them end to end, so a pair needs fewer shuffles.
ALWAYS_INLINE vu32 half_pairs_truncated(vf32 low, vf32 high) {
#if VECTOR_LANES == 8
    make_pair_canonical(&low, &high);
    __m128i first = _mm256_cvtps_ph(low, _MM_FROUND_TO_ZERO),
            second = _mm256_cvtps_ph(high, _MM_FROUND_TO_ZERO);
    return (vu32)_mm256_set_m128i(_mm_unpackhi_epi16(first, second),
                                  _mm_unpacklo_epi16(first, second));
#else
    return half_truncated(low) | half_truncated(high) << 16;
#endif
}
