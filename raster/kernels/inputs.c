// Interpolation: fills the input registers of the pixel shader, and only those that it reads.
//
// Each loop is built three times: for a batch of one primitive, of one in each quad, and of one in
// each lane. They differ only in how they load a row, so they give the same bits.
#include "raster/kernels/rows.h"

#include <math.h>

// The weights of corners 1 and 2, by interpolation mode.
typedef struct weights {
    lanes of[NO_PERSPECTIVE + 1][2];
} weights;

static const raster_pipeline *pipeline_of(const tile *work, const batch *fragments) {
    return work->slot_draws[fragments->slot]->pipeline;
}

// Places

// Returns the batch's own `at`, or `moved`.
static const lanes *at_sample(const tile *work, const batch *fragments, uint32_t sample,
                              lanes moved[2]) {
    if (sample == ALL_SAMPLES || work->current->samples == 1)
        return fragments->at;
    for (int axis = 0; axis < 2; axis++) {
        int32_t offset = work->current->sample_offsets[sample][axis] - PIXEL_CENTER;
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(&moved[axis])[v] = VI32(&fragments->at[axis])[v] + offset;
    }
    return moved;
}

static const lanes *at_centroid(const tile *work, const batch *fragments, lanes moved[2]) {
    const pass *current = work->current;
    if (fragments->rates)
        return raster_coarse_centroids(work, fragments, moved);
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        uint32_t covered = fragments->samples->u32[lane] >> COVERED_SHIFT;
        bool is_partial = covered != 0 && covered != (1u << current->samples) - 1;
        for (int axis = 0; axis < 2; axis++)
            moved[axis].i32[lane] =
                fragments->at[axis].i32[lane] +
                (is_partial ? current->sample_offsets[__builtin_ctz(covered)][axis] - PIXEL_CENTER
                            : 0);
    }
    return moved;
}

// Planes

// Loads the first row of the planes, and gives the offsets from corner 0.
ALWAYS_INLINE void find_offsets(spread sharing, const row_sources *rows, const lanes at[2], int v,
                                vf32 row[ROW_WORDS], vf32 offset[2]) {
    load_row(sharing, rows, v, PLANES, B1_ROW, row);
    offset[0] = vf32_from_i32(VI32(&at[0])[v] + (vi32)row[0]);
    offset[1] = vf32_from_i32(VI32(&at[1])[v] + (vi32)row[1]);
}

// Gives the weights by interpolation mode, and returns Q.
ALWAYS_INLINE vf32 weigh_vector(spread sharing, const row_sources *rows, const lanes at[2], int v,
                                vf32 by[NO_PERSPECTIVE + 1][2]) {
    const vf32 zero = {0};
    vf32 first[ROW_WORDS], second[ROW_WORDS], qs[ROW_WORDS], offset[2];
    find_offsets(sharing, rows, at, v, first, offset);
    load_row(sharing, rows, v, PLANES, B2_ROW, second);
    load_row(sharing, rows, v, PLANES, Q_ROW, qs);
    by[NO_PERSPECTIVE][0] = plane_at(zero, first[2], first[3], offset);
    by[NO_PERSPECTIVE][1] = plane_at(zero, second[0], second[1], offset);
    vf32 q = plane_at(qs[0], second[2], second[3], offset), w = 1 / q;
    UNROLLED
    for (int i = 0; i < 2; i++)
        by[PERSPECTIVE][i] = vf32_mul(vf32_mul(by[NO_PERSPECTIVE][i], qs[1 + i]), w);
    return q;
}

// `linear` says whether NO_PERSPECTIVE weights are wanted. `q` may be NULL.
ALWAYS_INLINE void weigh_triangles(spread sharing, const row_sources *rows, const lanes at[2],
                                   bool linear, weights *found, lanes *q) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 by[NO_PERSPECTIVE + 1][2], here = weigh_vector(sharing, rows, at, v, by);
        UNROLLED
        for (int i = 0; i < 2; i++) {
            VF32(&found->of[PERSPECTIVE][i])[v] = by[PERSPECTIVE][i];
            if (linear)
                VF32(&found->of[NO_PERSPECTIVE][i])[v] = by[NO_PERSPECTIVE][i];
        }
        if (q)
            VF32(q)[v] = vf32_canonical(here);
    }
}

static void weigh_lines(const raster_pipeline *pipeline, const batch *fragments, const lanes at[2],
                        weights *found, lanes *q) {
    *found = (weights){0};
    raster_weigh_lines(pipeline, fragments, at, &found->of[NO_PERSPECTIVE][0]);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 qs[ROW_WORDS], b1 = VF32(&found->of[NO_PERSPECTIVE][0])[v];
        load_row(fragments->sharing, fragments->rows, v, PLANES, Q_ROW, qs);
        vf32 here = qs[0] + vf32_mul(b1, qs[1] - qs[0]);
        VF32(&found->of[PERSPECTIVE][0])[v] = vf32_mul(vf32_mul(b1, qs[1]), 1 / here);
        if (q)
            VF32(q)[v] = vf32_canonical(here);
    }
}

static void weigh(const raster_pipeline *pipeline, const batch *fragments, const lanes at[2],
                  weights *found, lanes *q) {
    bool linear = pipeline->layout.has_linear;
    if (pipeline->drawn == SHAPE_LINE)
        weigh_lines(pipeline, fragments, at, found, q);
    else
        WITH_CONSTANT_SPREAD(sharing, fragments->sharing,
                             weigh_triangles(sharing, fragments->rows, at, linear, found, q))
}

ALWAYS_INLINE void depth_of_planes(spread sharing, const row_sources *rows, const lanes at[2],
                                   lanes *depth) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 row[ROW_WORDS], offset[2];
        find_offsets(sharing, rows, at, v, row, offset);
        load_row(sharing, rows, v, PLANES, Z_ROW, row);
        VF32(depth)[v] = vf32_canonical(plane_at(row[0], row[1], row[2], offset) + row[3]);
    }
}

void raster_depth_at(const tile *work, const batch *fragments, uint32_t sample, lanes *depth) {
    lanes moved[2];
    const lanes *at = at_sample(work, fragments, sample, moved);
    if (pipeline_of(work, fragments)->drawn != SHAPE_LINE) {
        WITH_CONSTANT_SPREAD(sharing, fragments->sharing,
                             depth_of_planes(sharing, fragments->rows, at, depth))
        return;
    }
    raster_weigh_lines(pipeline_of(work, fragments), fragments, at, depth);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 row[ROW_WORDS];
        load_row(fragments->sharing, fragments->rows, v, PLANES, Z_ROW, row);
        VF32(depth)[v] = vf32_canonical(row[0] + vf32_mul(VF32(depth)[v], row[1]) + row[3]);
    }
}

// Varyings

ALWAYS_INLINE vf32 interpolated(vf32 base, vf32 step1, vf32 step2, vf32 by1, vf32 by2) {
    return base + vf32_mul(by1, step1) + vf32_mul(by2, step2);
}

// NaNs are rare, so the loops only add their results up, and come here if the sum is one.
static void make_canonical(lanes *values) {
    for (int v = 0; v < BATCH_VECTORS; v++)
        VF32(values)[v] = vf32_canonical(VF32(values)[v]);
}

// Loads the row of corner 0, and the steps from it to the others. A quad's are found in one vector.
ALWAYS_INLINE void load_steps(spread sharing, const row_sources *rows, int v, uint32_t place,
                              vf32 words[SHAPE_TRIANGLE][ROW_WORDS]) {
    vf32 first = {0};
    UNROLLED
    for (int i = 0; i < SHAPE_TRIANGLE; i++) {
        if (sharing == SPREAD_QUAD) {
            vf32 row = (vf32)gather_rows(rows + v * VECTOR_QUADS, 1, i, place);
            spread_row(i ? row - first : (first = row), words[i]);
            continue;
        }
        load_row(sharing, rows, v, i, place, words[i]);
        UNROLLED
        for (int c = 0; c < ROW_WORDS; c++)
            if (i)
                words[i][c] -= words[0][c];
    }
}

ALWAYS_INLINE void interpolate_row(spread sharing, const row_sources *rows, uint32_t place,
                                   const lanes by[2], uint32_t count,
                                   lanes *const targets[ROW_WORDS]) {
    vf32 sum = {0}, *const to[] = {VF32(targets[0]), VF32(targets[1]), VF32(targets[2]),
                                   VF32(targets[3])};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        const vf32 by1 = VF32(&by[0])[v], by2 = VF32(&by[1])[v];
        vf32 corners[SHAPE_TRIANGLE][ROW_WORDS];
        load_steps(sharing, rows, v, place, corners);
        UNROLLED
        for (uint32_t c = 0; c < ROW_WORDS; c++)
            if (c < count)
                sum += to[c][v] =
                    interpolated(corners[0][c], corners[1][c], corners[2][c], by1, by2);
    }
    for (uint32_t c = 0; mask_bits(vf32_is_nan(sum)) && c < count; c++)
        make_canonical(targets[c]);
}

static void interpolate(const batch *fragments, uint32_t place, const lanes by[2], uint32_t count,
                        lanes *const targets[ROW_WORDS]) {
    WITH_CONSTANT_SPREAD(sharing, fragments->sharing,
                         interpolate_row(sharing, fragments->rows, place, by, count, targets))
}

// Targets may be NULL.
static void copy_row(const batch *fragments, int source, uint32_t place,
                     lanes *const targets[ROW_WORDS]) {
    WITH_CONSTANT_SPREAD(
        sharing, fragments->sharing, for (int v = 0; v < BATCH_VECTORS; v++) {
            vf32 words[ROW_WORDS];
            load_row(sharing, fragments->rows, v, source, place, words);
            UNROLLED
            for (int c = 0; c < ROW_WORDS; c++)
                if (targets[c])
                    VF32(targets[c])[v] = words[c];
        })
}

uint64_t raster_unclipped(const tile *work, const batch *fragments, uint32_t sample) {
    const raster_pipeline *pipeline = pipeline_of(work, fragments);
    lanes moved[2], distances[ROW_WORDS];
    weights found;
    const lanes *at = at_sample(work, fragments, sample, moved);
    uint64_t inside =
        pipeline->plan.trims_lines ? raster_on_line(pipeline, fragments, at) : UINT64_MAX;
    if (inside && pipeline->layout.clip_count)
        weigh(pipeline, fragments, at, &found, NULL);
    for (uint32_t first = 0; inside && first < pipeline->layout.clip_count; first += ROW_WORDS) {
        uint32_t count = MIN(pipeline->layout.clip_count - first, ROW_WORDS);
        interpolate(fragments, pipeline->layout.clip_distances + 4 * first, found.of[PERSPECTIVE],
                    count, (lanes *[]){distances, distances + 1, distances + 2, distances + 3});
        for (uint32_t c = 0; c < count; c++)
            for (int v = 0; v < BATCH_VECTORS; v++)
                inside &= ~in_batch(mask_bits(~(VF32(&distances[c])[v] >= 0)), v);
    }
    return inside;
}

uint64_t raster_unclipped_in_block(const tile *work, uint32_t slot, uint32_t block, uint32_t sample,
                                   uint64_t pixels) {
    const vertex_layout *layout = &work->slot_draws[slot]->pipeline->layout;
    const row_sources *rows = &work->slot_rows[slot];
    const float *distances[SHAPE_TRIANGLE];
    for (int corner = 0; corner < SHAPE_TRIANGLE; corner++)
        distances[corner] = (const float *)(rows->of[corner] + layout->clip_distances);
    for (uint64_t left = pixels; left;) {
        int v = __builtin_ctzll(left) / VECTOR_LANES;
        left &= ~vector_lanes(v);
        lanes at[2];
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            int32_t offset = work->current->samples > 1
                                 ? work->current->sample_offsets[sample][axis] - PIXEL_CENTER
                                 : 0;
            *VI32(&at[axis]) =
                (lane_places(v, axis) + block_corner(block, axis)) * SUBPIXELS + offset;
        }
        vf32 by[NO_PERSPECTIVE + 1][2];
        weigh_vector(SPREAD_BATCH, rows, at, 0, by);
        for (uint32_t i = 0; i < layout->clip_count; i++) {
            vf32 base = vf32_splat(distances[0][i]);
            vf32 distance = interpolated(base, distances[1][i] - base, distances[2][i] - base,
                                         by[PERSPECTIVE][0], by[PERSPECTIVE][1]);
            pixels &= ~in_batch(mask_bits(~(distance >= 0)), v);
        }
    }
    return pixels;
}

static void fill_varyings(const tile *work, const batch *fragments, uint32_t sample) {
    const raster_pipeline *pipeline = work->shaded->pipeline;
    lanes moved[2], *q = work->shader->ports[IN_FRAG_COORD + 3];
    weights found[AT_CORNER];
    // Without several samples, all the points are one.
    bool all_at_sample = (work->current->samples == 1 && !fragments->rates) ||
                         pipeline->state->multisample.sample_shading;
    uint32_t weighed = 0;
    if (q) {
        weigh(pipeline, fragments, at_sample(work, fragments, sample, moved), &found[AT_SAMPLE], q);
        weighed = 1 << AT_SAMPLE;
    }
    for (uint32_t i = 0; i < pipeline->layout.varying_count; i++) {
        const varying_row *row = &pipeline->layout.varyings[i];
        lanes *targets[ROW_WORDS];
        UNROLLED
        for (uint32_t c = 0; c < ROW_WORDS; c++)
            targets[c] =
                c < row->count ? (lanes *)(work->shader->registers + row->registers[c]) : NULL;
        if (row->point >= AT_CORNER) {
            copy_row(fragments, (int)pipeline_flat_corner(pipeline, row), varying_place(i),
                     targets);
            continue;
        }
        bool is_sample = all_at_sample || (row->point == AT_CENTROID && sample != ALL_SAMPLES);
        sample_point point = is_sample ? AT_SAMPLE : row->point;
        if (!(weighed >> point & 1)) {
            const lanes *at =
                point == AT_CENTROID
                    ? at_centroid(work, fragments, moved)
                    : at_sample(work, fragments, point == AT_SAMPLE ? sample : ALL_SAMPLES, moved);
            weigh(pipeline, fragments, at, &found[point], NULL);
            weighed |= 1u << point;
        }
        interpolate(fragments, varying_place(i), found[point].of[row->mode], row->count, targets);
    }
}

// A large triangle fills batch after batch, so what they have in common is done once.

// Affine weights are far below 2^63, so they cannot make such an input overflow. Nor can its first
// sum be -0, which would let the sign of a weight of zero show.
static bool is_moderate(const plane_equation *input) {
    return (float_bits(input->base) == 0 || fabsf(input->base) > 0x1p-60f) &&
           fabsf(input->base) + fabsf(input->steps[0]) + fabsf(input->steps[1]) < 0x1p60f;
}

// The inputs of a rectangle's triangles mostly change either across or down.
static bool make_upright(plane_equation *input, const planes *plane) {
    input->weight = input->steps[0] == 0;
    const float *gradient = input->weight ? plane->b2_by : plane->b1_by;
    input->axis = gradient[0] == 0;
    return input->steps[!input->weight] == 0 && gradient[!input->axis] == 0;
}

static void cache_interpolants(tile *work, const row_sources *rows) {
    const vertex_layout *layout = &work->shaded->pipeline->layout;
    const float *qs = ((const planes *)rows->of[PLANES])->q;
    interpolant_cache *made = &work->interpolants;
    made->rows = rows;
    const bool is_affine = qs[0] == 1 && qs[1] == 1 && qs[2] == 1;
    made->is_plain = is_affine;
    made->count = 0;
    for (uint32_t i = 0; i < layout->varying_count; i++) {
        const varying_row *row = &layout->varyings[i];
        for (uint32_t c = 0; c < row->count; c++) {
            float at[SHAPE_TRIANGLE];
            for (int corner = 0; corner < SHAPE_TRIANGLE; corner++)
                at[corner] = ((const float *)(rows->of[corner] + varying_place(i)))[c];
            plane_equation input = {stage_machine_register(work->shader, row->registers[c]),
                                    at[0],
                                    {at[1] - at[0], at[2] - at[0]}};
            // Affine weights are finite, and adding zeros could change only a zero.
            if (row->point >= AT_CORNER)
                batch_fill(input.target,
                           float_bits(at[pipeline_flat_corner(work->shaded->pipeline, row)]));
            else if (is_affine && input.steps[0] == 0 && input.steps[1] == 0 && input.base != 0)
                batch_fill(input.target, float_bits(input.base));
            else
                made->equations[made->count++] = input;
        }
    }
    for (uint32_t i = 0; i < made->count; i++)
        made->is_plain &= is_moderate(&made->equations[i]);
    made->is_upright = made->is_plain;
    for (uint32_t i = 0; made->is_upright && i < made->count; i++)
        made->is_upright = make_upright(&made->equations[i], (const planes *)rows->of[PLANES]);
}

// The first vector of a block whose pixels have the same places along the axis.
ALWAYS_INLINE int vector_alike(int v, int axis) {
    return (v * VECTOR_LANES & LANE_X_BITS << axis) / VECTOR_LANES;
}

ALWAYS_INLINE void evaluate_upright(plane_equation input, const planes *plane, const lanes at[2],
                                    int axis) {
    const vf32 gradient = vf32_splat((input.weight ? plane->b2_by : plane->b1_by)[axis]),
               step = vf32_splat(input.weight ? input.steps[1] : input.steps[0]);
    vf32 values[BATCH_VECTORS];
    ACROSS_BATCH (v) {
        vf32 offset = vf32_from_i32(VI32(&at[axis])[vector_alike(v, axis)] + plane->center[axis]);
        values[v] = input.base + vf32_mul(vf32_mul(gradient, offset), step);
    }
    ACROSS_BATCH (v)
        VF32(input.target)[v] = values[v];
}

// Gives a plain cache's weights, in which the sign of a zero does not matter. In a block, the
// vectors of a row or a column share their products.
ALWAYS_INLINE void weigh_plainly(const planes *plane, const batch *fragments, bool is_block, int v,
                                 vf32 by[2]) {
    vf32 offset[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        int alike = is_block ? vector_alike(v, axis) : v;
        offset[axis] = vf32_from_i32(VI32(&fragments->at[axis])[alike] + plane->center[axis]);
    }
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const float *gradient = i ? plane->b2_by : plane->b1_by;
        by[i] = vf32_mul(vf32_splat(gradient[0]), offset[0]) +
                vf32_mul(vf32_splat(gradient[1]), offset[1]);
    }
}

ALWAYS_INLINE void evaluate_cached(const interpolant_cache *cache, const batch *fragments,
                                   bool is_plain, bool is_block) {
    // As many vectors at a time as can keep their weights in registers.
    enum { RUN = 4 };
    vf32 sums[RUN] = {0};
    UNROLLED
    for (int first = 0; first < BATCH_VECTORS; first += RUN) {
        vf32 by[RUN][NO_PERSPECTIVE + 1][2];
        UNROLLED
        for (int v = 0; v < RUN; v++)
            if (is_plain)
                weigh_plainly((const planes *)cache->rows->of[PLANES], fragments, is_block,
                              first + v, by[v][PERSPECTIVE]);
            else
                weigh_vector(SPREAD_BATCH, cache->rows, fragments->at, first + v, by[v]);
        for (const plane_equation *next = cache->equations, *end = next + cache->count; next < end;
             next++) {
            const plane_equation input = *next;
            UNROLLED
            for (int v = 0; v < RUN; v++)
                sums[v] += VF32(input.target)[first + v] = interpolated(
                    vf32_splat(input.base), vf32_splat(input.steps[0]), vf32_splat(input.steps[1]),
                    by[v][PERSPECTIVE][0], by[v][PERSPECTIVE][1]);
        }
    }
    if (!is_plain && UNLIKELY(mask_bits(vf32_is_nan(sums[0] + sums[1] + (sums[2] + sums[3])))))
        for (uint32_t i = 0; i < cache->count; i++)
            make_canonical(cache->equations[i].target);
}

static void evaluate_inputs(const interpolant_cache *cache, const batch *fragments) {
    if (!cache->is_plain)
        evaluate_cached(cache, fragments, false, false);
    else if (fragments->form == FORM_BLOCK)
        evaluate_cached(cache, fragments, true, true);
    else
        evaluate_cached(cache, fragments, true, false);
}

static void fill_from_cache(tile *work, const batch *fragments) {
    const interpolant_cache *cache = &work->interpolants;
    if (cache->rows != fragments->rows)
        cache_interpolants(work, fragments->rows);
    if (cache->is_upright && fragments->form == FORM_BLOCK) {
        const planes *plane = (const planes *)cache->rows->of[PLANES];
        for (const plane_equation *next = cache->equations, *end = next + cache->count; next < end;
             next++)
            if (next->axis)
                evaluate_upright(*next, plane, fragments->at, 1);
            else
                evaluate_upright(*next, plane, fragments->at, 0);
    } else if (cache->count) {
        evaluate_inputs(cache, fragments);
    }
}

// Built-ins

static void fill_planes(const batch *fragments, lanes *const ports[PLANE_Q2 + 1]) {
    copy_row(fragments, PLANES, B1_ROW, &ports[PLANE_CENTER_DX]);
    copy_row(fragments, PLANES, B2_ROW, &ports[PLANE_B2_BY_X]);
    copy_row(fragments, PLANES, Q_ROW,
             (lanes *[]){ports[PLANE_Q0], ports[PLANE_Q1], ports[PLANE_Q2], NULL});
    for (int word = 0; word <= PLANE_Q2; word++) {
        for (int v = 0; ports[word] && v < BATCH_VECTORS; v++) {
            vf32 *value = &VF32(ports[word])[v];
            *value = word <= PLANE_CENTER_DY
                         ? vf32_from_i32((vi32)*value + VI32(&fragments->at[word])[v])
                         : vf32_canonical(*value);
        }
    }
}

static void fill_point_coord(const tile *work, const batch *fragments, int axis, lanes *target) {
    const raster_pipeline *pipeline = work->shaded->pipeline;
    if (pipeline->drawn != SHAPE_POINT)
        batch_fill(target, 0);
    for (uint32_t lane = 0; pipeline->drawn == SHAPE_POINT && lane < BATCH_LANES; lane++) {
        const char *vertex = fragments->rows[group_of_lane(fragments, lane)].of[0];
        int32_t offset =
            fragments->at[axis].i32[lane] + planes_of_lane(fragments, lane)->center[axis];
        target->f32[lane] =
            0.5f + (float)offset / SUBPIXELS / outline_point_size(&pipeline->layout, vertex);
    }
}

static void fill_first_pixel(const tile *work, const batch *fragments, int axis, vi32 *target) {
    ACROSS_BATCH (v)
        target[v] = first_pixel(work, fragments, v, axis);
}

static void fill_primitive_id(const tile *work, const batch *fragments, lanes *target) {
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        size_t slot = (size_t)(planes_of_lane(fragments, lane) - work->slot_planes);
        target->u32[lane] = work->slot_ids[slot] & ~FACES_BACK;
    }
}

static void fill_sample_mask(const tile *work, const batch *fragments, uint32_t sample,
                             vu32 *target) {
    const stage *shader = &work->shaded->pipeline->shaders->stages[SHALE_STAGE_FRAGMENT];
    uint32_t shift = shader->info->facts.post_depth_coverage ? 0 : COVERED_SHIFT;
    uint32_t wanted = sample == ALL_SAMPLES ? (1u << COVERED_SHIFT) - 1 : 1u << sample;
    for (int v = 0; v < BATCH_VECTORS; v++)
        target[v] = fragments->samples ? VU32(fragments->samples)[v] >> shift & wanted
                                       : (vu32)vector_mask(fragments->alive, v) & 1;
}

static void fill_sample_inputs(const tile *work, const batch *fragments, uint32_t sample) {
    lanes *const *ports = work->shader->ports;
    const pass *current = work->current;
    uint32_t shaded = sample % ALL_SAMPLES;
    if (ports[IN_SAMPLE_ID])
        batch_fill(ports[IN_SAMPLE_ID], shaded);
    for (int axis = 0; axis < 2; axis++)
        if (ports[IN_SAMPLE_POSITION + axis])
            batch_fill(ports[IN_SAMPLE_POSITION + axis],
                       float_bits((float)current->sample_offsets[shaded][axis] / SUBPIXELS));
    if (ports[IN_SAMPLE_MASK])
        fill_sample_mask(work, fragments, sample, VU32(ports[IN_SAMPLE_MASK]));
    for (uint32_t word = 0; word < SHALE_MAX_SAMPLES / 4; word++) {
        if (!ports[IN_SAMPLE_POSITIONS + word])
            continue;
        uint32_t packed = 0;
        for (uint32_t byte = 0; byte < 4; byte++) {
            const int32_t *offset = current->sample_offsets[(4 * word + byte) % current->samples];
            packed |= (uint32_t)(offset[0] / 16 + offset[1]) << 8 * byte;
        }
        batch_fill(ports[IN_SAMPLE_POSITIONS + word], packed);
    }
}

static void fill_rare_inputs(const tile *work, const batch *fragments, uint32_t sample) {
    lanes *const *ports = work->shader->ports;
    if (ports[IN_FRONT_FACING])
        copy_row(fragments, PLANES, Q_ROW, (lanes *[]){NULL, NULL, NULL, ports[IN_FRONT_FACING]});
    if (ports[IN_PRIMITIVE_ID])
        fill_primitive_id(work, fragments, ports[IN_PRIMITIVE_ID]);
    for (int axis = 0; axis < 2; axis++)
        if (ports[IN_POINT_COORD + axis])
            fill_point_coord(work, fragments, axis, ports[IN_POINT_COORD + axis]);
    if (ports[IN_LAYER])
        batch_fill(ports[IN_LAYER], work->layer);
    for (fixed_port word = IN_FIRST_PIXEL; word <= IN_PIXEL_LAST; word++)
        if (ports[word])
            fill_first_pixel(work, fragments, (word - IN_FIRST_PIXEL) % 2, VI32(ports[word]));
    if (fragments->rates && work->shaded->desc.arguments.debug.bytes)
        raster_name_focus(work, fragments, &ports[IN_PIXEL]);
    if (ports[IN_SHADING_RATE])
        *ports[IN_SHADING_RATE] = fragments->rates ? *fragments->rates : (lanes){0};
    if (ports[IN_FULLY_COVERED])
        batch_from_bits(ports[IN_FULLY_COVERED], raster_fully_covered(work, fragments));
    if (work->shaded->plan->reads_planes)
        fill_planes(fragments, &ports[IN_PLANES]);
    fill_sample_inputs(work, fragments, sample);
}

void raster_fill_inputs(tile *work, const batch *fragments, uint32_t sample) {
    lanes *const *ports = work->shader->ports;
    for (int axis = 0; axis < 2; axis++) {
        vf32 *to = VF32(ports[IN_FRAG_COORD + axis]);
        if (!to)
            continue;
        int32_t first =
            work->origin[axis] * SUBPIXELS +
            (sample == ALL_SAMPLES ? PIXEL_CENTER : work->current->sample_offsets[sample][axis]);
        ACROSS_BATCH (v)
            to[v] = vf32_from_i32(VI32(&fragments->at[axis])[v] + first) * (1.0f / SUBPIXELS);
    }
    if (ports[IN_FRAG_COORD + 2])
        raster_depth_at(work, fragments, sample, ports[IN_FRAG_COORD + 2]);
    if (work->shaded->plan->caches_interpolants && fragments->sharing == SPREAD_BATCH) {
        fill_from_cache(work, fragments);
    } else {
        work->interpolants.rows = NULL;
        fill_varyings(work, fragments, sample);
    }
    if (work->shaded->plan->has_rare_inputs)
        fill_rare_inputs(work, fragments, sample);
}
