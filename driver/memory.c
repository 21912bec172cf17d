// Device memory, which is the host's own and always mapped, and buffers in it.
#include "driver/checks.h"
#include "driver/external.h"
#include "driver/following.h"
#include "driver/undefined.h"

// The lowest free number, so that the same calls give the same device addresses.
static VkResult take_number(VkDevice device, VkDeviceMemory memory) {
    pthread_mutex_lock(&device->lock);
    while (device->lowest_unused < MAX_ALLOCATIONS &&
           device->allocations[device->lowest_unused].bytes)
        device->lowest_unused++;
    VkResult result = device->lowest_unused == MAX_ALLOCATIONS ? VK_ERROR_TOO_MANY_OBJECTS
                      : device->heap_used + memory->size > HEAP_BYTES
                          ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                          : VK_SUCCESS;
    if (result == VK_SUCCESS) {
        memory->number = device->lowest_unused++;
        device->allocations[memory->number] = (descriptor){memory->bytes, memory->size};
        device->heap_used += memory->size;
        device->instance->physical_device.heap_used += memory->size;
    }
    pthread_mutex_unlock(&device->lock);
    return result;
}

static void give_back_number(VkDevice device, VkDeviceMemory memory) {
    pthread_mutex_lock(&device->lock);
    device->allocations[memory->number] = (descriptor){0};
    texel_views_free(device->texel_views[memory->number]);
    device->texel_views[memory->number] = NULL;
    device->lowest_unused = MIN(device->lowest_unused, memory->number);
    device->heap_used -= memory->size;
    device->instance->physical_device.heap_used -= memory->size;
    pthread_mutex_unlock(&device->lock);
}

// `failed` is the allocation that is being undone, if any.
static void free_memory(VkDevice device, VkDeviceMemory memory,
                        const VkAllocationCallbacks *allocator,
                        const VkMemoryAllocateInfo *failed) {
    history_forget_memory(debug_history(device->debug), memory->bytes, memory->size);
    if (memory->number)
        give_back_number(device, memory);
    external_memory_close(memory, failed);
    free_bytes(device, memory);
    object_destroy(device, allocator, memory);
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                          const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    if (info->allocationSize > MAX_ALLOCATION_BYTES)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkDeviceMemory made = object_create(device, allocator, sizeof *made);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->size = (uint32_t)info->allocationSize;
    VkResult result = external_memory_open(made, info);
    if (result == VK_SUCCESS)
        result = made->bytes || allocate_bytes(device, made) ? take_number(device, made)
                                                             : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (result == VK_SUCCESS)
        *memory = made;
    else
        free_memory(device, made, allocator, info);
    return result;
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    if (memory)
        free_memory(device, memory, allocator, NULL);
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                     VkMemoryMapFlags flags, void **bytes) {
    *bytes = memory->bytes + offset;
    words_map(device_words(device), *bytes, size);
    return VK_SUCCESS;
}

void vkUnmapMemory(VkDevice device, VkDeviceMemory memory) {
}

VkResult vkFlushMappedMemoryRanges(VkDevice device, uint32_t count,
                                   const VkMappedMemoryRange *ranges) {
    return VK_SUCCESS;
}

VkResult vkInvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                        const VkMappedMemoryRange *ranges) {
    return VK_SUCCESS;
}

void vkGetDeviceMemoryCommitment(VkDevice device, VkDeviceMemory memory, VkDeviceSize *size) {
    *size = memory->size;
}

void require_memory(VkDeviceSize size, VkMemoryRequirements2 *requirements) {
    requirements->memoryRequirements = (VkMemoryRequirements){
        round_up(size, MEMORY_ALIGNMENT), MEMORY_ALIGNMENT, .memoryTypeBits = 1};
    fill_struct(FIND(VkMemoryDedicatedRequirements, requirements),
                &TYPED(VkMemoryDedicatedRequirements, false),
                sizeof(VkMemoryDedicatedRequirements));
}

VkResult vkCreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    if (info->size > MAX_ALLOCATION_BYTES)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if ((*buffer = object_create(device, allocator, sizeof **buffer)))
        (*buffer)->size = info->size;
    return created(*buffer);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator) {
    label_resource(device, VK_OBJECT_TYPE_BUFFER, (object *)buffer, NULL);
    history_forget(debug_history(device->debug), buffer);
    object_destroy(device, allocator, buffer);
}

void vkGetDeviceBufferMemoryRequirements(VkDevice device,
                                         const VkDeviceBufferMemoryRequirements *info,
                                         VkMemoryRequirements2 *requirements) {
    require_memory(info->pCreateInfo->size, requirements);
}

void vkGetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                    VkMemoryRequirements2 *requirements) {
    require_memory(info->buffer->size, requirements);
}

void vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                   VkMemoryRequirements *requirements) {
    VkMemoryRequirements2 newer = {TYPE_OF_VkMemoryRequirements2};
    require_memory(buffer->size, &newer);
    *requirements = newer.memoryRequirements;
}

VkResult vkBindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    for (const VkBindBufferMemoryInfo *info = infos; info < infos + count; info++) {
        info->buffer->bytes = info->memory->bytes + info->memoryOffset;
        info->buffer->address = (VkDeviceAddress)info->memory->number << 32 | info->memoryOffset;
        history_add_buffer(debug_history(device->debug), info->buffer, info->buffer->bytes,
                           info->buffer->size, info->buffer->base.name);
    }
    return VK_SUCCESS;
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
    return vkBindBufferMemory2(device, 1, &TYPED(VkBindBufferMemoryInfo, buffer, memory, offset));
}

VkDeviceAddress vkGetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    return info->buffer->address;
}

VkResult vkCreateBufferView(VkDevice device, const VkBufferViewCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkBufferView *view) {
    descriptor range = buffer_range(info->buffer, info->offset, info->range);
    if ((*view = object_create(device, allocator, sizeof **view)))
        image_view_of_buffer(&(*view)->view, format_from_vulkan(info->format), range.bytes,
                             range.size, NULL);
    return created(*view);
}

void vkDestroyBufferView(VkDevice device, VkBufferView view,
                         const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, view);
}
