// What a pixel shader asks of the rasterizer, over many primitives: their corners, the stencil
// reference, and order.
#include "execute.h"

#include "../raster/dice.h"

#include <math.h>

enum { SIDE = 32, VERTICES = 30 };

// The colour is how far an interpolated value is from one rebuilt from the corners, the numbers of
// those corners as digits, the primitive, and the sum of the weights.
static const char numbering[] =
    "void main(inout float4 p : SV_Position, uint i : SV_VertexID, out float2 blended : B,"
    "          out float2 flat : F, out uint number : N, out float2 straight : S) {"
    "    blended = flat = straight = float2(i % 3, p.x); number = i; }";
static const char rebuilding[] =
    "float2 rebuilt(float2 flat, float3 weights) { float2 sum = 0;"
    "    for (uint i = 0; i < 3; i++) sum += weights[i] * GetAttributeAtVertex(flat, i);"
    "    return sum; }"
    "float4 main(float2 blended : B, nointerpolation float2 flat : F, uint number : N,"
    "            noperspective float2 straight : S, float3 weights : SV_Barycentrics,"
    "            noperspective float3 on_screen : SV_Barycentrics1, uint id : SV_PrimitiveID) : "
    "SV_Target {"
    "    float miss = distance(blended, rebuilt(flat, weights)) + distance(straight, rebuilt(flat, "
    "on_screen));"
    "    uint digits = 0;"
    "    for (uint i = 0; i < 3; i++) digits = 100 * digits + GetAttributeAtVertex(number, i);"
    "    return float4(miss, digits, id, dot(weights, 1)); }";

static uint32_t corner_digits(shale_topology topology, uint32_t n) {
    switch (topology) {
    case SHALE_TOPOLOGY_LINE_STRIP: return 10000 * n + 101 * (n + 1);
    case SHALE_TOPOLOGY_TRIANGLE_STRIP: return 10000 * n + 100 * (n + 1 + n % 2) + n + 2 - n % 2;
    case SHALE_TOPOLOGY_TRIANGLE_FAN: return 10000 * (n + 1) + 100 * (n + 2);
    default: return 10101 * 3 * n + 102;
    }
}

static void check_corners(shale_topology topology, shale_polygon_mode mode, job_buffer vertices,
                          shale_device_desc device) {
    float pixels[SIDE * SIDE][4];
    run_draw(&(draw_job){.vertex = {numbering},
                         .fragment = {rebuilding},
                         .state = {.input.topology = topology, .raster.polygon_mode = mode},
                         .vertices = vertices,
                         .size = {SIDE, SIDE},
                         .pixels = BUFFER_OF(pixels),
                         .device = device});
    size_t drawn = 0;
    for (size_t i = 0; i < COUNT_OF(pixels); i++) {
        const float *color = pixels[i];
        if (color[3] == 0)
            continue;
        drawn++;
        cr_assert(color[0] < 1e-4 && fabsf(color[3] - 1) < 1e-5 &&
                      color[1] == (float)corner_digits(topology, (uint32_t)color[2]),
                  "topology %d, mode %d, pixel %zu: %g %g %g %g", topology, mode, i, color[0],
                  color[1], color[2], color[3]);
    }
    cr_expect_gt(drawn, 0);
}

// Many of the vertices are outside the near and far planes.
Test(execute, barycentrics_and_corners_rebuild_an_interpolated_value) {
    static const struct {
        shale_topology topology;
        shale_polygon_mode mode;
    } cases[] = {{SHALE_TOPOLOGY_TRIANGLE_LIST},
                 {SHALE_TOPOLOGY_TRIANGLE_STRIP},
                 {SHALE_TOPOLOGY_TRIANGLE_FAN},
                 {SHALE_TOPOLOGY_LINE_STRIP},
                 {SHALE_TOPOLOGY_TRIANGLE_STRIP, SHALE_POLYGON_LINE},
                 {SHALE_TOPOLOGY_TRIANGLE_LIST, SHALE_POLYGON_POINT}};
    dice random = {1};
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        float vertices[VERTICES][4];
        for (size_t i = 0; i < VERTICES; i++)
            for (size_t axis = 0; axis < 4; axis++)
                vertices[i][axis] = (float)roll(&random, 1000) / 400 + (axis == 3 ? 0.5f : -1);
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            check_corners(cases[i].topology, cases[i].mode, (job_buffer)BUFFER_OF(vertices),
                          device);
    }
}

#define EXPORTING                                                                       \
    "void main(float4 p : SV_Position, out float4 c : SV_Target, out uint reference : " \
    "SV_StencilRef) {"                                                                  \
    "    c = 1; reference = 0x100 + 3 * uint(p.x); }"

Test(execute, the_shader_gives_the_stencil_reference) {
    enum { WIDTH = 4 };
    static const struct {
        const char *why, *shader;
        shale_stencil_face face;
        uint8_t stencil[WIDTH], passes[WIDTH];
    } cases[] = {
        {"its low 8 bits are written",
         EXPORTING,
         {.on_pass = SHALE_STENCIL_REPLACE, .reference = 7},
         {0, 3, 6, 9},
         {1, 1, 1, 1}},
        {"and compared",
         EXPORTING,
         {.compare = SHALE_COMPARE_EQUAL,
          .on_fail = SHALE_STENCIL_REPLACE,
          .ignored_bits = 6,
          .protected_bits = 1},
         {0, 2, 0, 8},
         {1, 0, 1, 0}},
        {"early tests come before it",
         "[earlydepthstencil]" EXPORTING,
         {.on_pass = SHALE_STENCIL_REPLACE, .reference = 7},
         {7, 7, 7, 7},
         {1, 1, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t stencil[WIDTH], passes[WIDTH];
        run_draw(&(draw_job){
            .fragment = {cases[i].shader},
            .state.stencil = {.test = true, .front = cases[i].face, .back = cases[i].face},
            .size = {WIDTH, 1},
            .format = SHALE_FORMAT_R8,
            .pixels = BUFFER_OF(passes),
            .depth_format = SHALE_FORMAT_S8,
            .depths = BUFFER_OF(stencil)});
        for (size_t x = 0; x < WIDTH; x++)
            cr_expect(stencil[x] == cases[i].stencil[x] && !passes[x] == !cases[i].passes[x],
                      "%s: pixel %zu has stencil %u and colour %u", cases[i].why, x, stencil[x],
                      passes[x]);
    }
}

// Small triangles, which would otherwise share a batch, all cover the first pixel.
Test(execute, rasterizer_ordered_resources_see_primitives_in_order) {
    enum { TRIANGLES = 200, MIXER = 31 };
    static const char corner[] =
        "float4 main(uint i : SV_VertexID) : SV_Position {"
        "    return float4(float2(i % 3 == 1, i % 3 == 2) / 8 - 1, 0, 1); }";
    static const char mixing[] =
        "[[vk::binding(0)]] RasterizerOrderedStructuredBuffer<uint> cells;"
        "[[vk::binding(1)]] RasterizerOrderedByteAddressBuffer raw;"
        "[[vk::binding(2)]] RasterizerOrderedBuffer<uint> texels;"
        "[[vk::binding(3)]] RasterizerOrderedTexture2D<uint> picture;"
        "void main(float4 p : SV_Position, uint id : SV_PrimitiveID) { uint2 at = p.xy; if "
        "(any(at)) return;"
        "    cells[0] = 31 * cells[0] + id; raw.Store(0, 31 * raw.Load(0) + id); texels[0] = 31 * "
        "texels[0] + id;"
        "    picture[at] = 31 * picture[at] + id; cells[1] = picture[at]; }";
    uint32_t want = 0;
    for (uint32_t id = 0; id < TRIANGLES; id++)
        want = MIXER * want + id;
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint32_t cells[2] = {0}, raw = 0, texel = 0;
        run_draw(&(draw_job){.vertex = {corner},
                             .fragment = {mixing},
                             .buffers = {BUFFER_OF(cells),
                                         BUFFER_OF(raw),
                                         {&texel, sizeof texel, SHALE_FORMAT_R32U},
                                         {.image = &(shale_image_desc){.format = SHALE_FORMAT_R32U,
                                                                       .size = {1, 1}}}},
                             .draw.count = 3 * TRIANGLES,
                             .size = {SIDE, SIDE},
                             .device = device});
        cr_expect(cells[0] == want && cells[1] == want && raw == want && texel == want,
                  "variant %zu: %u %u %u %u, not %u", variant, cells[0], cells[1], raw, texel,
                  want);
    }
}
