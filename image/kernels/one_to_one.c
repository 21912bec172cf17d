// The bilinear filter for a pass that steps one texel for each pixel, in rgba16f or rgba32f.
#include "image/kernels/sampling.h"

// Whether the footprints step by exactly one texel for each pixel, as a blur's do.
ALWAYS_INLINE bool is_one_to_one(const sampling *job, const footprints *found) {
    const lanes *at = found->positions;
    if (found->with_form[FORM_SQUARE] != UINT64_MAX || job->layers || job->reference ||
        job->shape != IMAGE_2D ||
        at[0].u32[BATCH_LANES - 1] - at[0].u32[0] != (BATCH_SIDE - 1) * WEIGHT_ONE)
        return false;
    vi32 differences = {0};
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 lane = vi32_lane_index() + v * VECTOR_LANES;
        differences |= (VI32(&at[0])[v] - COLUMN_OF_LANE(lane) * WEIGHT_ONE) ^ at[0].i32[0];
        differences |= (VI32(&at[1])[v] - ROW_OF_LANE(lane) * WEIGHT_ONE) ^ at[1].i32[0];
    }
    return !mask_bits(differences != 0);
}

// A vector's lanes are whole rows of a narrow strip of the batch. The same pixels as they lie in
// memory, a group for each, fill four vectors.
enum {
    STRIP_WIDTH = VECTOR_LANES == 4 ? 2 : 4,
    TEXELS_PER_VECTOR = VECTOR_LANES / 4,
    VECTORS_PER_ROW = STRIP_WIDTH / TEXELS_PER_VECTOR
};

ALWAYS_INLINE int lane_at(int column, int row) {
    return (column & 1) | (row & 1) << 1 | (column & 2) << 1 | (row & 2) << 2 | (column & 4) << 2 |
           (row & 4) << 3;
}

ALWAYS_INLINE vf32 load_texels(const uint8_t *from, uint32_t bytes) {
    if (bytes == 8)
        return vf32_load_halves(from);
    vf32 floats;
    memcpy(&floats, from, sizeof floats);
    return floats;
}

ALWAYS_INLINE void store_strip_rows(const vu32 texels[4], int vector,
                                    lanes *const channels[TEXEL_CHANNELS]) {
#define IN_MEMORY(lane) (ROW_OF_LANE(lane) * STRIP_WIDTH + COLUMN_OF_LANE(lane))
#define TRANSPOSED(lane) \
    (IN_MEMORY(lane) % TEXELS_PER_VECTOR * 4 + IN_MEMORY(lane) / TEXELS_PER_VECTOR)
    vu32 values[TEXEL_CHANNELS];
    transpose_groups(texels, values);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (channels[c])
            VF32(channels[c])[vector] = vf32_canonical((vf32)VECTOR_PERMUTE(values[c], TRANSPOSED));
#undef TRANSPOSED
#undef IN_MEMORY
}

// All lanes then have the same weights, so texels of four floats or halves are blended as they lie
// in memory, and each row's blend serves the pixels above and below it.
ALWAYS_INLINE void filter_strips(const footprints *found, uint32_t bytes,
                                 lanes *const channels[TEXEL_CHANNELS]) {
    const uint8_t *top_left = found->rows[0] + found->corners[0].offsets.u32[0];
    const size_t pitch = (size_t)(found->rows[1] - found->rows[0]);
    const vf32 right = weight_as_float(vi32_splat(found->positions[0].i32[0]));
    const vf32 down = weight_as_float(vi32_splat(found->positions[1].i32[0]));
    for (int strip = 0; strip < BATCH_SIDE / STRIP_WIDTH; strip++) {
        vf32 rows[(BATCH_SIDE + 1) * VECTORS_PER_ROW];
        vu32 blended[4];
#pragma GCC unroll 36
        for (int i = 0; i < (int)COUNT_OF(rows); i++) {
            int column = strip * STRIP_WIDTH + i % VECTORS_PER_ROW * TEXELS_PER_VECTOR,
                done = i - VECTORS_PER_ROW;
            const uint8_t *left = top_left + i / VECTORS_PER_ROW * pitch + column * bytes;
            rows[i] = blend(load_texels(left, bytes), load_texels(left + bytes, bytes), right);
            if (done >= 0)
                blended[done % 4] = (vu32)blend(rows[done], rows[i], down);
            if (done % 4 == 3)
                store_strip_rows(
                    blended, lane_at(strip * STRIP_WIDTH, done / VECTORS_PER_ROW) / VECTOR_LANES,
                    channels);
        }
    }
}

bool filter_one_to_one(const sampling *job, const footprints *found,
                       lanes *const channels[TEXEL_CHANNELS]) {
    if (!is_one_to_one(job, found))
        return false;
    if (found->texel_bytes == 8)
        filter_strips(found, 8, channels);
    else
        filter_strips(found, 16, channels);
    return true;
}
