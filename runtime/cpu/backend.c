// Opens the CPU device, and creates its objects.
#include "raster/shading_rate.h"
#include "runtime/cpu/cpu.h"

#include "base/pages.h"
#include "interp/debug/history/history.h"
#include "interp/debug/written.h"

#include <stdlib.h>

static shale_status open_device(shale_device *device, const shale_device_desc *desc,
                                const char *adapter, shale_error *error) {
    if (adapter[0])
        return report(error, SHALE_INVALID, "the cpu device takes no name, but has '%s'", adapter);
    if (desc->threads > ENGINE_MAX_THREADS)
        return report(error, SHALE_INVALID, "%u threads are over the limit, %d", desc->threads,
                      ENGINE_MAX_THREADS);
    shale_device_info *info = &device->info;
    engine_desc wanted = {desc->threads,
                          device->debug,
                          {.max_loops = info->max_loops,
                           .stop = &device->is_stopping,
                           .unoptimised = desc->no_optimize,
                           .interpreted = desc->no_native,
                           .poisons = desc->poison != 0}};
    shale_status status = isa_choose(desc->isa, &wanted.lowering.isa, error);
    if (status != SHALE_OK)
        return status;
    cpu_device *cpu = device->state = calloc(1, sizeof *cpu);
    if (!cpu || !(cpu->gpu = engine_create(&wanted)))
        return report_no_memory(error);
    for (isa set = 0, count = 0; set < ISA_COUNT; set++)
        if (isa_available(set))
            cpu->isas[count++] = isa_name(set);

    info->name = "shale";
    info->isa = isa_name(wanted.lowering.isa);
    info->threads = engine_threads(cpu->gpu);
    info->limits = engine_limits;
    info->isas = cpu->isas;
    info->features = engine_api_features;
    return SHALE_OK;
}

static void close_device(shale_device *device) {
    engine_destroy(((cpu_device *)device->state)->gpu);
    free(device->state);
}

// Returns NULL if memory runs out.
static cpu_memory *find_memory(object *self, void *wrapped, size_t size) {
    cpu_memory *memory = self->state = calloc(1, sizeof *memory);
    if (memory)
        memory->bytes = wrapped ? wrapped : pages_allocate(size, &memory->allocation);
    return memory && memory->bytes ? memory : NULL;
}

static word_records *written_words(const object *self) {
    return debug_written_words(self->device->debug);
}

static history *history_of(const object *self) {
    return debug_history(self->device->debug);
}

static void note_upload(const object *self, history_end to) {
    history_add_transfer(history_of(self), &(history_transfer){SHALE_WORK_HOST, .to = to});
}

static shale_status create_buffer(shale_buffer *buffer, shale_error *error) {
    const cpu_memory *memory = find_memory(&buffer->base, buffer->wrapped, buffer->size);
    bool is_made = memory && (buffer->wrapped || words_begin_record(written_words(&buffer->base),
                                                                    memory->bytes, buffer->size));
    if (is_made)
        history_add_buffer(history_of(&buffer->base), buffer, memory->bytes, buffer->size,
                           buffer->base.label);
    return is_made ? SHALE_OK : report_no_memory(error);
}

static shale_status create_image(shale_image *picture, shale_error *error) {
    cpu_memory *memory = find_memory(&picture->base, picture->desc.memory, picture->layout.bytes);
    if (!memory)
        return report(error, SHALE_NO_MEMORY, "out of memory for %zu bytes", picture->layout.bytes);
    memory->texels = picture->layout;
    memory->texels.memory = memory->bytes;
    if (written_words(&picture->base) && !picture->desc.memory &&
        !texels_begin_record(&memory->texels))
        return report_no_memory(error);
    history_add_image(history_of(&picture->base), picture, &memory->texels, picture->base.label);
    if (picture->desc.memory)
        history_give_to_host(history_of(&picture->base), picture);
    return SHALE_OK;
}

static shale_compare_op compare_or(shale_compare_op op, shale_compare_op by_default) {
    return op ? op : by_default;
}

static draw_state fill_in_defaults(const shale_graphics_state *given) {
    const shale_input_state *input = &given->input;
    draw_state state = {
        {input->topology, input->primitive_restart, input->patch_points ? input->patch_points : 3},
        .raster = given->raster,
        .multisample = given->multisample,
        .depth = given->depth,
        .stencil = given->stencil,
        .blend = given->blend,
        .conservative = given->conservative,
        .coarse = {rate_of_size(given->shading_rate.width, given->shading_rate.height),
                   given->shading_rate.with_primitive},
        .skips_depth_clip = given->raster.depth_clamp,
    };
    for (uint32_t i = 0; i < input->attribute_count; i++) {
        const shale_vertex_attribute *attribute = &input->attributes[i];
        state.input.attributes[attribute->location] = (vertex_attribute){
            attribute->format,
            attribute->offset,
            attribute->stride ? attribute->stride : shale_format_describe(attribute->format)->bytes,
            1,
            (uint8_t)attribute->buffer,
            attribute->per_instance};
    }
    if (!float_bits(state.raster.line_width))
        state.raster.line_width = 1;
    state.depth.compare = compare_or(state.depth.compare, SHALE_COMPARE_LESS);
    state.stencil.front.compare = compare_or(state.stencil.front.compare, SHALE_COMPARE_ALWAYS);
    state.stencil.back.compare = compare_or(state.stencil.back.compare, SHALE_COMPARE_ALWAYS);
    return state;
}

static engine_stage describe_stage(const shale_pipeline *pipeline, const pipeline_stage *source) {
    const shale_shader *shader = &source->shader;
    return (engine_stage){
        shader->module->spirv,
        (uint32_t)(source->entry - shale_module_reflect(shader->module)->entry_points),
        shader->wave_size ? shader->wave_size : pipeline->base.device->info.wave_size,
        shader->constants,
        shader->constant_count,
    };
}

static shale_status create_pipeline(shale_pipeline *pipeline, shale_error *error) {
    cpu_pipeline *made = pipeline->base.state = calloc(1, sizeof *made);
    if (!made)
        return report_no_memory(error);
    engine_link_desc desc = {0};
    for (int stage = 0; stage < SHALE_STAGE_END; stage++)
        if (pipeline->stages[stage].entry)
            desc.stages[stage] = describe_stage(pipeline, &pipeline->stages[stage]);
    if (!desc.stages[SHALE_STAGE_COMPUTE].module) {
        made->state = fill_in_defaults(&pipeline->graphics);
        desc.instance_locations = instance_locations(&made->state.input);
    }
    shale_status status = engine_link(cpu_engine(&pipeline->base), &desc, &made->shaders, error);
    if (status == SHALE_OK && made->shaders->graphics)
        status = raster_check_topology(made->shaders->graphics, &made->state.input, error);
    return status;
}

static void free_memory(const object *self, cpu_memory *memory) {
    if (memory->allocation)
        words_end_record(written_words(self), memory->bytes);
    texels_end_record(&memory->texels);
    history_forget(history_of(self), self);
    free(memory->allocation);
}

static void destroy(object *self) {
    if (self->kind == OBJECT_PIPELINE)
        engine_release(cpu_engine(self), ((cpu_pipeline *)self->state)->shaders);
    else
        free_memory(self, self->state);
    free(self->state);
}

// A list builds each view once.
static const image_view *find_view(shale_commands *commands, const shale_view *view) {
    map_entry *known = map_insert(&commands->memory, &commands->views, view, sizeof *view);
    if (!known->pointer)
        cpu_view(known->pointer = NEW(&commands->memory, image_view), view);
    return known->pointer;
}

static descriptor write_descriptor(shale_commands *commands, const shale_binding *binding,
                                   uint32_t kinds) {
    descriptor made = {cpu_bytes(&binding->buffer), (uint32_t)binding->buffer.size};
    if (binding->structure)
        made = cpu_structure_descriptor(binding->structure);
    if (binding->view.image)
        made.view = find_view(commands, &binding->view);
    if (made.view && !made.bytes)
        made = (descriptor){made.view->memory, (uint32_t)made.view->bytes, made.view};
    if (kinds & TEXEL_BUFFER_KINDS) {
        image_view *texels = NEW(&commands->memory, image_view);
        image_view_of_buffer(texels, binding->texel_format, made.bytes, made.size, NULL);
        made.view = texels;
    }
    if (kinds & SAMPLER_KINDS) {
        image_sampler *sampler = NEW(&commands->memory, image_sampler);
        image_sampler_init(sampler, &binding->sampler, NULL);
        made.sampler = sampler;
    }
    return made;
}

static uint64_t address_of(const shale_buffer *buffer) {
    return (uint64_t)buffer->number << 32;
}

static shale_status write_buffer(const shale_buffer_range *to, const void *data,
                                 shale_error *error) {
    (void)error;
    memmove(cpu_bytes(to), data, to->size);
    words_mark(written_words(&to->buffer->base), cpu_bytes(to), to->size, MARK_WRITTEN);
    note_upload(&to->buffer->base, (history_end){.bytes = cpu_bytes(to), to->size});
    return SHALE_OK;
}

static shale_status read_buffer(const shale_buffer_range *from, void *data, shale_error *error) {
    (void)error;
    memmove(data, cpu_bytes(from), from->size);
    return SHALE_OK;
}

static shale_status write_image(const shale_region *to, const void *data, shale_error *error) {
    (void)error;
    image_region box = region_box(to);
    image_upload(cpu_image(to->image), &box, data, (texel_rows){to->aspect});
    texels_mark(cpu_image(to->image)->written, box, MARK_WRITTEN);
    note_upload(&to->image->base, (history_end){cpu_image(to->image), box});
    return SHALE_OK;
}

static shale_status read_image(const shale_region *from, void *data, shale_error *error) {
    (void)error;
    image_region box = region_box(from);
    image_download(cpu_image(from->image), &box, data, (texel_rows){from->aspect});
    return SHALE_OK;
}

const backend cpu_backend = {
    .name = "cpu",
    .open = open_device,
    .close = close_device,
    .create_buffer = create_buffer,
    .create_image = create_image,
    .create_pipeline = create_pipeline,
    .create_structure = cpu_create_structure,
    .compact_structure = cpu_compact_structure,
    .destroy = destroy,
    .address_of = address_of,
    .write_buffer = write_buffer,
    .read_buffer = read_buffer,
    .write_image = write_image,
    .read_image = read_image,
    .write_descriptor = write_descriptor,
    .submit = cpu_submit,
};
