// Task and mesh shaders.
#include "support/support.h"

#include <math.h>

enum { SIDE = 8, PIXELS = SIDE * SIDE };

// `at` takes pixels. Each primitive gives the pixel shader its `shade`, and each vertex its `part`.
#define COMMON                                                 \
    "#version 460\n#extension GL_EXT_mesh_shader : require\n"  \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n" \
    "layout(binding = 0) buffer Words { uint words[]; };"      \
    "uint i = gl_LocalInvocationIndex; uvec3 g = gl_WorkGroupID;"
#define TASK(threads, rest) COMMON "layout(local_size_x = " #threads ") in;" rest
#define MESH(threads, shape, most, rest)                                                 \
    TASK(threads,                                                                        \
         "layout(" #shape ", max_vertices = " #most ", max_primitives = " #most ") out;" \
         "layout(location = 0) perprimitiveEXT out float shade[];"                       \
         "layout(location = 1) out float part[];"                                        \
         "void at(uint v, float x, float y) {"                                           \
         "    gl_MeshVerticesEXT[v].gl_Position = vec4(x / 4 - 1, y / 4 - 1, 0, 1); }" rest)
#define DOT                                                          \
    "void dot_at(uint n, uint pixel, uint value) {"                  \
    "    at(n, pixel % 8 + 0.5, pixel / 8 + 0.5); shade[n] = value;" \
    "    gl_PrimitivePointIndicesEXT[n] = n; }"
#define SQUARE                                                              \
    "void square() { at(0, 0, 0); at(1, 4, 0); at(2, 0, 2); at(3, 4, 2);"   \
    "    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 3); shade[0] = 1;" \
    "    gl_PrimitiveTriangleIndicesEXT[1] = uvec3(0, 3, 2); shade[1] = 2; }"
#define PIXEL(value)                                                                             \
    "float main(float shade : SHADE, float part : PART, int id : SV_PrimitiveID) : SV_Target { " \
    "return " value "; }"

typedef struct mesh_case {
    const char *why, *task, *mesh, *pixel;
    uint32_t groups[3];
    const char *picture; // the first rows
} mesh_case;

static draw_job describe(const mesh_case *row, float *pixels, uint32_t (*words)[PIXELS]) {
    return (draw_job){
        .task = {.glsl = row->task, .target = "1.4", .skip_validation = true},
        .mesh = {.glsl = row->mesh, .target = "1.4", .skip_validation = true},
        .fragment = {row->pixel ? row->pixel : PIXEL("shade + part"), .skip_validation = true},
        .buffers = {BUFFER_OF(*words)},
        .draw.groups = {MAX(row->groups[0], 1), MAX(row->groups[1], 1), MAX(row->groups[2], 1)},
        .device = {.threads = 3, .poison = true},
        .size = {SIDE, SIDE},
        .format = SHALE_FORMAT_R32F,
        .pixels = {pixels, PIXELS * sizeof *pixels},
    };
}

// clang-format off
static const mesh_case cases[] = {
    {"two triangles that share their first vertex keep their own words", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square(); }"),
     .picture = "2111.... 2221.... ........"},
    {"vertices' words are interpolated beside them", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square(); part[1] = part[3] = 8; }"),
     .picture = "3468.... 3578.... ........"},
    {"a culled primitive", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square();"
          "gl_MeshPrimitivesEXT[0].gl_CullPrimitiveEXT = true; }"),
     .picture = "2....... 222..... ........"},
    {"an index past the count drops its primitive", NULL,
     MESH(1, triangles, 5, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square(); at(4, 0, 8);"
          "gl_PrimitiveTriangleIndicesEXT[1] = uvec3(0, 3, 4); }"),
     .picture = ".111.... ...1.... ........"},
    {"the primitive id is as written", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square();"
          "gl_MeshPrimitivesEXT[0].gl_PrimitiveID = 7; gl_MeshPrimitivesEXT[1].gl_PrimitiveID = -5; }"),
     PIXEL("abs(id)"), .picture = "5777.... 5557...."},
    {"or else the index in the mesh", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square(); }"),
     PIXEL("id + 3"), .picture = "4333.... 4443...."},
    {"a clip distance", NULL,
     MESH(1, triangles, 4, SQUARE "void main() { SetMeshOutputsEXT(4, 2); square();"
          "for (uint v = 0; v < 4; v++) gl_MeshVerticesEXT[v].gl_ClipDistance[0] = v % 2 == 0 ? 1 : -1; }"),
     .picture = "21...... 22......"},
    {"lines", NULL,
     MESH(3, lines, 3, "void main() { SetMeshOutputsEXT(3, 2); at(i, 3 * i + 0.5, 1.5);"
          "gl_PrimitiveLineIndicesEXT[i] = uvec2(i, i + 1); shade[i] = i + 1; }"),
     .picture = "........ 111222.. ........"},
    {"counts are cut to the arrays, and what is written outside them is lost", NULL,
     MESH(8, points, 3, DOT "void main() { SetMeshOutputsEXT(8, 8); dot_at(i, i, i + 1); }"),
     .picture = "123..... ........"},
    {"the first invocation that sets the counts decides", NULL,
     MESH(100, points, 100, DOT "void main() { if (i >= 70) SetMeshOutputsEXT(100, i - 66); dot_at(i, i, 5); }"),
     .picture = "5555.... ........"},
    {"workgroups that share a batch, of which some make nothing", NULL,
     MESH(2, points, 2, DOT "void main() { if (g.x == 1) return; SetMeshOutputsEXT(2, 2 - g.y);"
          "dot_at(i, 8 * g.y + 2 * g.x + i, gl_NumWorkGroups.x + g.x); }"),
     .groups = {3, 2}, "33..55.. 3...5... ........"},
    {"what an earlier workgroup wrote is gone", NULL,
     MESH(64, points, 1, DOT "void main() { SetMeshOutputsEXT(1, 1); dot_at(0, g.x, 1); if (g.x == 0) part[0] = 5; }"),
     .groups = {3}, "611....."},
    {"workgroup memory, barriers and subgroups", NULL,
     MESH(128, points, 8, DOT "shared uint sums[4]; void main() { SetMeshOutputsEXT(4, 4);"
          "sums[i / 32] = subgroupAdd(uint(i % 32 <= i / 32)); barrier(); if (i < 4) dot_at(i, i, sums[3 - i]); }"),
     .picture = "4321...."},
    {"each task's payload reaches its own meshes",
     TASK(70, "taskPayloadSharedEXT struct { uint row, values[70]; } load; shared uint other; void main() {"
          "other = 9; barrier(); load.row = g.x; load.values[69 - i] = (i + g.x) % other + 1; EmitMeshTasksEXT(g.x % 2 * 2, 2, 1); }"),
     MESH(1, points, 1, DOT "taskPayloadSharedEXT struct { uint row, values[70]; } load; void main() {"
          "uint n = g.x + 2 * g.y; SetMeshOutputsEXT(1, 1); dot_at(0, 8 * load.row + n, load.values[n]); }"),
     .groups = {4}, "........ 8765.... ........ 1987...."},
    // Each pixel keeps the last of many, across jobs, rounds and runs of tasks with large payloads.
    {"primitives are drawn in order of task, workgroup and index",
     TASK(1, "taskPayloadSharedEXT uint load[4000]; void main() { load[3999] = g.x; EmitMeshTasksEXT(g.x % 7 * 9, 1, 1); }"),
     MESH(64, points, 64, DOT "taskPayloadSharedEXT uint load[4000]; void main() { SetMeshOutputsEXT(64, 64);"
          "dot_at(i, i % 3, 1 + (i % 3 == 0 ? load[3999] : i % 3 == 1 ? g.x : i) % 9); }"),
     .groups = {300}, "399....."},
    {"atomics see the tasks in order, and then their meshes",
     TASK(1, "taskPayloadSharedEXT uint load; void main() { load = atomicAdd(words[0], 1); EmitMeshTasksEXT(2, 1, 1); }"),
     MESH(1, points, 1, DOT "taskPayloadSharedEXT uint load; void main() { SetMeshOutputsEXT(1, 1);"
          "dot_at(0, 2 * load + g.x, atomicAdd(words[0], 1)); }"),
     .groups = {3}, "345678.."},
};
// clang-format on

Test(meshes, pictures) {
    for (const mesh_case *row = cases; row < cases + COUNT_OF(cases); row++) {
        float pixels[PIXELS];
        uint32_t words[PIXELS] = {0};
        draw_job job = describe(row, pixels, &words);
        run_draw(&job);
        char text[SIDE * (SIDE + 1)];
        memset(text, ' ', sizeof text);
        for (uint32_t i = 0; i < PIXELS; i++)
            text[i + i / SIDE] = ".123456789"[lrintf(pixels[i]) % 10];
        text[strlen(row->picture)] = '\0';
        cr_expect_str_eq(text, row->picture, "%s: %s", row->why, text);
    }
}

// Each column shows what reached the pixel shader by another way.
Test(meshes, hlsl_outputs_and_payloads) {
    static const char source[] =
        "struct Inner { float2 pair; float list[2]; };"
        "struct Vertex { float4 at : SV_Position; Inner inner : INNER; float2x2 turn : TURN;"
        "                nointerpolation uint bits : BITS; float2 clip : SV_ClipDistance; };"
        "struct Face { int tag : TAG; uint id : SV_PrimitiveID; bool hidden : SV_CullPrimitive; };"
        "struct Load { bool on; float3 values[3]; double wide; };"
        "[numthreads(2, 2, 1)] void task(uint i : SV_GroupIndex) {"
        "    Load load = (Load)0; load.on = true; load.values[2].y = 7 + i; load.wide = 8;"
        "    if (load.on) DispatchMesh(1, 1, 2, load); else DispatchMesh(0, 0, 0, load); }"
        "void place(out Vertex v, uint i) {"
        "    v = (Vertex)0; v.at = float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); v.clip = 1; }"
        "[outputtopology(\"triangle\")] [numthreads(3, 1, 1)]"
        "void mesh(uint i : SV_GroupThreadID, uint3 group : SV_GroupID, in payload Load load,"
        "          out vertices Vertex v[3], out indices uint3 t[2], out primitives Face f[2]) {"
        "    SetMeshOutputCounts(3, 2); place(v[i], i);"
        "    v[i].inner.pair.yx = float2(2, 1); v[i].inner.list[group.z] = 3;"
        "    v[i].turn[1][0] = 4; v[i].bits = load.on ? load.wide : 0;"
        "    v[i].inner.list[1 - group.z] = load.values[group.z + 1].y;"
        "    v[i].clip[group.z] = i == 2 ? -7 : 1;"
        "    if (i < 2) { t[i] = uint3(0, 1, 2); Face face = {-5 - i, 6 + i, i == 1}; f[i] = face; "
        "} }"
        "float pixel(Vertex v, int tag : TAG, uint id : SV_PrimitiveID) : SV_Target {"
        "    float shown[] = {v.inner.pair.x, v.inner.pair.y, v.inner.list[1], v.turn[1][0], -tag, "
        "id,"
        "                     v.inner.list[0], v.bits};"
        "    return shown[v.at.x]; }";
    float pixels[SIDE][SIDE];
    run_draw(&(draw_job){.task = {source, .entry = "task"},
                         .mesh = {source, .entry = "mesh"},
                         .fragment = {source, .entry = "pixel"},
                         .draw.groups = {1, 1, 1},
                         .size = {SIDE, SIDE},
                         .format = SHALE_FORMAT_R32F,
                         .pixels = BUFFER_OF(pixels)});
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            cr_expect_eq(pixels[y][x], y < 2 ? x + 1 : 0, "%g at %d,%d", pixels[y][x], x, y);
}

Test(meshes, too_many_workgroups_and_too_little_payload_are_refused) {
    static const char reader[] =
        MESH(1, points, 1, "taskPayloadSharedEXT uvec2 given; void main() { words[0] = given.y; }");
    static const char mesh[] = MESH(1, points, 1, "void main() {}");
    static const mesh_case rows[] = {
        {"4096 x 4096 x 2 task or mesh workgroups", NULL, mesh, .groups = {4096, 4096, 2}},
        {"a task shader's 65536 x 65536 x 1",
         TASK(1, "void main() { EmitMeshTasksEXT(words[0] + 65536, 65536, 1); }"), mesh},
        {"more than the limit for a draw",
         TASK(1, "void main() { EmitMeshTasksEXT(4096, 4096, 1); }"), mesh, .groups = {256}},
        {"reads a payload, so it needs a task shader", NULL, reader},
        {"payload has 2 words, but its task shader's has 1",
         TASK(1, "taskPayloadSharedEXT uint sent; void main() { sent = 1; EmitMeshTasksEXT(1, 1, "
                 "1); }"),
         reader},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        float pixels[PIXELS];
        uint32_t words[PIXELS] = {0};
        draw_job job = describe(&rows[i], pixels, &words);
        shale_error error;
        cr_assert_eq(try_draw(&job, &error), SHALE_INVALID);
        cr_expect(strstr(error.message, rows[i].why), "%s", error.message);
    }
}

// The two triangles share their vertices, and only the upper one is coarse.
Test(meshes, each_primitive_has_its_own_shading_rate) {
    const mesh_case row = {.mesh =
                               "#version 460\n#extension GL_EXT_mesh_shader : require\n"
                               "layout(triangles, max_vertices = 4, max_primitives = 2) out;"
                               "perprimitiveEXT out gl_MeshPerPrimitiveEXT { int "
                               "gl_PrimitiveShadingRateEXT; } gl_MeshPrimitivesEXT[];"
                               "void main() { SetMeshOutputsEXT(4, 2);"
                               "    for (int v = 0; v < 4; v++) gl_MeshVerticesEXT[v].gl_Position "
                               "= vec4(v % 2 * 2 - 1, v / 2 * 2 - 1, 0, 1);"
                               "    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 3); "
                               "gl_PrimitiveTriangleIndicesEXT[1] = uvec3(0, 3, 2);"
                               "    gl_MeshPrimitivesEXT[0].gl_PrimitiveShadingRateEXT = 9; "
                               "gl_MeshPrimitivesEXT[1].gl_PrimitiveShadingRateEXT = 0; }",
                           .pixel = "float main(float4 p : SV_Position, uint rate : "
                                    "SV_ShadingRate) : SV_Target { return 10 * rate + p.x; }"};
    float pixels[PIXELS];
    uint32_t words[PIXELS] = {0};
    draw_job job = describe(&row, pixels, &words);
    job.state.shading_rate.with_primitive = SHALE_RATE_REPLACE;
    run_draw(&job);
    for (int i = 0; i < PIXELS; i++) {
        int x = i % SIDE, middle = (x & ~3) + 2;
        cr_expect_eq(pixels[i], x >= i / SIDE ? 90.0f + (float)middle : (float)x + 0.5f, "pixel %d",
                     i);
    }
}
