#include "interp/debug/running.h"

#include <stdlib.h>

// Who

enum { COMPUTE_Y_SHIFT = 28, COMPUTE_Z_SHIFT = 48, PIXEL_Y_SHIFT = 16 };
enum { MESH_Y_SHIFT = 20, MESH_Z_SHIFT = 32, MESH_TASK_SHIFT = 42 };

static inline uint64_t who_is(const probed_batch *batch, bool is_in_group, uint32_t lane) {
    uint64_t x = batch->ids[ID_X][lane], y = batch->ids[ID_Y][lane];
    return is_in_group
               ? x + (y << COMPUTE_Y_SHIFT) + ((uint64_t)batch->ids[ID_Z][lane] << COMPUTE_Z_SHIFT)
               : x + (y << PIXEL_Y_SHIFT) + ((uint64_t)batch->ids[ID_PRIMITIVE][lane] << 32);
}

uint64_t race_who(const probed_batch *batch, shale_stage stage, uint32_t lane) {
    if (stage == SHALE_STAGE_MESH)
        return batch->ids[ID_X][lane] + ((uint64_t)batch->ids[ID_Y][lane] << MESH_Y_SHIFT) +
               ((uint64_t)batch->ids[ID_Z][lane] << MESH_Z_SHIFT) +
               ((uint64_t)batch->ids[ID_TASK][lane] << MESH_TASK_SHIFT);
    return who_is(batch, has_workgroups(stage), lane);
}

void race_who_steps(const probed_batch *batch, shale_stage stage, uint64_t steps[BATCH_LANES]) {
    uint64_t first = race_who(batch, stage, 0);
    if (stage == SHALE_STAGE_MESH)
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            steps[lane] = race_who(batch, stage, lane) - first;
    else if (has_workgroups(stage))
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            steps[lane] = who_is(batch, true, lane) - first;
    else
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
            steps[lane] = who_is(batch, false, lane) - first;
}

static shale_invocation invocation_of(shale_stage stage, uint64_t who) {
    if (stage == SHALE_STAGE_MESH)
        return (shale_invocation){stage,
                                  {who % (1u << MESH_Y_SHIFT), (uint32_t)who >> MESH_Y_SHIFT,
                                   who % (1ull << MESH_TASK_SHIFT) >> MESH_Z_SHIFT},
                                  who >> MESH_TASK_SHIFT};
    if (has_workgroups(stage))
        return (shale_invocation){stage,
                                  {who % (1u << COMPUTE_Y_SHIFT),
                                   who % (1ull << COMPUTE_Z_SHIFT) >> COMPUTE_Y_SHIFT,
                                   who >> COMPUTE_Z_SHIFT}};
    if (stage == SHALE_STAGE_FRAGMENT)
        return (shale_invocation){
            stage, {(uint16_t)who, (uint32_t)who >> PIXEL_Y_SHIFT}, who >> 32};
    return (shale_invocation){stage, {(uint32_t)who}, who >> 32};
}

// Telling of a race

enum race_word {
    RACE_X,
    RACE_Y,
    RACE_HAS_Y,
    RACE_WHO_LOW,
    RACE_WHO_HIGH,
    RACE_IS_SELF,
    RACE_WORDS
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
    uint64_t who = words[RACE_WHO_LOW] | (uint64_t)words[RACE_WHO_HIGH] << 32;
    return arena_format(
        memory, "a race: this %s %s at %s, which %s %s with no %s between", verbs[site->access],
        site->text, position,
        words[RACE_IS_SELF] ? "another invocation"
                            : name_of(memory, invocation_of(site->owner->stage, who)),
        verbs[other->access], site->route == ROUTE_SHARED ? "barrier" : "device memory barrier");
}

// The ledger

// A stamp is an event's number, then this bit, then a lane. Numbers only grow, so forgetting all
// stamps clears nothing.
enum { STAMP_BY_SEVERAL = BATCH_LANES, STAMP_EVENT_SHIFT = 7 };
enum { MOST_EVENTS = 1 << 21, MOST_FORGOTTEN = (1 << (32 - STAMP_EVENT_SHIFT)) - 2 * MOST_EVENTS };

// Narrow accesses have histories of their own, so that neighbours in a word do not seem to race.
typedef struct history {
    const void *memory;
    uint32_t size, unit;
    shale_stage stage;
    uint32_t *writes, *reads; // stamps, in one allocation with
    uint32_t *values;         // what was written
    size_t room;
} history;

static void free_histories(ledger *book) {
    for (uint32_t i = 0; i < book->history_room; i++)
        free(book->histories[i].writes);
    free(book->histories);
    book->histories = NULL;
    book->history_room = book->forgotten = 0;
}

void ledger_free(ledger *book) {
    free_histories(book);
    free(book->events);
}

void ledger_forget(ledger *book) {
    book->forgotten += book->event_count;
    book->event_count = book->history_count = 0;
    if (book->forgotten > MOST_FORGOTTEN)
        free_histories(book);
}

static history *find_history(ledger *book, const access_list *list) {
    const probe *site = list->event.site;
    for (history *known = book->histories; known && known < book->histories + book->history_count;
         known++)
        if (known->memory == list->memory && known->size == list->size &&
            known->unit == site->bytes && known->stage == site->owner->stage)
            return known;
    if (book->history_count == book->history_room) {
        history *more = realloc(book->histories, (book->history_room + 1) * sizeof *more);
        if (!more)
            return NULL;
        more[book->history_room++] = (history){0};
        book->histories = more;
    }
    history *next = &book->histories[book->history_count];
    size_t room = MAX(next->room, list->size / site->bytes + 1);
    uint32_t *words = room > next->room ? calloc(3 * room, sizeof *words) : next->writes;
    if (!words)
        return NULL;
    if (words != next->writes)
        free(next->writes);
    *next = (history){list->memory, list->size,   site->bytes,      site->owner->stage,
                      words,        words + room, words + 2 * room, room};
    book->history_count++;
    return next;
}

static bool make_room_for_event(ledger *book) {
    if (book->event_count == MOST_EVENTS)
        ledger_forget(book);
    if (book->event_count < book->event_room)
        return true;
    uint32_t room = MAX(2 * book->event_room, BATCH_LANES);
    access_event *events = realloc(book->events, room * sizeof *events);
    if (events) {
        book->events = events;
        book->event_room = room;
    }
    return events != NULL;
}

typedef struct checking {
    debug_worker *worker;
    const access_list *list;
    const access_event *events;
    history past;
    uint32_t oldest;  // the least stamp that is not forgotten
    uint32_t present; // the stamp of lane 0
    uint32_t foreign; // stamps below this are of other workgroups
    uint32_t offset;  // of the word that is checked, from each lane's place
    bool is_stamped;
} checking;

static inline const access_event *event_of(const checking *check, uint32_t stamp) {
    return &check->events[(stamp - check->oldest) >> STAMP_EVENT_SHIFT];
}

static inline uint64_t who_of(const access_event *event, uint32_t stamp) {
    return event->first_who + event->who_steps[stamp % BATCH_LANES];
}

// The event, if nothing orders it before the present one. A subgroup's barriers might.
static inline const access_event *unordered(const checking *check, uint32_t stamp) {
    const access_event *now = &check->list->event;
    if (stamp < check->oldest)
        return NULL;
    const access_event *past = event_of(check, stamp);
    return past->group != now->group ||
                   (past->phase == now->phase && !now->site->owner->has_subgroup_barrier)
               ? past
               : NULL;
}

static void sight_race(const checking *check, uint32_t lane, uint32_t other_stamp) {
    const access_list *list = check->list;
    const probe *site = list->event.site;
    const access_event *other = event_of(check, other_stamp);
    uint64_t own = who_of(&list->event, lane), who = who_of(other, other_stamp);
    uint32_t place = check->offset + list->places[lane];
    const uint32_t words[RACE_WORDS] = {list->width ? place % list->width : place,
                                        list->width ? place / list->width % list->height : 0,
                                        list->height > 1,
                                        (uint32_t)who,
                                        (uint32_t)(who >> 32),
                                        who == own};
    shale_invocation racer = invocation_of(site->owner->stage, own);
    racer.pipeline = list->command->label;
    racer.frame = list->command->session->frame;
    racer.command = list->command->number;
    if (site->route != ROUTE_SHARED)
        list->command->has_raced = true;
    debug_sight(check->worker,
                (sighting_key){list->command, site, other->site,
                               site->route == ROUTE_SHARED ? NULL : list->memory,
                               .check = SHALE_CHECK_RACE, .word_count = RACE_WORDS},
                racer, list->sequence, words, 1);
}

// Of unordered accesses that do not race with each other the first is kept, since it stays
// unordered the longest.
static inline void keep(checking *check, uint32_t *stamp, bool joins, bool is_other,
                        uint32_t lane) {
    if (joins)
        *stamp |= is_other || check->list->event.sharers ? STAMP_BY_SEVERAL : 0;
    else
        *stamp = check->present | lane;
    check->is_stamped |= !joins;
}

static inline bool is_another(const access_event *past, uint32_t stamp, uint64_t who) {
    return past && (stamp & STAMP_BY_SEVERAL || who_of(past, stamp) != who);
}

// Invocations that all wrote one value read that, whoever comes first.
static bool wrote_too(const access_event *writer, const access_event *reader, uint32_t lane) {
    uint64_t readers = reader->sharers | (uint64_t)1 << lane;
    return writer->first_who == reader->first_who && (writer->sharers & readers) == readers;
}

static inline void check_word(checking *check, access_kind kind, size_t at, uint32_t lane) {
    uint32_t *write = &check->past.writes[at], *read = &check->past.reads[at];
    const access_event *writer = unordered(check, *write), *reader = unordered(check, *read);
    uint64_t who = who_of(&check->list->event, lane);
    bool other_wrote = is_another(writer, *write, who), other_read = is_another(reader, *read, who);
    if (kind == READS && other_wrote && wrote_too(writer, &check->list->event, lane))
        other_wrote = false;
    bool writes = kind == WRITES || kind == WRITES_ATOMICALLY;
    // Writes of one value end the same in any order, and so do atomics as far as this can tell.
    bool was_atomic = writer && writer->site->access != WRITES;
    bool agrees = kind == WRITES
                      ? writer && !was_atomic && check->past.values[at] == check->list->values[lane]
                      : was_atomic && kind != READS;
    if (other_wrote && !agrees)
        sight_race(check, lane, *write);
    else if (writes && other_read && !(agrees && kind == WRITES))
        sight_race(check, lane, *read);

    if (kind == READS)
        keep(check, read, reader, other_read, lane);
    else if (writes)
        keep(check, write, agrees && kind == WRITES_ATOMICALLY, other_wrote, lane);
    if (kind == WRITES)
        check->past.values[at] = check->list->values[lane];
}

ALWAYS_INLINE void check_lanes(checking *check, access_kind kind) {
    const access_list *list = check->list;
    const history past = check->past;
    const uint32_t oldest = check->oldest, present = check->present;
    const uint32_t first = check->offset, shift = (uint32_t)__builtin_ctz(past.unit);
    // Workgroup memory has only one phase in its ledger, so nothing replaces a read by several.
    const uint32_t settled = list->event.site->route == ROUTE_SHARED ? STAMP_BY_SEVERAL : 0;
    bool is_stamped = false;
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t offset = (uint64_t)first + list->places[lane];
        size_t at = offset >> shift;
        if (offset + past.unit > past.size)
            continue;
        if (kind == READS && past.writes[at] < oldest && past.reads[at] >= oldest &&
            (past.reads[at] < check->foreign || past.reads[at] & settled)) {
            past.reads[at] |= STAMP_BY_SEVERAL;
            continue;
        }
        if (kind > WRITES || past.writes[at] >= oldest || past.reads[at] >= oldest) {
            check_word(check, kind, at, (uint32_t)lane);
            continue;
        }
        (kind == READS ? past.reads : past.writes)[at] = present | (uint32_t)lane;
        if (kind == WRITES)
            past.values[at] = list->values[lane];
        is_stamped = true;
    }
    check->is_stamped |= is_stamped;
}

void ledger_add(ledger *book, debug_worker *worker, const access_list *list) {
    const history *past = make_room_for_event(book) ? find_history(book, list) : NULL;
    if (!past) {
        worker->session->is_short_of_memory = true;
        return;
    }
    if (!book->event_count || book->events[book->event_count - 1].group != list->event.group)
        book->group_start = book->event_count;
    book->events[book->event_count] = list->event;
    uint32_t oldest = (book->forgotten + 1) << STAMP_EVENT_SHIFT;
    checking check = {worker,
                      list,
                      book->events,
                      *past,
                      oldest,
                      oldest + (book->event_count << STAMP_EVENT_SHIFT) +
                          (list->event.sharers ? STAMP_BY_SEVERAL : 0),
                      oldest + (book->group_start << STAMP_EVENT_SHIFT),
                      list->event.site->offset};
    access_kind kind = list->event.site->access;
    if (kind == READS)
        for (uint32_t i = 0; i <= list->event.site->later_words;
             i++, check.offset += sizeof(uint32_t))
            check_lanes(&check, READS);
    else if (kind == WRITES)
        check_lanes(&check, WRITES);
    else
        check_lanes(&check, kind);
    book->event_count += check.is_stamped;
}
