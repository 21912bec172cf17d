// One ray against a vector of boxes or of triangles, by the formulas of docs/numerics.md.
#pragma once

#include "base/vector.h"
#include "bvh/layout.h"

#include <float.h>
#include <math.h>

ALWAYS_INLINE vf32 load_row(const void *row) {
    vf32 loaded;
    memcpy(&loaded, row, sizeof loaded);
    return loaded;
}

// A ray in the world's space or in an instance's.
typedef struct line {
    vf32 origin[3];
    vf32 entry_scale[3], exit_scale[3];
    uint32_t entry_plane[3], exit_plane[3]; // among the six of a box
    vf32 direction;                         // in the first three lanes
} line;

// Takes each from the first three lanes. Returns whether such a ray can hit anything.
ALWAYS_INLINE bool line_init(line *ray, vf32 origin, vf32 direction) {
    vf32 inverse = 1 / direction;
    vf32 entry = inverse * (1 - BVH_MARGIN), exit = inverse * (1 + BVH_MARGIN);
    uint32_t backward = mask_bits((vi32)direction < 0);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        ray->origin[axis] = vf32_splat(origin[axis]);
        ray->entry_scale[axis] = vf32_splat(entry[axis]);
        ray->exit_scale[axis] = vf32_splat(exit[axis]);
        ray->entry_plane[axis] = axis + 3 * (backward >> axis & 1);
        ray->exit_plane[axis] = axis + 3 * (~backward >> axis & 1);
    }
    ray->direction = direction;
    return (~mask_bits((vf32_abs(origin) <= FLT_MAX) & (vf32_abs(direction) < 0x1p125f)) & 7) == 0;
}

typedef struct spans {
    vf32 entry, exit;
} spans;

// Each step is monotonic, so a larger box never has a shorter span. A ray that runs within a plane
// gives a NaN, which is passed over.
ALWAYS_INLINE spans clip_to_slab(spans within, const line *ray, int axis, vf32 entry_plane,
                                 vf32 exit_plane) {
    vf32 entry = vf32_mul(entry_plane - ray->origin[axis], ray->entry_scale[axis]);
    vf32 exit = vf32_mul(exit_plane - ray->origin[axis], ray->exit_scale[axis]);
    return (spans){vf32_at_least(entry, within.entry), vf32_at_most(exit, within.exit)};
}

// The six planes are rows, `stride` floats apart.
ALWAYS_INLINE spans clip_to_boxes(spans within, const line *ray, const float *planes,
                                  size_t stride) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        within = clip_to_slab(within, ray, axis, load_row(planes + ray->entry_plane[axis] * stride),
                              load_row(planes + ray->exit_plane[axis] * stride));
    return within;
}

// The nine coordinates are rows. These are the boxes that a build gave the triangles.
ALWAYS_INLINE spans clip_to_triangles(spans within, const line *ray, const float *coordinates,
                                      size_t stride) {
    vf32 planes[6], reach = vf32_splat(0);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        vf32 a = load_row(coordinates + axis * stride);
        vf32 b = load_row(coordinates + (3 + axis) * stride);
        vf32 c = load_row(coordinates + (6 + axis) * stride);
        planes[axis] = vf32_at_most(vf32_at_most(a, b), c);
        planes[3 + axis] = vf32_at_least(vf32_at_least(a, b), c);
        reach = vf32_at_least(vf32_at_least(-planes[axis], planes[3 + axis]), reach);
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        planes[axis] -= reach * BVH_MARGIN;
        planes[3 + axis] += reach * BVH_MARGIN;
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        within = clip_to_slab(within, ray, axis, planes[ray->entry_plane[axis]],
                              planes[ray->exit_plane[axis]]);
    return within;
}

// The view along a ray, in which it is the point (0, 0). Its z is the direction's largest axis.
typedef struct shear {
    vf32 slope_x, slope_y;
    uint32_t x, y, z;
    float speed; // along z
} shear;

ALWAYS_INLINE shear shear_of(const line *ray) {
    vf32 size = vf32_abs(ray->direction);
    uint32_t z = size[2] >= size[0] && size[2] >= size[1] ? 2 : size[1] >= size[0];
    uint32_t x = (z + 1) % 3, y = (z + 2) % 3;
    float speed = ray->direction[z];
    return (shear){vf32_splat(ray->direction[x] / speed),
                   vf32_splat(ray->direction[y] / speed),
                   x,
                   y,
                   z,
                   speed};
}

typedef struct seen_triangles {
    vf32 x[3], y[3], z[3];
} seen_triangles;

ALWAYS_INLINE seen_triangles see_triangles(const line *ray, const shear *view,
                                           const float *coordinates, size_t stride) {
    seen_triangles seen;
    UNROLLED
    for (size_t i = 0; i < 3; i++) {
        const float *vertex = coordinates + 3 * i * stride;
        vf32 z = seen.z[i] = load_row(vertex + view->z * stride) - ray->origin[view->z];
        seen.x[i] =
            load_row(vertex + view->x * stride) - ray->origin[view->x] - vf32_mul(view->slope_x, z);
        seen.y[i] =
            load_row(vertex + view->y * stride) - ray->origin[view->y] - vf32_mul(view->slope_y, z);
    }
    return seen;
}

// Rounding can make two products equal, but cannot reverse them. So this leaves out only triangles
// that the exact test would.
ALWAYS_INLINE uint32_t may_cover(const seen_triangles *seen) {
    vi32 has_left = {0}, has_right = {0};
    UNROLLED
    for (int i = 0; i < 3; i++) {
        vf32 first = seen->x[i] * seen->y[(i + 1) % 3], second = seen->y[i] * seen->x[(i + 1) % 3];
        has_left |= first > second;
        has_right |= first < second;
    }
    return ~mask_bits(has_left & has_right);
}

// Where a ray crosses a triangle's plane, with its weights not yet divided by their sum.
typedef struct crossing {
    double weights[3], area, depth;
} crossing;

// The exact test. A ray through an edge or a vertex counts as moved a little along x, and far less
// along y, so just one of the triangles that meet there has it.
ALWAYS_INLINE bool cross_triangle(const seen_triangles *seen, uint32_t lane, crossing *found) {
    int side = 0;
    UNROLLED
    for (int i = 0; i < 3; i++) {
        double ax = seen->x[(i + 1) % 3][lane], ay = seen->y[(i + 1) % 3][lane];
        double bx = seen->x[(i + 2) % 3][lane], by = seen->y[(i + 2) % 3][lane];
        double edge = found->weights[i] = ax * by - ay * bx;
        if (UNLIKELY(edge == 0))
            edge = ay != by ? ay - by : bx - ax;
        side += (edge > 0) - (edge < 0);
    }
    const double *weights = found->weights;
    found->area = weights[0] + weights[1] + weights[2];
    found->depth = weights[0] * seen->z[0][lane] + weights[1] * seen->z[1][lane] +
                   weights[2] * seen->z[2][lane];
    return (side == 3 || side == -3) && isfinite(found->depth);
}
