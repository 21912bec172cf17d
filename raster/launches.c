#include "raster/launches.h"

#include "interp/exec/workgroups.h"
#include "raster/jobs.h"
#include "raster/mesh_stages.h"
#include "raster/rounds.h"

#include <stdlib.h>

// A draw whose order shows runs this many task workgroups, and then their meshes. Any other runs as
// many as there is room for.
enum { SERIAL_TASKS = 64, TASKS_IN_SHARE = 16 };
enum { LAUNCH_ROOM = SERIAL_TASKS * (sizeof(mesh_launch) + MAX_PAYLOAD_BYTES) };

// Task workgroups that run together, and where their launches go.
typedef struct task_run {
    rasterizer *raster;
    const draw *submitted;
    uint32_t first, count;
    char *launches;
    uint64_t launched; // mesh workgroups, by the draw so far
} task_run;

typedef struct task_share {
    worker *self;
    const task_run *run;
    uint32_t skipped, count;
} task_share;

static void run_task_share(void *context) {
    const task_share *share = context;
    const task_run *run = share->run;
    share->self->draw = run->submitted;
    mesh_run_tasks(share->self, run->first + share->skipped, share->count,
                   run->launches +
                       share->skipped * mesh_launch_bytes(run->submitted->desc.shaders));
}

static uint32_t tasks_in_share(const draw *submitted) {
    const program_info *task = submitted->desc.shaders->stages[SHALE_STAGE_TASK].info;
    return submitted->pipeline->order == ORDER_SERIAL
               ? SERIAL_TASKS
               : TASKS_IN_SHARE * groups_in_batch(&task->facts);
}

static void task_share_task(void *context, size_t index, unsigned thread) {
    const task_run *run = context;
    uint32_t size = tasks_in_share(run->submitted), skipped = (uint32_t)index * size;
    task_share share = {&run->raster->workers[thread], run, skipped,
                        MIN(size, run->count - skipped)};
    worker_attempt(share.self, run_task_share, &share);
}

// Finds room for the next launches, out of `left`. The queued jobs may have to run to make it.
static shale_status reserve_launches(task_run *run, uint32_t left, shale_error *error) {
    rasterizer *raster = run->raster;
    if (!raster->launches && !(raster->launches = malloc(LAUNCH_ROOM)))
        return report_no_memory(error);
    size_t each = mesh_launch_bytes(run->submitted->desc.shaders);
    bool serial = run->submitted->pipeline->order == ORDER_SERIAL;
    run->count = (uint32_t)MIN(left, serial ? SERIAL_TASKS : LAUNCH_ROOM / each);
    shale_status status = SHALE_OK;
    if (raster->job_count && (serial || raster->launch_bytes + run->count * each > LAUNCH_ROOM))
        status = rounds_run(raster, error);
    if (!raster->job_count)
        raster->launch_bytes = 0;
    run->launches = raster->launches + raster->launch_bytes;
    raster->launch_bytes += run->count * each;
    return status;
}

static shale_status fill_launches(task_run *run, shale_error *error) {
    const raster_draw_desc *desc = &run->submitted->desc;
    if (!has_stage(desc->shaders, SHALE_STAGE_TASK)) {
        *(mesh_launch *)run->launches =
            (mesh_launch){{desc->groups[0], desc->groups[1], desc->groups[2]}};
        return SHALE_OK;
    }
    pool_run(run->raster->threads, divide_up(run->count, tasks_in_share(run->submitted)),
             task_share_task, run);
    return rounds_take_failure(run->raster, error);
}

static const mesh_launch *launch_of(const task_run *run, uint32_t index) {
    return (const mesh_launch *)(run->launches +
                                 index * mesh_launch_bytes(run->submitted->desc.shaders));
}

// A workgroup is taken to cost as much as the primitives that it may make, or else as its
// invocations.
static uint32_t groups_in_job(const task_run *run, uint64_t groups) {
    const shader_facts *mesh = &run->submitted->desc.shaders->stages[SHALE_STAGE_MESH].info->facts;
    uint32_t each = MAX(mesh->modes.output_primitives, group_size(mesh));
    uint32_t primitives = job_size(run->raster, run->submitted->pipeline, groups * each);
    return (uint32_t)round_up(divide_up(primitives, each), groups_in_batch(mesh));
}

static shale_status queue_launches(task_run *run, shale_error *error) {
    uint64_t groups = 0;
    for (uint32_t i = 0; i < run->count; i++)
        groups += mesh_group_count(launch_of(run, i)->groups);
    if ((run->launched += groups) > UINT32_MAX)
        return report(error, SHALE_INVALID,
                      "a task shader launches more than the limit for a draw, %u mesh workgroups",
                      UINT32_MAX);
    uint32_t size = groups_in_job(run, groups);
    shale_status status = SHALE_OK;
    job work = {0};
    for (uint32_t i = 0; i < run->count; i++) {
        const mesh_launch *launch = launch_of(run, i);
        for (uint32_t first = 0, end = mesh_group_count(launch->groups); first < end;) {
            if (!work.groups)
                work = (job){run->submitted, .launch = launch, first};
            uint32_t taken = MIN(size - work.groups, end - first);
            first += taken;
            if ((work.groups += taken) < size)
                continue;
            if ((status = jobs_add(run->raster, &work, error)) != SHALE_OK)
                return status;
            work.groups = 0;
        }
    }
    return work.groups ? jobs_add(run->raster, &work, error) : SHALE_OK;
}

shale_status launches_queue_draw(rasterizer *raster, const draw *submitted, shale_error *error) {
    const raster_draw_desc *desc = &submitted->desc;
    uint32_t total =
        has_stage(desc->shaders, SHALE_STAGE_TASK) ? mesh_group_count(desc->groups) : 1;
    shale_status status = SHALE_OK;
    for (task_run run = {raster, submitted}; run.first < total && status == SHALE_OK;
         run.first += run.count) {
        status = reserve_launches(&run, total - run.first, error);
        if (status == SHALE_OK)
            status = fill_launches(&run, error);
        if (status == SHALE_OK)
            status = queue_launches(&run, error);
    }
    return status;
}
