// Command lists and what they bind, seen through compute shaders.
#include "expect.h"

#include <fenv.h>
#include <pthread.h>
#include <unistd.h>

static const shader_text add_pushed = {
    .hlsl = "RWStructuredBuffer<uint> total;\n"
            "[[vk::push_constant]] struct { uint step; } pushed;\n"
            "[[vk::constant_id(3)]] const uint scale = 1;\n"
            "[numthreads(1, 1, 1)] void main() { InterlockedAdd(total[0], pushed.step * scale); }"};

static void dispatch_with(rig *bench, shale_pipeline *pipeline, const shale_binding *bindings,
                          uint32_t count, uint32_t step) {
    shale_dispatch(
        bench->commands,
        &(shale_dispatch_desc){pipeline, {bindings, count, &step, sizeof step}, {1, 1, 1}});
}

Test(dispatch, a_list_runs_again_and_outlives_its_objects) {
    rig *bench = rig_open(NULL);
    uint32_t total = 0;
    shale_binding binding = {0};
    shale_buffer_desc desc = {.size = sizeof total, .memory = &total};
    rig_require(bench,
                shale_buffer_create(bench->device, &desc, &binding.buffer.buffer, &bench->error));
    shale_shader shader = rig_shader(bench, SHALE_STAGE_COMPUTE, add_pushed);
    shale_pipeline *pipeline =
        rig_pipeline(bench, &(shale_pipeline_desc){.shaders[SHALE_STAGE_COMPUTE] = shader});
    shale_module_destroy(shader.module);
    dispatch_with(bench, pipeline, &binding, 1, 1);
    dispatch_with(bench, pipeline, &binding, 1, 10);
    shale_pipeline_destroy(pipeline);
    shale_buffer_destroy(binding.buffer.buffer);
    for (uint32_t turn = 1; turn <= 3; turn++) {
        rig_require(bench, shale_commands_submit(bench->commands, &bench->error));
        cr_expect_eq(total, 11 * turn);
    }
    rig_close(bench);
}

Test(dispatch, indirect_counts_are_read_when_it_runs) {
    rig *bench = rig_open(NULL);
    shale_binding total = {.buffer = {rig_buffer(bench, NULL, 4)}};
    shale_buffer_range groups = {rig_buffer(bench, NULL, 16), 4};
    shale_dispatch_desc desc = {rig_compute_pipeline(bench, add_pushed),
                                {&total, 1, &(uint32_t){1}, 4},
                                .indirect = groups};
    shale_dispatch(bench->commands, &desc);
    shale_fill_buffer(bench->commands, &groups, 3);
    shale_dispatch(bench->commands, &desc);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, total.buffer.buffer), 27);

    shale_fill_buffer(bench->commands, &groups, UINT32_MAX);
    shale_dispatch(bench->commands, &desc);
    expect_mistake(bench, "workgroups are over the limit");
    rig_close(bench);
}

Test(dispatch, arrays_ranges_and_sets) {
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){.hlsl = "[[vk::binding(5, 2)]] StructuredBuffer<uint> inputs[4];\n"
                                     "[[vk::binding(0)]] RWStructuredBuffer<uint2> results;\n"
                                     "[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {\n"
                                     "  results[i] = uint2(inputs[i][0], inputs[i][1]); }"});
    shale_buffer *source = rig_buffer(bench, (uint32_t[]){1, 2, 3, 4}, 16);
    shale_binding bindings[] = {
        {2, 5, 2, {source, 8, 4}},
        {2, 5, 0, {source}},
        {7, 7, .buffer = {source, 999}}, // unused, and so unchecked
        {0, 0, .buffer = {rig_buffer(bench, NULL, 32)}},
    };
    dispatch_with(bench, pipeline, bindings, COUNT_OF(bindings), 0);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, bindings[3].buffer.buffer), 1, 2, 0, 0, 3, 0, 0, 0);
    rig_close(bench);
}

Test(dispatch, texel_buffers_views_and_samplers) {
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){.hlsl = "Texture2D<uint4> picture; SamplerState edge;\n"
                                     "RWBuffer<uint4> texels;\n"
                                     "[numthreads(1, 1, 1)] void main() {\n"
                                     "  texels[1] = picture.SampleLevel(edge, 5.1, 0); }"});
    shale_image_desc desc = {.format = SHALE_FORMAT_RG8U, .size = {2, 1}, .layers = 2};
    shale_binding bindings[] = {
        {0, 0,
         .view = {rig_image(bench, &desc, (uint8_t[]){1, 2, 3, 4, 5, 6, 7, 8}), .layer = 1,
                  .swizzle = {SHALE_SWIZZLE_G, SHALE_SWIZZLE_R, SHALE_SWIZZLE_ONE,
                              SHALE_SWIZZLE_ZERO}}},
        {0, 1, .sampler.address = {SHALE_ADDRESS_CLAMP, SHALE_ADDRESS_CLAMP}},
        {0, 2, .buffer = {rig_buffer(bench, NULL, 8)}, .texel_format = SHALE_FORMAT_RGBA8U},
    };
    dispatch_with(bench, pipeline, bindings, COUNT_OF(bindings), 0);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, bindings[2].buffer.buffer), 0, 0x00010708);

    bindings[2].texel_format = SHALE_FORMAT_UNDEFINED;
    dispatch_with(bench, pipeline, bindings, COUNT_OF(bindings), 0);
    expect_mistake(bench, "set 0, binding 2 ('texels') needs a texel_format");
    desc = (shale_image_desc){"fog", SHALE_IMAGE_3D, SHALE_FORMAT_RG8U, {2, 2, 2}};
    bindings[0].view = (shale_view){rig_image(bench, &desc, NULL)};
    dispatch_with(bench, pipeline, bindings, COUNT_OF(bindings), 0);
    expect_mistake(bench, "needs an image that is not 3D, but has image \"fog\"");
    rig_close(bench);
}

Test(dispatch, mistakes_name_the_binding_and_stop_the_list) {
    rig *bench = rig_open(NULL), *other = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(bench, add_pushed);
    shale_buffer *buffer = rig_buffer(bench, NULL, 8);
    const struct {
        shale_binding bindings[2];
        uint32_t count;
        const char *message;
    } cases[] = {
        {{{0}},
         0,
         "shale_dispatch: set 0, binding 0 ('total') is used by pipeline, and is not bound"},
        {{{0}}, 1, "needs a buffer"},
        {{{.buffer = {buffer, 2}}}, 1, "no multiple of 4"},
        {{{.buffer = {buffer, 4, 8}}}, 1, "past its end"},
        {{{.buffer = {buffer}}, {.buffer = {buffer}}}, 2, "bound twice"},
        {{{.element = UINT32_MAX, .buffer = {buffer}}}, 1, "descriptors are over the limit"},
        {{{.buffer = {rig_buffer(other, NULL, 4)}}}, 1, "belongs to another device"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shale_fill_buffer(bench->commands, &(shale_buffer_range){buffer}, 1);
        dispatch_with(bench, pipeline, cases[i].bindings, cases[i].count, 1);
        shale_end_pass(bench->commands); // a later mistake, which must not replace it
        expect_mistake(bench, cases[i].message);
    }
    EXPECT_WORDS(rig_read_buffer(bench, buffer), 0, 0);
    rig_close(other);
    rig_close(bench);
}

typedef struct scaled_build {
    shale_device *device;
    shale_module *module;
    shale_specialization scale;
    shale_pipeline *pipeline;
} scaled_build;

static void *build_scaled(void *context) {
    scaled_build *build = context;
    shale_pipeline_desc desc = {
        .shaders[SHALE_STAGE_COMPUTE] = {build->module, NULL, &build->scale, 1}};
    shale_pipeline_create(build->device, &desc, &build->pipeline, NULL);
    return NULL;
}

Test(dispatch, pipelines_are_specialized_on_several_threads) {
    rig *bench = rig_open(NULL);
    shale_module *module = rig_shader(bench, SHALE_STAGE_COMPUTE, add_pushed).module;
    scaled_build builds[8];
    pthread_t threads[COUNT_OF(builds)];
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        builds[i] = (scaled_build){bench->device, module, {3, 1u << 4 * i}};
        cr_assert_eq(pthread_create(&threads[i], NULL, build_scaled, &builds[i]), 0);
    }
    shale_binding total = {.buffer = {rig_buffer(bench, NULL, 4)}};
    for (uint32_t i = 0; i < COUNT_OF(builds); i++) {
        pthread_join(threads[i], NULL);
        dispatch_with(bench, builds[i].pipeline, &total, 1, i + 1);
    }
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, total.buffer.buffer), 0x87654321);
    rig_close(bench);
}

Test(dispatch, the_callers_float_state_is_kept_and_ignored) {
    float values[] = {1, 3, 0x1p-100f, 0};
    compute_job job = {
        {.hlsl = "RWStructuredBuffer<float> v; [numthreads(1, 1, 1)] void main() {"
                 "  v[0] /= v[1]; v[1] = 1.0 / 3.0; v[2] *= 0.000000001; v[3] = 1 / v[3]; }"},
        {BUFFER_OF(values)}};
    fesetround(FE_TOWARDZERO);
    feclearexcept(FE_ALL_EXCEPT);
    run_compute(&job);
    cr_expect_eq(fegetround(), FE_TOWARDZERO);
    cr_expect_eq(fetestexcept(FE_DIVBYZERO | FE_UNDERFLOW), 0);
    volatile float tiny = 0x1p-140f;
    cr_expect_gt(tiny * 2, 0);
    EXPECT_WORDS(values, 0x3EAAAAAB, 0x3EAAAAAB, 0, 0x7F800000);
}

static const shader_text endless = {.hlsl = "RWStructuredBuffer<uint> total;\n"
                                            "[numthreads(1, 1, 1)] void main() {\n"
                                            "  while (total[1] == 0) total[0]++; }",
                                    .flags = "-Zi"};

Test(dispatch, a_failure_stops_the_list_and_spares_the_device) {
    rig *bench = rig_open(&(shale_device_desc){.max_loops = 1000});
    shale_binding total = {.buffer = {rig_buffer(bench, NULL, 8)}};
    shale_buffer_range flag = {total.buffer.buffer, 4};
    dispatch_with(bench, rig_compute_pipeline(bench, endless), &total, 1, 0);
    shale_fill_buffer(bench->commands, &flag, 1);
    expect_mistake(bench, "test.hlsl:3");
    cr_expect_eq(bench->error.place, SHALE_PLACE_LINE);
    cr_expect_eq(bench->error.cause, SHALE_CAUSE_LOOP_LIMIT);
    cr_expect_null(strstr(bench->error.message, "--"), "the library has no flags");
    cr_expect_eq(((uint32_t *)rig_read_buffer(bench, flag.buffer))[1], 0);
    shale_fill_buffer(bench->commands, &total.buffer, 1);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, flag.buffer), 1, 1);
    rig_close(bench);
}

static void *cancel_soon(void *commands) {
    usleep(20000);
    shale_commands_cancel(commands);
    return NULL;
}

Test(dispatch, cancelling_ends_an_endless_loop, .timeout = 60) {
    rig *bench = rig_open(&(shale_device_desc){.max_loops = UINT64_MAX});
    shale_binding total = {.buffer = {rig_buffer(bench, NULL, 8)}};
    dispatch_with(bench, rig_compute_pipeline(bench, endless), &total, 1, 0);
    pthread_t canceller;
    cr_assert_eq(pthread_create(&canceller, NULL, cancel_soon, bench->commands), 0);
    cr_expect_eq(shale_commands_submit(bench->commands, NULL), SHALE_CANCELLED);
    pthread_join(canceller, NULL);
    cr_expect_eq(shale_commands_submit(bench->commands, NULL), SHALE_CANCELLED);
    shale_commands_reset(bench->commands);
    cr_expect_eq(shale_commands_submit(bench->commands, NULL), SHALE_OK);
    rig_close(bench);
}

// Threads remember the blocks that they have decoded.
Test(dispatch, a_compressed_image_is_read_as_it_is_now) {
    rig *bench = rig_open(&(shale_device_desc){.threads = 1});
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){.hlsl = "Texture2D picture : register(t0);\n"
                                     "RWStructuredBuffer<uint> red : register(u1);\n"
                                     "[numthreads(1, 1, 1)] void main() {\n"
                                     "    red[0] = round(255 * picture[uint2(0, 0)].r); }"});
    shale_image *picture =
        rig_image(bench, &(shale_image_desc){.format = SHALE_FORMAT_BC4, .size = {4, 4}}, NULL);
    static const struct {
        shale_format format;
        uint64_t block;
        uint32_t red;
    } steps[] = {{SHALE_FORMAT_BC4, 200, 200},
                 {SHALE_FORMAT_BC4, 0xF807, 7},
                 {SHALE_FORMAT_BC1, 0xF807, 255}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const shale_binding bindings[] = {{.view = {picture, .format = steps[i].format}},
                                          {.binding = 1, .buffer = {rig_buffer(bench, NULL, 4)}}};
        rig_require(bench, shale_image_write(&(shale_region){picture}, &steps[i].block,
                                             sizeof steps[i].block, &bench->error));
        dispatch_with(bench, pipeline, bindings, COUNT_OF(bindings), 0);
        rig_submit(bench);
        EXPECT_WORDS(rig_read_buffer(bench, bindings[1].buffer.buffer), steps[i].red);
    }
    rig_close(bench);
}
