// Makes three draws on one image of 4 x 4, "canvas". Its arguments are files of SPIR-V.
//
// The first draw has the stages from the fourth argument on, and transform feedback fills the
// buffer "captured" from it. The second has that as its attribute, the first two arguments as its
// stages, and parameters that were filled in. The third argument then reads the canvas as an input
// attachment, in a draw that goes by the feedback's counter.
#include "../client/client.h"

#include <stdio.h>

enum { VERTEX_BYTES = 16, CAPTURED_BYTES = 3 * VERTEX_BYTES, MOST_STAGES = 4 };
static const VkFormat FORMAT = VK_FORMAT_R32G32B32A32_SFLOAT;

static VkPipelineShaderStageCreateInfo load_stage(client *app, const char *path) {
    static const char *const endings[] = {".vert", ".tesc", ".tese", ".geom", ".frag"};
    static uint32_t words[4096];
    FILE *file = fopen(path, "rb");
    client_require(file, path);
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    uint32_t stage = 0;
    while (stage + 1 < LENGTH(endings) && !strstr(path, endings[stage]))
        stage++;
    return (VkPipelineShaderStageCreateInfo){
        OF(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = 1u << stage,
        MAKE(app, ShaderModule, SHADER_MODULE, NULL, 0, size, words), "main"};
}

static void bind_stages(client *app, VkGraphicsPipelineCreateInfo info, char **paths, int count) {
    VkPipelineShaderStageCreateInfo stages[MOST_STAGES];
    client_require(count <= MOST_STAGES, "there are not too many stages");
    for (int i = 0; i < count; i++)
        stages[i] = load_stage(app, paths[i]);
    info.pStages = stages;
    info.stageCount = (uint32_t)count;
    bool has_patches = count > 1 && stages[1].stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
    const VkPipelineInputAssemblyStateCreateInfo patches = {
        OF(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
        .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST};
    const VkPipelineTessellationStateCreateInfo points = {
        OF(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 3};
    info.pInputAssemblyState = has_patches ? &patches : NULL;
    info.pTessellationState = &points;
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                      client_graphics(app, info, NULL));
}

static VkRenderPass begin_pass(client *app, picture canvas) {
    const VkAttachmentDescription attachment = {.format = FORMAT,
                                                .samples = 1,
                                                .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                                .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference both = {0, VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription subpass = {.inputAttachmentCount = 1, &both, 1, &both};
    VkRenderPass pass = MAKE(app, RenderPass, RENDER_PASS, NULL, 0, 1, &attachment, 1, &subpass);
    VkFramebuffer targets =
        MAKE(app, Framebuffer, FRAMEBUFFER, NULL, 0, pass, 1, &canvas.view, 4, 4, 1);
    vkCmdBeginRenderPass(
        app->commands,
        &(VkRenderPassBeginInfo){OF(RENDER_PASS_BEGIN_INFO), NULL, pass, targets, {{0}, {4, 4}}},
        VK_SUBPASS_CONTENTS_INLINE);
    return pass;
}

static VkPipelineLayout bind_attachment(client *app, picture canvas) {
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1,
                                                  VK_SHADER_STAGE_FRAGMENT_BIT};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 1, &binding);
    VkDescriptorSet set = client_set(app, shape, NULL);
    const VkDescriptorImageInfo texels = {NULL, canvas.view, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write = {OF(WRITE_DESCRIPTOR_SET), NULL,   set, 0, 0, 1,
                                        binding.descriptorType,   &texels};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
    VkPipelineLayout layout = client_layout(app, shape);
    vkCmdBindDescriptorSets(app->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0,
                            NULL);
    return layout;
}

static void capture(client *app, VkBuffer captured, VkBuffer counter) {
    PFN_vkCmdBindTransformFeedbackBuffersEXT bind =
        EXTENDED(app, vkCmdBindTransformFeedbackBuffersEXT);
    bind(app->commands, 0, 1, &captured, &(VkDeviceSize){0}, NULL);
    EXTENDED(app, vkCmdBeginTransformFeedbackEXT)(app->commands, 0, 0, NULL, NULL);
    vkCmdDraw(app->commands, 3, 1, 0, 0);
    EXTENDED(app, vkCmdEndTransformFeedbackEXT)(app->commands, 0, 1, &counter, NULL);
}

int main(int argc, char **argv) {
    client_require(argc > 4, "there are enough stages");
    client *app = client_open((client_desc){.is_unvalidated = true});
    picture canvas = client_image(app,
                                  (VkImageCreateInfo){.format = FORMAT,
                                                      .extent = {4, 4},
                                                      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                                               VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT},
                                  VK_IMAGE_ASPECT_COLOR_BIT);
    VkBuffer captured = client_buffer(app, NULL, CAPTURED_BYTES).handle;
    VkBuffer counts = client_buffer(app, (uint32_t[4]){0}, sizeof(VkDrawIndirectCommand)).handle;
    VkBuffer counter = client_buffer(app, NULL, sizeof(uint32_t)).handle;
    client_name(app, VK_OBJECT_TYPE_IMAGE, canvas.handle, "canvas");
    client_name(app, VK_OBJECT_TYPE_BUFFER, captured, "captured");
    vkCmdFillBuffer(app->commands, counts, offsetof(VkDrawIndirectCommand, vertexCount), 4, 3);
    vkCmdFillBuffer(app->commands, counts, offsetof(VkDrawIndirectCommand, instanceCount), 4, 1);
    full_barrier(app->commands);

    VkGraphicsPipelineCreateInfo info = {.layout = bind_attachment(app, canvas),
                                         .renderPass = begin_pass(app, canvas)};
    bind_stages(app, info, argv + 4, argc - 4);
    capture(app, captured, counter);
    full_barrier(app->commands);

    const VkVertexInputBindingDescription vertices = {0, VERTEX_BYTES};
    const VkVertexInputAttributeDescription attribute = {0, 0, FORMAT};
    const VkPipelineVertexInputStateCreateInfo input = {
        OF(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), NULL, 0, 1, &vertices, 1, &attribute};
    info.pVertexInputState = &input;
    vkCmdBindVertexBuffers(app->commands, 0, 1, &captured, &(VkDeviceSize){0});
    bind_stages(app, info, (char *[]){argv[1], argv[2]}, 2);
    vkCmdDrawIndirect(app->commands, counts, 0, 1, 0);
    full_barrier(app->commands);
    bind_stages(app, info, (char *[]){argv[1], argv[3]}, 2);
    EXTENDED(app, vkCmdDrawIndirectByteCountEXT)(app->commands, 1, 0, counter, 0, 0, VERTEX_BYTES);
    vkCmdEndRenderPass(app->commands);
    client_run(app);
    client_close(app);
    return 0;
}
