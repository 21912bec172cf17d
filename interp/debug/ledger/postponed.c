// Accesses that are kept from the ledger for as long as they cannot race: reads, while nothing near
// them is written, and those of an invocation's own element, while the ledger has nothing near it.
//
// The ledger takes accesses in any order, and most are of these two sorts. So a thread only notes
// where they began and how they moved on, which takes no time for each lane. When it enters them,
// or whether it runs out of room for them, changes no finding.
#include "interp/debug/ledger/ledger.h"

enum { OPEN_RUNS = 128, MOST_RUNS = 1 << 17, MOST_PATTERNS = 1 << 15 }; // for each thread
enum { REST = 32 };

// The places of some lanes, from that of the first.
typedef struct place_pattern {
    uint32_t steps[BATCH_LANES];
    uint64_t mask;
    int32_t least, greatest;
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
    const void *values;
} access_run;

typedef struct postponed_accesses {
    access_run open[OPEN_RUNS];       // by site
    uint64_t open_serials[OPEN_RUNS]; // of their batches
    uint8_t rests[OPEN_RUNS];         // calls that make no pattern, since the last was of no use
    access_run *reads, *owned;        // closed ones
    const uint64_t *who_steps;        // the latest, and the batch that last had them
    uint64_t who_serial;
    uint32_t run_count, pattern_count;
} postponed_accesses;

typedef struct byte_range {
    int64_t low, high;
} byte_range;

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
    range.low += run->pattern->least;
    range.high += run->pattern->greatest;
    return range.low < run->site->offset || range.high > UINT32_MAX ? (byte_range){0, UINT32_MAX}
                                                                    : range;
}

static bool is_near_writes(const access_run *run) {
    byte_range range = range_of(run);
    return ledger_may_be_written(run->within, range.low, range.high);
}

static bool is_near_entries(const access_run *run) {
    byte_range range = range_of(run);
    return ledger_may_have_entries(run->within, range.low, range.high);
}

static int64_t element_of_lane(const access_run *run, const element_map *elements, uint32_t lane) {
    return element_start(elements, run->least_who + run->who_steps[lane]);
}

static bool steps_fit(const access_run *run, const element_map *elements, int64_t first) {
    FOR_EACH_LANE (lane, run->pattern->mask)
        if (element_of_lane(run, elements, lane) - first != (int32_t)run->pattern->steps[lane])
            return false;
    return true;
}

// Whether each lane keeps within its own elements.
static bool is_owned(const access_run *run, const element_map *elements) {
    if (!elements || run->sharers)
        return false;
    place_pattern *pattern = run->pattern;
    int64_t first = element_of_lane(run, elements, (uint32_t)__builtin_ctzll(pattern->mask));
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

// The list that it can wait in; NULL if there is none.
static access_run **list_for(postponed_accesses *waiting, const access_run *run) {
    if (is_owned(run, run->within->elements))
        return is_near_entries(run) ? NULL : &waiting->owned;
    return run->site->access == WRITES || is_near_writes(run) ? NULL : &waiting->reads;
}

static void enter_run(debug_worker *worker, const access_run *run) {
    uint64_t whos[BATCH_LANES];
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        whos[lane] = run->least_who + run->who_steps[lane];
    access_list list;
    list.event = (access_event){run->site, whos, run->sharers};
    list.least_who = run->least_who;
    list.rereaders = run->rereaders;
    list.mask = run->pattern->mask;
    if (run->values)
        memcpy(list.values, run->values, stored_words(run->site) * sizeof(lanes));
    for (uint32_t i = 0; i < run->count; i++) {
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            list.places[lane] = run->start + i * run->stride + run->pattern->steps[lane];
        ledger_enter(worker, run->within, &list);
    }
}

// Returns false if it cannot wait. `values` are those of a write.
static bool keep_run(debug_worker *worker, const access_run *run, const void *values) {
    postponed_accesses *waiting = worker->postponed;
    access_run **list = list_for(waiting, run);
    // The memory's size limits how many batches own a part of it, so their first runs are free.
    bool is_counted = list == &waiting->reads || run->is_repeat;
    if (!list || (is_counted && waiting->run_count >= MOST_RUNS))
        return false;
    size_t size = sizeof *run + stored_words(run->site) * sizeof(lanes);
    access_run *kept = ledger_allocate(worker, size);
    if (!kept)
        return false;
    *kept = *run;
    kept->values = values ? memcpy(kept + 1, values, size - sizeof *run) : NULL;
    kept->next = *list;
    *list = kept;
    waiting->run_count += is_counted ? size / sizeof *run : 0;
    return true;
}

static void close_run(debug_worker *worker, access_run *run) {
    if (run->count && !keep_run(worker, run, NULL))
        enter_run(worker, run);
    run->count = 0;
}

// Settling

static void close_all(debug_worker *worker) {
    for (uint32_t slot = 0; slot < OPEN_RUNS; slot++)
        close_run(worker, &worker->postponed->open[slot]);
}

static void enter_reads(debug_worker *worker) {
    for (const access_run *run = worker->postponed->reads; run; run = run->next)
        if (is_near_writes(run))
            enter_run(worker, run);
}

static void drop_lone_owned(debug_worker *worker) {
    access_run *left = worker->session->accesses.has_entries ? worker->postponed->owned : NULL,
               **end = &worker->postponed->owned;
    for (; left; left = left->next)
        if (is_near_entries(left))
            end = &(*end = left)->next;
    *end = NULL;
}

static void enter_owned(debug_worker *worker) {
    for (const access_run *run = worker->postponed->owned; run; run = run->next)
        enter_run(worker, run);
    worker->postponed = NULL;
}

void postponed_settle(debug_session *session) {
    static void (*const steps[])(debug_worker *) = {close_all, enter_reads, drop_lone_owned,
                                                    enter_owned};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        for (debug_worker *worker = session->workers; worker; worker = worker->next)
            if (worker->postponed)
                steps[i](worker);
}

// Postponing

static bool has_pattern(const access_list *list, uint32_t start, const place_pattern *pattern) {
    if (!pattern || pattern->mask != list->mask)
        return false;
    uint32_t differences = 0;
    FOR_EACH_LANE_QUICKLY(lane, list->mask,
                          { differences |= (list->places[lane] - start) ^ pattern->steps[lane]; });
    return !differences;
}

// This and the next give NULL if there are too many.
static place_pattern *keep_pattern(debug_worker *worker, const access_list *list, uint32_t start) {
    postponed_accesses *waiting = worker->postponed;
    place_pattern *kept =
        waiting->pattern_count < MOST_PATTERNS ? ledger_allocate(worker, sizeof *kept) : NULL;
    if (!kept)
        return NULL;
    waiting->pattern_count++;
    kept->mask = list->mask;
    FOR_EACH_LANE (lane, list->mask) {
        kept->steps[lane] = list->places[lane] - start;
        kept->least = MIN(kept->least, (int32_t)kept->steps[lane]);
        kept->greatest = MAX(kept->greatest, (int32_t)kept->steps[lane]);
    }
    return kept;
}

static const uint64_t *keep_who_steps(debug_worker *worker, const probed_batch *batch) {
    postponed_accesses *waiting = worker->postponed;
    if (waiting->who_serial == batch->who_serial)
        return waiting->who_steps;
    uint64_t steps[BATCH_LANES];
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        steps[lane] = batch->whos[lane] - batch->least_who;
    if (!waiting->who_steps || memcmp(waiting->who_steps, steps, sizeof steps) != 0) {
        uint64_t *kept =
            waiting->pattern_count < MOST_PATTERNS ? ledger_allocate(worker, sizeof steps) : NULL;
        waiting->pattern_count += kept != NULL;
        waiting->who_steps = kept ? memcpy(kept, steps, sizeof steps) : NULL;
    }
    waiting->who_serial = batch->who_serial;
    return waiting->who_steps;
}

static bool extend_run(access_run *run, const access_list *list, uint32_t start) {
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
    bool waits =
        reads ? list_for(worker->postponed, run) != NULL : keep_run(worker, run, list->values);
    if (waits && !reads)
        expect_period(run);
    run->count = reads && waits;
    return waits;
}

// Returns false if the read or write is to be entered.
static bool postpone(const probed_batch *batch, region *within, const access_list *list) {
    debug_worker *worker = batch->worker;
    const probe *site = list->event.site;
    if (site->access == WRITES &&
        (list->event.sharers || site->owner->stage != SHALE_STAGE_COMPUTE))
        return false;
    if (!worker->postponed &&
        !(worker->postponed = ledger_allocate(worker, sizeof(postponed_accesses))))
        return false;
    postponed_accesses *waiting = worker->postponed;
    const uint32_t slot = site->access_number % OPEN_RUNS,
                   start = list->places[__builtin_ctzll(list->mask)];
    access_run *run = &waiting->open[slot];
    bool is_alike = has_pattern(list, start, run->pattern),
         is_repeat = waiting->open_serials[slot] == batch->who_serial;
    if (is_alike && is_repeat && site->access == READS && run->within == within &&
        extend_run(run, list, start))
        return true;
    close_run(worker, run);
    if (!is_alike && waiting->rests[slot]) {
        waiting->rests[slot]--;
        return false;
    }
    place_pattern *pattern = is_alike ? run->pattern : keep_pattern(worker, list, start);
    const uint64_t *who_steps = pattern ? keep_who_steps(worker, batch) : NULL;
    if (!who_steps)
        return false;
    *run = (access_run){.next = NULL,
                        .site = site,
                        .within = within,
                        .pattern = pattern,
                        .who_steps = who_steps,
                        .least_who = batch->least_who,
                        .sharers = list->event.sharers,
                        .rereaders = list->rereaders,
                        .start = start,
                        .stride = 0,
                        .count = 1,
                        .is_repeat = is_repeat,
                        .values = NULL};
    waiting->open_serials[slot] = batch->who_serial;
    bool waits = begin_run(worker, list, run);
    waiting->rests[slot] = waits ? 0 : REST;
    return waits;
}

void ledger_add(const probed_batch *batch, access_list *list) {
    region *within = ledger_region_of(batch->worker, list);
    if (within && !(list->event.site->access <= WRITES && postpone(batch, within, list)))
        ledger_enter(batch->worker, within, list);
}
