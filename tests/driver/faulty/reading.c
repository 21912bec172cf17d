// Makes one dispatch, which reads what commands without shaders have written: both planes of
// "video", both aspects of "depths", a query's result in "times", a uniform buffer and a push
// constant. Fills and clears write chroma and depth, and the host luma and stencil.
#include "../client/client.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
static const VkFormat NV12 = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
static const VkFormat DEPTHS = VK_FORMAT_D32_SFLOAT_S8_UINT;

static const char SOURCE[] =
    "[[vk::combinedImageSampler]] [[vk::binding(0)]] Texture2D video;\n"
    "[[vk::combinedImageSampler]] [[vk::binding(0)]] SamplerState s;\n"
    "[[vk::binding(1)]] Texture2D<float> depths; [[vk::binding(2)]] Texture2D<uint> stencils;\n"
    "[[vk::binding(3)]] RWStructuredBuffer<uint> times; [[vk::binding(4)]] cbuffer B { float4 b; }"
    "struct Pushed { float2 at; }; [[vk::push_constant]] Pushed pushed;\n"
    "[numthreads(1, 1, 1)] void main() { float sum = dot(video.SampleLevel(s, pushed.at, 0), b);\n"
    "  times[1] = sum + depths[uint2(1, 0)] + stencils[uint2(1, 0)] + times[0]; }";

static VkImage make_image(client *app, VkFormat format, VkImageAspectFlags aspects,
                          const char *name) {
    const VkImageCreateInfo info = {
        .format = format, .extent = {4, 2}, .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
    VkImage made = client_image(app, info, aspects).handle;
    client_name(app, VK_OBJECT_TYPE_IMAGE, made, name);
    return made;
}

static void upload(client *app, VkBuffer from, VkImage to, VkImageAspectFlags aspect,
                   VkExtent3D size) {
    full_barrier(app->commands);
    vkCmdCopyBufferToImage(
        app->commands, from, to, GENERAL, 1,
        &(VkBufferImageCopy){.imageSubresource = {aspect, 0, 0, 1}, .imageExtent = size});
}

static VkDescriptorImageInfo view_of(client *app, const void *chain, VkImage texels,
                                     VkFormat format, VkImageAspectFlags aspect) {
    return (VkDescriptorImageInfo){NULL,
                                   MAKE(app, ImageView, IMAGE_VIEW, chain, 0, texels,
                                        VK_IMAGE_VIEW_TYPE_2D, format,
                                        .subresourceRange = {aspect, 0, 1, 0, 1}),
                                   GENERAL};
}

static void dispatch(client *app, VkImage video, VkImage depths, VkBuffer times, VkBuffer given) {
    const VkSamplerYcbcrConversionInfo converted = {
        OF(SAMPLER_YCBCR_CONVERSION_INFO), NULL,
        MAKE(app, SamplerYcbcrConversion, SAMPLER_YCBCR_CONVERSION, NULL, NV12)};
    const VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSampler sampler =
        MAKE(app, Sampler, SAMPLER, &converted, .addressModeU = clamp, clamp, clamp);
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, COMPUTE, &sampler},
        {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, COMPUTE},
        {2, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, COMPUTE},
        {3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, COMPUTE},
        {4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, COMPUTE}};
    const VkDescriptorImageInfo images[LENGTH(bindings)] = {
        view_of(app, &converted, video, NV12, VK_IMAGE_ASPECT_COLOR_BIT),
        view_of(app, NULL, depths, DEPTHS, VK_IMAGE_ASPECT_DEPTH_BIT),
        view_of(app, NULL, depths, DEPTHS, VK_IMAGE_ASPECT_STENCIL_BIT)};
    const VkDescriptorBufferInfo buffers[] = {[3] = {times, 0, 8}, {given, 0, 16}};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, LENGTH(bindings), bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    for (uint32_t i = 0; i < LENGTH(bindings); i++)
        vkUpdateDescriptorSets(app->device, 1,
                               &(VkWriteDescriptorSet){OF(WRITE_DESCRIPTOR_SET), NULL, set, i, 0, 1,
                                                       bindings[i].descriptorType, &images[i],
                                                       &buffers[i]},
                               0, NULL);
    VkPipelineLayout layout = client_layout(app, shape);
    full_barrier(app->commands);
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                      client_compute(app, layout, SOURCE));
    vkCmdBindDescriptorSets(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            NULL);
    vkCmdPushConstants(app->commands, layout, VK_SHADER_STAGE_ALL, 0, 8, (float[]){0.9f, 0.9f});
    vkCmdDispatch(app->commands, 1, 1, 1);
}

int main(void) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    const VkImageSubresourceRange both = {VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT,
                                          0, 1, 0, 1};
    VkImage video = make_image(app, NV12, 0, "video");
    VkImage depths = make_image(app, DEPTHS, VK_IMAGE_ASPECT_DEPTH_BIT, "depths");
    VkBuffer given = client_buffer(app, (uint8_t[16]){1, 2, 3, 4, 5, 6, 7, 8}, 16).handle;
    VkBuffer times = client_buffer(app, NULL, 8).handle;
    client_name(app, VK_OBJECT_TYPE_BUFFER, given, "given");
    client_name(app, VK_OBJECT_TYPE_BUFFER, times, "times");

    vkCmdFillBuffer(app->commands, times, 0, 4, 0);
    upload(app, given, video, VK_IMAGE_ASPECT_PLANE_0_BIT, (VkExtent3D){4, 2, 1});
    upload(app, times, video, VK_IMAGE_ASPECT_PLANE_1_BIT, (VkExtent3D){2, 1, 1});
    vkCmdClearDepthStencilImage(app->commands, depths, GENERAL, &(VkClearDepthStencilValue){0.5f},
                                1, &both);
    upload(app, given, depths, VK_IMAGE_ASPECT_STENCIL_BIT, (VkExtent3D){4, 2, 1});

    VkQueryPool queries = MAKE(app, QueryPool, QUERY_POOL, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1);
    vkCmdResetQueryPool(app->commands, queries, 0, 1);
    vkCmdWriteTimestamp(app->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, queries, 0);
    vkCmdCopyQueryPoolResults(app->commands, queries, 0, 1, times, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
    dispatch(app, video, depths, times, given);
    client_run(app);
    client_close(app);
    return 0;
}
