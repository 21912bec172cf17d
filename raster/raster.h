// The graphics pipeline, from vertices to pixels.
//
// Draws are queued and run together, in rounds of two steps. First the workers shade vertices and
// sort the primitives into the tiles that they may touch. Then each takes whole tiles, and draws
// their primitives in order of submission. The caller has checked that all state is valid.
#pragma once

#include "base/pool.h"
#include "image/image.h"
#include "interp/program.h"
#include "raster/counters.h"
#include "raster/rectangle.h"
#include "raster/state.h"

#include <shale/reflect.h>

enum { RASTER_STAGES = SHALE_STAGE_END }; // the compute stage's place among them stays empty
enum { MAX_GEOMETRY_VERTICES = 1024, MAX_GEOMETRY_INVOCATIONS = 64 };
enum { DEPTH_ATTACHMENT = SHALE_MAX_COLOR_TARGETS, PASS_ATTACHMENTS };

// Keeps its scratch memory from one pass to the next. One thread may use it at a time.
typedef struct rasterizer rasterizer;

// Returns NULL if memory runs out. The pool must outlive it. For tests, one that `poisons` starts
// each job and tile with rubbish in its scratch memory.
rasterizer *raster_create(pool *workers, isa set, bool poisons);
void raster_destroy(rasterizer *raster);

// From now on, which invocations run does not depend on the threads, so that checks count the same.
void raster_prepare_for_checks(rasterizer *raster);

// How many times a tile has been given a primitive.
uint64_t raster_binned_count(const rasterizer *raster);

// The programs of a draw's stages, and what passes between them. They are immutable, and serve any
// state block and any pass.
typedef struct linked_shaders linked_shaders;

typedef struct link_desc {
    // By shale_stage. A stage without a module is absent. The callbacks are ignored.
    program_desc stages[RASTER_STAGES];
    // A hint, which changes no result: the instance_locations of the state that will be used.
    uint32_t instance_locations;
    uint64_t serial; // names the result in caches: not 0, and never repeated
} link_desc;

// The modules need not outlive the result.
shale_status raster_link(const link_desc *desc, linked_shaders **linked, shale_error *error);
void raster_unlink(linked_shaders *shaders);

// Fails if a geometry shader takes other primitives than the topology makes.
shale_status raster_check_topology(const linked_shaders *shaders, const input_state *input,
                                   shale_error *error);

// The first level of a view. Depth and stencil are channels 0 and 1, whatever the view's aspect.
typedef struct raster_attachment {
    const image_view *view;         // NULL if there is none
    uint32_t cleared_channels;      // bit c: channel c is cleared, in the area of the pass
    uint32_t clear[TEXEL_CHANNELS]; // floats or integers, as their bits
} raster_attachment;

static inline void attachment_add_clear(raster_attachment *attachment, uint32_t channels,
                                        const uint32_t value[TEXEL_CHANNELS]) {
    attachment->cleared_channels |= channels;
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (channels >> c & 1)
            attachment->clear[c] = value[c];
}

// Each texel is a byte, with the shading rate of 8 x 8 pixels or more. It has one layer, or as many
// as the pass.
typedef struct rate_attachment {
    const image_view *view; // NULL if there is none
    uint32_t texel_size[2]; // in pixels: powers of two
} rate_attachment;

// Every attachment has `samples` samples and at least this many layers, and holds the area.
typedef struct raster_pass_desc {
    raster_attachment attachments[PASS_ATTACHMENTS];
    rectangle area; // nothing outside it is touched; may be empty
    uint32_t first_layer, layers, samples;
    uint32_t view_mask; // if not 0, draws and clears go to each of these layers, and to no other
    rate_attachment rates;
} raster_pass_desc;

typedef struct raster_buffer {
    const void *bytes;
    size_t size;
} raster_buffer;

typedef struct feedback_buffer {
    void *bytes; // NULL if none is bound
    uint32_t size, filled;
} feedback_buffer;

typedef struct raster_draw_desc {
    const linked_shaders *shaders;
    const draw_state *state;
    shader_arguments arguments;
    const raster_buffer *vertex_buffers; // up to the last slot that an attribute names
    raster_buffer indices;               // one that is out of range reads as 0
    bool indexed;
    shale_index_type index_type;
    uint32_t count, first; // of vertices, or of indices
    int32_t base_vertex;   // of an indexed draw
    uint32_t instances, first_instance;
    uint32_t skipped_instances;      // that follow the first, and come before these
    uint32_t groups[3];              // in place of those, for a task or mesh shader
    uint32_t draw_index;             // the DrawIndex built-in
    const shale_viewport *viewports; // SHALE_MAX_VIEWPORTS of each
    const shale_scissor *scissors;
    const query_counters *counters; // NULL unless a query is active
    feedback_buffer *feedback;      // FEEDBACK_BUFFERS of them, which it fills; NULL for none
} raster_draw_desc;

bool raster_has_mesh_shader(const linked_shaders *shaders);

// For the workgroups of a draw, and for those that a task workgroup launches.
shale_status raster_check_groups(const uint32_t groups[3], shale_error *error);

// Whether draws with these shaders need a debug_command among their arguments.
bool raster_is_debugged(const linked_shaders *shaders);

// A bit for each location that the vertex shader reads.
uint64_t raster_read_locations(const linked_shaders *shaders);

// A pass is raster_begin, any number of draws and flushes, and a last raster_flush. The
// descriptions are copied, but what they point at must stay as it is until the next flush. After a
// failure, nothing is queued. Any float mode will do.
//
// A draw sees what the shaders of earlier draws stored, and its input attachments see what they
// drew.
shale_status raster_begin(rasterizer *raster, const raster_pass_desc *desc, shale_error *error);
shale_status raster_draw(rasterizer *raster, const raster_draw_desc *desc, shale_error *error);

// Runs what is queued, so that the attachments' memory holds all that was drawn and cleared.
shale_status raster_flush(rasterizer *raster, shale_error *error);

// Flushes only if a queued draw may store to these bytes, which the caller is about to read.
shale_status raster_flush_stores(rasterizer *raster, raster_buffer bytes, shale_error *error);
