// Lists a batch's accesses, and takes those on buffers and images to the device's ledger.
//
// The ledger gets them in the order of one thread. A task of a dispatch queues its own until all
// earlier tasks have had their turn, and whoever ends a turn takes the next ones that are ready. A
// checked draw that writes memory runs alone on one thread, so it is always its turn.
#include "interp/debug/running.h"

#include <stdlib.h>

// Lists. With more than this in its own queue, or in all that have ended, a thread waits.
enum { MOST_QUEUED = 1 << 12 };

typedef struct queued_accesses {
    struct queued_accesses *next;
    access_list list;
} queued_accesses;

typedef struct ended_task {
    struct ended_task *next;
    uint64_t first, end;
    queued_accesses *queued;
    size_t queued_count;
} ended_task;

static bool learn_who(const probing *run) {
    probed_batch *batch = run->batch;
    uint64_t steps[BATCH_LANES];
    race_who_steps(batch, run->self->owner->stage, steps);
    batch->first_who = race_who(batch, run->self->owner->stage, 0);
    if (!batch->who_steps || memcmp(batch->who_steps, steps, sizeof steps) != 0) {
        uint64_t *kept = debug_allocate(batch->worker, sizeof steps);
        batch->who_steps = kept ? memcpy(kept, steps, sizeof steps) : NULL;
    }
    return batch->knows_who = batch->who_steps != NULL;
}

bool debug_begin_accesses(const probing *run, access_list *list) {
    const probed_batch *batch = run->batch;
    if (!batch->knows_who && !learn_who(run))
        return false;
    const workgroup *group = &batch->worker->group;
    list->event = (access_event){run->self, batch->first_who, batch->who_steps,
                                 0,         group->name,      group->buffer_phase};
    list->command = batch->command;
    list->sequence = batch->reports;
    list->mask = run->mask;
    return true;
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

void debug_list_words(const probing *run, const descriptor *buffer, access_list *list) {
    list->memory = buffer->bytes;
    list->size = buffer->size;
    list->width = list->height = 0;
    access_kind kind = run->self->access;
    if (kind > WRITES || !is_alike(run, ACCESS_DYNAMIC, list->mask) ||
        (kind == WRITES && !is_alike(run, ACCESS_VALUE, list->mask))) {
        probed_lanes(run, ACCESS_DYNAMIC, list->places);
        if (kind == WRITES)
            probed_lanes(run, ACCESS_VALUE, list->values);
        return;
    }
    uint32_t first = (uint32_t)__builtin_ctzll(list->mask);
    list->event.sharers = list->mask & (list->mask - 1) ? list->mask : 0;
    list->mask &= -list->mask;
    list->places[first] = probed_word(run, ACCESS_DYNAMIC, first);
    list->values[first] = kind == WRITES ? probed_word(run, ACCESS_VALUE, first) : 0;
}

static void list_texels(const probing *run, const image_view *view, access_list *list) {
    static const enum access_operand axes[] = {ACCESS_SAMPLE, ACCESS_SLICE, ACCESS_Y,
                                               ACCESS_DYNAMIC};
    const view_levels *levels = &view->levels;
    const uint32_t extents[] = {view->samples, levels->extent[2][0] * view->layers,
                                levels->extent[1][0], levels->extent[0][0]};
    list->memory = view->memory + levels->offset[0];
    list->width = (uint32_t)levels->extent[0][0];
    list->height = (uint32_t)levels->extent[1][0];
    list->size = 1;
    uint32_t at[BATCH_LANES], outside[BATCH_LANES] = {0};
    memset(list->places, 0, sizeof list->places);
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        list->size *= extents[i];
        if (extents[i] == 1 && !run->site->operands[1 + axes[i]].offset)
            continue;
        probed_lanes(run, axes[i], at);
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
            outside[lane] |= -(uint32_t)(at[lane] >= extents[i]);
            list->places[lane] = (list->places[lane] * extents[i] + at[lane]) | outside[lane];
        }
    }
    probed_lanes(run, ACCESS_VALUE, list->values);
}

// Turns

static void enter_in_ledger(debug_worker *worker, const access_list *list) {
    debug_session *session = worker->session;
    if (session->device_command != list->command)
        ledger_forget(&session->device);
    session->device_command = list->command;
    ledger_add(&session->device, worker, list);
}

static void enter_queue(debug_worker *worker, queued_accesses *queued) {
    for (queued_accesses *next; queued; queued = next) {
        next = queued->next;
        if (worker)
            enter_in_ledger(worker, &queued->list);
        free(queued);
    }
}

static queued_accesses *take_queue(debug_worker *worker) {
    queued_accesses *queued = worker->queued;
    worker->queued = NULL;
    worker->queue_end = &worker->queued;
    worker->queued_count = 0;
    return queued;
}

static void wait_for_turn(debug_command *command, uint64_t first) {
    debug_session *session = command->session;
    pthread_mutex_lock(&session->lock);
    while (command->checked_groups != first)
        pthread_cond_wait(&session->turn_passed, &session->lock);
    pthread_mutex_unlock(&session->lock);
}

static void enter_or_queue(const probing *run, const access_list *list) {
    debug_worker *worker = run->batch->worker;
    uint64_t first = run->vm->earlier_groups;
    if (list->command->checked_groups != first) {
        bool has_room = MAX(worker->queued_count, run->session->queued_count) < MOST_QUEUED;
        queued_accesses *added = has_room ? malloc(sizeof *added) : NULL;
        if (added) {
            added->next = NULL;
            added->list = *list;
            *worker->queue_end = added;
            worker->queue_end = &added->next;
            worker->queued_count++;
            return;
        }
        wait_for_turn(list->command, first);
    }
    if (worker->queued)
        enter_queue(worker, take_queue(worker));
    enter_in_ledger(worker, list);
}

// Under the lock.
static ended_task *take_ready_task(debug_session *session, const debug_command *command) {
    for (ended_task **link = &session->ended_tasks; *link; link = &(*link)->next) {
        ended_task *task = *link;
        if (task->first == command->checked_groups) {
            *link = task->next;
            session->queued_count -= task->queued_count;
            return task;
        }
    }
    return NULL;
}

// Fences and atomics can hand data from one invocation to another in ways that this cannot follow.
static bool looks_for_races(const probed_program *probed) {
    return probed->racing_bindings.count && !(probed->has_fence && probed->has_atomic);
}

void probe_end_groups(const probed_program *probed, void *debugged, uint64_t first, uint64_t end) {
    debug_command *command = debugged;
    if (!command || !looks_for_races(probed))
        return;
    debug_session *session = command->session;
    debug_worker *worker = debug_own_worker(session);
    ended_task own = {NULL, first, end, NULL, worker ? worker->queued_count : 0};
    own.queued = worker ? take_queue(worker) : NULL;
    ended_task *kept = command->checked_groups != first ? malloc(sizeof *kept) : NULL;
    if (!kept)
        wait_for_turn(command, first);
    pthread_mutex_lock(&session->lock);
    ended_task *task = &own;
    if (kept) {
        own.next = session->ended_tasks;
        *(session->ended_tasks = kept) = own;
        session->queued_count += own.queued_count;
        task = take_ready_task(session, command);
    }
    for (; task; task = take_ready_task(session, command)) {
        pthread_mutex_unlock(&session->lock);
        enter_queue(worker, task->queued);
        pthread_mutex_lock(&session->lock);
        command->checked_groups = task->end;
        pthread_cond_broadcast(&session->turn_passed);
        if (task != &own)
            free(task);
    }
    pthread_mutex_unlock(&session->lock);
}

// Most reads are of what the shader could write only if it were bound twice.
static bool may_be_written(const probing *run, const descriptor *read) {
    enum { LONGEST_SEARCHED_ARRAY = 16 };
    FOR_EACH (binding, run->self->owner->racing_bindings) {
        descriptor_array array = run->vm->bindings[*binding];
        if (*binding == run->self->binding || array.count > LONGEST_SEARCHED_ARRAY)
            return true;
        for (uint32_t i = 0; i < array.count; i++)
            if (array.items[i].bytes == read->bytes)
                return true;
    }
    return false;
}

void probe_access(probing *run) {
    const probe *self = run->self;
    if (self->route == ROUTE_SHARED) {
        probe_shared_access(run);
        return;
    }
    access_list list;
    for (uint64_t left = looks_for_races(self->owner) ? run->mask : 0; left;) {
        uint32_t element = probed_word(run, ACCESS_ELEMENT, (uint32_t)__builtin_ctzll(left));
        const descriptor *chosen = descriptor_at(run->vm, self->binding, element);
        run->mask = probed_take_alike(run, ACCESS_ELEMENT, &left);
        if ((self->route == ROUTE_IMAGE && !chosen->view) || !may_be_written(run, chosen) ||
            !debug_begin_accesses(run, &list))
            continue;
        if (self->route == ROUTE_IMAGE)
            list_texels(run, chosen->view, &list);
        else
            debug_list_words(run, chosen, &list);
        enter_or_queue(run, &list);
    }
}
