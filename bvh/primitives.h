// Reads a source's primitives and instances, and finds their boxes.
#pragma once

#include "bvh/layout.h"

#include <math.h>

#define EMPTY_BOX ((bvh_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void box_include(bvh_box *box, const float low[3], const float high[3]) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = MIN(low[axis], box->low[axis]);
        box->high[axis] = MAX(high[axis], box->high[axis]);
    }
}

// Gives the coordinates that a leaf keeps, and returns the box.
bvh_box primitive_read(bvh_kind kind, const bvh_geometry *geometry, uint32_t index,
                       float coordinates[9]);

// Adds what it holds to `contents`.
bvh_placed_instance instance_read(const bvh_source *source, uint32_t index, uint32_t *contents);
