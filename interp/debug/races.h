// Races. A ledger remembers, for each word or texel, its last write and a read. An earlier access
// by another invocation is safe only if it is from an earlier phase of the same workgroup.
#pragma once

#include "interp/debug/probe.h"

struct debug_command;
struct debug_worker;

// One run of a probe. `who` is an invocation's name in one number.
typedef struct access_event {
    const probe *site;
    uint64_t first_who;
    const uint64_t *who_steps; // for each lane
    uint64_t sharers; // if several lanes do just the same, these; the first then stands for all
    uint64_t group;
    uint32_t phase;
} access_event;

typedef struct access_list {
    access_event event;
    struct debug_command *command;
    uint32_t sequence;
    uint64_t mask;
    // An image counts as having a byte for each texel.
    const void *memory;
    uint32_t size, width, height;
    uint32_t places[BATCH_LANES]; // in bytes, from the probe's offset
    uint32_t values[BATCH_LANES]; // only of a write
} access_list;

// A zeroed one is empty. It keeps its memory when it forgets.
typedef struct ledger {
    access_event *events;
    uint32_t forgotten, event_count, event_room;
    uint32_t group_start; // the first event of the latest workgroup
    struct history *histories;
    uint32_t history_count, history_room;
} ledger;

void ledger_forget(ledger *book);
void ledger_free(ledger *book);
// Sights any races.
void ledger_add(ledger *book, struct debug_worker *worker, const access_list *list);

uint64_t race_who(const probed_batch *batch, shale_stage stage, uint32_t lane);
void race_who_steps(const probed_batch *batch, shale_stage stage, uint64_t steps[BATCH_LANES]);
// `words` are those of the sighting.
const char *race_message(arena *memory, const probe *site, const probe *other,
                         const uint32_t *words);
