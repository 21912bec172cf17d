// What the device reports, its options, and how it fails.
#include "expect.h"

#include <stdlib.h>

typedef struct report {
    VkPhysicalDeviceProperties2 core;
    VkPhysicalDeviceVulkan12Properties v12;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceAddress addresses[2];
} report;

static void take_report(report *to) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    memset(to, 0, sizeof *to);
    to->core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    to->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    to->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
    to->core.pNext = &to->v12;
    to->v12.pNext = &to->subgroups;
    vkGetPhysicalDeviceProperties2(app->physical, &to->core);
    vkGetPhysicalDeviceMemoryProperties(app->physical, &to->memory);
    for (int i = 0; i < 2; i++) {
        mapped fresh = client_buffer(app, NULL, 1 << 20);
        cr_expect_eq(fresh.words[1000], 0, "new memory is zeros");
        fresh.words[1000] = 1;
        to->addresses[i] = client_address(app, fresh);
    }
    client_close(app);
}

Test(device, reports_the_same_on_any_machine) {
    report usual, other;
    take_report(&usual);
    setenv("SHALE_ISA", "portable", true);
    setenv("SHALE_THREADS", "7", true);
    take_report(&other);
    cr_expect_str_eq(usual.core.properties.deviceName, "shale");
    cr_expect_eq(usual.core.properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_CPU);
    cr_expect_eq(usual.subgroups.subgroupSize, 32);
    cr_expect_eq(usual.v12.conformanceVersion.major, 0);
    cr_expect(usual.addresses[0] == 1ull << 32 && usual.addresses[1] == 2ull << 32);
    cr_expect_arr_eq(usual.addresses, other.addresses, sizeof usual.addresses);
    cr_expect_eq(usual.memory.memoryHeaps[0].size, other.memory.memoryHeaps[0].size);
    cr_expect_eq(usual.subgroups.subgroupSize, other.subgroups.subgroupSize);

    setenv("SHALE_WAVE_SIZE", "8", true);
    setenv("SHALE_CONFORMANCE_VERSION", "1.3.0.2", true);
    setenv("SHALE_DEVICE_TYPE", "integrated", true);
    take_report(&other);
    cr_expect_eq(other.core.properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
    cr_expect_eq(other.subgroups.subgroupSize, 8);
    cr_expect_arr_eq(&other.v12.conformanceVersion, ((uint8_t[]){1, 3, 0, 2}), 4);
}

Test(device, a_bad_option_is_refused) {
    static const char *const options[][2] = {
        {"SHALE_THREADS", "two"},     {"SHALE_THREADS", "-1"},
        {"SHALE_WAVE_SIZE", "12"},    {"SHALE_ISA", "mmx"},
        {"SHALE_MAX_LOOPS", "1e9"},   {"SHALE_CONFORMANCE_VERSION", "1.3"},
        {"SHALE_DEVICE_TYPE", "gpu"},
    };
    for (uint32_t i = 0; i < LENGTH(options); i++) {
        client app;
        setenv(options[i][0], options[i][1], true);
        cr_expect_neq(client_create_instance(&app, (client_desc){.is_unvalidated = true}),
                      VK_SUCCESS, "%s=%s", options[i][0], options[i][1]);
        unsetenv(options[i][0]);
    }
}

Test(device, what_is_not_offered_or_enabled_is_absent) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    cr_expect_not_null(EXTENDED(app, vkCmdPushDescriptorSetKHR));
    cr_expect_null(EXTENDED(app, vkCmdSetLineStippleEXT));
    VkDevice device;
    const VkDeviceQueueCreateInfo queue = {OF(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {
        OF(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.sparseBinding = true}};
    cr_expect_eq(vkCreateDevice(app->physical, &info, NULL, &device), VK_ERROR_FEATURE_NOT_PRESENT);
    client_close(app);
}

Test(device, a_shader_that_cannot_run_fails_its_pipeline_and_says_why) {
    enum { MAGIC = 0x07230203, OP_CAPABILITY = 2 << 16 | 17, COOPERATIVE_MATRIX = 5357 };
    static const uint32_t code[] = {MAGIC, 0x10000, 0, 9, 0, OP_CAPABILITY, COOPERATIVE_MATRIX};
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkComputePipelineCreateInfo infos[2];
    infos[0] = infos[1] = (VkComputePipelineCreateInfo){
        OF(COMPUTE_PIPELINE_CREATE_INFO), .layout = client_layout(app, NULL),
        .stage = client_shader(app, VK_SHADER_STAGE_COMPUTE_BIT,
                               "[numthreads(1, 1, 1)] void main() {}")};
    infos[0].stage.module =
        MAKE(app, ShaderModule, SHADER_MODULE, .codeSize = sizeof code, .pCode = code);
    VkPipeline pipelines[2];
    cr_expect_lt(vkCreateComputePipelines(app->device, NULL, 2, infos, NULL, pipelines), 0);
    cr_expect(!pipelines[0] && pipelines[1]);
    cr_expect_not_null(strstr(app->last_message, "CooperativeMatrixNV"), "%s", app->last_message);
    vkDestroyPipeline(app->device, pipelines[1], NULL);
    client_close(app);
}

Test(device, a_cache_keeps_shaders_linked) {
    client *app = client_open((client_desc){0});
    VkPipelineCache cache = MAKE(app, PipelineCache, PIPELINE_CACHE, NULL);
    VkComputePipelineCreateInfo info = {
        OF(COMPUTE_PIPELINE_CREATE_INFO), .layout = client_layout(app, NULL),
        .stage = client_shader(app, VK_SHADER_STAGE_COMPUTE_BIT,
                               "[numthreads(1, 1, 1)] void main() {}")};
    const VkPipelineCreateFlags cached = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    const struct {
        VkPipelineCreateFlags flags;
        VkResult want;
    } steps[] = {{cached, VK_PIPELINE_COMPILE_REQUIRED}, {0, VK_SUCCESS}, {cached, VK_SUCCESS}};
    for (uint32_t i = 0; i < LENGTH(steps); i++) {
        VkPipeline pipeline;
        info.flags = steps[i].flags;
        cr_expect_eq(vkCreateComputePipelines(app->device, cache, 1, &info, NULL, &pipeline),
                     steps[i].want, "step %u", i);
        vkDestroyPipeline(app->device, pipeline, NULL);
    }
    client_close(app);
}

// If merging kept duplicates, the last round would need more memory than any machine has.
Test(device, caches_that_are_merged_back_and_forth_hold_each_shader_once, .timeout = 60) {
    client *app = client_open((client_desc){0});
    VkPipelineCache caches[] = {MAKE(app, PipelineCache, PIPELINE_CACHE, NULL),
                                MAKE(app, PipelineCache, PIPELINE_CACHE, NULL), NULL};
    VK(vkCreatePipelineCache(app->device,
                             &(VkPipelineCacheCreateInfo){OF(PIPELINE_CACHE_CREATE_INFO)}, NULL,
                             &caches[2]));
    VkComputePipelineCreateInfo info = {
        OF(COMPUTE_PIPELINE_CREATE_INFO), .layout = client_layout(app, NULL),
        .stage = client_shader(
            app, VK_SHADER_STAGE_COMPUTE_BIT,
            "[[vk::constant_id(0)]] const uint N = 0; [numthreads(1, 1, 1)] void main() {}")};
    uint32_t number;
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &number};
    VkPipeline pipeline;
    for (number = 0; number < 40; number++) {
        VK(vkCreateComputePipelines(app->device, caches[2], 1, &info, NULL, &pipeline));
        vkDestroyPipeline(app->device, pipeline, NULL);
    }
    VK(vkMergePipelineCaches(app->device, caches[1], 1, &caches[2]));
    vkDestroyPipelineCache(app->device, caches[2], NULL);
    for (int round = 0; round < 64; round++)
        VK(vkMergePipelineCaches(app->device, caches[round % 2], 1, &caches[1 - round % 2]));
    info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    for (number = 0; number <= 40; number++) {
        cr_expect_eq(vkCreateComputePipelines(app->device, caches[0], 1, &info, NULL, &pipeline),
                     number < 40 ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED, "%u", number);
        vkDestroyPipeline(app->device, pipeline, NULL);
    }
    client_close(app);
}

Test(device, passing_the_loop_limit_loses_it_and_names_the_line) {
    setenv("SHALE_MAX_LOOPS", "1000", true);
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkPipelineLayout layout = client_layout(app, NULL);
    vkCmdBindPipeline(
        app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
        client_compute(app, layout,
                       "RWStructuredBuffer<uint> b;\n[numthreads(1, 1, 1)] void main() {\n"
                       "  for (uint i = 0; i < 5000; i++) b[i] = i; }"));
    vkCmdDispatch(app->commands, 1, 1, 1);
    VkFence fence = MAKE(app, Fence, FENCE, NULL);
    VK(client_submit(app, (VkSubmitInfo){0}, fence));
    cr_expect_eq(vkWaitForFences(app->device, 1, &fence, true, UINT64_MAX), VK_ERROR_DEVICE_LOST);
    cr_expect(strstr(app->last_message, "test.hlsl:3") &&
                  strstr(app->last_message, "SHALE_MAX_LOOPS"),
              "%s", app->last_message);
    cr_expect_eq(client_submit(app, (VkSubmitInfo){0}, NULL), VK_ERROR_DEVICE_LOST);
    client_close(app);
}

Test(device, private_data_belongs_to_one_object_and_slot) {
    client *app = client_open((client_desc){0});
    VkPrivateDataSlot slots[] = {MAKE(app, PrivateDataSlot, PRIVATE_DATA_SLOT, NULL),
                                 MAKE(app, PrivateDataSlot, PRIVATE_DATA_SLOT, NULL)};
    uint64_t fence = (uintptr_t)MAKE(app, Fence, FENCE, NULL), values[2];
    VK(vkSetPrivateData(app->device, VK_OBJECT_TYPE_FENCE, fence, slots[1], 77));
    for (int i = 0; i < 2; i++)
        vkGetPrivateData(app->device, VK_OBJECT_TYPE_FENCE, fence, slots[i], &values[i]);
    cr_expect(values[0] == 0 && values[1] == 77);
    client_close(app);
}

Test(device, formats_of_one_filtered_channel_can_be_compared) {
    static const VkFormat formats[] = {VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_R32_SFLOAT,
                                       VK_FORMAT_R16_UNORM, VK_FORMAT_R32_UINT, VK_FORMAT_S8_UINT};
    client *app = client_open((client_desc){0});
    uint32_t compares[LENGTH(formats)];
    for (uint32_t i = 0; i < LENGTH(formats); i++) {
        VkFormatProperties3 all = {OF(FORMAT_PROPERTIES_3)};
        vkGetPhysicalDeviceFormatProperties2(app->physical, formats[i],
                                             &(VkFormatProperties2){OF(FORMAT_PROPERTIES_2), &all});
        compares[i] = (all.optimalTilingFeatures &
                       VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT) != 0;
    }
    expect_words(compares, 1, 1, 1, 0, 0);
    client_close(app);
}

Test(device, gives_what_zink_takes_for_granted) {
    client *app = client_open((client_desc){0});
    for (size_t size = 4; size < 100000; size *= 3)
        cr_expect_eq((uintptr_t)client_buffer(app, NULL, size).words % 256, 0, "%zu bytes", size);
    VkImageFormatProperties properties;
    cr_expect_eq(
        vkGetPhysicalDeviceImageFormatProperties(
            app->physical, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL,
            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT,
            0, &properties),
        VK_SUCCESS);
    client_close(app);
}

Test(device, the_budget_counts_what_is_allocated) {
    client *app = client_open((client_desc){0});
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        OF(PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT)};
    VkPhysicalDeviceMemoryProperties2 memory = {OF(PHYSICAL_DEVICE_MEMORY_PROPERTIES_2), &budget};
    client_memory(app, 4096, NULL);
    client_destroy(app, client_memory(app, 8192, NULL));
    vkGetPhysicalDeviceMemoryProperties2(app->physical, &memory);
    cr_expect_eq(budget.heapUsage[0], 4096);
    cr_expect_eq(budget.heapBudget[0], memory.memoryProperties.memoryHeaps[0].size);
    client_close(app);
}
