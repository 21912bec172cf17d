// The calls that are built for each instruction set, and what they share.
#pragma once

#include "image/kernels/words.h"
#include "interp/exec/calls.h"

ALWAYS_INLINE void copy_lanes(lanes *to, const lanes *from, const lanes *mask) {
    vi32 *target = VI32(to);
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        target[i] = vi32_select(VI32(mask)[i], VI32(from)[i], target[i]);
}

// An operand's vectors. A scalar is copied to each lane of `spare`.
ALWAYS_INLINE const vi32 *operand_vectors(const call *site, machine *vm, uint32_t operand,
                                          lanes *spare) {
    if (site->operands[operand].step)
        return VI32(call_vector(site, vm, operand));
    batch_fill(spare, call_word(site, vm, operand, 0));
    return VI32(spare);
}

ALWAYS_INLINE vi32 *result_vectors(const call *site, machine *vm, uint32_t index, lanes *spare) {
    return site->results[index] ? VI32(call_result(site, vm, index)) : VI32(spare);
}

// Returns false if the active lanes name different descriptors, or there are none.
ALWAYS_INLINE bool share_element(const call *site, machine *vm, uint32_t mask_operand,
                                 uint32_t *element) {
    const lanes *elements = call_vector(site, vm, ADDRESS_ELEMENT);
    if (!site->operands[ADDRESS_ELEMENT].step) {
        *element = call_word(site, vm, ADDRESS_ELEMENT, 0);
        return true;
    }
    const lanes *mask = call_vector(site, vm, mask_operand);
    uint64_t active = batch_mask_bits(mask);
    if (!active)
        return false;
    *element = elements->u32[__builtin_ctzll(active)];
    vi32 differs = {0};
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        differs |= (VU32(elements)[i] != *element) & VI32(mask)[i];
    return !mask_bits(differs);
}

// Reads 0 outside the mask. The word at `base` must exist.
ALWAYS_INLINE vi32 gather(const void *base, vu32 byte_offsets, vi32 mask) {
    vu32 safe = byte_offsets & (vu32)mask, word;
    words_gather(base, in_memory(&safe), 4, &word);
    return (vi32)word & mask;
}

// Likewise for a batch, whose offsets must all be in range.
ALWAYS_INLINE void gather_batch(const void *base, const lanes *offsets, const lanes *mask,
                                lanes *result) {
    const uint32_t *each = in_memory(offsets);
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        VU32(result)[i] = gather_whole_words(base, each + i * VECTOR_LANES) & VU32(mask)[i];
}

// The table is at least a vector long. Reads 0 past `count`.
ALWAYS_INLINE vi32 look_up(const uint32_t *table, uint32_t count, vu32 index) {
#if defined(__AVX2__)
    if (count <= VECTOR_LANES) {
        x86_int whole;
        memcpy(&whole, table, sizeof whole);
#if defined(__AVX512F__)
        return (vi32)_mm512_permutexvar_epi32((x86_int)index, whole) & (index < count);
#else
        return (vi32)_mm256_permutevar8x32_epi32(whole, (x86_int)index) & (index < count);
#endif
    }
#endif
    return gather(table, 4 * index, index < count);
}

call_function KERNEL_NAME(call_load), KERNEL_NAME(call_store), KERNEL_NAME(call_buffer_size);
call_function KERNEL_NAME(call_local_load), KERNEL_NAME(call_local_store),
    KERNEL_NAME(call_local_clear);
call_function KERNEL_NAME(call_atomic), KERNEL_NAME(call_pick), KERNEL_NAME(call_wide);
call_function KERNEL_NAME(call_ballot), KERNEL_NAME(call_shuffle), KERNEL_NAME(call_reduce);
call_function KERNEL_NAME(call_image);
