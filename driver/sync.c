// Fences, semaphores, events and barriers.
#include "driver/sync.h"

#include "driver/commands.h"
#include "driver/undefined.h"

struct VkEvent_T {
    object base;
    bool is_set;
};

void signal_now(VkDevice device, VkSemaphore binary, VkFence fence) {
    pthread_mutex_lock(&device->lock);
    if (binary && semaphore_file(binary) != NO_FILE)
        shared_semaphore_signal(semaphore_file(binary));
    else if (binary)
        binary->value = 1;
    if (fence)
        fence->is_signalled = true;
    device_announce(device);
}

// Fences

VkResult vkCreateFence(VkDevice device, const VkFenceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkFence *fence) {
    if ((*fence = object_create(device, allocator, sizeof **fence)))
        (*fence)->is_signalled = info->flags & VK_FENCE_CREATE_SIGNALED_BIT;
    return created(*fence);
}

void vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, fence);
}

VkResult vkResetFences(VkDevice device, uint32_t count, const VkFence *fences) {
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = 0; i < count; i++) {
        fences[i]->is_signalled = false;
        fences[i]->is_submitted = false;
        fences[i]->polls_in_a_row = 0;
    }
    pthread_mutex_unlock(&device->lock);
    return VK_SUCCESS;
}

typedef struct fence_wait {
    const VkFence *fences;
    uint32_t count, needed;
} fence_wait;

static bool are_fences_signalled(const void *context) {
    const fence_wait *wait = context;
    uint32_t signalled = 0;
    for (uint32_t i = 0; i < wait->count; i++)
        signalled += wait->fences[i]->is_signalled;
    return signalled >= wait->needed;
}

VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                         uint64_t timeout) {
    return device_wait(device, are_fences_signalled, &(fence_wait){fences, count, all ? count : 1},
                       timeout);
}

// A program that spins on a fence takes a core from the work that it waits for, so it is made to
// nap. One that only looks in between work of its own must not be held up.
VkResult vkGetFenceStatus(VkDevice device, VkFence fence) {
    enum { POLLS_BEFORE_NAPS = 32, NAP_NANOSECONDS = 250000 };
    if (!fence->is_submitted || nanoseconds_now() - fence->last_poll > NAP_NANOSECONDS)
        fence->polls_in_a_row = 0;
    bool spins = fence->polls_in_a_row++ >= POLLS_BEFORE_NAPS;
    VkResult result = vkWaitForFences(device, 1, &fence, true, spins ? NAP_NANOSECONDS : 0);
    fence->last_poll = nanoseconds_now();
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

// Semaphores

VkResult vkCreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkSemaphore *semaphore) {
    const VkSemaphoreTypeCreateInfo *type = FIND(VkSemaphoreTypeCreateInfo, info);
    VkSemaphore made = object_create(device, allocator, sizeof *made);
    if (made && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        made->is_timeline = true;
        made->value = type->initialValue;
    }
    if (made && !shared_semaphore_open(made, info)) {
        object_destroy(device, allocator, made);
        made = NULL;
    }
    return created(*semaphore = made);
}

void vkDestroySemaphore(VkDevice device, VkSemaphore semaphore,
                        const VkAllocationCallbacks *allocator) {
    if (!semaphore)
        return;
    shared_semaphore_close(semaphore->file);
    shared_semaphore_close(semaphore->temporary_file);
    object_destroy(device, allocator, semaphore);
}

VkResult vkGetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    pthread_mutex_lock(&device->lock);
    *value = semaphore->value;
    bool is_lost = device->is_lost;
    pthread_mutex_unlock(&device->lock);
    return is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult vkSignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo *info) {
    pthread_mutex_lock(&device->lock);
    info->semaphore->value = info->value;
    device_announce(device);
    return VK_SUCCESS;
}

static bool are_values_reached(const void *context) {
    const VkSemaphoreWaitInfo *wait = context;
    uint32_t reached = 0;
    for (uint32_t i = 0; i < wait->semaphoreCount; i++)
        reached += wait->pSemaphores[i]->value >= wait->pValues[i];
    return reached >= (wait->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : wait->semaphoreCount);
}

VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    return device_wait(device, are_values_reached, info, timeout);
}

// Events

VkResult vkCreateEvent(VkDevice device, const VkEventCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkEvent *event) {
    return created(*event = object_create(device, allocator, sizeof **event));
}

void vkDestroyEvent(VkDevice device, VkEvent event, const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, event);
}

static bool is_event_set(const void *event) {
    return ((const struct VkEvent_T *)event)->is_set;
}

VkResult vkGetEventStatus(VkDevice device, VkEvent event) {
    VkResult result = device_wait(device, is_event_set, event, 0);
    return result == VK_SUCCESS ? VK_EVENT_SET : result == VK_TIMEOUT ? VK_EVENT_RESET : result;
}

static VkResult change_event(VkDevice device, VkEvent event, bool is_set) {
    pthread_mutex_lock(&device->lock);
    event->is_set = is_set;
    device_announce(device);
    return VK_SUCCESS;
}

VkResult vkSetEvent(VkDevice device, VkEvent event) {
    return change_event(device, event, true);
}

VkResult vkResetEvent(VkDevice device, VkEvent event) {
    return change_event(device, event, false);
}

typedef struct event_change {
    VkEvent event;
    bool is_set;
} event_change;

static void run_event_change(executor *run, const void *payload) {
    const event_change *change = payload;
    change_event(run->device, change->event, change->is_set);
}

void vkCmdSetEvent2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo *dependency) {
    RECORD(commands, run_event_change, event_change, event, true);
}

void vkCmdResetEvent2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages) {
    RECORD(commands, run_event_change, event_change, event, false);
}

static void run_event_wait(executor *run, const void *payload) {
    device_wait(run->device, is_event_set, *(const VkEvent *)payload, UINT64_MAX);
    words_look_at_mappings(device_words(run->device));
}

void vkCmdWaitEvents2(VkCommandBuffer commands, uint32_t count, const VkEvent *events,
                      const VkDependencyInfo *dependencies) {
    for (uint32_t i = 0; i < count; i++) {
        RECORD(commands, run_event_wait, VkEvent, events[i]);
        forget_dependency(commands, dependencies ? &dependencies[i] : NULL);
    }
}

// Barriers. Commands run in order on coherent memory, and only a pass has work that is queued.

static void run_barrier(executor *run, const void *payload) {
    if (run->pass)
        require(run, engine_flush(run->gpu, &run->error));
}

void vkCmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *dependency) {
    record(commands, run_barrier, NULL, 0);
    forget_dependency(commands, dependency);
}

// The older forms

static void forget_images(VkCommandBuffer commands, uint32_t count,
                          const VkImageMemoryBarrier *images) {
    for (uint32_t i = 0; i < count; i++)
        forget_subresources(commands, images[i].image, images[i].oldLayout,
                            images[i].subresourceRange);
}

void vkCmdSetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
    vkCmdSetEvent2(commands, event, NULL);
}

void vkCmdResetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
    vkCmdResetEvent2(commands, event, stages);
}

void vkCmdWaitEvents(VkCommandBuffer commands, uint32_t count, const VkEvent *events,
                     VkPipelineStageFlags before, VkPipelineStageFlags after, uint32_t memory_count,
                     const VkMemoryBarrier *memories, uint32_t buffer_count,
                     const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                     const VkImageMemoryBarrier *images) {
    vkCmdWaitEvents2(commands, count, events, NULL);
    forget_images(commands, image_count, images);
}

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                          VkPipelineStageFlags after, VkDependencyFlags flags,
                          uint32_t memory_count, const VkMemoryBarrier *memories,
                          uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                          uint32_t image_count, const VkImageMemoryBarrier *images) {
    vkCmdPipelineBarrier2(commands, NULL);
    forget_images(commands, image_count, images);
}
