// Vector helpers for the rasterizer: rows of records to and from lanes, and comparisons.
#pragma once

#include "raster/kernels/parts.h"

enum { VECTOR_QUADS = VECTOR_LANES / QUAD_LANES };

#define ACROSS_BATCH(v) UNROLLED for (int v = 0; v < BATCH_VECTORS; v++)

// Runs the statement with `name` a constant that equals `sharing`.
#define WITH_CONSTANT_SPREAD(name, sharing, ...) \
    if ((sharing) == SPREAD_BATCH) {             \
        const spread name = SPREAD_BATCH;        \
        __VA_ARGS__;                             \
    } else if ((sharing) == SPREAD_QUAD) {       \
        const spread name = SPREAD_QUAD;         \
        __VA_ARGS__;                             \
    } else {                                     \
        const spread name = SPREAD_LANE;         \
        __VA_ARGS__;                             \
    }

ALWAYS_INLINE vu32 vu32_load(const void *words) {
    vu32 loaded;
    memcpy(&loaded, words, sizeof loaded);
    return loaded;
}

ALWAYS_INLINE uint64_t in_batch(uint32_t bits, int vector) {
    return (uint64_t)bits << (vector * VECTOR_LANES);
}

ALWAYS_INLINE vi32 vector_mask(uint64_t batch_bits, int vector) {
#if defined(__AVX512F__)
    return mask_from_bits(vector_bits(batch_bits, vector));
#else
    // Neighbouring vectors share the word that is splatted.
    int first = vector * VECTOR_LANES;
    vu32 bit = (vu32)vi32_splat(1) << (vu32)(vi32_lane_index() + (first & 31));
    return ((uint32_t)(batch_bits >> (first & 32)) & bit) == bit;
#endif
}

// The first `count` of 1 to 64 bits.
ALWAYS_INLINE uint64_t first_lanes(uint32_t count) {
    return UINT64_MAX >> (BATCH_LANES - count);
}

ALWAYS_INLINE void batch_from_bits(lanes *mask, uint64_t bits) {
    ACROSS_BATCH (v)
        VI32(mask)[v] = vector_mask(bits, v);
}

ALWAYS_INLINE void set_active(stage_machine *shader, uint64_t active) {
    if (shader->active_lanes != active)
        batch_from_bits(shader->active, active);
    shader->active_lanes = active;
}

// The lanes that are negative.
ALWAYS_INLINE uint64_t batch_signs(const vi32 values[BATCH_VECTORS]) {
    uint64_t signs = 0;
#if VECTOR_LANES == 8
    // Narrowing with saturation keeps the signs, but interleaves the vectors' halves.
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v += 4) {
        const x86_int *four = (const x86_int *)&values[v];
        x86_int bytes = _mm256_packs_epi16(_mm256_packs_epi32(four[0], four[1]),
                                           _mm256_packs_epi32(four[2], four[3]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        signs |= in_batch((uint32_t)_mm256_movemask_epi8(bytes), v);
    }
#else
    ACROSS_BATCH (v)
        signs |= in_batch(mask_bits(values[v] < 0), v);
#endif
    return signs;
}

// The first lane of each quad that has any of `pixels`.
ALWAYS_INLINE uint64_t quads_with(uint64_t pixels) {
    pixels |= pixels >> 1;
    pixels |= pixels >> 2;
    return pixels & 0x1111111111111111;
}

ALWAYS_INLINE uint32_t first_entry(uint32_t slot, uint32_t block) {
    return slot << QUEUED_SLOT_SHIFT | block * BATCH_LANES << QUEUED_PIXEL_SHIFT;
}

ALWAYS_INLINE uint32_t quad_entry(uint32_t first, uint64_t pixels, uint32_t quad) {
    return first | quad * QUAD_LANES << QUEUED_PIXEL_SHIFT |
           (pixels >> quad * QUAD_LANES & QUEUED_COVERAGE);
}

// The quad of a block at this place in the order of subgroups. A subgroup is a rectangle of quads,
// row by row. Only a 4 x 4 one differs from the block's rows.
ALWAYS_INLINE uint32_t wave_quad(uint32_t wave_size, uint32_t place) {
    return wave_size == STAMP_LANES ? place : (place & 9) | (place & 2) << 1 | (place & 4) >> 1;
}

// The same batch, with only some of its lanes alive. It may refer to `samples`.
ALWAYS_INLINE batch batch_within(const batch *whole, uint64_t kept, lanes *samples) {
    batch part = *whole;
    part.alive &= kept;
    for (int v = 0; whole->samples && v < BATCH_VECTORS; v++)
        VI32(samples)[v] = VI32(whole->samples)[v] & vector_mask(kept, v);
    part.samples = whole->samples ? samples : NULL;
    return part;
}

// The lanes in which any of `bits` is set.
ALWAYS_INLINE uint64_t lanes_with(const lanes *words, uint32_t bits) {
    vi32 lacks[BATCH_VECTORS];
    ACROSS_BATCH (v)
        lacks[v] = (VU32(words)[v] & bits) == 0;
    return ~batch_signs(lacks);
}

// Quad g of the result is the row at `place` in source `which` of rows[g * step].
ALWAYS_INLINE vu32 gather_rows(const row_sources *rows, int step, int which, uint32_t place) {
#define ROW(g) _mm_load_si128((const __m128i *)(rows[(g)*step].of[which] + place))
#if VECTOR_LANES == 16
    __m512i low = _mm512_castsi256_si512(_mm256_set_m128i(ROW(1), ROW(0)));
    return (vu32)_mm512_inserti32x4(_mm512_inserti32x4(low, ROW(2), 2), ROW(3), 3);
#elif VECTOR_LANES == 8
    return (vu32)_mm256_set_m128i(ROW(1), ROW(0));
#else
    (void)step;
    return vu32_load(rows->of[which] + place);
#endif
#undef ROW
}

#define WORD_0(lane) ((lane) / 4 * 4)
#define WORD_1(lane) (WORD_0(lane) + 1)
#define WORD_2(lane) (WORD_0(lane) + 2)
#define WORD_3(lane) (WORD_0(lane) + 3)

// From a row in each quad.
ALWAYS_INLINE void spread_row(vf32 row, vf32 words[ROW_WORDS]) {
    words[0] = VECTOR_PERMUTE(row, WORD_0);
    words[1] = VECTOR_PERMUTE(row, WORD_1);
    words[2] = VECTOR_PERMUTE(row, WORD_2);
    words[3] = VECTOR_PERMUTE(row, WORD_3);
}

// Gives each word of a row a vector to itself, for vector `v` of a batch.
ALWAYS_INLINE void load_row(spread sharing, const row_sources *rows, int v, int which,
                            uint32_t place, vf32 words[ROW_WORDS]) {
    if (sharing == SPREAD_BATCH) {
        UNROLLED
        for (int i = 0; i < ROW_WORDS; i++)
            words[i] = vf32_splat(((const float *)(rows->of[which] + place))[i]);
    } else if (sharing == SPREAD_QUAD) {
        spread_row((vf32)gather_rows(rows + v * VECTOR_QUADS, 1, which, place), words);
    } else {
        vu32 gathered[QUAD_LANES];
        UNROLLED
        for (int i = 0; i < QUAD_LANES; i++)
            gathered[i] = gather_rows(rows + v * VECTOR_LANES + i, QUAD_LANES, which, place);
        transpose_groups(gathered, (vu32 *)words);
    }
}

ALWAYS_INLINE lane_group quad_of(vu32 vector, int quad) {
#define QUAD(g) __builtin_shufflevector(vector, vector, FOUR_LANES(, (g) % VECTOR_QUADS * 4))
    return quad == 0 ? QUAD(0) : quad == 1 ? QUAD(1) : quad == 2 ? QUAD(2) : QUAD(3);
#undef QUAD
}

// Writes a row in each of VECTOR_LANES records.
ALWAYS_INLINE void store_row(char *first, size_t stride, const vu32 words[ROW_WORDS]) {
    vu32 rows[QUAD_LANES];
    transpose_groups(words, rows);
    UNROLLED
    for (int lane = 0; lane < VECTOR_LANES; lane++)
        *(lane_group *)(first + lane * stride) =
            quad_of(rows[lane % QUAD_LANES], lane / QUAD_LANES);
}

// A plane at an offset in subpixels from corner 0.
ALWAYS_INLINE vf32 plane_at(vf32 base, vf32 by_x, vf32 by_y, const vf32 offset[2]) {
    return base + (vf32_mul(by_x, offset[0]) + vf32_mul(by_y, offset[1]));
}

// Has the sign of x1 * y2 - x2 * y1. Rounding keeps the order of the products, and if it makes them
// equal, their difference is small enough for 32 bits.
ALWAYS_INLINE vf32 cross_sign(vi32 x1, vi32 y1, vi32 x2, vi32 y2) {
    vf32 rounded = vf32_from_i32(x1) * vf32_from_i32(y2) - vf32_from_i32(x2) * vf32_from_i32(y1);
    vi32 wrapped = (vi32)((vu32)x1 * (vu32)y2 - (vu32)x2 * (vu32)y1);
    return vf32_select(rounded == 0, vf32_from_i32(wrapped), rounded);
}

ALWAYS_INLINE vi32 compared(shale_compare_op op, vf32 incoming, vf32 stored) {
    switch (op) {
    case SHALE_COMPARE_LESS: return incoming < stored;
    case SHALE_COMPARE_LESS_EQUAL: return incoming <= stored;
    case SHALE_COMPARE_GREATER: return incoming > stored;
    case SHALE_COMPARE_GREATER_EQUAL: return incoming >= stored;
    case SHALE_COMPARE_EQUAL: return incoming == stored;
    case SHALE_COMPARE_NOT_EQUAL: return incoming != stored;
    default: return vi32_splat(-(op == SHALE_COMPARE_ALWAYS));
    }
}

// NaN gives `low`.
ALWAYS_INLINE vf32 clamped(vf32 x, float low, float high) {
    return vf32_at_most(vf32_at_least(x, vf32_splat(low)), vf32_splat(high));
}

// The pixels of a triangle's box whose samples it could cover. None on its right or bottom is in.
ALWAYS_INLINE void pixel_span(const output_plan *plan, vi32 a, vi32 b, vi32 c, vi32 span[2]) {
    span[0] =
        (vi32_min(vi32_min(a, b), c) + (SUBPIXELS - 1 - plan->greatest_offset)) >> SUBPIXEL_BITS;
    span[1] = (vi32_max(vi32_max(a, b), c) - (1 + plan->least_offset)) >> SUBPIXEL_BITS;
}

ALWAYS_INLINE vf32 least_of(const vf32 corners[SHAPE_TRIANGLE]) {
    return vf32_at_most(vf32_at_most(corners[0], corners[1]), corners[2]);
}

ALWAYS_INLINE vf32 greatest_of(const vf32 corners[SHAPE_TRIANGLE]) {
    return vf32_at_least(vf32_at_least(corners[0], corners[1]), corners[2]);
}

// Of a triangle's box, from its corners' places along an axis.
ALWAYS_INLINE vi32 side_of(const vi32 at[SHAPE_TRIANGLE]) {
    return vi32_max(vi32_max(at[0], at[1]), at[2]) - vi32_min(vi32_min(at[0], at[1]), at[2]);
}

// The area of a triangle's box over `area`, which is twice its own. Rounding errors in its planes
// grow with this.
ALWAYS_INLINE vf32 thinness(const vi32 x[SHAPE_TRIANGLE], const vi32 y[SHAPE_TRIANGLE], vf32 area) {
    return vf32_from_i32(side_of(x)) * vf32_from_i32(side_of(y)) / vf32_abs(area);
}

// Half the side of each point, in subpixels. The sizes are as in vertex_traits.
ALWAYS_INLINE vi32 half_sides(vf32 sizes) {
    return vi32_rounded(clamped(sizes, 1, WIDEST_OUTLINE) * (float)PIXEL_CENTER);
}

ALWAYS_INLINE vi32 magnitude(vi32 x) {
    return vi32_max(x, -x);
}

// The place of each lane of vector `v` in its block, along an axis.
ALWAYS_INLINE vi32 lane_places(int v, int axis) {
    vi32 lane = vi32_lane_index() + v * VECTOR_LANES;
    return axis ? LANE_Y(lane) : LANE_X(lane);
}

// The logarithm of each fragment's size along an axis, for vector `v`.
ALWAYS_INLINE vi32 fragment_bits(const batch *fragments, int v, int axis) {
    return fragments->rates ? RATE_BITS(VI32(fragments->rates)[v], axis) : vi32_splat(0);
}

// In the pass, along an axis.
ALWAYS_INLINE vi32 first_pixel(const tile *work, const batch *fragments, int v, int axis) {
    vi32 pixel = (VI32(&fragments->at[axis])[v] >> SUBPIXEL_BITS) + work->origin[axis];
    return fragments->rates ? pixel & -(1 << fragment_bits(fragments, v, axis)) : pixel;
}

static inline uint32_t group_of_lane(const batch *fragments, uint32_t lane) {
    return fragments->sharing == SPREAD_BATCH  ? 0
           : fragments->sharing == SPREAD_QUAD ? lane / QUAD_LANES
                                               : lane;
}

static inline const planes *planes_of_lane(const batch *fragments, uint32_t lane) {
    return (const planes *)fragments->rows[group_of_lane(fragments, lane)].of[PLANES];
}
