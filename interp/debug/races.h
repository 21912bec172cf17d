// Races: accesses of two invocations to one word or texel, of which one writes, with nothing to
// order them.
//
//   accesses.c      lists what a batch touches
//   races.c         names invocations, and tells of a race
//   phase_ledger.c  finds those within a workgroup, between two barriers, on its thread
//   ledger/         finds those on buffers and images that no barrier could order, on all threads
#pragma once

#include "interp/debug/probe.h"

#include <stdatomic.h>

struct debug_command;
struct debug_session;
struct debug_worker;

// One run of a probe.
typedef struct access_event {
    const probe *site;
    const uint64_t *whos; // its batch's, which last until the workgroup ends
    uint64_t sharers;     // if several lanes do just the same, these; the first then stands for all
} access_event;

// An image counts as having a byte for each texel.
typedef struct accessed_memory {
    const void *bytes;
    uint32_t size, width, height;
} accessed_memory;

typedef struct access_list {
    access_event event;
    struct debug_command *command;
    uint32_t sequence;
    uint64_t mask, least_who;
    uint64_t rereaders; // lanes that may be reading what they have written
    bool is_mark;       // all lanes write one word, with one value
    accessed_memory memory;
    const uint32_t *places;                    // for each lane: in bytes, from the probe's offset
    const uint32_t *values[MOST_STORED_WORDS]; // only of a write
} access_list;

// For those of a list's places and values that no register holds.
typedef struct list_room {
    lanes places, values[MOST_STORED_WORDS];
} list_room;

static inline uint32_t stored_words(const probe *site) {
    return site->access == WRITES ? 1 + site->later_words : 0;
}

// races.c
who_layout race_layout(const struct debug_command *command, shale_stage stage);
void race_learn_whos(probed_batch *batch, shale_stage stage);
shale_invocation race_invocation(const struct debug_command *command, shale_stage stage,
                                 uint64_t who);

static inline uint32_t race_bit_width(uint64_t number) {
    return 64 - (uint32_t)__builtin_clzll(number | 1);
}

// A bit for each kind of access that this kind races with.
static inline uint32_t race_opponents(access_kind kind) {
    static const uint8_t opponents[ACCESS_KINDS] = {
        [READS] = 1 << WRITES | 1 << WRITES_ATOMICALLY,
        [WRITES] = (1 << ACCESS_KINDS) - 1,
        [READS_ATOMICALLY] = 1 << WRITES,
        [WRITES_ATOMICALLY] = 1 << READS | 1 << WRITES,
    };
    return opponents[kind];
}

typedef struct racer {
    const probe *site;
    uint64_t who;
} racer;

typedef struct race {
    struct debug_command *command;
    accessed_memory memory;
    uint32_t place, sequence;
    racer own, other; // the finding is at the first
} race;

void race_sight(struct debug_worker *worker, const race *found);
// `words` are those of the sighting.
const char *race_message(arena *memory, const probe *site, const probe *other,
                         const uint32_t *words);

// phase_ledger.c. A zeroed one is empty. It keeps its memory when it forgets.
typedef struct phase_ledger {
    access_event *events;
    uint32_t forgotten, event_count, event_room;
    uint32_t first_of_batch; // of the events since the last of another batch
    const uint64_t *whos_of_batch;
    struct phase_history *histories;
    uint32_t history_count, history_room;
} phase_ledger;

void phase_ledger_forget(phase_ledger *book);
void phase_ledger_free(phase_ledger *book);
// Sights any races.
void phase_ledger_add(phase_ledger *book, const probed_batch *batch, const access_list *list);

// Its barriers can order a workgroup's accesses to buffers and images.
static inline bool parties_are_groups(const probed_program *probed) {
    return barriers_order_buffers(probed) || probed->has_subgroup_barrier;
}

// ledger/. It holds the accesses of one command. A zeroed one is empty.
typedef struct ledger {
    _Atomic(struct ledger_region *) regions;
    struct ledger_chunk *chunks, *open_chunk; // its memory, which it keeps for the next command
    atomic_bool is_used, has_entries;         // the former by claims too
    atomic_size_t taken_bytes;
    size_t used_bytes; // of the open chunk
} ledger;

void ledger_add(const probed_batch *batch, const access_list *list);
// Sights any races, and empties it. No shader may be running.
void ledger_settle(struct debug_session *session);
void ledger_free(ledger *book);
