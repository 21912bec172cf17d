// Texels to and from values, a bit and a double at a time.
#include "reference.h"

#include "image/block.h"

#include <math.h>

double srgb_to_linear(double encoded) {
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

uint32_t canonical_bits(float value) {
    return isnan(value) ? 0x7FC00000 : float_bits(value);
}

static uint32_t get_bits(const raw_texel *texel, int offset, int count) {
    uint32_t value = 0;
    for (int i = 0; i < count; i++)
        value |= (uint32_t)(texel->bytes[(offset + i) / 8] >> (offset + i) % 8 & 1) << i;
    return value;
}

static void put_bits(raw_texel *texel, int offset, int count, int64_t value) {
    for (int i = 0; i < count; i++)
        texel->bytes[(offset + i) / 8] |= (uint8_t)((value >> i & 1) << (offset + i) % 8);
}

static bool is_wide(const shale_format_info *format) {
    return format->channels[0].bits == 64;
}

// Five bits of exponent, and no sign.
static float from_small_float(uint32_t code, int fraction_bits) {
    int exponent = (int)(code >> fraction_bits & 31),
        fraction = (int)code & ((1 << fraction_bits) - 1);
    if (exponent == 31)
        return fraction ? NAN : INFINITY;
    return (float)ldexp(fraction + (exponent ? 1 << fraction_bits : 0),
                        MAX(exponent, 1) - 15 - fraction_bits);
}

// The largest code whose value is no more than the magnitude.
static uint32_t to_small_float(float magnitude, int fraction_bits) {
    if (isnan(magnitude))
        return 63u << (fraction_bits - 1);
    uint32_t code = 0;
    for (uint32_t bit = 16u << fraction_bits; bit; bit >>= 1)
        if (from_small_float(code | bit, fraction_bits) <= magnitude)
            code |= bit;
    return code;
}

uint32_t reference_code(const shale_format_info *format, const raw_texel *texel, int component) {
    if (is_wide(format))
        return 4u * component < format->bytes ? get_bits(texel, 32 * component, 32) : 0;
    return get_bits(texel, format->channels[component].offset, format->channels[component].bits);
}

uint32_t reference_decode(const shale_format_info *format, const raw_texel *texel, int component) {
    uint32_t code = reference_code(format, texel, component);
    if (is_wide(format))
        return code;
    int bits = format->channels[component].bits;
    double range = ldexp(1, bits), with_sign = code >= range / 2 ? code - range : code;
    switch (format->channels[component].type) {
    case SHALE_CHANNEL_UNORM: return float_bits((float)code / (float)(range - 1));
    case SHALE_CHANNEL_SNORM:
        return float_bits(fmaxf((float)with_sign / (float)(range / 2 - 1), -1));
    case SHALE_CHANNEL_USCALED: return float_bits((float)code);
    case SHALE_CHANNEL_SSCALED: return float_bits((float)with_sign);
    case SHALE_CHANNEL_UINT: return code;
    case SHALE_CHANNEL_SINT: return (uint32_t)(int32_t)with_sign;
    case SHALE_CHANNEL_SRGB: return float_bits((float)srgb_to_linear(code / 255.0));
    case SHALE_CHANNEL_FLOAT:
        return bits == 32 ? code
                          : canonical_bits(copysignf(from_small_float(code, 10), (float)with_sign));
    case SHALE_CHANNEL_UFLOAT: return canonical_bits(from_small_float(code, bits - 5));
    case SHALE_CHANNEL_SHARED_EXPONENT:
        return float_bits((float)ldexp(code, (int)get_bits(texel, 27, 5) - 24));
    default: return component < 3 ? 0 : format_is_integer(format) ? 1 : float_bits(1);
    }
}

static double clamped(double x, double low, double high) {
    return isnan(x) ? 0 : x < low ? low : x > high ? high : x;
}

static double encode_channel(shale_channel channel, bool is_depth, uint32_t bits) {
    float x = float_from_bits(bits);
    double largest = ldexp(1, channel.bits) - 1, half = floor(largest / 2);
    switch (channel.type) {
    case SHALE_CHANNEL_UNORM:
        return rint(is_depth ? clamped(x, 0, 1) * largest
                             : (float)clamped(x, 0, 1) * (float)largest);
    case SHALE_CHANNEL_SNORM: return rintf((float)clamped(x, -1, 1) * (float)half);
    case SHALE_CHANNEL_USCALED: return rint(clamped(x, 0, largest));
    case SHALE_CHANNEL_SSCALED: return rint(clamped(x, -half - 1, half));
    case SHALE_CHANNEL_UINT: return clamped(bits, 0, largest);
    case SHALE_CHANNEL_SINT: return clamped((int32_t)bits, -half - 1, half);
    case SHALE_CHANNEL_SRGB: return rint(255 * linear_to_srgb(clamped(x, 0, 1)));
    case SHALE_CHANNEL_FLOAT:
        return channel.bits == 32
                   ? bits
                   : to_small_float(fabsf(x), 10) | (isnan(x) ? 0 : bits >> 31 << 15);
    case SHALE_CHANNEL_UFLOAT: return to_small_float(x < 0 ? 0 : x, channel.bits - 5);
    default: return 0;
    }
}

// Vulkan's "RGB to shared exponent conversion".
static raw_texel encode_shared_exponent(const uint32_t components[4]) {
    double colour[3], largest = 0;
    for (int c = 0; c < 3; c++) {
        colour[c] = clamped(float_from_bits(components[c]), 0, 511.0 / 512 * 65536);
        largest = fmax(largest, colour[c]);
    }
    int exponent = largest > 0x1p-16 ? ilogb(largest) + 16 : 0;
    exponent += floor(ldexp(largest, 24 - exponent) + 0.5) == 512;
    raw_texel texel = {0};
    for (int c = 0; c < 3; c++)
        put_bits(&texel, 9 * c, 9, (int64_t)floor(ldexp(colour[c], 24 - exponent) + 0.5));
    put_bits(&texel, 27, 5, exponent);
    return texel;
}

raw_texel reference_encode(const shale_format_info *format, const uint32_t components[4]) {
    if (format->format == SHALE_FORMAT_RGB9E5)
        return encode_shared_exponent(components);
    raw_texel texel = {0};
    if (is_wide(format))
        memcpy(texel.bytes, components, format->bytes);
    for (int c = 0; c < 4 && !is_wide(format); c++) {
        shale_channel channel = format->channels[c];
        put_bits(&texel, channel.offset, channel.bits,
                 (int64_t)encode_channel(channel, format->has_depth, components[c]));
    }
    return texel;
}

// blocks.c checks the block decoders themselves.
raw_texel reference_load(const image *picture, uint32_t level, uint32_t x, uint32_t y,
                         uint32_t slice) {
    const shale_format_info *format = picture->format;
    const image_level *place = &picture->levels[level];
    uint32_t width = MAX(format->block_size[0], 1), height = MAX(format->block_size[1], 1);
    const uint8_t *stored = picture->memory + place->offset + slice * place->slice_pitch +
                            y / height * place->row_pitch + x / width * format->bytes;
    raw_texel texel = {0};
    if (format->compressed) {
        uint32_t block[MAX_BLOCK_WORDS];
        block_decode_portable(format, stored, block);
        for (uint32_t w = 0; w < format_words(format); w++)
            memcpy(texel.bytes + 4 * w,
                   &block[w * block_texels(format) + y % height * width + x % width], 4);
    } else {
        memcpy(texel.bytes, stored, format->bytes);
    }
    return texel;
}

int reference_source(const shale_format_info *format, const image_view_desc *view, int component,
                     uint32_t *constant) {
    bool stencil = view->aspect == SHALE_ASPECT_STENCIL || format->format == SHALE_FORMAT_S8;
    shale_swizzle swizzle = view->swizzle[component] ? view->swizzle[component]
                                                     : SHALE_SWIZZLE_R + (shale_swizzle)component;
    bool is_one = swizzle == SHALE_SWIZZLE_ONE || swizzle == SHALE_SWIZZLE_A;
    *constant = !is_one ? 0 : stencil || format_is_integer(format) ? 1 : float_bits(1);
    int present = format->has_stencil ? 1 : (int)format->channel_count * (is_wide(format) ? 2 : 1);
    int source = (int)swizzle - SHALE_SWIZZLE_R;
    return source < 0 || source >= present ? -1 : stencil ? 1 : source;
}
