// Enters accesses in the ledger, under the locks of its pages.
#include "interp/debug/ledger/ledger.h"

#include <sched.h>

static page *lock_page(debug_worker *worker, region *within, uint32_t number) {
    page *known = within->pages[number].page;
    if (!known) {
        page *added = ledger_allocate(worker, sizeof *added);
        if (!added)
            return NULL;
        if (atomic_compare_exchange_strong(&within->pages[number].page, &known, added))
            known = added;
        ledger_note_use(worker, within);
        if (!worker->session->accesses.has_entries)
            worker->session->accesses.has_entries = true;
    }
    // It is held briefly, and a mutex would double the cost of scattered accesses.
    while (atomic_exchange_explicit(&known->is_locked, true, memory_order_acquire))
        sched_yield();
    return known;
}

static void unlock_page(page *locked) {
    atomic_store_explicit(&locked->is_locked, false, memory_order_release);
}

static inline stamp stamp_of(const region *within, const probe *site, uint64_t who) {
    return ~(who << within->site_bits | site->access_number) | FRESH;
}

static inline stamp stamp_of_lane(const region *within, const access_list *list, uint32_t lane) {
    return stamp_of(within, list->event.site, list->event.whos[lane]) ^
           list->rereaders >> lane << 63;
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

static page *open_page(debug_worker *worker, region *within, uint32_t number, access_kind kind) {
    page *of = lock_page(worker, within, number);
    if (!of || of->rows[ROW_FIRST + kind])
        return of;
    if (kind == WRITES || kind == WRITES_ATOMICALLY)
        ledger_note_written(within, number);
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
    __atomic_store_n(first, MAX(*first, own), __ATOMIC_RELAXED);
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
        __atomic_store_n(&firsts[word], own, __ATOMIC_RELAXED);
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
    const word_finder finder = words_of_site(within, list->event.site, 0);
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t at = word_at(finder, list->places[lane]);
        const page *of =
            at / PAGE_WORDS < within->page_count ? within->pages[at / PAGE_WORDS].page : NULL;
        if (!of)
            continue;
        __builtin_prefetch(&of->is_locked, 1);
        const uint32_t kinds = race_opponents(kind) | 1u << kind;
        for (uint64_t rows = kinds << ROW_FIRST | 1u << (ROW_SECOND + kind); rows;) {
            const stamp *stamps = of->rows[take_lowest(&rows)];
            if (stamps)
                __builtin_prefetch(&stamps[at % PAGE_WORDS]);
        }
        if (kind == WRITES && of->rows[ROW_FIRST + WRITES])
            __builtin_prefetch(&of->values[at % PAGE_WORDS], 1);
    }
}

// Neighbouring lanes mostly touch one page, and then take its lock once.
ALWAYS_INLINE void enter_lanes(debug_worker *worker, region *within, const access_list *list,
                               access_kind kind) {
    const probe *site = list->event.site;
    if (is_scattered(list))
        prefetch_words(within, list, kind);
    for (uint64_t word = 0; word <= site->later_words; word++) {
        const word_finder finder = words_of_site(within, site, word);
        for (uint64_t left = list->mask; left;) {
            uint32_t lane = (uint32_t)__builtin_ctzll(left), taken = 0;
            const uint64_t first = word_at(finder, list->places[lane]),
                           start = first - first % PAGE_WORDS;
            if (first >= finder.count ||
                adds_nothing(within, kind, first, stamp_of_lane(within, list, lane))) {
                left &= left - 1;
                continue;
            }
            visits made;
            for (const uint64_t room = MIN(finder.count - start, PAGE_WORDS); left;
                 left &= left - 1) {
                lane = (uint32_t)__builtin_ctzll(left);
                uint64_t at = word_at(finder, list->places[lane]) - start;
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
    for (uint64_t word = 0; word <= site->later_words; word++) {
        const word_finder finder = words_of_site(within, site, word);
        FOR_EACH_LANE (lane, list->mask) {
            uint64_t at = word_at(finder, list->places[lane]);
            if (at < finder.count &&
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

void ledger_enter(debug_worker *worker, region *within, const access_list *list) {
    if (list->event.site->access == READS && reads_nothing_new(within, list))
        return;
    if (!list->event.sharers) {
        enter_list(worker, within, list);
        return;
    }
    access_list firsts = *list;
    firsts.mask = first_sharers(within, list);
    enter_list(worker, within, &firsts);
}
