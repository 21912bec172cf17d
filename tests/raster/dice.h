// Seeded random numbers that are the same everywhere. Roll once in each statement or initializer
// list only if the order matters to the test.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

static inline uint32_t roll(dice *from, uint32_t sides) {
    from->state = from->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((from->state >> 32) * sides >> 32);
}

static inline bool one_in(dice *from, uint32_t sides) {
    return roll(from, sides) == 0;
}

static inline float roll_between(dice *from, float low, float high) {
    return low + (high - low) * ((float)roll(from, 1 << 24) / (1 << 24));
}
