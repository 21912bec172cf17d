// Acceleration structures. Each command is written once, for the host or for the queue: the two
// differ only in what an address is, and in when the work is done.
#include "driver/structures.h"
#include "base/float_mode.h"
#include "bvh/layout.h"
#include "driver/undefined.h"

VkResult vkCreateAccelerationStructureKHR(VkDevice device,
                                          const VkAccelerationStructureCreateInfoKHR *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkAccelerationStructureKHR *structure) {
    if ((*structure = object_create(device, allocator, sizeof **structure))) {
        (*structure)->buffer = info->buffer;
        (*structure)->offset = info->offset;
    }
    return created(*structure);
}

void vkDestroyAccelerationStructureKHR(VkDevice device, VkAccelerationStructureKHR structure,
                                       const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, structure);
}

static bvh_place place_of(VkAccelerationStructureKHR structure) {
    return structure ? (bvh_place){buffer_at(structure->buffer, structure->offset),
                                   structure->buffer->address + structure->offset}
                     : (bvh_place){0};
}

VkDeviceAddress vkGetAccelerationStructureDeviceAddressKHR(
    VkDevice device, const VkAccelerationStructureDeviceAddressInfoKHR *info) {
    return place_of(info->accelerationStructure).address;
}

static VkResult done_at_once(VkDeferredOperationKHR operation) {
    return operation ? VK_OPERATION_NOT_DEFERRED_KHR : VK_SUCCESS;
}

// Where a command is run.
typedef struct side {
    descriptor_array allocations;
    bool is_host;
} side;

static side side_of(VkDevice device, bool is_host) {
    return (side){{device->allocations, MAX_ALLOCATIONS}, is_host};
}

// Takes either member of a VkDeviceOrHostAddressKHR as its number. `size` may be NULL.
static void *reach(const side *where, uint64_t address, uint64_t *size) {
    uint64_t rest = UINT64_MAX;
    const void *bytes = where->is_host ? ((VkDeviceOrHostAddressKHR){address}).hostAddress
                                       : find_in_allocations(&where->allocations, address, &rest);
    if (size)
        *size = rest;
    return (void *)bytes;
}

// Builds

static const VkAccelerationStructureGeometryKHR *
geometry_at(const VkAccelerationStructureBuildGeometryInfoKHR *info, uint32_t index) {
    return info->pGeometries ? &info->pGeometries[index] : info->ppGeometries[index];
}

static bvh_kind kind_of(const VkAccelerationStructureBuildGeometryInfoKHR *info) {
    if (info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR)
        return BVH_INSTANCES;
    return info->geometryCount && geometry_at(info, 0)->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR
               ? BVH_BOXES
               : BVH_TRIANGLES;
}

void vkGetAccelerationStructureBuildSizesKHR(
    VkDevice device, VkAccelerationStructureBuildTypeKHR type,
    const VkAccelerationStructureBuildGeometryInfoKHR *info, const uint32_t *counts,
    VkAccelerationStructureBuildSizesInfoKHR *sizes) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < info->geometryCount; i++)
        count += counts[i];
    sizes->accelerationStructureSize = bvh_most_bytes(kind_of(info), count);
    sizes->buildScratchSize = bvh_scratch_bytes(count);
    // An update needs none, but programs make a buffer of whatever size they are told.
    sizes->updateScratchSize = bvh_scratch_bytes(0);
}

static bvh_geometry describe_triangles(const side *where,
                                       const VkAccelerationStructureGeometryTrianglesDataKHR *data,
                                       const VkAccelerationStructureBuildRangeInfoKHR *range) {
    bvh_geometry made = {.stride = data->vertexStride,
                         .format = shale_format_describe(format_from_vulkan(data->vertexFormat))};
    uint64_t start = data->vertexData.deviceAddress + range->firstVertex * made.stride, size;
    if (data->indexType == VK_INDEX_TYPE_NONE_KHR) {
        start += range->primitiveOffset;
    } else {
        made.indices = reach(where, data->indexData.deviceAddress + range->primitiveOffset, NULL);
        made.index_bytes = data->indexType == VK_INDEX_TYPE_UINT16 ? 2 : 4;
    }
    if (data->transformData.deviceAddress)
        made.transform =
            reach(where, data->transformData.deviceAddress + range->transformOffset, NULL);
    made.data = reach(where, start, &size);
    made.vertex_count = bvh_vertices_in(&made, size);
    return made;
}

static bvh_geometry describe_geometry(const side *where,
                                      const VkAccelerationStructureGeometryKHR *given,
                                      const VkAccelerationStructureBuildRangeInfoKHR *range) {
    const VkAccelerationStructureGeometryAabbsDataKHR *boxes = &given->geometry.aabbs;
    bvh_geometry made = {0};
    if (range->primitiveCount)
        made = given->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR
                   ? (bvh_geometry){reach(where, boxes->data.deviceAddress + range->primitiveOffset,
                                          NULL),
                                    boxes->stride}
                   : describe_triangles(where, &given->geometry.triangles, range);
    made.count = range->primitiveCount;
    made.is_opaque = given->flags & VK_GEOMETRY_OPAQUE_BIT_KHR;
    return made;
}

typedef struct instance_list {
    const side *where;
    const char *items;
    bool holds_pointers;
} instance_list;

// On the host, an instance names its structure by the handle.
static bvh_instance instance_at(const void *context, uint32_t index) {
    const instance_list *list = context;
    bvh_instance found;
    uint64_t pointer;
    if (list->holds_pointers)
        memcpy(&pointer, list->items + index * sizeof pointer, sizeof pointer);
    memcpy(&found,
           list->holds_pointers ? reach(list->where, pointer, NULL)
                                : list->items + index * sizeof found,
           sizeof found);
    if (list->where->is_host)
        found.address = place_of(reach(list->where, found.address, NULL)).address;
    return found;
}

typedef struct build_work {
    VkAccelerationStructureBuildGeometryInfoKHR info;
    const char *ranges;
    size_t range_stride;
} build_work;

// The job points at `instances` and at `geometries`, which has room for all of the work's.
static bvh_job job_of(const side *where, const build_work *work, bvh_geometry *geometries,
                      instance_list *instances) {
    const VkAccelerationStructureBuildGeometryInfoKHR *info = &work->info;
    *instances = (instance_list){where};
    bvh_source source = {kind_of(info), info->geometryCount,
                         geometries,    instance_at,
                         instances,     space_of_allocations(&where->allocations)};
    for (uint32_t i = 0; i < info->geometryCount; i++) {
        const VkAccelerationStructureGeometryKHR *given = geometry_at(info, i);
        const VkAccelerationStructureBuildRangeInfoKHR *range =
            (const void *)(work->ranges + i * work->range_stride);
        if (source.kind != BVH_INSTANCES) {
            geometries[i] = describe_geometry(where, given, range);
            continue;
        }
        source.count = range->primitiveCount;
        instances->holds_pointers = given->geometry.instances.arrayOfPointers;
        instances->items = reach(
            where, given->geometry.instances.data.deviceAddress + range->primitiveOffset, NULL);
    }
    bvh_job job = {place_of(info->dstAccelerationStructure), source};
    if (info->mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR)
        job.updated = place_of(info->srcAccelerationStructure).bytes;
    else
        job.scratch = reach(where, info->scratchData.deviceAddress, NULL);
    return job;
}

// The engine's threads are the queue's, so this has only the caller's.
VkResult
vkBuildAccelerationStructuresKHR(VkDevice device, VkDeferredOperationKHR operation, uint32_t count,
                                 const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                 const VkAccelerationStructureBuildRangeInfoKHR *const *ranges) {
    side host = side_of(device, true);
    for (uint32_t i = 0; i < count; i++) {
        bvh_geometry *geometries =
            host_allocate(&device->allocator, MAX(infos[i].geometryCount, 1) * sizeof *geometries,
                          VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
        if (!geometries)
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        build_work work = {infos[i], (const char *)ranges[i], sizeof **ranges};
        instance_list instances;
        bvh_job job = job_of(&host, &work, geometries, &instances);
        float_mode callers = float_mode_swap(FLOAT_MODE_FLUSH);
        bvh_run(&job, 1, NULL);
        float_mode_swap(callers);
        history_add_structure(debug_history(device->debug), SHALE_WORK_HOST, job.to.bytes, NULL);
        host_free(&device->allocator, geometries);
    }
    return done_at_once(operation);
}

// Those of one command, among which Vulkan gives no order.
typedef struct build_list {
    build_work *items;
    uint32_t count;
} build_list;

static void run_builds(executor *run, const void *payload) {
    const build_list *list = payload;
    side queue = side_of(run->device, false);
    bvh_job *jobs = NEW_ARRAY(&run->memory, bvh_job, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        jobs[i] = job_of(&queue, &list->items[i],
                         NEW_ARRAY(&run->memory, bvh_geometry, list->items[i].info.geometryCount),
                         NEW(&run->memory, instance_list));
    engine_build_structures(run->gpu, jobs, list->count);
}

// Returns the builds, for their ranges to be filled in, or NULL if memory runs out.
static build_work *record_builds(VkCommandBuffer commands, uint32_t count,
                                 const VkAccelerationStructureBuildGeometryInfoKHR *infos) {
    build_list list = {command_allocate(commands, count * sizeof *list.items), count};
    for (uint32_t i = 0; list.items && i < count; i++) {
        VkAccelerationStructureGeometryKHR *geometries =
            command_allocate(commands, infos[i].geometryCount * sizeof *geometries);
        for (uint32_t k = 0; geometries && k < infos[i].geometryCount; k++)
            geometries[k] = *geometry_at(&infos[i], k);
        list.items[i].info = infos[i];
        list.items[i].info.pGeometries = geometries;
    }
    record(commands, run_builds, &list, sizeof list);
    return list.items;
}

void vkCmdBuildAccelerationStructuresKHR(
    VkCommandBuffer commands, uint32_t count,
    const VkAccelerationStructureBuildGeometryInfoKHR *infos,
    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges) {
    build_work *builds = record_builds(commands, count, infos);
    for (uint32_t i = 0; builds && i < count; i++) {
        size_t size = infos[i].geometryCount * sizeof **ranges;
        builds[i].ranges = size ? command_keep(commands, ranges[i], size) : NULL;
        builds[i].range_stride = sizeof **ranges;
    }
}

void vkCmdBuildAccelerationStructuresIndirectKHR(
    VkCommandBuffer commands, uint32_t count,
    const VkAccelerationStructureBuildGeometryInfoKHR *infos, const VkDeviceAddress *ranges,
    const uint32_t *strides, const uint32_t *const *most_counts) {
    side queue = side_of(commands->device, false);
    build_work *builds = record_builds(commands, count, infos);
    for (uint32_t i = 0; builds && i < count; i++) {
        builds[i].ranges = reach(&queue, ranges[i], NULL);
        builds[i].range_stride = strides[i];
    }
}

// Copies

static void identify(VkDevice device, uint8_t identity[BVH_IDENTITY_BYTES]) {
    VkPhysicalDeviceIDProperties ids = {TYPE_OF_VkPhysicalDeviceIDProperties};
    VkPhysicalDeviceProperties2 all = {TYPE_OF_VkPhysicalDeviceProperties2, &ids};
    vkGetPhysicalDeviceProperties2(&device->instance->physical_device, &all);
    const uint32_t layout[VK_UUID_SIZE / sizeof(uint32_t)] = {BVH_MAGIC};
    memcpy(mempcpy(identity, ids.driverUUID, VK_UUID_SIZE), layout, sizeof layout);
}

void vkGetDeviceAccelerationStructureCompatibilityKHR(
    VkDevice device, const VkAccelerationStructureVersionInfoKHR *info,
    VkAccelerationStructureCompatibilityKHR *compatibility) {
    uint8_t ours[BVH_IDENTITY_BYTES];
    identify(device, ours);
    *compatibility = memcmp(info->pVersionData, ours, sizeof ours) == 0
                         ? VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR
                         : VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR;
}

// A structure that is absent stands for the serialized one at `address`.
typedef struct copy_work {
    VkAccelerationStructureKHR from, to;
    uint64_t address;
} copy_work;

static void copy(VkDevice device, bool is_host, const copy_work *work) {
    side where = side_of(device, is_host);
    if (work->from && work->to) {
        bvh_copy(place_of(work->to), place_of(work->from).bytes);
    } else if (work->to) {
        bvh_deserialize(place_of(work->to), reach(&where, work->address, NULL));
    } else {
        uint8_t identity[BVH_IDENTITY_BYTES];
        identify(device, identity);
        bvh_serialize(reach(&where, work->address, NULL), place_of(work->from).bytes, identity);
    }
    if (work->to)
        history_add_structure(debug_history(device->debug),
                              is_host && !work->from ? SHALE_WORK_HOST : SHALE_WORK_COPY,
                              place_of(work->to).bytes,
                              work->from ? place_of(work->from).bytes : NULL);
}

static void run_copy(executor *run, const void *payload) {
    const copy_work *work = payload;
    side queue = side_of(run->device, false);
    copy(run->device, false, work);
    if (!work->to)
        note_written(run->device, SHALE_WORK_COPY, reach(&queue, work->address, NULL),
                     bvh_serialized_size(place_of(work->from).bytes));
}

VkResult vkCopyAccelerationStructureKHR(VkDevice device, VkDeferredOperationKHR operation,
                                        const VkCopyAccelerationStructureInfoKHR *info) {
    copy(device, true, &(copy_work){info->src, info->dst});
    return done_at_once(operation);
}

VkResult
vkCopyAccelerationStructureToMemoryKHR(VkDevice device, VkDeferredOperationKHR operation,
                                       const VkCopyAccelerationStructureToMemoryInfoKHR *info) {
    copy(device, true, &(copy_work){info->src, NULL, info->dst.deviceAddress});
    return done_at_once(operation);
}

VkResult
vkCopyMemoryToAccelerationStructureKHR(VkDevice device, VkDeferredOperationKHR operation,
                                       const VkCopyMemoryToAccelerationStructureInfoKHR *info) {
    copy(device, true, &(copy_work){NULL, info->dst, info->src.deviceAddress});
    return done_at_once(operation);
}

void vkCmdCopyAccelerationStructureKHR(VkCommandBuffer commands,
                                       const VkCopyAccelerationStructureInfoKHR *info) {
    RECORD(commands, run_copy, copy_work, info->src, info->dst);
}

void vkCmdCopyAccelerationStructureToMemoryKHR(
    VkCommandBuffer commands, const VkCopyAccelerationStructureToMemoryInfoKHR *info) {
    RECORD(commands, run_copy, copy_work, info->src, NULL, info->dst.deviceAddress);
}

void vkCmdCopyMemoryToAccelerationStructureKHR(
    VkCommandBuffer commands, const VkCopyMemoryToAccelerationStructureInfoKHR *info) {
    RECORD(commands, run_copy, copy_work, NULL, info->dst, info->src.deviceAddress);
}

// Sizes

uint64_t structure_measure(VkAccelerationStructureKHR structure, VkQueryType type) {
    const void *bytes = place_of(structure).bytes;
    return type == VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR
               ? bvh_serialized_size(bytes)
               : bvh_size(bytes);
}

VkResult vkWriteAccelerationStructuresPropertiesKHR(VkDevice device, uint32_t count,
                                                    const VkAccelerationStructureKHR *structures,
                                                    VkQueryType type, size_t size, void *data,
                                                    size_t stride) {
    for (uint32_t i = 0; i < count; i++)
        memcpy((char *)data + i * stride, &(VkDeviceSize){structure_measure(structures[i], type)},
               sizeof(VkDeviceSize));
    return VK_SUCCESS;
}
