// The ledger of one workgroup between two barriers. It remembers, for each word or texel, its last
// write and a read, and meets the accesses in the order in which the workgroup's thread makes them.
#include "interp/debug/running.h"

#include <stdlib.h>

// A stamp is an event's number, then this bit, then a lane. Numbers only grow, so forgetting all
// stamps clears nothing.
enum { STAMP_BY_SEVERAL = BATCH_LANES, STAMP_EVENT_SHIFT = 7 };
enum { WORD = sizeof(uint32_t) };
enum { MOST_EVENTS = 1 << 21, MOST_FORGOTTEN = (1 << (32 - STAMP_EVENT_SHIFT)) - 2 * MOST_EVENTS };

// Narrow accesses have histories of their own, so that neighbours in a word do not seem to race.
typedef struct phase_history {
    const void *memory;
    uint32_t size, unit;
    uint32_t *writes, *reads; // stamps, in one allocation with
    uint32_t *values;         // what was written
    size_t room;
} phase_history;

static void free_histories(phase_ledger *book) {
    for (uint32_t i = 0; i < book->history_room; i++)
        free(book->histories[i].writes);
    free(book->histories);
    book->histories = NULL;
    book->history_room = book->forgotten = 0;
}

void phase_ledger_free(phase_ledger *book) {
    free_histories(book);
    free(book->events);
}

void phase_ledger_forget(phase_ledger *book) {
    book->forgotten += book->event_count;
    book->event_count = book->history_count = 0;
    if (book->forgotten > MOST_FORGOTTEN)
        free_histories(book);
}

static phase_history *find_history(phase_ledger *book, const access_list *list) {
    const probe *site = list->event.site;
    for (phase_history *known = book->histories;
         known && known < book->histories + book->history_count; known++)
        if (known->memory == list->memory.bytes && known->size == list->memory.size &&
            known->unit == site->bytes)
            return known;
    if (book->history_count == book->history_room) {
        phase_history *more = realloc(book->histories, (book->history_room + 1) * sizeof *more);
        if (!more)
            return NULL;
        more[book->history_room++] = (phase_history){0};
        book->histories = more;
    }
    phase_history *next = &book->histories[book->history_count];
    size_t room = MAX(next->room, list->memory.size / site->bytes + 1);
    uint32_t *words = room > next->room ? calloc(3 * room, sizeof *words) : next->writes;
    if (!words)
        return NULL;
    if (words != next->writes)
        free(next->writes);
    *next = (phase_history){list->memory.bytes, list->memory.size, site->bytes, words,
                            words + room,       words + 2 * room,  room};
    book->history_count++;
    return next;
}

static bool make_room_for_event(phase_ledger *book) {
    if (book->event_count == MOST_EVENTS)
        phase_ledger_forget(book);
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
    phase_history past;
    uint32_t oldest;        // the least stamp that is not forgotten
    uint32_t present;       // the stamp of lane 0
    uint32_t offset;        // of the word that is checked, from each lane's place
    const uint32_t *values; // that are written there
    bool is_stamped;
} checking;

static inline const access_event *event_of(const checking *check, uint32_t stamp) {
    return &check->events[(stamp - check->oldest) >> STAMP_EVENT_SHIFT];
}

static inline uint64_t who_of(const access_event *event, uint32_t stamp) {
    return event->whos[stamp % BATCH_LANES];
}

// The event, unless it is from an earlier phase.
static inline const access_event *unordered(const checking *check, uint32_t stamp) {
    return stamp < check->oldest ? NULL : event_of(check, stamp);
}

static void sight_race(const checking *check, uint32_t lane, uint32_t other_stamp) {
    const access_list *list = check->list;
    const access_event *own = &list->event, *other = event_of(check, other_stamp);
    race_sight(check->worker, &(race){list->command,
                                      list->memory,
                                      check->offset + list->places[lane],
                                      list->sequence,
                                      {own->site, who_of(own, lane)},
                                      {other->site, who_of(other, other_stamp)}});
}

// Of accesses that do not race with each other, the first is kept.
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
    return writer->whos == reader->whos && (writer->sharers & readers) == readers;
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
                      ? writer && !was_atomic && check->past.values[at] == check->values[lane]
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
        check->past.values[at] = check->values[lane];
}

// The usual case, at once: all lanes go to words in a row that this phase has not touched.
ALWAYS_INLINE bool stamp_row(checking *check, access_kind kind) {
    const access_list *list = check->list;
    const uint64_t start = (uint64_t)check->offset + list->places[0];
    if (list->mask != UINT64_MAX || check->past.unit != WORD ||
        start + sizeof(lanes) > check->past.size)
        return false;
    uint32_t *writes = check->past.writes + start / WORD, *reads = check->past.reads + start / WORD;
    const uint32_t oldest = check->oldest, present = check->present;
    uint32_t misfits = 0;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        misfits |= (list->places[lane] ^ (list->places[0] + lane * WORD)) |
                   (writes[lane] >= oldest) | (reads[lane] >= oldest);
    if (misfits)
        return false;
    uint32_t *stamps = kind == READS ? reads : writes;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        stamps[lane] = present | lane;
    if (kind == WRITES)
        memcpy(check->past.values + start / WORD, check->values, sizeof(lanes));
    return check->is_stamped = true;
}

ALWAYS_INLINE void check_lanes(checking *check, access_kind kind) {
    if (kind <= WRITES && stamp_row(check, kind))
        return;
    const access_list *list = check->list;
    const phase_history past = check->past;
    const uint32_t oldest = check->oldest, present = check->present;
    const uint32_t first = check->offset, shift = (uint32_t)__builtin_ctz(past.unit);
    bool is_stamped = false;
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t offset = (uint64_t)first + list->places[lane];
        size_t at = offset >> shift;
        if (offset + past.unit > past.size)
            continue;
        if (kind == READS && past.writes[at] < oldest && past.reads[at] >= oldest &&
            past.reads[at] & STAMP_BY_SEVERAL)
            continue;
        if (kind > WRITES || past.writes[at] >= oldest || past.reads[at] >= oldest) {
            check_word(check, kind, at, (uint32_t)lane);
            continue;
        }
        (kind == READS ? past.reads : past.writes)[at] = present | (uint32_t)lane;
        if (kind == WRITES)
            past.values[at] = check->values[lane];
        is_stamped = true;
    }
    check->is_stamped |= is_stamped;
}

void phase_ledger_add(phase_ledger *book, debug_worker *worker, const access_list *list) {
    const phase_history *past = make_room_for_event(book) ? find_history(book, list) : NULL;
    if (!past) {
        worker->session->is_short_of_memory = true;
        return;
    }
    book->events[book->event_count] = list->event;
    uint32_t oldest = (book->forgotten + 1) << STAMP_EVENT_SHIFT;
    checking check = {worker,
                      list,
                      book->events,
                      *past,
                      oldest,
                      oldest + (book->event_count << STAMP_EVENT_SHIFT) +
                          (list->event.sharers ? STAMP_BY_SEVERAL : 0),
                      list->event.site->offset};
    access_kind kind = list->event.site->access;
    for (uint32_t i = 0; i <= list->event.site->later_words; i++, check.offset += WORD) {
        check.values = kind == WRITES ? list->values[i] : NULL;
        if (kind == READS)
            check_lanes(&check, READS);
        else if (kind == WRITES)
            check_lanes(&check, WRITES);
        else
            check_lanes(&check, kind);
    }
    book->event_count += check.is_stamped;
}
