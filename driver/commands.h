// Command buffers, and what runs them.
//
// Recording does all that it can: a command is a function, and the engine's own description of its
// work. State that a draw uses is kept as a snapshot, which later draws share until it changes.
// Only what a secondary buffer inherits is left to the executor: the pass, queries and the
// predicate.
#pragma once

#include "base/array.h"
#include "driver/descriptors.h"
#include "driver/pipeline.h"

typedef struct executor {
    VkDevice device;
    engine *gpu;
    arena memory; // until the batch ends
    failure on_failure;
    shale_error error;

    const struct rendering *pass; // NULL outside one
    uint32_t samples;             // that the engine's pass has
    const query_counters *counters;
    ARRAY(struct ended_queries) ended; // in this pass, and so not yet available
} executor;

// For a call that was given &run->error.
static inline void require(executor *run, shale_status status) {
    if (status != SHALE_OK)
        fail_again(&run->on_failure, status, &run->error);
}

typedef void command_runner(executor *run, const void *payload);

void execute(executor *run, VkCommandBuffer commands);

// What draws, or dispatches, have bound.
typedef struct bind_point {
    VkPipeline pipeline;
    descriptor_set sets[MAX_DESCRIPTOR_SETS];
    uint32_t set_count;
    VkDescriptorSet pushed_set; // in the buffer's memory
    uint8_t push_constants[MAX_PUSH_CONSTANTS];
    uint32_t push_constant_size;
    shader_arguments arguments; // the snapshot; its parts are NULL once they are stale
} bind_point;

// What is forgotten when recording begins.
typedef struct recording {
    VkResult result;
    struct command *first, **last;

    bind_point bound[VK_PIPELINE_BIND_POINT_COMPUTE + 1];
    VkDeviceAddress descriptor_buffers[MAX_DESCRIPTOR_SETS];
    graphics_state dynamic;
    raster_buffer vertex_buffers[SHALE_MAX_VERTEX_BUFFERS], indices;
    uint32_t vertex_buffer_count;
    shale_index_type index_type;
    feedback_buffer feedback[FEEDBACK_BUFFERS];

    // Snapshots for the next draw.
    const draw_state *block;
    uint32_t samples;
    const draw_regions *regions;
    const raster_buffer *kept_vertex_buffers; // NULL once stale
    bool is_block_stale, are_regions_stale;

    struct render_pass_instance *render_pass;
} recording;

struct VkCommandBuffer_T {
    object base;
    VkDevice device;
    VkCommandPool owner;
    VkCommandBuffer next, *link; // in its pool
    struct chunk *chunks;
    char *free_start, *free_end;
    recording now;
};

// Zeroed memory, or a copy, that lasts as long as the recording. If memory runs out, these return
// NULL and the recording fails when it ends, so nothing that was left incomplete can run.
void *command_allocate(VkCommandBuffer commands, size_t size);
void *command_keep(VkCommandBuffer commands, const void *bytes, size_t size);

void record(VkCommandBuffer commands, command_runner *run, const void *payload, size_t size);
#define RECORD(commands, run, type, ...) record(commands, run, &(type){__VA_ARGS__}, sizeof(type))

// bind.c
void bind_set(bind_point *bound, uint32_t number, uint32_t count,
              const descriptor_binding *bindings);
shader_arguments snapshot_arguments(VkCommandBuffer commands, VkPipelineBindPoint point);

// rendering.c. A pass without attachments takes its number of samples from each draw.
void rendering_use_samples(executor *run, uint32_t samples);
uint32_t rendering_view_count(const executor *run);

// query.c
typedef struct ended_queries {
    VkQueryPool owner;
    uint32_t first, count;
} ended_queries;

void queries_publish(executor *run);
