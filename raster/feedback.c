// A job cannot know how much those before it will write, so it puts its captured words aside in the
// bins' memory. When the round's jobs have run, one walk over them in order gives each piece its
// place in the buffers, and then all threads copy.
#include "raster/feedback.h"

#include "raster/bin.h"
#include "raster/history.h"

typedef struct captured_piece {
    struct captured_piece *next;
    uint32_t stream, corners, primitives;
    uint32_t written;               // of those, the ones that fit
    char *places[FEEDBACK_BUFFERS]; // NULL where nothing is written
    shale_invocation *authors;      // of each corner, if the draw is followed
    uint32_t words[];               // all the captured ones, for each corner
} captured_piece;

static bool is_in_stream(const feedback_layout *layout, uint32_t buffer, uint32_t stream) {
    return layout->stream_buffers[stream] >> buffer & 1;
}

static shale_invocation *keep_authors(worker *self, const primitive_list *made) {
    shale_invocation *authors =
        bins_allocate(self, sizeof *authors * made->corners * made->primitive_count);
    for (uint32_t i = 0; i < made->corners * made->primitive_count; i++)
        authors[i] = *list_author(made, list_primitive(made, i / made->corners)[i % made->corners]);
    return authors;
}

static void put_aside(worker *self, uint32_t stream, const primitive_list *made) {
    const raster_pipeline *pipeline = self->draw->pipeline;
    const feedback_layout *layout = shaders_feedback(pipeline->shaders);
    size_t bytes = layout->stream_buffers[stream] ? layout->count * sizeof(uint32_t) : 0;
    captured_piece *piece =
        bins_allocate(self, sizeof *piece + bytes * made->corners * made->primitive_count);
    *piece = (captured_piece){NULL, stream, made->corners, made->primitive_count};
    if (draw_is_followed(self->draw))
        piece->authors = keep_authors(self, made);
    *self->next_capture = piece;
    self->next_capture = &piece->next;
    char *to = (char *)piece->words;
    for (uint32_t i = 0; bytes && i < made->primitive_count; i++)
        for (uint32_t c = 0; c < made->corners; c++, to += bytes)
            memcpy(to, list_vertex(made, list_primitive(made, i)[c]) + pipeline->layout.captured,
                   bytes);
}

void feedback_take(worker *self, uint32_t stream, const primitive_list *made) {
    const raster_draw_desc *desc = &self->draw->desc;
    if (desc->counters && desc->counters->generated[stream])
        *desc->counters->generated[stream] += made->primitive_count;
    if (desc->feedback && made->primitive_count)
        put_aside(self, stream, made);
}

static void find_places(const raster_draw_desc *desc, captured_piece *piece) {
    const feedback_layout *layout = shaders_feedback(desc->shaders);
    uint32_t bound = 0;
    for (uint32_t i = 0; i < FEEDBACK_BUFFERS; i++)
        bound |= (uint32_t)(desc->feedback[i].bytes && is_in_stream(layout, i, piece->stream)) << i;
    piece->written = bound ? piece->primitives : 0;
    for (uint64_t left = bound; left;) {
        uint32_t i = take_lowest(&left);
        uint32_t room =
            desc->feedback[i].size - MIN(desc->feedback[i].filled, desc->feedback[i].size);
        piece->written = MIN(piece->written, room / MAX(layout->strides[i], 1) / piece->corners);
    }
    for (uint64_t left = piece->written ? bound : 0; left;) {
        uint32_t i = take_lowest(&left);
        piece->places[i] = (char *)desc->feedback[i].bytes + desc->feedback[i].filled;
        desc->feedback[i].filled += piece->written * piece->corners * layout->strides[i];
    }
    counter *counts = desc->counters ? desc->counters->feedback[piece->stream] : NULL;
    if (counts) {
        counts[0] += piece->written;
        counts[1] += piece->primitives;
    }
}

static void copy_out(const draw *submitted, const captured_piece *piece) {
    const feedback_layout *layout = shaders_feedback(submitted->desc.shaders);
    size_t vertices = (size_t)piece->written * piece->corners, count = layout->count;
    for (uint32_t i = 0; i < count; i++) {
        captured_word word = layout->words[i];
        char *place = piece->places[word.buffer];
        size_t stride = layout->strides[word.buffer];
        for (size_t vertex = 0; place && vertex < vertices; vertex++)
            memcpy(place + vertex * stride + word.offset, &piece->words[vertex * count + i],
                   sizeof(uint32_t));
        for (size_t vertex = 0; place && piece->authors && vertex < vertices; vertex++)
            history_add_capture(command_of_draw(submitted), &piece->authors[vertex],
                                place + vertex * stride + word.offset);
    }
}

static void copy_task(void *context, size_t index, unsigned thread) {
    (void)thread;
    const job *work = (const job *)context + index;
    for (const captured_piece *piece = work->captured; piece; piece = piece->next)
        copy_out(work->draw, piece);
}

void feedback_write(rasterizer *raster, job *jobs, size_t count) {
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        has_any |= jobs[i].captured != NULL;
        for (captured_piece *piece = jobs[i].captured; piece; piece = piece->next)
            find_places(&jobs[i].draw->desc, piece);
    }
    if (has_any)
        pool_run(raster->threads, count, copy_task, jobs);
}
