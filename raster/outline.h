// What points and lines cover, roughly. kernels/outlines.c has it exactly.
#pragma once

#include "raster/pass.h"

enum { EDGES = 3 };

// In pixels, of a point or a line.
enum { WIDEST_OUTLINE = 1024 };

// The pixels that the point or line that the pipeline draws could touch.
rectangle outline_bounds(const raster_pipeline *pipeline, const char *const corners[2]);

float outline_point_size(const vertex_layout *layout, const char *vertex);

// Of a line, in subpixels.
int32_t outline_half_width(const raster_pipeline *pipeline);

// How far a line reaches past its corners, in subpixels.
int32_t outline_line_reach(const raster_pipeline *pipeline);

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
