// A structure's life in the driver: built on the host or the queue, moved about, and described.
#include "expect.h"

#define KHR(name) EXTENDED(app, vk##name##KHR)

typedef VkAccelerationStructureKHR structure;

static structure make_structure(client *app, VkDeviceSize size) {
    const VkAccelerationStructureCreateInfoKHR info = {
        OF(ACCELERATION_STRUCTURE_CREATE_INFO_KHR), .buffer = client_buffer(app, NULL, size).handle,
        .size = size, .type = VK_ACCELERATION_STRUCTURE_TYPE_GENERIC_KHR};
    return client_make(app, (creator *)KHR(CreateAccelerationStructure),
                       (destroyer *)KHR(DestroyAccelerationStructure), &info);
}

typedef VkAccelerationStructureBuildGeometryInfoKHR build_info;

// The result has a structure with room for `most` primitives.
static build_info prepare(client *app, VkAccelerationStructureBuildTypeKHR where,
                          const VkAccelerationStructureGeometryKHR *geometry, uint32_t most) {
    build_info info = {OF(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR),
                       .type = geometry->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR
                                   ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                   : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
                       .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR,
                       .geometryCount = 1, .pGeometries = geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        OF(ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR)};
    KHR(GetAccelerationStructureBuildSizes)(app->device, where, &info, &most, &sizes);
    info.dstAccelerationStructure = make_structure(app, sizes.accelerationStructureSize);
    mapped scratch = client_buffer(app, NULL, sizes.buildScratchSize);
    if (where == VK_ACCELERATION_STRUCTURE_BUILD_TYPE_HOST_KHR)
        info.scratchData.hostAddress = scratch.words;
    else
        info.scratchData.deviceAddress = client_address(app, scratch);
    return info;
}

static structure build_on_host(client *app, VkAccelerationStructureGeometryKHR geometry) {
    build_info info = prepare(app, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_HOST_KHR, &geometry, 1);
    const VkAccelerationStructureBuildRangeInfoKHR *one =
        &(VkAccelerationStructureBuildRangeInfoKHR){1};
    VK(KHR(BuildAccelerationStructures)(app->device, VK_NULL_HANDLE, 1, &info, &one));
    return info.dstAccelerationStructure;
}

static VkDeviceAddress address_of(client *app, structure built) {
    const VkAccelerationStructureDeviceAddressInfoKHR asked = {
        OF(ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR), NULL, built};
    return KHR(GetAccelerationStructureDeviceAddress)(app->device, &asked);
}

// The queue writes the range, after the build has been recorded. Gives the structure's address.
static VkDeviceAddress build_indirectly(client *app, VkAccelerationStructureGeometryKHR geometry,
                                        VkAccelerationStructureBuildRangeInfoKHR range) {
    const uint32_t most = 3, *counts = &most, stride = sizeof range;
    build_info info =
        prepare(app, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &geometry, most);
    mapped ranges = client_buffer(app, NULL, sizeof range);
    vkCmdUpdateBuffer(app->commands, ranges.handle, 0, sizeof range, &range);
    full_barrier(app->commands);
    KHR(CmdBuildAccelerationStructuresIndirect)
    (app->commands, 1, &info, &(VkDeviceAddress){client_address(app, ranges)}, &stride, &counts);
    full_barrier(app->commands);
    return address_of(app, info.dstAccelerationStructure);
}

static VkDeviceSize measure(client *app, structure built, VkQueryType type) {
    VkQueryPool pool = MAKE(app, QueryPool, QUERY_POOL, .queryType = type, .queryCount = 1);
    vkCmdResetQueryPool(app->commands, pool, 0, 1);
    KHR(CmdWriteAccelerationStructuresProperties)(app->commands, 1, &built, type, pool, 0);
    client_run(app);
    VkDeviceSize size;
    VK(vkGetQueryPoolResults(app->device, pool, 0, 1, sizeof size, &size, sizeof size,
                             VK_QUERY_RESULT_64_BIT));
    return size;
}

// Binds a shader that gives the id and the distance of what a ray hits.
static VkPipelineLayout bind_tracer(client *app, VkDescriptorSetLayout set) {
    VkPipelineLayout layout = client_layout(app, set);
    vkCmdBindPipeline(
        app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
        client_compute(
            app, layout,
            "RaytracingAccelerationStructure world; RWStructuredBuffer<uint2> results;"
            "[numthreads(1, 1, 1)] void main() { RayDesc ray = {1, 1, 9, 0, 0, 0, -1, 99};"
            "RayQuery<0> q; q.TraceRayInline(world, 0, 1, ray); q.Proceed();"
            "results[0] = uint2(q.CommittedInstanceID(), q.CommittedRayT()); }"));
    return layout;
}

static const VkDescriptorSetLayoutBinding bindings[] = {
    {0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_COMPUTE_BIT},
    {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};

static const uint32_t *trace_into(client *app, structure top) {
    VkPipelineLayout layout = bind_tracer(
        app, MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
                  VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, bindings));
    mapped results = client_buffer(app, NULL, 8);
    const VkWriteDescriptorSetAccelerationStructureKHR given = {
        OF(WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR), NULL, 1, &top};
    const VkWriteDescriptorSet writes[] = {
        {OF(WRITE_DESCRIPTOR_SET), &given, NULL, 0, 0, 1, bindings[0].descriptorType},
        {OF(WRITE_DESCRIPTOR_SET), NULL, NULL, 1, 0, 1, bindings[1].descriptorType,
         .pBufferInfo = &(VkDescriptorBufferInfo){results.handle, 0, 8}}};
    KHR(CmdPushDescriptorSet)(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 2, writes);
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    return results.words;
}

Test(structures, a_host_build_survives_compaction_and_serialization) {
    enum { FIRST_ADDRESS_WORD = (2 * VK_UUID_SIZE + 3 * sizeof(uint64_t)) / sizeof(uint32_t) };
    client *app = client_open((client_desc){0});
    const float corners[] = {0, 0, 0, 4, 0, 0, 0, 4, 0};
    structure shape = build_on_host(
        app,
        (VkAccelerationStructureGeometryKHR){
            OF(ACCELERATION_STRUCTURE_GEOMETRY_KHR), .flags = VK_GEOMETRY_OPAQUE_BIT_KHR,
            .geometry.triangles = {OF(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR), NULL,
                                   VK_FORMAT_R32G32B32_SFLOAT, .vertexData.hostAddress = corners,
                                   12, 2, VK_INDEX_TYPE_NONE_KHR}});
    const VkAccelerationStructureInstanceKHR instance = {
        {{{1}, {0, 1}, {0, 0, 1, 3}}}, 42, 1, .accelerationStructureReference = (uintptr_t)shape};
    structure top = build_on_host(
        app, (VkAccelerationStructureGeometryKHR){
                 OF(ACCELERATION_STRUCTURE_GEOMETRY_KHR), NULL, VK_GEOMETRY_TYPE_INSTANCES_KHR,
                 .geometry.instances = {OF(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR),
                                        .data.hostAddress = &instance}});
    expect_words(trace_into(app, top), 42, 6);

    structure compact = make_structure(
        app, measure(app, shape, VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR));
    VkDeviceSize size =
        measure(app, top, VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR);
    mapped bytes = client_buffer(app, NULL, size);
    VkDeviceAddress place = client_address(app, bytes);
    const VkCopyAccelerationStructureInfoKHR shrink = {
        OF(COPY_ACCELERATION_STRUCTURE_INFO_KHR), NULL, shape, compact,
        VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR};
    const VkCopyAccelerationStructureToMemoryInfoKHR save = {
        OF(COPY_ACCELERATION_STRUCTURE_TO_MEMORY_INFO_KHR),
        NULL,
        top,
        {place},
        VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR};
    KHR(CmdCopyAccelerationStructure)(app->commands, &shrink);
    KHR(CmdCopyAccelerationStructureToMemory)(app->commands, &save);
    client_run(app);

    VkAccelerationStructureCompatibilityKHR answer;
    const VkAccelerationStructureVersionInfoKHR version = {
        OF(ACCELERATION_STRUCTURE_VERSION_INFO_KHR), NULL, (const uint8_t *)bytes.words};
    KHR(GetDeviceAccelerationStructureCompatibility)(app->device, &version, &answer);
    cr_expect_eq(answer, VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR);
    VkDeviceAddress moved = address_of(app, compact);
    memcpy(bytes.words + FIRST_ADDRESS_WORD, &moved, sizeof moved);
    const VkCopyMemoryToAccelerationStructureInfoKHR load = {
        OF(COPY_MEMORY_TO_ACCELERATION_STRUCTURE_INFO_KHR),
        NULL,
        {place},
        make_structure(app, size),
        VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR};
    KHR(CmdCopyMemoryToAccelerationStructure)(app->commands, &load);
    full_barrier(app->commands);
    expect_words(trace_into(app, load.dst), 42, 6);
    client_close(app);
}

// The ranges choose the middle one of three triangles, and of three instances.
Test(structures, an_indirect_build_is_reached_through_a_descriptor_buffer) {
    client *app = client_open((client_desc){.has_descriptor_buffers = true});
    float corners[3][9];
    VkAccelerationStructureInstanceKHR instances[3];
    for (int i = 0; i < 3; i++)
        memcpy(corners[i], (float[]){0, 0, (float)i, 4, 0, (float)i, 0, 4, (float)i},
               sizeof *corners);
    const VkAccelerationStructureGeometryKHR triangles = {
        OF(ACCELERATION_STRUCTURE_GEOMETRY_KHR), .flags = VK_GEOMETRY_OPAQUE_BIT_KHR,
        .geometry.triangles = {OF(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR),
                               NULL,
                               VK_FORMAT_R32G32B32_SFLOAT,
                               {client_address(app, client_buffer(app, corners, sizeof corners))},
                               12,
                               8,
                               VK_INDEX_TYPE_NONE_KHR}};
    VkDeviceAddress shape = build_indirectly(
        app, triangles, (VkAccelerationStructureBuildRangeInfoKHR){1, .firstVertex = 3});
    for (uint32_t i = 0; i < 3; i++)
        instances[i] =
            (VkAccelerationStructureInstanceKHR){{{{1}, {0, 1}, {0, 0, 1, 2 * (float)i}}},
                                                 40 + i,
                                                 1,
                                                 .accelerationStructureReference = shape};
    const VkAccelerationStructureGeometryKHR placed = {
        OF(ACCELERATION_STRUCTURE_GEOMETRY_KHR), NULL, VK_GEOMETRY_TYPE_INSTANCES_KHR,
        .geometry.instances = {
            OF(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR),
            .data = {client_address(app, client_buffer(app, instances, sizeof instances))}}};
    VkDeviceAddress top = build_indirectly(
        app, placed, (VkAccelerationStructureBuildRangeInfoKHR){1, sizeof *instances});

    VkDescriptorSetLayout set =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
             VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, 2, bindings);
    VkPhysicalDeviceDescriptorBufferPropertiesEXT about = {
        OF(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT)};
    vkGetPhysicalDeviceProperties2(
        app->physical, &(VkPhysicalDeviceProperties2){OF(PHYSICAL_DEVICE_PROPERTIES_2), &about});
    mapped table = client_buffer(app, NULL, 256), results = client_buffer(app, NULL, 8);
    const VkDescriptorAddressInfoEXT range = {OF(DESCRIPTOR_ADDRESS_INFO_EXT), NULL,
                                              client_address(app, results), 8};
    const VkDescriptorDataEXT data[] = {{.accelerationStructure = top}, {.pStorageBuffer = &range}};
    const size_t sizes[] = {about.accelerationStructureDescriptorSize,
                            about.robustStorageBufferDescriptorSize};
    for (uint32_t i = 0; i < LENGTH(bindings); i++) {
        VkDeviceSize offset;
        EXTENDED(app, vkGetDescriptorSetLayoutBindingOffsetEXT)(app->device, set, i, &offset);
        const VkDescriptorGetInfoEXT wanted = {OF(DESCRIPTOR_GET_INFO_EXT), NULL,
                                               bindings[i].descriptorType, data[i]};
        EXTENDED(app, vkGetDescriptorEXT)
        (app->device, &wanted, sizes[i], (char *)table.words + offset);
    }
    const VkDescriptorBufferBindingInfoEXT bound = {OF(DESCRIPTOR_BUFFER_BINDING_INFO_EXT), NULL,
                                                    client_address(app, table), app->buffer_usage};
    EXTENDED(app, vkCmdBindDescriptorBuffersEXT)(app->commands, 1, &bound);
    EXTENDED(app, vkCmdSetDescriptorBufferOffsetsEXT)
    (app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, bind_tracer(app, set), 0, 1, &(uint32_t){0},
     &(VkDeviceSize){0});
    vkCmdDispatch(app->commands, 1, 1, 1);
    client_run(app);
    expect_words(results.words, 41, 6);
    client_close(app);
}
