// A device: its engine, its one queue, and the lock under which everything waits.
#pragma once

#include "driver/device_limits.h"
#include "driver/instance.h"

struct VkQueue_T {
    object base;
    VkDevice device;
    pthread_t thread;
    // Under the device's lock. A batch stays first while it runs.
    struct batch *first, **last;
    bool is_closing;
};

struct VkDevice_T {
    object base;
    VkInstance instance;
    VkAllocationCallbacks allocator;
    bool extensions[EXTENSION_COUNT]; // those that are enabled, here or in the instance
    debug_session *debug;
    struct checker *checker;   // NULL without SHALE_CHECK
    struct follower *follower; // NULL unless `shale run` has an inquiry
    uint32_t debug_frame;      // the queue's thread's
    char *open_labels;         // the queue's thread's; see labels.c
    engine *gpu;
    struct VkQueue_T queue;
    atomic_uint_fast64_t private_slots;

    // Guards the rest, and the state of fences, semaphores, events and queries.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_lost;
    struct {
        struct named_resource *items; // the buffers and images that have names; see labels.c
        size_t count;
    } named;
    VkDeviceSize heap_used;
    descriptor *allocations;          // by the top half of a device address; number 0 stays empty
    struct texel_views **texel_views; // likewise; descriptor_buffer.c makes them
    uint32_t lowest_unused;           // no lower number is free
};

// Releases the lock, and wakes whatever waits.
static inline void device_announce(VkDevice device) {
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
}

// Whether something that is waited for has happened. It is called under the lock.
typedef bool condition(const void *context);

// Gives VK_SUCCESS, VK_TIMEOUT or VK_ERROR_DEVICE_LOST. The timeout is in nanoseconds.
VkResult device_wait(VkDevice device, condition *holds, const void *context, uint64_t timeout);

uint64_t nanoseconds_now(void);

// The queue's thread.
bool queue_start(VkQueue queue);
void queue_stop(VkQueue queue);

// Consumes a presentation's semaphores. Returns when they have been signalled, and the queue has
// done all that it can without the host.
VkResult queue_wait_for_frame(VkQueue queue, uint32_t count, const VkSemaphore *semaphores);
