// Formats of texels and vertex attributes.
#ifndef SHALE_FORMAT_H
#define SHALE_FORMAT_H

#include <shale/status.h>
#include <stdbool.h>
#include <stdint.h>

// SHALE_FORMAT_RGBA8, SHALE_FORMAT_RGBA16F, SHALE_FORMAT_D32F and so on: see format_table.h.
typedef enum shale_format {
    SHALE_FORMAT_UNDEFINED = 0, // in a descriptor, the default
#define SHALE_FORMAT_ROW(constant, value, name, vulkan, layout, type) \
    SHALE_FORMAT_##constant = (value),
#include <shale/format_table.h>
#undef SHALE_FORMAT_ROW
    SHALE_FORMAT_END // every format is below this, though not every lower value is a format
} shale_format;

typedef enum shale_channel_type {
    SHALE_CHANNEL_NONE,    // absent: reads as 0, or as 1 if it is alpha
    SHALE_CHANNEL_UNORM,   // 0 to 1
    SHALE_CHANNEL_SNORM,   // -1 to 1
    SHALE_CHANNEL_USCALED, // an integer that shaders see as a float
    SHALE_CHANNEL_SSCALED,
    SHALE_CHANNEL_UINT,
    SHALE_CHANNEL_SINT,
    SHALE_CHANNEL_SRGB,
    SHALE_CHANNEL_FLOAT,          // of 16 or 32 bits
    SHALE_CHANNEL_UFLOAT,         // of 10 or 11 bits, with no sign
    SHALE_CHANNEL_SHARED_EXPONENT // a significand, scaled by the top 5 bits of the texel
} shale_channel_type;

typedef struct shale_channel {
    uint8_t type;   // a shale_channel_type
    uint8_t offset; // in bits, from the start of the little-endian texel
    uint8_t bits;
} shale_channel;

// Where depth and stencil are among a format's channels, and among the four values of a clear.
enum { SHALE_DEPTH_CHANNEL = 0, SHALE_STENCIL_CHANNEL = 1 };

typedef struct shale_format_info {
    shale_format format;
    const char *name;        // "rgba8"
    const char *vulkan_name; // "R8G8B8A8_UNORM"
    uint32_t bytes;          // of a texel, or of a compressed block
    uint32_t channel_count;
    shale_channel channels[4]; // red, green, blue, alpha; of the decoded texel, if compressed
    bool packed;               // the channels are fields of 16- or 32-bit integers
    bool compressed;           // in blocks of texels
    bool has_depth, has_stencil;
    uint8_t block_size[2]; // if compressed, a block's width and height: 4 x 4, but for ASTC
} shale_format_info;

// Which part of a depth and stencil format a view or a transfer reaches.
typedef enum shale_aspect {
    SHALE_ASPECT_DEFAULT, // a transfer moves whole texels; a view reads depth, if there is any
    SHALE_ASPECT_DEPTH,
    SHALE_ASPECT_STENCIL
} shale_aspect;

// Returns NULL if `format` is not a format. The result is never freed.
SHALE_API const shale_format_info *shale_format_describe(shale_format format);

// Finds a format by its name or Vulkan's, in any letter case. Returns SHALE_FORMAT_UNDEFINED if
// there is none.
SHALE_API shale_format shale_format_from_name(const char *name);

// Finds the format whose channels are the first `count` of red, green, blue and alpha, in that
// order and all alike. Returns SHALE_FORMAT_UNDEFINED if there is none.
SHALE_API shale_format shale_format_from_channels(shale_channel_type type, uint32_t bits,
                                                  uint32_t count);

#endif
