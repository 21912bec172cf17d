#include "raster/shading_rate.h"

uint32_t rate_for_samples(uint32_t rate, uint32_t samples) {
    uint32_t bits[] = {RATE_BITS(rate, 0), RATE_BITS(rate, 1)};
    while (samples << (bits[0] + bits[1]) > MOST_COARSE_SAMPLES ||
           MAX(bits[0], bits[1]) > MIN(bits[0], bits[1]) + 1)
        bits[bits[1] >= bits[0]]--;
    return rate_from_bits(bits[0], bits[1]);
}

static uint32_t combined_bits(shale_rate_combiner combiner, uint32_t first, uint32_t second) {
    switch (combiner) {
    case SHALE_RATE_REPLACE: return second;
    case SHALE_RATE_MIN: return MIN(first, second);
    case SHALE_RATE_MAX: return MAX(first, second);
    case SHALE_RATE_MULTIPLY: return first + second;
    default: return first;
    }
}

uint32_t rate_combine(rate_state state, uint32_t of_primitive, uint32_t of_attachment) {
    uint32_t bits[2];
    for (int axis = 0; axis < 2; axis++) {
        uint32_t first = combined_bits(state.with_primitive, RATE_BITS(state.rate, axis),
                                       RATE_BITS(of_primitive, axis));
        uint32_t last = combined_bits(state.with_attachment, first, RATE_BITS(of_attachment, axis));
        bits[axis] = MIN(last, LARGEST_RATE_BITS);
    }
    return rate_from_bits(bits[0], bits[1]);
}

uint32_t rate_in_attachment(const rate_attachment *rates, uint32_t x, uint32_t y, uint32_t layer) {
    if (!rates->view)
        return 0;
    const uint8_t *texel =
        image_texel_address(rates->view, x >> __builtin_ctz(rates->texel_size[0]),
                            y >> __builtin_ctz(rates->texel_size[1]),
                            rates->view->layers > 1 ? layer : 0, 0, sizeof *texel);
    return texel ? *texel : 0;
}
