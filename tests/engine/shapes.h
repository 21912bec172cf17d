// Random triangles on the grid of subpixels, over an image of several tiles.
#pragma once

#include "../raster/dice.h"
#include "bare.h"

// With a power of two, every place passes through clip space unchanged.
enum { VIEW = 128, AREA = 45, UNIT = 256 };

typedef struct spot {
    int64_t x, y;
} spot;

typedef struct shape {
    spot corners[3];
} shape;

static inline int64_t turn(spot a, spot b, spot c) {
    return (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
}

// Corners often lie on those of pixels, where the rules for ties decide.
static inline shape random_shape(dice *random) {
    uint32_t size = UNIT << roll(random, 8), step = one_in(random, 2) ? UNIT : 1;
    spot middle = {roll(random, AREA) * UNIT};
    middle.y = roll(random, AREA) * UNIT;
    shape made;
    for (int c = 0; c < 3; c++) {
        made.corners[c].x = middle.x + roll(random, 2 * size / step) * (int64_t)step - size;
        made.corners[c].y = middle.y + roll(random, 2 * size / step) * (int64_t)step - size;
    }
    return made;
}

static inline raster_buffer positions_of(bare *test, const shape *shapes, uint32_t count) {
    float(*positions)[4] = arena_allocate(&test->tools->memory, 3 * count, sizeof *positions);
    for (uint32_t i = 0; i < 3 * count; i++) {
        spot corner = shapes[i / 3].corners[i % 3];
        const float half = VIEW * UNIT / 2.0f;
        memcpy(positions[i],
               (float[]){(float)corner.x / half - 1, (float)corner.y / half - 1, 0, 1},
               sizeof *positions);
    }
    return (raster_buffer){positions, 3 * count * sizeof *positions};
}

// By the top-left rule.
static inline bool shape_holds(const shape *triangle, spot sample) {
    const spot *at = triangle->corners;
    int64_t area = turn(at[0], at[1], at[2]);
    bool holds = area != 0;
    for (int c = 0; c < 3; c++) {
        spot a = at[area > 0 ? c : (c + 1) % 3], b = at[area > 0 ? (c + 1) % 3 : c];
        bool owns_edge = b.y < a.y || (b.y == a.y && b.x > a.x);
        holds &= turn(a, b, sample) + owns_edge > 0;
    }
    return holds;
}

// Whether a rectangle is inside a convex polygon and touches no edge.
static inline bool polygon_surrounds(const spot *at, uint32_t count, spot low, spot high) {
    int64_t area = turn(at[0], at[1], at[2]);
    bool surrounds = true;
    for (uint32_t i = 0; i < 4 * count; i++) {
        int64_t side = turn(at[i / 4], at[(i / 4 + 1) % count],
                            (spot){i & 1 ? high.x : low.x, i & 2 ? high.y : low.y});
        surrounds &= (side > 0 && area > 0) || (side < 0 && area < 0);
    }
    return surrounds;
}

static inline raster_pass_desc pass_over(const image_view *target) {
    return (raster_pass_desc){{{target, ALL_CHANNELS}},
                              {{0, 0}, {AREA - 1, AREA - 1}},
                              .layers = 1,
                              .samples = target->samples};
}

static inline const float *sample_of(const image_view *view, uint32_t x, uint32_t y,
                                     uint32_t sample) {
    return image_texel_address(view, x, y, 0, sample, view->format->bytes);
}

static inline bool are_equal(const float *a, const float *b, int count) {
    while (count > 0 && a[count - 1] == b[count - 1])
        count--;
    return count == 0;
}

static inline sample_locations random_locations(dice *random) {
    sample_locations made = {true};
    for (int i = 0; i < 2 * SHALE_MAX_SAMPLES; i++)
        made.places[i / 2][i % 2] = (uint8_t)roll(random, SAMPLE_GRID_STEPS);
    return made;
}

static inline spot sample_spot(const sample_locations *locations, uint32_t samples, uint32_t x,
                               uint32_t y, uint32_t sample) {
    if (samples == 1)
        return (spot){x * UNIT + UNIT / 2, y * UNIT + UNIT / 2};
    const uint8_t *place = locations->places[sample];
    return (spot){x * UNIT + place[0] * 16, y * UNIT + place[1] * 16};
}
