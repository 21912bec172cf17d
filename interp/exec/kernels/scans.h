// Running totals over a batch, a vector at a time, for integer operations.
#pragma once

#include "interp/exec/kernels/wide.h"

#define LANE_1_BEFORE(i) (VECTOR_LANES + (i)-1)
#define LANE_2_BEFORE(i) (VECTOR_LANES + (i)-2)
#define LANE_4_BEFORE(i) (VECTOR_LANES + (i)-4)
#define LANE_8_BEFORE(i) (VECTOR_LANES + (i)-8)
#define LAST_LANE(i) (VECTOR_LANES - 1)
#define MOVED_UP(before, x, distance) \
    __builtin_shufflevector(before, x, EACH_LANE(LANE_##distance##_BEFORE))

// An operation on words never reads the high ones.
typedef word_pairs combiner(word_pairs a, word_pairs b);

// Each lane gets the total of itself and the earlier lanes of its group of `width`, or if
// `is_exclusive` of those alone. The operation must be associative. `high` is NULL for words.
ALWAYS_INLINE void scan_integers(combiner *combine, word_pairs neutral, uint32_t width,
                                 bool is_exclusive, vi32 *low, vi32 *high) {
    const vi32 place = vi32_lane_index() & (int32_t)(width - 1);
    word_pairs carried = neutral;
    UNROLLED
    for (uint32_t v = 0; v < BATCH_VECTORS; v++) {
#define EARLIER_WORDS(fill, x, distance)                 \
    (width >= VECTOR_LANES ? MOVED_UP(fill, x, distance) \
                           : vi32_select(place >= (distance), MOVED_UP(fill, x, distance), fill))
#define EARLIER(fill, distance)                               \
    ((word_pairs){EARLIER_WORDS((fill).low, x.low, distance), \
                  EARLIER_WORDS((fill).high, x.high, distance)})
        word_pairs x = {low[v], high ? high[v] : low[v]};
        x = combine(x, EARLIER(neutral, 1));
        x = combine(x, EARLIER(neutral, 2));
        if (VECTOR_LANES > 4)
            x = combine(x, EARLIER(neutral, 4));
#if VECTOR_LANES > 8
        x = combine(x, EARLIER(neutral, 8));
#endif
        carried = v * VECTOR_LANES & (width - 1) ? carried : neutral;
        x = combine(x, carried);
        word_pairs total = is_exclusive ? EARLIER(carried, 1) : x;
        low[v] = total.low;
        if (high)
            high[v] = total.high;
        carried = (word_pairs){VECTOR_PERMUTE(x.low, LAST_LANE), VECTOR_PERMUTE(x.high, LAST_LANE)};
#undef EARLIER
#undef EARLIER_WORDS
    }
}
