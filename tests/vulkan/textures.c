// Every format, shape and kind of lookup gives what lavapipe gives, within what Vulkan allows.
#include "both.h"

#include <math.h>

enum { GROUP = 64 };

// `p` and `q` are random in [0, 1), and `i` is the invocation's number.
static file_contents lookup_shader(rig *bench, const char *type, const char *expression) {
    const char *text = arena_format(&bench->memory,
                                    "#version 450\n"
                                    "layout(local_size_x = %d) in;\n"
                                    "layout(binding = 0) uniform %s t;\n"
                                    "layout(binding = 1) buffer Inputs { vec4 inputs[]; };\n"
                                    "layout(binding = 2) buffer Results { vec4 results[]; };\n"
                                    "void main() {\n"
                                    "    int i = int(gl_GlobalInvocationID.x);\n"
                                    "    vec4 p = inputs[2 * i], q = inputs[2 * i + 1];\n"
                                    "    results[i] = vec4(%s);\n"
                                    "}\n",
                                    GROUP, type, expression);
    return rig_spirv(bench, SHALE_STAGE_COMPUTE, (shader_text){.glsl = text});
}

static shale_pipeline *pipeline_of(rig *bench, file_contents code) {
    shale_pipeline_desc desc = {0};
    rig_require(
        bench, shale_module_create(bench->device, &(shale_module_desc){NULL, code.bytes, code.size},
                                   &desc.shaders[SHALE_STAGE_COMPUTE].module, &bench->error));
    return rig_pipeline(bench, &desc);
}

static const float *look_up(rig *bench, shale_pipeline *pipeline, shale_binding texture,
                            uint32_t count) {
    uint32_t seed = 1;
    float *inputs = NEW_ARRAY(&bench->memory, float, 8 * count);
    for (uint32_t i = 0; i < 8 * count; i++)
        inputs[i] = next_fraction(&seed);
    shale_buffer *results = rig_buffer(bench, NULL, count * sizeof(float[4]));
    const shale_binding bindings[] = {
        texture,
        {0, 1, .buffer = {rig_buffer(bench, inputs, count * sizeof(float[8]))}},
        {0, 2, .buffer = {results}}};
    shale_dispatch(
        bench->commands,
        &(shale_dispatch_desc){pipeline, {bindings, COUNT_OF(bindings)}, {count / GROUP, 1, 1}});
    rig_submit(bench);
    return rig_read_buffer(bench, results);
}

// The tolerance is relative above 1.
static void expect_close(const char *what, const float *const values[SIDES], uint32_t count,
                         float tolerance) {
    for (uint32_t i = 0; i < 4 * count; i++) {
        float ours = values[OURS][i], theirs = values[THEIRS][i];
        if (ours == theirs || (isnan(ours) && isnan(theirs)) ||
            fabsf(ours - theirs) <= tolerance * fmaxf(fabsf(ours), 1))
            continue;
        cr_expect_fail("%s: result %u, channel %u is %g, and lavapipe's %g", what, i / 4, i % 4,
                       ours, theirs);
        return;
    }
}

// lavapipe decodes BC1 to BC5 in 8 bits, whose steps are longer on the sRGB curve or with a sign.
static float decoding_tolerance(const shale_format_info *format) {
    float steepness = format->channels[0].type == SHALE_CHANNEL_UNORM ? 1 : 2.3f;
    if (format->compressed && format->format < SHALE_FORMAT_BC6H)
        return steepness * 2.1f / 255;
    return format->channels[0].type == SHALE_CHANNEL_SRGB ? 0.5f / 255 : 1e-6f;
}

static bool can_sample(rig *bench, shale_format format) {
    shale_image *picture;
    const shale_format_info *info = shale_format_describe(format);
    return info && info->channels[0].bits < 64 &&
           shale_image_create(bench->device, &(shale_image_desc){.format = format, .size = {4, 4}},
                              &picture, NULL) == SHALE_OK;
}

// A thousand random blocks reach every mode and partition of BC6H and BC7.
Test(textures, every_format_decodes_alike) {
    static const char *const types[] = {"sampler2D", "usampler2D", "isampler2D"};
    rig *sides[SIDES] = {open_side(OURS), open_side(THEIRS)};
    shale_pipeline *pipelines[SIDES][COUNT_OF(types)];
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        file_contents code =
            lookup_shader(sides[OURS], types[i], "texelFetch(t, ivec2(i % 64, i / 64), 0)");
        for (int side = 0; side < SIDES; side++)
            pipelines[side][i] = pipeline_of(sides[side], code);
    }
    int compared = 0;
    for (shale_format format = 0; format < SHALE_FORMAT_END; format++) {
        if (!can_sample(sides[THEIRS], format))
            continue;
        const shale_format_info *info = shale_format_describe(format);
        shale_channel_type type = info->channels[format == SHALE_FORMAT_S8].type;
        const shale_image_desc desc = {.format = format,
                                       .size = {64, format >= SHALE_FORMAT_BC6H ? 2048 : 16}};
        const float *values[SIDES];
        for (int side = 0; side < SIDES; side++) {
            shale_binding texture = {.view = {random_image(sides[side], format, &desc)},
                                     .sampler = {.mag_filter = SHALE_FILTER_NEAREST,
                                                 .min_filter = SHALE_FILTER_NEAREST,
                                                 .mip = SHALE_MIP_NONE}};
            values[side] = look_up(sides[side],
                                   pipelines[side][type == SHALE_CHANNEL_UINT   ? 1
                                                   : type == SHALE_CHANNEL_SINT ? 2
                                                                                : 0],
                                   texture, 64 * desc.size[1]);
        }
        expect_close(info->name, values, 64 * desc.size[1], decoding_tolerance(info));
        compared++;
    }
    cr_expect_geq(compared, 80, "only %d formats were compared", compared);
    rig_close(sides[OURS]);
    rig_close(sides[THEIRS]);
}

#define EACH_AXIS(mode) \
    .address = {SHALE_ADDRESS_##mode, SHALE_ADDRESS_##mode, SHALE_ADDRESS_##mode}
#define NEAREST \
    .mag_filter = SHALE_FILTER_NEAREST, .min_filter = SHALE_FILTER_NEAREST, .mip = SHALE_MIP_NEAREST
#define PLANE(count)                                                       \
    {                                                                      \
        .format = SHALE_FORMAT_RGBA16, .size = {13, 8}, .layers = (count), \
        .levels = SHALE_ALL_LEVELS                                         \
    }
#define CUBES(count)                                                          \
    {                                                                         \
        .format = SHALE_FORMAT_RGBA16, .size = {4, 4}, .layers = 6 * (count), \
        .levels = SHALE_ALL_LEVELS                                            \
    }
#define LINE(count)                                                                             \
    {                                                                                           \
        .type = SHALE_IMAGE_1D, .format = SHALE_FORMAT_RGBA16, .size = {21}, .layers = (count), \
        .levels = 3                                                                             \
    }
#define VOLUME \
    { .type = SHALE_IMAGE_3D, .format = SHALE_FORMAT_RGBA16, .size = {6, 8, 5}, .levels = 3 }
#define DEPTH(count) \
    { .format = SHALE_FORMAT_D16, .size = {8, 8}, .layers = (count) }

static const struct {
    const char *type, *expression;
    shale_image_desc image;
    shale_sampler_desc sampler;
    shale_view view;
} lookups[] = {
    {"sampler2D", "textureLod(t, 6 * p.xy - 3, 5 * q.x - 1)", PLANE(1), {EACH_AXIS(REPEAT)}},
    {"sampler2D", "textureLod(t, 6 * p.xy - 3, 3 * q.x)", PLANE(1), {EACH_AXIS(MIRROR)}},
    {"sampler2D",
     "textureLod(t, 3 * p.xy - 1, 3 * q.x)",
     PLANE(1),
     {EACH_AXIS(CLAMP), .lod_bias = 0.5f}},
    {"sampler2D",
     "textureLod(t, 4 * p.xy - 2, 3 * q.x)",
     PLANE(1),
     {EACH_AXIS(MIRROR_ONCE), .min_lod = 1}},
    {"sampler2D",
     "textureLod(t, 2 * p.xy - 0.5, 3 * q.x)",
     PLANE(1),
     {EACH_AXIS(BORDER), .border = SHALE_BORDER_OPAQUE_BLACK}},
    {"sampler2D",
     "textureLod(t, 6 * p.xy - 3, floor(4 * q.x) + 0.3)",
     PLANE(1),
     {NEAREST, EACH_AXIS(MIRROR)}},
    {"sampler2D",
     "textureLod(t, 20 * p.xy - 3, 0)",
     PLANE(1),
     {EACH_AXIS(CLAMP), .unnormalized = true},
     {.level_count = 1}},
    {"sampler2D", "textureLodOffset(t, p.xy, q.x, ivec2(-3, 2))", PLANE(1)},
    {"sampler2D", "textureProjLod(t, vec3(p.xy, 0.5 + q.y), 0)", PLANE(1)},
    {"sampler2D", "textureGrad(t, p.xy, vec2(exp2(floor(4 * q.x)) / 13, 0), vec2(0, 0.01))",
     PLANE(1)},
    {"sampler2D",
     "textureLod(t, p.xy, q.x)",
     PLANE(3),
     {0},
     {.level = 1, .layer = 2, .swizzle = {SHALE_SWIZZLE_B, SHALE_SWIZZLE_ONE, SHALE_SWIZZLE_B}}},
    {"sampler2D", "textureGather(t, (floor(20 * p.xy) - 3.2) / vec2(13, 8), 2)", PLANE(1)},
    {"sampler2D",
     "textureGatherOffset(t, (floor(20 * p.xy) + 0.1) / vec2(13, 8), ivec2(9 * q.xy) - 4, 1)",
     PLANE(1),
     {EACH_AXIS(CLAMP)}},
    {"sampler2D", "textureLod(t, p.xy, 0)", {.format = SHALE_FORMAT_BC7, .size = {22, 10}}},
    {"sampler2DArray", "textureLod(t, vec3(p.xy, 5 * p.z - 1), 2 * q.x)", PLANE(3)},
    {"sampler2DArray", "textureSize(t, 2), textureQueryLevels(t)", PLANE(3)},
    {"sampler1D",
     "textureLod(t, 3 * p.x - 1, 2 * q.x)",
     LINE(1),
     {EACH_AXIS(BORDER), .border = SHALE_BORDER_OPAQUE_WHITE}},
    {"sampler1DArray", "textureLod(t, vec2(3 * p.x - 1, 4 * p.y), 2 * q.x)", LINE(4)},
    {"sampler3D", "textureLod(t, 3 * p.xyz - 1, 2 * q.x)", VOLUME},
    {"sampler3D", "textureLod(t, 2 * p.xyz - 0.5, 2 * q.x)", VOLUME, {EACH_AXIS(BORDER)}},
    {"sampler3D", "texelFetch(t, ivec3(p.xyz * vec3(3, 4, 2)), 1)", VOLUME},
    {"samplerCube", "textureLod(t, p.xyz - 0.5, 0)", CUBES(1), {NEAREST}},
    {"samplerCube", "textureLod(t, p.xyz - 0.5, 2 * q.x)", CUBES(1)},
    {"samplerCubeArray", "textureLod(t, vec4(p.xyz - 0.5, 3 * p.w - 1), q.x)", CUBES(2)},
    {"samplerCubeArray", "textureSize(t, 1), 0", CUBES(2)},
    {"sampler2DShadow",
     "textureLod(t, vec3(3 * p.xy - 1, 1.2 * q.x - 0.1), 0)",
     DEPTH(1),
     {.compare = SHALE_COMPARE_GREATER}},
    {"sampler2DShadow", "textureLod(t, vec3(p.xy, q.x), 0)", DEPTH(1)},
    {"sampler2D", "textureLod(t, p.xy, 0)", DEPTH(1), {NEAREST, .compare = SHALE_COMPARE_GREATER}},
    {"sampler2DArrayShadow",
     "textureGather(t, vec3((floor(8 * p.xy) + 0.2) / 8, 2 * p.z), q.x)",
     DEPTH(3),
     {.compare = SHALE_COMPARE_LESS}},
};

// Our weights have 8 bits, so each blend may be off by 1/512.
Test(textures, every_kind_of_lookup_filters_alike) {
    enum { COUNT = 512 };
    rig *sides[SIDES] = {open_side(OURS), open_side(THEIRS)};
    for (uint32_t i = 0; i < COUNT_OF(lookups); i++) {
        file_contents code = lookup_shader(sides[OURS], lookups[i].type, lookups[i].expression);
        const float *values[SIDES];
        for (int side = 0; side < SIDES; side++) {
            shale_binding texture = {.view = lookups[i].view, .sampler = lookups[i].sampler};
            texture.view.image = random_image(sides[side], i, &lookups[i].image);
            values[side] = look_up(sides[side], pipeline_of(sides[side], code), texture, COUNT);
        }
        expect_close(lookups[i].expression, values, COUNT, 4.0f / 512);
    }
    rig_close(sides[OURS]);
    rig_close(sides[THEIRS]);
}

// The declared formats are guesses, and two types become one when they get the view's.
Test(textures, a_storage_image_has_the_format_of_its_view) {
    static const char source[] =
        "#version 450\nlayout(local_size_x = 1) in;\n"
        "layout(binding = 0, rgba32f) uniform image2D wide;\n"
        "layout(binding = 1, r32f) uniform image2D narrow;\n"
        "void main() { imageStore(narrow, ivec2(0), imageLoad(wide, ivec2(0)).wzyx); }\n";
    const shale_image_desc desc = {.format = SHALE_FORMAT_RGBA8, .size = {1, 1}};
    for (int side = 0; side < SIDES; side++) {
        rig *bench = open_side(side);
        shale_image *result = rig_image(bench, &desc, NULL);
        const shale_binding bindings[] = {
            {.view = {rig_image(bench, &desc, (uint8_t[]){1, 2, 3, 4})}}, {0, 1, .view = {result}}};
        shale_dispatch(
            bench->commands,
            &(shale_dispatch_desc){rig_compute_pipeline(bench, (shader_text){.glsl = source}),
                                   {bindings, COUNT_OF(bindings)},
                                   {1, 1, 1}});
        rig_submit(bench);
        cr_expect_arr_eq(rig_read_image(bench, result), ((uint8_t[]){4, 3, 2, 1}), 4, "side %d",
                         side);
        rig_close(bench);
    }
}
