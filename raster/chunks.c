// Cuts a draw's primitives into chunks, and covers them. kernels/chunk.c does the rest.
#include "raster/chunks.h"

#include "raster/bin.h"

// A chunk's machines should stay in the second-level cache.
enum { CHUNK_BYTES = 1 << 19, LEAST_CHUNK_BLOCKS = 4 };

typedef struct chunk_order {
    chunk_turns turns;
    turnstile cuts;
    _Alignas(CACHE_LINE) atomic_uint_fast64_t taken;
    uint64_t taken_at_tiles[TILE_TURNS];
    rasterizer *raster;
    const draw *draw;
    uint32_t most_batches, most_blocks; // the latter of fragments
    // What is left starts with this primitive,
    const listed_segment *list;
    uint32_t next;
    bool is_begun;   // and if that is large,
    int32_t from[2]; // with this pixel of it
} chunk_order;

// How many squares of a grid it touches.
static uint32_t squares_of(rectangle area, uint32_t side_bits) {
    uint32_t count = !rectangle_is_empty(area);
    for (int axis = 0; axis < 2; axis++)
        count *= (uint32_t)((area.high[axis] >> side_bits) - (area.low[axis] >> side_bits) + 1);
    return count;
}

static uint32_t blocks_of(rectangle area) {
    return squares_of(area, BLOCK_BITS);
}

static void add_pieces(chunk *part, const pass *current, const listed_segment *list,
                       const listed_primitive *from, rectangle box) {
    const uint32_t bits = current->tile_bits;
    if (rectangle_is_empty(box))
        return;
    for (int32_t y = box.low[1] >> bits; y <= box.high[1] >> bits; y++) {
        for (int32_t x = box.low[0] >> bits; x <= box.high[0] >> bits; x++) {
            piece *added = &part->pieces[part->piece_count];
            added->alone = list->head;
            added->alone.next = NULL;
            added->alone.primitives = &added->shape;
            added->alone.count = 1;
            added->shape = from->shape;
            added->shape.id = part->piece_count++ | (from->shape.id & FACES_BACK);
            added->id = from->shape.id;
            added->tile = tile_index(current, from->layer, (uint32_t)x, (uint32_t)y);
            added->origin[0] = x << bits;
            added->origin[1] = y << bits;
            added->continues_row = x > box.low[0] >> bits;
            added->blocks = 0;
        }
    }
}

// The part of a primitive's box that it may touch in the band that starts at row `top`.
static rectangle band_of(const listed_segment *list, const listed_primitive *large, int32_t top) {
    const raster_pipeline *pipeline = list->head.draw->pipeline;
    rectangle band = large->box;
    band.low[1] = top;
    band.high[1] = MIN(top | (band_rows(pipeline) - 1), band.high[1]);
    const char *corners[SHAPE_TRIANGLE];
    corners_of(list->head.vertices, &large->shape, corners);
    if (list->head.hull)
        return band;
    return rectangle_overlap(
        band, in_whole_bands(pipeline, outline_within_rows(pipeline, corners, band)));
}

static rectangle rectangle_around(rectangle a, rectangle b) {
    if (rectangle_is_empty(a) || rectangle_is_empty(b))
        return rectangle_is_empty(a) ? b : a;
    return (rectangle){{MIN(a.low[0], b.low[0]), MIN(a.low[1], b.low[1])},
                       {MAX(a.high[0], b.high[0]), MAX(a.high[1], b.high[1])}};
}

// Takes as many bands as fit in a chunk, or else a part of one. The result may be empty.
static rectangle cut_large(chunk_order *order, const listed_primitive *large) {
    int32_t *from = order->from, rows = band_rows(order->draw->pipeline);
    if (!order->is_begun)
        memcpy(from, large->box.low, sizeof order->from);
    rectangle taken = band_of(order->list, large, from[1]);
    bool is_whole = from[0] <= taken.low[0];
    taken.low[0] = MAX(taken.low[0], from[0]);
    if (blocks_of(taken) > order->most_blocks) {
        from[0] = (taken.low[0] & -BLOCK_SIDE) + (int32_t)order->most_blocks * BLOCK_SIDE;
        taken.high[0] = from[0] - 1;
        return taken;
    }
    from[0] = large->box.low[0];
    while ((from[1] = (from[1] & -rows) + rows) <= large->box.high[1] && is_whole) {
        rectangle more = rectangle_around(taken, band_of(order->list, large, from[1]));
        if (blocks_of(more) > order->most_blocks)
            break;
        taken = more;
    }
    return taken;
}

static void skip_primitive(chunk_order *order) {
    if (++order->next < order->list->head.count)
        return;
    order->list = (const listed_segment *)order->list->head.next;
    order->next = 0;
}

static void take_small(chunk_order *order, chunk *part) {
    const pass *current = &order->raster->current;
    part->area = current->area;
    for (uint32_t blocks = 0, quads = 0; order->list && !order->is_begun; skip_primitive(order)) {
        const listed_primitive *next = &order->list->primitives[order->next];
        blocks += blocks_of(next->box);
        quads += MIN(next->quads, blocks_of(next->box) * BATCH_QUADS);
        if (blocks > CHUNK_BLOCKS || quads > order->most_blocks * BATCH_QUADS ||
            part->piece_count + squares_of(next->box, current->tile_bits) > CHUNK_PIECES)
            return;
        add_pieces(part, current, order->list, next, next->box);
    }
}

static void take_part_of_large(chunk_order *order, chunk *part) {
    const listed_primitive *large = &order->list->primitives[order->next];
    part->area = cut_large(order, large);
    add_pieces(part, &order->raster->current, order->list, large, part->area);
    order->is_begun = order->from[1] <= large->box.high[1];
    if (!order->is_begun)
        skip_primitive(order);
}

static void queue_at_tiles(chunk_order *order, chunk *part) {
    part->tile_turns = 0;
    for (uint32_t slot = 0; slot < part->piece_count; slot++) {
        const uint32_t turn = part->pieces[slot].tile % TILE_TURNS;
        if (!(part->tile_turns >> turn & 1)) {
            part->tile_turns |= (uint64_t)1 << turn;
            part->at_tiles[turn].number = order->taken_at_tiles[turn]++;
            part->at_tiles[turn].pieces = 0;
        }
        part->at_tiles[turn].pieces |= (uint64_t)1 << slot;
    }
}

// Leaves the chunk without pieces if nothing is left.
static void cut_chunk(chunk_order *order, chunk *part) {
    part->piece_count = part->block_count = 0;
    while (order->list && !part->piece_count) {
        take_small(order, part);
        if (order->list && !part->piece_count)
            take_part_of_large(order, part);
    }
    queue_at_tiles(order, part);
}

bool chunk_wait_for_tiles(const worker *self, const chunk *part, tile_step step, uint64_t *left,
                          uint32_t *turn) {
    const turnstile *turns = part->turns->tiles[step];
    if (!*left)
        return false;
    // It waits only if none has come.
    uint64_t untried = *left;
    do
        *turn = take_lowest(&untried);
    while (untried && turns[*turn].number < part->at_tiles[*turn].number);
    *left ^= (uint64_t)1 << *turn;
    return turn_wait(&turns[*turn], part->at_tiles[*turn].number, &self->raster->failed);
}

// Each tile is drawn once, with all its pieces. What they cover comes back to the chunk.
static void cover_pieces(worker *self, chunk *part, uint64_t left) {
    while (left) {
        piece *first = &part->pieces[take_lowest(&left)], *last = first;
        for (uint64_t later = left; later;) {
            uint32_t index = take_lowest(&later);
            if (part->pieces[index].tile == first->tile) {
                last->alone.next = &part->pieces[index].alone;
                last = &part->pieces[index];
                left ^= (uint64_t)1 << index;
            }
        }
        self->raster->kernels->draw_tile(self, first->tile, &first->alone, part->area);
    }
}

static void cover_chunk(worker *self, chunk *part) {
    const output_plan *plan = part->draw->plan;
    if (!plan->tests_early || !(plan->written_attachments >> DEPTH_ATTACHMENT & 1)) {
        cover_pieces(self, part, UINT64_MAX >> (CHUNK_PIECES - part->piece_count));
        return;
    }
    uint64_t left = part->tile_turns;
    for (uint32_t turn; chunk_wait_for_tiles(self, part, STEP_TEST, &left, &turn);) {
        cover_pieces(self, part, part->at_tiles[turn].pieces);
        chunk_pass_tiles_on(part, STEP_TEST, turn);
    }
}

typedef struct chunk_taker {
    worker *self;
    chunk_order *order;
} chunk_taker;

static void take_chunks(void *context) {
    worker *self = ((chunk_taker *)context)->self;
    chunk_order *order = ((chunk_taker *)context)->order;
    chunk *part = scratch_reserve(self, &self->chunk, sizeof *part);
    part->turns = &order->turns;
    part->draw = order->draw;
    part->most_batches = order->most_batches;
    while (!atomic_load_explicit(&self->raster->failed, memory_order_relaxed)) {
        part->number = atomic_fetch_add_explicit(&order->taken, 1, memory_order_relaxed);
        if (!turn_wait(&order->cuts, part->number, &self->raster->failed))
            return;
        cut_chunk(order, part);
        turn_pass(&order->cuts, part->number + 1);
        if (!part->piece_count)
            return;
        cover_chunk(self, part);
        self->raster->kernels->shade_chunk(self, part);
    }
}

static void chunk_task(void *context, size_t index, unsigned thread) {
    (void)index;
    chunk_order *order = context;
    chunk_taker taker = {&order->raster->workers[thread], order};
    if (UNLIKELY(order->raster->poisons))
        worker_poison(taker.self);
    worker_attempt(taker.self, take_chunks, &taker);
}

void chunks_draw(rasterizer *raster) {
    const segment *first = bins_take(&raster->binned, 0);
    if (!first)
        return;
    const program *shader = first->draw->desc.shaders->stages[SHALE_STAGE_FRAGMENT].code;
    uint32_t batches = (uint32_t)MIN(CHUNK_BYTES / program_batch_bytes(shader), CHUNK_BATCHES);
    batches = MIN(batches, program_most_batches(shader));
    uint32_t blocks = program_pixel_order(shader)->shares_batches ? batches : batches / 2;
    chunk_order order = {.raster = raster,
                         .draw = first->draw,
                         .most_batches = MAX(batches, 1),
                         .most_blocks = MAX(blocks, LEAST_CHUNK_BLOCKS),
                         .list = (const listed_segment *)first};
    pool_run(raster->threads, pool_size(raster->threads), chunk_task, &order);
}
