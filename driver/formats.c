// What each format can be used for, and which images can be made of it.
#include "bvh/bvh.h"
#include "driver/device_limits.h"
#include "driver/external.h"
#include "driver/instance.h"
#include "driver/ycbcr.h"

#define CAN(name) VK_FORMAT_FEATURE_2_##name##_BIT

static bool has_atomics(const shale_format_info *format) {
    return format->channel_count == 1 && format->channels[0].bits >= 32 && !format->has_depth;
}

// Texels that shaders can write, and that are neither converted by a curve nor scaled.
static bool suits_storage(const shale_format_info *format) {
    shale_channel_type type = format->channels[0].type;
    return type != SHALE_CHANNEL_SRGB && type != SHALE_CHANNEL_USCALED &&
           type != SHALE_CHANNEL_SSCALED;
}

static VkFormatFeatureFlags2 image_features(const shale_format_info *format, VkImageTiling tiling) {
    const VkFormatFeatureFlags2 read = CAN(SAMPLED_IMAGE) | CAN(TRANSFER_SRC) | CAN(TRANSFER_DST);
    const VkFormatFeatureFlags2 blitted = CAN(BLIT_SRC) | CAN(BLIT_DST);
    VkFormatFeatureFlags2 features = read;
    if (!format_is_integer(format))
        features |= CAN(SAMPLED_IMAGE_FILTER_LINEAR) | CAN(SAMPLED_IMAGE_FILTER_MINMAX);
    // Direct3D's programs compare with colour views of what they drew as depth.
    if (format->has_depth ||
        (format->channel_count == 1 && !format_is_integer(format) && !format->has_stencil))
        features |= CAN(SAMPLED_IMAGE_DEPTH_COMPARISON);
    if (format->compressed)
        return features | CAN(BLIT_SRC);
    // A texel holds depth and stencil together, which a linear layout could not describe.
    if (format->has_depth || format->has_stencil)
        return tiling == VK_IMAGE_TILING_LINEAR
                   ? 0
                   : features | blitted | CAN(DEPTH_STENCIL_ATTACHMENT);
    if (suits_storage(format))
        features |= CAN(STORAGE_IMAGE) | CAN(STORAGE_READ_WITHOUT_FORMAT) |
                    CAN(STORAGE_WRITE_WITHOUT_FORMAT);
    if (has_atomics(format))
        features |= CAN(STORAGE_IMAGE_ATOMIC);
    if (format->format == SHALE_FORMAT_R8U)
        features |= VK_FORMAT_FEATURE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
    if (format->channels[0].bits == 64)
        return features;
    return features | blitted | CAN(COLOR_ATTACHMENT) |
           (format_is_integer(format) ? 0 : CAN(COLOR_ATTACHMENT_BLEND));
}

static VkFormatFeatureFlags2 buffer_features(const shale_format_info *format) {
    if (format->compressed || format->has_depth || format->has_stencil)
        return 0;
    VkFormatFeatureFlags2 features = CAN(VERTEX_BUFFER) | CAN(UNIFORM_TEXEL_BUFFER);
    if (bvh_reads_format(format))
        features |= VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
    if (suits_storage(format))
        features |= CAN(STORAGE_TEXEL_BUFFER) | CAN(STORAGE_READ_WITHOUT_FORMAT) |
                    CAN(STORAGE_WRITE_WITHOUT_FORMAT);
    return features | (has_atomics(format) ? CAN(STORAGE_TEXEL_BUFFER_ATOMIC) : 0);
}

static const shale_format_info *describe(VkFormat format) {
    return shale_format_describe(format_from_vulkan(format));
}

// In either tiling. Chroma is reconstructed implicitly, as part of filtering.
static VkFormatFeatureFlags2 ycbcr_features(const ycbcr_format *format) {
    return CAN(SAMPLED_IMAGE) | CAN(TRANSFER_SRC) | CAN(TRANSFER_DST) |
           CAN(SAMPLED_IMAGE_FILTER_LINEAR) | CAN(MIDPOINT_CHROMA_SAMPLES) |
           CAN(COSITED_CHROMA_SAMPLES) | CAN(SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER) |
           CAN(SAMPLED_IMAGE_YCBCR_CONVERSION_SEPARATE_RECONSTRUCTION_FILTER) |
           (ycbcr_plane_count(format) > 1 ? CAN(DISJOINT) : 0);
}

static VkFormatFeatureFlags2 features_of_number(VkFormat number, VkImageTiling tiling) {
    const ycbcr_format *ycbcr = ycbcr_format_of(number);
    return ycbcr              ? ycbcr_features(ycbcr)
           : describe(number) ? image_features(describe(number), tiling)
                              : 0;
}

void vkGetPhysicalDeviceFormatProperties2(VkPhysicalDevice physical, VkFormat number,
                                          VkFormatProperties2 *properties) {
    const shale_format_info *format = describe(number);
    VkFormatProperties3 all =
        TYPED(VkFormatProperties3, features_of_number(number, VK_IMAGE_TILING_LINEAR),
              features_of_number(number, VK_IMAGE_TILING_OPTIMAL),
              format && !ycbcr_format_of(number) ? buffer_features(format) : 0);
    fill_struct(FIND(VkFormatProperties3, properties), &all, sizeof all);
    properties->formatProperties =
        (VkFormatProperties){all.linearTilingFeatures & INT32_MAX,
                             all.optimalTilingFeatures & INT32_MAX, all.bufferFeatures & INT32_MAX};
}

void vkGetPhysicalDeviceFormatProperties(VkPhysicalDevice physical, VkFormat format,
                                         VkFormatProperties *properties) {
    VkFormatProperties2 newer = {TYPE_OF_VkFormatProperties2};
    vkGetPhysicalDeviceFormatProperties2(physical, format, &newer);
    *properties = newer.formatProperties;
}

// Other usages ask nothing of the format.
static bool allows_usage(VkFormatFeatureFlags2 features, VkImageUsageFlags usage) {
    static const struct {
        VkImageUsageFlags usage;
        VkFormatFeatureFlags2 needed; // any of these
    } rows[] = {
        {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, CAN(TRANSFER_SRC)},
        {VK_IMAGE_USAGE_TRANSFER_DST_BIT, CAN(TRANSFER_DST)},
        {VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT, CAN(SAMPLED_IMAGE)},
        {VK_IMAGE_USAGE_STORAGE_BIT, CAN(STORAGE_IMAGE)},
        {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, CAN(COLOR_ATTACHMENT)},
        {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, CAN(DEPTH_STENCIL_ATTACHMENT)},
        {VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
         VK_FORMAT_FEATURE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR},
        {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
         CAN(COLOR_ATTACHMENT) | CAN(DEPTH_STENCIL_ATTACHMENT)},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (usage & rows[i].usage && !(features & rows[i].needed))
            return false;
    return true;
}

// With extended usage, it is enough that some view could have each. Views of a plane count.
static VkFormatFeatureFlags2 features_of_views(VkFormat number, VkImageTiling tiling) {
    const ycbcr_format *ycbcr = ycbcr_format_of(number);
    VkFormatFeatureFlags2 features = features_of_number(number, tiling);
    if (ycbcr && ycbcr_plane_count(ycbcr) == 1)
        return features;
    const shale_format_info *format = shale_format_describe(
        ycbcr_plane_desc(ycbcr, 0, (image_desc){format_from_vulkan(number)}).format);
    for (shale_format each = 0;
         !format->has_depth && !format->has_stencil && each < SHALE_FORMAT_END; each++) {
        const shale_format_info *other = shale_format_describe(each);
        if (other && other->bytes == format->bytes && !other->has_depth && !other->has_stencil)
            features |= image_features(other, tiling);
    }
    return features;
}

static bool is_supported(const VkPhysicalDeviceImageFormatInfo2 *info) {
    const VkImageCreateFlags absent =
        VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
        VK_IMAGE_CREATE_SPARSE_ALIASED_BIT | VK_IMAGE_CREATE_PROTECTED_BIT;
    const VkImageStencilUsageCreateInfo *stencil = FIND(VkImageStencilUsageCreateInfo, info);
    VkFormatFeatureFlags2 features = features_of_number(info->format, info->tiling);
    if (!features || info->flags & absent ||
        (ycbcr_format_of(info->format) && info->type != VK_IMAGE_TYPE_2D))
        return false;
    return allows_usage(info->flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT
                            ? features_of_views(info->format, info->tiling)
                            : features,
                        info->usage | (stencil ? stencil->stencilUsage : 0));
}

// Returns false if the image cannot be in the memory that is asked about.
static bool describe_sharing(const VkPhysicalDeviceImageFormatInfo2 *info,
                             VkImageFormatProperties2 *properties) {
    const VkPhysicalDeviceExternalImageFormatInfo *asked =
        FIND(VkPhysicalDeviceExternalImageFormatInfo, info);
    VkExternalMemoryHandleTypeFlagBits type = asked ? asked->handleType : 0;
    const VkExternalImageFormatProperties answer =
        TYPED(VkExternalImageFormatProperties, external_memory_properties(type));
    fill_struct(FIND(VkExternalImageFormatProperties, properties), &answer, sizeof answer);
    return !type || answer.externalMemoryProperties.externalMemoryFeatures;
}

VkResult vkGetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice physical,
                                                   const VkPhysicalDeviceImageFormatInfo2 *info,
                                                   VkImageFormatProperties2 *properties) {
    properties->imageFormatProperties = (VkImageFormatProperties){0};
    if (!describe_sharing(info, properties) || !is_supported(info))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    fill_struct(FIND(VkSamplerYcbcrConversionImageFormatProperties, properties),
                &TYPED(VkSamplerYcbcrConversionImageFormatProperties,
                       .combinedImageSamplerDescriptorCount = 1),
                sizeof(VkSamplerYcbcrConversionImageFormatProperties));
    bool is_3d = info->type == VK_IMAGE_TYPE_3D;
    uint32_t side = is_3d ? engine_limits.image_size_3d : engine_limits.image_size;
    bool has_samples = info->type == VK_IMAGE_TYPE_2D && info->tiling == VK_IMAGE_TILING_OPTIMAL &&
                       !(info->flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) &&
                       features_of_number(info->format, info->tiling) &
                           (CAN(COLOR_ATTACHMENT) | CAN(DEPTH_STENCIL_ATTACHMENT));
    properties->imageFormatProperties = (VkImageFormatProperties){
        .maxExtent = {side, info->type == VK_IMAGE_TYPE_1D ? 1 : side, is_3d ? side : 1},
        .maxMipLevels = ycbcr_format_of(info->format) ? 1 : image_full_levels(side, 1, 1),
        .maxArrayLayers = is_3d ? 1 : engine_limits.image_layers,
        .sampleCounts = has_samples ? ALL_SAMPLE_COUNTS : VK_SAMPLE_COUNT_1_BIT,
        .maxResourceSize = (VkDeviceSize)IMAGE_MAX_BYTES + 1,
    };
    return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceImageFormatProperties(VkPhysicalDevice physical, VkFormat format,
                                                  VkImageType type, VkImageTiling tiling,
                                                  VkImageUsageFlags usage, VkImageCreateFlags flags,
                                                  VkImageFormatProperties *properties) {
    VkImageFormatProperties2 newer = {TYPE_OF_VkImageFormatProperties2};
    VkResult result = vkGetPhysicalDeviceImageFormatProperties2(
        physical, &TYPED(VkPhysicalDeviceImageFormatInfo2, format, type, tiling, usage, flags),
        &newer);
    *properties = newer.imageFormatProperties;
    return result;
}
