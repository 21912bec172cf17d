// The rasterizer's state during a pass: its attachments, the queued draws, and the bins.
#pragma once

#include "raster/assembly.h"
#include "raster/hazards.h"

#include <stdatomic.h>

typedef struct image_layers {
    uint8_t *memory; // of the first that is drawn
    size_t row_pitch, slice_pitch;
} image_layers;

typedef struct pass_attachment {
    const shale_format_info *format; // NULL if there is no such attachment
    raster_buffer image;             // all of it
    image_layers drawn;
    image_layers resolved; // has no memory unless tiles resolve it (resolve.h)
    raster_buffer resolved_image;
    uint32_t words;       // of a texel
    uint32_t first_lanes; // its place in a tile's texels
    uint32_t clear[TEXEL_WORDS], cleared_bits[TEXEL_WORDS];
    bool clears_some, clears_all; // until the first round is drawn
} pass_attachment;

typedef struct pass {
    pass_attachment attachments[PASS_ATTACHMENTS];
    uint32_t bound_attachments; // a bit for each
    rectangle area;
    uint32_t layers, samples;
    uint32_t view_mask;
    int32_t sample_offsets[SHALE_MAX_SAMPLES][2]; // in subpixels, from the pixel's corner
    int32_t least_offset, greatest_offset;        // bounds on all of those
    const sample_locations *locations;            // that gave them; NULL for the standard ones
    rate_attachment rates;
    uint32_t tile_bits;     // the logarithm of a tile's side
    uint32_t first_tile[2]; // tiles lie on a grid from pixel (0, 0), and these are left out
    uint32_t tiles_across, tiles_down, layer_tiles, tile_count;
    uint32_t tile_lanes; // the size of a tile's texels
    bool clears;
    bool outgrows_caches; // its attachments do, together
} pass;

static inline uint32_t tile_index(const pass *current, uint32_t layer, uint32_t x, uint32_t y) {
    return layer * current->layer_tiles + (y - current->first_tile[1]) * current->tiles_across + x -
           current->first_tile[0];
}

// The first pixel of a tile, along an axis.
static inline int32_t tile_origin(const pass *current, uint32_t index, int axis) {
    uint32_t place =
        axis ? index % current->layer_tiles / current->tiles_across : index % current->tiles_across;
    return (int32_t)((current->first_tile[axis] + place) << current->tile_bits);
}

// Guard bands reach this many pixels from the middle of a viewport, so edges fit in 24 bits.
enum { GUARD_BAND = 16384 };

typedef struct viewport {
    float scale[3], offset[3];
    float guard[2];              // in units of w
    float depth_low, depth_high; // to which a fragment is clamped
    rectangle scissor;           // no more than the viewport and the pass
} viewport;

typedef struct draw {
    uint64_t serial; // not 0, and never repeated
    raster_draw_desc desc;
    const raster_pipeline *pipeline;
    const output_plan *plan;
    uint32_t view;             // a draw is queued once for each view of the pass
    const viewport *viewports; // only one, unless the pipeline chooses; draws may share them
} draw;

// The mesh workgroups that a task workgroup asked for, or those of a draw that has no task shader.
typedef struct mesh_launch {
    uint32_t groups[3];
    uint32_t task; // its number in the draw
    char payload[];
} mesh_launch;

// A worker's share of a draw: part of one instance, the whole of several, or some mesh workgroups.
typedef struct job {
    const draw *draw;
    uint32_t first_instance, instances;
    assembly start;
    uint32_t primitives; // in each instance
    struct captured_piece *captured;
    const mesh_launch *launch; // has the first of the workgroups, and the rest may be in later ones
    uint32_t first_group, groups;
} job;

// Set in the id of a point or line that was made from a triangle that faces back.
#define FACES_BACK 0x80000000u

// A point or line repeats its first corner.
typedef struct primitive {
    uint32_t corners[SHAPE_TRIANGLE];
    uint32_t id;
} primitive;

typedef uint32_t triangle_words __attribute__((vector_size(sizeof(primitive))));

// Bounds on the depths of some fragments, times their plan's `depth_sign`. If one range ends before
// another starts, it does so once the depths are stored too.
typedef struct depth_range {
    float nearest, farthest;
} depth_range;

// Primitives of one draw that may touch one tile. Their corners are byte offsets from `vertices`.
typedef struct segment {
    struct segment *next;
    uint64_t order;
    const draw *draw;
    const char *vertices;
    const primitive *primitives;
    uint32_t count;
    const struct hull *hull; // if there is one primitive, which covers this instead
    depth_range depths;      // infinite, unless the plan may be sorted
} segment;

// Memory for segments and all that they refer to, emptied after each round.
typedef struct bins {
    char *memory;
    void *allocation;
    size_t capacity, budget; // no job starts once the budget is spent
    segment **lists;         // for each worker, a row with its latest segment in each tile
    size_t tile_capacity;    // of a row
    unsigned workers;
    _Alignas(CACHE_LINE) atomic_size_t used;
    _Atomic(struct overflow *) overflow; // for the rare job that passes the capacity
} bins;

enum { QUEUED_DRAWS = 4096, QUEUED_JOBS = 4096, QUEUED_PIPELINES = 1024, QUEUED_VIEWPORTS = 4096 };
enum { RECENT_PIPELINES = 64 };

struct rasterizer {
    pool *threads;
    const struct raster_kernels *kernels;
    bool poisons;
    bool is_checked; // work is divided in one way, whatever the number of threads
    worker *workers;
    uint64_t serial; // of the last draw
    pass current;
    draw *draws;
    raster_pipeline *pipelines; // of those draws
    viewport *viewports;        // likewise
    job *jobs;
    uint32_t draw_count, pipeline_count, viewport_count, job_count;
    uint32_t round_end;                   // no later run may start
    uint16_t run_starts[QUEUED_JOBS + 1]; // of the jobs that a worker takes together
    uint32_t run_count;
    uint64_t run_weight;                         // of the last, in primitives
    uint16_t recent_pipelines[RECENT_PIPELINES]; // by a hash; an entry may be stale
    memory_ranges stores;                        // of the queued draws
    char *launches;                              // of the queued jobs; NULL until there is one
    size_t launch_bytes;                         // that are in use
    bins binned;
    _Alignas(CACHE_LINE) atomic_uint next_run;
    atomic_bool failed;
};
