// Fills batches with fragments.
//
// A whole block is a batch as it is. Other quads wait until there are sixteen, of any primitives of
// one draw. Where the order does not matter and the shader needs no quads, stray pixels wait
// singly.
#include "raster/kernels/rows.h"

#define QUAD_OF_LANE(lane) ((lane) / QUAD_LANES)

// Packs an entry's place in the tile with its coverage: x, y and the bits each have a byte.
ALWAYS_INLINE vi32 placed_entries(vi32 entries) {
    vi32 lane = entries >> QUEUED_PIXEL_SHIFT, block = lane >> 6;
    vi32 x = LANE_X(lane) | (block & (BLOCK_SIDE - 1)) << BLOCK_BITS;
    vi32 y = LANE_Y(lane) | (block & (TILE_BLOCKS - BLOCK_SIDE));
    return (entries & QUEUED_COVERAGE) | x << 8 | y << 16;
}

ALWAYS_INLINE void place_lanes(batch *made, batch_form form) {
    vi32 placed[BATCH_VECTORS] = {0};
    const int vectors = form == FORM_PIXELS ? BATCH_VECTORS : BATCH_QUADS / VECTOR_LANES;
    UNROLLED
    for (int v = 0; v < vectors; v++)
        placed[v] = placed_entries(((const vi32 *)made->entries)[v]);
    vi32 covered[BATCH_VECTORS];
    vi32 in_quad = form == FORM_PIXELS ? vi32_splat(0) : vi32_lane_index() & (QUAD_LANES - 1);
    ACROSS_BATCH (v) {
        vi32 entry = placed[v];
        if (form == FORM_QUADS) {
            vi32 some = placed[v / 4];
#define PART(n, lane) ((n)*VECTOR_QUADS + QUAD_OF_LANE(lane))
#define PART_0(lane) PART(0, lane)
#define PART_1(lane) PART(1, lane)
#define PART_2(lane) PART(2, lane)
#define PART_3(lane) PART(3, lane)
            entry = v % 4 == 0   ? VECTOR_PERMUTE(some, PART_0)
                    : v % 4 == 1 ? VECTOR_PERMUTE(some, PART_1)
                    : v % 4 == 2 ? VECTOR_PERMUTE(some, PART_2)
                                 : VECTOR_PERMUTE(some, PART_3);
        }
        VI32(&made->at[0])[v] = (entry & 0xFF00) + (in_quad & 1) * SUBPIXELS;
        VI32(&made->at[1])[v] = (entry >> 8 & 0xFF00) + (in_quad >> 1) * SUBPIXELS;
        covered[v] = (vi32)((vu32)entry << (vu32)(31 - in_quad));
    }
    made->alive = batch_signs(covered);
}

ALWAYS_INLINE void begin_queued(const tile *work, const uint32_t *entries, batch_form form,
                                row_sources *rows, batch *made) {
    const uint32_t size = form == FORM_QUADS ? BATCH_QUADS : BATCH_LANES;
    made->form = form;
    made->entries = entries;
    made->slot = entries[0] >> QUEUED_SLOT_SHIFT;
    made->sharing = SPREAD_BATCH;
    made->rows = &work->slot_rows[made->slot];
    made->rates = NULL;
    if (rows) {
        made->sharing = form == FORM_QUADS ? SPREAD_QUAD : SPREAD_LANE;
        made->rows = rows;
        UNROLLED
        for (uint32_t i = 0; i < size; i++)
            rows[i] = work->slot_rows[entries[i] >> QUEUED_SLOT_SHIFT];
    }
    place_lanes(made, form);
}

void raster_begin_quads(const tile *work, const uint32_t *entries, row_sources *rows, batch *made) {
    begin_queued(work, entries, FORM_QUADS, rows, made);
}

// Shades the full batches of a queue. If it `empties` it, the last is padded with entries that
// cover nothing.
ALWAYS_INLINE void shade_queue(tile *work, quad_queue *queue, batch_form form, bool empties) {
    const uint32_t size = form == FORM_QUADS ? BATCH_QUADS : BATCH_LANES;
    uint32_t *entries = queue->entries, count = queue->count;
    const lanes *samples = work->current->samples > 1 ? work->quad_samples : NULL;
    for (; empties && count % size; count++) {
        entries[count] = entries[count - 1] & ~QUEUED_COVERAGE;
        if (samples)
            memset((lane_group *)work->quad_samples + count, 0, sizeof(lane_group));
    }
    for (; count >= size; count -= size, entries += size) {
        batch made;
        row_sources rows[BATCH_LANES];
        // Slots never decrease along a queue.
        bool has_one_slot = (entries[0] ^ entries[size - 1]) >> QUEUED_SLOT_SHIFT == 0;
        begin_queued(work, entries, form, has_one_slot ? NULL : rows, &made);
        made.samples = samples ? samples++ : NULL;
        raster_shade(work, &made);
    }
    if (samples)
        work->quad_samples[0] = *samples;
    memmove(queue->entries, entries, size * sizeof *entries);
    queue->count = count;
}

static void shade_quads(tile *work, bool empties) {
    shade_queue(work, &work->quads, FORM_QUADS, empties);
}

static void shade_pixels(tile *work, bool empties) {
    shade_queue(work, &work->pixels, FORM_PIXELS, empties);
}

void raster_empty_queues(tile *work) {
    if (work->quads.count)
        shade_quads(work, true);
    if (work->pixels.count)
        shade_pixels(work, true);
    if (UNLIKELY(work->coarse.quad_count))
        raster_shade_coarse(work);
}

static void shade_block(tile *work, uint32_t slot, uint32_t block, const lanes *samples) {
    batch made;
    raster_begin_block(work, slot, block, &made);
    made.samples = samples;
    raster_shade(work, &made);
}

ALWAYS_INLINE void add_quads(tile *work, uint32_t slot, uint32_t block, uint64_t pixels) {
    quad_queue *queue = &work->quads;
    uint32_t first = first_entry(slot, block), count = queue->count;
#if defined(__AVX512F__)
    vu32 quad = (vu32)vi32_lane_index();
    vu32 halves = (vu32)vi32_select((vi32)quad < 8, vi32_splat((int32_t)pixels),
                                    vi32_splat((int32_t)(pixels >> 32)));
    vu32 covered = halves >> quad % 8 * QUAD_LANES & QUEUED_COVERAGE;
    __mmask16 wanted = _mm512_test_epi32_mask((x86_int)covered, (x86_int)covered);
    vu32 entries = first | quad * QUAD_LANES << QUEUED_PIXEL_SHIFT | covered;
    _mm512_storeu_si512(&queue->entries[count],
                        _mm512_maskz_compress_epi32(wanted, (x86_int)entries));
    count += (uint32_t)__builtin_popcount(wanted);
#else
    // A stamp at a time, with no branch. Each set of its quads has a row of their first lanes.
    static const lane_group first_lanes_of[] = {
        {0},  {0},     {4},     {0, 4},     {8},     {0, 8},     {4, 8},     {0, 4, 8},
        {12}, {0, 12}, {4, 12}, {0, 4, 12}, {8, 12}, {0, 8, 12}, {4, 8, 12}, {0, 4, 8, 12}};
    // The product brings bits 0, 4, 8 and 12 together, from bit 9 on.
    uint64_t sets = quads_with(pixels) * 0x249 >> 9;
    UNROLLED
    for (uint32_t stamp = 0; stamp < BATCH_LANES; stamp += STAMP_LANES) {
        uint32_t set = (sets >> stamp) % COUNT_OF(first_lanes_of);
        lane_group lane = first_lanes_of[set];
        lane_group entries = (first | stamp << QUEUED_PIXEL_SHIFT) | lane << QUEUED_PIXEL_SHIFT |
                             ((uint32_t)(pixels >> stamp) >> lane & QUEUED_COVERAGE);
        memcpy(&queue->entries[count], &entries, sizeof entries);
        count += (uint32_t)__builtin_popcount(set);
    }
#endif
    queue->count = count;
}

ALWAYS_INLINE void add_pixels(tile *work, uint32_t slot, uint32_t block, uint64_t pixels) {
    quad_queue *queue = &work->pixels;
    uint32_t first = first_entry(slot, block) | 1, *next = &queue->entries[queue->count];
    queue->count += (uint32_t)__builtin_popcountll(pixels);
    // Writing a few too many is cheaper than a branch that cannot be predicted.
    do {
        UNROLLED
        for (int i = 0; i < QUAD_LANES; i++, pixels &= pixels - 1)
            *next++ = first | (uint32_t)__builtin_ctzll(pixels | (uint64_t)1 << 63)
                                  << QUEUED_PIXEL_SHIFT;
    } while (pixels);
}

static void copy_samples(tile *work, uint32_t from, const lanes *samples) {
    for (uint32_t i = from; samples && i < work->quads.count; i++) {
        uint32_t lane = (work->quads.entries[i] >> QUEUED_PIXEL_SHIFT) % BATCH_LANES;
        memcpy((lane_group *)work->quad_samples + i, &samples->u32[lane], sizeof(lane_group));
    }
}

static void shade_in_waves(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                           const lanes *samples) {
    uint32_t wave_size = work->shader->linked->info->facts.wave_size;
    uint32_t batch_quads = stage_batch_lanes(work->shader->linked) / QUAD_LANES;
    for (uint32_t first = 0; first < BATCH_QUADS; first += batch_quads) {
        uint32_t covered = 0;
        for (uint32_t i = 0; i < batch_quads; i++) {
            uint32_t quad = wave_quad(wave_size, first + i);
            covered |= work->quads.entries[i] = quad_entry(first_entry(slot, block), pixels, quad);
        }
        if (covered & QUEUED_COVERAGE) {
            work->quads.count = batch_quads;
            copy_samples(work, 0, samples);
            shade_quads(work, true);
        }
    }
}

static void begin_shading(tile *work, const draw *next) {
    raster_empty_queues(work);
    work->shaded = next;
    work->interpolants.rows = NULL;
    work->shader = stage_machine_for_draw(work->self, next, SHALE_STAGE_FRAGMENT);
    raster_begin_merging(work);
}

ALWAYS_INLINE void queue_block(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                               const lanes *samples) {
    const output_plan *plan = work->draw->plan;
    quad_queue *queue = &work->quads;
    if (work->shaded != work->slot_draws[slot])
        begin_shading(work, work->slot_draws[slot]);
    tile_need(work, COLOR_GROUP, (uint64_t)(plan->color_count > 0) << block);
    tile_need(work, DEPTH_GROUP, (uint64_t)plan->tests_late << block);
    if (UNLIKELY(plan->is_coarse) && raster_queue_coarse(work, slot, block, pixels, samples))
        return;
    if (pixels == UINT64_MAX && queue->count >= BATCH_QUADS)
        shade_quads(work, false);
    // A block may pass the quads of its own primitive, but no earlier ones.
    bool may_pass = !queue->count || queue->entries[0] >> QUEUED_SLOT_SHIFT == slot;
    if (plan->method == SHADE_IN_WAVES) {
        shade_in_waves(work, slot, block, pixels, samples);
    } else if (pixels == UINT64_MAX && may_pass) {
        shade_block(work, slot, block, samples);
    } else {
        uint32_t before = queue->count;
        add_quads(work, slot, block, pixels);
        copy_samples(work, before, samples);
        if (queue->count >= WAITING_BATCHES * BATCH_QUADS)
            shade_quads(work, false);
    }
}

void raster_queue(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                  const lanes *samples) {
    if (UNLIKELY(work->draw->plan->order == ORDER_IN_TURNS))
        raster_keep_block(work, slot, block, pixels, samples);
    else
        queue_block(work, slot, block, pixels, samples);
}

void raster_queue_deferred(tile *work) {
    for (const deferred *next = work->waiting; next < work->waiting + work->deferred_count; next++)
        queue_block(work, next->slot, next->block, next->pixels, NULL);
    work->deferred_count = 0;
}

// Going backwards, takes from each entry the pixels that later ones have.
static void remove_hidden(tile *work) {
    uint64_t taken[TILE_BLOCKS] = {0}, touched = 0, whole = 0;
    for (uint32_t i = work->deferred_count; i-- > 0;) {
        deferred *next = &work->waiting[i];
        uint64_t pixels = next->pixels, hidden = taken[next->block];
        taken[next->block] = hidden | pixels;
        next->pixels = pixels & ~hidden;
    }
    for (uint32_t block = 0; block < TILE_BLOCKS; block++) {
        touched |= (uint64_t)(taken[block] != 0) << block;
        whole |= (uint64_t)(taken[block] == UINT64_MAX) << block;
    }
    work->present[COLOR_GROUP] |= whole;
    tile_need(work, COLOR_GROUP, touched);
}

// Shades up to 64 entries of one draw, and returns the end of those. They are first sorted by how
// they are to be queued, which cannot be predicted.
static const deferred *shade_visible(tile *work, const deferred *first, const deferred *end) {
    const draw *shaded = work->slot_draws[first->slot];
    const output_plan *plan = shaded->plan;
    if (shaded != work->shaded)
        begin_shading(work, shaded);
    uint64_t some = 0, many = 0, whole = 0;
    uint32_t count = 0;
    for (uint32_t most = (uint32_t)MIN(end - first, 64), few = (uint32_t)plan->few_pixels;
         count < most && work->slot_draws[first[count].slot] == shaded; count++) {
        const deferred *next = &first[count];
        if (UNLIKELY(plan->is_coarse) && next->pixels &&
            raster_queue_coarse(work, next->slot, next->block, next->pixels, NULL))
            continue;
        uint32_t pixels = (uint32_t)__builtin_popcountll(next->pixels);
        some |= (uint64_t)(pixels > 0) << count;
        many |= (uint64_t)(pixels > few) << count;
        whole |= (uint64_t)(pixels / BATCH_LANES) << count;
    }
    for (uint64_t left = whole; left;) {
        const deferred *next = &first[take_lowest(&left)];
        shade_block(work, next->slot, next->block, NULL);
    }
    for (uint64_t left = many & ~whole; left;) {
        const deferred *next = &first[take_lowest(&left)];
        add_quads(work, next->slot, next->block, next->pixels);
        if (work->quads.count >= WAITING_BATCHES * BATCH_QUADS)
            shade_quads(work, false);
    }
    for (uint64_t left = some & ~many; left;) {
        const deferred *next = &first[take_lowest(&left)];
        add_pixels(work, next->slot, next->block, next->pixels);
        if (work->pixels.count >= WAITING_BATCHES * BATCH_LANES)
            shade_pixels(work, false);
    }
    return first + count;
}

void raster_shade_deferred(tile *work) {
    if (!work->deferred_count)
        return;
    remove_hidden(work);
    for (const deferred *next = work->waiting, *end = next + work->deferred_count; next < end;)
        next = next->pixels ? shade_visible(work, next, end) : next + 1;
    raster_empty_queues(work);
    work->deferred_count = 0;
}
