// Memory, and the buffers, images, views and samplers that descriptors and commands name.
#pragma once

#include "driver/device.h"
#include "driver/ycbcr.h"

struct VkDeviceMemory_T {
    object base;
    uint8_t *bytes;
    void *allocation;      // NULL if the memory is external
    int file;              // that is mapped, or NO_FILE
    uint32_t size, number; // among the device's allocations
};

struct VkBuffer_T {
    object base;
    uint8_t *bytes;
    VkDeviceSize size;
    VkDeviceAddress address;
};

// A NULL buffer gives an empty range. `size` may be VK_WHOLE_SIZE.
static inline descriptor buffer_range(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    if (!buffer || offset > buffer->size)
        return (descriptor){0};
    return (descriptor){buffer->bytes + offset, (uint32_t)MIN(size, buffer->size - offset)};
}

// It ends with its allocation, if not before. The address 0 gives an empty range.
static inline descriptor address_range(VkDevice device, VkDeviceAddress address,
                                       VkDeviceSize size) {
    const descriptor *whole = &device->allocations[(address >> 32) % MAX_ALLOCATIONS];
    uint32_t offset = (uint32_t)address;
    if (!whole->bytes || offset > whole->size)
        return (descriptor){0};
    return (descriptor){(char *)whole->bytes + offset, (uint32_t)MIN(size, whole->size - offset)};
}

void texel_views_free(struct texel_views *views); // accepts NULL

static inline void *buffer_at(VkBuffer buffer, VkDeviceSize offset) {
    return buffer ? buffer->bytes + offset : NULL;
}

struct VkBufferView_T {
    object base;
    image_view view;
};

struct VkImage_T {
    object base;
    image planes[YCBCR_PLANES];
    const ycbcr_format *ycbcr; // NULL for other formats, which have one plane
    bool is_3d, is_disjoint, is_linear;
};

static inline uint32_t plane_of(VkImageAspectFlags aspects) {
    return aspects == VK_IMAGE_ASPECT_PLANE_2_BIT ? 2 : aspects == VK_IMAGE_ASPECT_PLANE_1_BIT;
}

struct VkImageView_T {
    object base;
    image_view view;
    // For resolves: the image in the view's format, and where the view starts.
    image texels;
    uint32_t level, first_layer;
    ycbcr_view converted[]; // one, in a view of a Y'CbCr format
};

struct VkSampler_T {
    object base;
    image_sampler sampler;
};

void require_memory(VkDeviceSize size, VkMemoryRequirements2 *requirements);

// One aspect of an image with two, or else all of it.
static inline shale_aspect aspect_of(VkImageAspectFlags aspects) {
    return aspects == VK_IMAGE_ASPECT_DEPTH_BIT     ? SHALE_ASPECT_DEPTH
           : aspects == VK_IMAGE_ASPECT_STENCIL_BIT ? SHALE_ASPECT_STENCIL
                                                    : SHALE_ASPECT_DEFAULT;
}

// Ours are in the same order, after the default.
static inline shale_compare_op compare_op_of(VkCompareOp op) {
    return (shale_compare_op)(SHALE_COMPARE_NEVER + op);
}

static inline shale_filter filter_of(VkFilter filter) {
    return filter == VK_FILTER_NEAREST ? SHALE_FILTER_NEAREST : SHALE_FILTER_LINEAR;
}

static inline void copy_swizzle(shale_swizzle to[TEXEL_CHANNELS], VkComponentMapping from) {
    const VkComponentSwizzle order[] = {from.r, from.g, from.b, from.a};
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        to[c] = (shale_swizzle)order[c];
}
