// The state that only Vulkan can set, but for that of lines.
#include "bare.h"

#include <math.h>

static const char NUMBERED[] = "layout(location = 0) in vec4 p; layout(location = 0) out float v;"
                               "void main() { gl_Position = p; v = gl_VertexIndex + 1; }";
static const char FLAT_INPUT[] = "layout(location = 0) flat in float v;"
                                 "layout(location = 0) out float red; void main() { red = v; }";

static const char *drawn(bare *test, const engine_shaders *shaders, const draw_state *state,
                         raster_buffer positions) {
    begin(test);
    draw(test, bare_draw(test, shaders, state, positions, UNIFORM(1)));
    return bare_picture(test);
}

// All triangles are clockwise. The second vertex of `clipped` is in front of the near plane.
Test(provoking, flat_inputs_and_corners_follow_the_mode) {
    static const float strip[][4] = {AT(0, 0), AT(8, 0), AT(0, 8), AT(8, 8)};
    static const float list[][4] = {AT(0, 0), AT(8, 0), AT(0, 8), AT(8, 0), AT(8, 8), AT(0, 8)};
    static const float clipped[][4] = {AT(0, 0), {1, -1, -0.01f, 1}, {-1, 1, 1, 1}, {1, 1, 1, 1}};
    static const float fan[][4] = {AT(0, 8), AT(0, 0), AT(8, 0), AT(8, 8)};
    static const float adjacent[][4] = {AT(0, 0), {0}, AT(8, 0), {0}, AT(0, 8), {0}, AT(8, 8), {0}};
    static const float lines[][4] = {AT(0, 1.5f), AT(6.5f, 1.5f), AT(6.5f, 8)};
    // The flat value and then those at each corner, in the first and second primitives.
    const struct {
        shale_topology topology;
        raster_buffer positions;
        float want[2][2];
    } cases[] = {
        {SHALE_TOPOLOGY_TRIANGLE_LIST, BYTES(list), {{1123, 4456}, {3123, 6456}}},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP, BYTES(strip), {{1123, 2243}, {3123, 4324}}},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP, BYTES(clipped), {{1123, 2243}, {3123, 4324}}},
        {SHALE_TOPOLOGY_TRIANGLE_FAN, BYTES(fan), {{2231, 3341}, {3123, 4134}}},
        {SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY,
         BYTES(adjacent),
         {{1135, 3375}, {5135, 7537}}},
        {SHALE_TOPOLOGY_LINE_STRIP, BYTES(lines), {{1122, 2233}, {2122, 3233}}},
    };
    bare *test = bare_open(SIDE);
    const engine_shaders *flat = bare_link(test, NUMBERED, FLAT_INPUT);
    const engine_shaders *both = bare_link(
        test,
        "layout(location = 0) in vec4 p; layout(location = 0) out float v; layout(location = 1) "
        "out float w;"
        "void main() { gl_Position = p; v = w = gl_VertexIndex + 1; }",
        "#extension GL_EXT_fragment_shader_barycentric : require\n"
        "layout(location = 0) flat in float v; layout(location = 1) pervertexEXT in float w[];"
        "layout(location = 0) out float red;"
        "void main() { red = v * 1000 + w[0] * 100 + w[1] * 10 + w[2]; }");
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        draw_state state = plain_state();
        state.input.topology = cases[i / 2].topology;
        state.raster.cull = SHALE_CULL_FRONT;
        state.last_vertex_provokes = i % 2;
        const float *want = cases[i / 2].want[i % 2];
        drawn(test, both, &state, cases[i / 2].positions);
        for (uint32_t p = 0; p < 2; p++)
            cr_expect_eq(texel_of(&test->color, 1 + 5 * p, 1 + 5 * p), want[p], "case %zu", i);
        drawn(test, flat, &state, cases[i / 2].positions);
        cr_expect_eq(texel_of(&test->color, 6, 6), floorf(want[1] / 1000), "case %zu", i);
    }
    bare_close(test);
}

Test(provoking, chooses_the_layer_and_viewport_of_emitted_strips) {
    static const char quad[] =
        "layout(points) in; layout(triangle_strip, max_vertices = 4) out;"
        "layout(location = 0) out float v; void main() { for (int i = 0; i < 4; i++) {"
        "gl_Position = vec4(i % 2 * 2 - 1, i / 2 * 2 - 1, 0, 1); v = i + 1;"
        "gl_Layer = 1 - i / 2; gl_ViewportIndex = i / 2; EmitVertex(); } }";
    static const char *const texts[SHALE_STAGE_COUNT] = {
        "void main() {}", [SHALE_STAGE_GEOMETRY] = quad, FLAT_INPUT};
    bare *test = bare_open(SIDE);
    test->viewports[1] = (shale_viewport){0, 0, 4, 2, 0, 1};
    test->color = *bare_view(test, SHALE_FORMAT_R32F, 2, 1);
    raster_pass_desc pass = bare_pass(test);
    pass.layers = 2;
    draw_state state = plain_state();
    state.input.topology = SHALE_TOPOLOGY_POINT_LIST;
    state.raster.cull = SHALE_CULL_FRONT;
    state.last_vertex_provokes = true;
    engine_begin_pass(test->gpu, &pass);
    draw(test, bare_draw(test, bare_link_stages(test, texts), &state, BYTES(WHOLE), UNIFORM(1)));
    cr_expect_str_eq(bare_picture(test),
                     "3334.... 3444.... ........ ........ ........ ........ ........ ........");
    bare_close(test);
}

// z goes from -2 to 2 across the picture, and the viewport's depths are 0.25 to 0.75.
Test(depth, clipping_clamping_and_the_near_plane_are_apart) {
    static const float ramp[][4] = {{-1, -1, -2, 1}, {3, -1, 6, 1}, {-1, 3, -2, 1}};
    static const struct {
        bool from_minus_one, skips_clip, clamps;
        float want[SIDE]; // the stored depths times 16, or -1
    } cases[] = {
        {false, false, false, {-1, -1, -1, -1, 6, 10, -1, -1}},
        {false, false, true, {-1, -1, -1, -1, 6, 10, -1, -1}},
        {false, true, false, {0, 0, 0, 2, 6, 10, 14, 16}},
        {false, true, true, {4, 4, 4, 4, 6, 10, 12, 12}},
        {true, false, false, {-1, -1, 5, 7, 9, 11, -1, -1}},
        {true, true, true, {4, 4, 5, 7, 9, 11, 12, 12}},
    };
    float points[SIDE][4];
    for (int x = 0; x < SIDE; x++)
        memcpy(points[x], (float[]){(x - 3.5f) / 4, -0.875f, (x - 3.5f) / 2, 1}, sizeof *points);
    bare *test = bare_open(SIDE);
    test->viewports[0].min_depth = 0.25f;
    test->viewports[0].max_depth = 0.75f;
    const engine_shaders *shaders = bare_link(test, PASSING, NULL);
    raster_pass_desc pass = bare_pass(test);
    const image_view *depths = bare_view(test, SHALE_FORMAT_D32F, 1, 1);
    pass.attachments[DEPTH_ATTACHMENT] = (raster_attachment){depths, 1, {float_bits(-1.0f / 16)}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        draw_state state = plain_state();
        state.depth =
            (shale_depth_state){.test = true, .write = true, .compare = SHALE_COMPARE_ALWAYS};
        state.input.topology = i % 2 ? SHALE_TOPOLOGY_POINT_LIST : SHALE_TOPOLOGY_TRIANGLE_LIST;
        state.depth_from_minus_one = cases[i / 2].from_minus_one;
        state.skips_depth_clip = cases[i / 2].skips_clip;
        state.raster.depth_clamp = cases[i / 2].clamps;
        engine_begin_pass(test->gpu, &pass);
        draw(test,
             bare_draw(test, shaders, &state, i % 2 ? BYTES(points) : BYTES(ramp), UNIFORM(1)));
        bare_picture(test);
        for (uint32_t x = 0; x < SIDE; x++)
            cr_expect_float_eq(16 * texel_of(depths, x, 0), cases[i / 2].want[x], 1e-4,
                               "case %zu, x %u", i, x);
    }
    bare_close(test);
}

// Many instances of one vertex share batches, and one of many vertices has its own.
Test(divisor, counts_instances_from_the_first) {
    static const float elements[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    static const char *const wanted[] = {".2222222", ".2345678", ".2233445", ".2223334"};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders =
        bare_link(test,
                  "layout(location = 0) in float a; layout(location = 0) out float v; void main() {"
                  "gl_Position = vec4((gl_InstanceIndex - 3.5) / 4, -0.875, 0, 1); v = a; }",
                  FLAT_INPUT);
    for (uint32_t i = 0; i < 2 * COUNT_OF(wanted); i++) {
        draw_state state = {.input.topology = SHALE_TOPOLOGY_POINT_LIST};
        state.input.attributes[0] = (vertex_attribute){SHALE_FORMAT_R32F, .stride = sizeof(float),
                                                       .divisor = i / 2, .per_instance = true};
        engine_draw_desc desc = bare_draw(test, shaders, &state, BYTES(elements), UNIFORM(1));
        desc.draw.count = i % 2 ? 300 : 1;
        desc.draw.first_instance = 1;
        desc.draw.instances = 7;
        begin(test);
        draw(test, desc);
        cr_expect(strncmp(bare_picture(test), wanted[i / 2], SIDE) == 0, "case %u", i);
    }
    bare_close(test);
}

Test(domain, from_the_bottom_reverses_the_winding) {
    static const char *const texts[SHALE_STAGE_COUNT] = {
        PASSING,
        "layout(vertices = 1) out; void main() { gl_TessLevelOuter = float[](2, 2, 2, 2); }",
        "layout(quads, cw) in; void main() { gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1); }",
        [SHALE_STAGE_FRAGMENT] =
            "layout(location = 0) out float red; void main() { red = gl_FrontFacing ? 1 : 2; }"};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link_stages(test, texts);
    draw_state state = plain_state();
    state.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
    state.input.patch_points = 3;
    cr_expect_eq(strspn(drawn(test, shaders, &state, BYTES(WHOLE)), "2 "), 71);
    state.domain_from_bottom = true;
    cr_expect_eq(strspn(drawn(test, shaders, &state, BYTES(WHOLE)), "1 "), 71);
    bare_close(test);
}

// Only the middle point is 8, so each inner cell is 4 at its centre if its diagonal ends there.
Test(domain, mirrored_cells_are_cut_toward_the_middle) {
    static const char levels[] =
        "layout(vertices = 1) out; void main() {"
        "gl_TessLevelOuter = float[](4, 4, 4, 4); gl_TessLevelInner = float[](4, 4); }";
    static const char peak[] = "layout(quads) in; layout(location = 0) out float v; void main() {"
                               "gl_Position = vec4(gl_TessCoord.xy - 1, 0, 1); v = gl_TessCoord.xy "
                               "== vec2(0.5) ? 8 : 0; }";
    static const char smooth[] = "layout(location = 0) in float v; layout(location = 0) out float "
                                 "red; void main() { red = v; }";
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link_stages(
        test, (const char *[SHALE_STAGE_COUNT]){PASSING, levels, peak, NULL, smooth});
    draw_state state = plain_state();
    state.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
    state.input.patch_points = 3;
    cr_expect_str_eq(drawn(test, shaders, &state, BYTES(WHOLE)),
                     "........ .4...... ..4..... ........ ........ ........ ........ ........");
    state.tessellates_as_gpus = true;
    cr_expect_str_eq(drawn(test, shaders, &state, BYTES(WHOLE)),
                     "........ .44..... .44..... ........ ........ ........ ........ ........");
    bare_close(test);
}

Test(logic, combines_bits_in_order_and_turns_blending_off) {
    // For a source of 0xCC and a stored 0xAA: after one fragment, and after two.
    static const uint8_t wanted[16][2] = {{0x00, 0x00}, {0x88, 0x88}, {0x44, 0x88}, {0xCC, 0xCC},
                                          {0x22, 0x22}, {0xAA, 0xAA}, {0x66, 0xAA}, {0xEE, 0xEE},
                                          {0x11, 0x22}, {0x99, 0xAA}, {0x55, 0xAA}, {0xDD, 0xEE},
                                          {0x33, 0x33}, {0xBB, 0xBB}, {0x77, 0xBB}, {0xFF, 0xFF}};
    static const float shapes[][4] = {AT(0, 0), AT(16, 0), AT(0, 16), AT(0, 0), AT(2, 0), AT(0, 2)};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders =
        bare_link(test, PASSING,
                  "layout(location = 0) out float red; layout(location = 1) out vec4 unorm;"
                  "layout(location = 2) out uint whole; layout(location = 3) out vec4 srgb;"
                  "void main() { red = 2; unorm = vec4(0.8); whole = 0xCC; srgb = vec4(1); }");
    raster_pass_desc pass = bare_pass(test);
    const uint32_t stored = float_bits(2.0f / 3);
    const image_view *unorm = bare_view(test, SHALE_FORMAT_RGBA8, 1, 1),
                     *whole = bare_view(test, SHALE_FORMAT_R8U, 1, 1),
                     *srgb = bare_view(test, SHALE_FORMAT_RGBA8_SRGB, 1, 1);
    pass.attachments[1] =
        (raster_attachment){unorm, ALL_CHANNELS, {stored, stored, stored, stored}};
    pass.attachments[2] = (raster_attachment){whole, ALL_CHANNELS, {0xAA}};
    pass.attachments[3] = (raster_attachment){srgb, ALL_CHANNELS};
    draw_state state = plain_state();
    const shale_blend_equation sum = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE};
    state.blend.targets[0] = state.blend.targets[1] = (shale_target_blend){true, sum, sum};
    state.blend.targets[1].disabled_channels = 2;
    for (uint8_t op = 0; op < 16; op++) {
        state.logic = (logic_state){true, op};
        engine_begin_pass(test->gpu, &pass);
        draw(test, bare_draw(test, shaders, &state, BYTES(shapes), UNIFORM(1)));
        cr_expect_eq(bare_picture(test)[0], '2');
        cr_expect_eq(*(uint32_t *)srgb->memory, UINT32_MAX);
        for (uint32_t x = 0; x < 2; x++) {
            uint8_t want = wanted[op][1 - x];
            cr_expect_eq(((uint32_t *)unorm->memory)[x], want * 0x01010001u + 0xAA00, "op %d", op);
            cr_expect_eq(whole->memory[x], want, "op %d", op);
        }
    }
    bare_close(test);
}

// At the exponent 19, each significand counts 1/32.
Test(masks, keep_the_value_of_a_channel_that_shares_an_exponent) {
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link(
        test, PASSING, "layout(location = 0) out vec4 color; void main() { color = vec4(8); }");
    test->color = *bare_view(test, SHALE_FORMAT_RGB9E5, 1, 1);
    raster_pass_desc pass = bare_pass(test);
    memcpy(pass.attachments[0].clear, (float[]){1, 0.5f, 0.25f}, sizeof(float[3]));
    const shale_blend_equation sum = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE};
    for (uint32_t blends = 0; blends < 2; blends++) {
        draw_state state = plain_state();
        state.blend.targets[0] = (shale_target_blend){blends, sum, sum, .disabled_channels = 6};
        engine_begin_pass(test->gpu, &pass);
        draw(test, bare_draw(test, shaders, &state, BYTES(WHOLE), UNIFORM(1)));
        REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
        cr_expect_eq(*(uint32_t *)test->color.memory,
                     19u << 27 | 8 << 18 | 16 << 9 | 32 * (8 + blends));
    }
    bare_close(test);
}

// The first draw leaves -0.5, and the second 0.4 * (1 - -0.5), or 0.4 if that factor is clamped.
Test(blending, a_snorm_complement_may_pass_one) {
    bare *test = bare_open(SIDE);
    test->color = *bare_view(test, SHALE_FORMAT_R8_SNORM, 1, 1);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    for (int reaches_two = 0; reaches_two < 2; reaches_two++) {
        draw_state plain = plain_state(), blended = plain;
        blended.blend.targets[0] =
            (shale_target_blend){true, {SHALE_FACTOR_ONE_MINUS_DST_COLOR, SHALE_FACTOR_ZERO}};
        blended.snorm_factors_reach_two = reaches_two;
        descriptor first = UNIFORM(-0.5f), second = UNIFORM(0.4f);
        begin(test);
        draw(test, bare_draw(test, shaders, &plain, BYTES(WHOLE), first));
        draw(test, bare_draw(test, shaders, &blended, BYTES(WHOLE), second));
        REQUIRE(test, engine_end_pass(test->gpu, &test->tools->error));
        cr_expect_eq(*(const int8_t *)test->color.memory, reaches_two ? 76 : 51);
    }
    bare_close(test);
}
