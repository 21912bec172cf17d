// Queues draws as jobs, and runs them in rounds: jobs until the bins are full, and then the tiles.
#include "raster/raster.h"

#include "base/float_mode.h"
#include "base/shares.h"
#include "interp/exec/workgroups.h"
#include "raster/bin.h"
#include "raster/chunks.h"
#include "raster/feedback.h"
#include "raster/history.h"
#include "raster/mesh_stages.h"
#include "raster/order.h"
#include "raster/setup.h"
#include "raster/stages.h"

#include <stdlib.h>

// A job's vertices should stay in the second-level cache, and yet all workers should get some.
enum { MOST_JOB_PRIMITIVES = 4096, LEAST_JOB_PRIMITIVES = 256, JOBS_FOR_WORKER = 4 };
enum { JOB_PATCHES = BATCH_LANES };
enum { CHECKED_WORKERS = 8, CHECKED_ROUND = 1 << 16 }; // the latter in primitives

// A draw whose order shows runs this many task workgroups, and then their meshes. Any other runs as
// many as there is room for.
enum { SERIAL_TASKS = 64, TASKS_IN_SHARE = 16 };
enum { LAUNCH_ROOM = SERIAL_TASKS * (sizeof(mesh_launch) + MAX_PAYLOAD_BYTES) };

// Workers take the jobs of small draws in runs, so that they seldom meet at the counter. Even a job
// of one primitive weighs as much as this many.
enum { LEAST_JOB_WEIGHT = 32 };

// Queueing this many takes less time than workers stay awake for.
enum { DRAWS_BETWEEN_ROUSES = 64 };

enum { DRAWS_AHEAD = 12 }; // whose entries are prefetched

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
        .pipelines = malloc(QUEUED_PIPELINES * sizeof(raster_pipeline)),
        .viewports = malloc(QUEUED_VIEWPORTS * sizeof(viewport)),
        .jobs = malloc(QUEUED_JOBS * sizeof(job)),
    };
    for (unsigned i = 0; raster->workers && i < count; i++)
        raster->workers[i] = (worker){.index = i, .raster = raster};
    if (raster->workers && raster->draws && raster->pipelines && raster->viewports &&
        raster->jobs && bins_create(&raster->binned, count))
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
    free(raster->viewports);
    free(raster->jobs);
    free(raster->launches);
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
// whatever they take of the bins. Each is then a run of its own.
static unsigned end_of_round(const rasterizer *raster, unsigned first) {
    unsigned end = raster->is_checked ? first : raster->run_count;
    for (uint64_t primitives = 0; end < raster->run_count && primitives < CHECKED_ROUND; end++) {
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

// The job of a small draw is over in the time of a few misses.
ALWAYS_INLINE void prefetch_after(const rasterizer *raster, uint32_t index) {
    if (index + 2 >= raster->job_count)
        return;
    __builtin_prefetch(raster->jobs[index + 1].draw->desc.arguments.sets);
    for (size_t at = 0; at < sizeof(draw); at += CACHE_LINE)
        __builtin_prefetch((const char *)raster->jobs[index + 2].draw + at);
}

static void take_jobs(void *context) {
    worker *self = context;
    rasterizer *raster = self->raster;
    self->bin_room = 0;
    while ((raster->is_checked || atomic_load(&raster->binned.used) < raster->binned.budget) &&
           !atomic_load(&raster->failed)) {
        unsigned run = atomic_fetch_add_explicit(&raster->next_run, 1, memory_order_relaxed);
        if (run >= raster->round_end)
            return;
        for (uint32_t index = raster->run_starts[run]; index < raster->run_starts[run + 1];
             index++) {
            prefetch_after(raster, index);
            self->order = (uint64_t)index << 32;
            self->next_capture = &raster->jobs[index].captured;
            if (UNLIKELY(raster->poisons))
                worker_poison(self);
            stages_run_job(self, &raster->jobs[index]);
        }
    }
}

static void job_task(void *context, size_t index, unsigned thread) {
    (void)index;
    worker *self = &((rasterizer *)context)->workers[thread];
    worker_attempt(self, take_jobs, self);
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
        worker_attempt(work.self, draw_tile, &work);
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
    draw_order order = raster->job_count ? raster->jobs[0].draw->pipeline->order : ORDER_FREE;
    raster->run_starts[raster->run_count] = (uint16_t)raster->job_count;
    for (unsigned done = 0; done < raster->run_count || raster->current.clears;) {
        raster->round_end = end_of_round(raster, done);
        atomic_store(&raster->next_run, done);
        unsigned takers =
            order == ORDER_SERIAL ? 1 : MIN(pool_size(raster->threads), raster->round_end - done);
        pool_run(raster->threads, takers, job_task, raster);
        unsigned taken = MIN(atomic_load(&raster->next_run), raster->round_end);
        feedback_write(raster, raster->jobs + raster->run_starts[done],
                       raster->run_starts[taken] - raster->run_starts[done]);
        if (order == ORDER_IN_TURNS)
            chunks_draw(raster);
        else if (atomic_load(&raster->binned.used) || raster->current.clears)
            pool_run_in_shares(raster->threads, raster->current.tile_count, tile_task, raster);
        bins_empty(&raster->binned);
        finish_clears(&raster->current);
        done = atomic_load(&raster->failed) ? raster->run_count : taken;
    }
    raster->job_count = raster->run_count = 0;
    return take_failure(raster, error);
}

// Queueing

static uint32_t job_size(const rasterizer *raster, const raster_pipeline *pipeline,
                         uint64_t total) {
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

ALWAYS_INLINE shale_status queue_job(rasterizer *raster, job work, shale_error *error) {
    if (!raster->run_count || raster->is_checked || raster->run_weight >= LEAST_JOB_PRIMITIVES) {
        raster->run_starts[raster->run_count++] = (uint16_t)raster->job_count;
        raster->run_weight = 0;
    }
    raster->run_weight += work.draw->desc.shaders->emitted
                              ? LEAST_JOB_PRIMITIVES
                              : MAX((uint64_t)work.primitives * work.instances, LEAST_JOB_WEIGHT);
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
    const uint32_t each = assembly_primitive_count(desc);
    uint64_t total = (uint64_t)each * desc->instances;
    if (desc->counters)
        count_inputs(desc, total);
    uint32_t size = job_size(raster, submitted->pipeline, total);
    bool splits = each > size && assembly_may_split(desc);
    uint32_t first_instance = desc->first_instance + desc->skipped_instances;
    if (total && total <= size)
        return queue_job(raster, (job){submitted, first_instance, desc->instances, start, each},
                         error);
    shale_status status = SHALE_OK;
    for (uint32_t done = 0; each && done < desc->instances && status == SHALE_OK;) {
        job work = {submitted, first_instance + done, 1, start, each};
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
        status = run_jobs(raster, error);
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
    return take_failure(run->raster, error);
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
            if ((status = queue_job(run->raster, work, error)) != SHALE_OK)
                return status;
            work.groups = 0;
        }
    }
    return work.groups ? queue_job(run->raster, work, error) : SHALE_OK;
}

static shale_status queue_mesh_jobs(rasterizer *raster, const draw *submitted, shale_error *error) {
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

// Draws with the same shaders, state and queries share a pipeline, so tiles can take them as one.
static raster_pipeline *find_pipeline(rasterizer *raster, const raster_draw_desc *desc) {
    uint64_t key = (uintptr_t)desc->shaders + (uintptr_t)desc->state * 3;
    uint16_t *recent =
        &raster->recent_pipelines[(key * 0x9E3779B97F4A7C15u >> 48) % RECENT_PIPELINES];
    const raster_pipeline *known = &raster->pipelines[*recent];
    if (*recent >= raster->pipeline_count || known->shaders != desc->shaders ||
        known->state != desc->state || known->counters != desc->counters) {
        *recent = (uint16_t)raster->pipeline_count++;
        float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
        pipeline_derive(&raster->pipelines[*recent], desc, raster);
        float_mode_swap(callers_mode);
    }
    return &raster->pipelines[*recent];
}

// Draws of one pipeline that were given the same viewports and scissors share the results.
static const viewport *find_viewports(rasterizer *raster, raster_pipeline *pipeline,
                                      const draw *submitted, const raster_draw_desc *desc) {
    const draw *last = pipeline->viewed;
    if (last && last->desc.viewports == desc->viewports && last->desc.scissors == desc->scissors)
        return last->viewports;
    pipeline->viewed = submitted;
    viewport *made = &raster->viewports[raster->viewport_count];
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
    raster->viewport_count += setup_viewports(made, desc, &raster->current);
    float_mode_swap(callers_mode);
    return made;
}

static bool is_queue_full(const rasterizer *raster) {
    return raster->draw_count == QUEUED_DRAWS || raster->pipeline_count == QUEUED_PIPELINES ||
           raster->viewport_count + SHALE_MAX_VIEWPORTS > QUEUED_VIEWPORTS;
}

static void empty_queue(rasterizer *raster) {
    raster->draw_count = raster->pipeline_count = raster->viewport_count = raster->job_count =
        raster->run_count = raster->stores.count = 0;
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

// The workers have read an entry since it was last written, so it must be taken back from their
// caches. On x86 the built-in does that only with a flag, and otherwise prefetches for reading.
ALWAYS_INLINE void reclaim_entry(const void *entry, size_t bytes) {
    for (const char *line = entry; line < (const char *)entry + bytes; line += CACHE_LINE)
#if defined(__x86_64__)
        __asm__ volatile("prefetchw %0" : : "m"(*line));
#else
        __builtin_prefetch(line, 1);
#endif
}

static const draw *add_draw(rasterizer *raster, const raster_draw_desc *desc, uint32_t view) {
    reclaim_entry(&raster->draws[(raster->draw_count + DRAWS_AHEAD) % QUEUED_DRAWS], sizeof(draw));
    reclaim_entry(&raster->jobs[(raster->job_count + DRAWS_AHEAD) % QUEUED_JOBS], sizeof(job));
    draw *added = &raster->draws[raster->draw_count++];
    if (raster->draw_count % DRAWS_BETWEEN_ROUSES == 0)
        pool_rouse(raster->threads);
    raster_pipeline *pipeline = find_pipeline(raster, desc);
    added->serial = ++raster->serial;
    added->desc = *desc;
    if (!desc->state->hides_view_index)
        added->desc.arguments.view = (descriptor){&added->view, sizeof added->view};
    added->pipeline = pipeline;
    added->plan = &pipeline->plan;
    added->view = view;
    added->viewports = find_viewports(raster, pipeline, added, desc);
    return added;
}

static shale_status draw_view(rasterizer *raster, const raster_draw_desc *desc, uint32_t view,
                              shale_error *error) {
    // Checks look for races in one draw at a time.
    bool is_alone =
        keeps_order(raster, desc->shaders) || (raster->is_checked && desc->shaders->writes_memory);
    shale_status status = SHALE_OK;
    if (is_alone || is_queue_full(raster) || must_wait_for_queue(raster, desc))
        status = raster_flush(raster, error);
    if (UNLIKELY(desc->state->locations.enable || raster->current.locations) && status == SHALE_OK)
        status = move_samples(raster, &desc->state->locations, error);
    if (status != SHALE_OK)
        return status;
    if (desc->shaders->writes_memory || desc->feedback)
        ranges_add_stores(&raster->stores, desc);
    const draw *submitted = add_draw(raster, desc, view);
    status = has_stage(desc->shaders, SHALE_STAGE_MESH) ? queue_mesh_jobs(raster, submitted, error)
                                                        : queue_jobs(raster, submitted, error);
    if (status != SHALE_OK)
        empty_queue(raster);
    return is_alone && status == SHALE_OK ? raster_flush(raster, error) : status;
}

static shale_status draw_each_instance(rasterizer *raster, const raster_draw_desc *desc,
                                       shale_error *error) {
    raster_draw_desc one = *desc;
    one.instances = 1;
    shale_status status = SHALE_OK;
    for (; one.skipped_instances < desc->instances && status == SHALE_OK; one.skipped_instances++)
        status = raster_draw(raster, &one, error);
    return status;
}

shale_status raster_draw(rasterizer *raster, const raster_draw_desc *desc, shale_error *error) {
    if (UNLIKELY(desc->arguments.debug.bytes) && raster_parts_instances(desc))
        return draw_each_instance(raster, desc, error);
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
