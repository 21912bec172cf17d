// See lane_loops.h.
#include "interp/debug/lane_loops.h"

#include "image/kernels/words.h"

enum { WORD = sizeof(uint32_t) };

typedef uint32_t loose_vector __attribute__((vector_size(sizeof(vu32)), aligned(WORD), may_alias));
#define LOOSE(words) ((loose_vector *)(words))

static void copy(uint32_t *to, const uint32_t *from, uint32_t step) {
    const vu32 first = (vu32){0} + *from;
    if (step) {
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) LOOSE(to)[i] = LOOSE(from)[i];
    } else {
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) LOOSE(to)[i] = first;
    }
}

static uint64_t nonzero(const uint32_t *words) {
    uint64_t zeros = 0;
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) zeros |= batch_bits(LOOSE(words)[i] == 0, i);
    return ~zeros;
}

#define LANE_BEFORE(lane) ((lane) % 4 ? (lane)-1 : (lane))

static uint64_t leaps(const uint32_t *places, uint32_t distance) {
    uint64_t found = 0;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vu32 own = LOOSE(places)[i], before = VECTOR_PERMUTE(own, LANE_BEFORE);
        found |= batch_bits(own - before + (distance - 1) > 2 * (distance - 1), i);
    }
    return found;
}

static void make_whos(uint64_t *restrict whos, const uint32_t *ids[4], const who_layout *layout) {
    const who_layout at = {layout->y, layout->z, layout->primitive};
    // Some stages may have anything in the ids that do not name them.
    const uint32_t has_y = at.z > at.y ? UINT32_MAX : 0,
                   has_z = at.primitive > at.z ? UINT32_MAX : 0;
    const uint32_t *x = ids[0], *y = ids[1], *z = ids[2], *primitive = ids[3];
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        whos[lane] = x[lane] + ((uint64_t)(y[lane] & has_y) << at.y) +
                     ((uint64_t)(z[lane] & has_z) << at.z) +
                     ((uint64_t)primitive[lane] << at.primitive);
}

static bool has_who_steps(const uint64_t *whos, uint64_t least, const uint64_t *steps) {
    uint64_t differences = 0;
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        differences |= (whos[lane] - least) ^ steps[lane];
    return !differences;
}

static void find_steps(place_steps *found, const uint32_t *places, uint64_t mask) {
    const uint32_t start = places[__builtin_ctzll(mask)];
    vi32 least = {0}, greatest = {0};
    for (int i = 0; i < BATCH_VECTORS; i++) {
        vi32 steps = (vi32)(LOOSE(places)[i] - start) & mask_from_bits(vector_bits(mask, i));
        LOOSE(found->steps)[i] = (vu32)steps;
        least = vi32_min(least, steps);
        greatest = vi32_max(greatest, steps);
    }
    int32_t low = 0, high = 0;
    for (int lane = 0; lane < VECTOR_LANES; lane++) {
        low = MIN(low, least[lane]);
        high = MAX(high, greatest[lane]);
    }
    found->mask = mask;
    found->least = low;
    found->greatest = high;
}

static bool has_steps(const place_steps *known, const uint32_t *places) {
    const uint32_t start = places[__builtin_ctzll(known->mask)];
    uint64_t same = 0;
    UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) same |=
        batch_bits(LOOSE(places)[i] - start == LOOSE(known->steps)[i], i);
    return !(known->mask & ~same);
}

static void add_places(written_places *known, word_places words, uint64_t mask, bool are_first) {
    const uint32_t kept = are_first ? 0 : UINT32_MAX;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const vu32 places = LOOSE(words.places)[i] + words.offset,
                   writers = (vu32)mask_from_bits(vector_bits(mask, i));
        LOOSE(known->ones)[i] = (LOOSE(known->ones)[i] & kept) | (places & writers);
        LOOSE(known->zeros)[i] = (LOOSE(known->zeros)[i] & kept) | (~places & writers);
    }
}

static uint64_t may_have_places(const written_places *known, word_places words) {
    uint64_t found = 0;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const vu32 places = LOOSE(words.places)[i] + words.offset;
        found |= batch_bits(
            ((places & ~LOOSE(known->ones)[i]) | (~places & ~LOOSE(known->zeros)[i])) == 0, i);
    }
    return found;
}

// Whether the lanes of vector i that `bits` has are a row, whose first word is then `*at`.
ALWAYS_INLINE bool find_row(word_places words, int i, uint32_t bits, size_t *at) {
    const uint32_t first = words.places[i * VECTOR_LANES];
    const uint64_t start = (uint64_t)words.offset + first;
    *at = start / WORD;
    return start + sizeof(vu32) <= words.size &&
           !(bits & ~mask_bits(LOOSE(words.places)[i] == (vu32)vi32_lane_index() * WORD + first));
}

ALWAYS_INLINE void store_where(uint32_t bits, uint32_t *words, vu32 values) {
    if (bits != low_bits(VECTOR_LANES))
        values = (vu32)vi32_select(mask_from_bits(bits), (vi32)values, (vi32)*LOOSE(words));
    *LOOSE(words) = values;
}

ALWAYS_INLINE uint64_t stamp_rows_by(stamping *given, uint64_t mask, bool writes) {
    const stamping access = *given;
    uint64_t stamped = 0;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const uint32_t bits = vector_bits(mask, i);
        size_t at;
        if (!bits)
            continue;
        if (!find_row(access.words, i, bits, &at))
            break;
        const vu32 lane = (vu32)vi32_lane_index() + (uint32_t)i * VECTOR_LANES,
                   write = *LOOSE(access.writes + at), read = *LOOSE(access.reads + at);
        uint32_t changed = bits;
        if (bits & mask_bits(vu32_max(write, read) >= access.oldest)) {
            if (bits & ~mask_bits(STAMP_IS_HARMLESS(access, write, lane) &
                                  STAMP_IS_HARMLESS(access, read, lane)))
                break;
            changed &= writes ? bits : ~mask_bits(read >= access.oldest);
        }
        if (writes)
            store_where(changed, access.held + at, LOOSE(access.values)[i]);
        store_where(changed, (writes ? access.writes : access.reads) + at, lane | access.present);
        stamped |= changed;
        mask ^= (uint64_t)bits << i * VECTOR_LANES;
    }
    given->is_stamped |= stamped != 0;
    return mask;
}

static uint64_t stamp_rows(stamping *access, uint64_t mask) {
    return access->values ? stamp_rows_by(access, mask, true) : stamp_rows_by(access, mask, false);
}

static uint64_t clear_rows(word_places words, uint64_t mask, uint32_t *tags, uint32_t *tagged) {
    for (int i = 0; i < BATCH_VECTORS; i++) {
        const uint32_t bits = vector_bits(mask, i);
        size_t at;
        if (!bits)
            continue;
        if (!find_row(words, i, bits, &at))
            break;
        *tagged -= (uint32_t)__builtin_popcount(bits & ~mask_bits(*LOOSE(tags + at) == 0));
        store_where(bits, tags + at, (vu32){0});
        mask ^= (uint64_t)bits << i * VECTOR_LANES;
    }
    return mask;
}

const lane_loops KERNEL_NAME(debug_lane_loops) = {
    copy,      nonzero,    leaps,           make_whos,  has_who_steps, find_steps,
    has_steps, add_places, may_have_places, stamp_rows, clear_rows,
};
