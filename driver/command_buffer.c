// Command pools and buffers: their memory, their lives, and running what they hold.
#include "driver/commands.h"

enum { CHUNK_BYTES = 16 << 10, ALIGNMENT = _Alignof(max_align_t) };

typedef struct chunk {
    _Alignas(ALIGNMENT) struct chunk *next;
    size_t size;
} chunk;

// Its payload follows it.
typedef struct command {
    _Alignas(ALIGNMENT) struct command *next;
    command_runner *run;
} command;

struct VkCommandPool_T {
    object base;
    VkAllocationCallbacks allocator;
    VkCommandBuffer buffers;
    chunk *spares; // each of CHUNK_BYTES
};

static bool add_chunk(VkCommandBuffer commands, size_t size) {
    VkCommandPool owner = commands->owner;
    size = MAX(size, CHUNK_BYTES);
    chunk *added = size == CHUNK_BYTES ? owner->spares : NULL;
    if (added)
        owner->spares = added->next;
    else if (!(added = host_allocate(&owner->allocator, sizeof *added + size,
                                     VK_SYSTEM_ALLOCATION_SCOPE_OBJECT)))
        return false;
    *added = (chunk){commands->chunks, size};
    commands->chunks = added;
    commands->free_start = (char *)(added + 1);
    commands->free_end = commands->free_start + size;
    return true;
}

static void *take_bytes(VkCommandBuffer commands, size_t size) {
    size = round_up(size, ALIGNMENT);
    if ((!commands->chunks || size > (size_t)(commands->free_end - commands->free_start)) &&
        !add_chunk(commands, size)) {
        commands->now.result = VK_ERROR_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    commands->free_start += size;
    return commands->free_start - size;
}

void *command_allocate(VkCommandBuffer commands, size_t size) {
    void *bytes = take_bytes(commands, size);
    return bytes ? memset(bytes, 0, size) : NULL;
}

void *command_keep(VkCommandBuffer commands, const void *bytes, size_t size) {
    void *copy = take_bytes(commands, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void record(VkCommandBuffer commands, command_runner *run, const void *payload, size_t size) {
    command *added = take_bytes(commands, sizeof *added + size);
    if (!added)
        return;
    *added = (command){NULL, run};
    if (size)
        memcpy(added + 1, payload, size);
    *commands->now.last = added;
    commands->now.last = &added->next;
}

void execute(executor *run, VkCommandBuffer commands) {
    // Commands mostly follow each other in memory, and a draw takes less time than a miss.
    enum { AHEAD = 4096, LINES = 8 };
    for (const command *next = commands->now.first; next; next = next->next) {
        for (uintptr_t line = 0; line < LINES; line++)
            __builtin_prefetch((const void *)((uintptr_t)next + AHEAD + line * CACHE_LINE));
        next->run(run, next + 1);
    }
}

static void run_secondary(executor *run, const void *payload) {
    execute(run, *(const VkCommandBuffer *)payload);
}

void vkCmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                          const VkCommandBuffer *secondaries) {
    for (uint32_t i = 0; i < count; i++)
        RECORD(commands, run_secondary, VkCommandBuffer, secondaries[i]);
}

// Buffers

VkResult vkResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags flags) {
    VkCommandPool owner = commands->owner;
    for (chunk *used; (used = commands->chunks);) {
        commands->chunks = used->next;
        if (used->size == CHUNK_BYTES && !(flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT)) {
            used->next = owner->spares;
            owner->spares = used;
        } else {
            host_free(&owner->allocator, used);
        }
    }
    commands->now.first = NULL;
    return VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) {
    vkResetCommandBuffer(commands, 0);
    memset(&commands->now, 0, sizeof commands->now);
    commands->now.last = &commands->now.first;
    return VK_SUCCESS;
}

VkResult vkEndCommandBuffer(VkCommandBuffer commands) {
    return commands->now.result;
}

static void free_buffer(VkCommandBuffer commands) {
    vkResetCommandBuffer(commands, 0);
    *commands->link = commands->next;
    if (commands->next)
        commands->next->link = commands->link;
    object_destroy(commands->device, &commands->owner->allocator, commands);
}

void vkFreeCommandBuffers(VkDevice device, VkCommandPool owner, uint32_t count,
                          const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++)
        if (buffers[i])
            free_buffer(buffers[i]);
}

VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                  VkCommandBuffer *buffers) {
    VkCommandPool owner = info->commandPool;
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        VkCommandBuffer made = buffers[i] = object_create(device, &owner->allocator, sizeof *made);
        if (!made) {
            vkFreeCommandBuffers(device, owner, i, buffers);
            memset(buffers, 0, info->commandBufferCount * sizeof *buffers);
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        made->device = device;
        made->owner = owner;
        made->link = &owner->buffers;
        if ((made->next = owner->buffers))
            made->next->link = &made->next;
        owner->buffers = made;
    }
    return VK_SUCCESS;
}

// Pools

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkCommandPool *owner) {
    if ((*owner = object_create(device, allocator, sizeof **owner)))
        (*owner)->allocator = *allocator_or(allocator, &device->allocator);
    return created(*owner);
}

void vkTrimCommandPool(VkDevice device, VkCommandPool owner, VkCommandPoolTrimFlags flags) {
    for (chunk *spare; (spare = owner->spares); host_free(&owner->allocator, spare))
        owner->spares = spare->next;
}

VkResult vkResetCommandPool(VkDevice device, VkCommandPool owner, VkCommandPoolResetFlags flags) {
    for (VkCommandBuffer each = owner->buffers; each; each = each->next)
        vkResetCommandBuffer(each, 0);
    if (flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT)
        vkTrimCommandPool(device, owner, 0);
    return VK_SUCCESS;
}

void vkDestroyCommandPool(VkDevice device, VkCommandPool owner,
                          const VkAllocationCallbacks *allocator) {
    if (!owner)
        return;
    for (VkCommandBuffer each = owner->buffers, next; each; each = next) {
        next = each->next;
        free_buffer(each);
    }
    vkTrimCommandPool(device, owner, 0);
    object_destroy(device, allocator, owner);
}
