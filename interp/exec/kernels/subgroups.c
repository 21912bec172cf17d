// Operations across the lanes of a subgroup, a cluster or a quad.
#include "interp/exec/kernels/scans.h"
#include "interp/ir/operations.h"

enum { MASK, VALUE, SHUFFLE_SOURCE = 2, NEUTRAL = 3 };
enum { USUAL_WIDTH = 32, USUAL_WAVES = BATCH_LANES / USUAL_WIDTH };

ALWAYS_INLINE void ballot(const call *site, machine *vm, uint32_t width) {
    uint32_t group_bits = (uint32_t)low_bits(width);
    lanes spare;
    uint64_t voters = batch_mask_bits((const lanes *)operand_vectors(site, vm, MASK, &spare));
    vu32 group_start = (vu32)vi32_lane_index() & -width;
    vi32 *results = result_vectors(site, vm, 0, &spare);
    UNROLLED
    for (uint32_t i = 0; i < BATCH_VECTORS; i++) {
        vu32 word = (vu32)vi32_splat((int32_t)(voters >> (i * VECTOR_LANES & -width)));
        results[i] = (vi32)(word >> group_start & group_bits);
    }
    if (site->results[1])
        batch_fill((lanes *)call_result(site, vm, 1), width > 32 ? (uint32_t)(voters >> 32) : 0);
}

void KERNEL_NAME(call_ballot)(const call *site, machine *vm) {
    if (site->head.width == USUAL_WIDTH)
        ballot(site, vm, USUAL_WIDTH);
    else
        ballot(site, vm, site->head.width);
}

// Whether all lanes of each wave name one source, as when they read their first lane.
ALWAYS_INLINE bool is_broadcast(const call *site, machine *vm) {
    const lanes *sources = call_vector(site, vm, SHUFFLE_SOURCE);
    if (site->head.width != USUAL_WIDTH)
        return false;
    if (!site->operands[SHUFFLE_SOURCE].step)
        return true;
    if (sources->u32[0] != sources->u32[USUAL_WIDTH - 1])
        return false;
    vu32 differences = {0};
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        differences |= VU32(sources)[i] ^ sources->u32[i * VECTOR_LANES & -USUAL_WIDTH];
    return !mask_bits(differences != 0);
}

ALWAYS_INLINE void broadcast(const call *site, machine *vm) {
    UNROLLED
    for (uint32_t first = 0; first < BATCH_LANES; first += USUAL_WIDTH) {
        uint32_t source = call_word(site, vm, SHUFFLE_SOURCE, first), value = 0;
        if (source < USUAL_WIDTH)
            value = call_word(site, vm, VALUE, first + source) &
                    call_word(site, vm, MASK, first + source);
        UNROLLED
        for (uint32_t lane = first; lane < first + USUAL_WIDTH; lane += VECTOR_LANES)
            VI32(call_result(site, vm, 0))[lane / VECTOR_LANES] = vi32_splat((int32_t)value);
    }
}

// Apart, so that a broadcast needs no stack frame.
__attribute__((noinline)) static void shuffle(const call *site, machine *vm) {
    lanes spares[3], offered, offsets, is_valid, *result = (lanes *)call_result(site, vm, 0);
    const vi32 *mask = operand_vectors(site, vm, MASK, &spares[0]),
               *values = operand_vectors(site, vm, VALUE, &spares[1]),
               *sources = operand_vectors(site, vm, SHUFFLE_SOURCE, &spares[2]);
    const uint32_t width = site->head.width;
    vu32 moves = {0};
    UNROLLED
    for (uint32_t i = 0; i < BATCH_VECTORS; i++) {
        vu32 source = (vu32)sources[i], own = (vu32)vi32_lane_index() + i * VECTOR_LANES;
        vu32 from = (own & -width) | (source & (width - 1));
        VI32(&offered)[i] = values[i] & mask[i];
        VI32(&is_valid)[i] = (source & -width) == 0;
        VU32(&offsets)[i] = 4 * from;
        moves |= from ^ own;
    }
    if (mask_bits((moves & -VECTOR_LANES) != 0)) {
        gather_batch(&offered, &offsets, &is_valid, result);
        return;
    }
    UNROLLED
    for (uint32_t i = 0; i < BATCH_VECTORS; i++)
        VI32(result)
    [i] = look_up(&offered.u32[i * VECTOR_LANES], VECTOR_LANES,
                  VU32(&offsets)[i] / 4 % VECTOR_LANES) &
          VI32(&is_valid)[i];
}

void KERNEL_NAME(call_shuffle)(const call *site, machine *vm) {
    if (is_broadcast(site, vm))
        broadcast(site, vm);
    else
        shuffle(site, vm);
}

typedef struct fold {
    combiner *combine;
    bool is_wide, gives_raw_nan;
    bool is_associative; // so the order of a scan cannot show
    float identity;      // or else what changes no float, as the neutral value may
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

// Idle lanes get the neutral value.
ALWAYS_INLINE void take_active(fold how, batch_values from, vi32 *low, vi32 *high) {
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        low[i] = vi32_select(from.mask[i], from.low[i], from.neutral.low);
        if (how.is_wide)
            high[i] = vi32_select(from.mask[i], from.high[i], from.neutral.high);
    }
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
    take_active(how, from, low, high);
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

// The same for narrow values in groups of the usual width, which stay in registers.
ALWAYS_INLINE void reduce_usual(fold how, batch_values from, vi32 *result) {
    enum { width = USUAL_WIDTH, VECTORS = width / VECTOR_LANES };
    UNROLLED
    for (int first = 0; first < BATCH_VECTORS; first += VECTORS) {
        word_pairs parts[VECTORS];
        UNROLLED
        for (int i = 0; i < VECTORS; i++)
            parts[i] = (word_pairs){
                vi32_select(from.mask[first + i], from.low[first + i], from.neutral.low)};
        UNROLLED
        for (int step = 1; step < VECTORS; step++) {
            int last = VECTORS - step, half = 1 << (31 - __builtin_clz(last));
            parts[last - half] = how.combine(parts[last - half], parts[last]);
        }
        COMBINE_WITHIN_VECTOR(parts[0], 8);
        COMBINE_WITHIN_VECTOR(parts[0], 4);
        COMBINE_WITHIN_VECTOR(parts[0], 2);
        COMBINE_WITHIN_VECTOR(parts[0], 1);
        UNROLLED
        for (int i = 0; i < VECTORS; i++)
            result[first + i] = finished(how, parts[0]).low;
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

// Idle lanes bring a value that changes no total. So the chains have no branches, and the processor
// overlaps them.
ALWAYS_INLINE void chain_waves(fold how, batch_values from, int32_t totals[BATCH_LANES]) {
    lanes terms;
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++)
        VI32(&terms)[i] = vi32_select(from.mask[i], from.low[i], (vi32)vf32_splat(how.identity));
    const int32_t *values = (const int32_t *)in_memory(&terms);
    word_pairs total[USUAL_WAVES];
    for (int wave = 0; wave < USUAL_WAVES; wave++)
        total[wave] =
            (word_pairs){vi32_splat(totals[wave * USUAL_WIDTH] = values[wave * USUAL_WIDTH])};
    for (int step = 1; step < USUAL_WIDTH; step++) {
        UNROLLED
        for (int wave = 0; wave < USUAL_WAVES; wave++) {
            int lane = wave * USUAL_WIDTH + step;
            total[wave] = how.combine(total[wave], (word_pairs){vi32_splat(values[lane])});
            totals[lane] = total[wave].low[0];
        }
    }
}

// Of floats, in groups of the usual width. A total of one term keeps that term's bits.
ALWAYS_INLINE void scan_usual(fold how, batch_values from, bool is_exclusive, vi32 *result) {
    int32_t totals[1 + BATCH_LANES];
    totals[0] = 0;
    chain_waves(how, from, totals + 1);
    const uint64_t active = batch_mask_bits((const lanes *)from.mask);
    UNROLLED
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const int start = i * VECTOR_LANES / USUAL_WIDTH * USUAL_WIDTH;
        const uint32_t wave = (uint32_t)(active >> start);
        int32_t first = ((const int32_t *)from.low)[start + __builtin_ctz(wave | 1u << 31)];
        vu32 own = (vu32)vi32_splat(1) << (vi32_lane_index() + i * VECTOR_LANES - start);
        vu32 terms = wave & ((own - 1) | (own & -(uint32_t)!is_exclusive));
        vi32 raw;
        memcpy(&raw, &totals[i * VECTOR_LANES + !is_exclusive], sizeof raw);
        result[i] = vi32_select((terms & (wave - 1)) == 0,
                                vi32_select(terms == 0, from.neutral.low, vi32_splat(first)),
                                finished(how, (word_pairs){raw}).low);
    }
}

ALWAYS_INLINE void scan_in_any_order(fold how, batch_values from, uint32_t width, bool is_exclusive,
                                     vi32 *low, vi32 *high) {
    take_active(how, from, low, high);
    scan_integers(how.combine, from.neutral, width, is_exclusive, low, how.is_wide ? high : NULL);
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
    bool is_exclusive = site->head.reduction == SCAN_EXCLUSIVE;
    bool is_usual = !how.is_wide && site->head.width == USUAL_WIDTH;
    if (site->head.reduction == REDUCE && is_usual)
        reduce_usual(how, from, low);
    else if (site->head.reduction == REDUCE)
        reduce(how, from, site->head.width, low, high);
    else if (how.is_associative)
        scan_in_any_order(how, from, site->head.width, is_exclusive, low, high);
    else if (is_usual)
        scan_usual(how, from, is_exclusive, low);
    else
        scan(how, from, site, (lanes *)low, (lanes *)high);
}

#define WORD_FOLDS(F) F(iadd) F(imul) F(smin) F(smax) F(umin) F(umax) F(and) F(or) F(xor)
#define FLOAT_FOLDS(F) F(fadd, -0.0f) F(fmul, 1) F(fmin, NAN) F(fmax, NAN) F(hadd, -0.0f) F(hmul, 1)
#define LONG_FOLDS(F) \
    F(iadd64) F(imul64) F(smin64) F(smax64) F(umin64) F(umax64) F(and64) F(or64) F(xor64)
#define DOUBLE_FOLDS(F) F(dadd) F(dmul) F(dmin) F(dmax)

#define FOLD(name, is_wide, gives_raw_nan, is_associative, identity, ...)                   \
    ALWAYS_INLINE word_pairs combine_##name(word_pairs a, word_pairs b) {                   \
        return __VA_ARGS__;                                                                 \
    }                                                                                       \
    static void fold_##name(const call *site, machine *vm) {                                \
        run_fold(site, vm,                                                                  \
                 (fold){combine_##name, is_wide, gives_raw_nan, is_associative, identity}); \
    }
#define NARROW(name)                                      \
    (word_pairs) {                                        \
        compute_##name(a.low, b.low, a.low, a.low, false) \
    }
#define WORD_FOLD(name) FOLD(name, false, false, true, 0, NARROW(name))
#define FLOAT_FOLD(name, identity) FOLD(name, false, true, false, identity, NARROW(name))
#define LONG_FOLD(name) FOLD(name, true, false, true, 0, apply_to_pairs(compute_##name, a, b, a))
#define DOUBLE_FOLD(name) FOLD(name, true, false, false, 0, apply_to_pairs(compute_##name, a, b, a))
WORD_FOLDS(WORD_FOLD)
FLOAT_FOLDS(FLOAT_FOLD)
LONG_FOLDS(LONG_FOLD)
DOUBLE_FOLDS(DOUBLE_FOLD)

void KERNEL_NAME(call_reduce)(const call *site, machine *vm) {
#define ENTRY(name) [OP_##name] = fold_##name,
#define FLOAT_ENTRY(name, identity) ENTRY(name)
    static call_function *const folds[OP_COUNT] = {WORD_FOLDS(ENTRY) FLOAT_FOLDS(FLOAT_ENTRY)
                                                       LONG_FOLDS(ENTRY) DOUBLE_FOLDS(ENTRY)};
    folds[site->head.op](site, vm);
}
