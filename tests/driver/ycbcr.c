// Where Y'CbCr formats keep their components. tests/image/ycbcr.c has the arithmetic.
#include "expect.h"

#include <stdio.h>
#include <stdlib.h>

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

// Samples the top row of a 4 x 2 image, and gives each pixel as 0xRRGGBB.
static const uint32_t *top_row(client *app, VkImage texels, VkFormat format,
                               VkImageAspectFlags aspect, VkSamplerYcbcrConversion conversion) {
    const VkSamplerYcbcrConversionInfo named = {OF(SAMPLER_YCBCR_CONVERSION_INFO), NULL,
                                                conversion};
    const VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSampler sampler = MAKE(app, Sampler, SAMPLER, conversion ? &named : NULL,
                             .addressModeU = clamp, clamp, clamp);
    VkImageView view =
        MAKE(app, ImageView, IMAGE_VIEW, conversion ? &named : NULL, 0, texels,
             VK_IMAGE_VIEW_TYPE_2D, format, .subresourceRange = {aspect, 0, 1, 0, 1});
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT, &sampler}};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 2, bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    mapped results = client_buffer(app, NULL, 16);
    const VkWriteDescriptorSet writes[] = {
        {OF(WRITE_DESCRIPTOR_SET), NULL, set, 0, 0, 1, bindings[0].descriptorType,
         .pBufferInfo = &(VkDescriptorBufferInfo){results.handle, 0, VK_WHOLE_SIZE}},
        {OF(WRITE_DESCRIPTOR_SET), NULL, set, 1, 0, 1, bindings[1].descriptorType,
         &(VkDescriptorImageInfo){NULL, view, GENERAL}}};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    VkPipelineLayout layout = client_layout(app, shape);
    const char *source =
        "[[vk::binding(0)]] RWStructuredBuffer<uint> results;"
        "[[vk::combinedImageSampler]] [[vk::binding(1)]] Texture2D t;"
        "[[vk::combinedImageSampler]] [[vk::binding(1)]] SamplerState s;"
        "[numthreads(4, 1, 1)] void main(uint x : SV_GroupIndex) {"
        "  uint4 c = round(saturate(t.SampleLevel(s, float2(x + 0.5, 0.5) / 4, 0)) * 255);"
        "  results[x] = c.r << 16 | c.g << 8 | c.b; }";
    full_barrier(app->commands);
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                      client_compute(app, layout, source));
    vkCmdBindDescriptorSets(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    return results.words;
}

static void upload(client *app, VkImage to, VkImageAspectFlags aspect, uint32_t width,
                   const void *row, size_t size) {
    vkCmdCopyBufferToImage(
        app->commands, client_buffer(app, row, size).handle, to, GENERAL, 1,
        &(VkBufferImageCopy){.imageSubresource = {aspect, 0, 0, 1}, .imageExtent = {width, 1, 1}});
}

static VkImage frame(client *app, VkFormat format) {
    return client_image(app,
                        (VkImageCreateInfo){.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                                            .format = format,
                                            .extent = {4, 2},
                                            .usage = VK_IMAGE_USAGE_SAMPLED_BIT},
                        0)
        .handle;
}

#define CONVERSION(app, ...) \
    MAKE(app, SamplerYcbcrConversion, SAMPLER_YCBCR_CONVERSION, NULL, __VA_ARGS__)

Test(ycbcr, packed_pairs_share_their_chroma) {
    client *app = client_open((client_desc){0});
    static const struct {
        VkFormat format;
        uint8_t row[16];
    } cases[] = {
        {VK_FORMAT_G8B8G8R8_422_UNORM, {1, 5, 2, 7, 3, 6, 4, 8}},
        {VK_FORMAT_B8G8R8G8_422_UNORM, {5, 1, 7, 2, 6, 3, 8, 4}},
        {VK_FORMAT_G12X4B12X4G12X4R12X4_422_UNORM_4PACK16,
         {0, 1, 0, 5, 0, 2, 0, 7, 0, 3, 0, 6, 0, 4, 0, 8}},
    };
    for (uint32_t i = 0; i < LENGTH(cases); i++) {
        VkImage texels = frame(app, cases[i].format);
        upload(app, texels, VK_IMAGE_ASPECT_COLOR_BIT, 4, cases[i].row, sizeof cases[i].row);
        expect_words(top_row(app, texels, cases[i].format, VK_IMAGE_ASPECT_COLOR_BIT,
                             CONVERSION(app, cases[i].format)),
                     0x070105, 0x070205, 0x080306, 0x080406);
    }
    client_close(app);
}

Test(ycbcr, two_planes_are_converted_or_seen_apart) {
    client *app = client_open((client_desc){0});
    const VkFormat nv12 = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
    VkImage texels = frame(app, nv12);
    upload(app, texels, VK_IMAGE_ASPECT_PLANE_0_BIT, 4, (uint8_t[]){16, 235, 63, 63}, 4);
    upload(app, texels, VK_IMAGE_ASPECT_PLANE_1_BIT, 2, (uint8_t[]){128, 128, 102, 240}, 4);
    VkSamplerYcbcrConversion hdtv = CONVERSION(
        app, nv12, VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709, VK_SAMPLER_YCBCR_RANGE_ITU_NARROW);
    expect_words(top_row(app, texels, nv12, VK_IMAGE_ASPECT_COLOR_BIT, hdtv), 0, 0xFFFFFF, 0xFF0100,
                 0xFF0100);
    VkSamplerYcbcrConversion smooth = CONVERSION(app, nv12, .chromaFilter = VK_FILTER_LINEAR);
    expect_words(top_row(app, texels, nv12, VK_IMAGE_ASPECT_COLOR_BIT, smooth), 0x801080, 0xB8EB73,
                 0xF03F66, 0xF03F66);
    expect_words(top_row(app, texels, VK_FORMAT_R8G8_UNORM, VK_IMAGE_ASPECT_PLANE_1_BIT, NULL),
                 0x808000, 0x808000, 0x66F000, 0x66F000);
    client_close(app);
}

// Planes have no record of what is written, so nothing that comes from them counts as unwritten.
// Only the last dispatch, over a plain image, is at fault.
Test(ycbcr, checks_take_planes_as_written) {
    setenv("SHALE_CHECK", "1", true);
    char *said;
    size_t said_size;
    FILE *standard_error = stderr;
    stderr = open_memstream(&said, &said_size);
    client *app = client_open((client_desc){.is_unvalidated = true, .is_not_robust = true});
    const VkFormat nv12 = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, bytes = VK_FORMAT_R8_UNORM;
    const VkImageAspectFlags color = VK_IMAGE_ASPECT_COLOR_BIT, luma = VK_IMAGE_ASPECT_PLANE_0_BIT;
    VkImage texels = frame(app, nv12), copy = frame(app, bytes);
    upload(app, texels, luma, 4, (uint8_t[]){1, 2, 3, 4}, 4);
    upload(app, texels, VK_IMAGE_ASPECT_PLANE_1_BIT, 2, (uint8_t[]){5, 7, 6, 8}, 4);
    expect_words(top_row(app, texels, nv12, color, CONVERSION(app, nv12)), 0x070105, 0x070205,
                 0x080306, 0x080406);
    expect_words(top_row(app, texels, bytes, luma, NULL), 0x010000, 0x020000, 0x030000, 0x040000);
    vkCmdCopyImage(
        app->commands, texels, GENERAL, copy, GENERAL, 1,
        &(VkImageCopy){{luma, 0, 0, 1}, .dstSubresource = {color, 0, 0, 1}, .extent = {4, 1, 1}});
    expect_words(top_row(app, copy, bytes, color, NULL), 0x010000, 0x020000, 0x030000, 0x040000);
    top_row(app, frame(app, bytes), bytes, color, NULL);
    client_close(app);
    fclose(stderr);
    stderr = standard_error;
    cr_expect(strstr(said, "nothing wrote") && strstr(said, "4 times") &&
                  strstr(said, "(dispatch 3)"),
              "got '%s'", said);
    free(said);
}

Test(ycbcr, disjoint_planes_each_have_their_memory) {
    client *app = client_open((client_desc){0});
    const VkFormat format = VK_FORMAT_G8_B8_R8_3PLANE_422_UNORM;
    VkImage texels = MAKE(app, Image, IMAGE, NULL, VK_IMAGE_CREATE_DISJOINT_BIT, VK_IMAGE_TYPE_2D,
                          format, {4, 2, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT, VK_IMAGE_TILING_LINEAR,
                          VK_IMAGE_USAGE_SAMPLED_BIT);
    VkBindImagePlaneMemoryInfo planes[3];
    VkBindImageMemoryInfo binds[3];
    for (uint32_t i = 0; i < 3; i++) {
        VkImageAspectFlagBits aspect = VK_IMAGE_ASPECT_PLANE_0_BIT << i;
        VkMemoryRequirements2 needed = {OF(MEMORY_REQUIREMENTS_2)};
        const VkImagePlaneMemoryRequirementsInfo plane = {OF(IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO),
                                                          NULL, aspect};
        vkGetImageMemoryRequirements2(
            app->device,
            &(VkImageMemoryRequirementsInfo2){OF(IMAGE_MEMORY_REQUIREMENTS_INFO_2), &plane, texels},
            &needed);
        planes[i] = (VkBindImagePlaneMemoryInfo){OF(BIND_IMAGE_PLANE_MEMORY_INFO), NULL, aspect};
        binds[i] =
            (VkBindImageMemoryInfo){OF(BIND_IMAGE_MEMORY_INFO), &planes[i], texels,
                                    client_memory(app, needed.memoryRequirements.size, NULL)};
        uint8_t *bytes;
        VkSubresourceLayout layout;
        VK(vkMapMemory(app->device, binds[i].memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes));
        vkGetImageSubresourceLayout(app->device, texels, &(VkImageSubresource){aspect}, &layout);
        memcpy(bytes + layout.offset, (uint8_t[][4]){{1, 2, 3, 4}, {5, 6}, {7, 8}}[i], 4);
    }
    VK(vkBindImageMemory2(app->device, 3, binds));
    client_make_general(app, texels,
                        VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT |
                            VK_IMAGE_ASPECT_PLANE_2_BIT);
    expect_words(top_row(app, texels, format, VK_IMAGE_ASPECT_COLOR_BIT, CONVERSION(app, format)),
                 0x070105, 0x070205, 0x080306, 0x080406);
    client_close(app);
}
