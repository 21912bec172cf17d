// Exact arithmetic on edges and lines, in vectors of doubles.
#pragma once

#include "math/kernels/doubles.h"
#include "raster/kernels/rows.h"

// An edge changes by less than this across a tile, so one that is further off can be held here.
enum { FAR_EDGE = (1 << 30) - (1 << 22) };

// The lanes of one vector, as doubles.
typedef struct wide {
    vf64 halves[2];
} wide;

ALWAYS_INLINE wide widened(vf32 x) {
    wide result;
    widen_vector(result.halves, &x);
    return result;
}

// Every difference of two places is below 2^24, so it passes through a float unchanged.
ALWAYS_INLINE wide widened_whole(vi32 x) {
    return widened(vf32_from_i32(x));
}

// a * b - c * d
ALWAYS_INLINE wide cross(wide a, wide b, wide c, wide d) {
    return (wide){{a.halves[0] * b.halves[0] - c.halves[0] * d.halves[0],
                   a.halves[1] * b.halves[1] - c.halves[1] * d.halves[1]}};
}

// a * b + c * d
ALWAYS_INLINE wide dot(wide a, wide b, wide c, wide d) {
    return (wide){{a.halves[0] * b.halves[0] + c.halves[0] * d.halves[0],
                   a.halves[1] * b.halves[1] + c.halves[1] * d.halves[1]}};
}

ALWAYS_INLINE wide difference(wide a, wide b) {
    return (wide){{a.halves[0] - b.halves[0], a.halves[1] - b.halves[1]}};
}

ALWAYS_INLINE vu32 quotient(wide dividend, wide divisor) {
    vf64 first = dividend.halves[0] / divisor.halves[0],
         second = dividend.halves[1] / divisor.halves[1];
    vf32 result = narrow_vector(first, second);
#if !defined(__x86_64__)
    vf32 doubled = narrow_vector(first + first, second + second); // as in vf32_mul
    result = vf32_select(vf32_abs(doubled) == 0x1p-125f, doubled * 0.5f, result);
#endif
    return (vu32)result;
}

ALWAYS_INLINE int32_t first_center(const tile *work, int axis) {
    return work->origin[axis] * SUBPIXELS + PIXEL_CENTER;
}

// The greatest whole number of pixels in a whole number of subpixels, limited to FAR_EDGE.
ALWAYS_INLINE vi32 edge_in_pixels(wide value) {
    UNROLLED
    for (int i = 0; i < 2; i++) {
        vf64 pixels = (value.halves[i] - (SUBPIXELS - 1) / 2.0) * (1.0 / SUBPIXELS);
        value.halves[i] = vf64_clamp(pixels, -FAR_EDGE, FAR_EDGE) + ROUNDING_SHIFT;
    }
    return __builtin_shufflevector((vi32)value.halves[0], (vi32)value.halves[1],
                                   EACH_LANE(EVEN_LANE));
}

// The value, less `bias`, of the edge through `point` at a place in the tile's first pixel.
ALWAYS_INLINE vi32 edge_at(const tile *work, const vi32 point[2], vi32 by_x, vi32 by_y, vi32 x,
                           vi32 y, wide bias) {
    vi32 dx = work->origin[0] * SUBPIXELS + x - point[0];
    vi32 minus_dy = point[1] - (work->origin[1] * SUBPIXELS + y);
    wide value =
        cross(widened_whole(by_x), widened_whole(dx), widened_whole(by_y), widened_whole(minus_dy));
    return edge_in_pixels(difference(value, bias));
}

// An edge holds the places on it only if it is a left one, or a level one on top.
ALWAYS_INLINE vi32 edge_bias(vi32 by_x, vi32 by_y) {
    return ((by_x > 0) | ((by_x == 0) & (by_y > 0))) + 1;
}

ALWAYS_INLINE vi32 has_few_stamps(vi32 low, vi32 high) {
    return (high >> STAMP_BITS) - (low >> STAMP_BITS) < SMALL_STAMPS;
}

// What places are measured along some lines with.
typedef struct line_gauge {
    wide run[2], squared;
} line_gauge;

// A parallelogram's values do not change along its minor axis.
ALWAYS_INLINE line_gauge gauge_of(line_state state, const vi32 run[2]) {
    int32_t projects = -(state.mode == LINE_PARALLELOGRAM);
    vi32 is_steep = magnitude(run[1]) > magnitude(run[0]);
    wide x = widened_whole(run[0] & ~(is_steep & projects)),
         y = widened_whole(run[1] & ~(~is_steep & projects));
    return (line_gauge){{x, y}, dot(x, x, y, y)};
}

// `from` is in subpixels from a line's start.
ALWAYS_INLINE vf32 weight_of_end(const line_gauge *gauge, const vi32 from[2]) {
    wide along = dot(widened_whole(from[0]), gauge->run[0], widened_whole(from[1]), gauge->run[1]);
    return vf32_saturate((vf32)quotient(along, gauge->squared));
}
