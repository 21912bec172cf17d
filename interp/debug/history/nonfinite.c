// The probe that notes what a traced invocation does with NaNs and infinities. Each note points at
// the one that gave it its value, so that the last leads back to the first.
#include "interp/debug/history/probes.h"
#include "interp/debug/history/state.h"

#include <math.h>

// After so many, only those that are written count.
enum { MOST_NONFINITES = 1 << 17 };

typedef enum finiteness { FINITE, INFINITE, NOT_A_NUMBER } finiteness;

// Of the shapes up to `end`. Moves `shape` and `words` past them.
static finiteness worst_of(const probe *source, uint32_t *shape, size_t end,
                           const uint32_t **words) {
    finiteness worst = FINITE;
    while (*shape < end) {
        shale_value value = debug_read_value(source->shapes.items[(*shape)++], words);
        for (uint32_t i = 0; value.kind == SHALE_SCALAR_FLOAT && i < value.count; i++) {
            double number = float_of_width(value.components[i], value.bits);
            worst = MAX(worst, isnan(number) ? NOT_A_NUMBER : isinf(number) ? INFINITE : FINITE);
        }
    }
    return worst;
}

// The ids that have no note of their own, such as parameters and phis, go by the latest: id 0.
static uint64_t *note_of_id(history *past, uint32_t trace, uint32_t id) {
    const uint32_t key[] = {trace, id};
    return &map_insert(&past->memory, &past->nonfinite_ids, key, sizeof key)->number;
}

static uint32_t cause_from(history *past, uint32_t trace, uint32_t id) {
    uint64_t own = *note_of_id(past, trace, id);
    return (uint32_t)(own ? own : *note_of_id(past, trace, 0));
}

static void add_note(history *past, const probing *run, shale_nonfinite note,
                     const uint32_t *words) {
    const tracked_floats *floats = run->self->tracked;
    if (past->nonfinites.count >= MOST_NONFINITES && note.role != SHALE_NONFINITE_WRITTEN)
        return;
    note.step = past->session->traces.items[note.trace].step_count;
    note.place = history_keep_place(past, run->self->place);
    note.text = debug_fill_text(&past->memory, run->self, &words);
    note.reads_before = (uint32_t)past->reads.count;
    note.location = floats->location;
    if (note.role == SHALE_NONFINITE_INPUT)
        senders_find(past, past->session->traces.items[note.trace].invocation, &note);
    PUSH(&past->memory, past->nonfinites, note);
    if (note.role == SHALE_NONFINITE_DROPPED)
        return;
    *note_of_id(past, note.trace, floats->defined) = past->nonfinites.count;
    *note_of_id(past, note.trace, 0) = past->nonfinites.count;
}

static void note_lane(history *past, const probing *run, uint32_t lane) {
    const probe *self = run->self;
    const tracked_floats *floats = self->tracked;
    uint32_t room[MAX_WITNESS_WORDS], shape = 0, source = floats->used;
    const uint32_t *words = probed_words(run, lane, room);
    finiteness taken = FINITE;
    for (uint32_t i = 0; i < floats->operand_count; i++) {
        finiteness own = worst_of(self, &shape, floats->operands[i].end, &words);
        source = own > taken ? floats->operands[i].id : source;
        taken = MAX(taken, own);
    }
    finiteness given = worst_of(self, &shape, self->shapes.count, &words);
    if (given && floats->is_sent)
        senders_add(past, probed_invocation(run, lane), floats->location, given == NOT_A_NUMBER);
    if ((!given && !taken) || !(run->batch->in_focus >> lane & 1))
        return;
    shale_nonfinite note = {given ? floats->role : SHALE_NONFINITE_DROPPED,
                            (given ? given : taken) == NOT_A_NUMBER, run->batch->traces[lane]};
    if (source)
        note.cause = cause_from(past, note.trace, source);
    add_note(past, run, note, room);
}

static void note_lanes(history *past, const void *context) {
    const probing *run = context;
    FOR_EACH_LANE (lane, run->mask)
        note_lane(past, run, lane);
}

void probe_nonfinite(probing *run) {
    history_protected(run->session->past, note_lanes, run);
}
