// Occlusion counts and pipeline statistics.
#include "bare.h"

typedef struct query {
    counter samples, statistics[STATISTICS];
    query_counters counters;
} query;

static query *new_query(bare *test) {
    query *made = NEW(&test->tools->memory, query);
    made->counters = (query_counters){&made->samples};
    for (int i = 0; i < STATISTICS; i++)
        made->counters.statistics[i] = &made->statistics[i];
    return made;
}

static void draw_counted(bare *test, engine_draw_desc desc, const query *counts) {
    desc.draw.counters = &counts->counters;
    draw(test, desc);
}

// The samples, and then each statistic but those of task and mesh shaders.
static const char *results(bare *test, const query *counts) {
    arena *memory = &test->tools->memory;
    REQUIRE(test, engine_finish(test->gpu, SHALE_OK, &test->tools->error));
    const char *text = arena_format(memory, "%u:", (unsigned)counts->samples);
    for (int i = 0; i < STATISTIC_TASK_INVOCATIONS; i++)
        text = arena_format(memory, "%s %u", text, (unsigned)counts->statistics[i]);
    return text;
}

Test(queries, draws_that_are_alike_count_apart_though_hidden) {
    static const float corner[][4] = {AT(0, 0), AT(4, 0), AT(0, 4)};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    draw_state plain = plain_state();
    query *first = new_query(test), *second = new_query(test);
    begin(test);
    draw_counted(test, bare_draw(test, shaders, &plain, BYTES(WHOLE), UNIFORM(1)), first);
    draw_counted(test, bare_draw(test, shaders, &plain, BYTES(corner), UNIFORM(2)), second);
    draw_counted(test, bare_draw(test, shaders, &plain, BYTES(corner), UNIFORM(3)), first);
    draw(test, bare_draw(test, shaders, &plain, BYTES(WHOLE), UNIFORM(4)));
    cr_expect_str_eq(results(test, first), "70: 6 2 6 0 0 2 2 70 0 0 0");
    cr_expect_str_eq(results(test, second), "6: 3 1 3 0 0 1 1 6 0 0 0");
    bare_close(test);
}

// The depth test passes in the left half.
Test(queries, samples_count_after_every_test_and_mask) {
    static const float slope[][4] = {{-1, -1, 0, 1}, {3, -1, 1, 1}, {-1, 3, 0, 1}};
#define DISCARDS "void main() { if (gl_FragCoord.y > 3) discard; }"
    static const struct {
        const char *fragment;
        bool writes_depth;
        uint32_t samples, want_samples, want_invocations;
    } cases[] = {
        {NULL, true, 1, 32, 0},
        {SHADE, true, 1, 32, 32},
        {SHADE, true, 4, 128, 32},
        {DISCARDS, false, 1, 12, 32},
        {DISCARDS, true, 1, 12, 64},
        {"layout(early_fragment_tests) in;" DISCARDS, true, 1, 32, 32},
        {"void main() { gl_FragDepth = gl_FragCoord.y / 8; }", true, 1, 16, 64},
        {"void main() { gl_SampleMask[0] = 5; }", false, 4, 64, 32},
        {"void main() { if (gl_SampleID == 1) discard; }", false, 4, 96, 128},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bare *test = bare_open(SIDE);
        raster_pass_desc pass = bare_pass(test);
        pass.samples = cases[i].samples;
        pass.attachments[0].view = bare_view(test, SHALE_FORMAT_R32F, 1, pass.samples);
        pass.attachments[DEPTH_ATTACHMENT] = (raster_attachment){
            bare_view(test, SHALE_FORMAT_D32F, 1, pass.samples), 1, {float_bits(0.25f)}};
        draw_state state = plain_state();
        state.depth = (shale_depth_state){
            .test = true, .write = cases[i].writes_depth, .compare = SHALE_COMPARE_LESS};
        query *counts = new_query(test);
        const engine_shaders *shaders = bare_link(test, PASSING, cases[i].fragment);
        engine_begin_pass(test->gpu, &pass);
        draw_counted(test, bare_draw(test, shaders, &state, BYTES(slope), UNIFORM(1)), counts);
        results(test, counts);
        cr_expect_eq(counts->samples, cases[i].want_samples, "case %zu", i);
        cr_expect_eq(counts->statistics[STATISTIC_FRAGMENT_INVOCATIONS], cases[i].want_invocations,
                     "case %zu", i);
        bare_close(test);
    }
}

// Each strip is one triangle of 6 pixels, and one that is right of the viewport.
Test(queries, do_not_depend_on_the_jobs) {
    static const float places[][4] = {AT(0, 0), AT(4, 0), AT(0, 4), AT(9, 0), AT(12, 0), AT(9, 4)};
    static const uint8_t strips[] = {0, 1, 2, 255, 3, 4, 5, 255};
    uint8_t indices[1000][sizeof strips];
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        memcpy(indices[i], strips, sizeof strips);
    draw_state state = plain_state();
    state.input.topology = SHALE_TOPOLOGY_TRIANGLE_STRIP;
    state.input.primitive_restart = true;
    for (unsigned threads = 1; threads <= 7; threads += 6) {
        bare *test = bare_open(SIDE);
        bare_use_threads(test, threads);
        engine_draw_desc desc =
            bare_draw(test, bare_link(test, PASSING, SHADE), &state, BYTES(places), UNIFORM(1));
        desc.draw.indices = BYTES(indices);
        desc.draw.indexed = true;
        desc.draw.index_type = SHALE_INDEX_UINT8;
        desc.draw.count = sizeof indices;
        desc.draw.instances = 2;
        query *counts = new_query(test);
        begin(test);
        draw_counted(test, desc, counts);
        cr_expect_str_eq(results(test, counts),
                         "12000: 12000 4000 12000 0 0 4000 2000 12000 0 0 0");
        bare_close(test);
    }
}

// A patch is 2 lines of 3 segments. Each segment makes 2 x 2 points, of which one is inside.
Test(queries, count_every_stage) {
    static const char *const texts[SHALE_STAGE_COUNT] = {
        PASSING,
        "layout(vertices = 1) out; void main() { gl_TessLevelOuter[0] = 2; gl_TessLevelOuter[1] = "
        "3; }",
        "layout(isolines) in; void main() {}",
        "layout(lines, invocations = 2) in; layout(points, max_vertices = 2) out; void main() {"
        "for (int i = 0; i < 2; i++) { gl_Position = vec4(0.1, 2 * i, -gl_InvocationID, 1); "
        "EmitVertex(); } }",
        SHADE};
    bare *test = bare_open(SIDE);
    draw_state state = plain_state();
    state.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
    state.input.patch_points = 1;
    query *counts = new_query(test);
    begin(test);
    draw_counted(test,
                 bare_draw(test, bare_link_stages(test, texts), &state, BYTES(WHOLE), UNIFORM(1)),
                 counts);
    cr_expect_str_eq(results(test, counts), "18: 3 3 3 36 72 72 18 18 3 24 0");

    const char *compute[SHALE_STAGE_COUNT] = {
        [SHALE_STAGE_COMPUTE] = "layout(local_size_x = 5, local_size_y = 2) in; void main() {}"};
    counts = new_query(test);
    engine_dispatch_desc work = {bare_link_stages(test, compute), .indirect = (uint32_t[]){3, 1, 7},
                                 .counters = &counts->counters};
    REQUIRE(test, engine_dispatch(test->gpu, &work, &test->tools->error));
    cr_expect_str_eq(results(test, counts), "0: 0 0 0 0 0 0 0 0 0 0 210");
    bare_close(test);
}

// Task n launches n meshes of two points, and the second point is culled. The third draw is not
// counted.
Test(queries, count_tasks_and_meshes_of_indirect_draws) {
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders =
        bare_link_mesh(test,
                       "#extension GL_EXT_mesh_shader : require\n layout(local_size_x = 5) in;"
                       "void main() { EmitMeshTasksEXT(gl_WorkGroupID.x, 1, 1); }",
                       "#extension GL_EXT_mesh_shader : require\n layout(local_size_x = 2) in;"
                       "layout(points, max_vertices = 2, max_primitives = 2) out; void main() {"
                       "uint i = gl_LocalInvocationIndex; SetMeshOutputsEXT(2, 2);"
                       "gl_MeshVerticesEXT[i].gl_Position = vec4((vec2(gl_WorkGroupID.x, "
                       "gl_DrawID) + 0.5) / 4 - 1, 0, 1);"
                       "gl_PrimitivePointIndicesEXT[i] = i; "
                       "gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = i == 1; }",
                       SHADE);
    static const uint32_t commands[][4] = {{4, 1, 1}, {2, 2, 1}, {8, 1, 1}};
    draw_state state = plain_state();
    engine_draw_desc desc = bare_draw(test, shaders, &state, BYTES(WHOLE), UNIFORM(1));
    desc.indirect = (indirect_draws){commands, 3, sizeof *commands, &(uint32_t){2}};
    query *counts = new_query(test);
    counter primitives = 0;
    counts->counters.mesh_primitives = &primitives;
    begin(test);
    draw_counted(test, desc, counts);
    cr_expect_str_eq(results(test, counts), "8: 0 0 0 0 0 8 8 8 0 0 0");
    cr_expect_eq(counts->statistics[STATISTIC_TASK_INVOCATIONS], 8 * 5);
    cr_expect_eq(counts->statistics[STATISTIC_MESH_INVOCATIONS], 8 * 2);
    cr_expect_eq(primitives, 8);
    cr_expect_str_eq(bare_picture(test), "111..... 1....... ........ ........ "
                                         "........ ........ ........ ........");
    bare_close(test);
}

Test(queries, a_pass_with_no_area_still_runs_its_vertices) {
    bare *test = bare_open(SIDE);
    raster_pass_desc pass = bare_pass(test);
    pass.area = (rectangle){{0, 0}, {-1, -1}};
    pass.attachments[0].clear[0] = float_bits(1);
    draw_state plain = plain_state();
    query *counts = new_query(test);
    engine_begin_pass(test->gpu, &pass);
    draw_counted(test,
                 bare_draw(test, bare_link(test, PASSING, SHADE), &plain, BYTES(WHOLE), UNIFORM(2)),
                 counts);
    cr_expect_str_eq(results(test, counts), "0: 3 1 3 0 0 1 1 0 0 0 0");
    cr_expect_eq(bare_picture(test)[0], '.');
    bare_close(test);
}
