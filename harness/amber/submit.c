// Carries out the commands that need the device. Each is a submission of its own.
#include "harness/amber/script.h"

enum { CORNERS_OF_RECTANGLE = 4, CORNERS_OF_CELL = 6 };

static shale_pipeline *pipeline_variant(amber_script *script, const amber_command *command) {
    amber_pipeline *pipeline = command->pipeline;
    int variant = command->verb == DRAW_RECTANGLE ? VARIANT_RECTANGLE
                  : command->verb == DRAW_GRID    ? VARIANT_GRID
                                                  : (int)command->topology;
    if (pipeline->variants[variant])
        return pipeline->variants[variant];

    shale_pipeline_desc desc = {pipeline->name.text, .state = pipeline->state};
    for (shale_stage i = 0; i < SHALE_STAGE_COUNT; i++) {
        const amber_stage *stage = &pipeline->stages[i];
        if (stage->shader)
            desc.shaders[i] =
                (shale_shader){stage->shader->module, stage->entry, stage->constants.items,
                               (uint32_t)stage->constants.count, stage->wave_size};
    }
    desc.state.depth.unrestricted = script->is_depth_unrestricted;
    desc.state.input.topology = command->topology;
    if (variant >= VARIANT_RECTANGLE)
        desc.state.input = (shale_input_state){
            variant == VARIANT_GRID ? SHALE_TOPOLOGY_TRIANGLE_LIST : SHALE_TOPOLOGY_TRIANGLE_STRIP,
            .attribute_count = 1, .attributes[0].format = SHALE_FORMAT_RG32F};
    amber_require(
        script, command->where,
        shale_pipeline_create(script->device, &desc, &pipeline->variants[variant], &script->error));
    return pipeline->variants[variant];
}

static shale_arguments make_arguments(amber_script *script, const amber_command *command) {
    const amber_pipeline *pipeline = command->pipeline;
    script->bindings.count = 0;
    FOR_EACH (source, pipeline->descriptors) {
        shale_binding binding = {source->set, source->binding, source->element};
        if (source->sampler)
            binding.sampler = source->sampler->desc;
        if (source->role == ROLE_IMAGE)
            binding.view = (shale_view){amber_use_image(script, command->where, source->buffer),
                                        .level = source->level};
        else if (source->buffer)
            binding.buffer =
                (shale_buffer_range){amber_use_buffer(script, command->where, source->buffer),
                                     source->offset, source->range};
        if (source->role == ROLE_TEXEL_BUFFER)
            binding.texel_format = source->buffer->layout.format;
        PUSH(script->memory, script->bindings, binding);
    }
    shale_arguments arguments = {script->bindings.items, (uint32_t)script->bindings.count};
    if (pipeline->push_constants) {
        arguments.push_constants =
            amber_use_bytes(script, command->where, pipeline->push_constants);
        arguments.push_constant_size = (uint32_t)pipeline->push_constants->size;
    }
    return arguments;
}

static shale_view target_view(amber_script *script, place where, amber_attachment attachment) {
    if (!attachment.buffer)
        return (shale_view){0};
    return (shale_view){amber_use_image(script, where, attachment.buffer),
                        .level = attachment.level};
}

static void begin_pass(amber_script *script, const amber_command *command) {
    const amber_pipeline *pipeline = command->pipeline;
    place where = command->where;
    bool clears = command->verb == CLEAR;
    shale_pass_desc pass = {
        .label = pipeline->name.text,
        .depth = {target_view(script, where, pipeline->depth), clears, clears,
                  pipeline->clear_depth, pipeline->clear_stencil},
        .size = {pipeline->size[0], pipeline->size[1]},
    };
    const amber_attachment *resolve = pipeline->resolves;
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++)
        if (pipeline->colors[i].buffer)
            pass.colors[i] =
                (shale_color_target){target_view(script, where, pipeline->colors[i]), clears,
                                     pipeline->clear_color, target_view(script, where, *resolve++)};
    shale_begin_pass(script->list, &pass);
}

// The edge before cell `index` along an axis, in clip space.
static float cell_edge(const amber_command *command, int axis, uint32_t index) {
    float side = (float)command->pipeline->size[axis];
    float cell = command->extent[axis] / side * 2 / (float)MAX(command->cells[axis], 1);
    return command->corner[axis] / side * 2 - 1 + cell * (float)index;
}

// A rectangle is a grid of one cell, drawn as a strip.
static void feed_corners(amber_script *script, const amber_command *command,
                         shale_draw_desc *draw) {
    static const uint8_t strip[CORNERS_OF_RECTANGLE][2] = {{0, 1}, {0, 0}, {1, 1}, {1, 0}};
    static const uint8_t list[CORNERS_OF_CELL][2] = {{1, 1}, {0, 1}, {0, 0},
                                                     {1, 1}, {0, 0}, {1, 0}};
    bool is_grid = command->verb == DRAW_GRID;
    uint32_t per_cell = is_grid ? CORNERS_OF_CELL : CORNERS_OF_RECTANGLE;
    uint32_t columns = MAX(command->cells[0], 1), rows = MAX(command->cells[1], 1);
    draw->count = columns * rows * per_cell;
    script->coordinates.count = 0;
    for (uint32_t i = 0; i < draw->count; i++) {
        const uint8_t *step = (is_grid ? list : strip)[i % per_cell];
        uint32_t cell = i / per_cell;
        PUSH(script->memory, script->coordinates, cell_edge(command, 0, cell % columns + step[0]));
        PUSH(script->memory, script->coordinates, cell_edge(command, 1, cell / columns + step[1]));
    }
    shale_buffer_destroy(script->corners);
    shale_buffer_desc desc = {.size = script->coordinates.count * sizeof(float),
                              .data = script->coordinates.items};
    amber_require(script, command->where,
                  shale_buffer_create(script->device, &desc, &script->corners, &script->error));
    draw->vertex_buffers[0].buffer = script->corners;
}

static void feed_vertex_data(amber_script *script, const amber_command *command,
                             shale_draw_desc *draw) {
    const amber_pipeline *pipeline = command->pipeline;
    for (uint32_t i = 0; i < pipeline->state.input.attribute_count; i++)
        draw->vertex_buffers[i].buffer =
            amber_use_buffer(script, command->where, pipeline->vertex_data[i]);
    const amber_buffer *counted = pipeline->vertex_data[0];
    draw->first = command->first;
    if (command->is_indexed) {
        counted = pipeline->index_data;
        draw->index_buffer.buffer = amber_use_buffer(script, command->where, pipeline->index_data);
        draw->index_type = counted->layout.stride == 1   ? SHALE_INDEX_UINT8
                           : counted->layout.stride == 2 ? SHALE_INDEX_UINT16
                                                         : SHALE_INDEX_UINT32;
        draw->first = 0;
    }
    draw->count = command->count;
    if (!command->has_count) {
        uint32_t available = (uint32_t)(counted->size / counted->layout.stride);
        draw->count = available - MIN(available, draw->first);
    }
    draw->instances = command->instances;
    draw->first_instance = command->first_instance;
}

static void record_draw(amber_script *script, const amber_command *command) {
    shale_draw_desc draw = {pipeline_variant(script, command), make_arguments(script, command),
                            .viewports[0] = command->pipeline->viewport};
    if (command->verb == DRAW_ARRAY)
        feed_vertex_data(script, command, &draw);
    else
        feed_corners(script, command, &draw);
    shale_draw(script->list, &draw);
}

static void note_write(amber_buffer *buffer, bool through_image) {
    if (!buffer)
        return;
    buffer->bytes_are_stale = through_image;
    buffer->image_is_stale = !through_image;
}

static bool entry_writes(const shale_entry_point *entry, const amber_descriptor *descriptor) {
    for (uint32_t i = 0; i < entry->resource_count; i++) {
        const shale_resource *resource = &entry->resources[i];
        if (resource->written && resource->set == descriptor->set &&
            resource->binding == descriptor->binding)
            return true;
    }
    return false;
}

static bool stage_writes(const amber_stage *stage, const amber_descriptor *descriptor) {
    if (!stage->shader)
        return false;
    const shale_reflection *reflection = shale_module_reflect(stage->shader->module);
    for (uint32_t i = 0; i < reflection->entry_point_count; i++) {
        const shale_entry_point *entry = &reflection->entry_points[i];
        if (strcmp(entry->name, stage->entry) == 0 && entry_writes(entry, descriptor))
            return true;
    }
    return false;
}

// Attachments come last, so what they hold counts if a buffer is written in two roles.
static void note_writes(const amber_command *command) {
    const amber_pipeline *pipeline = command->pipeline;
    FOR_EACH (descriptor, pipeline->descriptors)
        for (shale_stage i = 0; i < SHALE_STAGE_COUNT; i++)
            if (descriptor->is_writable && command->verb != CLEAR &&
                stage_writes(&pipeline->stages[i], descriptor))
                note_write(descriptor->buffer, descriptor->role == ROLE_IMAGE);
    if (pipeline->is_compute)
        return;
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        note_write(pipeline->colors[i].buffer, true);
        note_write(pipeline->resolves[i].buffer, true);
    }
    note_write(pipeline->depth.buffer, true);
}

void amber_submit(amber_script *script, const amber_command *command) {
    shale_commands_reset(script->list);
    if (command->verb == DISPATCH) {
        shale_dispatch_desc desc = {pipeline_variant(script, command),
                                    make_arguments(script, command)};
        memcpy(desc.groups, command->groups, sizeof desc.groups);
        shale_dispatch(script->list, &desc);
    } else {
        begin_pass(script, command);
        if (command->verb != CLEAR)
            record_draw(script, command);
        shale_end_pass(script->list);
    }
    amber_require(script, command->where, shale_commands_submit(script->list, &script->error));
    note_writes(command);
}
