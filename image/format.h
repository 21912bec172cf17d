// The format table's layouts, and questions about formats.
//
// A texel is handled as up to four little-endian 32-bit words, and no channel crosses a word,
// except that a 64-bit channel is two whole words.
#pragma once

#include "base/common.h"

#include <shale/format.h>

enum {
    TEXEL_WORDS = 4,
    TEXEL_CHANNELS = 4,
    ALPHA_CHANNEL = 3,
    ALL_CHANNELS = 0xF, // as a mask, in which bit c stands for channel c
};

// clang-format off
#define FIELD(type, offset, bits) {SHALE_CHANNEL_##type, offset, bits}
// In an sRGB format, alpha is UNORM.
#define ALPHA_FIELD(type, offset, bits) {SHALE_CHANNEL_##type + \
    (SHALE_CHANNEL_##type == SHALE_CHANNEL_SRGB) * (SHALE_CHANNEL_UNORM - SHALE_CHANNEL_SRGB), offset, bits}
#define FIELDS_R(t, n) 1, {FIELD(t, 0, n)}
#define FIELDS_RG(t, n) 2, {FIELD(t, 0, n), FIELD(t, n, n)}
#define FIELDS_RGB(t, n) 3, {FIELD(t, 0, n), FIELD(t, n, n), FIELD(t, 2 * n, n)}
#define FIELDS_RGBA(t, n) 4, {FIELD(t, 0, n), FIELD(t, n, n), FIELD(t, 2 * n, n), ALPHA_FIELD(t, 3 * n, n)}

// Each layout is the rest of a shale_format_info, from `bytes` on.
#define LAYOUT_R8(t) 1, FIELDS_R(t, 8)
#define LAYOUT_RG8(t) 2, FIELDS_RG(t, 8)
#define LAYOUT_RGB8(t) 3, FIELDS_RGB(t, 8)
#define LAYOUT_RGBA8(t) 4, FIELDS_RGBA(t, 8)
#define LAYOUT_BGR8(t) 3, 3, {FIELD(t, 16, 8), FIELD(t, 8, 8), FIELD(t, 0, 8)}
#define LAYOUT_BGRA8(t) 4, 4, {FIELD(t, 16, 8), FIELD(t, 8, 8), FIELD(t, 0, 8), ALPHA_FIELD(t, 24, 8)}
#define LAYOUT_R16(t) 2, FIELDS_R(t, 16)
#define LAYOUT_RG16(t) 4, FIELDS_RG(t, 16)
#define LAYOUT_RGB16(t) 6, FIELDS_RGB(t, 16)
#define LAYOUT_RGBA16(t) 8, FIELDS_RGBA(t, 16)
#define LAYOUT_R32(t) 4, FIELDS_R(t, 32)
#define LAYOUT_RG32(t) 8, FIELDS_RG(t, 32)
#define LAYOUT_RGB32(t) 12, FIELDS_RGB(t, 32)
#define LAYOUT_RGBA32(t) 16, FIELDS_RGBA(t, 32)
#define LAYOUT_R64(t) 8, FIELDS_R(t, 64)
#define LAYOUT_RG64(t) 16, FIELDS_RG(t, 64)

#define LAYOUT_R4G4B4A4(t) 2, 4, {FIELD(t, 12, 4), FIELD(t, 8, 4), FIELD(t, 4, 4), FIELD(t, 0, 4)}, .packed = true
#define LAYOUT_B4G4R4A4(t) 2, 4, {FIELD(t, 4, 4), FIELD(t, 8, 4), FIELD(t, 12, 4), FIELD(t, 0, 4)}, .packed = true
#define LAYOUT_A4R4G4B4(t) 2, 4, {FIELD(t, 8, 4), FIELD(t, 4, 4), FIELD(t, 0, 4), FIELD(t, 12, 4)}, .packed = true
#define LAYOUT_A4B4G4R4(t) 2, 4, {FIELD(t, 0, 4), FIELD(t, 4, 4), FIELD(t, 8, 4), FIELD(t, 12, 4)}, .packed = true
#define LAYOUT_R5G6B5(t) 2, 3, {FIELD(t, 11, 5), FIELD(t, 5, 6), FIELD(t, 0, 5)}, .packed = true
#define LAYOUT_B5G6R5(t) 2, 3, {FIELD(t, 0, 5), FIELD(t, 5, 6), FIELD(t, 11, 5)}, .packed = true
#define LAYOUT_R5G5B5A1(t) 2, 4, {FIELD(t, 11, 5), FIELD(t, 6, 5), FIELD(t, 1, 5), FIELD(t, 0, 1)}, .packed = true
#define LAYOUT_B5G5R5A1(t) 2, 4, {FIELD(t, 1, 5), FIELD(t, 6, 5), FIELD(t, 11, 5), FIELD(t, 0, 1)}, .packed = true
#define LAYOUT_A1R5G5B5(t) 2, 4, {FIELD(t, 10, 5), FIELD(t, 5, 5), FIELD(t, 0, 5), FIELD(t, 15, 1)}, .packed = true
#define LAYOUT_A8B8G8R8(t) LAYOUT_RGBA8(t), .packed = true
#define LAYOUT_A2R10G10B10(t) 4, 4, {FIELD(t, 20, 10), FIELD(t, 10, 10), FIELD(t, 0, 10), FIELD(t, 30, 2)}, .packed = true
#define LAYOUT_A2B10G10R10(t) 4, 4, {FIELD(t, 0, 10), FIELD(t, 10, 10), FIELD(t, 20, 10), FIELD(t, 30, 2)}, .packed = true
#define LAYOUT_B10G11R11(t) 4, 3, {FIELD(t, 0, 11), FIELD(t, 11, 11), FIELD(t, 22, 10)}, .packed = true
#define LAYOUT_E5B9G9R9(t) 4, FIELDS_RGB(t, 9), .packed = true

#define TOP_FIELD(t, n, place) FIELD(t, 16 * (place + 1) - n, n)
#define TOP_RGBA(t, n) 4, {TOP_FIELD(t, n, 0), TOP_FIELD(t, n, 1), TOP_FIELD(t, n, 2), TOP_FIELD(t, n, 3)}
#define LAYOUT_R10X6(t) 2, 1, {TOP_FIELD(t, 10, 0)}, .packed = true
#define LAYOUT_RG10X6(t) 4, 2, {TOP_FIELD(t, 10, 0), TOP_FIELD(t, 10, 1)}, .packed = true
#define LAYOUT_RGBA10X6(t) 8, TOP_RGBA(t, 10), .packed = true
#define LAYOUT_R12X4(t) 2, 1, {TOP_FIELD(t, 12, 0)}, .packed = true
#define LAYOUT_RG12X4(t) 4, 2, {TOP_FIELD(t, 12, 0), TOP_FIELD(t, 12, 1)}, .packed = true
#define LAYOUT_RGBA12X4(t) 8, TOP_RGBA(t, 12), .packed = true

#define LAYOUT_D16(t) 2, FIELDS_R(t, 16), .has_depth = true
#define LAYOUT_D24(t) 4, FIELDS_R(t, 24), .has_depth = true, .packed = true
#define LAYOUT_D32(t) 4, FIELDS_R(t, 32), .has_depth = true
#define LAYOUT_S8(t) 1, 1, {FIELD(NONE, 0, 0), FIELD(t, 0, 8)}, .has_stencil = true
#define LAYOUT_D16S8(t) 4, 2, {FIELD(t, 0, 16), FIELD(UINT, 16, 8)}, .has_depth = true, .has_stencil = true
#define LAYOUT_D24S8(t) 4, 2, {FIELD(t, 0, 24), FIELD(UINT, 24, 8)}, .has_depth = true, .has_stencil = true
#define LAYOUT_D32S8(t) 8, 2, {FIELD(t, 0, 32), FIELD(UINT, 32, 8)}, .has_depth = true, .has_stencil = true

#define IN_BLOCKS(width, height) .compressed = true, .block_size = {width, height}
#define LAYOUT_BC1_RGB(t) 8, FIELDS_RGB(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_BC1(t) 8, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_BC2(t) 16, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_BC3(t) 16, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_BC4(t) 8, FIELDS_R(t, 16), IN_BLOCKS(4, 4)
#define LAYOUT_BC5(t) 16, FIELDS_RG(t, 16), IN_BLOCKS(4, 4)
#define LAYOUT_BC6H(t) 16, FIELDS_RGB(t, 16), IN_BLOCKS(4, 4)
#define LAYOUT_BC7(t) 16, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_ETC2_RGB(t) 8, FIELDS_RGB(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_ETC2_RGBA1(t) 8, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_ETC2_RGBA(t) 16, FIELDS_RGBA(t, 8), IN_BLOCKS(4, 4)
#define LAYOUT_EAC_R(t) 8, FIELDS_R(t, 16), IN_BLOCKS(4, 4)
#define LAYOUT_EAC_RG(t) 16, FIELDS_RG(t, 16), IN_BLOCKS(4, 4)

#define ASTC_FLOAT 16, FIELDS_RGBA(FLOAT, 16)
#define ASTC_SRGB 16, FIELDS_RGBA(SRGB, 8)
#define LAYOUT_ASTC_4X4(t) ASTC_##t, IN_BLOCKS(4, 4)
#define LAYOUT_ASTC_5X4(t) ASTC_##t, IN_BLOCKS(5, 4)
#define LAYOUT_ASTC_5X5(t) ASTC_##t, IN_BLOCKS(5, 5)
#define LAYOUT_ASTC_6X5(t) ASTC_##t, IN_BLOCKS(6, 5)
#define LAYOUT_ASTC_6X6(t) ASTC_##t, IN_BLOCKS(6, 6)
#define LAYOUT_ASTC_8X5(t) ASTC_##t, IN_BLOCKS(8, 5)
#define LAYOUT_ASTC_8X6(t) ASTC_##t, IN_BLOCKS(8, 6)
#define LAYOUT_ASTC_8X8(t) ASTC_##t, IN_BLOCKS(8, 8)
#define LAYOUT_ASTC_10X5(t) ASTC_##t, IN_BLOCKS(10, 5)
#define LAYOUT_ASTC_10X6(t) ASTC_##t, IN_BLOCKS(10, 6)
#define LAYOUT_ASTC_10X8(t) ASTC_##t, IN_BLOCKS(10, 8)
#define LAYOUT_ASTC_10X10(t) ASTC_##t, IN_BLOCKS(10, 10)
#define LAYOUT_ASTC_12X10(t) ASTC_##t, IN_BLOCKS(12, 10)
#define LAYOUT_ASTC_12X12(t) ASTC_##t, IN_BLOCKS(12, 12)
// clang-format on

static inline bool channel_is_integer(shale_channel channel) {
    return channel.type == SHALE_CHANNEL_UINT || channel.type == SHALE_CHANNEL_SINT;
}

// Whether shaders see integers. A format with depth counts as float.
static inline bool format_is_integer(const shale_format_info *format) {
    return channel_is_integer(format->channels[0]) || format->format == SHALE_FORMAT_S8;
}

// The channel that gives a shader's component. Each half of a 64-bit channel is a component.
static inline shale_channel format_channel(const shale_format_info *format, int component) {
    if (format->channels[0].bits < 64)
        return format->channels[component];
    bool present = (uint32_t)component < 2 * format->channel_count;
    return present ? (shale_channel)FIELD(UINT, 32 * component, 32) : (shale_channel){0};
}

// What a component that has no channel reads as.
static inline uint32_t format_default(const shale_format_info *format, int component) {
    if (component != ALPHA_CHANNEL || format->channels[0].bits == 64)
        return 0;
    return format_is_integer(format) ? 1 : float_bits(1);
}

// Such formats are filtered, and their levels averaged, in integers.
static inline bool format_is_unorm8(const shale_format_info *format) {
    return format->channels[0].type == SHALE_CHANNEL_UNORM && format->channels[0].bits == 8;
}

// Along x, y or z. Uncompressed, a block is one texel.
static inline uint32_t format_block_extent(const shale_format_info *format, int axis) {
    return format->compressed && axis < 2 ? format->block_size[axis] : 1;
}

// How many blocks cover that many texels.
static inline uint32_t format_blocks(const shale_format_info *format, int axis, uint32_t texels) {
    return format->compressed ? (uint32_t)divide_up(texels, format_block_extent(format, axis))
                              : texels;
}

// The words that a texel takes, once decompressed.
static inline uint32_t format_words(const shale_format_info *format) {
    if (format->compressed)
        return (format->channel_count * format->channels[0].bits + 31) / 32;
    return (format->bytes + 3) / 4;
}

// Sets the bits of a texel that belong to the channels in `channel_mask`, and clears the rest.
void format_channel_bits(const shale_format_info *format, uint32_t channel_mask,
                         uint32_t words[TEXEL_WORDS]);

// The size of one aspect's texel in a buffer: 2 or 4 bytes of depth, 1 of stencil, or all of it.
uint32_t format_aspect_bytes(const shale_format_info *format, shale_aspect aspect);

static inline uint32_t aspect_channels(shale_aspect aspect) {
    return aspect == SHALE_ASPECT_DEPTH     ? 1 << SHALE_DEPTH_CHANNEL
           : aspect == SHALE_ASPECT_STENCIL ? 1 << SHALE_STENCIL_CHANNEL
                                            : ALL_CHANNELS;
}

// To and from VkFormat's numbers. The second gives SHALE_FORMAT_UNDEFINED for one that shale lacks.
uint32_t format_to_vulkan(shale_format format);
shale_format format_from_vulkan(uint32_t number);
