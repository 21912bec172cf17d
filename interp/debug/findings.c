// Makes findings of sightings, in order.
//
// A NaN that is written to a buffer or an image taints it with its finding, so that a later pass
// which reads a NaN there adds to that finding and makes no new one.
#include "interp/debug/running.h"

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
        [SHALE_CHECK_RAY_QUERY] = "ray-query",
        [SHALE_CHECK_HIDDEN_NAN] = "hidden-nan",
        [SHALE_CHECK_HIDDEN_INF] = "hidden-inf",
    };
    return (unsigned)check < SHALE_CHECK_COUNT ? names[check] : NULL;
}

// The number of the finding about the last NaN that was written to this memory.
static uint64_t *debug_taint(debug_session *session, const void *memory) {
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
    debug_settle(session);
    if (session->taints.count)
        debug_protected(session, copy_taint, &(copying){session, from, to});
}

static uint64_t *taint_on_route(debug_session *session, const sighting *seen, probe_route route,
                                const void *memory) {
    struct submission_state *now = &session->now;
    if (route != ROUTE_VARYING)
        return debug_taint(session, memory);
    if (now->varying_command != seen->key.command)
        now->varying_taint = 0;
    now->varying_command = seen->key.command;
    return &now->varying_taint;
}

static const char *message_of(arena *memory, const sighting *seen) {
    const probe *origin = seen->key.origin;
    const uint32_t *words = seen->words;
    if (seen->key.check == SHALE_CHECK_ASSERT)
        return debug_format_line(memory, origin, words);
    if (seen->key.check == SHALE_CHECK_RACE)
        return race_message(memory, origin, seen->key.use, words);
    if (origin->kind == PROBE_USE)
        return arena_format(memory, "a NaN that is a constant, or of unknown origin, %s",
                            origin->text);
    if (origin->parts.count)
        return origin->parts.items[MIN(words[0], origin->parts.count - 1)];
    probe worded = *origin;
    if (seen->key.check == SHALE_CHECK_HIDDEN_INF && origin->text_if_infinite)
        worded.text = origin->text_if_infinite;
    return debug_fill_text(memory, &worded, &words);
}

static void describe(debug_session *session, shale_finding *finding, const sighting *seen) {
    const probe *origin = seen->key.origin;
    const uint32_t *words = seen->words;
    shale_value *operands = NEW_ARRAY(&session->lasting, shale_value, origin->shapes.count);
    for (size_t i = 0; i < origin->shapes.count; i++)
        operands[i] = debug_read_value(origin->shapes.items[i], &words);
    finding->message = debug_keep_text(session, message_of(&session->now.scratch, seen));
    finding->invocation = debug_keep_invocation(session, seen->invocation);
    finding->operands = operands;
    finding->operand_count = (uint32_t)origin->shapes.count;
}

// Inlined copies of a line, its components, and all pipelines that use it share a finding. Returns
// its number, from 1.
static uint32_t count_finding(debug_session *session, const sighting *seen) {
    const probe *origin = seen->key.origin;
    shale_finding added = {seen->key.check, debug_keep_place(session, origin->place)};
    // Without a column, the words tell apart what is on one line; but a struct is read as one.
    bool goes_by_id = !added.place.line || origin->kind == PROBE_UNWRITTEN;
    bool goes_by_text = !origin->owner || (!added.place.column && origin->kind != PROBE_MEMORY);
    const uint64_t key[] = {added.check, (uintptr_t)added.place.file, added.place.line,
                            added.place.column,
                            goes_by_id && origin->owner ? added.place.id
                            : goes_by_text ? (uintptr_t)debug_keep_text(session, origin->text)
                                           : 0};
    map_entry *entry = map_insert(&session->lasting, &session->finding_numbers, key, sizeof key);
    if (!entry->number) {
        describe(session, &added, seen);
        RESERVE(&session->lasting, session->findings, 1);
        PUSH(&session->lasting, session->notes, (note_list){0});
        PUSH(&session->lasting, session->findings, added);
        entry->number = session->findings.count;
    }
    session->findings.items[entry->number - 1].count += seen->count;
    return (uint32_t)entry->number;
}

static void add_note(debug_session *session, uint32_t finding, shale_place place,
                     const char *text) {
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

static const char *in_pipeline(arena *memory, const sighting *seen, const char *text) {
    const char *label = seen->key.command->label;
    return arena_format(memory, "in %s%s%s, %s", label[0] ? "'" : "a later stage or pass", label,
                        label[0] ? "'" : "", text);
}

static void name_memory(debug_session *session, uint32_t finding, const sighting_key *key) {
    const probe *origin = key->origin;
    bool is_resource =
        key->from && origin->route != ROUTE_VARYING &&
        (origin->route != ROUTE_BUFFER || origin->binding != origin->owner->address_binding);
    const char *name = session->namer && is_resource
                           ? session->namer(session->namer_user, key->from, &session->now.scratch)
                           : NULL;
    if (name)
        add_note(session, finding, origin->place, name);
}

// Whether a racing read finds a word written yet is a matter of luck, and the race is the fault.
static bool is_left_out(const debug_session *session, const sighting_key *key) {
    return session->settings.ignored_checks >> key->check & 1 ||
           (key->origin->kind == PROBE_MEMORY && key->command->has_raced);
}

void debug_add_to_findings(debug_session *session, const sighting *seen) {
    const sighting_key *key = &seen->key;
    const probe *origin = key->origin, *use = key->use;
    arena *scratch = &session->now.scratch;
    bool is_read_nan = origin->kind == PROBE_NAN_READ && key->check != SHALE_CHECK_HIDDEN_INF;
    uint32_t earlier =
        is_read_nan ? (uint32_t)*taint_on_route(session, seen, origin->route, key->from) : 0;
    if (!earlier && is_left_out(session, key))
        return;
    uint32_t finding = earlier ? earlier : count_finding(session, seen);
    if (!earlier)
        name_memory(session, finding, key);
    if (key->check == SHALE_CHECK_RACE) {
        add_note(session, finding, use->place, "the other access is here");
    } else if (use && use != origin) {
        const char *fate = arena_format(scratch, "it %s", use->text);
        if (earlier)
            add_note(session, finding, origin->place, in_pipeline(scratch, seen, origin->text));
        add_note(session, finding, use->place, earlier ? in_pipeline(scratch, seen, fate) : fate);
    }
    if (key->to)
        *taint_on_route(session, seen, use->route, key->to) = finding;
}
