// Checks on task and mesh shaders.
#include "fixtures.h"

static const char source[] =
    "struct Load { uint count, more[3]; };\n"
    "struct Vertex { float4 at : SV_Position; float part : PART; float idle : IDLE; };\n"
    "struct Face { float shade : SHADE; bool hidden : SV_CullPrimitive; };\n"
    "groupshared Load load; groupshared uint other;\n"
    "[numthreads(2, 1, 1)] void task(uint i : SV_GroupIndex) {\n"
    "    if (i == 0) load.count = 4; %s;\n"
    "    DispatchMesh(1, 1, 1, load); }\n"
    "[outputtopology(\"triangle\")] [numthreads(100, 1, 1)]\n"
    "void mesh(uint thread : SV_GroupIndex, in payload Load given, out vertices Vertex v[6],\n"
    "          out indices uint3 t[3], out primitives Face f[3]) {\n"
    "    uint i = 99 - thread, count = given.count, last = 3, skipped = 9; bool hides = false; "
    "%s;\n"
    "    SetMeshOutputCounts(count, 2);\n"
    "    if (i < 4) { v[i].at = float4(i %% 2, i / 2, 0, 1); if (i != skipped) v[i].part = 1; }\n"
    "    if (i < 2) { t[i] = uint3(0, i + 1, i ? last : 2); f[i].hidden = i && hides; }\n"
    "    if (i < 2 && i + 4 != skipped) f[i].shade = 1; }\n"
    "float4 pixel(float4 at : SV_Position, [[vk::location(0)]] float part : PART,\n"
    "             [[vk::location(2)]] float shade : SHADE) : SV_Target { return part + shade; }";

static void draw_meshes(rig *bench, const char *in_task, const char *in_mesh) {
    const char *text = arena_format(&bench->memory, source, in_task, in_mesh);
    shale_pipeline_desc desc = {
        .task = rig_shader(bench, SHALE_STAGE_TASK, (shader_text){text, .entry = "task"}),
        .mesh = rig_shader(bench, SHALE_STAGE_MESH,
                           (shader_text){text, .entry = "mesh", "-fspv-reflect"}),
        .shaders[SHALE_STAGE_FRAGMENT] =
            rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){text, .entry = "pixel"})};
    shale_image_desc target = {.format = SHALE_FORMAT_RGBA8, .size = {SIDE, SIDE}};
    shale_begin_pass(bench->commands,
                     &(shale_pass_desc){.colors[0] = {{rig_image(bench, &target, NULL)}, true}});
    shale_draw(bench->commands,
               &(shale_draw_desc){rig_pipeline(bench, &desc), .groups = {3, 1, 1}});
    shale_end_pass(bench->commands);
    rig_submit(bench);
}

Test(meshes, findings) {
    static const struct {
        const char *in_task, *in_mesh, *message; // NULL if the shaders are sound
        shale_check check;
    } cases[] = {
        {"", ""},
        {"", "skipped = 3; hides = true"},
        {"", "skipped = 5; hides = true"},
        {"", "count = 5"},
        {"", "count += 3", "the mesh is given 7 vertices, but has room for 6", SHALE_CHECK_INDEX},
        {"", "last = 4", "a primitive has the index 4, but the mesh has 4 vertices",
         SHALE_CHECK_INDEX},
        {"", "count = 3; last = 1; skipped = 3",
         "element 3 of 'SV_Position' is written, but the mesh has 3 vertices", SHALE_CHECK_INDEX},
        {"", "if (i == 0) v[0].idle = 0",
         "is written before this invocation has set the mesh's counts", SHALE_CHECK_INDEX},
        {"", "skipped = 3", "vertex 3 is drawn, but its 'PART' was never written",
         SHALE_CHECK_UNWRITTEN},
        {"", "skipped = 5", "primitive 1 is drawn, but its 'SHADE' was never written",
         SHALE_CHECK_UNWRITTEN},
        {"load.more[i] = 4", "count = given.more[i % 2]"},
        {"", "Load copy = given; count = copy.count"},
        {"load.more[i] = 4", "if (given.more[2 - i % 2] == 1) last = 1",
         "the task shader gave it no value", SHALE_CHECK_UNWRITTEN},
        {"uint never; if (i) load.more[0] = never", "if (given.more[0] == 1) last = 1",
         "the task shader gave it no value", SHALE_CHECK_UNWRITTEN},
        {"other = i", "", "a race", SHALE_CHECK_RACE},
        {"", "other = i", "a race", SHALE_CHECK_RACE},
        {"", "if (i == 0) other = 4; GroupMemoryBarrierWithGroupSync(); count = other"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *bench = rig_open(&(shale_device_desc){.debug = &(shale_debug_desc){.check = true}});
        draw_meshes(bench, cases[i].in_task, cases[i].in_mesh);
        if (cases[i].message) {
            const shale_finding *found = only_finding(bench, cases[i].message);
            cr_expect(found->check == cases[i].check && strstr(found->message, cases[i].message),
                      "wanted %s, not %s", cases[i].message, found->message);
            cr_expect_eq(found->invocation.stage,
                         cases[i].in_mesh[0] ? SHALE_STAGE_MESH : SHALE_STAGE_TASK);
        } else {
            expect_no_findings(bench, cases[i].in_mesh);
        }
        rig_close(bench);
    }
}

Test(meshes, each_launch_of_an_invocation_is_traced) {
    shale_debug_desc debug = {.focus = SHALE_FOCUS_INVOCATION, .focus_id = {99}, .trace = true};
    rig *bench = rig_open(&(shale_device_desc){.debug = &debug});
    draw_meshes(bench, "", "");
    size_t count;
    const shale_trace *traces = shale_debug_traces(bench->device, &count);
    cr_assert_eq(count, 3);
    for (uint32_t task = 0; task < count; task++)
        cr_expect(traces[task].invocation.stage == SHALE_STAGE_MESH &&
                  traces[task].invocation.primitive == task && traces[task].step_count > 0);
    rig_close(bench);
}
