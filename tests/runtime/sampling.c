// What sampling keeps between batches or shares between descriptors, seen through compute shaders.
#include "expect.h"

Test(sampling, decoded_texels_do_not_outlast_a_change) {
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench,
        (shader_text){
            .hlsl =
                "Texture2D picture; SamplerState smooth;\n"
                "RWStructuredBuffer<float> results;\n"
                "[numthreads(8, 8, 1)] void main(uint3 at : SV_GroupThreadID) {\n"
                "  results[at.x + 8 * at.y] = picture.SampleLevel(smooth, at.xy / 64.0, 0).r; }"});
    shale_image *picture = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_RGBA8_SRGB, .size = {16, 16}}, NULL);
    const shale_binding bindings[] = {
        {0, 0, .view = {picture}},
        {0, 1},
        {0, 2, .buffer = {rig_buffer(bench, NULL, 64 * sizeof(float))}}};
    // With one thread or many, some thread meets the same view again.
    for (int turn = 0; turn < 8; turn++) {
        shale_clear_image(bench->commands, &(shale_region){picture},
                          &(shale_color){{(float)(turn % 2)}});
        shale_dispatch(bench->commands, &(shale_dispatch_desc){pipeline, {bindings, 3}, {1, 1, 1}});
        rig_submit(bench);
        cr_expect_eq(((const float *)rig_read_buffer(bench, bindings[2].buffer.buffer))[63],
                     (float)(turn % 2));
    }
    rig_close(bench);
}

Test(sampling, decoded_texels_do_not_outlast_the_shaders_own_write) {
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench,
        (shader_text){.hlsl = "Texture2D picture; SamplerState smooth; RWTexture2D<float4> same;\n"
                              "RWStructuredBuffer<float> results;\n"
                              "[numthreads(8, 8, 1)] void main(uint3 at : SV_GroupThreadID) {\n"
                              "  same[at.xy] = 1 + picture.SampleLevel(smooth, at.xy / 8.0, 0);\n"
                              "  AllMemoryBarrierWithGroupSync();\n"
                              "  results[at.x + 8 * at.y] =\n"
                              "      picture.SampleLevel(smooth, at.yx / 8.0, 0).r; }"});
    shale_image *picture = rig_image(
        bench, &(shale_image_desc){.format = SHALE_FORMAT_RGBA8_SRGB, .size = {8, 8}}, NULL);
    const shale_binding bindings[] = {
        {0, 0, .view = {picture}},
        {0, 1},
        {0, 2, .view = {picture, .format = SHALE_FORMAT_RGBA8}},
        {0, 3, .buffer = {rig_buffer(bench, NULL, 64 * sizeof(float))}}};
    shale_dispatch(bench->commands, &(shale_dispatch_desc){pipeline, {bindings, 4}, {1, 1, 1}});
    rig_submit(bench);
    cr_expect_eq(((const float *)rig_read_buffer(bench, bindings[3].buffer.buffer))[63], 1);
    rig_close(bench);
}

// Most of the images are alike. One is bound twice, one is wider, and one is swizzled.
Test(sampling, each_lane_reads_its_own_image) {
    enum { IMAGES = 8, WIDER = 3, SWIZZLED = 5, REPEATED = 7 };
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench, (shader_text){.hlsl = "[[vk::binding(0)]] SamplerState smooth;\n"
                                     "[[vk::binding(1)]] RWStructuredBuffer<float> results;\n"
                                     "[[vk::binding(2)]] Texture2D pictures[8];\n"
                                     "[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {\n"
                                     "  float2 at = float2(i / 8 * 0.25, 0.5);\n"
                                     "  results[i] = pictures[NonUniformResourceIndex(i * 5 % "
                                     "8)].SampleLevel(smooth, at, 0).r; }"});
    shale_binding bindings[2 + IMAGES] = {
        {0, 0}, {0, 1, .buffer = {rig_buffer(bench, NULL, 64 * sizeof(float))}}};
    for (uint32_t i = 0; i < REPEATED; i++) {
        const float base = 16.0f * (float)i, texels[] = {base, base + 4, base + 8, base + 12};
        shale_image_desc desc = {.format = SHALE_FORMAT_R32F, .size = {i == WIDER ? 4 : 2, 1}};
        bindings[2 + i] = (shale_binding){0, 2, i, .view = {rig_image(bench, &desc, texels)}};
    }
    bindings[2 + SWIZZLED].view.swizzle[0] = SHALE_SWIZZLE_ONE;
    bindings[2 + REPEATED] = (shale_binding){0, 2, REPEATED, .view = bindings[2].view};
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){pipeline, {bindings, COUNT_OF(bindings)}, {1, 1, 1}});
    rig_submit(bench);
    const float *results = rig_read_buffer(bench, bindings[1].buffer.buffer);
    static const float narrow[] = {2, 0, 2, 4}, wide[] = {6, 2, 6, 10};
    for (int lane = 0; lane < 64; lane++) {
        int i = lane * 5 % IMAGES % REPEATED, place = lane / 8 % 4;
        float want = i == SWIZZLED ? 1 : 16.0f * (float)i + (i == WIDER ? wide : narrow)[place];
        cr_expect_eq(results[lane], want, "lane %d: got %g, want %g", lane, results[lane], want);
    }
    rig_close(bench);
}

// Decoded texels are kept by view, and there are more here than there is room for. Each lane
// first chooses its own image, and then all lanes read each in turn.
Test(sampling, many_decoded_images_stay_apart) {
    enum { IMAGES = 64 };
    rig *bench = rig_open(NULL);
    shale_pipeline *pipeline = rig_compute_pipeline(
        bench,
        (shader_text){
            .hlsl =
                "[[vk::binding(0)]] SamplerState smooth;\n"
                "[[vk::binding(1)]] RWStructuredBuffer<float2> results;\n"
                "[[vk::binding(2)]] Texture2D pictures[64];\n"
                "[numthreads(8, 8, 1)] void main(uint3 at : SV_GroupThreadID, uint i : "
                "SV_GroupIndex) {\n"
                "  float2 uv = at.xy / 8.0, found = 0;\n"
                "  found.x = pictures[NonUniformResourceIndex(i)].SampleLevel(smooth, uv, 0).a;\n"
                "  for (uint k = 0; k < 128; k++) {\n"
                "    float alpha = pictures[k % 64].SampleLevel(smooth, uv, 0).a;\n"
                "    found.y = k % 64 == i ? alpha : found.y; }\n"
                "  results[i] = found; }"});
    shale_binding bindings[2 + IMAGES] = {
        {0, 0}, {0, 1, .buffer = {rig_buffer(bench, NULL, 2 * IMAGES * sizeof(float))}}};
    for (uint32_t i = 0; i < IMAGES; i++) {
        const uint32_t texel = i << 24;
        shale_image_desc desc = {.format = SHALE_FORMAT_RGBA8_SRGB, .size = {1, 1}};
        bindings[2 + i] = (shale_binding){0, 2, i, .view = {rig_image(bench, &desc, &texel)}};
    }
    shale_dispatch(bench->commands,
                   &(shale_dispatch_desc){pipeline, {bindings, COUNT_OF(bindings)}, {1, 1, 1}});
    rig_submit(bench);
    const float *results = rig_read_buffer(bench, bindings[1].buffer.buffer);
    for (int i = 0; i < 2 * IMAGES; i++) {
        const int lane = i / 2;
        cr_expect_eq(results[i], (float)lane / 255, "lane %d: got %g", lane, results[i]);
    }
    rig_close(bench);
}
