// Loads and stores on variables in memory, and picks from arrays in registers.
#include "interp/exec/kernels/calls.h"

// Each word of a variable in memory is a whole `lanes`, so a shared index needs no gather, and
// whatever word a lane wants, it lies in that lane's own place in a vector.

// Whether the lanes of the mask, or all if that is NULL, have the same index as `lane`.
ALWAYS_INLINE bool share_index(const call *site, machine *vm, const lanes *mask, uint32_t lane) {
    if (!site->operands[LOCAL_INDEX].step)
        return true;
    const lanes *indices = call_vector(site, vm, LOCAL_INDEX);
    vu32 differences = {0};
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 difference = VU32(indices)[i] ^ indices->u32[lane];
        differences |= mask ? difference & VU32(mask)[i] : difference;
        if (i == 0 && mask_bits(differences != 0))
            return false;
    }
    return !mask_bits(differences != 0);
}

// Two lanes come in one load, since loads and stores are what these loops wait for.
ALWAYS_INLINE void read_two_lanes(const uint32_t *from, uint32_t two[2]) {
    uint64_t both = load_bytes((const uint8_t *)from, sizeof both);
    __asm__("" : "+r"(both));
    two[0] = (uint32_t)both;
    two[1] = (uint32_t)(both >> 32);
}

// Each lane's own place in the vector that is `offsets[lane]` bytes past `first`.
ALWAYS_INLINE vu32 gather_in_place(const vu32 *first, const uint32_t offsets[VECTOR_LANES]) {
    uint32_t each[VECTOR_LANES];
    UNROLLED
    for (int lane = 0; lane < VECTOR_LANES; lane += 2)
        read_two_lanes(&offsets[lane], &each[lane]);
#if VECTOR_LANES == 8 // where one instruction loads and blends
#define WORDS(lane) (*(const x86_int *)((const char *)first + each[lane]))
#define THEN(earlier, lane) _mm256_blend_epi32(earlier, WORDS(lane), 1 << (lane))
    return (vu32)THEN(THEN(THEN(THEN(THEN(THEN(THEN(WORDS(0), 1), 2), 3), 4), 5), 6), 7);
#undef THEN
#undef WORDS
#else
#define WORD(lane) load_word((const uint8_t *)first + each[lane] + 4 * (lane), 4)
    return (vu32){EACH_LANE(WORD)};
#undef WORD
#endif
}

void KERNEL_NAME(call_local_load)(const call *site, machine *vm) {
    const lanes *words = vm->locals + site->head.word;
    const uint32_t count = site->head.word_count;
    lanes *result = (lanes *)call_result(site, vm, 0), offsets;
    if (share_index(site, vm, NULL, 0)) {
        uint32_t index = call_word(site, vm, LOCAL_INDEX, 0);
        if (index < count)
            memcpy(VU32(result), VU32(&words[index]), sizeof(lanes));
        else
            batch_fill(result, 0);
        return;
    }
    const vu32 *indices = VU32(call_vector(site, vm, LOCAL_INDEX));
    vi32 is_inside[BATCH_VECTORS];
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 safe = vu32_min(indices[i], (vu32){0} + (count - 1));
        is_inside[i] = safe == indices[i];
        VU32(&offsets)[i] = safe * (uint32_t)sizeof(lanes);
    }
    const uint32_t *each = in_memory(&offsets);
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vi32 found = (vi32)gather_in_place(&VU32(words)[i], each + i * VECTOR_LANES);
        VI32(result)[i] = found & is_inside[i];
    }
}

#if defined(__AVX512F__)
ALWAYS_INLINE void scatter_in_place(lanes *words, const lanes *indices, const lanes *values,
                                    const lanes *mask) {
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 places = VU32(indices)[i] * BATCH_LANES + (vu32)vi32_lane_index();
        _mm512_mask_i32scatter_epi32(&VU32(words)[i], (__mmask16)mask_bits(VI32(mask)[i]),
                                     (x86_int)places, (x86_int)VU32(values)[i], sizeof(uint32_t));
    }
}
#else
// So that nothing branches, the lanes outside the mask store what their first word already holds.
ALWAYS_INLINE void scatter_in_place(lanes *words, const lanes *indices, const lanes *values,
                                    const lanes *mask) {
    lanes offsets, stored;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        VU32(&offsets)[i] = (VU32(indices)[i] & VU32(mask)[i]) * (uint32_t)sizeof(lanes);
        VI32(&stored)[i] = vi32_select(VI32(mask)[i], VI32(values)[i], VI32(words)[i]);
    }
    const uint32_t *each_offset = in_memory(&offsets), *each_value = in_memory(&stored);
#pragma GCC unroll 32
    for (int lane = 0; lane < BATCH_LANES; lane += 2) {
        uint32_t offset[2], value[2];
        read_two_lanes(&each_offset[lane], offset);
        read_two_lanes(&each_value[lane], value);
        memcpy((char *)&words->u32[lane] + offset[0], &value[0], sizeof *value);
        memcpy((char *)&words->u32[lane + 1] + offset[1], &value[1], sizeof *value);
    }
}
#endif

// Up to this many, going to each active lane is quicker than storing for all.
enum { FEW_LANES = 16 };

void KERNEL_NAME(call_local_store)(const call *site, machine *vm) {
    lanes *words = vm->locals + site->head.word, spare, stores;
    const lanes *mask = call_vector(site, vm, LOCAL_MASK);
    const lanes *values = (const lanes *)operand_vectors(site, vm, LOCAL_VALUE, &spare);
    const lanes *indices = call_vector(site, vm, LOCAL_INDEX);
    const uint32_t count = site->head.word_count;
    if (!site->operands[LOCAL_INDEX].step) {
        uint32_t index = call_word(site, vm, LOCAL_INDEX, 0);
        if (index < count)
            copy_lanes(&words[index], values, mask);
        return;
    }
    uint64_t active = 0;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        VI32(&stores)[i] = VI32(mask)[i] & (VU32(indices)[i] <= count - 1);
        active |= batch_bits(VI32(&stores)[i], i);
    }
    if (__builtin_popcountll(active) <= FEW_LANES) {
        while (active) {
            uint32_t lane = take_lowest(&active);
            words[indices->u32[lane]].u32[lane] = values->u32[lane];
        }
    } else if (share_index(site, vm, &stores, __builtin_ctzll(active))) {
        copy_lanes(&words[indices->u32[__builtin_ctzll(active)]], values, &stores);
    } else {
        scatter_in_place(words, indices, values, &stores);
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

// Gathers each lane's operand, and then its word of that.
static void pick_by_gathers(const call *site, machine *vm, lanes *result) {
    enum { OFFSET, STEP };
    const vu32 *indices = VU32(call_vector(site, vm, 0));
    lanes offsets, inside;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        VI32(&inside)[i] = indices[i] < site->operand_count - 1;
        VU32(&offsets)[i] = (indices[i] & VU32(&inside)[i]) * (uint32_t)sizeof(call_operand);
    }
    const uint32_t *each = in_memory(&offsets);
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 choice[TEXEL_WORDS], own = 4 * (vu32)(vi32_lane_index() + i * VECTOR_LANES);
        words_gather((const uint8_t *)&site->operands[1], each + i * VECTOR_LANES,
                     sizeof(call_operand), choice);
        VU32(&offsets)[i] = choice[OFFSET] + (own & -choice[STEP]);
    }
    gather_batch(vm->registers, &offsets, &inside, result);
}

void KERNEL_NAME(call_pick)(const call *site, machine *vm) {
    uint32_t *result = call_result(site, vm, 0), choices = site->operand_count - 1;
    if (site->table) {
        pick_from_table(site->table, choices, VU32(call_vector(site, vm, 0)), VI32(result));
        return;
    }
    if (site->operands[0].step) {
        (choices <= MOST_CHOICES_BY_SELECTS ? pick_by_selects : pick_by_gathers)(site, vm,
                                                                                 (lanes *)result);
        return;
    }
    uint32_t index = call_word(site, vm, 0, 0);
    uint32_t first = index < choices ? call_word(site, vm, 1 + index, 0) : 0;
    if (index < choices && site->operands[1 + index].step)
        *(lanes *)result = *call_vector(site, vm, 1 + index);
    else if (site->lane_count > 1)
        batch_fill((lanes *)result, first);
    else
        *result = first;
}
