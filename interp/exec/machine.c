// A machine's memory, and starting and continuing a batch.
#include "interp/exec/machine.h"

#include "image/block_memo.h"
#include "interp/exec/native/runs.h"

#include <stdlib.h>

static void write_constants(machine *vm) {
    const program *shader = vm->shader;
    for (uint32_t i = 0; i < shader->constant_count; i++)
        *(uint32_t *)(vm->registers + shader->constants[i].offset) = shader->constants[i].bits;
    for (uint32_t lane = 0; shader->lane_offset && lane < BATCH_LANES; lane++)
        ((lanes *)(vm->registers + shader->lane_offset))->u32[lane] = lane;
}

machine *machine_create(const program *shader) {
    size_t locals_at = sizeof(machine) + locals_offset(shader);
    size_t buffers_at = locals_at + (size_t)shader->local_words * sizeof(lanes);
    size_t probed_at = buffers_at + shader->info.binding_count * sizeof(buffer_range);
    size_t size = probed_at + (shader->info.facts.has_probes ? shader->hooks->batch_bytes : 0);
    char *memory = aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE));
    if (!memory)
        return NULL;
    machine *vm = memset(memory, 0, locals_at);
    vm->shader = shader;
    vm->turn_cells = shader->turn_cells;
    vm->locals = (lanes *)(memory + locals_at);
    vm->buffers = (buffer_range *)(memory + buffers_at);
    vm->probed = (struct probed_batch *)(memory + probed_at);
    write_constants(vm);
    return vm;
}

void machine_destroy(machine *vm) {
    if (vm)
        free(vm->rays_ahead);
    free(vm);
}

void machine_join_thread(machine *vm, thread_memory *thread) {
    vm->thread = thread;
}

block_memo *machine_memo(machine *vm) {
    if (vm->thread && !vm->thread->memo)
        vm->thread->memo = calloc(1, sizeof(block_memo));
    return vm->thread ? vm->thread->memo : NULL;
}

void thread_memory_free(thread_memory *thread) {
    free(thread->memo);
    free(thread->pending_sums);
    free(thread->powers);
}

char *machine_registers(machine *vm) {
    return vm->registers;
}

void machine_bind(machine *vm, const descriptor_array *bindings) {
    const program *shader = vm->shader;
    vm->bindings = bindings;
    if (vm->thread && vm->thread->memo)
        forget_windows(vm->thread->memo);
    for (uint32_t i = 0; i < shader->info.binding_count; i++) {
        const descriptor *first = bindings[i].count ? bindings[i].items : &(descriptor){0};
        vm->buffers[i] = (buffer_range){first->bytes, first->size};
    }
    if (UNLIKELY(shader->info.facts.probed))
        shader->hooks->bind(vm);
    shader->kernels->run(shader->prologue, vm->registers);
}

static void fill_with_rubbish(machine *vm, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof vm->rubbish) {
        vm->rubbish = vm->rubbish * 6364136223846793005u + 1442695040888963407u;
        memcpy((char *)bytes + at, &vm->rubbish, sizeof vm->rubbish);
    }
}

// The size of the register at this offset, if the caller fills it; otherwise 0.
static uint32_t input_bytes(const program_info *info, uint32_t offset) {
    for (uint32_t i = 0; i < info->input_count; i++)
        if (info->inputs[i].offset == offset)
            return info->inputs[i].scalar ? SLOT_BYTES : sizeof(lanes);
    return offset == info->active_offset ? sizeof(lanes) : 0;
}

// Overwrites all that an earlier batch could have left behind, and then restores what must last.
static void poison(machine *vm) {
    const program *shader = vm->shader;
    for (uint32_t offset = SLOT_BYTES; offset < shader->register_bytes;) {
        uint32_t kept = input_bytes(&shader->info, offset);
        if (!kept)
            fill_with_rubbish(vm, vm->registers + offset, SLOT_BYTES);
        offset += MAX(kept, SLOT_BYTES);
    }
    fill_with_rubbish(vm, vm->locals, shader->local_words * sizeof(lanes));
    fill_with_rubbish(vm, &vm->accumulator, sizeof vm->accumulator);
    write_constants(vm);
    shader->kernels->run(shader->prologue, vm->registers);
}

void machine_start(machine *vm) {
    if (UNLIKELY(vm->shader->poisons))
        poison(vm);
    machine_reset_loop_limit(vm);
    vm->resume = native_entry(vm->shader);
    vm->entry = vm->resume.cells;
    vm->paused_at = NULL;
    vm->is_at_barrier = vm->claim.stands = false;
}

shale_status machine_continue(machine *vm, shale_error *error) {
    vm->shader->kernels->run(vm->resume, vm->registers);
    if (UNLIKELY(machine_must_stop(vm))) {
        vm->resume.cells = NULL;
        return report(error, SHALE_CANCELLED, "cancelled");
    }
    return vm->endless ? machine_report_endless_loop(vm, error) : SHALE_OK;
}

// Doing this twice restores them.
static void scramble_idle_inputs(machine *vm, uint32_t rubbish) {
    const program_info *info = &vm->shader->info;
    const lanes *active = (const lanes *)(vm->registers + info->active_offset);
    for (uint32_t i = 0; i < info->input_count; i++)
        for (int lane = 0; !info->inputs[i].scalar && lane < BATCH_LANES; lane++)
            ((lanes *)(vm->registers + info->inputs[i].offset))->u32[lane] ^=
                rubbish & ~active->u32[lane];
}

shale_status machine_run(machine *vm, shale_error *error) {
    machine_start(vm);
    uint32_t rubbish = (uint32_t)(vm->rubbish >> 32);
    if (UNLIKELY(vm->shader->poisons))
        scramble_idle_inputs(vm, rubbish);
    shale_status status;
    do
        status = machine_continue(vm, error);
    while (vm->resume.cells);
    if (UNLIKELY(vm->shader->poisons))
        scramble_idle_inputs(vm, rubbish);
    return status;
}

const pixel_order *program_pixel_order(const program *shader) {
    return &shader->order;
}

size_t program_batch_bytes(const program *shader) {
    return sizeof(machine) + shader->register_bytes + shader->local_words * sizeof(lanes);
}

uint32_t program_most_batches(const program *shader) {
    return shader->info.facts.has_probes ? MOST_PROBED_LANES / BATCH_LANES : UINT32_MAX;
}

void machine_follow(machine *vm, const machine *earlier) {
    vm->first_lane = earlier->first_lane + BATCH_LANES;
}

shale_status machine_run_part(machine *vm, uint32_t part, shale_error *error) {
    if (part == part_before_turn(0))
        machine_start(vm);
    const uint32_t end = vm->shader->order.part_ends[part];
    shale_status status = SHALE_OK;
    while (vm->resume.cells && status == SHALE_OK && (size_t)(vm->resume.cells - vm->entry) < end)
        status = machine_continue(vm, error);
    return status;
}
