#include "client.h"

#include <shale/shale.h>
#include <stdio.h>
#include <stdlib.h>

void client_require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n", what);
    abort();
}

static VkBool32 hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                     VkDebugUtilsMessageTypeFlagsEXT types,
                     const VkDebugUtilsMessengerCallbackDataEXT *data, void *listener) {
    (void)severity;
    client_require(!(types & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT), data->pMessage);
    client *app = listener;
    snprintf(app->last_message, sizeof app->last_message, "%s", data->pMessage);
    return false;
}

VkResult client_create_instance(client *app, client_desc desc) {
    static const char *const extensions[] = {"VK_EXT_debug_utils",
                                             "VK_KHR_surface",
                                             "VK_KHR_xcb_surface",
                                             "VK_EXT_headless_surface",
                                             "VK_KHR_get_surface_capabilities2",
                                             "VK_EXT_surface_maintenance1"};
    enum { COMMON_EXTENSIONS = 3 };
    if (!desc.takes_any_driver)
        setenv("VK_DRIVER_FILES", MANIFEST, true);
    setenv("NODEVICE_SELECT", "1", true); // Mesa's layer
    const VkInstanceCreateInfo info = {
        OF(INSTANCE_CREATE_INFO),
        .pApplicationInfo =
            &(VkApplicationInfo){OF(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3},
        .enabledLayerCount = !desc.is_unvalidated,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = desc.takes_any_driver ? COMMON_EXTENSIONS : LENGTH(extensions),
        .ppEnabledExtensionNames = extensions,
    };
    VkResult result = vkCreateInstance(&info, NULL, &app->instance);
    if (result == VK_SUCCESS)
        VK(vkEnumeratePhysicalDevices(app->instance, &(uint32_t){1}, &app->physical));
    return result;
}

static void create_device(client *app, client_desc desc) {
    static const char *const extensions[] = {"VK_KHR_swapchain",
                                             "VK_KHR_external_memory_fd",
                                             "VK_EXT_external_memory_host",
                                             "VK_KHR_external_semaphore_fd",
                                             "VK_KHR_push_descriptor",
                                             "VK_EXT_conditional_rendering",
                                             "VK_EXT_robustness2",
                                             "VK_EXT_transform_feedback",
                                             "VK_EXT_shader_image_atomic_int64",
                                             "VK_EXT_extended_dynamic_state3",
                                             "VK_EXT_multi_draw",
                                             "VK_EXT_mutable_descriptor_type",
                                             "VK_EXT_sample_locations",
                                             "VK_KHR_fragment_shading_rate",
                                             "VK_EXT_conservative_rasterization",
                                             "VK_KHR_pipeline_library",
                                             "VK_KHR_acceleration_structure",
                                             "VK_KHR_deferred_host_operations",
                                             "VK_KHR_ray_query",
                                             "VK_EXT_graphics_pipeline_library",
                                             "VK_EXT_descriptor_buffer",
                                             "VK_EXT_image_view_min_lod",
                                             "VK_EXT_pipeline_robustness",
                                             "VK_EXT_calibrated_timestamps",
                                             "VK_EXT_swapchain_maintenance1",
                                             "VK_KHR_present_id",
                                             "VK_KHR_present_wait"};
    VkPhysicalDevicePresentIdFeaturesKHR ids = {OF(PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR)};
    VkPhysicalDevicePresentWaitFeaturesKHR waits = {OF(PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR),
                                                    &ids};
    VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT releases = {
        OF(PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT), &waits};
    VkPhysicalDevicePipelineRobustnessFeaturesEXT each_robust = {
        OF(PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT), &releases};
    VkPhysicalDeviceImageViewMinLodFeaturesEXT least = {
        OF(PHYSICAL_DEVICE_IMAGE_VIEW_MIN_LOD_FEATURES_EXT), &each_robust};
    VkPhysicalDeviceFragmentShadingRateFeaturesKHR rates = {
        OF(PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR), &least};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        OF(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), &rates};
    VkPhysicalDeviceExtendedDynamicState3FeaturesEXT dynamic = {
        OF(PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT), &libraries};
    VkPhysicalDeviceMultiDrawFeaturesEXT multi = {OF(PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT),
                                                  &dynamic};
    VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT changing = {
        OF(PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT), &multi};
    VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT wide = {
        OF(PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT), &changing};
    VkPhysicalDeviceRobustness2FeaturesEXT robust = {OF(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT),
                                                     &wide};
    VkPhysicalDeviceConditionalRenderingFeaturesEXT conditional = {
        OF(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), &robust};
    VkPhysicalDeviceAccelerationStructureFeaturesKHR structures = {
        OF(PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR), &conditional};
    VkPhysicalDeviceRayQueryFeaturesKHR rays = {OF(PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR),
                                                &structures};
    VkPhysicalDeviceTransformFeedbackFeaturesEXT captures = {
        OF(PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT), &rays};
    VkPhysicalDeviceVulkan13Features v13 = {OF(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                            desc.takes_any_driver ? NULL : &captures};
    VkPhysicalDeviceVulkan12Features v12 = {OF(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
    VkPhysicalDeviceVulkan11Features v11 = {OF(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
    VkPhysicalDeviceFeatures2 features = {OF(PHYSICAL_DEVICE_FEATURES_2), &v11};
    VkPhysicalDeviceDescriptorBufferFeaturesEXT in_buffers = {
        OF(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT), features.pNext};
    if (desc.has_descriptor_buffers)
        features.pNext = &in_buffers;
    vkGetPhysicalDeviceFeatures2(app->physical, &features);
    if (desc.is_not_robust)
        features.features.robustBufferAccess = v13.robustImageAccess = robust.robustBufferAccess2 =
            robust.robustImageAccess2 = false;
    const VkDeviceQueueCreateInfo queue = {OF(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {OF(DEVICE_CREATE_INFO),
                                     &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount =
                                         desc.takes_any_driver ? 1 : LENGTH(extensions),
                                     .ppEnabledExtensionNames = extensions};
    VK(vkCreateDevice(app->physical, &info, desc.allocator, &app->device));
    vkGetDeviceQueue(app->device, 0, 0, &app->queue);
}

#define OF_INSTANCE(app, name) ((PFN_##name)vkGetInstanceProcAddr((app)->instance, #name))

client *client_open(client_desc desc) {
    client *app = calloc(1, sizeof *app);
    VK(client_create_instance(app, desc));
    const VkDebugUtilsMessengerCreateInfoEXT listening = {
        OF(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT),
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = hear, .pUserData = app};
    VK(OF_INSTANCE(app, vkCreateDebugUtilsMessengerEXT)(app->instance, &listening, NULL,
                                                        &app->messenger));
    create_device(app, desc);
    app->allocator = desc.allocator;
    app->buffer_usage =
        (2 * VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT - 1) | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    if (!desc.takes_any_driver)
        app->buffer_usage |= VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |
                             VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                             VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT |
                             VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT;
    if (desc.has_descriptor_buffers) {
        app->buffer_usage |= VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
        app->compute_flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
    }
    app->pool = MAKE(app, CommandPool, COMMAND_POOL, .flags = 0);
    app->commands = client_begin(app, app->pool, NULL);
    return app;
}

void client_close(client *app) {
    vkDeviceWaitIdle(app->device);
    while (app->owned_count-- > 0)
        app->owned[app->owned_count].destroy(app->device, app->owned[app->owned_count].handle,
                                             NULL);
    vkDestroyDevice(app->device, app->allocator);
    OF_INSTANCE(app, vkDestroyDebugUtilsMessengerEXT)(app->instance, app->messenger, NULL);
    vkDestroyInstance(app->instance, NULL);
    free(app);
}

static void *own(client *app, destroyer *destroy, void *handle) {
    uint32_t index = app->owned_count++;
    client_require(index < LENGTH(app->owned), "there is room for another object");
    app->owned[index].destroy = destroy;
    return app->owned[index].handle = handle;
}

void *client_make(client *app, creator *create, destroyer *destroy, const void *info) {
    void *handle;
    VK(create(app->device, info, NULL, &handle));
    return own(app, destroy, handle);
}

void client_name(client *app, VkObjectType type, void *handle, const char *text) {
    VK(EXTENDED(app, vkSetDebugUtilsObjectNameEXT)(
        app->device, &(VkDebugUtilsObjectNameInfoEXT){OF(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL,
                                                      type, (uintptr_t)handle, text}));
}

VkDeviceMemory client_memory(client *app, VkDeviceSize size, const void *chain) {
    const VkMemoryAllocateFlagsInfo flags = {OF(MEMORY_ALLOCATE_FLAGS_INFO), chain,
                                             VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return client_make(app, (creator *)vkAllocateMemory, (destroyer *)vkFreeMemory,
                       &(VkMemoryAllocateInfo){OF(MEMORY_ALLOCATE_INFO), &flags, size});
}

mapped client_buffer(client *app, const void *data, size_t size) {
    mapped made = {MAKE(app, Buffer, BUFFER, .size = size, .usage = app->buffer_usage)};
    VkMemoryRequirements needed;
    vkGetBufferMemoryRequirements(app->device, made.handle, &needed);
    VkDeviceMemory memory = client_memory(app, needed.size, NULL);
    VK(vkBindBufferMemory(app->device, made.handle, memory, 0));
    VK(vkMapMemory(app->device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&made.words));
    if (data)
        memcpy(made.words, data, size);
    return made;
}

VkDeviceAddress client_address(client *app, mapped buffer) {
    return vkGetBufferDeviceAddress(
        app->device,
        &(VkBufferDeviceAddressInfo){OF(BUFFER_DEVICE_ADDRESS_INFO), NULL, buffer.handle});
}

picture client_image(client *app, VkImageCreateInfo info, VkImageAspectFlags aspects) {
    uint32_t *counts[] = {&info.extent.depth, &info.mipLevels, &info.arrayLayers, &info.samples};
    for (uint32_t i = 0; i < LENGTH(counts); i++)
        *counts[i] += !*counts[i];
    bool has_view = info.usage && aspects;
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.imageType = info.extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
    info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    picture made = {client_make(app, (creator *)vkCreateImage, (destroyer *)vkDestroyImage, &info)};
    VkMemoryRequirements needed;
    vkGetImageMemoryRequirements(app->device, made.handle, &needed);
    VK(vkBindImageMemory(app->device, made.handle, client_memory(app, needed.size, NULL), 0));
    const VkImageSubresourceRange all = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0,
                                         VK_REMAINING_ARRAY_LAYERS};
    if (has_view)
        made.view = MAKE(app, ImageView, IMAGE_VIEW, .image = made.handle,
                         .viewType = info.arrayLayers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY
                                                          : VK_IMAGE_VIEW_TYPE_2D,
                         .format = info.format, .subresourceRange = all);
    client_make_general(app, made.handle, aspects ? aspects : VK_IMAGE_ASPECT_COLOR_BIT);
    return made;
}

void client_make_general(client *app, VkImage texels, VkImageAspectFlags aspects) {
    const VkImageMemoryBarrier2 to_general = {
        OF(IMAGE_MEMORY_BARRIER_2), .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = texels,
        .subresourceRange = {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS}};
    vkCmdPipelineBarrier2(app->commands,
                          &(VkDependencyInfo){OF(DEPENDENCY_INFO), .imageMemoryBarrierCount = 1,
                                              .pImageMemoryBarriers = &to_general});
}

void client_destroy(client *app, void *handle) {
    uint32_t index = 0;
    while (app->owned[index].handle != handle)
        index++;
    app->owned[index].destroy(app->device, handle, NULL);
    app->owned[index].handle = NULL;
}

VkPipelineShaderStageCreateInfo client_shader(client *app, VkShaderStageFlagBits stage,
                                              const char *source) {
    static const char *const profiles[] = {"vs_6_0", "hs_6_0", "ds_6_0",
                                           "gs_6_0", "ps_6_0", "cs_6_0"};
    const char *profile = profiles[__builtin_ctz(stage)];
    const char *const words[] = {"-T", profile, "-fspv-target-env=vulkan1.1", "-Zi"};
    shale_compilation *code;
    shale_error error = {0};
    client_require(
        shale_compile(&(shale_compile_desc){"test.hlsl", source, 0, words, LENGTH(words)}, &code,
                      &error) == SHALE_OK,
        error.message);
    VkShaderModule module = MAKE(app, ShaderModule, SHADER_MODULE, .codeSize = 4 * code->word_count,
                                 .pCode = code->words);
    shale_compilation_destroy(code);
    return (VkPipelineShaderStageCreateInfo){OF(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage,
                                             .module = module, .pName = "main"};
}

VkPipelineLayout client_layout(client *app, VkDescriptorSetLayout set) {
    const VkPushConstantRange pushed = {VK_SHADER_STAGE_ALL, 0, 16};
    return MAKE(app, PipelineLayout, PIPELINE_LAYOUT, .setLayoutCount = set != NULL,
                .pSetLayouts = &set, .pushConstantRangeCount = 1, .pPushConstantRanges = &pushed);
}

VkDescriptorSet client_set(client *app, VkDescriptorSetLayout layout,
                           const void *allocation_chain) {
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 2] = {
        {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 64}};
    for (uint32_t i = 1; i < LENGTH(sizes); i++)
        sizes[i] = (VkDescriptorPoolSize){i - 1, 64};
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
        OF(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO), NULL, 1};
    VkDescriptorPool pool =
        MAKE(app, DescriptorPool, DESCRIPTOR_POOL, &blocks,
             VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1, LENGTH(sizes), sizes);
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(app->device,
                                &(VkDescriptorSetAllocateInfo){OF(DESCRIPTOR_SET_ALLOCATE_INFO),
                                                               allocation_chain, pool, 1, &layout},
                                &set));
    return set;
}

VkPipeline client_compute(client *app, VkPipelineLayout layout, const char *source) {
    const VkComputePipelineCreateInfo info = {
        OF(COMPUTE_PIPELINE_CREATE_INFO), app->compute_chain, app->compute_flags,
        .stage = client_shader(app, VK_SHADER_STAGE_COMPUTE_BIT, source), .layout = layout};
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(app->device, NULL, 1, &info, NULL, &pipeline));
    return own(app, (destroyer *)vkDestroyPipeline, pipeline);
}

#define UNLESS_GIVEN(member, ...) info.member = info.member ? info.member : (__VA_ARGS__)

VkPipeline client_graphics(client *app, VkGraphicsPipelineCreateInfo info,
                           const char *pixel_source) {
    static const char covering[] = "float4 main(uint i : SV_VertexID) : SV_Position {"
                                   "return float4(i % 2 * 4 - 1.0, i / 2 * 4 - 1.0, 0.5, 1); }";
    VkPipelineShaderStageCreateInfo stages[5];
    if (info.stageCount)
        memcpy(stages, info.pStages, info.stageCount * sizeof *stages);
    else
        stages[info.stageCount++] = client_shader(app, VK_SHADER_STAGE_VERTEX_BIT, covering);
    if (pixel_source)
        stages[info.stageCount++] = client_shader(app, VK_SHADER_STAGE_FRAGMENT_BIT, pixel_source);
    const VkPipelineColorBlendAttachmentState writing = {.colorWriteMask = 0xF};
    info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
    info.pStages = stages;
    UNLESS_GIVEN(pVertexInputState, &(VkPipelineVertexInputStateCreateInfo){
                                        OF(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)});
    UNLESS_GIVEN(pInputAssemblyState, &(VkPipelineInputAssemblyStateCreateInfo){
                                          OF(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                          .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST});
    UNLESS_GIVEN(pViewportState,
                 &(VkPipelineViewportStateCreateInfo){OF(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL,
                                                      0, 1, &(VkViewport){0, 0, 4, 4, 0, 1}, 1,
                                                      &(VkRect2D){{0, 0}, {4, 4}}});
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
        OF(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    UNLESS_GIVEN(pMultisampleState,
                 &(VkPipelineMultisampleStateCreateInfo){OF(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                         .rasterizationSamples = 1});
    UNLESS_GIVEN(pDepthStencilState, &(VkPipelineDepthStencilStateCreateInfo){
                                         OF(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)});
    UNLESS_GIVEN(pColorBlendState, &(VkPipelineColorBlendStateCreateInfo){
                                       OF(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
                                       .attachmentCount = 1, .pAttachments = &writing});
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(app->device, NULL, 1, &info, NULL, &pipeline));
    return own(app, (destroyer *)vkDestroyPipeline, pipeline);
}

VkCommandBuffer client_begin(client *app, VkCommandPool pool,
                             const VkCommandBufferInheritanceInfo *inherited) {
    VkCommandBuffer commands;
    VkCommandBufferLevel level =
        inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    VK(vkAllocateCommandBuffers(
        app->device,
        &(VkCommandBufferAllocateInfo){OF(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool, level, 1},
        &commands));
    VK(vkBeginCommandBuffer(commands,
                            &(VkCommandBufferBeginInfo){
                                OF(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                inherited ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0,
                                inherited}));
    return commands;
}

void full_barrier(VkCommandBuffer commands) {
    const VkMemoryBarrier all = {OF(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &all, 0, NULL, 0, NULL);
}

VkResult client_submit(client *app, VkSubmitInfo info, VkFence fence) {
    full_barrier(app->commands);
    VK(vkEndCommandBuffer(app->commands));
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    info.commandBufferCount = 1;
    info.pCommandBuffers = &app->commands;
    VkResult result = vkQueueSubmit(app->queue, 1, &info, fence);
    app->commands = client_begin(app, app->pool, NULL);
    return result;
}

void client_run(client *app) {
    VK(client_submit(app, (VkSubmitInfo){0}, NULL));
    VK(vkQueueWaitIdle(app->queue));
}

const uint32_t *client_read(client *app, picture from, VkImageAspectFlags aspect) {
    mapped to = client_buffer(app, NULL, sizeof(uint32_t[4][4]));
    full_barrier(app->commands);
    vkCmdCopyImageToBuffer(
        app->commands, from.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, 1,
        &(VkBufferImageCopy){.imageSubresource = {aspect, 0, 0, 1}, .imageExtent = {4, 4, 1}});
    client_run(app);
    return to.words;
}
