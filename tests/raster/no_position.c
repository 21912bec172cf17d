// Every combination of stages, and of which of them write the position. Each stage must still run,
// and read the defaults for whatever the stage before it left out.
#include "canvas.h"

enum { STAGES = SHALE_STAGE_FRAGMENT, PIXELS = 4 };

typedef struct trace {
    uint32_t runs[STAGES];
    float read[STAGES][4]; // Position.w, PointSize, ClipDistance[0] and CullDistance[0]
} trace;

static const char COMMON[] =
    "#version 460\n"
    "layout(binding = 0) buffer B { uint runs[4]; vec4 seen[4]; };\n"
    "#define READ(stage) seen[stage] = vec4(gl_in[0].gl_Position.w, gl_in[0].gl_PointSize, \\\n"
    "    gl_in[0].gl_ClipDistance[0], gl_in[0].gl_CullDistance[0])\n"
    "#if %d\n"
    "#define WRITE(to, at, stage) to(gl_Position) = vec4(4 * (at) - 1, 0, 1) * (stage + 1); \\\n"
    "    to(gl_PointSize) = 5; to(gl_ClipDistance)[0] = 6; to(gl_CullDistance)[0] = 7\n"
    "#else\n"
    "#define WRITE(to, at, stage)\n"
    "#endif\n"
    "#define OWN(name) name\n"
    "#define POINT(name) gl_out[gl_InvocationID].name\n"
    "%s";

static const char *const BODIES[STAGES] = {
    "void main() { atomicAdd(runs[0], 1); WRITE(OWN, vec2(gl_VertexIndex % 2, gl_VertexIndex / 2), "
    "0); }",
    "layout(vertices = 3) out;"
    "void main() { atomicAdd(runs[1], 1); READ(1); WRITE(POINT, vec2(0), 1);"
    "  gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1); }",
    "layout(triangles) in; void main() { atomicAdd(runs[2], 1); READ(2); WRITE(OWN, "
    "gl_TessCoord.xy, 2); }",
    "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"
    "void main() { atomicAdd(runs[3], 1); READ(3);"
    "  for (int i = 0; i < 3; i++) { WRITE(OWN, vec2(i % 2, i / 2), 3); EmitVertex(); } }",
};

// `present` and `writers` have a bit for each stage.
static void check_combination(rig *bench, shale_shader shaders[STAGES + 1][2], unsigned present,
                              unsigned writers) {
    static const uint32_t runs[STAGES] = {3, 3, 3, 1};
    shale_pipeline_desc desc = {.shaders[SHALE_STAGE_FRAGMENT] = shaders[STAGES][0]};
    if (present >> SHALE_STAGE_TESS_CONTROL & 1)
        desc.state.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
    trace want = {0};
    int last = -1;
    for (int stage = 0; stage < STAGES; stage++) {
        if (!(present >> stage & 1))
            continue;
        desc.shaders[stage] = shaders[stage][writers >> stage & 1];
        want.runs[stage] = runs[stage];
        if (last >= 0)
            memcpy(want.read[stage],
                   writers >> last & 1 ? (float[]){(float)last + 1, 5, 6, 7}
                                       : (float[]){0, 1, 0, 0},
                   sizeof *want.read);
        last = stage;
    }
    shale_binding traced = {.buffer = {rig_buffer(bench, NULL, sizeof want)}};
    shale_image *target =
        rig_image(bench, &(shale_image_desc){.format = SHALE_FORMAT_R32F, .size = {PIXELS}}, NULL);
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0].view = {target}});
    shale_draw(bench->commands,
               &(shale_draw_desc){rig_pipeline(bench, &desc), {&traced, 1}, .count = 3});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    cr_expect_arr_eq(rig_read_buffer(bench, traced.buffer.buffer), &want, sizeof want,
                     "stages %#x, writers %#x", present, writers);
    const float *pixels = rig_read_image(bench, target);
    for (int i = 0; i < PIXELS; i++)
        cr_expect_eq(pixels[i], writers >> last & 1, "stages %#x, writers %#x: pixel %d", present,
                     writers, i);
}

Test(no_position, every_stage_runs_and_reads_defaults) {
    static const unsigned pipelines[] = {0x1, 0x9, 0x7, 0xF};
    rig *bench = rig_open(&(shale_device_desc){.threads = 2});
    shale_shader shaders[STAGES + 1][2];
    for (int stage = 0; stage < STAGES; stage++)
        for (int writes = 0; writes < 2; writes++)
            shaders[stage][writes] = rig_shader(
                bench, stage,
                (shader_text){.glsl = arena_format(&bench->memory, COMMON, writes, BODIES[stage])});
    shaders[STAGES][0] = rig_shader(bench, SHALE_STAGE_FRAGMENT, counting((draw_job){0}).fragment);
    for (size_t i = 0; i < COUNT_OF(pipelines); i++)
        for (unsigned writers = 0; writers < 1 << STAGES; writers++)
            if ((writers & ~pipelines[i]) == 0)
                check_combination(bench, shaders, pipelines[i], writers);
    rig_close(bench);
}
