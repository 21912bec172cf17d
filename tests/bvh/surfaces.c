// What rays do at edges and with odd geometry, and what copies of a structure hold.
#include "world.h"

#include <math.h>

static uint32_t count_hits(const world *all, bvh_place top, ray shot) {
    uint32_t count = 0;
    for (hit last = {-1}; world_trace(all, isa_best(), top.address, shot, &last, true);)
        count++;
    return count;
}

static ray ray_between(const float from[3], const float to[3]) {
    return (ray){{from[0], from[1], from[2]},
                 0,
                 {to[0] - from[0], to[1] - from[1], to[2] - from[2]},
                 INFINITY,
                 .mask = 1};
}

enum { SIDE = 6, FACE_TRIANGLES = 2 * SIDE * SIDE, CUBE_TRIANGLES = 6 * FACE_TRIANGLES };

// A cube's faces, cut into triangles. `roundness` moves its vertices toward a sphere.
static void make_cube(float corners[CUBE_TRIANGLES][3][3], float roundness, float size,
                      float shift) {
    static const int steps[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    for (int i = 0; i < 3 * CUBE_TRIANGLES; i++) {
        int triangle = i / 3, face = triangle / FACE_TRIANGLES,
            cell = triangle % FACE_TRIANGLES / 2;
        const int *step = steps[triangle % 2][i % 3];
        int grid[3];
        grid[face % 3] = face < 3 ? -SIDE : SIDE;
        grid[(face + 1) % 3] = 2 * (cell % SIDE + step[0]) - SIDE;
        grid[(face + 2) % 3] = 2 * (cell / SIDE + step[1]) - SIDE;
        float length = sqrtf((float)(grid[0] * grid[0] + grid[1] * grid[1] + grid[2] * grid[2]));
        for (int axis = 0; axis < 3; axis++)
            corners[triangle][i % 3][axis] =
                (float)grid[axis] * size / (SIDE + roundness * (length - SIDE)) + shift;
    }
}

// Half the rays start very near their target, where the triangles are far larger than the ray.
Test(surfaces, a_ray_leaves_a_closed_mesh_once_even_by_an_edge_or_a_vertex) {
    static const struct {
        float roundness, size, shift;
    } cases[] = {{0, 6, 0},   {0, 1.1f, 0.3f}, {1, 1, 0},
                 {1, 3, 100}, {0, 1e6f, 0},    {0.5f, 1e-6f, 0}};
    static float corners[CUBE_TRIANGLES][3][3];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        world all = {0};
        make_cube(corners, cases[i].roundness, cases[i].size, cases[i].shift);
        bvh_place top = world_of(&all, triangles_at(**corners, CUBE_TRIANGLES), NULL);
        for (int k = 0; k < 6000; k++) {
            const float *a = corners[k % CUBE_TRIANGLES][k / CUBE_TRIANGLES % 3];
            const float *b = corners[k % CUBE_TRIANGLES][(k / CUBE_TRIANGLES + 1) % 3];
            float along = k % 5 < 2 ? 0 : random_between(&seed, 0, 1), from[3], to[3];
            float nearness = random_below(&seed, 2) ? 0 : 0.999f;
            for (int axis = 0; axis < 3; axis++) {
                to[axis] = a[axis] + along * (b[axis] - a[axis]);
                from[axis] = cases[i].shift +
                             (k % 7 ? cases[i].size * random_between(&seed, -0.5f, 0.5f) : 0);
                from[axis] += nearness * (to[axis] - from[axis]);
            }
            uint32_t count = count_hits(&all, top, ray_between(from, to));
            if (count != 1)
                cr_assert_fail("mesh %zu, ray %d: %u hits", i, k, count);
        }
        world_free(&all);
    }
}

static const float TRIANGLE[9] = {0, 0, 0, 4, 0, 0, 0, 4, 0};
static const ray DOWN = {{1, 2, 8}, 0, {0, 0, -2}, 100, .mask = 1};

Test(surfaces, a_hit_has_its_distance_weights_and_side) {
    world all = {0};
    const float mirror_and_lift[12] = {0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2};
    bvh_place top = world_of(&all, triangles_at(TRIANGLE, 1), mirror_and_lift);
    hit found = {-1};
    cr_expect_eq(world_trace(&all, isa_best(), top.address, DOWN, &found, true),
                 TRACE_NON_OPAQUE_TRIANGLE);
    cr_expect(found.t == 3 && found.u == 0.5f && found.v == 0.25f && found.is_front);
    world_free(&all);
}

Test(surfaces, rays_that_are_not_finite_or_have_no_length_miss) {
    static const ray rays[] = {
        {{NAN, 1, 8}, 0, {0, 0, -1}, 100, .mask = 1},
        {{1, 1, INFINITY}, 0, {0, 0, -1}, 100, .mask = 1},
        {{1, 1, 8}, 0, {0, NAN, -1}, 100, .mask = 1},
        {{1, 1, 8}, 0, {0, 0, -INFINITY}, 100, .mask = 1},
        {{1, 1, 8}, NAN, {0, 0, -1}, 100, .mask = 1},
        {{1, 1, 8}, 0, {0, 0, -1}, NAN, .mask = 1},
        {{1, 1, 0}, 0, {0, 0, 0}, 100, .mask = 1},
        {{1, 1, 8}, 8, {0, 0, -1}, 100, .mask = 1},
        {{1, 1, 8}, 0, {0, 0, -1}, 8, .mask = 1},
        {{1, 1, 8}, -99, {0, 0, 1}, 100, .mask = 1},
    };
    world all = {0};
    bvh_place top = world_of(&all, triangles_at(TRIANGLE, 1), NULL);
    for (size_t i = 0; i < COUNT_OF(rays); i++)
        cr_expect_eq(count_hits(&all, top, rays[i]), 0, "ray %zu", i);
    world_free(&all);
}

Test(surfaces, what_cannot_be_hit_keeps_its_number_and_hides_nothing) {
    const float vertices[] = {0, 0, 0, 4, 0, 0, 0, 4, 0, NAN, 0, 1, 0, INFINITY, 1};
    const uint16_t indices[] = {3, 1, 2, 0, 1, 4, 0, 1, 5, 0, 1, 1, 0, 1, 2};
    bvh_geometry geometry = triangles_at(vertices, 5);
    geometry.vertex_count = bvh_vertices_in(&geometry, sizeof vertices);
    geometry.indices = indices;
    geometry.index_bytes = sizeof *indices;
    world all = {0};
    uint64_t empty = world_build(&all, (bvh_source){BVH_TRIANGLES}).address;
    uint64_t shape = world_build(&all, (bvh_source){BVH_TRIANGLES, 1, &geometry}).address;
    const bvh_instance instances[] = {
        {{{1}, {0, 1}, {0, 0, 1}}, .mask = 1},
        {{{1}, {0, 1}, {0, 0, 1}}, .mask = 1, .address = empty},
        {{{1}, {0, 1}, {0, 0, 0}}, .mask = 1, .address = shape},
        {{{1}, {0, 1}, {0, 0, 1, NAN}}, .mask = 1, .address = shape},
        {{{1}, {0, 1}, {0, 0, 1}}, .mask = 1, .address = shape},
    };
    bvh_place top = world_build(&all, source_of_instances(&all, instances, COUNT_OF(instances)));
    hit found = {-1};
    cr_expect_eq(count_hits(&all, top, DOWN), 1);
    world_trace(&all, isa_best(), top.address, DOWN, &found, true);
    cr_expect(found.instance == 4 && found.primitive == 4 && found.t == 4);
    world_free(&all);
}

// Equal triangles cannot be parted, and ones that double in size part one at a time.
Test(surfaces, trees_of_awkward_meshes_stay_shallow_and_whole) {
    enum { COUNT = 2000 };
    static float corners[COUNT][9];
    for (int grows = 0; grows < 2; grows++) {
        for (int i = 0; i < COUNT; i++)
            for (int k = 0; k < 9; k++)
                corners[i][k] = ldexpf(TRIANGLE[k], grows * i / 17);
        world all = {0};
        cr_expect_eq(count_hits(&all, world_of(&all, triangles_at(*corners, COUNT), NULL), DOWN),
                     COUNT);
        world_free(&all);
    }
}

Test(surfaces, a_serialized_structure_comes_back_with_the_addresses_that_it_is_given) {
    enum { ADDRESSES_AT = BVH_IDENTITY_BYTES + 3 * sizeof(uint64_t) };
    world all = {0};
    bvh_place top = world_of(&all, triangles_at(TRIANGLE, 1), NULL);
    char *bytes = malloc(bvh_serialized_size(top.bytes));
    bvh_serialize(bytes, top.bytes, (uint8_t[BVH_IDENTITY_BYTES]){7});
    const uint64_t head[] = {bvh_serialized_size(top.bytes), bvh_size(top.bytes), 1, 1ull << 32};
    cr_expect(bytes[0] == 7 && memcmp(bytes + BVH_IDENTITY_BYTES, head, sizeof head) == 0);

    bvh_place moved = world_allocate(&all, bvh_size(all.bytes[1]));
    bvh_copy(moved, all.bytes[1]);
    all.sizes[1] = 0;
    memcpy(bytes + ADDRESSES_AT, &moved.address, sizeof moved.address);
    bvh_place restored = world_allocate(&all, head[1]);
    bvh_deserialize(restored, bytes);
    cr_expect_eq(count_hits(&all, top, DOWN), 0);
    cr_expect_eq(count_hits(&all, restored, DOWN), 1);
    cr_expect_eq(*(uint64_t *)restored.bytes, restored.address);
    free(bytes);
    world_free(&all);
}
