// Comparing pictures and numbers. A zeroed tolerance asks for the same bits.
#pragma once

#include "harness/picture/picture.h"

typedef struct tolerance {
    double levels;   // a level is 1/255, or 1 among integers
    double absolute; // in the values that a shader sees
    uint32_t ulp;    // for floats: steps between neighbouring values
    double percent;  // of the pixels or values, which may be further off than all of those
} tolerance;

// NaN matches only NaN, whatever the tolerance. `float_bits` is 0 for values that are no floats.
bool values_match(double expected, double actual, uint32_t float_bits, bool whole,
                  const tolerance *allowed);

typedef struct comparison {
    bool passed;
    bool same_size;
    size_t differing, too_far; // pixels
    uint32_t box[4];           // left, top, right and bottom of those that are too far
    uint32_t worst_x, worst_y;
    double worst; // the distance there in some channel; infinite if a NaN is involved
} comparison;

comparison pictures_compare(const picture *expected, const picture *actual,
                            const tolerance *allowed);

// How many pixels differ, by how much and where, in lines.
const char *comparison_text(arena *memory, const comparison *result, const picture *expected,
                            const picture *actual, const char *const names[2]);

// For pictures of one size. Equal pixels are dim and grey, tolerated ones blue, and the rest run
// from yellow to red for the worst; a NaN is magenta.
picture comparison_heat_map(arena *memory, const comparison *result, const picture *expected,
                            const picture *actual, const tolerance *allowed);
