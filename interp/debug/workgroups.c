// What happens within a workgroup, which one thread runs: barriers that lanes miss, and races and
// unwritten words in its memory.
#include "interp/debug/running.h"

#include <stdlib.h>

enum { WORD = sizeof(uint32_t), MOST_HELD_READS = 2048 };
enum { NEVER_WRITTEN = 0x01010101 }; // is no tag

static void begin_phase(debug_worker *worker) {
    worker->group.waiting_at = NULL;
    worker->group.waiting = worker->held_count = 0;
    worker->group.has_written = false;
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
        group->first_waiting = probed_invocation(run, (uint32_t)__builtin_ctzll(run->mask));
    }
    if (group->waiting_at == run->self)
        group->waiting += (uint32_t)__builtin_popcountll(run->mask);
}

// The first batch to leave a barrier ends the phase, since all the others have arrived or ended.
void probe_leave(probing *run) {
    probed_batch *batch = run->batch;
    workgroup *group = &batch->worker->group;
    if (run->result && group->has_tags && !group->tagged_words)
        memset(run->result, UINT8_MAX, sizeof(lanes));
    if (++batch->barriers <= group->barriers)
        return;
    if (group->waiting_at && group->waiting != run->self->owner->group_size)
        debug_sight(batch->worker,
                    (sighting_key){batch->command, group->waiting_at, .check = SHALE_CHECK_BARRIER,
                                   .word_count = 1},
                    group->first_waiting, ++batch->reports, &group->waiting, 1);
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

static void store_tags(const probing *run, const access_list *list) {
    workgroup *group = &run->batch->worker->group;
    uint32_t *tags = run->batch->worker->shared_tags, tagged = group->tagged_words;
    uint32_t undefined[BATCH_LANES] = {0}, origins[BATCH_LANES] = {0}, origin = 0;
    if (run->self->access == WRITES) {
        probed_lanes(run, ACCESS_UNDEFINED, undefined);
        probed_lanes(run, ACCESS_ORIGIN, origins);
    }
    uint32_t any = tagged;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        any |= undefined[lane] | origins[lane];
    FOR_EACH_LANE (lane, any ? list->mask : 0) {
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

// Races

static void enter_held_reads(debug_worker *worker) {
    for (uint32_t i = 0; i < worker->held_count; i++)
        phase_ledger_add(&worker->shared, worker, &worker->held_reads[i]);
    worker->held_count = 0;
}

// Most phases only read, so reads wait for a write that they could race with.
static access_list *hold_read(debug_worker *worker) {
    if (!worker->held_reads)
        worker->held_reads = malloc(MOST_HELD_READS * sizeof *worker->held_reads);
    if (worker->held_count == MOST_HELD_READS)
        enter_held_reads(worker);
    return worker->held_reads ? &worker->held_reads[worker->held_count] : NULL;
}

void probe_shared_access(const probing *run) {
    const probe *self = run->self;
    debug_worker *worker = run->batch->worker;
    const descriptor *memory = descriptor_at(run->vm, self->binding, 0);
    bool races = !self->owner->has_subgroup_barrier && !self->only_tags;
    access_list own, *held = races && self->access == READS && !worker->group.has_written
                                 ? hold_read(worker)
                                 : NULL;
    access_list *list = held ? held : &own;
    if (!worker->group.has_tags && !start_tags(worker, divide_up(memory->size, WORD)))
        return;
    debug_begin_accesses(run, list);
    debug_list_words(run, memory, list);
    if (self->overwrites)
        store_tags(run, list);
    else if (run->result && worker->group.tagged_words)
        load_tags(run, list);

    if (held) {
        worker->held_count++;
    } else if (races) {
        worker->group.has_written |= self->access != READS;
        enter_held_reads(worker);
        phase_ledger_add(&worker->shared, worker, list);
    }
}
