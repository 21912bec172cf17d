// Images in memory, the views through which shaders see them, and prepared samplers.
//
// An image is its levels in order. A level is slices: one for each z of a 3D image, else for each
// sample of each layer, samples fastest. A slice is rows of texels, or of compressed blocks.
#pragma once

#include "image/format.h"

#include <shale/sampler.h>

enum {
    IMAGE_MAX_EXTENT = 16384,
    IMAGE_MAX_DEPTH = 2048,
    IMAGE_MAX_LAYERS = 2048,
    IMAGE_MAX_LEVELS = 15,
    IMAGE_MAX_SAMPLES = 16,
    IMAGE_MAX_BYTES = INT32_MAX, // so that a lane holds any offset
    CUBE_FACES = 6,
};

// Zeroed counts and extents are 1, but for the width.
typedef struct image_desc {
    shale_format format;
    uint32_t width, height, depth;
    uint32_t layers, levels, samples;
    size_t row_pitch; // only with one level; 0 leaves it to the layout, which may pad rows
} image_desc;

typedef struct image_level {
    uint32_t width, height, depth;
    uint32_t offset, row_pitch, slice_pitch; // in bytes
} image_level;

typedef struct image {
    const shale_format_info *format;
    uint8_t *memory; // the owner's: any `bytes` bytes, aligned to 4. No others are touched.
    size_t bytes;
    uint32_t layers, samples, level_count;
    image_level levels[IMAGE_MAX_LEVELS];
    struct texel_record *written; // the owner's, if checks follow which texels are written
} image;

// The length of a full chain of levels.
uint32_t image_full_levels(uint32_t width, uint32_t height, uint32_t depth);

// Checks the description, and gives the layout and size, with no memory yet. The layout is the same
// on every machine. Messages do not say which image is meant.
shale_status image_lay_out(image *result, const image_desc *given, shale_error *error);

// The bytes of a row with no padding.
static inline size_t image_row_bytes(const shale_format_info *format, uint32_t width) {
    return (size_t)format_blocks(format, 0, width) * format->bytes;
}

// `layer` is z in a 3D image.
static inline uint8_t *image_slice(const image *picture, uint32_t level, uint32_t layer,
                                   uint32_t sample) {
    const image_level *place = &picture->levels[level];
    return picture->memory + place->offset +
           (size_t)(layer * picture->samples + sample) * place->slice_pitch;
}

// A zeroed one sees the whole image as it is.
typedef struct image_view_desc {
    // Any with the same size of texel or block. An uncompressed view of a compressed image has a
    // texel for each block.
    shale_format format;
    shale_aspect aspect;
    uint32_t first_level, level_count; // a count of 0 is all the rest
    uint32_t first_layer, layer_count;
    shale_swizzle swizzle[TEXEL_CHANNELS];
    bool slices_as_layers; // of one level of a 3D image, which is then seen as a 2D array
    float min_lod;         // in the image's levels; those below it are hidden from all but storage
} image_view_desc;

// Each array has a length that suits a vector lookup. Its last level repeats to the end.
typedef struct view_levels {
    int32_t extent[3][IMAGE_MAX_LEVELS + 1];
    int32_t offset[IMAGE_MAX_LEVELS + 1];
    int32_t row_pitch[IMAGE_MAX_LEVELS + 1], slice_pitch[IMAGE_MAX_LEVELS + 1];
} view_levels;

enum { CONSTANT_SOURCE = -1 };

// The formats that have a bilinear filter of their own, besides those of 8-bit UNORM.
typedef enum tuned_format {
    TUNED_NONE,
    TUNED_SRGB,
    TUNED_SRGB_WINDOWS, // what sampling has decoded from any sRGB format
    TUNED_R5G6B5,
    TUNED_RG8_SNORM,
    TUNED_RG16_SNORM,
    TUNED_RGBA16_SNORM,
    TUNED_RGBA8_SNORM,
    TUNED_RGB10A2,
    TUNED_RGB9E5,
    TUNED_RGBA16,
    TUNED_R16F,
    TUNED_RG16,
    TUNED_RG16F,
    TUNED_RGBA16F,
    TUNED_RG32F,
    TUNED_RGBA32F,
    TUNED_RG11B10F,
    TUNED_D16,
    TUNED_D24,
    TUNED_D32F,
    TUNED_FORMATS
} tuned_format;

// A plain value, which owns nothing and does not point at the `image` itself.
typedef struct image_view {
    uint8_t *memory; // and `bytes` are the whole image's
    size_t bytes;
    const shale_format_info *format;
    // Each component that a shader reads is one of the format's, or else a constant.
    int8_t sources[TEXEL_CHANNELS];
    uint32_t constants[TEXEL_CHANNELS];
    bool integer;  // shaders read integers, which are never filtered
    uint8_t tuned; // a tuned_format
    uint32_t border_texels[SHALE_BORDER_OPAQUE_WHITE + 1][TEXEL_WORDS];
    uint32_t layers, samples, level_count;
    int32_t min_lod; // from its own first level, in fixed point
    view_levels levels;
    struct texel_record *written; // the image's
    uint32_t first_level, first_layer;
    const struct ycbcr_view *ycbcr; // if not NULL, sampling goes by this; see ycbcr.h
} image_view;

shale_status image_view_init(image_view *view, const image *picture, const image_view_desc *desc,
                             shale_error *error);

// A texel buffer: one row of as many whole texels as fit in `bytes`, which may be none.
shale_status image_view_of_buffer(image_view *view, shale_format format, void *memory, size_t bytes,
                                  shale_error *error);

// For atomics. `slice` is the layer, or z. Returns NULL if the view is NULL, the texel is outside
// it, or its texels are not of `bytes` bytes.
void *image_texel_address(const image_view *view, uint32_t x, uint32_t y, uint32_t slice,
                          uint32_t sample, uint32_t bytes);

// Levels of detail are in fixed point, and are first limited to this many levels either way.
enum { LOD_FRACTION_BITS = 8, LOD_ONE = 1 << LOD_FRACTION_BITS, LOD_LIMIT = 1024 };

// In the order of VkSamplerReductionMode.
typedef enum sampler_reduction { REDUCE_AVERAGE, REDUCE_MIN, REDUCE_MAX } sampler_reduction;

// A shale_sampler_desc that has been checked, with its defaults filled in.
typedef struct image_sampler {
    shale_filter mag_filter, min_filter;
    shale_mip_mode mip;
    shale_address_mode address[3];
    shale_border border;
    shale_compare_op compare;
    float lod_bias;
    int32_t min_lod, max_lod;
    int32_t max_anisotropy;
    bool unnormalized;
    // The C API lacks these, so they are set after image_sampler_init.
    sampler_reduction reduction;
    bool keeps_to_face; // a cube's faces are addressed as separate images
    bool has_custom_border;
    uint32_t custom_border[TEXEL_CHANNELS]; // floats or integers, as their bits
} image_sampler;

shale_status image_sampler_init(image_sampler *sampler, const shale_sampler_desc *desc,
                                shale_error *error);
