// Set-up of points and lines, in the terms that triangles use: planes, edges and a box.
//
// A line is the band between two edges, cut off along its major axis. For the diamond rule that
// band is a pixel high and ties fall as by the top-left rule, so only the ends need more thought.
// A rectangle is a wider band, whose ends lines.c cuts off.
#include "raster/kernels/edges.h"

// A vector of lines, in subpixels.
typedef struct courses {
    vi32 ends[2][2], run[2];
    vi32 is_major[2];   // each axis
    vi32 goes_backward; // along that axis
} courses;

ALWAYS_INLINE courses courses_between(const vf32 start[ROW_WORDS], const vf32 end[ROW_WORDS]) {
    courses lines = {{{(vi32)start[0], (vi32)start[1]}, {(vi32)end[0], (vi32)end[1]}},
                     {(vi32)end[0] - (vi32)start[0], (vi32)end[1] - (vi32)start[1]}};
    lines.is_major[1] = magnitude(lines.run[1]) > magnitude(lines.run[0]);
    lines.is_major[0] = ~lines.is_major[1];
    lines.goes_backward = vi32_select(lines.is_major[0], lines.run[0], lines.run[1]) < 0;
    return lines;
}

ALWAYS_INLINE vi32 on_major_axis(const courses *lines, const vi32 pair[2]) {
    return vi32_select(lines->is_major[0], pair[0], pair[1]);
}

// A distance along the major axis, in the lines' direction.
ALWAYS_INLINE vi32 forward(const courses *lines, vi32 distance) {
    return (distance ^ lines->goes_backward) - lines->goes_backward;
}

// Each is `scale` times a length, rounded to a whole number.
ALWAYS_INLINE wide scaled_lengths(const courses *lines, int32_t scale) {
    wide x = widened_whole(lines->run[0]), y = widened_whole(lines->run[1]),
         lengths = dot(x, x, y, y);
    UNROLLED
    for (int i = 0; i < 2; i++)
        lengths.halves[i] =
            vf64_sqrt(lengths.halves[i]) * (double)scale + ROUNDING_SHIFT - ROUNDING_SHIFT;
    return lengths;
}

// The centre, along the major axis, of the first pixel whose diamond a line has yet to leave at one
// of its ends, which is nudged left and then up. A wide line goes by its first row or column.
ALWAYS_INLINE vi32 next_diamond(const courses *lines, int end, int32_t half) {
    vi32 offsets[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vi32 at = lines->ends[end][axis] - (~lines->is_major[axis] & (half - PIXEL_CENTER));
        offsets[axis] = ((at - 1) & (SUBPIXELS - 1)) + 1 - PIXEL_CENTER;
    }
    vi32 distance = magnitude(offsets[0]) + magnitude(offsets[1]);
    vi32 is_inside = (distance < PIXEL_CENTER) | ((distance == PIXEL_CENTER) & (offsets[0] > 0));
    vi32 offset = on_major_axis(lines, offsets);
    vi32 has_left = ~is_inside & ((offset > 0) ^ lines->goes_backward);
    return on_major_axis(lines, lines->ends[end]) - offset + forward(lines, has_left & SUBPIXELS);
}

// The first and last places that can be covered along each axis, in subpixels.
typedef struct limits {
    vi32 low[2], high[2];
} limits;

ALWAYS_INLINE limits limits_of_lines(const tile *work, const courses *lines, int32_t half) {
    const line_state state = work->draw->pipeline->line;
    vi32 first = on_major_axis(lines, lines->ends[0]), last = on_major_axis(lines, lines->ends[1]);
    if (state.mode == LINE_BRESENHAM ||
        (state.mode == LINE_DEFAULT && work->current->samples == 1 && half == PIXEL_CENTER)) {
        first = next_diamond(lines, 0, half);
        last = next_diamond(lines, 1, half) - forward(lines, vi32_splat(1));
    } else {
        first += lines->goes_backward;
        last += ~lines->goes_backward;
    }
    vi32 low = vi32_select(lines->goes_backward, last, first),
         high = vi32_select(lines->goes_backward, first, last);
    limits box;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vi32 a = lines->ends[0][axis], b = lines->ends[1][axis];
        vi32 is_cut = lines->is_major[axis] & -!line_is_rectangle(state);
        box.low[axis] = vi32_select(is_cut, low, vi32_min(a, b) - (half + PIXEL_CENTER));
        box.high[axis] = vi32_select(is_cut, high, vi32_max(a, b) + (half + PIXEL_CENTER));
    }
    return box;
}

// Where a sample is in its pixel. In some lines, all go by the centre.
static int32_t sample_offset(const tile *work, uint32_t sample, int axis) {
    line_mode mode = work->draw->pipeline->line.mode;
    return mode == LINE_BRESENHAM || mode == LINE_SMOOTH
               ? PIXEL_CENTER
               : work->current->sample_offsets[sample][axis];
}

// Both pass through the start, and are then moved out.
ALWAYS_INLINE void store_sides(tile *work, const courses *lines, int32_t half, int v) {
    wide reach = widened_whole(magnitude(on_major_axis(lines, lines->run)));
    reach = line_is_rectangle(work->draw->pipeline->line)
                ? scaled_lengths(lines, half)
                : (wide){{reach.halves[0] * (double)half, reach.halves[1] * (double)half}};
    UNROLLED
    for (int e = 0; e < 2; e++) {
        vi32 by_x = e ? lines->run[1] : -lines->run[1], by_y = e ? -lines->run[0] : lines->run[0];
        VI32(&work->edges.by_x[e])[v] = by_x;
        VI32(&work->edges.by_y[e])[v] = by_y;
        for (uint32_t s = 0; s < work->current->samples; s++) {
            vi32 *values = VI32(&work->edges.samples[s].at_origin[e]);
            values[v] =
                edge_at(work, lines->ends[0], by_x, by_y, vi32_splat(sample_offset(work, s, 0)),
                        vi32_splat(sample_offset(work, s, 1)),
                        difference(widened_whole(edge_bias(by_x, by_y)), reach));
        }
    }
}

// Returns the lanes that have a sample in the scissor. With several, each has a box of its own, so
// none is small.
ALWAYS_INLINE uint32_t store_limits(tile *work, limits box, int v, uint32_t *small) {
    vi32 has_any = {0}, is_small = vi32_splat(-(work->current->samples == 1));
    for (uint32_t s = 0; s < work->current->samples; s++) {
        vi32 is_inside = vi32_splat(-1);
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            int32_t first = work->origin[axis] * SUBPIXELS + sample_offset(work, s, axis);
            vi32 low = vi32_max((box.low[axis] - first + SUBPIXELS - 1) >> SUBPIXEL_BITS,
                                vi32_splat(work->scissor.low[axis]));
            vi32 high = vi32_min((box.high[axis] - first) >> SUBPIXEL_BITS,
                                 vi32_splat(work->scissor.high[axis]));
            VI32(&work->edges.samples[s].low[axis])[v] = low;
            VI32(&work->edges.samples[s].high[axis])[v] = high;
            is_inside &= low <= high;
            is_small &= has_few_stamps(low, high);
        }
        has_any |= is_inside;
    }
    *small = mask_bits(is_small);
    return mask_bits(has_any);
}

// A line's gradients serve only shaders that interpolate for themselves.
ALWAYS_INLINE void store_planes(tile *work, const courses *lines, const vf32 start[ROW_WORDS],
                                const vf32 end[ROW_WORDS], vf32 depth_bias, int v) {
    const bool is_line = work->draw->pipeline->drawn == SHAPE_LINE;
    uint32_t slot = work->drawn_slots + (uint32_t)v * VECTOR_LANES;
    vu32 b1[ROW_WORDS] = {(vu32)(first_center(work, 0) - (vi32)start[0]),
                          (vu32)(first_center(work, 1) - (vi32)start[1])};
    vu32 b2[ROW_WORDS] = {0};
    if (UNLIKELY(work->draw->plan->reads_planes) && is_line) {
        const line_gauge gauge = gauge_of(work->draw->pipeline->line, lines->run);
        const vu32 has_length = (vu32)((lines->run[0] | lines->run[1]) != 0);
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            b1[2 + axis] = quotient(gauge.run[axis], gauge.squared) & has_length;
            b2[2 + axis] = (vu32)vf32_mul((vf32)b1[2 + axis], end[3] - start[3]) & has_length;
        }
    }
    vi32 faces_front = (vu32_load(&work->slot_ids[slot]) & FACES_BACK) == 0;
    vu32 rise = (vu32)(end[2] - start[2]) & -(uint32_t)is_line;
    char *first = (char *)&work->slot_planes[slot];
    store_row(first + B1_ROW, sizeof(planes), b1);
    store_row(first + B2_ROW, sizeof(planes), b2);
    store_row(first + Q_ROW, sizeof(planes),
              (vu32[]){(vu32)start[3], (vu32)end[3], (vu32)start[3], (vu32)faces_front});
    store_row(first + Z_ROW, sizeof(planes), (vu32[]){(vu32)start[2], rise, {0}, (vu32)depth_bias});
}

uint32_t raster_prepare_points_or_lines(tile *work, int v, uint32_t *small) {
    const raster_pipeline *pipeline = work->draw->pipeline;
    const row_sources *rows = work->slot_rows + work->drawn_slots;
    vf32 start[ROW_WORDS], end[ROW_WORDS], traits[ROW_WORDS];
    load_row(SPREAD_LANE, rows, v, 0, 0, start);
    load_row(SPREAD_LANE, rows, v, 1, 0, end);
    load_row(SPREAD_LANE, rows, v, 0, pipeline->layout.traits, traits);
    const courses lines = courses_between(start, end);
    store_planes(work, &lines, start, end, traits[1], v);
    if (pipeline->drawn == SHAPE_POINT) {
        const vi32 *at = lines.ends[0], half = half_sides(traits[0]);
        return store_limits(
            work, (limits){{at[0] - half, at[1] - half}, {at[0] + half - 1, at[1] + half - 1}}, v,
            small);
    }
    int32_t half = outline_line_reach(pipeline) - PIXEL_CENTER;
    store_sides(work, &lines, half, v);
    return store_limits(work, limits_of_lines(work, &lines, half), v, small);
}

int32_t raster_advance_stipple(const raster_pipeline *pipeline, const char *const corners[2],
                               uint32_t *travelled) {
    const row_sources rows = {{corners[0], corners[1]}};
    vf32 start[ROW_WORDS], end[ROW_WORDS];
    load_row(SPREAD_BATCH, &rows, 0, 0, 0, start);
    load_row(SPREAD_BATCH, &rows, 0, 1, 0, end);
    const courses line = courses_between(start, end);
    int32_t phase = (int32_t)*travelled, length;
    if (line_is_rectangle(pipeline->line)) {
        length = (int32_t)scaled_lengths(&line, 1).halves[0][0];
    } else {
        int32_t half = outline_half_width(pipeline);
        vi32 first = next_diamond(&line, 0, half);
        phase += PIXEL_CENTER - forward(&line, first - on_major_axis(&line, line.ends[0]))[0];
        length = MAX(forward(&line, next_diamond(&line, 1, half) - first)[0], 0);
    }
    *travelled = (*travelled + (uint32_t)length) %
                 (STIPPLE_BITS * SUBPIXELS * pipeline->line.stipple_factor);
    return phase;
}
