// The Vulkan back end, which runs the same API on an installed driver, for comparison.
//
// It needs Vulkan 1.3, and is plain rather than fast: buffers are mapped, images stay in the
// general layout, and a full barrier follows each command. What a driver lacks, and what Vulkan
// cannot express, is SHALE_UNSUPPORTED.
#pragma once

#include "runtime/backend.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// clang-format off
#define VULKAN_FUNCTIONS(X) \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties) \
    X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) X(GetBufferDeviceAddress) \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) \
    X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory) \
    X(CreateBufferView) X(DestroyBufferView) X(CreateImageView) X(DestroyImageView) \
    X(CreateSampler) X(DestroySampler) X(CreateShaderModule) X(DestroyShaderModule) \
    X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) \
    X(DestroyDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets) \
    X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateComputePipelines) \
    X(CreateGraphicsPipelines) X(DestroyPipeline) X(CreateCommandPool) X(DestroyCommandPool) \
    X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdPipelineBarrier) \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) \
    X(CmdDispatchIndirect) X(CmdBeginRendering) X(CmdEndRendering) X(CmdSetViewport) \
    X(CmdSetScissor) X(CmdBindVertexBuffers2) X(CmdBindIndexBuffer) X(CmdDraw) X(CmdDrawIndexed) \
    X(CmdDrawIndirect) X(CmdDrawIndexedIndirect) X(CmdFillBuffer) X(CmdCopyBuffer) \
    X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdCopyImage) X(CmdBlitImage) \
    X(CmdResolveImage) X(CmdClearColorImage) X(CmdClearDepthStencilImage) \
    X(CmdDrawMeshTasksEXT) X(CmdDrawMeshTasksIndirectEXT) \
    X(CreateAccelerationStructureKHR) X(DestroyAccelerationStructureKHR) \
    X(GetAccelerationStructureBuildSizesKHR) X(GetAccelerationStructureDeviceAddressKHR) \
    X(CmdBuildAccelerationStructuresKHR) X(CmdCopyAccelerationStructureKHR) \
    X(CmdWriteAccelerationStructuresPropertiesKHR) X(CreateQueryPool) X(DestroyQueryPool) \
    X(CmdResetQueryPool) X(GetQueryPoolResults)
// clang-format on

typedef struct vulkan_functions {
#define DECLARE_CALL(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(DECLARE_CALL)
#undef DECLARE_CALL
} vulkan_functions;

typedef void destroy_call(VkDevice device, void *handle, const VkAllocationCallbacks *allocator);
typedef VkResult create_call(VkDevice device, const void *info,
                             const VkAllocationCallbacks *allocator, void **handle);

// Memory and Vulkan objects that are freed together. Each object's `state` begins with one.
typedef struct holdings {
    arena memory;
    ARRAY(struct {
        destroy_call *destroy;
        void *handle;
    })
    handles;
} holdings;

typedef struct vulkan_device {
    holdings owned;
    void *library;
    vulkan_functions vk;
    VkInstance instance;
    VkPhysicalDevice adapter;
    VkDevice device;
    VkQueue queue; // used under the device's work_lock
    uint32_t queue_family;
    uint32_t wave_size; // that the device's creator asked for, or 0
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceVulkan13Properties properties13;
    VkPhysicalDeviceMemoryProperties memory_types;
} vulkan_device;

typedef struct mapped_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    uint8_t *bytes;
} mapped_buffer;

typedef struct vulkan_buffer {
    holdings owned;
    mapped_buffer mapped;
} vulkan_buffer;

typedef struct vulkan_image {
    holdings owned;
    VkImage handle;
    VkImageUsageFlags usage;
} vulkan_image;

// Vulkan fixes the formats of targets and storage images, and the lengths of descriptor arrays in a
// pipeline, so each of ours has a variant for each combination that it is used with.
typedef struct pipeline_variant {
    VkPipeline handle;
    VkPipelineLayout layout;
    VkDescriptorSetLayout *sets;
    uint32_t set_count;
    VkPushConstantRange pushed;
} pipeline_variant;

typedef struct vulkan_pipeline {
    holdings owned;
    VkPipelineShaderStageCreateInfo stages[SHALE_STAGE_END];
    VkShaderModuleCreateInfo codes[SHALE_STAGE_END]; // by shale_stage
    uint32_t stage_count;
    map variants;
    map sampler_uses; // by set and binding
} vulkan_pipeline;

static inline mapped_buffer mapping_of(const shale_buffer_range *range) {
    return ((const vulkan_buffer *)range->buffer->base.state)->mapped;
}

static inline VkImage handle_of(const shale_image *picture) {
    return ((const vulkan_image *)picture->base.state)->handle;
}

// ---- call.c

// One call into the back end. Everything that takes a call context fails through it.
typedef struct call_context {
    shale_device *device;
    vulkan_device *gpu;
    const vulkan_functions *vk;
    holdings scratch;         // freed when the call ends
    VkCommandBuffer recorded; // not yet run; NULL if there is none
    uint32_t flushes;         // after each, the host may have worked on the results
    failure on_failure;
} call_context;

typedef void call_body(call_context *context, const void *argument);

// Runs the body, and then whatever it has recorded.
shale_status call_run(shale_device *device, call_body *body, const void *argument,
                      shale_error *error);

#define LACKS(context, format, ...)                                     \
    fail(&(context)->on_failure, SHALE_UNSUPPORTED, "%s lacks " format, \
         (context)->gpu->properties.deviceName, __VA_ARGS__)

void call_check(call_context *context, VkResult result, const char *call);
#define CALL(context, name, ...) call_check(context, (context)->vk->name(__VA_ARGS__), "vk" #name)

void call_need_feature(call_context *context, bool is_used, const char *feature);

// Gives the object a zeroed `state` of that size.
void *call_new_state(call_context *context, object *self, size_t size);

// The arena of `owner`, ready to fail through this call.
arena *call_memory(call_context *context, holdings *owner);

void *call_create(call_context *context, holdings *owner, const char *name, create_call *create,
                  destroy_call *destroy, const void *info);
#define CREATE_WITH(context, owner, create, destroy, ...)                           \
    call_create(context, owner, "vk" #create, (create_call *)(context)->vk->create, \
                (destroy_call *)(context)->vk->destroy, __VA_ARGS__)
#define CREATE(context, owner, type, ...) \
    (Vk##type) CREATE_WITH(context, owner, Create##type, Destroy##type, __VA_ARGS__)

// For a handle that is about to be made some other way. Returns where to put it.
void **call_hold(call_context *context, holdings *owner, destroy_call *destroy);
void holdings_free(const vulkan_device *gpu, holdings *owner);

// The command buffer to record into. The caller holds the device's work_lock.
VkCommandBuffer call_commands(call_context *context);
void call_barrier(call_context *context);
void call_flush(call_context *context); // runs what has been recorded, and waits for it
void call_submit(call_context *context, VkCommandBuffer ended); // likewise

// ---- features.c

// Creates the device with every feature that shale knows and the driver has, and lists them.
void vulkan_create_device(call_context *context);

// These fail if the driver lacks what a module declares.
void vulkan_check_capability(call_context *context, uint32_t capability);
void vulkan_check_extension(call_context *context, const char *name);

// module.c: the module as the driver should see it, which those have checked.
VkShaderModuleCreateInfo vulkan_prepare_module(call_context *context, const shale_module *module,
                                               bool clamps_depth);

// storage_formats.c
// A number for the formats of all that a slot has for storage.
uint32_t vulkan_storage_format(const pipeline_slot *slot, const bound_slot *bound);
void vulkan_fit_storage_formats(call_context *context, const shale_pipeline *pipeline,
                                const bound_slot *slots, shale_stage stage,
                                VkShaderModuleCreateInfo *module);

// sampler_uses.c
typedef enum sampler_use { SAMPLER_FILTERS = 1, SAMPLER_COMPARES = 2 } sampler_use;
void vulkan_find_sampler_uses(call_context *context, const shale_module *shader,
                              vulkan_pipeline *into);

// ---- resources.c

mapped_buffer vulkan_new_buffer(call_context *context, holdings *owner, size_t size);
call_body vulkan_create_buffer, vulkan_create_image;

VkFormatProperties vulkan_format(const call_context *context, shale_format format);
VkImageAspectFlags vulkan_aspects(shale_format format, shale_aspect aspect);
VkImageView vulkan_view(call_context *context, const shale_view *view, VkImageViewType type,
                        VkImageUsageFlags usage);

// ---- transfer.c

void vulkan_write_image(call_context *context, const shale_region *to, const void *data);
void vulkan_read_image(call_context *context, const shale_region *from, void *data);
void vulkan_transfer(call_context *context, command_kind kind, const transfer *work);

// Copy between a wrapped image's memory and the driver's image.
void vulkan_push_wrapped(call_context *context, shale_image *picture);
void vulkan_pull_wrapped(call_context *context, shale_image *picture);

// ---- structure.c

call_body vulkan_create_structure, vulkan_compact_structure;
void vulkan_build_structure(call_context *context, const shale_structure *structure, bool updates);
VkAccelerationStructureKHR vulkan_structure_handle(const shale_structure *structure); // takes NULL

// ---- descriptors.c

// The length of a slot's array in the layout.
static inline uint32_t descriptor_count(const pipeline_slot *slot, const bound_slot *bound) {
    return slot->resource->array_size ? slot->resource->array_size : bound->count;
}

void vulkan_lay_out(call_context *context, const shale_pipeline *pipeline, const bound_slot *slots,
                    pipeline_variant *variant);
void vulkan_bind(call_context *context, const shale_pipeline *pipeline,
                 const pipeline_variant *variant, const shale_arguments *arguments,
                 const bound_slot *slots);

// ---- pipeline.c

call_body vulkan_create_pipeline;

// `pass` is NULL for a compute pipeline.
const pipeline_variant *vulkan_variant(call_context *context, const shale_pipeline *pipeline,
                                       const bound_slot *slots, const shale_pass_desc *pass);

static inline uint32_t vulkan_viewports(const call_context *context) {
    return MIN(context->gpu->properties.limits.maxViewports, SHALE_MAX_VIEWPORTS);
}

// Vulkan's comparisons are in the same order as ours, without the default.
static inline VkCompareOp vulkan_compare_op(shale_compare_op op, shale_compare_op by_default) {
    return (VkCompareOp)((op ? op : by_default) - SHALE_COMPARE_NEVER);
}

// ---- submit.c

call_body vulkan_submit;
