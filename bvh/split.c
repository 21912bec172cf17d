// Cuts a range by the surface area heuristic, over bins along the widest axis of its centres.
//
// Each piece of the range is counted into bins of its own. Those tell it where its items go, so the
// order that results does not depend on how many pieces there are.
#include "bvh/split.h"
#include "bvh/pieces.h"

#include <math.h>

enum { BINS = 16 };

typedef struct bin {
    corners bounds, centers;
    uint32_t count;
} bin;

typedef struct binning {
    int axis;
    float start, scale;
} binning;

typedef struct cutting {
    const range *whole;
    pieces shared;
    binning by;
    int cut; // the first bin of the second side
    struct piece {
        bin bins[BINS];
        uint32_t places[2]; // of its first item on each side
    } pieces[MOST_PIECES];
} cutting;

ALWAYS_INLINE bin empty_bin(void) {
    corners none = {vf32_splat(INFINITY), vf32_splat(-INFINITY)};
    return (bin){none, none};
}

// A NaN is passed over.
ALWAYS_INLINE void include(corners *box, corners more) {
    *box = (corners){vf32_at_most(more.low, box->low), vf32_at_least(more.high, box->high)};
}

ALWAYS_INLINE void merge(bin *into, const bin *more) {
    include(&into->bounds, more->bounds);
    include(&into->centers, more->centers);
    into->count += more->count;
}

ALWAYS_INLINE vf32 extents(corners box) {
    return vf32_at_least(box.high - box.low, vf32_splat(0));
}

ALWAYS_INLINE float half_area(corners box) {
    vf32 size = extents(box);
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

// Centres are kept doubled. That of an empty box is NaN.
ALWAYS_INLINE bin bin_holding(const reference *item) {
    corners box = {0};
    memcpy(&box.low, item, sizeof *item / 2);
    memcpy(&box.high, (const char *)item + sizeof *item / 2, sizeof *item / 2);
    return (bin){box, {box.low + box.high, box.low + box.high}, 1};
}

ALWAYS_INLINE float place_among_bins(const reference *item, binning by) {
    return (item->low[by.axis] + item->high[by.axis] - by.start) * by.scale;
}

ALWAYS_INLINE void add_to_bin(bin bins[BINS], const reference *item, binning by) {
    vf32 place = {place_among_bins(item, by)};
    place = vf32_at_most(vf32_at_least(place, vf32_splat(0)), vf32_splat(BINS - 1));
    bin one = bin_holding(item);
    merge(&bins[(int)place[0]], &one);
}

static void fill_bins(void *context, size_t index, unsigned worker) {
    (void)worker;
    cutting *job = context;
    bin *bins = job->pieces[index].bins;
    for (int i = 0; i < BINS; i++)
        bins[i] = empty_bin();
    const binning by = job->by;
    uint32_t first = piece_start(job->shared, index);
    uint32_t count = piece_start(job->shared, index + 1) - first, half = count / 2;
    const reference *items = job->whole->items + first;
    // Neighbours often share a bin, and each must then wait for the last.
    for (uint32_t i = 0; i < half; i++) {
        add_to_bin(bins, &items[i], by);
        add_to_bin(bins, &items[half + i], by);
    }
    if (count % 2)
        add_to_bin(bins, &items[count - 1], by);
}

// Returns the bins of the whole range, which may be in `room`.
static const bin *count_into_bins(cutting *job, const range *whole, pool *threads, bin room[BINS]) {
    vf32 size = extents(whole->centers);
    int axis = size[1] > size[0];
    axis = size[2] > size[axis] ? 2 : axis;
    job->by = (binning){axis, whole->centers.low[axis], BINS / size[axis]};
    job->whole = whole;
    job->shared = pieces_of(whole->count, threads);
    pieces_run(job->shared, fill_bins, job);
    if (job->shared.count == 1)
        return job->pieces[0].bins;
    memcpy(room, job->pieces[0].bins, sizeof job->pieces[0].bins);
    for (uint32_t piece = 1; piece < job->shared.count; piece++)
        for (int i = 0; i < BINS; i++)
            merge(&room[i], &job->pieces[piece].bins[i]);
    return room;
}

static void take_measures(range *side, const bin *bins, int first, int end) {
    bin all = empty_bin();
    for (int i = first; i < end; i++)
        merge(&all, &bins[i]);
    side->count = all.count;
    side->half_area = half_area(all.bounds);
    side->centers = all.centers;
}

void range_measure(range *whole, pool *threads) {
    cutting job;
    bin room[BINS];
    take_measures(whole, count_into_bins(&job, whole, threads, room), 0, BINS);
}

static range range_after(const range *side, uint32_t count) {
    return (range){side->items + side->count, side->spare + side->count, side->first + side->count,
                   count};
}

range range_halve(range *whole, pool *threads) {
    uint32_t count = whole->count;
    whole->count /= 2;
    range second = range_after(whole, count - whole->count);
    range_measure(whole, threads);
    range_measure(&second, threads);
    return second;
}

// Adds a bin to a side, and gives the side's cost. A full leaf takes no longer than any other.
ALWAYS_INLINE float widen(bin *side, const bin *more, int leaf_shift) {
    merge(side, more);
    uint32_t leaves = (side->count + (1u << leaf_shift) - 1) >> leaf_shift;
    return leaves ? half_area(side->bounds) * (float)leaves : INFINITY;
}

// Gives 0 if nothing parts the range.
static int best_cut(const bin bins[BINS], uint32_t leaf_size) {
    int leaf_shift = __builtin_ctz(leaf_size), best = 0;
    bin below = empty_bin(), above = below;
    float costs[BINS], least = INFINITY;
    for (int cut = BINS - 1; cut > 0; cut--)
        costs[cut] = widen(&above, &bins[cut], leaf_shift);
    for (int cut = 1; cut < BINS; cut++) {
        float cost = costs[cut] + widen(&below, &bins[cut - 1], leaf_shift);
        best = cost < least ? cut : best;
        least = MIN(cost, least);
    }
    return best;
}

static void place_pieces(cutting *job, uint32_t first_count) {
    for (uint32_t index = 0, below = 0; index < job->shared.count; index++) {
        for (int i = 0; index && i < job->cut; i++)
            below += job->pieces[index - 1].bins[i].count;
        job->pieces[index].places[0] = below;
        job->pieces[index].places[1] = first_count + piece_start(job->shared, index) - below;
    }
}

static void move_items(void *context, size_t index, unsigned worker) {
    (void)worker;
    const cutting *job = context;
    const binning by = job->by;
    const float cut = (float)job->cut;
    uint32_t below = job->pieces[index].places[0], above = job->pieces[index].places[1];
    const reference *items = job->whole->items, *end = items + piece_start(job->shared, index + 1);
    reference *to = job->whole->spare;
    for (const reference *item = items + piece_start(job->shared, index); item < end; item++) {
        // A branch here could not be predicted.
        uint32_t is_above = place_among_bins(item, by) >= cut;
        to[below + ((above - below) & -is_above)] = *item;
        above += is_above;
        below += 1 - is_above;
    }
}

range range_cut(range *whole, uint32_t leaf_size, pool *threads) {
    cutting job;
    bin room[BINS];
    const bin *bins = count_into_bins(&job, whole, threads, room);
    job.cut = best_cut(bins, leaf_size);
    if (!job.cut)
        return range_halve(whole, threads);
    range first = {whole->spare, whole->items, whole->first};
    take_measures(&first, bins, 0, job.cut);
    range second = range_after(&first, whole->count - first.count);
    take_measures(&second, bins, job.cut, BINS);
    place_pieces(&job, first.count);
    pieces_run(job.shared, move_items, &job);
    *whole = first;
    return second;
}
