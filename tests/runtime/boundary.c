// What every call does with NULL, and with fields that only a later version knows.
#include "expect.h"

Test(boundary, null_is_refused_or_ignored) {
    shale_error error;
    expect_refusal(shale_buffer_create(NULL, NULL, NULL, &error), &error, "shale_buffer_create");
    expect_refusal(shale_commands_submit(NULL, &error), &error, "shale_commands_submit");
    expect_refusal(shale_compile(NULL, NULL, &error), &error, "shale_compile");
    shale_compilation *compiled;
    shale_compile_desc gap = {.source = "", .arguments = (const char *[]){"-T", NULL}, 2};
    expect_refusal(shale_compile(&gap, &compiled, &error), &error, "shale_compile");
    cr_expect_null(compiled);
    shale_draw(NULL, NULL);
    shale_device_destroy(NULL);
    shale_buffer_destroy(NULL);
    shale_image_destroy(NULL);
    shale_module_destroy(NULL);
    shale_pipeline_destroy(NULL);
    shale_commands_destroy(NULL);
    shale_compilation_destroy(NULL);
}

static bool read_endless_file(void *user, const char *path, const char **text, size_t *size) {
    (void)user, (void)path;
    *text = "";
    *size = SIZE_MAX;
    return true;
}

Test(boundary, a_source_size_of_minus_one_is_refused) {
    const char *flags[] = {"-Tcs_6_0"};
    const shale_compile_desc cases[] = {{"a.hlsl", "", SIZE_MAX, flags, 1},
                                        {"a.hlsl", NULL, 0, flags, 1, read_endless_file}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_error error;
        shale_compilation *compiled;
        expect_refusal(shale_compile(&cases[i], &compiled, &error), &error, "bytes in 'a.hlsl'");
        shale_compilation_destroy(compiled);
    }
}

#define EXPECT_NO_OBJECT(kind, ...)                                                   \
    do {                                                                              \
        shale_##kind *made = (void *)&made;                                           \
        cr_expect_eq(shale_##kind##_create(__VA_ARGS__, &made, NULL), SHALE_INVALID); \
        cr_expect_null(made);                                                         \
    } while (0)

Test(boundary, a_refused_creation_gives_null) {
    EXPECT_NO_OBJECT(buffer, NULL, NULL);
    EXPECT_NO_OBJECT(image, NULL, NULL);
    EXPECT_NO_OBJECT(module, NULL, NULL);
    EXPECT_NO_OBJECT(pipeline, NULL, NULL);
    EXPECT_NO_OBJECT(commands, NULL);
}

// Every struct that a caller fills in, as one small frame uses them.
typedef struct descriptors {
    shale_debug_desc debug;
    shale_device_desc device;
    shale_compile_desc compile;
    shale_module_desc module;
    shale_buffer_desc buffer;
    shale_image_desc image;
    shale_pipeline_desc pipeline;
    shale_binding binding;
    shale_dispatch_desc dispatch;
    shale_pass_desc pass;
    shale_draw_desc draw;
    shale_blit_desc blit;
} descriptors;

static const char source[] = "[[vk::combinedImageSampler]] [[vk::binding(0)]] Texture2D picture;\n"
                             "[[vk::combinedImageSampler]] [[vk::binding(0)]] SamplerState how;\n"
                             "float4 main(float2 at : AT) : SV_Position {\n"
                             "    return picture.SampleLevel(how, at, 0);\n"
                             "}\n";

static shale_status create_pipeline(shale_device *device, descriptors *all) {
    shale_compilation *spirv;
    shale_status status = shale_compile(&all->compile, &spirv, NULL);
    if (status == SHALE_OK) {
        all->module.code = spirv->words;
        all->module.size = spirv->word_count * sizeof *spirv->words;
        status = shale_module_create(device, &all->module, &all->pipeline.shaders[0].module, NULL);
    }
    shale_compilation_destroy(spirv);
    return status ? status
                  : shale_pipeline_create(device, &all->pipeline, &all->draw.pipeline, NULL);
}

static shale_status run_frame(shale_device *device, descriptors *all) {
    shale_commands *commands;
    shale_status status = create_pipeline(device, all);
    if (status == SHALE_OK)
        status = shale_buffer_create(device, &all->buffer, &all->draw.vertex_buffers->buffer, NULL);
    if (status == SHALE_OK)
        status = shale_image_create(device, &all->image, &all->blit.from.image, NULL);
    if (status == SHALE_OK)
        status = shale_image_create(device, &all->image, &all->blit.to.image, NULL);
    if (status == SHALE_OK)
        status = shale_commands_create(device, &commands, NULL);
    if (status != SHALE_OK)
        return status;
    all->binding.view.image = all->blit.from.image;
    all->pass.colors[0].view.image = all->blit.to.image;
    shale_blit_image(commands, &all->blit);
    shale_begin_pass(commands, &all->pass);
    shale_draw(commands, &all->draw);
    shale_end_pass(commands);
    if (all->dispatch.reserved[0])
        shale_dispatch(commands, &all->dispatch);
    return shale_commands_submit(commands, NULL);
}

// Sets the word at `offset`, unless that is negative.
static shale_status run_with_word_set(ptrdiff_t offset) {
    descriptors all = {
        .device.debug = &all.debug,
        .compile = {.source = source, .arguments = (const char *[]){"-Tvs_6_0"}, 1},
        .buffer.size = 24,
        .image = {.format = SHALE_FORMAT_RGBA8, .size = {4, 4}},
        .pipeline.state.input = {.attribute_count = 1, .attributes[0].format = SHALE_FORMAT_RG32F},
        .draw = {.arguments = {&all.binding, 1}, .count = 3},
    };
    if (offset >= 0)
        *(uint64_t *)((char *)&all + offset) = 1;
    shale_device *device;
    shale_status status = shale_device_create(&all.device, &device, NULL);
    if (status == SHALE_OK)
        status = run_frame(device, &all);
    shale_device_destroy(device);
    return status;
}

#define RESERVED_IN(part) \
    { #part, offsetof(descriptors, part.reserved) }

Test(boundary, a_reserved_field_that_is_set_is_unsupported) {
    static const struct {
        const char *name;
        ptrdiff_t offset;
    } cases[] = {
        RESERVED_IN(debug),
        RESERVED_IN(device),
        RESERVED_IN(compile),
        RESERVED_IN(module),
        RESERVED_IN(buffer),
        RESERVED_IN(image),
        RESERVED_IN(pipeline),
        RESERVED_IN(pipeline.shaders[0]),
        RESERVED_IN(pipeline.state),
        RESERVED_IN(pipeline.state.input.attributes[0]),
        RESERVED_IN(binding),
        RESERVED_IN(binding.view),
        RESERVED_IN(binding.sampler),
        RESERVED_IN(dispatch),
        RESERVED_IN(pass),
        RESERVED_IN(pass.colors[7]),
        RESERVED_IN(pass.colors[0].view),
        RESERVED_IN(pass.depth),
        RESERVED_IN(draw),
        RESERVED_IN(blit),
    };
    cr_assert_eq(run_with_word_set(-1), SHALE_OK);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_eq(run_with_word_set(cases[i].offset), SHALE_UNSUPPORTED, "%s", cases[i].name);
}
