// The probes that note every store, and the reads of traced invocations.
#include "interp/debug/history/probes.h"
#include "interp/debug/history/state.h"

enum { MOST_READS = 1 << 18 };

static running_command *command_of(history *past, const probing *run) {
    return &past->commands.items[run->batch->command->number];
}

static void add_store(history *past, const probing *run, uint32_t lane, resource *whole,
                      const uint8_t *address, size_t bytes) {
    shale_invocation who = probed_invocation(run, lane);
    writer stored = {command_of(past, run)->event,
                     0,
                     whole->number,
                     who.stage,
                     {who.id[0], who.id[1], who.id[2]},
                     who.primitive};
    for (size_t at = 0; at < bytes; at += cell_bytes(whole)) {
        stored.word = whole->layout.format ? 0 : word_around(whole, address + at);
        writer_set(past, whole, address + at, 1, stored);
    }
}

static bool have_one_writer(const shale_cell *a, const shale_cell *b) {
    return a->made_by == b->made_by && a->moved_by == b->moved_by &&
           debug_compare_invocations(&a->writer, &b->writer) == 0;
}

// The words of a vector are one read.
static bool joins_last_read(history *past, const shale_read *next) {
    shale_read *last = past->reads.count ? &LAST(past->reads) : NULL;
    if (!last || next->cell.is_texel || next->cell.value.count != 1 || last->trace != next->trace ||
        last->place.id != next->place.id || last->cell.resource != next->cell.resource)
        return false;
    shale_value *words = &last->cell.value;
    if (words->count == COUNT_OF(words->components) ||
        last->cell.at[0] + words->count * words->bits / 8 != next->cell.at[0] ||
        !have_one_writer(&last->cell, &next->cell))
        return false;
    words->components[words->count++] = next->cell.value.components[0];
    return true;
}

static void add_read(history *past, const probing *run, uint32_t lane, shale_cell spot) {
    shale_read read = {run->batch->traces[lane], history_keep_place(past, run->self->place), spot};
    if (past->reads.count < MOST_READS && !joins_last_read(past, &read))
        PUSH(&past->memory, past->reads, read);
}

static void note_words(history *past, const void *context) {
    const probing *run = context;
    const probe *self = run->self;
    const tracked_access *access = self->tracked;
    FOR_EACH_LANE (lane, run->mask) {
        const descriptor *buffer =
            descriptor_at(run->vm, self->binding, probed_word(run, TRACKED_ELEMENT, lane));
        uint64_t offset = (uint64_t)self->offset + probed_word(run, TRACKED_DYNAMIC, lane);
        if (offset + self->bytes > buffer->size)
            continue;
        const uint8_t *address = (const uint8_t *)buffer->bytes + offset;
        resource *whole = self->route == ROUTE_SHARED ? history_shared_memory(past, buffer)
                                                      : history_buffer_at(past, address);
        if (!whole || address + self->bytes > whole->layout.memory + whole->layout.bytes)
            continue;
        if (self->access != READS) {
            add_store(past, run, lane, whole, address, self->bytes);
            continue;
        }
        shale_cell spot = history_cell(past, whole, address, NULL);
        spot.value = (shale_value){access->word.kind, access->word.bits, 1};
        memcpy(spot.value.components, address, self->bytes);
        if (!access->is_constant || spot.made_by != SHALE_WORK_HOST)
            add_read(past, run, lane, spot);
    }
}

void probe_word(probing *run) {
    history_protected(run->session->past, note_words, run);
}

static void note_storer(history *past, const probing *run, uint32_t lane, const resource *whole,
                        const uint8_t *texel) {
    running_command *command = command_of(past, run);
    shale_cell spot = history_cell(past, whole, texel, NULL);
    const shale_history_desc *desc = &past->desc;
    bool is_target = desc->target && strcmp(whole->name, desc->target) == 0 &&
                     spot.level == desc->level && spot.at[2] == desc->layer;
    if (!is_target && command->storer)
        return;
    if (!command->storer) {
        PUSH(&past->memory, past->storers, {0});
        command->storer = past->storers.count;
    }
    shale_invocation *storer = &past->storers.items[command->storer - 1];
    *storer = probed_invocation(run, lane);
    storer->pipeline = history_keep_text(past, storer->pipeline);
}

static bool is_pixel_in_focus(const history *past, const probing *run, const int32_t at[3]) {
    const shale_debug_desc *settings = &past->session->settings;
    return run->self->owner->stage == SHALE_STAGE_COMPUTE && settings->focus == SHALE_FOCUS_PIXEL &&
           (uint32_t)at[0] == settings->focus_id[0] && (uint32_t)at[1] == settings->focus_id[1] &&
           history_is_in_frame(past);
}

static void note_texels_of_lane(history *past, const probing *run, uint32_t lane,
                                const image_view *view, resource *whole) {
    const tracked_access *access = run->self->tracked;
    uint32_t given[IMAGE_ARG_COUNT];
    for (uint32_t i = 0; i < IMAGE_ARG_TEXEL_R; i++)
        given[i] = probed_word(run, TRACKED_ARGUMENTS + i, lane);
    const int32_t at[3] = {
        (int32_t)(given[IMAGE_ARG_X] + given[IMAGE_ARG_OFFSET_X]),
        (int32_t)(given[IMAGE_ARG_Y] + given[IMAGE_ARG_OFFSET_Y]),
        (int32_t)(given[IMAGE_ARG_Z] + given[IMAGE_ARG_OFFSET_Z] + given[IMAGE_ARG_LAYER])};
    footprint taps = {0};
    if (access->op.kind >= IMAGE_FETCH) {
        taps.texels[0] = texel_in_view(view, given[IMAGE_ARG_LOD], at, given[IMAGE_ARG_SAMPLE]);
        taps.count = taps.texels[0] != NULL;
    } else {
        const image_sampler *sampler =
            descriptor_at(run->vm, access->sampler_binding, probed_word(run, TRACKED_SAMPLER, lane))
                ->sampler;
        if (sampler)
            taps = footprint_of(access->op, view, sampler, given);
    }
    for (uint32_t i = 0; i < taps.count; i++) {
        if (access->op.kind != IMAGE_WRITE) {
            add_read(past, run, lane, history_cell(past, whole, taps.texels[i], view->format));
            continue;
        }
        add_store(past, run, lane, whole, taps.texels[i], view->format->bytes);
        if (whole->layout.format && is_pixel_in_focus(past, run, at))
            note_storer(past, run, lane, whole, taps.texels[i]);
    }
}

static void note_texels(history *past, const void *context) {
    const probing *run = context;
    const image_view *known = NULL;
    resource *whole = NULL;
    FOR_EACH_LANE (lane, run->mask) {
        const image_view *view =
            descriptor_at(run->vm, run->self->binding, probed_word(run, TRACKED_ELEMENT, lane))
                ->view;
        if (view && view != known && !(whole = history_image_at(past, view->memory, view->bytes)))
            whole = history_buffer_at(past, view->memory);
        known = view;
        if (view && whole)
            note_texels_of_lane(past, run, lane, view, whole);
    }
}

void probe_texel(probing *run) {
    history_protected(run->session->past, note_texels, run);
}
