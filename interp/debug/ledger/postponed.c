// Accesses that are kept from the ledger for as long as they cannot race: reads, while nothing near
// them is written; those of an invocation's own element, while no other comes near it; and
// scattered ones whose claims stand. Marks, which all write one value, need no claims while their
// memory has no other use.
//
// The ledger takes accesses in any order, and most are of these sorts. So a thread only notes
// where they began and how they moved on, which takes no time for each lane. When it enters them,
// or whether it runs out of room for them, changes no finding.
#include "interp/debug/ledger/runs.h"

// After a site's run could not wait, so many calls with other patterns skip the attempt.
enum { RESTING_CALLS = 32 };
// A thread can always take the first for its notes, and more while the ledger is under the second.
enum { OWN_BYTES = 16 << 20, COMMON_BYTES = 128 << 20 };

typedef enum waiting_place { NOWHERE, AMONG_OWNED, AMONG_READS } waiting_place;

static waiting_place place_to_wait(const access_run *run) {
    if (run_is_owned(run, run->within->elements))
        return run_is_near_others(run) ? NOWHERE : AMONG_OWNED;
    return run->site->access == WRITES || run_is_near_writes(run) ? NOWHERE : AMONG_READS;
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
// a part of it, so their runs are free unless a loop repeats them. Returns false if there is no
// room.
static bool keep_run(debug_worker *worker, access_run **list, const access_run *run,
                     const uint32_t *const *values) {
    const uint32_t words = values ? stored_words(run->site) : 0;
    const size_t size = sizeof *run + words * sizeof(lanes);
    bool is_free = list == &worker->postponed->owned && !run->site->is_in_loop;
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
    const byte_range own = run_range(run), others = slot->reads ? slot->read_range : own;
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

void postponed_enter(debug_worker *worker, const access_run *run) {
    recalled again;
    run_recall_whos(run, UINT64_MAX, again.whos);
    for (uint32_t turn = 0; turn < run->count; turn++) {
        run_recall(run, turn, &again);
        for (uint32_t word = 0; word < stored_words(run->site); word++)
            again.list.values[word] = values_of(run, word);
        if (run->site->access == WRITES ||
            (again.list.mask = claim_turn(worker, run, turn, &again.list)))
            ledger_enter(worker, run->within, &again.list);
    }
}

void postponed_close(debug_worker *worker, access_run *run) {
    if (run->count && !put_aside(worker, run, NULL))
        postponed_enter(worker, run);
    run->count = 0;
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
                        .count = 1};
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
    bool fits = run_is_owned(run, &guess);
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
         is_same_batch = slot->serial == batch->who_serial;
    if (is_alike && is_same_batch && site->access == READS && run->within == within &&
        extend_run(run, list))
        return true;
    postponed_close(batch->worker, run);
    if (!is_alike && slot->rest) {
        slot->rest--;
        return false;
    }
    if (!describe(batch, within, list, is_alike ? run->pattern : NULL, run))
        return false;
    slot->serial = batch->who_serial;
    bool waits = begin_run(batch->worker, list, run);
    slot->rest = waits ? 0 : RESTING_CALLS;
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
    const byte_range range = run_range(&run);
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
