// A tile: the pixels that one worker owns for a while, and the work that it has in hand for them.
//
// A tile is 8 x 8 blocks. A block is a batch of 64 pixels: 2 x 2 stamps of 2 x 2 quads, each level
// row by row. A set of blocks, or of a block's pixels, is therefore one 64-bit word. Passes with
// few pixels use only the top left of each tile.
#pragma once

#include "raster/outline.h"
#include "raster/stage_machine.h"

enum {
    TILE_BITS = 6,
    BLOCK_BITS = 3,
    BLOCK_SIDE = 1 << BLOCK_BITS,
    TILE_BLOCKS = 64,
    STAMP_BITS = 2,
    STAMP_LANES = 16,
    QUAD_LANES = 4,
    BATCH_QUADS = BATCH_LANES / QUAD_LANES,
};

// The place of a lane in its block.
#define LANE_X(lane) (((lane)&1) | ((lane) >> 1 & 2) | ((lane) >> 2 & 4))
#define LANE_Y(lane) LANE_X((lane) >> 1)
enum { LANE_X_BITS = 0x15 };

// The planes of docs/numerics.md, in four rows.
typedef struct planes {
    int32_t center[2]; // of the tile's first pixel, in subpixels from corner 0
    float b1_by[2];
    float b2_by[2], q_by[2];
    float q[SHAPE_TRIANGLE];
    int32_t faces_front;          // a mask
    float z, z_by[2], depth_bias; // the first `z_by` of a line is from its start to its end
} planes;

enum { B1_ROW = 0, B2_ROW = ROW_BYTES, Q_ROW = 2 * ROW_BYTES, Z_ROW = 3 * ROW_BYTES };

// Where a primitive's rows are: the records of its corners, and then its planes.
enum { PLANES = SHAPE_TRIANGLE };
typedef struct row_sources {
    const char *of[PLANES + 1];
} row_sources;

// The edges of up to 64 primitives, in whole pixels from the tile's corner.
typedef struct outlines {
    lanes by_x[EDGES], by_y[EDGES];
    struct {
        lanes at_origin[EDGES];
        lanes low[2], high[2];
    } samples[SHALE_MAX_SAMPLES];
    uint64_t unclipped; // the triangles that their clip distances are sure to leave whole
} outlines;

// Pixels that passed their tests, and will be shaded unless later ones hide them.
typedef struct deferred {
    uint64_t pixels;
    uint32_t slot, block;
} deferred;

// A quad, or a single pixel, that waits for a batch has an entry in a queue: the slot of its
// primitive, the index in the tile of its first pixel, and a bit for each pixel that is covered.
enum { QUEUED_PIXEL_SHIFT = 4, QUEUED_SLOT_SHIFT = 16, QUEUED_COVERAGE = 15, QUEUED_PIXEL = 4095 };

// Several batches are filled before any is shaded, so that fewer branches are mispredicted and the
// entries have reached the cache.
enum { WAITING_BATCHES = 6 };

typedef struct quad_queue {
    _Alignas(CACHE_LINE) uint32_t entries[(WAITING_BATCHES + 1) * BATCH_LANES];
    uint32_t count;
} quad_queue;

// What one primitive has of one block, while the fragments that hold it wait for a batch.
typedef struct coarse_piece {
    lanes samples; // with multisampling, as in a batch
    uint64_t pixels;
    uint64_t quads; // of fragments, each by its first pixel. They are in the batch in this order.
    uint32_t slot, block, rate, first_quad;
} coarse_piece;

// A batch in the making, in which each lane is a fragment of several pixels.
typedef struct coarse_queue {
    uint32_t quad_count, piece_count;
    uint64_t alive;
    lanes at[2], rates, samples;
    row_sources rows[BATCH_QUADS];
    coarse_piece pieces[BATCH_QUADS];
} coarse_queue;

// An input of the pixel shader, as a function of one triangle's barycentric weights.
typedef struct plane_equation {
    lanes *target;
    float base, steps[2];
    int32_t weight, axis; // if the cache is upright: the only ones that count
} plane_equation;

// The inputs that change from one batch of a triangle to the next. The others keep their values.
typedef struct interpolant_cache {
    const row_sources *rows; // NULL if the registers hold anything else
    bool is_plain;           // w is 1 at each corner, and every equation is of moderate size
    bool is_upright;         // and each goes by one weight, which changes along one axis
    uint32_t count;
    plane_equation equations[CACHED_ROWS * ROW_WORDS];
} interpolant_cache;

// A blend factor that has to be worked out for each batch.
typedef struct made_factor {
    shale_blend_factor factor;
    uint16_t channel, is_negated;
    const lanes *output; // of the shader, if it is made from one
} made_factor;

enum { BLEND_TERMS = 2 }; // the source's and the destination's

struct tile;
typedef void color_blender(struct tile *work, uint32_t color, lanes *texels);

// How one of the plan's colours is blended. Channels are in the order in which `run` takes them.
typedef struct color_blend {
    color_blender *run;
    const shale_format_info *format;
    uint32_t written_channels; // a bit for each
    const lanes *sources[TEXEL_CHANNELS], *factors[TEXEL_CHANNELS][BLEND_TERMS];
    shale_blend_op ops[TEXEL_CHANNELS];
    bool has_extremes;   // a minimum or a maximum
    bool needs_operands; // the tile's `blend_operands`
    uint32_t made_count;
    made_factor made[TEXEL_CHANNELS * BLEND_TERMS]; // into the tile's `made_factors`
} color_blend;

// Blocks are fetched from the images when first touched. The colour attachments go together.
typedef enum attachment_group { COLOR_GROUP, DEPTH_GROUP, ATTACHMENT_GROUPS } attachment_group;

// What a tile has yet to add to the queries of its draw.
typedef struct fragment_counts {
    uint64_t pixels, samples; // that passed the early tests
    uint64_t late_samples;    // that passed all tests, if the plan counts those
} fragment_counts;

enum { TILE_SLOTS = 1024, DEFERRED_CAPACITY = 4096 };

typedef struct tile {
    worker *self;
    const pass *current;
    int32_t origin[2];
    uint32_t layer;
    rectangle area; // like all rectangles here, from the origin

    lanes *texels;
    uint64_t whole_blocks; // that lie inside the area
    uint64_t present[ATTACHMENT_GROUPS];
    // Of those, the blocks whose samples are all equal, and are held only as the first.
    uint64_t uniform_blocks[PASS_ATTACHMENTS];
    uint32_t written_attachments;

    // In each bounded block, no depth times `depth_sign` is above `farthest`.
    lanes farthest;
    uint64_t bounded_blocks;
    float depth_sign;
    // Where and how much was drawn since those were last taken from the depths.
    uint64_t unmeasured_blocks;
    uint32_t unmeasured_stamps;

    // What primitives are being drawn for. Those of earlier draws that are alike may be among them.
    const draw *draw;
    const viewport *view;
    rectangle scissor;
    bool needs_boxes, cuts_stamps; // edges alone do not settle a block, or even a stamp
    bool needs_clamps;             // some depth of those in hand has a bias, or may be out of range
    const struct hull *hull;       // of the only primitive in hand, or NULL
    fragment_counts counted;

    // What is being shaded, which is an earlier draw if shading was deferred.
    const draw *shaded;
    stage_machine *shader;
    shale_trace *traced; // while a fragment on the pixel in focus is drawn
    // What is merged, for each of the plan's colours. Four bytes are in the order of their texel.
    const lanes *sources[SHALE_MAX_COLOR_TARGETS][TEXEL_CHANNELS];
    const lanes *second_sources[TEXEL_CHANNELS];
    interpolant_cache interpolants;

    uint32_t slot_count, drawn_slots; // those in between have only their corners and ids
    uint32_t deferred_count;
    quad_queue quads, pixels;
    lanes quad_samples[WAITING_BATCHES + 2]; // with multisampling, as in a batch
    lanes faded_alpha; // the shader's first, times the coverage of a smooth line
    lanes unit_alpha;  // for plans that replace the shader's

    color_blend blends[SHALE_MAX_COLOR_TARGETS]; // like `sources`
    lanes blend_operands[TEXEL_CHANNELS][BLEND_TERMS], made_factors[TEXEL_CHANNELS * BLEND_TERMS];

    coarse_queue coarse;

    outlines edges;
    planes slot_planes[TILE_SLOTS + BATCH_LANES];
    row_sources slot_rows[TILE_SLOTS + BATCH_LANES];
    uint32_t slot_ids[TILE_SLOTS + BATCH_LANES];
    const draw *slot_draws[TILE_SLOTS];
    deferred waiting[DEFERRED_CAPACITY];
} tile;

// A block is a `lanes` for each word of the attachment's texels.
static inline lanes *tile_block(const tile *work, uint32_t attachment, uint32_t sample,
                                uint32_t block) {
    const pass_attachment *place = &work->current->attachments[attachment];
    return work->texels + place->first_lanes + (sample * TILE_BLOCKS + block) * place->words;
}

// How many `lanes` lie between one sample of a block and the next.
static inline size_t sample_pitch(uint32_t words) {
    return (size_t)TILE_BLOCKS * words;
}

// As tile_block, to be read, whether the block is uniform or not.
static inline const lanes *tile_samples(const tile *work, uint32_t attachment, uint32_t sample,
                                        uint32_t block) {
    return tile_block(work, attachment, work->uniform_blocks[attachment] >> block & 1 ? 0 : sample,
                      block);
}

// Makes the worker's tile stand for tile `index` of the pass, with no blocks present.
tile *tile_open(worker *self, uint32_t index, rectangle area);

void tile_fetch(tile *work, attachment_group group, uint64_t blocks);

static inline void tile_need(tile *work, attachment_group group, uint64_t blocks) {
    if (UNLIKELY(blocks & ~work->present[group]))
        tile_fetch(work, group, blocks & ~work->present[group]);
}

// Hands `counted` to the queries of the tile's draw, whose late tests must all be done.
void tile_report_counts(tile *work);

// Writes back what was drawn or cleared, and resolves it if the pass asks.
void tile_close(tile *work);

static inline int32_t block_corner(uint32_t block, int axis) {
    return (int32_t)(axis ? block & -BLOCK_SIDE : block % BLOCK_SIDE * BLOCK_SIDE);
}

// The blocks that a rectangle inside the tile touches.
static inline uint64_t blocks_in(rectangle area) {
    uint64_t columns = (2u << (area.high[0] >> BLOCK_BITS)) - (1u << (area.low[0] >> BLOCK_BITS));
    uint64_t rows = UINT64_MAX << (area.low[1] & -BLOCK_SIDE) &
                    UINT64_MAX >> (TILE_BLOCKS - BLOCK_SIDE - (area.high[1] & -BLOCK_SIDE));
    return columns * 0x0101010101010101 & rows;
}
