// The bilinear filter for a pass that reads rgba16f or rgba32f upright, as blurs and resizes do.
//
// The pixels of a column then share their weight across, so each row of texels is blended once for
// all the pixels that need it. Texels are blended as they lie in memory, four channels to a group.
#include "image/kernels/bilinear.h"

// The most rows of texels that are worth it.
enum { MAX_ROWS = 2 * BATCH_SIDE };

typedef struct upright_batch {
    uint32_t x[BATCH_SIDE], y[BATCH_SIDE]; // from the first texel of `rows`, in fixed point
    const uint8_t *rows;
    size_t pitch;
} upright_batch;

// A vector's lanes are whole rows of a narrow strip of the batch. The same pixels as they lie in
// memory, a group for each, fill four vectors.
enum { STRIP_WIDTH = VECTOR_LANES == 4 ? 2 : 4, VECTORS_PER_ROW = STRIP_WIDTH / TEXELS_PER_VECTOR };

ALWAYS_INLINE vf32 load_texels(const uint8_t *from, uint32_t bytes) {
    if (bytes == 8)
        return vf32_load_halves(from);
    vf32 floats;
    memcpy(&floats, from, sizeof floats);
    return floats;
}

ALWAYS_INLINE void store_strip_rows(const vu32 texels[4], int vector, bool finite,
                                    lanes *const channels[TEXEL_CHANNELS]) {
#define IN_MEMORY(lane) (ROW_OF_LANE(lane) * STRIP_WIDTH + COLUMN_OF_LANE(lane))
#define TRANSPOSED(lane) \
    (IN_MEMORY(lane) % TEXELS_PER_VECTOR * 4 + IN_MEMORY(lane) / TEXELS_PER_VECTOR)
    vu32 values[TEXEL_CHANNELS];
    transpose_groups(texels, values);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        vf32 value = (vf32)VECTOR_PERMUTE(values[c], TRANSPOSED);
        if (channels[c])
            VF32(channels[c])[vector] = finite ? value : vf32_canonical(value);
    }
#undef TRANSPOSED
#undef IN_MEMORY
}

typedef enum blended_axes { ACROSS = 1, DOWN = 2, BOTH_AXES = ACROSS | DOWN } blended_axes;

// Every pixel has the same weights, and each row's blend serves the pixels above and below it.
ALWAYS_INLINE void filter_one_to_one(const upright_batch *batch, uint32_t bytes, blended_axes axes,
                                     lanes *const channels[TEXEL_CHANNELS]) {
    const uint8_t *top_left = batch->rows + batch->x[0] / WEIGHT_ONE * bytes;
    const size_t pitch = batch->pitch;
    const vf32 right = weight_as_float(vi32_splat((int32_t)batch->x[0]));
    const vf32 down = weight_as_float(vi32_splat((int32_t)batch->y[0]));
    for (int strip = 0; strip < BATCH_SIDE / STRIP_WIDTH; strip++) {
        vf32 rows[(BATCH_SIDE + 1) * VECTORS_PER_ROW];
        vu32 blended[4];
#pragma GCC unroll 36
        for (int i = 0; i < (int)COUNT_OF(rows); i++) {
            int column = strip * STRIP_WIDTH + i % VECTORS_PER_ROW * TEXELS_PER_VECTOR,
                done = i - VECTORS_PER_ROW;
            const uint8_t *left = top_left + i / VECTORS_PER_ROW * pitch + column * bytes;
            rows[i] = load_texels(left, bytes);
            if (axes & ACROSS)
                rows[i] = blend(rows[i], load_texels(left + bytes, bytes), right);
            if (done >= 0)
                blended[done % 4] =
                    (vu32)(axes & DOWN ? blend(rows[done], rows[i], down) : rows[done]);
            if (done % 4 == 3)
                store_strip_rows(
                    blended, lane_at(strip * STRIP_WIDTH, done / VECTORS_PER_ROW) / VECTOR_LANES,
                    axes != BOTH_AXES, channels);
        }
    }
}

// Whether no half under a one-to-one batch is infinite, NaN or has its sign set. Only then does a
// blend with a weight of 0 surely change nothing.
ALWAYS_INLINE bool halves_are_plain(const upright_batch *batch) {
#if defined(__AVX2__)
    const uint8_t *top_left = batch->rows + batch->x[0] / WEIGHT_ONE * 8;
    __m256i largest = _mm256_setzero_si256();
    UNROLLED
    for (int y = 0; y <= BATCH_SIDE; y++) {
        UNROLLED
        for (int x = 0; x <= BATCH_SIDE; x += 4) {
            const uint8_t *four = top_left + y * batch->pitch + MIN(x, BATCH_SIDE - 3) * 8;
            largest = _mm256_max_epu16(largest, _mm256_loadu_si256((const __m256i_u *)four));
        }
    }
    __m256i excess = _mm256_subs_epu16(largest, _mm256_set1_epi16(HALF_LARGEST));
    return _mm256_testz_si256(excess, excess);
#else
    (void)batch;
    return false;
#endif
}

typedef vf32 blended_row[BATCH_SIDE / TEXELS_PER_VECTOR];

ALWAYS_INLINE void blend_across(const upright_batch *batch, uint32_t row_count, uint32_t bytes,
                                blended_row *restrict rows) {
    uint32_t offsets[BATCH_SIDE];
    blended_row right;
    UNROLLED
    for (int column = 0; column < BATCH_SIDE; column++)
        offsets[column] = batch->x[column] / WEIGHT_ONE * bytes;
    UNROLLED
    for (int i = 0; i < (int)COUNT_OF(right); i++) {
#define X_OF_LANE(lane) batch->x[i * TEXELS_PER_VECTOR + (lane) / 4]
        right[i] = weight_as_float((vi32)(vu32){EACH_LANE(X_OF_LANE)});
#undef X_OF_LANE
    }
    for (uint32_t row = 0; row < row_count; row++) {
        const uint8_t *texels = batch->rows + row * batch->pitch;
        UNROLLED
        for (int i = 0; i < (int)COUNT_OF(right); i++) {
            const uint32_t *own = &offsets[i * TEXELS_PER_VECTOR];
            rows[row][i] = blend(gather_texels(texels, own, 1, bytes),
                                 gather_texels(texels + bytes, own, 1, bytes), right[i]);
        }
    }
}

static void blend_down(const upright_batch *batch, blended_row *restrict rows,
                       lanes *const channels[TEXEL_CHANNELS]) {
    for (int top = 0; top < BATCH_SIDE; top += 4 / VECTORS_PER_ROW) {
        UNROLLED
        for (int strip = 0; strip < BATCH_SIDE / STRIP_WIDTH; strip++) {
            vu32 blended[4];
            UNROLLED
            for (int i = 0; i < 4; i++) {
                uint32_t y = batch->y[top + i / VECTORS_PER_ROW];
                int across = strip * VECTORS_PER_ROW + i % VECTORS_PER_ROW;
                blended[i] =
                    (vu32)blend(rows[y / WEIGHT_ONE][across], rows[y / WEIGHT_ONE + 1][across],
                                weight_as_float(vi32_splat((int32_t)y)));
            }
            store_strip_rows(blended, lane_at(strip * STRIP_WIDTH, top) / VECTOR_LANES, false,
                             channels);
        }
    }
}

ALWAYS_INLINE bool filter_sized(const upright_batch *batch, uint32_t bytes,
                                lanes *const channels[TEXEL_CHANNELS]) {
    uint32_t uneven = 0, lowest = 0;
    UNROLLED
    for (uint32_t i = 0; i < BATCH_SIDE; i++)
        uneven |= (batch->x[i] - batch->x[0] - i * WEIGHT_ONE) |
                  (batch->y[i] - batch->y[0] - i * WEIGHT_ONE);
    if (!uneven) {
        bool across = batch->x[0] % WEIGHT_ONE, down = batch->y[0] % WEIGHT_ONE;
        if (bytes != 8 || (across && down) || !halves_are_plain(batch))
            filter_one_to_one(batch, bytes, BOTH_AXES, channels);
        else if (across)
            filter_one_to_one(batch, bytes, ACROSS, channels);
        else
            filter_one_to_one(batch, bytes, DOWN, channels);
        return true;
    }
    UNROLLED
    for (uint32_t i = 0; i < BATCH_SIDE; i++)
        lowest = MAX(lowest, batch->y[i]);
    uint32_t row_count = lowest / WEIGHT_ONE + 2;
    if (row_count > MAX_ROWS)
        return false;
    blended_row rows[MAX_ROWS];
    blend_across(batch, row_count, bytes, rows);
    blend_down(batch, rows, channels);
    return true;
}

bool filter_upright(const sampling *job, const plane *place,
                    lanes *const channels[TEXEL_CHANNELS]) {
    const image_view *view = job->view;
    lanes positions[2];
    if (job->shape != IMAGE_2D || !footprints_are_upright(job, place, positions))
        return false;
    // Any row above this one wraps round, and so counts as too far below.
    uint32_t top =
        MIN(positions[1].u32[0], positions[1].u32[BOTTOM_LEFT_LANE]) & -(uint32_t)WEIGHT_ONE;
    upright_batch batch;
    batch.rows = view->memory + offset_of_footprint(view, place->level, 0, top);
    batch.pitch = (size_t)view->levels.row_pitch[place->level];
    UNROLLED
    for (int i = 0; i < BATCH_SIDE; i++) {
        batch.x[i] = positions[0].u32[lane_at(i, 0)];
        batch.y[i] = positions[1].u32[lane_at(0, i)] - top;
    }
    lanes *const targets[TEXEL_CHANNELS] = {channels[0], channels[1], channels[2], channels[3]};
    return view->format->bytes == 8 ? filter_sized(&batch, 8, targets)
                                    : filter_sized(&batch, 16, targets);
}
