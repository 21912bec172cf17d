// One dispatch or one draw, from shaders' text to values, on a rig of its own.
#include "support/support.h"

#include "base/isa.h"

typedef struct job_run {
    rig *bench;
    const void *job;
} job_run;

static shale_buffer_range upload(rig *bench, job_buffer source) {
    return (shale_buffer_range){source.data ? rig_buffer(bench, source.data, source.size) : NULL};
}

static shale_arguments upload_arguments(rig *bench, const job_buffer *buffers, job_buffer pushed) {
    shale_binding *bindings = NEW_ARRAY(&bench->memory, shale_binding, JOB_BUFFERS);
    uint32_t count = 0;
    for (uint32_t i = 0; i < JOB_BUFFERS; i++)
        if (buffers[i].image)
            bindings[count++] = (shale_binding){
                .binding = i, .view = {rig_image(bench, buffers[i].image, buffers[i].data)}};
        else if (buffers[i].data)
            bindings[count++] = (shale_binding){.binding = i,
                                                .buffer = upload(bench, buffers[i]),
                                                .texel_format = buffers[i].texel_format};
    return (shale_arguments){bindings, count, pushed.data, (uint32_t)pushed.size};
}

static void download_arguments(rig *bench, const job_buffer *buffers, shale_arguments arguments) {
    for (uint32_t i = 0; i < arguments.binding_count; i++) {
        const job_buffer *to = &buffers[arguments.bindings[i].binding];
        if (to->image)
            continue;
        const void *now = rig_read_buffer(bench, arguments.bindings[i].buffer.buffer);
        if (memcmp(to->data, now, to->size) != 0)
            memcpy((void *)to->data, now, to->size);
    }
}

static void download_image(rig *bench, shale_image *picture, job_buffer to) {
    if (to.data)
        rig_require(bench, shale_image_read(&(shale_region){picture}, (void *)to.data, to.size,
                                            &bench->error));
}

static void compute(void *context) {
    rig *bench = ((job_run *)context)->bench;
    const compute_job *job = ((job_run *)context)->job;
    shale_dispatch_desc dispatch = {
        .pipeline = rig_compute_pipeline(bench, job->shader),
        .arguments = upload_arguments(bench, job->buffers, job->push_constants),
        .groups = {MAX(job->groups[0], 1), MAX(job->groups[1], 1), MAX(job->groups[2], 1)},
    };
    shale_dispatch(bench->commands, &dispatch);
    rig_submit(bench);
    download_arguments(bench, job->buffers, dispatch.arguments);
}

static shale_pipeline *graphics_pipeline(rig *bench, const draw_job *job) {
    const shader_text texts[] = {job->vertex, job->tess_control, job->tess_evaluation,
                                 job->geometry, job->fragment};
    shale_pipeline_desc desc = {.state = job->state};
    for (shale_stage stage = 0; stage < COUNT_OF(texts); stage++)
        desc.shaders[stage] = rig_shader(bench, stage, texts[stage]);
    desc.task = rig_shader(bench, SHALE_STAGE_TASK, job->task);
    desc.mesh = rig_shader(bench, SHALE_STAGE_MESH, job->mesh);
    if (!desc.shaders[SHALE_STAGE_VERTEX].module && !desc.mesh.module)
        desc.shaders[SHALE_STAGE_VERTEX] =
            rig_shader(bench, SHALE_STAGE_VERTEX, covering_triangle());
    if (job->vertices.data && !desc.state.input.attribute_count) {
        desc.state.input.attribute_count = 1;
        desc.state.input.attributes[0].format = SHALE_FORMAT_RGBA32F;
    }
    return rig_pipeline(bench, &desc);
}

static uint32_t default_count(const draw_job *job) {
    if (job->indices.data)
        return (uint32_t)(job->indices.size / (sizeof(uint32_t) >> job->draw.index_type));
    return job->vertices.data ? (uint32_t)(job->vertices.size / sizeof(float[4])) : 3;
}

static shale_view make_target(rig *bench, const draw_job *job, shale_format format,
                              uint32_t samples) {
    shale_image_desc desc = {
        .format = format, .size = {job->size[0], job->size[1]}, .samples = samples};
    return (shale_view){format ? rig_image(bench, &desc, NULL) : NULL};
}

static void draw(void *context) {
    rig *bench = ((job_run *)context)->bench;
    const draw_job *job = ((job_run *)context)->job;
    shale_format format = job->format ? job->format : SHALE_FORMAT_RGBA32F;
    shale_pass_desc pass = {
        .colors[0] = {make_target(bench, job, format, job->samples), true, job->clear},
        .depth = {make_target(bench, job, job->depth_format, job->samples), true, true, 1},
    };
    shale_view *result = &pass.colors[0].view;
    if (job->samples > 1)
        *(result = &pass.colors[0].resolve) = make_target(bench, job, format, 1);

    shale_draw_desc desc = job->draw;
    desc.pipeline = graphics_pipeline(bench, job);
    desc.arguments = upload_arguments(bench, job->buffers, job->push_constants);
    desc.vertex_buffers[0] = upload(bench, job->vertices);
    desc.index_buffer = upload(bench, job->indices);
    desc.count = desc.count || job->mesh.hlsl || job->mesh.glsl ? desc.count : default_count(job);
    shale_begin_pass(bench->commands, &pass);
    shale_draw(bench->commands, &desc);
    shale_end_pass(bench->commands);
    rig_submit(bench);
    download_arguments(bench, job->buffers, desc.arguments);
    download_image(bench, result->image, job->pixels);
    download_image(bench, pass.depth.view.image, job->depths);
}

static shale_status try_job(void (*work)(void *), const void *job, const shale_device_desc *device,
                            shale_error *error) {
    job_run run = {rig_open(device), job};
    run.bench->is_trying = true;
    shale_status status = attempt(&run.bench->on_failure, error, work, &run);
    rig_close(run.bench);
    return status;
}

shale_status try_compute(const compute_job *job, shale_error *error) {
    return try_job(compute, job, &job->device, error);
}

shale_status try_draw(const draw_job *job, shale_error *error) {
    return try_job(draw, job, &job->device, error);
}

void run_compute(const compute_job *job) {
    shale_error error;
    if (try_compute(job, &error) != SHALE_OK)
        cr_assert_fail("%s", error.message);
}

void run_draw(const draw_job *job) {
    shale_error error;
    if (try_draw(job, &error) != SHALE_OK)
        cr_assert_fail("%s", error.message);
}

bool device_variant(size_t index, shale_device_desc *desc) {
    static const shale_device_desc others[] = {{.threads = 3, .poison = true},
                                               {.threads = 1, .no_optimize = true, .poison = true}};
    size_t isa_count = isa_best() + 1;
    if (index >= isa_count + COUNT_OF(others))
        return false;
    *desc = index < isa_count ? (shale_device_desc){.isa = isa_name(index), .threads = 1}
                              : others[index - isa_count];
    return true;
}
