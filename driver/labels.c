// The names and labels that a program gives through VK_EXT_debug_utils, as findings show them.
#include "base/float_mode.h"
#include "base/map.h"
#include "driver/checks.h"

#include <stdio.h>
#include <stdlib.h>

// Findings are told apart by label and id, so two modules may not share the default label.
const char *label_of_code(VkDevice device, const VkShaderModuleCreateInfo *info,
                          module_label *room) {
    if (!is_debugged(device))
        return NULL;
    snprintf(room->text, sizeof room->text, "shader-%08x",
             (uint32_t)hash_bytes(info->pCode, info->codeSize));
    return room->text;
}

// A loaded module cannot change, so it is loaded again.
VkResult label_module(VkDevice device, VkShaderModule module) {
    if (!is_debugged(device) || !module->spirv || !module->base.name || !*module->base.name)
        return VK_SUCCESS;
    size_t count;
    const uint32_t *words = spirv_words(module->spirv, &count);
    spirv_module *named;
    float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
    spirv_load(words, count * sizeof *words, module->base.name, driver_allows_capability, &named,
               NULL);
    float_mode_swap(callers);
    if (named) {
        spirv_free(module->spirv);
        module->spirv = named;
    }
    return created(named);
}

typedef struct named_resource {
    VkObjectType type;
    const object *resource;
    char name[256]; // a copy, since the object's may change while the queue reads this
} named_resource;

VkResult label_resource(VkDevice device, VkObjectType type, object *resource, const char *name) {
    if (!device->checker || !resource || !resource->name ||
        (type != VK_OBJECT_TYPE_BUFFER && type != VK_OBJECT_TYPE_IMAGE))
        return VK_SUCCESS;
    pthread_mutex_lock(&device->lock);
    for (size_t i = device->named.count; i-- > 0;)
        if (device->named.items[i].resource == resource)
            device->named.items[i] = device->named.items[--device->named.count];
    named_resource *items =
        name ? realloc(device->named.items, (device->named.count + 1) * sizeof *items) : NULL;
    if (items) {
        named_resource *added = &(device->named.items = items)[device->named.count++];
        *added = (named_resource){type, resource};
        snprintf(added->name, sizeof added->name, "%s", name);
    }
    pthread_mutex_unlock(&device->lock);
    return name ? created(items) : VK_SUCCESS;
}

static bool holds(const named_resource *named, uintptr_t address) {
    const struct VkBuffer_T *buffer = (const void *)named->resource;
    const struct VkImage_T *picture = (const void *)named->resource;
    return named->type == VK_OBJECT_TYPE_BUFFER
               ? address - (uintptr_t)buffer->bytes < buffer->size
               : address - (uintptr_t)picture->planes[0].memory < picture->planes[0].bytes;
}

const char *label_of_memory(void *user, const void *byte, arena *memory) {
    VkDevice device = user;
    named_resource found = {0};
    pthread_mutex_lock(&device->lock);
    for (size_t i = 0; i < device->named.count; i++)
        if (holds(&device->named.items[i], (uintptr_t)byte))
            found = device->named.items[i];
    pthread_mutex_unlock(&device->lock);
    return found.resource
               ? arena_format(memory, "the %s is '%s'",
                              found.type == VK_OBJECT_TYPE_BUFFER ? "buffer" : "image", found.name)
               : NULL;
}

// A label may end in a later command buffer than it began in, so the device keeps the open ones.
// Each is followed by this, which is in no UTF-8 text.
#define LABEL_END '\xFF'

static void run_begin_label(executor *run, const void *name) {
    char *longer, *open = run->device->open_labels;
    if (asprintf(&longer, "%s%s%c", open ? open : "", (const char *)name, LABEL_END) < 0)
        fail_again(&run->on_failure, report_no_memory(&run->error), &run->error);
    free(open);
    run->device->open_labels = longer;
}

static void run_end_label(executor *run, const void *nothing) {
    char *open = run->device->open_labels;
    if (!open || !*open)
        return;
    char *end = memrchr(open, LABEL_END, strlen(open) - 1);
    *(end ? end + 1 : open) = '\0';
}

void vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label) {
    if (is_debugged(commands->device))
        record(commands, run_begin_label, label->pLabelName, strlen(label->pLabelName) + 1);
}

void vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer commands) {
    if (is_debugged(commands->device))
        record(commands, run_end_label, "", 1);
}

const char *label_of_pipeline(VkCommandBuffer commands, VkPipeline pipeline) {
    if (!is_debugged(commands->device))
        return NULL;
    const char *name = pipeline->base.name;
    return name ? command_keep(commands, name, strlen(name) + 1) : "";
}

const char *label_of_command(executor *run, const char *pipeline) {
    const char *open = run->device->open_labels;
    if (!open || !*open)
        return pipeline;
    text_buffer label = {0};
    for (const char *end; (end = strchr(open, LABEL_END)); open = end + 1)
        text_format(&run->memory, &label, "%.*s%s", (int)(end - open), open,
                    end[1] || *pipeline ? " > " : "");
    text_format(&run->memory, &label, "%s", pipeline);
    return label.items;
}
