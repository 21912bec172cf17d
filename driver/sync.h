// Fences, semaphores and events. Each is a number under the device's lock.
#pragma once

#include "driver/device.h"
#include "driver/external.h"

struct VkFence_T {
    object base;
    bool is_signalled;
    atomic_bool is_submitted;       // since it was reset
    atomic_uint polls_in_a_row;     // each soon after the last
    atomic_uint_fast64_t last_poll; // when it ended, in nanoseconds
};

struct VkSemaphore_T {
    object base;
    bool is_timeline;
    uint64_t value; // of a binary one, 0 or 1
    // A binary one that is shared has its state in a file instead. Either may be NO_FILE.
    int file, temporary_file; // the second stands in until the next wait
};

// ---- shared_semaphore.c

static inline int semaphore_file(VkSemaphore semaphore) {
    return semaphore->temporary_file != NO_FILE ? semaphore->temporary_file : semaphore->file;
}

// Returns false if an exportable one could not be given a file.
bool shared_semaphore_open(VkSemaphore semaphore, const VkSemaphoreCreateInfo *info);
void shared_semaphore_close(int file); // which may be NO_FILE
void shared_semaphore_signal(int file);
// Blocks until there is a signal, and consumes it. Returns false if the file is no semaphore.
bool shared_semaphore_wait(int file);

// ---- sync.c

// From the host, as when a swapchain's image is acquired. Either may be NULL.
void signal_now(VkDevice device, VkSemaphore binary, VkFence fence);
