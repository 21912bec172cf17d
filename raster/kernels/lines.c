// What three edges and a plane cannot say of a line: its weights, the ends of a rectangle, the
// stipple, and how much of a pixel a smooth line covers.
#include "raster/kernels/edges.h"

// A vector of places and their lines. All is in subpixels.
typedef struct line_places {
    vi32 from[2]; // the start
    vi32 run[2];  // from the start to the end
    vi32 phase;   // of the stipple at the start
    vf32 unit[2]; // the direction
    vi32 length;
} line_places;

ALWAYS_INLINE line_places load_lines(const raster_pipeline *pipeline, const batch *fragments,
                                     spread sharing, const lanes at[2], int v) {
    vf32 start[ROW_WORDS], end[ROW_WORDS], center[ROW_WORDS], traits[ROW_WORDS], run[2];
    load_row(sharing, fragments->rows, v, 0, 0, start);
    load_row(sharing, fragments->rows, v, 1, 0, end);
    load_row(sharing, fragments->rows, v, 0, pipeline->layout.traits, traits);
    load_row(sharing, fragments->rows, v, PLANES, B1_ROW, center);
    line_places line = {.phase = (vi32)traits[0] & -pipeline->line.is_stippled};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        line.from[axis] = VI32(&at[axis])[v] + (vi32)center[axis];
        line.run[axis] = (vi32)end[axis] - (vi32)start[axis];
        run[axis] = vf32_from_i32(line.run[axis]);
    }
    vf32 length = vf32_sqrt(run[0] * run[0] + run[1] * run[1]);
    line.unit[0] = run[0] / length;
    line.unit[1] = run[1] / length;
    line.length = vi32_rounded(length);
    return line;
}

ALWAYS_INLINE vi32 distance_toward(const line_places *line, vf32 x, vf32 y) {
    return vi32_rounded(vf32_from_i32(line->from[0]) * x + vf32_from_i32(line->from[1]) * y);
}

ALWAYS_INLINE vi32 is_steep(const line_places *line) {
    return magnitude(line->run[1]) > magnitude(line->run[0]);
}

ALWAYS_INLINE void weigh_lines(const raster_pipeline *pipeline, const batch *fragments,
                               spread sharing, const lanes at[2], lanes *weights) {
    batch_fill(weights, 0);
    for (uint64_t left = fragments->form == FORM_BLOCK ? fragments->alive : UINT64_MAX; left;) {
        int v = __builtin_ctzll(left) / VECTOR_LANES;
        left &= ~vector_lanes(v);
        line_places line = load_lines(pipeline, fragments, sharing, at, v);
        const line_gauge gauge = gauge_of(pipeline->line, line.run);
        VF32(weights)[v] = weight_of_end(&gauge, line.from);
    }
}

void raster_weigh_lines(const raster_pipeline *pipeline, const batch *fragments, const lanes at[2],
                        lanes *weights) {
    WITH_CONSTANT_SPREAD(sharing, fragments->sharing,
                         weigh_lines(pipeline, fragments, sharing, at, weights));
}

ALWAYS_INLINE vi32 along_major_axis(const line_places *line) {
    vi32 from = vi32_select(is_steep(line), line->from[1], line->from[0]);
    return vi32_select(vi32_select(is_steep(line), line->run[1], line->run[0]) < 0, -from, from);
}

// Whether the pattern has a bit at `place` from its start. The half keeps the quotient off a tie.
ALWAYS_INLINE vi32 is_inked(line_state state, vi32 place) {
    if (!state.is_stippled)
        return vi32_splat(-1);
    vf32 pixels = vf32_from_i32(vi32_max(place, (vi32){0}) >> SUBPIXEL_BITS) + 0.5f;
    vi32 bit = vi32_truncated(pixels / (float)state.stipple_factor) & (STIPPLE_BITS - 1);
    return -(vi32_splat(state.stipple_pattern) >> bit & 1);
}

// A place on an end is inside if that is a left edge, or a level one on top.
ALWAYS_INLINE vi32 is_between_ends(const line_places *line) {
    const vi32 *from = line->from, *run = line->run;
    vf32 past_start = cross_sign(from[0], -from[1], run[1], run[0]);
    vf32 past_end = cross_sign(from[0] - run[0], run[1] - from[1], run[1], run[0]);
    vi32 owns_start = (run[0] > 0) | ((run[0] == 0) & (run[1] > 0));
    return vi32_select(owns_start, (past_start >= 0) & (past_end < 0),
                       (past_start > 0) & (past_end <= 0));
}

// The area, in square subpixels, that a line covers of a pixel's square turned to lie along it.
// Such a square meets at most two steps of the stipple.
ALWAYS_INLINE vi32 smooth_area(line_state state, int32_t half_width, const line_places *line) {
    const vi32 zero = {0};
    vi32 along = distance_toward(line, line->unit[0], line->unit[1]);
    vi32 across = magnitude(distance_toward(line, line->unit[1], -line->unit[0]));
    vi32 width = vi32_min(vi32_max(half_width + PIXEL_CENTER - across, zero), zero + SUBPIXELS);
    vi32 low = vi32_min(vi32_max(along - PIXEL_CENTER, zero), line->length) + line->phase;
    vi32 high = vi32_min(vi32_max(along + PIXEL_CENTER, zero), line->length) + line->phase;
    vi32 step = vi32_min((low | (SUBPIXELS - 1)) + 1, high);
    return width *
           (((step - low) & is_inked(state, low)) + ((high - step) & is_inked(state, step)));
}

uint64_t raster_on_line(const raster_pipeline *pipeline, const batch *fragments,
                        const lanes at_sample[2]) {
    const line_state state = pipeline->line;
    const lanes *at = state.mode == LINE_RECTANGULAR ? at_sample : fragments->at;
    int32_t half_width = outline_half_width(pipeline);
    uint64_t inside = 0;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        line_places line = load_lines(pipeline, fragments, fragments->sharing, at, v);
        vi32 is_on;
        if (state.mode == LINE_SMOOTH)
            is_on = smooth_area(state, half_width, &line) > 0;
        else if (state.mode == LINE_RECTANGULAR)
            is_on =
                is_between_ends(&line) &
                is_inked(state, distance_toward(&line, line.unit[0], line.unit[1]) + line.phase);
        else
            is_on = is_inked(state, along_major_axis(&line) + line.phase);
        inside |= in_batch(mask_bits(is_on), v);
    }
    return inside;
}

void raster_fade_alpha(tile *work, const batch *fragments) {
    const raster_pipeline *pipeline = work->shaded->pipeline;
    const lanes *alpha =
        stage_machine_register(work->shader, pipeline->shaders->colors[0][ALPHA_CHANNEL]);
    vf32 *faded = VF32(&work->faded_alpha);
    int32_t half_width = outline_half_width(pipeline);
    for (int v = 0; v < BATCH_VECTORS; v++) {
        line_places line = load_lines(pipeline, fragments, fragments->sharing, fragments->at, v);
        vf32 area = vf32_from_i32(smooth_area(pipeline->line, half_width, &line));
        faded[v] =
            vf32_canonical(vf32_mul(VF32(alpha)[v], area * (1.0f / (SUBPIXELS * SUBPIXELS))));
    }
}
