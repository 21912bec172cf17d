#include "base/pool.h"

#include "base/float_mode.h"
#include "base/signals.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// Passes follow each other within microseconds, and waking a sleeper takes about fifty.
enum { YIELDS_BEFORE_SLEEP = 400 };

typedef struct member {
    pool *owner;
    pthread_t thread;
} member;

// A number that threads can wait on. A condition variable would wake them one after another.
typedef struct watched {
    _Alignas(CACHE_LINE) atomic_uint value;
    atomic_uint sleepers;
} watched;

struct pool {
    pool_task *task;
    void *context;
    size_t count;
    unsigned size;
    bool closing;
    // Odd while a job is open. A worker counts itself `inside` and then looks again, so the caller
    // never waits for a worker that had not woken before the tasks ran out.
    watched phase, inside;
    _Alignas(CACHE_LINE) atomic_size_t next_task;
    _Alignas(CACHE_LINE) member members[];
};

static void announce(watched *number) {
    if (atomic_load(&number->sleepers))
        syscall(SYS_futex, &number->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static unsigned wait_for_change(watched *number, unsigned from) {
    unsigned now;
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if ((now = atomic_load(&number->value)) != from)
            return now;
        sched_yield();
    }
    atomic_fetch_add(&number->sleepers, 1);
    while ((now = atomic_load(&number->value)) == from)
        syscall(SYS_futex, &number->value, FUTEX_WAIT_PRIVATE, from, NULL, NULL, 0);
    atomic_fetch_sub(&number->sleepers, 1);
    return now;
}

// A stronger order would put one task before another, and so hide their races from ThreadSanitizer.
static size_t take_number(pool *workers) {
    return atomic_fetch_add_explicit(&workers->next_task, 1, memory_order_relaxed);
}

static void take_tasks(pool *workers, unsigned worker) {
    for (size_t index; (index = take_number(workers)) < workers->count;)
        workers->task(workers->context, index, worker);
}

static void *serve(void *argument) {
    member *self = argument;
    pool *workers = self->owner;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (unsigned phase = 0;;) {
        phase = wait_for_change(&workers->phase, phase);
        if (phase % 2 == 0)
            continue;
        atomic_fetch_add(&workers->inside.value, 1);
        if (atomic_load(&workers->phase.value) == phase) {
            if (workers->closing)
                return NULL;
            take_tasks(workers, (unsigned)(self - workers->members));
        }
        if (atomic_fetch_sub(&workers->inside.value, 1) == 1)
            announce(&workers->inside);
    }
}

static void open_job(pool *workers) {
    atomic_fetch_add(&workers->phase.value, 1);
    announce(&workers->phase);
}

static void close_job(pool *workers) {
    atomic_fetch_add(&workers->phase.value, 1);
    for (unsigned inside = atomic_load(&workers->inside.value); inside > 0;)
        inside = wait_for_change(&workers->inside, inside);
}

static unsigned usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

pool *pool_create(unsigned workers) {
    unsigned wanted = workers ? workers : usable_cores();
    pool *created =
        aligned_alloc(CACHE_LINE, round_up(sizeof(pool) + wanted * sizeof(member), CACHE_LINE));
    if (!created)
        return NULL;
    *created = (pool){.size = 1};
    // Workers inherit this, so that a signal for the program goes to one of its own threads.
    sigset_t callers_mask = signals_hold();
    // Results do not depend on the number of threads, so fewer will do if the system refuses some.
    for (; created->size < wanted; created->size++) {
        member *added = &created->members[created->size];
        added->owner = created;
        if (pthread_create(&added->thread, NULL, serve, added) != 0)
            break;
    }
    signals_release(&callers_mask);
    return created;
}

void pool_destroy(pool *workers) {
    if (!workers)
        return;
    workers->closing = true;
    open_job(workers);
    for (unsigned i = 1; i < workers->size; i++)
        pthread_join(workers->members[i].thread, NULL);
    free(workers);
}

unsigned pool_size(const pool *workers) {
    return workers->size;
}

void pool_run(pool *workers, size_t count, pool_task *task, void *context) {
    float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
    bool shared = count > 1 && workers->size > 1;
    workers->task = task;
    workers->context = context;
    workers->count = count;
    atomic_store(&workers->next_task, 0);
    if (shared)
        open_job(workers);
    take_tasks(workers, 0);
    if (shared)
        close_job(workers);
    float_mode_swap(callers_mode);
}

void pool_rouse(pool *workers) {
    atomic_fetch_add(&workers->phase.value, 2);
    announce(&workers->phase);
}
