// What the pixel shader is given, and what becomes of its outputs.
#include "canvas.h"

static const float COVERING[][4] = {AT(0, 0), AT(16, 0), AT(0, 16)};

#define EVERY_ROW(row) row " " row " " row " " row " " row " " row " " row " " row

Test(fragments, position_w_is_the_clip_w_by_direct3d_rules) {
    static const float scaled[][4] = {{-4, -4, 0, 4}, {12, -4, 0, 4}, {-4, 12, 0, 4}};
    expect_picture(
        "w is 4", EVERY_ROW("44444444"),
        (draw_job){.fragment = {"float main(float4 p : SV_Position) : SV_Target { return p.w; }",
                                .flags = "-fvk-use-dx-position-w"},
                   .vertices = BUFFER_OF(scaled)});
}

Test(fragments, derivatives_outlive_a_discard) {
    expect_picture("even columns are helpers", EVERY_ROW(".3.3.3.3"),
                   (draw_job){.fragment.hlsl =
                                  "float main(float4 p : SV_Position) : SV_Target {"
                                  "  if (uint(p.x) % 2 == 0) discard; return ddx(3 * p.x); }"});
}

Test(fragments, inout_parameters_pass_through) {
    expect_picture("an empty vertex shader", EVERY_ROW("11111111"),
                   (draw_job){.vertex.hlsl = "void main(inout float4 p : SV_Position) {}",
                              .vertices = BUFFER_OF(COVERING)});
}

Test(fragments, inputs_that_nothing_wrote_are_zero) {
    expect_picture(
        "a location and built-ins", EVERY_ROW("55555555"),
        (draw_job){.fragment =
                       GLSL("layout(location = 3) in vec2 v; layout(location = 0) out float red;"
                            "void main() { red = 5 + v.y + gl_Layer + gl_ViewportIndex + "
                            "gl_ClipDistance[1]; }")});
}

Test(fragments, primitive_ids_start_again_with_each_instance) {
    static const float points[][4] = {AT(0.5f, 0.5f), AT(1.5f, 0.5f), AT(2.5f, 0.5f)};
    expect_picture(
        "twice 1 + the id",
        "246..... ........ ........ ........ ........ ........ ........ ........",
        (draw_job){
            .fragment = GLSL(
                "layout(location = 0) out float red; void main() { red = 1 + gl_PrimitiveID; }"),
            .vertices = BUFFER_OF(points),
            .draw.instances = 2,
            .state.input.topology = SHALE_TOPOLOGY_POINT_LIST});
}

Test(fragments, sample_masks_and_per_sample_inputs) {
    static const float left[][4] = {AT(-20, -30), AT(2.5f, -30), AT(2.5f, 40)};
    static const struct {
        const char *why, *body, *want; // the picture is the mean of four samples
    } cases[] = {
        {"samples 0 and 2 are in the left half", "red = gl_SampleMaskIn[0] == 5 ? 8 : 1;",
         EVERY_ROW("114.....")},
        {"the output mask", "red = 4; gl_SampleMask[0] = 11;", EVERY_ROW("331.....")},
        {"ids", "red = 2 * gl_SampleID;", EVERY_ROW("331.....")},
        {"one sample at a time", "red = gl_SampleMaskIn[0] == 1 << gl_SampleID ? 2 : 0;",
         EVERY_ROW("221.....")},
        {"positions", "red = 16 * gl_SamplePosition.x;", EVERY_ROW("882.....")},
        {"FragCoord is at the sample", "red = fract(gl_FragCoord.xy) == gl_SamplePosition ? 2 : 0;",
         EVERY_ROW("221.....")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "#version 460\nlayout(location = 0) out float red; void main() { %s }",
                 cases[i].body);
        expect_picture(
            cases[i].why, cases[i].want,
            (draw_job){.fragment.glsl = text, .vertices = BUFFER_OF(left), .samples = 4});
    }
}

Test(fragments, interpolation_where_the_shader_chooses) {
    expect_picture(
        "x at an offset and at sample 1", EVERY_ROW("77777777"),
        (draw_job){GLSL("layout(location = 0) in vec4 p; layout(location = 0) out float x;"
                        "void main() { gl_Position = p; x = 4 * p.x + 4; }"),
                   .fragment =
                       GLSL("layout(location = 0) in float x; layout(location = 0) out float red;"
                            "void main() { red = 4 * (interpolateAtOffset(x, vec2(0.25, 0)) - x) +"
                            "  16 * (interpolateAtSample(x, 1) - interpolateAtCentroid(x)); }"),
                   .vertices = BUFFER_OF(COVERING), .samples = 4});
}

Test(fragments, dual_source_blending) {
    static const struct {
        shale_blend_factor factor;
        float want[4];
    } cases[] = {
        {SHALE_FACTOR_SRC1_COLOR, {2, 4, 6, 1}},
        {SHALE_FACTOR_ONE_MINUS_SRC1_COLOR, {6, 4, 2, 7}},
        {SHALE_FACTOR_SRC1_ALPHA, {1, 1, 1, 1}},
        {SHALE_FACTOR_ONE_MINUS_SRC1_ALPHA, {7, 7, 7, 7}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        float got[4];
        shale_blend_equation equation = {SHALE_FACTOR_ZERO, cases[i].factor};
        run_draw(&(draw_job){
            .fragment =
                GLSL("layout(location = 0) out vec4 a; layout(location = 0, index = 1) out vec4 b;"
                     "void main() { a = vec4(1); b = vec4(0.25, 0.5, 0.75, 0.125); }"),
            .state.blend.targets[0] = {true, equation, equation},
            .size = {1, 1},
            .clear.f32 = {8, 8, 8, 8},
            .pixels = BUFFER_OF(got)});
        cr_expect_arr_eq(got, cases[i].want, sizeof got, "factor %d: %g %g %g %g", cases[i].factor,
                         got[0], got[1], got[2], got[3]);
    }
}

// `s` is the source, which differs by pixel, and `d` what the target is cleared to.
static void draw_formula(draw_job job, const char *formula) {
    char text[256];
    snprintf(text, sizeof text,
             "float4 main(float4 p : SV_Position) : SV_Target {"
             "  float4 s = frac(p.x * float4(0.13, 0.29, 0.41, 0.07) + p.y * 0.37);"
             "  float4 d = float4(1, 1, 0, 1); return %s; }",
             formula);
    job.fragment = (shader_text){text, .skip_validation = true};
    job.clear = (shale_color){.f32 = {1, 1, 0, 1}};
    run_draw(&job);
}

Test(fragments, blending_into_any_format_writes_what_its_formula_would) {
    enum { WIDTH = 19, HEIGHT = 11 };
    static const shale_format formats[] = {
        SHALE_FORMAT_BGRA8,   SHALE_FORMAT_RGBA8_SRGB, SHALE_FORMAT_BGRA8_SRGB, SHALE_FORMAT_R8,
        SHALE_FORMAT_R5G6B5,  SHALE_FORMAT_RGB10A2,    SHALE_FORMAT_RGBA16,     SHALE_FORMAT_RG16F,
        SHALE_FORMAT_RGBA16F, SHALE_FORMAT_RG11B10F,   SHALE_FORMAT_RGB9E5,     SHALE_FORMAT_RG32F};
    static const struct {
        shale_blend_equation color, alpha;
        const char *formula;
    } cases[] = {
        {{SHALE_FACTOR_SRC_ALPHA, SHALE_FACTOR_ONE_MINUS_SRC_COLOR},
         {SHALE_FACTOR_DST_ALPHA},
         "float4(s.rgb * s.a + d.rgb * (1 - s.rgb), s.a * d.a)"},
        {{SHALE_FACTOR_DST_COLOR, SHALE_FACTOR_DST_ALPHA, SHALE_BLEND_REVERSE_SUBTRACT},
         {.op = SHALE_BLEND_MIN},
         "float4(d.rgb * d.a - s.rgb * d.rgb, min(s.a, d.a))"},
        {{SHALE_FACTOR_DST_COLOR}, {SHALE_FACTOR_ZERO, SHALE_FACTOR_SRC_ALPHA}, "s * d"},
    };
    for (size_t i = 0; i < COUNT_OF(formats) * COUNT_OF(cases); i++) {
        const shale_format_info *format = shale_format_describe(formats[i / COUNT_OF(cases)]);
        const size_t bytes = WIDTH * HEIGHT * format->bytes, which = i % COUNT_OF(cases);
        uint8_t got[WIDTH * HEIGHT * 8], want[sizeof got];
        draw_job job = {.size = {WIDTH, HEIGHT}, .format = format->format, .pixels = {want, bytes}};
        draw_formula(job, cases[which].formula);
        job.pixels.data = got;
        job.state.blend.targets[0] =
            (shale_target_blend){true, cases[which].color, cases[which].alpha};
        draw_formula(job, "s");
        cr_expect_arr_eq(got, want, bytes, "%s: %s", format->name, cases[which].formula);
    }
}

// Reading w makes the inputs go the long way.
Test(fragments, an_upright_triangle_has_the_inputs_of_any_other) {
    static const float corners[2][3][4] = {{AT(-3, -5), AT(30, -5), AT(-3, 41)},
                                           {AT(-3, -5), AT(-3, 41), AT(30, -5)}};
    static const char *const shaders[] = {
        "float4 main(float2 uv : UV) : SV_Target { return uv.xyxy; }",
        "float4 main(float2 uv : UV, float4 p : SV_Position) : SV_Target { return uv.xyxy * p.w; "
        "}"};
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        float got[COUNT_OF(shaders)][8 * 8][4];
        for (size_t way = 0; way < COUNT_OF(shaders); way++)
            run_draw(&(draw_job){
                {"void main(inout float4 p : SV_Position, out float2 uv : UV) { uv = p.xy * 0.7; }",
                 .skip_validation = true},
                .fragment = {shaders[way], .skip_validation = true},
                .vertices = BUFFER_OF(corners[i]),
                .size = {8, 8},
                .pixels = BUFFER_OF(got[way])});
        cr_expect_arr_eq(got[0], got[1], sizeof *got, "order %zu", i);
        cr_expect_float_eq(got[0][7][0], 0.875f * 0.7f, 1e-6);
        cr_expect_float_eq(got[0][7][1], -0.875f * 0.7f, 1e-6);
    }
}

Test(fragments, texels_of_every_size_are_written_in_place) {
    enum { WIDTH = 19, HEIGHT = 11 };
    static const shale_format formats[] = {SHALE_FORMAT_R8U,    SHALE_FORMAT_RG8U,
                                           SHALE_FORMAT_RGBA8U, SHALE_FORMAT_RGBA16U,
                                           SHALE_FORMAT_RG32U,  SHALE_FORMAT_RGBA32U};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const shale_format_info *format = shale_format_describe(formats[i]);
        uint8_t got[WIDTH * HEIGHT * 16];
        run_draw(&(draw_job){
            .fragment = {"uint4 main(float4 p : SV_Position) : SV_Target {"
                         "  return uint(p.x) + 19 * uint(p.y) + uint4(0, 1, 2, 3); }",
                         .skip_validation = true},
            .state.blend.targets[0] = {.enable = true, .disabled_channels = SHALE_MASK_B},
            .size = {WIDTH, HEIGHT},
            .format = formats[i],
            .clear.u32 = {0, 0, 77},
            .pixels = {got, WIDTH * HEIGHT * format->bytes}});
        size_t wrong = 0;
        for (uint32_t texel = 0; texel < WIDTH * HEIGHT; texel++)
            for (uint32_t c = 0; c < format->channel_count; c++)
                wrong += got[texel * format->bytes + format->channels[c].offset / 8] !=
                         (c == 2 ? 77 : texel + c);
        cr_expect_eq(wrong, 0, "%s: %zu channels are wrong", format->name, wrong);
    }
}

Test(fragments, stores_see_the_depth_test_only_if_it_is_early) {
    static const float twice[][4] = {AT(0, 0), AT(16, 0), AT(0, 16),
                                     AT(0, 0), AT(16, 0), AT(0, 16)};
    static const struct {
        const char *why, *layout;
        uint32_t invocations;
        float depth;
    } cases[] = {
        {"late tests, which a discard escapes", "", 128, 1},
        {"early tests, which it does not undo", "layout(early_fragment_tests) in;", 64, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        uint32_t count = 0;
        float depths[64];
        snprintf(text, sizeof text,
                 "#version 460\n%s layout(binding = 0) buffer B { uint count; };"
                 "void main() { atomicAdd(count, 1); discard; }",
                 cases[i].layout);
        picture_of((draw_job){.fragment.glsl = text,
                              .buffers = {BUFFER_OF(count)},
                              .vertices = BUFFER_OF(twice),
                              .state.depth = {true, true},
                              .depth_format = SHALE_FORMAT_D32F,
                              .depths = BUFFER_OF(depths)});
        cr_expect_eq(count, cases[i].invocations, "%s: %u invocations", cases[i].why, count);
        cr_expect_eq(depths[27], cases[i].depth, "%s: depth %g", cases[i].why, depths[27]);
    }
}

Test(fragments, depth_is_clamped_unless_unrestricted) {
    for (int unrestricted = 0; unrestricted < 2; unrestricted++) {
        float depths[2];
        run_draw(&(draw_job){
            .fragment = GLSL("void main() { gl_FragDepth = gl_FragCoord.x < 1 ? -2 : 3; }"),
            .state.depth = {true, true, SHALE_COMPARE_ALWAYS, .unrestricted = unrestricted},
            .size = {2, 1},
            .depth_format = SHALE_FORMAT_D32F,
            .depths = BUFFER_OF(depths)});
        cr_expect(depths[0] == (unrestricted ? -2 : 0) && depths[1] == (unrestricted ? 3 : 1),
                  "%g and %g", depths[0], depths[1]);
    }
}

// The triangle is at depth 0.5, where a unit of bias is 2^-24.
Test(fragments, unrestricted_depth_that_is_interpolated) {
    static const struct {
        float bias, depth;
    } cases[] = {{-0x1p25f, -1.5f},
                 {0x1p25f, 2.5f},
                 {-__builtin_inff(), -__builtin_inff()},
                 {__builtin_nanf(""), 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        float depths[64];
        run_draw(
            &(draw_job){.vertex = GLSL("void main() {"
                                       "    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, "
                                       "gl_VertexIndex == 2 ? 3 : -1, 0.5, 1); }"),
                        .fragment = GLSL("void main() {}"),
                        .state.raster.depth_bias.constant = cases[i].bias,
                        .state.depth = {true, true, SHALE_COMPARE_ALWAYS, .unrestricted = true},
                        .size = {8, 8},
                        .depth_format = SHALE_FORMAT_D32F,
                        .depths = BUFFER_OF(depths)});
        cr_expect_eq(depths[27], cases[i].depth, "a bias of %g gives %g", cases[i].bias,
                     depths[27]);
    }
}

// Two primitives over a target of several tiles.
Test(fragments, effects_go_by_primitive_and_then_by_block_along_each_row) {
    enum { WIDTH = 136, HEIGHT = 72 };
    static float tickets[HEIGHT][WIDTH];
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint32_t next = 0;
        run_draw(&(draw_job){.fragment = {"RWStructuredBuffer<uint> next : register(u0);"
                                          "float main() : SV_Target { uint mine; "
                                          "InterlockedAdd(next[0], 1, mine); return mine; }",
                                          .skip_validation = true},
                             .buffers = {BUFFER_OF(next)},
                             .draw.instances = 2,
                             .size = {WIDTH, HEIGHT},
                             .format = SHALE_FORMAT_R32F,
                             .pixels = BUFFER_OF(tickets),
                             .device = device});
        size_t wrong = 0;
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                int block = y / 4 * (WIDTH / 8) + x / 8, quad = y % 4 / 2 * 4 + x % 8 / 2;
                wrong += (int)tickets[y][x] !=
                         WIDTH * HEIGHT + 32 * block + 4 * quad + y % 2 * 2 + x % 2;
            }
        }
        cr_expect_eq(wrong, 0, "device %zu: %zu pixels are out of order", variant, wrong);
    }
}

Test(fragments, a_subgroup_is_a_block_of_quads_row_by_row) {
    static const struct {
        uint32_t wave_size;
        const char *want;
    } cases[] = {
        {4, EVERY_ROW("11111111")},
        {8, EVERY_ROW("11221122")},
        {16, "11221122 11221122 33443344 33443344 11221122 11221122 33443344 33443344"},
        {32, "11223344 11223344 55667788 55667788 11223344 11223344 55667788 55667788"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_picture(
            "1 + the number of the quad", cases[i].want,
            (draw_job){.fragment = GLSL("#extension GL_KHR_shader_subgroup_basic : require\n"
                                        "layout(location = 0) out float red;"
                                        "void main() { red = 1 + gl_SubgroupInvocationID / 4; }"),
                       .device.wave_size = cases[i].wave_size});
}

Test(fragments, an_endless_loop_fails_the_pass) {
    shale_error error;
    uint32_t limit = 1;
    draw_job job = {
        .fragment = GLSL(
            "layout(binding = 0) uniform U { uint limit; }; layout(location = 0) out float red;"
            "void main() { uint i = 2 * uint(gl_FragCoord.x); while (i != limit) i += 2; red = i; "
            "}"),
        .buffers = {BUFFER_OF(limit)},
        .size = {200, 200},
        .device = {.threads = 3, .max_loops = 1000}};
    cr_expect_neq(try_draw(&job, &error), SHALE_OK);
    cr_expect_not_null(strstr(error.message, "loop"), "%s", error.message);
}

Test(fragments, interpolated_nans_are_canonical_and_flat_ones_are_kept) {
    static const uint32_t corners[] = {0, 1, 2, 0, 3, 4}; // the last triangle is small
    static const float places[][4] = {AT(0, 0), AT(16, 0), AT(0, 16), AT(0.7f, 0), AT(0, 0.7f)};
    uint32_t got[16 * 16][2], bits = 0xFFC01234;
    run_draw(&(draw_job){
        GLSL("layout(location = 0) in vec4 p; layout(binding = 0) uniform U { float nan; };"
             "layout(location = 0) out vec2 a; layout(location = 1) out float b;"
             "void main() { gl_Position = p; a = vec2(nan); b = nan; }"),
        .fragment = GLSL(
            "layout(location = 0) in vec2 a; layout(location = 1) flat in float b;"
            "layout(location = 0) out uvec2 o; void main() { o = floatBitsToUint(vec2(a.y, b)); }"),
        .buffers = {BUFFER_OF(bits)}, .vertices = BUFFER_OF(places), .indices = BUFFER_OF(corners),
        .size = {16, 16}, .format = SHALE_FORMAT_RG32U, .pixels = BUFFER_OF(got)});
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(got); i++)
        wrong += got[i][0] != 0x7FC00000 || got[i][1] != bits;
    cr_expect_eq(wrong, 0);
}

Test(fragments, only_the_last_of_many_opaque_layers_shows) {
    float got[8 * 8];
    run_draw(&(draw_job){
        .vertex.hlsl =
            "float4 main(float4 p : P, uint i : SV_InstanceID, out float layer : L) : SV_Position {"
            "  layer = i; return p; }",
        .fragment.hlsl = "float main(float layer : L) : SV_Target { return layer; }",
        .vertices = BUFFER_OF(COVERING),
        .draw.instances = 4096,
        .size = {8, 8},
        .format = SHALE_FORMAT_R32F,
        .pixels = BUFFER_OF(got)});
    for (size_t i = 0; i < COUNT_OF(got); i++)
        cr_assert_eq(got[i], 4095, "pixel %zu is %g", i, got[i]);
}

Test(fragments, a_draw_that_moves_depth_back_uncovers_what_follows) {
    static const struct {
        shale_compare_op compare;
        float depth;
    } draws[] = {{SHALE_COMPARE_LESS, 0.25f},
                 {SHALE_COMPARE_ALWAYS, 0.75f},
                 {SHALE_COMPARE_LESS, 0.5f},
                 {SHALE_COMPARE_LESS, 0.625f}};
    enum { SIDE = 256 };
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    shale_pipeline_desc desc = {.shaders[SHALE_STAGE_VERTEX] =
                                    rig_shader(bench, SHALE_STAGE_VERTEX, covering_triangle())};
    shale_image *target = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_D32F, .size = {SIDE, SIDE}}, NULL);
    shale_begin_pass(bench->commands, &(shale_pass_desc){.depth = {{target}, true, .depth = 1}});
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        desc.state.depth = (shale_depth_state){true, true, draws[i].compare};
        shale_draw(bench->commands,
                   &(shale_draw_desc){rig_pipeline(bench, &desc), .count = 3,
                                      .viewports[0] = {0, 0, SIDE, SIDE, draws[i].depth, 1}});
    }
    shale_end_pass(bench->commands);
    rig_submit(bench);
    const float *got = rig_read_image(bench, target);
    size_t wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        wrong += got[i] != 0.5f;
    cr_expect_eq(wrong, 0);
    rig_close(bench);
}
