// One channel of a vector of texels, to and from the value that a shader sees.
//
// With a constant shale_channel, channel_decode and channel_encode fold to a few instructions.
#pragma once

#include "image/format.h"
#include "image/kernels/half.h"
#include "image/kernels/srgb.h"
#include "image/kernels/words.h"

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
