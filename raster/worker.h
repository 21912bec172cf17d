// What one thread of the rasterizer keeps between draws, so that drawing allocates nothing.
#pragma once

#include "base/failure.h"
#include "base/lanes.h"
#include "raster/shaders.h"

// Memory that grows and is never given back until the end. A zeroed one is empty.
typedef struct scratch {
    void *bytes;
    size_t capacity;
} scratch;

// Vertex records, and primitives that refer to them. Each primitive is the indices of its corners
// and then its id. Both lists have room for a batch more than they hold, which kernels may use.
typedef struct primitive_list {
    scratch vertices, primitives;
    uint32_t vertex_bytes, corners;
    uint32_t vertex_count, primitive_count;
    scratch authors; // see history.h
} primitive_list;

// The vertices that one instance of a job needs, and its primitives in terms of those.
typedef struct assembled {
    uint64_t draw_serial; // with `first_id`, says which job this was made for
    uint32_t first_id;
    primitive_list indices; // each vertex is only its index
} assembled;

// The records that a batch of a geometry or tessellation stage reads and writes.
typedef struct stage_records {
    scratch input, output, patch;
} stage_records;

enum { CACHED_MACHINES = 256 };

typedef struct worker {
    _Alignas(CACHE_LINE) failure on_failure;
    shale_error error;
    shale_status status;
    unsigned index;
    struct rasterizer *raster;

    const struct draw *draw;              // of the job in hand
    uint64_t order;                       // of the next primitives that it bins
    struct captured_piece **next_capture; // the end of that job's list
    char *bin_bytes; // its own part of the bins' memory, for small allocations in this round
    size_t bin_room;

    assembled assembly;
    scratch recent_indices, lane_indices, emitted_records;
    primitive_list shaded, domain, evaluated, emitted, side_stream, clipped;
    stage_records control, evaluation, geometry;
    scratch kept, renumbering, tile_entries, tile_counts, touched_tiles;
    uint32_t kept_count;
    uint64_t binned_count;
    uint8_t rubbish; // the last that poisoned it

    scratch tile, tile_texels, spread_outputs, chunk, packing;
    thread_memory for_machines;
    struct stage_machine *machines[LINKED_STAGES][CACHED_MACHINES];
} worker;

// Keeps the contents, and aligns to a cache line. Added bytes are zero only in `tile_counts`.
void *scratch_grow(worker *self, scratch *memory, size_t bytes);

static inline void *scratch_reserve(worker *self, scratch *memory, size_t bytes) {
    return bytes <= memory->capacity && memory->bytes ? memory->bytes
                                                      : scratch_grow(self, memory, bytes);
}

// Does nothing once any worker has failed. A failure is left in `status`.
void worker_attempt(worker *self, void (*work)(void *context), void *context);

// Overwrites all that an earlier job or tile could have left in scratch memory.
void worker_poison(worker *self);
void worker_free(worker *self);

static inline void list_reset(primitive_list *list, uint32_t vertex_bytes, uint32_t corners) {
    *list = (primitive_list){list->vertices, list->primitives, vertex_bytes, corners,
                             .authors = list->authors};
}

static inline char *list_vertex(const primitive_list *list, uint32_t index) {
    return (char *)list->vertices.bytes + (size_t)index * list->vertex_bytes;
}

static inline uint32_t *list_primitive(const primitive_list *list, uint32_t index) {
    return (uint32_t *)list->primitives.bytes + (size_t)index * (list->corners + 1);
}

// Both return the first of the new ones, and may move the old.
static inline char *list_add_vertices(worker *self, primitive_list *list, size_t count) {
    scratch_reserve(self, &list->vertices,
                    (list->vertex_count + count + BATCH_LANES) * list->vertex_bytes);
    char *first = list_vertex(list, list->vertex_count);
    list->vertex_count += (uint32_t)count;
    return first;
}

static inline uint32_t *list_add_primitives(worker *self, primitive_list *list, size_t count) {
    scratch_reserve(self, &list->primitives,
                    (list->primitive_count + count + BATCH_LANES) * (list->corners + 1) * 4);
    uint32_t *first = list_primitive(list, list->primitive_count);
    list->primitive_count += (uint32_t)count;
    return first;
}
