// What a SPIR-V module declares: its entry points, their inputs, outputs and resources, and its
// specialization constants. All of it is plain data that lives as long as the module. A name that
// the module does not give is "", never NULL. Sizes that depend on specialization constants are
// those of the defaults.
#ifndef SHALE_REFLECT_H
#define SHALE_REFLECT_H

#include <stdbool.h>
#include <stdint.h>

// Vulkan's bit for a stage is 1 << its number. The first five are in pipeline order.
typedef enum shale_stage {
    SHALE_STAGE_VERTEX,
    SHALE_STAGE_TESS_CONTROL,
    SHALE_STAGE_TESS_EVALUATION,
    SHALE_STAGE_GEOMETRY,
    SHALE_STAGE_FRAGMENT,
    SHALE_STAGE_COMPUTE,
    SHALE_STAGE_COUNT,                    // of those above, which `shaders` holds in a pipeline
    SHALE_STAGE_TASK = SHALE_STAGE_COUNT, // HLSL's amplification shader
    SHALE_STAGE_MESH,
    SHALE_STAGE_END
} shale_stage;

typedef enum shale_scalar_kind {
    SHALE_SCALAR_NONE, // a struct, or a resource without texels
    SHALE_SCALAR_BOOL, // in a block, compilers store bools as SHALE_SCALAR_UINT instead
    SHALE_SCALAR_INT,
    SHALE_SCALAR_UINT,
    SHALE_SCALAR_FLOAT
} shale_scalar_kind;

// A scalar, vector or matrix, in SPIR-V's terms: HLSL's floatRxC has R vectors of C components.
typedef struct shale_numeric_type {
    shale_scalar_kind kind;
    uint32_t bits;       // of one scalar: 8, 16, 32 or 64
    uint32_t components; // 1 for a scalar
    uint32_t vectors;    // 1 unless it is a matrix
} shale_numeric_type;

// An input or output of a stage. A struct or block appears as its members.
typedef struct shale_stage_variable {
    const char *name;
    const char *semantic; // as the HLSL spelt it, from the UserSemantic decoration
    bool is_built_in;
    uint32_t built_in;            // SPIR-V's number, if is_built_in
    uint32_t location, component; // otherwise
    uint32_t location_count;
    shale_numeric_type type;
    uint32_t array_size; // 0 if it is no array; leaves out a dimension over a primitive's vertices
    bool per_patch;
    bool used;          // the entry point's code names it
    bool per_primitive; // a mesh shader's output, or an input that is declared so
    uint64_t reserved[2];
} shale_stage_variable;

// A member of a block, or an element of an array. It is an array if is_array, else a struct if
// type.kind is SHALE_SCALAR_NONE, else numeric. In a matrix, component c of vector v is at
// offset + v * vector_stride + c * component_stride, whatever its majorness; likewise in a vector.
typedef struct shale_member {
    const char *name;
    uint32_t offset; // in bytes, from the start of the struct that holds it
    uint32_t size;   // in bytes, without padding at the end; a runtime array counts as empty
    shale_numeric_type type; // of an array, that of its innermost elements
    uint32_t vector_stride, component_stride;
    bool is_array;
    uint32_t array_size; // 0 for a runtime array
    uint32_t array_stride;
    const struct shale_member *members; // a struct's; an array has one, which is its element
    uint32_t member_count;
    bool used; // the entry point may read or write some of it
    uint64_t reserved[2];
} shale_member;

typedef enum shale_resource_kind {
    SHALE_RESOURCE_UNIFORM_BUFFER,
    SHALE_RESOURCE_STORAGE_BUFFER,
    SHALE_RESOURCE_PUSH_CONSTANTS, // has no set or binding
    SHALE_RESOURCE_SAMPLED_IMAGE,
    SHALE_RESOURCE_STORAGE_IMAGE,
    SHALE_RESOURCE_SAMPLER,
    SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER,
    SHALE_RESOURCE_UNIFORM_TEXEL_BUFFER,
    SHALE_RESOURCE_STORAGE_TEXEL_BUFFER,
    SHALE_RESOURCE_INPUT_ATTACHMENT,
    SHALE_RESOURCE_ACCELERATION_STRUCTURE
} shale_resource_kind;

typedef enum shale_resource_shape {
    SHALE_SHAPE_NONE, // buffers and samplers
    SHALE_SHAPE_1D,
    SHALE_SHAPE_2D,
    SHALE_SHAPE_3D,
    SHALE_SHAPE_CUBE,
    SHALE_SHAPE_TEXEL_BUFFER
} shale_resource_shape;

typedef struct shale_resource {
    const char *name;
    const char *block_name; // of a buffer's struct type
    shale_resource_kind kind;
    uint32_t set, binding;
    bool is_array;
    uint32_t array_size; // of descriptors: 1 if it is no array, 0 if the array is unbounded
    bool written;        // the entry point may store to it

    shale_resource_shape shape;
    bool layered, multisampled;
    shale_numeric_type texel_type;

    shale_member block;     // the contents of a buffer or of push constants
    const char *counter_of; // if this is an HLSL buffer's hidden counter, that buffer's name
    uint64_t reserved[2];
} shale_resource;

typedef struct shale_entry_point {
    const char *name;
    shale_stage stage;
    uint32_t workgroup_size[3]; // all 1 outside compute, task and mesh shaders
    const shale_stage_variable *inputs, *outputs;
    uint32_t input_count, output_count;
    const shale_resource *resources; // those that its code names, in order of declaration
    uint32_t resource_count;
    bool uses_addresses, writes_addresses; // it may load or store through a buffer's address
    uint64_t reserved[8];
} shale_entry_point;

typedef struct shale_specialization_constant {
    const char *name;
    uint32_t id;
    shale_numeric_type type;
    uint64_t default_bits;
    uint64_t reserved[1];
} shale_specialization_constant;

typedef struct shale_reflection {
    uint32_t spirv_version; // 0x10300 for 1.3
    const shale_entry_point *entry_points;
    uint32_t entry_point_count;
    const shale_specialization_constant *constants;
    uint32_t constant_count;
} shale_reflection;

// A value for the specialization constant with that id. A bool is true unless `bits` is 0.
typedef struct shale_specialization {
    uint32_t id;
    uint64_t bits;
} shale_specialization;

#endif
