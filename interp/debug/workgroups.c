// What happens within a workgroup, which one thread runs: barriers that lanes miss, and races and
// unwritten words in its memory.
#include "interp/debug/running.h"

#include <stdlib.h>

enum { WORD = sizeof(uint32_t), MOST_HELD = 2048 };
enum { NEVER_WRITTEN = 0x01010101 }; // is no tag

static void begin_phase(debug_worker *worker) {
    worker->group.waiting_at = NULL;
    worker->group.waiting = worker->group.kinds = worker->held_count = 0;
    worker->group.may_race = false;
    phase_ledger_forget(&worker->shared);
}

void debug_enter_group(const probing *run) {
    debug_worker *worker = run->batch->worker;
    if (has_workgroups(run->self->owner->stage) && run->batch->ids[ID_LOCAL_INDEX][0] == 0) {
        worker->group = (workgroup){0};
        phase_ledger_forget(&worker->buffers);
        begin_phase(worker);
    }
}

// Barriers

void probe_arrive(probing *run) {
    workgroup *group = &run->batch->worker->group;
    if (!group->waiting_at) {
        group->waiting_at = run->self;
        group->first_batch = run->batch;
        group->first_lane = (uint32_t)__builtin_ctzll(run->mask);
    }
    if (group->waiting_at == run->self)
        group->waiting += (uint32_t)__builtin_popcountll(run->mask);
}

static void sight_missed_barrier(const probing *run, const workgroup *group) {
    probed_batch *batch = run->batch;
    shale_invocation first = probed_invocation(run, 0);
    debug_name_invocation(&first, group->first_batch->ids, group->first_lane);
    debug_sight(batch->worker,
                (sighting_key){batch->command, group->waiting_at, .check = SHALE_CHECK_BARRIER,
                               .word_count = 1},
                first, ++batch->reports, &group->waiting, 1);
}

// The first batch to leave a barrier ends the phase, since all the others have arrived or ended.
void probe_leave(probing *run) {
    probed_batch *batch = run->batch;
    workgroup *group = &batch->worker->group;
    if (run->result && group->has_tags && !group->tagged_words)
        batch->loops->copy(run->result, &(uint32_t){UINT32_MAX}, 0);
    if (++batch->barriers <= group->barriers)
        return;
    if (group->waiting_at && group->waiting != run->self->owner->group_size)
        sight_missed_barrier(run, group);
    group->barriers = batch->barriers;
    if (run->self->orders_buffers || run->self->owner->fences_buffers)
        phase_ledger_forget(&batch->worker->buffers);
    begin_phase(batch->worker);
}

// Undefined words

static bool start_tags(debug_worker *worker, size_t words) {
    if (words > worker->shared_tag_room) {
        free(worker->shared_tags);
        worker->shared_tags = malloc(words * WORD);
        worker->shared_tag_room = worker->shared_tags ? words : 0;
    }
    if (!worker->shared_tags) {
        worker->session->is_short_of_memory = true;
        return false;
    }
    memset(worker->shared_tags, (uint8_t)NEVER_WRITTEN, words * WORD);
    worker->group.tagged_words = (uint32_t)words;
    return worker->group.has_tags = true;
}

static bool has_tag(const probing *run, uint32_t operand, uint64_t mask) {
    if (run->self->access != WRITES)
        return false;
    if (!run->site->operands[1 + operand].step)
        return probed_word(run, operand, 0) != 0;
    return run->batch->loops->nonzero(call_vector(run->site, run->vm, 1 + operand)->u32) & mask;
}

static void clear_tags(const probing *run, const access_list *list) {
    debug_worker *worker = run->batch->worker;
    const word_places words = {list->places, run->self->offset, list->memory.size};
    uint32_t *tags = worker->shared_tags;
    uint64_t left =
        run->batch->loops->clear_rows(words, list->mask, tags, &worker->group.tagged_words);
    uint32_t tagged = worker->group.tagged_words;
    FOR_EACH_LANE (lane, left) {
        uint64_t offset = (uint64_t)words.offset + words.places[lane];
        if (offset >= words.size)
            continue;
        tagged -= tags[offset / WORD] != 0;
        tags[offset / WORD] = 0;
    }
    worker->group.tagged_words = tagged;
}

static void store_tags(const probing *run, const access_list *list) {
    workgroup *group = &run->batch->worker->group;
    uint32_t *tags = run->batch->worker->shared_tags, tagged = group->tagged_words, origin = 0;
    lanes rooms[2];
    const uint32_t *undefined = probed_vector(run, ACCESS_UNDEFINED, &rooms[0]),
                   *origins = probed_vector(run, ACCESS_ORIGIN, &rooms[1]);
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t offset = (uint64_t)run->self->offset + list->places[lane];
        if (offset >= list->memory.size)
            continue;
        tagged += (undefined[lane] != 0) - (tags[offset / WORD] != 0);
        tags[offset / WORD] = undefined[lane];
        origin = origins[lane] ? origins[lane] : origin;
    }
    group->tagged_words = tagged;
    group->shared_origin = origin ? origin : group->shared_origin;
}

static void load_tags(const probing *run, const access_list *list) {
    const uint32_t *tags = run->batch->worker->shared_tags;
    const uint64_t first = run->self->offset, size = list->memory.size,
                   later = run->self->later_words;
    FOR_EACH_LANE (lane, list->mask) {
        uint64_t offset = first + list->places[lane];
        uint32_t tag = 0;
        for (uint64_t i = 0; i <= later && offset < size && !tag; i++, offset += WORD)
            tag = tags[offset / WORD];
        run->result[lane] = tag == NEVER_WRITTEN ? run->self->unwritten : tag;
    }
    uint32_t for_all = list->event.sharers ? run->result[__builtin_ctzll(list->mask)] : 0;
    FOR_EACH_LANE (lane, for_all ? run->mask : 0)
        run->result[lane] = for_all;
}

static void follow_tags(const probing *run, const access_list *list) {
    const bool has_tagged_words = run->batch->worker->group.tagged_words;
    if (!run->self->overwrites) {
        if (run->result && has_tagged_words)
            load_tags(run, list);
    } else if (has_tag(run, ACCESS_UNDEFINED, list->mask) ||
               has_tag(run, ACCESS_ORIGIN, list->mask)) {
        store_tags(run, list);
    } else if (has_tagged_words) {
        clear_tags(run, list);
    }
}

// Races

typedef struct held_access {
    access_list list;
    uint32_t places[BATCH_LANES];
} held_access;

static void enter_held(const probed_batch *batch) {
    debug_worker *worker = batch->worker;
    for (uint32_t i = 0; i < worker->held_count; i++)
        phase_ledger_add(&worker->shared, batch, &worker->held[i].list);
    worker->held_count = 0;
}

// Most phases only read, or only make atomics. So those wait for an access that they could race
// with. Returns false if this one cannot.
static bool hold(const probed_batch *batch, const access_list *list) {
    debug_worker *worker = batch->worker;
    workgroup *group = &worker->group;
    const access_kind kind = list->event.site->access;
    group->kinds |= 1u << kind;
    group->may_race |= (group->kinds & race_opponents(kind)) != 0;
    if (group->may_race ||
        (!worker->held && !(worker->held = malloc(MOST_HELD * sizeof *worker->held))))
        return false;
    if (worker->held_count == MOST_HELD)
        enter_held(batch);
    held_access *held = &worker->held[worker->held_count++];
    held->list = *list;
    held->list.places = held->places;
    batch->loops->copy(held->places, list->places, 1);
    return true;
}

void probe_shared_access(const probing *run) {
    const probe *self = run->self;
    debug_worker *worker = run->batch->worker;
    const descriptor *memory = descriptor_at(run->vm, self->binding, 0);
    if (!worker->group.has_tags && !start_tags(worker, divide_up(memory->size, WORD)))
        return;
    access_list list;
    list_room room;
    debug_begin_accesses(run, &list);
    debug_list_words(run, memory, &list, &room);
    follow_tags(run, &list);
    if (self->owner->has_subgroup_barrier || self->only_tags || hold(run->batch, &list))
        return;
    enter_held(run->batch);
    phase_ledger_add(&worker->shared, run->batch, &list);
}
