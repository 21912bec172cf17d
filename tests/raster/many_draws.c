// Tiles set up the primitives of neighbouring draws together. Each must still be shaded with its
// own draw's resources, within its own scissor and range of depths, and in order.
#include "support/support.h"

enum { WIDTH = 40, DRAWS = 150 };

// Covers the pixels from `left` on.
static const char HLSL[] =
    "struct Draw { float left, value; }; [[vk::push_constant]] Draw draw;\n"
    "float4 vs(uint i : SV_VertexID) : SV_Position {\n"
    "    return float4(draw.left / 20 - 1 + 9 * (i == 1), 9 * (i == 2) - 1.0, 0, 1);\n"
    "}\n"
    "float ps(float4 at : SV_Position) : SV_Target { return draw.value + at.z; }\n";

static void check_draws(const shale_device_desc *device, bool blends) {
    rig *bench = rig_open(device);
    shale_pipeline_desc desc = {
        .shaders[SHALE_STAGE_VERTEX] =
            rig_shader(bench, SHALE_STAGE_VERTEX, (shader_text){HLSL, .entry = "vs"}),
        .shaders[SHALE_STAGE_FRAGMENT] =
            rig_shader(bench, SHALE_STAGE_FRAGMENT, (shader_text){HLSL, .entry = "ps"}),
        .state.blend.targets[0] = {blends,
                                   {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE, SHALE_BLEND_SUBTRACT}},
    };
    shale_pipeline *pipeline = rig_pipeline(bench, &desc);
    shale_image *target = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_R32F, .size = {WIDTH, 1}}, NULL);
    float wanted[WIDTH] = {0};
    shale_begin_pass(bench->commands, &(shale_pass_desc){.colors[0].view = {target}});
    for (int i = 0; i < DRAWS; i++) {
        int left = i * 7 % WIDTH, right = WIDTH - i / 16 * 3;
        float pushed[] = {(float)left, (float)(i * i)}, depth = (float)(i % 4) / 4;
        shale_draw(bench->commands, &(shale_draw_desc){pipeline,
                                                       {.push_constants = pushed, sizeof pushed},
                                                       .count = 3,
                                                       .viewports = {{0, 0, WIDTH, 1, depth, 1}},
                                                       .scissors = {{true, 0, 0, right, 1}}});
        for (int x = left; x < right; x++)
            wanted[x] = pushed[1] + depth - (blends ? wanted[x] : 0);
    }
    shale_end_pass(bench->commands);
    rig_submit(bench);
    const float *got = rig_read_image(bench, target);
    for (int x = 0; x < WIDTH; x++)
        cr_expect_eq(got[x], wanted[x], "pixel %d is %g, not %g", x, got[x], wanted[x]);
    rig_close(bench);
}

Test(many_draws, keep_their_own_resources_and_order) {
    shale_device_desc device;
    for (size_t i = 0; device_variant(i, &device); i++) {
        check_draws(&device, false);
        check_draws(&device, true);
    }
}
