// Independent pieces of loading, run on all cores.
#pragma once

#include "base/array.h"

typedef struct job {
    // `memory` lasts until jobs_free(), and `scratch` until the job ends. Either can fail.
    void (*run)(arena *memory, arena *scratch, void *shared, void *subject);
    void *subject;
    arena memory;
    shale_status status;
    shale_error *error; // from malloc, if it failed
} job;

typedef ARRAY(job) job_list;

// Runs them all, and then passes on the failure of the first in the list that failed.
void jobs_run(arena *memory, job_list *jobs, unsigned threads, void *shared);
void jobs_free(job_list *jobs);
