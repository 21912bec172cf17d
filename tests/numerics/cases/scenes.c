// The jobs of scenes.h. What they create is left for the device to destroy.
#include "cases/scenes.h"

#include "cases/random.h"

static const char picture_source[] =
    "[[vk::binding(0)]] Texture2D plain;\n"
    "[[vk::binding(1)]] Texture2D srgb;\n"
    "[[vk::binding(2)]] TextureCube cube;\n"
    "[[vk::binding(3)]] SamplerState trilinear;\n"
    "[[vk::binding(4)]] SamplerState anisotropic;\n"
    "[[vk::binding(5)]] RWStructuredBuffer<uint> log;\n"
    "struct varyings {\n"
    "    float4 position : SV_Position;\n"
    "    float3 normal : NORMAL;\n"
    "    noperspective float2 screen : SCREEN;\n"
    "    centroid float2 uv : TEXCOORD;\n"
    "    nointerpolation uint id : ID;\n"
    "};\n"
    "float4 scatter(uint n) {\n"
    "    uint4 bits = (n + 1) * uint4(0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F);\n"
    "    bits = (bits ^ bits >> 15) * 0x2C1B3C6D;\n"
    "    return float4(bits >> 8) / 8388608.0 - 1;\n"
    "}\n"
    "varyings vertex(uint id : SV_VertexID) {\n"
    "    float4 centre = scatter(id / 3 + 10000), own = scatter(id);\n"
    "    float3 place = centre.xyz * 2.1 + own.xyz * exp2(centre.w * 2.9 - 1.7);\n"
    "    varyings result;\n"
    "    result.position = float4(place.xy * 1.3, place.z * 0.9 + 1.6, place.z + 2.2);\n"
    "    result.normal = own.wzy;\n"
    "    result.screen = own.yx;\n"
    "    result.uv = own.xy * centre.y * 1.7;\n"
    "    result.id = id;\n"
    "    return result;\n"
    "}\n"
    "float4 shade(varyings input) : SV_Target {\n"
    "    float3 normal = normalize(input.normal);\n"
    "    float4 color = lerp(plain.Sample(trilinear, input.uv),\n"
    "                        srgb.Sample(anisotropic, input.uv * 3.1), 0.4);\n"
    "    color.rgb += cube.Sample(trilinear, reflect(normal, float3(0.6, 0.8, 0))).rgb * 0.3;\n"
    "    if (sin(input.screen.x * 9.7) > 0.93)\n"
    "        discard;\n"
    "    for (uint i = 0; i < input.id % 4 + (normal.x > 0); i++)\n"
    "        color.g = abs(cos(color.g * 2.3 + atan2(normal.y, normal.z)));\n"
    "    color.b += fwidth(normal.x) + input.position.z * input.position.w * 0.1;\n"
    "    return float4(pow(color.rgb * exp(-0.3 * normal.y), 1 / 2.2), color.a);\n"
    "}\n"
    "float4 shade_and_log(varyings input) : SV_Target {\n"
    "    uint place;\n"
    "    InterlockedAdd(log[0], 1, place);\n"
    "    log[1 + place] = input.id << 16 | uint(input.position.y) << 8 | uint(input.position.x);\n"
    "    return shade(input);\n"
    "}\n";

enum { PICTURE_WIDTH = 157, PICTURE_HEIGHT = 139, VERTEX_COUNT = 240, TEXTURE_SIZE = 32 };
enum { LOG_BYTES = 1 << 17, BINDING_COUNT = 6 };

typedef struct picture_kind {
    const char *name, *pixel_entry;
    shale_format color, depth;
    uint32_t samples;
    shale_topology topology;
    bool blends;
} picture_kind;

static const picture_kind picture_kinds[] = {
    {"opaque", "shade", SHALE_FORMAT_RGBA32F, SHALE_FORMAT_D32F, 1},
    {"blended", "shade", SHALE_FORMAT_RGBA8, SHALE_FORMAT_D24, 1, .blends = true},
    {"multisampled", "shade", SHALE_FORMAT_RGBA8_SRGB, SHALE_FORMAT_D32F, 4, .blends = true},
    {"lines", "shade", SHALE_FORMAT_RG11B10F, SHALE_FORMAT_D16, 1, SHALE_TOPOLOGY_LINE_STRIP},
    {"points", "shade", SHALE_FORMAT_RGBA32F, SHALE_FORMAT_D32F, 1, SHALE_TOPOLOGY_POINT_LIST},
    {"logged", "shade_and_log", SHALE_FORMAT_RGBA16F, SHALE_FORMAT_D32F, 1, .blends = true},
};

typedef struct studio {
    arena *memory;
    shale_device *device;
    shale_commands *commands;
    shale_binding bindings[BINDING_COUNT];
    shale_error error;
    scene_output *output;
    void *context;
} studio;

static void check(studio *s, shale_status status) {
    require(s->memory, status, &s->error);
}

static shale_image *new_image(studio *s, shale_image_desc desc) {
    shale_image *image;
    check(s, shale_image_create(s->device, &desc, &image, &s->error));
    return image;
}

// `mask` is applied to each 32 bits of noise.
static shale_image *noise_texture(studio *s, shale_format format, uint32_t layers, uint32_t mask) {
    shale_region all = {new_image(s, (shale_image_desc){.format = format,
                                                        .size = {TEXTURE_SIZE, TEXTURE_SIZE},
                                                        .layers = layers,
                                                        .levels = SHALE_ALL_LEVELS})};
    size_t size = shale_region_bytes(&all);
    uint32_t *noise = arena_allocate(s->memory, size, 1);
    random_source source = {format};
    for (size_t i = 0; i < size / sizeof *noise; i++)
        noise[i] = (uint32_t)random_bits(&source) & mask;
    check(s, shale_image_write(&all, noise, size, &s->error));
    shale_generate_mips(s->commands, all.image);
    return all.image;
}

static shale_shader new_shader(studio *s, const char *profile, const char *entry) {
    spirv_words code = compile_hlsl(s->memory, picture_source, profile, entry);
    shale_module_desc desc = {entry, code.items, code.count * sizeof(uint32_t)};
    shale_shader shader = {0};
    check(s, shale_module_create(s->device, &desc, &shader.module, &s->error));
    return shader;
}

static shale_pipeline *new_pipeline(studio *s, const picture_kind *kind) {
    const shale_blend_equation over = {SHALE_FACTOR_SRC_ALPHA, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA};
    shale_pipeline_desc desc = {
        .shaders[SHALE_STAGE_VERTEX] = new_shader(s, "vs_6_2", "vertex"),
        .shaders[SHALE_STAGE_FRAGMENT] = new_shader(s, "ps_6_2", kind->pixel_entry),
        .state.input.topology = kind->topology,
        .state.depth = {.test = true, .write = true},
        .state.blend.targets[0] = {kind->blends, over, over},
    };
    shale_pipeline *pipeline;
    check(s, shale_pipeline_create(s->device, &desc, &pipeline, &s->error));
    return pipeline;
}

static void output_image(studio *s, const char *name, const char *part, shale_image *image) {
    shale_region all = {image};
    size_t size = shale_region_bytes(&all);
    void *bytes = arena_allocate(s->memory, size, 1);
    check(s, shale_image_read(&all, bytes, size, &s->error));
    s->output(s->context, arena_format(s->memory, "%s %s", name, part), bytes, size);
}

static void draw_picture(studio *s, const picture_kind *kind) {
    shale_image_desc desc = {.format = kind->color, .size = {PICTURE_WIDTH, PICTURE_HEIGHT}};
    shale_image *picture = new_image(s, desc);
    shale_pass_desc pass = {.colors[0] = {{picture}, true},
                            .depth = {.clear_depth = true, .depth = 1}};
    desc.samples = kind->samples;
    if (kind->samples > 1)
        pass.colors[0] = (shale_color_target){{new_image(s, desc)}, true, .resolve = {picture}};
    desc.format = kind->depth;
    pass.depth.view.image = new_image(s, desc);

    shale_begin_pass(s->commands, &pass);
    shale_draw(s->commands, &(shale_draw_desc){new_pipeline(s, kind),
                                               {s->bindings, BINDING_COUNT},
                                               .count = VERTEX_COUNT});
    shale_end_pass(s->commands);
    check(s, shale_commands_submit(s->commands, &s->error));
    shale_commands_reset(s->commands);
    output_image(s, kind->name, "colour", picture);
    output_image(s, kind->name, "depth", pass.depth.view.image);
}

void draw_pictures(arena *memory, shale_device *device, scene_output *output, void *context) {
    enum { HALVES_BELOW_ONE = 0x3BFF3BFF };
    studio s = {memory, device, .output = output, .context = context};
    check(&s, shale_commands_create(device, &s.commands, &s.error));
    for (uint32_t i = 0; i < BINDING_COUNT; i++)
        s.bindings[i].binding = i;
    s.bindings[0].view.image = noise_texture(&s, SHALE_FORMAT_RGBA8, 1, UINT32_MAX);
    s.bindings[1].view.image = noise_texture(&s, SHALE_FORMAT_RGBA8_SRGB, 1, UINT32_MAX);
    s.bindings[2].view.image = noise_texture(&s, SHALE_FORMAT_RGBA16F, 6, HALVES_BELOW_ONE);
    s.bindings[4].sampler =
        (shale_sampler_desc){.address = {SHALE_ADDRESS_MIRROR}, .max_anisotropy = 4};
    shale_buffer_desc log = {.size = LOG_BYTES, .memory = arena_allocate(memory, LOG_BYTES, 1)};
    check(&s, shale_buffer_create(device, &log, &s.bindings[5].buffer.buffer, &s.error));

    for (size_t i = 0; i < COUNT_OF(picture_kinds); i++)
        draw_picture(&s, &picture_kinds[i]);
    output(context, "order of fragments", log.memory, log.size);
}

static const char atomics_source[] =
    "static const uint COUNT = 96 * 40, FIRST = 16;\n"
    "[[vk::binding(0)]] RWStructuredBuffer<uint> words;\n"
    "groupshared uint arrived;\n"
    "[numthreads(96, 1, 1)] void main(uint id : SV_DispatchThreadID) {\n"
    "    uint before;\n"
    "    if (id % 3 != 1) {\n"
    "        InterlockedAdd(words[0], 1, before);\n"
    "        words[FIRST + before] = id;\n"
    "    }\n"
    "    InterlockedExchange(words[1], id + 1, before);\n"
    "    words[FIRST + COUNT + id] = before;\n"
    "    InterlockedAdd(words[2 + id * id % 14], id);\n"
    "    InterlockedAdd(arrived, 1, before);\n"
    "    words[FIRST + 2 * COUNT + id] = before;\n"
    "    words[FIRST + 3 * COUNT + id] = asuint(WaveActiveSum(1.0 / (id + 3)));\n"
    "}\n";

atomic_results *run_atomics(arena *memory, shale_device *device) {
    atomic_results *results = NEW(memory, atomic_results);
    run_compute(memory, device, compile_hlsl(memory, atomics_source, "cs_6_2", "main"),
                ATOMIC_INVOCATIONS / 96,
                (host_buffer[MAX_HOST_BUFFERS]){{results, sizeof *results}});
    return results;
}
