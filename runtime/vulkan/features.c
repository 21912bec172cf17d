// Optional features: switching them on, listing them, and checking a module against the list.
#include "runtime/vulkan/adapter.h"

#include <spirv/unified1/spirv.h>

// The features of extensions that are newer than the oldest headers that shale builds with.
#ifndef VK_KHR_shader_maximal_reconvergence
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR 1000434000
typedef struct {
    VkBaseOutStructure head;
    VkBool32 shaderMaximalReconvergence;
} VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR;
#endif
#ifndef VK_KHR_shader_quad_control
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR 1000235000
typedef struct {
    VkBaseOutStructure head;
    VkBool32 shaderQuadControl;
} VkPhysicalDeviceShaderQuadControlFeaturesKHR;
#endif

// Every struct of features, named after its type.
typedef struct all_features {
    VkBaseOutStructure head; // with the next, a VkPhysicalDeviceFeatures2
    VkPhysicalDeviceFeatures of_Features;
#define STRUCT(name, ...) VkPhysicalDevice##name of_##name;
#include "engine/features.def"
} all_features;

static const struct {
    size_t offset;
    VkStructureType type;
    const char *extension;
} structs[] = {
#define STRUCT(name, type, extension) \
    {offsetof(all_features, of_##name), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, "VK_" #extension},
#include "engine/features.def"
};

static const struct {
    const char *name;
    size_t offset;
    feature_reach reach;
} features[] = {
#define FEATURE(reach, home, name, ...) \
    {#name, offsetof(all_features, of_##home.name), REACH_##reach},
#include "engine/features.def"
};

static const struct {
    const char *name, *spirv;
    feature_reach reach;
    bool is_promoted;
} extensions[] = {
#define EXTENSION(reach, name, spirv, ...) {"VK_" #name, spirv, REACH_##reach},
#define PROMOTED(reach, name) {"VK_" #name, NULL, REACH_##reach, true},
#include "engine/features.def"
};

typedef ARRAY(const char *) name_list;

static name_list choose_extensions(call_context *context) {
    uint32_t count = 0;
    CALL(context, EnumerateDeviceExtensionProperties, context->gpu->adapter, NULL, &count, NULL);
    VkExtensionProperties *offered =
        NEW_ARRAY(&context->scratch.memory, VkExtensionProperties, count);
    CALL(context, EnumerateDeviceExtensionProperties, context->gpu->adapter, NULL, &count, offered);
    name_list chosen = {0};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        for (uint32_t k = 0;
             !extensions[i].is_promoted && extensions[i].reach != REACH_DRIVER && k < count; k++)
            if (strcmp(offered[k].extensionName, extensions[i].name) == 0)
                PUSH(call_memory(context, &context->gpu->owned), chosen, extensions[i].name);
    return chosen;
}

static void chain_structs(all_features *all, name_list enabled) {
    all->head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    for (size_t i = 0; i < COUNT_OF(structs); i++) {
        bool is_known = strcmp(structs[i].extension, "VK_CORE") == 0;
        FOR_EACH (name, enabled)
            is_known |= strcmp(structs[i].extension, *name) == 0;
        VkBaseOutStructure *added = (VkBaseOutStructure *)((char *)all + structs[i].offset);
        *added = (VkBaseOutStructure){structs[i].type, all->head.pNext};
        all->head.pNext = is_known ? added : all->head.pNext;
    }
}

// Scripts still ask for promoted extensions by name.
static void list_features(call_context *context, name_list names, const all_features *all) {
    arena *memory = call_memory(context, &context->gpu->owned);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i].is_promoted && extensions[i].reach != REACH_DRIVER)
            PUSH(memory, names, extensions[i].name);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].reach != REACH_DRIVER &&
            *(const VkBool32 *)((const char *)all + features[i].offset))
            PUSH(memory, names, features[i].name);
#define PROPERTY(reach, name)            \
    if (context->gpu->properties12.name) \
        PUSH(memory, names, #name);
#include "engine/features.def"
    PUSH(memory, names, NULL);
    context->device->info.features = names.items;
}

void vulkan_create_device(call_context *context) {
    vulkan_device *gpu = context->gpu;
    all_features all = {0};
    name_list enabled = choose_extensions(context);
    chain_structs(&all, enabled);
    context->vk->GetPhysicalDeviceFeatures2(gpu->adapter, (VkPhysicalDeviceFeatures2 *)&all);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = gpu->queue_family, .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     &all,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = (uint32_t)enabled.count,
                                     .ppEnabledExtensionNames = enabled.items};
    CALL(context, CreateDevice, gpu->adapter, &info, NULL, &gpu->device);
    context->vk->GetDeviceQueue(gpu->device, gpu->queue_family, 0, &gpu->queue);
    list_features(context, enabled, &all);
}

// Any one of the features that allow a capability will do.
void vulkan_check_capability(call_context *context, uint32_t capability) {
    // The classes of subgroup operations are in the same order as their capabilities.
    uint32_t class = capability - SpvCapabilityGroupNonUniform;
    if (class <= SpvCapabilityGroupNonUniformQuad - SpvCapabilityGroupNonUniform &&
        !(context->gpu->properties11.subgroupSupportedOperations >> class & 1))
        LACKS(context, "the subgroup operations of SPIR-V's capability %u", capability);
    const char *lacking = NULL;
    for (const engine_feature *row = engine_features; row < engine_features + engine_feature_count;
         row++) {
        if (!feature_allows(row, capability))
            continue;
        if (!row->name || shale_device_supports(context->device, row->name))
            return;
        lacking = lacking ? lacking : row->name;
    }
    LACKS(context, "%s", lacking);
}

void vulkan_check_extension(call_context *context, const char *name) {
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i].spirv && strcmp(extensions[i].spirv, name) == 0)
            call_need_feature(context, true, extensions[i].name);
}
