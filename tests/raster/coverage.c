// Which pixels a primitive covers, with pictures worked out from the specifications.
#include "canvas.h"
#include "dice.h"

#include <math.h>
#include <stdlib.h>

static const char EMPTY[] =
    "........ ........ ........ ........ ........ ........ ........ ........";

Test(coverage, a_square_whose_sides_snap_to_pixel_centres) {
    const float e = 0x1p-14f;
    const float corners[][4] = {AT(0.5f, 0.5f - e), AT(6.5f + e, 0.5f - e), AT(6.5f + e, 6.5f),
                                AT(0.5f, 6.5f)};
    const uint32_t windings[][6] = {{0, 1, 2, 0, 2, 3}, {2, 1, 0, 3, 2, 0}, {1, 2, 3, 1, 0, 3}};
    for (size_t i = 0; i < COUNT_OF(windings); i++)
        expect_picture(
            "top and left edges are in",
            "111111.. 111111.. 111111.. 111111.. 111111.. 111111.. ........ ........",
            (draw_job){.vertices = BUFFER_OF(corners), .indices = BUFFER_OF(windings[i])});
}

// A grid that reaches past the target, with jittered points, either diagonal and either winding.
static void check_random_mesh(uint64_t seed) {
    enum { SIZE = 128, MOST = 100 };
    static float points[(MOST + 1) * (MOST + 1)][4], counts[SIZE * SIZE];
    static uint32_t indices[MOST * MOST * 6];
    dice luck = {seed};
    uint32_t cells = seed % 2 ? 2 + roll(&luck, 8) : 2 + roll(&luck, MOST - 1), count = 0;
    float reach = seed % 5 ? 72 : 40000, step = 2 * reach / (float)cells;
    for (uint32_t i = 0; i < (cells + 1) * (cells + 1); i++) {
        const uint32_t place[] = {i % (cells + 1), i / (cells + 1)};
        float w = points[i][3] = seed % 3 ? 1 : roll_between(&luck, 0.5f, 4);
        for (int axis = 0; axis < 2; axis++) {
            float jitter = place[axis] % cells ? roll_between(&luck, -0.2f, 0.2f) : 0;
            float pixel = ((float)place[axis] + jitter) * step - reach;
            points[i][axis] = (step > 8 ? rintf(2 * pixel) / 2 : pixel) / (SIZE / 2.0f) * w;
        }
    }
    for (uint32_t cell = 0; cell < cells * cells; cell++) {
        uint32_t first = cell + cell / cells, turn = roll(&luck, 4);
        const uint32_t ring[] = {first, first + 1, first + cells + 2, first + cells + 1};
        for (uint32_t half = 0; half < 2; half++)
            for (uint32_t corner = 0, way = 1 + 2 * roll(&luck, 2); corner < 3; corner++)
                indices[count++] = ring[(turn + 2 * half + 4 + (corner - 1) * way) % 4];
    }
    draw_job job = counting((draw_job){.vertices = BUFFER_OF(points),
                                       .indices = {indices, count * sizeof *indices},
                                       .size = {SIZE, SIZE},
                                       .samples = seed % 4 ? 1 : 4,
                                       .format = SHALE_FORMAT_R32F,
                                       .pixels = BUFFER_OF(counts)});
    run_draw(&job);
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        wrong += counts[i] != 1;
    cr_expect_eq(wrong, 0, "seed %d: %zu pixels are not covered exactly once", (int)seed, wrong);
}

Test(coverage, random_meshes_are_watertight) {
    for (uint64_t seed = 1; seed <= 60; seed++)
        check_random_mesh(seed);
}

Test(coverage, clipping_and_dropping) {
    static const struct {
        const char *why, *want;
        float strip[4][4];
        bool depth_clamp;
    } cases[] = {
        {"the near plane",
         "....1111 ....1111 ....1111 ....1111 ....1111 ....1111 ....1111 ....1111",
         {{-1, -1, -0.5f, 1}, {-1, 1, -0.5f, 1}, {1, -1, 0.5f, 1}, {1, 1, 0.5f, 1}}},
        {"the far plane",
         "11111111 11111111 ........ ........ ........ ........ ........ ........",
         {{-1, -1, 0, 1}, {-1, 1, 4, 1}, {1, -1, 0, 1}, {1, 1, 4, 1}}},
        {"depth clamp",
         "11111111 11111111 11111111 11111111 11111111 11111111 11111111 11111111",
         {{-1, -1, -2, 1}, {-1, 1, 4, 1}, {1, -1, -2, 1}, {1, 1, 4, 1}},
         true},
        {"negative w",
         EMPTY,
         {{-1, -1, 0, -1}, {-1, 1, 0, -1}, {1, -1, 0, -1}, {1, 1, 0, -1}},
         true},
        {"negative w and z",
         EMPTY,
         {{1, 1, -0.5f, -1}, {1, -1, -0.5f, -1}, {-1, 1, -0.5f, -1}, {-1, -1, -0.5f, -1}}},
        {"zero w", EMPTY, {{0}}},
        {"NaN and infinity",
         EMPTY,
         {{NAN, -1, 0, 1}, {-1, 1, 0, 1}, {1, -1, 0, 1}, {1, 1, 0, INFINITY}}},
        {"huge coordinates",
         "11111111 11111111 11111111 11111111 11111111 11111111 11111111 11111111",
         {{-1e9f, -1e9f, 0, 1}, {-1e9f, 1e9f, 0, 1}, {1e9f, -1e9f, 0, 1}, {1e9f, 1e9f, 0, 1}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_picture(cases[i].why, cases[i].want,
                       (draw_job){.vertices = BUFFER_OF(cases[i].strip),
                                  .state = {.input.topology = SHALE_TOPOLOGY_TRIANGLE_STRIP,
                                            .raster.depth_clamp = cases[i].depth_clamp}});
}

Test(coverage, polygon_modes_and_facing) {
    static const float clockwise[][4] = {AT(1.5f, 1.5f), AT(5.5f, 1.5f), AT(1.5f, 5.5f)};
    static const struct {
        const char *why, *want;
        shale_raster_state state;
    } cases[] = {
        {"filled", "........ .1111... .111.... .11..... .1...... ........ ........ ........", {0}},
        {"facing front",
         "........ .2222... .222.... .22..... .2...... ........ ........ ........",
         {.front = SHALE_FRONT_CLOCKWISE}},
        {"lines",
         "........ .11111.. .1..1... .1.1.... .11..... .1...... ........ ........",
         {.polygon_mode = SHALE_POLYGON_LINE}},
        {"points",
         "........ .2...2.. ........ ........ ........ .2...... ........ ........",
         {SHALE_CULL_BACK, SHALE_FRONT_CLOCKWISE, SHALE_POLYGON_POINT}},
        {"culled lines", EMPTY, {SHALE_CULL_BACK, .polygon_mode = SHALE_POLYGON_LINE}},
        {"both culled", EMPTY, {SHALE_CULL_BOTH}},
        {"discarded", EMPTY, {.discard = true}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_picture(
            cases[i].why, cases[i].want,
            (draw_job){
                .fragment.hlsl =
                    "float main(bool front : SV_IsFrontFace) : SV_Target { return 1 + front; }",
                .vertices = BUFFER_OF(clockwise),
                .state.raster = cases[i].state});
}

Test(coverage, a_strip_of_lines_draws_each_joint_once) {
    static const float path[][4] = {AT(0.5f, 0.5f), AT(6.5f, 0.5f), AT(6.5f, 3.5f), AT(3.5f, 6.5f),
                                    AT(0.5f, 6.5f)};
    expect_picture(
        "and leaves out the last pixel",
        "1111111. ......1. ......1. ......1. .....1.. ....1... .111.... ........",
        (draw_job){.vertices = BUFFER_OF(path), .state.input.topology = SHALE_TOPOLOGY_LINE_STRIP});
}

Test(coverage, points_have_a_size_and_coordinates) {
    static const float centres[][4] = {AT(3, 3), AT(8.25f, 7)};
    expect_picture("one whose centre is outside is dropped",
                   "........ .1234... .2345... .3456... .4567... ........ ........ ........",
                   (draw_job){GLSL("layout(location = 0) in vec4 p; void main() { gl_Position = p; "
                                   "gl_PointSize = 4; }"),
                              .fragment = GLSL(
                                  "layout(location = 0) out float red;"
                                  "void main() { red = 4 * (gl_PointCoord.x + gl_PointCoord.y); }"),
                              .vertices = BUFFER_OF(centres),
                              .state.input.topology = SHALE_TOPOLOGY_POINT_LIST});
}

// The near plane cuts an edge that has an infinite distance at one end, which gives a NaN.
Test(coverage, nothing_is_inside_a_clip_distance_of_nan) {
    static const float corners[][4] = {{-1, -1, 0.5f, 1}, {3, -1, -2, 1}, {-1, 3, 0.5f, 1}};
    expect_picture("though the other corners are inside",
                   "........ ........ ........ ........ ........ ........ ........ ........",
                   (draw_job){GLSL("layout(location = 0) in vec4 p; void main() { gl_Position = p;"
                                   "  gl_ClipDistance[0] = 1.0 / gl_VertexIndex; }"),
                              .vertices = BUFFER_OF(corners)});
}

Test(coverage, clip_and_cull_distances) {
    static const float triangles[][4] = {AT(0, 0), AT(16, 0), AT(0, 16),
                                         AT(0, 0), AT(8, 0),  AT(0, 8)};
    expect_picture("only a triangle that is outside at every corner is culled",
                   "..111111 ..111111 ..111111 ..111111 ........ ........ ........ ........",
                   (draw_job){GLSL("layout(location = 0) in vec4 p;"
                                   "void main() { gl_Position = p; gl_ClipDistance[0] = p.x + 0.5;"
                                   "  gl_ClipDistance[4] = -p.y; gl_CullDistance[1] = p.x - 2; }"),
                              .vertices = BUFFER_OF(triangles)});
}
