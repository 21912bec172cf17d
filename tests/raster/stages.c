// Geometry and tessellation shaders.
#include "canvas.h"

#include <math.h>

static const char *const EMPTY_VERTEX_SHADER = "#version 460\nvoid main() {}";

Test(geometry, invocations_emit_strips_that_keep_their_winding) {
    expect_picture(
        "two strips for each invocation, and an unfinished one",
        "11..22.. 11..22.. 11..22.. ........ 33..44.. 33..44.. 33..44.. ........",
        (draw_job){
            .vertex.glsl = EMPTY_VERTEX_SHADER,
            .geometry = GLSL(
                "layout(points, invocations = 2) in; layout(triangle_strip, max_vertices = 10) out;"
                "void main() { for (int i = 0; i < 10; i++) {"
                "  vec2 at = vec2(i / 4 * 4 % 8 + i / 2 % 2 * 2, gl_InvocationID * 4 + i % 2 * 3);"
                "  gl_Position = vec4(at / 4 - 1, 0, 1);"
                "  gl_PrimitiveID = 1 + i / 4 + 2 * gl_InvocationID; EmitVertex();"
                "  if (i % 4 == 3) EndPrimitive(); } }"),
            .fragment =
                GLSL("layout(location = 0) out float red; void main() { red = gl_PrimitiveID; }"),
            .state = {.input.topology = SHALE_TOPOLOGY_POINT_LIST, .raster.cull = SHALE_CULL_BACK},
            .draw.count = 1});
}

#define BROADCASTER(built_in)                                                                      \
    GLSL(                                                                                          \
        "layout(triangles, invocations = 4) in; layout(triangle_strip, max_vertices = 3) out;"     \
        "void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position;" built_in \
        " = gl_InvocationID == 3 ? 99 : gl_InvocationID; EmitVertex(); } }")

Test(geometry, each_primitive_chooses_a_viewport) {
    expect_picture(
        "with its scissor; one that does not exist draws nothing",
        "11...... 11...... ....2222 ....2222 ........ 3....... 3....... ........",
        (draw_job){
            .geometry = BROADCASTER("gl_ViewportIndex"),
            .fragment = GLSL(
                "layout(location = 0) out float red; void main() { red = 1 + gl_ViewportIndex; }"),
            .draw = {.viewports = {{0, 0, 2, 2, 0, 1}, {4, 4, 4, -2, 0, 1}},
                     .scissors[2] = {true, -3, 5, 4, 2}}});
}

Test(geometry, each_primitive_chooses_a_layer) {
    enum { SIDE = 70, LAYERS = 4 };
    rig *bench = rig_open(NULL);
    shale_pipeline_desc desc = {0};
    desc.shaders[SHALE_STAGE_VERTEX] = rig_shader(bench, SHALE_STAGE_VERTEX, covering_triangle());
    desc.shaders[SHALE_STAGE_GEOMETRY] =
        rig_shader(bench, SHALE_STAGE_GEOMETRY, BROADCASTER("gl_Layer"));
    desc.shaders[SHALE_STAGE_FRAGMENT] =
        rig_shader(bench, SHALE_STAGE_FRAGMENT,
                   GLSL("layout(location = 0) out uint red; void main() { red = 1 + gl_Layer; }"));
    shale_image *target = rig_image(
        bench,
        &(shale_image_desc){.format = SHALE_FORMAT_R8U, .size = {SIDE, SIDE}, .layers = LAYERS},
        NULL);
    shale_begin_pass(bench->commands,
                     &(shale_pass_desc){.colors[0] = {{target}, true, {.u32 = {9}}}});
    shale_draw(bench->commands, &(shale_draw_desc){rig_pipeline(bench, &desc), .count = 3});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    const uint8_t *got = rig_read_image(bench, target), want[LAYERS] = {1, 2, 3, 9};
    size_t wrong = 0;
    for (int i = 0; i < SIDE * SIDE * LAYERS; i++)
        wrong += got[i] != want[i / (SIDE * SIDE)];
    cr_expect_eq(wrong, 0);
    rig_close(bench);
}

// Instances that tiles may sort by depth would otherwise be passed on one at a time.
Test(geometry, subgroups_do_not_depend_on_the_depth_test) {
    float lanes[2];
    for (int tests = 0; tests < 2; tests++)
        run_draw(&(draw_job){
            .vertex.glsl = EMPTY_VERTEX_SHADER,
            .geometry = GLSL(
                "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"
                "void main() { int before = subgroupExclusiveAdd(1); for (int i = 0; i < 3; i++) {"
                "  gl_Position = vec4(i % 2 * 4 - 1, i / 2 * 4 - 1, 0.5, 1);"
                "  gl_PrimitiveID = before; EmitVertex(); } }"),
            .fragment =
                GLSL("layout(location = 0) out float red; void main() { red = gl_PrimitiveID; }"),
            .state.depth = {tests, tests, SHALE_COMPARE_LESS_EQUAL},
            .draw = {.count = 3 * 70, .instances = 2},
            .size = {1, 1},
            .format = SHALE_FORMAT_R32F,
            .pixels = {&lanes[tests], sizeof *lanes},
            .depth_format = SHALE_FORMAT_D32F});
    cr_expect_gt(lanes[0], 0);
    cr_expect_eq(lanes[1], lanes[0], "%g, not %g", lanes[1], lanes[0]);
}

Test(geometry, the_topology_must_suit_the_shader) {
    shale_error error;
    draw_job job = {.geometry = BROADCASTER("gl_Layer"),
                    .state.input.topology = SHALE_TOPOLOGY_LINE_LIST,
                    .size = {1, 1}};
    cr_expect_eq(try_draw(&job, &error), SHALE_INVALID);
    cr_expect_not_null(strstr(error.message, "of 3 vertices, but is given ones of 2"), "%s",
                       error.message);
}

// Tessellation

static const char LEVEL_SETTER[] =
    "#version 460\n"
    "layout(vertices = 1) out; layout(binding = 1) readonly buffer L { float levels[][6]; };\n"
    "void main() {\n"
    "    for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = levels[gl_PrimitiveID][i];\n"
    "    for (int i = 0; i < 2; i++) gl_TessLevelInner[i] = levels[gl_PrimitiveID][4 + i];\n"
    "}\n";

enum { MOST_CORNERS = 26000 };

// Each corner is u, v, w and the patch.
typedef struct tessellation {
    uint32_t count, padding[3];
    float corners[MOST_CORNERS][4];
} tessellation;

static const tessellation *tessellate(const char *modes, const char *shape,
                                      const float (*levels)[6], uint32_t patches) {
    static tessellation made;
    char evaluation[256], geometry[512];
    snprintf(evaluation, sizeof evaluation,
             "#version 460\nlayout(%s) in; void main() { gl_Position = vec4(gl_TessCoord, "
             "gl_PrimitiveID); }",
             modes);
    snprintf(geometry, sizeof geometry,
             "#version 460\nlayout(%s) in; layout(points, max_vertices = 1) out;"
             "layout(binding = 0) buffer B { int count; vec4 list[]; };"
             "void main() { int at = atomicAdd(count, gl_in.length());"
             "  for (int i = 0; i < gl_in.length(); i++) list[at + i] = gl_in[i].gl_Position; }",
             shape);
    made.count = 0;
    run_draw(&(draw_job){{.glsl = EMPTY_VERTEX_SHADER},
                         {.glsl = LEVEL_SETTER},
                         {.glsl = evaluation},
                         {.glsl = geometry},
                         .buffers = {BUFFER_OF(made), {levels, patches * sizeof *levels}},
                         .state.input = {SHALE_TOPOLOGY_PATCH_LIST, .patch_points = 1},
                         .draw.count = patches,
                         .size = {1, 1},
                         .device.poison = true});
    cr_assert_leq(made.count, MOST_CORNERS);
    return &made;
}

static const float LEVELS[][6] = {
    {1, 1, 1, 1, 1, 1},
    {2, 1, 1, 1, 1, 1},
    {3, 3, 3, 3, 3, 3},
    {4, 4, 4, 4, 4, 2},
    {2.5f, 7, 1.2f, 4, 5.5f, 3.1f},
    {1, 0, 1, 1, 5, 5},
    {1, 1, NAN, 1, 5, 5},
    {99, 99, 99, 99, 99, 99},
};

// An inner ring of n segments makes as many triangles as it has segments, toward each neighbour.
Test(tessellation, triangles_tile_the_domain) {
    static const struct {
        const char *modes;
        double area; // twice the domain's, positive if clockwise
        uint32_t triangles[COUNT_OF(LEVELS)];
    } cases[] = {
        {"triangles, equal_spacing, cw", 1, {1, 4, 13, 24, 48, 0, 0, 6144}},
        {"triangles, fractional_even_spacing, ccw", -1, {6, 6, 24, 24, 50, 0, 0, 6144}},
        {"triangles, fractional_odd_spacing, cw", 1, {1, 9, 13, 37, 65, 0, 0, 5953}},
        {"quads, equal_spacing, ccw", -2, {2, 5, 18, 20, 44, 0, 0, 8192}},
        {"quads, fractional_even_spacing, cw", 2, {8, 8, 32, 20, 46, 0, 0, 8192}},
        {"quads, fractional_odd_spacing, cw", 2, {2, 12, 18, 34, 64, 0, 0, 7938}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tessellation *made =
            tessellate(cases[i].modes, "triangles", LEVELS, COUNT_OF(LEVELS));
        uint32_t counts[COUNT_OF(LEVELS)] = {0}, flipped = 0, off_plane = 0;
        double areas[COUNT_OF(LEVELS)] = {0};
        for (const float(*c)[4] = made->corners; c < made->corners + made->count; c += 3) {
            double area = ((double)c[1][0] - c[0][0]) * ((double)c[2][1] - c[0][1]) -
                          ((double)c[2][0] - c[0][0]) * ((double)c[1][1] - c[0][1]);
            counts[(int)c[0][3]]++;
            areas[(int)c[0][3]] += area;
            flipped += area * cases[i].area <= 0;
            off_plane +=
                fabs(cases[i].area) == 1 ? (double)c[0][0] + c[0][1] + c[0][2] != 1 : c[0][2] != 0;
        }
        cr_expect(!flipped && !off_plane, "%s: %u flipped, %u off the plane", cases[i].modes,
                  flipped, off_plane);
        for (size_t p = 0; p < COUNT_OF(LEVELS); p++)
            cr_expect(counts[p] == cases[i].triangles[p] &&
                          areas[p] == (counts[p] ? cases[i].area : 0),
                      "%s, patch %zu: %u triangles of area %.17g", cases[i].modes, p, counts[p],
                      areas[p]);
    }
}

// A bit for each multiple of 1/40 along the edge where coordinate `fixed` is `value`.
static uint64_t points_on_edge(const tessellation *made, int fixed, float value) {
    uint64_t found = 0;
    for (const float(*c)[4] = made->corners; c < made->corners + made->count; c++) {
        float along = (*c)[fixed == 0];
        if ((*c)[fixed] != value)
            continue;
        bool is_mirrored = false;
        for (const float(*d)[4] = made->corners; d < made->corners + made->count; d++)
            is_mirrored |= (*d)[fixed] == value && (*d)[fixed == 0] == 1 - along;
        cr_expect(is_mirrored && fabsf(40 * along - rintf(40 * along)) < 1e-5f, "a point at %.9g",
                  along);
        found |= (uint64_t)1 << lrintf(40 * along);
    }
    return found;
}

#define MIRRORED(n) ((uint64_t)1 << (n) | (uint64_t)1 << (40 - (n)))

Test(tessellation, each_outer_level_cuts_its_own_edge_symmetrically) {
    static const float levels[][6] = {{2.5f, 5, 1, 4, 3, 3}};
    const uint64_t whole = MIRRORED(0), fifths = whole | MIRRORED(8) | MIRRORED(16);
    const tessellation *made =
        tessellate("triangles, fractional_odd_spacing, point_mode", "points", levels, 1);
    cr_expect_eq(made->count, 3 + 5 + 1 + 3, "each point comes once");
    cr_expect_eq(points_on_edge(made, 0, 0), whole | MIRRORED(12));
    cr_expect_eq(points_on_edge(made, 1, 0), fifths);
    cr_expect_eq(points_on_edge(made, 2, 0), whole);
    made = tessellate("quads, fractional_even_spacing, point_mode", "points", levels, 1);
    cr_expect_eq(made->count, 4 + 6 + 2 + 4 + 9);
    cr_expect_eq(points_on_edge(made, 0, 0), whole | MIRRORED(16) | MIRRORED(20));
    cr_expect_eq(points_on_edge(made, 1, 0), fifths | MIRRORED(20));
    cr_expect_eq(points_on_edge(made, 0, 1), whole | MIRRORED(20));
    cr_expect_eq(points_on_edge(made, 1, 1), whole | MIRRORED(10) | MIRRORED(20));
}

Test(tessellation, isolines_go_line_by_line) {
    static const float levels[][6] = {{1.5f, 2}};
    static const float want[][4] = {{0, 0},    {0.5f, 0},    {0.5f, 0},    {1, 0},
                                    {0, 0.5f}, {0.5f, 0.5f}, {0.5f, 0.5f}, {1, 0.5f}};
    const tessellation *made = tessellate("isolines", "lines", levels, 1);
    cr_expect_eq(made->count, COUNT_OF(want));
    cr_expect_arr_eq(made->corners, want, sizeof want);
}

Test(tessellation, patches_pass_their_data_on_and_leave_no_cracks) {
    static const float corners[][4] = {AT(0, 0),    AT(3.3f, 0), AT(0, 8),    AT(4.6f, 8),
                                       AT(3.3f, 0), AT(8, 0),    AT(4.6f, 8), AT(8, 8)};
    expect_picture(
        "3 + the patch's id",
        "33344444 33334444 33334444 33334444 33334444 33334444 33334444 33333444",
        (draw_job){
            .tess_control =
                GLSL("layout(vertices = 4) out; layout(location = 0) patch out float shade;"
                     "layout(location = 1) out float own[];"
                     "void main() { gl_out[gl_InvocationID].gl_Position = "
                     "gl_in[gl_InvocationID].gl_Position;"
                     "  own[gl_InvocationID] = gl_InvocationID; barrier(); shade = own[3] + "
                     "gl_PrimitiveID;"
                     "  gl_TessLevelOuter = float[](5.3, 2, 5.3, 9); gl_TessLevelInner = float[](3 "
                     "+ gl_PrimitiveID, 7); }"),
            .tess_evaluation =
                GLSL("layout(quads, fractional_odd_spacing) in; layout(location = 0) patch in "
                     "float shade;"
                     "layout(location = 0) out float red;"
                     "void main() { vec2 t = gl_TessCoord.xy; red = shade + gl_PatchVerticesIn - 4;"
                     "  gl_Position = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, t.x),"
                     "                    mix(gl_in[2].gl_Position, gl_in[3].gl_Position, t.x), "
                     "t.y); }"),
            .fragment = GLSL("layout(location = 0) in float shade; layout(location = 0) out float "
                             "red; void main() { red = shade; }"),
            .vertices = BUFFER_OF(corners),
            .state.input = {SHALE_TOPOLOGY_PATCH_LIST, .patch_points = 4}});
}
