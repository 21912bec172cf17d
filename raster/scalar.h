// Scalar arithmetic that gives the same bits on every processor, in FLOAT_MODE_FLUSH. Arm flushes a
// result before rounding it and x86 after, so these round at twice the scale near the threshold.
#pragma once

#include <math.h>

static inline float narrowed(double value) {
    return fabs(value) < 0x1p-125 ? (float)(2 * value) * 0.5f : (float)value;
}

static inline float product(float a, float b) {
    return narrowed((double)a * b);
}
