// Numbers of 1, 2, 4 or 8 bytes, as they lie in a buffer or a picture.
#pragma once

#include "base/common.h"

#include <math.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00, HALF_FRACTION_BITS = 10 };

static inline uint64_t scalar_mask(uint32_t size) {
    return UINT64_MAX >> (64 - 8 * size);
}

static inline uint64_t scalar_load(const void *bytes, uint32_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

static inline void scalar_store(void *bytes, uint32_t size, uint64_t bits) {
    memcpy(bytes, &bits, size);
}

static inline int64_t scalar_as_signed(uint64_t bits, uint32_t size) {
    uint32_t unused = 64 - 8 * size;
    return (int64_t)(bits << unused) >> unused;
}

static inline double scalar_as_float(uint64_t bits, uint32_t size) {
    if (size > 2)
        return size == 4 ? float_from_bits((uint32_t)bits) : double_from_bits(bits);
    int one = 1 << HALF_FRACTION_BITS;
    int exponent = (int)(bits & HALF_INFINITY) / one, fraction = (int)bits % one;
    double magnitude = exponent ? ldexp(one + fraction, exponent - 25) : ldexp(fraction, -24);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        magnitude = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static inline double srgb_encoded(double linear) {
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

static inline double srgb_decoded(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}
