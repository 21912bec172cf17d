// Draws whose pixel shader can tell the order of invocations, on all threads.
//
// The primitives are not sorted into tiles. Workers take chunks of them in order: some small ones,
// or part of a large one. Each covers its chunk, packs the quads into batches in the order of
// docs/numerics.md, shades them, and merges the results. It waits for the chunk before only in
// the shader's turns. At tests that write and at the merge it waits, tile by tile, for the last
// chunk that was there.
#pragma once

#include "base/turn.h"
#include "interp/exec/pixel_order.h"
#include "raster/tile.h"

// The primitives wait in the bin of the first tile.
typedef struct listed_primitive {
    primitive shape;
    rectangle box; // of the pixels that it may touch
    uint32_t layer;
    uint32_t quads; // about as many as it touches, or more
} listed_primitive;

typedef struct listed_segment {
    segment head; // which has no `primitives`
    listed_primitive primitives[];
} listed_segment;

// Draws all that is listed.
void chunks_draw(rasterizer *raster);

// The most that a chunk has: blocks in its primitives' boxes, pieces, and batches at a time.
enum { CHUNK_BLOCKS = 256, CHUNK_PIECES = 64, CHUNK_BATCHES = 64 };

// What one primitive of a chunk has in one tile. Its index in the chunk becomes its slot.
typedef struct piece {
    segment alone;
    primitive shape; // whose id is the index
    uint32_t id, tile;
    int32_t origin[2];  // of the tile
    bool continues_row; // the piece before it is of the same primitive, and to its left
    planes made;
    uint64_t blocks;              // that have fragments
    uint8_t covered[TILE_BLOCKS]; // their indices in the chunk's
} piece;

// Tiles share turnstiles, by their index. A prime number of those keeps columns apart.
enum { TILE_TURNS = 61 };

typedef enum tile_step { STEP_TEST, STEP_MERGE, TILE_STEPS } tile_step;

typedef struct chunk_turns {
    turnstile shader[MOST_TURNS];
    turnstile tiles[TILE_STEPS][TILE_TURNS];
} chunk_turns;

typedef struct chunk {
    chunk_turns *turns;
    uint64_t number;
    uint64_t tile_turns; // a bit for each that it takes
    struct {
        uint64_t number, pieces;
    } at_tiles[TILE_TURNS];
    const draw *draw;
    rectangle area;
    uint32_t most_batches; // at a time
    uint32_t piece_count, block_count;
    piece pieces[CHUNK_PIECES];
    uint64_t pixels[CHUNK_BLOCKS];
    lanes samples[CHUNK_BLOCKS]; // with multisampling
} chunk;

// Waits for one of the tiles' turns that are `left`, and takes it from there. Returns false if none
// is, or if another worker has failed.
bool chunk_wait_for_tiles(const worker *self, const chunk *part, tile_step step, uint64_t *left,
                          uint32_t *turn);

static inline void chunk_pass_tiles_on(const chunk *part, tile_step step, uint32_t turn) {
    turn_pass(&part->turns->tiles[step][turn], part->at_tiles[turn].number + 1);
}

// The rows that subgroups go along.
static inline int32_t band_rows(const raster_pipeline *pipeline) {
    const program_info *shader = pipeline->shaders->stages[SHALE_STAGE_FRAGMENT].info;
    return shader->facts.wave_size == BATCH_LANES || pipeline->plan.is_coarse ? BLOCK_SIDE
                                                                              : BLOCK_SIDE / 2;
}

// Widens a rectangle, unless it is empty, so that it cuts no subgroup.
static inline rectangle in_whole_bands(const raster_pipeline *pipeline, rectangle area) {
    const int32_t sides[] = {BLOCK_SIDE, band_rows(pipeline)};
    for (int axis = 0, count = rectangle_is_empty(area) ? 0 : 2; axis < count; axis++) {
        area.low[axis] &= -sides[axis];
        area.high[axis] |= sides[axis] - 1;
    }
    return area;
}

static inline void corners_of(const char *vertices, const primitive *shape,
                              const char *corners[SHAPE_TRIANGLE]) {
    for (int c = 0; c < SHAPE_TRIANGLE; c++)
        corners[c] = vertices + shape->corners[c];
}
