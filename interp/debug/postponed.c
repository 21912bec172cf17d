// Reads that are kept from the ledger for as long as nothing near them is written.
//
// The ledger takes accesses in any order, and most reads in a loop are of words that the command
// never writes. So a thread only notes where they began and how they moved on, which takes no time
// for each lane. When it enters them, or whether it runs out of room for them, changes no finding.
#include "interp/debug/running.h"

enum { OPEN_RUNS = 128, MOST_RUNS = 1 << 18, MOST_PATTERNS = 1 << 12 }; // for each thread

// The places of some lanes, from that of the first.
typedef struct place_pattern {
    uint32_t steps[BATCH_LANES];
    uint64_t mask;
    int32_t least, greatest;
} place_pattern;

// Reads of one batch at one site, each `stride` bytes after the last.
typedef struct read_run {
    struct read_run *next;
    const probe *site;
    struct ledger_region *within;
    const place_pattern *pattern;
    const uint64_t *who_steps;
    uint64_t least_who, sharers, rereaders;
    uint32_t start, stride, count;
} read_run;

typedef struct postponed_reads {
    read_run open[OPEN_RUNS];         // by site
    uint64_t open_serials[OPEN_RUNS]; // of their batches
    read_run *closed;
    const uint64_t *who_steps; // the latest, and the batch that last had them
    uint64_t who_serial;
    uint32_t run_count, pattern_count;
} postponed_reads;

static bool may_be_raced(const read_run *run) {
    int64_t travel = (int64_t)(int32_t)run->stride * (run->count - 1);
    int64_t low = run->start + MIN(travel, 0) + run->pattern->least,
            high = run->start + MAX(travel, 0) + run->pattern->greatest;
    return low < 0 || high > UINT32_MAX ||
           ledger_may_be_written(run->within, low + run->site->offset,
                                 high + run->site->offset +
                                     run->site->later_words * sizeof(uint32_t));
}

static void enter_run(debug_worker *worker, const read_run *run) {
    uint64_t whos[BATCH_LANES];
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        whos[lane] = run->least_who + run->who_steps[lane];
    access_list list;
    list.event = (access_event){run->site, whos, run->sharers};
    list.least_who = run->least_who;
    list.rereaders = run->rereaders;
    list.mask = run->pattern->mask;
    for (uint32_t i = 0; i < run->count; i++) {
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            list.places[lane] = run->start + i * run->stride + run->pattern->steps[lane];
        ledger_add(worker, run->within, &list);
    }
}

static void close_run(debug_worker *worker, read_run *run) {
    postponed_reads *reads = worker->postponed;
    if (!run->count)
        return;
    read_run *kept = reads->run_count < MOST_RUNS && !may_be_raced(run)
                         ? ledger_allocate(worker, sizeof *kept)
                         : NULL;
    if (kept) {
        run->next = reads->closed;
        *(reads->closed = kept) = *run;
        reads->run_count++;
    } else {
        enter_run(worker, run);
    }
    run->count = 0;
}

void postponed_settle(debug_worker *worker) {
    const postponed_reads *reads = worker->postponed;
    if (!reads)
        return;
    for (const read_run *run = reads->open; run < reads->open + OPEN_RUNS; run++)
        if (run->count && may_be_raced(run))
            enter_run(worker, run);
    for (const read_run *run = reads->closed; run; run = run->next)
        if (may_be_raced(run))
            enter_run(worker, run);
    worker->postponed = NULL;
}

static bool has_pattern(const access_list *list, uint32_t start, const place_pattern *pattern) {
    if (!pattern || pattern->mask != list->mask)
        return false;
    uint32_t differences = 0;
    FOR_EACH_LANE_QUICKLY(lane, list->mask,
                          { differences |= (list->places[lane] - start) ^ pattern->steps[lane]; });
    return !differences;
}

// This and the next give NULL if there are too many.
static const place_pattern *keep_pattern(debug_worker *worker, const access_list *list,
                                         uint32_t start) {
    postponed_reads *reads = worker->postponed;
    place_pattern *kept =
        reads->pattern_count < MOST_PATTERNS ? ledger_allocate(worker, sizeof *kept) : NULL;
    if (!kept)
        return NULL;
    reads->pattern_count++;
    kept->mask = list->mask;
    FOR_EACH_LANE (lane, list->mask) {
        kept->steps[lane] = list->places[lane] - start;
        kept->least = MIN(kept->least, (int32_t)kept->steps[lane]);
        kept->greatest = MAX(kept->greatest, (int32_t)kept->steps[lane]);
    }
    return kept;
}

static const uint64_t *keep_who_steps(debug_worker *worker, const probed_batch *batch) {
    postponed_reads *reads = worker->postponed;
    if (reads->who_serial == batch->who_serial)
        return reads->who_steps;
    uint64_t steps[BATCH_LANES];
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        steps[lane] = batch->whos[lane] - batch->least_who;
    if (!reads->who_steps || memcmp(reads->who_steps, steps, sizeof steps) != 0) {
        uint64_t *kept =
            reads->pattern_count < MOST_PATTERNS ? ledger_allocate(worker, sizeof steps) : NULL;
        reads->pattern_count += kept != NULL;
        reads->who_steps = kept ? memcpy(kept, steps, sizeof steps) : NULL;
    }
    reads->who_serial = batch->who_serial;
    return reads->who_steps;
}

static bool extend_run(read_run *run, const access_list *list, uint32_t start) {
    if (run->count == 1)
        run->stride = start - run->start;
    bool follows = run->count && run->count < INT32_MAX && run->site == list->event.site &&
                   run->sharers == list->event.sharers && run->rereaders == list->rereaders &&
                   start == run->start + run->count * run->stride;
    run->count += follows;
    return follows;
}

bool postpone_read(const probed_batch *batch, struct ledger_region *within,
                   const access_list *list) {
    debug_worker *worker = batch->worker;
    if (!worker->postponed &&
        !(worker->postponed = ledger_allocate(worker, sizeof(postponed_reads))))
        return false;
    postponed_reads *reads = worker->postponed;
    const uint32_t slot = list->event.site->access_number % OPEN_RUNS,
                   start = list->places[__builtin_ctzll(list->mask)];
    read_run *run = &reads->open[slot];
    bool is_alike = has_pattern(list, start, run->pattern);
    if (is_alike && reads->open_serials[slot] == batch->who_serial && run->within == within &&
        extend_run(run, list, start))
        return true;
    close_run(worker, run);
    const place_pattern *pattern = is_alike ? run->pattern : keep_pattern(worker, list, start);
    if (!pattern)
        return false;
    *run = (read_run){NULL,
                      list->event.site,
                      within,
                      pattern,
                      keep_who_steps(worker, batch),
                      batch->least_who,
                      list->event.sharers,
                      list->rereaders,
                      start,
                      0,
                      1};
    reads->open_serials[slot] = batch->who_serial;
    run->count = run->who_steps && !may_be_raced(run);
    return run->count;
}
