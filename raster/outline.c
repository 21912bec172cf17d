#include "raster/outline.h"

#include <math.h>

static float limited_width(float width) {
    return width > 1 ? MIN(width, WIDEST_OUTLINE) : 1;
}

float outline_point_size(const vertex_layout *layout, const char *vertex) {
    return limited_width(vertex_traits_of(layout, vertex)->point_size);
}

int32_t outline_half_width(const raster_pipeline *pipeline) {
    float width = limited_width(pipeline->state->raster.line_width);
    return (int32_t)rintf((pipeline->line.mode == LINE_BRESENHAM ? roundf(width) : width) *
                          PIXEL_CENTER);
}

// A smooth line reaches the centres of pixels that it only touches, and any line's first pixel may
// have its centre before the start.
int32_t outline_line_reach(const raster_pipeline *pipeline) {
    return outline_half_width(pipeline) + (1 + (pipeline->line.mode == LINE_SMOOTH)) * PIXEL_CENTER;
}

static rectangle widened_box(const screen_vertex *a, const screen_vertex *b, int32_t reach) {
    return (rectangle){{MIN(a->x, b->x) - reach, MIN(a->y, b->y) - reach},
                       {MAX(a->x, b->x) + reach, MAX(a->y, b->y) + reach}};
}

// How far a primitive reaches past its corners, in subpixels.
static int32_t reach_of(const raster_pipeline *pipeline, const char *first_corner) {
    if (pipeline->drawn == SHAPE_POINT)
        return (int32_t)rintf(outline_point_size(&pipeline->layout, first_corner) * PIXEL_CENTER);
    return pipeline->drawn == SHAPE_LINE ? outline_line_reach(pipeline) : pipeline->plan.margin;
}

rectangle outline_bounds(const raster_pipeline *pipeline, const char *const corners[2]) {
    int32_t reach = reach_of(pipeline, corners[0]);
    rectangle box = widened_box(vertex_on_screen(corners[0]), vertex_on_screen(corners[1]), reach);
    return (rectangle){{box.low[0] >> SUBPIXEL_BITS, box.low[1] >> SUBPIXEL_BITS},
                       {box.high[0] >> SUBPIXEL_BITS, box.high[1] >> SUBPIXEL_BITS}};
}

// Within a subpixel. The edge must not be level.
static int32_t crossing(const screen_vertex *a, const screen_vertex *b, int32_t y) {
    return a->x + (int32_t)((double)(b->x - a->x) * (y - a->y) / (b->y - a->y));
}

rectangle outline_within_rows(const raster_pipeline *pipeline,
                              const char *const corners[SHAPE_TRIANGLE], rectangle band) {
    int32_t reach = reach_of(pipeline, corners[0]) + 1;
    int32_t top = band.low[1] * SUBPIXELS - reach, bottom = (band.high[1] + 1) * SUBPIXELS + reach;
    int32_t left = INT32_MAX / 2, right = INT32_MIN / 2;
    for (int c = 0; c < SHAPE_TRIANGLE; c++) {
        const screen_vertex *from = vertex_on_screen(corners[c]),
                            *to = vertex_on_screen(corners[(c + 1) % SHAPE_TRIANGLE]);
        const screen_vertex *upper = from->y < to->y ? from : to,
                            *lower = from->y < to->y ? to : from;
        if (lower->y < top || upper->y > bottom)
            continue;
        int32_t enters = upper->y < top ? crossing(upper, lower, top) : upper->x;
        int32_t leaves = lower->y > bottom ? crossing(upper, lower, bottom) : lower->x;
        left = MIN(left, MIN(enters, leaves));
        right = MAX(right, MAX(enters, leaves));
    }
    band.low[0] = MAX(band.low[0], (left - reach) >> SUBPIXEL_BITS);
    band.high[0] = MIN(band.high[0], (right + reach) >> SUBPIXEL_BITS);
    return band;
}
