// Atomics on buffers, shared memory and texels, one lane after another.
#include "interp/exec/calls.h"
#include "interp/exec/evaluate.h"

#include <sched.h>

void wait_for_groups(const atomic_uint_fast64_t *ended, uint64_t count) {
    while (atomic_load(ended) < count)
        sched_yield();
}

static void *target_of(const call *site, const machine *runner, uint32_t lane) {
    if (site->head.kind == IR_BUFFER_ATOMIC)
        return call_address(site, runner, lane, 0);
    uint32_t at[4];
    for (uint32_t i = 0; i < 4; i++)
        at[i] = call_word(site, runner, ATOMIC_POSITION + i, lane);
    const descriptor *picture =
        descriptor_at(runner, site->head.id, call_word(site, runner, ATOMIC_ELEMENT, lane));
    return image_texel_address(picture->view, at[0], at[1], at[2], at[3], site->head.size);
}

// On failure, `*expected` becomes what the memory holds.
static bool compare_and_swap(void *target, uint32_t bytes, uint64_t *expected, uint64_t desired) {
    uint64_t found =
        bytes == 8 ? __sync_val_compare_and_swap((uint64_t *)target, *expected, desired)
                   : __sync_val_compare_and_swap((uint32_t *)target, (uint32_t)*expected, desired);
    bool swapped = found == *expected;
    *expected = found;
    return swapped;
}

static uint64_t update(ir_head head, void *target, uint64_t value, uint64_t comparand) {
    if (head.variant == ATOMIC_COMBINE && head.op == OP_iadd)
        return __sync_fetch_and_add((uint32_t *)target, (uint32_t)value);
    uint64_t old = head.size == 8 ? __atomic_load_n((uint64_t *)target, __ATOMIC_SEQ_CST)
                                  : __atomic_load_n((uint32_t *)target, __ATOMIC_SEQ_CST);
    for (;;) {
        if (head.variant == ATOMIC_LOAD ||
            (head.variant == ATOMIC_COMPARE_EXCHANGE && old != comparand))
            return old;
        uint64_t desired =
            head.variant == ATOMIC_COMBINE ? evaluate(head.op, old, value, 0) : value;
        if (desired == old || compare_and_swap(target, head.size, &old, desired))
            return old;
    }
}

void call_atomic(const call *site, machine *runner) {
    if (runner->ended_groups && runner->shader->info.bindings[site->head.id].kind != BINDING_SHARED)
        wait_for_groups(runner->ended_groups, runner->earlier_groups);
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        void *target =
            call_word(site, runner, ATOMIC_MASK, lane) ? target_of(site, runner, lane) : NULL;
        uint64_t old = 0;
        if (target && (uintptr_t)target % site->head.size == 0)
            old = update(site->head, target, call_pair(site, runner, ATOMIC_VALUE, lane),
                         call_pair(site, runner, ATOMIC_COMPARAND, lane));
        call_return_pair(site, runner, lane, old);
    }
}
