// The ledger of a command's accesses to buffers and images, which all threads write at once.
//
// Accesses can race only if they are of different parties. A party is an invocation, or a workgroup
// if its barriers can order such accesses. For each word and each kind of access, the ledger keeps
// the first access by the order of invocations, and the first of any other party. That comes out
// the same in whatever order they are entered, so the races are read from it afterwards.
//
//   regions.c    its memory, and a region for each buffer or image
//   entries.c    enters accesses
//   verdicts.c   reads the races from it
//   postponed.c  keeps from it what cannot race, as far as is known
//   runs.c       tells what such postponed accesses cover
//   settling.c   enters those that could race after all
//   claims.c     shows that scattered accesses do not race with each other
//   elements.c   guesses which part of a buffer or image is each invocation's own
#pragma once

#include "interp/debug/running.h"

enum { PAGE_WORDS = 256 };

// Who made an access, and then at which site, inverted: the greater comes first, and 0 is none.
typedef uint64_t stamp;
// A read of what its invocation may have written lacks this bit, and so comes after all that have
// it.
#define FRESH ((stamp)1 << 63)

// A row has a stamp for each word of a page. The first two are for each kind of access.
enum {
    ROW_FIRST,
    ROW_SECOND = ROW_FIRST + ACCESS_KINDS,
    ROW_RIVAL = ROW_SECOND + ACCESS_KINDS, // the first write of another value than the first's
    ROW_COUNT
};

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

typedef struct page {
    _Atomic(stamp *) rows[ROW_COUNT]; // NULL while all are 0
    uint32_t *values;                 // of the first writes
    uint32_t crowded_words;           // that two parties have read
    bool may_have_race;
    atomic_bool is_locked; // firsts and seconds are also read without the lock
} page;

typedef struct page_entry {
    _Atomic(page *) page;
    _Atomic stamp crowded; // if not 0, two reads of every word come no later than this
    _Atomic(uint32_t *) claims[WRITES + 1]; // for each word; NULL while there are none
} page_entry;

// Narrow accesses have regions of their own, so that neighbours in a word do not seem to race.
typedef struct ledger_region {
    struct ledger_region *next;
    debug_command *command;
    const probed_program *program;
    accessed_memory memory;
    uint32_t unit, site_bits, page_count;
    bool parties_are_groups;
    atomic_bool is_used, may_have_race; // the former by entries or claims
    atomic_bool has_claimed_reads;
    _Atomic uint64_t mark;                 // 1 + the value of the marks that wait; 0 if none do
    _Atomic(const element_map *) elements; // the first that is offered stays
    char padding[CACHE_LINE]; // all threads read what is above, and change what is below
    atomic_uint first_written, written_end; // pages
    page_entry pages[];
} region;

// regions.c. Each gives NULL if memory runs out.
region *ledger_region_of(debug_worker *worker, const access_list *list);
// What these give lasts until the ledger is settled. Only the second zeroes it.
void *ledger_take(debug_worker *worker, size_t size);
void *ledger_allocate(debug_worker *worker, size_t size);
void ledger_expect_writes(region *within, uint64_t low, uint64_t high);
// If not, no byte from `low` to `high` has been written so far, or is expected to be.
bool ledger_may_be_written(const region *within, uint64_t low, uint64_t high);
// If not, no access to those bytes has been entered or has made a claim so far.
bool ledger_may_be_used(const region *within, uint64_t low, uint64_t high);
void ledger_note_written(region *within, uint32_t page_number);
void ledger_note_use(debug_worker *worker, region *within);
void ledger_empty(debug_session *session);
// Runs tasks of settling: on all threads, if the ledger is large enough to repay that.
void ledger_run(debug_session *session, size_t count, pool_task *task, void *context);

// entries.c
void ledger_enter(debug_worker *worker, region *within, const access_list *list);

// claims.c, for reads and writes. Each returns the lanes that must be entered.
uint64_t claims_stake(debug_worker *worker, region *within, const access_list *list);
// For lanes whose claims stood, once all other accesses are entered. It also gives a write's
// values, which only the claims have kept.
uint64_t claims_contested(const region *within, const access_list *list, lanes *values);

// settling.c. Enters the postponed accesses that could race after all, and forgets the rest.
void postponed_settle(debug_session *session);

// Leads from a lane's place to the number of one of the words that it touches.
typedef struct word_finder {
    uint64_t offset, count; // a number from `count` on is outside the memory
    uint32_t shift;
} word_finder;

static inline word_finder words_of_site(const region *within, const probe *site, uint64_t later) {
    const uint32_t shift = (uint32_t)__builtin_ctz(within->unit);
    return (word_finder){site->offset + (later << shift), within->memory.size >> shift, shift};
}

static inline uint64_t word_at(word_finder finder, uint32_t place) {
    return (finder.offset + place) >> finder.shift;
}

// Stamps

static inline racer racer_of(const region *within, stamp access) {
    return (racer){within->program->access_sites.items[~access & low_bits(within->site_bits)],
                   ~(access | FRESH) >> within->site_bits};
}

static inline bool is_one_group(const region *within, stamp a, stamp b) {
    const probed_program *probed = within->program;
    shale_invocation one = race_invocation(within->command, probed->stage, racer_of(within, a).who),
                     two = race_invocation(within->command, probed->stage, racer_of(within, b).who);
    for (int axis = 0; axis < 3; axis++)
        if (one.id[axis] / probed->group_shape[axis] != two.id[axis] / probed->group_shape[axis])
            return false;
    return one.primitive == two.primitive;
}

static inline bool is_one_party(const region *within, stamp a, stamp b) {
    return !(((a ^ b) & ~FRESH) >> within->site_bits) ||
           (within->parties_are_groups && is_one_group(within, a, b));
}

static inline stamp stamp_in(const page *of, uint32_t row, uint32_t word) {
    const stamp *stamps = atomic_load_explicit(&of->rows[row], memory_order_acquire);
    return stamps ? __atomic_load_n(&stamps[word], __ATOMIC_RELAXED) : 0;
}

// Finding races. Each of these gives two accesses that race, or else at least one 0.

typedef struct stamp_pair {
    stamp a, b;
} stamp_pair;

static inline stamp_pair race_of_kinds(const region *within, const page *of, uint32_t word,
                                       access_kind one, access_kind another) {
    stamp a = stamp_in(of, ROW_FIRST + one, word), b = stamp_in(of, ROW_FIRST + another, word);
    if (!a || !b || !is_one_party(within, a, b))
        return (stamp_pair){a, b};
    stamp other_b = stamp_in(of, ROW_SECOND + another, word);
    return other_b ? (stamp_pair){a, other_b}
                   : (stamp_pair){stamp_in(of, ROW_SECOND + one, word), b};
}

// Writes of one value end the same in any order.
static inline stamp_pair race_of_writes(const region *within, const page *of, uint32_t word) {
    stamp rival = stamp_in(of, ROW_RIVAL, word), first = stamp_in(of, ROW_FIRST + WRITES, word);
    if (!rival || !is_one_party(within, first, rival))
        return (stamp_pair){rival, first};
    // One party wrote two values. Another's is more likely to differ from that of another site.
    stamp second = stamp_in(of, ROW_SECOND + WRITES, word);
    return (stamp_pair){(rival ^ second) & low_bits(within->site_bits) ? rival : first, second};
}
