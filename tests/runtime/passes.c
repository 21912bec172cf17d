// Passes and draws, as far as the API shapes them. tests/raster has the pipeline itself.
#include "expect.h"

// Draws a point for each vertex, in the column that its attribute names, of a target 4 x 1.
static shale_pipeline *point_pipeline(rig *bench) {
    shader_text vertex = {
        .hlsl = "float4 main(uint column : COLUMN, uint instance : SV_InstanceID,\n"
                "            out uint tag : TAG) : SV_Position {\n"
                "  tag = 100 + instance; return float4(column * 0.5 - 0.75, 0, 0, 1); }"};
    shader_text pixel = {.hlsl = "uint main(nointerpolation uint tag : TAG) : SV_Target {"
                                 "  return tag; }"};
    shale_pipeline_desc desc = {
        "points",
        .shaders[SHALE_STAGE_VERTEX] = rig_shader(bench, SHALE_STAGE_VERTEX, vertex),
        .shaders[SHALE_STAGE_FRAGMENT] = rig_shader(bench, SHALE_STAGE_FRAGMENT, pixel),
        .state.input = {SHALE_TOPOLOGY_POINT_LIST, .attribute_count = 1,
                        .attributes[0] = {.buffer = 2, .format = SHALE_FORMAT_R32U}},
    };
    return rig_pipeline(bench, &desc);
}

static void draw_into(rig *bench, shale_image *target, const shale_draw_desc *draw) {
    shale_begin_pass(bench->commands, &(shale_pass_desc){"main", .colors[0] = {{target}, true}});
    shale_draw(bench->commands, draw);
    shale_end_pass(bench->commands);
}

Test(pass, indirect_draws) {
    rig *bench = rig_open(NULL);
    shale_image *target = word_image(bench, 4, 1, NULL);
    shale_indirect_draw plain[] = {{1, 1, 0, 5}, {4, 0, 0, 6}, {2, 1, 2, 7}};
    shale_draw_desc draw = {
        point_pipeline(bench),
        .vertex_buffers[2] = {rig_buffer(bench, (uint32_t[]){9, 0, 1, 2, 3}, 20), 4},
        .indirect = {rig_buffer(bench, plain, sizeof plain)},
        .indirect_count = COUNT_OF(plain),
    };
    draw_into(bench, target, &draw);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_image(bench, target), 105, 0, 107, 107);

    shale_indirect_indexed_draw indexed = {2, 1, 1, -10, 3};
    draw.index_buffer.buffer = rig_buffer(bench, (uint16_t[]){10, 13, 11}, 6);
    draw.index_type = SHALE_INDEX_UINT16;
    draw.indirect.buffer = rig_buffer(bench, &indexed, sizeof indexed);
    draw.indirect_count = 0;
    draw_into(bench, target, &draw);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_image(bench, target), 0, 103, 0, 103);
    rig_close(bench);
}

Test(pass, clears_only_its_area_level_and_layer) {
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {.format = SHALE_FORMAT_R32U, .size = {4, 4}, .layers = 2, .levels = 2};
    shale_image *target = rig_image(bench, &desc, NULL);
    shale_pass_desc pass = {.colors[3] = {{target, .level = 1, .layer = 1}, true, {.u32 = {6}}},
                            .size = {1, 0}};
    shale_begin_pass(bench->commands, &pass);
    shale_end_pass(bench->commands);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_region(bench, &(shale_region){target, .level = 1}), 0, 0, 0, 0, 6, 0, 6,
                 0);
    rig_close(bench);
}

Test(pass, resolves_when_it_ends) {
    float pixel;
    run_draw(&(draw_job){
        .fragment = {.hlsl = "float main(uint sample : SV_SampleIndex) : SV_Target {"
                             "  return sample; }"},
        .size = {1, 1},
        .samples = 4,
        .format = SHALE_FORMAT_R32F,
        .pixels = BUFFER_OF(pixel),
    });
    cr_expect_eq(pixel, 1.5f);
}

Test(pass, mistakes_in_passes) {
    rig *bench = rig_open(NULL);
    shale_view color = {word_image(bench, 4, 1, NULL)};
    shale_image_desc desc = {"z", .format = SHALE_FORMAT_D16, .size = {4, 4}, .samples = 4};
    shale_view depth = {rig_image(bench, &desc, NULL)};
    const struct {
        shale_pass_desc desc;
        const char *message;
    } cases[] = {
        {{"empty"}, "shale_begin_pass in pass \"empty\": a pass without targets needs a size"},
        {{.colors[0] = {depth}}, "image \"z\" cannot be a color target"},
        {{.depth = {color}}, "cannot be a depth target"},
        {{.colors[0] = {color}, .depth = {depth}}, "has 1 samples, but the pass has 4"},
        {{.colors[0] = {color}, .size = {4, 2}}, "there is room for 4 x 1"},
        {{.colors[0] = {color, .resolve = color}}, "nothing to resolve"},
        {{.size = {1, 1}, .samples = 3}, "not 3"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_begin_pass(bench->commands, &cases[i].desc);
        shale_end_pass(bench->commands);
        expect_mistake(bench, cases[i].message);
    }
    shale_end_pass(bench->commands);
    expect_mistake(bench, "no pass has begun");
    shale_begin_pass(bench->commands, &(shale_pass_desc){.size = {1, 1}});
    expect_mistake(bench, "the last pass has not ended");
    shale_begin_pass(bench->commands, &(shale_pass_desc){.size = {1, 1}});
    shale_generate_mips(bench->commands, color.image);
    expect_mistake(bench, "a pass has begun and not ended");
    rig_close(bench);
}

Test(pass, mistakes_in_draws) {
    rig *bench = rig_open(NULL);
    shale_image *target = word_image(bench, 4, 1, NULL);
    shale_pipeline *points = point_pipeline(bench);
    shale_buffer_range data = {rig_buffer(bench, NULL, 12)};
    const struct {
        shale_draw_desc desc;
        const char *message;
    } cases[] = {
        {{0}, "shale_draw in pass \"main\": the pipeline is missing"},
        {{points}, "location 0 reads vertex buffer 2, which is not bound"},
        {{points, .vertex_buffers[2] = data, .index_buffer = data, .count = 3, .first = 1},
         "reads 3 indices from number 1"},
        {{points, .vertex_buffers[2] = data, .indirect = data}, "need 16 bytes"},
        {{points, .vertex_buffers[2] = data, .count = 1 << 20, .instances = 1 << 20},
         "over the limit for a draw"},
        {{points, .vertex_buffers[2] = data, .viewports[5] = {0, 0, 4, 0}}, "a viewport of 4 x 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        draw_into(bench, target, &cases[i].desc);
        expect_mistake(bench, cases[i].message);
    }
    shale_dispatch(bench->commands, &(shale_dispatch_desc){points});
    expect_mistake(bench, "pipeline \"points\" is not a compute pipeline");
    rig_close(bench);
}

Test(pass, two_targets_may_not_overlap) {
    rig *bench = rig_open(NULL);
    shale_image *layers = rig_image(
        bench, &(shale_image_desc){"pair", .format = SHALE_FORMAT_R8, .size = {4, 4}, .layers = 3},
        NULL);
    shale_pass_desc pass = {.colors[0].view = {layers}, .colors[3].view = {layers, .layer = 1}};
    shale_begin_pass(bench->commands, &pass);
    expect_mistake(bench, "image \"pair\" is two of its targets");
    pass.layers = 1;
    shale_begin_pass(bench->commands, &pass);
    shale_end_pass(bench->commands);
    rig_submit(bench);
    rig_close(bench);
}
