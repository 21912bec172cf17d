// Drops the triangles that face the wrong way, have no area, or are so small that they plainly miss
// every sample, and finds the tiles of the rest.
#include "raster/kernels/rows.h"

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

ALWAYS_INLINE void load_corners(const char *vertices, uint32_t stride, const primitive *triangles,
                                vi32 at[2][SHAPE_TRIANGLE]) {
    vu32 scaled[ROW_WORDS];
    UNROLLED
    for (int i = 0; i < ROW_WORDS; i++)
        scaled[i] = ((const vu32 *)triangles)[i] * stride;
    const primitive *offsets = (const primitive *)in_memory(scaled);
    UNROLLED
    for (int c = 0; c < SHAPE_TRIANGLE; c++) {
        vu32 rows[QUAD_LANES], words[ROW_WORDS];
        UNROLLED
        for (int i = 0; i < QUAD_LANES; i++) {
            row_sources quads[VECTOR_QUADS];
            UNROLLED
            for (int quad = 0; quad < VECTOR_QUADS; quad++)
                quads[quad].of[0] = vertices + offsets[quad * QUAD_LANES + i].corners[c];
            rows[i] = gather_rows(quads, 1, 0, 0);
        }
        transpose_groups(rows, words);
        at[0][c] = (vi32)words[0];
        at[1][c] = (vi32)words[1];
    }
}

ALWAYS_INLINE uint32_t cull(const raster_pipeline *pipeline, const pass *current, rectangle scissor,
                            const char *vertices, primitive *triangles, uint32_t count,
                            kept_primitive *kept, bool overestimates) {
    const shale_raster_state *state = &pipeline->state->raster;
    bool clockwise_front = state->front == SHALE_FRONT_CLOCKWISE;
    int32_t keeps_clockwise =
        -!(state->cull & (clockwise_front ? SHALE_CULL_FRONT : SHALE_CULL_BACK));
    int32_t keeps_counter =
        -!(state->cull & (clockwise_front ? SHALE_CULL_BACK : SHALE_CULL_FRONT));
    int32_t tiny_side = current->samples == 1 && !overestimates ? 2 : 0;
    // Areas are whole numbers, and overestimation takes one of 0 as facing back.
    float turning_area = !overestimates ? 0 : clockwise_front ? 0.5f : -0.5f;
    kept_primitive *next = kept;
    // The padding has no area.
    memset(triangles + count, 0, VECTOR_LANES * sizeof *triangles);
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        vi32 at[2][SHAPE_TRIANGLE], low[2], tiles[2][2];
        load_corners(vertices, pipeline->layout.bytes, triangles + first, at);
        vf32 area = cross_sign(at[0][1] - at[0][0], at[1][1] - at[1][0], at[0][2] - at[0][0],
                               at[1][2] - at[1][0]);
        vi32 survives =
            ((area > turning_area) & keeps_clockwise) | ((area < turning_area) & keeps_counter);
        if (!mask_bits(survives))
            continue;
        vi32 is_tiny = survives;
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vi32 span[2];
            pixel_span(&pipeline->plan, at[axis][0], at[axis][1], at[axis][2], span);
            low[axis] = span[0];
            is_tiny &= span[1] - span[0] < tiny_side;
            span[0] = vi32_max(span[0], vi32_splat(scissor.low[axis]));
            span[1] = vi32_min(span[1], vi32_splat(scissor.high[axis]));
            survives &= span[0] <= span[1];
            tiles[axis][0] = (span[0] >> current->tile_bits) - (int32_t)current->first_tile[axis];
            tiles[axis][1] = (span[1] >> current->tile_bits) - (int32_t)current->first_tile[axis];
        }
        survives &= ~(is_tiny & miss_four_centers(at, low, area));
        const vu32 placed[] = {(vu32)(tiles[1][0] * (int32_t)current->tiles_across + tiles[0][0]),
                               (vu32)(tiles[0][1] - tiles[0][0]) | (vu32)(tiles[1][1] - tiles[1][0])
                                                                       << 16};
        const uint32_t *words = in_memory(placed);
        if (overestimates)
            survives &= vi32_lane_index() < (int32_t)(count - first);
        for (uint64_t left = mask_bits(survives); left; next++) {
            uint32_t lane = take_lowest(&left);
            next->shape = triangles[first + lane];
            next->tile = words[lane];
            memcpy(next->more, &words[VECTOR_LANES + lane], sizeof next->more);
        }
    }
    return (uint32_t)(next - kept);
}

uint32_t raster_cull(const raster_pipeline *pipeline, const pass *current, rectangle scissor,
                     const char *vertices, primitive *triangles, uint32_t count,
                     kept_primitive *kept) {
    if (UNLIKELY(pipeline->plan.conservative == SHALE_CONSERVATIVE_OVER))
        return cull(pipeline, current, scissor, vertices, triangles, count, kept, true);
    return cull(pipeline, current, scissor, vertices, triangles, count, kept, false);
}
