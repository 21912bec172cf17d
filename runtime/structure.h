// An acceleration structure, as the API and its back ends share it.
#pragma once

#include "bvh/bvh.h"
#include "runtime/commands.h"

// Its geometries are complete, and it keeps all that they and its instances name.
struct shale_structure {
    object base;
    arena memory;
    ARRAY(object *) used;
    bvh_kind kind;
    uint32_t count; // of geometries or instances
    uint64_t primitive_count;
    shale_geometry *geometries;
    bvh_instance *instances;
    shale_buffer_range transforms;
    bool is_updatable, is_compact, is_built;

    // The back end sets these.
    uint64_t address, bytes;
    shale_buffer *storage; // may be NULL
};

static inline uint32_t geometry_index_bytes(const shale_geometry *geometry) {
    return (uint32_t)sizeof(uint32_t) >> geometry->index_type;
}

// The geometry as bvh/ takes it, with no bytes yet.
bvh_geometry geometry_description(const shale_geometry *geometry);
