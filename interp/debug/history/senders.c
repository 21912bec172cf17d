// Which invocation of the stage before gave a shader its NaN or infinity, or any of its inputs.
//
// Those that put one out are filed under the location, and the primitive that the next stage sees.
// That does not tell instances apart, nor the primitives that a shader makes.
#include "interp/debug/history/state.h"

enum { ANY_LOCATION = 0, ANY_PRIMITIVE = INT32_MAX, MOST_UNPLACED = 8 };

typedef struct sender {
    shale_invocation first;
    bool has_rivals;
} sender;

typedef struct sender_key {
    uint32_t event, stage, id, primitive;
} sender_key;

static uint32_t known_location(uint32_t location) {
    return location < 64 ? location : ANY_LOCATION;
}

// Whether the next stage knows its primitives by the same numbers.
static bool keeps_primitives(shale_stage sending) {
    return sending != SHALE_STAGE_GEOMETRY && !has_workgroups(sending);
}

static uint32_t primitive_under(shale_stage sending, uint32_t primitive) {
    return keeps_primitives(sending) ? primitive : ANY_PRIMITIVE;
}

static void file_sender(history *past, uint32_t draw, uint32_t location, uint32_t primitive,
                        shale_invocation who) {
    const sender_key key = {draw, who.stage, location, primitive_under(who.stage, primitive)};
    map_entry *entry = map_insert(&past->memory, &past->senders, &key, sizeof key);
    who.pipeline = past->events.items[draw].label;
    if (!entry->pointer)
        entry->pointer = arena_copy(&past->memory, &(sender){who}, sizeof(sender));
    sender *known = entry->pointer;
    // All of a patch's control points reach each of its vertices.
    known->has_rivals |= who.stage != SHALE_STAGE_TESS_CONTROL &&
                         debug_compare_invocations(&known->first, &who) != 0;
}

static bool may_be_asked(const history *past) {
    bool is_wanted = history_is_in_frame(past);
    for (uint32_t i = 0; i < past->desc.followed_count; i++)
        is_wanted |= past->desc.followed[i].frame == past->session->frame;
    return is_wanted;
}

// Of those that the draw has; SHALE_STAGE_END if there is none.
static shale_stage stage_before(const running_command *command, shale_stage reader) {
    uint32_t earlier = command->stages & ~(1u << SHALE_STAGE_FRAGMENT);
    if (reader != SHALE_STAGE_FRAGMENT)
        earlier &= (1u << reader) - 1;
    return earlier ? (shale_stage)(31 - __builtin_clz(earlier)) : SHALE_STAGE_END;
}

static bool may_drop(const running_command *command, shale_stage stage, uint32_t location,
                     bool is_nan) {
    if (location == SHALE_LEVEL_LOCATION)
        return is_nan;
    return (location == SHALE_POSITION_LOCATION ||
            (location == SHALE_DISTANCE_LOCATION && is_nan)) &&
           stage == stage_before(command, SHALE_STAGE_FRAGMENT);
}

// Its primitives are dropped, so no fragment will ask for it.
static void add_unplaced(history *past, uint32_t draw, shale_invocation who, uint32_t location) {
    if (location > past->unplaced_location || past->unplaced.items->frame != who.frame) {
        past->unplaced.count = past->has_more_unplaced = 0;
        past->unplaced_location = location;
    }
    if (location != past->unplaced_location)
        return;
    FOR_EACH (known, past->unplaced)
        if (debug_compare_invocations(known, &who) == 0)
            return;
    who.pipeline = past->events.items[draw].label;
    if (past->unplaced.count < MOST_UNPLACED)
        PUSH(&past->memory, past->unplaced, who);
    else
        past->has_more_unplaced = true;
}

void senders_add(history *past, shale_invocation who, uint32_t location, bool is_nan) {
    running_command *command = &past->commands.items[who.command];
    if (past->session->frame <= past->desc.frame && may_drop(command, who.stage, location, is_nan))
        add_unplaced(past, command->event, who, location);
    if (!may_be_asked(past))
        return;
    if (who.stage != SHALE_STAGE_VERTEX) {
        file_sender(past, command->event, known_location(location), who.primitive, who);
        file_sender(past, command->event, ANY_LOCATION, who.primitive, who);
        return;
    }
    const sender_key key = {command->event, who.stage, who.id[0], who.primitive};
    map_insert(&past->memory, &past->bad_vertices, &key, sizeof key)->number |=
        (uint64_t)1 << known_location(location) | 1 << ANY_LOCATION;
    command->has_bad_vertices = true;
}

bool history_wants_primitives(const debug_command *command) {
    const history *past = history_follows(command) ? debug_history(command->session) : NULL;
    return past && command->number < past->commands.count &&
           past->commands.items[command->number].has_bad_vertices;
}

static void add_primitive(history *past, const void *context) {
    const history_primitive *shape = context;
    uint32_t number = shape->command->number, draw = past->commands.items[number].event;
    uint64_t filed = 0;
    for (uint32_t i = 0; i < shape->corner_count; i++) {
        const sender_key key = {draw, SHALE_STAGE_VERTEX, shape->indices[shape->corners[i]],
                                shape->instance};
        const map_entry *locations = map_find(&past->bad_vertices, &key, sizeof key);
        const shale_invocation who = {
            SHALE_STAGE_VERTEX, {key.id}, key.primitive, .frame = past->session->frame, number};
        for (uint64_t left = locations ? locations->number & ~filed : 0; left;) {
            uint32_t location = take_lowest(&left);
            filed |= (uint64_t)1 << location;
            file_sender(past, draw, location, shape->id, who);
        }
    }
}

void history_add_primitive(const history_primitive *shape) {
    history_protected(debug_history(shape->command->session), add_primitive, shape);
}

typedef struct traced_primitive {
    uint32_t trace;
    const history_primitive *shape;
} traced_primitive;

static void add_inputs(history *past, const void *context) {
    const traced_primitive *given = context;
    const history_primitive *shape = given->shape;
    shale_invocation reader = past->session->traces.items[given->trace].invocation;
    shale_stage stage = stage_before(&past->commands.items[reader.command], reader.stage);
    if (!past->desc.nonfinite || stage == SHALE_STAGE_END)
        return;
    shale_read read = {given->trace, .cell.made_by = SHALE_WORK_DRAW, .use = SHALE_READ_AS_INPUTS};
    shale_invocation *who = &read.cell.writer;
    *who = (shale_invocation){stage,
                              {SHALE_ANY_ID, SHALE_ANY_ID, SHALE_ANY_ID},
                              .pipeline = history_keep_text(past, reader.pipeline),
                              reader.frame,
                              reader.command};
    if (stage != SHALE_STAGE_VERTEX) {
        who->primitive = keeps_primitives(stage) ? reader.primitive : SHALE_ANY_PRIMITIVE;
        reads_add(past, read);
        return;
    }
    who->primitive = shape->instance;
    if (shape->instance != SHALE_ANY_PRIMITIVE)
        who->id[1] = who->id[2] = 0;
    for (uint32_t i = 0; i < shape->corner_count; i++) {
        who->id[0] = shape->indices[shape->corners[i]];
        reads_add(past, read);
    }
}

void history_add_inputs(uint32_t trace, const history_primitive *shape) {
    history_protected(debug_history(shape->command->session), add_inputs,
                      &(traced_primitive){trace, shape});
}

void senders_find(history *past, shale_invocation reader, shale_nonfinite *input) {
    const running_command *command = &past->commands.items[reader.command];
    shale_stage stage = stage_before(command, reader.stage);
    sender_key key = {command->event, stage, known_location(input->location),
                      primitive_under(stage, reader.primitive)};
    const map_entry *own = map_find(&past->senders, &key, sizeof key);
    key.id = ANY_LOCATION;
    const map_entry *entry = own ? own : map_find(&past->senders, &key, sizeof key);
    if (!entry)
        return;
    const sender *found = entry->pointer;
    input->has_sender = true;
    input->sender = found->first;
    input->is_sender_unsure = found->has_rivals || !own;
}
