// Runs compute workgroups. A worker has a machine for each batch of a workgroup, and runs them in
// turn, each up to its next barrier.
#include "interp/exec/dispatch.h"

#include "interp/exec/machine.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum {
    TASKS_FOR_EACH_WORKER = 64,
    // Workgroups that must end in order, and cost less than this, are quicker on one thread.
    COST_OF_ORDERING = 400,
    CACHED_SHADERS = 32,
};

// What one worker needs to run one shader's workgroups.
typedef struct group_machines {
    uint64_t serial; // of the shader, which may since have been destroyed; 0 if there is none
    machine **machines;
    uint32_t count;
    descriptor_array *bindings;
    descriptor shared;
} group_machines;

typedef struct worker_state {
    _Alignas(CACHE_LINE) group_machines *bound; // NULL until it joins the dispatch
    job_queue queue;
    shale_status status;
    uint64_t failed_at;
    shale_error error;
    group_machines cache[CACHED_SHADERS];
} worker_state;

struct dispatcher {
    pool *threads;
    worker_state workers[];
};

typedef struct dispatch {
    const dispatch_desc *desc;
    const program *shader;
    const uint32_t *groups;
    uint64_t group_count, groups_in_task;
    uint32_t group_size, groups_in_batch, lanes_in_batch, batch_count;
    worker_state *workers;
    atomic_bool failed;
    _Alignas(CACHE_LINE) atomic_uint_fast64_t ended_groups;
} dispatch;

uint32_t group_size(const shader_facts *facts) {
    return facts->workgroup_size[0] * facts->workgroup_size[1] * facts->workgroup_size[2];
}

uint32_t groups_in_batch(const shader_facts *facts) {
    bool alone = facts->shared_bytes || facts->uses_subgroups || facts->uses_quads ||
                 facts->order_dependent || facts->polls;
    return alone ? 1 : MAX(BATCH_LANES / MAX(group_size(facts), 1), 1);
}

static uint32_t lanes_in_batch(const program *shader) {
    return shader->one_wave_at_a_time ? shader->info.facts.wave_size : BATCH_LANES;
}

uint32_t batches_in_group(const program *shader) {
    return MAX(divide_up(group_size(&shader->info.facts), lanes_in_batch(shader)), 1);
}

// The local id of the invocation that is at this position in the order of lanes.
static void local_id(const shader_facts *facts, uint32_t position, uint32_t id[3]) {
    const uint32_t *size = facts->workgroup_size;
    id[0] = position % size[0];
    id[1] = position / size[0] % size[1];
    id[2] = position / size[0] / size[1];
    if (facts->derivative_quads) {
        uint32_t quad = position % (size[0] * size[1]) / 4, across = MAX(size[0] / 2, 1);
        id[0] = quad % across * 2 + position % 2;
        id[1] = quad / across * 2 + position / 2 % 2;
    }
}

static uint32_t *register_words(machine *vm, uint32_t offset) {
    return (uint32_t *)(vm->registers + offset);
}

static void fill_lasting_inputs(const dispatch *job, machine *vm, uint32_t batch) {
    const program_info *info = &job->shader->info;
    const uint32_t *size = info->facts.workgroup_size;
    for (uint32_t lane = 0; lane < job->lanes_in_batch; lane++) {
        uint32_t position = batch * job->lanes_in_batch + lane, id[3];
        register_words(vm, info->active_offset)[lane] = -(position < job->group_size);
        local_id(&info->facts, position % job->group_size, id);
        for (const port_register *input = info->inputs; input < info->inputs + info->input_count;
             input++) {
            uint32_t *words = register_words(vm, input->offset);
            if (input->port.id == SpvBuiltInLocalInvocationId)
                words[lane] = id[input->port.component];
            else if (input->port.id == SpvBuiltInLocalInvocationIndex)
                words[lane] = id[0] + size[0] * (id[1] + size[1] * id[2]);
        }
    }
}

// Gives the machine `count` workgroups, from number `first` on.
static void fill_group_inputs(const dispatch *job, machine *vm, uint64_t first, uint32_t count) {
    const program_info *info = &job->shader->info;
    uint32_t id[3] = {first % job->groups[0], first / job->groups[0] % job->groups[1],
                      first / job->groups[0] / job->groups[1]};
    for (uint32_t group = 0; group < count; group++) {
        for (const port_register *input = info->inputs; input < info->inputs + info->input_count;
             input++) {
            uint32_t *words = register_words(vm, input->offset) + group * job->group_size;
            uint32_t word_count = input->scalar ? 1 : job->group_size;
            for (uint32_t i = 0; input->port.id == SpvBuiltInWorkgroupId && i < word_count; i++)
                words[i] =
                    job->desc->first_group[input->port.component] + id[input->port.component];
        }
        for (int axis = 0; axis < 3 && ++id[axis] == job->groups[axis]; axis++)
            id[axis] = 0;
    }
    for (uint32_t lane = 0; job->groups_in_batch > 1 && lane < BATCH_LANES; lane++)
        register_words(vm, info->active_offset)[lane] = -(lane < count * job->group_size);
}

static void free_machines(group_machines *kept) {
    for (uint32_t batch = 0; batch < kept->count; batch++)
        machine_destroy(kept->machines[batch]);
    free(kept->machines);
    free(kept->bindings);
    free(kept->shared.bytes);
    *kept = (group_machines){0};
}

static bool create_machines(const dispatch *job, group_machines *kept) {
    const program_info *info = &job->shader->info;
    free_machines(kept);
    kept->machines = calloc(job->batch_count, sizeof *kept->machines);
    kept->bindings = calloc(info->binding_count + 1, sizeof *kept->bindings);
    kept->shared =
        (descriptor){aligned_alloc(CACHE_LINE, round_up(info->facts.shared_bytes + 1, CACHE_LINE)),
                     info->facts.shared_bytes};
    if (!kept->machines || !kept->bindings || !kept->shared.bytes)
        return false;
    for (; kept->count < job->batch_count; kept->count++) {
        machine *vm = kept->machines[kept->count] = machine_create(job->shader);
        if (!vm)
            return false;
        fill_lasting_inputs(job, vm, kept->count);
    }
    kept->serial = job->desc->serial;
    return true;
}

static bool start_worker(dispatch *job, worker_state *own) {
    const program_info *info = &job->shader->info;
    group_machines *kept = &own->cache[job->desc->serial % CACHED_SHADERS];
    if (kept->serial != job->desc->serial && !create_machines(job, kept))
        return false;
    for (uint32_t i = 0; i < info->binding_count; i++)
        kept->bindings[i] = info->bindings[i].kind == BINDING_SHARED
                                ? (descriptor_array){&kept->shared, 1}
                                : arguments_find(job->desc->arguments, info->bindings[i]);
    for (uint32_t batch = 0; batch < job->batch_count; batch++) {
        machine *vm = kept->machines[batch];
        vm->ended_groups = &job->ended_groups;
        vm->queue = info->facts.order_dependent && job->shader->has_loops ? &own->queue : NULL;
        machine_bind(vm, kept->bindings);
        for (uint32_t i = 0; i < info->input_count; i++)
            if (info->inputs[i].port.id == SpvBuiltInNumWorkgroups)
                *register_words(vm, info->inputs[i].offset) =
                    job->groups[info->inputs[i].port.component];
    }
    own->bound = kept;
    return true;
}

static shale_status run_groups(const dispatch *job, worker_state *own, uint64_t first,
                               uint32_t count) {
    memset(own->bound->shared.bytes, 0, own->bound->shared.size);
    own->queue = (job_queue){.other_batches = job->group_count * job->batch_count - 1};
    for (uint32_t batch = 0; batch < job->batch_count; batch++) {
        fill_group_inputs(job, own->bound->machines[batch], first, count);
        own->bound->machines[batch]->earlier_groups = first - first % job->groups_in_task;
        machine_start(own->bound->machines[batch]);
    }
    for (bool waiting = true; waiting;) {
        waiting = false;
        for (uint32_t batch = 0; batch < job->batch_count; batch++) {
            machine *vm = own->bound->machines[batch];
            shale_status status = vm->resume.cells ? machine_continue(vm, &own->error) : SHALE_OK;
            if (status != SHALE_OK)
                return status;
            waiting |= vm->resume.cells != NULL;
        }
    }
    return SHALE_OK;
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
    job->group_size = group_size(facts);
    job->groups_in_batch = groups_in_batch(facts);
    job->lanes_in_batch = lanes_in_batch(job->shader);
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
            free_machines(&compute->workers[i].cache[entry]);
    free(compute);
}

shale_status dispatcher_run(dispatcher *compute, const dispatch_desc *desc, shale_error *error) {
    const uint32_t *groups = desc->groups;
    dispatch job = {desc, desc->shader, groups, (uint64_t)groups[0] * groups[1] * groups[2],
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
