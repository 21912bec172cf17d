// Each image instruction's operands reach the right arguments. tests/image has the filtering.
#include "support/support.h"

enum { SIDE = 4, LAYERS = 6, LEVELS = 2 };

// A texel holds 1000 * level + 100 * layer + 10 * y + x. Filters take the nearest texel.
#define ROWS(ROW)                                                                                  \
    ROW("textureLod(flat_map, vec2(0.6, 0.3), 0).x", 12)                                           \
    ROW("textureLod(flat_map, vec2(0.6, 0.3), 1).x", 1001)                                         \
    ROW("textureLodOffset(flat_map, vec2(0.6, 0.3), 0, ivec2(-1, 2)).x", 31)                       \
    ROW("textureProjLod(flat_map, vec3(1.2, 0.6, 2), 0).x", 12)                                    \
    ROW("textureGrad(flat_map, vec2(0.6, 0.8), vec2(0.1, 0), vec2(0, 0.5)).x", 1011)               \
    ROW("texture(flat_map, vec2(gl_LocalInvocationID.xy) / 2).x", 1000)                            \
    ROW("texture(flat_map, vec2(gl_LocalInvocationID.xy) / 2 + 0.3, -1).x", 11)                    \
    ROW("textureQueryLod(flat_map, vec2(gl_LocalInvocationID.xy)).y", 2)                           \
    ROW("textureGather(flat_map, vec2(0.5)).y", 22)                                                \
    ROW("textureGather(flat_map, vec2(0.5), 3).y", 1)                                              \
    ROW("textureGatherOffsets(flat_map, vec2(0.5), OFFSETS).z", 3)                                 \
    ROW("textureLod(layers, vec3(0.6, 0.3, 4), 0).x", 412)                                         \
    ROW("texelFetchOffset(layers, ivec3(0, 1, 2), 1, ivec2(1, 0)).x", 1211)                        \
    ROW("textureLod(cube, vec3(0.1, -1, 0.1), 0).x", 312)                                          \
    ROW("dot(textureSize(layers, 1), vec3(1, 10, 100))", 622)                                      \
    ROW("textureQueryLevels(cube)", LEVELS)                                                        \
    ROW("textureGrad(shadow, vec4(0.6, 0.3, 4, 411), vec2(0), vec2(0))", 1)                        \
    ROW("textureGrad(shadow, vec4(0.6, 0.3, 4, 413), vec2(0), vec2(0))", 0)                        \
    ROW("textureGather(shadow, vec3(0.5, 0.5, 1), 121.5).y", 1)                                    \
    ROW("imageLoad(faces, ivec3(1, 2, 5)).x", 521)                                                 \
    ROW("imageLoad(faces, ivec3(4, 2, 5)).w", 1)                                                   \
    ROW("(imageStore(cells, ivec3(1, 2, 3), uvec4(7)), imageAtomicAdd(cells, ivec3(1, 2, 3), 2))", \
        7)                                                                                         \
    ROW("imageLoad(cells, ivec3(1, 2, 3)).x", 7 + 4 * 2)

#define STATEMENT(glsl, want) "result = float(" glsl "); if (is_first) results[next++] = result;\n"
#define CASE(glsl, want) {glsl, want},

static const char SHADER[] =
    "#version 460\n"
    "#extension GL_NV_compute_shader_derivatives : enable\n"
    "layout(local_size_x = 2, local_size_y = 2, derivative_group_quadsNV) in;\n"
    "layout(binding = 0) buffer Results { float results[]; };\n"
    "layout(binding = 1) uniform sampler2D flat_map;\n"
    "layout(binding = 1) uniform sampler2DArray layers;\n"
    "layout(binding = 1) uniform samplerCube cube;\n"
    "layout(binding = 1) uniform sampler2DArrayShadow shadow;\n"
    "layout(binding = 2, r32f) uniform imageCube faces;\n"
    "layout(binding = 3, r32ui) uniform uimage2DArray cells;\n"
    "const ivec2 OFFSETS[4] = {ivec2(0), ivec2(0), ivec2(2, -1), ivec2(0)};\n"
    "void main() { bool is_first = gl_LocalInvocationIndex == 0; int next = 0; float "
    "result;\n" ROWS(STATEMENT) "}";

static shale_image *numbered_image(rig *bench) {
    shale_image *picture = rig_image(
        bench,
        &(shale_image_desc){
            .format = SHALE_FORMAT_R32F, .size = {SIDE, SIDE}, .layers = LAYERS, .levels = LEVELS},
        NULL);
    for (uint32_t level = 0; level < LEVELS; level++) {
        float texels[LAYERS * SIDE * SIDE];
        uint32_t side = SIDE >> level, count = LAYERS * side * side;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t number =
                1000 * level + 100 * (i / side / side) + 10 * (i / side % side) + i % side;
            texels[i] = (float)number;
        }
        rig_require(bench, shale_image_write(&(shale_region){picture, .level = level}, texels,
                                             count * sizeof *texels, &bench->error));
    }
    return picture;
}

Test(images, instructions_read_the_texels_that_their_operands_name) {
    static const struct {
        const char *text;
        float want;
    } cases[] = {ROWS(CASE)};
    rig *bench = rig_open(NULL);
    shale_image *picture = numbered_image(bench);
    shale_image_desc cells = {.format = SHALE_FORMAT_R32U, .size = {SIDE, SIDE}, .layers = LAYERS};
    shale_buffer *results = rig_buffer(bench, NULL, COUNT_OF(cases) * sizeof(float));
    shale_binding bindings[] = {
        {.binding = 0, .buffer = {results}},
        {.binding = 1,
         .view = {picture},
         .sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                     .min_filter = SHALE_FILTER_NEAREST,
                     .compare = SHALE_COMPARE_LESS}},
        {.binding = 2, .view = {picture, .level_count = 1}},
        {.binding = 3, .view = {rig_image(bench, &cells, NULL)}},
    };
    shale_dispatch(bench->commands, &(shale_dispatch_desc){
                                        rig_compute_pipeline(bench, (shader_text){.glsl = SHADER}),
                                        {bindings, COUNT_OF(bindings)},
                                        {1, 1, 1}});
    rig_submit(bench);
    const float *got = rig_read_buffer(bench, results);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(got[i], cases[i].want, "%s: got %g", cases[i].text, got[i]);
    rig_close(bench);
}

// Each workgroup is a block of 8 x 8 footprints, at an edge or clear of them.
Test(images, gathers_of_several_components_each_get_their_own) {
    enum { WIDTH = 24, BLOCK = 8, COMPONENTS = 4, CORNERS = 4, EACH = COMPONENTS * CORNERS };
    static const char source[] =
        "#version 460\n"
        "layout(local_size_x = 8, local_size_y = 8) in;\n"
        "layout(binding = 0) buffer Results { uvec4 results[]; };\n"
        "layout(binding = 1) uniform usampler2D map;\n"
        "void main() { uvec2 id = gl_GlobalInvocationID.xy; vec2 at = vec2(id + 1) / 24;\n"
        "uvec4 a = textureGather(map, at, 0), b = textureGather(map, at, 1),\n"
        "      c = textureGather(map, at, 2), d = textureGather(map, at, 3);\n"
        "uint first = 4 * (id.y * 24 + id.x);\n"
        "results[first] = a; results[first + 1] = b; results[first + 2] = c; results[first + 3] = "
        "d; }";
    static const uint32_t corners[CORNERS][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    uint8_t texels[WIDTH][WIDTH][COMPONENTS];
    for (size_t i = 0; i < sizeof texels; i++)
        ((uint8_t *)texels)[i] = i % 251;
    rig *bench = rig_open(NULL);
    shale_image *map = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_RGBA8U, .size = {WIDTH, WIDTH}}, texels);
    shale_buffer *results = rig_buffer(bench, NULL, sizeof(uint32_t[WIDTH][WIDTH][EACH]));
    shale_binding bindings[] = {
        {.binding = 0, .buffer = {results}},
        {.binding = 1,
         .view = {map},
         .sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                     .min_filter = SHALE_FILTER_NEAREST,
                     .mip = SHALE_MIP_NONE,
                     .address = {SHALE_ADDRESS_REPEAT, SHALE_ADDRESS_REPEAT}}}};
    shale_dispatch(bench->commands, &(shale_dispatch_desc){
                                        rig_compute_pipeline(bench, (shader_text){.glsl = source}),
                                        {bindings, COUNT_OF(bindings)},
                                        {WIDTH / BLOCK, WIDTH / BLOCK, 1}});
    rig_submit(bench);
    const uint32_t *got = rig_read_buffer(bench, results);
    for (uint32_t i = 0; i < WIDTH * WIDTH * EACH; i++) {
        const uint32_t x = i / EACH % WIDTH + corners[i % CORNERS][0],
                       y = i / EACH / WIDTH + corners[i % CORNERS][1];
        cr_assert_eq(got[i], texels[y % WIDTH][x % WIDTH][i % EACH / CORNERS], "result %u", i);
    }
    rig_close(bench);
}
