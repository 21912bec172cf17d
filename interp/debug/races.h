// Races: accesses of two invocations to one word or texel, of which one writes, with nothing to
// order them.
//
//   accesses.c      lists what a batch touches
//   races.c         names invocations, and tells of a race
//   phase_ledger.c  finds those within a workgroup, between two barriers, on its thread
//   ledger.c        finds those on buffers and images that no barrier could order, on all threads
//   postponed.c     keeps from that ledger what cannot race, as far as is known
//   elements.c      guesses which part of a buffer or image is each invocation's own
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
    accessed_memory memory;
    uint32_t places[BATCH_LANES];                    // in bytes, from the probe's offset
    uint32_t values[MOST_STORED_WORDS][BATCH_LANES]; // only of a write
} access_list;

static inline uint32_t stored_words(const probe *site) {
    return site->access == WRITES ? 1 + site->later_words : 0;
}

// races.c. A "who" is an invocation's name in one number, whose top bits are seldom needed.
typedef struct who_layout {
    uint32_t y, z, primitive; // where each part begins; x is at the bottom
} who_layout;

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
    struct phase_history *histories;
    uint32_t history_count, history_room;
} phase_ledger;

void phase_ledger_forget(phase_ledger *book);
void phase_ledger_free(phase_ledger *book);
// Sights any races.
void phase_ledger_add(phase_ledger *book, struct debug_worker *worker, const access_list *list);

// Its barriers can order a workgroup's accesses to buffers and images.
static inline bool parties_are_groups(const probed_program *probed) {
    return barriers_order_buffers(probed) || probed->has_subgroup_barrier;
}

// elements.c. It gives each invocation of a dispatch `size` bytes in every `period`, which are no
// other's.
typedef struct element_map {
    who_layout whos;
    uint32_t start, size, period;
    uint32_t columns, rows;
} element_map;

// From two neighbours in the list. Returns false if they suggest none.
bool elements_guess(const access_list *list, element_map *guess);
// In the first period.
int64_t element_start(const element_map *elements, uint64_t who);

// ledger.c. It holds the accesses of one command. A zeroed one is empty.
typedef struct ledger {
    _Atomic(struct ledger_region *) regions;
    struct ledger_chunk *chunks, *open_chunk; // its memory, which it keeps for the next command
    atomic_bool has_entries;
    size_t used_bytes; // of the open chunk
} ledger;

// The part for the list's memory. NULL if memory runs out, as it is for the next.
struct ledger_region *ledger_region_of(struct debug_worker *worker, const access_list *list);
// Zeroed, until the ledger is settled.
void *ledger_allocate(struct debug_worker *worker, size_t size);
// It leaves the list as it was.
void ledger_add(struct debug_worker *worker, struct ledger_region *within, access_list *list);
void ledger_expect_writes(struct ledger_region *within, uint64_t low, uint64_t high);
// If not, no byte from `low` to `high` has been written so far, or is expected to be.
bool ledger_may_be_written(const struct ledger_region *within, uint64_t low, uint64_t high);
// If not, no access to those bytes has been entered so far.
bool ledger_may_have_entries(const struct ledger_region *within, uint64_t low, uint64_t high);
// The first map that a region is given stays.
void ledger_offer_elements(struct ledger_region *within, const element_map *elements);
const element_map *ledger_elements(const struct ledger_region *within); // NULL if it has none
// Sights any races, and empties it. No shader may be running.
void ledger_settle(struct debug_session *session);
void ledger_free(ledger *book);

// postponed.c. Returns false if the caller is to enter the read or write.
bool postpone_access(const probed_batch *batch, struct ledger_region *within,
                     const access_list *list);
// Enters those that could race after all, and forgets the rest.
void postponed_settle(struct debug_session *session);
