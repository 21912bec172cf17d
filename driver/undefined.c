#include "driver/undefined.h"

#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

// It is never 0, and the last word can be read as part of a vector.
static size_t mapped_size(VkDeviceMemory memory) {
    return (size_t)memory->size + MEMORY_ALIGNMENT;
}

// The host's writes are seen by the page, so followed memory has small pages of its own, which
// nothing has touched yet.
bool allocate_bytes(VkDevice device, VkDeviceMemory memory) {
    if (!device_words(device))
        return (memory->bytes = pages_allocate(memory->size, &memory->allocation)) != NULL;
    void *pages =
        mmap(NULL, mapped_size(memory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    madvise(pages, mapped_size(memory), MADV_NOHUGEPAGE);
    memory->bytes = memory->allocation = pages;
    return words_begin_record(device_words(device), pages, memory->size);
}

void free_bytes(VkDevice device, VkDeviceMemory memory) {
    if (!device_words(device) || !memory->allocation) {
        free(memory->allocation);
        return;
    }
    words_end_record(device_words(device), memory->bytes);
    munmap(memory->allocation, mapped_size(memory));
}

// An image is not followed if it can be written as something else, as Y'CbCr planes are.
bool follow_image(VkDevice device, VkImage picture, const VkImageCreateInfo *info) {
    const VkExternalMemoryImageCreateInfo *external = FIND(VkExternalMemoryImageCreateInfo, info);
    return !device_words(device) || picture->ycbcr || info->tiling != VK_IMAGE_TILING_OPTIMAL ||
           info->flags &
               (VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT) ||
           (external && external->handleTypes) || texels_begin_record(&picture->planes[0]);
}

typedef struct forgotten_texels {
    texel_record *texels;
    image_region region;
} forgotten_texels;

static void run_forget(executor *run, const void *payload) {
    const forgotten_texels *forgotten = payload;
    texels_mark(forgotten->texels, forgotten->region, MARK_UNWRITTEN);
}

void forget_subresources(VkCommandBuffer commands, VkImage picture, VkImageLayout old_layout,
                         VkImageSubresourceRange range) {
    if (old_layout != VK_IMAGE_LAYOUT_UNDEFINED || !picture->planes[0].written ||
        range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT)
        return;
    uint32_t levels = MIN(range.levelCount, picture->planes[0].level_count - range.baseMipLevel);
    for (uint32_t i = 0; i < levels; i++) {
        image_region region = whole_level(range.baseMipLevel + i);
        if (!picture->is_3d) {
            region.origin[2] = range.baseArrayLayer;
            region.size[2] = range.layerCount;
        }
        RECORD(commands, run_forget, forgotten_texels, picture->planes[0].written, region);
    }
}

void forget_dependency(VkCommandBuffer commands, const VkDependencyInfo *dependency) {
    for (uint32_t i = 0; dependency && i < dependency->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *barrier = &dependency->pImageMemoryBarriers[i];
        // With equal layouts nothing is transitioned, whatever they are.
        if (barrier->oldLayout != barrier->newLayout)
            forget_subresources(commands, barrier->image, barrier->oldLayout,
                                barrier->subresourceRange);
    }
}
