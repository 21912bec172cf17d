// Deals a dispatch's workgroups out among the threads, and keeps them in order where that shows.
// turns.h tells how.
#include "interp/exec/machine.h"
#include "interp/exec/store_log.h"
#include "interp/exec/tally.h"
#include "interp/exec/workgroups.h"

#include <stdlib.h>

enum {
    TASKS_FOR_EACH_WORKER = 64,
    // Workgroups that must end in order, and cost less than this, are quicker on one thread.
    COST_OF_ORDERING = 400,
    // Scattered stores hold up the turn if a batch costs less than this for each worker and word.
    COST_OF_SCATTERING = 400,
    // A turn should be long enough to pay for handing it on, and its machines fit in a core's
    // cache.
    BATCHES_IN_TURN = 64,
    BYTES_IN_TURN = 1 << 18,
    TURNS_FOR_EACH_WORKER = 4,
    CACHED_SHADERS = 32,
};

// A worker has one for a shader, or else one for each workgroup of a turn.
typedef struct kept_runner {
    struct kept_runner *next;
    workgroups *runner;
    uint64_t dispatch_serial; // that it is bound for
    job_queue queue;
} kept_runner;

typedef struct kept_shader {
    uint64_t serial; // of the shader, which may since have been destroyed
    kept_runner *first;
} kept_shader;

typedef struct worker_state {
    _Alignas(CACHE_LINE) kept_shader cache[CACHED_SHADERS];
    thread_memory memory;
    store_log log;
    shale_status status;
    uint64_t failed_at;
    shale_error error;
} worker_state;

struct dispatcher {
    pool *threads;
    uint64_t serial; // of the latest dispatch
    worker_state workers[];
};

typedef struct dispatch {
    const dispatch_desc *desc;
    const program *shader;
    uint64_t group_count, groups_in_task;
    uint32_t groups_in_batch, batch_count;
    worker_state *workers;
    uint32_t worker_count;
    uint64_t serial;
    atomic_bool failed;
    bool logs_stores;
    uint32_t part_bits;
    turnstile ended_groups, stored_groups[1 << MOST_PART_BITS]; // the latter for each part
} dispatch;

// One worker's share of the workgroups.
typedef struct task {
    dispatch *job;
    worker_state *own;
    uint64_t first, end;
} task;

static bool succeeds(const task *work, shale_status status) {
    if (UNLIKELY(status != SHALE_OK) && work->own->status == SHALE_OK) {
        work->own->status = status;
        work->own->failed_at = work->first;
        work->job->failed = true;
    }
    return !work->job->failed;
}

static void free_runners(kept_runner *kept) {
    for (kept_runner *next; kept; kept = next) {
        next = kept->next;
        workgroups_destroy(kept->runner);
        free(kept);
    }
}

// NULL if the shader has no use for one. Without the memory, its additions are only slower.
static tally *find_tally(const task *work) {
    const program *shader = work->job->shader;
    thread_memory *memory = &work->own->memory;
    if (!shader->has_atomics || shader->info.facts.polls || work->job->worker_count == 1)
        return NULL;
    return memory->pending_sums ? memory->pending_sums
                                : (memory->pending_sums = calloc(1, sizeof(tally)));
}

static void bind_runner(const task *work, kept_runner *kept) {
    dispatch *job = work->job;
    bool has_queue = job->shader->info.facts.order_dependent && job->shader->has_loops;
    for (uint32_t batch = 0; batch < job->batch_count; batch++) {
        machine *vm = kept->runner->machines[batch];
        vm->ended_groups = &job->ended_groups;
        vm->queue = has_queue ? &kept->queue : NULL;
        vm->is_on_only_thread = job->worker_count == 1;
        vm->pending_sums = find_tally(work);
        vm->log = job->logs_stores ? &work->own->log : NULL;
        vm->turn_cells = vm->log ? job->shader->logging_turn_cells : job->shader->turn_cells;
    }
    workgroup_grid grid = {0};
    memcpy(grid.groups, job->desc->groups, sizeof grid.groups);
    memcpy(grid.first_group, job->desc->first_group, sizeof grid.first_group);
    workgroups_bind(kept->runner, job->desc->arguments, &grid);
    kept->dispatch_serial = job->serial;
}

// Uses the runner at `place`, which it makes if there is none.
static shale_status run_groups(const task *work, kept_runner **place, uint64_t first) {
    const dispatch *job = work->job;
    kept_runner *kept = *place ? *place : (*place = calloc(1, sizeof *kept));
    if (!kept ||
        (!kept->runner && !(kept->runner = workgroups_create(job->shader, &work->own->memory))))
        return report_no_memory(&work->own->error);
    if (kept->dispatch_serial != job->serial)
        bind_runner(work, kept);
    kept->queue = (job_queue){.other_batches = job->group_count * job->batch_count - 1};
    const uint64_t paused_batches =
        job->shader->turn_cells ? (first - work->first) * job->batch_count : 0;
    for (uint32_t batch = 0; batch < job->batch_count; batch++) {
        machine *vm = kept->runner->machines[batch];
        vm->earlier_groups = work->first;
        vm->first_lane = (uint32_t)(paused_batches + batch) * kept->runner->lanes_in_batch;
    }
    return workgroups_run(kept->runner, first, MIN(job->groups_in_batch, work->end - first),
                          &work->own->error);
}

static void continue_groups(const task *work, const kept_runner *kept, bool is_turn) {
    for (uint64_t left = work->job->failed ? 0 : work->end - work->first;
         left && succeeds(work, workgroups_continue(kept->runner, is_turn, &work->own->error));
         left--)
        kept = kept->next;
}

static void take_turn(const task *work, const kept_runner *paused) {
    dispatch *job = work->job;
    turn_wait(&job->ended_groups, work->first, NULL);
    if (job->shader->turn_cells)
        continue_groups(work, paused, true);
    turn_pass(&job->ended_groups, work->end);
    if (job->shader->turn_cells)
        continue_groups(work, paused, false);
}

static void begin_log(const task *work) {
    const dispatch *job = work->job;
    size_t most = job->groups_in_task * job->batch_count * job->shader->logged_words;
    if (!store_log_begin(&work->own->log, most, job->part_bits))
        succeeds(work, report_no_memory(&work->own->error));
}

static void apply_log(const task *work) {
    for (uint32_t part = 0; part < 1u << work->job->part_bits; part++) {
        turnstile *order = &work->job->stored_groups[part];
        turn_wait(order, work->first, NULL);
        store_log_apply(&work->own->log, part);
        turn_pass(order, work->end);
    }
}

static void run_task(void *context, size_t index, unsigned worker) {
    dispatch *job = context;
    const program *shader = job->shader;
    worker_state *own = &job->workers[worker];
    uint64_t first = index * job->groups_in_task;
    const task work = {job, own, first, MIN(first + job->groups_in_task, job->group_count)};
    kept_shader *kept = &own->cache[job->desc->serial % CACHED_SHADERS];
    if (kept->serial != job->desc->serial) {
        free_runners(kept->first);
        *kept = (kept_shader){job->desc->serial};
    }
    if (job->logs_stores)
        begin_log(&work);
    kept_runner **place = &kept->first;
    for (uint64_t group = job->failed ? work.end : first;
         group < work.end && succeeds(&work, run_groups(&work, place, group));
         group += job->groups_in_batch)
        place = shader->turn_cells ? &(*place)->next : place;
    if (shader->info.facts.globally_order_dependent || shader->info.facts.polls)
        take_turn(&work, kept->first);
    if (job->logs_stores)
        apply_log(&work);
}

static uint64_t groups_in_turn(const dispatch *job) {
    const program *shader = job->shader;
    uint64_t fitting = BYTES_IN_TURN / (job->batch_count * program_batch_bytes(shader) +
                                        shader->info.facts.shared_bytes);
    uint64_t share = job->group_count / (job->worker_count * TURNS_FOR_EACH_WORKER);
    uint32_t batches = MIN(BATCHES_IN_TURN, program_most_batches(shader));
    // A thread's checks follow the memory and the barriers of one workgroup at a time.
    const shader_facts *facts = &shader->info.facts;
    if (job->worker_count == 1 ||
        (facts->has_probes && (facts->shared_bytes || facts->has_barriers)))
        return 1;
    return MAX(MIN(MIN(fitting, share), batches / job->batch_count), 1);
}

static void plan_logging(dispatch *job) {
    const program *shader = job->shader;
    job->logs_stores =
        shader->logging_turn_cells && job->worker_count > 1 &&
        shader->info.cost < COST_OF_SCATTERING * job->worker_count * shader->logged_words;
    while (job->part_bits < MOST_PART_BITS && 4u << job->part_bits <= job->worker_count)
        job->part_bits++;
}

static void plan(dispatch *job) {
    const shader_facts *facts = &job->shader->info.facts;
    job->groups_in_batch = groups_in_batch(facts);
    job->batch_count = batches_in_group(job->shader);
    uint64_t share = divide_up(job->group_count, job->worker_count * TASKS_FOR_EACH_WORKER);
    job->groups_in_task = round_up(share, job->groups_in_batch);
    if (job->shader->turn_cells) {
        job->groups_in_task = groups_in_turn(job);
        plan_logging(job);
    } else if (facts->globally_order_dependent) {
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
    for (unsigned i = 0; compute && i < pool_size(compute->threads); i++) {
        for (int entry = 0; entry < CACHED_SHADERS; entry++)
            free_runners(compute->workers[i].cache[entry].first);
        thread_memory_free(&compute->workers[i].memory);
        store_log_free(&compute->workers[i].log);
    }
    free(compute);
}

shale_status dispatcher_run(dispatcher *compute, const dispatch_desc *desc, shale_error *error) {
    const uint32_t *groups = desc->groups;
    dispatch job = {desc,
                    desc->shader,
                    (uint64_t)groups[0] * groups[1] * groups[2],
                    .workers = compute->workers,
                    .worker_count = pool_size(compute->threads),
                    .serial = ++compute->serial};
    if (job.group_count == 0)
        return SHALE_OK;
    plan(&job);
    pool_run(compute->threads, divide_up(job.group_count, job.groups_in_task), run_task, &job);

    for (worker_state *own = job.workers; own < job.workers + job.worker_count; own++)
        if (job.shader->has_atomics && own->memory.pending_sums)
            tally_settle(own->memory.pending_sums);
    if (!job.failed)
        return SHALE_OK;
    shale_status status = SHALE_OK;
    uint64_t earliest = UINT64_MAX;
    for (worker_state *own = job.workers; own < job.workers + job.worker_count; own++) {
        if (own->status != SHALE_OK && own->failed_at < earliest) {
            status = report_again(error, own->status, &own->error);
            earliest = own->failed_at;
        }
        own->status = SHALE_OK;
    }
    return status;
}
