// The probes that note every store, and the reads of traced invocations.
#include "base/float_mode.h"
#include "image/taps.h"
#include "image/ycbcr.h"
#include "interp/debug/history/probes.h"
#include "interp/debug/history/state.h"

// Where a lane's access goes.
typedef struct reached {
    resource *whole;        // NULL if it is out of range, or in no resource
    const uint8_t *address; // NULL if it is out of range
    const image_view *view; // NULL for a word
    bool is_on_pixel;       // a dispatch's, on the texel in focus
} reached;

static const descriptor *descriptor_of(const probing *run, uint32_t lane) {
    return descriptor_at(run->vm, run->self->binding, probed_word(run, TRACKED_ELEMENT, lane));
}

static reached reach_word(history *past, const probing *run, uint32_t lane) {
    const probe *self = run->self;
    const descriptor *buffer = descriptor_of(run, lane);
    uint64_t offset = (uint64_t)self->offset + probed_word(run, TRACKED_DYNAMIC, lane);
    if (offset + self->bytes > buffer->size)
        return (reached){0};
    const uint8_t *address = (const uint8_t *)buffer->bytes + offset;
    if (((const tracked_access *)self->tracked)->block == SHALE_READ_AS_PUSH_CONSTANTS)
        return (reached){NULL, address};
    resource *whole = self->route == ROUTE_SHARED ? history_shared_memory(past, buffer)
                                                  : history_buffer_at(past, address);
    bool is_inside = whole && address + self->bytes <= whole->layout.memory + whole->layout.bytes;
    return (reached){is_inside ? whole : NULL, address};
}

static resource *resource_of_view(history *past, const image_view *view) {
    if (!view)
        return NULL;
    // Only a texel buffer has no rows.
    return view->levels.row_pitch[0]
               ? part_of(history_image_at(past, view->memory, view->bytes), view->integer)
               : history_buffer_at(past, view->memory);
}

static bool is_pixel_in_focus(const history *past, const probing *run, const int32_t at[3]) {
    const shale_debug_desc *settings = &past->session->settings;
    return run->self->owner->stage == SHALE_STAGE_COMPUTE && settings->focus == SHALE_FOCUS_PIXEL &&
           (uint32_t)at[0] == settings->focus_id[0] && (uint32_t)at[1] == settings->focus_id[1] &&
           history_is_in_frame(past);
}

static reached reach_texel(history *past, const probing *run, uint32_t lane) {
    const image_view *view = descriptor_of(run, lane)->view;
    resource *whole = resource_of_view(past, view);
    if (!whole || (run->self->bytes && run->self->bytes != view->format->bytes))
        return (reached){0};
    uint32_t given[IMAGE_ARG_TEXEL_R];
    for (uint32_t i = 0; i < COUNT_OF(given); i++)
        given[i] = probed_word(run, TRACKED_ARGUMENTS + i, lane);
    const int32_t at[3] = {
        (int32_t)(given[IMAGE_ARG_X] + given[IMAGE_ARG_OFFSET_X]),
        (int32_t)(given[IMAGE_ARG_Y] + given[IMAGE_ARG_OFFSET_Y]),
        (int32_t)(given[IMAGE_ARG_Z] + given[IMAGE_ARG_OFFSET_Z] + given[IMAGE_ARG_LAYER])};
    if (((const tracked_access *)run->self->tracked)->op.of_sampled &&
        (int32_t)given[IMAGE_ARG_LOD] < view->min_lod >> LOD_FRACTION_BITS)
        return (reached){0};
    const uint8_t *texel = texel_in_view(view, given[IMAGE_ARG_LOD], at, given[IMAGE_ARG_SAMPLE]);
    return (reached){texel ? whole : NULL, texel, view,
                     whole->layout.format && is_pixel_in_focus(past, run, at)};
}

static void note_storer(history *past, const probing *run, uint32_t lane, const resource *whole,
                        const uint8_t *texel) {
    running_command *command = &past->commands.items[run->batch->command->number];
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

static void add_store(history *past, const probing *run, uint32_t lane, reached place) {
    writer_set_each(past, place.whole, place.address,
                    place.view ? place.view->format->bytes : run->self->bytes,
                    writer_of_invocation(past, place.whole, probed_invocation(run, lane)));
    if (place.is_on_pixel)
        note_storer(past, run, lane, place.whole, place.address);
}

static void add_read(history *past, const probing *run, uint32_t lane, shale_cell spot) {
    reads_add(past, (shale_read){run->batch->traces[lane],
                                 history_keep_place(past, run->self->place), spot});
}

static void add_block(history *past, const probing *run, uint32_t lane, const resource *whole) {
    const tracked_access *access = run->self->tracked;
    const uint8_t *start = descriptor_of(run, lane)->bytes;
    const uintptr_t key[] = {run->batch->traces[lane], (uintptr_t)start};
    if (map_insert(&past->memory, &past->blocks_read, key, sizeof key)->number++)
        return;
    shale_cell spot = {.made_by = SHALE_WORK_HOST};
    if (whole) {
        spot.resource = spot.made_in = whole->name;
        spot.at[0] = (uint32_t)(MAX(start, whole->layout.memory) - whole->layout.memory);
    }
    reads_add(past, (shale_read){run->batch->traces[lane], .cell = spot, access->block});
}

static void add_load(history *past, const probing *run, uint32_t lane, reached place) {
    const tracked_access *access = run->self->tracked;
    shale_cell spot = !place.whole ? (shale_cell){.made_by = SHALE_WORK_HOST}
                      : place.view
                          ? history_cell(past, place.whole, place.address, place.view->format)
                          : cell_of_word(past, place.whole, place.address, access->word);
    if (access->block && spot.made_by == SHALE_WORK_HOST)
        add_block(past, run, lane, place.whole);
    else
        add_read(past, run, lane, spot);
}

// Atomics

static uint64_t found_by(const probing *run, uint32_t lane) {
    return probed_word(run, TRACKED_OLD, lane) | (uint64_t)probed_word(run, TRACKED_OLD + 1, lane)
                                                     << 32;
}

// The lanes have run in order, so one has left what the next at its address found.
static uint64_t left_by(const probing *run, uint32_t lane, const reached *places) {
    FOR_EACH_LANE (later, run->mask >> lane >> 1)
        if (places[lane + 1 + later].address == places[lane].address)
            return found_by(run, lane + 1 + (uint32_t)later);
    uint64_t left = 0;
    memcpy(&left, places[lane].address, run->self->bytes);
    return left;
}

// One that leaves what it found, as a `max` that loses does, is no writer. Memory already has what
// the last lane left, so the words that tell a writer from the host are taken from the lanes.
static void add_atomic(history *past, const probing *run, uint32_t lane, const reached *places) {
    const tracked_access *access = run->self->tracked;
    reached place = places[lane];
    const uint64_t found = found_by(run, lane), left = left_by(run, lane, places);
    if (run->self->owner->traces && run->batch->in_focus >> lane & 1) {
        shale_cell spot = history_cell(past, place.whole, place.address, NULL);
        writer_describe(past, place.whole,
                        writer_at(place.whole, place.address, (const uint8_t *)&found), &spot);
        spot.value = (shale_value){access->word.kind, access->word.bits, 1, {found}};
        add_read(past, run, lane, spot);
    }
    if (left == found && !run->self->overwrites)
        return;
    add_store(past, run, lane, place);
    if (place.whole->layout.format)
        return;
    writer stored = writer_at(place.whole, place.address, NULL);
    stored.word = (uint32_t)left;
    writer_set(past, place.whole, place.address, 1, stored);
}

static void note_accesses(history *past, const void *context) {
    const probing *run = context;
    const tracked_access *access = run->self->tracked;
    reached places[BATCH_LANES];
    FOR_EACH_LANE (lane, run->mask)
        places[lane] = (run->self->kind == PROBE_WORD ? reach_word : reach_texel)(past, run, lane);
    FOR_EACH_LANE (lane, run->mask) {
        if (!places[lane].whole && !(access->block && places[lane].address))
            continue;
        if (run->self->access == WRITES_ATOMICALLY)
            add_atomic(past, run, lane, places);
        else
            (run->self->access == WRITES ? add_store : add_load)(past, run, lane, places[lane]);
    }
}

// Samples

// A lane's derivatives come from those of its quad that run with the same image and sampler.
static uint64_t partners_of(const probing *run, uint32_t lane) {
    uint64_t partners = 0;
    FOR_EACH_LANE (other, (uint64_t)0xF << (lane & ~3u)) {
        bool is_alike = probed_word(run, TRACKED_ACTIVE, other);
        for (uint32_t i = TRACKED_ELEMENT; i <= TRACKED_SAMPLER; i++)
            is_alike &= probed_word(run, i, other) == probed_word(run, i, lane);
        partners |= (uint64_t)is_alike << other;
    }
    return partners;
}

// A NaN that has no weight matters only if it is what spoils the result.
static void add_taps(history *past, const probing *run, const image_view *view,
                     const tap_list *list) {
    const resource *whole = resource_of_view(past, view);
    const texel_tap *end = list->taps + list->count;
    bool is_spoilt = false;
    for (const texel_tap *tap = list->taps; tap < end; tap++)
        is_spoilt |=
            tap->has_weight && texel_is_nonfinite(view->format, view->memory + tap->offset);
    for (const texel_tap *tap = list->taps; tap < end; tap++) {
        const uint8_t *texel = view->memory + tap->offset;
        if (tap->has_weight || (!is_spoilt && texel_is_nonfinite(view->format, texel)))
            add_read(past, run, list->lane, history_cell(past, whole, texel, view->format));
    }
}

static void note_samples(history *past, const void *context) {
    const probing *run = context;
    const tracked_access *access = run->self->tracked;
    probed_arguments given;
    probed_image_arguments(run, TRACKED_ARGUMENTS, &given);
    FOR_EACH_LANE (lane, run->mask) {
        const image_view *view = descriptor_of(run, lane)->view;
        const descriptor *sampler = descriptor_at(run->vm, access->sampler_binding,
                                                  probed_word(run, TRACKED_SAMPLER, lane));
        for (uint32_t i = 0; view && i < (view->ycbcr ? YCBCR_PLANES : 1); i++) {
            const image_view *plane = view->ycbcr ? &view->ycbcr->planes[i] : view;
            if (!resource_of_view(past, plane))
                continue;
            tap_list list = {(uint32_t)lane, access->wanted, i};
            float_mode callers_mode = float_mode_swap(FLOAT_MODE_FLUSH);
            image_list_taps_portable(&access->op, view, sampler->sampler, given.arguments,
                                     partners_of(run, lane), &list);
            float_mode_swap(callers_mode);
            add_taps(past, run, plane, &list);
        }
    }
}

void probe_word(probing *run) {
    history_protected(run->session->past, note_accesses, run);
}

void probe_texel(probing *run) {
    const tracked_access *access = run->self->tracked;
    history_protected(run->session->past,
                      access->op.kind < IMAGE_FETCH ? note_samples : note_accesses, run);
}
