// Names invocations by single numbers, and tells of a race between two.
#include "interp/debug/running.h"

// Who

who_layout race_layout(const debug_command *command, shale_stage stage) {
    const uint32_t *extent = command->extent;
    switch (stage) {
    case SHALE_STAGE_COMPUTE: {
        uint32_t y = race_bit_width(extent[0]);
        return (who_layout){y, MIN(y + race_bit_width(extent[1]), 63), 63};
    }
    case SHALE_STAGE_TASK: return (who_layout){24, 40, 63};
    case SHALE_STAGE_MESH: return (who_layout){20, 32, 42};
    case SHALE_STAGE_FRAGMENT: return (who_layout){15, 30, 30};
    default: return (who_layout){32, 32, 32};
    }
}

void race_learn_whos(probed_batch *batch, shale_stage stage) {
    const uint32_t *ids[] = {batch->ids[ID_X], batch->ids[ID_Y], batch->ids[ID_Z],
                             batch->ids[has_workgroups(stage) ? ID_TASK : ID_PRIMITIVE]};
    const who_layout at = race_layout(batch->command, stage);
    batch->loops->make_whos(batch->whos, ids, &at);
    uint64_t least = batch->whos[__builtin_ctzll(batch->entered)];
    FOR_EACH_LANE (lane, has_workgroups(stage) ? 0 : batch->entered)
        least = MIN(least, batch->whos[lane]);
    batch->least_who = least;
    batch->who_serial = ++batch->worker->who_serial;
}

shale_invocation race_invocation(const debug_command *command, shale_stage stage, uint64_t who) {
    const who_layout at = race_layout(command, stage);
    return (shale_invocation){stage,
                              {who & low_bits(at.y), (who & low_bits(at.z)) >> at.y,
                               (who & low_bits(at.primitive)) >> at.z},
                              who >> at.primitive,
                              .pipeline = command->label,
                              command->session->frame,
                              command->number};
}

// Telling of a race

enum race_word {
    RACE_X,
    RACE_Y,
    RACE_HAS_Y,
    RACE_IS_SELF,
    RACE_PRIMITIVE, // of the other invocation
    RACE_ID,
    RACE_WORDS = RACE_ID + 3
};

static const char *name_of(arena *memory, shale_invocation who) {
    const uint32_t *id = who.id;
    if (who.stage == SHALE_STAGE_MESH)
        return arena_format(memory, "invocation %u,%u,%u of task %u", id[0], id[1], id[2],
                            who.primitive);
    if (has_workgroups(who.stage))
        return arena_format(memory, "invocation %u,%u,%u", id[0], id[1], id[2]);
    if (who.stage == SHALE_STAGE_FRAGMENT)
        return arena_format(memory, "pixel %u,%u of primitive %u", id[0], id[1], who.primitive);
    if (who.stage == SHALE_STAGE_VERTEX)
        return arena_format(memory, "vertex %u of instance %u", id[0], who.primitive);
    return arena_format(memory, "an invocation of primitive %u", who.primitive);
}

const char *race_message(arena *memory, const probe *site, const probe *other,
                         const uint32_t *words) {
    static const char *const verbs[] = {[READS] = "reads",
                                        [WRITES] = "writes",
                                        [READS_ATOMICALLY] = "atomically reads",
                                        [WRITES_ATOMICALLY] = "atomically changes"};
    const char *position = arena_format(memory,
                                        site->route != ROUTE_IMAGE ? "byte %u"
                                        : words[RACE_HAS_Y]        ? "texel %u,%u"
                                                                   : "texel %u",
                                        words[RACE_X], words[RACE_Y]);
    shale_invocation who = {site->owner->stage,
                            {words[RACE_ID], words[RACE_ID + 1], words[RACE_ID + 2]},
                            words[RACE_PRIMITIVE]};
    return arena_format(
        memory, "a race: this %s %s at %s, which %s %s with no %s between", verbs[site->access],
        site->text, position, words[RACE_IS_SELF] ? "another invocation" : name_of(memory, who),
        verbs[other->access], site->route == ROUTE_SHARED ? "barrier" : "device memory barrier");
}

void race_sight(debug_worker *worker, const race *found) {
    const probe *site = found->own.site;
    shale_stage stage = site->owner->stage;
    shale_invocation other = race_invocation(found->command, stage, found->other.who);
    const uint32_t place = found->place, width = found->memory.width, height = found->memory.height;
    const uint32_t words[RACE_WORDS] = {width ? place % width : place,
                                        width ? place / width % height : 0,
                                        height > 1,
                                        found->own.who == found->other.who,
                                        other.primitive,
                                        other.id[0],
                                        other.id[1],
                                        other.id[2]};
    if (site->route != ROUTE_SHARED)
        __atomic_store_n(&found->command->has_raced, true, __ATOMIC_RELAXED);
    debug_sight(worker,
                (sighting_key){found->command, site, found->other.site,
                               site->route == ROUTE_SHARED ? NULL : found->memory.bytes,
                               .check = SHALE_CHECK_RACE, .word_count = RACE_WORDS},
                race_invocation(found->command, stage, found->own.who), found->sequence, words, 1);
}
