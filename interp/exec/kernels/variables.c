// Loads and stores on variables in memory, and picks from arrays in registers.
#include "interp/exec/kernels/calls.h"

// Each word of a variable in memory is a whole `lanes`, so a shared index needs no gather.
void KERNEL_NAME(call_local_load)(const call *site, machine *vm) {
    const lanes *words = vm->locals + site->head.word;
    lanes *result = (lanes *)call_result(site, vm, 0);
    if (!site->operands[LOCAL_INDEX].step) {
        uint32_t index = call_word(site, vm, LOCAL_INDEX, 0);
        *result = index < site->head.word_count ? words[index] : (lanes){0};
        return;
    }
    lanes offsets, inside;
    vu32 *each = VU32(&offsets);
    const vu32 *indices = VU32(call_vector(site, vm, LOCAL_INDEX));
    const uint32_t count = site->head.word_count;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vi32 is_inside = VI32(&inside)[i] = indices[i] < count;
        each[i] = (indices[i] & (vu32)is_inside) * (uint32_t)sizeof(lanes) +
                  4 * (vu32)(vi32_lane_index() + i * VECTOR_LANES);
    }
    gather_batch(words, &offsets, &inside, result);
}

void KERNEL_NAME(call_local_store)(const call *site, machine *vm) {
    lanes *words = vm->locals + site->head.word;
    const lanes *mask = call_vector(site, vm, LOCAL_MASK);
    const lanes *values = call_vector(site, vm, LOCAL_VALUE);
    if (!site->operands[LOCAL_INDEX].step) {
        uint32_t index = call_word(site, vm, LOCAL_INDEX, 0);
        if (index < site->head.word_count)
            copy_lanes(&words[index], values, mask);
        return;
    }
    const lanes *indices = call_vector(site, vm, LOCAL_INDEX);
    uint64_t active = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        active |= batch_bits(VI32(mask)[i] & (VU32(indices)[i] < site->head.word_count), i);
    if (active == UINT64_MAX) {
        UNROLLED
        for (int lane = 0; lane < BATCH_LANES; lane++)
            words[indices->u32[lane]].u32[lane] = values->u32[lane];
        return;
    }
    while (active) {
        uint32_t lane = take_lowest(&active);
        words[indices->u32[lane]].u32[lane] = values->u32[lane];
    }
}

void KERNEL_NAME(call_local_clear)(const call *site, machine *vm) {
    memset(vm->locals + site->head.word, 0, site->head.word_count * sizeof(lanes));
}

enum { MOST_CHOICES_BY_SELECTS = VECTOR_LANES };

static void pick_by_selects(const call *site, machine *vm, lanes *result) {
    const vi32 *indices = VI32(call_vector(site, vm, 0));
    vi32 picked[BATCH_VECTORS] = {0};
    for (uint32_t operand = 1; operand < site->operand_count; operand++) {
        const vi32 *choice = VI32(call_vector(site, vm, operand));
        vi32 shared = vi32_splat(call_word(site, vm, operand, 0));
        UNROLLED
        for (int i = 0; i < BATCH_VECTORS; i++)
            picked[i] |= (site->operands[operand].step ? choice[i] : shared) &
                         (indices[i] == (int)operand - 1);
    }
    memcpy(result, picked, sizeof picked);
}

// A short table is looked up a vector of it at a time, where one instruction can do that.
static void pick_from_table(const uint32_t *table, uint32_t count, const vu32 *indices,
                            vi32 *result) {
    enum { LONGEST_BY_PARTS = VECTOR_LANES > 4 ? 4 * VECTOR_LANES : 0 };
    if (count > LONGEST_BY_PARTS) {
        for (int i = 0; i < BATCH_VECTORS; i++)
            result[i] = gather(table, 4 * indices[i], indices[i] < count);
        return;
    }
    vi32 picked[BATCH_VECTORS] = {0};
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        UNROLLED
        for (int i = 0; i < BATCH_VECTORS; i++)
            picked[i] |=
                look_up(table + first, MIN(count - first, VECTOR_LANES), indices[i] - first);
    }
    memcpy(result, picked, sizeof picked);
}

void KERNEL_NAME(call_pick)(const call *site, machine *vm) {
    uint32_t *result = call_result(site, vm, 0), choices = site->operand_count - 1;
    if (site->table) {
        pick_from_table(site->table, choices, VU32(call_vector(site, vm, 0)), VI32(result));
        return;
    }
    if (site->operands[0].step && choices <= MOST_CHOICES_BY_SELECTS) {
        pick_by_selects(site, vm, (lanes *)result);
        return;
    }
    uint32_t first = call_word(site, vm, 0, 0);
    if (!site->operands[0].step && first < choices && site->operands[1 + first].step) {
        *(lanes *)result = *call_vector(site, vm, 1 + first);
        return;
    }
    for (uint32_t lane = 0; lane < site->lane_count; lane++) {
        uint32_t index = call_word(site, vm, 0, lane);
        result[lane] = index < choices ? call_word(site, vm, 1 + index, lane) : 0;
    }
}
