// Accesses that are kept from the ledger for as long as they cannot race: reads, while nothing near
// them is written; those of an invocation's own element, while no other comes near it; and
// scattered ones whose claims stand. Marks, which all write one value, need no claims while their
// memory has no other use.
//
// The ledger takes accesses in any order, and most are of these sorts. So a thread only notes
// where they began and how they moved on, which takes no time for each lane. When it enters them,
// or whether it runs out of room for them, changes no finding.
#include "interp/debug/ledger/ledger.h"

enum { SLOTS = 128, REST = 32 };
// A thread can always take the first for its notes, and more while the ledger is under the second.
enum { OWN_BYTES = 16 << 20, COMMON_BYTES = 128 << 20 };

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
    bool is_repeat; // its batch has had another at this site
} access_run;

// Those of a write to its own elements follow its run.
static uint32_t *values_of(const access_run *run, size_t word) {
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

static byte_range range_of_first_lane(const access_run *run, uint32_t count) {
    const probe *site = run->site;
    int64_t start = (int64_t)run->start + site->offset,
            travel = (int64_t)(int32_t)run->stride * (count - 1);
    return (byte_range){start + MIN(travel, 0), start + MAX(travel, 0) +
                                                    (int64_t)(site->later_words + 1) * site->bytes -
                                                    1};
}

// All bytes, if its places wrap.
static byte_range range_of(const access_run *run) {
    byte_range range = range_of_first_lane(run, run->count);
    range.low += run->pattern->of.least;
    range.high += run->pattern->of.greatest;
    return range.low < run->site->offset || range.high > UINT32_MAX ? (byte_range){0, UINT32_MAX}
                                                                    : range;
}

static bool is_near_writes(const access_run *run) {
    byte_range range = range_of(run);
    return ledger_may_be_written(run->within, range.low, range.high);
}

static bool is_near_others(const access_run *run) {
    byte_range range = range_of(run);
    return ledger_may_be_used(run->within, range.low, range.high);
}

static int64_t element_of_lane(const access_run *run, const element_map *elements, uint32_t lane) {
    return element_start(elements, run->least_who + run->who_steps[lane]);
}

static bool steps_fit(const access_run *run, const element_map *elements, int64_t first) {
    FOR_EACH_LANE (lane, run->pattern->of.mask)
        if (element_of_lane(run, elements, lane) - first != (int32_t)run->pattern->of.steps[lane])
            return false;
    return true;
}

// Whether each lane keeps within its own elements.
static bool is_owned(const access_run *run, const element_map *elements) {
    if (!elements || run->sharers)
        return false;
    place_pattern *pattern = run->pattern;
    int64_t first = element_of_lane(run, elements, (uint32_t)__builtin_ctzll(pattern->of.mask));
    const int32_t period = (int32_t)elements->period;
    byte_range range = range_of_first_lane(run, (int32_t)run->stride % period ? run->count : 1);
    if (range.low < first ||
        (range.low - first) % period + range.high - range.low >= elements->size)
        return false;
    if (pattern->elements != elements || pattern->who_steps != run->who_steps) {
        pattern->elements = elements;
        pattern->who_steps = run->who_steps;
        pattern->fits_elements = steps_fit(run, elements, first);
    }
    return pattern->fits_elements;
}

typedef enum waiting_place { NOWHERE, AMONG_OWNED, AMONG_READS } waiting_place;

static waiting_place place_to_wait(const access_run *run) {
    if (is_owned(run, run->within->elements))
        return is_near_others(run) ? NOWHERE : AMONG_OWNED;
    return run->site->access == WRITES || is_near_writes(run) ? NOWHERE : AMONG_READS;
}

// Notes

static site_slot *slot_of(postponed_accesses *waiting, const probe *site) {
    return &waiting->slots[site->access_number % SLOTS];
}

// Few notes are ever read, so the room for the next is fetched as what need not stay in a cache.
static void *take_note(debug_worker *worker, size_t size) {
    enum { AHEAD = 2048 };
    char *taken = ledger_take(worker, size);
    for (size_t byte = 0; taken && worker->slab_room > AHEAD && byte < size; byte += CACHE_LINE)
        __builtin_prefetch(taken + AHEAD + byte, 0, 0);
    return taken;
}

static bool has_room(const debug_worker *worker) {
    return worker->postponed->counted_bytes < OWN_BYTES ||
           worker->session->accesses.taken_bytes < COMMON_BYTES;
}

// NULL if there is no room.
static void *take_counted(debug_worker *worker, size_t size) {
    if (!has_room(worker))
        return NULL;
    worker->postponed->counted_bytes += size;
    return take_note(worker, size);
}

// `values` are those of a write to its own elements. The memory's size limits how many batches own
// a part of it, so their first runs are free. Returns false if there is no room.
static bool keep_run(debug_worker *worker, access_run **list, const access_run *run,
                     const uint32_t *const *values) {
    const uint32_t words = values ? stored_words(run->site) : 0;
    const size_t size = sizeof *run + words * sizeof(lanes);
    bool is_free = list == &worker->postponed->owned && !run->is_repeat;
    access_run *kept = is_free ? take_note(worker, size) : take_counted(worker, size);
    if (!kept)
        return false;
    *kept = *run;
    for (uint32_t word = 0; word < words; word++)
        worker->postponed->loops->copy(values_of(kept, word), values[word], 1);
    kept->next = *list;
    *list = kept;
    return true;
}

static bool keep_read(debug_worker *worker, const access_run *run) {
    site_slot *slot = slot_of(worker->postponed, run->site);
    const byte_range own = range_of(run), others = slot->reads ? slot->read_range : own;
    slot->read_range = (byte_range){MIN(own.low, others.low), MAX(own.high, others.high)};
    slot->read_region = !slot->reads || slot->read_region == run->within ? run->within : NULL;
    return keep_run(worker, &slot->reads, run, NULL);
}

// Returns false if it cannot wait.
static bool put_aside(debug_worker *worker, const access_run *run, const uint32_t *const *values) {
    switch (place_to_wait(run)) {
    case AMONG_OWNED: return keep_run(worker, &worker->postponed->owned, run, values);
    case AMONG_READS: return keep_read(worker, run);
    default: return false;
    }
}

// Lanes that keep to a few pages are cheap to enter. The names of other stages' invocations are too
// long for the claim of a read.
static bool is_worth_claims(const debug_worker *worker, const region *within,
                            const access_list *list) {
    const probe *site = list->event.site;
    if (!has_room(worker) || (site->access == READS && site->owner->stage != SHALE_STAGE_COMPUTE))
        return false;
    uint64_t leaping =
        worker->postponed->loops->leaps(list->places, PAGE_WORDS * within->unit) & list->mask;
    return 4 * __builtin_popcountll(leaping) > __builtin_popcountll(list->mask);
}

// A run as a list again.
typedef struct recalled {
    access_list list;
    uint64_t whos[BATCH_LANES];
    list_room room;
} recalled;

// All but the values.
static void recall(const access_run *run, uint32_t turn, recalled *to) {
    to->list = (access_list){{run->site, to->whos, run->sharers},
                             .mask = run->pattern->of.mask,
                             run->least_who,
                             run->rereaders,
                             .places = to->room.places.u32};
    const uint32_t *restrict steps = run->pattern->of.steps;
    const uint32_t start = run->start + turn * run->stride;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        to->room.places.u32[lane] = start + steps[lane];
}

static void recall_whos(const access_run *run, uint64_t mask, uint64_t *restrict whos) {
    FOR_EACH_LANE_QUICKLY(lane, mask, { whos[lane] = run->least_who + run->who_steps[lane]; });
}

// For a read that can wait no longer without claims. Returns the lanes that must be entered.
static uint64_t claim_turn(debug_worker *worker, const access_run *run, uint32_t turn,
                           const access_list *list) {
    access_run one = *run;
    one.start += turn * run->stride;
    one.count = 1;
    return is_worth_claims(worker, run->within, list) &&
                   keep_run(worker, &worker->postponed->claimed, &one, NULL)
               ? claims_stake(worker, run->within, list)
               : list->mask;
}

static void enter_run(debug_worker *worker, const access_run *run) {
    recalled again;
    recall_whos(run, UINT64_MAX, again.whos);
    for (uint32_t turn = 0; turn < run->count; turn++) {
        recall(run, turn, &again);
        for (uint32_t word = 0; word < stored_words(run->site); word++)
            again.list.values[word] = values_of(run, word);
        if (run->site->access == WRITES ||
            (again.list.mask = claim_turn(worker, run, turn, &again.list)))
            ledger_enter(worker, run->within, &again.list);
    }
}

static void enter_contested(debug_worker *worker, const access_run *run) {
    recalled again;
    recall(run, 0, &again);
    if (!(again.list.mask = claims_contested(run->within, &again.list, again.room.values)))
        return;
    recall_whos(run, again.list.mask, again.whos);
    for (uint32_t word = 0; word < stored_words(run->site); word++)
        again.list.values[word] = again.room.values[word].u32;
    ledger_enter(worker, run->within, &again.list);
}

static void close_run(debug_worker *worker, access_run *run) {
    if (run->count && !put_aside(worker, run, NULL))
        enter_run(worker, run);
    run->count = 0;
}

// Settling

static void close_all(debug_worker *worker) {
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        close_run(worker, &worker->postponed->slots[slot].open);
}

static void enter_reads(debug_worker *worker) {
    const site_slot *slots = worker->postponed->slots;
    for (const site_slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->read_region &&
            !ledger_may_be_written(slot->read_region, slot->read_range.low, slot->read_range.high))
            continue;
        for (const access_run *run = slot->reads; run; run = run->next)
            if (is_near_writes(run))
                enter_run(worker, run);
    }
}

static bool has_only_marks(const region *within) {
    return !within->is_used && !within->elements;
}

static void claim_mark(debug_worker *worker, access_run *run) {
    recalled again;
    recall(run, 0, &again);
    recall_whos(run, again.list.mask, again.whos);
    worker->postponed->loops->copy(again.room.values[0].u32, &(uint32_t){run->within->mark - 1}, 0);
    again.list.values[0] = again.room.values[0].u32;
    again.list.mask = claims_stake(worker, run->within, &again.list);
    run->pattern->of.mask &= ~again.list.mask;
    run->next = worker->postponed->claimed;
    worker->postponed->claimed = run;
    if (again.list.mask)
        ledger_enter(worker, run->within, &again.list);
}

static void claim_marks(debug_worker *worker) {
    const region *within = worker->session->accesses.regions;
    while (within && (!within->mark || has_only_marks(within)))
        within = within->next;
    for (access_run *run = within ? worker->postponed->marks : NULL, *next; run; run = next) {
        next = run->next;
        if (!has_only_marks(run->within))
            claim_mark(worker, run);
    }
}

static void drop_lone_owned(debug_worker *worker) {
    access_run *left = worker->session->accesses.is_used ? worker->postponed->owned : NULL,
               **end = &worker->postponed->owned;
    for (; left; left = left->next)
        if (is_near_others(left))
            end = &(*end = left)->next;
    *end = NULL;
}

static void enter_owned(debug_worker *worker) {
    for (const access_run *run = worker->postponed->owned; run; run = run->next)
        enter_run(worker, run);
}

// The run itself should be on its way already.
static void prefetch_run(const access_run *run) {
    __builtin_prefetch(run->next);
    for (size_t byte = 0; byte < sizeof(place_steps); byte += CACHE_LINE)
        __builtin_prefetch((const char *)run->pattern + byte);
}

static void enter_claimed(debug_worker *worker) {
    const access_run *run =
        worker->session->accesses.has_entries ? worker->postponed->claimed : NULL;
    for (; run; run = run->next) {
        if (run->next)
            prefetch_run(run->next);
        enter_contested(worker, run);
    }
    worker->postponed = NULL;
}

typedef struct settling {
    debug_worker *workers;
    void (*step)(debug_worker *);
} settling;

// Any thread may stand in for the one that a worker belongs to.
static void take_step(void *context, size_t index, unsigned thread) {
    (void)thread;
    const settling *job = context;
    debug_worker *worker = job->workers;
    while (index--)
        worker = worker->next;
    if (worker->postponed)
        job->step(worker);
}

void postponed_settle(debug_session *session) {
    static void (*const steps[])(debug_worker *) = {close_all,       enter_reads, claim_marks,
                                                    drop_lone_owned, enter_owned, enter_claimed};
    size_t count = 0;
    for (const debug_worker *worker = session->workers; worker; worker = worker->next)
        count++;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        ledger_run(session, count, take_step, &(settling){session->workers, steps[i]});
}

// Postponing

// This and the next give NULL if there is no room.
static place_pattern *keep_pattern(debug_worker *worker, const access_list *list) {
    place_pattern *kept = take_counted(worker, sizeof *kept);
    if (!kept)
        return NULL;
    worker->postponed->loops->find_steps(&kept->of, list->places, list->mask);
    kept->elements = NULL;
    return kept;
}

static const uint64_t *keep_who_steps(const probed_batch *batch) {
    postponed_accesses *waiting = batch->worker->postponed;
    if (waiting->who_serial == batch->who_serial)
        return waiting->who_steps;
    waiting->who_serial = batch->who_serial;
    if (waiting->who_steps &&
        batch->loops->has_who_steps(batch->whos, batch->least_who, waiting->who_steps))
        return waiting->who_steps;
    uint64_t *steps = take_counted(batch->worker, sizeof batch->whos);
    for (uint32_t lane = 0; steps && lane < BATCH_LANES; lane++)
        steps[lane] = batch->whos[lane] - batch->least_who;
    return waiting->who_steps = steps;
}

// `pattern` may be NULL, for a new one. Returns false if there is no room.
static bool describe(const probed_batch *batch, region *within, const access_list *list,
                     place_pattern *pattern, access_run *run) {
    pattern = pattern ? pattern : keep_pattern(batch->worker, list);
    const uint64_t *who_steps = pattern ? keep_who_steps(batch) : NULL;
    if (!who_steps)
        return false;
    *run = (access_run){.next = NULL,
                        .site = list->event.site,
                        .within = within,
                        .pattern = pattern,
                        .who_steps = who_steps,
                        .least_who = batch->least_who,
                        .sharers = list->event.sharers,
                        .rereaders = list->rereaders,
                        .start = list->places[__builtin_ctzll(list->mask)],
                        .stride = 0,
                        .count = 1,
                        .is_repeat = false};
    return true;
}

static bool extend_run(access_run *run, const access_list *list) {
    const uint32_t start = list->places[__builtin_ctzll(list->mask)];
    if (run->count == 1)
        run->stride = start - run->start;
    bool follows = run->count && run->count < INT32_MAX && run->site == list->event.site &&
                   run->sharers == list->event.sharers && run->rereaders == list->rereaders &&
                   start == run->start + run->count * run->stride;
    run->count += follows;
    return follows;
}

static void offer_elements(debug_worker *worker, const access_list *list, const access_run *run) {
    element_map guess;
    if (!elements_guess(list, &guess))
        return;
    bool fits = is_owned(run, &guess);
    run->pattern->elements = NULL;
    element_map *kept = fits ? ledger_allocate(worker, sizeof *kept) : NULL;
    if (kept)
        atomic_compare_exchange_strong(&run->within->elements, &(const element_map *){NULL},
                                       memcpy(kept, &guess, sizeof guess));
}

// Noting all of it at once spares the threads from changing the region with every write.
static void expect_period(const access_run *run) {
    const element_map *elements = run->within->elements;
    uint64_t low = (uint64_t)run->start + run->site->offset;
    low -= (low - elements->start) % elements->period;
    ledger_expect_writes(run->within, low, low + elements->period - 1);
}

// A read stays open, for the next to extend. Returns false if the run cannot wait.
static bool begin_run(debug_worker *worker, const access_list *list, access_run *run) {
    bool reads = run->site->access == READS;
    if (!reads && !run->within->elements)
        offer_elements(worker, list, run);
    bool waits = reads ? place_to_wait(run) != NOWHERE : put_aside(worker, run, list->values);
    if (waits && !reads)
        expect_period(run);
    run->count = reads && waits;
    return waits;
}

// Returns false if the read or write cannot wait as a run.
static bool join_run(const probed_batch *batch, region *within, const access_list *list) {
    const probe *site = list->event.site;
    site_slot *slot = slot_of(batch->worker->postponed, site);
    access_run *run = &slot->open;
    bool is_alike = run->pattern && run->pattern->of.mask == list->mask &&
                    batch->loops->has_steps(&run->pattern->of, list->places),
         is_repeat = slot->serial == batch->who_serial;
    if (is_alike && is_repeat && site->access == READS && run->within == within &&
        extend_run(run, list))
        return true;
    close_run(batch->worker, run);
    if (!is_alike && slot->rest) {
        slot->rest--;
        return false;
    }
    if (!describe(batch, within, list, is_alike ? run->pattern : NULL, run))
        return false;
    run->is_repeat = is_repeat;
    slot->serial = batch->who_serial;
    bool waits = begin_run(batch->worker, list, run);
    slot->rest = waits ? 0 : REST;
    return waits;
}

// Returns false if it cannot wait as one.
static bool keep_mark(const probed_batch *batch, region *within, const access_list *list) {
    if (!list->is_mark || !has_only_marks(within))
        return false;
    const uint64_t own = 1 + (uint64_t)list->values[0][0];
    if (!within->mark)
        atomic_compare_exchange_strong(&within->mark, &(uint64_t){0}, own);
    access_run run;
    if (within->mark != own || !describe(batch, within, list, NULL, &run))
        return false;
    const byte_range range = range_of(&run);
    ledger_expect_writes(within, range.low, range.high);
    return keep_run(batch->worker, &batch->worker->postponed->marks, &run, NULL);
}

static void claim_or_enter(const probed_batch *batch, region *within, const access_list *list) {
    debug_worker *worker = batch->worker;
    access_list part = *list;
    part.mask &= ~claims_stake(worker, within, list);
    access_run run;
    bool waits = part.mask && describe(batch, within, &part, NULL, &run) &&
                 keep_run(worker, &worker->postponed->claimed, &run, NULL);
    if ((part.mask = waits ? list->mask & ~part.mask : list->mask))
        ledger_enter(worker, within, &part);
}

static bool can_postpone(const probed_batch *batch, const access_list *list) {
    debug_worker *worker = batch->worker;
    const access_kind kind = list->event.site->access;
    if (kind > WRITES || (kind == WRITES && list->event.sharers))
        return false;
    if (!worker->postponed &&
        (worker->postponed = ledger_allocate(worker, sizeof *worker->postponed)))
        worker->postponed->loops = batch->loops;
    return worker->postponed != NULL;
}

void ledger_add(const probed_batch *batch, const access_list *list) {
    const probe *site = list->event.site;
    region *within = ledger_region_of(batch->worker, list);
    if (!within)
        return;
    const bool may_wait = can_postpone(batch, list), reads = site->access == READS;
    if (may_wait && (reads || site->owner->stage == SHALE_STAGE_COMPUTE) &&
        join_run(batch, within, list))
        return;
    if (!may_wait || !is_worth_claims(batch->worker, within, list))
        ledger_enter(batch->worker, within, list);
    else if (!keep_mark(batch, within, list))
        claim_or_enter(batch, within, list);
}
