// Runs each argument as a compute shader over a buffer of four zeros, in a submission of its own.
// A first argument of --robust enables the features for robustness, and a later one asks for it
// in the pipelines that follow. With --image, they all get one image of 4 x 4 in its place, which
// is named "canvas", first in a partially bound array whose second view is destroyed. So they do
// with --rubbish, but from a descriptor buffer that is otherwise full of that.
#include "../client/client.h"

#include <sys/mman.h>

enum { VIEW_ROOM = 1 << 16 };
static const VkFormat CANVAS_FORMAT = VK_FORMAT_R32G32B32A32_SFLOAT;

static void begin_label(client *app, const char *text) {
    EXTENDED(app, vkCmdBeginDebugUtilsLabelEXT)
    (app->commands, &(VkDebugUtilsLabelEXT){OF(DEBUG_UTILS_LABEL_EXT), NULL, text});
}

static void end_label(client *app) {
    EXTENDED(app, vkCmdEndDebugUtilsLabelEXT)(app->commands);
}

static void *map_pages(void *user, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    (void)user, (void)alignment, (void)scope;
    client_require(size <= VIEW_ROOM, "a view fits");
    return mmap(NULL, VIEW_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void forbid_pages(void *user, void *pages) {
    (void)user;
    mprotect(pages, VIEW_ROOM, PROT_NONE);
}

// Whatever reads it then crashes.
static void write_destroyed_view(client *app, VkDescriptorSet set, VkImage canvas) {
    const VkAllocationCallbacks pages = {.pfnAllocation = map_pages, .pfnFree = forbid_pages};
    const VkImageViewCreateInfo info = {
        OF(IMAGE_VIEW_CREATE_INFO), .image = canvas, .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = CANVAS_FORMAT, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkDescriptorImageInfo texels = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VK(vkCreateImageView(app->device, &info, &pages, &texels.imageView));
    const VkWriteDescriptorSet write = {OF(WRITE_DESCRIPTOR_SET),         NULL,   set, 0, 1, 1,
                                        VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &texels};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
    vkDestroyImageView(app->device, texels.imageView, &pages);
}

static void dispatch(client *app, const char *source, picture painted) {
    VkImageView canvas = painted.view;
    const VkDescriptorType type =
        canvas ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding = {0, type, canvas ? 2 : 1,
                                                  VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo partial = {
        OF(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO), NULL, 1,
        &(VkDescriptorBindingFlags){VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}};
    VkDescriptorSetLayout shape = MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT,
                                       canvas ? &partial : NULL, 0, 1, &binding);
    VkDescriptorSet set = client_set(app, shape, NULL);
    const VkDescriptorBufferInfo range = {client_buffer(app, (float[4]){0}, 16).handle, 0, 16};
    const VkDescriptorImageInfo texels = {NULL, canvas, VK_IMAGE_LAYOUT_GENERAL};
    client_name(app, VK_OBJECT_TYPE_BUFFER, range.buffer, "weights");
    const VkWriteDescriptorSet write = {
        OF(WRITE_DESCRIPTOR_SET), NULL, set, 0, 0, 1, type, &texels, &range};
    vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
    if (canvas)
        write_destroyed_view(app, set, painted.handle);
    VkPipelineLayout layout = client_layout(app, shape);
    VkPipeline pipeline = client_compute(app, layout, source);
    client_name(app, VK_OBJECT_TYPE_PIPELINE, pipeline, "blur");
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
}

static void dispatch_among_rubbish(client *app, const char *source, picture canvas) {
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
    const VkDescriptorImageInfo texels = {NULL, canvas.view, VK_IMAGE_LAYOUT_GENERAL};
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

static picture make_canvas(client *app) {
    const VkImageCreateInfo info = {
        .format = CANVAS_FORMAT, .extent = {4, 4}, .usage = VK_IMAGE_USAGE_STORAGE_BIT};
    picture canvas = client_image(app, info, VK_IMAGE_ASPECT_COLOR_BIT);
    client_name(app, VK_OBJECT_TYPE_IMAGE, canvas.handle, "canvas");
    client_run(app);
    return canvas;
}

int main(int argc, char **argv) {
    const char *first = argc > 1 ? argv[1] : "";
    bool is_robust = strcmp(first, "--robust") == 0, has_rubbish = strcmp(first, "--rubbish") == 0;
    client *app = client_open((client_desc){.is_unvalidated = true,
                                            .is_not_robust = !is_robust,
                                            .has_descriptor_buffers = has_rubbish});
    picture canvas = has_rubbish || strcmp(first, "--image") == 0 ? make_canvas(app) : (picture){0};
    begin_label(app, "post");
    for (int i = 1 + (is_robust || canvas.view); i < argc; i++) {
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
