#include "raster/jobs.h"

#include "raster/rounds.h"

// A job's vertices should stay in the second-level cache, and yet all workers should get some.
enum { MOST_JOB_PRIMITIVES = 4096, LEAST_JOB_PRIMITIVES = 256, JOBS_FOR_WORKER = 4 };
enum { JOB_PATCHES = BATCH_LANES };

// Workers take the jobs of small draws in runs, so that they seldom meet at the counter. Even a job
// of one primitive weighs as much as this many.
enum { LEAST_JOB_WEIGHT = 32 };

uint32_t job_size(const rasterizer *raster, const raster_pipeline *pipeline, uint64_t total) {
    if (has_stage(pipeline->shaders, SHALE_STAGE_TESS_CONTROL))
        return JOB_PATCHES;
    // Later stages' subgroups start afresh with each job, so those must not depend on the threads.
    const program_info *geometry = pipeline->shaders->stages[SHALE_STAGE_GEOMETRY].info;
    if (pipeline->shaders->writes_memory || total <= LEAST_JOB_PRIMITIVES ||
        (geometry && (geometry->facts.uses_subgroups || geometry->facts.must_run)))
        return LEAST_JOB_PRIMITIVES;
    uint32_t most = MOST_JOB_PRIMITIVES;
    if (geometry) {
        primitive_modes modes = geometry->facts.modes;
        most = most / MAX(modes.output_vertices * MAX(modes.invocations, 1), 1) & -BATCH_LANES;
    }
    uint64_t share = round_up(total / (JOBS_FOR_WORKER * planned_workers(raster)), BATCH_LANES);
    return (uint32_t)MAX(MIN(share, most), LEAST_JOB_PRIMITIVES);
}

ALWAYS_INLINE shale_status add_job(rasterizer *raster, job work, shale_error *error) {
    if (!raster->run_count || raster->is_checked || raster->run_weight >= LEAST_JOB_PRIMITIVES) {
        raster->run_starts[raster->run_count++] = (uint16_t)raster->job_count;
        raster->run_weight = 0;
    }
    raster->run_weight += work.draw->desc.shaders->emitted
                              ? LEAST_JOB_PRIMITIVES
                              : MAX((uint64_t)work.primitives * work.instances, LEAST_JOB_WEIGHT);
    raster->jobs[raster->job_count++] = work;
    return raster->job_count == QUEUED_JOBS ? rounds_run(raster, error) : SHALE_OK;
}

shale_status jobs_add(rasterizer *raster, const job *work, shale_error *error) {
    return add_job(raster, *work, error);
}

// How many vertices are really shaded depends on the jobs, so they count as if none were reused.
static void count_inputs(const raster_draw_desc *desc, uint64_t primitives) {
    uint64_t vertices = (uint64_t)assembly_vertex_count(desc) * desc->instances;
    count_statistic(desc->counters, STATISTIC_INPUT_VERTICES, vertices);
    count_statistic(desc->counters, STATISTIC_VERTEX_INVOCATIONS, vertices);
    count_statistic(desc->counters, STATISTIC_INPUT_PRIMITIVES, primitives);
    if (has_stage(desc->shaders, SHALE_STAGE_TESS_CONTROL))
        count_statistic(desc->counters, STATISTIC_PATCHES, primitives);
}

shale_status jobs_cut_draw(rasterizer *raster, const draw *submitted, shale_error *error) {
    const raster_draw_desc *desc = &submitted->desc;
    const assembly start = assembly_start(desc);
    const uint32_t each = assembly_primitive_count(desc);
    uint64_t total = (uint64_t)each * desc->instances;
    if (desc->counters)
        count_inputs(desc, total);
    uint32_t size = job_size(raster, submitted->pipeline, total);
    bool splits = each > size && assembly_may_split(desc);
    uint32_t first_instance = desc->first_instance + desc->skipped_instances;
    if (total && total <= size)
        return add_job(raster, (job){submitted, first_instance, desc->instances, start, each},
                       error);
    shale_status status = SHALE_OK;
    for (uint32_t done = 0; each && done < desc->instances && status == SHALE_OK;) {
        job work = {submitted, first_instance + done, 1, start, each};
        if (splits) {
            for (assembly place = start; place.id < each && status == SHALE_OK;) {
                work.start = place;
                work.primitives = assembly_skip(desc, &place, size);
                status = add_job(raster, work, error);
            }
        } else {
            work.instances = MIN(MAX(size / each, 1), desc->instances - done);
            status = add_job(raster, work, error);
        }
        done += work.instances;
    }
    return status;
}
