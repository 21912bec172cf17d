// Shares a run of items among threads.
#pragma once

#include "base/pool.h"

// A structure of fewer primitives than this is left to one thread.
enum { LEAST_SHARED = 4096 };

enum { MOST_PIECES = 32, LEAST_PIECE = 512 };

typedef struct pieces {
    pool *threads; // may be NULL
    uint32_t items, count;
} pieces;

static inline pieces pieces_of(uint32_t items, pool *threads) {
    return (pieces){threads, items, threads ? MAX(MIN(items / LEAST_PIECE, MOST_PIECES), 1) : 1};
}

static inline uint32_t piece_start(pieces all, size_t index) {
    return index ? (uint32_t)((uint64_t)all.items * index / all.count) : 0;
}

ALWAYS_INLINE void pieces_run(pieces all, pool_task *task, void *context) {
    if (all.count > 1)
        pool_run(all.threads, all.count, task, context);
    else
        task(context, 0, 0);
}
