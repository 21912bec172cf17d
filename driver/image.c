// Images, their views, and samplers. Both tilings have the engine's one layout.
#include "base/float_mode.h"
#include "driver/checks.h"
#include "driver/following.h"
#include "driver/present/swapchain.h"
#include "driver/resources.h"
#include "driver/undefined.h"

// The last row's padding is counted, so that a subresource's size lies inside the memory.
static VkDeviceSize padded_bytes(const image *texels) {
    const image_level *last = &texels->levels[texels->level_count - 1];
    return last->offset +
           (VkDeviceSize)last->slice_pitch * last->depth * texels->layers * texels->samples;
}

// Planes lie end to end, unless each has memory of its own.
static VkDeviceSize plane_offset(VkImage picture, uint32_t plane) {
    VkDeviceSize offset = 0;
    for (uint32_t i = 0; !picture->is_disjoint && i < plane; i++)
        offset += round_up(padded_bytes(&picture->planes[i]), MEMORY_ALIGNMENT);
    return offset;
}

static VkDeviceSize bytes_to_bind(VkImage picture, VkImageAspectFlags aspect) {
    return picture->is_disjoint ? padded_bytes(&picture->planes[plane_of(aspect)])
                                : plane_offset(picture, ycbcr_plane_count(picture->ycbcr));
}

// Returns false if it is too large.
static bool lay_out(VkImage picture, const VkImageCreateInfo *info) {
    const image_desc desc = {format_from_vulkan(info->format),
                             info->extent.width,
                             info->extent.height,
                             info->extent.depth,
                             info->arrayLayers,
                             info->mipLevels,
                             info->samples};
    picture->ycbcr = ycbcr_format_of(info->format);
    uint32_t count = ycbcr_plane_count(picture->ycbcr);
    picture->is_3d = info->imageType == VK_IMAGE_TYPE_3D;
    picture->is_disjoint = count > 1 && info->flags & VK_IMAGE_CREATE_DISJOINT_BIT;
    for (uint32_t i = 0; i < count; i++) {
        image_desc plane = ycbcr_plane_desc(picture->ycbcr, i, desc);
        if (image_lay_out(&picture->planes[i], &plane, NULL) != SHALE_OK ||
            plane_offset(picture, i) + picture->planes[i].bytes > MAX_ALLOCATION_BYTES)
            return false;
    }
    return true;
}

VkResult vkCreateImage(VkDevice device, const VkImageCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkImage *picture) {
    VkImage made = object_create(device, allocator, sizeof *made);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->is_linear = info->tiling == VK_IMAGE_TILING_LINEAR;
    VkResult result = !lay_out(made, info)               ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                      : follow_image(device, made, info) ? VK_SUCCESS
                                                         : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result == VK_SUCCESS)
        *picture = made;
    else
        object_destroy(device, allocator, made);
    return result;
}

void vkDestroyImage(VkDevice device, VkImage picture, const VkAllocationCallbacks *allocator) {
    if (picture)
        texels_end_record(&picture->planes[0]);
    label_resource(device, VK_OBJECT_TYPE_IMAGE, (object *)picture, NULL);
    history_forget(debug_history(device->debug), picture);
    object_destroy(device, allocator, picture);
}

void vkGetDeviceImageMemoryRequirements(VkDevice device,
                                        const VkDeviceImageMemoryRequirements *info,
                                        VkMemoryRequirements2 *requirements) {
    struct VkImage_T picture;
    require_memory(lay_out(&picture, info->pCreateInfo) ? bytes_to_bind(&picture, info->planeAspect)
                                                        : HEAP_BYTES,
                   requirements);
}

void vkGetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                                   VkMemoryRequirements2 *requirements) {
    const VkImagePlaneMemoryRequirementsInfo *plane =
        FIND(VkImagePlaneMemoryRequirementsInfo, info);
    require_memory(bytes_to_bind(info->image, plane ? plane->planeAspect : 0), requirements);
}

void vkGetImageMemoryRequirements(VkDevice device, VkImage picture,
                                  VkMemoryRequirements *requirements) {
    VkMemoryRequirements2 newer = {TYPE_OF_VkMemoryRequirements2};
    require_memory(bytes_to_bind(picture, 0), &newer);
    *requirements = newer.memoryRequirements;
}

static void bind_plane(VkDevice device, image *plane, uint8_t *bytes) {
    plane->memory = bytes;
    // A buffer may see what is written to an image that is not followed.
    if (!plane->written)
        words_mark(device_words(device), bytes, plane->bytes, MARK_WRITTEN);
}

// Once all its planes are bound.
static void tell_history(history *past, VkImage picture) {
    uint32_t planes = ycbcr_plane_count(picture->ycbcr);
    for (uint32_t i = 0; i < planes; i++)
        if (!picture->planes[i].memory)
            return;
    history_add_image(past, picture, picture->planes, picture->base.name);
    for (uint32_t i = 1; i < planes; i++)
        history_add_plane(past, picture, &picture->planes[i], i);
    if (picture->is_linear)
        history_give_to_host(past, picture);
}

VkResult vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos) {
    for (const VkBindImageMemoryInfo *info = infos; info < infos + count; info++) {
        const VkBindImageMemorySwapchainInfoKHR *shared =
            FIND(VkBindImageMemorySwapchainInfoKHR, info);
        const VkBindImagePlaneMemoryInfo *only = FIND(VkBindImagePlaneMemoryInfo, info);
        uint8_t *bytes = shared && shared->swapchain
                             ? swapchain_memory(shared->swapchain, shared->imageIndex)->bytes
                             : info->memory->bytes + info->memoryOffset;
        VkImage picture = info->image;
        for (uint32_t i = 0; i < ycbcr_plane_count(picture->ycbcr); i++)
            if (!picture->is_disjoint || !only || i == plane_of(only->planeAspect))
                bind_plane(device, &picture->planes[i], bytes + plane_offset(picture, i));
        tell_history(debug_history(device->debug), picture);
    }
    return VK_SUCCESS;
}

VkResult vkBindImageMemory(VkDevice device, VkImage picture, VkDeviceMemory memory,
                           VkDeviceSize offset) {
    return vkBindImageMemory2(device, 1, &TYPED(VkBindImageMemoryInfo, picture, memory, offset));
}

void vkGetImageSubresourceLayout(VkDevice device, VkImage picture, const VkImageSubresource *part,
                                 VkSubresourceLayout *layout) {
    uint32_t plane = plane_of(part->aspectMask);
    const image_level *level = &picture->planes[plane].levels[part->mipLevel];
    VkDeviceSize pitch = level->slice_pitch;
    *layout = (VkSubresourceLayout){plane_offset(picture, plane) + level->offset +
                                        part->arrayLayer * pitch,
                                    level->depth * pitch, level->row_pitch, pitch, pitch};
}

static uint32_t count_or_rest(uint32_t count) {
    return count == VK_REMAINING_ARRAY_LAYERS ? 0 : count;
}

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkImageView *view) {
    const VkImageSubresourceRange *range = &info->subresourceRange;
    const VkImageViewMinLodCreateInfoEXT *least = FIND(VkImageViewMinLodCreateInfoEXT, info);
    image_view_desc desc = {
        .format = format_from_vulkan(info->format),
        .aspect = aspect_of(range->aspectMask),
        .first_level = range->baseMipLevel,
        .level_count = count_or_rest(range->levelCount),
        .first_layer = range->baseArrayLayer,
        .layer_count = count_or_rest(range->layerCount),
        .slices_as_layers = info->image->is_3d && info->viewType != VK_IMAGE_VIEW_TYPE_3D,
        .min_lod = least ? least->minLod : 0,
    };
    copy_swizzle(desc.swizzle, info->components);
    const VkSamplerYcbcrConversionInfo *converted = FIND(VkSamplerYcbcrConversionInfo, info);
    bool is_ycbcr = info->image->ycbcr && info->image->ycbcr->number == info->format &&
                    range->aspectMask == VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageView made = *view =
        object_create(device, allocator, sizeof *made + is_ycbcr * sizeof *made->converted);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->texels = info->image->planes[plane_of(range->aspectMask)];
    shale_error error;
    if (is_ycbcr) {
        made->view = ycbcr_view_of(made->converted, info->image->ycbcr, info->image->planes, &desc,
                                   converted ? converted->conversion : NULL);
    } else if (image_view_init(&made->view, &made->texels, &desc, &error) != SHALE_OK) {
        report_fault(device->instance, "an image view", &error);
        object_destroy(device, allocator, made);
        *view = NULL;
        return VK_ERROR_UNKNOWN;
    }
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
