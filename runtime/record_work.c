// Records dispatches and passes, and checks what draws share with dispatches.
#include "runtime/commands.h"

#include <inttypes.h>

void record_pipeline(shale_commands *commands, shale_pipeline *pipeline, bool for_compute) {
    record_object(commands, (object *)pipeline, "the pipeline");
    if (for_compute != (pipeline->stages[SHALE_STAGE_COMPUTE].entry != NULL))
        REJECT(commands, "%s is not a %s pipeline", pipeline->base.name,
               for_compute ? "compute" : "graphics");
}

void record_indirect(shale_commands *commands, shale_buffer_range *range, uint64_t needed) {
    record_range(commands, range, "the indirect buffer");
    if (range->offset % sizeof(uint32_t) || range->size < needed)
        REJECT(commands, "the indirect parameters need %" PRIu64 " bytes of %s, at a multiple of 4",
               needed, range->buffer->base.name);
}

static void record_dispatch(shale_commands *commands, const void *given) {
    shale_dispatch_desc *desc = arena_copy(&commands->memory, given, sizeof *desc);
    record_require(commands, CHECK_RESERVED(desc, &commands->message));
    record_pipeline(commands, desc->pipeline, true);
    if (desc->indirect.buffer)
        record_indirect(commands, &desc->indirect, sizeof desc->groups);
    else
        record_require(commands, check_dispatch_size(&commands->base.device->info.limits,
                                                     desc->groups, &commands->message));
    record_with_arguments(commands, (list_command){COMMAND_DISPATCH, .dispatch = desc},
                          desc->pipeline, &desc->arguments);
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

static bool views_overlap(const shale_view *first, const shale_view *second, uint32_t layers) {
    return first->image && first->image == second->image && first->level == second->level &&
           first->layer < second->layer + layers && second->layer < first->layer + layers;
}

static void require_separate_targets(shale_commands *commands, const shale_pass_desc *pass) {
    const shale_view *views[SHALE_MAX_COLOR_TARGETS + 1] = {&pass->depth.view};
    for (size_t i = 1; i < COUNT_OF(views); i++) {
        views[i] = &pass->colors[i - 1].view;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (views_overlap(views[earlier], views[i], pass->layers))
                REJECT(commands, "%s is two of its targets", views[i]->image->base.name);
    }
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
    if (pass->views > MAX_VIEWS || (pass->views && pass->layers))
        REJECT(commands, "it may have `layers` or up to %d `views`", MAX_VIEWS);
    pass->layers += (uint32_t)pass->views;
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
    require_separate_targets(commands, pass);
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
