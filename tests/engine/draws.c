// The engine by itself: state that changes between draws, passes, and what draws see of each other.
#include "bare.h"

#include <shale/commands.h>

Test(draws, state_and_descriptors_change_without_lowering_again) {
    static const float band[][4] = {AT(0, 0), AT(8, 0), AT(0, 2), AT(8, 2)};
    static const float line[][4] = {AT(0, 4.5f), AT(6.5f, 4.5f)}, point[][4] = {AT(3.5f, 6.5f)};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    draw_state plain = plain_state(), adding = plain;
    const shale_blend_equation sum = {SHALE_FACTOR_ONE, SHALE_FACTOR_ONE};
    adding.blend.targets[0] = (shale_target_blend){true, sum, sum};
    draw_state culling = adding, strips = adding, lines = plain, points = plain;
    culling.raster.cull = SHALE_CULL_BACK;
    strips.input.topology = SHALE_TOPOLOGY_TRIANGLE_STRIP;
    lines.input.topology = SHALE_TOPOLOGY_LINE_LIST;
    points.input.topology = SHALE_TOPOLOGY_POINT_LIST;
    begin(test);
    draw(test, bare_draw(test, shaders, &plain, BYTES(WHOLE), UNIFORM(1)));
    draw(test, bare_draw(test, shaders, &adding, BYTES(WHOLE), UNIFORM(2)));
    draw(test, bare_draw(test, shaders, &culling, BYTES(WHOLE), UNIFORM(5)));
    draw(test, bare_draw(test, shaders, &strips, BYTES(band), UNIFORM(4)));
    draw(test, bare_draw(test, shaders, &lines, BYTES(line), UNIFORM(8)));
    draw(test, bare_draw(test, shaders, &points, BYTES(point), UNIFORM(9)));
    cr_expect_str_eq(bare_picture(test),
                     "77777777 77777777 33333333 33333333 88888833 33333333 33393333 33333333");
    cr_expect_eq(engine_count(test->gpu).links, 1);
    bare_close(test);
}

Test(draws, shaders_are_shared_by_content) {
    bare *test = bare_open(SIDE);
    const engine_shaders *first = bare_link(test, PASSING, SHADE);
    cr_expect_eq(bare_link(test, PASSING, SHADE), first);
    cr_expect_neq(bare_link(test, PASSING, "void main() {}"), first);
    cr_expect_eq(engine_count(test->gpu).links, 2);
    engine_release(test->gpu, test->linked[0]);
    test->linked[0] = NULL;
    draw_state plain = plain_state();
    begin(test);
    draw(test, bare_draw(test, first, &plain, BYTES(WHOLE), UNIFORM(6)));
    cr_expect_eq(bare_picture(test)[0], '6', "its other user still has it");
    bare_close(test);
}

Test(draws, an_attribute_that_another_state_fed_reads_zero) {
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders =
        bare_link(test,
                  "layout(location = 0) in vec4 p; layout(location = 1) in float a; "
                  "layout(location = 0) out float v;"
                  "void main() { gl_Position = p; v = a; }",
                  "layout(location = 0) flat in float v; layout(location = 0) out float red; void "
                  "main() { red = v + 4; }");
    draw_state unfed = plain_state(), fed = unfed;
    fed.input.attributes[1] = (vertex_attribute){SHALE_FORMAT_R32F, .offset = 16, .stride = 0};
    const struct {
        const draw_state *state;
        char want;
    } steps[] = {{&fed, '7'}, {&unfed, '4'}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        begin(test);
        draw(test, bare_draw(test, shaders, steps[i].state, BYTES(WHOLE), (descriptor){0}));
        cr_expect_eq(bare_picture(test)[0], steps[i].want);
    }
    bare_close(test);
}

static attachment_clear clear_to(float value, rectangle area) {
    return (attachment_clear){0, ALL_CHANNELS, {float_bits(value)}, area, .layers = 1};
}

Test(passes, touch_only_their_area_and_clear_rectangles_in_order) {
    static const float corner[][4] = {AT(0, 0), AT(8, 0), AT(0, 8)};
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    draw_state plain = plain_state();
    raster_pass_desc pass = bare_pass(test);
    pass.area = (rectangle){{1, 2}, {6, 6}};
    engine_begin_pass(test->gpu, &pass);
    const attachment_clear clears[] = {clear_to(1, pass.area),
                                       clear_to(3, (rectangle){{2, 0}, {3, 3}})};
    REQUIRE(test, engine_clear_attachment(test->gpu, &clears[0], &test->tools->error));
    draw(test, bare_draw(test, shaders, &plain, BYTES(corner), UNIFORM(2)));
    REQUIRE(test, engine_clear_attachment(test->gpu, &clears[1], &test->tools->error));
    cr_expect_str_eq(bare_picture(test),
                     "........ ........ .233211. .233111. .221111. .211111. .111111. ........");
    bare_close(test);
}

Test(passes, an_area_may_start_anywhere_in_the_tiles) {
    enum { LARGE = 300 };
    bare *test = bare_open(LARGE);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    static const float half[][4] = {{-1, -1, 0, 1}, {1, -1, 0, 1}, {-1, 1, 0, 1}};
    draw_state plain = plain_state();
    raster_pass_desc pass = bare_pass(test);
    pass.area = (rectangle){{77, 131}, {290, 203}};
    pass.attachments[0].clear[0] = float_bits(1);
    engine_begin_pass(test->gpu, &pass);
    draw(test, bare_draw(test, shaders, &plain, BYTES(half), UNIFORM(2)));
    REQUIRE(test, engine_finish(test->gpu, SHALE_OK, &test->tools->error));
    size_t wrong = 0;
    for (int32_t y = 0; y < LARGE; y++)
        for (int32_t x = 0; x < LARGE; x++)
            wrong += texel_of(&test->color, x, y) !=
                     (rectangle_holds(pass.area, x, y) ? 1 + (x + y + 1 < LARGE) : 0);
    cr_expect_eq(wrong, 0);
    bare_close(test);
}

Test(passes, an_input_attachment_sees_the_clear_and_earlier_draws) {
    bare *test = bare_open(SIDE);
    const engine_shaders *shaders = bare_link(
        test, PASSING,
        "layout(binding = 0, input_attachment_index = 0) uniform subpassInput last;"
        "layout(location = 0) out float red; void main() { red = 2 * subpassLoad(last).x; }");
    draw_state plain = plain_state();
    raster_pass_desc pass = bare_pass(test);
    pass.attachments[0].clear[0] = float_bits(1);
    engine_begin_pass(test->gpu, &pass);
    for (int i = 0; i < 3; i++)
        draw(test, bare_draw(test, shaders, &plain, BYTES(WHOLE), bare_descriptor(&test->color)));
    cr_expect_eq(bare_picture(test)[0], '8');
    bare_close(test);
}

// The store is in the last stage, and the loads are in the first, so only a flush can order them.
Test(passes, a_draw_waits_only_for_stores_that_it_could_see) {
    bare *test = bare_open(SIDE);
    const engine_shaders *storing = bare_link(
        test, PASSING,
        "layout(binding = 0) buffer B { uint words[]; };"
        "void main() { if (gl_FragCoord.xy == vec2(0.5)) { words[0] = 3; words[1] = 1; } }");
    const engine_shaders *loading = bare_link(
        test,
        "layout(binding = 0) readonly buffer B { uint word; }; layout(location = 0) in vec4 p;"
        "layout(location = 0) out float v; void main() { gl_Position = p; v = 2 + word; }",
        "layout(location = 0) flat in float v; layout(location = 0) out float red; void main() { "
        "red = v; }");
    draw_state plain = plain_state();
    uint32_t stored[4] = {0}, other[4] = {0};
    descriptor written = {stored, sizeof stored};
    begin(test);
    draw(test, bare_draw(test, storing, &plain, BYTES(WHOLE), written));
    draw(test, bare_draw(test, loading, &plain, BYTES(WHOLE), (descriptor){other, sizeof other}));
    cr_expect_eq(stored[0], 0, "both are still queued");
    draw(test, bare_draw(test, loading, &plain, BYTES(WHOLE), written));
    cr_expect_eq(bare_picture(test)[0], '5');

    memset(stored, 0, sizeof stored);
    engine_draw_desc indirect = bare_draw(test, loading, &plain, BYTES(WHOLE), (descriptor){0});
    indirect.indirect = (indirect_draws){stored, 1, sizeof(shale_indirect_draw)};
    begin(test);
    draw(test, bare_draw(test, storing, &plain, BYTES(WHOLE), written));
    draw(test, indirect);
    cr_expect_eq(bare_picture(test)[0], '2', "an indirect draw reads what was stored");
    bare_close(test);
}

Test(binning, thin_diagonals_cost_their_length) {
    enum { LARGE = 2048, TILES_ACROSS = LARGE / 64 };
    static const float sliver[][4] = {{-1, -1, 0, 1}, {1, 1 - 4.0f / LARGE, 0, 1}, {1, 1, 0, 1}};
    static const float line[][4] = {{-1, 1, 0, 1}, {1, -1, 0, 1}};
    draw_state triangles = plain_state(), lines = triangles;
    lines.input.topology = SHALE_TOPOLOGY_LINE_LIST;
    lines.raster.line_width = 3;
    bare *test = bare_open(LARGE);
    const engine_shaders *shaders = bare_link(test, PASSING, SHADE);
    begin(test);
    draw(test, bare_draw(test, shaders, &triangles, BYTES(sliver), UNIFORM(1)));
    draw(test, bare_draw(test, shaders, &lines, BYTES(line), UNIFORM(2)));
    REQUIRE(test, engine_finish(test->gpu, SHALE_OK, &test->tools->error));
    cr_expect_leq(engine_count(test->gpu).binned_primitives, 2 * 3 * TILES_ACROSS);
    size_t wrong = 0;
    for (int32_t y = 0; y < LARGE; y++) {
        for (int32_t x = 0; x < LARGE; x++) {
            bool in_sliver = y <= x && 2 * (x + 0.5) > LARGE * (x - y);
            bool in_line = x + y + 1 >= LARGE - 1 && x + y + 1 <= LARGE + 1;
            wrong += texel_of(&test->color, x, y) != (in_line ? 2 : in_sliver);
        }
    }
    cr_expect_eq(wrong, 0);
    bare_close(test);
}
