// Finds each lane's address, a vector at a time.
#include "interp/exec/kernels/targets.h"

enum { ADDRESS_LOW, ADDRESS_HIGH, BUFFER_SIZE };
_Static_assert(offsetof(descriptor, bytes) == 0 && offsetof(descriptor, size) == 4 * BUFFER_SIZE,
               "a descriptor starts with those words");

// Lanes whose element is past the end get a size of 0.
ALWAYS_INLINE void gather_descriptors(descriptor_array buffers, const vu32 *elements,
                                      const lanes *mask, lanes words[TEXEL_WORDS]) {
    static const descriptor nothing = {0};
    const uint8_t *items = (const uint8_t *)(buffers.count ? buffers.items : &nothing);
    lanes places, exists;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        VI32(&exists)[v] = VI32(mask)[v] & (elements[v] < buffers.count);
        VU32(&places)[v] = (elements[v] & VU32(&exists)[v]) * (uint32_t)sizeof(descriptor);
    }
    const uint32_t *each = in_memory(&places);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 buffer[TEXEL_WORDS];
        words_gather(items, each + v * VECTOR_LANES, sizeof(lane_group), buffer);
        buffer[BUFFER_SIZE] &= VU32(&exists)[v];
        words_to_batch(words, v, 4 * (BUFFER_SIZE + 1), buffer);
    }
}

void KERNEL_NAME(find_targets)(const call *site, machine *vm, const lanes *mask, uint32_t first,
                               uint32_t bytes, const void *elsewhere, lane_targets *found) {
    lanes buffers[TEXEL_WORDS], spare;
    gather_descriptors(vm->bindings[site->head.binding],
                       VU32(call_vector(site, vm, ADDRESS_ELEMENT)), mask, buffers);
    const vu32 *dynamic = (const vu32 *)operand_vectors(site, vm, ADDRESS_DYNAMIC, &spare);
    // No buffer has 2^31 bytes, so that is as good as any larger offset.
    const uint32_t fixed = MIN((uint64_t)site->head.offset + 4 * first, (1u << 31) - bytes);
    const vi32 fallback[] = {vi32_splat((int32_t)(uintptr_t)elsewhere),
                             vi32_splat((int32_t)((uintptr_t)elsewhere >> 32))};
    uint64_t inside = 0, aligned = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 last = (vi32)(VU32(&buffers[BUFFER_SIZE])[v] - (fixed + bytes));
        vi32 is_inside = (last >= 0) & (dynamic[v] <= (vu32)last);
        vu32 start = VU32(&buffers[ADDRESS_LOW])[v], low = start + (dynamic[v] + fixed);
        vu32 high = VU32(&buffers[ADDRESS_HIGH])[v] - (vu32)(low < start);
        vu32 address[TEXEL_WORDS] = {(vu32)vi32_select(is_inside, (vi32)low, fallback[0]),
                                     (vu32)vi32_select(is_inside, (vi32)high, fallback[1])};
        words_store((uint8_t *)&found->at[v * VECTOR_LANES], sizeof(void *), address);
        inside |= batch_bits(is_inside, v);
        aligned |= batch_bits((low & (padded_size(bytes) - 1)) == 0, v);
    }
    found->inside = inside;
    found->aligned = inside & aligned;
}
