// Interpolation: fills the input registers of the pixel shader, and only those that it reads.
//
// Each loop is built three times: for a batch of one primitive, of one in each quad, and of one in
// each lane. They differ only in how they load a row, so they give the same bits.
#include "raster/kernels/rows.h"
#include "raster/scalar.h"

// The weights of corners 1 and 2, by interpolation mode.
typedef struct weights {
    lanes of[NO_PERSPECTIVE + 1][2];
    bool is_affine; // they are finite, and only the NO_PERSPECTIVE ones are filled in
} weights;

static const raster_pipeline *pipeline_of(const tile *work, const batch *fragments) {
    return work->slot_draws[fragments->slot]->pipeline;
}

static uint32_t group_of_lane(const batch *fragments, uint32_t lane) {
    return fragments->sharing == SPREAD_BATCH  ? 0
           : fragments->sharing == SPREAD_QUAD ? lane / QUAD_LANES
                                               : lane;
}

static const planes *planes_of_lane(const batch *fragments, uint32_t lane) {
    return (const planes *)fragments->rows[group_of_lane(fragments, lane)].of[PLANES];
}

// Places

// Returns the batch's own `at`, or `moved`.
static const lanes *at_sample(const tile *work, const batch *fragments, uint32_t sample,
                              lanes moved[2]) {
    if (sample == ALL_SAMPLES || work->current->samples == 1)
        return fragments->at;
    for (int axis = 0; axis < 2; axis++)
        for (int v = 0; v < BATCH_VECTORS; v++)
            VI32(&moved[axis])
    [v] = VI32(&fragments->at[axis])[v] +
          (work->current->sample_offsets[sample][axis] - PIXEL_CENTER);
    return moved;
}

static const lanes *at_centroid(const tile *work, const batch *fragments, lanes moved[2]) {
    const pass *current = work->current;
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

// `linear` says whether NO_PERSPECTIVE weights are wanted. `q` may be NULL.
ALWAYS_INLINE void weigh_triangles(spread sharing, const row_sources *rows, const lanes at[2],
                                   bool linear, weights *found, lanes *q) {
    const vf32 zero = {0};
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 first[ROW_WORDS], second[ROW_WORDS], qs[ROW_WORDS], offset[2];
        find_offsets(sharing, rows, at, v, first, offset);
        load_row(sharing, rows, v, PLANES, B2_ROW, second);
        load_row(sharing, rows, v, PLANES, Q_ROW, qs);
        vf32 b1 = plane_at(zero, first[2], first[3], offset),
             b2 = plane_at(zero, second[0], second[1], offset);
        vf32 here = plane_at(qs[0], second[2], second[3], offset), w = 1 / here;
        VF32(&found->of[PERSPECTIVE][0])[v] = vf32_mul(vf32_mul(b1, qs[1]), w);
        VF32(&found->of[PERSPECTIVE][1])[v] = vf32_mul(vf32_mul(b2, qs[2]), w);
        if (linear) {
            VF32(&found->of[NO_PERSPECTIVE][0])[v] = b1;
            VF32(&found->of[NO_PERSPECTIVE][1])[v] = b2;
        }
        if (q)
            VF32(q)[v] = vf32_canonical(here);
    }
}

// For one triangle with w = 1 at each corner, as in two dimensions. Q is then exactly 1.
static void weigh_affine(const row_sources *rows, const lanes at[2], weights *found, lanes *q) {
    const vf32 zero = {0};
    vf32 first[ROW_WORDS], second[ROW_WORDS], offset[2];
    load_row(SPREAD_BATCH, rows, 0, PLANES, B2_ROW, second);
    ACROSS_BATCH (v) {
        find_offsets(SPREAD_BATCH, rows, at, v, first, offset);
        VF32(&found->of[NO_PERSPECTIVE][0])[v] = plane_at(zero, first[2], first[3], offset);
        VF32(&found->of[NO_PERSPECTIVE][1])[v] = plane_at(zero, second[0], second[1], offset);
    }
    if (q)
        batch_fill(q, float_bits(1));
}

static float line_weight(const batch *fragments, const lanes at[2], uint32_t lane) {
    const planes *plane = planes_of_lane(fragments, lane);
    return outline_line_weight(fragments->rows[group_of_lane(fragments, lane)].of,
                               at[0].i32[lane] + plane->center[0],
                               at[1].i32[lane] + plane->center[1]);
}

static float canonical(float x) {
    return isnan(x) ? float_from_bits(CANONICAL_NAN) : x;
}

static void weigh_lines(const batch *fragments, const lanes at[2], weights *found, lanes *q) {
    *found = (weights){0};
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        const float *qs = planes_of_lane(fragments, lane)->q;
        float b1 = line_weight(fragments, at, lane), here = qs[0] + product(b1, qs[1] - qs[0]);
        found->of[NO_PERSPECTIVE][0].f32[lane] = b1;
        found->of[PERSPECTIVE][0].f32[lane] = product(product(b1, qs[1]), 1 / here);
        if (q)
            q->f32[lane] = canonical(here);
    }
}

static void weigh(const raster_pipeline *pipeline, const batch *fragments, const lanes at[2],
                  weights *found, lanes *q) {
    bool linear = pipeline->layout.has_linear;
    const float *qs = planes_of_lane(fragments, 0)->q;
    found->is_affine = fragments->sharing == SPREAD_BATCH && qs[0] == 1 && qs[1] == 1 && qs[2] == 1;
    if (pipeline->drawn == SHAPE_LINE)
        weigh_lines(fragments, at, found, q);
    else if (found->is_affine)
        weigh_affine(fragments->rows, at, found, q);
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

void KERNEL_NAME(raster_depth_at)(const tile *work, const batch *fragments, uint32_t sample,
                                  lanes *depth) {
    lanes moved[2];
    const lanes *at = at_sample(work, fragments, sample, moved);
    if (pipeline_of(work, fragments)->drawn != SHAPE_LINE) {
        WITH_CONSTANT_SPREAD(sharing, fragments->sharing,
                             depth_of_planes(sharing, fragments->rows, at, depth))
        return;
    }
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        const planes *plane = planes_of_lane(fragments, lane);
        float end = vertex_on_screen(fragments->rows[group_of_lane(fragments, lane)].of[1])->z;
        float along = product(line_weight(fragments, at, lane), end - plane->z);
        depth->f32[lane] = canonical(plane->z + along + plane->depth_bias);
    }
}

// Varyings

ALWAYS_INLINE vf32 interpolated(vf32 base, vf32 step1, vf32 step2, const lanes by[2], int v) {
    return vf32_canonical(base + vf32_mul(VF32(&by[0])[v], step1) +
                          vf32_mul(VF32(&by[1])[v], step2));
}

static void interpolate_one(const row_sources *rows, uint32_t place, const lanes by[2],
                            bool is_affine, uint32_t count, lanes *const targets[ROW_WORDS]) {
    for (uint32_t c = 0; c < count; c++, place += sizeof(float)) {
        float base = *(const float *)(rows->of[0] + place);
        float step1 = *(const float *)(rows->of[1] + place) - base,
              step2 = *(const float *)(rows->of[2] + place) - base;
        vf32 *to = VF32(targets[c]);
        // Adding zeros could change only a zero's sign.
        if (is_affine && (float_bits(step1) | float_bits(step2)) == 0 && base != 0)
            batch_fill(targets[c], float_bits(base));
        else
            ACROSS_BATCH (v)
                to[v] = interpolated(vf32_splat(base), vf32_splat(step1), vf32_splat(step2), by, v);
    }
}

ALWAYS_INLINE void interpolate_many(spread sharing, const row_sources *rows, uint32_t place,
                                    const lanes by[2], uint32_t count,
                                    lanes *const targets[ROW_WORDS]) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 corners[SHAPE_TRIANGLE][ROW_WORDS];
        UNROLLED
        for (int i = 0; i < SHAPE_TRIANGLE; i++)
            load_row(sharing, rows, v, i, place, corners[i]);
        UNROLLED
        for (uint32_t c = 0; c < ROW_WORDS; c++)
            if (c < count)
                VF32(targets[c])
                [v] = interpolated(corners[0][c], corners[1][c] - corners[0][c],
                                   corners[2][c] - corners[0][c], by, v);
    }
}

static void interpolate(const batch *fragments, uint32_t place, const weights *found,
                        interpolation mode, uint32_t count, lanes *const targets[ROW_WORDS]) {
    const lanes *by = found->of[found->is_affine ? NO_PERSPECTIVE : mode];
    if (fragments->sharing == SPREAD_BATCH)
        interpolate_one(fragments->rows, place, by, found->is_affine, count, targets);
    else if (fragments->sharing == SPREAD_QUAD)
        interpolate_many(SPREAD_QUAD, fragments->rows, place, by, count, targets);
    else
        interpolate_many(SPREAD_LANE, fragments->rows, place, by, count, targets);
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

uint64_t KERNEL_NAME(raster_unclipped)(const tile *work, const batch *fragments, uint32_t sample) {
    const raster_pipeline *pipeline = pipeline_of(work, fragments);
    lanes moved[2], distances[ROW_WORDS];
    weights found;
    weigh(pipeline, fragments, at_sample(work, fragments, sample, moved), &found, NULL);
    uint64_t inside = UINT64_MAX;
    for (uint32_t first = 0; first < pipeline->layout.clip_count; first += ROW_WORDS) {
        uint32_t count = MIN(pipeline->layout.clip_count - first, ROW_WORDS);
        interpolate(fragments, pipeline->layout.clip_distances + 4 * first, &found, PERSPECTIVE,
                    count, (lanes *[]){distances, distances + 1, distances + 2, distances + 3});
        for (uint32_t c = 0; c < count; c++)
            for (int v = 0; v < BATCH_VECTORS; v++)
                inside &= ~in_batch(mask_bits(~(VF32(&distances[c])[v] >= 0)), v);
    }
    return inside;
}

static void fill_varyings(const tile *work, const batch *fragments, uint32_t sample) {
    const raster_pipeline *pipeline = work->shaded->pipeline;
    lanes moved[2], *q = work->shader->ports[IN_FRAG_COORD + 3];
    weights found[AT_CORNER];
    // Without several samples, all the points are one.
    bool all_at_sample = work->current->samples == 1 || pipeline->state.multisample.sample_shading;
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
            copy_row(fragments, (int)row->point - AT_CORNER, varying_place(i), targets);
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
        interpolate(fragments, varying_place(i), &found[point], row->mode, row->count, targets);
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
    for (uint32_t lane = 0; pipeline->drawn == SHAPE_POINT && lane < BATCH_LANES; lane++) {
        const char *vertex = fragments->rows[group_of_lane(fragments, lane)].of[0];
        int32_t offset =
            fragments->at[axis].i32[lane] + planes_of_lane(fragments, lane)->center[axis];
        target->f32[lane] =
            0.5f + (float)offset / SUBPIXELS / outline_point_size(&pipeline->layout, vertex);
    }
}

static void fill_primitive_id(const tile *work, const batch *fragments, lanes *target) {
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
        size_t slot = (size_t)(planes_of_lane(fragments, lane) - work->slot_planes);
        target->u32[lane] = work->slot_ids[slot] & ~FACES_BACK;
    }
}

static void fill_sample_inputs(const tile *work, const batch *fragments, uint32_t sample) {
    lanes *const *ports = work->shader->ports;
    const pass *current = work->current;
    uint32_t shaded = sample % ALL_SAMPLES,
             wanted = sample == ALL_SAMPLES ? UINT32_MAX : 1u << sample;
    if (ports[IN_SAMPLE_ID])
        batch_fill(ports[IN_SAMPLE_ID], shaded);
    for (int axis = 0; axis < 2; axis++)
        if (ports[IN_SAMPLE_POSITION + axis])
            batch_fill(ports[IN_SAMPLE_POSITION + axis],
                       float_bits((float)current->sample_offsets[shaded][axis] / SUBPIXELS));
    for (int v = 0; ports[IN_SAMPLE_MASK] && v < BATCH_VECTORS; v++)
        VU32(ports[IN_SAMPLE_MASK])
        [v] = fragments->samples ? VU32(fragments->samples)[v] >> COVERED_SHIFT & wanted
                                 : (vu32)vector_mask(fragments->alive, v) & 1;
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
    if (work->shaded->plan->reads_planes)
        fill_planes(fragments, &ports[IN_PLANES]);
    fill_sample_inputs(work, fragments, sample);
}

void KERNEL_NAME(raster_fill_inputs)(const tile *work, const batch *fragments, uint32_t sample) {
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
        KERNEL_NAME(raster_depth_at)(work, fragments, sample, ports[IN_FRAG_COORD + 2]);
    if (work->shaded->pipeline->layout.varying_count || ports[IN_FRAG_COORD + 3])
        fill_varyings(work, fragments, sample);
    if (work->shaded->plan->has_rare_inputs)
        fill_rare_inputs(work, fragments, sample);
}
