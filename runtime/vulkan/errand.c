// The frame around each call into the Vulkan back end: failures, owned objects, and commands.
#include "runtime/vulkan/driver.h"

#include "base/float_mode.h"

#include <stdlib.h>

typedef struct errand_call {
    errand task;
    errand_body *body;
    const void *argument;
} errand_call;

static void run_body(void *context) {
    errand_call *call = context;
    call->body(&call->task, call->argument);
    errand_flush(&call->task);
}

shale_status errand_run(shale_device *device, errand_body *body, const void *argument,
                        shale_error *error) {
    driver *gpu = device->state;
    errand_call call = {{device, gpu, &gpu->vk}, body, argument};
    call.task.scratch.memory.on_failure = &call.task.on_failure;
    // Drivers, and the compilers in them, expect C's usual arithmetic.
    float_mode ours = float_mode_swap(FLOAT_MODE_PRESERVE);
    shale_status status = attempt(&call.task.on_failure, error, run_body, &call);
    holdings_free(gpu, &call.task.scratch);
    float_mode_swap(ours);
    return status;
}

void errand_check(errand *task, VkResult result, const char *call) {
    if (result >= VK_SUCCESS)
        return;
    if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
        fail(&task->on_failure, SHALE_NO_MEMORY, "%s ran out of memory", call);
    if (result == VK_ERROR_DEVICE_LOST)
        fail(&task->on_failure, SHALE_INVALID,
             "the Vulkan device was lost, as it is when a shader faults or runs too long");
    fail(&task->on_failure, SHALE_UNSUPPORTED, "%s failed with VkResult %d", call, result);
}

void errand_need_feature(errand *task, bool is_used, const char *feature) {
    if (is_used && !shale_device_supports(task->device, feature))
        LACKS(task, "%s", feature);
}

void *errand_new_state(errand *task, object *self, size_t size) {
    self->state = calloc(1, size);
    if (!self->state)
        fail_no_memory(&task->on_failure);
    return self->state;
}

arena *errand_memory(errand *task, holdings *owner) {
    owner->memory.on_failure = &task->on_failure;
    return &owner->memory;
}

void **errand_hold(errand *task, holdings *owner, destroy_call *destroy) {
    PUSH(errand_memory(task, owner), owner->handles, {destroy, NULL});
    return &LAST(owner->handles).handle;
}

void *errand_create(errand *task, holdings *owner, const char *name, create_call *create,
                    destroy_call *destroy, const void *info) {
    void **held = errand_hold(task, owner, destroy), *made = NULL;
    errand_check(task, create(task->gpu->device, info, NULL, &made), name);
    return *held = made;
}

void holdings_free(const driver *gpu, holdings *owner) {
    for (; owner->handles.count; owner->handles.count--)
        LAST(owner->handles).destroy(gpu->device, LAST(owner->handles).handle, NULL);
    arena_free(&owner->memory);
}

VkCommandBuffer errand_commands(errand *task) {
    if (task->recorded)
        return task->recorded;
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = task->gpu->queue_family};
    const VkCommandBufferAllocateInfo one = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = CREATE(task, &task->scratch, CommandPool, &pool_info),
        .commandBufferCount = 1};
    const VkCommandBufferBeginInfo once = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CALL(task, AllocateCommandBuffers, task->gpu->device, &one, &task->recorded);
    CALL(task, BeginCommandBuffer, task->recorded, &once);
    return task->recorded;
}

void errand_barrier(errand *task) {
    const VkMemoryBarrier everything = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    task->vk->CmdPipelineBarrier(errand_commands(task), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                 VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
                                 1, &everything, 0, NULL, 0, NULL);
}

void errand_flush(errand *task) {
    if (!task->recorded)
        return;
    errand_barrier(task);
    const VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                .pCommandBuffers = &task->recorded};
    CALL(task, EndCommandBuffer, task->recorded);
    CALL(task, QueueSubmit, task->gpu->queue, 1, &batch, VK_NULL_HANDLE);
    CALL(task, QueueWaitIdle, task->gpu->queue);
    task->recorded = NULL;
}
