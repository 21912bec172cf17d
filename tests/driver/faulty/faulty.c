// Runs each argument as a compute shader over a buffer of four zeros, in a submission of its own.
// A first argument of --robust enables the features for robustness, and a later one asks for it
// in the pipelines that follow. With --image, they all get one image of 4 x 4 in its place, which
// is named "canvas". So they do with --rubbish, but from a descriptor buffer that is otherwise
// full of that.
#include "../client/client.h"

static void name(client *app, VkObjectType type, void *handle, const char *text) {
    VK(EXTENDED(app, vkSetDebugUtilsObjectNameEXT)(
        app->device, &(VkDebugUtilsObjectNameInfoEXT){OF(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL,
                                                      type, (uintptr_t)handle, text}));
}

static void begin_label(client *app, const char *text) {
    EXTENDED(app, vkCmdBeginDebugUtilsLabelEXT)
    (app->commands, &(VkDebugUtilsLabelEXT){OF(DEBUG_UTILS_LABEL_EXT), NULL, text});
}

static void end_label(client *app) {
    EXTENDED(app, vkCmdEndDebugUtilsLabelEXT)(app->commands);
}

static void dispatch(client *app, const char *source, VkImageView canvas) {
    const VkDescriptorType type =
        canvas ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 1, &binding);
    VkDescriptorSet set = client_set(app, shape, NULL);
    const VkDescriptorBufferInfo range = {client_buffer(app, NULL, 16).handle, 0, 16};
    const VkDescriptorImageInfo texels = {NULL, canvas, VK_IMAGE_LAYOUT_GENERAL};
    name(app, VK_OBJECT_TYPE_BUFFER, range.buffer, "weights");
    const VkWriteDescriptorSet write = {
        OF(WRITE_DESCRIPTOR_SET), NULL, set, 0, 0, 1, type, &texels, &range};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
    VkPipelineLayout layout = client_layout(app, shape);
    VkPipeline pipeline = client_compute(app, layout, source);
    name(app, VK_OBJECT_TYPE_PIPELINE, pipeline, "blur");
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
}

static void dispatch_among_rubbish(client *app, const char *source, VkImageView canvas) {
    enum { BYTES = 1024 };
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 2,
                                                  VK_SHADER_STAGE_COMPUTE_BIT};
    VkPipelineLayout layout = client_layout(
        app, MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
                  VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, 1, &binding));
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {
        OF(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT)};
    vkGetPhysicalDeviceProperties2(
        app->physical, &(VkPhysicalDeviceProperties2){OF(PHYSICAL_DEVICE_PROPERTIES_2), &sizes});
    mapped table = client_buffer(app, NULL, BYTES);
    const VkDescriptorImageInfo texels = {NULL, canvas, VK_IMAGE_LAYOUT_GENERAL};
    const VkDescriptorGetInfoEXT wanted = {OF(DESCRIPTOR_GET_INFO_EXT), NULL,
                                           binding.descriptorType, .data.pStorageImage = &texels};
    PFN_vkGetDescriptorEXT get = EXTENDED(app, vkGetDescriptorEXT);
    get(app->device, &wanted, sizes.storageImageDescriptorSize, memset(table.words, 0x55, BYTES));
    const VkDescriptorBufferBindingInfoEXT bound = {OF(DESCRIPTOR_BUFFER_BINDING_INFO_EXT), NULL,
                                                    client_address(app, table), app->buffer_usage};
    EXTENDED(app, vkCmdBindDescriptorBuffersEXT)(app->commands, 1, &bound);
    PFN_vkCmdSetDescriptorBufferOffsetsEXT point =
        EXTENDED(app, vkCmdSetDescriptorBufferOffsetsEXT);
    point(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &(uint32_t){0},
          &(VkDeviceSize){0});
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                      client_compute(app, layout, source));
    vkCmdDispatch(app->commands, 1, 1, 1);
}

static VkImageView make_canvas(client *app) {
    const VkImageCreateInfo info = {.format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                    .extent = {4, 4},
                                    .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    picture canvas = client_image(app, info, VK_IMAGE_ASPECT_COLOR_BIT);
    name(app, VK_OBJECT_TYPE_IMAGE, canvas.handle, "canvas");
    client_run(app);
    return canvas.view;
}

int main(int argc, char **argv) {
    const char *first = argc > 1 ? argv[1] : "";
    bool is_robust = strcmp(first, "--robust") == 0, has_rubbish = strcmp(first, "--rubbish") == 0;
    client *app = client_open((client_desc){.is_unvalidated = true,
                                            .is_not_robust = !is_robust,
                                            .has_descriptor_buffers = has_rubbish});
    VkImageView canvas = has_rubbish || strcmp(first, "--image") == 0 ? make_canvas(app) : NULL;
    begin_label(app, "post");
    for (int i = 1 + (is_robust || canvas); i < argc; i++) {
        static const VkPipelineRobustnessCreateInfoEXT robust = {
            OF(PIPELINE_ROBUSTNESS_CREATE_INFO_EXT),
            .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT};
        if (strcmp(argv[i], "--robust") == 0) {
            app->compute_chain = &robust;
            continue;
        }
        begin_label(app, "bloom");
        (has_rubbish ? dispatch_among_rubbish : dispatch)(app, argv[i], canvas);
        end_label(app);
        client_run(app);
    }
    end_label(app);
    client_run(app);
    client_close(app);
    return 0;
}
