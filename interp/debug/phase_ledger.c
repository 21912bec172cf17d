// The ledger of one workgroup between two barriers. It remembers, for each word or texel, its last
// write and a read, and meets the accesses in the order in which the workgroup's thread makes them.
#include "interp/debug/running.h"

#include <stdlib.h>

// The numbers in stamps only grow, so forgetting all stamps clears nothing.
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
    book->event_count = book->history_count = book->first_of_batch = 0;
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
    const probed_batch *batch; // that is running, which need not be the list's
    const access_list *list;
    const access_event *events;
    uint32_t unit;
    stamping access; // for the word that is checked
} checking;

static inline const access_event *event_of(const checking *check, uint32_t stamp) {
    return &check->events[(stamp - check->access.oldest) >> STAMP_EVENT_SHIFT];
}

static inline uint64_t who_of(const access_event *event, uint32_t stamp) {
    return event->whos[stamp % BATCH_LANES];
}

// The event, unless it is from an earlier phase.
static inline const access_event *unordered(const checking *check, uint32_t stamp) {
    return stamp < check->access.oldest ? NULL : event_of(check, stamp);
}

static void sight_race(const checking *check, uint32_t lane, uint32_t other_stamp) {
    const access_list *list = check->list;
    const access_event *own = &list->event, *other = event_of(check, other_stamp);
    race_sight(check->batch->worker, &(race){list->command,
                                             list->memory,
                                             check->access.words.offset + list->places[lane],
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
        *stamp = check->access.present | lane;
    check->access.is_stamped |= !joins;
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
    uint32_t *write = &check->access.writes[at], *read = &check->access.reads[at];
    const access_event *writer = unordered(check, *write), *reader = unordered(check, *read);
    uint64_t who = who_of(&check->list->event, lane);
    bool other_wrote = is_another(writer, *write, who), other_read = is_another(reader, *read, who);
    if (kind == READS && other_wrote && wrote_too(writer, &check->list->event, lane))
        other_wrote = false;
    bool writes = kind == WRITES || kind == WRITES_ATOMICALLY;
    // Writes of one value end the same in any order, and so do atomics as far as this can tell.
    bool was_atomic = writer && writer->site->access != WRITES;
    bool agrees = kind == WRITES ? writer && !was_atomic &&
                                       check->access.held[at] == check->access.values[lane]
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
        check->access.held[at] = check->access.values[lane];
}

ALWAYS_INLINE void check_lanes(checking *check, access_kind kind) {
    uint64_t left = check->list->mask;
    if (kind <= WRITES && check->unit == WORD &&
        !(left = check->batch->loops->stamp_rows(&check->access, left)))
        return;
    const stamping access = check->access;
    const uint32_t unit = check->unit, shift = (uint32_t)__builtin_ctz(unit);
    bool is_stamped = false;
    FOR_EACH_LANE (lane, left) {
        uint64_t offset = (uint64_t)access.words.offset + access.words.places[lane];
        if (offset + unit > access.words.size)
            continue;
        const size_t at = offset >> shift;
        const uint32_t write = access.writes[at], read = access.reads[at];
        bool is_untouched = MAX(write, read) < access.oldest;
        if (kind == READS && !is_untouched && write < access.oldest && read & STAMP_BY_SEVERAL)
            continue;
        if (kind > WRITES || !(is_untouched || (STAMP_IS_HARMLESS(access, write, lane) &&
                                                STAMP_IS_HARMLESS(access, read, lane)))) {
            check_word(check, kind, at, (uint32_t)lane);
        } else if (kind == WRITES || read < access.oldest) {
            (kind == READS ? access.reads : access.writes)[at] = access.present | (uint32_t)lane;
            if (kind == WRITES)
                access.held[at] = access.values[lane];
            is_stamped = true;
        }
    }
    check->access.is_stamped |= is_stamped;
}

static uint32_t first_stamp(const phase_ledger *book, uint32_t event) {
    return (book->forgotten + 1 + event) << STAMP_EVENT_SHIFT;
}

void phase_ledger_add(phase_ledger *book, const probed_batch *batch, const access_list *list) {
    const phase_history *past = make_room_for_event(book) ? find_history(book, list) : NULL;
    if (!past) {
        batch->worker->session->is_short_of_memory = true;
        return;
    }
    const access_event event = book->events[book->event_count] = list->event;
    if (book->whos_of_batch != event.whos) {
        book->whos_of_batch = event.whos;
        book->first_of_batch = book->event_count;
    }
    checking check = {
        batch,
        list,
        book->events,
        past->unit,
        {{list->places, event.site->offset, past->size},
         NULL,
         past->writes,
         past->reads,
         past->values,
         first_stamp(book, 0),
         event.sharers ? UINT32_MAX : first_stamp(book, book->first_of_batch),
         first_stamp(book, book->event_count) + (event.sharers ? STAMP_BY_SEVERAL : 0),
         false}};
    access_kind kind = event.site->access;
    for (uint32_t i = 0; i <= event.site->later_words; i++, check.access.words.offset += WORD) {
        check.access.values = kind == WRITES ? list->values[i] : NULL;
        if (kind == READS)
            check_lanes(&check, READS);
        else if (kind == WRITES)
            check_lanes(&check, WRITES);
        else
            check_lanes(&check, kind);
    }
    book->event_count += check.access.is_stamped;
}
