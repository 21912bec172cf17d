// A pool of threads that runs numbered tasks. The calling thread is worker 0.
#pragma once

#include "base/common.h"

typedef struct pool pool;

// `worker` is below pool_size(), and no two running tasks have the same one.
typedef void pool_task(void *context, size_t index, unsigned worker);

// 0 asks for a worker on each core that the process may use. Returns NULL if memory runs out.
pool *pool_create(unsigned workers);
void pool_destroy(pool *workers);
unsigned pool_size(const pool *workers);

// Runs tasks 0 to count - 1, started in that order and each in FLOAT_MODE_FLUSH, and returns when
// all have ended. A task must not call this on the same pool.
void pool_run(pool *workers, size_t count, pool_task *task, void *context);

// Between runs: wakes the workers, or keeps them from sleeping, since another is being prepared.
void pool_rouse(pool *workers);
