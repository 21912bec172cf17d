// Who last wrote each cell. Cells go in chunks, so that a clear or an upload takes little memory.
#include "interp/debug/history/state.h"

#include <stdlib.h>

static size_t chunk_count(const resource *whole) {
    return whole->layout.bytes / cell_bytes(whole) / CHUNK_CELLS + 1;
}

static void *zeroed(history *past, size_t count, size_t size) {
    void *bytes = calloc(count, size);
    if (!bytes)
        fail_no_memory(&past->on_failure);
    return bytes;
}

writer writer_at(const resource *whole, const uint8_t *address, const uint8_t *held) {
    if (!whole->chunks)
        return (writer){0};
    size_t index = (size_t)(address - whole->layout.memory) / cell_bytes(whole);
    const writer_chunk *chunk = &whole->chunks[index / CHUNK_CELLS];
    writer who = chunk->each ? chunk->each[index % CHUNK_CELLS] : chunk->common;
    if (whole->layout.format || !who.has_word)
        return who;
    uint32_t word = word_around(whole, address);
    if (held)
        memcpy(&word, held, sizeof word);
    return word == who.word ? who : (writer){0};
}

static void set_in_chunk(history *past, writer_chunk *chunk, size_t first, size_t count,
                         writer who) {
    if (count == CHUNK_CELLS) {
        free(chunk->each);
        *chunk = (writer_chunk){who};
        return;
    }
    if (!chunk->each) {
        chunk->each = zeroed(past, CHUNK_CELLS, sizeof *chunk->each);
        for (size_t i = 0; i < CHUNK_CELLS; i++)
            chunk->each[i] = chunk->common;
    }
    for (size_t i = 0; i < count; i++)
        chunk->each[first + i] = who;
}

void writer_set(history *past, resource *whole, const uint8_t *address, size_t bytes, writer who) {
    size_t offset = (size_t)(address - whole->layout.memory), unit = cell_bytes(whole);
    if (!whole->chunks)
        whole->chunks = zeroed(past, chunk_count(whole), sizeof *whole->chunks);
    shale_work work = past->events.items[who.event].work;
    whole->is_computed |= work > SHALE_WORK_HOST;
    size_t index = offset / unit;
    size_t end = index + divide_up(MIN(bytes, whole->layout.bytes - offset), unit);
    for (size_t count; index < end; index += count) {
        count = MIN(CHUNK_CELLS - index % CHUNK_CELLS, end - index);
        set_in_chunk(past, &whole->chunks[index / CHUNK_CELLS], index % CHUNK_CELLS, count, who);
    }
}

void writer_set_each(history *past, resource *whole, const uint8_t *address, size_t bytes,
                     writer who) {
    who.has_word = !whole->layout.format;
    for (size_t at = 0; at < bytes; at += cell_bytes(whole)) {
        who.word = who.has_word ? word_around(whole, address + at) : 0;
        writer_set(past, whole, address + at, 1, who);
    }
}

writer writer_of_invocation(const history *past, const resource *whole, shale_invocation who) {
    return (writer){past->commands.items[who.command].event, .resource = whole->number,
                    (uint8_t)who.stage, .id = {who.id[0], who.id[1], who.id[2]}, who.primitive};
}

void writers_free(resource *whole) {
    for (size_t i = 0; whole->chunks && i < chunk_count(whole); i++)
        free(whole->chunks[i].each);
    free(whole->chunks);
    whole->chunks = NULL;
}

uint32_t word_around(const resource *buffer, const uint8_t *address) {
    uint32_t word = 0;
    size_t offset = (size_t)(address - buffer->layout.memory) / sizeof word * sizeof word;
    memcpy(&word, buffer->layout.memory + offset, MIN(sizeof word, buffer->layout.bytes - offset));
    return word;
}

void writer_describe(const history *past, const resource *whole, writer who, shale_cell *spot) {
    const event *made = &past->events.items[who.event], *moved = &past->events.items[who.moved];
    bool may_be_hosts = !whole->layout.format && whole != past->shared;
    spot->made_by = !made->work && may_be_hosts ? SHALE_WORK_HOST : made->work;
    spot->writer = (shale_invocation){who.stage,     {who.id[0], who.id[1], who.id[2]},
                                      who.primitive, .pipeline = made->label,
                                      made->frame,   made->command};
    spot->made_in = who.event ? past->resources.items[who.resource]->name : spot->resource;
    spot->moved_by = moved->work;
    spot->moved_from = moved->from;
}

static void add_fragments(history *past, const void *context) {
    const history_fragments *written = context;
    for (uint64_t left = written->targets; left;) {
        const image_view *view;
        resource *whole =
            history_attachment(past, written->command->number, take_lowest(&left), &view);
        for (uint32_t i = 0; whole && i < written->count; i++) {
            const uint32_t *id = written->ids[i];
            const int32_t at[3] = {(int32_t)id[0], (int32_t)id[1], (int32_t)written->layer};
            const uint8_t *texel = texel_in_view(view, 0, at, written->sample);
            const shale_invocation who = {
                SHALE_STAGE_FRAGMENT, {id[0], id[1]}, id[2], .command = written->command->number};
            if (texel)
                writer_set(past, whole, texel, 1, writer_of_invocation(past, whole, who));
        }
    }
}

void history_add_fragments(history *past, const history_fragments *written) {
    history_protected(past, add_fragments, written);
}

typedef struct capture {
    shale_invocation author;
    const uint8_t *word;
} capture;

static void add_capture(history *past, const void *context) {
    const capture *made = context;
    resource *whole = history_buffer_at(past, made->word);
    if (whole)
        writer_set_each(past, whole, made->word, 1,
                        writer_of_invocation(past, whole, made->author));
}

void history_add_capture(const debug_command *command, const shale_invocation *author,
                         const void *word) {
    capture made = {*author, word};
    made.author.command = command->number;
    history_protected(debug_history(command->session), add_capture, &made);
}
