// The trilinear filter for a pass that reads a 3D image upright and magnified, as fog and views of
// slices do.
//
// The pixels of a column then share their blends across, which a tuned filter makes once for each
// row of texels. In such a row of results the columns are in the order 0, 1, 4, 5, 2, 3, 6, 7, so
// that one shuffle turns two rows into the quads of a batch.
#include "image/kernels/sampling.h"

// A batch has room for this many rows of results. The right half of the batch is so far on.
enum { MAX_ROWS = BATCH_LANES / BATCH_SIDE, RIGHT_HALF = 16 / VECTOR_LANES };

#define UPPER_PAIRS(i) GROUP_PICK(i, (i) % 4 / 2, (i) % 2)
#define LOWER_PAIRS(i) (UPPER_PAIRS(i) + 2)

// From quads in the two halves of a batch, their upper or lower row; or the reverse.
ALWAYS_INLINE vu32 exchange_pairs(vu32 first, vu32 second, int which) {
    return which ? GROUP_SHUFFLE(first, second, LOWER_PAIRS)
                 : GROUP_SHUFFLE(first, second, UPPER_PAIRS);
}

// The value of each lane's column, for a vector of rows of results.
ALWAYS_INLINE vu32 of_columns(const lanes *values, int vector) {
#define IN_TOP_ROW(i) UPPER_PAIRS((i) % BATCH_SIDE)
    const vu32 *left = &VU32(values)[vector * VECTOR_LANES % BATCH_SIDE / VECTOR_LANES];
    return GROUP_SHUFFLE(left[0], left[RIGHT_HALF], IN_TOP_ROW);
#undef IN_TOP_ROW
}

// Whether each column has one slice, which is not in the border.
ALWAYS_INLINE bool columns_keep_to_slices(const lanes slices[2]) {
    vi32 differences = {0}, signs = {0};
    UNROLLED
    for (int i = 0; i < 2 * BATCH_VECTORS; i++) {
        const vi32 *own = VI32(&slices[i / BATCH_VECTORS]);
        const int v = i % BATCH_VECTORS;
        vi32 top = own[TOP_OF_COLUMN(v * VECTOR_LANES) / VECTOR_LANES];
        differences |= own[v] ^ VECTOR_PERMUTE(top, TOP_OF_COLUMN);
        signs |= top;
    }
    return !sign_bits((differences != 0) | signs);
}

// The rows of texels under a batch, blended across in each slice.
typedef struct blended_rows {
    lanes values[TEXEL_CHANNELS][2];
    uint32_t top, count;        // the first, in fixed point
    uint32_t behind;            // how many values the second slice starts after the first
    uint32_t above[BATCH_SIDE]; // each row of pixels, counted from the first
} blended_rows;

// Any row above the top wraps round, and so counts as too far below.
ALWAYS_INLINE void find_rows(const lanes *down, blended_rows *rows) {
    rows->top = MIN(down->u32[0], down->u32[BOTTOM_LEFT_LANE]) & -(uint32_t)WEIGHT_ONE;
    rows->count = 0;
    UNROLLED
    for (int i = 0; i < BATCH_SIDE; i++) {
        rows->above[i] = (down->u32[lane_at(0, i)] - rows->top) / WEIGHT_ONE;
        rows->count = MAX(rows->count, rows->above[i] + 2);
    }
}

// `together` is how many slices one run of the filter takes, each in its share of the lanes.
// Returns false if the format has no tuned filter.
ALWAYS_INLINE bool blend_across(const sampling *job, int level, const lanes *across,
                                const lanes slices[2], int together,
                                lanes *const channels[TEXEL_CHANNELS], blended_rows *rows) {
    const image_view *view = job->view;
    const level_shape shape = shape_of_level(view, level);
    const uint32_t bytes = view->format->bytes;
    const int share = BATCH_VECTORS / together;
    const uint64_t used = low_bits(rows->count * BATCH_SIDE);
    rows->behind = BATCH_LANES / together;
    footprints found;
    footprints_start(&found, used | used << rows->behind % BATCH_LANES, FORM_SQUARE,
                     view->memory + offset_of_footprint(view, level, 0, rows->top), 0, bytes);
    found.is_row = true;
    vu32 row_offsets[BATCH_VECTORS];
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        VU32(&found.positions[0])[v] = of_columns(across, v);
        vi32 row = (vi32_lane_index() + v % share * VECTOR_LANES) / BATCH_SIDE;
        if (VECTOR_LANES > BATCH_SIDE) // the last vector may have a row to spare
            row = vi32_min(row, vi32_splat((int32_t)rows->count - 1));
        row_offsets[v] = (vu32)row * shape.row_pitch + of_columns(across, v) / WEIGHT_ONE * bytes;
    }
    for (int i = 0; i < 2; i += together) {
        vu32 offsets[BATCH_VECTORS];
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            offsets[v] = row_offsets[v] + of_columns(&slices[i + v / share], v) * shape.slice_pitch;
        UNROLLED
        for (int v = 0; v < BATCH_VECTORS; v++)
            VU32(&found.corners[0].offsets)[v] = offsets[v];
        lanes *results[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            results[c] = channels[c] ? &rows->values[c][i] : NULL;
        if (!filter_tuned(job, &found, results))
            return false;
    }
    return true;
}

// What is above the upper or lower pixels of a vector's quads in the left half, and of those in the
// right. `values` is one row of results on, to give what is below them.
ALWAYS_INLINE vf32 load_results(const blended_rows *rows, const float *values, int vector,
                                int lower) {
#define QUAD(g) (vector * VECTOR_LANES + 4 * (g))
#define START(g) \
    (values + (size_t)rows->above[ROW_OF_LANE(QUAD(g)) + lower] * BATCH_SIDE + QUAD(g) % BATCH_SIDE)
#define GROUP(g) load_whole_group((const uint8_t *)START(g))
    return VECTOR_LANES <= BATCH_SIDE ? *(const vf32 *)START(0) : (vf32)JOIN_GROUPS(GROUP);
#undef GROUP
#undef START
#undef QUAD
}

ALWAYS_INLINE void blend_down_and_behind(const blended_rows *restrict rows, const lanes *down,
                                         const lanes *behind, bool is_float,
                                         lanes *const channels[TEXEL_CHANNELS]) {
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        if (v & RIGHT_HALF)
            continue;
        vf32 downs[2], behinds[2];
        UNROLLED
        for (int lower = 0; lower < 2; lower++) {
            downs[lower] = weight_as_float((vi32)fill_groups(VU32(down)[v], 2 * lower));
            behinds[lower] = weight_as_float(
                (vi32)exchange_pairs(VU32(behind)[v], VU32(behind)[v + RIGHT_HALF], lower));
        }
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            if (!channels[c])
                continue;
            vf32 results[2];
            UNROLLED
            for (int lower = 0; lower < 2; lower++) {
                vf32 slices[2];
                UNROLLED
                for (int i = 0; i < 2; i++) {
                    const float *values = (const float *)rows->values[c] + (size_t)i * rows->behind;
                    slices[i] =
                        blend(load_results(rows, values, v, lower),
                              load_results(rows, values + BATCH_SIDE, v, lower), downs[lower]);
                }
                results[lower] = blend(slices[0], slices[1], behinds[lower]);
                results[lower] = is_float ? vf32_canonical(results[lower]) : results[lower];
            }
            vu32 *left = &VU32(channels[c])[v];
            left[0] = exchange_pairs((vu32)results[0], (vu32)results[1], 0);
            left[RIGHT_HALF] = exchange_pairs((vu32)results[0], (vu32)results[1], 1);
        }
    }
}

bool filter_upright_volume(const sampling *job, const plane *place, const lanes slices[2],
                           const lanes *weights, lanes *const channels[TEXEL_CHANNELS]) {
    lanes positions[2];
    if (!footprints_are_upright(job, place, positions) || !columns_keep_to_slices(slices))
        return false;
    blended_rows rows;
    find_rows(&positions[1], &rows);
    lanes *const targets[TEXEL_CHANNELS] = {channels[0], channels[1], channels[2], channels[3]};
    if (rows.count > MAX_ROWS)
        return false;
    const bool is_tuned =
        2 * rows.count <= MAX_ROWS
            ? blend_across(job, place->level, &positions[0], slices, 2, targets, &rows)
            : blend_across(job, place->level, &positions[0], slices, 1, targets, &rows);
    if (!is_tuned)
        return false;
    if (channel_is_float(job->view->format->channels[0]))
        blend_down_and_behind(&rows, &positions[1], weights, true, targets);
    else
        blend_down_and_behind(&rows, &positions[1], weights, false, targets);
    return true;
}
