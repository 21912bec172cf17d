// Creating devices, buffers, images and pipelines, and moving data in and out of them.
#include "expect.h"

Test(device, defaults_are_filled_in) {
    rig *bench = rig_open(&(shale_device_desc){.isa = "portable", .threads = 3});
    const shale_device_info *info = shale_device_query(bench->device);
    cr_expect_str_eq(info->backend, "cpu");
    cr_expect_str_eq(info->isa, "portable");
    cr_expect_eq(info->threads, 3);
    cr_expect_eq(info->wave_size, 32);
    cr_expect_eq(info->max_loops, 100000000);
    cr_expect(shale_device_supports(bench->device, "shaderFloat64"));
    cr_expect_not(shale_device_supports(bench->device, "sparseBinding"));
    rig_close(bench);
}

Test(device, bad_descriptors_are_refused) {
    static const struct {
        shale_device_desc desc;
        const char *message;
    } cases[] = {
        {{.backend = "metal"}, "unknown device 'metal'"},
        {{.backend = "cpu:fast"}, "takes no name"},
        {{.isa = "mmx"}, "unknown instruction set 'mmx'"},
        {{.wave_size = 12}, "not 12"},
        {{.wave_size = 128}, "not 128"},
        {{.threads = 100000}, "over the limit"},
    };
    shale_device *device;
    shale_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_refusal(shale_device_create(&cases[i].desc, &device, &error), &error,
                       cases[i].message);
        cr_expect_null(device);
    }
}

Test(buffer, starts_as_zeros_and_keeps_writes) {
    rig *bench = rig_open(NULL);
    shale_buffer *buffer = rig_buffer(bench, NULL, 12);
    rig_require(bench, shale_buffer_write(buffer, 4, &(uint32_t){7}, 4, &bench->error));
    rig_require(bench, shale_buffer_write(buffer, 0, NULL, 0, &bench->error));
    EXPECT_WORDS(rig_read_buffer(bench, buffer), 0, 7, 0);
    uint32_t word;
    expect_refusal(shale_buffer_read(buffer, 10, &word, 4, &bench->error), &bench->error,
                   "4 bytes at offset 10 go past its end, at 12");
    expect_refusal(shale_buffer_read(buffer, SIZE_MAX, &word, 4, &bench->error), &bench->error,
                   "past its end");
    rig_close(bench);
}

Test(buffer, wraps_the_callers_memory) {
    rig *bench = rig_open(NULL);
    uint32_t words[3] = {1, 2, 3};
    shale_buffer *buffer;
    shale_buffer_desc desc = {.size = sizeof words, .memory = words};
    rig_require(bench, shale_buffer_create(bench->device, &desc, &buffer, &bench->error));
    shale_fill_buffer(bench->commands, &(shale_buffer_range){buffer, 4, 4}, 9);
    rig_submit(bench);
    EXPECT_WORDS(words, 1, 9, 3);
    rig_close(bench);
}

Test(image, bad_descriptors_are_refused_by_label) {
    static uint32_t memory[64];
    static const struct {
        shale_image_desc desc;
        const char *message;
    } cases[] = {
        {{.size = {40000, 1}}, "image \"shadow\": width 40000 is over the limit, 16384"},
        {{.size = {0, 1}}, "width"},
        {{.size = {4, 4, 4}}, "needs SHALE_IMAGE_3D"},
        {{.type = SHALE_IMAGE_1D, .size = {4, 4}}, "height of 4"},
        {{.type = SHALE_IMAGE_3D, .size = {4, 4, 4}, .layers = 2}, "cannot have layers"},
        {{.size = {4, 4}, .levels = 4}, "level count 4"},
        {{.size = {4, 4}, .samples = 3}, "sample count 3"},
        {{.size = {4, 4}, .layers = 2, .memory = memory}, "to wrap memory"},
        {{.size = {4, 4}, .row_pitch = 64}, "only to wrapped memory"},
    };
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_image_desc desc = cases[i].desc;
        desc.label = "shadow";
        desc.format = SHALE_FORMAT_D32F;
        shale_image *picture;
        expect_refusal(shale_image_create(bench->device, &desc, &picture, &bench->error),
                       &bench->error, cases[i].message);
        cr_expect_null(picture);
    }
    rig_close(bench);
}

Test(image, regions_default_to_the_rest) {
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {
        .format = SHALE_FORMAT_R32U, .size = {4, 2}, .layers = 2, .levels = SHALE_ALL_LEVELS};
    shale_image *picture = rig_image(bench, &desc, NULL);
    cr_expect_eq(shale_image_query(picture)->levels, 3);
    shale_region corner = {picture, .layer = 1, .offset = {2, 1}};
    rig_require(bench, shale_image_write(&corner, (uint32_t[]){5, 6}, 8, &bench->error));
    EXPECT_WORDS(rig_read_image(bench, picture), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5, 6);
    cr_expect_eq(shale_region_bytes(&(shale_region){picture, .level = 1}), 2 * 2 * 4);
    cr_expect_eq(shale_region_bytes(&(shale_region){picture, .level = 3}), 0);
    expect_refusal(shale_image_write(&corner, &desc, 12, &bench->error), &bench->error,
                   "has 8 bytes, not 12");
    rig_close(bench);
}

Test(image, wrapped_rows_keep_their_gaps) {
    rig *bench = rig_open(NULL);
    uint32_t texels[] = {1, 1, 77, 1, 1};
    shale_image_desc desc = {
        .format = SHALE_FORMAT_R32U, .size = {2, 2}, .memory = texels, .row_pitch = 12};
    shale_image *picture = rig_image(bench, &desc, NULL);
    shale_clear_image(bench->commands, &(shale_region){picture}, &(shale_color){.u32 = {4}});
    rig_submit(bench);
    EXPECT_WORDS(texels, 4, 4, 77, 4, 4);
    rig_close(bench);
}

Test(pipeline, bad_descriptors_are_refused) {
    rig *bench = rig_open(NULL);
    shale_shader vertex = rig_shader(bench, SHALE_STAGE_VERTEX, covering_triangle());
    shale_shader misnamed = {vertex.module, "start"};
    const struct {
        shale_pipeline_desc desc;
        const char *message;
    } cases[] = {
        {{"sky"}, "pipeline \"sky\": it needs a vertex shader or a compute shader"},
        {{.shaders = {misnamed}}, "no vertex entry point 'start'; it has 'main' (vertex)"},
        {{.shaders[SHALE_STAGE_COMPUTE] = vertex}, "no compute entry point 'main'"},
        {{.shaders = {vertex, [SHALE_STAGE_COMPUTE] = vertex}}, "cannot have a vertex shader"},
        {{.shaders = {vertex, vertex}}, "both a control shader and an evaluation shader"},
        {{.shaders = {vertex}, .state.input.topology = SHALE_TOPOLOGY_PATCH_LIST},
         "needs tessellation"},
        {{.shaders = {vertex}, .state.raster.cull = 9}, "raster.cull is 9"},
        {{.shaders = {vertex}, .state.blend.targets[7].alpha.op = 9}, "op is 9"},
        {{.shaders = {vertex}, .state.input.attribute_count = 1}, "location 0 needs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_pipeline *pipeline;
        expect_refusal(
            shale_pipeline_create(bench->device, &cases[i].desc, &pipeline, &bench->error),
            &bench->error, cases[i].message);
    }
    shale_module *module;
    shale_module_desc junk = {"junk.spv", "not SPIR-V at all, no...", 24};
    expect_refusal(shale_module_create(bench->device, &junk, &module, &bench->error), &bench->error,
                   "junk.spv");
    rig_close(bench);
}
