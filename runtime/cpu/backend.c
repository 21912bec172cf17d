// Opens the CPU device, and creates its objects.
#include "runtime/cpu/cpu.h"

#include "base/pages.h"

#include <limits.h>
#include <stdlib.h>

static const shale_limits limits = {
    .image_size = IMAGE_MAX_EXTENT,
    .image_size_3d = IMAGE_MAX_DEPTH,
    .image_layers = IMAGE_MAX_LAYERS,
    .samples = IMAGE_MAX_SAMPLES,
    .buffer_bytes = INT32_MAX, // so that a lane holds any offset
    .push_constant_bytes = 4096,
    .descriptors = 1 << 20,
    .workgroups = 1 << 24,
};

enum { THREAD_LIMIT = 1024 };

static shale_status choose_isa(cpu_device *cpu, const char *name, shale_error *error) {
    cpu->workers.set = name ? ISA_COUNT : isa_best();
    for (isa set = 0, count = 0; set < ISA_COUNT; set++) {
        if (isa_available(set))
            cpu->isas[count++] = isa_name(set);
        if (name && strcmp(name, isa_name(set)) == 0)
            cpu->workers.set = set;
    }
    if (cpu->workers.set == ISA_COUNT)
        return report(error, SHALE_INVALID,
                      "unknown instruction set '%s'; expected portable, avx2 or avx512", name);
    if (!isa_available(cpu->workers.set))
        return report(error, SHALE_UNSUPPORTED, "this processor lacks %s", name);
    return SHALE_OK;
}

static shale_status open_device(shale_device *device, const shale_device_desc *desc,
                                const char *adapter, shale_error *error) {
    if (adapter[0])
        return report(error, SHALE_INVALID, "the cpu device takes no name, but has '%s'", adapter);
    if (desc->threads > THREAD_LIMIT)
        return report(error, SHALE_INVALID, "%u threads are over the limit, %d", desc->threads,
                      THREAD_LIMIT);
    cpu_device *cpu = device->state = calloc(1, sizeof *cpu);
    if (!cpu)
        return report_no_memory(error);
    shale_status status = choose_isa(cpu, desc->isa, error);
    if (status != SHALE_OK)
        return status;
    cpu->no_optimize = desc->no_optimize;
    const shale_debug_desc *debug = debug_settings(device->debug);
    cpu->workers.threads = pool_create(debug->check || debug->trace ? 1 : desc->threads);
    if (cpu->workers.threads)
        cpu->raster = raster_create(cpu->workers.threads, cpu->workers.set);
    if (!cpu->raster)
        return report_no_memory(error);

    shale_device_info *info = &device->info;
    info->name = "shale";
    info->isa = isa_name(cpu->workers.set);
    info->threads = pool_size(cpu->workers.threads);
    info->limits = limits;
    info->isas = cpu->isas;
    info->features = cpu_features;
    return SHALE_OK;
}

static void close_device(shale_device *device) {
    cpu_device *cpu = device->state;
    raster_destroy(cpu->raster);
    pool_destroy(cpu->workers.threads);
    free(cpu);
}

static shale_status create_buffer(shale_buffer *buffer, shale_error *error) {
    cpu_buffer *memory = buffer->base.state = calloc(1, sizeof *memory);
    if (!memory)
        return report_no_memory(error);
    memory->bytes =
        buffer->wrapped ? buffer->wrapped : pages_allocate(buffer->size, &memory->allocation);
    return memory->bytes ? SHALE_OK : report_no_memory(error);
}

static shale_status create_image(shale_image *picture, shale_error *error) {
    image *texels = picture->base.state = calloc(1, sizeof *texels);
    if (!texels)
        return report_no_memory(error);
    if (picture->desc.memory) {
        *texels = picture->layout;
        return SHALE_OK;
    }
    image_desc geometry = image_geometry(&picture->desc);
    return image_allocate(texels, &geometry, error);
}

// A bit for each output of the last stage before the rasterizer.
static uint64_t fed_locations(const shale_pipeline *pipeline) {
    shale_stage last = SHALE_STAGE_GEOMETRY;
    while (!pipeline->stages[last].entry)
        last--;
    const shale_entry_point *entry = pipeline->stages[last].entry;
    uint64_t fed = 0;
    for (uint32_t i = 0; i < entry->output_count; i++) {
        const shale_stage_variable *output = &entry->outputs[i];
        uint64_t end =
            output->is_built_in ? 0 : (uint64_t)output->location + output->location_count;
        for (uint64_t at = output->location; at < MIN(end, CHAR_BIT * sizeof fed); at++)
            fed |= (uint64_t)1 << at;
    }
    return fed;
}

static program_desc describe_stage(const shale_pipeline *pipeline, shale_stage stage) {
    const pipeline_stage *source = &pipeline->stages[stage];
    if (!source->entry)
        return (program_desc){0};
    const shale_device *device = pipeline->base.device;
    const cpu_device *cpu = device->state;
    const shale_shader *shader = &source->shader;
    return (program_desc){
        .module = shader->module->spirv,
        .entry = (uint32_t)(source->entry - shale_module_reflect(shader->module)->entry_points),
        .specializations = shader->constants,
        .specialization_count = shader->constant_count,
        .wave_size = shader->wave_size ? shader->wave_size : device->info.wave_size,
        .isa = cpu->workers.set,
        .max_loops = device->info.max_loops,
        .stop = &device->is_stopping,
        .unoptimised = cpu->no_optimize,
        .debug = debug_settings(device->debug),
        .unfed_locations = stage == SHALE_STAGE_FRAGMENT ? ~fed_locations(pipeline) : 0,
    };
}

static shale_status create_pipeline(shale_pipeline *pipeline, shale_error *error) {
    cpu_pipeline *programs = pipeline->base.state = calloc(1, sizeof *programs);
    if (!programs)
        return report_no_memory(error);
    program_desc compute = describe_stage(pipeline, SHALE_STAGE_COMPUTE);
    if (compute.module)
        return program_create(&compute, &programs->compute, error);
    raster_pipeline_desc graphics = {.state = &pipeline->graphics};
    for (int stage = 0; stage < RASTER_STAGES; stage++)
        graphics.stages[stage] = describe_stage(pipeline, stage);
    const cpu_device *cpu = pipeline->base.device->state;
    return raster_pipeline_create(cpu->raster, &graphics, &programs->graphics, error);
}

static void destroy(object *self) {
    if (self->kind == OBJECT_BUFFER)
        free(((cpu_buffer *)self->state)->allocation);
    if (self->kind == OBJECT_IMAGE)
        image_free(self->state);
    if (self->kind == OBJECT_PIPELINE) {
        cpu_pipeline *programs = self->state;
        program_destroy(programs->compute);
        raster_pipeline_destroy(programs->graphics);
    }
    free(self->state);
}

static shale_status write_buffer(const shale_buffer_range *to, const void *data,
                                 shale_error *error) {
    (void)error;
    memmove(cpu_bytes(to), data, to->size);
    return SHALE_OK;
}

static shale_status read_buffer(const shale_buffer_range *from, void *data, shale_error *error) {
    (void)error;
    memmove(data, cpu_bytes(from), from->size);
    return SHALE_OK;
}

static shale_status write_image(const shale_region *to, const void *data, shale_error *error) {
    (void)error;
    cpu_upload(to, data);
    return SHALE_OK;
}

static shale_status read_image(const shale_region *from, void *data, shale_error *error) {
    (void)error;
    cpu_download(from, data);
    return SHALE_OK;
}

const backend cpu_backend = {
    .name = "cpu",
    .open = open_device,
    .close = close_device,
    .create_buffer = create_buffer,
    .create_image = create_image,
    .create_pipeline = create_pipeline,
    .destroy = destroy,
    .write_buffer = write_buffer,
    .read_buffer = read_buffer,
    .write_image = write_image,
    .read_image = read_image,
    .submit = cpu_submit,
};
