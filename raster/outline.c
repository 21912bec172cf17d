// A line is the band between two edges, cut off along its major axis. For the diamond rule that
// band is a pixel high and ties fall as by the top-left rule, so only the ends need more thought.
// A rectangle is a wider band, whose ends kernels/lines.c cuts off.
#include "raster/outline.h"

#include <math.h>
#include <stdlib.h>

static const float WIDEST = 1024;

static float limited_width(float width) {
    return width > 1 ? MIN(width, WIDEST) : 1;
}

float outline_point_size(const vertex_layout *layout, const char *vertex) {
    return limited_width(vertex_traits_of(layout, vertex)->point_size);
}

int32_t outline_half_width(const raster_pipeline *pipeline) {
    float width = limited_width(pipeline->state->raster.line_width);
    return (int32_t)rintf((pipeline->line.mode == LINE_BRESENHAM ? roundf(width) : width) *
                          PIXEL_CENTER);
}

// In subpixels. A smooth line reaches the centres of pixels that it only touches.
static int32_t half_width(const raster_pipeline *pipeline, const char *first_corner) {
    if (pipeline->drawn == SHAPE_POINT)
        return (int32_t)rintf(outline_point_size(&pipeline->layout, first_corner) * PIXEL_CENTER);
    return outline_half_width(pipeline) + (pipeline->line.mode == LINE_SMOOTH) * PIXEL_CENTER;
}

static rectangle widened_box(const screen_vertex *a, const screen_vertex *b, int32_t reach) {
    return (rectangle){{MIN(a->x, b->x) - reach, MIN(a->y, b->y) - reach},
                       {MAX(a->x, b->x) + reach, MAX(a->y, b->y) + reach}};
}

// How far a primitive reaches past its corners, in subpixels. A line's first pixel may have its
// centre before the start.
static int32_t reach_of(const raster_pipeline *pipeline, const char *first_corner) {
    if (pipeline->drawn == SHAPE_TRIANGLE)
        return pipeline->plan.margin;
    return half_width(pipeline, first_corner) + (pipeline->drawn == SHAPE_LINE) * PIXEL_CENTER;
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

// An edge through `point`, moved out by `reach` over the length of its normal.
static edge band_edge(const screen_vertex *point, int32_t by_x, int32_t by_y, int64_t reach) {
    bool is_top_left = by_x > 0 || (by_x == 0 && by_y > 0);
    return (edge){by_x, by_y,
                  reach - (int64_t)by_x * point->x - (int64_t)by_y * point->y - !is_top_left};
}

typedef struct line_course {
    const screen_vertex *ends[2];
    int32_t run[2];
    int major;
    int32_t direction; // along that axis
} line_course;

static line_course course_of(const char *const corners[2]) {
    const screen_vertex *a = vertex_on_screen(corners[0]), *b = vertex_on_screen(corners[1]);
    line_course course = {{a, b}, {b->x - a->x, b->y - a->y}};
    course.major = abs(course.run[1]) > abs(course.run[0]);
    course.direction = course.run[course.major] < 0 ? -1 : 1;
    return course;
}

static double length_of(const line_course *course) {
    return sqrt((double)course->run[0] * course->run[0] + (double)course->run[1] * course->run[1]);
}

// The centre, along the major axis, of the first pixel whose diamond a line has yet to leave at one
// of its ends, which is nudged left and then up. A wide line goes by its first row or column.
static int32_t next_diamond(const line_course *course, int end, int32_t half) {
    int major = course->major;
    int32_t at[] = {course->ends[end]->x, course->ends[end]->y}, offsets[2];
    at[!major] -= half - PIXEL_CENTER;
    for (int axis = 0; axis < 2; axis++)
        offsets[axis] = ((at[axis] - 1) & (SUBPIXELS - 1)) + 1 - PIXEL_CENTER;
    int32_t distance = abs(offsets[0]) + abs(offsets[1]);
    bool is_inside = distance < PIXEL_CENTER || (distance == PIXEL_CENTER && offsets[0] > 0);
    bool has_left = !is_inside && (offsets[major] > 0) == (course->direction > 0);
    return at[major] - offsets[major] + (has_left ? course->direction * SUBPIXELS : 0);
}

outline outline_of(const raster_pipeline *pipeline, uint32_t samples,
                   const char *const corners[2]) {
    const screen_vertex *a = vertex_on_screen(corners[0]), *b = vertex_on_screen(corners[1]);
    int32_t half = half_width(pipeline, corners[0]);
    if (pipeline->drawn == SHAPE_POINT)
        return (outline){
            .limits = {{a->x - half, a->y - half}, {a->x + half - 1, a->y + half - 1}}};

    const line_course course = course_of(corners);
    const int32_t *run = course.run, major = course.major;
    line_mode mode = pipeline->line.mode;
    int64_t reach = line_is_rectangle(pipeline->line) ? llrint(half * length_of(&course))
                                                      : (int64_t)half * abs(run[major]);
    outline line = {{band_edge(a, -run[1], run[0], reach), band_edge(a, run[1], -run[0], reach)},
                    widened_box(a, b, half + PIXEL_CENTER),
                    mode == LINE_BRESENHAM || mode == LINE_SMOOTH};
    if (mode == LINE_BRESENHAM || (mode == LINE_DEFAULT && samples == 1 && half == PIXEL_CENTER)) {
        int32_t first = next_diamond(&course, 0, half);
        int32_t last = next_diamond(&course, 1, half) - course.direction;
        line.limits.low[major] = course.direction > 0 ? first : last;
        line.limits.high[major] = course.direction > 0 ? last : first;
    } else if (!line_is_rectangle(pipeline->line)) {
        line.limits.low[major] += half + PIXEL_CENTER;
        line.limits.high[major] -= half + PIXEL_CENTER + 1;
    }
    return line;
}

int32_t outline_advance_stipple(const raster_pipeline *pipeline, const char *const corners[2],
                                uint32_t *travelled) {
    const line_course course = course_of(corners);
    int32_t phase = (int32_t)*travelled, length = (int32_t)lrint(length_of(&course));
    if (!line_is_rectangle(pipeline->line)) {
        int32_t half = outline_half_width(pipeline), first = next_diamond(&course, 0, half);
        int32_t start = course.major ? course.ends[0]->y : course.ends[0]->x;
        phase += PIXEL_CENTER - (first - start) * course.direction;
        length = MAX((next_diamond(&course, 1, half) - first) * course.direction, 0);
    }
    *travelled = (*travelled + (uint32_t)length) %
                 (STIPPLE_BITS * SUBPIXELS * pipeline->line.stipple_factor);
    return phase;
}
