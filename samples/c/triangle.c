// Draws a triangle and saves it as a PPM:  cc triangle.c $(pkg-config --cflags --libs shale)
#include <shale/shale.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256 };

static const char hlsl[] =
    "static const float2 corners[] = {{0, -0.8}, {-0.8, 0.8}, {0.8, 0.8}};\n"
    "struct varyings { float4 position : SV_Position; float3 color : COLOR; };\n"
    "varyings vs(uint i : SV_VertexID) {\n"
    "    varyings result = {float4(corners[i], 0, 1), float3(i == 0, i == 1, i == 2)};\n"
    "    return result;\n"
    "}\n"
    "float4 ps(varyings input) : SV_Target { return float4(input.color, 1); }\n";

static shale_error error;

static void check(shale_status status) {
    if (status != SHALE_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static shale_shader compile(shale_device *device, const char *profile, const char *entry) {
    const char *flags[] = {"-T", profile, "-E", entry};
    shale_compilation *spirv;
    shale_compile_desc source = {.source = hlsl, .arguments = flags, .argument_count = 4};
    check(shale_compile(&source, &spirv, &error));
    shale_module_desc desc = {.code = spirv->words, .size = spirv->word_count * sizeof(uint32_t)};
    shale_shader shader = {0};
    check(shale_module_create(device, &desc, &shader.module, &error));
    shale_compilation_destroy(spirv);
    return shader;
}

int main(void) {
    shale_device *device;
    check(shale_device_create(NULL, &device, &error));

    shale_pipeline *pipeline;
    shale_pipeline_desc stages = {
        .shaders[SHALE_STAGE_VERTEX] = compile(device, "vs_6_0", "vs"),
        .shaders[SHALE_STAGE_FRAGMENT] = compile(device, "ps_6_0", "ps"),
    };
    check(shale_pipeline_create(device, &stages, &pipeline, &error));

    // shale draws straight into this array.
    static uint32_t pixels[SIDE * SIDE];
    shale_image *target;
    shale_image_desc image = {.format = SHALE_FORMAT_RGBA8, .size = {SIDE, SIDE}, .memory = pixels};
    check(shale_image_create(device, &image, &target, &error));

    shale_commands *commands;
    check(shale_commands_create(device, &commands, &error));
    shale_pass_desc pass = {.colors[0] = {.view.image = target, .clear = true}};
    shale_begin_pass(commands, &pass);
    shale_draw(commands, &(shale_draw_desc){.pipeline = pipeline, .count = 3});
    shale_end_pass(commands);
    check(shale_commands_submit(commands, &error));
    shale_device_destroy(device);

    FILE *file = fopen("triangle.ppm", "wb");
    if (!file) {
        perror("triangle.ppm");
        return EXIT_FAILURE;
    }
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        fwrite(&pixels[i], 1, 3, file);
    printf("The middle of triangle.ppm is 0x%08x\n", pixels[SIDE * SIDE / 2 + SIDE / 2]);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
