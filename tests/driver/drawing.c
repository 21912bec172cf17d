// Passes, dynamic state, secondary command buffers and queries, on images of 4 x 4 pixels.
#include "expect.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static const VkPipelineBindPoint GRAPHICS = VK_PIPELINE_BIND_POINT_GRAPHICS;
static const VkImageAspectFlags COLOR = VK_IMAGE_ASPECT_COLOR_BIT;
static const VkRect2D ALL = {{0, 0}, {4, 4}};
static const VkFormat WORDS = VK_FORMAT_R32_UINT;
static const char PUSHED[] = "struct P { uint value; }; [[vk::push_constant]] P pushed; uint "
                             "main() : SV_Target { return pushed.value; }";

static picture color_image(client *app, VkFormat format, uint32_t samples) {
    return client_image(app,
                        (VkImageCreateInfo){.format = format,
                                            .extent = {4, 4},
                                            .samples = samples,
                                            .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                                     VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT},
                        COLOR);
}

static void begin_words(client *app, picture to, VkRect2D area, VkRenderingFlags flags,
                        const VkRenderingAttachmentInfo *stencil) {
    const VkRenderingAttachmentInfo color = {OF(RENDERING_ATTACHMENT_INFO),
                                             NULL,
                                             to.view,
                                             GENERAL,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .clearValue.color.uint32 = {1}};
    vkCmdBeginRendering(app->commands, &(VkRenderingInfo){OF(RENDERING_INFO), NULL, flags, area, 1,
                                                          0, 1, &color, NULL, stencil});
}

static VkPipeline pushed_words(client *app, VkPipelineLayout layout, VkFormat stencil,
                               uint32_t count, const VkDynamicState *dynamic) {
    const VkPipelineRenderingCreateInfo formats = {
        OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &WORDS, .stencilAttachmentFormat = stencil};
    const VkPipelineDynamicStateCreateInfo states = {OF(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL,
                                                     0, count, dynamic};
    return client_graphics(app,
                           (VkGraphicsPipelineCreateInfo){
                               .pNext = &formats, .pDynamicState = &states, .layout = layout},
                           PUSHED);
}

static void draw_word(VkCommandBuffer commands, VkPipelineLayout layout, uint32_t word) {
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof word, &word);
    vkCmdDraw(commands, 3, 1, 0, 0);
}

Test(drawing, dynamic_state_changes_between_draws_and_outlives_a_bind) {
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_SCISSOR,
                                             VK_DYNAMIC_STATE_CULL_MODE,
                                             VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE,
                                             VK_DYNAMIC_STATE_STENCIL_OP,
                                             VK_DYNAMIC_STATE_STENCIL_REFERENCE,
                                             VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
                                             VK_DYNAMIC_STATE_STENCIL_WRITE_MASK};
    const VkStencilFaceFlags both = VK_STENCIL_FACE_FRONT_AND_BACK;
    client *app = client_open((client_desc){0});
    VkCommandBuffer commands = app->commands;
    VkPipelineLayout layout = client_layout(app, NULL);
    picture to = color_image(app, WORDS, 1);
    picture marks =
        client_image(app,
                     (VkImageCreateInfo){.format = VK_FORMAT_S8_UINT,
                                         .extent = {4, 4},
                                         .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT},
                     VK_IMAGE_ASPECT_STENCIL_BIT);
    begin_words(app, to, ALL, 0,
                &(VkRenderingAttachmentInfo){OF(RENDERING_ATTACHMENT_INFO), NULL, marks.view,
                                             GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR});
    vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
    vkCmdSetStencilTestEnable(commands, true);
    vkCmdSetStencilReference(commands, both, 5);
    vkCmdSetStencilCompareMask(commands, both, 0xFF);
    vkCmdSetStencilWriteMask(commands, both, 0xFF);
    vkCmdSetStencilOp(commands, both, VK_STENCIL_OP_KEEP, VK_STENCIL_OP_REPLACE, VK_STENCIL_OP_KEEP,
                      VK_COMPARE_OP_ALWAYS);
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){{1, 0}, {2, 4}});
    vkCmdBindPipeline(commands, GRAPHICS,
                      pushed_words(app, layout, VK_FORMAT_S8_UINT, LENGTH(dynamic), dynamic));
    draw_word(commands, layout, 2);

    vkCmdBindPipeline(commands, GRAPHICS,
                      pushed_words(app, layout, VK_FORMAT_S8_UINT, LENGTH(dynamic), dynamic));
    vkCmdSetStencilOp(commands, both, VK_STENCIL_OP_KEEP, VK_STENCIL_OP_KEEP, VK_STENCIL_OP_KEEP,
                      VK_COMPARE_OP_EQUAL);
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){{0, 1}, {4, 1}});
    draw_word(commands, layout, 3);
    vkCmdSetCullMode(commands, VK_CULL_MODE_BACK_BIT);
    draw_word(commands, layout, 4);
    vkCmdEndRendering(commands);
    expect_words(client_read(app, to, COLOR), 1, 2, 2, 1, 1, 3, 3, 1, 1, 2, 2, 1);
    client_close(app);
}

Test(drawing, sample_masks_blending_and_write_masks_can_be_dynamic) {
    static const VkDynamicState dynamic[] = {
        VK_DYNAMIC_STATE_SAMPLE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT,
        VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT};
    const VkFormat bytes = VK_FORMAT_R8G8B8A8_UNORM;
    const VkBlendFactor one = VK_BLEND_FACTOR_ONE;
    client *app = client_open((client_desc){0});
    VkCommandBuffer commands = app->commands;
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                                   &bytes};
    const VkPipelineDynamicStateCreateInfo states = {OF(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL,
                                                     0, LENGTH(dynamic), dynamic};
    const VkPipelineMultisampleStateCreateInfo four = {OF(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                       .rasterizationSamples = 4};
    VkPipeline pipeline =
        client_graphics(app,
                        (VkGraphicsPipelineCreateInfo){.pNext = &formats,
                                                       .pDynamicState = &states,
                                                       .pMultisampleState = &four,
                                                       .layout = client_layout(app, NULL)},
                        "float4 main() : SV_Target { return 64 / 255.0; }");
    picture samples = color_image(app, bytes, 4), to = color_image(app, bytes, 1);
    const VkRenderingAttachmentInfo color = {
        OF(RENDERING_ATTACHMENT_INFO), NULL,    samples.view, GENERAL,
        VK_RESOLVE_MODE_AVERAGE_BIT,   to.view, GENERAL,      VK_ATTACHMENT_LOAD_OP_CLEAR};
    vkCmdBeginRendering(commands,
                        &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, ALL, 1, 0, 1, &color});
    vkCmdBindPipeline(commands, GRAPHICS, pipeline);
    EXTENDED(app, vkCmdSetColorBlendEquationEXT)
    (commands, 0, 1, &(VkColorBlendEquationEXT){one, one, VK_BLEND_OP_ADD, one, one});
    const struct {
        VkSampleMask samples;
        VkBool32 blends;
        VkColorComponentFlags channels;
    } draws[] = {{0xF, false, 7}, {0xF, false, 1}, {0xF, true, 2}, {1, true, 4}};
    for (uint32_t i = 0; i < LENGTH(draws); i++) {
        EXTENDED(app, vkCmdSetSampleMaskEXT)(commands, 4, &draws[i].samples);
        EXTENDED(app, vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &draws[i].blends);
        EXTENDED(app, vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &draws[i].channels);
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
    expect_words(client_read(app, to, COLOR), 0x00508040);
    client_close(app);
}

static bool is_inside(VkRect2D area, uint32_t x, uint32_t y) {
    return x - (uint32_t)area.offset.x < area.extent.width &&
           y - (uint32_t)area.offset.y < area.extent.height;
}

// The areas cut blocks and tiles on every side. A clear of the whole area is resolved in the tiles,
// and one of a part is not.
Test(drawing, a_resolve_keeps_to_the_render_area_and_follows_clears) {
    enum { WIDTH = 100, HEIGHT = 80 };
    const VkRect2D area = {{13, 5}, {70, 66}}, drawn = {{13, 21}, {50, 50}},
                   cleared[] = {area, {{30, 9}, {41, 30}}};
    const VkFormat bytes = VK_FORMAT_R8G8B8A8_UNORM;
    client *app = client_open((client_desc){0});
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                                   &bytes};
    const VkPipelineMultisampleStateCreateInfo half = {OF(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                       .rasterizationSamples = 4,
                                                       .pSampleMask = &(uint32_t){5}};
    const VkPipelineViewportStateCreateInfo viewports = {
        OF(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0,     1,
        &(VkViewport){0, 0, WIDTH, HEIGHT},      1,    &drawn};
    VkPipeline pipeline =
        client_graphics(app,
                        (VkGraphicsPipelineCreateInfo){.pNext = &formats,
                                                       .pViewportState = &viewports,
                                                       .pMultisampleState = &half,
                                                       .layout = client_layout(app, NULL)},
                        "float4 main() : SV_Target { return float4(0.8, 0, 0, 0); }");
    VkImageCreateInfo info = {
        .format = bytes, .extent = {WIDTH, HEIGHT}, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    const picture to = client_image(app, info, COLOR);
    info.samples = 4;
    const VkRenderingAttachmentInfo color = {OF(RENDERING_ATTACHMENT_INFO),
                                             NULL,
                                             client_image(app, info, COLOR).view,
                                             GENERAL,
                                             VK_RESOLVE_MODE_AVERAGE_BIT,
                                             to.view,
                                             GENERAL,
                                             VK_ATTACHMENT_LOAD_OP_CLEAR,
                                             .clearValue.color = {{0, 0.4f}}};
    const mapped read = client_buffer(app, NULL, sizeof(uint32_t[HEIGHT][WIDTH]));
    for (uint32_t i = 0; i < LENGTH(cleared); i++) {
        VkCommandBuffer commands = app->commands;
        vkCmdClearColorImage(commands, to.handle, GENERAL, &(VkClearColorValue){{1, 1, 1, 1}}, 1,
                             &(VkImageSubresourceRange){COLOR, 0, 1, 0, 1});
        full_barrier(commands);
        vkCmdBeginRendering(commands,
                            &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, area, 1, 0, 1, &color});
        vkCmdBindPipeline(commands, GRAPHICS, pipeline);
        vkCmdDraw(commands, 3, 1, 0, 0);
        vkCmdClearAttachments(commands, 1, &(VkClearAttachment){COLOR, 0, {{{0, 0, 0.4f}}}}, 1,
                              &(VkClearRect){cleared[i], 0, 1});
        vkCmdDraw(commands, 3, 1, 0, 0);
        vkCmdEndRendering(commands);
        full_barrier(commands);
        vkCmdCopyImageToBuffer(
            commands, to.handle, GENERAL, read.handle, 1,
            &(VkBufferImageCopy){0, 0, 0, {COLOR, 0, 0, 1}, {0}, {WIDTH, HEIGHT, 1}});
        client_run(app);
        uint32_t wrong = 0;
        for (uint32_t at = 0; at < WIDTH * HEIGHT; at++) {
            const uint32_t x = at % WIDTH, y = at / WIDTH,
                           behind = is_inside(cleared[i], x, y) ? 102 << 16 : 102 << 8,
                           mean = is_inside(drawn, x, y) ? behind / 2 + 102 : behind;
            wrong += read.words[at] != (is_inside(area, x, y) ? mean : UINT32_MAX);
        }
        cr_expect_eq(wrong, 0, "%u pixels are wrong after clear %u", wrong, i);
    }
    client_close(app);
}

Test(drawing, a_pass_without_attachments_has_the_samples_that_were_last_set) {
    client *app = client_open((client_desc){0});
    VkCommandBuffer commands = app->commands;
    const VkPipelineDynamicStateCreateInfo states = {
        OF(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL, 0, 1,
        &(VkDynamicState){VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT}};
    VkPipeline pipeline = client_graphics(
        app,
        (VkGraphicsPipelineCreateInfo){
            .pDynamicState = &states,
            .pColorBlendState =
                &(VkPipelineColorBlendStateCreateInfo){OF(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO)},
            .layout = client_layout(app, NULL)},
        "void main() {}");
    VkQueryPool queries = MAKE(app, QueryPool, QUERY_POOL, NULL, 0, VK_QUERY_TYPE_OCCLUSION, 1);
    vkCmdResetQueryPool(commands, queries, 0, 1);
    vkCmdBeginQuery(commands, queries, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    vkCmdBeginRendering(commands, &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, ALL, 1});
    vkCmdBindPipeline(commands, GRAPHICS, pipeline);
    for (uint32_t samples = 2; samples <= 4; samples *= 2) {
        EXTENDED(app, vkCmdSetRasterizationSamplesEXT)(commands, samples);
        vkCmdDraw(commands, 3, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
    vkCmdEndQuery(commands, queries, 0);
    client_run(app);
    uint32_t passed;
    VK(vkGetQueryPoolResults(app->device, queries, 0, 1, 4, &passed, 4, 0));
    cr_expect_eq(passed, 16 * (2 + 4));
    client_close(app);
}

// Each point is drawn at the pixel that its vertex numbers.
Test(drawing, each_of_many_draws_has_its_own_range_and_index) {
    client *app = client_open((client_desc){0});
    const VkPipelineShaderStageCreateInfo stage = client_shader(
        app, VK_SHADER_STAGE_VERTEX_BIT,
        "float4 main(uint i : SV_VertexID, [[vk::builtin(\"DrawIndex\")]] uint draw : D,"
        "    out uint word : W, [[vk::builtin(\"PointSize\")]] out float size : S) : SV_Position {"
        "word = 10 + draw; size = 1; return float4(i % 4 * 0.5 - 0.75, i / 4 * 0.5 - 0.75, 0, 1); "
        "}");
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                                   &WORDS};
    const VkPipelineInputAssemblyStateCreateInfo points = {
        OF(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO)};
    VkPipeline pipeline =
        client_graphics(app,
                        (VkGraphicsPipelineCreateInfo){.pNext = &formats,
                                                       .stageCount = 1,
                                                       .pStages = &stage,
                                                       .pInputAssemblyState = &points,
                                                       .layout = client_layout(app, NULL)},
                        "uint main(nointerpolation uint word : W) : SV_Target { return word; }");
    const VkMultiDrawInfoEXT plain[] = {{3, 1}, {2, 1}, {0, 2}}; // the stride skips the second
    const VkMultiDrawIndexedInfoEXT indexed[] = {{0, 1, 4}, {1, 1, 5}};
    picture to = color_image(app, WORDS, 1);
    begin_words(app, to, ALL, 0, NULL);
    vkCmdBindPipeline(app->commands, GRAPHICS, pipeline);
    vkCmdBindIndexBuffer(app->commands, client_buffer(app, (uint32_t[]){0, 2}, 8).handle, 0,
                         VK_INDEX_TYPE_UINT32);
    EXTENDED(app, vkCmdDrawMultiEXT)(app->commands, 2, plain, 1, 0, 2 * sizeof *plain);
    PFN_vkCmdDrawMultiIndexedEXT draw_indexed = EXTENDED(app, vkCmdDrawMultiIndexedEXT);
    draw_indexed(app->commands, 2, indexed, 1, 0, sizeof *indexed, NULL);
    draw_indexed(app->commands, 2, indexed, 1, 0, sizeof *indexed, &(int32_t){8});
    vkCmdEndRendering(app->commands);
    expect_words(client_read(app, to, COLOR), 11, 11, 1, 10, 10, 1, 1, 11, 10, 1, 11, 1);
    client_close(app);
}

Test(drawing, a_secondary_buffer_inherits_the_pass_the_query_and_the_predicate) {
    client *app = client_open((client_desc){0});
    VkPipelineLayout layout = client_layout(app, NULL);
    VkPipeline pipeline = pushed_words(app, layout, VK_FORMAT_UNDEFINED, 0, NULL);
    VkQueryPool queries = MAKE(app, QueryPool, QUERY_POOL, NULL, 0, VK_QUERY_TYPE_OCCLUSION, 3);
    mapped predicate = client_buffer(app, (uint32_t[]){1, 0}, 8),
           counts = client_buffer(app, NULL, 24);
    const VkCommandBufferInheritanceConditionalRenderingInfoEXT conditional = {
        OF(COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT), NULL, true};
    const VkCommandBufferInheritanceRenderingInfo formats = {
        OF(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
        &conditional,
        0,
        0,
        1,
        &WORDS,
        .rasterizationSamples = 1};
    const VkCommandBufferInheritanceInfo inherited = {OF(COMMAND_BUFFER_INHERITANCE_INFO), &formats,
                                                      .occlusionQueryEnable = true,
                                                      VK_QUERY_CONTROL_PRECISE_BIT};
    picture to[] = {color_image(app, WORDS, 1), color_image(app, WORDS, 1)};
    vkCmdResetQueryPool(app->commands, queries, 0, 3);
    for (uint32_t i = 0; i < 2; i++) {
        VkCommandBuffer secondary = client_begin(app, app->pool, &inherited);
        vkCmdBindPipeline(secondary, GRAPHICS, pipeline);
        draw_word(secondary, layout, 8);
        VK(vkEndCommandBuffer(secondary));
        EXTENDED(app, vkCmdBeginConditionalRenderingEXT)
        (app->commands,
         &(VkConditionalRenderingBeginInfoEXT){OF(CONDITIONAL_RENDERING_BEGIN_INFO_EXT), NULL,
                                               predicate.handle, 4 * i});
        vkCmdBeginQuery(app->commands, queries, i, VK_QUERY_CONTROL_PRECISE_BIT);
        begin_words(app, to[i], (VkRect2D){{1, 0}, {3, 2}},
                    VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT, NULL);
        vkCmdExecuteCommands(app->commands, 1, &secondary);
        vkCmdEndRendering(app->commands);
        vkCmdEndQuery(app->commands, queries, i);
        EXTENDED(app, vkCmdEndConditionalRenderingEXT)(app->commands);
    }
    vkCmdCopyQueryPoolResults(app->commands, queries, 0, 2, counts.handle, 0, 8,
                              VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    expect_words(client_read(app, to[0], COLOR), 0, 8, 8, 8, 0, 8, 8, 8, 0, 0);
    expect_words(client_read(app, to[1], COLOR), 0, 1, 1, 1, 0, 1, 1, 1, 0, 0);
    expect_words(counts.words, 6, 1, 0, 1);
    cr_expect_eq(vkGetQueryPoolResults(app->device, queries, 0, 3, 24, counts.words, 8, 0),
                 VK_NOT_READY);
    client_close(app);
}

static VkAttachmentDescription bytes_attachment(uint32_t samples, VkAttachmentLoadOp load) {
    return (VkAttachmentDescription){0,    VK_FORMAT_R8G8B8A8_UNORM, samples,
                                     load, .initialLayout = GENERAL, .finalLayout = GENERAL};
}

// Half the samples are drawn and resolved. The last subpass adds that to an input that a subpass
// without draws has cleared.
Test(drawing, subpasses_resolve_and_read_each_others_attachments) {
    enum { SAMPLES, RESOLVED, CLEARED, SUM, COUNT };
    client *app = client_open((client_desc){0});
    const VkAttachmentDescription attachments[COUNT] = {
        bytes_attachment(4, VK_ATTACHMENT_LOAD_OP_CLEAR),
        bytes_attachment(1, VK_ATTACHMENT_LOAD_OP_DONT_CARE),
        bytes_attachment(1, VK_ATTACHMENT_LOAD_OP_CLEAR),
        bytes_attachment(1, VK_ATTACHMENT_LOAD_OP_DONT_CARE)};
    const VkAttachmentReference uses[COUNT] = {
        {SAMPLES, GENERAL}, {RESOLVED, GENERAL}, {CLEARED, GENERAL}, {SUM, GENERAL}};
    const VkSubpassDescription steps[] = {
        {0, GRAPHICS, 0, NULL, 1, &uses[SAMPLES], &uses[RESOLVED]},
        {0, GRAPHICS, 0, NULL, 1, &uses[CLEARED]},
        {0, GRAPHICS, 2, &uses[RESOLVED], 1, &uses[SUM]}};
    VkSubpassDependency order[2];
    for (uint32_t i = 0; i < 2; i++)
        order[i] = (VkSubpassDependency){i,
                                         2,
                                         VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                         VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                         VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                         VK_ACCESS_INPUT_ATTACHMENT_READ_BIT};
    VkRenderPass pass =
        MAKE(app, RenderPass, RENDER_PASS, NULL, 0, COUNT, attachments, 3, steps, 2, order);
    picture images[COUNT];
    VkImageView views[COUNT];
    for (int i = 0; i < COUNT; i++)
        views[i] =
            (images[i] = color_image(app, attachments[i].format, attachments[i].samples)).view;

    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 2,
                                                  VK_SHADER_STAGE_FRAGMENT_BIT};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 1, &binding);
    VkDescriptorSet set = client_set(app, shape, NULL);
    const VkDescriptorImageInfo inputs[] = {{NULL, views[RESOLVED], GENERAL},
                                            {NULL, views[CLEARED], GENERAL}};
    vkUpdateDescriptorSets(app->device, 1,
                           &(VkWriteDescriptorSet){OF(WRITE_DESCRIPTOR_SET), NULL, set, 0, 0, 2,
                                                   binding.descriptorType, inputs},
                           0, NULL);
    VkPipelineLayout layout = client_layout(app, shape);
    const VkPipelineMultisampleStateCreateInfo half = {OF(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                       .rasterizationSamples = 4,
                                                       .pSampleMask = &(uint32_t){5}};
    VkPipeline first =
        client_graphics(app,
                        (VkGraphicsPipelineCreateInfo){
                            .pMultisampleState = &half, .layout = layout, .renderPass = pass},
                        "float4 main() : SV_Target { return float4(0.8, 0, 0, 0); }");
    VkPipeline second = client_graphics(
        app, (VkGraphicsPipelineCreateInfo){.layout = layout, .renderPass = pass, .subpass = 2},
        "[[vk::binding(0), vk::input_attachment_index(0)]] SubpassInput inputs[2];"
        "float4 main() : SV_Target { return inputs[0].SubpassLoad() + inputs[1].SubpassLoad(); }");

    const VkClearValue clears[] = {{{{0, 0.4f, 0, 0}}}, {{{1, 1, 1, 1}}}, {{{0, 0, 0.6f, 0}}}};
    VkFramebuffer framebuffer =
        MAKE(app, Framebuffer, FRAMEBUFFER, NULL, 0, pass, COUNT, views, 4, 4, 1);
    vkCmdBeginRenderPass(app->commands,
                         &(VkRenderPassBeginInfo){OF(RENDER_PASS_BEGIN_INFO), NULL, pass,
                                                  framebuffer, ALL, 3, clears},
                         VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(app->commands, GRAPHICS, first);
    vkCmdDraw(app->commands, 3, 1, 0, 0);
    vkCmdNextSubpass(app->commands, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdNextSubpass(app->commands, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(app->commands, GRAPHICS, second);
    vkCmdBindDescriptorSets(app->commands, GRAPHICS, layout, 0, 1, &set, 0, NULL);
    vkCmdDraw(app->commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(app->commands);
    expect_words(client_read(app, images[SUM], COLOR), 0x00993366, 0x00993366);
    client_close(app);
}

// Draws with stages whose last gives the pixel shader a VALUE, and returns that, rounded.
static const uint32_t *drawn_values(client *app, VkGraphicsPipelineCreateInfo info,
                                    VkPrimitiveTopology topology, uint32_t count) {
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                                   &WORDS};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        OF(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = topology};
    info.pNext = &formats;
    info.pInputAssemblyState = &assembly;
    info.layout = client_layout(app, NULL);
    picture to = color_image(app, WORDS, 1);
    begin_words(app, to, ALL, 0, NULL);
    vkCmdBindPipeline(
        app->commands, GRAPHICS,
        client_graphics(app, info, "uint main(float v : VALUE) : SV_Target { return round(v); }"));
    vkCmdDraw(app->commands, count, 1, 0, 0);
    vkCmdEndRendering(app->commands);
    return client_read(app, to, COLOR);
}

Test(drawing, a_thin_line_reaches_its_end_and_srgb_attributes_have_no_curve) {
    client *app = client_open((client_desc){0});
    const VkPipelineShaderStageCreateInfo stage = client_shader(
        app, VK_SHADER_STAGE_VERTEX_BIT,
        "float4 main(float a : A, uint i : SV_VertexID, out float v : VALUE) : SV_Position {"
        "v = a * 255; return float4(2.0 * i - 1, -0.75, 0, 1); }");
    const VkPipelineVertexInputStateCreateInfo input = {
        OF(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
        NULL,
        0,
        1,
        &(VkVertexInputBindingDescription){0, 4},
        1,
        &(VkVertexInputAttributeDescription){.format = VK_FORMAT_R8G8B8A8_SRGB}};
    mapped codes = client_buffer(app, (uint32_t[]){100, 108}, 8);
    vkCmdBindVertexBuffers(app->commands, 0, 1, &codes.handle, &(VkDeviceSize){0});
    const VkGraphicsPipelineCreateInfo info = {
        .stageCount = 1, .pStages = &stage, .pVertexInputState = &input};
    expect_words(drawn_values(app, info, VK_PRIMITIVE_TOPOLOGY_LINE_LIST, 2), 101, 103, 105, 107,
                 1);
    client_close(app);
}

// VALUE is 8 at the points that are off the domain's edge, so it shows whether there are any.
Test(drawing, an_inner_level_of_one_has_its_points_on_the_edge) {
#define LEVELS                                                                                    \
    "struct L { float outer[4] : SV_TessFactor; float inner[2] : SV_InsideTessFactor; }; struct " \
    "V { float a : A; };"
    client *app = client_open((client_desc){0});
    const VkPipelineShaderStageCreateInfo stages[] = {
        client_shader(app, VK_SHADER_STAGE_VERTEX_BIT, "float main() : A { return 0; }"),
        client_shader(app, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                      LEVELS "L levels() { L l = {3, 3, 3, 3, 1, 1}; return l; }"
                             "[domain(\"quad\")] [partitioning(\"fractional_odd\")] "
                             "[outputtopology(\"triangle_cw\")]"
                             "[outputcontrolpoints(1)] [patchconstantfunc(\"levels\")] V "
                             "main(InputPatch<V, 1> p) { return p[0]; }"),
        client_shader(
            app, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
            LEVELS "[domain(\"quad\")] float4 main(L l, float2 at : SV_DomainLocation, const "
                   "OutputPatch<V, 1> p, out float v : VALUE) : SV_Position {"
                   "v = all(at > 0) && all(at < 1) ? 8 : 2; return float4(at * 2 - 1, 0, 1); }")};
    const VkPipelineTessellationStateCreateInfo patches = {
        OF(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 1};
    const VkGraphicsPipelineCreateInfo info = {
        .stageCount = LENGTH(stages), .pStages = stages, .pTessellationState = &patches};
    expect_words(drawn_values(app, info, VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, 1), 2, 2, 2, 2, 2, 2, 2,
                 2);
    client_close(app);
}

Test(drawing, a_pass_with_one_layer_takes_every_primitive) {
    client *app = client_open((client_desc){.is_unvalidated = true}); // it enables no extension
    const VkPipelineShaderStageCreateInfo stage =
        client_shader(app, VK_SHADER_STAGE_VERTEX_BIT,
                      "float4 main(uint i : SV_VertexID, out float v : VALUE,"
                      "out uint layer : SV_RenderTargetArrayIndex) : SV_Position {"
                      "v = 7; layer = 3; return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }");
    const VkGraphicsPipelineCreateInfo info = {.stageCount = 1, .pStages = &stage};
    expect_words(drawn_values(app, info, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 3), 7, 7, 7, 7);
    client_close(app);
}

// Vulkan allows only one at a time, but Zink does this.
Test(drawing, queries_of_different_statistics_can_be_active_at_once) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkQueryPool pools[2];
    picture to = color_image(app, WORDS, 1);
    VkPipeline pipeline = pushed_words(app, client_layout(app, NULL), VK_FORMAT_UNDEFINED, 0, NULL);
    for (uint32_t i = 0; i < LENGTH(pools); i++) {
        pools[i] = MAKE(app, QueryPool, QUERY_POOL, .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
                        .queryCount = 1, .pipelineStatistics = 1u << i); // vertices, primitives
        vkCmdBeginQuery(app->commands, pools[i], 0, 0);
    }
    for (uint32_t i = 0; i < LENGTH(pools); i++) {
        begin_words(app, to, ALL, 0, NULL);
        vkCmdBindPipeline(app->commands, GRAPHICS, pipeline);
        vkCmdDraw(app->commands, 3, 1, 0, 0);
        vkCmdEndRendering(app->commands);
        vkCmdEndQuery(app->commands, pools[i], 0);
    }
    client_run(app);
    uint32_t counts[2];
    for (uint32_t i = 0; i < LENGTH(pools); i++)
        VK(vkGetQueryPoolResults(app->device, pools[i], 0, 1, 4, &counts[i], 4, 0));
    expect_words(counts, 3, 2);
    client_close(app);
}

Test(drawing, a_pass_of_no_area_changes_nothing) {
    static const VkRect2D areas[] = {{{0, 0}, {0, 0}}, {{0, 0}, {0, 4}}, {{1, 2}, {3, 0}}};
    client *app = client_open((client_desc){.is_unvalidated = true}); // later layers forbid it
    VkPipelineLayout layout = client_layout(app, NULL);
    picture to = color_image(app, WORDS, 1);
    vkCmdBindPipeline(app->commands, GRAPHICS,
                      pushed_words(app, layout, VK_FORMAT_UNDEFINED, 0, NULL));
    for (uint32_t i = 0; i < LENGTH(areas); i++) {
        begin_words(app, to, areas[i], 0, NULL);
        draw_word(app->commands, layout, 2);
        vkCmdEndRendering(app->commands);
    }
    expect_words_at(__LINE__, client_read(app, to, COLOR), (uint32_t[16]){0}, 16);
    client_close(app);
}

Test(drawing, a_clear_leaves_alone_the_aspect_that_is_not_attached) {
    const VkImageAspectFlags depth = VK_IMAGE_ASPECT_DEPTH_BIT,
                             stencil = VK_IMAGE_ASPECT_STENCIL_BIT;
    client *app = client_open((client_desc){.is_unvalidated = true}); // early layers forbid it
    picture both =
        client_image(app,
                     (VkImageCreateInfo){.format = VK_FORMAT_D32_SFLOAT_S8_UINT,
                                         .extent = {4, 4},
                                         .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT},
                     depth | stencil);
    begin_words(
        app, color_image(app, WORDS, 1), ALL, 0,
        &(VkRenderingAttachmentInfo){OF(RENDERING_ATTACHMENT_INFO), NULL, both.view, GENERAL});
    vkCmdClearAttachments(
        app->commands, 1,
        &(VkClearAttachment){depth | stencil, .clearValue.depthStencil = {0.5f, 7}}, 1,
        &(VkClearRect){ALL, 0, 1});
    vkCmdEndRendering(app->commands);
    expect_words(client_read(app, both, stencil), 0x07070707);
    expect_words(client_read(app, both, depth), 0);
    client_close(app);
}

Test(drawing, the_view_index_may_come_from_the_device_index) {
    client *app = client_open((client_desc){0});
    picture to = client_image(app,
                              (VkImageCreateInfo){.format = WORDS,
                                                  .extent = {4, 4},
                                                  .arrayLayers = 2,
                                                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT},
                              COLOR);
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 2, 1,
                                                   &WORDS};
    const VkRenderingAttachmentInfo color = {OF(RENDERING_ATTACHMENT_INFO), NULL, to.view, GENERAL};
    mapped read = client_buffer(app, NULL, 8);
    for (uint32_t i = 0; i < 2; i++) {
        VkPipeline pipeline = client_graphics(
            app,
            (VkGraphicsPipelineCreateInfo){
                .pNext = &formats,
                .flags = i ? VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT : 0,
                .layout = client_layout(app, NULL)},
            "uint main(uint view : SV_ViewID) : SV_Target { return 10 + view; }");
        vkCmdBeginRendering(app->commands,
                            &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, ALL, 0, 2, 1, &color});
        vkCmdBindPipeline(app->commands, GRAPHICS, pipeline);
        vkCmdDraw(app->commands, 3, 1, 0, 0);
        vkCmdEndRendering(app->commands);
        full_barrier(app->commands);
        vkCmdCopyImageToBuffer(app->commands, to.handle, GENERAL, read.handle, 1,
                               &(VkBufferImageCopy){4 * i, .imageSubresource = {COLOR, 0, 1, 1},
                                                    .imageExtent = {1, 1, 1}});
        client_run(app);
    }
    expect_words(read.words, 11, 10);
    client_close(app);
}
