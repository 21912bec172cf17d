// Descriptor buffers: sets that lie in the program's own memory.
//
// A descriptor there is the engine's, so binding a set only points at it, and shaders see whatever
// it holds when they run.
#include "base/map.h"
#include "driver/commands.h"
#include "driver/structures.h"

#include <stdlib.h>

// An inline block is only its bytes.
static VkDeviceSize binding_extent(const layout_binding *binding) {
    return binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
               ? round_up(binding->count, sizeof(descriptor))
               : binding->count * sizeof(descriptor);
}

// A variable binding has the highest number, so it comes last.
static VkDeviceSize offset_of(const set_layout *layout, uint32_t index) {
    VkDeviceSize offset = 0;
    for (uint32_t i = 0; i < index; i++)
        offset += binding_extent(&layout->bindings[i]);
    return offset;
}

void vkGetDescriptorSetLayoutSizeEXT(VkDevice device, VkDescriptorSetLayout layout,
                                     VkDeviceSize *size) {
    *size = offset_of(layout->layout, layout->layout->binding_count);
}

void vkGetDescriptorSetLayoutBindingOffsetEXT(VkDevice device, VkDescriptorSetLayout layout,
                                              uint32_t number, VkDeviceSize *offset) {
    uint32_t index = 0;
    while (index < layout->layout->binding_count && layout->layout->bindings[index].number < number)
        index++;
    *offset = offset_of(layout->layout, index);
}

// Writing descriptors

// A texel buffer has no object here, and its view is too large for a descriptor. So its allocation
// keeps each different view until it is freed.
struct texel_views {
    arena memory;
    map by_range;
    failure on_failure;
};

typedef struct view_search {
    struct texel_views *views;
    descriptor range;
    VkFormat format;
    image_view *found;
} view_search;

static void search_views(void *context) {
    view_search *search = context;
    arena *memory = &search->views->memory;
    const uint64_t key[] = {(uintptr_t)search->range.bytes, search->range.size, search->format};
    map_entry *entry = map_insert(memory, &search->views->by_range, key, sizeof key);
    if (!entry->pointer)
        image_view_of_buffer(entry->pointer = NEW(memory, image_view),
                             format_from_vulkan(search->format), search->range.bytes,
                             search->range.size, NULL);
    search->found = entry->pointer;
}

// The command cannot fail, so running out of memory loses the device.
static descriptor texel_descriptor(VkDevice device, const VkDescriptorAddressInfoEXT *info) {
    view_search search = {.range = address_range(device, info->address, info->range), info->format};
    if (!search.range.bytes)
        return search.range;
    pthread_mutex_lock(&device->lock);
    struct texel_views **kept = &device->texel_views[info->address >> 32];
    if (!*kept && (*kept = calloc(1, sizeof **kept)))
        (*kept)->memory.on_failure = &(*kept)->on_failure;
    if ((search.views = *kept))
        attempt(&search.views->on_failure, NULL, search_views, &search);
    device->is_lost |= !search.found;
    pthread_mutex_unlock(&device->lock);
    return search.found ? descriptor_of_view(search.found) : (descriptor){0};
}

void texel_views_free(struct texel_views *views) {
    if (views)
        arena_free(&views->memory);
    free(views);
}

// The members of the union are all pointers or addresses, and a null one is a null descriptor.
static descriptor describe(VkDevice device, VkDescriptorType type, VkDescriptorDataEXT data) {
    if (!data.pSampler)
        return (descriptor){0};
    switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        return image_descriptor(type, &(VkDescriptorImageInfo){*data.pSampler}, NULL);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        return texel_descriptor(device, data.pUniformTexelBuffer);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
        return address_range(device, data.pUniformBuffer->address, data.pUniformBuffer->range);
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
        return address_range(device, data.accelerationStructure, BVH_DESCRIPTOR_BYTES);
    default: return image_descriptor(type, data.pSampledImage, NULL);
    }
}

// Programs compare descriptors' bytes, so the padding is zero.
void vkGetDescriptorEXT(VkDevice device, const VkDescriptorGetInfoEXT *info, size_t size,
                        void *bytes) {
    descriptor made = describe(device, info->type, info->data), padded;
    memset(&padded, 0, sizeof padded);
    padded.bytes = made.bytes;
    padded.size = made.size;
    padded.view = made.view;
    padded.sampler = made.sampler;
    memcpy(bytes, &padded, MIN(size, sizeof padded));
}

// Binding

void vkCmdBindDescriptorBuffersEXT(VkCommandBuffer commands, uint32_t count,
                                   const VkDescriptorBufferBindingInfoEXT *buffers) {
    for (uint32_t i = 0; i < count; i++)
        commands->now.descriptor_buffers[i] = buffers[i].address;
}

// An array ends with the allocation, since a variable one may have less room than its layout says.
static descriptor_array array_at(VkCommandBuffer commands, const layout_binding *binding,
                                 VkDeviceAddress address) {
    bool is_block = binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    descriptor range = address_range(commands->device, address,
                                     is_block ? binding->count : binding_extent(binding));
    return is_block ? (descriptor_array){command_keep(commands, &range, sizeof range), 1}
                    : (descriptor_array){range.bytes, range.size / sizeof range};
}

void vkCmdSetDescriptorBufferOffsetsEXT(VkCommandBuffer commands, VkPipelineBindPoint point,
                                        VkPipelineLayout layout, uint32_t first, uint32_t count,
                                        const uint32_t *buffers, const VkDeviceSize *offsets) {
    for (uint32_t i = 0; i < count; i++) {
        const set_layout *set = layout->sets[first + i];
        if (!set)
            continue;
        VkDeviceAddress address = commands->now.descriptor_buffers[buffers[i]] + offsets[i];
        descriptor_binding *bindings =
            command_allocate(commands, set->binding_count * sizeof *bindings);
        for (uint32_t k = 0; bindings && k < set->binding_count; k++) {
            const layout_binding *binding = &set->bindings[k];
            bindings[k] =
                (descriptor_binding){binding->number, array_at(commands, binding, address)};
            address += binding_extent(binding);
        }
        bind_set(&commands->now.bound[point], first + i, set->binding_count, bindings);
    }
}

void vkCmdBindDescriptorBufferEmbeddedSamplersEXT(VkCommandBuffer commands,
                                                  VkPipelineBindPoint point,
                                                  VkPipelineLayout layout, uint32_t number) {
    VkDescriptorSet set = command_allocate(commands, set_bytes(layout->sets[number], 0));
    if (!set)
        return;
    set_init(set, layout->sets[number], 0);
    bind_set(&commands->now.bound[point], number, set->binding_count, set->bindings);
}
