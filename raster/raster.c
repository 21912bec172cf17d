// A rasterizer's life, its passes, and its queue of draws.
#include "raster/raster.h"

#include "base/float_mode.h"
#include "raster/bin.h"
#include "raster/history.h"
#include "raster/jobs.h"
#include "raster/launches.h"
#include "raster/order.h"
#include "raster/rounds.h"
#include "raster/setup.h"

#include <stdlib.h>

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
    rounds_finish_clears(&raster->current);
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
    status = has_stage(desc->shaders, SHALE_STAGE_MESH)
                 ? launches_queue_draw(raster, submitted, error)
                 : jobs_cut_draw(raster, submitted, error);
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
    shale_status status = rounds_run(raster, error);
    empty_queue(raster);
    return status;
}

shale_status raster_flush_stores(rasterizer *raster, raster_buffer bytes, shale_error *error) {
    return ranges_overlap(&raster->stores, bytes) ? raster_flush(raster, error) : SHALE_OK;
}
