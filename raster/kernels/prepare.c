// Set-up: turns the corners of primitives into planes and edges.
//
// This is done by each tile for itself. Bins then hold only corners, and since edges start from the
// tile, they fit in 32 bits. Triangles go a vector at a time; points and lines one by one.
#include "math/kernels/doubles.h"
#include "raster/kernels/rows.h"
#include "raster/scalar.h"

// An edge changes by less than this across a tile, so one that is further off can be held here.
enum { FAR_EDGE = (1 << 30) - (1 << 22) };

// The lanes of one vector, as doubles.
typedef struct wide {
    vf64 halves[2];
} wide;

ALWAYS_INLINE wide widened(vf32 x) {
    wide result;
    widen_vector(result.halves, &x);
    return result;
}

// Every difference of two places is below 2^24, so it passes through a float unchanged.
ALWAYS_INLINE wide widened_whole(vi32 x) {
    return widened(vf32_from_i32(x));
}

// a * b - c * d
ALWAYS_INLINE wide cross(wide a, wide b, wide c, wide d) {
    return (wide){{a.halves[0] * b.halves[0] - c.halves[0] * d.halves[0],
                   a.halves[1] * b.halves[1] - c.halves[1] * d.halves[1]}};
}

ALWAYS_INLINE wide difference(wide a, wide b) {
    return (wide){{a.halves[0] - b.halves[0], a.halves[1] - b.halves[1]}};
}

ALWAYS_INLINE vu32 quotient(wide dividend, wide divisor) {
    vf64 first = dividend.halves[0] / divisor.halves[0],
         second = dividend.halves[1] / divisor.halves[1];
    vf32 result = narrow_vector(first, second);
#if !defined(__x86_64__)
    vf32 doubled = narrow_vector(first + first, second + second); // as in vf32_mul
    result = vf32_select(vf32_abs(doubled) == 0x1p-125f, doubled * 0.5f, result);
#endif
    return (vu32)result;
}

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

static int32_t first_center(const tile *work, int axis) {
    return work->origin[axis] * SUBPIXELS + PIXEL_CENTER;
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

// The greatest whole number of pixels in a whole number of subpixels, limited to FAR_EDGE.
ALWAYS_INLINE vi32 edge_in_pixels(wide value) {
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vf64 pixels = (value.halves[i] - (SUBPIXELS - 1) / 2.0) * (1.0 / SUBPIXELS);
        value.halves[i] = vf64_clamp(pixels, -FAR_EDGE, FAR_EDGE) + ROUNDING_SHIFT;
    }
    return __builtin_shufflevector((vi32)value.halves[0], (vi32)value.halves[1],
                                   EACH_LANE(EVEN_LANE));
}

// The value, less `bias`, of the edge from a corner at a place in the tile's first pixel.
ALWAYS_INLINE vi32 edge_at(const tile *work, const triangles *shapes, int from, vi32 by_x,
                           vi32 by_y, vi32 x, vi32 y, vi32 bias) {
    vi32 dx = work->origin[0] * SUBPIXELS + x - shapes->at[0][from];
    vi32 minus_dy = shapes->at[1][from] - (work->origin[1] * SUBPIXELS + y);
    wide value =
        cross(widened_whole(by_x), widened_whole(dx), widened_whole(by_y), widened_whole(minus_dy));
    return edge_in_pixels(difference(value, widened_whole(bias)));
}

// The corner of a pixel that is deepest inside an edge or, for a negative reach, furthest outside.
ALWAYS_INLINE vi32 deciding_corner(vi32 slope, int32_t reach) {
    return vi32_select(slope < 0, vi32_splat(PIXEL_CENTER - reach),
                       vi32_splat(PIXEL_CENTER + reach));
}

ALWAYS_INLINE void store_edges(tile *work, const triangles *shapes, int v, bool is_conservative) {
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
        vi32 is_top_left = (by_x > 0) | ((by_x == 0) & (by_y > 0));
        for (uint32_t s = 0; s < current->samples; s++) {
            const int32_t *offset = current->sample_offsets[s];
            vi32 *values = VI32(&work->edges.samples[s].at_origin[from]);
            values[v] = is_conservative
                            ? edge_at(work, shapes, from, by_x, by_y, deciding_corner(by_x, reach),
                                      deciding_corner(by_y, reach), vi32_splat(reach < 0))
                            : edge_at(work, shapes, from, by_x, by_y, vi32_splat(offset[0]),
                                      vi32_splat(offset[1]), is_top_left + 1);
        }
    }
}

ALWAYS_INLINE vi32 has_few_stamps(vi32 low, vi32 high) {
    return (high >> STAMP_BITS) - (low >> STAMP_BITS) < SMALL_STAMPS;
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
    store_planes(work, &shapes, work->slot_planes + work->drawn_slots + v * VECTOR_LANES);
    if (UNLIKELY(work->draw->plan->conservative))
        store_edges(work, &shapes, v, true);
    else
        store_edges(work, &shapes, v, false);
    return inside;
}

// A line's gradients serve only shaders that interpolate for themselves.
static planes planes_of_point_or_line(const tile *work, uint32_t slot) {
    const char *const *corners = work->slot_rows[slot].of;
    const screen_vertex *a = vertex_on_screen(corners[0]), *b = vertex_on_screen(corners[1]);
    planes made = {
        .center = {first_center(work, 0) - a->x, first_center(work, 1) - a->y},
        .q = {a->q, b->q, a->q},
        .faces_front = -!(work->slot_ids[slot] & FACES_BACK),
        .z = a->z,
        .depth_bias = vertex_traits_of(&work->draw->pipeline->layout, corners[0])->depth_bias,
    };
    double run[] = {b->x - a->x, b->y - a->y};
    if (work->draw->pipeline->line.mode == LINE_PARALLELOGRAM)
        run[fabs(run[1]) <= fabs(run[0])] = 0;
    double squared = run[0] * run[0] + run[1] * run[1];
    for (int axis = 0; squared > 0 && axis < 2; axis++) {
        made.b1_by[axis] = narrowed(run[axis] / squared);
        made.q_by[axis] = product(made.b1_by[axis], b->q - a->q);
    }
    return made;
}

// Returns whether any sample is in the scissor.
static bool prepare_point_or_line(tile *work, uint32_t lane) {
    const pass *current = work->current;
    uint32_t slot = work->drawn_slots + lane;
    work->slot_planes[slot] = planes_of_point_or_line(work, slot);
    outline shape = outline_of(work->draw->pipeline, current->samples, work->slot_rows[slot].of);
    bool is_inside = false;
    for (uint32_t s = 0; s < current->samples; s++) {
        int32_t first[2];
        rectangle box;
        for (int axis = 0; axis < 2; axis++) {
            first[axis] = work->origin[axis] * SUBPIXELS +
                          (shape.covers_pixels ? PIXEL_CENTER : current->sample_offsets[s][axis]);
            box.low[axis] = (shape.limits.low[axis] - first[axis] + SUBPIXELS - 1) >> SUBPIXEL_BITS;
            box.high[axis] = (shape.limits.high[axis] - first[axis]) >> SUBPIXEL_BITS;
        }
        box = rectangle_overlap(box, work->scissor);
        is_inside |= !rectangle_is_empty(box);
        for (int axis = 0; axis < 2; axis++) {
            work->edges.samples[s].low[axis].i32[lane] = box.low[axis];
            work->edges.samples[s].high[axis].i32[lane] = box.high[axis];
        }
        for (int e = 0; e < EDGES; e++) {
            edge side = shape.edges[e];
            int64_t value =
                (int64_t)side.by_x * first[0] + (int64_t)side.by_y * first[1] + side.at_origin;
            work->edges.by_x[e].i32[lane] = side.by_x;
            work->edges.by_y[e].i32[lane] = side.by_y;
            work->edges.samples[s].at_origin[e].i32[lane] =
                (int32_t)MAX(MIN(value >> SUBPIXEL_BITS, FAR_EDGE), -FAR_EDGE);
        }
    }
    return is_inside;
}

uint64_t raster_prepare(tile *work, uint64_t *small) {
    const raster_pipeline *pipeline = work->draw->pipeline;
    uint32_t count = work->slot_count - work->drawn_slots;
    uint64_t inside = 0;
    *small = 0;
    if (pipeline->drawn != SHAPE_TRIANGLE) {
        for (uint32_t lane = 0; lane < count; lane++)
            inside |= (uint64_t)prepare_point_or_line(work, lane) << lane;
        // With several samples, each has a box of its own.
        const __typeof__(*work->edges.samples) *boxes = work->edges.samples;
        FOR_ACTIVE_VECTORS (v, work->current->samples == 1 ? inside : 0)
            *small |= in_batch(
                mask_bits(has_few_stamps(VI32(&boxes->low[0])[v], VI32(&boxes->high[0])[v]) &
                          has_few_stamps(VI32(&boxes->low[1])[v], VI32(&boxes->high[1])[v])),
                v);
        return inside;
    }
    row_sources *rows = work->slot_rows + work->drawn_slots;
    for (uint32_t lane = count; lane % VECTOR_LANES; lane++)
        rows[lane] = rows[count - 1];
    for (int v = 0; v * VECTOR_LANES < (int)count; v++) {
        uint32_t small_here;
        inside |= in_batch(prepare_triangles(work, v, &small_here), v);
        *small |= in_batch(small_here, v);
    }
    inside &= first_lanes(count);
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
