// What points and lines cover, in the terms that triangles use: edges, and a rectangle.
#pragma once

#include "raster/pass.h"

enum { EDGES = 3 };

// Holds the places where `by_x * x + by_y * y + at_origin` is not negative, in subpixels.
typedef struct edge {
    int32_t by_x, by_y;
    int64_t at_origin;
} edge;

// A sample is covered if it is in the rectangle, which is in subpixels, and held by every edge.
typedef struct outline {
    edge edges[EDGES];
    rectangle limits;
    bool covers_pixels; // all samples go by their pixel's centre
} outline;

// For the point or line that the pipeline draws. The ends of a rectangle are left to the caller.
outline outline_of(const raster_pipeline *pipeline, uint32_t samples, const char *const corners[2]);

// The pixels that it could touch.
rectangle outline_bounds(const raster_pipeline *pipeline, const char *const corners[2]);

float outline_point_size(const vertex_layout *layout, const char *vertex);

// Of a line, in subpixels.
int32_t outline_half_width(const raster_pipeline *pipeline);

// Moves a stipple's counter, which is in subpixels, past a line. Returns what is to be added to a
// distance along that line to give the counter there.
int32_t outline_advance_stipple(const raster_pipeline *pipeline, const char *const corners[2],
                                uint32_t *travelled);

// Twice the area of a triangle, in square subpixels. It is above 0 for one that looks clockwise.
static inline int64_t outline_area(const char *const corners[SHAPE_TRIANGLE]) {
    const screen_vertex *a = vertex_on_screen(corners[0]), *b = vertex_on_screen(corners[1]),
                        *c = vertex_on_screen(corners[2]);
    return (int64_t)(b->x - a->x) * (c->y - a->y) - (int64_t)(c->x - a->x) * (b->y - a->y);
}

// The columns in which a primitive of any shape could touch the rows of `band`. A point or line
// repeats its first corner.
rectangle outline_within_rows(const raster_pipeline *pipeline,
                              const char *const corners[SHAPE_TRIANGLE], rectangle band);
