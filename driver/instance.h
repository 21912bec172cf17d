// Instances, their one physical device, and the options that the environment gives them.
#pragma once

#include "base/isa.h"
#include "driver/object.h"

#include <pthread.h>

enum { API_VERSION = VK_MAKE_API_VERSION(0, 1, 3, 239) };

typedef struct driver_options {
    isa set;
    uint32_t threads, wave_size;
    uint64_t max_loops;
    VkConformanceVersion conformance;
    VkPhysicalDeviceType device_type;
    bool no_native, checks, is_strict, dumps, hands_frames;
    uint32_t first_frame, last_frame;
} driver_options;

struct VkPhysicalDevice_T {
    object base;
    VkInstance instance;
    _Atomic VkDeviceSize heap_used; // by all its devices
};

struct VkInstance_T {
    object base;
    VkAllocationCallbacks allocator;
    driver_options options;
    bool extensions[EXTENSION_COUNT]; // those that are enabled
    struct VkPhysicalDevice_T physical_device;
    pthread_mutex_t messengers_lock;
    VkDebugUtilsMessengerEXT messengers;
};

const char *option_text(const char *name); // NULL if the variable is unset or empty
shale_status options_read(driver_options *options, shale_error *error);

// Sets the flag of each name, or fails if one is not an extension of that level.
VkResult enable_extensions(bool enabled[EXTENSION_COUNT], bool for_instance, uint32_t count,
                           const char *const *names);

// Says what has gone wrong, on standard error and to the messengers. `instance` may be NULL.
void report_fault(VkInstance instance, const char *subject, const shale_error *error);

// Whether all that the create info asks for is offered.
bool features_are_offered(const VkDeviceCreateInfo *info);
