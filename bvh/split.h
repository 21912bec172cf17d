// Ranges of primitives, and where to cut them.
#pragma once

#include "base/pool.h"
#include "base/vector.h"

// Each corner of its box, with the word after it, loads as one vector.
typedef struct reference {
    float low[3];
    uint32_t geometry;
    float high[3];
    uint32_t primitive;
} reference;

// A box, in the first three lanes.
typedef struct corners {
    vf32 low, high;
} corners;

typedef struct range {
    reference *items, *spare; // a cut moves the items to the other
    uint32_t first, count;    // among all the structure's
    float half_area;
    corners centers;
} range;

// Here `threads` may be NULL, and changes no result. This fills in the last two fields.
void range_measure(range *whole, pool *threads);

// These leave the first side in `whole`, and return the second. `leaf_size` is a power of two.
range range_halve(range *whole, pool *threads);
range range_cut(range *whole, uint32_t leaf_size, pool *threads);
