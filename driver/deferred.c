// Deferred operations. The driver does each one's work in the call that is given it, as Vulkan
// allows, so they are always complete.
#include "driver/object.h"

struct VkDeferredOperationKHR_T {
    object base;
};

VkResult vkCreateDeferredOperationKHR(VkDevice device, const VkAllocationCallbacks *allocator,
                                      VkDeferredOperationKHR *operation) {
    *operation = object_create(device, allocator, sizeof **operation);
    return created(*operation);
}

void vkDestroyDeferredOperationKHR(VkDevice device, VkDeferredOperationKHR operation,
                                   const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, operation);
}

uint32_t vkGetDeferredOperationMaxConcurrencyKHR(VkDevice device,
                                                 VkDeferredOperationKHR operation) {
    return 0;
}

VkResult vkGetDeferredOperationResultKHR(VkDevice device, VkDeferredOperationKHR operation) {
    return VK_SUCCESS;
}

VkResult vkDeferredOperationJoinKHR(VkDevice device, VkDeferredOperationKHR operation) {
    return VK_SUCCESS;
}
