// Operations across the lanes of a subgroup, a cluster or a quad.
#include "interp/exec/kernels/wide.h"
#include "interp/ir/operations.h"

enum { MASK, VALUE, SHUFFLE_SOURCE = 2, NEUTRAL = 3 };

void KERNEL_NAME(call_ballot)(const call *site, machine *vm) {
    uint32_t width = site->head.width, group_bits = (uint32_t)low_bits(width);
    lanes spare;
    uint64_t voters = batch_mask_bits((const lanes *)operand_vectors(site, vm, MASK, &spare));
    vu32 group_start = (vu32)vi32_lane_index() & -width;
    for (uint32_t i = 0; site->results[0] && i < BATCH_VECTORS; i++) {
        vu32 word = (vu32)vi32_splat((int32_t)(voters >> (i * VECTOR_LANES & -width)));
        VU32(call_result(site, vm, 0))[i] = word >> group_start & group_bits;
    }
    if (site->results[1])
        batch_fill((lanes *)call_result(site, vm, 1), width > 32 ? (uint32_t)(voters >> 32) : 0);
}

void KERNEL_NAME(call_shuffle)(const call *site, machine *vm) {
    lanes spares[3], offered;
    const vi32 *mask = operand_vectors(site, vm, MASK, &spares[0]),
               *values = operand_vectors(site, vm, VALUE, &spares[1]),
               *sources = operand_vectors(site, vm, SHUFFLE_SOURCE, &spares[2]);
    for (int i = 0; i < BATCH_VECTORS; i++)
        VI32(&offered)[i] = values[i] & mask[i];
    uint32_t width = site->head.width;
    for (uint32_t i = 0; i < BATCH_VECTORS; i++) {
        vu32 source = (vu32)sources[i];
        vu32 from =
            (((vu32)vi32_lane_index() + i * VECTOR_LANES) & -width) | (source & (width - 1));
        // Most shuffles read one vector for each that they write.
        uint32_t first = from[0] & -VECTOR_LANES;
        vi32 found = mask_bits((from & -VECTOR_LANES) != first)
                         ? look_up(offered.u32, BATCH_LANES, from)
                         : look_up(offered.u32 + first, VECTOR_LANES, from - first);
        VI32(call_result(site, vm, 0))[i] = found & (source < width);
    }
}

// Reductions and scans are written for pairs of words. A narrow operation never reads the
// high one.
typedef word_pairs combiner(word_pairs a, word_pairs b);

typedef struct fold {
    combiner *combine;
    bool is_wide, gives_raw_nan;
} fold;

typedef struct batch_values {
    const vi32 *mask, *low, *high;
    word_pairs neutral;
} batch_values;

ALWAYS_INLINE word_pairs finished(fold how, word_pairs x) {
    return how.gives_raw_nan ? (word_pairs){(vi32)vf32_canonical((vf32)x.low)} : x;
}

ALWAYS_INLINE void store_lane(fold how, lanes *low, lanes *high, uint32_t lane, word_pairs x) {
    low->i32[lane] = x.low[0];
    if (how.is_wide)
        high->i32[lane] = x.high[0];
}

ALWAYS_INLINE void store_vector(fold how, vi32 *low, vi32 *high, uint32_t vector, word_pairs x) {
    low[vector] = x.low;
    if (how.is_wide)
        high[vector] = x.high;
}

#define LANE_1_AWAY(i) ((i) ^ 1)
#define LANE_2_AWAY(i) ((i) ^ 2)
#define LANE_4_AWAY(i) (((i) ^ 4) % VECTOR_LANES)
#define LANE_8_AWAY(i) (((i) ^ 8) % VECTOR_LANES)
#define COMBINE_WITHIN_VECTOR(x, distance)                                             \
    if ((distance) < MIN(width, VECTOR_LANES))                                         \
    (x) = how.combine(x, (word_pairs){VECTOR_PERMUTE((x).low, LANE_##distance##_AWAY), \
                                      VECTOR_PERMUTE((x).high, LANE_##distance##_AWAY)})

// Each lane meets the one half a group away, then a quarter, and so on. The operations commute, so
// all end with the same total.
ALWAYS_INLINE void reduce(fold how, batch_values from, uint32_t width, vi32 *low, vi32 *high) {
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        low[i] = vi32_select(from.mask[i], from.low[i], from.neutral.low);
        if (how.is_wide)
            high[i] = vi32_select(from.mask[i], from.high[i], from.neutral.high);
    }
    uint32_t vectors = MAX(width / VECTOR_LANES, 1);
    for (uint32_t first = 0; first < BATCH_VECTORS; first += vectors) {
        for (uint32_t half = vectors / 2; half > 0; half /= 2)
            for (uint32_t i = first; i < first + half; i++)
                store_vector(how, low, high, i,
                             how.combine((word_pairs){low[i], high[i]},
                                         (word_pairs){low[i + half], high[i + half]}));
        word_pairs total = {low[first], high[first]};
        COMBINE_WITHIN_VECTOR(total, 8);
        COMBINE_WITHIN_VECTOR(total, 4);
        COMBINE_WITHIN_VECTOR(total, 2);
        COMBINE_WITHIN_VECTOR(total, 1);
        total = width > 1 ? finished(how, total) : total;
        for (uint32_t i = first; i < first + vectors; i++)
            store_vector(how, low, high, i, total);
    }
}

// A scan is defined in lane order, so its totals are one chain. A helper lane is outside the mask,
// but a derivative can read its result.
ALWAYS_INLINE void scan(fold how, batch_values from, const call *site, lanes *low, lanes *high) {
    uint64_t active = batch_mask_bits((const lanes *)from.mask);
    uint32_t width = site->head.width, delay = site->head.reduction == SCAN_EXCLUSIVE;
    for (uint32_t first = 0; first < BATCH_LANES; first += width) {
        word_pairs total = from.neutral, shown = total;
        store_lane(how, low, high, first, shown);
        bool has_started = false;
        for (uint32_t lane = first; lane + delay < first + width; lane++) {
            if (active >> lane & 1) {
                word_pairs value = {vi32_splat(((const int32_t *)from.low)[lane]),
                                    vi32_splat(((const int32_t *)from.high)[lane])};
                total = UNLIKELY(!has_started) ? value : how.combine(total, value);
                shown = UNLIKELY(!has_started) ? value : finished(how, total);
                has_started = true;
            }
            store_lane(how, low, high, lane + delay, shown);
        }
    }
}

ALWAYS_INLINE void run_fold(const call *site, machine *vm, fold how) {
    lanes spares[3], unwanted[2];
    batch_values from = {operand_vectors(site, vm, MASK, &spares[0]),
                         operand_vectors(site, vm, VALUE, &spares[1]),
                         .neutral = {vi32_splat((int32_t)call_word(site, vm, NEUTRAL, 0)),
                                     vi32_splat((int32_t)call_word(site, vm, NEUTRAL + 1, 0))}};
    from.high = how.is_wide ? operand_vectors(site, vm, VALUE + 1, &spares[2]) : from.low;
    vi32 *low = result_vectors(site, vm, 0, &unwanted[0]),
         *high = result_vectors(site, vm, 1, &unwanted[1]);
    if (site->head.reduction == REDUCE)
        reduce(how, from, site->head.width, low, high);
    else
        scan(how, from, site, (lanes *)low, (lanes *)high);
}

#define WORD_FOLDS(F) F(iadd) F(imul) F(smin) F(smax) F(umin) F(umax) F(and) F(or) F(xor)
#define FLOAT_FOLDS(F) F(fadd) F(fmul) F(fmin) F(fmax) F(hadd) F(hmul)
// clang-format off
#define WIDE_FOLDS(F) \
    F(iadd64) F(imul64) F(smin64) F(smax64) F(umin64) F(umax64) F(and64) F(or64) F(xor64) \
    F(dadd) F(dmul) F(dmin) F(dmax)
// clang-format on

#define FOLD(name, is_wide, gives_raw_nan, ...)                             \
    ALWAYS_INLINE word_pairs combine_##name(word_pairs a, word_pairs b) {   \
        return __VA_ARGS__;                                                 \
    }                                                                       \
    static void fold_##name(const call *site, machine *vm) {                \
        run_fold(site, vm, (fold){combine_##name, is_wide, gives_raw_nan}); \
    }
#define NARROW(name)                                      \
    (word_pairs) {                                        \
        compute_##name(a.low, b.low, a.low, a.low, false) \
    }
#define WORD_FOLD(name) FOLD(name, false, false, NARROW(name))
#define FLOAT_FOLD(name) FOLD(name, false, true, NARROW(name))
#define WIDE_FOLD(name) FOLD(name, true, false, apply_to_pairs(compute_##name, a, b, a))
WORD_FOLDS(WORD_FOLD)
FLOAT_FOLDS(FLOAT_FOLD)
WIDE_FOLDS(WIDE_FOLD)

void KERNEL_NAME(call_reduce)(const call *site, machine *vm) {
#define ENTRY(name) [OP_##name] = fold_##name,
    static call_function *const folds[OP_COUNT] = {WORD_FOLDS(ENTRY) FLOAT_FOLDS(ENTRY)
                                                       WIDE_FOLDS(ENTRY)};
    folds[site->head.op](site, vm);
}
