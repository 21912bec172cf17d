// SHALE_CHECK: checking a program's shaders, and telling of findings in the program's own names.
#pragma once

#include "driver/commands.h"

// Makes device->debug, and device->checker if the options ask for checks.
VkResult checks_start(VkDevice device, const VkDeviceCreateInfo *info);
void checks_stop(VkDevice device);

static inline bool is_debugged(VkDevice device) {
    return device->checker || device->follower;
}

// The SHALE_EXCUSE_ bits of a stage that asks for that robustness. NULL asks for the device's.
uint64_t checks_excuses(VkDevice device, const VkPipelineRobustnessCreateInfoEXT *asked);

// On the queue's thread, around each batch.
void checks_begin_batch(VkDevice device, uint32_t frame);
void checks_end_batch(VkDevice device);

// Runs work that writes numbers for people, in the C locale and with denormals kept. A failure is
// reported under `subject`, and `scratch` is freed.
void run_reporting(VkDevice device, arena *scratch, const char *subject,
                   void (*work)(void *context), void *context);

// labels.c. Unless the device is debugged, these do nothing and give NULL.

// What findings call a module that has no source lines, until the program names it.
typedef struct module_label {
    char text[32];
} module_label;
const char *label_of_code(VkDevice device, const VkShaderModuleCreateInfo *info,
                          module_label *room);
VkResult label_module(VkDevice device, VkShaderModule module);

// Keeps the list of buffers and images that have names. `name` is NULL when one is destroyed.
VkResult label_resource(VkDevice device, VkObjectType type, object *resource, const char *name);
resource_namer label_of_memory; // is given the device

// A draw or dispatch is recorded with its pipeline's name. When it runs, the labels that are open
// go before that.
const char *label_of_pipeline(VkCommandBuffer commands, VkPipeline pipeline);
const char *label_of_command(executor *run, const char *pipeline);
