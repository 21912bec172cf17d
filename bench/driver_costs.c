// Times the fixed costs of whichever Vulkan driver the loader chooses.
//
// Usage: driver_costs [WORD]     Only the rows whose names hold the word.
//
// Each figure is microseconds for one operation, in the best of several rounds. A round includes
// recording, submitting and waiting, since drivers divide the work among those differently.
#include "client.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

enum { SIDE = 512, TEXEL_BYTES = 4, CELLS_ACROSS = 64, ROUNDS = 5, NEW_PIPELINES = 4 };

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define GRAPHICS VK_PIPELINE_BIND_POINT_GRAPHICS
#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define FORMAT VK_FORMAT_B8G8R8A8_UNORM

#define RESOURCES                                            \
    "struct Pushed { float4 tint; };"                        \
    "[[vk::push_constant]] Pushed pushed;"                   \
    "[[vk::binding(0)]] cbuffer Material { float4 color; };" \
    "[[vk::binding(1)]] Texture2D albedo;"                   \
    "[[vk::binding(2)]] SamplerState filtering;"             \
    "[[vk::binding(3)]] RWStructuredBuffer<float4> results;" \
    "[[vk::constant_id(0)]] const int variant = 0;"

// Each three vertices are a triangle of 32 pixels, in the next cell of a grid.
static const char VERTEX[] = "float4 main(uint i : SV_VertexID) : SV_Position {"
                             "uint2 corner = uint2(i / 3 % 64 + i % 3 % 2, i / 192 + i % 3 / 2);"
                             "return float4(corner / 32.0 - 1, 0, 1); }";
static const char PIXEL[] =
    RESOURCES "float4 main(float4 at : SV_Position) : SV_Target {"
              "return albedo.Sample(filtering, at.xy / 512) * color + pushed.tint + variant; }";
static const char KERNEL[] = RESOURCES "[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {"
                                       "results[i] = results[i] * color + pushed.tint; }";

typedef struct bench {
    client *app;
    picture target, texture;
    mapped uniforms, results, staging;
    VkSampler sampler;
    VkPipelineLayout layout;
    VkDescriptorSet sets[2];
    VkPipelineShaderStageCreateInfo stages[2];
    VkPipeline pipelines[2], kernel;
    int32_t variants; // of the pixel shader so far
    VkFence fence;
    VkSwapchainKHR swapchain;
    VkImage frames[8];
} bench;

static void await_fence(const bench *b) {
    VK(vkWaitForFences(b->app->device, 1, &b->fence, true, UINT64_MAX));
    VK(vkResetFences(b->app->device, 1, &b->fence));
}

// Submits the commands so far and waits. Their memory is used again, as a program's would be.
static void finish(bench *b) {
    client *app = b->app;
    VK(vkEndCommandBuffer(app->commands));
    const VkSubmitInfo info = {OF(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &app->commands};
    VK(vkQueueSubmit(app->queue, 1, &info, b->fence));
    await_fence(b);
    VK(vkResetCommandPool(app->device, app->pool, 0));
    VK(vkBeginCommandBuffer(app->commands,
                            &(VkCommandBufferBeginInfo){OF(COMMAND_BUFFER_BEGIN_INFO)}));
}

static void push(const bench *b, uint32_t i) {
    vkCmdPushConstants(b->app->commands, b->layout, VK_SHADER_STAGE_ALL, 0, sizeof(float[4]),
                       (float[4]){1.0f / (i + 1)});
}

static void bind_set(const bench *b, VkPipelineBindPoint point, uint32_t i) {
    vkCmdBindDescriptorSets(b->app->commands, point, b->layout, 0, 1, &b->sets[i % 2], 0, NULL);
}

static void begin_drawing(bench *b) {
    VkCommandBuffer commands = b->app->commands;
    const VkRect2D all = {.extent = {SIDE, SIDE}};
    const VkRenderingAttachmentInfo color = {OF(RENDERING_ATTACHMENT_INFO), NULL, b->target.view,
                                             GENERAL};
    vkCmdBeginRendering(commands,
                        &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, all, 1, 0, 1, &color});
    vkCmdBindPipeline(commands, GRAPHICS, b->pipelines[0]);
    vkCmdSetViewport(commands, 0, 1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1});
    vkCmdSetScissor(commands, 0, 1, &all);
    bind_set(b, GRAPHICS, 0);
    push(b, 0);
}

static void begin_computing(bench *b) {
    vkCmdBindPipeline(b->app->commands, COMPUTE, b->kernel);
    bind_set(b, COMPUTE, 0);
    push(b, 0);
}

// No driver has seen its pixel shader before.
static VkPipeline new_pipeline(bench *b) {
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    const VkPipelineDynamicStateCreateInfo states = {OF(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL,
                                                     0, LENGTH(dynamic), dynamic};
    const VkPipelineRenderingCreateInfo formats = {OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1,
                                                   &(VkFormat){FORMAT}};
    const int32_t variant = b->variants++;
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){0, 0, sizeof variant},
                                            sizeof variant, &variant};
    VkPipelineShaderStageCreateInfo stages[] = {b->stages[0], b->stages[1]};
    stages[1].pSpecializationInfo = &constants;
    return client_graphics(b->app,
                           (VkGraphicsPipelineCreateInfo){.pNext = &formats,
                                                          .stageCount = LENGTH(stages),
                                                          .pStages = stages,
                                                          .pDynamicState = &states,
                                                          .layout = b->layout},
                           NULL);
}

// The operations. `i` counts them in a round.

static void draw(bench *b, uint32_t i) {
    vkCmdDraw(b->app->commands, 3, 1, 3 * (i % (CELLS_ACROSS * CELLS_ACROSS)), 0);
}

static void push_and_draw(bench *b, uint32_t i) {
    push(b, i);
    draw(b, i);
}

static void bind_set_and_draw(bench *b, uint32_t i) {
    bind_set(b, GRAPHICS, i);
    draw(b, i);
}

static void bind_pipeline_and_draw(bench *b, uint32_t i) {
    vkCmdBindPipeline(b->app->commands, GRAPHICS, b->pipelines[i % 2]);
    draw(b, i);
}

static void create_pipeline_and_draw(bench *b, uint32_t i) {
    vkCmdBindPipeline(b->app->commands, GRAPHICS, new_pipeline(b));
    draw(b, i);
}

static void barrier(bench *b, uint32_t i) {
    (void)i;
    full_barrier(b->app->commands);
}

static void pass(bench *b, uint32_t i) {
    begin_drawing(b);
    draw(b, i);
    vkCmdEndRendering(b->app->commands);
    barrier(b, i);
}

static void dispatch(bench *b, uint32_t i) {
    push(b, i);
    vkCmdDispatch(b->app->commands, 1, 1, 1);
    barrier(b, i);
}

static void update_set(bench *b, uint32_t i) {
    const VkDescriptorBufferInfo uniforms = {b->uniforms.handle, 0, VK_WHOLE_SIZE},
                                 results = {b->results.handle, 0, VK_WHOLE_SIZE};
    const VkDescriptorImageInfo texture = {b->sampler, b->texture.view, GENERAL};
#define WRITE(binding, type) OF(WRITE_DESCRIPTOR_SET), NULL, b->sets[i % 2], binding, 0, 1, type
    const VkWriteDescriptorSet writes[] = {
        {WRITE(0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER), .pBufferInfo = &uniforms},
        {WRITE(1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE), .pImageInfo = &texture},
        {WRITE(2, VK_DESCRIPTOR_TYPE_SAMPLER), .pImageInfo = &texture},
        {WRITE(3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER), .pBufferInfo = &results}};
    vkUpdateDescriptorSets(b->app->device, LENGTH(writes), writes, 0, NULL);
}

static void submit_nothing(bench *b, uint32_t i) {
    (void)i;
    finish(b);
}

static void submit_pass(bench *b, uint32_t i) {
    pass(b, i);
    finish(b);
}

static void copy_bytes(bench *b, uint32_t i) {
    vkCmdCopyBuffer(b->app->commands, b->staging.handle, b->results.handle, 1,
                    &(VkBufferCopy){.size = 256});
    barrier(b, i);
}

static void upload(bench *b, uint32_t i) {
    const VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyBufferToImage(b->app->commands, b->staging.handle, b->texture.handle, GENERAL, 1,
                           &all);
    barrier(b, i);
}

static void present(bench *b, uint32_t i) {
    client *app = b->app;
    const VkImageSubresourceRange all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    uint32_t index;
    VK(vkAcquireNextImageKHR(app->device, b->swapchain, UINT64_MAX, NULL, b->fence, &index));
    await_fence(b);
    client_make_general(app, b->frames[index], all.aspectMask);
    vkCmdClearColorImage(app->commands, b->frames[index], GENERAL,
                         &(VkClearColorValue){{1.0f / (i + 1)}}, 1, &all);
    const VkImageMemoryBarrier2 shown = {OF(IMAGE_MEMORY_BARRIER_2),
                                         .srcStageMask = VK_PIPELINE_STAGE_2_CLEAR_BIT,
                                         .srcAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                         .oldLayout = GENERAL,
                                         .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                         .image = b->frames[index],
                                         .subresourceRange = all};
    vkCmdPipelineBarrier2(app->commands,
                          &(VkDependencyInfo){OF(DEPENDENCY_INFO), .imageMemoryBarrierCount = 1,
                                              .pImageMemoryBarriers = &shown});
    finish(b);
    VK(vkQueuePresentKHR(app->queue, &(VkPresentInfoKHR){OF(PRESENT_INFO_KHR), .swapchainCount = 1,
                                                         .pSwapchains = &b->swapchain,
                                                         .pImageIndices = &index}));
}

typedef struct row {
    const char *name;
    uint32_t count; // in a round
    void (*operation)(bench *b, uint32_t i);
    void (*begin)(bench *b); // may be NULL
} row;

static const row rows[] = {
    {"a draw", 20000, draw, begin_drawing},
    {"a draw, with new push constants", 20000, push_and_draw, begin_drawing},
    {"a draw, with another descriptor set", 20000, bind_set_and_draw, begin_drawing},
    {"a draw, with another pipeline", 10000, bind_pipeline_and_draw, begin_drawing},
    {"a pass of one draw", 500, pass},
    {"a dispatch of one workgroup", 2000, dispatch, begin_computing},
    {"an update of four descriptors", 50000, update_set},
    {"a new pipeline, and its first draw", NEW_PIPELINES, create_pipeline_and_draw, begin_drawing},
    {"a barrier", 20000, barrier},
    {"a copy of 256 bytes", 20000, copy_bytes},
    {"an upload of 512x512 texels", 100, upload},
    {"an empty submit, and its wait", 1000, submit_nothing},
    {"a submit of one pass, and its wait", 500, submit_pass},
    {"a clear and present of 512x512", 100, present},
};

static double microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

static double time_round(bench *b, const row *timed) {
    double start = microseconds_now();
    if (timed->begin)
        timed->begin(b);
    for (uint32_t i = 0; i < timed->count; i++)
        timed->operation(b, i);
    if (timed->begin == begin_drawing)
        vkCmdEndRendering(b->app->commands);
    finish(b);
    return (microseconds_now() - start) / timed->count;
}

static picture square_image(client *app, VkImageUsageFlags usage) {
    return client_image(
        app, (VkImageCreateInfo){.format = FORMAT, .extent = {SIDE, SIDE}, .usage = usage},
        VK_IMAGE_ASPECT_COLOR_BIT);
}

static void make_objects(bench *b) {
    static const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL},
        {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, VK_SHADER_STAGE_ALL},
        {2, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL},
        {3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL}};
    client *app = b->app;
    b->target = square_image(app, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    b->texture = square_image(app, VK_IMAGE_USAGE_SAMPLED_BIT);
    b->uniforms = client_buffer(app, (float[]){1, 1, 1, 1}, sizeof(float[4]));
    b->results = client_buffer(app, NULL, sizeof(float[64][4]));
    b->staging = client_buffer(app, NULL, SIDE * SIDE * TEXEL_BYTES);
    b->sampler =
        MAKE(app, Sampler, SAMPLER, .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR);
    b->fence = MAKE(app, Fence, FENCE, .flags = 0);
    VkDescriptorSetLayout set = MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT,
                                     .bindingCount = LENGTH(bindings), .pBindings = bindings);
    b->layout = client_layout(app, set);
    b->stages[0] = client_shader(app, VK_SHADER_STAGE_VERTEX_BIT, VERTEX);
    b->stages[1] = client_shader(app, VK_SHADER_STAGE_FRAGMENT_BIT, PIXEL);
    b->kernel = client_compute(app, b->layout, KERNEL);
    for (uint32_t i = 0; i < LENGTH(b->sets); i++) {
        b->sets[i] = client_set(app, set, NULL);
        update_set(b, i);
        b->pipelines[i] = new_pipeline(b);
    }
    upload(b, 0);
    finish(b);
}

static VkSurfaceKHR open_window(bench *b, xcb_connection_t *server) {
    client *app = b->app;
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(server)).data;
    xcb_window_t window = xcb_generate_id(server);
    xcb_create_window(server, XCB_COPY_FROM_PARENT, window, screen->root, 0, 0, SIDE, SIDE, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
    xcb_map_window(server, window);
    const VkXcbSurfaceCreateInfoKHR info = {OF(XCB_SURFACE_CREATE_INFO_KHR), NULL, 0, server,
                                            window};
    VkSurfaceKHR surface;
    VK(vkCreateXcbSurfaceKHR(app->instance, &info, NULL, &surface));
    const VkSwapchainCreateInfoKHR frames = {OF(SWAPCHAIN_CREATE_INFO_KHR),
                                             .surface = surface,
                                             .minImageCount = 3,
                                             .imageFormat = FORMAT,
                                             .imageExtent = {SIDE, SIDE},
                                             .imageArrayLayers = 1,
                                             .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                             .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                             .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                             .presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR};
    VK(vkCreateSwapchainKHR(app->device, &frames, NULL, &b->swapchain));
    VK(vkGetSwapchainImagesKHR(app->device, b->swapchain, &(uint32_t){LENGTH(b->frames)},
                               b->frames));
    return surface;
}

int main(int argc, char **argv) {
    setenv("MESA_SHADER_CACHE_DISABLE", "true", true); // or no pipeline would be new
    bench b = {client_open(
        (client_desc){.is_unvalidated = true, .is_not_robust = true, .takes_any_driver = true})};
    make_objects(&b);
    xcb_connection_t *server = xcb_connect(NULL, NULL);
    VkSurfaceKHR surface = xcb_connection_has_error(server) ? NULL : open_window(&b, server);
    for (const row *timed = rows; timed < rows + LENGTH(rows); timed++) {
        if ((argc > 1 && !strstr(timed->name, argv[1])) ||
            (timed->operation == present && !surface))
            continue;
        double least = INFINITY;
        for (int round = 0; round < ROUNDS; round++)
            least = fmin(least, time_round(&b, timed));
        printf("%-40s %10.3f\n", timed->name, least);
    }
    vkDestroySwapchainKHR(b.app->device, b.swapchain, NULL);
    vkDestroySurfaceKHR(b.app->instance, surface, NULL);
    xcb_disconnect(server);
    client_close(b.app);
    return 0;
}
