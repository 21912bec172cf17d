#include "raster/hull.h"

#include <stdlib.h>

typedef struct hull_corner corner;

// Above 0 if the three look clockwise.
static int64_t turn(const corner *a, const corner *b, const corner *c) {
    return (int64_t)(b->at[0] - a->at[0]) * (c->at[1] - a->at[1]) -
           (int64_t)(c->at[0] - a->at[0]) * (b->at[1] - a->at[1]);
}

static int32_t steps_between(const corner *a, const corner *b) {
    return abs(b->at[0] - a->at[0]) + abs(b->at[1] - a->at[1]);
}

static const corner *next_around(const corner *points, uint32_t count, const corner *from) {
    const corner *next = from;
    for (const corner *each = points; each < points + count; each++) {
        int64_t side = turn(from, next, each);
        if (side < 0 || (side == 0 && steps_between(from, each) > steps_between(from, next)))
            next = each;
    }
    return next;
}

// Gift wrapping, from the top left.
hull hull_around(const corner *points, uint32_t count) {
    const corner *first = points;
    for (const corner *each = points; each < points + count; each++)
        if (each->at[1] != first->at[1] ? each->at[1] < first->at[1] : each->at[0] < first->at[0])
            first = each;
    hull made = {0};
    const corner *next = first;
    do {
        made.corners[made.count++] = *next;
        next = next_around(points, count, next);
    } while (steps_between(first, next));
    return made;
}

void hull_largest_triangle(const hull *shape, uint32_t vertices[3]) {
    const corner *at = shape->corners;
    uint32_t last = MIN(2, shape->count - 1);
    for (uint32_t i = 3; i < shape->count; i++)
        if (turn(at, &at[i - 1], &at[i]) > turn(at, &at[last - 1], &at[last]))
            last = i;
    vertices[0] = at->vertex;
    vertices[1] = at[last ? last - 1 : 0].vertex;
    vertices[2] = at[last].vertex;
}

rectangle hull_bounds(const hull *shape, const output_plan *plan) {
    rectangle box;
    for (int axis = 0; axis < 2; axis++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (uint32_t i = 0; i < shape->count; i++) {
            low = MIN(low, shape->corners[i].at[axis]);
            high = MAX(high, shape->corners[i].at[axis]);
        }
        box.low[axis] = (low - plan->margin - 1) >> SUBPIXEL_BITS;
        box.high[axis] = (high + plan->margin) >> SUBPIXEL_BITS;
    }
    return box;
}

// Each edge goes by the corner of a pixel that is deepest inside it, or furthest outside.
rectangle hull_cover_row(const hull *shape, const output_plan *plan, rectangle row) {
    bool overestimates = plan->conservative == SHALE_CONSERVATIVE_OVER;
    int64_t reach = overestimates ? PIXEL_CENTER + plan->margin : -PIXEL_CENTER;
    for (uint32_t i = 0; i < shape->count && !rectangle_is_empty(row); i++) {
        const int32_t *from = shape->corners[i].at, *to = shape->corners[(i + 1) % shape->count].at;
        const int64_t by[] = {from[1] - to[1], to[0] - from[0]};
        int64_t at_left = -!overestimates, step = by[0] * SUBPIXELS;
        for (int axis = 0; axis < 2; axis++)
            at_left += by[axis] * (row.low[axis] * SUBPIXELS + PIXEL_CENTER - from[axis]) +
                       reach * MAX(by[axis], -by[axis]);
        int64_t at_right = at_left + step * (row.high[0] - row.low[0]);
        if (at_left < 0 && at_right < 0)
            row.high[0] = row.low[0] - 1;
        else if (at_left < 0)
            row.low[0] = row.high[0] - (int32_t)(at_right / step);
        else if (at_right < 0)
            row.high[0] = row.low[0] + (int32_t)(at_left / -step);
    }
    return row;
}
