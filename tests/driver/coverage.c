// Shading rates and sample locations, as a program sets them.
#include "expect.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static const VkImageAspectFlags COLOR = VK_IMAGE_ASPECT_COLOR_BIT;
static const VkRect2D ALL = {{0, 0}, {4, 4}};
static const VkFormat WORDS = VK_FORMAT_R32_UINT;

static picture image_for(client *app, VkFormat format, uint32_t samples, VkImageUsageFlags usage) {
    return client_image(
        app,
        (VkImageCreateInfo){.format = format, .extent = {4, 4}, .samples = samples, .usage = usage},
        COLOR);
}

static void bind_pipeline(client *app, VkGraphicsPipelineCreateInfo info, VkDynamicState dynamic,
                          const char *source) {
    info.pNext =
        &(VkPipelineRenderingCreateInfo){OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &WORDS};
    info.pDynamicState = &(VkPipelineDynamicStateCreateInfo){OF(PIPELINE_DYNAMIC_STATE_CREATE_INFO),
                                                             NULL, 0, 1, &dynamic};
    info.layout = client_layout(app, NULL);
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                      client_graphics(app, info, source));
}

static void draw_once(client *app, const VkRenderingAttachmentInfo *color, const void *chain) {
    vkCmdBeginRendering(app->commands,
                        &(VkRenderingInfo){OF(RENDERING_INFO), chain, 0, ALL, 1, 0, 1, color});
    vkCmdDraw(app->commands, 3, 1, 0, 0);
    vkCmdEndRendering(app->commands);
}

Test(coverage, the_dynamic_rate_combines_with_an_attachment) {
    client *app = client_open((client_desc){0});
    picture to = image_for(app, WORDS, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    picture rates = image_for(app, VK_FORMAT_R8_UINT, 1,
                              VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR);
    vkCmdClearColorImage(app->commands, rates.handle, GENERAL, &(VkClearColorValue){.uint32 = {1}},
                         1, &(VkImageSubresourceRange){COLOR, 0, 1, 0, 1});
    full_barrier(app->commands);
    bind_pipeline(
        app,
        (VkGraphicsPipelineCreateInfo){
            .flags = VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR},
        VK_DYNAMIC_STATE_FRAGMENT_SHADING_RATE_KHR,
        "uint main(float4 p : SV_Position, uint rate : SV_ShadingRate) : SV_Target { return 100 * "
        "rate + 10 * p.x + p.y; }");
    const VkFragmentShadingRateCombinerOpKHR combiners[] = {
        VK_FRAGMENT_SHADING_RATE_COMBINER_OP_KEEP_KHR,
        VK_FRAGMENT_SHADING_RATE_COMBINER_OP_MAX_KHR};
    EXTENDED(app, vkCmdSetFragmentShadingRateKHR)(app->commands, &(VkExtent2D){2, 1}, combiners);
    draw_once(app,
              &(VkRenderingAttachmentInfo){OF(RENDERING_ATTACHMENT_INFO), NULL, to.view, GENERAL},
              &(VkRenderingFragmentShadingRateAttachmentInfoKHR){
                  OF(RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR),
                  NULL,
                  rates.view,
                  GENERAL,
                  {8, 8}});
    expect_words(client_read(app, to, COLOR), 511, 511, 531, 531, 511, 511, 531, 531, 513, 513, 533,
                 533);
    client_close(app);
}

Test(coverage, sample_locations_are_rounded_to_the_grid_and_clamped) {
    client *app = client_open((client_desc){0});
    picture samples = image_for(app, WORDS, 2, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    picture to = image_for(app, WORDS, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    const VkPipelineSampleLocationsStateCreateInfoEXT enabled = {
        OF(PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT),
        NULL,
        true,
        {OF(SAMPLE_LOCATIONS_INFO_EXT)}};
    const VkPipelineMultisampleStateCreateInfo two = {OF(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                      &enabled, .rasterizationSamples = 2};
    bind_pipeline(app, (VkGraphicsPipelineCreateInfo){.pMultisampleState = &two},
                  VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT,
                  "uint main(float4 p : SV_Position, uint s : SV_SampleIndex) : SV_Target { return "
                  "1600 * p.x + 16 * p.y + s; }");
    const VkSampleLocationEXT places[] = {{0.17f, 1}, {0.5f, 0.5f}};
    const VkSampleLocationsInfoEXT locations = {
        OF(SAMPLE_LOCATIONS_INFO_EXT), NULL, 2, {1, 1}, 2, places};
    EXTENDED(app, vkCmdSetSampleLocationsEXT)(app->commands, &locations);
    draw_once(app,
              &(VkRenderingAttachmentInfo){OF(RENDERING_ATTACHMENT_INFO), NULL, samples.view,
                                           GENERAL, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, to.view,
                                           GENERAL},
              NULL);
    expect_words(client_read(app, to, COLOR), 315, 1915, 3515, 5115, 331);
    client_close(app);
}
