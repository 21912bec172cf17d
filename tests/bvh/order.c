// Every intersection of a ray, and their order, against a search of all primitives that is written
// from docs/numerics.md alone.
#include "world.h"

#include <math.h>

enum { SHAPES = 3, GEOMETRIES = 2, PRIMITIVES = 90, INSTANCES = 14, RAYS = 250, BOX_SHAPE = 2 };

typedef struct scene {
    float points[SHAPES][GEOMETRIES][PRIMITIVES][3][3]; // a box has the first two
    bvh_instance instances[INSTANCES];
    uint32_t shapes[INSTANCES];
} scene;

// The reference

typedef struct span {
    float entry, exit;
} span;

typedef struct box {
    float low[3], high[3];
} box;

static const box NO_BOX = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void grow(box *bounds, const float point[3]) {
    for (int i = 0; i < 3; i++) {
        bounds->low[i] = fminf(bounds->low[i], point[i]);
        bounds->high[i] = fmaxf(bounds->high[i], point[i]);
    }
}

static box widened(box bounds) {
    float margin = 0;
    for (int i = 0; i < 3; i++)
        margin = fmaxf(margin, 0x1p-20f * fmaxf(fabsf(bounds.low[i]), fabsf(bounds.high[i])));
    for (int i = 0; i < 3; i++)
        bounds.low[i] -= margin, bounds.high[i] += margin;
    return bounds;
}

static box box_of(const float points[3][3], bool is_box) {
    box bounds = NO_BOX;
    for (int i = 0; i < (is_box ? 2 : 3); i++)
        grow(&bounds, points[i]);
    return is_box ? bounds : widened(bounds);
}

static span clipped(span within, const ray *shot, box bounds) {
    for (int i = 0; i < 3; i++) {
        float inverse = 1 / shot->direction[i];
        bool is_backward = signbit(shot->direction[i]);
        float entry = ((is_backward ? bounds.high : bounds.low)[i] - shot->origin[i]) *
                      (inverse * (1 - 0x1p-20f));
        float exit = ((is_backward ? bounds.low : bounds.high)[i] - shot->origin[i]) *
                     (inverse * (1 + 0x1p-20f));
        within.entry = entry > within.entry ? entry : within.entry;
        within.exit = exit < within.exit ? exit : within.exit;
    }
    return within;
}

static float single(double value) {
    return fabs(value) < 0x1p-126 ? 0 : (float)value;
}

static box instance_box(const scene *all, uint32_t index) {
    box inner = NO_BOX, outer = NO_BOX;
    uint32_t shape = all->shapes[index];
    for (int i = 0; i < GEOMETRIES * PRIMITIVES; i++) {
        box own = box_of(all->points[shape][i / PRIMITIVES][i % PRIMITIVES], shape == BOX_SHAPE);
        grow(&inner, own.low);
        grow(&inner, own.high);
    }
    for (int corner = 0; corner < 8; corner++) {
        double p[3];
        float moved[3];
        for (int i = 0; i < 3; i++)
            p[i] = (corner >> i & 1 ? inner.high : inner.low)[i];
        for (int i = 0; i < 3; i++) {
            const float *row = all->instances[index].transform[i];
            moved[i] = single(row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3]);
        }
        grow(&outer, moved);
    }
    return widened(outer);
}

static double cofactor(const float m[3][4], int r, int c) {
    return (double)m[(r + 1) % 3][(c + 1) % 3] * m[(r + 2) % 3][(c + 2) % 3] -
           (double)m[(r + 1) % 3][(c + 2) % 3] * m[(r + 2) % 3][(c + 1) % 3];
}

static ray in_object(ray shot, const float m[3][4]) {
    double det =
        m[0][0] * cofactor(m, 0, 0) + m[0][1] * cofactor(m, 0, 1) + m[0][2] * cofactor(m, 0, 2);
    ray local = shot;
    for (int r = 0; r < 3; r++) {
        double c[3] = {cofactor(m, 0, r), cofactor(m, 1, r), cofactor(m, 2, r)};
        float w[4] = {single(c[0] / det), single(c[1] / det), single(c[2] / det),
                      single(-(c[0] * m[0][3] + c[1] * m[1][3] + c[2] * m[2][3]) / det)};
        const float *o = shot.origin, *d = shot.direction;
        local.origin[r] = w[0] * o[0] + w[1] * o[1] + w[2] * o[2] + w[3];
        local.direction[r] = w[0] * d[0] + w[1] * d[1] + w[2] * d[2];
    }
    return local;
}

static bool crosses(const ray *shot, const float corners[3][3], hit *found) {
    const float *d = shot->direction;
    int kz = 2;
    for (int i = 1; i >= 0; i--)
        kz = fabsf(d[i]) > fabsf(d[kz]) ? i : kz;
    int kx = (kz + 1) % 3, ky = (kz + 2) % 3, positive = 0, negative = 0;
    double x[3], y[3], z[3], e[3];
    for (int i = 0; i < 3; i++) {
        float depth = corners[i][kz] - shot->origin[kz];
        x[i] = corners[i][kx] - shot->origin[kx] - d[kx] / d[kz] * depth;
        y[i] = corners[i][ky] - shot->origin[ky] - d[ky] / d[kz] * depth;
        z[i] = depth;
    }
    for (int i = 0; i < 3; i++) {
        int a = (i + 1) % 3, b = (i + 2) % 3;
        e[i] = x[a] * y[b] - y[a] * x[b];
        double sign = e[i] != 0 ? e[i] : y[a] != y[b] ? y[a] - y[b] : x[b] - x[a];
        positive += sign > 0, negative += sign < 0;
    }
    if (positive < 3 && negative < 3)
        return false;
    double sum = e[0] + e[1] + e[2];
    found->t = single((e[0] * z[0] + e[1] * z[1] + e[2] * z[2]) / (sum * d[kz]));
    found->u = single(e[1] / sum);
    found->v = single(e[2] / sum);
    found->is_front = sum * d[kz] < 0 ? UINT32_MAX : 0;
    return true;
}

// Geometry 0 of each shape is opaque.
static bool meets(const scene *all, const ray *local, span within, hit *found) {
    uint32_t shape = all->shapes[found->instance], own = all->instances[found->instance].flags;
    const float(*points)[3] = all->points[shape][found->geometry][found->primitive];
    bool is_opaque = local->flags & 3 ? local->flags & 1 : own & 12 ? own & 4 : !found->geometry;
    found->is_opaque = is_opaque ? UINT32_MAX : 0;
    within = clipped(within, local, box_of(points, shape == BOX_SHAPE));
    if (!(within.entry <= within.exit) || local->flags & (is_opaque ? 0x40 : 0x80) ||
        local->flags & (shape == BOX_SHAPE ? 0x200 : 0x100))
        return false;
    found->t = within.entry;
    if (shape == BOX_SHAPE)
        return true;
    if (!crosses(local, points, found))
        return false;
    found->t = found->t < within.entry ? within.entry : MIN(found->t, within.exit);
    found->is_front ^= own & 2 ? UINT32_MAX : 0;
    return found->t > local->t_min && found->t < local->t_max &&
           (own & 1 || !(local->flags & (found->is_front ? 0x20 : 0x10)));
}

// Hits are listed in the order of their indices, so equal ones stay in it.
static size_t list_hits(const scene *all, const box *boxes, ray shot, hit *hits) {
    size_t count = 0;
    for (uint32_t i = 0; i < INSTANCES; i++) {
        span within = clipped((span){shot.t_min, shot.t_max}, &shot, boxes[i]);
        ray local = in_object(shot, all->instances[i].transform);
        for (uint32_t k = 0; all->instances[i].mask & shot.mask && k < GEOMETRIES * PRIMITIVES;
             k++) {
            hit found = {0, i, k / PRIMITIVES, k % PRIMITIVES};
            if (!meets(all, &local, within, &found))
                continue;
            size_t at = count++;
            for (; at > 0 && hits[at - 1].t > found.t; at--)
                hits[at] = hits[at - 1];
            hits[at] = found;
        }
    }
    return count;
}

// The scenes. On a grid, rays pass through edges and vertices, and many intersections tie.

static float random_place(uint64_t *seed, float reach, bool on_grid) {
    float place = random_between(seed, -reach, reach);
    return on_grid ? rintf(place) + 0 : place;
}

static void scatter(scene *all, uint64_t seed, bool on_grid) {
    for (int i = 0; i < SHAPES * GEOMETRIES * PRIMITIVES; i++) {
        int shape = i / (GEOMETRIES * PRIMITIVES);
        float(*points)[3] = all->points[shape][i / PRIMITIVES % GEOMETRIES][i % PRIMITIVES];
        for (int axis = 0; axis < 3; axis++) {
            points[0][axis] = random_place(&seed, 4, on_grid);
            for (int k = 1; k < 3; k++) {
                float step = random_place(&seed, 2, on_grid);
                points[k][axis] = points[0][axis] + (shape == BOX_SHAPE ? fabsf(step) : step);
            }
        }
    }
    for (uint32_t i = 0; i < INSTANCES; i++) {
        static const uint32_t opacities[] = {0, 0, 4, 8};
        all->shapes[i] = i % SHAPES;
        all->instances[i] = (bvh_instance){.mask = 1 + random_below(&seed, 3)};
        all->instances[i].flags = random_below(&seed, 4) | opacities[i % 4];
        for (uint32_t r = 0; r < 3; r++) {
            for (int c = 0; c < 4; c++)
                all->instances[i].transform[r][c] = random_place(&seed, c < 3 ? 0.4f : 3, on_grid);
            all->instances[i].transform[r][(r + i) % 3] = random_below(&seed, 2) ? 1 : -2;
        }
    }
}

static ray random_ray(uint64_t *seed, bool on_grid) {
    static const uint32_t flags[] = {0,    0,    0,     1,     2,     0x10, 0x20,
                                     0x40, 0x80, 0x100, 0x200, 0x201, 0x280};
    ray shot = {.t_min = (float)random_below(seed, 2)};
    shot.t_max = shot.t_min + (float)random_below(seed, 12);
    shot.flags = flags[random_below(seed, COUNT_OF(flags))];
    shot.mask = 1 + random_below(seed, 3);
    for (int axis = 0; axis < 3; axis++) {
        shot.origin[axis] = random_place(seed, 5, on_grid);
        shot.direction[axis] = random_place(seed, 2, on_grid);
    }
    return shot;
}

// Builds into `places`, or updates them if they are there. The last is the instances'.
static void build_or_update(world *memory, scene *all, bvh_place places[SHAPES + 1]) {
    for (uint32_t shape = 0; shape <= SHAPES; shape++) {
        bvh_geometry geometries[GEOMETRIES];
        bvh_source source = {shape == BOX_SHAPE ? BVH_BOXES : BVH_TRIANGLES, GEOMETRIES,
                             geometries};
        for (int i = 0; shape < SHAPES && i < GEOMETRIES; i++) {
            geometries[i] = triangles_at(**all->points[shape][i], PRIMITIVES);
            geometries[i].stride *= shape == BOX_SHAPE ? 3 : 1;
            geometries[i].is_opaque = i == 0;
        }
        for (int i = 0; shape == SHAPES && i < INSTANCES; i++)
            all->instances[i].address = places[all->shapes[i]].address;
        if (shape == SHAPES)
            source = source_of_instances(memory, all->instances, INSTANCES);
        if (places[shape].bytes)
            update_in_place(places[shape], source);
        else
            places[shape] = world_build(memory, source);
    }
}

static void expect_hits(const world *memory, isa set, uint64_t address, const scene *all, ray shot,
                        const hit *wanted, size_t count) {
    hit last = {-1};
    for (size_t i = 0; i <= count; i++) {
        trace_outcome outcome = i == count                                     ? TRACE_MISS
                                : all->shapes[wanted[i].instance] == BOX_SHAPE ? TRACE_BOX
                                : wanted[i].is_opaque ? TRACE_OPAQUE_TRIANGLE
                                                      : TRACE_NON_OPAQUE_TRIANGLE;
        bool agrees = world_trace(memory, set, address, shot, &last, false) == outcome &&
                      world_trace(memory, set, address, shot, &last, true) == outcome &&
                      (i == count || memcmp((char *)&last, (char *)&wanted[i], sizeof last) == 0);
        if (!agrees)
            cr_assert_fail("%s: intersection %zu of %zu is at %a, not %a", isa_name(set), i, count,
                           last.t, wanted[i].t);
    }
}

// One tree is built for the scene, and the other for a different one and then updated.
Test(order, intersections_are_those_of_a_full_search_whatever_the_tree) {
    static scene all;
    static hit wanted[INSTANCES * GEOMETRIES * PRIMITIVES];
    static lookahead ahead[BATCH_LANES];
    size_t total = 0, ties = 0;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        world memory = {.ahead = ahead};
        bvh_place fitting[SHAPES + 1] = {0}, foreign[SHAPES + 1] = {0};
        scatter(&all, seed + 100, false);
        build_or_update(&memory, &all, foreign);
        scatter(&all, seed, seed % 2);
        build_or_update(&memory, &all, foreign);
        build_or_update(&memory, &all, fitting);
        box boxes[INSTANCES];
        for (uint32_t i = 0; i < INSTANCES; i++)
            boxes[i] = instance_box(&all, i);
        for (uint64_t i = 0, rays = seed; i < RAYS; i++) {
            ray shot = random_ray(&rays, seed % 2);
            size_t count = list_hits(&all, boxes, shot, wanted);
            total += count;
            for (size_t k = 1; k < count; k++)
                ties += wanted[k].t == wanted[k - 1].t;
            for (isa set = 0; set < ISA_COUNT; set++)
                if (isa_available(set))
                    expect_hits(&memory, set, (i % 2 ? fitting : foreign)[SHAPES].address, &all,
                                shot, wanted, count);
        }
        world_free(&memory);
    }
    cr_expect(total > 3000 && ties > 300, "only %zu intersections and %zu ties", total, ties);
}

// Ray 0 meets all the boxes in the order of their indices, and ray 1 in the opposite one.
Test(order, what_is_found_ahead_serves_only_its_own_ray_and_build) {
    enum { BOXES = 5 * MOST_AHEAD };
    static lookahead ahead[BATCH_LANES];
    static box boxes[BOXES];
    const bvh_geometry geometry = {boxes, sizeof *boxes, BOXES};
    const bvh_source source = {BVH_BOXES, 1, &geometry};
    for (int i = 0; i < BOXES; i++)
        boxes[i] = (box){{-1, -1, (float)i}, {1, 1, (float)i + 100}};
    world memory = {.ahead = ahead};
    bvh_place shape = world_build(&memory, source);
    const bvh_instance only = {{{1}, {0, 1}, {0, 0, 1}}, .mask = 1, .address = shape.address};
    uint64_t top = world_build(&memory, source_of_instances(&memory, &only, 1)).address;
    const ray shots[] = {{{0, 0, -1}, 0, {0, 0, 1}, 999, .mask = 1},
                         {{0, 0, 500}, 0, {0, 0, -1}, 999, .mask = 1}};
    hit last[] = {{-1}, {-1}};
    for (uint32_t step = 0, met[2] = {0}; step < 2 * BOXES; step++) {
        uint32_t which = met[0] == BOXES || (step % 200 > 180 && step % 3);
        cr_assert_eq(world_trace(&memory, 0, top, shots[which], &last[which], true), TRACE_BOX);
        cr_assert_eq(last[which].primitive, which ? BOXES - 1 - met[1] : met[0]);
        met[which]++;
    }
    cr_expect_eq(world_trace(&memory, 0, top, shots[1], &last[1], true), TRACE_MISS);

    // This query is left with box 2 found ahead. The next comes to the same key, and box 2 is gone.
    last[0] = (hit){-1};
    world_trace(&memory, 0, top, shots[0], last, true);
    world_trace(&memory, 0, top, shots[0], last, true);
    boxes[0].high[0] = boxes[2].high[0] = -0.5f;
    update_in_place(shape, source);
    last[0] = (hit){-1};
    world_trace(&memory, 0, top, shots[0], last, true);
    world_trace(&memory, 0, top, shots[0], last, true);
    cr_expect_eq(last[0].primitive, 3);
    world_free(&memory);
}
