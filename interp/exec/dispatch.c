// Deals a dispatch's workgroups out among the threads, and keeps them in order where that shows.
#include "interp/exec/machine.h"
#include "interp/exec/workgroups.h"

#include <stdlib.h>

enum {
    TASKS_FOR_EACH_WORKER = 64,
    // Workgroups that must end in order, and cost less than this, are quicker on one thread.
    COST_OF_ORDERING = 400,
    CACHED_SHADERS = 32,
};

typedef struct cached_runner {
    uint64_t serial; // of the shader, which may since have been destroyed
    workgroups *runner;
} cached_runner;

typedef struct worker_state {
    _Alignas(CACHE_LINE) workgroups *bound; // NULL until it joins the dispatch
    job_queue queue;
    shale_status status;
    uint64_t failed_at;
    shale_error error;
    cached_runner cache[CACHED_SHADERS];
} worker_state;

struct dispatcher {
    pool *threads;
    worker_state workers[];
};

typedef struct dispatch {
    const dispatch_desc *desc;
    const program *shader;
    uint64_t group_count, groups_in_task;
    uint32_t groups_in_batch, batch_count;
    worker_state *workers;
    atomic_bool failed;
    _Alignas(CACHE_LINE) atomic_uint_fast64_t ended_groups;
} dispatch;

static bool start_worker(dispatch *job, worker_state *own) {
    const dispatch_desc *desc = job->desc;
    cached_runner *kept = &own->cache[desc->serial % CACHED_SHADERS];
    if (kept->serial != desc->serial || !kept->runner) {
        workgroups_destroy(kept->runner);
        *kept = (cached_runner){desc->serial, workgroups_create(job->shader)};
    }
    if (!(own->bound = kept->runner))
        return false;
    bool has_queue = job->shader->info.facts.order_dependent && job->shader->has_loops;
    for (uint32_t batch = 0; batch < job->batch_count; batch++) {
        own->bound->machines[batch]->ended_groups = &job->ended_groups;
        own->bound->machines[batch]->queue = has_queue ? &own->queue : NULL;
    }
    workgroup_grid grid = {0};
    memcpy(grid.groups, desc->groups, sizeof grid.groups);
    memcpy(grid.first_group, desc->first_group, sizeof grid.first_group);
    workgroups_bind(own->bound, desc->arguments, &grid);
    return true;
}

static shale_status run_groups(const dispatch *job, worker_state *own, uint64_t first,
                               uint32_t count) {
    own->queue = (job_queue){.other_batches = job->group_count * job->batch_count - 1};
    for (uint32_t batch = 0; batch < job->batch_count; batch++)
        own->bound->machines[batch]->earlier_groups = first - first % job->groups_in_task;
    return workgroups_run(own->bound, first, count, &own->error);
}

static void run_task(void *context, size_t index, unsigned worker) {
    dispatch *job = context;
    worker_state *own = &job->workers[worker];
    uint64_t first = index * job->groups_in_task;
    uint64_t end = MIN(first + job->groups_in_task, job->group_count);
    if (!own->bound && !job->failed && !start_worker(job, own)) {
        own->status = report_no_memory(&own->error);
        job->failed = true;
    }
    for (uint64_t group = first; group < end && !job->failed; group += job->groups_in_batch) {
        own->failed_at = group;
        own->status = run_groups(job, own, group, MIN(job->groups_in_batch, end - group));
        if (own->status != SHALE_OK)
            job->failed = true;
    }
    if (job->shader->info.facts.globally_order_dependent || job->shader->info.facts.polls) {
        wait_for_groups(&job->ended_groups, first);
        job->ended_groups = end;
    }
    if (job->shader->info.facts.probed)
        job->shader->hooks->end_groups(job->shader->info.facts.probed,
                                       job->desc->arguments->debug.bytes, first, end);
}

static void plan(dispatch *job, unsigned worker_count) {
    const shader_facts *facts = &job->shader->info.facts;
    job->groups_in_batch = groups_in_batch(facts);
    job->batch_count = batches_in_group(job->shader);
    uint64_t share = divide_up(job->group_count, worker_count * TASKS_FOR_EACH_WORKER);
    job->groups_in_task = round_up(share, job->groups_in_batch);
    if (facts->globally_order_dependent) {
        bool brief =
            !job->shader->has_loops && job->shader->info.cost * job->batch_count < COST_OF_ORDERING;
        job->groups_in_task = brief ? job->group_count : 1;
    }
}

dispatcher *dispatcher_create(pool *threads) {
    size_t size = sizeof(dispatcher) + pool_size(threads) * sizeof(worker_state);
    dispatcher *made = aligned_alloc(CACHE_LINE, size);
    if (made)
        ((dispatcher *)memset(made, 0, size))->threads = threads;
    return made;
}

void dispatcher_destroy(dispatcher *compute) {
    for (unsigned i = 0; compute && i < pool_size(compute->threads); i++)
        for (int entry = 0; entry < CACHED_SHADERS; entry++)
            workgroups_destroy(compute->workers[i].cache[entry].runner);
    free(compute);
}

shale_status dispatcher_run(dispatcher *compute, const dispatch_desc *desc, shale_error *error) {
    const uint32_t *groups = desc->groups;
    dispatch job = {desc, desc->shader, (uint64_t)groups[0] * groups[1] * groups[2],
                    .workers = compute->workers};
    unsigned worker_count = pool_size(compute->threads);
    if (job.group_count == 0)
        return SHALE_OK;
    for (worker_state *own = job.workers; own < job.workers + worker_count; own++) {
        own->bound = NULL;
        own->status = SHALE_OK;
        own->failed_at = 0;
    }
    plan(&job, worker_count);
    pool_run(compute->threads, divide_up(job.group_count, job.groups_in_task), run_task, &job);

    const worker_state *worst = NULL;
    for (const worker_state *own = job.workers; own < job.workers + worker_count; own++)
        if (own->status != SHALE_OK && (!worst || own->failed_at < worst->failed_at))
            worst = own;
    return worst ? report_again(error, worst->status, &worst->error) : SHALE_OK;
}
