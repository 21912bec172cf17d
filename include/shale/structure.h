// Acceleration structures, which shaders search with ray queries.
//
// One holds triangles, boxes, or instances of those, and a shader is given one of instances.
// docs/numerics.md says what a ray hits.
#ifndef SHALE_STRUCTURE_H
#define SHALE_STRUCTURE_H

#include <shale/resource.h>
#include <shale/state.h>

typedef struct shale_structure shale_structure;

// Triangles or boxes. One that has a NaN, or an index past the vertices, is never hit.
typedef struct shale_geometry {
    shale_buffer_range vertices;
    shale_format format;        // default RGB32F; any of floats, UNORM or SNORM with x and y
    shale_buffer_range indices; // optional; three for each triangle
    shale_index_type index_type;
    shale_buffer_range transform; // optional; three rows of four floats, for the vertices

    shale_buffer_range boxes; // instead of all those: the least x, y and z, and then the greatest

    uint32_t stride; // of the vertices or boxes; default: no gaps
    uint32_t count;  // of triangles or boxes; default: all that there are
    bool non_opaque; // the shader decides on each triangle that a ray meets, as on every box
    uint64_t reserved[4];
} shale_geometry;

// Vulkan's and Direct3D's bits. A triangle's front is the side from which it looks
// counter-clockwise in a right-handed space, before its instance's transform.
enum {
    SHALE_INSTANCE_TWO_SIDED = 1, // no ray culls its triangles by their side
    SHALE_INSTANCE_FLIP_FACING = 2,
    SHALE_INSTANCE_OPAQUE = 4, // these two override its geometries
    SHALE_INSTANCE_NON_OPAQUE = 8,
};

typedef struct shale_instance {
    shale_structure *structure; // of triangles or boxes
    float transform[3][4];      // rows; default: the identity
    uint32_t id, record_offset; // for shaders to read; each is below 2^24
    uint8_t hidden_from;        // the bits of a ray's mask that do not see it
    uint32_t flags;
    uint64_t reserved[2];
} shale_instance;

typedef struct shale_structure_desc {
    const char *label;
    const shale_geometry *geometries; // all triangles, or all boxes
    uint32_t geometry_count;
    const shale_instance *instances; // instead of geometries; with neither, it has no instances
    uint32_t instance_count;
    shale_buffer_range transforms; // optional; 12 floats for each instance, in place of its own
    bool updatable;                // allows shale_update_structure
    bool compact; // it keeps only the memory that its tree fills, and so cannot be built again
    uint64_t reserved[4];
} shale_structure_desc;

// Builds it from what the buffers hold now. They, and its instances' structures, last as long as it
// does, even if destroyed. This waits for any submission that is running.
SHALE_API shale_status shale_structure_create(shale_device *device,
                                              const shale_structure_desc *desc,
                                              shale_structure **structure, shale_error *error);

// Command lists and structures that use it go on working.
SHALE_API void shale_structure_destroy(shale_structure *structure);

// The memory that the device holds for its tree.
SHALE_API uint64_t shale_structure_bytes(const shale_structure *structure);

// For SPIR-V's OpConvertUToAccelerationStructureKHR. It is good until the structure is destroyed.
SHALE_API uint64_t shale_structure_address(const shale_structure *structure);

#endif
