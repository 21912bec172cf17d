// A first estimate of `pow` in floats, from a table for its exponent. It takes half the time
// of the general estimate, which is left for the batches where it cannot decide.
#include "math/power_tables.h"
#include "math/kernels/rounding.h"

#if HAS_POWER_TABLES
enum { CELL_SHIFT = FLOAT_FRACTION_BITS - POWER_CELL_BITS };
enum { FIRST_CELL = (FLOAT_BIAS + POWER_LEAST_BINADE) << POWER_CELL_BITS };

ALWAYS_INLINE vf32 load_four(const power_cell *table, const uint32_t *at) {
#define PAIR(i)                                                           \
    _mm_loadh_pi((__m128)_mm_loadl_epi64((const __m128i *)&table[at[i]]), \
                 (const __m64 *)&table[at[(i) + 1]])
    return _mm256_set_m128(PAIR(4), PAIR(0));
#undef PAIR
}

ALWAYS_INLINE vf32 centre_of_cell(vf32 x) {
    return (vf32)(((vi32)x & -(1 << CELL_SHIFT)) | 1 << (CELL_SHIFT - 1));
}

// With c the centre of its cell, x = c (1 + r), and |r| <= 2^-10. Zero gets the last cell, and any
// other base that is not listed has NaN for r.
ALWAYS_INLINE void find_cells(const lanes *x, lanes *cells, lanes *r) {
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) {
        vf32 base = VF32(x)[i];
        vu32 cell = vu32_min(((vu32)base >> CELL_SHIFT) - FIRST_CELL, (vu32){0} + POWER_CELLS);
        vf32 centre = centre_of_cell(base);
        VU32(cells)[i] = cell;
        VF32(r)[i] = vf32_select(cell == POWER_CELLS, (vf32)(base != 0), (base - centre) / centre);
    }
    __asm__("" : "+m"(*cells)); // lanes are quicker to load than to extract
}

// The table's own error, as a part of the result.
#define TABLE_ERROR 0x1p-44f

// x^y = c^y (1 + r)^y. What is added to the float nearest c^y has five roundings and one dropped
// product against it, each of 2^-24 of itself at most, and the series adds less than a seventh.
// Returns the lanes in which the two ends of that range round apart.
ALWAYS_INLINE uint64_t estimate_in_floats(lanes *out, const lanes *cells, const lanes *ratios,
                                          float y, const power_cell *table) {
    const vf32 second = vf32_splat(y * (y - 1) / 2), third = second * ((y - 2) * (1 / 3.0f));
    lanes doubts;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const uint32_t *at = &cells->u32[i * VECTOR_LANES];
        vf32 some = load_four(table, at), others = load_four(table, at + 2);
        vf32 high = _mm256_shuffle_ps(some, others, 0x88),
             low = _mm256_shuffle_ps(some, others, 0xDD);
        vf32 r = VF32(ratios)[i];
        vf32 series = _mm256_fmadd_ps(_mm256_fmadd_ps(third, r, second), r, vf32_splat(y));
        vf32 rest = _mm256_fmadd_ps(high * r, series, low);
        vf32 error = _mm256_fmadd_ps(vf32_abs(rest), vf32_splat(7 * 0x1p-24f), high * TABLE_ERROR);
        vf32 lower = high + (rest - error), upper = high + (rest + error);
        VF32(out)[i] = lower;
        VI32(&doubts)[i] = lower != upper;
    }
    return batch_mask_bits(&doubts);
}

// The same for one lane, in doubles. Returns false if it is still in doubt.
static bool estimate_in_doubles(float *out, float x, double y, power_cell cell) {
    double centre = centre_of_cell(vf32_splat(x))[0], r = (x - centre) / centre;
    double series = 1;
    UNROLLED for (int n = 4; n > 0; n--) {
        series = 1 + r * ((y - (n - 1)) * (1.0 / n)) * series;
    }
    double power = ((double)cell.high + cell.low) * series;
    *out = (float)(power * (1 - (double)TABLE_ERROR));
    return *out == (float)(power * (1 + (double)TABLE_ERROR));
}

static bool estimate_by_table(lanes *out, const lanes *x, float y, const lanes *needed,
                              const power_cell *table) {
    lanes cells, ratios;
    find_cells(x, &cells, &ratios);
    uint64_t doubts = estimate_in_floats(out, &cells, &ratios, y, table);
    if (doubts)
        doubts &= batch_mask_bits(needed);
    while (doubts) {
        uint32_t lane = take_lowest(&doubts);
        if (cells.u32[lane] == POWER_CELLS ||
            !estimate_in_doubles(&out->f32[lane], x->f32[lane], y, table[cells.u32[lane]]))
            return false;
    }
    return true;
}

void KERNEL_NAME(math_pow_by_tables)(lanes *out, const lanes *x, const lanes *y,
                                     const lanes *needed, power_tables *tables) {
    const power_cell *table = is_uniform(y) ? power_table_for(tables, y->f32[0]) : NULL;
    if (!table || !estimate_by_table(out, x, y->f32[0], needed, table))
        KERNEL_NAME(math_pow)(out, x, y, needed);
}
#endif
