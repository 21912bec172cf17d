// Acceleration structures: building, updating, copying and serializing them, in raw memory.
//
// A structure holds no pointers, so its bytes can be moved. One of instances names others by their
// device addresses. All calls need FLOAT_MODE_FLUSH, and trust their caller.
#pragma once

#include "base/pool.h"

#include <shale/format.h>

typedef enum bvh_kind { BVH_TRIANGLES, BVH_BOXES, BVH_INSTANCES } bvh_kind;

// A structure's bytes, and its device address.
typedef struct bvh_place {
    void *bytes;
    uint64_t address;
} bvh_place;

// A structure's first bytes are its address, and that is all that a descriptor of it need hold.
enum { BVH_DESCRIPTOR_BYTES = sizeof(uint64_t) };

// What device addresses lead to. `find` also gives how many bytes follow, which may be 0.
typedef struct bvh_space {
    const void *(*find)(const void *context, uint64_t address, uint64_t *size);
    const void *context;
} bvh_space;

typedef struct bvh_geometry {
    const void *data; // vertices, or boxes of six floats
    uint64_t stride;
    uint32_t count; // of primitives
    bool is_opaque;
    // Only for triangles. One with a vertex that is not among `vertex_count` is never hit.
    const shale_format_info *format;
    uint64_t vertex_count;
    const void *indices; // may be NULL
    uint32_t index_bytes;
    const void *transform; // may be NULL; three rows of four floats
} bvh_geometry;

// Whether vertices may have that format, and how many of a geometry's lie within `size` bytes.
bool bvh_reads_format(const shale_format_info *format);
uint64_t bvh_vertices_in(const bvh_geometry *geometry, uint64_t size);

// Vulkan's VkGeometryInstanceFlagBitsKHR.
enum {
    BVH_INSTANCE_TWO_SIDED = 1,
    BVH_INSTANCE_FLIPS_FACING = 2,
    BVH_INSTANCE_OPAQUE = 4,
    BVH_INSTANCE_NOT_OPAQUE = 8,
};

// Laid out as Vulkan's VkAccelerationStructureInstanceKHR.
typedef struct bvh_instance {
    float transform[3][4];
    uint32_t id : 24, mask : 8;
    uint32_t record_offset : 24, flags : 8;
    uint64_t address; // of a structure of triangles or boxes; 0 for none
} bvh_instance;

typedef struct bvh_source {
    bvh_kind kind;
    uint32_t count; // of geometries or of instances
    const bvh_geometry *geometries;
    bvh_instance (*instance_at)(const void *context, uint32_t index);
    const void *context;
    bvh_space space;
} bvh_source;

// The most that a build of `count` primitives or instances needs. Memory is aligned to 8 bytes.
uint64_t bvh_most_bytes(bvh_kind kind, uint64_t count);
uint64_t bvh_scratch_bytes(uint64_t count);

// A build, whose structure must need less than 2 GiB, or an update.
typedef struct bvh_job {
    bvh_place to;
    bvh_source source;
    void *scratch; // only for a build
    // Only for an update, which keeps this structure's tree and takes all else from a source with
    // the same counts. Rays hit what they would after a build, though more slowly if things have
    // moved far.
    const void *updated;
} bvh_job;

// No job may use what another writes. `threads` may be NULL, and changes no byte of a structure.
void bvh_run(const bvh_job *jobs, uint32_t count, pool *threads);

// The bytes that are in use, which are all that a copy needs. So every copy is compact.
uint64_t bvh_size(const void *structure);
void bvh_copy(bvh_place to, const void *from);

// Vulkan's serialized form: an identity, two sizes, the addresses that instances name, and the
// rest.
enum { BVH_IDENTITY_BYTES = 32 };
uint64_t bvh_serialized_size(const void *structure);
void bvh_serialize(void *to, const void *structure, const uint8_t identity[BVH_IDENTITY_BYTES]);
void bvh_deserialize(bvh_place to, const void *from);
