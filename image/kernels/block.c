// BC1 to BC5, and the choice of a block's decoder.
//
// The specifications give these formats' texels as real numbers. Each is decoded to the code
// nearest to that, halves rounding away from zero: 8 bits for BC1 to BC3, 16 for BC4 and BC5.
#include "image/kernels/block.h"

typedef enum colour_mode {
    COLOURS_ALWAYS_FOUR,
    COLOURS_OR_TRANSPARENT // three colours and transparent black, if the endpoints are in order
} colour_mode;

static uint64_t half_block(const uint8_t *bytes) {
    uint64_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

// The point `step` of `steps` from a to b, rescaled so that `from_one` becomes `to_one`.
ALWAYS_INLINE int32_t between(int32_t a, int32_t b, int32_t step, int32_t steps, int32_t from_one,
                              int32_t to_one) {
    int32_t scaled = 2 * to_one * (a * (steps - step) + b * step), divisor = steps * from_one;
    return (scaled + (scaled < 0 ? -divisor : divisor)) / (2 * divisor);
}

ALWAYS_INLINE uint32_t colour_between(uint32_t a, uint32_t b, int32_t step, int32_t steps) {
    static const shale_format_info endpoint = {0, NULL, NULL, LAYOUT_R5G6B5(UNORM)};
    uint32_t colour = (uint32_t)UINT8_MAX << 8 * ALPHA_CHANNEL;
    UNROLLED
    for (int c = 0; c < 3; c++) {
        shale_channel channel = endpoint.channels[c];
        int32_t one = (1 << channel.bits) - 1;
        colour |=
            (uint32_t)between((int32_t)(a >> channel.offset) & one,
                              (int32_t)(b >> channel.offset) & one, step, steps, one, UINT8_MAX)
            << 8 * c;
    }
    return colour;
}

static void decode_colours(const uint8_t *bytes, colour_mode mode, uint32_t *decoded) {
    uint64_t bits = half_block(bytes);
    uint32_t a = bits & 0xFFFF, b = bits >> 16 & 0xFFFF;
    bool four = mode == COLOURS_ALWAYS_FOUR || a > b;
    const uint32_t palette[4] = {colour_between(a, b, 0, 1), colour_between(a, b, 1, 1),
                                 four ? colour_between(a, b, 1, 3) : colour_between(a, b, 1, 2),
                                 four ? colour_between(a, b, 2, 3) : 0};
    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++)
        decoded[i] = palette[bits >> (32 + 2 * i) & 3];
}

// One channel: two endpoints, and a 3-bit index for each texel. 1 becomes the code `one`.
ALWAYS_INLINE void decode_ramp(const uint8_t *bytes, bool is_signed, int32_t one,
                               int32_t values[BLOCK_TEXELS]) {
    int32_t from_one = is_signed ? INT8_MAX : UINT8_MAX;
    int32_t a = is_signed ? (int8_t)bytes[0] : bytes[0],
            b = is_signed ? (int8_t)bytes[1] : bytes[1];
    bool eight = a > b;
    a = MAX(a, -INT8_MAX);
    b = MAX(b, -INT8_MAX);
    int32_t palette[8] = {
        between(a, b, 0, 1, from_one, one),
        between(a, b, 1, 1, from_one, one), [6] = is_signed ? -one : 0, [7] = one};
    if (eight) {
        UNROLLED
        for (int32_t step = 1; step < 7; step++)
            palette[step + 1] = between(a, b, step, 7, from_one, one);
    } else {
        UNROLLED
        for (int32_t step = 1; step < 5; step++)
            palette[step + 1] = between(a, b, step, 5, from_one, one);
    }
    uint64_t indices = half_block(bytes) >> 16;
    UNROLLED
    for (int i = 0; i < BLOCK_TEXELS; i++)
        values[i] = palette[indices >> 3 * i & 7];
}

static void set_alpha(uint32_t *texel, uint32_t alpha) {
    *texel = (*texel & 0xFFFFFF) | alpha << 8 * ALPHA_CHANNEL;
}

static void decode_bc2_alpha(const uint8_t *bytes, uint32_t *decoded) {
    for (int i = 0; i < BLOCK_TEXELS; i++)
        set_alpha(&decoded[i], (half_block(bytes) >> 4 * i & 0xF) * 0x11);
}

static void decode_bc3_alpha(const uint8_t *bytes, uint32_t *decoded) {
    int32_t values[BLOCK_TEXELS];
    decode_ramp(bytes, false, UINT8_MAX, values);
    for (int i = 0; i < BLOCK_TEXELS; i++)
        set_alpha(&decoded[i], (uint32_t)values[i]);
}

// BC4 and BC5.
static void decode_channels(const uint8_t *block, const shale_format_info *format,
                            uint32_t *restrict decoded) {
    memset(decoded, 0, BLOCK_TEXELS * sizeof *decoded);
    for (uint32_t c = 0; c < format->channel_count; c++) {
        int32_t values[BLOCK_TEXELS];
        if (format->channels[c].type == SHALE_CHANNEL_SNORM)
            decode_ramp(block + c * HALF_BLOCK, true, INT16_MAX, values);
        else
            decode_ramp(block + c * HALF_BLOCK, false, UINT16_MAX, values);
        for (int i = 0; i < BLOCK_TEXELS; i++)
            decoded[i] |= ((uint32_t)values[i] & 0xFFFF) << 16 * c;
    }
}

void block_decode(const shale_format_info *format, const uint8_t *block, uint32_t *decoded) {
    switch (format->format) {
    case SHALE_FORMAT_BC1_RGB:
    case SHALE_FORMAT_BC1_RGB_SRGB:
    case SHALE_FORMAT_BC1:
    case SHALE_FORMAT_BC1_SRGB: decode_colours(block, COLOURS_OR_TRANSPARENT, decoded); break;
    case SHALE_FORMAT_BC2:
    case SHALE_FORMAT_BC2_SRGB:
        decode_colours(block + HALF_BLOCK, COLOURS_ALWAYS_FOUR, decoded);
        decode_bc2_alpha(block, decoded);
        break;
    case SHALE_FORMAT_BC3:
    case SHALE_FORMAT_BC3_SRGB:
        decode_colours(block + HALF_BLOCK, COLOURS_ALWAYS_FOUR, decoded);
        decode_bc3_alpha(block, decoded);
        break;
    case SHALE_FORMAT_BC6H:
    case SHALE_FORMAT_BC6H_SIGNED: block_decode_bc6h(format, block, decoded); break;
    case SHALE_FORMAT_BC7:
    case SHALE_FORMAT_BC7_SRGB: block_decode_bc7(block, decoded); break;
    case SHALE_FORMAT_BC4:
    case SHALE_FORMAT_BC4_SNORM:
    case SHALE_FORMAT_BC5:
    case SHALE_FORMAT_BC5_SNORM: decode_channels(block, format, decoded); break;
    default: (is_astc(format) ? block_decode_astc : block_decode_etc)(format, block, decoded);
    }
}
