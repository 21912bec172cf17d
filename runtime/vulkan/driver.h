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
#define DRIVER_CALLS(X) \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceImageFormatProperties) \
    X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) \
    X(AllocateMemory) X(FreeMemory) X(MapMemory) \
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
    X(CmdResolveImage) X(CmdClearColorImage) X(CmdClearDepthStencilImage)
// clang-format on

typedef struct driver_calls {
#define DECLARE_CALL(name) PFN_vk##name name;
    DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} driver_calls;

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

typedef struct driver {
    holdings owned;
    void *library;
    driver_calls vk;
    VkInstance instance;
    VkPhysicalDevice adapter;
    VkDevice device;
    VkQueue queue; // used under the device's work_lock
    uint32_t queue_family;
    uint32_t wave_size; // that the device's creator asked for, or 0
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan13Properties properties13;
    VkPhysicalDeviceMemoryProperties memory_types;
} driver;

typedef struct mapped_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    uint8_t *bytes;
} mapped_buffer;

typedef struct driver_buffer {
    holdings owned;
    mapped_buffer mapped;
} driver_buffer;

typedef struct driver_image {
    holdings owned;
    VkImage handle;
    VkImageUsageFlags usage;
} driver_image;

// Vulkan fixes the targets' formats and the lengths of descriptor arrays in a pipeline, so each
// of ours has a variant for each combination that it is used with.
typedef struct pipeline_variant {
    VkPipeline handle;
    VkPipelineLayout layout;
    VkDescriptorSetLayout *sets;
    uint32_t set_count;
    VkPushConstantRange pushed;
} pipeline_variant;

typedef struct driver_pipeline {
    holdings owned;
    VkPipelineShaderStageCreateInfo stages[SHALE_STAGE_COUNT];
    uint32_t stage_count;
    map variants;
} driver_pipeline;

static inline mapped_buffer mapping_of(const shale_buffer_range *range) {
    return ((const driver_buffer *)range->buffer->base.state)->mapped;
}

static inline VkImage handle_of(const shale_image *picture) {
    return ((const driver_image *)picture->base.state)->handle;
}

// ---- errand.c

// One call into the back end. Everything that takes an errand fails through it.
typedef struct errand {
    shale_device *device;
    driver *gpu;
    const driver_calls *vk;
    holdings scratch;         // freed when the errand ends
    VkCommandBuffer recorded; // not yet run; NULL if there is none
    failure on_failure;
} errand;

typedef void errand_body(errand *task, const void *argument);

// Runs the body, and then whatever it has recorded.
shale_status errand_run(shale_device *device, errand_body *body, const void *argument,
                        shale_error *error);

#define LACKS(task, format, ...)                                     \
    fail(&(task)->on_failure, SHALE_UNSUPPORTED, "%s lacks " format, \
         (task)->gpu->properties.deviceName, __VA_ARGS__)

void errand_check(errand *task, VkResult result, const char *call);
#define CALL(task, name, ...) errand_check(task, (task)->vk->name(__VA_ARGS__), "vk" #name)

void errand_need_feature(errand *task, bool is_used, const char *feature);

// Gives the object a zeroed `state` of that size.
void *errand_new_state(errand *task, object *self, size_t size);

// The arena of `owner`, ready to fail through this errand.
arena *errand_memory(errand *task, holdings *owner);

void *errand_create(errand *task, holdings *owner, const char *name, create_call *create,
                    destroy_call *destroy, const void *info);
#define CREATE_WITH(task, owner, create, destroy, ...)                          \
    errand_create(task, owner, "vk" #create, (create_call *)(task)->vk->create, \
                  (destroy_call *)(task)->vk->destroy, __VA_ARGS__)
#define CREATE(task, owner, type, ...) \
    (Vk##type) CREATE_WITH(task, owner, Create##type, Destroy##type, __VA_ARGS__)

// For a handle that is about to be made some other way. Returns where to put it.
void **errand_hold(errand *task, holdings *owner, destroy_call *destroy);
void holdings_free(const driver *gpu, holdings *owner);

// The command buffer to record into. The caller holds the device's work_lock.
VkCommandBuffer errand_commands(errand *task);
void errand_barrier(errand *task);
void errand_flush(errand *task); // runs what has been recorded, and waits for it

// ---- features.c

// Creates the device with every feature that shale knows and the driver has, and lists them.
void driver_create_device(errand *task);

// The module as the driver should see it. Fails if that lacks a capability or an extension.
VkShaderModuleCreateInfo driver_prepare_module(errand *task, const shale_module *module);

// ---- resources.c

mapped_buffer driver_new_buffer(errand *task, holdings *owner, size_t size);
errand_body driver_create_buffer, driver_create_image;

VkFormatProperties driver_format(const errand *task, shale_format format);
VkImageAspectFlags driver_aspects(shale_format format, shale_aspect aspect);
VkImageView driver_view(errand *task, const shale_view *view, VkImageViewType type,
                        VkImageUsageFlags usage);

// ---- transfer.c

void driver_write_image(errand *task, const shale_region *to, const void *data);
void driver_read_image(errand *task, const shale_region *from, void *data);
void driver_transfer(errand *task, command_kind kind, const transfer *work);

// Copy between a wrapped image's memory and the driver's image.
void driver_push_wrapped(errand *task, shale_image *picture);
void driver_pull_wrapped(errand *task, shale_image *picture);

// ---- descriptors.c

// The length of a slot's array in the layout.
static inline uint32_t descriptor_count(const pipeline_slot *slot, const bound_slot *bound) {
    return slot->resource->array_size ? slot->resource->array_size : bound->count;
}

void driver_lay_out(errand *task, const shale_pipeline *pipeline, const bound_slot *slots,
                    pipeline_variant *variant);
void driver_bind(errand *task, const shale_pipeline *pipeline, const pipeline_variant *variant,
                 const shale_arguments *arguments, const bound_slot *slots);

// ---- pipeline.c

errand_body driver_create_pipeline;

// `pass` is NULL for a compute pipeline.
const pipeline_variant *driver_variant(errand *task, const shale_pipeline *pipeline,
                                       const bound_slot *slots, const shale_pass_desc *pass);

static inline uint32_t driver_viewports(const errand *task) {
    return MIN(task->gpu->properties.limits.maxViewports, SHALE_MAX_VIEWPORTS);
}

// Vulkan's comparisons are in the same order as ours, without the default.
static inline VkCompareOp driver_compare_op(shale_compare_op op, shale_compare_op by_default) {
    return (VkCompareOp)((op ? op : by_default) - SHALE_COMPARE_NEVER);
}

// ---- submit.c

errand_body driver_submit;
