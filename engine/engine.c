// The engine's life, and the work that needs no pass.
#include "engine/history.h"
#include "engine/written.h"
#include "interp/exec/workgroups.h"
#include "raster/resolve.h"

#include <stdlib.h>

typedef struct kept_command {
    debug_command command;
    struct kept_command *next;
} kept_command;

engine *engine_create(const engine_desc *desc) {
    engine *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return NULL;
    const shale_debug_desc *debug = debug_settings(desc->debug);
    pool *threads = pool_create(debug->trace ? 1 : desc->threads);
    *gpu =
        (engine){*desc, {desc->lowering.isa, threads}, .shaders.lock = PTHREAD_MUTEX_INITIALIZER};
    gpu->desc.lowering.debug = debug;
    if (threads &&
        (gpu->raster = raster_create(threads, desc->lowering.isa, desc->lowering.poisons)) &&
        (gpu->compute = dispatcher_create(threads))) {
        if (debug->check && !debug->trace)
            raster_prepare_for_checks(gpu->raster);
        debug_use_threads(desc->debug, threads);
        return gpu;
    }
    engine_destroy(gpu);
    return NULL;
}

void engine_destroy(engine *gpu) {
    if (!gpu)
        return;
    dispatcher_destroy(gpu->compute);
    raster_destroy(gpu->raster);
    pool_destroy(gpu->workers.threads);
    pthread_mutex_destroy(&gpu->shaders.lock);
    free(gpu->shaders.buckets);
    free(gpu);
}

unsigned engine_threads(const engine *gpu) {
    return pool_size(gpu->workers.threads);
}

engine_counters engine_count(const engine *gpu) {
    return (engine_counters){gpu->shaders.links, raster_binned_count(gpu->raster)};
}

shale_status engine_next_command(engine *gpu, const char *label, bool is_wanted, descriptor *debug,
                                 shale_error *error) {
    debug_command command = debug_next_command(gpu->desc.debug, label);
    if (!is_wanted)
        return SHALE_OK;
    kept_command *kept = malloc(sizeof *kept);
    if (!kept)
        return report_no_memory(error);
    for (int i = 0; gpu->is_in_pass && i < SHALE_MAX_COLOR_TARGETS; i++)
        command.targets[i] = gpu->pass.attachments[i].view;
    command.is_dispatch = !gpu->is_in_pass;
    *kept = (kept_command){command, gpu->debug_commands};
    gpu->debug_commands = kept;
    *debug = (descriptor){&kept->command};
    return SHALE_OK;
}

void engine_skip_work(engine *gpu, bool skips) {
    gpu->skips_work = skips;
}

shale_status engine_dispatch(engine *gpu, const engine_dispatch_desc *desc, shale_error *error) {
    if (gpu->skips_work)
        return SHALE_OK;
    shader_arguments arguments = desc->arguments;
    dispatch_desc work = {desc->shaders->compute, desc->shaders->serial, &arguments};
    memcpy(work.groups, desc->indirect ? desc->indirect : desc->groups, sizeof work.groups);
    memcpy(work.first_group, desc->first_group, sizeof work.first_group);
    const shader_facts *facts = &program_describe(work.shader)->facts;
    shale_status status =
        engine_next_command(gpu, desc->label, facts->has_probes, &arguments.debug, error);
    debug_command *command = arguments.debug.bytes;
    for (int axis = 0; command && axis < 3; axis++)
        command->extent[axis] =
            (work.first_group[axis] + work.groups[axis]) * facts->workgroup_size[axis];
    written_check_indirect(gpu, arguments.debug, desc->indirect, sizeof work.groups);
    engine_note_command(gpu, work.shader, &arguments, desc->label);
    bool has_parameters = engine_note_parameters(gpu, desc->indirect, sizeof work.groups);
    if (status == SHALE_OK)
        status = check_dispatch_size(&engine_limits, work.groups, error);
    if (status == SHALE_OK)
        status = dispatcher_run(gpu->compute, &work, error);
    if (has_parameters)
        status = engine_end_parameters(gpu, status, error);
    engine_note_end(gpu);
    if (status == SHALE_OK)
        count_statistic(desc->counters, STATISTIC_COMPUTE_INVOCATIONS,
                        (uint64_t)work.groups[0] * work.groups[1] * work.groups[2] *
                            group_size(facts));
    return status;
}

static const void *memory_of(const transfer_end *end) {
    return end->picture ? end->picture->memory : end->bytes;
}

static void follow_transfer(engine *gpu, const transfer_desc *desc) {
    written_by_transfer(gpu, desc);
    engine_note_transfer(gpu, desc);
    debug_note_copy(gpu->desc.debug, memory_of(&desc->from), memory_of(&desc->to));
}

void engine_transfer(engine *gpu, const transfer_desc *desc) {
    transfer_run(gpu->workers, desc);
    follow_transfer(gpu, desc);
}

static bool resolve_in_tiles(engine *gpu, const transfer_desc *desc) {
    return gpu->has_begun && desc->resolve == RESOLVE_USUAL &&
           raster_take_resolve(gpu->raster, desc->to.picture, &desc->to.region, desc->from.picture,
                               &desc->from.region);
}

shale_status engine_end_and_resolve(engine *gpu, const transfer_desc *resolves, uint32_t count,
                                    shale_error *error) {
    uint32_t taken = 0;
    while (taken < count && resolve_in_tiles(gpu, &resolves[taken]))
        taken++;
    shale_status status = engine_end_pass(gpu, error);
    for (uint32_t i = 0; i < count && status == SHALE_OK; i++)
        (i < taken ? follow_transfer : engine_transfer)(gpu, &resolves[i]);
    return status;
}

void engine_build_structures(engine *gpu, const bvh_job *jobs, uint32_t count) {
    bvh_run(jobs, count, gpu->workers.threads);
    engine_note_builds(gpu, jobs, count);
}

shale_status engine_finish(engine *gpu, shale_status status, shale_error *error) {
    gpu->skips_work = gpu->is_capturing = false;
    if (gpu->is_in_pass) {
        shale_status ended = engine_end_pass(gpu, status == SHALE_OK ? error : NULL);
        status = status == SHALE_OK ? ended : status;
    }
    if (!debug_end_submission(gpu->desc.debug) && status == SHALE_OK)
        status = report_no_memory(error);
    for (kept_command *kept; (kept = gpu->debug_commands); free(kept))
        gpu->debug_commands = kept->next;
    return status;
}
