// Shading rates, and how a fragment's comes from those of its draw, primitive and place.
//
// As in SPIR-V, a rate is 4 times the logarithm of a fragment's width, plus that of its height.
#pragma once

#include "raster/raster.h"

enum { LARGEST_RATE_BITS = 2, MOST_COARSE_SAMPLES = 16 };

static inline uint32_t rate_from_bits(uint32_t across, uint32_t down) {
    return across << 2 | down;
}

// Each is 1, 2 or 4, or 0 for 1.
static inline uint32_t rate_of_size(uint32_t width, uint32_t height) {
    return rate_from_bits(width / 2, height / 2);
}

// The logarithm of the size along an axis, for a rate or a vector of them.
#define RATE_BITS(rate, axis) ((rate) >> ((axis) ? 0 : 2) & 3)

// The nearest rate whose fragments have no more than MOST_COARSE_SAMPLES and, as on GPUs, are at
// most twice as long as they are broad.
uint32_t rate_for_samples(uint32_t rate, uint32_t samples);

// The last two may have any bits.
uint32_t rate_combine(rate_state state, uint32_t of_primitive, uint32_t of_attachment);

// Of a pixel in the pass's area; 0 if there is no attachment.
uint32_t rate_in_attachment(const rate_attachment *rates, uint32_t x, uint32_t y, uint32_t layer);
