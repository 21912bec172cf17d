// Gives a command list to the engine. What that points at is kept in an arena until the end.
#include "runtime/cpu/cpu.h"

typedef struct submission {
    const shale_commands *commands;
    engine *gpu;
    arena memory;
    failure on_failure;
    shale_error message;
    descriptor_array allocations;
    engine_draw_desc draw; // the latest
} submission;

static void require(submission *run, shale_status status) {
    if (status != SHALE_OK)
        fail_again(&run->on_failure, status, &run->message);
}

static descriptor_array list_allocations(submission *run) {
    const shale_device *device = run->commands->base.device;
    descriptor *all = NEW_ARRAY(&run->memory, descriptor, device->addressed_count);
    for (uint32_t i = 0; i < device->addressed_count; i++)
        if (device->addressed[i])
            all[i] = (descriptor){cpu_bytes(&(shale_buffer_range){device->addressed[i]}),
                                  (uint32_t)device->addressed[i]->size};
    return (descriptor_array){all, device->addressed_count};
}

static void give_arguments(const submission *run, const list_command *command,
                           const shale_arguments *given, shader_arguments *arguments) {
    arguments->sets = command->sets;
    arguments->set_count = command->set_count;
    arguments->push_constants =
        (descriptor){(void *)given->push_constants, given->push_constant_size};
    arguments->allocations = run->allocations;
}

static void dispatch(submission *run, const list_command *command) {
    const shale_dispatch_desc *desc = command->dispatch;
    const object *pipeline = &desc->pipeline->base;
    engine_dispatch_desc work = {
        .shaders = ((const cpu_pipeline *)pipeline->state)->shaders,
        .groups = {desc->groups[0], desc->groups[1], desc->groups[2]},
        .indirect = cpu_bytes(&desc->indirect),
        .label = pipeline->label,
    };
    give_arguments(run, command, &desc->arguments, &work.arguments);
    shale_status status = engine_dispatch(run->gpu, &work, &run->message);
    require(run, object_blame(pipeline, status, &run->message));
}

static const image_view *make_view(submission *run, const shale_view *view) {
    image_view *made = view->image ? NEW(&run->memory, image_view) : NULL;
    if (made)
        cpu_view(made, view);
    return made;
}

static void begin_pass(submission *run, const shale_pass_desc *pass) {
    const shale_depth_target *depth = &pass->depth;
    raster_pass_desc desc = {
        .attachments[DEPTH_ATTACHMENT] = {make_view(run, &depth->view),
                                          depth->clear_depth << SHALE_DEPTH_CHANNEL |
                                              depth->clear_stencil << SHALE_STENCIL_CHANNEL,
                                          {[SHALE_DEPTH_CHANNEL] = float_bits(depth->depth),
                                           [SHALE_STENCIL_CHANNEL] = depth->stencil}},
        .area.high = {(int32_t)pass->size[0] - 1, (int32_t)pass->size[1] - 1},
        .layers = pass->layers,
        .samples = pass->samples,
        .view_mask = pass_view_mask(pass),
    };
    for (int i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        const shale_color_target *color = &pass->colors[i];
        desc.attachments[i] =
            (raster_attachment){make_view(run, &color->view), color->clear ? ALL_CHANNELS : 0};
        memcpy(desc.attachments[i].clear, &color->clear_color, sizeof color->clear_color);
    }
    engine_begin_pass(run->gpu, &desc);
}

static raster_buffer buffer_of(const shale_buffer_range *range) {
    return (raster_buffer){cpu_bytes(range), range->buffer ? range->size : 0};
}

// A long list feels every store here, so the description is not cleared for each draw.
static void draw(submission *run, const list_command *command) {
    const recorded_draw *desc = command->draw;
    const cpu_pipeline *pipeline = desc->pipeline->base.state;
    raster_buffer *vertices = desc->vertex_buffer_count ? NEW_ARRAY(&run->memory, raster_buffer,
                                                                    desc->vertex_buffer_count)
                                                        : NULL;
    for (uint32_t i = 0; i < desc->vertex_buffer_count; i++)
        vertices[i] = buffer_of(&desc->vertex_buffers[i]);
    raster_draw_desc *work = &run->draw.draw;
    work->shaders = pipeline->shaders->graphics;
    work->state = &pipeline->state;
    give_arguments(run, command, &desc->arguments, &work->arguments);
    work->vertex_buffers = vertices;
    work->indices = buffer_of(&desc->index_buffer);
    work->indexed = desc->index_buffer.buffer;
    work->index_type = desc->index_type;
    work->count = desc->direct.count;
    work->first = desc->direct.first;
    work->base_vertex = desc->direct.base_vertex;
    work->instances = desc->direct.instances;
    work->first_instance = desc->direct.first_instance;
    memcpy(work->groups, desc->groups, sizeof work->groups);
    work->viewports = desc->regions->viewports;
    work->scissors = desc->regions->scissors;
    run->draw.indirect =
        (indirect_draws){cpu_bytes(&desc->indirect), desc->indirect_count, desc->indirect_stride};
    run->draw.label = desc->pipeline->base.label;
    require(run, engine_draw(run->gpu, &run->draw, &run->message));
}

static transfer_desc describe_transfer(const list_command *command) {
    const transfer *work = command->transfer;
    transfer_desc desc = transfer_description(command->kind, work, cpu_image(work->from.image),
                                              cpu_image(work->to.image));
    desc.from.bytes = cpu_bytes(&work->from_range);
    desc.to.bytes = cpu_bytes(&work->to_range);
    desc.to.size = work->to_range.size;
    return desc;
}

static void run_transfer(const submission *run, const list_command *command) {
    const transfer_desc desc = describe_transfer(command);
    engine_transfer(run->gpu, &desc);
}

// Runs the pass's resolves too, and returns their number.
static uint32_t end_pass(submission *run, const list_command *command) {
    transfer_desc resolves[SHALE_MAX_COLOR_TARGETS];
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(resolves); i++)
        count += command->pass->colors[i].resolve.image != NULL;
    for (uint32_t i = 0; i < count; i++)
        resolves[i] = describe_transfer(&command[i + 1]);
    require(run, engine_end_and_resolve(run->gpu, resolves, count, &run->message));
    return count;
}

// Since the last submission, other work has had the cache. gcc would drop a call that only
// prefetches.
ALWAYS_INLINE void prefetch_draw(const submission *run, const list_command *command) {
    enum { AHEAD = 12 };
    if (&LAST(run->commands->list) - command < AHEAD || command[AHEAD].kind != COMMAND_DRAW)
        return;
    for (size_t at = 0; at < sizeof(recorded_draw) + CACHE_LINE - 1; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)command[AHEAD].draw + at));
}

static void run_commands(void *context) {
    submission *run = context;
    run->allocations = list_allocations(run);
    FOR_EACH (command, run->commands->list) {
        if (run->commands->base.device->is_stopping)
            return;
        prefetch_draw(run, command);
        switch (command->kind) {
        case COMMAND_DISPATCH: dispatch(run, command); break;
        case COMMAND_BEGIN_PASS: begin_pass(run, command->pass); break;
        case COMMAND_DRAW: draw(run, command); break;
        case COMMAND_END_PASS: command += end_pass(run, command); break;
        case COMMAND_BUILD_STRUCTURE:
        case COMMAND_UPDATE_STRUCTURE:
            cpu_build_structure(run->gpu, &run->memory, &run->allocations, command->structure,
                                command->kind == COMMAND_UPDATE_STRUCTURE);
            break;
        default: run_transfer(run, command);
        }
    }
}

shale_status cpu_submit(shale_commands *commands, shale_error *error) {
    submission run = {commands, cpu_engine(&commands->base), {&run.on_failure}};
    shale_status status = attempt(&run.on_failure, error, run_commands, &run);
    status = engine_finish(run.gpu, status, error);
    arena_free(&run.memory);
    return status;
}
