// The sRGB curve on vectors, exactly as the tables of image/srgb.h have it.
#pragma once

#include "base/vector.h"
#include "image/srgb.h"

// `code` is below SRGB_CODES.
ALWAYS_INLINE vf32 srgb_lookup(const uint32_t table[SRGB_CODES], vu32 code) {
#if defined(__AVX512F__)
    // Fifteen permutes and blends take less time than one gather.
    const vf32 *rows = (const vf32 *)table;
    vf32 found[SRGB_CODES / 32];
    UNROLLED
    for (int i = 0; i < SRGB_CODES / 32; i++)
        found[i] = _mm512_permutex2var_ps(rows[2 * i], (x86_int)code, rows[2 * i + 1]);
    UNROLLED
    for (int step = 1; step < SRGB_CODES / 32; step *= 2) {
        __mmask16 upper = _mm512_test_epi32_mask((x86_int)code, _mm512_set1_epi32(32 * step));
        UNROLLED
        for (int i = 0; i < SRGB_CODES / 32; i += 2 * step)
            found[i] = _mm512_mask_blend_ps(upper, found[i], found[i + step]);
    }
    return found[0];
#elif defined(__AVX2__)
    return _mm256_i32gather_ps((const float *)table, (x86_int)code, sizeof *table);
#else
    return (vf32)(vu32){table[code[0]], table[code[1]], table[code[2]], table[code[3]]};
#endif
}

ALWAYS_INLINE vf32 vf32_from_srgb(vu32 code) {
    return srgb_lookup(srgb_linear_values, code);
}

// a * b + c, for estimates only: it rounds once or twice, as is quicker.
ALWAYS_INLINE vf32 roughly_multiply_add(vf32 a, vf32 b, float c) {
#if defined(__FMA__)
    return X86(fmadd_ps)(a, b, vf32_splat(c));
#else
    return a * b + c;
#endif
}

// By the low three bits of `index`. The table has its eight entries twice.
ALWAYS_INLINE vf32 one_of_eight(const float table[16], vu32 index) {
#if defined(__AVX512F__)
    return _mm512_permutexvar_ps((x86_int)index, _mm512_loadu_ps(table));
#elif defined(__AVX2__)
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), (x86_int)index);
#else
    return (vf32){table[index[0] % 8], table[index[1] % 8], table[index[2] % 8],
                  table[index[3] % 8]};
#endif
}

enum { SRGB_DOUBT = 32 };

// The code plus a half, in 1/65536, and too high by less than SRGB_DOUBT. The power of x is that of
// its octave, from a table, times a polynomial in the rest. Up to four vectors take each step
// together, which hides its latency.
ALWAYS_INLINE void srgb_estimate(int count, const vf32 *x, vu32 *estimates) {
#define OCTAVE(scale) ((scale)*0x1p16f)
#define OCTAVES                                                                     \
    OCTAVE(19.995403f), OCTAVE(150.98518f), OCTAVE(113.11108f), OCTAVE(84.737564f), \
        OCTAVE(63.481445f), OCTAVE(47.55735f), OCTAVE(35.627758f), OCTAVE(26.69066f)
    static const float octaves[] = {OCTAVES, OCTAVES},
                       terms[] = {-8.0151054e-05f, 0.0016644208f, -0.014915296f, 0.07620484f,
                                  -0.2537828f,     0.73830765f,   0.45422927f};
#undef OCTAVES
#undef OCTAVE
    const float half = 0x1p15f + SRGB_DOUBT / 2.0f;
    vi32 inverse[4];
    vf32 rest[4], power[4];
    UNROLLED
    for (int i = 0; i < count; i++) {
        vf32 curved = vf32_at_most(vf32_at_least(x[i], vf32_splat(0.0031308f)), vf32_splat(0.999f));
        // It brings x to between 2 and 4, or to a little less from the ninth octave.
        inverse[i] = vi32_min(~(vi32)curved & 0x7F800000, (vi32)vf32_splat(0x1p9f));
        rest[i] = curved * (vf32)inverse[i];
        power[i] = vf32_splat(terms[0]);
    }
    UNROLLED
    for (size_t term = 1; term < COUNT_OF(terms); term++) {
        UNROLLED
        for (int i = 0; i < count; i++)
            power[i] = roughly_multiply_add(power[i], rest[i], terms[term]);
    }
    UNROLLED
    for (int i = 0; i < count; i++) {
        vf32 curve = roughly_multiply_add(power[i], one_of_eight(octaves, (vu32)inverse[i] >> 23),
                                          half - 14.025f * 0x1p16f);
        vf32 line = roughly_multiply_add(vf32_at_least(x[i], vf32_splat(0)),
                                         vf32_splat(12.92f * 255 * 0x1p16f), half);
        estimates[i] = (vu32)vi32_truncated(vf32_at_most(line, curve));
    }
}

// The least low halves of two vectors' words. The high halves are left undefined.
ALWAYS_INLINE vu32 least_fractions(vu32 a, vu32 b) {
#if defined(__AVX2__)
    return (vu32)X86(min_epu16)((x86_int)a, (x86_int)b);
#else
    return vu32_min(a & 0xFFFF, b & 0xFFFF);
#endif
}

// Of up to four vectors. Only an estimate that is almost a tie needs a threshold to settle it.
ALWAYS_INLINE void srgb_encode(int count, const vf32 *x, vu32 *codes) {
    vu32 estimates[4], least = {0};
    srgb_estimate(count, x, estimates);
    UNROLLED
    for (int i = 0; i < count; i++) {
        least = i ? least_fractions(least, estimates[i]) : estimates[i];
        codes[i] = estimates[i] >> 16;
    }
    if (UNLIKELY(mask_bits((least & (0x10000 - SRGB_DOUBT)) == 0))) {
        UNROLLED
        for (int i = 0; i < count; i++) {
            vu32 lower = (estimates[i] - 0x8000) >> 16;
            codes[i] = lower - (vu32)(vf32_saturate(x[i]) >= srgb_lookup(srgb_thresholds, lower));
        }
    }
}
