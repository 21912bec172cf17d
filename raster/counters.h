// What queries count.
#pragma once

#include "interp/interface.h"

#include <stdatomic.h>

// In the order of VkQueryPipelineStatisticFlagBits.
typedef enum statistic {
    STATISTIC_INPUT_VERTICES,
    STATISTIC_INPUT_PRIMITIVES,
    STATISTIC_VERTEX_INVOCATIONS,
    STATISTIC_GEOMETRY_INVOCATIONS,
    STATISTIC_GEOMETRY_PRIMITIVES,
    STATISTIC_CLIPPED_INPUTS,
    STATISTIC_CLIPPED_OUTPUTS,
    STATISTIC_FRAGMENT_INVOCATIONS,
    STATISTIC_PATCHES,
    STATISTIC_EVALUATION_INVOCATIONS,
    STATISTIC_COMPUTE_INVOCATIONS,
    STATISTIC_TASK_INVOCATIONS,
    STATISTIC_MESH_INVOCATIONS,
    STATISTICS
} statistic;

typedef atomic_uint_fast64_t counter;

// Where work adds its counts, which are complete after the next flush. Any may be NULL.
typedef struct query_counters {
    counter *samples_passed;
    counter *statistics[STATISTICS];
    counter
        *feedback[VERTEX_STREAMS]; // the primitives that were written, then those that were wanted
    counter *generated[VERTEX_STREAMS]; // primitives, with or without transform feedback
    counter *mesh_primitives;
} query_counters;

static inline bool counts_statistic(const query_counters *counters, statistic which) {
    return counters && counters->statistics[which];
}

// Callers sum a piece of work first, so that threads seldom meet here.
static inline void count_statistic(const query_counters *counters, statistic which,
                                   uint64_t amount) {
    if (counts_statistic(counters, which))
        atomic_fetch_add_explicit(counters->statistics[which], amount, memory_order_relaxed);
}
