// Lists a batch's accesses, and takes those on buffers and images to the ledgers.
#include "interp/debug/running.h"

void debug_begin_accesses(const probing *run, access_list *list) {
    probed_batch *batch = run->batch;
    if (!batch->who_serial)
        race_learn_whos(batch, run->self->owner->stage);
    list->event = (access_event){run->self, batch->whos};
    list->command = batch->command;
    list->sequence = batch->reports;
    list->least_who = batch->least_who;
    list->mask = run->mask;
    list->rereaders = 0;
    list->is_mark = stored_words(run->self) == 1 && !run->site->operands[1 + ACCESS_VALUE].step;
}

static bool is_alike(const probing *run, uint32_t operand, uint64_t mask) {
    if (!run->site->operands[1 + operand].step)
        return true;
    if (run->self->access == READS)
        return false; // it would cost more to look than it could save
    uint32_t first = probed_word(run, operand, (uint32_t)__builtin_ctzll(mask));
    FOR_EACH_LANE (lane, mask)
        if (probed_word(run, operand, lane) != first)
            return false;
    return true;
}

void debug_list_words(const probing *run, const descriptor *buffer, access_list *list,
                      list_room *room) {
    list->memory = (accessed_memory){buffer->bytes, buffer->size};
    list->places = probed_vector(run, ACCESS_DYNAMIC, &room->places);
    bool all_alike = run->self->access <= WRITES && is_alike(run, ACCESS_DYNAMIC, list->mask);
    for (uint32_t word = 0; word < stored_words(run->self); word++) {
        list->values[word] = probed_vector(run, ACCESS_VALUE + word, &room->values[word]);
        all_alike = all_alike && is_alike(run, ACCESS_VALUE + word, list->mask);
    }
    if (all_alike) {
        list->event.sharers = list->mask & (list->mask - 1) ? list->mask : 0;
        list->mask &= -list->mask;
    }
}

static void list_texels(const probing *run, const image_view *view, access_list *list,
                        list_room *room) {
    static const enum access_operand axes[] = {ACCESS_SAMPLE, ACCESS_SLICE, ACCESS_Y,
                                               ACCESS_DYNAMIC};
    const view_levels *levels = &view->levels;
    const uint32_t extents[] = {view->samples, levels->extent[2][0] * view->layers,
                                levels->extent[1][0], levels->extent[0][0]};
    list->memory =
        (accessed_memory){view->memory + levels->offset[0], 1, (uint32_t)levels->extent[0][0],
                          (uint32_t)levels->extent[1][0]};
    uint32_t places[BATCH_LANES] = {0}, outside[BATCH_LANES] = {0};
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        list->memory.size *= extents[i];
        if (extents[i] == 1 && !run->site->operands[1 + axes[i]].offset)
            continue;
        const uint32_t *at = probed_vector(run, axes[i], &room->places);
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
            outside[lane] |= -(uint32_t)(at[lane] >= extents[i]);
            places[lane] = (places[lane] * extents[i] + at[lane]) | outside[lane];
        }
    }
    run->batch->loops->copy(room->places.u32, places, 1);
    list->places = room->places.u32;
    list->values[0] = probed_vector(run, ACCESS_VALUE, &room->values[0]);
}

// Fences and atomics can hand data from one invocation to another in ways that this cannot follow.
static bool looks_for_races(const probed_program *probed) {
    return !(probed->has_fence && probed->has_atomic);
}

// Most reads and atomics are on what could be raced for only if it were bound twice.
static bool may_be_raced(const probing *run, const descriptor *chosen) {
    enum { LONGEST_SEARCHED_ARRAY = 16 };
    FOR_EACH (other, run->self->owner->accessed) {
        if (!(other->kinds & race_opponents(run->self->access)))
            continue;
        descriptor_array array = run->vm->bindings[other->binding];
        if (other->binding == run->self->binding || array.count > LONGEST_SEARCHED_ARRAY)
            return true;
        for (uint32_t i = 0; i < array.count; i++)
            if (array.items[i].bytes == chosen->bytes)
                return true;
    }
    return false;
}

static word_places places_of_word(const access_list *list, uint32_t word) {
    return (word_places){list->places, list->event.site->offset + word * sizeof(uint32_t),
                         list->memory.size};
}

static void remember_writes(probed_batch *batch, const access_list *list) {
    for (uint32_t word = 0; word < stored_words(list->event.site); word++) {
        batch->loops->add_places(&batch->written, places_of_word(list, word),
                                 list->mask | list->event.sharers, !batch->has_written);
        batch->has_written = true;
    }
}

static uint64_t find_rereaders(const probed_batch *batch, const access_list *list) {
    uint64_t found = 0;
    for (uint32_t word = 0; batch->has_written && word <= list->event.site->later_words; word++)
        found |= batch->loops->may_have_places(&batch->written, places_of_word(list, word));
    return found & (list->mask | list->event.sharers);
}

static void enter_in_ledgers(probed_batch *batch, access_list *list) {
    const probe *site = list->event.site;
    if (site->access == WRITES &&
        (site->is_in_loop || site->access_number < site->owner->last_read))
        remember_writes(batch, list);
    else if (site->access == READS && !parties_are_groups(site->owner))
        list->rereaders = find_rereaders(batch, list);
    ledger_add(batch, list);
    // A subgroup's barriers might order anything within the workgroup.
    if (barriers_order_buffers(site->owner) && !site->owner->has_subgroup_barrier)
        phase_ledger_add(&batch->worker->buffers, batch, list);
}

void probe_access(probing *run) {
    const probe *self = run->self;
    if (self->route == ROUTE_SHARED) {
        probe_shared_access(run);
        return;
    }
    access_list list;
    list_room room;
    for (uint64_t left = looks_for_races(self->owner) ? run->mask : 0; left;) {
        uint32_t element = probed_word(run, ACCESS_ELEMENT, (uint32_t)__builtin_ctzll(left));
        const descriptor *chosen = descriptor_at(run->vm, self->binding, element);
        run->mask = probed_take_alike(run, ACCESS_ELEMENT, &left);
        if ((self->route == ROUTE_IMAGE && !chosen->view) || !may_be_raced(run, chosen))
            continue;
        debug_begin_accesses(run, &list);
        if (self->route == ROUTE_IMAGE)
            list_texels(run, chosen->view, &list, &room);
        else
            debug_list_words(run, chosen, &list, &room);
        enter_in_ledgers(run->batch, &list);
    }
}
