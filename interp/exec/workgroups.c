// There is a machine for each batch of a workgroup, and they run in turn, each up to its next
// barrier.
#include "interp/exec/workgroups.h"

#include "interp/exec/calls.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

// The outputs of mesh workgroups that share a batch should stay in the second-level cache.
enum { BATCH_MESH_BYTES = 1 << 18 };

uint32_t group_size(const shader_facts *facts) {
    return facts->workgroup_size[0] * facts->workgroup_size[1] * facts->workgroup_size[2];
}

// Workgroups of whole subgroups keep those to themselves. Probes count on one workgroup.
static bool could_see_neighbours(const shader_facts *facts) {
    return (facts->uses_subgroups || facts->uses_quads) &&
           (group_size(facts) % facts->wave_size || facts->has_probes);
}

uint32_t groups_in_batch(const shader_facts *facts) {
    bool alone = facts->shared_bytes || could_see_neighbours(facts) || facts->order_dependent ||
                 facts->polls;
    uint32_t fitting =
        MIN(BATCH_LANES / MAX(group_size(facts), 1), BATCH_MESH_BYTES / MAX(facts->mesh_bytes, 1));
    return alone ? 1 : MAX(fitting, 1);
}

uint32_t lanes_in_batch(const program *shader) {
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

static bool is_built_in(port word, SpvBuiltIn id) {
    return word.kind == PORT_BUILTIN && word.id == id;
}

static bool is_system(port word, system_value id) {
    return word.kind == PORT_SYSTEM && word.id == id;
}

static void fill_lasting_inputs(const workgroups *runner, uint32_t batch) {
    const program_info *info = &runner->shader->info;
    const uint32_t *size = info->facts.workgroup_size;
    machine *vm = runner->machines[batch];
    for (uint32_t lane = 0; lane < runner->lanes_in_batch; lane++) {
        uint32_t position = batch * runner->lanes_in_batch + lane, id[3];
        register_words(vm, info->active_offset)[lane] = -(position < runner->group_size);
        local_id(&info->facts, position % runner->group_size, id);
        for (uint32_t i = 0; i < info->input_count; i++) {
            const port_register *input = &info->inputs[i];
            uint32_t *words = register_words(vm, input->offset);
            if (is_built_in(input->port, SpvBuiltInLocalInvocationId))
                words[lane] = id[input->port.component];
            else if (is_built_in(input->port, SpvBuiltInLocalInvocationIndex))
                words[lane] = id[0] + size[0] * (id[1] + size[1] * id[2]);
            else if (is_system(input->port, SYSTEM_OUTPUT_OFFSET) && !input->scalar)
                words[lane] = position / runner->group_size * info->facts.mesh_bytes;
        }
    }
}

// Zeroed, since idle lanes load from the parts of workgroups that a batch lacks.
static descriptor allocate_memory(uint32_t bytes) {
    size_t room = round_up(bytes + 1, CACHE_LINE);
    void *memory = aligned_alloc(CACHE_LINE, room);
    return (descriptor){memory ? memset(memory, 0, room) : NULL, bytes};
}

workgroups *workgroups_create(const program *shader, thread_memory *thread) {
    const program_info *info = &shader->info;
    uint32_t batches = batches_in_group(shader), sharers = groups_in_batch(&info->facts);
    workgroups *runner = calloc(1, sizeof *runner + batches * sizeof(machine *));
    if (!runner)
        return NULL;
    *runner = (workgroups){
        shader,
        group_size(&info->facts),
        sharers,
        lanes_in_batch(shader),
        batches,
        .shared = allocate_memory(info->facts.shared_bytes),
        .outputs = allocate_memory(sharers * info->facts.mesh_bytes),
        .bindings = calloc(info->binding_count + 1, sizeof *runner->bindings),
    };
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        runner->group_of_lane[lane] = lane / runner->group_size;
    for (uint32_t i = 0; i < info->output_count; i++)
        if (is_system(info->outputs[i].port, SYSTEM_COUNTS))
            runner->count_registers[info->outputs[i].port.component] = info->outputs[i].offset;
    bool is_made = runner->shared.bytes && runner->outputs.bytes && runner->bindings;
    for (uint32_t batch = 0; is_made && batch < batches; batch++) {
        is_made = (runner->machines[batch] = machine_create(shader)) != NULL;
        if (!is_made)
            break;
        machine_join_thread(runner->machines[batch], thread);
        runner->machines[batch]->first_lane = batch * runner->lanes_in_batch;
        fill_lasting_inputs(runner, batch);
    }
    if (is_made)
        return runner;
    workgroups_destroy(runner);
    return NULL;
}

void workgroups_destroy(workgroups *runner) {
    if (!runner)
        return;
    for (uint32_t batch = 0; batch < runner->batch_count; batch++)
        machine_destroy(runner->machines[batch]);
    free(runner->bindings);
    free(runner->shared.bytes);
    free(runner->outputs.bytes);
    free(runner);
}

static descriptor_array find_binding(const workgroups *runner, const shader_arguments *arguments,
                                     binding_point point) {
    switch (point.kind) {
    case BINDING_SHARED: return (descriptor_array){&runner->shared, 1};
    case BINDING_OUTPUT_RECORDS: return (descriptor_array){&runner->outputs, 1};
    case BINDING_PAYLOAD: return (descriptor_array){&runner->grid.payload, 1};
    default: return arguments_find(arguments, point);
    }
}

void workgroups_bind(workgroups *runner, const shader_arguments *arguments,
                     const workgroup_grid *grid) {
    const program_info *info = &runner->shader->info;
    runner->grid = *grid;
    runner->next_group = 0;
    memset(runner->next_id, 0, sizeof runner->next_id);
    for (uint32_t i = 0; i < info->binding_count; i++)
        runner->bindings[i] = find_binding(runner, arguments, info->bindings[i]);
    for (uint32_t batch = 0; batch < runner->batch_count; batch++) {
        machine_bind(runner->machines[batch], runner->bindings);
        for (uint32_t i = 0; i < info->input_count; i++) {
            const port_register *input = &info->inputs[i];
            uint32_t *word = register_words(runner->machines[batch], input->offset);
            if (is_built_in(input->port, SpvBuiltInNumWorkgroups))
                *word = grid->groups[input->port.component];
            else if (is_built_in(input->port, SpvBuiltInDrawIndex))
                *word = grid->draw_index;
            else if (is_system(input->port, SYSTEM_TASK))
                *word = grid->task;
        }
    }
}

static void advance_id(const workgroups *runner, uint32_t id[3]) {
    for (int axis = 0; axis < 3 && ++id[axis] == runner->grid.groups[axis]; axis++)
        id[axis] = 0;
}

// One axis of the ids of the next `count` workgroups, for each of their lanes.
static void fill_group_ids(const workgroups *runner, uint32_t axis, uint32_t count,
                           uint32_t *restrict words) {
    const uint32_t base = runner->grid.first_group[axis];
    uint32_t id[3] = {runner->next_id[0], runner->next_id[1], runner->next_id[2]};
    if (count <= runner->grid.groups[0] - id[0]) {
        const uint32_t first = base + id[axis], along_row = -(axis == 0);
        for (int lane = 0; lane < BATCH_LANES; lane++)
            words[lane] = first + (runner->group_of_lane[lane] & along_row);
        return;
    }
    for (uint32_t group = 0; group < count; group++, advance_id(runner, id))
        for (uint32_t lane = 0; lane < runner->group_size; lane++)
            *words++ = base + id[axis];
}

// Gives the machine the next `count` workgroups.
static void fill_group_inputs(const workgroups *runner, machine *vm, uint32_t count) {
    const program_info *info = &runner->shader->info;
    for (uint32_t i = 0; i < info->input_count; i++) {
        const port_register *input = &info->inputs[i];
        if (!is_built_in(input->port, SpvBuiltInWorkgroupId))
            continue;
        uint32_t *words = register_words(vm, input->offset), axis = input->port.component;
        if (input->scalar)
            *words = runner->grid.first_group[axis] + runner->next_id[axis];
        else
            fill_group_ids(runner, axis, count, words);
    }
    uint32_t *active = register_words(vm, info->active_offset), end = count * runner->group_size;
    if (runner->groups_in_batch > 1)
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            active[lane] = -(lane < end);
}

static bool has_had_turn(const machine *vm) {
    return !vm->resume.cells || vm->resume.cells >= vm->entry + vm->turn_cells;
}

static void make_atomic(machine *vm) {
    counter_claim *claim = &vm->claim;
    if (!claim->stands)
        vm->paused_at->run(vm->paused_at, vm);
    else if (claim->counter)
        claim->amount = (*claim->counter += claim->amount) - claim->amount;
    vm->paused_at = NULL;
}

static void finish_claim(machine *vm) {
    const counter_claim claim = vm->claim;
    if (claim.results)
        for (int lane = 0; lane < BATCH_LANES; lane++)
            claim.results->u32[lane] += claim.amount;
    vm->claim.stands = false;
}

// Runs a batch to its next barrier. Outside its turn it stops at a pause, and in it after the last.
static shale_status run_batch(machine *vm, bool is_turn, shale_error *error) {
    for (;;) {
        if (is_turn && vm->paused_at)
            make_atomic(vm);
        if (!vm->resume.cells || vm->is_at_barrier || vm->paused_at ||
            (is_turn && has_had_turn(vm)))
            return SHALE_OK;
        if (vm->claim.stands)
            finish_claim(vm);
        shale_status status = machine_continue(vm, error);
        if (status != SHALE_OK)
            return status;
        vm->is_at_barrier = vm->resume.cells && !vm->paused_at;
    }
}

shale_status workgroups_continue(const workgroups *runner, bool is_turn, shale_error *error) {
    for (bool goes_on = true; goes_on;) {
        bool is_paused = false;
        for (uint32_t batch = 0; batch < runner->batch_count; batch++) {
            shale_status status = run_batch(runner->machines[batch], is_turn, error);
            if (status != SHALE_OK)
                return status;
            is_paused |= runner->machines[batch]->paused_at != NULL;
        }
        goes_on = false;
        for (uint32_t batch = 0; batch < runner->batch_count && !is_paused; batch++) {
            machine *vm = runner->machines[batch];
            if (vm->is_at_barrier && !(is_turn && has_had_turn(vm))) {
                vm->is_at_barrier = false;
                goes_on = true;
            }
        }
    }
    return SHALE_OK;
}

shale_status workgroups_run(workgroups *runner, uint64_t first, uint32_t count,
                            shale_error *error) {
    const uint32_t *groups = runner->grid.groups,
                   mesh_bytes = runner->shader->info.facts.mesh_bytes;
    if (runner->shared.size)
        memset(runner->shared.bytes, 0, runner->shared.size);
    if (mesh_bytes)
        memset(runner->outputs.bytes, 0, (size_t)count * mesh_bytes);
    if (first != runner->next_group) {
        runner->next_id[0] = first % groups[0];
        runner->next_id[1] = first / groups[0] % groups[1];
        runner->next_id[2] = first / groups[0] / groups[1];
    }
    for (uint32_t batch = 0; batch < runner->batch_count; batch++) {
        fill_group_inputs(runner, runner->machines[batch], count);
        machine_start(runner->machines[batch]);
    }
    for (runner->next_group = first + count; count; count--)
        advance_id(runner, runner->next_id);
    return workgroups_continue(runner, false, error);
}

void workgroups_counts(const workgroups *runner, uint32_t group, uint32_t counts[COUNTS_GIVEN]) {
    memset(counts, 0, COUNTS_GIVEN * sizeof *counts);
    for (uint32_t at = group * runner->group_size, end = at + runner->group_size; at < end; at++) {
        machine *vm = runner->machines[at / runner->lanes_in_batch];
        uint32_t lane = at % runner->lanes_in_batch;
        if (!register_words(vm, runner->count_registers[COUNTS_GIVEN])[lane])
            continue;
        for (int word = 0; word < COUNTS_GIVEN; word++)
            counts[word] = register_words(vm, runner->count_registers[word])[lane];
        return;
    }
}
