// Sample locations and conservative rasterization.
#include "shapes.h"

static draw_state adding_state(void) {
    draw_state state = plain_state();
    const shale_blend_equation sum = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE};
    state.blend.targets[0] = (shale_target_blend){true, sum, sum};
    return state;
}

// With two samples, the second of the three draws has the standard places.
Test(coverage, each_draw_has_its_own_sample_locations) {
    static const sample_locations standard = {.places = {{12, 12}, {4, 4}}};
    bare *test = bare_open(VIEW);
    const engine_shaders *shaders =
        bare_link(test, PASSING,
                  "layout(location = 0) out vec4 sum;"
                  "void main() { sum = vec4(gl_FragCoord.xy, gl_SampleID, 1); }");
    dice random = {1};
    for (uint32_t round = 0; round < 24; round++) {
        uint32_t samples = 2u << round % 4;
        const image_view *target = bare_view(test, SHALE_FORMAT_RGBA32F, 1, samples);
        raster_pass_desc pass = pass_over(target);
        engine_begin_pass(test->gpu, &pass);
        draw_state states[3];
        shape shapes[3];
        for (int i = 0; i < 3; i++) {
            states[i] = adding_state();
            states[i].locations = samples == 2 && i == 1 ? standard : random_locations(&random);
            shapes[i] = random_shape(&random);
            draw(test, bare_draw(test, shaders, &states[i], positions_of(test, &shapes[i], 1),
                                 (descriptor){0}));
        }
        REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
        for (uint32_t at = 0; at < AREA * AREA * samples; at++) {
            uint32_t s = at % samples, x = at / samples % AREA, y = at / samples / AREA;
            float want[4] = {0};
            for (int i = 0; i < 3; i++) {
                spot place = sample_spot(&states[i].locations, samples, x, y, s);
                const float added[] = {(float)place.x / UNIT, (float)place.y / UNIT, (float)s, 1};
                for (int c = 0; c < 4 && shape_holds(&shapes[i], place); c++)
                    want[c] += added[c];
            }
            if (!are_equal(sample_of(target, x, y, s), want, 4))
                cr_assert_fail("round %u: sample %u of %u,%u is wrong", round, s, x, y);
        }
    }
    bare_close(test);
}

static bool is_between(int64_t a, int64_t b, int64_t c, int64_t d) {
    return MAX(a, b) >= MIN(c, d) && MAX(c, d) >= MIN(a, b);
}

static bool segments_meet(spot a, spot b, spot c, spot d) {
    return is_between(a.x, b.x, c.x, d.x) && is_between(a.y, b.y, c.y, d.y) &&
           is_between(turn(a, b, c), turn(a, b, d), 0, 0) &&
           is_between(turn(c, d, a), turn(c, d, b), 0, 0);
}

// Either one holds a corner of the other, or their edges meet.
static bool touches(const shape *triangle, spot low, spot high) {
    const spot *at = triangle->corners, box[] = {low, {high.x, low.y}, high, {low.x, high.y}};
    bool meets = shape_holds(triangle, low) || (is_between(low.x, high.x, at->x, at->x) &&
                                                is_between(low.y, high.y, at->y, at->y));
    for (int i = 0; i < 4 * 3; i++)
        meets |= segments_meet(at[i % 3], at[(i + 1) % 3], box[i % 4], box[(i + 1) % 4]);
    return meets;
}

#define COUNTS                                                         \
    "#extension GL_NV_conservative_raster_underestimation : require\n" \
    "layout(location = 0) out float sum;"

// A pixel that is wholly covered counts 256 more. The second shader is drawn in series.
Test(coverage, conservative_triangles_cover_what_they_touch_or_surround) {
    enum { SHAPES = 11 };
    static const char *const counting[] = {
        COUNTS "void main() { sum = gl_FragFullyCoveredNV ? 257 : 1; }", COUNTS
        "layout(binding = 0) buffer B { uint n; };"
        "void main() { sum = gl_FragFullyCoveredNV ? 257 : atomicAdd(n, 1) < ~0u ? 1 : 0; }"};
    bare *test = bare_open(VIEW);
    const engine_shaders *shaders[] = {bare_link(test, PASSING, counting[0]),
                                       bare_link(test, PASSING, counting[1])};
    dice random = {2};
    for (uint32_t round = 0; round < 48; round++) {
        uint32_t samples = one_in(&random, 3) ? 4 : 1, runs = 0;
        int64_t margin = one_in(&random, 2) ? roll(&random, 3 * UNIT) : 0;
        draw_state state = adding_state();
        state.conservative = round % 3 ? SHALE_CONSERVATIVE_OVER : SHALE_CONSERVATIVE_UNDER;
        state.extra_overestimation = (float)margin / UNIT;
        state.raster.cull = roll(&random, 3);
        state.raster.front = roll(&random, 2);
        shape shapes[SHAPES];
        for (int i = 0; i < SHAPES; i++)
            shapes[i] = random_shape(&random);
        shapes[0].corners[2] = shapes[0].corners[0];
        shapes[1].corners[2] = shapes[1].corners[1] = shapes[1].corners[0];
        const image_view *target = bare_view(test, SHALE_FORMAT_R32F, 1, samples);
        raster_pass_desc pass = pass_over(target);
        engine_begin_pass(test->gpu, &pass);
        draw(test, bare_draw(test, shaders[round % 4 == 3], &state,
                             positions_of(test, shapes, SHAPES), (descriptor){&runs, sizeof runs}));
        REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
        for (uint32_t at = 0; at < AREA * AREA; at++) {
            spot low = {at % AREA * UNIT, at / AREA * UNIT}, high = {low.x + UNIT, low.y + UNIT};
            float want = 0;
            for (const shape *each = shapes; each < shapes + SHAPES; each++) {
                int64_t area = turn(each->corners[0], each->corners[1], each->corners[2]);
                bool faces_front =
                    state.raster.front == SHALE_FRONT_CLOCKWISE ? area > 0 : area < 0;
                if (state.raster.cull & (faces_front ? SHALE_CULL_FRONT : SHALE_CULL_BACK))
                    continue;
                if (polygon_surrounds(each->corners, 3, low, high))
                    want += 257;
                else if (state.conservative == SHALE_CONSERVATIVE_OVER)
                    want += touches(each, (spot){low.x - margin, low.y - margin},
                                    (spot){high.x + margin, high.y + margin});
            }
            for (uint32_t s = 0; s < samples; s++)
                if (*sample_of(target, at % AREA, at / AREA, s) != want)
                    cr_assert_fail("round %u: %u,%u is not %g", round, at % AREA, at / AREA, want);
        }
    }
    bare_close(test);
}

Test(coverage, a_triangle_with_no_area_has_the_values_of_its_provoking_vertex) {
    static const float flat[][4] = {
        {-0.875f, -0.875f, 0.125f, 1}, {-0.625f, -0.875f, 0.25f, 1}, {-0.375f, -0.875f, 0.5f, 1}};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders =
        bare_link(test,
                  "layout(location = 0) in vec4 p; layout(location = 0) out float n;"
                  "void main() { gl_Position = p; n = gl_VertexIndex + 1; }",
                  "layout(location = 0) in float n; layout(location = 0) out float red;"
                  "void main() { red = gl_FrontFacing ? 9 : n + 8 * gl_FragCoord.z; }");
    for (int is_last = 0; is_last < 2; is_last++) {
        draw_state state = plain_state();
        state.conservative = SHALE_CONSERVATIVE_OVER;
        state.last_vertex_provokes = is_last;
        begin(test);
        draw(test, bare_draw(test, shaders, &state, BYTES(flat), (descriptor){0}));
        cr_expect(strstr(bare_picture(test), is_last ? "777..... ........" : "222..... ........"));
    }
    bare_close(test);
}

static spot part_way(spot from, spot to, int quarters) {
    return (spot){from.x + (to.x - from.x) * quarters / 4, from.y + (to.y - from.y) * quarters / 4};
}

// The near plane cuts off the last corner, and the far plane may cut off the first.
// A pixel is touched if any triangle of the fan touches it.
Test(coverage, a_clipped_triangle_is_one_conservative_shape) {
    static const char *const counting[] = {
        COUNTS
        "void main() { sum = (gl_FragFullyCoveredNV ? 257 : 1) * (gl_FrontFacing ? 1 : -1); }",
        COUNTS "layout(binding = 0) buffer B { uint n; };"
               "void main() { sum = (gl_FragFullyCoveredNV ? 257 : 1) * (gl_FrontFacing ? 1 : -1);"
               "  if (atomicAdd(n, 1) == ~0u) sum = 0; }"};
    bare *test = bare_open(VIEW);
    const engine_shaders *shaders[] = {bare_link(test, PASSING, counting[0]),
                                       bare_link(test, PASSING, counting[1])};
    dice random = {3};
    for (uint32_t round = 0; round < 96; round++) {
        shape whole = random_shape(&random);
        spot *at = whole.corners, left[5];
        for (int c = 0; c < 3; c++)
            at[c] = (spot){at[c].x & -4, at[c].y & -4};
        int64_t area = turn(at[0], at[1], at[2]), margin = round % 5 ? 0 : roll(&random, 3 * UNIT);
        raster_buffer positions = positions_of(test, &whole, 1);
        float(*clip)[4] = (void *)positions.bytes;
        clip[0][2] = clip[1][2] = 0.5f;
        clip[2][2] = -0.5f;
        uint32_t count = 0, runs = 0;
        if (round % 2) {
            clip[0][2] = 1.5f;
            left[count++] = part_way(at[0], at[2], 1);
            left[count++] = part_way(at[0], at[1], 2);
        } else {
            left[count++] = at[0];
        }
        left[count++] = at[1];
        left[count++] = part_way(at[1], at[2], 2);
        left[count++] = part_way(at[0], at[2], round % 2 ? 3 : 2);
        draw_state state = adding_state();
        state.conservative = round % 3 ? SHALE_CONSERVATIVE_OVER : SHALE_CONSERVATIVE_UNDER;
        state.extra_overestimation = (float)margin / UNIT;
        state.raster.front = SHALE_FRONT_CLOCKWISE;
        state.raster.cull = one_in(&random, 4) ? SHALE_CULL_BACK : SHALE_CULL_NONE;
        const image_view *target = bare_view(test, SHALE_FORMAT_R32F, 1, round % 7 ? 1 : 4);
        raster_pass_desc pass = pass_over(target);
        engine_begin_pass(test->gpu, &pass);
        draw(test, bare_draw(test, shaders[round % 8 > 5], &state, positions,
                             (descriptor){&runs, sizeof runs}));
        REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
        float sign = area > 0 ? 1 : state.raster.cull == SHALE_CULL_BACK ? 0 : -1;
        for (uint32_t i = 0; i < AREA * AREA; i++) {
            spot low = {i % AREA * UNIT, i / AREA * UNIT}, high = {low.x + UNIT, low.y + UNIT};
            bool is_touched = false;
            for (uint32_t c = 2; c < count && state.conservative == SHALE_CONSERVATIVE_OVER; c++)
                is_touched |= touches(&(shape){{left[0], left[c - 1], left[c]}},
                                      (spot){low.x - margin, low.y - margin},
                                      (spot){high.x + margin, high.y + margin});
            float want = sign * (polygon_surrounds(left, count, low, high) ? 257.0f : is_touched);
            if (*sample_of(target, i % AREA, i / AREA, target->samples - 1) != want)
                cr_assert_fail("round %u: %u,%u is not %g", round, i % AREA, i / AREA, want);
        }
    }
    bare_close(test);
}

// The near plane passes through the first corner, so the clipper makes that twice.
Test(coverage, clipping_adds_no_triangle_that_faces_back) {
    static const float cut[][4] = {{-0.9f, -0.9f, 0, 1}, {-0.9f, 0.9f, -1, 1}, {0.9f, -0.9f, 1, 1}};
    bare *test = bare_open(SIDE);
    draw_state state = adding_state();
    state.conservative = SHALE_CONSERVATIVE_OVER;
    begin(test);
    draw(test, bare_draw(test, bare_link(test, PASSING, SHADE), &state, BYTES(cut), UNIFORM(1)));
    cr_expect_str_eq(bare_picture(test),
                     "11111111 11111111 .111111. ..1111.. ...11... ........ ........ ........");
    bare_close(test);
}
