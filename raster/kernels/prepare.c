// Set-up: turns the corners of primitives into planes and edges.
//
// This is done by each tile for itself. Bins then hold only corners, and since edges start from the
// tile, they fit in 32 bits. They go a vector at a time. outlines.c has points and lines.
#include "raster/kernels/edges.h"

typedef struct triangles {
    vi32 at[2][SHAPE_TRIANGLE];
    vf32 z[SHAPE_TRIANGLE], q[SHAPE_TRIANGLE];
    wide x1, y1, x2, y2, area; // from corner 0
    vi32 is_counter_clockwise;
} triangles;

ALWAYS_INLINE void find_gradients(const triangles *shapes, const vf32 values[SHAPE_TRIANGLE],
                                  vu32 by[2]) {
    wide base = widened(values[0]);
    wide f1 = difference(widened(values[1]), base), f2 = difference(widened(values[2]), base);
    by[0] = quotient(cross(f1, shapes->y2, f2, shapes->y1), shapes->area);
    by[1] = quotient(cross(f2, shapes->x1, f1, shapes->x2), shapes->area);
}

ALWAYS_INLINE void store_planes(const tile *work, const triangles *shapes, planes *first) {
    const output_plan *plan = work->draw->plan;
    vu32 b1[ROW_WORDS] = {(vu32)(first_center(work, 0) - shapes->at[0][0]),
                          (vu32)(first_center(work, 1) - shapes->at[1][0])};
    if (plan->needs_weights) {
        const vu32 sign = (vu32){0} + 0x80000000;
        vu32 b2[ROW_WORDS] = {quotient(shapes->y1, shapes->area) ^ sign,
                              quotient(shapes->x1, shapes->area)};
        b1[2] = quotient(shapes->y2, shapes->area);
        b1[3] = quotient(shapes->x2, shapes->area) ^ sign;
        find_gradients(shapes, shapes->q, &b2[2]);
        store_row((char *)first + B2_ROW, sizeof *first, b2);
    }
    store_row((char *)first + B1_ROW, sizeof *first, b1);
    if (plan->needs_weights || plan->needs_facing) {
        int32_t clockwise_front =
            -(work->draw->pipeline->state->raster.front == SHALE_FRONT_CLOCKWISE);
        store_row((char *)first + Q_ROW, sizeof *first,
                  (vu32[]){(vu32)shapes->q[0], (vu32)shapes->q[1], (vu32)shapes->q[2],
                           (vu32)(shapes->is_counter_clockwise ^ clockwise_front)});
    }
    if (plan->needs_depth) {
        vu32 z[ROW_WORDS] = {(vu32)shapes->z[0]};
        find_gradients(shapes, shapes->z, &z[1]);
        store_row((char *)first + Z_ROW, sizeof *first, z);
    }
}

// The corner of a pixel that is deepest inside an edge or, for a negative reach, furthest outside.
ALWAYS_INLINE vi32 deciding_corner(vi32 slope, int32_t reach) {
    return vi32_select(slope < 0, vi32_splat(PIXEL_CENTER - reach),
                       vi32_splat(PIXEL_CENTER + reach));
}

// As edge_at, for a triangle that is in the tile and is no larger than one. Other lanes wrap.
ALWAYS_INLINE vi32 short_edge_at(const tile *work, const vi32 point[2], vi32 by_x, vi32 by_y,
                                 const int32_t offset[2]) {
    vu32 dx = (vu32)(work->origin[0] * SUBPIXELS + offset[0] - point[0]),
         dy = (vu32)(work->origin[1] * SUBPIXELS + offset[1] - point[1]);
    return (vi32)((vu32)by_x * dx + (vu32)by_y * dy - (vu32)edge_bias(by_x, by_y)) >> SUBPIXEL_BITS;
}

typedef enum edge_kind { EDGES_SHORT, EDGES_LONG, EDGES_CONSERVATIVE } edge_kind;

ALWAYS_INLINE void store_edges(tile *work, const triangles *shapes, int v, edge_kind kind) {
    const pass *current = work->current;
    const output_plan *plan = work->draw->plan;
    int32_t reach =
        plan->conservative == SHALE_CONSERVATIVE_OVER ? PIXEL_CENTER + plan->margin : -PIXEL_CENTER;
    vi32 flip = shapes->is_counter_clockwise;
    UNROLLED
    for (int from = 0; from < EDGES; from++) {
        int to = (from + 1) % EDGES;
        vi32 by_x = ((shapes->at[1][from] - shapes->at[1][to]) ^ flip) - flip;
        vi32 by_y = ((shapes->at[0][to] - shapes->at[0][from]) ^ flip) - flip;
        VI32(&work->edges.by_x[from])[v] = by_x;
        VI32(&work->edges.by_y[from])[v] = by_y;
        const vi32 point[] = {shapes->at[0][from], shapes->at[1][from]};
        for (uint32_t s = 0; s < current->samples; s++) {
            const int32_t *offset = current->sample_offsets[s];
            vi32 *values = VI32(&work->edges.samples[s].at_origin[from]);
            values[v] =
                kind == EDGES_SHORT ? short_edge_at(work, point, by_x, by_y, offset)
                : kind == EDGES_CONSERVATIVE
                    ? edge_at(work, point, by_x, by_y, deciding_corner(by_x, reach),
                              deciding_corner(by_y, reach), widened_whole(vi32_splat(reach < 0)))
                    : edge_at(work, point, by_x, by_y, vi32_splat(offset[0]), vi32_splat(offset[1]),
                              widened_whole(edge_bias(by_x, by_y)));
        }
    }
}

// Returns the lanes that are in the scissor.
ALWAYS_INLINE uint32_t store_boxes(tile *work, const triangles *shapes, int v, uint32_t *small) {
    vi32 is_inside = vi32_splat(-1), is_small = is_inside;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vi32 span[2];
        pixel_span(work->draw->plan, shapes->at[axis][0], shapes->at[axis][1], shapes->at[axis][2],
                   span);
        vi32 low = vi32_max(span[0] - work->origin[axis], vi32_splat(work->scissor.low[axis]));
        vi32 high = vi32_min(span[1] - work->origin[axis], vi32_splat(work->scissor.high[axis]));
        for (uint32_t s = 0; s < work->current->samples; s++) {
            VI32(&work->edges.samples[s].low[axis])[v] = low;
            VI32(&work->edges.samples[s].high[axis])[v] = high;
        }
        is_inside &= low <= high;
        is_small &= has_few_stamps(low, high);
    }
    *small = mask_bits(is_small);
    return mask_bits(is_inside);
}

// Finds the triangles that their clip distances are sure to leave whole, and returns those that
// they are sure to remove. If nothing underflows, an interpolated distance is off by less than
// 2^-18 of the largest, times the thinness and the ratio of the greatest q to the least.
static uint32_t sort_by_distances(tile *work, const triangles *shapes, int v) {
    const vertex_layout *layout = &work->draw->pipeline->layout;
    const vf32 least_q = least_of(shapes->q), most_q = greatest_of(shapes->q);
    vf32 area = narrow_vector(shapes->area.halves[0], shapes->area.halves[1]);
    vf32 error = thinness(shapes->at[0], shapes->at[1], area) * (most_q / least_q) * 0x1p-17f;
    vi32 is_known = (least_q > 0x1p-30f) & (most_q < 0x1p30f), is_whole = is_known, is_gone = {0};
    for (uint32_t first = 0; first < layout->clip_count; first += ROW_WORDS) {
        vf32 rows[SHAPE_TRIANGLE][ROW_WORDS];
        for (int c = 0; c < SHAPE_TRIANGLE; c++)
            load_row(SPREAD_LANE, work->slot_rows + work->drawn_slots, v, c,
                     layout->clip_distances + 4 * first, rows[c]);
        for (uint32_t i = 0; i < MIN(layout->clip_count - first, ROW_WORDS); i++) {
            const vf32 distances[] = {rows[0][i], rows[1][i], rows[2][i]};
            vf32 low = least_of(distances), high = greatest_of(distances);
            // A sum keeps a NaN, which clipping makes of an infinity. `low` and `high` may not.
            vf32 size = vf32_abs(distances[0]) + vf32_abs(distances[1]) + vf32_abs(distances[2]);
            vf32 margin = size * error + 0x1p-60f;
            is_whole &= (low > margin) & (size < 0x1p60f);
            is_gone |= (high < -margin) & (size < 0x1p60f);
        }
    }
    work->edges.unclipped |= in_batch(mask_bits(is_whole), v);
    return mask_bits(is_gone & is_known);
}

static uint32_t prepare_triangles(tile *work, int v, uint32_t *small) {
    triangles shapes;
    UNROLLED
    for (int c = 0; c < SHAPE_TRIANGLE; c++) {
        vf32 words[ROW_WORDS];
        load_row(SPREAD_LANE, work->slot_rows + work->drawn_slots, v, c, 0, words);
        shapes.at[0][c] = (vi32)words[0];
        shapes.at[1][c] = (vi32)words[1];
        shapes.z[c] = words[2];
        shapes.q[c] = words[3];
    }
    uint32_t inside = store_boxes(work, &shapes, v, small) | (work->hull != NULL);
    if (!inside)
        return 0;
    shapes.x1 = widened_whole(shapes.at[0][1] - shapes.at[0][0]);
    shapes.y1 = widened_whole(shapes.at[1][1] - shapes.at[1][0]);
    shapes.x2 = widened_whole(shapes.at[0][2] - shapes.at[0][0]);
    shapes.y2 = widened_whole(shapes.at[1][2] - shapes.at[1][0]);
    shapes.area = cross(shapes.x1, shapes.y2, shapes.x2, shapes.y1);
    shapes.is_counter_clockwise = narrow_vector(shapes.area.halves[0], shapes.area.halves[1]) < 0;
    if (UNLIKELY(work->draw->plan->clips_samples) && !work->draw->plan->conservative &&
        !work->draw->plan->is_traced) {
        const triangles copy = shapes; // so that the original can stay in registers
        inside &= ~sort_by_distances(work, &copy, v);
    }
    store_planes(work, &shapes, work->slot_planes + work->drawn_slots + v * VECTOR_LANES);
    if (UNLIKELY(work->draw->plan->conservative))
        store_edges(work, &shapes, v, EDGES_CONSERVATIVE);
    else if (inside & mask_bits(vi32_max(side_of(shapes.at[0]), side_of(shapes.at[1])) >
                                SUBPIXELS << TILE_BITS))
        store_edges(work, &shapes, v, EDGES_LONG);
    else
        store_edges(work, &shapes, v, EDGES_SHORT);
    return inside;
}

uint64_t raster_prepare(tile *work, uint64_t *small) {
    const raster_pipeline *pipeline = work->draw->pipeline;
    uint32_t count = work->slot_count - work->drawn_slots;
    uint64_t inside = 0;
    *small = 0;
    work->edges.unclipped = 0;
    row_sources *rows = work->slot_rows + work->drawn_slots;
    for (uint32_t lane = count; lane % VECTOR_LANES; lane++)
        rows[lane] = rows[count - 1];
    for (int v = 0; v * VECTOR_LANES < (int)count; v++) {
        uint32_t small_here;
        inside |= in_batch(pipeline->drawn == SHAPE_TRIANGLE
                               ? prepare_triangles(work, v, &small_here)
                               : raster_prepare_points_or_lines(work, v, &small_here),
                           v);
        *small |= in_batch(small_here, v);
    }
    inside &= first_lanes(count);
    if (pipeline->drawn != SHAPE_TRIANGLE)
        return inside;
    if (UNLIKELY(pipeline->plan.conservative == SHALE_CONSERVATIVE_OVER))
        raster_flatten_degenerate(work, inside);
    for (uint64_t left = work->draw->plan->has_bias ? inside : 0; left;) {
        uint32_t lane = take_lowest(&left);
        planes *made = &work->slot_planes[work->drawn_slots + lane];
        made->depth_bias = output_depth_bias(work->current, pipeline->state->raster.depth_bias,
                                             made->z_by, rows[lane].of);
    }
    return inside;
}
