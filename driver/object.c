// Objects' memory, and the names and private data that programs give them.
#include "driver/checks.h"
#include "driver/device.h"
#include "driver/following.h"

#include <stdlib.h>
#include <vulkan/vk_icd.h>

typedef struct private_datum {
    struct private_datum *next;
    uint64_t slot, value;
} private_datum;

struct VkPrivateDataSlot_T {
    object base;
    uint64_t serial; // an address could come back as another slot
};

void *host_allocate(const VkAllocationCallbacks *allocator, size_t size,
                    VkSystemAllocationScope scope) {
    if (!allocator || !allocator->pfnAllocation)
        return calloc(1, size);
    void *memory =
        allocator->pfnAllocation(allocator->pUserData, size, _Alignof(max_align_t), scope);
    return memory ? memset(memory, 0, size) : NULL;
}

void host_free(const VkAllocationCallbacks *allocator, void *memory) {
    if (!allocator || !allocator->pfnFree)
        free(memory);
    else if (memory)
        allocator->pfnFree(allocator->pUserData, memory);
}

void object_init(object *self) {
    *self = (object){0};
    set_loader_magic_value(self);
}

void object_finish(object *self) {
    free(self->name);
    for (private_datum *datum; (datum = self->private_data); free(datum))
        self->private_data = datum->next;
}

void *object_create(VkDevice device, const VkAllocationCallbacks *allocator, size_t size) {
    object *self = host_allocate(allocator_or(allocator, &device->allocator), size,
                                 VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (self)
        object_init(self);
    return self;
}

void object_destroy(VkDevice device, const VkAllocationCallbacks *allocator, void *self) {
    if (self)
        object_finish(self);
    host_free(allocator_or(allocator, &device->allocator), self);
}

VkResult enumerate(const void *items, uint32_t count, size_t size, uint32_t *room, void *to) {
    *room = to ? MIN(*room, count) : count;
    if (to && *room)
        memcpy(to, items, *room * size);
    return *room < count ? VK_INCOMPLETE : VK_SUCCESS;
}

void fill_struct(void *to, const void *from, size_t size) {
    const size_t head = sizeof(VkBaseOutStructure);
    if (to)
        memcpy((char *)to + head, (const char *)from + head, size - head);
}

// Returns NULL for what belongs to the loader or the instance, which devices may share.
static object *object_of(VkObjectType type, uint64_t handle) {
    object *self;
    memcpy(&self, &handle, sizeof self);
    bool is_shared = type == VK_OBJECT_TYPE_INSTANCE || type == VK_OBJECT_TYPE_SURFACE_KHR ||
                     type == VK_OBJECT_TYPE_DEBUG_UTILS_MESSENGER_EXT ||
                     type == VK_OBJECT_TYPE_DEBUG_REPORT_CALLBACK_EXT;
    return is_shared ? NULL : self;
}

VkResult vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info) {
    object *self = object_of(info->objectType, info->objectHandle);
    if (!self)
        return VK_SUCCESS;
    label_resource(device, info->objectType, self, NULL);
    free(self->name);
    self->name = info->pObjectName ? strdup(info->pObjectName) : NULL;
    history_rename(debug_history(device->debug), self, self->name);
    if (self->name && info->objectType == VK_OBJECT_TYPE_SHADER_MODULE)
        return label_module(device, (VkShaderModule)self);
    if (info->pObjectName && !self->name)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    return label_resource(device, info->objectType, self, self->name);
}

VkResult vkCreatePrivateDataSlot(VkDevice device, const VkPrivateDataSlotCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkPrivateDataSlot *slot) {
    if ((*slot = object_create(device, allocator, sizeof **slot)))
        (*slot)->serial = ++device->private_slots;
    return created(*slot);
}

void vkDestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot slot,
                              const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, slot);
}

static private_datum **find_datum(object *self, VkPrivateDataSlot slot) {
    private_datum **link = &self->private_data;
    while (*link && (*link)->slot != slot->serial)
        link = &(*link)->next;
    return link;
}

VkResult vkSetPrivateData(VkDevice device, VkObjectType type, uint64_t handle,
                          VkPrivateDataSlot slot, uint64_t value) {
    pthread_mutex_lock(&device->lock);
    private_datum **link = find_datum(object_of(type, handle), slot);
    if (!*link)
        *link = calloc(1, sizeof **link);
    private_datum *datum = *link;
    if (datum)
        *datum = (private_datum){datum->next, slot->serial, value};
    pthread_mutex_unlock(&device->lock);
    return created(datum);
}

void vkGetPrivateData(VkDevice device, VkObjectType type, uint64_t handle, VkPrivateDataSlot slot,
                      uint64_t *value) {
    pthread_mutex_lock(&device->lock);
    const private_datum *datum = *find_datum(object_of(type, handle), slot);
    *value = datum ? datum->value : 0;
    pthread_mutex_unlock(&device->lock);
}
