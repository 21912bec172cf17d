// Checking and laying out images, views and samplers.
#include "image/image.h"

#include "base/failure.h"

#include <math.h>

// Rows whose pitch is a multiple of this crowd into a few sets of the processor's cache.
enum { CROWDED_PITCH = 1024 };

uint32_t image_full_levels(uint32_t width, uint32_t height, uint32_t depth) {
    return 32 - (uint32_t)__builtin_clz(width | height | depth | 1);
}

static shale_status find_format(shale_format format, const shale_format_info **found,
                                shale_error *error) {
    *found = shale_format_describe(format);
    return *found ? SHALE_OK : report(error, SHALE_INVALID, "%d is not a format", (int)format);
}

static shale_status check_desc(const image_desc *desc, const shale_format_info *format,
                               shale_error *error) {
    const struct {
        const char *name;
        uint32_t value, limit;
    } fields[] = {
        {"width", desc->width, IMAGE_MAX_EXTENT},
        {"height", desc->height, IMAGE_MAX_EXTENT},
        {"depth", desc->depth, IMAGE_MAX_DEPTH},
        {"layer count", desc->layers, IMAGE_MAX_LAYERS},
        {"sample count", desc->samples, IMAGE_MAX_SAMPLES},
        {"level count", desc->levels, image_full_levels(desc->width, desc->height, desc->depth)},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value > fields[i].limit)
            return report(error, SHALE_INVALID, "%s %u is over the limit, %u", fields[i].name,
                          fields[i].value, fields[i].limit);
    if (desc->width == 0)
        return report(error, SHALE_INVALID, "the width is 0");
    if (desc->samples & (desc->samples - 1))
        return report(error, SHALE_INVALID, "sample count %u is not 1, 2, 4, 8 or 16",
                      desc->samples);
    if (desc->depth > 1 && desc->layers > 1)
        return report(error, SHALE_INVALID, "a 3D image cannot have layers");
    if (desc->samples > 1 && (desc->depth > 1 || desc->levels > 1 || format->compressed))
        return report(error, SHALE_INVALID,
                      "a multisampled image must be 2D and uncompressed, with one level");
    return SHALE_OK;
}

shale_status image_lay_out(image *result, const image_desc *given, shale_error *error) {
    size_t row_pitch = given->row_pitch;
    image_desc desc = {given->format,         given->width,          MAX(given->height, 1),
                       MAX(given->depth, 1),  MAX(given->layers, 1), MAX(given->levels, 1),
                       MAX(given->samples, 1)};
    *result = (image){.layers = desc.layers, .samples = desc.samples, .level_count = desc.levels};
    shale_status status = find_format(desc.format, &result->format, error);
    if (status != SHALE_OK || (status = check_desc(&desc, result->format, error)) != SHALE_OK)
        return status;
    if (row_pitch && desc.levels > 1)
        return report(error, SHALE_INVALID, "an image with a row pitch can have only one level");

    for (uint32_t i = 0; i < desc.levels; i++) {
        uint32_t width = MAX(desc.width >> i, 1), height = MAX(desc.height >> i, 1);
        uint32_t depth = MAX(desc.depth >> i, 1);
        uint64_t row_bytes = image_row_bytes(result->format, width);
        if (row_pitch && row_pitch < row_bytes)
            return report(error, SHALE_INVALID, "row pitch %zu is less than a row's %u bytes",
                          row_pitch, (uint32_t)row_bytes);
        uint64_t pitch = row_pitch ? MIN(row_pitch, UINT32_MAX) : row_bytes;
        if (!row_pitch && pitch % CROWDED_PITCH == 0 && height > 1)
            pitch += CACHE_LINE;
        uint64_t slice_pitch = pitch * format_blocks(result->format, 1, height);
        uint64_t offset = round_up(result->bytes, CACHE_LINE);
        uint64_t end = offset + slice_pitch * depth * desc.layers * desc.samples;
        if (end > IMAGE_MAX_BYTES)
            return report(error, SHALE_INVALID, "its size is over the limit, 2 GiB");
        result->levels[i] = (image_level){
            width, height, depth, (uint32_t)offset, (uint32_t)pitch, (uint32_t)slice_pitch};
        result->bytes = end - (pitch - row_bytes);
    }
    return SHALE_OK;
}

// Compressed texels take the filter of the plain format that they decode to, or of a wider one.
static tuned_format tuned_format_of(const shale_format_info *format) {
    shale_channel red = format->channels[0];
    if (format->compressed)
        return red.type == SHALE_CHANNEL_SRGB                      ? TUNED_SRGB
               : red.type == SHALE_CHANNEL_FLOAT                   ? TUNED_RGBA16F
               : red.type == SHALE_CHANNEL_SNORM                   ? TUNED_RG16_SNORM
               : red.type == SHALE_CHANNEL_UNORM && red.bits == 16 ? TUNED_RG16
                                                                   : TUNED_NONE;
    switch (format->format) {
    case SHALE_FORMAT_B5G6R5:
    case SHALE_FORMAT_R5G6B5: return TUNED_R5G6B5;
    case SHALE_FORMAT_RG8_SNORM: return TUNED_RG8_SNORM;
    case SHALE_FORMAT_RG16_SNORM: return TUNED_RG16_SNORM;
    case SHALE_FORMAT_RGBA16_SNORM: return TUNED_RGBA16_SNORM;
    case SHALE_FORMAT_ABGR8_SRGB:
    case SHALE_FORMAT_BGRA8_SRGB:
    case SHALE_FORMAT_RGBA8_SRGB: return TUNED_SRGB;
    case SHALE_FORMAT_RGBA8_SNORM: return TUNED_RGBA8_SNORM;
    case SHALE_FORMAT_BGR10A2:
    case SHALE_FORMAT_RGB10A2: return TUNED_RGB10A2;
    case SHALE_FORMAT_RGB9E5: return TUNED_RGB9E5;
    case SHALE_FORMAT_RGBA16: return TUNED_RGBA16;
    case SHALE_FORMAT_R16F: return TUNED_R16F;
    case SHALE_FORMAT_RG16: return TUNED_RG16;
    case SHALE_FORMAT_RG16F: return TUNED_RG16F;
    case SHALE_FORMAT_RGBA16F: return TUNED_RGBA16F;
    case SHALE_FORMAT_RG32F: return TUNED_RG32F;
    case SHALE_FORMAT_RGBA32F: return TUNED_RGBA32F;
    case SHALE_FORMAT_RG11B10F: return TUNED_RG11B10F;
    case SHALE_FORMAT_R16:
    case SHALE_FORMAT_D16: return TUNED_D16;
    case SHALE_FORMAT_D24:
    case SHALE_FORMAT_D24S8: return TUNED_D24;
    case SHALE_FORMAT_R32F:
    case SHALE_FORMAT_D32F: return TUNED_D32F;
    default: return TUNED_NONE;
    }
}

static void choose_components(image_view *view, const image_view_desc *desc) {
    const shale_format_info *format = view->format;
    bool stencil =
        desc->aspect == SHALE_ASPECT_STENCIL || (format->has_stencil && !format->has_depth);
    view->integer = stencil || format_is_integer(format);
    uint32_t one = view->integer ? 1 : float_bits(1);
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        shale_swizzle swizzle = desc->swizzle[c];
        int source = swizzle == SHALE_SWIZZLE_IDENTITY ? c : (int)swizzle - SHALE_SWIZZLE_R;
        bool is_one = source < 0 ? swizzle == SHALE_SWIZZLE_ONE : source == ALPHA_CHANNEL;
        if (format->has_stencil && source >= 0)
            source = source > 0 ? CONSTANT_SOURCE
                     : stencil  ? SHALE_STENCIL_CHANNEL
                                : SHALE_DEPTH_CHANNEL;
        bool stored = source >= 0 && format_channel(format, source).type != SHALE_CHANNEL_NONE;
        view->sources[c] = (int8_t)(stored ? source : CONSTANT_SOURCE);
        view->constants[c] = is_one ? one : 0;
    }
}

// The bits of a channel that hold 1.
static uint32_t code_of_one(shale_channel channel) {
    switch (channel.type) {
    case SHALE_CHANNEL_NONE: return 0;
    case SHALE_CHANNEL_UNORM:
    case SHALE_CHANNEL_SRGB: return (1u << channel.bits) - 1;
    case SHALE_CHANNEL_SNORM: return (1u << (channel.bits - 1)) - 1;
    case SHALE_CHANNEL_FLOAT: return channel.bits == 32 ? float_bits(1) : 0x3C00;
    case SHALE_CHANNEL_UFLOAT: return 0x3C00u >> (15 - channel.bits);
    case SHALE_CHANNEL_SHARED_EXPONENT: return 0x100 | 16u << (27 - channel.offset);
    default: return 1;
    }
}

static void encode_borders(image_view *view) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        shale_channel channel = view->format->channels[c];
        uint32_t one = code_of_one(channel) << channel.offset % 32;
        view->border_texels[SHALE_BORDER_OPAQUE_WHITE][channel.offset / 32] |= one;
        if (c == ALPHA_CHANNEL)
            view->border_texels[SHALE_BORDER_OPAQUE_BLACK][channel.offset / 32] |= one;
    }
}

// Gives a count of 0 its meaning.
static shale_status check_range(const char *unit, uint32_t first, uint32_t *count, uint32_t total,
                                shale_error *error) {
    if (first >= total || *count > total - first)
        return report(error, SHALE_INVALID, "the view reaches %s %llu, and the image has only %u",
                      unit, (unsigned long long)first + MAX(*count, 1) - 1, total);
    *count = *count ? *count : total - first;
    return SHALE_OK;
}

static shale_status check_view(const image_view *view, const image *picture,
                               const image_view_desc *desc, shale_error *error) {
    const shale_format_info *format = view->format;
    bool has_other_blocks =
        format->compressed &&
        memcmp(format->block_size, picture->format->block_size, sizeof format->block_size) != 0;
    if (format->bytes != picture->format->bytes || has_other_blocks)
        return report(error, SHALE_INVALID,
                      "%s cannot be viewed as %s, whose texels have another size",
                      picture->format->name, format->name);
    if ((desc->aspect == SHALE_ASPECT_DEPTH && !format->has_depth) ||
        (desc->aspect == SHALE_ASPECT_STENCIL && !format->has_stencil))
        return report(error, SHALE_INVALID, "%s has no %s", format->name,
                      desc->aspect == SHALE_ASPECT_DEPTH ? "depth" : "stencil");
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if ((uint32_t)desc->swizzle[c] > SHALE_SWIZZLE_A)
            return report(error, SHALE_INVALID, "%d is not a swizzle", (int)desc->swizzle[c]);
    return SHALE_OK;
}

// Ties go to even, whatever rounding mode the caller is in. NaN gives 0.
static int32_t fixed_lod(float lod) {
    double scaled = isnan(lod) ? 0 : MAX(MIN(lod, LOD_LIMIT), -LOD_LIMIT) * (double)LOD_ONE;
    int32_t whole = (int32_t)scaled;
    double dropped = fabs(scaled - whole);
    return dropped > 0.5 || (dropped == 0.5 && whole % 2) ? whole + (scaled < 0 ? -1 : 1) : whole;
}

static void fill_view(image_view *view, const image *picture, const image_view_desc *desc) {
    view_levels *levels = &view->levels;
    for (uint32_t i = 0; i < COUNT_OF(levels->offset); i++) {
        const image_level *level =
            &picture->levels[desc->first_level + MIN(i, view->level_count - 1)];
        const uint32_t texels[] = {level->width, level->height};
        for (int axis = 0; axis < 2; axis++)
            levels->extent[axis][i] =
                (int32_t)(view->format->compressed
                              ? texels[axis]
                              : format_blocks(picture->format, axis, texels[axis]));
        levels->extent[2][i] = desc->slices_as_layers ? 1 : (int32_t)level->depth;
        levels->offset[i] =
            (int32_t)(level->offset + desc->first_layer * view->samples * level->slice_pitch);
        levels->row_pitch[i] = (int32_t)level->row_pitch;
        levels->slice_pitch[i] = (int32_t)level->slice_pitch;
    }
    view->written = picture->written;
    view->first_level = desc->first_level;
    view->first_layer = desc->first_layer;
    view->min_lod = MAX(fixed_lod(desc->min_lod) - (int32_t)desc->first_level * LOD_ONE, 0);
    view->tuned = tuned_format_of(view->format);
    choose_components(view, desc);
    encode_borders(view);
}

shale_status image_view_init(image_view *view, const image *picture, const image_view_desc *desc,
                             shale_error *error) {
    *view = (image_view){.memory = picture->memory,
                         .bytes = picture->bytes,
                         .format = picture->format,
                         .layers = desc->layer_count,
                         .samples = picture->samples,
                         .level_count = desc->level_count};
    shale_status status = desc->format ? find_format(desc->format, &view->format, error) : SHALE_OK;
    if (status == SHALE_OK)
        status = check_range("level", desc->first_level, &view->level_count, picture->level_count,
                             error);
    if (status != SHALE_OK)
        return status;
    uint32_t layers = picture->layers;
    if (desc->slices_as_layers) {
        view->level_count = 1;
        layers *= picture->levels[desc->first_level].depth;
    }
    status = check_range("layer", desc->first_layer, &view->layers, layers, error);
    if (status == SHALE_OK)
        status = check_view(view, picture, desc, error);
    if (status == SHALE_OK)
        fill_view(view, picture, desc);
    return status;
}

shale_status image_view_of_buffer(image_view *view, shale_format format, void *memory, size_t bytes,
                                  shale_error *error) {
    *view =
        (image_view){.memory = memory, .bytes = bytes, .layers = 1, .samples = 1, .level_count = 1};
    shale_status status = find_format(format, &view->format, error);
    if (status != SHALE_OK)
        return status;
    if (view->format->compressed)
        return report(error, SHALE_INVALID, "a texel buffer cannot be compressed, as %s is",
                      view->format->name);
    if (bytes > IMAGE_MAX_BYTES)
        return report(error, SHALE_INVALID, "the texel buffer's size is over the limit, 2 GiB");
    image row = {
        view->format,
        .levels = {{.width = (uint32_t)bytes / view->format->bytes, .height = 1, .depth = 1}}};
    fill_view(view, &row, &(image_view_desc){0});
    return SHALE_OK;
}

void *image_texel_address(const image_view *view, uint32_t x, uint32_t y, uint32_t slice,
                          uint32_t sample, uint32_t bytes) {
    if (!view || view->format->bytes != bytes || view->format->compressed)
        return NULL;
    const view_levels *levels = &view->levels;
    if (x >= (uint32_t)levels->extent[0][0] || y >= (uint32_t)levels->extent[1][0] ||
        slice >= (uint32_t)levels->extent[2][0] * view->layers || sample >= view->samples)
        return NULL;
    return view->memory + levels->offset[0] + (size_t)x * bytes +
           (size_t)y * (size_t)levels->row_pitch[0] +
           (size_t)(slice * view->samples + sample) * (size_t)levels->slice_pitch[0];
}

shale_status image_sampler_init(image_sampler *sampler, const shale_sampler_desc *desc,
                                shale_error *error) {
    const struct {
        const char *name;
        uint32_t value, last;
    } fields[] = {
        {"mag_filter", desc->mag_filter, SHALE_FILTER_NEAREST},
        {"min_filter", desc->min_filter, SHALE_FILTER_NEAREST},
        {"mip", desc->mip, SHALE_MIP_NONE},
        {"address[0]", desc->address[0], SHALE_ADDRESS_MIRROR_ONCE},
        {"address[1]", desc->address[1], SHALE_ADDRESS_MIRROR_ONCE},
        {"address[2]", desc->address[2], SHALE_ADDRESS_MIRROR_ONCE},
        {"border", desc->border, SHALE_BORDER_OPAQUE_WHITE},
        {"compare", desc->compare, SHALE_COMPARE_ALWAYS},
        {"max_anisotropy", desc->max_anisotropy, SHALE_MAX_ANISOTROPY},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value > fields[i].last)
            return report(error, SHALE_INVALID, "%s is %u, and must be from 0 to %u",
                          fields[i].name, fields[i].value, fields[i].last);
    *sampler = (image_sampler){
        .mag_filter = desc->mag_filter,
        .min_filter = desc->min_filter,
        .mip = desc->unnormalized ? SHALE_MIP_NONE : desc->mip,
        .address = {desc->address[0], desc->address[1], desc->address[2]},
        .border = desc->border,
        .compare = desc->compare ? desc->compare : SHALE_COMPARE_LESS_EQUAL,
        .lod_bias = desc->lod_bias,
        .min_lod = fixed_lod(desc->min_lod),
        .max_lod = fixed_lod(desc->has_max_lod ? desc->max_lod : LOD_LIMIT),
        .max_anisotropy = desc->unnormalized ? 1 : (int32_t)MAX(desc->max_anisotropy, 1),
        .unnormalized = desc->unnormalized,
    };
    return SHALE_OK;
}
