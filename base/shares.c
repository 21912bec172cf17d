#include "base/shares.h"

#include <stdatomic.h>

enum { MOST_SHARES = 64 };

typedef struct shared_run {
    pool_task *task;
    void *context;
    size_t share_count;
    struct share {
        _Alignas(CACHE_LINE) atomic_size_t next;
        size_t end;
    } shares[MOST_SHARES];
} shared_run;

// The order is relaxed for the same reason as the pool's.
static bool take_task(struct share *from, size_t *index) {
    return atomic_load_explicit(&from->next, memory_order_relaxed) < from->end &&
           (*index = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed)) < from->end;
}

static void work_through_shares(void *context, size_t unused, unsigned worker) {
    (void)unused;
    shared_run *run = context;
    for (size_t i = 0, index; i < run->share_count; i++)
        while (take_task(&run->shares[(worker + i) % run->share_count], &index))
            run->task(run->context, index, worker);
}

void pool_run_in_shares(pool *workers, size_t count, pool_task *task, void *context) {
    const size_t takers = MIN(pool_size(workers), count);
    shared_run run;
    run.task = task;
    run.context = context;
    run.share_count = MIN(takers, MOST_SHARES);
    for (size_t i = 0; i < run.share_count; i++) {
        atomic_init(&run.shares[i].next, count * i / run.share_count);
        run.shares[i].end = count * (i + 1) / run.share_count;
    }
    pool_run(workers, takers, work_through_shares, &run);
}
