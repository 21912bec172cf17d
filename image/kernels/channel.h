// One channel of a vector of texels, to and from the value that a shader sees.
//
// With a constant shale_channel, channel_decode and channel_encode fold to a few instructions.
#pragma once

#include "image/format.h"
#include "image/kernels/half.h"
#include "image/kernels/words.h"
#include "image/srgb.h"

// E5B9G9R9: a channel is its significand times 2^(exponent - SHARED_EXPONENT_BIAS).
enum { SHARED_EXPONENT_OFFSET = 27, SHARED_EXPONENT_BIAS = 24, SHARED_SIGNIFICAND_BITS = 9 };

// Long chains of arithmetic go through this many vectors side by side, which hides their latency.
enum { RUN_VECTORS = 4 };
#define ACROSS_RUN(v) UNROLLED for (int v = 0; v < RUN_VECTORS; v++)

ALWAYS_INLINE uint32_t largest_code(uint32_t bits) {
    return (uint32_t)low_bits(bits);
}

ALWAYS_INLINE vf32 vf32_power_of_two(vi32 exponent) {
    return (vf32)((exponent + 127) << 23);
}

// NaN gives 0.
ALWAYS_INLINE vf32 vf32_limited(vf32 x, float magnitude) {
    x = (vf32)((vi32)x & ~vf32_is_nan(x));
    return vf32_at_most(vf32_at_least(x, vf32_splat(-magnitude)), vf32_splat(magnitude));
}

// The correctly rounded quotient of a whole number below 2^24 and (2^n - 1) * 2^k, for n <= 16.
// That is never within 2^-17 ULP of a tie, so a reciprocal of 48 bits rounds the same way.
ALWAYS_INLINE vf32 vf32_normalized(vi32 whole, float divisor) {
    vf32 x = vf32_from_i32(whole);
#if defined(__FMA__)
    double reciprocal = 1.0 / divisor;
    float high = (float)reciprocal, low = (float)(reciprocal - high);
    return X86(fmadd_ps)(x, vf32_splat(high), x * low);
#else
    return x / divisor;
#endif
}

ALWAYS_INLINE vf32 vf32_from_unorm(vu32 code, uint32_t bits) {
    float largest = (float)largest_code(bits);
    return bits <= 16 ? vf32_normalized((vi32)code, largest) : vf32_from_i32((vi32)code) / largest;
}

ALWAYS_INLINE vf32 vf32_from_snorm(vi32 code, uint32_t bits) {
    return vf32_at_least(vf32_normalized(code, (float)largest_code(bits - 1)), vf32_splat(-1));
}

ALWAYS_INLINE vu32 unorm_from_vf32(vf32 x, uint32_t bits) {
    return (vu32)vi32_rounded(vf32_saturate(x) * (float)largest_code(bits));
}

ALWAYS_INLINE vi32 snorm_from_vf32(vf32 x, uint32_t bits) {
    return vi32_rounded(vf32_limited(x, 1) * (float)largest_code(bits - 1));
}

// The exact product is rounded once: by adding 2^23 in a fused operation, unless it is that large
// and so rounds to a whole number anyway, or else by adding 2^52 in doubles.
ALWAYS_INLINE vu32 unorm_from_depth(vf32 x, uint32_t bits) {
#if defined(__FMA__)
    vf32 depth = vf32_saturate(x), scale = vf32_splat((float)largest_code(bits)),
         product = depth * scale;
    vf32 whole = X86(fmadd_ps)(depth, scale, vf32_splat(0x1p23f)) - 0x1p23f;
    return (vu32)vi32_rounded(vf32_select(product < 0x1p23f, whole, product));
#else
    typedef double doubles __attribute__((vector_size(8 * VECTOR_LANES)));
    typedef uint64_t patterns __attribute__((vector_size(8 * VECTOR_LANES)));
    doubles scaled =
        __builtin_convertvector(vf32_saturate(x), doubles) * (double)largest_code(bits);
    return __builtin_convertvector((patterns)(scaled + 0x1p52), vu32);
#endif
}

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

// The code plus a half, in 1/65536, and too high by less than SRGB_DOUBT. The power of x is that of
// its octave, from a table, times a polynomial in the rest.
enum { SRGB_DOUBT = 32 };

ALWAYS_INLINE vu32 srgb_estimate(vf32 x) {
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
    vf32 curved = vf32_at_most(vf32_at_least(x, vf32_splat(0.0031308f)), vf32_splat(0.999f));
    // It brings x to between 2 and 4, or to a little less from the ninth octave.
    vi32 inverse = vi32_min(~(vi32)curved & 0x7F800000, (vi32)vf32_splat(0x1p9f));
    vf32 rest = curved * (vf32)inverse, power = vf32_splat(terms[0]);
    UNROLLED
    for (size_t i = 1; i < COUNT_OF(terms); i++)
        power = roughly_multiply_add(power, rest, terms[i]);
    vf32 curve = roughly_multiply_add(power, one_of_eight(octaves, (vu32)inverse >> 23),
                                      half - 14.025f * 0x1p16f);
    vf32 line = roughly_multiply_add(vf32_at_least(x, vf32_splat(0)),
                                     vf32_splat(12.92f * 255 * 0x1p16f), half);
    return (vu32)vi32_truncated(vf32_at_most(line, curve));
}

// The least low halves of two vectors' words. The high halves are left undefined.
ALWAYS_INLINE vu32 least_fractions(vu32 a, vu32 b) {
#if defined(__AVX2__)
    return (vu32)X86(min_epu16)((x86_int)a, (x86_int)b);
#else
    return vu32_min(a & 0xFFFF, b & 0xFFFF);
#endif
}

// Only an estimate that is almost a tie needs a threshold to settle it.
ALWAYS_INLINE void srgb_encode(int count, const vf32 *x, vu32 *codes) {
    vu32 estimates[RUN_VECTORS], least = {0};
    UNROLLED
    for (int i = 0; i < count; i++) {
        estimates[i] = srgb_estimate(x[i]);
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

ALWAYS_INLINE vu32 channel_code(shale_channel channel, vu32 word) {
    return word >> channel.offset % 32 & largest_code(channel.bits);
}

ALWAYS_INLINE vi32 channel_signed_code(shale_channel channel, vu32 word) {
    return (vi32)(word << (32 - channel.bits - channel.offset % 32)) >> (32 - channel.bits);
}

// `word` is the word of the texel that holds the channel, which exists and has at most 32 bits.
// A NaN from a small float is not yet canonical.
ALWAYS_INLINE vf32 channel_decode_raw(shale_channel channel, vu32 word) {
    switch (channel.type) {
    case SHALE_CHANNEL_UNORM: return vf32_from_unorm(channel_code(channel, word), channel.bits);
    case SHALE_CHANNEL_SNORM:
        return vf32_from_snorm(channel_signed_code(channel, word), channel.bits);
    case SHALE_CHANNEL_USCALED: return vf32_from_i32((vi32)channel_code(channel, word));
    case SHALE_CHANNEL_SSCALED: return vf32_from_i32(channel_signed_code(channel, word));
    case SHALE_CHANNEL_SINT: return (vf32)channel_signed_code(channel, word);
    case SHALE_CHANNEL_SRGB: return vf32_from_srgb(channel_code(channel, word));
    case SHALE_CHANNEL_FLOAT:
        return channel.bits == 32 ? (vf32)word : vf32_from_half_raw(word >> channel.offset % 32);
    case SHALE_CHANNEL_UFLOAT:
        return vf32_from_half_raw(channel_code(channel, word) << (15 - channel.bits));
    case SHALE_CHANNEL_SHARED_EXPONENT:
        return vf32_from_i32((vi32)channel_code(channel, word)) *
               vf32_power_of_two((vi32)(word >> SHARED_EXPONENT_OFFSET) - SHARED_EXPONENT_BIAS);
    default: return (vf32)channel_code(channel, word);
    }
}

ALWAYS_INLINE bool channel_is_float(shale_channel channel) {
    return channel.type == SHALE_CHANNEL_FLOAT || channel.type == SHALE_CHANNEL_UFLOAT;
}

// An integer comes as the bits of the result.
ALWAYS_INLINE vf32 channel_decode(shale_channel channel, vu32 word) {
    vf32 value = channel_decode_raw(channel, word);
    return channel_is_float(channel) && channel.bits < 32 ? vf32_canonical(value) : value;
}

ALWAYS_INLINE vi32 clamped_to_signed(vi32 x, uint32_t bits) {
    vi32 largest = vi32_splat((int32_t)largest_code(bits - 1));
    return vi32_max(vi32_min(x, largest), ~largest);
}

ALWAYS_INLINE vu32 clamped_to_unsigned(vu32 x, uint32_t bits) {
    return vu32_min(x, (vu32){0} + largest_code(bits));
}

ALWAYS_INLINE vu32 channel_code_of(shale_channel channel, vf32 x) {
    uint32_t bits = channel.bits;
    switch (channel.type) {
    case SHALE_CHANNEL_UNORM: return unorm_from_vf32(x, bits);
    case SHALE_CHANNEL_SNORM: return (vu32)snorm_from_vf32(x, bits) & largest_code(bits);
    case SHALE_CHANNEL_USCALED:
        x = vf32_limited(vf32_at_least(x, vf32_splat(0)), (float)largest_code(bits));
        return (vu32)vi32_rounded(x);
    case SHALE_CHANNEL_SSCALED:
        x = vf32_limited(x, (float)largest_code(bits));
        return (vu32)clamped_to_signed(vi32_rounded(x), bits) & largest_code(bits);
    case SHALE_CHANNEL_SINT: return (vu32)clamped_to_signed((vi32)x, bits) & largest_code(bits);
    case SHALE_CHANNEL_FLOAT: return bits == 32 ? (vu32)x : half_truncated(x);
    case SHALE_CHANNEL_UFLOAT: {
        vu32 half = half_truncated(x);
        return (half & (vu32)((vi32)half < HALF_SIGN)) >> (15 - bits);
    }
    default: return clamped_to_unsigned((vu32)x, bits);
    }
}

// Gives the channel's bits at their place in its word. Not for a shared exponent, nor for
// normalized depth, which has unorm_from_depth.
ALWAYS_INLINE void channel_encode(shale_channel channel, const vf32 x[RUN_VECTORS],
                                  vu32 words[RUN_VECTORS]) {
    if (channel.type == SHALE_CHANNEL_SRGB)
        srgb_encode(RUN_VECTORS, x, words);
    else
        ACROSS_RUN (v)
            words[v] = channel_code_of(channel, x[v]);
    ACROSS_RUN (v)
        words[v] <<= channel.bits == 32 ? 0 : channel.offset % 32;
}

// Runs the statement with `name` a copy of the channel in which the compiler knows the type, and
// for the commonest channels the width too.
#define WITH_KNOWN_CHANNEL(name, channel, ...)                         \
    KNOWN_CHANNEL(name, channel, UNORM, 8, __VA_ARGS__)                \
    KNOWN_CHANNEL(name, channel, FLOAT, 32, __VA_ARGS__)               \
    KNOWN_CHANNEL(name, channel, FLOAT, 16, __VA_ARGS__)               \
    KNOWN_CHANNEL(name, channel, UINT, 32, __VA_ARGS__)                \
    KNOWN_CHANNEL(name, channel, SRGB, 8, __VA_ARGS__)                 \
    KNOWN_CHANNEL(name, channel, UFLOAT, (channel).bits, __VA_ARGS__)  \
    KNOWN_CHANNEL(name, channel, SNORM, (channel).bits, __VA_ARGS__)   \
    KNOWN_CHANNEL(name, channel, UINT, (channel).bits, __VA_ARGS__)    \
    KNOWN_CHANNEL(name, channel, UNORM, (channel).bits, __VA_ARGS__) { \
        const shale_channel name = channel;                            \
        __VA_ARGS__;                                                   \
    }
#define KNOWN_CHANNEL(name, channel, known_type, known_bits, ...)                         \
    if ((channel).type == SHALE_CHANNEL_##known_type && (channel).bits == (known_bits)) { \
        const shale_channel name = FIELD(known_type, (channel).offset, known_bits);       \
        __VA_ARGS__;                                                                      \
    } else
