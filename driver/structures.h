// Acceleration structures, as descriptors and queries see them.
#pragma once

#include "driver/resources.h"
#include "interp/structures.h"

// Its buffer may get its memory later.
struct VkAccelerationStructureKHR_T {
    object base;
    VkBuffer buffer;
    VkDeviceSize offset;
};

static inline descriptor descriptor_of_structure(VkAccelerationStructureKHR structure) {
    return structure ? buffer_range(structure->buffer, structure->offset, BVH_DESCRIPTOR_BYTES)
                     : (descriptor){0};
}

// What a query of that type gives.
uint64_t structure_measure(VkAccelerationStructureKHR structure, VkQueryType type);
