#include "bare.h"

image bare_image(bare *test, uint32_t side, uint32_t layers) {
    image made;
    REQUIRE(test, image_lay_out(&made, &(image_desc){SHALE_FORMAT_R32F, side, side, 1, layers},
                                &test->tools->error));
    made.memory = arena_allocate(&test->tools->memory, made.bytes, 1);
    return made;
}

image_view *bare_view(bare *test, shale_format format, uint32_t layers, uint32_t samples) {
    rig *tools = test->tools;
    uint32_t side = (uint32_t)test->viewports[0].width;
    image made;
    REQUIRE(test, image_lay_out(&made, &(image_desc){format, side, side, 1, layers, 1, samples},
                                &tools->error));
    made.memory = arena_allocate(&tools->memory, made.bytes, 1);
    image_view *view = NEW(&tools->memory, image_view);
    REQUIRE(test, image_view_init(view, &made, &(image_view_desc){0}, &tools->error));
    return view;
}

void bare_use_threads(bare *test, unsigned threads) {
    engine_destroy(test->gpu);
    test->gpu = engine_create(&(engine_desc){
        threads, test->debug, {.isa = test->set, .max_loops = 1 << 20, .poisons = true}});
    cr_assert_not_null(test->gpu);
}

void bare_use_checks(bare *test) {
    debug_session *plain = test->debug;
    test->debug = debug_create(&(shale_debug_desc){.check = true, .verify = true});
    bare_use_threads(test, 1);
    debug_destroy(plain);
}

bare *bare_open(uint32_t side) {
    rig *tools = rig_open(&(shale_device_desc){.threads = 1});
    bare *test = NEW(&tools->memory, bare);
    *test =
        (bare){tools, debug_create(NULL), .viewports = {{0, 0, (float)side, (float)side, 0, 1}}};
    test->set = isa_best();
    bare_use_threads(test, 3);
    test->color = *bare_view(test, SHALE_FORMAT_R32F, 1, 1);
    return test;
}

void bare_close(bare *test) {
    while (test->linked_count)
        engine_release(test->gpu, test->linked[--test->linked_count]);
    engine_destroy(test->gpu);
    debug_destroy(test->debug);
    rig_close(test->tools);
}

static spirv_module *load(bare *test, shale_stage stage, const char *text) {
    rig *tools = test->tools;
    shader_text source = {.glsl = arena_format(&tools->memory, "#version 460\n%s", text),
                          .target = stage >= SHALE_STAGE_TASK ? "1.4" : NULL,
                          .skip_validation = true};
    file_contents code = rig_spirv(tools, stage, source);
    spirv_module *module;
    REQUIRE(test, spirv_load(code.bytes, code.size, NULL, driver_allows_capability, &module,
                             &tools->error));
    return module;
}

static const engine_shaders *link_texts(bare *test, const char *const *texts, shale_stage count) {
    engine_link_desc desc = {0};
    for (shale_stage stage = 0; stage < count; stage++)
        if (texts[stage])
            desc.stages[stage] =
                (engine_stage){load(test, stage, texts[stage]), 0, ENGINE_DEFAULT_WAVE};
    REQUIRE(test,
            engine_link(test->gpu, &desc, &test->linked[test->linked_count], &test->tools->error));
    for (shale_stage stage = 0; stage < count; stage++)
        spirv_free((spirv_module *)desc.stages[stage].module);
    return test->linked[test->linked_count++];
}

const engine_shaders *bare_link_stages(bare *test, const char *const texts[SHALE_STAGE_COUNT]) {
    return link_texts(test, texts, SHALE_STAGE_COUNT);
}

const engine_shaders *bare_link_mesh(bare *test, const char *task, const char *mesh,
                                     const char *fragment) {
    const char *texts[] = {[SHALE_STAGE_FRAGMENT] = fragment, [SHALE_STAGE_TASK] = task, mesh};
    return link_texts(test, texts, SHALE_STAGE_END);
}

const engine_shaders *bare_link(bare *test, const char *vertex, const char *fragment) {
    const char *texts[SHALE_STAGE_COUNT] = {vertex, [SHALE_STAGE_FRAGMENT] = fragment};
    return bare_link_stages(test, texts);
}

raster_pass_desc bare_pass(const bare *test) {
    int32_t last = test->color.levels.extent[0][0] - 1;
    return (raster_pass_desc){
        {{&test->color, ALL_CHANNELS}}, {{0, 0}, {last, last}}, .layers = 1, .samples = 1};
}

engine_draw_desc bare_draw(bare *test, const engine_shaders *shaders, const draw_state *state,
                           raster_buffer positions, descriptor bound) {
    arena *memory = &test->tools->memory;
    descriptor_binding binding = {0, {arena_copy(memory, &bound, sizeof bound), 1}};
    descriptor_set set = {0, 1, arena_copy(memory, &binding, sizeof binding)};
    return (engine_draw_desc){{
        .shaders = shaders->graphics,
        .state = state,
        .arguments = {arena_copy(memory, &set, sizeof set), 1},
        .vertex_buffers = arena_copy(memory, &positions, sizeof positions),
        .count = (uint32_t)(positions.size / sizeof(float[4])),
        .instances = 1,
        .viewports = test->viewports,
        .scissors = test->scissors,
    }};
}

draw_state plain_state(void) {
    return (draw_state){.input.attributes = {{SHALE_FORMAT_RGBA32F, 0, sizeof(float[4])}},
                        .raster.line_width = 1};
}

float texel_of(const image_view *view, uint32_t x, uint32_t y) {
    return *(const float *)image_texel_address(view, x, y, 0, 0, sizeof(float));
}

const char *bare_picture(bare *test) {
    REQUIRE(test, engine_finish(test->gpu, SHALE_OK, &test->tools->error));
    char *text = arena_allocate(&test->tools->memory, SIDE, SIDE + 1);
    memset(text, ' ', SIDE * (SIDE + 1) - 1);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        text[i + i / SIDE] = ".123456789"[(int)texel_of(&test->color, i % SIDE, i / SIDE) % 10];
    return text;
}
