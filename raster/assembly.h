// Assembly: which vertices make each primitive of a draw.
#pragma once

#include "raster/pipeline.h"
#include "raster/worker.h"

// A place among the primitives of one instance. A run is the indices between two restarts.
typedef struct assembly {
    uint32_t run_start, run_length;
    uint32_t next; // within the run
    uint32_t id;   // within the instance
} assembly;

struct job;

// The vertices of each primitive that the stage after the vertex shader receives.
uint32_t assembly_corners(const linked_shaders *shaders, const input_state *input);

// The triangle of a strip that starts at vertex `first`.
static inline void strip_triangle(const draw_state *state, uint32_t first, bool is_odd,
                                  uint32_t corners[SHAPE_TRIANGLE]) {
    uint32_t swaps_front = is_odd && state->last_vertex_provokes, swaps_back = is_odd - swaps_front;
    corners[0] = first + swaps_front;
    corners[1] = first + 1 + swaps_back - swaps_front;
    corners[2] = first + 2 - swaps_back;
}

// Whether an instance may be cut into jobs, at multiples of BATCH_LANES primitives.
bool assembly_may_split(const raster_draw_desc *desc);

// The vertices of one instance, without the indices that restart.
uint32_t assembly_vertex_count(const raster_draw_desc *desc);

assembly assembly_start(const raster_draw_desc *desc);
uint32_t assembly_primitive_count(const raster_draw_desc *desc); // in one instance

// Moves past `count` primitives, or as many as are left, and returns how many that was.
uint32_t assembly_skip(const raster_draw_desc *desc, assembly *place, uint32_t count);

// Gives the primitives of one instance of the job, with the index of each vertex to be shaded.
const primitive_list *assembly_list(worker *self, const struct job *work);

// For a history. The first index from `*position` on that names the vertex, or NULL.
const void *assembly_find_index(const raster_draw_desc *desc, uint32_t vertex, uint32_t *position);
// Gives the vertices of a primitive that goes straight to the rasterizer, and returns their count.
uint32_t assembly_vertices_of(const raster_draw_desc *desc, uint32_t id,
                              uint32_t vertices[SHAPE_TRIANGLE]);
