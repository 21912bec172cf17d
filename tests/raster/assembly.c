// Which vertices make each primitive, and what each vertex is given.
#include "canvas.h"

// Appends the index of each corner to a list, and then a space.
static const char RECORDER[] =
    "#version 460\n"
    "layout(%s) in; layout(points, max_vertices = 1) out;\n"
    "layout(location = 0) in int index[];\n"
    "layout(binding = 0) buffer B { int count; int list[]; };\n"
    "void main() {\n"
    "    int at = atomicAdd(count, index.length() + 1);\n"
    "    for (int i = 0; i < index.length(); i++) list[at + i] = index[i];\n"
    "    list[at + index.length()] = -1;\n"
    "}\n";

enum { R = 0xFF }; // restarts

Test(assembly, every_topology_has_vulkans_order) {
    static const uint8_t broken[] = {0, 1, 2, 3, R, R, 4, 5, R, 6, 7, 8, 9, R};
    static const struct {
        shale_topology topology;
        const char *input;
        uint32_t count; // 0 for the indices above
        const char *want;
    } cases[] = {
        {SHALE_TOPOLOGY_POINT_LIST, "points", 3, "0 1 2 "},
        {SHALE_TOPOLOGY_LINE_LIST, "lines", 5, "01 23 "},
        {SHALE_TOPOLOGY_LINE_STRIP, "lines", 0, "01 12 23 45 67 78 89 "},
        {SHALE_TOPOLOGY_TRIANGLE_LIST, "triangles", 0, "012 678 "},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP, "triangles", 0, "012 132 678 798 "},
        {SHALE_TOPOLOGY_TRIANGLE_FAN, "triangles", 0, "120 230 786 896 "},
        {SHALE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY, "lines_adjacency", 9, "0123 4567 "},
        {SHALE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY, "lines_adjacency", 5, "0123 1234 "},
        {SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, "triangles_adjacency", 13, "012345 6789ab "},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, "triangles_adjacency", 7, "012543 "},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, "triangles_adjacency", 12,
         "012643 256840 426a87 69ab84 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char geometry[sizeof RECORDER + 32], got[64] = "";
        int32_t list[sizeof got] = {0};
        snprintf(geometry, sizeof geometry, RECORDER, cases[i].input);
        run_draw(&(draw_job){.vertex = {"int main(uint id : SV_VertexID) : INDEX { return id; }",
                                        .skip_validation = true},
                             .geometry.glsl = geometry,
                             .buffers = {BUFFER_OF(list)},
                             .state.input = {cases[i].topology, true},
                             .indices = {cases[i].count ? NULL : broken, sizeof broken},
                             .draw = {.index_type = SHALE_INDEX_UINT8, .count = cases[i].count},
                             .size = {1, 1}});
        for (int32_t at = 0; at < list[0]; at++)
            got[at] = " 0123456789ab"[list[1 + at] + 1];
        cr_expect_str_eq(got, cases[i].want, "topology %d: got %s", cases[i].topology, got);
    }
}

Test(assembly, adjacent_vertices_are_skipped_without_a_geometry_shader) {
    static const float line[][4] = {AT(0, 7), AT(0.5f, 0.5f), AT(4.5f, 0.5f), AT(7, 7)};
    static const float triangle[][4] = {AT(0, 0), AT(7, 7),    AT(3.1f, 0),
                                        AT(7, 7), AT(0, 3.1f), AT(7, 7)};
    expect_picture("a line",
                   "1111.... ........ ........ ........ ........ ........ ........ ........",
                   (draw_job){.vertices = BUFFER_OF(line),
                              .state.input.topology = SHALE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY});
    expect_picture("a triangle",
                   "111..... 11...... 1....... ........ ........ ........ ........ ........",
                   (draw_job){.vertices = BUFFER_OF(triangle),
                              .state.input.topology = SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY});
}

Test(assembly, a_shader_that_could_tell_sees_every_index_in_order) {
    static const uint16_t indices[] = {9, 4, 4, 1, 0xFFFF, 4, 2, 1};
    int32_t list[15] = {0};
    run_draw(&(draw_job){
        GLSL(
            "layout(binding = 0) buffer B { int count; int list[]; };"
            "void main() { list[atomicAdd(count, 1)] = 100 * gl_InstanceIndex + gl_VertexIndex; }"),
        .buffers = {BUFFER_OF(list)}, .state.input = {SHALE_TOPOLOGY_TRIANGLE_STRIP, true},
        .indices = BUFFER_OF(indices),
        .draw = {.index_type = SHALE_INDEX_UINT16,
                 .count = 7,
                 .first = 1,
                 .base_vertex = -1,
                 .instances = 2,
                 .first_instance = 3},
        .size = {1, 1}, .device.threads = 3});
    const int32_t want[COUNT_OF(list)] = {12,  303, 303, 300, 303, 301, 300,
                                          403, 403, 400, 403, 401, 400};
    cr_expect_arr_eq(list, want, sizeof list);
}

Test(assembly, attributes_are_decoded_and_out_of_range_ones_are_zero) {
    // For each vertex, two bytes, a half and a float. The last vertex is cut short.
    static const uint32_t data[] = {0x4000FF00, 0x40400000, 0x440000FF, 0x40A00000, 0x4200FFFF};
    static const float want[2][3][4] = {{{1, 2, 3, 3}, {0, 4, 5, 3}, {1, 3, 0, 3}},
                                        {{1, 2, 3, 5}, {0, 4, 5, 5}, {1, 3, 0, 5}}};
    float got[2][3][4];
    run_draw(&(draw_job){
        GLSL("layout(location = 0) in vec4 a; layout(location = 1) in float b;"
             "layout(location = 2) in vec4 c; layout(location = 5) in float d;"
             "layout(location = 0) flat out vec4 o;"
             "void main() { o = vec4(a.y * a.w, b, c.x * c.w + c.z, d);"
             "  gl_Position = vec4((gl_VertexIndex - 1) / 1.5, gl_InstanceIndex - 0.5, 0, 1); }"),
        .fragment = GLSL("layout(location = 0) flat in vec4 i; layout(location = 0) out vec4 o; "
                         "void main() { o = i; }"),
        .state.input = {SHALE_TOPOLOGY_POINT_LIST, .attribute_count = 4,
                        .attributes = {{0, 0, SHALE_FORMAT_RG8, 0, 8},
                                       {1, 0, SHALE_FORMAT_R16F, 2, 8},
                                       {2, 0, SHALE_FORMAT_R32F, 4, 8},
                                       {5, 0, SHALE_FORMAT_R32F, 4, 8, true}}},
        .vertices = BUFFER_OF(data), .draw = {.count = 3, .instances = 2}, .size = {3, 2},
        .pixels = BUFFER_OF(got)});
    cr_expect_arr_eq(got, want, sizeof got);
}

// Enough for many jobs and several rounds. Each quad of a strip replaces one pixel with its number.
Test(assembly, long_draws_keep_their_order) {
    enum { SIDE = 64, QUADS = 3 * SIDE * SIDE, INSTANCES = 16 };
    static uint32_t indices[QUADS * 5];
    static float got[SIDE * SIDE];
    for (uint32_t i = 0; i < COUNT_OF(indices); i++)
        indices[i] = i % 5 == 4 ? UINT32_MAX : i - i / 5;
    for (uint32_t threads = 1; threads < 8; threads += 6) {
        run_draw(&(draw_job){
            .vertex = {"float4 main(uint id : SV_VertexID, uint instance : SV_InstanceID,"
                       "    out nointerpolation float number : N) : SV_Position {"
                       "  number = id / 4 + 12288 * instance;"
                       "  return float4(float2(id / 4 % 64 + id % 2, id / 256 % 64 + id / 2 % 2) / "
                       "32 - 1, 0, 1); }"},
            .fragment.hlsl =
                "float main(nointerpolation float number : N) : SV_Target { return number; }",
            .state.input = {SHALE_TOPOLOGY_TRIANGLE_STRIP, true},
            .indices = BUFFER_OF(indices),
            .draw.instances = INSTANCES,
            .size = {SIDE, SIDE},
            .format = SHALE_FORMAT_R32F,
            .pixels = BUFFER_OF(got),
            .device.threads = threads});
        size_t wrong = 0;
        for (uint32_t i = 0; i < COUNT_OF(got); i++)
            wrong += got[i] != (float)(QUADS * INSTANCES - SIDE * SIDE + i);
        cr_expect_eq(wrong, 0, "%u threads: %zu pixels are not the last quad's", threads, wrong);
    }
}

Test(assembly, a_pass_may_have_more_draws_than_are_queued) {
    enum { DRAWS = 2500, SIDE = 50 };
    rig *bench = rig_open(&(shale_device_desc){.threads = 3});
    draw_job job = counting((draw_job){0});
    shale_pipeline_desc desc = {.state = job.state};
    desc.shaders[SHALE_STAGE_VERTEX] = rig_shader(bench, SHALE_STAGE_VERTEX, covering_triangle());
    desc.shaders[SHALE_STAGE_FRAGMENT] = rig_shader(bench, SHALE_STAGE_FRAGMENT, job.fragment);
    shale_pipeline *pipeline = rig_pipeline(bench, &desc);
    shale_image *target = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_R32F, .size = {SIDE, SIDE}}, NULL);
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0] = {{target}, true, {{5}}}});
    for (int i = 0; i < DRAWS; i++)
        shale_draw(bench->commands,
                   &(shale_draw_desc){pipeline, .count = 3,
                                      .scissors[0] = {true, i % SIDE, i / SIDE, 2, 1}});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    const float *got = rig_read_image(bench, target);
    size_t wrong = 0;
    for (int i = 0; i < DRAWS; i++)
        wrong += got[i] != (i % SIDE ? 7 : 6);
    cr_expect_eq(wrong, 0);
    rig_close(bench);
}
