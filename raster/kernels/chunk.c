// Packs a chunk's quads into batches, shades them in their turn, and merges them (chunks.h).
//
// A batch may have quads of several tiles, so its places are from pixel (0, 0).
#include "raster/chunks.h"
#include "raster/kernels/rows.h"

typedef struct packed_batch {
    batch fragments;
    lanes samples;
    _Alignas(CACHE_LINE) uint32_t entries[BATCH_QUADS];
    row_sources rows[BATCH_QUADS];
    uint64_t pieces; // that it has quads of
    stage_machine *shader;
} packed_batch;

typedef struct packing {
    worker *self;
    const chunk *part;
    const output_plan *plan;
    const pixel_order *order;
    uint32_t quad_count, batch_count;
    packed_batch batches[CHUNK_BATCHES];
    uint32_t quads[]; // entries, as in a quad_queue
} packing;

void raster_keep_block(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                       const lanes *samples) {
    chunk *part = work->self->chunk.bytes;
    piece *own = &part->pieces[work->slot_ids[slot] & ~FACES_BACK];
    if (!own->blocks)
        own->made = work->slot_planes[slot];
    own->blocks |= (uint64_t)1 << block;
    own->covered[block] = (uint8_t)part->block_count;
    if (samples)
        part->samples[part->block_count] = *samples;
    part->pixels[part->block_count++] = pixels;
}

// Listing

static void end_batch(packing *state) {
    for (; state->quad_count % BATCH_QUADS; state->quad_count++)
        state->quads[state->quad_count] = state->quads[state->quad_count - 1] & ~QUEUED_COVERAGE;
}

typedef struct wave_shape {
    uint32_t size, band_quads; // the latter in one block
    bool keeps_empty_quads, is_alone;
} wave_shape;

// `first` is the place of the band's first quad among those of the block, in the order of
// subgroups.
ALWAYS_INLINE void list_block(packing *state, wave_shape waves, uint32_t slot, uint32_t block,
                              uint32_t first) {
    uint64_t pixels = state->part->pixels[state->part->pieces[slot].covered[block]];
    const uint32_t start = first_entry(slot, block);
    const uint32_t step =
        waves.keeps_empty_quads || waves.is_alone ? waves.size / QUAD_LANES : waves.band_quads;
    if (!(pixels >> first * QUAD_LANES << (BATCH_QUADS - waves.band_quads) * QUAD_LANES))
        return;
    for (uint32_t wave = first; wave < first + waves.band_quads; wave += step) {
        uint32_t count = state->quad_count, covered = 0;
#pragma GCC unroll 8
        for (uint32_t i = 0; i < step; i++) {
            uint32_t entry = state->quads[count] =
                quad_entry(start, pixels, wave_quad(waves.size, wave) | wave_quad(waves.size, i));
            count += waves.keeps_empty_quads || entry & QUEUED_COVERAGE;
            covered |= entry;
        }
        state->quad_count = covered & QUEUED_COVERAGE ? count : state->quad_count;
        if (waves.is_alone)
            end_batch(state);
    }
}

// The pieces from `first` to before `end` lie side by side.
ALWAYS_INLINE void list_row_of_tiles(packing *state, wave_shape waves, uint32_t first,
                                     uint32_t end) {
    const piece *pieces = state->part->pieces;
    uint64_t blocks = 0;
    for (uint32_t slot = first; slot < end; slot++)
        blocks |= pieces[slot].blocks;
    while (blocks) {
        uint64_t row = (uint64_t)UINT8_MAX << (__builtin_ctzll(blocks) & -BLOCK_SIDE);
        blocks &= ~row;
        for (uint32_t band = 0; band < BATCH_QUADS; band += waves.band_quads)
            for (uint32_t slot = first; slot < end; slot++)
                for (uint64_t left = pieces[slot].blocks & row; left;)
                    list_block(state, waves, slot, take_lowest(&left), band);
    }
}

ALWAYS_INLINE void list_quads_as(packing *state, wave_shape waves) {
    const chunk *part = state->part;
    const uint32_t layer_tiles = state->self->raster->current.layer_tiles;
    const bool has_layers = part->draw->desc.shaders->chooses_layer;
    for (uint32_t first = 0, end = 1; first < part->piece_count; first = end++) {
        while (end < part->piece_count && part->pieces[end].continues_row)
            end++;
        if (has_layers && first &&
            part->pieces[first].tile / layer_tiles != part->pieces[first - 1].tile / layer_tiles)
            end_batch(state);
        list_row_of_tiles(state, waves, first, end);
    }
    end_batch(state);
}

static void list_quads(packing *state) {
    enum { USUAL_WAVE = 32 };
    const raster_pipeline *pipeline = state->part->draw->pipeline;
    const stage *shader = &pipeline->shaders->stages[SHALE_STAGE_FRAGMENT];
    const wave_shape waves = {stage_batch_lanes(shader),
                              (uint32_t)band_rows(pipeline) * BLOCK_SIDE / QUAD_LANES,
                              shader->info->facts.uses_subgroups, !state->order->shares_batches};
    state->quad_count = 0;
    if (waves.size == USUAL_WAVE && !waves.keeps_empty_quads && !waves.is_alone)
        list_quads_as(state, (wave_shape){USUAL_WAVE, USUAL_WAVE / QUAD_LANES});
    else
        list_quads_as(state, waves);
}

// Shading

static tile *open_tile(const packing *state, uint32_t index) {
    tile *work = tile_open(state->self, index, state->self->raster->current.area);
    work->draw = work->shaded = state->part->draw;
    work->view = work->draw->viewports;
    return work;
}

static void fill_slots(const packing *state) {
    tile *work = state->self->tile.bytes;
    for (uint32_t slot = 0; slot < state->part->piece_count; slot++) {
        const piece *own = &state->part->pieces[slot];
        if (!own->blocks)
            continue;
        work->slot_planes[slot] = own->made;
        for (int axis = 0; axis < 2; axis++)
            work->slot_planes[slot].center[axis] -= own->origin[axis] * SUBPIXELS;
        corners_of(own->alone.vertices, &own->shape, work->slot_rows[slot].of);
        work->slot_rows[slot].of[PLANES] = (const char *)&work->slot_planes[slot];
        work->slot_ids[slot] = own->id;
        work->slot_draws[slot] = state->part->draw;
    }
}

static void pack_batch(const packing *state, const tile *work, const uint32_t *entries,
                       packed_batch *made) {
    batch *fragments = &made->fragments;
    memcpy(made->entries, entries, sizeof made->entries);
    made->pieces = 0;
    UNROLLED
    for (uint32_t i = 0; i < BATCH_QUADS; i++)
        made->pieces |= (uint64_t)1 << (entries[i] >> QUEUED_SLOT_SHIFT);
    raster_begin_quads(work, made->entries, made->pieces & (made->pieces - 1) ? made->rows : NULL,
                       fragments);
    for (uint32_t i = 0; i < BATCH_QUADS; i++) {
        uint32_t slot = entries[i] >> QUEUED_SLOT_SHIFT;
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            ((lane_group *)&fragments->at[axis])[i] +=
                (uint32_t)state->part->pieces[slot].origin[axis] * SUBPIXELS;
    }
    fragments->samples = work->current->samples > 1 ? &made->samples : NULL;
    for (uint32_t i = 0; fragments->samples && i < BATCH_QUADS; i++) {
        const piece *own = &state->part->pieces[entries[i] >> QUEUED_SLOT_SHIFT];
        uint32_t pixel = entries[i] >> QUEUED_PIXEL_SHIFT & QUEUED_PIXEL;
        const lanes *of_block = &state->part->samples[own->covered[pixel / BATCH_LANES]];
        bool is_padding = i > 0 && entries[i] == (entries[i - 1] & ~QUEUED_COVERAGE);
        ((lane_group *)&made->samples)[i] =
            is_padding ? (lane_group){0} : *(const lane_group *)&of_block->u32[pixel % BATCH_LANES];
    }
}

static void begin_batches(packing *state, const uint32_t *entries) {
    tile *work = open_tile(state, state->part->pieces[0].tile);
    work->origin[0] = work->origin[1] = 0;
    for (uint32_t i = 0; i < state->batch_count; i++, entries += BATCH_QUADS) {
        packed_batch *next = &state->batches[i];
        pack_batch(state, work, entries, next);
        work->shader = next->shader =
            i ? stage_machine_after(state->self, next[-1].shader, work->draw)
              : stage_machine_for_draw(state->self, work->draw, SHALE_STAGE_FRAGMENT);
        work->layer = state->part->pieces[next->fragments.slot].tile / work->current->layer_tiles;
        work->interpolants.rows = NULL;
        raster_feed_shader(work, &next->fragments);
        stage_machine_run_part(state->self, next->shader, part_before_turn(0));
    }
}

static void run_batches(const packing *state, uint32_t part) {
    for (uint32_t i = 0; i < state->batch_count; i++)
        stage_machine_run_part(state->self, state->batches[i].shader, part);
}

// Runs the batches through their turns, and on to the merge. Returns false if another worker has
// failed.
static bool take_turns(const packing *state, bool passes_on) {
    enum { FEW_WORKERS = 2 };
    const rasterizer *raster = state->self->raster;
    // Few workers would gain less from separate turns than the batches lose in the cache.
    const bool is_one_turn = pool_size(raster->threads) <= FEW_WORKERS && !raster->is_checked;
    const uint32_t count = state->order->turn_count;
    for (uint32_t turn = is_one_turn ? count - 1 : 0; turn < count; turn++) {
        turnstile *order = &state->part->turns->shader[turn];
        if (!turn_wait(order, state->part->number, &raster->failed))
            return false;
        run_batches(state, part_in_turn(turn));
        if (passes_on)
            turn_pass(order, state->part->number + 1);
        run_batches(state, part_before_turn(turn + 1));
    }
    return true;
}

// Merging

static void merge_batch(tile *work, const packed_batch *from, uint64_t pieces) {
    work->shader = from->shader;
    raster_begin_merging(work);
    if (!(from->pieces & ~pieces)) {
        raster_finish_shading(work, &from->fragments);
        return;
    }
    uint64_t quads = 0;
    for (uint32_t i = 0; i < BATCH_QUADS; i++)
        quads |= (pieces >> (from->entries[i] >> QUEUED_SLOT_SHIFT) & 1) << i * QUAD_LANES;
    lanes samples;
    batch inside = batch_within(&from->fragments, quads * QUEUED_COVERAGE, &samples);
    raster_finish_shading(work, &inside);
}

// `pieces` are all those in one tile.
static void merge_tile(const packing *state, uint64_t pieces, uint64_t blocks) {
    const output_plan *plan = state->plan;
    tile *work = open_tile(state, state->part->pieces[__builtin_ctzll(pieces)].tile);
    work->written_attachments =
        plan->written_attachments & ~((uint32_t)!plan->tests_late << DEPTH_ATTACHMENT);
    tile_need(work, COLOR_GROUP, plan->color_count ? blocks : 0);
    tile_need(work, DEPTH_GROUP, plan->tests_late ? blocks : 0);
    for (uint32_t i = 0; i < state->batch_count; i++)
        if (state->batches[i].pieces & pieces)
            merge_batch(work, &state->batches[i], pieces);
    if (plan->counts)
        tile_report_counts(work);
    tile_close(work);
}

static void merge_pieces(const packing *state, uint64_t left) {
    const piece *all = state->part->pieces;
    while (left) {
        uint64_t pieces = 0, blocks = 0;
        for (uint64_t later = left; later;) {
            uint32_t slot = take_lowest(&later);
            if (all[slot].tile == all[__builtin_ctzll(left)].tile) {
                pieces |= (uint64_t)1 << slot;
                blocks |= all[slot].blocks;
            }
        }
        merge_tile(state, pieces, blocks);
        left &= ~pieces;
    }
}

// A batch may be in any of the chunk's tiles.
static void run_at_merge(const packing *state) {
    uint64_t left = state->part->tile_turns;
    for (uint32_t turn; chunk_wait_for_tiles(state->self, state->part, STEP_MERGE, &left, &turn);) {
    }
    run_batches(state, part_in_turn(state->order->turn_count));
}

static void merge_batches(const packing *state, bool passes_on) {
    const chunk *part = state->part;
    uint64_t pieces = 0, left = part->tile_turns;
    for (uint32_t i = 0; i < state->batch_count; i++)
        pieces |= state->batches[i].pieces;
    for (uint32_t turn; chunk_wait_for_tiles(state->self, part, STEP_MERGE, &left, &turn);) {
        merge_pieces(state, pieces & part->at_tiles[turn].pieces);
        if (passes_on)
            chunk_pass_tiles_on(part, STEP_MERGE, turn);
    }
}

// A chunk with more batches than machines keeps its turns until the last.
void raster_shade_chunk(worker *self, const chunk *part) {
    // At worst, each quad has a batch to itself.
    size_t most_quads = (size_t)(part->block_count * BATCH_QUADS + 1) * BATCH_QUADS;
    packing *state =
        scratch_reserve(self, &self->packing, sizeof *state + most_quads * sizeof *state->quads);
    const output_plan *plan = state->plan = part->draw->plan;
    const bool merges = plan->color_count || plan->tests_late || plan->counts_late;
    state->order = program_pixel_order(part->draw->desc.shaders->stages[SHALE_STAGE_FRAGMENT].code);
    state->self = self;
    state->part = part;
    list_quads(state);
    fill_slots(state);
    uint32_t done = 0;
    do {
        state->batch_count = MIN((state->quad_count - done) / BATCH_QUADS, part->most_batches);
        begin_batches(state, state->quads + done);
        done += state->batch_count * BATCH_QUADS;
        const bool is_last = done == state->quad_count;
        if (!take_turns(state, is_last))
            return;
        if (state->order->pauses_for_merge)
            run_at_merge(state);
        if (merges || state->order->pauses_for_merge)
            merge_batches(state, is_last);
    } while (done < state->quad_count);
}
