// Images, their views, and samplers. Both tilings have the engine's one layout.
#include "base/float_mode.h"
#include "driver/present/swapchain.h"
#include "driver/resources.h"
#include "driver/undefined.h"

static shale_status lay_out(image *texels, const VkImageCreateInfo *info, shale_error *error) {
    image_desc desc = {format_from_vulkan(info->format),
                       info->extent.width,
                       info->extent.height,
                       info->extent.depth,
                       info->arrayLayers,
                       info->mipLevels,
                       info->samples};
    return image_lay_out(texels, &desc, error);
}

VkResult vkCreateImage(VkDevice device, const VkImageCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkImage *picture) {
    image texels;
    if (lay_out(&texels, info, NULL) != SHALE_OK || texels.bytes > MAX_ALLOCATION_BYTES)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (!(*picture = object_create(device, allocator, sizeof **picture)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    (*picture)->texels = texels;
    (*picture)->is_3d = info->imageType == VK_IMAGE_TYPE_3D;
    if (follow_image(device, *picture, info))
        return VK_SUCCESS;
    object_destroy(device, allocator, *picture);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

void vkDestroyImage(VkDevice device, VkImage picture, const VkAllocationCallbacks *allocator) {
    if (picture)
        texels_end_record(&picture->texels);
    object_destroy(device, allocator, picture);
}

// The last row's padding is counted, so that a subresource's size lies inside the memory.
static VkDeviceSize padded_bytes(const image *texels) {
    const image_level *last = &texels->levels[texels->level_count - 1];
    return last->offset +
           (VkDeviceSize)last->slice_pitch * last->depth * texels->layers * texels->samples;
}

void vkGetDeviceImageMemoryRequirements(VkDevice device,
                                        const VkDeviceImageMemoryRequirements *info,
                                        VkMemoryRequirements2 *requirements) {
    image texels;
    require_memory(lay_out(&texels, info->pCreateInfo, NULL) == SHALE_OK ? padded_bytes(&texels)
                                                                         : HEAP_BYTES,
                   requirements);
}

void vkGetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                                   VkMemoryRequirements2 *requirements) {
    require_memory(padded_bytes(&info->image->texels), requirements);
}

void vkGetImageMemoryRequirements(VkDevice device, VkImage picture,
                                  VkMemoryRequirements *requirements) {
    VkMemoryRequirements2 newer = {TYPE_OF_VkMemoryRequirements2};
    require_memory(padded_bytes(&picture->texels), &newer);
    *requirements = newer.memoryRequirements;
}

VkResult vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos) {
    for (const VkBindImageMemoryInfo *info = infos; info < infos + count; info++) {
        const VkBindImageMemorySwapchainInfoKHR *shared =
            FIND(VkBindImageMemorySwapchainInfoKHR, info);
        info->image->texels.memory =
            shared && shared->swapchain
                ? swapchain_memory(shared->swapchain, shared->imageIndex)->bytes
                : info->memory->bytes + info->memoryOffset;
        // A buffer may see what is written to an image that is not followed.
        if (!info->image->texels.written)
            words_mark(device_words(device), info->image->texels.memory, info->image->texels.bytes,
                       MARK_WRITTEN);
    }
    return VK_SUCCESS;
}

VkResult vkBindImageMemory(VkDevice device, VkImage picture, VkDeviceMemory memory,
                           VkDeviceSize offset) {
    return vkBindImageMemory2(device, 1, &TYPED(VkBindImageMemoryInfo, picture, memory, offset));
}

void vkGetImageSubresourceLayout(VkDevice device, VkImage picture, const VkImageSubresource *part,
                                 VkSubresourceLayout *layout) {
    const image_level *level = &picture->texels.levels[part->mipLevel];
    VkDeviceSize pitch = level->slice_pitch;
    *layout = (VkSubresourceLayout){level->offset + part->arrayLayer * pitch, level->depth * pitch,
                                    level->row_pitch, pitch, pitch};
}

static uint32_t count_or_rest(uint32_t count) {
    return count == VK_REMAINING_ARRAY_LAYERS ? 0 : count;
}

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkImageView *view) {
    const VkImageSubresourceRange *range = &info->subresourceRange;
    const VkComponentMapping *order = &info->components;
    image_view_desc desc = {
        .format = format_from_vulkan(info->format),
        .aspect = aspect_of(range->aspectMask),
        .first_level = range->baseMipLevel,
        .level_count = count_or_rest(range->levelCount),
        .first_layer = range->baseArrayLayer,
        .layer_count = count_or_rest(range->layerCount),
        .swizzle = {(shale_swizzle)order->r, (shale_swizzle)order->g, (shale_swizzle)order->b,
                    (shale_swizzle)order->a},
        .slices_as_layers = info->image->is_3d && info->viewType != VK_IMAGE_VIEW_TYPE_3D,
    };
    VkImageView made = *view = object_create(device, allocator, sizeof *made);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    shale_error error;
    if (image_view_init(&made->view, &info->image->texels, &desc, &error) != SHALE_OK) {
        report_fault(device->instance, "an image view", &error);
        object_destroy(device, allocator, made);
        *view = NULL;
        return VK_ERROR_UNKNOWN;
    }
    made->texels = info->image->texels;
    made->texels.format = made->view.format;
    made->level = desc.first_level;
    made->first_layer = desc.first_layer;
    return VK_SUCCESS;
}

void vkDestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, view);
}

static void describe_sampler(image_sampler *sampler, const VkSamplerCreateInfo *info) {
    const VkSamplerReductionModeCreateInfo *reduction =
        FIND(VkSamplerReductionModeCreateInfo, info);
    const VkSamplerCustomBorderColorCreateInfoEXT *custom =
        FIND(VkSamplerCustomBorderColorCreateInfoEXT, info);
    bool is_named_border = info->borderColor <= VK_BORDER_COLOR_INT_OPAQUE_WHITE;
    shale_sampler_desc desc = {
        .mag_filter = filter_of(info->magFilter),
        .min_filter = filter_of(info->minFilter),
        .mip = info->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR ? SHALE_MIP_LINEAR
                                                                 : SHALE_MIP_NEAREST,
        .address = {(shale_address_mode)info->addressModeU, (shale_address_mode)info->addressModeV,
                    (shale_address_mode)info->addressModeW},
        .border =
            is_named_border ? info->borderColor / 2 : 0, // each comes as floats and as integers
        .compare = info->compareEnable ? compare_op_of(info->compareOp) : SHALE_COMPARE_DEFAULT,
        .lod_bias = info->mipLodBias,
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .has_max_lod = true,
        .max_anisotropy =
            info->anisotropyEnable ? (uint32_t)MIN(info->maxAnisotropy, SHALE_MAX_ANISOTROPY) : 0,
        .unnormalized = info->unnormalizedCoordinates,
    };
    image_sampler_init(sampler, &desc, NULL);
    sampler->reduction = reduction ? (sampler_reduction)reduction->reductionMode : REDUCE_AVERAGE;
    sampler->keeps_to_face = info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
    sampler->has_custom_border = custom && !is_named_border;
    if (sampler->has_custom_border)
        memcpy(sampler->custom_border, &custom->customBorderColor, sizeof sampler->custom_border);
}

VkResult vkCreateSampler(VkDevice device, const VkSamplerCreateInfo *info,
                         const VkAllocationCallbacks *allocator, VkSampler *sampler) {
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    if ((*sampler = object_create(device, allocator, sizeof **sampler)))
        describe_sampler(&(*sampler)->sampler, info);
    float_mode_swap(callers);
    return created(*sampler);
}

void vkDestroySampler(VkDevice device, VkSampler sampler, const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, sampler);
}
