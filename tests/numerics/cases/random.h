// Seeded random numbers, the same on every machine.
#pragma once

#include "base/common.h"

typedef struct random_source {
    uint64_t state;
} random_source;

// SplitMix64.
static inline uint64_t random_bits(random_source *source) {
    uint64_t bits = source->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

static inline unsigned random_below(random_source *source, size_t limit) {
    return (unsigned)(random_bits(source) % limit);
}

static inline bool random_chance(random_source *source, unsigned percent) {
    return random_below(source, 100) < percent;
}

static inline double random_between(random_source *source, double low, double high) {
    return low + (high - low) * ((double)(random_bits(source) >> 11) * 0x1p-53);
}
