// Where each Y'CbCr format keeps its components, and the conversions that views are made with.
// A sampler must name the same conversion as its view, so only the view's is read.
#include "driver/ycbcr.h"

#include "base/float_mode.h"
#include "driver/resources.h"

struct VkSamplerYcbcrConversion_T {
    object base;
    ycbcr_conversion conversion;
};

enum { RGBA, GBGR, BGRG, G_BR, G_B_R };

#define NO_ALPHA \
    { CONSTANT_SOURCE }
// For sampling, a packed pair is seen twice: as two texels with luma, and as one with chroma.
static const struct {
    uint8_t plane_count, channel_counts[YCBCR_PLANES];
    ycbcr_component components[TEXEL_CHANNELS];
} arrangements[] = {
    [RGBA] = {1, {4}, {{0, 0}, {0, 1}, {0, 2}, {0, 3}}},
    [GBGR] = {1, {4}, {{1, 3}, {0, 0}, {1, 1}, NO_ALPHA}},
    [BGRG] = {1, {4}, {{1, 2}, {0, 1}, {1, 0}, NO_ALPHA}},
    [G_BR] = {2, {1, 2}, {{1, 1}, {0, 0}, {1, 0}, NO_ALPHA}},
    [G_B_R] = {3, {1, 1, 1}, {{2, 0}, {0, 0}, {1, 0}, NO_ALPHA}},
};
#undef NO_ALPHA

// clang-format off
#define FORMATS(bits, n, pair, planar) \
    {VK_FORMAT_G##n##B##n##G##n##R##n##_422_##pair, bits, GBGR, {true}}, \
    {VK_FORMAT_B##n##G##n##R##n##G##n##_422_##pair, bits, BGRG, {true}}, \
    {VK_FORMAT_G##n##_B##n##R##n##_2PLANE_420_##planar, bits, G_BR, {true, true}}, \
    {VK_FORMAT_G##n##_B##n##R##n##_2PLANE_422_##planar, bits, G_BR, {true}}, \
    {VK_FORMAT_G##n##_B##n##R##n##_2PLANE_444_##planar, bits, G_BR}, \
    {VK_FORMAT_G##n##_B##n##_R##n##_3PLANE_420_##planar, bits, G_B_R, {true, true}}, \
    {VK_FORMAT_G##n##_B##n##_R##n##_3PLANE_422_##planar, bits, G_B_R, {true}}, \
    {VK_FORMAT_G##n##_B##n##_R##n##_3PLANE_444_##planar, bits, G_B_R}
static const ycbcr_format formats[] = {
    FORMATS(8, 8, UNORM, UNORM),
    FORMATS(10, 10X6, UNORM_4PACK16, UNORM_3PACK16),
    FORMATS(12, 12X4, UNORM_4PACK16, UNORM_3PACK16),
    FORMATS(16, 16, UNORM, UNORM),
    {VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16, 10, RGBA},
    {VK_FORMAT_R12X4G12X4B12X4A12X4_UNORM_4PACK16, 12, RGBA},
};
#undef FORMATS
// clang-format on

const ycbcr_format *ycbcr_format_of(VkFormat number) {
    for (size_t i = 0; number >= VK_FORMAT_G8B8G8R8_422_UNORM && i < COUNT_OF(formats); i++)
        if (formats[i].number == number)
            return &formats[i];
    return NULL;
}

uint32_t ycbcr_plane_count(const ycbcr_format *format) {
    return format ? arrangements[format->arrangement].plane_count : 1;
}

uint32_t ycbcr_block_width(const ycbcr_format *format) {
    return format && (format->arrangement == GBGR || format->arrangement == BGRG) ? 2 : 1;
}

static shale_format plain_format(const ycbcr_format *format, uint32_t channel_count) {
    static const shale_format padded[][3] = {
        {SHALE_FORMAT_R10X6, SHALE_FORMAT_RG10X6, SHALE_FORMAT_RGBA10X6},
        {SHALE_FORMAT_R12X4, SHALE_FORMAT_RG12X4, SHALE_FORMAT_RGBA12X4}};
    return format->bits % 8
               ? padded[format->bits == 12][channel_count / 2]
               : shale_format_from_channels(SHALE_CHANNEL_UNORM, format->bits, channel_count);
}

image_desc ycbcr_plane_desc(const ycbcr_format *format, uint32_t plane, image_desc whole) {
    if (!format)
        return whole;
    whole.format = plain_format(format, arrangements[format->arrangement].channel_counts[plane]);
    if (plane > 0 || ycbcr_block_width(format) > 1) {
        whole.width = (uint32_t)divide_up(whole.width, 1 + format->is_halved[0]);
        whole.height = (uint32_t)divide_up(whole.height, 1 + format->is_halved[1]);
    }
    return whole;
}

image_view ycbcr_view_of(ycbcr_view *view, const ycbcr_format *format, const image *stored,
                         const image_view_desc *desc, VkSamplerYcbcrConversion conversion) {
    image pairs[YCBCR_PLANES] = {stored[0], stored[0]};
    pairs[0].format = shale_format_describe(plain_format(format, 2));
    pairs[0].levels[0].width *= 2;
    image_view_desc of_planes = *desc;
    of_planes.format = SHALE_FORMAT_UNDEFINED;
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    const image_view *made =
        ycbcr_view_init(view, ycbcr_block_width(format) > 1 ? pairs : stored,
                        arrangements[format->arrangement].components, of_planes,
                        conversion ? &conversion->conversion : &(ycbcr_conversion){0});
    float_mode_swap(callers);
    return *made;
}

VkResult vkCreateSamplerYcbcrConversion(VkDevice device,
                                        const VkSamplerYcbcrConversionCreateInfo *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkSamplerYcbcrConversion *conversion) {
    if (!(*conversion = object_create(device, allocator, sizeof **conversion)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    ycbcr_conversion *made = &(*conversion)->conversion;
    *made = (ycbcr_conversion){
        .model = (ycbcr_model)info->ycbcrModel,
        .is_narrow = info->ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
        .is_cosited = {info->xChromaOffset == VK_CHROMA_LOCATION_COSITED_EVEN,
                       info->yChromaOffset == VK_CHROMA_LOCATION_COSITED_EVEN},
        .chroma_filter = filter_of(info->chromaFilter),
    };
    copy_swizzle(made->swizzle, info->components);
    return VK_SUCCESS;
}

void vkDestroySamplerYcbcrConversion(VkDevice device, VkSamplerYcbcrConversion conversion,
                                     const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, conversion);
}
