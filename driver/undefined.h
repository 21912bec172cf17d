// For checks: where Vulkan leaves the contents of memory undefined, and what the driver itself
// writes. Without checks there is no record of that, and most of these do nothing.
#pragma once

#include "driver/commands.h"
#include "engine/written.h"
#include "interp/debug/history/history.h"

static inline word_records *device_words(VkDevice device) {
    return debug_written_words(device->debug);
}

// After a command has written to a buffer without the engine.
static inline void note_written(VkDevice device, shale_work work, const void *bytes, size_t size) {
    words_mark(device_words(device), bytes, size, MARK_WRITTEN);
    history_add_words(debug_history(device->debug), work, bytes, size);
}

// For memory that is the device's own. What is shared outside Vulkan may be written at any time.
bool allocate_bytes(VkDevice device, VkDeviceMemory memory); // false if memory runs out
void free_bytes(VkDevice device, VkDeviceMemory memory);

// Returns false if memory runs out.
bool follow_image(VkDevice device, VkImage picture, const VkImageCreateInfo *info);

// A transition from VK_IMAGE_LAYOUT_UNDEFINED.
void forget_subresources(VkCommandBuffer commands, VkImage picture, VkImageLayout old_layout,
                         VkImageSubresourceRange range);
void forget_dependency(VkCommandBuffer commands, const VkDependencyInfo *dependency);
// In rendering.c: a load or store operation that does not care.
void forget_attachment(VkCommandBuffer commands, VkImageView view, VkRect2D area, uint32_t layers,
                       uint32_t view_mask);
