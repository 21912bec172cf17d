// The table of calls, and those of them that hand work to other layers' kernels.
#include "interp/exec/kernels/calls.h"
#include "bvh/trace.h"
#include "image/block_memo.h"
#include "interp/exec/kernels/over_reads.h"
#include "interp/structures.h"

#include <stdlib.h>

static void math(const call *site, machine *vm) {
    // One value for all lanes has no mask, and needs only its first lane.
    static const lanes first_lane = {.i32 = {-1}};
    if (site->head.extra_words) {
        bool is_cos_first = site->head.function == MATH_COS;
        KERNEL_NAME(math_kernels)
            .sin_and_cos((lanes *)call_result(site, vm, is_cos_first),
                         (lanes *)call_result(site, vm, !is_cos_first), call_vector(site, vm, 1),
                         call_vector(site, vm, 0));
        return;
    }
    site->math((lanes *)call_result(site, vm, 0), call_vector(site, vm, 1),
               call_vector(site, vm, 2),
               site->operands[0].offset ? call_vector(site, vm, 0) : &first_lane);
}

static void run_image(const call *site, machine *vm, uint32_t lane, const lanes *mask,
                      lanes *const results[MAX_RESULTS]) {
    // As an initializer this becomes a string instruction, which is slow to start.
    const lanes *arguments[IMAGE_ARG_COUNT];
#pragma GCC unroll 32
    for (int i = 0; i < IMAGE_ARG_COUNT; i++)
        arguments[i] = NULL;
    for (uint32_t left = site->image_arguments; left; left &= left - 1)
        arguments[__builtin_ctz(left)] =
            call_vector(site, vm, IMAGE_ARGUMENTS + __builtin_ctz(left));
    const image_use *use = &site->image;
    const descriptor *picture =
        descriptor_at(vm, use->binding, call_word(site, vm, IMAGE_ELEMENT, lane));
    const descriptor *sampler =
        use->has_sampler ? descriptor_at(vm, use->sampler_binding,
                                         call_word(site, vm, IMAGE_SAMPLER_ELEMENT, lane))
                         : picture;
    image_op op = use->op;
    if (picture->view && has_windows(picture->view))
        op.memo = machine_memo(vm);
    begin_over_reads(site);
    KERNEL_NAME(image_run)(&op, picture->view, sampler->sampler, arguments, mask, results);
    end_over_reads(site);
}

// Runs the operation once for each pair of image and sampler that some lane names. The first run
// may spoil the results of other lanes.
static void image_by_descriptor(const call *site, machine *vm, lanes *const results[]) {
    lanes part, scratch[MAX_RESULTS], *wanted[MAX_RESULTS];
    for (int i = 0; i < MAX_RESULTS; i++)
        wanted[i] = results[i] ? &scratch[i] : NULL;
    lanes spares[2];
    const vi32 *pictures = operand_vectors(site, vm, IMAGE_ELEMENT, &spares[0]),
               *samplers = operand_vectors(site, vm, IMAGE_SAMPLER_ELEMENT, &spares[1]);
    const lanes *mask = call_vector(site, vm, IMAGE_MASK);
    const uint64_t active = batch_mask_bits(mask);
    for (uint64_t left = active, done; left; left &= ~done) {
        uint32_t leader = __builtin_ctzll(left);
        int32_t picture = ((const int32_t *)pictures)[leader],
                sampler = ((const int32_t *)samplers)[leader];
        done = 0;
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++) {
            VI32(&part)[v] = VI32(mask)[v] & (pictures[v] == picture) & (samplers[v] == sampler);
            done |= batch_bits(VI32(&part)[v], v);
        }
        run_image(site, vm, leader, &part, left == active ? results : wanted);
        for (int i = 0; left != active && i < MAX_RESULTS; i++)
            if (results[i])
                copy_lanes(results[i], &scratch[i], &part);
    }
}

static void image_operation(const call *site, machine *vm) {
    lanes *results[MAX_RESULTS];
    for (uint32_t i = 0; i < MAX_RESULTS; i++)
        results[i] = site->results[i] ? (lanes *)call_result(site, vm, i) : NULL;
    if (site->operands[IMAGE_ELEMENT].step || site->operands[IMAGE_SAMPLER_ELEMENT].step)
        image_by_descriptor(site, vm, results);
    else
        run_image(site, vm, 0, call_vector(site, vm, IMAGE_MASK), results);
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
    uint64_t mask = batch_mask_bits(call_vector(site, vm, 0));
    for (int i = 0; site->results[0] && i < BATCH_VECTORS; i++)
        VI32(call_result(site, vm, 0))[i] = vi32_splat(0);
    if (mask)
        vm->shader->hooks->run_probe(site, vm, mask);
}

call_table KERNEL_NAME(calls_by_kind) = {
    [IR_PROBE] = call_probe,
    [IR_WIDE] = KERNEL_NAME(call_wide),
    [IR_MATH] = math,
    [IR_LOAD] = KERNEL_NAME(call_load),
    [IR_STORE] = KERNEL_NAME(call_store),
    [IR_BUFFER_SIZE] = KERNEL_NAME(call_buffer_size),
    [IR_BUFFER_ATOMIC] = KERNEL_NAME(call_atomic),
    [IR_IMAGE_ATOMIC] = KERNEL_NAME(call_atomic),
    [IR_IMAGE] = image_operation,
    [IR_TRACE] = trace,
    [IR_BALLOT] = KERNEL_NAME(call_ballot),
    [IR_SHUFFLE] = KERNEL_NAME(call_shuffle),
    [IR_REDUCE] = KERNEL_NAME(call_reduce),
    [IR_PICK] = KERNEL_NAME(call_pick),
    [IR_LOCAL_LOAD] = KERNEL_NAME(call_local_load),
    [IR_LOCAL_STORE] = KERNEL_NAME(call_local_store),
    [IR_LOCAL_CLEAR] = KERNEL_NAME(call_local_clear),
};
