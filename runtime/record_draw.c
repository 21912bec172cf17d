// Records draws.
#include "runtime/commands.h"

#include <math.h>

// Slots that no attribute reads stay empty, as nothing keeps their buffers alive.
static void take_vertex_buffers(shale_commands *commands, recorded_draw *draw,
                                const shale_buffer_range *given) {
    const shale_input_state *input = &draw->pipeline->graphics.input;
    for (uint32_t i = 0; i < input->attribute_count; i++)
        draw->vertex_buffer_count = MAX(draw->vertex_buffer_count, input->attributes[i].buffer + 1);
    draw->vertex_buffers =
        NEW_ARRAY(&commands->memory, shale_buffer_range, draw->vertex_buffer_count);
    for (uint32_t i = 0; i < input->attribute_count; i++) {
        uint32_t slot = input->attributes[i].buffer;
        if (!given[slot].buffer)
            REJECT(commands, "location %u reads vertex buffer %u, which is not bound",
                   input->attributes[i].location, slot);
        draw->vertex_buffers[slot] = given[slot];
        record_range(commands, &draw->vertex_buffers[slot], "the vertex buffer");
    }
}

static void take_indices(shale_commands *commands, recorded_draw *draw) {
    record_range(commands, &draw->index_buffer, "the index buffer");
    if (draw->index_type > SHALE_INDEX_UINT8)
        REJECT(commands, "%u is not a type of index", draw->index_type);
    size_t index_size = sizeof(uint32_t) >> draw->index_type;
    size_t available = draw->index_buffer.size / index_size;
    if (draw->index_buffer.offset % index_size)
        REJECT(commands, "the indices must start at a multiple of %zu bytes", index_size);
    if (!draw->indirect.buffer && (uint64_t)draw->direct.first + draw->direct.count > available)
        REJECT(commands, "it reads %u indices from number %u, but %s has %zu", draw->direct.count,
               draw->direct.first, draw->index_buffer.buffer->base.name, available);
}

static void take_indirect_draws(shale_commands *commands, recorded_draw *draw) {
    uint32_t size = draw->pipeline->stages[SHALE_STAGE_MESH].entry ? sizeof draw->groups
                    : draw->index_buffer.buffer ? sizeof(shale_indirect_indexed_draw)
                                                : sizeof(shale_indirect_draw);
    draw->indirect_count = MAX(draw->indirect_count, 1);
    draw->indirect_stride = draw->indirect_stride ? draw->indirect_stride : size;
    if (draw->indirect_stride < size || draw->indirect_stride % sizeof(uint32_t))
        REJECT(commands, "indirect_stride must be a multiple of 4, and at least %u", size);
    record_indirect(commands, &draw->indirect,
                    (uint64_t)(draw->indirect_count - 1) * draw->indirect_stride + size);
}

static void take_viewport(shale_commands *commands, shale_viewport *viewport) {
    const uint32_t *size = commands->pass->size;
    if (viewport->width == 0)
        *viewport = (shale_viewport){0, 0, (float)size[0], (float)size[1], 0, 1};
    const float most = SHALE_MAX_VIEWPORT_SIZE;
    bool is_valid = viewport->width > 0 && viewport->width <= most && viewport->height != 0 &&
                    fabsf(viewport->height) <= most && fabsf(viewport->x) <= 2 * most &&
                    fabsf(viewport->y) <= 2 * most && isfinite(viewport->min_depth) &&
                    isfinite(viewport->max_depth);
    if (!is_valid)
        REJECT(commands,
               "a viewport of %g x %g at (%g, %g), with depths from %g to %g, is empty or over the "
               "limit: its sides may be %g, and its corner twice as far out",
               viewport->width, viewport->height, viewport->x, viewport->y, viewport->min_depth,
               viewport->max_depth, most);
}

static const draw_regions *take_regions(shale_commands *commands, const shale_draw_desc *given) {
    draw_regions regions;
    memcpy(regions.viewports, given->viewports, sizeof regions.viewports);
    memcpy(regions.scissors, given->scissors, sizeof regions.scissors);
    for (size_t i = 0; i < COUNT_OF(regions.viewports); i++)
        take_viewport(commands, &regions.viewports[i]);
    const list_command *previous = &LAST(commands->list);
    // Padding that differs only costs a copy.
    if (previous->kind == COMMAND_DRAW &&
        memcmp((const char *)previous->draw->regions, (const char *)&regions, sizeof regions) == 0)
        return previous->draw->regions;
    return arena_copy(&commands->memory, &regions, sizeof regions);
}

static void record_draw(shale_commands *commands, const void *arguments) {
    const shale_draw_desc *given = arguments;
    record_require(commands, CHECK_RESERVED(given, &commands->message));
    record_pipeline(commands, given->pipeline, false);
    recorded_draw *draw = NEW(&commands->compact, recorded_draw);
    *draw = (recorded_draw){
        .pipeline = given->pipeline,
        .arguments = given->arguments,
        .index_buffer = given->index_buffer,
        .index_type = given->index_type,
        .direct = {given->count, MAX(given->instances, 1), given->first, given->base_vertex,
                   given->first_instance},
        .groups = {given->groups[0], given->groups[1], given->groups[2]},
        .indirect = given->indirect,
        .indirect_count = given->indirect_count,
        .indirect_stride = given->indirect_stride,
        .regions = take_regions(commands, given),
    };
    bool has_groups = draw->pipeline->stages[SHALE_STAGE_MESH].entry;
    if (has_groups && (given->count || given->instances > 1 || given->index_buffer.buffer))
        REJECT(commands, "%s has a mesh shader, so it draws `groups`, not vertices or instances",
               draw->pipeline->base.name);
    take_vertex_buffers(commands, draw, given->vertex_buffers);
    if (draw->index_buffer.buffer)
        take_indices(commands, draw);
    if (draw->indirect.buffer)
        take_indirect_draws(commands, draw);
    else if (has_groups)
        record_require(commands, raster_check_groups(draw->groups, &commands->message));
    else
        record_require(commands, check_draw_size(draw->direct.count, draw->direct.instances,
                                                 &commands->message));
    record_with_arguments(commands, (list_command){COMMAND_DRAW, .draw = draw}, draw->pipeline,
                          &draw->arguments);
}

void shale_draw(shale_commands *commands, const shale_draw_desc *desc) {
    record_command(commands, __func__, record_draw, desc, true);
}
