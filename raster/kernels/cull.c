// Drops the triangles that face the wrong way, have no area, or have no sample in their box, and
// finds the tiles of the rest.
#include "raster/kernels/rows.h"

// Has the sign of x1 * y2 - x2 * y1. Rounding keeps the order of the products, and if it makes them
// equal, their difference is small enough for 32 bits.
ALWAYS_INLINE vf32 area_sign(const vi32 x[SHAPE_TRIANGLE], const vi32 y[SHAPE_TRIANGLE]) {
    vi32 x1 = x[1] - x[0], y1 = y[1] - y[0], x2 = x[2] - x[0], y2 = y[2] - y[0];
    vf32 rounded = vf32_from_i32(x1) * vf32_from_i32(y2) - vf32_from_i32(x2) * vf32_from_i32(y1);
    vi32 wrapped = (vi32)((vu32)x1 * (vu32)y2 - (vu32)x2 * (vu32)y1);
    return vf32_select(rounded == 0, vf32_from_i32(wrapped), rounded);
}

uint32_t KERNEL_NAME(raster_cull)(const raster_pipeline *pipeline, const pass *current,
                                  rectangle scissor, const char *vertices, primitive *triangles,
                                  uint32_t count, kept_primitive *kept) {
    const shale_raster_state *state = &pipeline->state.raster;
    bool clockwise_front = state->front == SHALE_FRONT_CLOCKWISE;
    int32_t keeps_clockwise =
        -!(state->cull & (clockwise_front ? SHALE_CULL_FRONT : SHALE_CULL_BACK));
    int32_t keeps_counter =
        -!(state->cull & (clockwise_front ? SHALE_CULL_BACK : SHALE_CULL_FRONT));
    uint32_t stride = pipeline->layout.bytes, tile_bits = current->tile_bits;
    kept_primitive *next = kept;
    // The padding has no area.
    memset(triangles + count, 0, VECTOR_LANES * sizeof *triangles);
    for (uint32_t first = 0; first < count; first += VECTOR_LANES) {
        vu32 corners[ROW_WORDS];
        vi32 at[2][SHAPE_TRIANGLE];
        words_load((const uint8_t *)(triangles + first), sizeof(primitive), corners);
        UNROLLED
        for (int c = 0; c < SHAPE_TRIANGLE; c++) {
            vu32 words[2];
            corners[c] *= stride;
            words_gather((const uint8_t *)vertices, in_memory(&corners[c]), 8, words);
            at[0][c] = (vi32)words[0];
            at[1][c] = (vi32)words[1];
        }
        vf32 area = area_sign(at[0], at[1]);
        vi32 survives = ((area > 0) & keeps_clockwise) | ((area < 0) & keeps_counter);
        vi32 tiles[2] = {0};
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vi32 span[2];
            pixel_span(current, at[axis][0], at[axis][1], at[axis][2], span);
            span[0] = vi32_max(span[0], vi32_splat(scissor.low[axis]));
            span[1] = vi32_min(span[1], vi32_splat(scissor.high[axis]));
            survives &= span[0] <= span[1];
            tiles[0] |= (vi32)((vu32)span[0] >> tile_bits << 16 * axis);
            tiles[1] |= (vi32)((vu32)span[1] >> tile_bits << 16 * axis);
        }
        const uint32_t *ends = in_memory(tiles);
        for (uint64_t left = mask_bits(survives); left; next++) {
            uint32_t lane = take_lowest(&left);
            next->shape = triangles[first + lane];
            memcpy(next->low, &ends[lane], sizeof next->low);
            memcpy(next->high, &ends[VECTOR_LANES + lane], sizeof next->high);
            next->layer = 0;
        }
    }
    return (uint32_t)(next - kept);
}
