// Draws and dispatches, with the transform feedback and the predicate that act on them.
#include "driver/checks.h"
#include "driver/undefined.h"

#include <shale/commands.h>

typedef struct recorded_draw {
    engine_draw_desc desc;
    uint32_t samples;                     // 0 if nothing is rasterized
    uint32_t skipped_bytes, vertex_bytes; // of a draw of what transform feedback wrote
} recorded_draw;

static void run_draw(executor *run, const void *payload) {
    const recorded_draw *draw = payload;
    engine_draw_desc desc = draw->desc;
    desc.draw.counters = run->counters;
    desc.label = label_of_command(run, desc.label);
    if (desc.byte_count)
        desc.draw.count =
            (MAX(*desc.byte_count, draw->skipped_bytes) - draw->skipped_bytes) / draw->vertex_bytes;
    if (draw->samples && draw->samples != run->samples)
        rendering_use_samples(run, draw->samples);
    require(run, engine_draw(run->gpu, &desc, &run->error));
}

// Draws that share a block can be drawn as one, so an equal one is not kept again.
static const void *keep_if_changed(VkCommandBuffer commands, const void *last, const void *bytes,
                                   size_t size) {
    return last && memcmp(last, bytes, size) == 0 ? last : command_keep(commands, bytes, size);
}

static void snapshot_state(VkCommandBuffer commands, VkPipeline pipeline) {
    recording *now = &commands->now;
    bool merges_block = now->is_block_stale && pipeline->has_dynamic_block;
    bool merges_regions = now->are_regions_stale && pipeline->has_dynamic_regions;
    now->is_block_stale = now->are_regions_stale = false;
    if (!pipeline->has_dynamic_block) {
        now->block = &pipeline->block;
        now->samples = pipeline->defaults.samples;
    }
    if (!pipeline->has_dynamic_regions)
        now->regions = &pipeline->defaults.regions;
    if (!merges_block && !merges_regions)
        return;
    graphics_state state = pipeline->defaults;
    state_copy_fields(&state, &now->dynamic, pipeline->dynamic);
    if (merges_regions)
        now->regions =
            keep_if_changed(commands, now->regions, &state.regions, sizeof state.regions);
    if (merges_block) {
        draw_state block;
        state_block(&state, &block);
        now->block = keep_if_changed(commands, now->block, &block, sizeof block);
        now->samples = state.samples;
    }
}

// The snapshot reaches every binding that the state names, bound or not.
static const raster_buffer *snapshot_vertex_buffers(VkCommandBuffer commands) {
    recording *now = &commands->now;
    uint32_t count = now->vertex_buffer_count;
    for (int i = 0; i < SHALE_MAX_VERTEX_ATTRIBUTES; i++)
        count = MAX(count, now->block->input.attributes[i].buffer + 1u);
    if (!now->kept_vertex_buffers || count > now->vertex_buffer_count)
        now->kept_vertex_buffers =
            command_keep(commands, now->vertex_buffers, count * sizeof(raster_buffer));
    now->vertex_buffer_count = count;
    return now->kept_vertex_buffers;
}

// `draw` has only what the command itself gave.
static void record_draw(VkCommandBuffer commands, recorded_draw draw) {
    recording *now = &commands->now;
    VkPipeline pipeline = now->bound[VK_PIPELINE_BIND_POINT_GRAPHICS].pipeline;
    snapshot_state(commands, pipeline);
    if (now->result != VK_SUCCESS)
        return;
    raster_draw_desc *desc = &draw.desc.draw;
    desc->shaders = pipeline->shaders->graphics;
    desc->state = now->block;
    desc->arguments = snapshot_arguments(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
    desc->vertex_buffers = snapshot_vertex_buffers(commands);
    desc->indices = now->indices;
    desc->index_type = now->index_type;
    desc->viewports = now->regions->viewports;
    desc->scissors = now->regions->scissors;
    draw.samples = now->samples;
    draw.desc.label = label_of_pipeline(commands, pipeline);
    record(commands, run_draw, &draw, sizeof draw);
}

void vkCmdDraw(VkCommandBuffer commands, uint32_t count, uint32_t instances, uint32_t first,
               uint32_t first_instance) {
    record_draw(commands, (recorded_draw){.desc.draw = {.count = count,
                                                        .first = first,
                                                        .instances = instances,
                                                        .first_instance = first_instance}});
}

void vkCmdDrawIndexed(VkCommandBuffer commands, uint32_t count, uint32_t instances, uint32_t first,
                      int32_t base_vertex, uint32_t first_instance) {
    record_draw(commands, (recorded_draw){.desc.draw = {.indexed = true,
                                                        .count = count,
                                                        .first = first,
                                                        .base_vertex = base_vertex,
                                                        .instances = instances,
                                                        .first_instance = first_instance}});
}

void vkCmdDrawMultiEXT(VkCommandBuffer commands, uint32_t count, const VkMultiDrawInfoEXT *draws,
                       uint32_t instances, uint32_t first_instance, uint32_t stride) {
    for (uint32_t i = 0; i < count; i++) {
        const VkMultiDrawInfoEXT *draw = (const void *)((const char *)draws + (size_t)i * stride);
        record_draw(commands, (recorded_draw){.desc.draw = {.count = draw->vertexCount,
                                                            .first = draw->firstVertex,
                                                            .instances = instances,
                                                            .first_instance = first_instance,
                                                            .draw_index = i}});
    }
}

void vkCmdDrawMultiIndexedEXT(VkCommandBuffer commands, uint32_t count,
                              const VkMultiDrawIndexedInfoEXT *draws, uint32_t instances,
                              uint32_t first_instance, uint32_t stride,
                              const int32_t *base_vertex) {
    for (uint32_t i = 0; i < count; i++) {
        const VkMultiDrawIndexedInfoEXT *draw =
            (const void *)((const char *)draws + (size_t)i * stride);
        record_draw(commands,
                    (recorded_draw){.desc.draw = {.indexed = true,
                                                  .count = draw->indexCount,
                                                  .first = draw->firstIndex,
                                                  .base_vertex = base_vertex ? *base_vertex
                                                                             : draw->vertexOffset,
                                                  .instances = instances,
                                                  .first_instance = first_instance,
                                                  .draw_index = i}});
    }
}

void vkCmdDrawIndirectCount(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                            VkBuffer counts, VkDeviceSize count_offset, uint32_t most,
                            uint32_t stride) {
    record_draw(commands, (recorded_draw){.desc.indirect = {buffer_at(buffer, offset), most, stride,
                                                            buffer_at(counts, count_offset)}});
}

void vkCmdDrawIndexedIndirectCount(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                   VkBuffer counts, VkDeviceSize count_offset, uint32_t most,
                                   uint32_t stride) {
    record_draw(commands, (recorded_draw){.desc = {{.indexed = true},
                                                   {buffer_at(buffer, offset), most, stride,
                                                    buffer_at(counts, count_offset)}}});
}

void vkCmdDrawIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                       uint32_t count, uint32_t stride) {
    vkCmdDrawIndirectCount(commands, buffer, offset, NULL, 0, count, stride);
}

void vkCmdDrawIndexedIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                              uint32_t count, uint32_t stride) {
    vkCmdDrawIndexedIndirectCount(commands, buffer, offset, NULL, 0, count, stride);
}

void vkCmdDrawIndirectByteCountEXT(VkCommandBuffer commands, uint32_t instances,
                                   uint32_t first_instance, VkBuffer counts,
                                   VkDeviceSize count_offset, uint32_t skipped_bytes,
                                   uint32_t vertex_bytes) {
    record_draw(commands, (recorded_draw){.desc.draw = {.instances = instances,
                                                        .first_instance = first_instance},
                                          .desc.byte_count = buffer_at(counts, count_offset),
                                          .skipped_bytes = skipped_bytes,
                                          .vertex_bytes = vertex_bytes});
}

void vkCmdDrawMeshTasksEXT(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    record_draw(commands, (recorded_draw){.desc.draw.groups = {x, y, z}});
}

// The shaders tell the engine which kind of command to read.
void vkCmdDrawMeshTasksIndirectCountEXT(VkCommandBuffer commands, VkBuffer buffer,
                                        VkDeviceSize offset, VkBuffer counts,
                                        VkDeviceSize count_offset, uint32_t most, uint32_t stride) {
    vkCmdDrawIndirectCount(commands, buffer, offset, counts, count_offset, most, stride);
}

void vkCmdDrawMeshTasksIndirectEXT(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                   uint32_t count, uint32_t stride) {
    vkCmdDrawIndirect(commands, buffer, offset, count, stride);
}

// Dispatches

static void run_dispatch(executor *run, const void *payload) {
    engine_dispatch_desc desc = *(const engine_dispatch_desc *)payload;
    desc.counters = run->counters;
    desc.label = label_of_command(run, desc.label);
    require(run, engine_dispatch(run->gpu, &desc, &run->error));
}

static void record_dispatch(VkCommandBuffer commands, engine_dispatch_desc desc) {
    VkPipeline pipeline = commands->now.bound[VK_PIPELINE_BIND_POINT_COMPUTE].pipeline;
    desc.shaders = pipeline->shaders;
    desc.label = label_of_pipeline(commands, pipeline);
    desc.arguments = snapshot_arguments(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
    record(commands, run_dispatch, &desc, sizeof desc);
}

void vkCmdDispatchBase(VkCommandBuffer commands, uint32_t first_x, uint32_t first_y,
                       uint32_t first_z, uint32_t x, uint32_t y, uint32_t z) {
    record_dispatch(commands, (engine_dispatch_desc){.groups = {x, y, z},
                                                     .first_group = {first_x, first_y, first_z}});
}

void vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    vkCmdDispatchBase(commands, 0, 0, 0, x, y, z);
}

void vkCmdDispatchIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
    record_dispatch(commands, (engine_dispatch_desc){.indirect = buffer_at(buffer, offset)});
}

// Transform feedback

typedef struct feedback_span {
    feedback_buffer buffers[FEEDBACK_BUFFERS];
    uint32_t *counts[FEEDBACK_BUFFERS]; // of bytes, in the program's memory; may be NULL
} feedback_span;

void vkCmdBindTransformFeedbackBuffersEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                                          const VkBuffer *buffers, const VkDeviceSize *offsets,
                                          const VkDeviceSize *sizes) {
    for (uint32_t i = 0; i < count; i++) {
        descriptor range = buffer_range(buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE);
        commands->now.feedback[first + i] = (feedback_buffer){range.bytes, range.size};
    }
}

static void run_begin_feedback(executor *run, const void *payload) {
    feedback_span span = *(const feedback_span *)payload;
    for (int i = 0; i < FEEDBACK_BUFFERS; i++)
        span.buffers[i].filled = span.counts[i] ? *span.counts[i] : 0;
    engine_begin_feedback(run->gpu, span.buffers);
}

static void run_end_feedback(executor *run, const void *payload) {
    const feedback_span *span = payload;
    uint32_t filled[FEEDBACK_BUFFERS];
    require(run, engine_end_feedback(run->gpu, filled, &run->error));
    for (int i = 0; i < FEEDBACK_BUFFERS; i++)
        if (span->counts[i]) {
            *span->counts[i] = filled[i];
            note_written(run->device, SHALE_WORK_COUNTER, span->counts[i], sizeof *filled);
        }
}

static void record_feedback(VkCommandBuffer commands, command_runner *run, uint32_t first,
                            uint32_t count, const VkBuffer *buffers, const VkDeviceSize *offsets) {
    feedback_span span = {0};
    memcpy(span.buffers, commands->now.feedback, sizeof span.buffers);
    for (uint32_t i = 0; buffers && i < count; i++)
        span.counts[first + i] = buffer_at(buffers[i], offsets ? offsets[i] : 0);
    record(commands, run, &span, sizeof span);
}

void vkCmdBeginTransformFeedbackEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                                    const VkBuffer *buffers, const VkDeviceSize *offsets) {
    record_feedback(commands, run_begin_feedback, first, count, buffers, offsets);
}

void vkCmdEndTransformFeedbackEXT(VkCommandBuffer commands, uint32_t first, uint32_t count,
                                  const VkBuffer *buffers, const VkDeviceSize *offsets) {
    record_feedback(commands, run_end_feedback, first, count, buffers, offsets);
}

// Conditional rendering

typedef struct predicate {
    const uint32_t *word; // NULL where the condition ends
    bool is_inverted;
} predicate;

static void run_predicate(executor *run, const void *payload) {
    const predicate *test = payload;
    engine_skip_work(run->gpu, test->word && (*test->word != 0) == test->is_inverted);
}

void vkCmdBeginConditionalRenderingEXT(VkCommandBuffer commands,
                                       const VkConditionalRenderingBeginInfoEXT *info) {
    RECORD(commands, run_predicate, predicate, buffer_at(info->buffer, info->offset),
           info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT);
}

void vkCmdEndConditionalRenderingEXT(VkCommandBuffer commands) {
    RECORD(commands, run_predicate, predicate, NULL);
}
