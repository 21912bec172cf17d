// The list of what traced invocations read, and what the fixed stages read for them.
#include "interp/debug/history/state.h"

enum { MOST_READS = 1 << 18 };

static bool have_one_writer(const shale_cell *a, const shale_cell *b) {
    return a->made_by == b->made_by && a->moved_by == b->moved_by &&
           debug_compare_invocations(&a->writer, &b->writer) == 0;
}

// The words of a vector are one read.
static bool joins_last_read(history *past, const shale_read *next) {
    shale_read *last = past->reads.count ? &LAST(past->reads) : NULL;
    if (!last || next->cell.is_texel || next->cell.value.count != 1 || last->trace != next->trace ||
        last->use != next->use || last->slot != next->slot || last->place.id != next->place.id ||
        last->cell.resource != next->cell.resource)
        return false;
    shale_value *words = &last->cell.value;
    if (words->bits != next->cell.value.bits || words->count == COUNT_OF(words->components) ||
        last->cell.at[0] + words->count * words->bits / 8 != next->cell.at[0] ||
        !have_one_writer(&last->cell, &next->cell))
        return false;
    words->components[words->count++] = next->cell.value.components[0];
    return true;
}

void reads_add(history *past, shale_read read) {
    if (past->reads.count < MOST_READS && !joins_last_read(past, &read))
        PUSH(&past->memory, past->reads, read);
}

shale_cell cell_of_word(history *past, const resource *whole, const uint8_t *address,
                        value_shape word) {
    shale_cell spot = history_cell(past, whole, address, NULL);
    spot.value = (shale_value){word.kind, word.bits, word.bits > 0};
    memcpy(spot.value.components, address, word.bits / 8);
    return spot;
}

// Vertices

typedef struct fetch {
    shale_read read;
    const uint8_t *bytes;
    const shale_format_info *format;
} fetch;

// Channels that fill whole words may each have a writer of their own.
static void add_fetch(history *past, const void *context) {
    const fetch *given = context;
    shale_channel first = given->format->channels[0];
    bool has_words = first.bits >= 32;
    const value_shape word = {kind_of_channel(first.type), first.bits};
    shale_read read = given->read;
    for (uint32_t at = 0; at < (has_words ? given->format->bytes : 1);
         at += MAX(word.bits / 8, 1)) {
        const resource *whole = history_buffer_at(past, given->bytes + at);
        if (!whole)
            continue;
        read.cell = has_words ? cell_of_word(past, whole, given->bytes + at, word)
                              : history_cell(past, whole, given->bytes, given->format);
        if (read.use == SHALE_READ_AS_ATTRIBUTE || read.cell.made_by != SHALE_WORK_HOST)
            reads_add(past, read);
    }
}

void history_add_fetch(history *past, shale_read read, const void *bytes,
                       const shale_format_info *format) {
    history_protected(past, add_fetch, &(fetch){read, bytes, format});
}

// Fragments

static shale_invocation reader_of(const history *past, const shale_read *read) {
    return past->session->traces.items[read->trace].invocation;
}

typedef struct target_read {
    shale_read read;
    uint32_t layer, sample;
} target_read;

static void add_target_read(history *past, const void *context) {
    const target_read *given = context;
    shale_read read = given->read;
    shale_invocation who = reader_of(past, &read);
    const image_view *view;
    const resource *whole = history_attachment(past, who.command,
                                               read.use == SHALE_READ_AS_DEPTH ? HISTORY_TARGETS - 1
                                               : read.use == SHALE_READ_AS_STENCIL ? HISTORY_STENCIL
                                                                                   : read.slot,
                                               &view);
    const int32_t at[3] = {(int32_t)who.id[0], (int32_t)who.id[1], (int32_t)given->layer};
    const uint8_t *texel = whole ? texel_in_view(view, 0, at, given->sample) : NULL;
    if (!texel)
        return;
    read.cell = history_cell(past, whole, texel, NULL);
    read.cell.value = given->read.cell.value;
    reads_add(past, read);
}

void history_add_target_read(history *past, shale_read read, uint32_t layer, uint32_t sample) {
    history_protected(past, add_target_read, &(target_read){read, layer, sample});
}

static void add_corner(history *past, const void *context) {
    shale_read read = *(const shale_read *)context;
    shale_invocation fragment = reader_of(past, &read), *vertex = &read.cell.writer;
    read.cell.made_by = SHALE_WORK_DRAW;
    vertex->pipeline = history_keep_text(past, fragment.pipeline);
    vertex->frame = fragment.frame;
    vertex->command = fragment.command;
    reads_add(past, read);
}

void history_add_corner(history *past, shale_read read) {
    history_protected(past, add_corner, &read);
}

// Indirect commands

typedef struct word_range {
    const uint8_t *bytes;
    size_t size;
    bool *is_computed;
} word_range;

static void ask_if_computed(history *past, const void *context) {
    const word_range *range = context;
    const resource *whole = history_buffer_at(past, range->bytes);
    *range->is_computed = whole && whole->is_computed;
}

bool history_is_computed(history *past, const void *bytes) {
    bool is_computed = false;
    if (past && bytes)
        history_protected(past, ask_if_computed, &(word_range){bytes, 0, &is_computed});
    return is_computed;
}

static void add_parameters(history *past, const void *context) {
    const word_range *range = context;
    past->traces_before_parameters = past->session->traces.count;
    for (size_t at = 0; at < range->size; at += sizeof(uint32_t)) {
        const resource *whole = history_buffer_at(past, range->bytes + at);
        if (!whole)
            continue;
        shale_cell spot =
            cell_of_word(past, whole, range->bytes + at, (value_shape){SHALE_SCALAR_UINT, 32});
        if (spot.made_by != SHALE_WORK_HOST)
            PUSH(&past->memory, past->parameters, spot);
    }
}

void history_add_parameters(history *past, const void *words, size_t size) {
    history_protected(past, add_parameters, &(word_range){words, size});
}

static void end_parameters(history *past, const void *nothing) {
    (void)nothing;
    const debug_session *session = past->session;
    for (size_t i = past->traces_before_parameters; i < session->traces.count; i++) {
        if (session->traces.items[i].invocation.command != session->commands - 1)
            continue;
        FOR_EACH (spot, past->parameters)
            reads_add(past, (shale_read){(uint32_t)i, .cell = *spot, SHALE_READ_AS_PARAMETERS});
    }
    past->parameters.count = 0;
}

void history_end_parameters(history *past) {
    history_protected(past, end_parameters, NULL);
}
