// Stores that must keep the order of workgroups, put aside so that they need not be in the turn.
//
// Stores to different words commute. So memory is split into parts, by a hash of the cache line,
// and each part has a turn of its own. A worker logs the stores of its workgroups, and then takes
// the log through those turns, while other workers are at the other parts or at the atomics.
#pragma once

#include "interp/exec/calls.h"

enum { MOST_PART_BITS = 3, MOST_LOGGED_WORDS = 16 }; // the latter for one invocation

// One word of a batch's store.
typedef struct logged_store {
    lanes offsets, values;
    char *base;
    uint64_t mask;
    uint64_t part_bits[MOST_PART_BITS]; // for each bit of a part's number, the lanes that have it
} logged_store;

// A zeroed one is empty.
typedef struct store_log {
    logged_store *stores;
    size_t count, room;
    uint32_t part_bits;
} store_log;

// Empties the log, and makes room for so many. Returns false if memory runs out.
bool store_log_begin(store_log *log, size_t most_stores, uint32_t part_bits);
void store_log_free(store_log *log);

// A store of whole words to a binding's first buffer. A machine without a log makes it at once.
call_function store_log_add;

void store_log_apply(const store_log *log, uint32_t part);
