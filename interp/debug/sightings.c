// What threads have seen, until it is settled into findings.
//
// Each thread counts what it sees, and keeps the first by an order of invocations, not of time.
// Settling joins the threads' counts and goes through them in that order, so that findings do not
// depend on how work was shared.
#include "interp/debug/running.h"

#include <stdlib.h>

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

// Invocations can have one name, as the pixels of several instances do. Then the words decide.
static bool is_before(const sighting *known, const shale_invocation *who, uint32_t sequence,
                      const uint32_t *words) {
    int order = debug_compare_invocations(who, &known->invocation);
    order = order ? order : compare_numbers(sequence, known->sequence);
    for (uint32_t i = 0; !order && i < known->key.word_count; i++)
        order = compare_numbers(words[i], known->words[i]);
    return order < 0;
}

static void count(sighting *seen, shale_invocation who, uint32_t sequence, const uint32_t *words,
                  uint64_t times) {
    if (!seen->count || is_before(seen, &who, sequence, words)) {
        seen->invocation = who;
        seen->sequence = sequence;
        for (uint32_t i = 0; i < seen->key.word_count; i++)
            seen->words[i] = words[i];
    }
    seen->count += times;
}

void debug_sight(debug_worker *worker, sighting_key key, shale_invocation who, uint32_t sequence,
                 const uint32_t *words, uint64_t times) {
    sighting *seen = worker->now.latest;
    if (!seen || memcmp(&seen->key, &key, sizeof key) != 0) {
        seen = worker->now.latest = debug_entry(worker, &worker->now.sightings, &key, sizeof key,
                                                sizeof *seen + key.word_count * sizeof *words);
        if (!seen)
            return;
        seen->key = key;
    }
    count(seen, who, sequence, words, times);
}

void probed_sight(const probing *run, uint32_t lane, uint64_t times) {
    const probe *self = run->self;
    uint32_t words[MAX_WITNESS_WORDS];
    debug_sight(run->batch->worker,
                (sighting_key){run->batch->command, self, .from = probed_memory(run, lane),
                               .check = self->check, .word_count = self->shown_words},
                probed_invocation(run, lane), run->batch->reports, probed_words(run, lane, words),
                times);
}

// A probe that never runs stands for the command. Its text tells it from any other.
void debug_report_unwritten(const debug_command *command, const char *text) {
    debug_session *session = command->session;
    debug_worker *worker = debug_own_worker(session);
    const void *const key[] = {command, text};
    probe *stand_in =
        worker ? debug_entry(worker, &worker->now.witnesses, key, sizeof key, sizeof *stand_in)
               : NULL;
    if (!stand_in)
        return;
    *stand_in = (probe){PROBE_FAULT, .place = {command->label[0] ? command->label : "a command"},
                        .text = text};
    debug_sight(worker, (sighting_key){command, stand_in, .check = SHALE_CHECK_UNWRITTEN},
                (shale_invocation){command->is_dispatch ? SHALE_STAGE_COMPUTE : SHALE_STAGE_VERTEX,
                                   .pipeline = command->label, session->frame, command->number},
                0, NULL, 1);
}

// Settling

// A stage's own NaNs come before those that it reads, which may be the same.
static int compare_sightings(const void *first, const void *second) {
    const sighting *a = *(const sighting *const *)first, *b = *(const sighting *const *)second;
    const int orders[] = {
        compare_numbers(a->invocation.command, b->invocation.command),
        compare_numbers(place_in_pipeline(a->invocation.stage),
                        place_in_pipeline(b->invocation.stage)),
        compare_numbers(a->key.origin->kind == PROBE_NAN_READ,
                        b->key.origin->kind == PROBE_NAN_READ),
        debug_compare_invocations(&a->invocation, &b->invocation),
        compare_numbers(a->sequence, b->sequence),
        compare_numbers(a->key.origin->number, b->key.origin->number),
        compare_numbers(a->key.use ? a->key.use->number : 0, b->key.use ? b->key.use->number : 0),
        compare_numbers(a->key.check, b->key.check),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->key.origin->text, b->key.origin->text);
}

static void settle(void *context) {
    debug_session *session = context;
    arena *scratch = &session->now.scratch;
    map joined = {0};
    ARRAY(sighting *) all = {0};
    for (const debug_worker *worker = session->workers; worker; worker = worker->next) {
        for (size_t i = 0; i < worker->now.sightings.capacity; i++) {
            sighting *seen = worker->now.sightings.entries[i].pointer;
            if (!seen)
                continue;
            map_entry *entry = map_insert(scratch, &joined, &seen->key, sizeof seen->key);
            if (entry->pointer)
                count(entry->pointer, seen->invocation, seen->sequence, seen->words, seen->count);
            else
                PUSH(scratch, all, entry->pointer = seen);
        }
    }
    if (all.count)
        qsort((void *)all.items, all.count, sizeof *all.items, compare_sightings);
    FOR_EACH (seen, all)
        debug_add_to_findings(session, *seen);
}

void debug_settle(debug_session *session) {
    ledger_settle(session);
    bool has_news = false;
    for (const debug_worker *worker = session->workers; worker; worker = worker->next)
        has_news |= worker->now.sightings.count > 0;
    if (has_news)
        debug_protected(session, settle, session);
    for (debug_worker *worker = session->workers; worker; worker = worker->next) {
        arena_free(&worker->now.memory);
        worker->now = (struct unsettled){{&worker->on_failure}};
    }
}
