// Division of unsigned integers by a constant, as a multiplication.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// With t as the high half of a * factor, the quotient is t >> shift. If the true factor needs one
// more bit than it has, the quotient is (t + (a - t) / 2) >> shift.
typedef struct reciprocal {
    uint64_t factor;
    unsigned shift;
    bool lacks_top_bit;
} reciprocal;

// The divisor is at least 2, and `bits` is 32 or 64.
static inline reciprocal reciprocal_of(uint64_t divisor, unsigned bits) {
    unsigned shift = 63 - __builtin_clzll(divisor - 1);
    __uint128_t power = (__uint128_t)1 << (bits + shift), factor = (power + divisor - 1) / divisor;
    if (factor * divisor - power <= (uint64_t)1 << shift)
        return (reciprocal){(uint64_t)factor, shift};
    __uint128_t excess = ((__uint128_t)2 << shift) - divisor;
    return (reciprocal){(uint64_t)((excess << bits) / divisor + 1), shift, true};
}
