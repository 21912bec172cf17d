// Passes with several views or layers.
#include "bare.h"

enum { LAYERS = 4 };

typedef struct layered {
    bare *test;
    image_view *target;
    raster_pass_desc pass;
} layered;

// Every texel starts as 9, and the pass clears to 1.
static layered begin_views(uint32_t side, uint32_t view_mask, bool checks) {
    bare *test = bare_open(side);
    if (checks)
        bare_use_checks(test);
    layered made = {test, bare_view(test, SHALE_FORMAT_R32F, LAYERS, 1), bare_pass(test)};
    for (size_t i = 0; i < made.target->bytes / sizeof(float); i++)
        ((float *)made.target->memory)[i] = 9;
    made.pass.attachments[0] = (raster_attachment){made.target, ALL_CHANNELS, {float_bits(1)}};
    made.pass.layers = LAYERS;
    made.pass.view_mask = view_mask;
    engine_begin_pass(test->gpu, &made.pass);
    return made;
}

// `wanted` has a digit for that pixel in each layer.
static void expect_layers(layered work, uint32_t x, uint32_t y, const char *wanted) {
    REQUIRE(work.test, engine_finish(work.test->gpu, SHALE_OK, &work.test->tools->error));
    char found[LAYERS + 1] = "";
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        found[layer] =
            (char)('0' + *(float *)image_texel_address(work.target, x, y, layer, 0, sizeof(float)));
    cr_expect_str_eq(found, wanted, "%u, %u has %s", x, y, found);
}

Test(views, clears_reach_only_the_views) {
    layered work = begin_views(SIDE, 0xA, false);
    attachment_clear part = {0, ALL_CHANNELS, {float_bits(2)}, {{0, 0}, {3, 3}}, .layers = 1};
    REQUIRE(work.test, engine_clear_attachment(work.test->gpu, &part, &work.test->tools->error));
    expect_layers(work, 3, 3, "9292");
    expect_layers(work, 4, 3, "9191");
    part.area = work.pass.area;
    part.value[0] = float_bits(3);
    engine_begin_pass(work.test->gpu, &work.pass);
    REQUIRE(work.test, engine_clear_attachment(work.test->gpu, &part, &work.test->tools->error));
    expect_layers(work, 7, 7, "9393");
    bare_close(work.test);
}

#define VIEWS "#extension GL_EXT_multiview : require\n"

Test(views, every_stage_sees_the_view_and_queries_sum_them) {
    static const char *const texts[SHALE_STAGE_COUNT] = {
        VIEWS "layout(location = 0) in vec4 p;"
              "void main() { gl_Position = vec4(p.xy, gl_ViewIndex, 1); }",
        VIEWS "layout(vertices = 3) out; void main() {"
              "gl_out[gl_InvocationID].gl_Position ="
              "    gl_in[gl_InvocationID].gl_Position + vec4(0, 0, 10 * gl_ViewIndex, 0);"
              "gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner[0] = 1; }",
        VIEWS "layout(triangles) in; void main() {"
              "gl_Position = gl_in[int(dot(gl_TessCoord, vec3(0, 1, 2)))].gl_Position;"
              "gl_Position.z += 100 * gl_ViewIndex; }",
        VIEWS "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;"
              "layout(location = 0) flat out float sum; void main() { for (int i = 0; i < 3; i++) {"
              "sum = gl_in[i].gl_Position.z + 1000 * gl_ViewIndex;"
              "gl_Position = vec4(gl_in[i].gl_Position.xy, 0, 1); EmitVertex(); } }",
        VIEWS "layout(location = 0) flat in float sum; layout(location = 0) out float red;"
              "void main() { red = sum == 1111 * gl_ViewIndex ? 4 + gl_ViewIndex : 0; }"};
    enum { LARGE = 200 };
    layered work = begin_views(LARGE, 0xD, false);
    draw_state patches = plain_state();
    patches.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
    patches.input.patch_points = 3;
    counter samples = 0;
    engine_draw_desc desc = bare_draw(work.test, bare_link_stages(work.test, texts), &patches,
                                      BYTES(WHOLE), UNIFORM(0));
    desc.draw.counters = &(query_counters){&samples};
    draw(work.test, desc);
    expect_layers(work, LARGE - 1, LARGE - 1, "4967");
    cr_expect_eq(samples, 3 * LARGE * LARGE);
    bare_close(work.test);
}

Test(views, an_input_attachment_is_read_in_the_own_layer) {
    static const char *const vertex[] = {
        "#extension GL_ARB_shader_viewport_layer_array : require\n"
        "layout(location = 0) in vec4 p;"
        "void main() { gl_Position = p; gl_Layer = 1 + 2 * gl_InstanceIndex; }",
        PASSING};
    for (uint32_t has_views = 0; has_views < 2; has_views++) {
        layered work = begin_views(SIDE, has_views ? 0xA : 0, has_views);
        image_view *input = bare_view(work.test, SHALE_FORMAT_R32F, LAYERS, 1);
        for (uint32_t layer = 0; layer < LAYERS; layer++)
            *(float *)image_texel_address(input, 5, 2, layer, 0, sizeof(float)) = 2.0f + layer;
        const engine_shaders *shaders = bare_link(
            work.test, vertex[has_views],
            "layout(binding = 0, input_attachment_index = 0) uniform subpassInput before;"
            "layout(location = 0) out float red; void main() { red = subpassLoad(before).x; }");
        draw_state plain = plain_state();
        engine_draw_desc desc =
            bare_draw(work.test, shaders, &plain, BYTES(WHOLE), bare_descriptor(input));
        desc.draw.instances = 2 - has_views;
        draw(work.test, desc);
        expect_layers(work, 5, 2, has_views ? "9395" : "1315");
        bare_close(work.test);
    }
}
