// What a global variable is to the world outside the shader: a resource, or part of the interface
// between stages. Reflection and lowering share these answers.
#pragma once

#include "interp/spirv/reader.h"

enum { SPIRV_LOCATION_COMPONENTS = 4 };

// A part of an input or output that holds no struct.
typedef struct interface_part {
    const spirv_type *type; // numeric, or arrays of that
    uint32_t first_word;    // within the variable or, if that has a part for each vertex, the part
    annotations notes;      // with what it inherits, and its location if it is not a built-in
} interface_part;

typedef struct interface_variable {
    bool per_vertex;        // its outermost array is over vertices, or over a mesh's primitives
    const spirv_type *type; // without that array
    ARRAY(interface_part) parts;
} interface_variable;

interface_variable spirv_split_interface(spirv_reader *reader, const definition *variable,
                                         shale_stage stage);
uint32_t spirv_location_count(const spirv_type *type);

// Returns false if the variable is no resource.
bool spirv_resource_kind(const spirv_reader *reader, const definition *variable,
                         shale_resource_kind *kind);

// How the matrices in a struct's member lie in memory, in bytes.
typedef struct matrix_layout {
    uint32_t stride;
    bool row_major;
} matrix_layout;

static inline matrix_layout matrix_layout_of(const spirv_member *member) {
    if (without_arrays(member->type)->kind != TYPE_MATRIX)
        return (matrix_layout){0};
    return (matrix_layout){member->notes->values[DECORATION_MATRIX_STRIDE],
                           has_decoration(member->notes, DECORATION_ROW_MAJOR)};
}

// The bytes between the elements of a vector, matrix or array in a block. `matrix` is that of the
// nearest member around it.
uint32_t spirv_explicit_stride(const spirv_reader *reader, const spirv_type *type,
                               matrix_layout matrix);
uint32_t spirv_explicit_offset(const spirv_reader *reader, const spirv_member *member);

// Without padding at the end, and at most UINT32_MAX.
uint32_t spirv_explicit_size(spirv_reader *reader, const spirv_type *type, matrix_layout matrix);
