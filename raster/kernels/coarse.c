// Coarse shading: one lane of the pixel shader serves a fragment of up to 4 x 4 pixels.
//
// Coverage and the early tests are done for each pixel, as ever. Quads of fragments never cross a
// block, and wait here until they fill a batch. The shader's outputs are then spread over one block
// after another, each of which goes through the late tests and the merge as an ordinary batch.
#include "raster/kernels/rows.h"

// The bits of a lane's number that tell apart the pixels of an aligned rectangle, by the logarithms
// of its sides.
static uint32_t inner_bits(uint32_t across, uint32_t down) {
    static const uint8_t of_x[BLOCK_BITS + 1] = {0, 1, 5, 21};
    return of_x[across] | (uint32_t)of_x[down] << 1;
}

static uint32_t bits_in_fragment(uint32_t rate) {
    return inner_bits(RATE_BITS(rate, 0), RATE_BITS(rate, 1));
}

static uint32_t bits_in_quad(uint32_t rate) {
    return inner_bits(RATE_BITS(rate, 0) + 1, RATE_BITS(rate, 1) + 1);
}

// The first pixel of each such rectangle that has any of `pixels`.
static uint64_t first_pixels(uint64_t pixels, uint64_t inner) {
    static const uint64_t without_bit[] = {0x5555555555555555, 0x3333333333333333,
                                           0x0F0F0F0F0F0F0F0F, 0x00FF00FF00FF00FF,
                                           0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};
    while (inner) {
        uint32_t bit = take_lowest(&inner);
        pixels = (pixels | pixels >> (1 << bit)) & without_bit[bit];
    }
    return pixels;
}

static uint64_t whole_rectangles(uint64_t firsts, uint64_t inner) {
    while (inner)
        firsts |= firsts << (1 << take_lowest(&inner));
    return firsts;
}

static uint32_t rate_of_block(const tile *work, uint32_t slot, uint32_t block) {
    const raster_pipeline *pipeline = work->slot_draws[slot]->pipeline;
    const char *provoking = work->slot_rows[slot].of[pipeline->provoking];
    uint32_t place = pipeline->layout.shading_rate;
    uint32_t of_attachment = rate_in_attachment(
        &work->current->rates, (uint32_t)(work->origin[0] + block_corner(block, 0)),
        (uint32_t)(work->origin[1] + block_corner(block, 1)), work->layer);
    uint32_t rate = rate_combine(pipeline->state->coarse,
                                 place ? *(const uint32_t *)(provoking + place) : 0, of_attachment);
    return rate_for_samples(rate, work->current->samples);
}

uint32_t raster_count_fragments(const tile *work, uint32_t slot, uint32_t block, uint64_t pixels) {
    uint32_t inner = bits_in_fragment(rate_of_block(work, slot, block));
    return (uint32_t)__builtin_popcountll(first_pixels(pixels, inner));
}

// Coverage masks

// Where the samples of each pixel of vector `v` start in its fragment's mask. Vulkan puts the last
// pixel first.
ALWAYS_INLINE vi32 coverage_index(uint32_t rate, uint32_t samples, int v) {
    int32_t width = 1 << RATE_BITS(rate, 0), height = 1 << RATE_BITS(rate, 1);
    return ((~lane_places(v, 0) & (width - 1)) + (~lane_places(v, 1) & (height - 1)) * width) *
           (int32_t)samples;
}

// Leaves each fragment's mask in the lane of its first pixel.
static void gather_samples(const tile *work, uint32_t rate, const lanes *samples, lanes masks[2]) {
    vu32 *gathered = VU32(masks);
    for (int v = 0; v < BATCH_VECTORS; v++)
        gathered[v] = VU32(samples)[v] << (vu32)coverage_index(rate, work->current->samples, v);
    batch_fill(&masks[1], 0);
    for (uint64_t inner = bits_in_fragment(rate); inner;) {
        const uint32_t *partners = masks->u32 + (1 << take_lowest(&inner));
        for (int v = 0; v < BATCH_VECTORS; v++)
            gathered[v] |= vu32_load(partners + v * VECTOR_LANES);
    }
}

const lanes *raster_coarse_centroids(const tile *work, const batch *fragments, lanes moved[2]) {
    const pass *current = work->current;
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        uint32_t rate = fragments->rates->u32[lane],
                 covered = fragments->samples->u32[lane] >> COVERED_SHIFT;
        const uint32_t size[] = {1u << RATE_BITS(rate, 0), 1u << RATE_BITS(rate, 1)};
        for (int axis = 0; axis < 2; axis++)
            moved[axis].i32[lane] = fragments->at[axis].i32[lane];
        if (covered == 0 || covered == (1u << size[0] * size[1] * current->samples) - 1)
            continue;
        uint32_t from_last = (31 - (uint32_t)__builtin_clz(covered)) / current->samples;
        const int32_t *offset =
            current->sample_offsets[__builtin_ctz(covered >> from_last * current->samples)];
        const uint32_t pixels_back[] = {from_last % size[0], from_last / size[0]};
        for (int axis = 0; axis < 2; axis++)
            moved[axis].i32[lane] += (int32_t)size[axis] * PIXEL_CENTER -
                                     (int32_t)(pixels_back[axis] + 1) * SUBPIXELS + offset[axis];
    }
    return moved;
}

// From fragments back to pixels

// The pixels of one vector have their fragments among VECTOR_LANES neighbouring lanes.
typedef struct lane_map {
    uint32_t rate;
    uint64_t quads;                  // with the rate, what it was made for
    uint32_t windows[BATCH_VECTORS]; // the first of those lanes, from the piece's first
    lanes sources;                   // from the window
} lane_map;

static void map_lanes(lane_map *map, const coarse_piece *piece) {
    if (map->quads == piece->quads && map->rate == piece->rate)
        return;
    map->quads = piece->quads;
    map->rate = piece->rate;
    uint32_t outer = ~bits_in_quad(piece->rate);
    for (uint32_t quad = 0; quad < BATCH_QUADS; quad++) {
        uint64_t earlier = piece->quads & (((uint64_t)1 << (quad * QUAD_LANES & outer)) - 1);
        uint32_t lane = (uint32_t)__builtin_popcountll(earlier) * QUAD_LANES;
        if (quad % VECTOR_QUADS == 0)
            map->windows[quad / VECTOR_QUADS] = lane;
        ((lane_group *)&map->sources)[quad] =
            (lane_group){0} + (lane - map->windows[quad / VECTOR_QUADS]);
    }
    vi32 *sources = VI32(&map->sources);
    ACROSS_BATCH (v)
        sources[v] += (lane_places(v, 0) >> (int32_t)RATE_BITS(piece->rate, 0) & 1) +
                      (lane_places(v, 1) >> (int32_t)RATE_BITS(piece->rate, 1) & 1) * 2;
}

// Only the low bits of each source count.
ALWAYS_INLINE vu32 pick_lanes(const uint32_t *window, vu32 sources) {
#if VECTOR_LANES == 16
    return (vu32)_mm512_permutexvar_epi32((x86_int)sources, (x86_int)vu32_load(window));
#elif VECTOR_LANES == 8
    return (vu32)_mm256_permutevar8x32_epi32((x86_int)vu32_load(window), (x86_int)sources);
#else
    sources %= VECTOR_LANES;
    return (vu32){window[sources[0]], window[sources[1]], window[sources[2]], window[sources[3]]};
#endif
}

enum { OUTPUT_PORTS = OUT_DISCARDED + 1 - OUT_FRAG_DEPTH };

// The shader's outputs, and where they are in the machine that stands in for it.
typedef struct output_list {
    uint32_t count;
    struct {
        const lanes *from;
        lanes *to;
    } items[(SECOND_SOURCE + 1) * TEXEL_CHANNELS + OUTPUT_PORTS];
    lanes ports[OUTPUT_PORTS];
} output_list;

static void add_output(output_list *outputs, const lanes *from, lanes *to) {
    outputs->items[outputs->count].from = from;
    outputs->items[outputs->count++].to = to;
}

// Colours keep their offsets, which the merge goes by. Ports may share a register with one.
static void make_stand_in(tile *work, stage_machine *stand_in, output_list *outputs) {
    const stage_machine *shader = work->shader;
    const linked_shaders *shaders = work->shaded->pipeline->shaders;
    int32_t last = 0;
    for (int target = 0; target <= SECOND_SOURCE; target++)
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            last = MAX(last, shaders->colors[target][c]);
    stand_in->registers =
        scratch_reserve(work->self, &work->self->spread_outputs, (size_t)last + sizeof(lanes));
    outputs->count = 0;
    for (int target = 0; target <= SECOND_SOURCE; target++)
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            if (shaders->colors[target][c] != NO_REGISTER)
                add_output(outputs, stage_machine_register(shader, shaders->colors[target][c]),
                           stage_machine_register(stand_in, shaders->colors[target][c]));
    for (int i = 0; i < OUTPUT_PORTS; i++) {
        const lanes *given = shader->ports[OUT_FRAG_DEPTH + i];
        stand_in->ports[OUT_FRAG_DEPTH + i] = given ? &outputs->ports[i] : NULL;
        if (given)
            add_output(outputs, given, &outputs->ports[i]);
    }
}

static void spread_outputs(const output_list *outputs, const lane_map *map, uint32_t first_lane) {
    vu32 sources[BATCH_VECTORS];
    uint32_t windows[BATCH_VECTORS];
    ACROSS_BATCH (v) {
        uint32_t wanted = first_lane + map->windows[v];
        windows[v] = MIN(wanted, BATCH_LANES - VECTOR_LANES);
        sources[v] = VU32(&map->sources)[v] + (wanted - windows[v]);
    }
    for (uint32_t i = 0; i < outputs->count; i++) {
        const uint32_t *from = outputs->items[i].from->u32;
        vu32 *to = VU32(outputs->items[i].to);
        ACROSS_BATCH (v)
            to[v] = pick_lanes(from + windows[v], sources[v]);
    }
}

static void finish_pieces(tile *work) {
    const coarse_queue *queue = &work->coarse;
    stage_machine *shader = work->shader, stand_in;
    output_list outputs;
    make_stand_in(work, &stand_in, &outputs);
    vu32 *mask = VU32(stand_in.ports[OUT_SAMPLE_MASK]);
    lane_map map = {0};
    work->shader = &stand_in;
    raster_begin_merging(work);
    for (const coarse_piece *piece = queue->pieces; piece < queue->pieces + queue->piece_count;
         piece++) {
        map_lanes(&map, piece);
        spread_outputs(&outputs, &map, piece->first_quad * QUAD_LANES);
        for (int v = 0; mask && v < BATCH_VECTORS; v++)
            mask[v] >>= (vu32)coverage_index(piece->rate, work->current->samples, v);
        batch pixels;
        raster_begin_block(work, piece->slot, piece->block, &pixels);
        pixels.alive = piece->pixels;
        pixels.samples = work->current->samples > 1 ? &piece->samples : NULL;
        raster_finish_shading(work, &pixels);
    }
    work->shader = shader;
    raster_begin_merging(work);
}

// The queue

void raster_shade_coarse(tile *work) {
    coarse_queue *queue = &work->coarse;
    for (uint32_t quad = queue->quad_count; quad < BATCH_QUADS; quad++) {
        lanes *padded[] = {&queue->at[0], &queue->at[1], &queue->rates};
        for (size_t i = 0; i < COUNT_OF(padded); i++)
            ((lane_group *)padded[i])[quad] = *(const lane_group *)padded[i];
        ((lane_group *)&queue->samples)[quad] = (lane_group){0};
        queue->rows[quad] = queue->rows[0];
    }
    uint32_t slot = queue->pieces[0].slot;
    // Slots never decrease along the queue.
    bool is_of_one = queue->pieces[queue->piece_count - 1].slot == slot;
    const batch fragments = {
        .at = {queue->at[0], queue->at[1]},
        .alive = queue->alive,
        .samples = work->shaded->plan->needs_coverage ? &queue->samples : NULL,
        .rates = &queue->rates,
        .form = FORM_QUADS,
        .sharing = is_of_one ? SPREAD_BATCH : SPREAD_QUAD,
        .slot = slot,
        .rows = is_of_one ? &work->slot_rows[slot] : queue->rows,
    };
    raster_run_shader(work, &fragments);
    finish_pieces(work);
    queue->quad_count = 0;
}

// Takes quads out of `quads` until the batch has `capacity`. `masks` may be NULL.
static void add_quads(tile *work, coarse_piece *piece, uint64_t *quads, uint32_t capacity,
                      const lanes *masks) {
    coarse_queue *queue = &work->coarse;
    const uint32_t bits[] = {RATE_BITS(piece->rate, 0), RATE_BITS(piece->rate, 1)};
    const lane_group in_quad[] = {{0, 1, 0, 1}, {0, 0, 1, 1}};
    const lane_group steps = in_quad[0] << 2 * bits[0] | in_quad[1] << (2 * bits[1] + 1);
    lane_group middles[2];
    for (int axis = 0; axis < 2; axis++)
        middles[axis] = ((in_quad[axis] * SUBPIXELS + PIXEL_CENTER) << bits[axis]) - PIXEL_CENTER +
                        (uint32_t)block_corner(piece->block, axis) * SUBPIXELS;
    uint64_t fragments = first_pixels(piece->pixels, bits_in_fragment(piece->rate));
    piece->quads = 0;
    for (; *quads && queue->quad_count < capacity; queue->quad_count++) {
        uint32_t first = take_lowest(quads), quad = queue->quad_count;
        piece->quads |= (uint64_t)1 << first;
        ((lane_group *)&queue->at[0])[quad] = middles[0] + LANE_X(first) * SUBPIXELS;
        ((lane_group *)&queue->at[1])[quad] = middles[1] + LANE_Y(first) * SUBPIXELS;
        ((lane_group *)&queue->rates)[quad] = (lane_group){0} + piece->rate;
        queue->rows[quad] = work->slot_rows[piece->slot];
        UNROLLED
        for (uint32_t i = 0; i < QUAD_LANES; i++) {
            queue->alive |= (fragments >> (first + steps[i]) & 1) << (quad * QUAD_LANES + i);
            if (masks)
                queue->samples.u32[quad * QUAD_LANES + i] = masks->u32[first + steps[i]];
        }
    }
    piece->pixels &= whole_rectangles(piece->quads, bits_in_quad(piece->rate));
}

// Single pixels take the usual way, unless that could let them pass coarse ones on the same place.
static bool may_shade_singly(const raster_pipeline *pipeline) {
    return pipeline->plan.method != SHADE_IN_ORDER || !pipeline->layout.shading_rate ||
           pipeline->state->coarse.with_primitive == SHALE_RATE_KEEP;
}

bool raster_queue_coarse(tile *work, uint32_t slot, uint32_t block, uint64_t pixels,
                         const lanes *samples) {
    const output_plan *plan = work->shaded->plan;
    uint32_t rate = rate_of_block(work, slot, block);
    if (rate == 0 && may_shade_singly(work->shaded->pipeline))
        return false;
    coarse_queue *queue = &work->coarse;
    lanes masks[2];
    if (plan->needs_coverage)
        gather_samples(work, rate, samples, masks);
    bool is_in_waves = plan->method == SHADE_IN_WAVES;
    uint32_t capacity =
        is_in_waves ? stage_batch_lanes(work->shader->linked) / QUAD_LANES : BATCH_QUADS;
    uint64_t quads = first_pixels(pixels, bits_in_quad(rate));
    // A whole block is merged much faster in one piece.
    if (pixels == UINT64_MAX && queue->quad_count &&
        queue->quad_count + (uint32_t)__builtin_popcountll(quads) > capacity)
        raster_shade_coarse(work);
    while (quads) {
        if (!queue->quad_count)
            queue->alive = queue->piece_count = 0;
        coarse_piece *piece = &queue->pieces[queue->piece_count++];
        piece->pixels = pixels;
        piece->slot = slot;
        piece->block = block;
        piece->rate = rate;
        piece->first_quad = queue->quad_count;
        add_quads(work, piece, &quads, capacity, plan->needs_coverage ? masks : NULL);
        vu32 *own = VU32(&piece->samples);
        for (int v = 0; samples && v < BATCH_VECTORS; v++)
            own[v] = VU32(samples)[v] & (vu32)vector_mask(piece->pixels, v);
        if (is_in_waves || queue->quad_count == capacity)
            raster_shade_coarse(work);
    }
    return true;
}
