#include "interp/exec/store_log.h"

#include "base/vector.h"

#include <stdlib.h>

enum { WORD = sizeof(uint32_t) };

bool store_log_begin(store_log *log, size_t most_stores, uint32_t part_bits) {
    if (most_stores > log->room) {
        store_log_free(log);
        log->stores = aligned_alloc(_Alignof(logged_store), most_stores * sizeof(logged_store));
        log->room = log->stores ? most_stores : 0;
    }
    log->count = 0;
    log->part_bits = part_bits;
    return most_stores <= log->room;
}

void store_log_free(store_log *log) {
    free(log->stores);
}

// Drops the lanes whose offset is past `last`, and finds the parts of the others. Those go by
// address, since two bindings may be the same memory.
static void sort_lanes(logged_store *added, uint32_t last, uint32_t part_bits) {
    lanes inside, hashes;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 offsets = VU32(&added->offsets)[v];
        VI32(&inside)[v] = offsets <= last;
        VU32(&hashes)[v] = (offsets + (uint32_t)(uintptr_t)added->base) / CACHE_LINE * 0x9E3779B1u;
    }
    added->mask &= batch_mask_bits(&inside);
    for (uint32_t bit = 0; bit < part_bits; bit++) {
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(&inside)[v] = (vi32)(VU32(&hashes)[v] << bit) < 0;
        added->part_bits[bit] = batch_mask_bits(&inside);
    }
}

void store_log_add(const call *site, machine *vm) {
    store_log *log = vm->log;
    if (!log) {
        site->run_unlogged(site, vm);
        return;
    }
    const buffer_range buffer = vm->buffers[site->head.binding];
    const uint64_t active = batch_mask_bits(call_vector(site, vm, ADDRESS_MASK));
    for (uint32_t word = 0; active && word <= site->head.extra_words; word++) {
        const uint64_t offset = site->head.offset + (uint64_t)word * WORD;
        if (offset + WORD > buffer.size)
            return;
        logged_store *added = &log->stores[log->count++];
        added->base = buffer.bytes + offset;
        added->mask = active;
        added->values = *call_vector(site, vm, STORE_VALUE + word);
        if (site->operands[ADDRESS_DYNAMIC].step)
            added->offsets = *call_vector(site, vm, ADDRESS_DYNAMIC);
        else
            for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
                added->offsets.u32[lane] = call_word(site, vm, ADDRESS_DYNAMIC, 0);
        sort_lanes(added, (uint32_t)(buffer.size - offset - WORD), log->part_bits);
    }
}

void store_log_apply(const store_log *log, uint32_t part) {
    for (size_t i = 0; i < log->count; i++) {
        const logged_store *next = &log->stores[i];
        char *const base = next->base;
        uint64_t left = next->mask;
        for (uint32_t bit = 0; bit < log->part_bits; bit++)
            left &= part >> bit & 1 ? next->part_bits[bit] : ~next->part_bits[bit];
        while (left) {
            uint32_t lane = take_lowest(&left);
            memcpy(base + next->offsets.u32[lane], &next->values.u32[lane], WORD);
        }
    }
}
