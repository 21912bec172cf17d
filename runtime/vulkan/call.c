// The frame around each call into the Vulkan back end: failures, owned objects, and commands.
#include "runtime/vulkan/adapter.h"

#include "base/float_mode.h"

#include <stdlib.h>

typedef struct pending_call {
    call_context context;
    call_body *body;
    const void *argument;
} pending_call;

static void run_body(void *pending) {
    pending_call *call = pending;
    call->body(&call->context, call->argument);
    call_flush(&call->context);
}

shale_status call_run(shale_device *device, call_body *body, const void *argument,
                      shale_error *error) {
    vulkan_device *gpu = device->state;
    pending_call call = {{device, gpu, &gpu->vk}, body, argument};
    call.context.scratch.memory.on_failure = &call.context.on_failure;
    // Drivers, and the compilers in them, expect C's usual arithmetic.
    float_mode ours = float_mode_swap(FLOAT_MODE_PRESERVE);
    shale_status status = attempt(&call.context.on_failure, error, run_body, &call);
    holdings_free(gpu, &call.context.scratch);
    float_mode_swap(ours);
    return status;
}

void call_check(call_context *context, VkResult result, const char *call) {
    if (result >= VK_SUCCESS)
        return;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        fail(&context->on_failure, SHALE_NO_MEMORY, "%s ran out of memory", call);
    if (result == VK_ERROR_DEVICE_LOST)
        fail(&context->on_failure, SHALE_INVALID,
             "the Vulkan device was lost, as it is when a shader faults or runs too long");
    fail(&context->on_failure, SHALE_UNSUPPORTED, "%s failed with VkResult %d", call, result);
}

void call_need_feature(call_context *context, bool is_used, const char *feature) {
    if (is_used && !shale_device_supports(context->device, feature))
        LACKS(context, "%s", feature);
}

void *call_new_state(call_context *context, object *self, size_t size) {
    self->state = calloc(1, size);
    if (!self->state)
        fail_no_memory(&context->on_failure);
    return self->state;
}

arena *call_memory(call_context *context, holdings *owner) {
    owner->memory.on_failure = &context->on_failure;
    return &owner->memory;
}

void **call_hold(call_context *context, holdings *owner, destroy_call *destroy) {
    PUSH(call_memory(context, owner), owner->handles, {destroy, NULL});
    return &LAST(owner->handles).handle;
}

void *call_create(call_context *context, holdings *owner, const char *name, create_call *create,
                  destroy_call *destroy, const void *info) {
    void **held = call_hold(context, owner, destroy), *made = NULL;
    call_check(context, create(context->gpu->device, info, NULL, &made), name);
    return *held = made;
}

void holdings_free(const vulkan_device *gpu, holdings *owner) {
    for (; owner->handles.count; owner->handles.count--)
        LAST(owner->handles).destroy(gpu->device, LAST(owner->handles).handle, NULL);
    arena_free(&owner->memory);
}

VkCommandBuffer call_commands(call_context *context) {
    if (context->recorded)
        return context->recorded;
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = context->gpu->queue_family};
    const VkCommandBufferAllocateInfo one = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = CREATE(context, &context->scratch, CommandPool, &pool_info),
        .commandBufferCount = 1};
    CALL(context, AllocateCommandBuffers, context->gpu->device, &one, &context->recorded);
    CALL(context, BeginCommandBuffer, context->recorded,
         &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    return context->recorded;
}

void call_barrier(call_context *context) {
    const VkMemoryBarrier everything = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    context->vk->CmdPipelineBarrier(call_commands(context), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                    0, 1, &everything, 0, NULL, 0, NULL);
}

void call_submit(call_context *context, VkCommandBuffer ended) {
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                .pCommandBuffers = &ended};
    CALL(context, QueueSubmit, context->gpu->queue, 1, &batch, VK_NULL_HANDLE);
    CALL(context, QueueWaitIdle, context->gpu->queue);
}

void call_flush(call_context *context) {
    context->flushes++;
    if (!context->recorded)
        return;
    call_barrier(context);
    CALL(context, EndCommandBuffer, context->recorded);
    call_submit(context, context->recorded);
    context->recorded = NULL;
}
