// When a command has ended, enters those of its postponed accesses that could race after all.
//
// All threads end a step before any begins the next, which goes by what that has entered.
#include "interp/debug/ledger/runs.h"

static void close_all(debug_worker *worker) {
    for (uint32_t slot = 0; slot < SLOTS; slot++)
        postponed_close(worker, &worker->postponed->slots[slot].open);
}

static void enter_reads(debug_worker *worker) {
    const site_slot *slots = worker->postponed->slots;
    for (const site_slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->read_region &&
            !ledger_may_be_written(slot->read_region, slot->read_range.low, slot->read_range.high))
            continue;
        for (const access_run *run = slot->reads; run; run = run->next)
            if (run_is_near_writes(run))
                postponed_enter(worker, run);
    }
}

static void claim_mark(debug_worker *worker, access_run *run) {
    recalled again;
    run_recall(run, 0, &again);
    run_recall_whos(run, again.list.mask, again.whos);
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
        if (run_is_near_others(left))
            end = &(*end = left)->next;
    *end = NULL;
}

static void enter_owned(debug_worker *worker) {
    for (const access_run *run = worker->postponed->owned; run; run = run->next)
        postponed_enter(worker, run);
}

static void enter_contested(debug_worker *worker, const access_run *run) {
    recalled again;
    run_recall(run, 0, &again);
    if (!(again.list.mask = claims_contested(run->within, &again.list, again.room.values)))
        return;
    run_recall_whos(run, again.list.mask, again.whos);
    for (uint32_t word = 0; word < stored_words(run->site); word++)
        again.list.values[word] = again.room.values[word].u32;
    ledger_enter(worker, run->within, &again.list);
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
