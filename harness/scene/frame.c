// Records a frame's commands and submits them. Constant buffers change in place, so the list serves
// later frames too, unless push constants, sizes, builds of structures or the passes may differ.
#include "harness/scene/shadertoy.h"
#include "harness/scene/structures.h"

#include <math.h>

static shale_view view_of(const image_use *use) {
    shale_view view = use->view;
    view.image = use->image ? use->image->live : NULL;
    return view;
}

static shale_region region_of(const image_use *use) {
    return (shale_region){use->image->live, .level = use->view.level, .layer = use->view.layer,
                          .layer_count = use->view.layer_count};
}

// Valid until the next call's are asked for.
static shale_arguments arguments_of(const scene *self, const scene_call *call) {
    shale_binding *bindings = self->recorded_bindings.items;
    for (size_t i = 0; i < call->bindings.count; i++) {
        const scene_binding *kept = call->bindings.items[i];
        bindings[i] = kept->binding;
        bindings[i].view.image = kept->image ? kept->image->live : NULL;
    }
    return (shale_arguments){bindings, (uint32_t)call->bindings.count, call->push_constants,
                             call->push_constant_size};
}

image_use pass_sizing_image(const scene *self, const scene_pass *pass) {
    image_use first = pass->color_count ? pass->colors[0] : pass->depth;
    if (!first.image)
        first.image = pass->threads_over ? pass->threads_over : self->output;
    return first;
}

static void size_of_pass(const scene *self, const scene_pass *pass, uint32_t size[3]) {
    image_use first = pass_sizing_image(self, pass);
    image_use_size(&first, size);
}

static shale_buffer_range indirect_of(const scene_pass *pass) {
    return (shale_buffer_range){pass->indirect ? pass->indirect->live : NULL,
                                pass->indirect_offset};
}

static bool same_target(const image_use *a, const image_use *b) {
    return a->image == b->image && a->view.level == b->view.level &&
           a->view.format == b->view.format && a->view.layer == b->view.layer &&
           a->view.layer_count == b->view.layer_count;
}

// Draws to the same targets share a render pass, so each tile is loaded and stored once.
static bool continues(const scene_pass *open, const scene_pass *pass) {
    const shale_depth_target *depth = &pass->clears.depth;
    if (pass->kind != PASS_DRAW || open->stores || pass->stores || pass->copied_before.count ||
        open->clears.views != pass->clears.views || depth->clear_depth || depth->clear_stencil ||
        !same_target(&open->depth, &pass->depth))
        return false;
    for (uint32_t i = 0; i < SHALE_MAX_COLOR_TARGETS; i++)
        if (pass->clears.colors[i].clear || !same_target(&open->colors[i], &pass->colors[i]) ||
            open->resolves[i].image || pass->resolves[i].image)
            return false;
    return true;
}

static void copy_before(shale_commands *commands, const scene_image *copy) {
    for (uint32_t level = 0; level < shale_image_query(copy->live)->levels; level++) {
        shale_region from = {copy->copy_of->live, .level = level},
                     to = {copy->live, .level = level};
        if (copy->flip)
            shale_blit_image(commands,
                             &(shale_blit_desc){from, to, SHALE_FILTER_NEAREST, {false, true}});
        else
            shale_copy_image(commands, &from, &to);
    }
}

static void begin_pass(shale_commands *commands, const scene_pass *pass, const uint32_t size[3],
                       uint32_t iteration) {
    FOR_EACH (image, pass->copied_before)
        copy_before(commands, *image);
    shale_pass_desc desc = pass->clears;
    desc.depth.clear_depth &= iteration == 0 || !pass->depth_clear_is_implied;
    desc.label = pass->label;
    desc.size[0] = size[0];
    desc.size[1] = size[1];
    desc.depth.view = view_of(&pass->depth);
    for (uint32_t i = 0; i < pass->color_count; i++) {
        desc.colors[i].view = view_of(&pass->colors[i]);
        desc.colors[i].resolve = view_of(&pass->resolves[i]);
    }
    shale_begin_pass(commands, &desc);
}

static void narrow_to_part(shale_draw_desc *draw, const scene_pass *pass, const model_draw *part) {
    draw->count = part->index_count;
    draw->index_buffer.offset = part->first_index * sizeof(uint32_t);
    draw->index_buffer.size = part->index_count * sizeof(uint32_t);
    for (uint32_t i = 0; i < pass->state.input.attribute_count; i++)
        draw->vertex_buffers[i].offset =
            (size_t)part->first_vertex * pass->state.input.attributes[i].stride;
}

static void record_draws(const scene *self, const scene_pass *pass, const uint32_t size[3]) {
    shale_viewport box = pass->viewport;
    if (box.width == 0)
        box = (shale_viewport){0, 0, (float)size[0], (float)size[1]};
    size_t count = pass->model ? pass->model->contents.draws.count : pass->calls.count;
    for (size_t index = 0; index < count; index++) {
        const scene_call *call =
            &pass->calls.items[pass->model ? pass->call_of_draw[index] : index];
        shale_draw_desc draw = {
            .pipeline = call->pipeline->live,
            .arguments = arguments_of(self, call),
            .index_buffer = call->index_buffer,
            .index_type = call->index_type,
            .count = call->count,
            .instances = pass->instances,
            .indirect = indirect_of(pass),
            .indirect_count = pass->indirect_count,
            .indirect_stride = pass->indirect_stride,
            .viewports = {{box.x, box.y + box.height, box.width, -box.height, 0, 1}}, // y is up
            .scissors = {pass->scissor},
            .groups = {pass->groups[0], pass->groups[1], pass->groups[2]},
        };
        for (size_t i = 0; i < call->vertex_buffers.count; i++)
            draw.vertex_buffers[i] = call->vertex_buffers.items[i];
        if (pass->model)
            narrow_to_part(&draw, pass, &pass->model->contents.draws.items[index]);
        shale_draw(self->commands, &draw);
    }
}

static void record_dispatch(const scene *self, const scene_pass *pass, const uint32_t size[3]) {
    const scene_call *call = &pass->calls.items[0];
    const uint32_t *group = pass->shaders[SHALE_STAGE_COMPUTE]->reflection->workgroup_size;
    shale_dispatch_desc dispatch = {call->pipeline->live, arguments_of(self, call),
                                    .indirect = indirect_of(pass)};
    for (int axis = 0; axis < 3; axis++)
        dispatch.groups[axis] =
            pass->threads_over ? divide_up(size[axis], MAX(group[axis], 1)) : pass->groups[axis];
    shale_dispatch(self->commands, &dispatch);
}

static void record_transfer(shale_commands *commands, const scene_pass *pass) {
    if (pass->kind == PASS_MIPS)
        shale_generate_mips(commands, pass->to.image->live);
    else if (pass->kind == PASS_ZERO)
        shale_fill_buffer(commands, &(shale_buffer_range){pass->zeroed->live}, 0);
    else
        shale_blit_image(commands,
                         &(shale_blit_desc){region_of(&pass->from), region_of(&pass->to)});
}

typedef struct recorder {
    scene *owner;
    const scene_pass *open; // the pass whose render pass has not been ended
    bool is_for_one_frame;
} recorder;

static void end_pass(recorder *self) {
    if (self->open)
        shale_end_pass(self->owner->commands);
    self->open = NULL;
}

static void record_pass(recorder *self, const scene_pass *pass, const uint32_t size[3],
                        uint32_t iteration) {
    shale_commands *commands = self->owner->commands;
    FOR_EACH (call, pass->calls)
        self->is_for_one_frame |= call->push_constant_size > 0;
    if (self->open && !continues(self->open, pass))
        end_pass(self);
    if (pass->kind == PASS_DRAW) {
        if (!self->open)
            begin_pass(commands, pass, size, iteration);
        self->open = pass;
        record_draws(self->owner, pass, size);
    } else if (pass->kind == PASS_COMPUTE) {
        record_dispatch(self->owner, pass, size);
    } else {
        record_transfer(commands, pass);
    }
}

void frame_forget(scene *self) {
    shale_commands_reset(self->commands);
    self->kept = (kept_frame){0};
}

static void submit(recorder *self) {
    scene *owner = self->owner;
    shale_error error;
    end_pass(self);
    shale_status status = shale_commands_submit(owner->commands, &error);
    if (self->is_for_one_frame || status != SHALE_OK)
        frame_forget(owner);
    require_ok(owner->memory, (place){owner->base}, status, &error);
}

static void check_target_sizes(const scene *self, const scene_pass *pass, const uint32_t size[3]) {
    for (uint32_t i = 0; i <= pass->color_count; i++) {
        const image_use *target = i < pass->color_count ? &pass->colors[i] : &pass->depth;
        if (!target->image)
            continue;
        uint32_t own[3];
        image_use_size(target, own);
        bool may_be_larger = target == &pass->depth;
        if (may_be_larger ? own[0] < size[0] || own[1] < size[1]
                          : own[0] != size[0] || own[1] != size[1])
            fail_at(self->memory, pass->node->where, "'%s' is %ux%u, but the pass draws %ux%u",
                    target->image->head.name, own[0], own[1], size[0], size[1]);
    }
}

// Records each pass alone, so that a mistake is blamed on its line.
void frame_check(scene *self) {
    FOR_EACH (pass, self->passes) {
        recorder recording = {self};
        uint32_t size[3];
        shale_error error;
        size_of_pass(self, pass, size);
        check_target_sizes(self, pass, size);
        check_number_types(self, pass);
        record_pass(&recording, pass, size, 0);
        end_pass(&recording);
        shale_status status = shale_commands_check(self->commands, &error);
        shale_commands_reset(self->commands);
        require_ok(self->memory, pass->node->where, status, &error);
    }
}

void scene_run(scene *self, const scene_moment *moment) {
    recorder recording = {self, .is_for_one_frame = self->structures.items.count > 0};
    size_t end = MIN(moment->pass_count, self->passes.count);
    bool is_first = moment->frame == 0;
    bool is_recorded = self->kept.is_whole && self->kept.first_pass == moment->first_pass &&
                       self->kept.end == end && self->kept.is_first == is_first;
    if (self->kept.is_begun && !is_recorded)
        frame_forget(self);
    bool is_settled = is_recorded && !self->kept.has_built_ins;
    self->kept = (kept_frame){moment->first_pass, end, is_first, .is_begun = is_recorded};
    shale_debug_begin_frame(self->device, moment->frame);
    shadertoy_write_keyboards(self, moment);
    FOR_EACH (shown, self->all_models)
        model_pose(&(*shown)->contents, moment->time);
    structures_begin_frame(self);
    for (size_t i = moment->first_pass; i < end && !is_settled; i++) {
        const scene_pass *pass = &self->passes.items[i];
        self->kept.has_built_ins |= pass->built_ins.count > 0;
        if ((is_recorded && !pass->built_ins.count) || (pass->once && !is_first))
            continue;
        uint32_t size[3];
        size_of_pass(self, pass, size);
        for (uint32_t iteration = 0; iteration < pass->repeat; iteration++) {
            // Each turn has the same constant buffers, so the last must end before they change.
            if (iteration > 0) {
                recording.is_for_one_frame = true;
                submit(&recording);
            }
            self->kept.is_begun = true;
            built_ins_update(self, pass, moment, size, iteration);
            if (is_recorded)
                continue;
            if (structures_are_stale_for(self, pass)) {
                end_pass(&recording);
                structures_refresh(self);
            }
            record_pass(&recording, pass, size, iteration);
            structures_note_writes(self, pass);
        }
    }
    self->kept.is_whole = true;
    submit(&recording);
    self->frames_run = moment->frame + 1;
}

void scene_cancel(scene *self) {
    shale_commands_cancel(self->commands);
}

static scene_moment moment_of(const scene *self, uint32_t frame, double time) {
    camera view = self->facts.view;
    if (self->facts.camera_may_move)
        view = camera_follow(view, &self->all_models.items[0]->contents, time);
    return (scene_moment){frame, time, .view = view, .pass_count = (uint32_t)self->passes.count};
}

scene_moment scene_moment_of(const scene *self, uint32_t frame) {
    return moment_of(self, frame, frame / self->facts.fps);
}

scene_moment scene_moment_at(const scene *self, double time) {
    uint32_t nearest = (uint32_t)MIN(MAX(rint(time * self->facts.fps), 0), INT32_MAX);
    return moment_of(self, nearest, time);
}

uint32_t scene_next_needed(const scene *self, uint32_t frame) {
    bool starts_once = false;
    FOR_EACH (pass, self->passes)
        starts_once |= pass->once;
    bool follows_on = self->facts.has_history || (starts_once && self->frames_run == 0);
    return follows_on ? MIN(self->frames_run, frame) : frame;
}

void scene_advance(scene *self, const scene_moment *moment) {
    for (uint32_t next; (next = scene_next_needed(self, moment->frame)) < moment->frame;) {
        scene_moment earlier = scene_moment_of(self, next);
        scene_run(self, &earlier);
    }
    scene_run(self, moment);
}
