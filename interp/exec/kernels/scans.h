// Running totals over a batch, a vector at a time, for integer operations.
#pragma once

#include "base/vector.h"

#define LANE_1_BEFORE(i) (VECTOR_LANES + (i)-1)
#define LANE_2_BEFORE(i) (VECTOR_LANES + (i)-2)
#define LANE_4_BEFORE(i) (VECTOR_LANES + (i)-4)
#define LANE_8_BEFORE(i) (VECTOR_LANES + (i)-8)
#define LAST_LANE(i) (VECTOR_LANES - 1)
#define MOVED_UP(before, x, distance) \
    __builtin_shufflevector(before, x, EACH_LANE(LANE_##distance##_BEFORE))

typedef vi32 word_combiner(vi32 a, vi32 b);

// Each lane gets the total of itself and the earlier lanes of its group of `width`, or if
// `is_exclusive` of those alone. The operation must be associative.
ALWAYS_INLINE void scan_words(word_combiner *combine, vi32 neutral, uint32_t width,
                              bool is_exclusive, vi32 values[BATCH_VECTORS]) {
    const vi32 place = vi32_lane_index() & (int32_t)(width - 1);
    vi32 carried = neutral;
    UNROLLED
    for (uint32_t v = 0; v < BATCH_VECTORS; v++) {
#define EARLIER(fill, distance)                          \
    (width >= VECTOR_LANES ? MOVED_UP(fill, x, distance) \
                           : vi32_select(place >= (distance), MOVED_UP(fill, x, distance), fill))
        vi32 x = values[v];
        x = combine(x, EARLIER(neutral, 1));
        x = combine(x, EARLIER(neutral, 2));
        if (VECTOR_LANES > 4)
            x = combine(x, EARLIER(neutral, 4));
#if VECTOR_LANES > 8
        x = combine(x, EARLIER(neutral, 8));
#endif
        carried = v * VECTOR_LANES & (width - 1) ? carried : neutral;
        x = combine(x, carried);
        values[v] = is_exclusive ? EARLIER(carried, 1) : x;
        carried = VECTOR_PERMUTE(x, LAST_LANE);
#undef EARLIER
    }
}
