// A thread's notes of the accesses that it has postponed.
#pragma once

#include "interp/debug/ledger/ledger.h"

enum { SLOTS = 128 };

typedef struct place_pattern {
    place_steps of;
    // Whether these invocations' elements have the same steps.
    const element_map *elements;
    const uint64_t *who_steps;
    bool fits_elements;
} place_pattern;

// Reads of one batch at one site, each `stride` bytes after the last; or one write.
typedef struct access_run {
    struct access_run *next;
    const probe *site;
    region *within;
    place_pattern *pattern;
    const uint64_t *who_steps;
    uint64_t least_who, sharers, rereaders;
    uint32_t start, stride, count;
} access_run;

// Those of a write to its own elements follow its run.
static inline uint32_t *values_of(const access_run *run, size_t word) {
    return (uint32_t *)(run + 1) + word * BATCH_LANES;
}

typedef struct byte_range {
    int64_t low, high;
} byte_range;

// For a site. Those of a large shader take turns.
typedef struct site_slot {
    access_run open;
    uint64_t serial; // of its batch
    uint32_t rest;   // calls that make no pattern, since the last was of no use
    // Closed reads, with bounds that spare most from being looked at again.
    access_run *reads;
    const region *read_region; // NULL if they have several
    byte_range read_range;
} site_slot;

typedef struct postponed_accesses {
    const lane_loops *loops;
    access_run *owned, *claimed, *marks;
    const uint64_t *who_steps; // the latest, and the batch that last had them
    uint64_t who_serial;
    size_t counted_bytes;
    site_slot slots[SLOTS];
} postponed_accesses;

// A run as a list again.
typedef struct recalled {
    access_list list;
    uint64_t whos[BATCH_LANES];
    list_room room;
} recalled;

static inline bool has_only_marks(const region *within) {
    return !within->is_used && !within->elements;
}

// runs.c
byte_range run_range(const access_run *run); // all bytes, if its places wrap
bool run_is_near_writes(const access_run *run);
bool run_is_near_others(const access_run *run);
// Whether each lane keeps within its own elements, which may be NULL.
bool run_is_owned(const access_run *run, const element_map *elements);
// The first leaves out the values, and the whos, which the second gives.
void run_recall(const access_run *run, uint32_t turn, recalled *to);
void run_recall_whos(const access_run *run, uint64_t mask, uint64_t *restrict whos);

// postponed.c
void postponed_enter(debug_worker *worker, const access_run *run);
// Puts an open run aside, or else enters it.
void postponed_close(debug_worker *worker, access_run *run);
