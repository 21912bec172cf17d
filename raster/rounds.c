#include "raster/rounds.h"

#include "base/shares.h"
#include "raster/bin.h"
#include "raster/chunks.h"
#include "raster/feedback.h"
#include "raster/stages.h"

// In primitives, and in jobs whose stages make more than they take.
enum { CHECKED_ROUND = 1 << 16, CHECKED_ROUND_JOBS = 16 };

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
        primitives += makes_more ? CHECKED_ROUND / CHECKED_ROUND_JOBS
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

shale_status rounds_take_failure(rasterizer *raster, shale_error *error) {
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

void rounds_finish_clears(pass *current) {
    current->clears = false;
    for (int i = 0; i < PASS_ATTACHMENTS; i++)
        current->attachments[i].clears_some = current->attachments[i].clears_all = false;
}

shale_status rounds_run(rasterizer *raster, shale_error *error) {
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
        rounds_finish_clears(&raster->current);
        done = atomic_load(&raster->failed) ? raster->run_count : taken;
    }
    raster->job_count = raster->run_count = 0;
    return rounds_take_failure(raster, error);
}
