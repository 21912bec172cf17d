// Creating devices, and waiting on them.
#include "driver/device.h"

#include "driver/checks.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

enum { SECOND = 1000000000 };

uint64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

VkResult device_wait(VkDevice device, condition *holds, const void *context, uint64_t timeout) {
    uint64_t end = timeout ? nanoseconds_now() + MIN(timeout, INT64_MAX) : 0;
    const struct timespec deadline = {(time_t)(end / SECOND), (long)(end % SECOND)};
    pthread_mutex_lock(&device->lock);
    bool is_late = !timeout, has_happened;
    while (!(has_happened = holds(context)) && !device->is_lost && !is_late)
        is_late = pthread_cond_timedwait(&device->changed, &device->lock, &deadline) == ETIMEDOUT;
    VkResult result = device->is_lost ? VK_ERROR_DEVICE_LOST
                      : has_happened  ? VK_SUCCESS
                                      : VK_TIMEOUT;
    pthread_mutex_unlock(&device->lock);
    return result;
}

static void init_device(VkDevice device, VkInstance instance,
                        const VkAllocationCallbacks *allocator) {
    object_init(&device->base);
    object_init(&device->queue.base);
    device->instance = instance;
    device->allocator = *allocator;
    device->queue.device = device;
    device->queue.last = &device->queue.first;
    device->lowest_unused = 1;
    memcpy(device->extensions, instance->extensions, sizeof device->extensions);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&device->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&device->lock, NULL);
}

static bool start_engine(VkDevice device) {
    const driver_options *options = &device->instance->options;
    device->allocations = calloc(MAX_ALLOCATIONS, sizeof *device->allocations);
    device->texel_views = calloc(MAX_ALLOCATIONS, sizeof *device->texel_views);
    if (device->allocations && device->texel_views)
        device->gpu = engine_create(&(engine_desc){options->threads,
                                                   device->debug,
                                                   {.isa = options->set,
                                                    .max_loops = options->max_loops,
                                                    .interpreted = options->no_native}});
    return device->gpu && queue_start(&device->queue);
}

static void free_device(VkDevice device, const VkAllocationCallbacks *allocator) {
    VkAllocationCallbacks own = *allocator_or(allocator, &device->allocator);
    engine_destroy(device->gpu);
    checks_stop(device);
    free(device->allocations);
    free(device->texel_views);
    pthread_cond_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    object_finish(&device->queue.base);
    object_finish(&device->base);
    host_free(&own, device);
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkDevice *device) {
    allocator = allocator_or(allocator, &physical->instance->allocator);
    VkDevice made = host_allocate(allocator, sizeof *made, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    init_device(made, physical->instance, allocator);
    VkResult result = enable_extensions(made->extensions, false, info->enabledExtensionCount,
                                        info->ppEnabledExtensionNames);
    if (result == VK_SUCCESS && !features_are_offered(info))
        result = VK_ERROR_FEATURE_NOT_PRESENT;
    if (result == VK_SUCCESS)
        result = checks_start(made, info);
    if (result == VK_SUCCESS && !start_engine(made))
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result == VK_SUCCESS)
        *device = made;
    else
        free_device(made, allocator);
    return result;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    if (!device)
        return;
    queue_stop(&device->queue);
    free_device(device, allocator);
}

void vkGetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    *queue = info->flags ? NULL : &device->queue;
}

void vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    vkGetDeviceQueue2(device, &TYPED(VkDeviceQueueInfo2, 0, family, index), queue);
}

VkResult vkDeviceWaitIdle(VkDevice device) {
    return vkQueueWaitIdle(&device->queue);
}
