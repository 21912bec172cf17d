// Runs tasks that have no order, so that a worker mostly gets neighbours, and the same ones each
// time.
#pragma once

#include "base/pool.h"

// As pool_run. Each worker starts on its own share of the tasks, and then helps with the others.
// What it wrote in the last run is then still in its cache, and workers seldom meet at a cache
// line.
void pool_run_in_shares(pool *workers, size_t count, pool_task *task, void *context);
