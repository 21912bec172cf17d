// Records the commands that run shaders: dispatches, passes and draws.
#include "runtime/commands.h"

#include <inttypes.h>
#include <math.h>

static const uint64_t WORK_LIMIT = UINT32_MAX; // workgroups in a dispatch, or vertices in a draw

shale_status check_dispatch_size(const shale_device *device, const uint32_t groups[3],
                                 shale_error *error) {
    uint32_t limit = device->info.limits.workgroups;
    uint64_t plane = (uint64_t)groups[0] * groups[1];
    if (MAX(groups[0], MAX(groups[1], groups[2])) <= limit &&
        (!groups[2] || plane <= WORK_LIMIT / groups[2]))
        return SHALE_OK;
    return report(error, SHALE_INVALID,
                  "%u x %u x %u workgroups are over the limit, %u along an axis and %" PRIu64
                  " in all",
                  groups[0], groups[1], groups[2], limit, WORK_LIMIT);
}

shale_status check_draw_size(uint32_t count, uint32_t instances, shale_error *error) {
    if ((uint64_t)count * instances <= WORK_LIMIT)
        return SHALE_OK;
    return report(error, SHALE_INVALID,
                  "%u instances of %u vertices are over the limit for a draw, %" PRIu64 " in all",
                  instances, count, WORK_LIMIT);
}

static void take_pipeline(shale_commands *commands, shale_pipeline *pipeline, bool for_compute) {
    record_object(commands, (object *)pipeline, "the pipeline");
    if (for_compute != (pipeline->stages[SHALE_STAGE_COMPUTE].entry != NULL))
        REJECT(commands, "%s is not a %s pipeline", pipeline->base.name,
               for_compute ? "compute" : "graphics");
}

static void take_indirect(shale_commands *commands, shale_buffer_range *range, uint64_t needed) {
    record_range(commands, range, "the indirect buffer");
    if (range->offset % sizeof(uint32_t) || range->size < needed)
        REJECT(commands, "the indirect parameters need %" PRIu64 " bytes of %s, at a multiple of 4",
               needed, range->buffer->base.name);
}

static void record_dispatch(shale_commands *commands, const void *given) {
    shale_dispatch_desc *desc = arena_copy(&commands->memory, given, sizeof *desc);
    record_require(commands, CHECK_RESERVED(desc, &commands->message));
    take_pipeline(commands, desc->pipeline, true);
    if (desc->indirect.buffer)
        take_indirect(commands, &desc->indirect, sizeof desc->groups);
    else
        record_require(
            commands, check_dispatch_size(commands->base.device, desc->groups, &commands->message));
    const bound_slot *slots = record_arguments(commands, desc->pipeline, &desc->arguments);
    PUSH(&commands->memory, commands->list, {COMMAND_DISPATCH, .dispatch = desc, .slots = slots});
}

void shale_dispatch(shale_commands *commands, const shale_dispatch_desc *desc) {
    record_command(commands, __func__, record_dispatch, desc, false);
}

// Narrows `room`, the width, height and layers that all targets have, to the view's.
static void take_target(shale_commands *commands, shale_pass_desc *pass, shale_view *view,
                        bool for_depth, uint32_t room[3]) {
    record_view(commands, view, "the target");
    view->level_count = 1;
    const shale_image *target = view->image;
    const shale_format_info *format = shale_format_describe(view->format);
    if (format->compressed || for_depth != (format->has_depth || format->has_stencil))
        REJECT(commands, "%s cannot be a %s target, because its format is %s", target->base.name,
               for_depth ? "depth" : "color", format->name);
    if (pass->samples && pass->samples != target->desc.samples)
        REJECT(commands, "%s has %u samples, but the pass has %u", target->base.name,
               target->desc.samples, pass->samples);
    pass->samples = target->desc.samples;
    shale_region region = view_region(view);
    image_region box = region_box(&region);
    for (int axis = 0; axis < 3; axis++)
        room[axis] = MIN(room[axis], box.size[axis]);
}

static void take_targets(shale_commands *commands, shale_pass_desc *pass) {
    const shale_limits *limits = &commands->base.device->info.limits;
    uint32_t room[3] = {limits->image_size, limits->image_size, limits->image_layers};
    bool has_target = pass->depth.view.image;
    record_require(commands, CHECK_RESERVED(&pass->depth, &commands->message));
    if (has_target)
        take_target(commands, pass, &pass->depth.view, true, room);
    for (shale_color_target *color = pass->colors; color < pass->colors + COUNT_OF(pass->colors);
         color++) {
        record_require(commands, CHECK_RESERVED(color, &commands->message));
        if (!color->view.image && !color->resolve.image)
            continue;
        take_target(commands, pass, &color->view, false, room);
        if (color->resolve.image)
            record_view(commands, &color->resolve, "the resolve target");
        has_target = true;
    }

    if (!has_target && !(pass->size[0] && pass->size[1]))
        REJECT(commands, "a pass without targets needs a size");
    pass->size[0] = pass->size[0] ? pass->size[0] : room[0];
    pass->size[1] = pass->size[1] ? pass->size[1] : room[1];
    pass->layers = pass->layers ? pass->layers : has_target ? room[2] : 1;
    if (pass->size[0] > room[0] || pass->size[1] > room[1] || pass->layers > room[2])
        REJECT(commands, "it is %u x %u with %u layers, but there is room for %u x %u with %u",
               pass->size[0], pass->size[1], pass->layers, room[0], room[1], room[2]);
    pass->samples = MAX(pass->samples, 1);
    if (pass->samples > SHALE_MAX_SAMPLES || pass->samples & (pass->samples - 1))
        REJECT(commands, "it must have 1, 2, 4, 8 or 16 samples, not %u", pass->samples);
}

static void record_begin_pass(shale_commands *commands, const void *given) {
    shale_pass_desc *pass = arena_copy(&commands->memory, given, sizeof *pass);
    if (pass->label)
        pass->label = arena_text(&commands->memory, pass->label, strlen(pass->label));
    commands->pass = pass;
    record_require(commands, CHECK_RESERVED(pass, &commands->message));
    take_targets(commands, pass);
    PUSH(&commands->memory, commands->list, {COMMAND_BEGIN_PASS, .pass = pass});
}

void shale_begin_pass(shale_commands *commands, const shale_pass_desc *desc) {
    record_command(commands, __func__, record_begin_pass, desc, false);
}

shale_region pass_region(const shale_pass_desc *pass, const shale_view *view) {
    bool is_3d = view->image->desc.type == SHALE_IMAGE_3D;
    return (shale_region){view->image, .level = view->level, .layer = view->layer,
                          .layer_count = is_3d ? 1 : pass->layers,
                          .size = {pass->size[0], pass->size[1], is_3d ? pass->layers : 1}};
}

static void record_end_pass(shale_commands *commands, const void *unused) {
    (void)unused;
    const shale_pass_desc *pass = commands->pass;
    PUSH(&commands->memory, commands->list, {COMMAND_END_PASS, .pass = pass});
    for (size_t i = 0; i < COUNT_OF(pass->colors); i++) {
        const shale_color_target *color = &pass->colors[i];
        if (color->resolve.image)
            record_resolve(commands, &(transfer){.from = pass_region(pass, &color->view),
                                                 .to = pass_region(pass, &color->resolve)});
    }
    commands->pass = NULL;
}

void shale_end_pass(shale_commands *commands) {
    record_command(commands, __func__, record_end_pass, commands, true);
}

// Slots that no attribute reads are zeroed, as nothing keeps their buffers alive.
static void take_vertex_buffers(shale_commands *commands, shale_draw_desc *draw,
                                const shale_buffer_range *given) {
    const shale_input_state *input = &draw->pipeline->graphics.input;
    memset(draw->vertex_buffers, 0, sizeof draw->vertex_buffers);
    for (uint32_t i = 0; i < input->attribute_count; i++) {
        uint32_t slot = input->attributes[i].buffer;
        if (!given[slot].buffer)
            REJECT(commands, "location %u reads vertex buffer %u, which is not bound",
                   input->attributes[i].location, slot);
        draw->vertex_buffers[slot] = given[slot];
        record_range(commands, &draw->vertex_buffers[slot], "the vertex buffer");
    }
}

static void take_indices(shale_commands *commands, shale_draw_desc *draw) {
    record_range(commands, &draw->index_buffer, "the index buffer");
    if (draw->index_type > SHALE_INDEX_UINT8)
        REJECT(commands, "%u is not a type of index", draw->index_type);
    size_t index_size = sizeof(uint32_t) >> draw->index_type;
    size_t available = draw->index_buffer.size / index_size;
    if (draw->index_buffer.offset % index_size)
        REJECT(commands, "the indices must start at a multiple of %zu bytes", index_size);
    if (!draw->indirect.buffer && (uint64_t)draw->first + draw->count > available)
        REJECT(commands, "it reads %u indices from number %u, but %s has %zu", draw->count,
               draw->first, draw->index_buffer.buffer->base.name, available);
}

static void take_indirect_draws(shale_commands *commands, shale_draw_desc *draw) {
    uint32_t size = draw->index_buffer.buffer ? sizeof(shale_indirect_indexed_draw)
                                              : sizeof(shale_indirect_draw);
    draw->indirect_count = MAX(draw->indirect_count, 1);
    draw->indirect_stride = draw->indirect_stride ? draw->indirect_stride : size;
    if (draw->indirect_stride < size || draw->indirect_stride % sizeof(uint32_t))
        REJECT(commands, "indirect_stride must be a multiple of 4, and at least %u", size);
    take_indirect(commands, &draw->indirect,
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

static void record_draw(shale_commands *commands, const void *arguments) {
    const shale_draw_desc *given = arguments;
    shale_draw_desc *draw = arena_copy(&commands->memory, given, sizeof *draw);
    record_require(commands, CHECK_RESERVED(draw, &commands->message));
    take_pipeline(commands, draw->pipeline, false);
    take_vertex_buffers(commands, draw, given->vertex_buffers);
    if (draw->index_buffer.buffer)
        take_indices(commands, draw);
    draw->instances = MAX(draw->instances, 1);
    if (draw->indirect.buffer)
        take_indirect_draws(commands, draw);
    else
        record_require(commands, check_draw_size(draw->count, draw->instances, &commands->message));
    for (size_t i = 0; i < COUNT_OF(draw->viewports); i++)
        take_viewport(commands, &draw->viewports[i]);
    const bound_slot *slots = record_arguments(commands, draw->pipeline, &draw->arguments);
    PUSH(&commands->memory, commands->list, {COMMAND_DRAW, .draw = draw, .slots = slots});
}

void shale_draw(shale_commands *commands, const shale_draw_desc *desc) {
    record_command(commands, __func__, record_draw, desc, true);
}
