// A pass resolves its tiles as it closes them. A resolve on its own reads the samples that were
// stored, and the two must agree.
#include "canvas.h"

static const char VERTEX_SHADER[] =
    "float4 main(uint id : SV_VertexID) : SV_Position {"
    "  const float2 corners[] = {-0.9, -0.8, 0.7, -1.1, 0.1, 0.9, 1.2, 0.3, -0.6, 0.7, 0.5, -0.5};"
    "  return float4(corners[id], 0, 1); }";

static const char PIXEL_SHADER[] =
    "float4 main(float4 p : SV_Position) : SV_Target {"
    "  return frac(p.x * float4(0.13, 0.29, 0.41, 0.07) + p.y * 0.37) + 0.1; }";

static shale_pipeline *pipeline_of(rig *bench, const char *vertex, const char *pixel) {
    shale_pipeline_desc desc = {0};
    desc.shaders[SHALE_STAGE_VERTEX] =
        rig_shader(bench, SHALE_STAGE_VERTEX, (shader_text){vertex, .skip_validation = true});
    desc.shaders[SHALE_STAGE_FRAGMENT] =
        rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){pixel, .skip_validation = true});
    return rig_pipeline(bench, &desc);
}

Test(resolves, in_a_pass_are_those_of_the_stored_samples) {
    static const shale_image_desc targets[] = {
        {.format = SHALE_FORMAT_BGRA8_SRGB, .size = {90, 70}, .samples = 4},
        {.format = SHALE_FORMAT_RGBA16F, .size = {91, 69}, .samples = 2},
        {.format = SHALE_FORMAT_RG11B10F, .size = {64, 64}, .samples = 8},
        {.format = SHALE_FORMAT_R8, .size = {133, 40}, .samples = 4},
        {.format = SHALE_FORMAT_R5G6B5, .size = {50, 50}, .samples = 4},
        // So large that it is stored past the caches, in rows that start anywhere in their lines.
        {.format = SHALE_FORMAT_RGBA8, .size = {501, 450}, .samples = 16}};
    rig *bench = rig_open(&(shale_device_desc){.poison = true});
    const shale_draw_desc draw = {pipeline_of(bench, VERTEX_SHADER, PIXEL_SHADER), .count = 6};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        shale_image_desc single = targets[i];
        single.samples = 1;
        shale_image *samples = rig_image(bench, &targets[i], NULL);
        const shale_region in_pass = {rig_image(bench, &single, NULL)},
                           after = {rig_image(bench, &single, NULL)};
        shale_begin_pass(
            bench->commands,
            &(shale_pass_desc){
                .colors = {{{samples}, true, {{0.3f, 0.6f, 0.1f, 0.9f}}, {in_pass.image}}}});
        shale_draw(bench->commands, &draw);
        shale_end_pass(bench->commands);
        shale_resolve_image(bench->commands, &(shale_region){samples}, &after);
        rig_submit(bench);
        const shale_format_info *format = shale_format_describe(single.format);
        const uint8_t *got = rig_read_region(bench, &in_pass);
        const size_t middle = (single.size[1] / 2 * single.size[0] + single.size[0] / 2);
        cr_expect_arr_eq(got, rig_read_region(bench, &after), shale_region_bytes(&after), "%s",
                         format->name);
        cr_expect_arr_neq(got, got + middle * format->bytes, format->bytes, "%s has no triangle",
                          format->name);
    }
    rig_close(bench);
}

// Each pixel reads one that is in another tile, which must not have been resolved yet.
Test(resolves, into_an_image_that_the_pass_reads_come_after_the_reads) {
    enum { WIDTH = 256, HEIGHT = 8 };
    static const char vertex_shader[] =
        "float4 main(uint id : SV_VertexID) : SV_Position {"
        "  return float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1); }";
    static const char pixel_shader[] = "Texture2D<float> before;"
                                       "float4 main(float4 p : SV_Position) : SV_Target {"
                                       "  return before[uint2(256 - p.x, p.y)]; }";
    uint8_t texels[HEIGHT][WIDTH], mirrored[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            texels[y][x] = mirrored[y][WIDTH - 1 - x] = (uint8_t)(x + y);
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {.format = SHALE_FORMAT_R8, .size = {WIDTH, HEIGHT}};
    const shale_view means = {rig_image(bench, &desc, texels)};
    desc.samples = 4;
    shale_begin_pass(
        bench->commands,
        &(shale_pass_desc){.colors = {{{rig_image(bench, &desc, NULL)}, true, .resolve = means}}});
    shale_draw(bench->commands, &(shale_draw_desc){pipeline_of(bench, vertex_shader, pixel_shader),
                                                   {&(shale_binding){.view = means}, 1},
                                                   .count = 3});
    shale_end_pass(bench->commands);
    rig_submit(bench);
    cr_expect_arr_eq(rig_read_region(bench, &(shale_region){means.image}), mirrored,
                     sizeof mirrored);
    rig_close(bench);
}
