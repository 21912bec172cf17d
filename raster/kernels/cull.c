// Drops the primitives that miss the scissor, and the triangles that face the wrong way, have no
// area, or are so small that they plainly miss every sample. Finds the tiles of the rest.
#include "raster/kernels/rows.h"

#include <math.h>

// Whether triangles of at most 2 x 2 pixel centres, from `first` on, miss them all. Their edge
// functions are exact in floats. A centre on an edge counts as a hit, which errs on the safe side.
ALWAYS_INLINE vi32 miss_four_centers(vi32 at[2][SHAPE_TRIANGLE], vi32 first[2], vf32 area) {
    vi32 flip = (vi32)area & INT32_MIN, outside[4] = {0};
    vf32 x[SHAPE_TRIANGLE], y[SHAPE_TRIANGLE];
    UNROLLED
    for (int c = 0; c < SHAPE_TRIANGLE; c++) {
        x[c] = vf32_from_i32(at[0][c] - first[0] * SUBPIXELS) - (float)PIXEL_CENTER;
        y[c] = vf32_from_i32(at[1][c] - first[1] * SUBPIXELS) - (float)PIXEL_CENTER;
    }
    UNROLLED
    for (int from = 0; from < EDGES; from++) {
        int to = (from + 1) % EDGES;
        // The half keeps every value away from -0.
        vf32 value = (vf32)((vi32)(x[from] * y[to] - x[to] * y[from]) ^ flip) + 0.5f;
        vf32 pixel = (vf32)((vi32)vf32_splat(SUBPIXELS) ^ flip);
        vf32 right = (y[from] - y[to]) * pixel, below = value + (x[to] - x[from]) * pixel;
        outside[0] |= (vi32)value;
        outside[1] |= (vi32)(value + right);
        outside[2] |= (vi32)below;
        outside[3] |= (vi32)(below + right);
    }
    return (outside[0] & outside[1] & outside[2] & outside[3]) >> 31;
}

// What a list of primitives is culled with.
typedef struct culler {
    const raster_pipeline *pipeline;
    const char *vertices;
    rectangle scissor;
    uint32_t tile_bits, tiles_across, first_tile[2];
} culler;

// A vector of primitives, with corners that are in bytes.
ALWAYS_INLINE const primitive *scale_corners(const culler *given, const primitive *shapes,
                                             vu32 scaled[ROW_WORDS]) {
    UNROLLED
    for (int i = 0; i < ROW_WORDS; i++)
        scaled[i] = ((const vu32 *)shapes)[i] * given->pipeline->layout.bytes;
    return (const primitive *)in_memory(scaled);
}

// A row of one corner of each.
ALWAYS_INLINE void load_corner(const char *row, const primitive *offsets, int c,
                               vu32 words[ROW_WORDS]) {
    vu32 rows[QUAD_LANES];
    UNROLLED
    for (int i = 0; i < QUAD_LANES; i++) {
        row_sources quads[VECTOR_QUADS];
        UNROLLED
        for (int quad = 0; quad < VECTOR_QUADS; quad++)
            quads[quad].of[0] = row + offsets[quad * QUAD_LANES + i].corners[c];
        rows[i] = gather_rows(quads, 1, 0, 0);
    }
    transpose_groups(rows, words);
}

// `spans` has the first and last pixel along each axis. Returns the lanes that are in the scissor.
ALWAYS_INLINE vi32 cut_spans(const culler *given, vi32 spans[2][2]) {
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        spans[axis][0] = vi32_max(spans[axis][0], vi32_splat(given->scissor.low[axis]));
        spans[axis][1] = vi32_min(spans[axis][1], vi32_splat(given->scissor.high[axis]));
    }
    return (spans[0][0] <= spans[0][1]) & (spans[1][0] <= spans[1][1]);
}

// Returns the end of the list.
ALWAYS_INLINE kept_primitive *keep(const culler *given, const primitive *shapes, vi32 spans[2][2],
                                   vi32 survives, kept_primitive *next) {
    vu32 first[2], more[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (vu32)spans[axis][0] >> given->tile_bits;
        more[axis] = ((vu32)spans[axis][1] >> given->tile_bits) - first[axis];
        first[axis] -= given->first_tile[axis];
    }
    const vu32 placed[] = {first[1] * given->tiles_across + first[0], more[0] | more[1] << 16};
    const uint32_t *words = in_memory(placed);
    uint32_t survivors = mask_bits(survives);
    // Each is written, so that no branch depends on which survive.
    UNROLLED
    for (int lane = 0; lane < VECTOR_LANES; lane++) {
        next->shape = shapes[lane];
        next->tile = words[lane];
        memcpy(next->more, &words[VECTOR_LANES + lane], sizeof next->more);
        next += survivors >> lane & 1;
    }
    return next;
}

static kept_primitive *cull_points_or_lines(culler given, const primitive *shapes, uint32_t count,
                                            kept_primitive *next) {
    const bool has_points = given.pipeline->drawn == SHAPE_POINT;
    vi32 reach = vi32_splat(outline_line_reach(given.pipeline));
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        vu32 scaled[ROW_WORDS], start[ROW_WORDS], other[ROW_WORDS];
        const primitive *offsets = scale_corners(&given, shapes + first, scaled);
        load_corner(given.vertices, offsets, 0, start);
        // A point's traits, or a line's end.
        load_corner(given.vertices + has_points * given.pipeline->layout.traits, offsets, 1, other);
        if (has_points)
            reach = half_sides((vf32)other[0]);
        vi32 spans[2][2];
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vi32 a = (vi32)start[axis], b = has_points ? a : (vi32)other[axis];
            spans[axis][0] = (vi32)((vu32)vi32_min(a, b) - (vu32)reach) >> SUBPIXEL_BITS;
            spans[axis][1] = (vi32_max(a, b) + reach) >> SUBPIXEL_BITS;
        }
        vi32 survives = cut_spans(&given, spans) & (vi32_lane_index() < (int32_t)(count - first));
        next = keep(&given, shapes + first, spans, survives, next);
    }
    return next;
}

// A depth_spread in each lane.
typedef struct spreads {
    vf32 low, high, thinness;
} spreads;

ALWAYS_INLINE void widen_spreads(spreads *all, vi32 wanted, const vf32 z[SHAPE_TRIANGLE],
                                 vf32 thin) {
    // The lanes that are not wanted become NaNs, which lose.
    all->low = vf32_at_most((vf32)((vi32)least_of(z) | ~wanted), all->low);
    all->high = vf32_at_least((vf32)((vi32)greatest_of(z) | ~wanted), all->high);
    all->thinness = vf32_at_least((vf32)((vi32)thin | ~wanted), all->thinness);
}

static void join_spreads(spreads all, depth_spread *joined) {
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        *joined = (depth_spread){MIN(joined->low, all.low[lane]), MAX(joined->high, all.high[lane]),
                                 MAX(joined->thinness, all.thinness[lane])};
}

ALWAYS_INLINE kept_primitive *cull_triangles(culler given, uint32_t samples,
                                             const primitive *shapes, uint32_t count,
                                             kept_primitive *next, depth_spread *depths,
                                             bool overestimates) {
    const output_plan *plan = &given.pipeline->plan;
    const shale_raster_state *state = &given.pipeline->state->raster;
    bool clockwise_front = state->front == SHALE_FRONT_CLOCKWISE;
    int32_t keeps_clockwise =
        -!(state->cull & (clockwise_front ? SHALE_CULL_FRONT : SHALE_CULL_BACK));
    int32_t keeps_counter =
        -!(state->cull & (clockwise_front ? SHALE_CULL_BACK : SHALE_CULL_FRONT));
    int32_t tiny_side = samples == 1 && !overestimates ? 2 : 0;
    // Areas are whole numbers, and overestimation takes one of 0 as facing back.
    float turning_area = !overestimates ? 0 : clockwise_front ? 0.5f : -0.5f;
    spreads all = {vf32_splat(INFINITY), vf32_splat(-INFINITY)};
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        vu32 scaled[ROW_WORDS], words[ROW_WORDS];
        vi32 at[2][SHAPE_TRIANGLE], spans[2][2];
        vf32 z[SHAPE_TRIANGLE];
        const primitive *offsets = scale_corners(&given, shapes + first, scaled);
        UNROLLED
        for (int c = 0; c < SHAPE_TRIANGLE; c++) {
            load_corner(given.vertices, offsets, c, words);
            at[0][c] = (vi32)words[0];
            at[1][c] = (vi32)words[1];
            z[c] = (vf32)words[2];
        }
        vf32 area = cross_sign(at[0][1] - at[0][0], at[1][1] - at[1][0], at[0][2] - at[0][0],
                               at[1][2] - at[1][0]);
        vi32 survives =
            ((area > turning_area) & keeps_clockwise) | ((area < turning_area) & keeps_counter);
        if (!mask_bits(survives))
            continue;
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            pixel_span(plan, at[axis][0], at[axis][1], at[axis][2], spans[axis]);
        vi32 is_tiny = vi32_max(spans[0][1] - spans[0][0], spans[1][1] - spans[1][0]) < tiny_side;
        if (mask_bits(is_tiny & survives))
            survives &=
                ~(is_tiny & miss_four_centers(at, (vi32[]){spans[0][0], spans[1][0]}, area));
        survives &= cut_spans(&given, spans);
        if (overestimates)
            survives &= vi32_lane_index() < (int32_t)(count - first);
        else if (plan->may_be_sorted)
            widen_spreads(&all, survives, z, thinness(at[0], at[1], area));
        next = keep(&given, shapes + first, spans, survives, next);
    }
    if (plan->may_be_sorted)
        join_spreads(all, depths);
    return next;
}

uint32_t raster_cull(const raster_pipeline *pipeline, const pass *current, rectangle scissor,
                     const char *vertices, primitive *shapes, uint32_t count, kept_primitive *kept,
                     depth_spread *depths) {
    const culler given = {pipeline,
                          vertices,
                          scissor,
                          current->tile_bits,
                          current->tiles_across,
                          {current->first_tile[0], current->first_tile[1]}};
    // The padding has no area.
    memset(shapes + count, 0, VECTOR_LANES * sizeof *shapes);
    const kept_primitive *end;
    if (pipeline->drawn != SHAPE_TRIANGLE)
        end = cull_points_or_lines(given, shapes, count, kept);
    else if (UNLIKELY(pipeline->plan.conservative == SHALE_CONSERVATIVE_OVER))
        end = cull_triangles(given, current->samples, shapes, count, kept, depths, true);
    else
        end = cull_triangles(given, current->samples, shapes, count, kept, depths, false);
    return (uint32_t)(end - kept);
}
