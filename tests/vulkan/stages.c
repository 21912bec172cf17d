// Geometry and tessellation shaders draw the same picture on both back ends.
#include "both.h"

#include <stdlib.h>

enum { SIDE = 32, CHANNELS = 4, BYTES = SIDE * SIDE * CHANNELS };

static const char vertex[] = "#version 450\n"
                             "layout(location = 0) in vec4 position;\n"
                             "void main() { gl_Position = position; }\n";
static const char fragment[] = "#version 450\n"
                               "layout(location = 0) in vec4 color;\n"
                               "layout(location = 0) out vec4 target;\n"
                               "void main() { target = color; }\n";

// Two primitives of one vertex each. Coverage must be the same, and colours may round apart.
static void expect_same_picture(draw_job job, size_t covered_pixels) {
    static const float corners[][4] = {{-0.875f, -0.875f, 0, 1}, {0.125f, 0, 0, 1}};
    uint8_t pixels[SIDES][BYTES];
    job.vertex.glsl = vertex;
    job.fragment.glsl = fragment;
    job.vertices = (job_buffer)BUFFER_OF(corners);
    job.size[0] = job.size[1] = SIDE;
    job.format = SHALE_FORMAT_RGBA8;
    for (int side = 0; side < SIDES; side++) {
        job.pixels = (job_buffer)BUFFER_OF(pixels[side]);
        job.device = device_of(side);
        run_draw(&job);
    }
    size_t covered = 0;
    for (size_t at = 0; at < BYTES; at++) {
        cr_assert_leq(abs(pixels[OURS][at] - pixels[THEIRS][at]), 1,
                      "byte %zu is %d, and lavapipe's %d", at, pixels[OURS][at],
                      pixels[THEIRS][at]);
        covered += at % CHANNELS == CHANNELS - 1 && pixels[OURS][at] != 0;
    }
    cr_expect_eq(covered, covered_pixels, "%zu pixels are covered", covered);
}

// Each invocation makes a square of 4x4 pixels.
Test(stages, geometry) {
    static const char geometry[] =
        "#version 450\n"
        "layout(points, invocations = 2) in;\n"
        "layout(triangle_strip, max_vertices = 4) out;\n"
        "layout(location = 0) out vec4 color;\n"
        "void main() {\n"
        "    for (int i = 0; i < 4; i++) {\n"
        "        vec2 corner = vec2(i & 1, i >> 1);\n"
        "        vec2 offset = corner / 4 + 0.375 * gl_InvocationID;\n"
        "        gl_Position = gl_in[0].gl_Position + vec4(offset, 0, 0);\n"
        "        color = vec4(corner, gl_InvocationID, 1);\n"
        "        EmitVertex();\n"
        "    }\n"
        "}\n";
    expect_same_picture(
        (draw_job){.geometry.glsl = geometry, .state.input.topology = SHALE_TOPOLOGY_POINT_LIST},
        2 * 2 * 4 * 4);
}

// Each patch is 8x8 pixels, bent along u alone, so that it does not matter how cells are cut.
Test(stages, tessellation) {
    static const char control[] =
        "#version 450\n"
        "layout(vertices = 1) out;\n"
        "void main() {\n"
        "    gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position;\n"
        "    gl_TessLevelOuter = float[](4, 4, 4, 4);\n"
        "    gl_TessLevelInner = float[](4, 4);\n"
        "}\n";
    static const char evaluation[] =
        "#version 450\n"
        "layout(quads) in;\n"
        "layout(location = 0) out vec4 color;\n"
        "void main() {\n"
        "    float u = gl_TessCoord.x, v = gl_TessCoord.y;\n"
        "    gl_Position = gl_in[0].gl_Position + vec4(u / 2, v / 2 + u * u / 4, 0, 0);\n"
        "    color = vec4(u * u, v, 0, 1);\n"
        "}\n";
    expect_same_picture((draw_job){.tess_control.glsl = control,
                                   .tess_evaluation.glsl = evaluation,
                                   .state.input = {SHALE_TOPOLOGY_PATCH_LIST, .patch_points = 1}},
                        2 * 8 * 8);
}
