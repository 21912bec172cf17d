// Copies, clears, blits and resolves. Each region becomes one of the engine's transfers.
#include "driver/commands.h"

#include <stdlib.h>

static void run_transfer(executor *run, const void *payload) {
    engine_transfer(run->gpu, payload);
}

static void record_transfer(VkCommandBuffer commands, transfer_desc desc) {
    const uint32_t *size = desc.to.picture ? desc.to.region.size : desc.from.region.size;
    bool is_empty =
        desc.to.picture || desc.from.picture ? !size[0] || !size[1] || !size[2] : !desc.to.size;
    if (!is_empty)
        record(commands, run_transfer, &desc, sizeof desc);
}

static transfer_end bytes_at(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    descriptor range = buffer_range(buffer, offset, size);
    return (transfer_end){.bytes = range.bytes, .size = range.size};
}

static uint32_t layer_count(VkImage picture, uint32_t first, uint32_t count) {
    return MIN(count, picture->planes[0].layers - first);
}

static transfer_end texels_at(VkImage picture, VkImageSubresourceLayers layers, VkOffset3D offset,
                              VkExtent3D extent) {
    uint32_t block_width = ycbcr_block_width(picture->ycbcr);
    return (transfer_end){
        &picture->planes[plane_of(layers.aspectMask)],
        {layers.mipLevel,
         {(uint32_t)offset.x / block_width, (uint32_t)offset.y,
          picture->is_3d ? (uint32_t)offset.z : layers.baseArrayLayer},
         {(uint32_t)divide_up(extent.width, block_width), extent.height,
          picture->is_3d ? extent.depth
                         : layer_count(picture, layers.baseArrayLayer, layers.layerCount)}}};
}

void vkCmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                     VkDeviceSize size, uint32_t word) {
    record_transfer(commands, (transfer_desc){TRANSFER_FILL, .to = bytes_at(buffer, offset, size),
                                              .value = {word}});
}

void vkCmdUpdateBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                       VkDeviceSize size, const void *data) {
    record_transfer(commands, (transfer_desc){TRANSFER_COPY,
                                              {.bytes = command_keep(commands, data, size)},
                                              bytes_at(buffer, offset, size)});
}

void vkCmdCopyBuffer2(VkCommandBuffer commands, const VkCopyBufferInfo2 *info) {
    for (const VkBufferCopy2 *each = info->pRegions; each < info->pRegions + info->regionCount;
         each++)
        record_transfer(commands,
                        (transfer_desc){TRANSFER_COPY,
                                        bytes_at(info->srcBuffer, each->srcOffset, each->size),
                                        bytes_at(info->dstBuffer, each->dstOffset, each->size)});
}

static void copy_with_buffer(VkCommandBuffer commands, bool to_image, VkImage picture,
                             VkBuffer buffer, const VkBufferImageCopy2 *copy) {
    transfer_end texels =
        texels_at(picture, copy->imageSubresource, copy->imageOffset, copy->imageExtent);
    const shale_format_info *format = texels.picture->format;
    uint32_t length = (uint32_t)divide_up(MAX(copy->bufferRowLength, copy->imageExtent.width),
                                          ycbcr_block_width(picture->ycbcr));
    texel_rows rows = {aspect_of(copy->imageSubresource.aspectMask)};
    rows.row_pitch =
        (size_t)format_blocks(format, 0, length) * format_aspect_bytes(format, rows.aspect);
    rows.slice_pitch =
        format_blocks(format, 1, MAX(copy->bufferImageHeight, copy->imageExtent.height)) *
        rows.row_pitch;
    transfer_end bytes = bytes_at(buffer, copy->bufferOffset, VK_WHOLE_SIZE);
    record_transfer(commands, (transfer_desc){TRANSFER_COPY, to_image ? bytes : texels,
                                              to_image ? texels : bytes, rows});
}

void vkCmdCopyBufferToImage2(VkCommandBuffer commands, const VkCopyBufferToImageInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_with_buffer(commands, true, info->dstImage, info->srcBuffer, &info->pRegions[i]);
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer commands, const VkCopyImageToBufferInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++)
        copy_with_buffer(commands, false, info->srcImage, info->dstBuffer, &info->pRegions[i]);
}

// The extent is in the source's texels, and layers may become slices.
static transfer_desc between_images(transfer_kind kind, VkImage from, VkImage to,
                                    const VkImageCopy2 *copy) {
    transfer_desc desc = {kind,
                          texels_at(from, copy->srcSubresource, copy->srcOffset, copy->extent),
                          texels_at(to, copy->dstSubresource, copy->dstOffset, copy->extent),
                          {aspect_of(copy->srcSubresource.aspectMask)}};
    for (int axis = 0; axis < 2; axis++)
        desc.to.region.size[axis] =
            format_blocks(desc.from.picture->format, axis, desc.from.region.size[axis]) *
            format_block_extent(desc.to.picture->format, axis);
    desc.to.region.size[2] = desc.from.region.size[2];
    return desc;
}

void vkCmdCopyImage2(VkCommandBuffer commands, const VkCopyImageInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++)
        record_transfer(commands, between_images(TRANSFER_COPY, info->srcImage, info->dstImage,
                                                 &info->pRegions[i]));
}

void vkCmdResolveImage2(VkCommandBuffer commands, const VkResolveImageInfo2 *info) {
    for (const VkImageResolve2 *each = info->pRegions; each < info->pRegions + info->regionCount;
         each++)
        record_transfer(
            commands, between_images(TRANSFER_RESOLVE, info->srcImage, info->dstImage,
                                     &TYPED(VkImageCopy2, each->srcSubresource, each->srcOffset,
                                            each->dstSubresource, each->dstOffset, each->extent)));
}

// Toggles the flip of each axis along which the corners are given backwards.
static transfer_end between_corners(VkImage picture, VkImageSubresourceLayers layers,
                                    const VkOffset3D corners[2], uint32_t *flips) {
    VkOffset3D a = corners[0], b = corners[1];
    *flips ^= (a.x > b.x) | (a.y > b.y) << 1 | (a.z > b.z) << 2;
    return texels_at(
        picture, layers, (VkOffset3D){MIN(a.x, b.x), MIN(a.y, b.y), MIN(a.z, b.z)},
        (VkExtent3D){(uint32_t)abs(b.x - a.x), (uint32_t)abs(b.y - a.y), (uint32_t)abs(b.z - a.z)});
}

void vkCmdBlitImage2(VkCommandBuffer commands, const VkBlitImageInfo2 *info) {
    for (const VkImageBlit2 *each = info->pRegions; each < info->pRegions + info->regionCount;
         each++) {
        transfer_desc desc = {TRANSFER_BLIT, .rows = {aspect_of(each->srcSubresource.aspectMask)},
                              .filter = filter_of(info->filter)};
        desc.from =
            between_corners(info->srcImage, each->srcSubresource, each->srcOffsets, &desc.flips);
        desc.to =
            between_corners(info->dstImage, each->dstSubresource, each->dstOffsets, &desc.flips);
        record_transfer(commands, desc);
    }
}

static void clear_ranges(VkCommandBuffer commands, VkImage picture,
                         const uint32_t value[TEXEL_CHANNELS], uint32_t count,
                         const VkImageSubresourceRange *ranges) {
    for (const VkImageSubresourceRange *range = ranges; range < ranges + count; range++) {
        uint32_t levels =
            MIN(range->levelCount, picture->planes[0].level_count - range->baseMipLevel);
        for (uint32_t level = range->baseMipLevel; level < range->baseMipLevel + levels; level++) {
            const image_level *size = &picture->planes[0].levels[level];
            VkImageSubresourceLayers layers = {range->aspectMask, level, range->baseArrayLayer,
                                               range->layerCount};
            record_transfer(
                commands, (transfer_desc){
                              TRANSFER_CLEAR,
                              .to = texels_at(picture, layers, (VkOffset3D){0},
                                              (VkExtent3D){size->width, size->height, size->depth}),
                              .rows = {aspect_of(range->aspectMask)},
                              .value = {value[0], value[1], value[2], value[3]}});
        }
    }
}

void vkCmdClearColorImage(VkCommandBuffer commands, VkImage picture, VkImageLayout layout,
                          const VkClearColorValue *color, uint32_t count,
                          const VkImageSubresourceRange *ranges) {
    clear_ranges(commands, picture, color->uint32, count, ranges);
}

void vkCmdClearDepthStencilImage(VkCommandBuffer commands, VkImage picture, VkImageLayout layout,
                                 const VkClearDepthStencilValue *value, uint32_t count,
                                 const VkImageSubresourceRange *ranges) {
    const uint32_t words[TEXEL_CHANNELS] = {[SHALE_DEPTH_CHANNEL] = float_bits(value->depth),
                                            [SHALE_STENCIL_CHANNEL] = value->stencil & UINT8_MAX};
    clear_ranges(commands, picture, words, count, ranges);
}

// The older forms. A newer region is a head, and then the members of the older one.

static const void *newer_region(void *newer, const void *older, size_t size) {
    memcpy((VkBaseOutStructure *)newer + 1, older, size);
    return newer;
}

#define NEWER(type, region) newer_region(&(type){TYPE_OF_##type}, &(region), sizeof(region))

void vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                     const VkBufferCopy *regions) {
    for (uint32_t i = 0; i < count; i++)
        vkCmdCopyBuffer2(commands,
                         &TYPED(VkCopyBufferInfo2, from, to, 1, NEWER(VkBufferCopy2, regions[i])));
}

void vkCmdCopyBufferToImage(VkCommandBuffer commands, VkBuffer from, VkImage to,
                            VkImageLayout layout, uint32_t count,
                            const VkBufferImageCopy *regions) {
    for (uint32_t i = 0; i < count; i++)
        copy_with_buffer(commands, true, to, from, NEWER(VkBufferImageCopy2, regions[i]));
}

void vkCmdCopyImageToBuffer(VkCommandBuffer commands, VkImage from, VkImageLayout layout,
                            VkBuffer to, uint32_t count, const VkBufferImageCopy *regions) {
    for (uint32_t i = 0; i < count; i++)
        copy_with_buffer(commands, false, from, to, NEWER(VkBufferImageCopy2, regions[i]));
}

void vkCmdCopyImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
                    VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions) {
    for (uint32_t i = 0; i < count; i++)
        vkCmdCopyImage2(commands, &TYPED(VkCopyImageInfo2, from, from_layout, to, to_layout, 1,
                                         NEWER(VkImageCopy2, regions[i])));
}

void vkCmdResolveImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout,
                       VkImage to, VkImageLayout to_layout, uint32_t count,
                       const VkImageResolve *regions) {
    for (uint32_t i = 0; i < count; i++)
        vkCmdResolveImage2(commands, &TYPED(VkResolveImageInfo2, from, from_layout, to, to_layout,
                                            1, NEWER(VkImageResolve2, regions[i])));
}

void vkCmdBlitImage(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
                    VkImageLayout to_layout, uint32_t count, const VkImageBlit *regions,
                    VkFilter filter) {
    for (uint32_t i = 0; i < count; i++)
        vkCmdBlitImage2(commands, &TYPED(VkBlitImageInfo2, from, from_layout, to, to_layout, 1,
                                         NEWER(VkImageBlit2, regions[i]), filter));
}
