// Additions to words that a worker has yet to make. Where nothing reads their results, it sums
// them first, so that threads do not fight over the cache lines of a histogram.
#pragma once

#include "base/common.h"

enum { TALLY_ENTRIES = 4096 };

// A zeroed one is empty.
typedef struct tally {
    struct tally_entry {
        uint32_t *target;
        uint32_t sum;
    } entries[TALLY_ENTRIES];
    uint16_t used[TALLY_ENTRIES];
    uint32_t used_count;
} tally;

static inline void tally_add(tally *pending, uint32_t *target, uint32_t term) {
    uint16_t index = (uintptr_t)target / sizeof *target % TALLY_ENTRIES;
    struct tally_entry *entry = &pending->entries[index];
    if (UNLIKELY(entry->target != target)) {
        if (entry->target)
            __sync_fetch_and_add(entry->target, entry->sum);
        else
            pending->used[pending->used_count++] = index;
        *entry = (struct tally_entry){target};
    }
    entry->sum += term;
}

static inline void tally_settle(tally *pending) {
    while (pending->used_count) {
        struct tally_entry *entry = &pending->entries[pending->used[--pending->used_count]];
        __sync_fetch_and_add(entry->target, entry->sum);
        entry->target = NULL;
    }
}
