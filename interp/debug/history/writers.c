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

writer writer_at(const resource *whole, const uint8_t *address) {
    if (!whole->chunks)
        return (writer){0};
    size_t index = (size_t)(address - whole->layout.memory) / cell_bytes(whole);
    const writer_chunk *chunk = &whole->chunks[index / CHUNK_CELLS];
    return chunk->each ? chunk->each[index % CHUNK_CELLS] : chunk->common;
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

void writer_describe(const history *past, writer who, shale_cell *spot) {
    const event *made = &past->events.items[who.event], *moved = &past->events.items[who.moved];
    spot->made_by = made->work;
    spot->writer = (shale_invocation){who.stage,     {who.id[0], who.id[1], who.id[2]},
                                      who.primitive, .pipeline = made->label,
                                      made->frame,   made->command};
    spot->made_in = who.event ? past->resources.items[who.resource]->name : spot->resource;
    spot->moved_by = moved->work;
    spot->moved_from = moved->from;
}

static void add_fragments(history *past, const void *context) {
    const history_fragments *written = context;
    const running_command *command = &past->commands.items[written->command->number];
    for (uint64_t left = written->targets; left;) {
        const image_view *view = command->targets[take_lowest(&left)];
        resource *whole = view ? history_image_at(past, view->memory, view->bytes) : NULL;
        for (uint32_t i = 0; whole && i < written->count; i++) {
            const uint32_t *id = written->ids[i];
            const int32_t at[3] = {(int32_t)id[0], (int32_t)id[1], (int32_t)written->layer};
            const uint8_t *texel = texel_in_view(view, 0, at, written->sample);
            if (texel)
                writer_set(past, whole, texel, 1,
                           (writer){command->event,
                                    0,
                                    whole->number,
                                    SHALE_STAGE_FRAGMENT,
                                    {id[0], id[1]},
                                    id[2]});
        }
    }
}

void history_add_fragments(history *past, const history_fragments *written) {
    history_protected(past, add_fragments, written);
}
