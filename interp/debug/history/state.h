// What the files of the history share.
#pragma once

#include "interp/debug/history/history.h"
#include "interp/debug/running.h"

// A command, clear or transfer. Number 0 stands for none.
typedef struct event {
    shale_work work;
    uint32_t frame, command;
    const char *label;
    const char *from; // the resource that a transfer read
} event;

typedef struct writer {
    uint32_t event;    // that made the value
    uint32_t moved;    // the last transfer since
    uint32_t resource; // that `event` wrote to
    uint8_t stage;
    bool has_word;
    uint32_t id[3], primitive;
    uint32_t word; // that the device left in a buffer, where the host may replace it unseen
} writer;

enum { CHUNK_CELLS = 1024 };

typedef struct writer_chunk {
    writer common;
    writer *each; // NULL while its cells have the same
} writer_chunk;

// A cell is a texel, a compressed block, or a word of a buffer. Stencil beside depth, and the later
// planes of an image, have writers of their own, so each such part is a resource too.
typedef struct resource {
    const void *key; // NULL once it is forgotten, and for stencil, which no address leads to
    const char *name;
    const char *part; // as in shale_cell
    struct resource *next_part;
    uint32_t number;
    image layout; // a buffer has only `memory` and `bytes`
    writer_chunk *chunks;
    bool is_computed; // the device, and not only the host, made some of it
    bool is_newly_written, is_uploaded;
    uint32_t last_event;
} resource;

typedef struct written_binding {
    binding_point point;
    bool is_partial;
} written_binding;

typedef struct linked_code {
    ARRAY(const shale_code *) shaders;
    ARRAY(written_binding) written;
    bool writes_addresses;
    uint32_t stages;
} linked_code;

// What is kept of a draw or dispatch until its frame ends.
typedef struct running_command {
    uint32_t event;
    const image_view *targets[HISTORY_TARGETS];
    size_t storer;   // counted from 1
    uint32_t stages; // a bit for each
    bool has_bad_vertices;
} running_command;

// A part of a resource that the open pass may write.
typedef struct open_output {
    const resource *whole;
    image_region region; // of a buffer, the first axis counts bytes
} open_output;

enum { RECENT_RESOURCES = 8 };

struct history {
    debug_session *session;
    shale_history_desc desc;
    pthread_mutex_t lock;
    failure on_failure;
    bool is_short_of_memory;
    arena memory;
    map texts;

    ARRAY(resource *) resources;
    map by_key;
    uint32_t images_made, buffers_made, recent_count;
    resource *recent[RECENT_RESOURCES], *shared;

    ARRAY(event) events;
    ARRAY(running_command) commands; // by number

    map linked, codes; // by what commands name; by hash
    ARRAY(shale_source) sources;
    ARRAY(shale_pass) passes;
    bool pass_is_open;
    ARRAY(open_output) open_outputs;
    ARRAY(const shale_code *) open_shaders;

    ARRAY(shale_read) reads;
    ARRAY(shale_cell) parameters;
    size_t traces_before_parameters;
    ARRAY(shale_invocation) storers;
    ARRAY(shale_nonfinite) nonfinites;
    map nonfinite_ids;         // by trace and id: the latest that gave the id its value
    map senders, bad_vertices; // the latter has a bit for each location
    map blocks_read;           // by trace and address
    ARRAY(shale_invocation) unplaced;
    uint32_t unplaced_location;
    bool has_more_unplaced;
    uint64_t crowd_count; // with those that there was no room for

    ARRAY(shale_output) images;
    shale_history answer;
};

// history.c. All that follows may be called only from `work`, which holds the lock.
void history_protected(history *past, void (*work)(history *past, const void *context),
                       const void *context);
uint32_t history_add_event(history *past, shale_work work, const char *label, const char *from);
const char *history_keep_text(history *past, const char *text);
shale_place history_keep_place(history *past, shale_place place);
uint64_t history_hash(uint64_t hash, const void *bytes, size_t size);

// resources.c
static inline uint32_t cell_bytes(const resource *whole) {
    return whole->layout.format ? whole->layout.format->bytes : sizeof(uint32_t);
}

static inline bool is_whole_image(const resource *each) {
    return each->key && each->layout.format && !each->part;
}

static inline bool is_depth_and_stencil(const shale_format_info *format) {
    return format && format->has_depth && format->has_stencil;
}

// The part that has the writers of stencil, if that is wanted and has one. `whole` may be NULL.
static inline resource *part_of(resource *whole, bool wants_stencil) {
    return whole && wants_stencil && is_depth_and_stencil(whole->layout.format) ? whole->next_part
                                                                                : whole;
}

// These give NULL if there is none.
resource *history_image_at(history *past, const void *memory, size_t bytes);
resource *history_buffer_at(history *past, const void *address);
resource *history_target(history *past, const void *picture);
// Of a draw's target or HISTORY_STENCIL. Also gives the view.
resource *history_attachment(history *past, uint32_t command, uint32_t target,
                             const image_view **view);
resource *history_shared_memory(history *past, const descriptor *memory);
// The view's level 0 and its layers, within its image.
image_region region_of_view(const resource *whole, const image_view *view);
// A third coordinate is z or the layer. The view's is NULL outside it.
uint8_t *texel_in_image(const image *picture, uint32_t level, const uint32_t at[3],
                        uint32_t sample);
uint8_t *texel_in_view(const image_view *view, uint32_t level, const int32_t at[3],
                       uint32_t sample);
// Without a `format`, it has no value.
shale_cell history_cell(history *past, const resource *whole, const uint8_t *address,
                        const shale_format_info *format);
bool texel_is_nonfinite(const shale_format_info *format, const uint8_t *texel);

// writers.c. In a buffer, `held` is where to find what the cell holds; NULL is the cell itself.
writer writer_at(const resource *whole, const uint8_t *address, const uint8_t *held);
void writer_set(history *past, resource *whole, const uint8_t *address, size_t bytes, writer who);
// The same, once the bytes have been written, for those that need not all be alike.
void writer_set_each(history *past, resource *whole, const uint8_t *address, size_t bytes,
                     writer who);
writer writer_of_invocation(const history *past, const resource *whole, shale_invocation who);
void writers_free(resource *whole);
uint32_t word_around(const resource *buffer, const uint8_t *address);
void writer_describe(const history *past, const resource *whole, writer who, shale_cell *spot);

// reads.c
void reads_add(history *past, shale_read read);
shale_cell cell_of_word(history *past, const resource *whole, const uint8_t *address,
                        value_shape word);

// senders.c. Locations are counted as in shale_nonfinite.
void senders_add(history *past, shale_invocation who, uint32_t location, bool is_nan);
void senders_find(history *past, shale_invocation reader, shale_nonfinite *input);

// passes.c
void history_open_pass(history *past, shale_work work, const char *label);
void history_add_output(history *past, resource *whole, image_region region);
void history_close_pass(history *past);
