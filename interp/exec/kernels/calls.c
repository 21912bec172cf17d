// The table of calls, and those of them that hand work to other layers' kernels.
#include "interp/exec/kernels/calls.h"
#include "bvh/trace.h"
#include "interp/structures.h"
#include "math/power_tables.h"

#include <stdlib.h>

static void plain_function(const call *site, machine *vm) {
    // One value for all lanes has no mask, and needs only its first lane.
    static const lanes first_lane = {.i32 = {-1}};
    site->math((lanes *)call_result(site, vm, 0), call_vector(site, vm, 1),
               call_vector(site, vm, 2),
               site->operands[0].offset ? call_vector(site, vm, 0) : &first_lane);
}

static void sine_and_cosine(const call *site, machine *vm) {
    bool is_cos_first = site->head.function == MATH_COS;
    math_pair_kernel *kernel = KERNEL_NAME(math_kernels).sin_and_cos;
    kernel((lanes *)call_result(site, vm, is_cos_first),
           (lanes *)call_result(site, vm, !is_cos_first), call_vector(site, vm, 1),
           call_vector(site, vm, 0));
}

static void power_by_tables(const call *site, machine *vm) {
    thread_memory *thread = vm->thread;
    if (thread && !thread->powers)
        thread->powers = calloc(1, sizeof(power_tables));
    math_table_kernel *kernel = KERNEL_NAME(math_kernels).pow_by_tables;
    if (thread && thread->powers)
        kernel((lanes *)call_result(site, vm, 0), call_vector(site, vm, 1),
               call_vector(site, vm, 2), call_vector(site, vm, 0), thread->powers);
    else
        plain_function(site, vm);
}

static void trace(const call *site, machine *vm) {
    _Static_assert(TRACE_OPERAND_COUNT == 1 + RAY_WORDS && (int)TRACE_RESULT_COUNT == TRACE_WORDS,
                   "the IR has a word for each of bvh/trace.h's");
    const lanes *rays[RAY_WORDS];
    lanes *results[TRACE_WORDS];
    for (uint32_t i = 0; i < RAY_WORDS; i++)
        rays[i] = call_vector(site, vm, 1 + i);
    for (uint32_t i = 0; i < TRACE_WORDS; i++)
        results[i] = site->results[i] ? (lanes *)call_result(site, vm, i) : NULL;
    if (results[TRACE_AFTER] && !vm->rays_ahead)
        vm->rays_ahead = calloc(BATCH_LANES, sizeof *vm->rays_ahead);
    KERNEL_NAME(bvh_trace)
    (space_of_allocations(&vm->bindings[site->head.binding]),
     batch_mask_bits(call_vector(site, vm, 0)), rays, results, vm->rays_ahead);
}

static void call_probe(const call *site, machine *vm) {
    const lanes *active = call_vector(site, vm, 0);
    vi32 all = vi32_splat(-1);
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) all &= VI32(active)[i];
    uint64_t mask = mask_bits(~all) ? batch_mask_bits(active) : UINT64_MAX;
    if (site->results[0]) {
        vi32 *result = VI32(call_result(site, vm, 0));
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) result[i] = vi32_splat(0);
    }
    if (mask)
        vm->shader->hooks->run_probe(site, vm, mask);
}

call_table KERNEL_NAME(calls_by_kind) = {
    [IR_PROBE] = call_probe,
    [IR_WIDE] = KERNEL_NAME(call_wide),
    [IR_MATH] = plain_function,
    [CALL_SINE_AND_COSINE] = sine_and_cosine,
    [CALL_POWER_BY_TABLES] = power_by_tables,
    [IR_LOAD] = KERNEL_NAME(call_load),
    [IR_STORE] = KERNEL_NAME(call_store),
    [IR_BUFFER_SIZE] = KERNEL_NAME(call_buffer_size),
    [IR_BUFFER_ATOMIC] = KERNEL_NAME(call_atomic),
    [IR_IMAGE_ATOMIC] = KERNEL_NAME(call_atomic),
    [IR_IMAGE] = KERNEL_NAME(call_image),
    [IR_TRACE] = trace,
    [IR_BALLOT] = KERNEL_NAME(call_ballot),
    [IR_SHUFFLE] = KERNEL_NAME(call_shuffle),
    [IR_REDUCE] = KERNEL_NAME(call_reduce),
    [IR_PICK] = KERNEL_NAME(call_pick),
    [IR_LOCAL_LOAD] = KERNEL_NAME(call_local_load),
    [IR_LOCAL_STORE] = KERNEL_NAME(call_local_store),
    [IR_LOCAL_CLEAR] = KERNEL_NAME(call_local_clear),
};
