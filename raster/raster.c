// Queues draws as jobs, and runs them in rounds: jobs until the bins are full, and then the tiles.
#include "raster/raster.h"

#include "base/float_mode.h"
#include "base/map.h"
#include "raster/bin.h"
#include "raster/feedback.h"
#include "raster/setup.h"
#include "raster/stages.h"

#include <stdlib.h>

// A job's vertices should stay in the second-level cache, and yet all workers should get some.
enum { MOST_JOB_PRIMITIVES = 4096, LEAST_JOB_PRIMITIVES = 256, JOBS_FOR_WORKER = 4 };
enum { JOB_PATCHES = BATCH_LANES };
enum { CHECKED_WORKERS = 8, CHECKED_ROUND = 1 << 16 }; // the latter in primitives

rasterizer *raster_create(pool *workers, isa set, bool poisons) {
    static const raster_kernels *const kernels[ISA_COUNT] = PER_ISA(raster_kernels);
    unsigned count = pool_size(workers);
    rasterizer *raster = aligned_alloc(CACHE_LINE, sizeof *raster);
    if (!raster)
        return NULL;
    *raster = (rasterizer){
        .threads = workers,
        .kernels = kernels[set],
        .poisons = poisons,
        .workers = aligned_alloc(CACHE_LINE, count * sizeof(worker)),
        .draws = malloc(QUEUED_DRAWS * sizeof(draw)),
        .pipelines = malloc(QUEUED_DRAWS * sizeof(raster_pipeline)),
        .jobs = malloc(QUEUED_JOBS * sizeof(job)),
    };
    for (unsigned i = 0; raster->workers && i < count; i++)
        raster->workers[i] = (worker){.index = i, .raster = raster};
    if (raster->workers && raster->draws && raster->pipelines && raster->jobs &&
        bins_create(&raster->binned, count))
        return raster;
    raster_destroy(raster);
    return NULL;
}

void raster_destroy(rasterizer *raster) {
    if (!raster)
        return;
    for (unsigned i = 0; raster->workers && i < pool_size(raster->threads); i++)
        worker_free(&raster->workers[i]);
    bins_destroy(&raster->binned);
    free(raster->workers);
    free(raster->draws);
    free(raster->pipelines);
    free(raster->jobs);
    free(raster);
}

uint64_t raster_binned_count(const rasterizer *raster) {
    uint64_t count = 0;
    for (unsigned i = 0; i < pool_size(raster->threads); i++)
        count += raster->workers[i].binned_count;
    return count;
}

void raster_prepare_for_checks(rasterizer *raster) {
    raster->is_checked = true;
}

// For how many the work is divided.
static unsigned planned_workers(const rasterizer *raster) {
    return raster->is_checked ? CHECKED_WORKERS : pool_size(raster->threads);
}

// Rounds

// Hidden pixels go unshaded only within a round, so with checks a round is a fixed set of jobs,
// whatever they take of the bins.
static unsigned end_of_round(const rasterizer *raster, unsigned first) {
    unsigned end = raster->is_checked ? first : raster->job_count;
    for (uint64_t primitives = 0; end < raster->job_count && primitives < CHECKED_ROUND; end++) {
        const job *next = &raster->jobs[end];
        const linked_shaders *shaders = next->draw->desc.shaders;
        bool makes_more = !has_stage(shaders, SHALE_STAGE_VERTEX) ||
                          has_stage(shaders, SHALE_STAGE_TESS_CONTROL) ||
                          has_stage(shaders, SHALE_STAGE_GEOMETRY);
        primitives += makes_more ? CHECKED_ROUND / CHECKED_WORKERS
                                 : (uint64_t)next->primitives * next->instances;
    }
    return end;
}

static void work_unless_failed(worker *self, void (*work)(void *context), void *context) {
    if (atomic_load_explicit(&self->raster->failed, memory_order_relaxed))
        return;
    self->status = attempt(&self->on_failure, &self->error, work, context);
    if (self->status != SHALE_OK)
        atomic_store(&self->raster->failed, true);
}

static void take_jobs(void *context) {
    worker *self = context;
    rasterizer *raster = self->raster;
    while ((raster->is_checked || atomic_load(&raster->binned.used) < raster->binned.budget) &&
           !atomic_load(&raster->failed)) {
        unsigned index = atomic_fetch_add_explicit(&raster->next_job, 1, memory_order_relaxed);
        if (index >= raster->round_end)
            return;
        self->order = (uint64_t)index << 32;
        self->next_capture = &raster->jobs[index].captured;
        if (UNLIKELY(raster->poisons))
            worker_poison(self);
        stages_run_job(self, &raster->jobs[index]);
    }
}

static void job_task(void *context, size_t index, unsigned thread) {
    (void)index;
    worker *self = &((rasterizer *)context)->workers[thread];
    work_unless_failed(self, take_jobs, self);
}

typedef struct tile_work {
    worker *self;
    uint32_t index;
    const segment *segments;
} tile_work;

static void draw_tile(void *context) {
    const tile_work *work = context;
    const rasterizer *raster = work->self->raster;
    if (UNLIKELY(raster->poisons))
        worker_poison(work->self);
    raster->kernels->draw_tile(work->self, work->index, work->segments, raster->current.area);
}

static void tile_task(void *context, size_t index, unsigned thread) {
    rasterizer *raster = context;
    tile_work work = {&raster->workers[thread], (uint32_t)index, bins_take(&raster->binned, index)};
    const pass *current = &raster->current;
    bool is_drawn = !current->view_mask || current->view_mask >> index / current->layer_tiles & 1;
    if (work.segments || (current->clears && is_drawn))
        work_unless_failed(work.self, draw_tile, &work);
}

// Reports a worker's failure, and makes all of them fit for the next pass.
static shale_status take_failure(rasterizer *raster, shale_error *error) {
    shale_status status = SHALE_OK;
    if (!atomic_exchange(&raster->failed, false))
        return status;
    for (unsigned i = 0; i < pool_size(raster->threads); i++) {
        worker *self = &raster->workers[i];
        if (self->status != SHALE_OK && status == SHALE_OK)
            status = report_again(error, self->status, &self->error);
        worker_free(self);
        *self = (worker){.index = i, .raster = raster};
    }
    return status;
}

static void finish_clears(pass *current) {
    current->clears = false;
    for (int i = 0; i < PASS_ATTACHMENTS; i++)
        current->attachments[i].clears_some = current->attachments[i].clears_all = false;
}

// Runs all the queued jobs and pending clears.
static shale_status run_jobs(rasterizer *raster, shale_error *error) {
    bool serial = raster->job_count && raster->jobs[0].draw->pipeline->serial;
    for (unsigned done = 0; done < raster->job_count || raster->current.clears;) {
        raster->round_end = end_of_round(raster, done);
        atomic_store(&raster->next_job, done);
        unsigned takers = serial ? 1 : MIN(pool_size(raster->threads), raster->round_end - done);
        pool_run(raster->threads, takers, job_task, raster);
        unsigned taken = MIN(atomic_load(&raster->next_job), raster->round_end);
        feedback_write(raster, raster->jobs + done, taken - done);
        if (atomic_load(&raster->binned.used) || raster->current.clears)
            pool_run(raster->threads, raster->current.tile_count, tile_task, raster);
        bins_empty(&raster->binned);
        finish_clears(&raster->current);
        done = atomic_load(&raster->failed) ? raster->job_count : taken;
    }
    raster->job_count = 0;
    return take_failure(raster, error);
}

// Queueing

static uint32_t job_size(const rasterizer *raster, const raster_pipeline *pipeline,
                         uint64_t total) {
    if (has_stage(pipeline->shaders, SHALE_STAGE_TESS_CONTROL))
        return JOB_PATCHES;
    // Later stages' subgroups start afresh with each job, so those must not depend on the threads.
    if (pipeline->shaders->writes_memory || has_stage(pipeline->shaders, SHALE_STAGE_GEOMETRY))
        return LEAST_JOB_PRIMITIVES;
    uint64_t share = round_up(total / (JOBS_FOR_WORKER * planned_workers(raster)), BATCH_LANES);
    return (uint32_t)MIN(MAX(share, LEAST_JOB_PRIMITIVES), MOST_JOB_PRIMITIVES);
}

static shale_status queue_job(rasterizer *raster, job work, shale_error *error) {
    raster->jobs[raster->job_count++] = work;
    return raster->job_count == QUEUED_JOBS ? run_jobs(raster, error) : SHALE_OK;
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

static shale_status queue_jobs(rasterizer *raster, const draw *submitted, shale_error *error) {
    const raster_draw_desc *desc = &submitted->desc;
    const assembly start = assembly_start(desc);
    assembly end = start;
    uint32_t each = assembly_skip(desc, &end, UINT32_MAX);
    uint64_t total = (uint64_t)each * desc->instances;
    if (desc->counters)
        count_inputs(desc, total);
    uint32_t size = job_size(raster, submitted->pipeline, total);
    bool splits = each > size && assembly_may_split(desc);
    shale_status status = SHALE_OK;
    for (uint32_t done = 0; each && done < desc->instances && status == SHALE_OK;) {
        job work = {submitted, desc->first_instance + done, 1, start, each};
        if (splits) {
            for (assembly place = start; place.id < each && status == SHALE_OK;) {
                work.start = place;
                work.primitives = assembly_skip(desc, &place, size);
                status = queue_job(raster, work, error);
            }
        } else {
            work.instances = MIN(MAX(size / each, 1), desc->instances - done);
            status = queue_job(raster, work, error);
        }
        done += work.instances;
    }
    return status;
}

// Draws with the same shaders, state and queries share a pipeline, so tiles can take them as one.
static const raster_pipeline *find_pipeline(rasterizer *raster, const raster_draw_desc *desc) {
    const void *const key[] = {desc->shaders, desc->state, desc->counters};
    uint16_t *recent = &raster->recent_pipelines[hash_bytes(key, sizeof key) % RECENT_PIPELINES];
    const raster_pipeline *known = &raster->pipelines[*recent];
    if (*recent >= raster->pipeline_count || known->shaders != desc->shaders ||
        known->state != desc->state || known->counters != desc->counters) {
        *recent = (uint16_t)raster->pipeline_count++;
        pipeline_derive(&raster->pipelines[*recent], desc, raster);
    }
    return &raster->pipelines[*recent];
}

static void empty_queue(rasterizer *raster) {
    raster->draw_count = raster->pipeline_count = raster->job_count = raster->stores.count = 0;
}

shale_status raster_begin(rasterizer *raster, const raster_pass_desc *desc, shale_error *error) {
    setup_pass(&raster->current, desc, planned_workers(raster));
    empty_queue(raster);
    if (bins_cover(&raster->binned, raster->current.tile_count))
        return SHALE_OK;
    finish_clears(&raster->current);
    return report(error, SHALE_NO_MEMORY, "out of memory for a pass's tiles");
}

// All queued draws have their samples in the same places.
static shale_status move_samples(rasterizer *raster, const sample_locations *wanted,
                                 shale_error *error) {
    pass *current = &raster->current;
    if (!wanted->enable || current->samples == 1)
        wanted = NULL;
    bool stays =
        !raster->draw_count || wanted == current->locations ||
        (wanted && current->locations && !memcmp(wanted, current->locations, sizeof *wanted));
    shale_status status = stays ? SHALE_OK : raster_flush(raster, error);
    setup_samples(current, wanted);
    return status;
}

static shale_status draw_view(rasterizer *raster, const raster_draw_desc *desc, uint32_t view,
                              shale_error *error) {
    bool serial = runs_serially(desc->shaders, raster);
    shale_status status = SHALE_OK;
    if (serial || raster->draw_count == QUEUED_DRAWS || must_wait_for_queue(raster, desc))
        status = raster_flush(raster, error);
    if (UNLIKELY(desc->state->locations.enable || raster->current.locations) && status == SHALE_OK)
        status = move_samples(raster, &desc->state->locations, error);
    if (status != SHALE_OK)
        return status;
    if (desc->shaders->writes_memory || desc->feedback)
        ranges_add_stores(&raster->stores, desc);
    draw *submitted = &raster->draws[raster->draw_count++];
    submitted->serial = ++raster->serial;
    submitted->view = view;
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
    setup_draw(submitted, desc, find_pipeline(raster, desc), &raster->current);
    float_mode_swap(callers_mode);
    status = queue_jobs(raster, submitted, error);
    if (status != SHALE_OK)
        empty_queue(raster);
    return serial && status == SHALE_OK ? raster_flush(raster, error) : status;
}

shale_status raster_draw(rasterizer *raster, const raster_draw_desc *desc, shale_error *error) {
    shale_status status = SHALE_OK;
    for (uint64_t views = MAX(raster->current.view_mask, 1); views && status == SHALE_OK;)
        status = draw_view(raster, desc, take_lowest(&views), error);
    return status;
}

shale_status raster_flush(rasterizer *raster, shale_error *error) {
    shale_status status = run_jobs(raster, error);
    empty_queue(raster);
    return status;
}

shale_status raster_flush_stores(rasterizer *raster, raster_buffer bytes, shale_error *error) {
    return ranges_overlap(&raster->stores, bytes) ? raster_flush(raster, error) : SHALE_OK;
}
