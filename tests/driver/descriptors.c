// Each way of giving a shader its descriptors.
#include "expect.h"

#include <stdio.h>

#define BINDING(number, type, count) \
    { number, VK_DESCRIPTOR_TYPE_##type, count, VK_SHADER_STAGE_COMPUTE_BIT }
#define WHOLE(buffer) \
    { (buffer).handle, 0, VK_WHOLE_SIZE }
#define WRITE(set, number, element, type, count, ranges)                                        \
    {                                                                                           \
        OF(WRITE_DESCRIPTOR_SET), NULL, set, number, element, count, VK_DESCRIPTOR_TYPE_##type, \
            .pBufferInfo = (ranges)                                                             \
    }
#define RESULTS "[[vk::binding(0)]] RWStructuredBuffer<uint> results;"
#define MAIN "[numthreads(1, 1, 1)] void main()"

static const VkPipelineBindPoint COMPUTE = VK_PIPELINE_BIND_POINT_COMPUTE;

static mapped holding(client *app, uint32_t word) {
    return client_buffer(app, &word, sizeof word);
}

static VkPipelineLayout bind_shader(client *app, VkDescriptorSetLayout set, const char *source) {
    VkPipelineLayout layout = client_layout(app, set);
    vkCmdBindPipeline(app->commands, COMPUTE, client_compute(app, layout, source));
    return layout;
}

Test(descriptors, dynamic_offsets_and_push_constants_belong_to_each_dispatch) {
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(700, UNIFORM_BUFFER_DYNAMIC, 1),
                                                     BINDING(0, STORAGE_BUFFER_DYNAMIC, 1)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 2, bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    mapped inputs = client_buffer(app, (uint32_t[8]){[0] = 10, [4] = 20}, 32),
           results = client_buffer(app, NULL, 32);
    const VkDescriptorBufferInfo ranges[] = {{results.handle, 0, 4}, {inputs.handle, 0, 16}};
    const VkWriteDescriptorSet writes[] = {
        WRITE(set, 0, 0, STORAGE_BUFFER_DYNAMIC, 1, &ranges[0]),
        WRITE(set, 700, 0, UNIFORM_BUFFER_DYNAMIC, 1, &ranges[1])};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    VkPipelineLayout layout =
        bind_shader(app, shape,
                    RESULTS "[[vk::binding(700)]] cbuffer C { uint input; }"
                            "struct P { uint added; }; [[vk::push_constant]] P pushed;" MAIN
                            "{ results[0] = results[1] = input + pushed.added; }");
    for (uint32_t i = 0; i < 2; i++) {
        vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 2,
                                (uint32_t[]){16 * i, 16 - 16 * i});
        vkCmdPushConstants(app->commands, layout, VK_SHADER_STAGE_ALL, 0, 4, &(uint32_t){i + 1});
        vkCmdDispatch(app->commands, 1, 1, 1);
    }
    client_run(app);
    expect_words(results.words, 21, 0, 0, 0, 12, 0);
    client_close(app);
}

Test(descriptors, a_push_keeps_the_rest_and_leaves_earlier_work_alone) {
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1),
                                                     BINDING(1, STORAGE_BUFFER, 1)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
             VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, bindings);
    VkPipelineLayout layout =
        bind_shader(app, shape,
                    RESULTS "[[vk::binding(1)]] StructuredBuffer<uint> input;" MAIN
                            "{ results[0] = input[0]; }");
    mapped first = holding(app, 0), second = holding(app, 0), input = holding(app, 7);
    const VkDescriptorBufferInfo ranges[] = {WHOLE(first), WHOLE(input), WHOLE(second)};
    const VkWriteDescriptorSet writes[] = {WRITE(NULL, 0, 0, STORAGE_BUFFER, 1, &ranges[0]),
                                           WRITE(NULL, 1, 0, STORAGE_BUFFER, 1, &ranges[1]),
                                           WRITE(NULL, 0, 0, STORAGE_BUFFER, 1, &ranges[2])};
    for (uint32_t i = 0; i < 2; i++) {
        EXTENDED(app, vkCmdPushDescriptorSetKHR)
        (app->commands, COMPUTE, layout, 0, 2 - i, &writes[2 * i]);
        vkCmdDispatch(app->commands, 1, 1, 1);
    }
    client_run(app);
    cr_expect(first.words[0] == 7 && second.words[0] == 7);
    client_close(app);
}

Test(descriptors, a_variable_array_may_be_written_after_it_is_bound) {
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1),
                                                     BINDING(1, STORAGE_BUFFER, 1000)};
    const VkDescriptorBindingFlags late =
        VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags = {
        OF(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO), NULL, 2,
        (VkDescriptorBindingFlags[]){late,
                                     late | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT}};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, &flags,
             VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, 2, bindings);
    VkDescriptorSet set = client_set(
        app, shape,
        &(VkDescriptorSetVariableDescriptorCountAllocateInfo){
            OF(DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO), NULL, 1, &(uint32_t){9}});
    VkPipelineLayout layout =
        bind_shader(app, shape,
                    RESULTS "[[vk::binding(1)]] StructuredBuffer<uint> inputs[];"
                            "[numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) { results[i] "
                            "= inputs[NonUniformResourceIndex(i + 6)][0]; }");
    vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    mapped results = client_buffer(app, (uint32_t[]){9, 9, 9}, 12);
    const VkDescriptorBufferInfo ranges[] = {
        WHOLE(results), WHOLE(holding(app, 5)), {NULL, 0, VK_WHOLE_SIZE}, WHOLE(holding(app, 6))};
    const VkWriteDescriptorSet writes[] = {WRITE(set, 0, 0, STORAGE_BUFFER, 1, ranges),
                                           WRITE(set, 1, 6, STORAGE_BUFFER, 3, ranges + 1)};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    client_run(app);
    expect_words(results.words, 5, 0, 6);
    client_close(app);
}

Test(descriptors, templates_and_copies_run_on_into_the_next_binding) {
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {
        BINDING(0, STORAGE_BUFFER, 1), BINDING(1, STORAGE_BUFFER, 0), BINDING(2, STORAGE_BUFFER, 1),
        BINDING(3, INLINE_UNIFORM_BLOCK, 16)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, LENGTH(bindings), bindings);
    VkDescriptorSet written = client_set(app, shape, NULL), copied = client_set(app, shape, NULL);
    mapped results = holding(app, 0);
    const struct given {
        VkDescriptorBufferInfo ranges[2];
        uint32_t words[2];
    } data = {{WHOLE(results), WHOLE(holding(app, 300))}, {20, 1}};
    const VkDescriptorUpdateTemplateEntry entries[] = {
        {0, 0, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, sizeof *data.ranges},
        {3, 4, 8, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, offsetof(struct given, words)}};
    vkUpdateDescriptorSetWithTemplate(app->device, written,
                                      MAKE(app, DescriptorUpdateTemplate,
                                           DESCRIPTOR_UPDATE_TEMPLATE, NULL, 0, 2, entries,
                                           .descriptorSetLayout = shape),
                                      &data);
    const VkCopyDescriptorSet copies[] = {
        {OF(COPY_DESCRIPTOR_SET), NULL, written, 0, 0, copied, 0, 0, 2},
        {OF(COPY_DESCRIPTOR_SET), NULL, written, 3, 4, copied, 3, 8, 8}};
    vkUpdateDescriptorSets(app->device, 0, NULL, 2, copies);
    VkPipelineLayout layout =
        bind_shader(app, shape,
                    RESULTS "[[vk::binding(2)]] StructuredBuffer<uint> input;"
                            "[[vk::binding(3)]] cbuffer C { uint4 block; }" MAIN
                            "{ results[0] = input[0] + block.z + block.w; }");
    vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &copied, 0, NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    expect_words(results.words, 321);
    client_close(app);
}

Test(descriptors, a_null_image_is_zero_in_every_channel_at_any_width) {
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1),
                                                     BINDING(1, STORAGE_IMAGE, 2)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, 2, bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    mapped results = client_buffer(app, NULL, 8);
    VkWriteDescriptorSet writes[] = {
        WRITE(set, 0, 0, STORAGE_BUFFER, 1, &(VkDescriptorBufferInfo)WHOLE(results)),
        WRITE(set, 1, 0, STORAGE_IMAGE, 2, NULL)};
    writes[1].pImageInfo = (VkDescriptorImageInfo[2]){0};
    vkUpdateDescriptorSets(app->device, 2, writes, 0, NULL);
    VkPipelineLayout layout = bind_shader(
        app, shape,
        RESULTS
        "[[vk::binding(1)]] RWTexture2D<uint4> narrow[2];"
        "[[vk::binding(1), vk::image_format(\"r64ui\")]] RWTexture2D<uint64_t4> wide[2];" MAIN
        "{ results[0] = 7 + narrow[0][uint2(0, 0)].a; results[1] = 8 + (uint)wide[1][uint2(0, "
        "0)].a; }");
    vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    expect_words(results.words, 7, 8);
    client_close(app);
}

// So large that the C library gives it back to the system, and a read of it then faults.
static void write_and_free(client *app, VkDescriptorSet set) {
    enum { BYTES = 64 << 20 };
    VkBuffer buffer;
    VkDeviceMemory memory;
    VK(vkCreateBuffer(app->device,
                      &(VkBufferCreateInfo){OF(BUFFER_CREATE_INFO), .size = BYTES,
                                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                     VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT},
                      NULL, &buffer));
    VK(vkAllocateMemory(app->device, &(VkMemoryAllocateInfo){OF(MEMORY_ALLOCATE_INFO), NULL, BYTES},
                        NULL, &memory));
    VK(vkBindBufferMemory(app->device, buffer, memory, 0));
    VkBufferView view;
    VK(vkCreateBufferView(app->device,
                          &(VkBufferViewCreateInfo){OF(BUFFER_VIEW_CREATE_INFO), NULL, 0, buffer,
                                                    VK_FORMAT_R32_UINT, 0, BYTES},
                          NULL, &view));
    const VkDescriptorBufferInfo ranges[] = {{buffer, 0, BYTES}, {buffer, 0, BYTES}};
    VkWriteDescriptorSet writes[] = {WRITE(set, 1, 0, STORAGE_BUFFER, 2, ranges),
                                     WRITE(set, 2, 0, UNIFORM_TEXEL_BUFFER, 1, NULL)};
    writes[1].pTexelBufferView = &view;
    vkUpdateDescriptorSets(app->device, LENGTH(writes), writes, 0, NULL);
    vkDestroyBufferView(app->device, view, NULL);
    vkDestroyBuffer(app->device, buffer, NULL);
    vkFreeMemory(app->device, memory, NULL);
}

Test(descriptors, a_partially_bound_one_that_no_invocation_reaches_may_be_gone) {
    static const char *const bodies[] = {
        "if (pushed.is_used) sum += inputs[0][0];",
        "if (pushed.is_used) sum += inputs[pushed.element][i];",
        "if (pushed.is_used) sum += inputs[NonUniformResourceIndex(i & 1)][0];",
        "if (i > 5 + pushed.element) sum += inputs[pushed.element][0];",
        "for (uint k = 0; k < pushed.is_used; k++) sum += inputs[1][0];",
        "if (!pushed.is_used) { results[i] = sum; return; } sum = inputs[1][0];",
        "if (pushed.is_used) sum += texels[i];",
        "for (uint k = 0; k < pushed.is_used; k++) sum += texels[0];",
    };
    client *app = client_open((client_desc){0});
    const VkDescriptorSetLayoutBinding bindings[] = {BINDING(0, STORAGE_BUFFER, 1),
                                                     BINDING(1, STORAGE_BUFFER, 2),
                                                     BINDING(2, UNIFORM_TEXEL_BUFFER, 1)};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags = {
        OF(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO), NULL, 3,
        (VkDescriptorBindingFlags[]){0, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT,
                                     VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, &flags, 0, 3, bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    mapped results = client_buffer(app, NULL, 8);
    const VkDescriptorBufferInfo range = WHOLE(results);
    vkUpdateDescriptorSets(app->device, 1,
                           &(VkWriteDescriptorSet)WRITE(set, 0, 0, STORAGE_BUFFER, 1, &range), 0,
                           NULL);
    write_and_free(app, set);
    for (uint32_t i = 0; i < LENGTH(bodies); i++) {
        char source[512];
        snprintf(source, sizeof source,
                 RESULTS "[[vk::binding(1)]] StructuredBuffer<uint> inputs[2];"
                         "[[vk::binding(2)]] Buffer<uint> texels;"
                         "struct P { uint is_used, element, sum; }; [[vk::push_constant]] P pushed;"
                         "[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {"
                         "uint sum = pushed.sum; %s results[i] = sum; }",
                 bodies[i]);
        VkPipelineLayout layout = bind_shader(app, shape, source);
        vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
        vkCmdPushConstants(app->commands, layout, VK_SHADER_STAGE_ALL, 0, 12,
                           (uint32_t[]){false, 1, 7 + i});
        vkCmdDispatch(app->commands, 1, 1, 1);
        client_run(app);
        expect_words(results.words, 7 + i, 7 + i);
    }
    client_close(app);
}

Test(descriptors, a_mutable_descriptor_is_what_was_last_written_or_copied_to_it) {
    client *app = client_open((client_desc){0});
    const VkDescriptorType types[] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
    const VkMutableDescriptorTypeListEXT lists[] = {{2, types}, {2, types}, {2, types}};
    const VkMutableDescriptorTypeCreateInfoEXT choices = {
        OF(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT), NULL, 3, lists};
    const VkDescriptorSetLayoutBinding bindings[] = {
        BINDING(0, MUTABLE_EXT, 1), BINDING(1, MUTABLE_EXT, 1), BINDING(2, MUTABLE_EXT, 1)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, &choices, 0, 3, bindings);
    const VkDescriptorPoolSize room = {VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 3};
    const VkDescriptorSetAllocateInfo wanted = {
        OF(DESCRIPTOR_SET_ALLOCATE_INFO), NULL,
        MAKE(app, DescriptorPool, DESCRIPTOR_POOL, NULL, 0, 1, 1, &room), 1, &shape};
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(app->device, &wanted, &set));
    mapped results = holding(app, 0);
    const VkDescriptorBufferInfo ranges[] = {WHOLE(results), WHOLE(holding(app, 7))};
    const VkWriteDescriptorSet writes[] = {WRITE(set, 0, 0, UNIFORM_BUFFER, 1, &ranges[1]),
                                           WRITE(set, 0, 0, STORAGE_BUFFER, 1, &ranges[0]),
                                           WRITE(set, 2, 0, UNIFORM_BUFFER, 1, &ranges[1])};
    vkUpdateDescriptorSets(app->device, LENGTH(writes), writes, 0, NULL);
    vkUpdateDescriptorSets(
        app->device, 0, NULL, 1,
        &(VkCopyDescriptorSet){OF(COPY_DESCRIPTOR_SET), NULL, set, 2, 0, set, 1, 0, 1});
    VkPipelineLayout layout = bind_shader(
        app, shape,
        RESULTS "[[vk::binding(1)]] cbuffer C { uint input; }" MAIN "{ results[0] = input + 1; }");
    vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    expect_words(results.words, 8);
    client_close(app);
}

// The set is written after it is bound, and what the shader does not reach is rubbish.
Test(descriptors, a_buffer_holds_descriptors_and_inline_blocks) {
    enum { BYTES = 1024, START = 256 };
    client *app = client_open((client_desc){.has_descriptor_buffers = true});
    const VkDescriptorSetLayoutBinding bindings[] = {
        BINDING(3, UNIFORM_TEXEL_BUFFER, 2), BINDING(0, STORAGE_BUFFER, 1),
        BINDING(1, INLINE_UNIFORM_BLOCK, 4), BINDING(2, STORAGE_BUFFER, 1)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
             VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, LENGTH(bindings), bindings);
    VkPipelineLayout layout = bind_shader(
        app, shape,
        RESULTS "[[vk::binding(1)]] cbuffer C { uint index; }"
                "[[vk::binding(2)]] StructuredBuffer<uint> rubbish;"
                "[[vk::binding(3)]] Buffer<uint> texels[2];" MAIN
                "{ results[0] = texels[index][1]; if (index > 1) results[1] = rubbish[0]; }");
    mapped table = client_buffer(app, NULL, BYTES), results = client_buffer(app, NULL, 8),
           texels = client_buffer(app, (uint32_t[]){1, 2, 3, 4}, 16);
    EXTENDED(app, vkCmdBindDescriptorBuffersEXT)
    (app->commands, 1,
     &(VkDescriptorBufferBindingInfoEXT){OF(DESCRIPTOR_BUFFER_BINDING_INFO_EXT), NULL,
                                         client_address(app, table), app->buffer_usage});
    EXTENDED(app, vkCmdSetDescriptorBufferOffsetsEXT)
    (app->commands, COMPUTE, layout, 0, 1, &(uint32_t){0}, &(VkDeviceSize){START});
    vkCmdDispatch(app->commands, 1, 1, 1);

    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {
        OF(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT)};
    vkGetPhysicalDeviceProperties2(
        app->physical, &(VkPhysicalDeviceProperties2){OF(PHYSICAL_DEVICE_PROPERTIES_2), &sizes});
    char *set = (char *)memset(table.words, 0x55, BYTES) + START;
    VkDeviceSize offsets[LENGTH(bindings)];
    for (uint32_t i = 0; i < LENGTH(bindings); i++)
        EXTENDED(app, vkGetDescriptorSetLayoutBindingOffsetEXT)(app->device, shape, i, &offsets[i]);
    memcpy(set + offsets[1], &(uint32_t){1}, sizeof(uint32_t));
    VkDescriptorAddressInfoEXT range = {OF(DESCRIPTOR_ADDRESS_INFO_EXT), NULL,
                                        client_address(app, results), 8};
    VkDescriptorGetInfoEXT wanted = {OF(DESCRIPTOR_GET_INFO_EXT),
                                     NULL,
                                     VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                     {.pStorageBuffer = &range}};
    PFN_vkGetDescriptorEXT get = EXTENDED(app, vkGetDescriptorEXT);
    get(app->device, &wanted, sizes.robustStorageBufferDescriptorSize, set + offsets[0]);
    range.address = client_address(app, texels) + 8;
    range.format = VK_FORMAT_R32_UINT;
    wanted.type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    size_t size = sizes.robustUniformTexelBufferDescriptorSize;
    get(app->device, &wanted, size, set + offsets[3] + size);
    client_run(app);
    expect_words(results.words, 4, 0);
    client_close(app);
}

// Level i holds 16 * (i + 1). The view begins at level 1, so its own minimum is 1.25.
Test(descriptors, a_views_minimum_hides_its_first_levels_from_all_but_storage) {
    enum { LEVELS = 4 };
    client *app = client_open((client_desc){0});
    const VkImageCreateInfo size = {.format = VK_FORMAT_R32_SFLOAT,
                                    .extent = {8, 8},
                                    LEVELS,
                                    .usage =
                                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT};
    VkImage mips = client_image(app, size, VK_IMAGE_ASPECT_COLOR_BIT).handle;
    for (uint32_t i = 0; i < LEVELS; i++)
        vkCmdClearColorImage(app->commands, mips, VK_IMAGE_LAYOUT_GENERAL,
                             &(VkClearColorValue){{16.0f * (i + 1)}}, 1,
                             &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, i, 1, 0, 1});
    full_barrier(app->commands);
    const VkDescriptorImageInfo seen = {
        MAKE(app, Sampler, SAMPLER, .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = LEVELS),
        MAKE(app, ImageView, IMAGE_VIEW,
             &(VkImageViewMinLodCreateInfoEXT){OF(IMAGE_VIEW_MIN_LOD_CREATE_INFO_EXT), NULL, 2.25f},
             0, mips, VK_IMAGE_VIEW_TYPE_2D, size.format,
             .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, LEVELS - 1, 0, 1}),
        VK_IMAGE_LAYOUT_GENERAL};
    const VkDescriptorSetLayoutBinding bindings[] = {
        BINDING(0, STORAGE_BUFFER, 1), BINDING(1, SAMPLED_IMAGE, 1), BINDING(2, SAMPLER, 1),
        BINDING(3, STORAGE_IMAGE, 1)};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, LENGTH(bindings), bindings);
    VkDescriptorSet set = client_set(app, shape, NULL);
    mapped results = client_buffer(app, NULL, 24);
    for (uint32_t i = 0; i < LENGTH(bindings); i++)
        vkUpdateDescriptorSets(app->device, 1,
                               &(VkWriteDescriptorSet){OF(WRITE_DESCRIPTOR_SET), NULL, set, i, 0, 1,
                                                       bindings[i].descriptorType, &seen,
                                                       &(VkDescriptorBufferInfo)WHOLE(results)},
                               0, NULL);
    VkPipelineLayout layout = bind_shader(
        app, shape,
        RESULTS "[[vk::binding(1)]] Texture2D<float> t; [[vk::binding(2)]] SamplerState s;"
                "[[vk::binding(3)]] RWTexture2D<float> stored;" MAIN
                "{ results[0] = t.SampleLevel(s, 0, 0); results[1] = t.SampleLevel(s, 0, 2);"
                "  results[2] = t.Load(0); results[3] = t.Load(int3(0, 0, 1));"
                "  results[4] = t.Gather(s, 0).x; results[5] = stored[uint2(0, 0)]; }");
    vkCmdBindDescriptorSets(app->commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    expect_words(results.words, 52, 64, 0, 48, 0, 32);
    client_close(app);
}
