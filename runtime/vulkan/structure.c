// Acceleration structures on a Vulkan driver.
#include "runtime/structure.h"
#include "runtime/vulkan/adapter.h"

// The most that a driver may ask of scratch memory.
enum { SCRATCH_ALIGNMENT = 256 };

typedef struct vulkan_structure {
    holdings owned;
    VkAccelerationStructureBuildGeometryInfoKHR info;
    VkAccelerationStructureBuildRangeInfoKHR *ranges;
    VkBuffer instances;
    size_t handles_before_tree; // in `owned`
} vulkan_structure;

static VkDeviceAddress buffer_address(const call_context *context, VkBuffer buffer) {
    const VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = buffer};
    return context->vk->GetBufferDeviceAddress(context->gpu->device, &info);
}

static VkDeviceOrHostAddressConstKHR input_at(call_context *context,
                                              const shale_buffer_range *range, uint32_t stride,
                                              uint32_t alignment) {
    if (!range->buffer)
        return (VkDeviceOrHostAddressConstKHR){0};
    if (range->offset % alignment || stride % alignment)
        LACKS(context, "builds from %s, unless its offset and stride are multiples of %u",
              range->buffer->base.name, alignment);
    return (VkDeviceOrHostAddressConstKHR){buffer_address(context, mapping_of(range).handle) +
                                           range->offset};
}

static VkAccelerationStructureGeometryTrianglesDataKHR triangles_of(call_context *context,
                                                                    const shale_geometry *given) {
    bvh_geometry about = geometry_description(given);
    if (!(vulkan_format(context, given->format).bufferFeatures &
          VK_FORMAT_FEATURE_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR))
        LACKS(context, "acceleration structures with vertices of %s", about.format->name);
    if (given->indices.buffer && given->index_type == SHALE_INDEX_UINT8)
        LACKS(context, "acceleration structures with %s", "8-bit indices");
    return (VkAccelerationStructureGeometryTrianglesDataKHR){
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = format_to_vulkan(given->format),
        .vertexData = input_at(context, &given->vertices, given->stride,
                               about.format->packed ? about.format->bytes
                                                    : about.format->channels[0].bits / 8),
        .vertexStride = given->stride,
        .maxVertex = (uint32_t)MAX(about.vertex_count, 1) - 1,
        .indexType = !given->indices.buffer                    ? VK_INDEX_TYPE_NONE_KHR
                     : given->index_type == SHALE_INDEX_UINT16 ? VK_INDEX_TYPE_UINT16
                                                               : VK_INDEX_TYPE_UINT32,
        .indexData = input_at(context, &given->indices, 0, about.index_bytes),
        .transformData = input_at(context, &given->transform, 0, 16)};
}

static void describe_geometry(call_context *context, const shale_geometry *given,
                              VkAccelerationStructureGeometryKHR *made) {
    made->flags = given->non_opaque ? VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR
                                    : VK_GEOMETRY_OPAQUE_BIT_KHR;
    made->geometryType =
        given->boxes.buffer ? VK_GEOMETRY_TYPE_AABBS_KHR : VK_GEOMETRY_TYPE_TRIANGLES_KHR;
    if (given->boxes.buffer)
        made->geometry.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, NULL,
            input_at(context, &given->boxes, given->stride, 8), given->stride};
    else
        made->geometry.triangles = triangles_of(context, given);
}

static void describe_instances(call_context *context, const shale_structure *structure,
                               VkAccelerationStructureGeometryKHR *made) {
    vulkan_structure *state = structure->base.state;
    size_t size = structure->count * sizeof *structure->instances;
    mapped_buffer instances = vulkan_new_buffer(context, &state->owned, size);
    memcpy(instances.bytes, structure->instances, size);
    state->instances = instances.handle;
    made->geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR;
    made->geometry.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
        .data = {buffer_address(context, instances.handle)}};
}

// Returns the count of each geometry's primitives.
static const uint32_t *describe_build(call_context *context, const shale_structure *structure) {
    vulkan_structure *state = structure->base.state;
    arena *memory = call_memory(context, &state->owned);
    bool is_top = structure->kind == BVH_INSTANCES;
    uint32_t count = is_top ? 1 : structure->count;
    uint32_t *counts = NEW_ARRAY(&context->scratch.memory, uint32_t, count);
    VkAccelerationStructureGeometryKHR *geometries =
        NEW_ARRAY(memory, VkAccelerationStructureGeometryKHR, count);
    state->ranges = NEW_ARRAY(memory, VkAccelerationStructureBuildRangeInfoKHR, count);
    for (uint32_t i = 0; i < count; i++) {
        geometries[i].sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR;
        if (is_top)
            describe_instances(context, structure, &geometries[i]);
        else
            describe_geometry(context, &structure->geometries[i], &geometries[i]);
        state->ranges[i].primitiveCount = counts[i] =
            is_top ? structure->count : structure->geometries[i].count;
    }
    state->info = (VkAccelerationStructureBuildGeometryInfoKHR){
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = is_top ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                       : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags =
            VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR |
            (structure->is_updatable ? VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR : 0) |
            (structure->is_compact ? VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR : 0),
        .geometryCount = count, .pGeometries = geometries};
    return counts;
}

static void allocate(call_context *context, shale_structure *structure, VkDeviceSize bytes) {
    vulkan_structure *state = structure->base.state;
    state->handles_before_tree = state->owned.handles.count;
    structure->bytes = bytes;
    const VkAccelerationStructureCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
        .buffer = vulkan_new_buffer(context, &state->owned, bytes).handle, .size = bytes,
        .type = state->info.type};
    const VkAccelerationStructureDeviceAddressInfoKHR asked = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
        .accelerationStructure = CREATE(context, &state->owned, AccelerationStructureKHR, &info)};
    state->info.dstAccelerationStructure = asked.accelerationStructure;
    structure->address =
        context->vk->GetAccelerationStructureDeviceAddressKHR(context->gpu->device, &asked);
}

void vulkan_create_structure(call_context *context, const void *argument) {
    shale_structure *structure = (shale_structure *)argument;
    call_need_feature(context, true, "accelerationStructure");
    vulkan_structure *state = call_new_state(context, &structure->base, sizeof *state);
    const uint32_t *counts = describe_build(context, structure);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    context->vk->GetAccelerationStructureBuildSizesKHR(
        context->gpu->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &state->info, counts,
        &sizes);
    mapped_buffer scratch =
        vulkan_new_buffer(context, &state->owned,
                          MAX(sizes.buildScratchSize, sizes.updateScratchSize) + SCRATCH_ALIGNMENT);
    state->info.scratchData.deviceAddress =
        round_up(buffer_address(context, scratch.handle), SCRATCH_ALIGNMENT);
    allocate(context, structure, sizes.accelerationStructureSize);
}

static VkDeviceSize compacted_size(call_context *context, VkAccelerationStructureKHR built) {
    const VkQueryPoolCreateInfo one = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR, .queryCount = 1};
    VkQueryPool queries = CREATE(context, &context->scratch, QueryPool, &one);
    context->vk->CmdResetQueryPool(call_commands(context), queries, 0, 1);
    context->vk->CmdWriteAccelerationStructuresPropertiesKHR(call_commands(context), 1, &built,
                                                             one.queryType, queries, 0);
    call_flush(context);
    VkDeviceSize size;
    CALL(context, GetQueryPoolResults, context->gpu->device, queries, 0, 1, sizeof size, &size,
         sizeof size, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    return size;
}

void vulkan_compact_structure(call_context *context, const void *argument) {
    shale_structure *structure = (shale_structure *)argument;
    vulkan_structure *state = structure->base.state;
    VkCopyAccelerationStructureInfoKHR copy = {
        VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR,
        .src = vulkan_structure_handle(structure),
        .mode = VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR};
    // The first tree's handles are the latest that it holds. They now end with this call.
    for (size_t i = state->handles_before_tree; i < state->owned.handles.count; i++)
        *call_hold(context, &context->scratch, state->owned.handles.items[i].destroy) =
            state->owned.handles.items[i].handle;
    state->owned.handles.count = state->handles_before_tree;
    allocate(context, structure, compacted_size(context, copy.src));
    copy.dst = vulkan_structure_handle(structure);
    context->vk->CmdCopyAccelerationStructureKHR(call_commands(context), &copy);
}

VkAccelerationStructureKHR vulkan_structure_handle(const shale_structure *structure) {
    return structure
               ? ((const vulkan_structure *)structure->base.state)->info.dstAccelerationStructure
               : VK_NULL_HANDLE;
}

static void copy_transforms(call_context *context, const shale_structure *structure) {
    const size_t size = sizeof(VkTransformMatrixKHR);
    VkBufferCopy *parts = NEW_ARRAY(&context->scratch.memory, VkBufferCopy, structure->count);
    for (size_t i = 0; i < structure->count; i++)
        parts[i] = (VkBufferCopy){structure->transforms.offset + i * size,
                                  i * sizeof *structure->instances, size};
    context->vk->CmdCopyBuffer(call_commands(context), mapping_of(&structure->transforms).handle,
                               ((const vulkan_structure *)structure->base.state)->instances,
                               structure->count, parts);
    call_barrier(context);
}

void vulkan_build_structure(call_context *context, const shale_structure *structure, bool updates) {
    const vulkan_structure *state = structure->base.state;
    if (structure->transforms.buffer && structure->count)
        copy_transforms(context, structure);
    VkAccelerationStructureBuildGeometryInfoKHR info = state->info;
    if (updates) {
        info.mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
        info.srcAccelerationStructure = info.dstAccelerationStructure;
    }
    const VkAccelerationStructureBuildRangeInfoKHR *ranges = state->ranges;
    context->vk->CmdBuildAccelerationStructuresKHR(call_commands(context), 1, &info, &ranges);
}
