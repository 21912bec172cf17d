// A program written against version 1.0, which makes every call of it. Never edit this file: every
// later version must compile it and pass it.
#include <shale/shale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static shale_error error;

static void expect(bool holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "program.c:%d: not so: %s (last error: %s)\n", line, condition,
                error.message);
        exit(EXIT_FAILURE);
    }
}
#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define SUCCEED(...) EXPECT((__VA_ARGS__) == SHALE_OK)

static const char HEADER[] = "float wave(float x) { return sin(x) * pow(x, 1.5); }\n";

static const char SOURCE[] =
    "#include \"wave.hlsli\"\n"
    "struct Settings { float bias; };\n"
    "[[vk::push_constant]] Settings settings;\n"
    "[[vk::constant_id(3)]] const uint SCALE = 1;\n"
    "RWStructuredBuffer<float> numbers : register(u2, space1);\n"
    "Texture2D picture : register(t0);\n"
    "SamplerState how : register(s1);\n"
    "[numthreads(4, 1, 1)] void cs(uint3 id : SV_DispatchThreadID) {\n"
    "    numbers[id.x] = wave(numbers[id.x] * SCALE) + settings.bias;\n"
    "}\n"
    "[numthreads(1, 1, 1)] void faulty() {\n"
    "    float root = sqrt(numbers[0]);\n"
    "    printf(\"root of %g\", numbers[0]);\n"
    "    numbers[1] = root;\n"
    "}\n"
    "struct Corner { float4 position : SV_Position; float2 uv : UV; };\n"
    "Corner vs(float3 at : POSITION) { Corner made = {float4(at, 1), at.xy}; return made; }\n"
    "float4 ps(Corner corner) : SV_Target { return picture.Sample(how, corner.uv); }\n";

static bool read_header(void *user, const char *path, const char **text, size_t *size) {
    *text = user;
    *size = strlen(user);
    return strstr(path, "wave.hlsli") != NULL;
}

static shale_module *compile(shale_device *device, const char *profile, const char *entry) {
    const char *arguments[] = {"-T", profile, "-E", entry, "-Zi"};
    shale_compile_desc source = {.path = "all.hlsl",
                                 .source = SOURCE,
                                 .arguments = arguments,
                                 .argument_count = 5,
                                 .read_source = read_header,
                                 .user = (void *)HEADER};
    shale_compilation *spirv;
    SUCCEED(shale_compile(&source, &spirv, &error));
    EXPECT(spirv->file_count == 2);
    shale_module_desc desc = {.label = entry, .code = spirv->words, .size = 4 * spirv->word_count};
    shale_module *module;
    SUCCEED(shale_module_create(device, &desc, &module, &error));
    shale_compilation_destroy(spirv);
    return module;
}

static shale_buffer *make_buffer(shale_device *device, const void *data, size_t size) {
    shale_buffer *buffer;
    SUCCEED(shale_buffer_create(device, &(shale_buffer_desc){.size = size, .data = data}, &buffer,
                                &error));
    return buffer;
}

static shale_image *make_image(shale_device *device, shale_image_desc desc) {
    shale_image *image;
    SUCCEED(shale_image_create(device, &desc, &image, &error));
    return image;
}

static shale_pipeline *make_pipeline(shale_device *device, const shale_pipeline_desc *desc) {
    shale_pipeline *pipeline;
    SUCCEED(shale_pipeline_create(device, desc, &pipeline, &error));
    return pipeline;
}

static void submit(shale_commands *commands) {
    SUCCEED(shale_commands_check(commands, &error));
    SUCCEED(shale_commands_submit(commands, &error));
    shale_commands_reset(commands);
}

// FNV-1a.
static uint32_t digest_of(const shale_region *region) {
    unsigned char bytes[1024];
    size_t size = shale_region_bytes(region);
    EXPECT(size > 0 && size <= sizeof bytes);
    SUCCEED(shale_image_read(region, bytes, size, &error));
    uint32_t digest = 2166136261u;
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ bytes[i]) * 16777619u;
    return digest;
}

static void ask_questions(const shale_device *device) {
    EXPECT(strtol(shale_version(), NULL, 10) >= 1 && shale_numerics_version() >= 1);
    const shale_device_info *info = shale_device_query(device);
    EXPECT(strcmp(info->backend, "cpu") == 0 && info->wave_size == 32);
    EXPECT(info->limits.image_size >= 16384 && shale_device_supports(device, "shaderFloat64"));
    EXPECT(shale_format_from_name("R8G8B8A8_UNORM") == SHALE_FORMAT_RGBA8);
    EXPECT(shale_format_from_channels(SHALE_CHANNEL_FLOAT, 16, 2) == SHALE_FORMAT_RG16F);
    EXPECT(shale_format_describe(SHALE_FORMAT_BC1)->bytes == 8);
    const char *spelling, *meaning;
    EXPECT(shale_compile_flag(0, &spelling, &meaning) && spelling[0] == '-');
}

static void reflect(const shale_module *module) {
    EXPECT(shale_module_reflect(module)->constants[0].id == 3);
    const shale_entry_point *entry = shale_module_entry_point(module, SHALE_STAGE_COMPUTE, "cs");
    EXPECT(entry->workgroup_size[0] == 4 && entry->resource_count == 2);
    bool pushed_first = entry->resources[0].kind == SHALE_RESOURCE_PUSH_CONSTANTS;
    const shale_resource *numbers = &entry->resources[pushed_first];
    EXPECT(strcmp(numbers->name, "numbers") == 0 && numbers->set == 1 && numbers->binding == 2);
    EXPECT(numbers->kind == SHALE_RESOURCE_STORAGE_BUFFER && numbers->written);
}

static void compute(shale_device *device, shale_commands *commands) {
    shale_module *module = compile(device, "cs_6_0", "cs");
    reflect(module);
    shale_pipeline *pipeline =
        make_pipeline(device, &(shale_pipeline_desc){.shaders[SHALE_STAGE_COMPUTE] = {
                                                         .module = module,
                                                         .constants = &(shale_specialization){3, 2},
                                                         .constant_count = 1}});
    shale_buffer *first = make_buffer(device, NULL, 16), *second = make_buffer(device, NULL, 16);
    EXPECT(shale_buffer_size(first) == 16);
    SUCCEED(shale_buffer_write(first, 0, (float[]){0.25f, 1, 50}, 12, &error));
    shale_binding binding = {.set = 1, .binding = 2, .buffer.buffer = second};
    shale_fill_buffer(commands, &(shale_buffer_range){.buffer = first, .offset = 12}, 0x40000000);
    shale_copy_buffer(commands, &(shale_buffer_range){.buffer = first}, &binding.buffer);
    shale_dispatch(commands, &(shale_dispatch_desc){.pipeline = pipeline,
                                                    .arguments = {&binding, 1, &(float){0.5f}, 4},
                                                    .groups = {1, 1, 1}});
    shale_module_destroy(module);
    shale_pipeline_destroy(pipeline);
    shale_buffer_destroy(first);
    submit(commands);
    float got[4];
    SUCCEED(shale_buffer_read(second, 0, got, sizeof got, &error));
    EXPECT(got[0] == 0x1.56c908p-1f && got[1] == 0x1.893368p+1f && got[2] == -0x1.f9dd9cp+8f &&
           got[3] == -0x1.637b9ep+2f);
}

static shale_image *make_texture(shale_device *device, shale_commands *commands) {
    static const uint32_t texels[] = {0xFF0000FF, 0xC000FF00, 0xFFFF0000, 0x80FFFFFF};
    shale_image_desc desc = {.format = SHALE_FORMAT_RGBA8, .size = {2, 2}};
    shale_region written = {.image = make_image(device, desc)};
    shale_region copied = {.image = make_image(device, desc)};
    shale_region uploaded = {.image = make_image(device, desc)};
    desc = (shale_image_desc){
        .format = SHALE_FORMAT_RGBA16F, .size = {8, 8}, .levels = SHALE_ALL_LEVELS};
    shale_image *texture = make_image(device, desc);
    EXPECT(shale_image_query(texture)->levels == 4);
    shale_buffer_range staging = {.buffer = make_buffer(device, NULL, sizeof texels)};
    SUCCEED(shale_image_write(&written, texels, sizeof texels, &error));
    shale_copy_image(commands, &written, &copied);
    shale_copy_image_to_buffer(commands, &copied, &staging);
    shale_copy_buffer_to_image(commands, &staging, &uploaded);
    shale_blit_image(commands, &(shale_blit_desc){.from = uploaded, .to.image = texture});
    shale_generate_mips(commands, texture);
    shale_image_destroy(written.image);
    return texture;
}

static void draw(shale_device *device, shale_commands *commands) {
    static const float corners[][3] = {
        {-0.9f, -0.8f, 0.2f}, {0.9f, -0.5f, 0.9f}, {-0.3f, 0.9f, 0.4f}};
    static const uint16_t indices[] = {2, 0, 1};
    const shale_blend_equation over = {SHALE_FACTOR_SRC_ALPHA, SHALE_FACTOR_ONE_MINUS_SRC_ALPHA,
                                       SHALE_BLEND_ADD};
    shale_pipeline_desc pipeline = {
        .shaders[SHALE_STAGE_VERTEX].module = compile(device, "vs_6_0", "vs"),
        .shaders[SHALE_STAGE_FRAGMENT].module = compile(device, "ps_6_0", "ps"),
        .state = {.input = {.attribute_count = 1, .attributes[0].format = SHALE_FORMAT_RGB32F},
                  .depth = {.test = true, .write = true},
                  .blend.targets[0] = {.enable = true,
                                       .color = over,
                                       .disabled_channels = SHALE_MASK_A}},
    };
    shale_binding bindings[] = {{.binding = 0, .view.image = make_texture(device, commands)},
                                {.binding = 1, .sampler.address[0] = SHALE_ADDRESS_MIRROR}};
    shale_image_desc desc = {.format = SHALE_FORMAT_RGBA8, .size = {16, 16}};
    shale_region result = {.image = make_image(device, desc)};
    desc.samples = 4;
    shale_region color = {.image = make_image(device, desc)};
    desc.format = SHALE_FORMAT_D24S8;
    shale_clear_image(commands, &color, &(shale_color){.f32 = {0.1f, 0.1f, 0.2f, 1}});
    shale_begin_pass(commands, &(shale_pass_desc){.colors[0].view.image = color.image,
                                                  .depth = {.view.image = make_image(device, desc),
                                                            .clear_depth = true,
                                                            .depth = 0.7f}});
    shale_draw(commands,
               &(shale_draw_desc){
                   .pipeline = make_pipeline(device, &pipeline),
                   .arguments = {.bindings = bindings, .binding_count = 2},
                   .vertex_buffers[0].buffer = make_buffer(device, corners, sizeof corners),
                   .index_buffer.buffer = make_buffer(device, indices, sizeof indices),
                   .index_type = SHALE_INDEX_UINT16,
                   .count = 3,
               });
    shale_end_pass(commands);
    shale_resolve_image(commands, &color, &result);
    submit(commands);
    EXPECT(digest_of(&result) == 0x989DED48);
}

static void make_mistakes(shale_device *device, shale_commands *commands) {
    shale_image *image;
    shale_image_desc no_size = {.label = "empty", .format = SHALE_FORMAT_R8};
    EXPECT(shale_image_create(device, &no_size, &image, &error) == SHALE_INVALID && !image);
    EXPECT(strstr(error.message, "empty") != NULL);
    shale_end_pass(commands);
    EXPECT(shale_commands_submit(commands, NULL) == SHALE_INVALID);
    shale_commands_reset(commands);
    shale_commands_cancel(commands);
    EXPECT(shale_commands_submit(commands, NULL) == SHALE_CANCELLED);

    const char *arguments[] = {"-T", "ps_6_0"};
    shale_compile_desc source = {.path = "bad.hlsl",
                                 .source = "\nfloat x = y;",
                                 .arguments = arguments,
                                 .argument_count = 2};
    shale_compilation *failed;
    EXPECT(shale_compile(&source, &failed, &error) == SHALE_INVALID && !failed->words);
    EXPECT(strstr(failed->diagnostics, "bad.hlsl:2:11: error: ") != NULL);
    shale_compilation_destroy(failed);
}

static void count_print(void *user, const shale_invocation *printer, const char *text) {
    *(int *)user += printer->frame == 7 && strcmp(text, "root of -4") == 0;
}

static bool assigns(const shale_trace *trace, const char *name) {
    for (uint32_t i = 0; i < trace->step_count; i++)
        if (trace->steps[i].kind == SHALE_STEP_ASSIGN && strcmp(trace->steps[i].name, name) == 0)
            return true;
    return false;
}

static void debug(bool traces) {
    int prints = 0;
    shale_debug_desc watching = {.check = true,
                                 .focus = SHALE_FOCUS_INVOCATION,
                                 .trace = traces,
                                 .print = count_print,
                                 .user = &prints};
    shale_device *device;
    shale_commands *commands;
    SUCCEED(shale_device_create(&(shale_device_desc){.debug = &watching}, &device, &error));
    SUCCEED(shale_commands_create(device, &commands, &error));
    shale_pipeline_desc faulty = {.shaders[SHALE_STAGE_COMPUTE].module =
                                      compile(device, "cs_6_0", "faulty")};
    shale_binding binding = {
        .set = 1, .binding = 2, .buffer.buffer = make_buffer(device, (float[]){-4, 0}, 8)};
    shale_debug_begin_frame(device, 7);
    shale_dispatch(commands,
                   &(shale_dispatch_desc){.pipeline = make_pipeline(device, &faulty),
                                          .arguments = {.bindings = &binding, .binding_count = 1},
                                          .groups = {1, 1, 1}});
    submit(commands);
    size_t count;
    const shale_finding *found = shale_debug_findings(device, &count);
    EXPECT(prints == !traces && count == 1 && found->place.line == 12);
    EXPECT(strcmp(shale_check_name(found->check), "domain") == 0);
    EXPECT(strcmp(shale_value_format(&found->operands[0], false).text, "-4") == 0);
    const shale_trace *trace = shale_debug_traces(device, &count);
    EXPECT(!traces || (count == 1 && assigns(trace, "root")));
    shale_device_destroy(device);
}

int main(void) {
    shale_device *device;
    shale_commands *commands;
    SUCCEED(shale_device_create(NULL, &device, &error));
    SUCCEED(shale_commands_create(device, &commands, &error));
    ask_questions(device);
    compute(device, commands);
    draw(device, commands);
    make_mistakes(device, commands);
    shale_commands_destroy(commands);
    shale_device_destroy(device);
    debug(false);
    debug(true);
    return EXIT_SUCCESS;
}
