// The ledger of a command's accesses to buffers and images, which all threads write at once.
//
// Accesses can race only if they are of different parties. A party is an invocation, or a workgroup
// if its barriers can order such accesses. For each word and each kind of access, the ledger keeps
// the first access by the order of invocations, and the first of any other party. That comes out
// the same in whatever order they are entered, so the races are read from it afterwards.
#include "base/pages.h"
#include "interp/debug/running.h"

#include <sched.h>
#include <stdlib.h>

enum { PAGE_WORDS = 256, SLAB_BYTES = 64 << 10, CHUNK_BYTES = 128 * SLAB_BYTES };

// Who made an access, and then at which site, inverted: the greater comes first, and 0 is none.
typedef uint64_t stamp;
// A read of what its invocation may have written lacks this bit, and so comes after all that have
// it.
static const stamp FRESH = (stamp)1 << 63;

// A row has a stamp for each word of a page. The first two are for each kind of access.
enum {
    ROW_FIRST,
    ROW_SECOND = ROW_FIRST + ACCESS_KINDS,
    ROW_RIVAL = ROW_SECOND + ACCESS_KINDS, // the first write of another value than the first's
    ROW_COUNT
};

typedef struct page {
    _Atomic(stamp *) rows[ROW_COUNT]; // NULL while all are 0
    uint32_t *values;                 // of the first writes
    uint32_t crowded_words;           // that two parties have read
    bool may_have_race;
    atomic_bool is_locked; // only the rows of seconds are read without the lock
} page;

typedef struct page_entry {
    _Atomic(page *) page;
    _Atomic stamp crowded; // if not 0, two reads of every word come no later than this
} page_entry;

// Narrow accesses have regions of their own, so that neighbours in a word do not seem to race.
typedef struct ledger_region {
    struct ledger_region *next;
    debug_command *command;
    const probed_program *program;
    accessed_memory memory;
    uint32_t unit, site_bits, page_count;
    bool parties_are_groups;
    atomic_bool has_pages, may_have_race;
    _Atomic(const element_map *) elements;
    char padding[CACHE_LINE]; // all threads read what is above, and change what is below
    atomic_uint first_written, written_end; // pages
    page_entry pages[];
} region;

// Memory

typedef struct ledger_chunk {
    struct ledger_chunk *next;
    char *bytes;
    void *allocation;
} chunk;

void ledger_free(ledger *book) {
    for (chunk *freed; (freed = book->chunks); free(freed)) {
        book->chunks = freed->next;
        free(freed->allocation);
    }
}

// Under the session's lock.
static char *take_slab(ledger *book) {
    if (!book->open_chunk || book->used_bytes == CHUNK_BYTES) {
        chunk **link = book->open_chunk ? &book->open_chunk->next : &book->chunks;
        chunk *next = *link ? *link : (*link = calloc(1, sizeof **link));
        if (!next ||
            !(next->bytes || (next->bytes = pages_allocate(CHUNK_BYTES, &next->allocation))))
            return NULL;
        book->open_chunk = next;
        book->used_bytes = 0;
    }
    book->used_bytes += SLAB_BYTES;
    return book->open_chunk->bytes + book->used_bytes - SLAB_BYTES;
}

void *ledger_allocate(debug_worker *worker, size_t size) {
    size = round_up(size, CACHE_LINE);
    debug_session *session = worker->session;
    if (worker->slab_room < size) {
        pthread_mutex_lock(&session->lock);
        worker->slab = take_slab(&session->accesses);
        pthread_mutex_unlock(&session->lock);
        worker->slab_room = worker->slab ? SLAB_BYTES : 0;
    }
    if (!worker->slab) {
        session->is_short_of_memory = true;
        return NULL;
    }
    worker->slab_room -= size;
    return memset(worker->slab + SLAB_BYTES - worker->slab_room - size, 0, size);
}

static region *known_region(region *known, const access_list *list) {
    const probe *site = list->event.site;
    while (known &&
           (known->memory.bytes != list->memory.bytes || known->memory.size != list->memory.size ||
            known->unit != site->bytes || known->program != site->owner))
        known = known->next;
    return known;
}

static region *add_region(debug_session *session, const access_list *list) {
    const probe *site = list->event.site;
    uint32_t page_count = list->memory.size / site->bytes / PAGE_WORDS + 1;
    pthread_mutex_lock(&session->lock);
    region *others = session->accesses.regions, *added = known_region(others, list);
    if (!added && (added = calloc(1, sizeof *added + page_count * sizeof *added->pages))) {
        *added = (region){others,
                          list->command,
                          site->owner,
                          list->memory,
                          site->bytes,
                          race_bit_width(site->owner->access_sites.count),
                          page_count,
                          parties_are_groups(site->owner),
                          .first_written = page_count};
        session->accesses.regions = added;
    }
    pthread_mutex_unlock(&session->lock);
    if (!added)
        session->is_short_of_memory = true;
    return added;
}

region *ledger_region_of(debug_worker *worker, const access_list *list) {
    region *known = known_region(worker->session->accesses.regions, list);
    return known ? known : add_region(worker->session, list);
}

static void note_written(region *within, uint32_t number) {
    for (unsigned seen = within->first_written; number < seen;)
        atomic_compare_exchange_weak(&within->first_written, &seen, number);
    for (unsigned seen = within->written_end; number >= seen;)
        atomic_compare_exchange_weak(&within->written_end, &seen, number + 1);
}

static uint32_t page_of_byte(const region *within, uint64_t byte) {
    return (uint32_t)MIN(byte >> __builtin_ctz(within->unit * PAGE_WORDS), within->page_count - 1);
}

bool ledger_may_be_written(const region *within, uint64_t low, uint64_t high) {
    return page_of_byte(within, high) >= within->first_written &&
           page_of_byte(within, low) < within->written_end;
}

bool ledger_may_have_entries(const region *within, uint64_t low, uint64_t high) {
    const uint32_t last = page_of_byte(within, high);
    for (uint32_t number = page_of_byte(within, low); within->has_pages && number <= last; number++)
        if (within->pages[number].page)
            return true;
    return false;
}

void ledger_expect_writes(region *within, uint64_t low, uint64_t high) {
    note_written(within, page_of_byte(within, low));
    note_written(within, page_of_byte(within, high));
}

void ledger_offer_elements(region *within, const element_map *elements) {
    atomic_compare_exchange_strong(&within->elements, &(const element_map *){NULL}, elements);
}

const element_map *ledger_elements(const region *within) {
    return within->elements;
}

static page *lock_page(debug_worker *worker, region *within, uint32_t number) {
    page *known = within->pages[number].page;
    if (!known) {
        page *added = ledger_allocate(worker, sizeof *added);
        if (!added)
            return NULL;
        if (atomic_compare_exchange_strong(&within->pages[number].page, &known, added))
            known = added;
        if (!within->has_pages) {
            within->has_pages = true;
            worker->session->accesses.has_entries = true;
        }
    }
    // It is held briefly, and a mutex would double the cost of scattered accesses.
    while (atomic_exchange_explicit(&known->is_locked, true, memory_order_acquire))
        sched_yield();
    return known;
}

static void unlock_page(page *locked) {
    atomic_store_explicit(&locked->is_locked, false, memory_order_release);
}

// Stamps

static inline stamp stamp_of(const region *within, const probe *site, uint64_t who) {
    return ~(who << within->site_bits | site->access_number) | FRESH;
}

static inline stamp stamp_of_lane(const region *within, const access_list *list, uint32_t lane) {
    return stamp_of(within, list->event.site, list->event.whos[lane]) ^
           list->rereaders >> lane << 63;
}

static racer racer_of(const region *within, stamp access) {
    return (racer){within->program->access_sites.items[~access & low_bits(within->site_bits)],
                   ~(access | FRESH) >> within->site_bits};
}

static bool is_one_group(const region *within, stamp a, stamp b) {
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

// Under the page's lock, as is the next.
static inline stamp *row_to_change(debug_worker *worker, page *of, uint32_t row) {
    stamp *stamps = atomic_load_explicit(&of->rows[row], memory_order_relaxed);
    if (UNLIKELY(!stamps)) {
        stamps = ledger_allocate(worker, PAGE_WORDS * sizeof *stamps);
        atomic_store_explicit(&of->rows[row], stamps, memory_order_release);
    }
    return stamps;
}

static inline void keep_first(debug_worker *worker, page *of, uint32_t row, uint32_t word,
                              stamp access) {
    stamp *stamps = row_to_change(worker, of, row);
    if (stamps && access > stamps[word])
        __atomic_store_n(&stamps[word], access, __ATOMIC_RELAXED);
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

// Invocations that all write one value and then read it get that, whoever comes first. A fresh
// read is not such a one, unless a barrier may have put it after its workgroup's write.
static bool readers_wrote_too(const region *within, const page *of, uint32_t word) {
    for (uint32_t row = ROW_FIRST; row < ROW_RIVAL; row += ACCESS_KINDS) {
        stamp read = stamp_in(of, row + READS, word), write = stamp_in(of, row + WRITES, word);
        if (!read || (read & FRESH && !within->parties_are_groups) || write < (read | FRESH) ||
            !is_one_party(within, read, write))
            return false;
    }
    return !stamp_in(of, ROW_RIVAL, word);
}

// The finding is at the later of the two in the shader.
static void sight_pair(debug_worker *worker, const region *within, uint32_t at, stamp_pair pair) {
    if (!pair.a || !pair.b)
        return;
    racer later = racer_of(within, MIN(pair.a | FRESH, pair.b | FRESH)),
          earlier = racer_of(within, MAX(pair.a | FRESH, pair.b | FRESH));
    bool swaps = later.site->number < earlier.site->number;
    race_sight(worker, &(race){within->command, within->memory, at * within->unit, UINT32_MAX,
                               swaps ? earlier : later, swaps ? later : earlier});
}

static void sight_races(debug_worker *worker, const region *within, const page *of, uint32_t at) {
    uint32_t word = at % PAGE_WORDS;
    sight_pair(worker, within, at, race_of_writes(within, of, word));
    for (uint32_t kind = 0; kind < ACCESS_KINDS; kind++) {
        for (uint64_t left = race_opponents(kind) & ~low_bits(kind + 1); left;) {
            access_kind other = take_lowest(&left);
            if (kind != READS || other != WRITES || !readers_wrote_too(within, of, word))
                sight_pair(worker, within, at, race_of_kinds(within, of, word, kind, other));
        }
    }
}

void ledger_settle(debug_session *session) {
    ledger *book = &session->accesses;
    if (!book->regions)
        return;
    postponed_settle(session);
    for (region *within; (within = book->regions); free(within)) {
        book->regions = within->next;
        debug_worker *worker = within->may_have_race ? debug_own_worker(session) : NULL;
        for (uint32_t number = 0; worker && number < within->page_count; number++) {
            const page *of = within->pages[number].page;
            for (uint32_t word = 0; of && of->may_have_race && word < PAGE_WORDS; word++)
                sight_races(worker, within, of, number * PAGE_WORDS + word);
        }
    }
    book->open_chunk = NULL;
    book->has_entries = false;
    for (debug_worker *worker = session->workers; worker; worker = worker->next)
        worker->slab_room = 0;
}

// Entering accesses

static page *open_page(debug_worker *worker, region *within, uint32_t number, access_kind kind) {
    page *of = lock_page(worker, within, number);
    if (!of || of->rows[ROW_FIRST + kind])
        return of;
    if (kind == WRITES || kind == WRITES_ATOMICALLY)
        note_written(within, number);
    if (kind == WRITES)
        of->values = ledger_allocate(worker, PAGE_WORDS * sizeof *of->values);
    if ((kind != WRITES || of->values) && row_to_change(worker, of, ROW_FIRST + kind))
        return of;
    unlock_page(of);
    return NULL;
}

static void suspect(region *within, page *of, stamp_pair pair) {
    if (pair.a && pair.b && !of->may_have_race)
        within->may_have_race = of->may_have_race = true;
}

// For a word that has had an access of this kind.
static void join(debug_worker *worker, region *within, page *of, uint32_t word, access_kind kind,
                 stamp own, uint32_t value) {
    stamp *first = &of->rows[ROW_FIRST + kind][word], later = MIN(*first, own);
    if (!is_one_party(within, *first, own)) {
        of->crowded_words += kind == READS && !stamp_in(of, ROW_SECOND + READS, word);
        keep_first(worker, of, ROW_SECOND + kind, word, later);
    }
    if (kind == WRITES && value != of->values[word])
        keep_first(worker, of, ROW_RIVAL, word, later);
    if (kind == WRITES && own > *first)
        of->values[word] = value;
    *first = MAX(*first, own);
    if (kind == WRITES)
        suspect(within, of, race_of_writes(within, of, word));
}

static void note_crowded(page_entry *entry) {
    stamp latest = UINT64_MAX;
    for (uint32_t word = 0; word < PAGE_WORDS; word++)
        latest = MIN(latest, stamp_in(entry->page, ROW_SECOND + READS, word));
    entry->crowded = latest;
}

// Words of one page that a list touches.
typedef struct visits {
    uint32_t count, later; // the latter is which of each lane's words
    uint8_t words[BATCH_LANES], lanes[BATCH_LANES];
} visits;

ALWAYS_INLINE void enter_visits(debug_worker *worker, region *within, uint32_t number,
                                const access_list *list, const visits *made, access_kind kind) {
    page *of = open_page(worker, within, number, kind);
    if (!of)
        return;
    stamp *firsts = of->rows[ROW_FIRST + kind];
    uint32_t *values = of->values;
    const uint64_t *whos = list->event.whos, rereaders = list->rereaders;
    const uint32_t count = made->count, site_bits = within->site_bits;
    const stamp site = stamp_of(within, list->event.site, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t word = made->words[i], lane = made->lanes[i],
                 value = kind == WRITES ? list->values[made->later][lane] : 0;
        stamp own = (site ^ whos[lane] << site_bits) | FRESH;
        if (kind == READS)
            own ^= rereaders >> lane << 63;
        if (firsts[word]) {
            join(worker, within, of, word, kind, own, value);
            continue;
        }
        firsts[word] = own;
        if (kind == WRITES)
            values[word] = value;
    }
    for (uint64_t left = race_opponents(kind) & ~(1u << kind); left;) {
        access_kind other = take_lowest(&left);
        const stamp *others = of->rows[ROW_FIRST + other];
        bool is_shared = of->rows[ROW_SECOND + other] || of->rows[ROW_SECOND + kind];
        for (uint32_t i = 0; others && i < count; i++) {
            uint32_t word = made->words[i];
            if (others[word] &&
                (is_shared || ((others[word] ^ firsts[word]) & ~FRESH) >> site_bits))
                suspect(within, of, race_of_kinds(within, of, word, kind, other));
        }
    }
    if (of->crowded_words == PAGE_WORDS && !within->pages[number].crowded)
        note_crowded(&within->pages[number]);
    unlock_page(of);
}

// Whether two parties that come before it have done the same. A write may still have a new value.
static inline bool adds_nothing(const region *within, access_kind kind, uint64_t at, stamp own) {
    const page *of =
        atomic_load_explicit(&within->pages[at / PAGE_WORDS].page, memory_order_acquire);
    return kind != WRITES && of && stamp_in(of, ROW_SECOND + kind, at % PAGE_WORDS) >= own;
}

// Of lanes that do just the same, the first, and the first of another party.
static uint64_t first_sharers(const region *within, const access_list *list) {
    uint64_t kept = 0;
    stamp first = 0;
    for (int round = 0; round < 2; round++) {
        stamp best = 0;
        uint64_t best_lane = 0;
        FOR_EACH_LANE (lane, list->event.sharers) {
            stamp own = stamp_of_lane(within, list, lane);
            if (own > best && !(first && is_one_party(within, first, own))) {
                best = own;
                best_lane = (uint64_t)1 << lane;
            }
        }
        kept |= best_lane;
        first = best;
    }
    return kept;
}

static bool is_scattered(const access_list *list) {
    enum { NEAR = 1 << 15 };
    uint32_t first = list->places[__builtin_ctzll(list->mask)],
             last = list->places[63 - __builtin_clzll(list->mask)];
    return last - first + NEAR > 2 * NEAR;
}

// Taking a lock waits for all earlier loads, so the cache misses of scattered lanes would not
// overlap.
static void prefetch_words(const region *within, const access_list *list, access_kind kind) {
    const uint32_t shift = (uint32_t)__builtin_ctz(within->unit);
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t at = ((uint64_t)list->event.site->offset + list->places[lane]) >> shift;
        const page *of =
            at / PAGE_WORDS < within->page_count ? within->pages[at / PAGE_WORDS].page : NULL;
        const stamp *firsts = of ? of->rows[ROW_FIRST + kind] : NULL;
        if (!firsts)
            continue;
        __builtin_prefetch(&of->is_locked, 1);
        __builtin_prefetch(&firsts[at % PAGE_WORDS], 1);
        const stamp *seconds = of->rows[ROW_SECOND + kind];
        if (seconds)
            __builtin_prefetch(&seconds[at % PAGE_WORDS]);
        if (kind == WRITES)
            __builtin_prefetch(&of->values[at % PAGE_WORDS], 1);
    }
}

// Neighbouring lanes mostly touch one page, and then take its lock once.
ALWAYS_INLINE void enter_lanes(debug_worker *worker, region *within, const access_list *list,
                               access_kind kind) {
    const probe *site = list->event.site;
    const uint32_t shift = (uint32_t)__builtin_ctz(within->unit);
    const uint64_t count = within->memory.size >> shift;
    if (is_scattered(list))
        prefetch_words(within, list, kind);
    for (uint64_t word = 0; word <= site->later_words; word++) {
        const uint64_t offset = site->offset + (word << shift);
        for (uint64_t left = list->mask; left;) {
            uint32_t lane = (uint32_t)__builtin_ctzll(left), taken = 0;
            const uint64_t first = (offset + list->places[lane]) >> shift,
                           start = first - first % PAGE_WORDS;
            if (first >= count ||
                adds_nothing(within, kind, first, stamp_of_lane(within, list, lane))) {
                left &= left - 1;
                continue;
            }
            visits made;
            for (const uint64_t room = MIN(count - start, PAGE_WORDS); left; left &= left - 1) {
                lane = (uint32_t)__builtin_ctzll(left);
                uint64_t at = ((offset + list->places[lane]) >> shift) - start;
                if (at >= room)
                    break;
                made.words[taken] = (uint8_t)at;
                made.lanes[taken++] = (uint8_t)lane;
            }
            made.count = taken;
            made.later = (uint32_t)word;
            enter_visits(worker, within, (uint32_t)(first / PAGE_WORDS), list, &made, kind);
        }
    }
}

// A loop mostly reads what many invocations have read before, so this is worth a pass of its own.
static bool reads_nothing_new(const region *within, const access_list *list) {
    const probe *site = list->event.site;
    const bool all_reread = list->rereaders == (list->mask | list->event.sharers);
    const stamp earliest = stamp_of(within, site, list->least_who) ^ (all_reread ? FRESH : 0);
    const uint32_t shift = (uint32_t)__builtin_ctz(within->unit);
    const uint64_t count = within->memory.size >> shift;
    for (uint64_t word = 0; word <= site->later_words; word++) {
        const uint64_t offset = site->offset + (word << shift);
        FOR_EACH_LANE (lane, list->mask) {
            uint64_t at = (offset + list->places[lane]) >> shift;
            if (at < count &&
                UNLIKELY(atomic_load_explicit(&within->pages[at / PAGE_WORDS].crowded,
                                              memory_order_relaxed) < earliest) &&
                !adds_nothing(within, READS, at, earliest))
                return false;
        }
    }
    return true;
}

static void enter_list(debug_worker *worker, region *within, const access_list *list) {
    access_kind kind = list->event.site->access;
    if (kind == READS)
        enter_lanes(worker, within, list, READS);
    else if (kind == WRITES)
        enter_lanes(worker, within, list, WRITES);
    else
        enter_lanes(worker, within, list, kind);
}

void ledger_add(debug_worker *worker, region *within, access_list *list) {
    access_kind kind = list->event.site->access;
    if (kind == READS && reads_nothing_new(within, list))
        return;
    if (!list->event.sharers) {
        enter_list(worker, within, list);
        return;
    }
    const uint64_t listed = list->mask;
    list->mask = first_sharers(within, list);
    enter_list(worker, within, list);
    list->mask = listed;
}
