// Findings, and the probes that follow a bad value from where it arises to where it matters.
//
// Where one arises, a witness keeps the operands and the value gets a tag. Nothing is reported
// unless that tag reaches a use. A NaN that is written to a buffer or an image taints it with its
// finding, so that a later pass which reads a NaN there adds to that finding and makes no new one.
#include "interp/debug/running.h"

#include <math.h>

enum { MOST_NOTES = 6 };

const char *shale_check_name(shale_check check) {
    static const char *const names[SHALE_CHECK_COUNT] = {
        [SHALE_CHECK_NAN] = "nan",
        [SHALE_CHECK_UNWRITTEN] = "unwritten",
        [SHALE_CHECK_INDEX] = "index",
        [SHALE_CHECK_BUFFER_RANGE] = "buffer-range",
        [SHALE_CHECK_TEXEL_RANGE] = "texel-range",
        [SHALE_CHECK_DIVISION] = "division",
        [SHALE_CHECK_DOMAIN] = "domain",
        [SHALE_CHECK_SHIFT] = "shift",
        [SHALE_CHECK_CONVERSION] = "conversion",
        [SHALE_CHECK_OPEN_RESULT] = "open-result",
        [SHALE_CHECK_INACTIVE_LANE] = "inactive-lane",
        [SHALE_CHECK_DERIVATIVE] = "derivative",
        [SHALE_CHECK_BARRIER] = "barrier",
        [SHALE_CHECK_UNREACHABLE] = "unreachable",
        [SHALE_CHECK_RACE] = "race",
        [SHALE_CHECK_ASSERT] = "assert",
        [SHALE_CHECK_HIDDEN_NAN] = "hidden-nan",
        [SHALE_CHECK_HIDDEN_INF] = "hidden-inf",
    };
    return (unsigned)check < SHALE_CHECK_COUNT ? names[check] : NULL;
}

typedef struct witness {
    shale_invocation invocation;
    uint32_t words[MAX_WITNESS_WORDS];
    uint32_t earlier; // the finding that explains a NaN which was read
    bool is_present;
} witness;

// What is kept about a probe during a submission.
typedef struct probe_state {
    uint32_t finding;
    witness *witnesses; // one for each lane
    const probe *noted; // the latest use that has added its note
} probe_state;

static probe_state *state_of(debug_session *session, const probe *subject) {
    arena *memory = &session->now.memory;
    map_entry *entry =
        map_insert(memory, &session->now.probe_states, &subject, sizeof(const probe *));
    if (!entry->pointer)
        entry->pointer = NEW(memory, probe_state);
    return entry->pointer;
}

uint64_t *debug_taint(debug_session *session, const void *memory) {
    return &map_insert(&session->lasting, &session->taints, &memory, sizeof memory)->number;
}

typedef struct copying {
    debug_session *session;
    const void *from, *to;
} copying;

static void copy_taint(void *context) {
    const copying *copy = context;
    uint64_t finding = *debug_taint(copy->session, copy->from);
    if (finding)
        *debug_taint(copy->session, copy->to) = finding;
}

void debug_note_copy(debug_session *session, const void *from, const void *to) {
    if (session->taints.count)
        debug_protected(session, copy_taint, &(copying){session, from, to});
}

// Reporting

static void describe(debug_session *session, shale_finding *finding, incident what) {
    const probe *origin = what.origin;
    const uint32_t *words = what.words;
    size_t count = words ? origin->shapes.count : 0;
    shale_value *operands = NEW_ARRAY(&session->lasting, shale_value, count);
    for (size_t i = 0; i < count; i++)
        operands[i] = debug_read_value(origin->shapes.items[i], &words);
    const char *text =
        what.text ? what.text : debug_fill_text(&session->now.scratch, origin, &what.words);
    finding->message = debug_keep_text(session, text);
    finding->invocation = debug_keep_invocation(session, what.invocation);
    finding->operands = operands;
    finding->operand_count = (uint32_t)count;
}

// Inlined copies of a line, its components, and all pipelines that use it share a finding.
static uint32_t find_or_add(debug_session *session, incident what) {
    const probe *origin = what.origin;
    shale_finding added = {origin->check, debug_keep_place(session, origin->place)};
    bool has_column = added.place.column && origin->kind != PROBE_UNWRITTEN;
    const uint64_t key[] = {origin->check, (uintptr_t)added.place.file, added.place.line,
                            added.place.column, has_column ? 0 : added.place.id};
    map_entry *entry = map_insert(&session->lasting, &session->finding_numbers, key, sizeof key);
    if (!entry->number) {
        describe(session, &added, what);
        RESERVE(&session->lasting, session->findings, 1);
        PUSH(&session->lasting, session->notes, (note_list){0});
        PUSH(&session->lasting, session->findings, added);
        entry->number = session->findings.count;
    }
    return (uint32_t)entry->number;
}

uint32_t debug_report(debug_session *session, incident what, uint64_t times) {
    if (session->settings.ignored_checks >> what.origin->check & 1)
        return 0;
    probe_state *state = state_of(session, what.origin);
    if (!state->finding)
        state->finding = find_or_add(session, what);
    shale_finding *finding = &session->findings.items[state->finding - 1];
    finding->count += times;
    // Assertions may fail on several threads, so their first is the first in a fixed order.
    if (finding->check == SHALE_CHECK_ASSERT &&
        debug_compare_invocations(&what.invocation, &finding->invocation) < 0)
        describe(session, finding, what);
    return state->finding;
}

bool debug_count_again(debug_session *session, const probe *origin, uint64_t times) {
    uint32_t finding = state_of(session, origin)->finding;
    if (finding)
        session->findings.items[finding - 1].count += times;
    return finding != 0;
}

void debug_add_note(debug_session *session, uint32_t finding, shale_place place, const char *text) {
    if (!finding)
        return;
    note_list *notes = &session->notes.items[finding - 1];
    shale_note added = {debug_keep_place(session, place), debug_keep_text(session, text)};
    FOR_EACH (note, *notes)
        if (note->text == added.text && note->place.file == added.place.file &&
            note->place.line == place.line)
            return;
    if (notes->count == MOST_NOTES)
        return;
    PUSH(&session->lasting, *notes, added);
    session->findings.items[finding - 1].notes = notes->items;
    session->findings.items[finding - 1].note_count = (uint32_t)notes->count;
}

void probe_fault(probing *run) {
    uint32_t lane = (uint32_t)__builtin_ctzll(run->mask), words[MAX_WITNESS_WORDS];
    debug_report(
        run->session,
        (incident){run->self, probed_invocation(run, lane), probed_words(run, lane, words)},
        __builtin_popcountll(run->mask));
}

void probe_element(probing *run) {
    FOR_EACH_LANE (lane, run->mask) {
        const descriptor *chosen =
            descriptor_at(run->vm, run->self->binding, probed_word(run, 0, lane));
        if (chosen->bytes || chosen->view || chosen->sampler)
            run->mask ^= (uint64_t)1 << lane;
    }
    if (run->mask)
        probe_fault(run);
}

// Where bad values arise

static witness *witnesses_of(const probing *run) {
    probe_state *state = state_of(run->session, run->self);
    if (!state->witnesses)
        state->witnesses = NEW_ARRAY(&run->session->now.memory, witness, BATCH_LANES);
    return state->witnesses;
}

static void leave_witness(const probing *run, witness *witnesses, uint32_t lane, uint32_t earlier) {
    witness *seen = &witnesses[lane];
    seen->invocation = probed_invocation(run, lane);
    probed_words(run, lane, seen->words);
    seen->earlier = earlier;
    seen->is_present = true;
    probed_return(run, lane, tag_of(run->self, lane));
}

void probe_undefined(probing *run) {
    witness *witnesses = witnesses_of(run);
    FOR_EACH_LANE (lane, run->mask)
        leave_witness(run, witnesses, lane, 0);
}

// The components of one result share an origin, so it counts only for those that are NaN.
static uint32_t inherited_origin(const probing *run, uint32_t lane) {
    uint32_t at = 0;
    FOR_EACH (shape, run->self->shapes) {
        for (uint32_t i = 0; i < shape->count; i++, at += shape->bits == 64 ? 2 : 1) {
            uint32_t origin = probed_word(run, run->self->shown_words + at, lane);
            uint64_t bits = probed_word(run, at, lane);
            if (origin && shape->bits == 64)
                bits |= (uint64_t)probed_word(run, at + 1, lane) << 32;
            if (origin &&
                (shape->kind != SHALE_SCALAR_FLOAT || isnan(float_of_width(bits, shape->bits))))
                return origin;
        }
    }
    return 0;
}

void probe_nan(probing *run) {
    witness *witnesses = NULL;
    FOR_EACH_LANE (lane, run->mask) {
        uint32_t origin = inherited_origin(run, lane);
        if (origin)
            probed_return(run, lane, origin);
        else
            leave_witness(run, witnesses = witnesses ? witnesses : witnesses_of(run), lane, 0);
    }
}

static const image_view *view_on_route(const probing *run, uint32_t lane) {
    const probe *self = run->self;
    if (self->route == ROUTE_TARGET)
        return self->binding < SHALE_MAX_COLOR_TARGETS ? run->batch->command->targets[self->binding]
                                                       : NULL;
    return descriptor_at(run->vm, self->binding, probed_word(run, 0, lane))->view;
}

// What stands for the place that the route leads to, among the taints.
static const void *memory_on_route(const probing *run, uint32_t lane) {
    if (run->self->route == ROUTE_BUFFER)
        return descriptor_at(run->vm, run->self->binding, probed_word(run, 0, lane))->bytes;
    const image_view *view = view_on_route(run, lane);
    return view ? view->memory : NULL;
}

static uint64_t *taint_on_route(const probing *run, uint32_t lane) {
    return run->self->route == ROUTE_VARYING
               ? &run->batch->command->varying_taint
               : debug_taint(run->session, memory_on_route(run, lane));
}

void probe_nan_read(probing *run) {
    witness *witnesses = witnesses_of(run);
    uint32_t shared_origin = run->batch->command->shared_origin;
    FOR_EACH_LANE (lane, run->mask) {
        if (run->self->route != ROUTE_SHARED)
            leave_witness(run, witnesses, lane, (uint32_t)*taint_on_route(run, lane));
        else if (shared_origin)
            probed_return(run, lane, shared_origin);
        else
            leave_witness(run, witnesses, lane, 0);
    }
}

// Where they matter

static const char *in_pipeline(const probing *run, const char *text) {
    const char *label = run->batch->command->label;
    return arena_format(&run->session->now.scratch, "in %s%s%s, %s",
                        label[0] ? "'" : "a later stage or pass", label, label[0] ? "'" : "", text);
}

static uint32_t report_tag(const probing *run, uint32_t lane, uint32_t tag) {
    debug_session *session = run->session;
    const probe *use = run->self, *origin = use->owner->probes.items[~tag / BATCH_LANES];
    uint32_t slot = ~tag % BATCH_LANES;
    probe_state *state = state_of(session, origin);
    const witness *seen =
        state->witnesses && state->witnesses[slot].is_present ? &state->witnesses[slot] : NULL;
    incident what = {origin, seen ? seen->invocation : probed_invocation(run, lane),
                     seen ? seen->words : NULL};
    if (!seen)
        what.text = origin->parts.count ? origin->parts.items[MIN(slot, origin->parts.count - 1)]
                                        : origin->text;

    bool is_earlier = seen && seen->earlier;
    uint32_t finding = is_earlier ? seen->earlier : debug_report(session, what, 1);
    if (state->noted != use) {
        const char *fate = arena_format(&session->now.scratch, "it %s", use->text);
        if (is_earlier)
            debug_add_note(session, finding, origin->place, in_pipeline(run, origin->text));
        debug_add_note(session, finding, use->place, is_earlier ? in_pipeline(run, fate) : fate);
    }
    state->noted = use;
    return finding;
}

static uint32_t report_constant_nan(const probing *run, uint32_t lane) {
    const char *text =
        arena_format(&run->session->now.scratch,
                     "a NaN that is a constant, or of unknown origin, %s", run->self->text);
    return debug_report(run->session,
                        (incident){run->self, probed_invocation(run, lane), .text = text}, 1);
}

// Channels that the format lacks go nowhere.
static uint32_t used_components(const probing *run, uint32_t lane) {
    uint32_t given = (run->site->operand_count - 2) / USE_OPERANDS;
    if (run->self->route != ROUTE_TARGET && run->self->route != ROUTE_IMAGE)
        return given;
    const image_view *view = view_on_route(run, lane);
    uint32_t channels = view ? view->format->channel_count : 0;
    return MIN(given, channels - MIN(channels, run->self->offset));
}

void probe_use(probing *run) {
    FOR_EACH_LANE (lane, run->mask) {
        uint32_t count = used_components(run, lane), reported = 0, finding = 0;
        for (uint32_t i = 0, first = 1; i < count; i++, first += USE_OPERANDS) {
            bool is_nan = probed_word(run, first + USE_IS_NAN, lane);
            uint32_t tag = probed_word(run, first + USE_UNDEFINED, lane);
            if (!tag && !is_nan)
                continue;
            tag = tag ? tag : probed_word(run, first + USE_ORIGIN, lane);
            // The components of one value count once.
            const probe *origin =
                tag ? run->self->owner->probes.items[~tag / BATCH_LANES] : run->self;
            if (reported != origin->place.id + 1)
                finding = tag ? report_tag(run, lane, tag) : report_constant_nan(run, lane);
            reported = origin->place.id + 1;
            if (is_nan && finding && run->self->route != ROUTE_NONE)
                *taint_on_route(run, lane) = finding;
        }
    }
}
