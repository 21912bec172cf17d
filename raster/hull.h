// The outline of a clipped triangle, for conservative rasterization.
//
// The triangles of a fan would overlap where they are overestimated, and part where they are
// underestimated. So such a polygon is drawn whole: its hull decides the coverage, and one triangle
// of its fan gives the planes.
#pragma once

#include "raster/output_plan.h"
#include "raster/rectangle.h"

enum { MOST_HULL_CORNERS = 20 };

// Convex, and clockwise on the screen.
typedef struct hull {
    uint32_t count;
    struct hull_corner {
        int32_t at[2];   // in subpixels
        uint32_t vertex; // the caller's name for it
    } corners[MOST_HULL_CORNERS];
} hull;

// Snapping can dent a polygon. With no area, the result has only one or two corners.
hull hull_around(const struct hull_corner *points, uint32_t count);

// The vertices of the largest triangle of its fan, clockwise.
void hull_largest_triangle(const hull *shape, uint32_t vertices[3]);

// The pixels that it could cover.
rectangle hull_bounds(const hull *shape, const output_plan *plan);

// Of one row of pixels inside those bounds, the part that it covers.
rectangle hull_cover_row(const hull *shape, const output_plan *plan, rectangle row);
