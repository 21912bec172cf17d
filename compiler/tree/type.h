// HLSL's types. Each exists once in a compilation, so types compare by address. Qualifiers, such
// as const and row_major, belong to declarations instead.
#pragma once

#include "compiler/unit.h"

// In order of rank: an operator converts both operands to the later of their two kinds.
typedef enum scalar_kind {
    SCALAR_BOOL,
    SCALAR_LITERAL_INT, // a literal without a suffix, before HLSL 202x
    SCALAR_MIN12INT,
    SCALAR_MIN16INT,
    SCALAR_MIN16UINT,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_INT64,
    SCALAR_UINT64,
    SCALAR_LITERAL_FLOAT,
    SCALAR_MIN10FLOAT,
    SCALAR_MIN16FLOAT,
    SCALAR_FLOAT16,
    SCALAR_HALF, // without -enable-16bit-types: 32 bits, but a type of its own
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_KIND_COUNT,
} scalar_kind;

typedef enum scalar_family {
    FAMILY_FLOAT,
    FAMILY_SIGNED,
    FAMILY_UNSIGNED,
    FAMILY_BOOL
} scalar_family;

typedef struct scalar_info {
    const char *name;
    scalar_family family;
    uint8_t bits;
} scalar_info;

extern const scalar_info hlsl_scalars[SCALAR_KIND_COUNT];

enum {
    RESOURCE_SAMPLER = 1 << 0,
    RESOURCE_TEXTURE = 1 << 1,
    RESOURCE_TEXEL_BUFFER = 1 << 2,
    RESOURCE_STRUCTURED = 1 << 3,
    RESOURCE_RAW = 1 << 4,
    RESOURCE_BLOCK = 1 << 5, // ConstantBuffer and TextureBuffer
    RESOURCE_STREAM = 1 << 6,
    RESOURCE_SUBPASS = 1 << 7,
    RESOURCE_WRITABLE = 1 << 8,
    RESOURCE_MIPS = 1 << 9, // and so can be sampled
    RESOURCE_MULTISAMPLED = 1 << 10,
    RESOURCE_ARRAYED = 1 << 11,
    RESOURCE_CUBE = 1 << 12,
    RESOURCE_GATHERS = 1 << 13,
    RESOURCE_VOLUME = 1 << 14,
    RESOURCE_COMBINED = 1 << 15, // carries its own sampler
    RESOURCE_COMPARES = 1 << 16,
    RESOURCE_APPENDS = 1 << 17,
    RESOURCE_CONSUMES = 1 << 18,
    RESOURCE_ORDERED = 1 << 19,
    RESOURCE_UNIFORM = 1 << 20,
    RESOURCE_ACCELERATION = 1 << 28,
    RESOURCE_QUERY = 1 << 29, // has a shape for its methods, but is no TYPE_RESOURCE

    RESOURCE_IMAGE = RESOURCE_TEXTURE | RESOURCE_TEXEL_BUFFER | RESOURCE_SUBPASS,
    RESOURCE_MEMORY = RESOURCE_STRUCTURED | RESOURCE_RAW | RESOURCE_BLOCK,
    RESOURCE_QUEUE = RESOURCE_APPENDS | RESOURCE_CONSUMES,
};

typedef struct resource_shape {
    const char *name;
    uint32_t traits;
    uint8_t dimensions; // of a coordinate without its layer; for a stream, vertices in a primitive
} resource_shape;

// Ends with a NULL name.
extern const resource_shape hlsl_resource_shapes[];

typedef enum type_kind {
    TYPE_ERROR, // of anything already reported, so that nothing is reported twice
    TYPE_VOID,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ENUM,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_RESOURCE,
    TYPE_RAY_QUERY, // its element is the TYPE_VALUE of its flags; it has no leaves
    TYPE_STRING,
    TYPE_VALUE,     // an integer as a template's argument
    TYPE_TEMPLATE,  // a template as another's argument
    TYPE_PARAMETER, // a template's parameter, in a pattern
    TYPE_PATTERN,   // a template applied to arguments that hold parameters
} type_kind;

typedef enum patch_role { PATCH_NONE, PATCH_INPUT, PATCH_OUTPUT } patch_role;

enum { MAX_COMPONENTS = 4, REGISTER_BYTES = 16 }; // of a vector; of a constant buffer's register
enum { MAX_CONTROL_POINTS = 32 };

typedef struct hlsl_type {
    type_kind kind;
    scalar_kind scalar;              // of a number or an enum
    uint8_t rows, columns;           // a scalar is 1 by 1, and a vector 1 by N
    patch_role patch;                // InputPatch and OutputPatch are arrays
    uint32_t number;                 // counts the compilation's types from 0
    uint32_t length;                 // of an array; 0 if it is unbounded
    int64_t value;                   // of a TYPE_VALUE; the position of a TYPE_PARAMETER
    const struct hlsl_type *element; // of an array or a resource
    const resource_shape *shape;
    struct ast_record *record; // of a struct or an enum

    uint32_t leaf_count, resource_count, depth; // a leaf is a scalar or a resource
    bool holds_queries;                         // it is a RayQuery, or has one at any depth

    // For an instance of a template, and for a pattern.
    const void *origin;
    const struct hlsl_type *const *arguments;
    size_t argument_count;
    const char *name; // of a TYPE_TEMPLATE
} hlsl_type;

// A constant's scalar. An integer is extended to 64 bits, and a float is its own 16, 32 or 64.
typedef union scalar_value {
    uint64_t bits;
    int64_t integer;
} scalar_value;

typedef struct type_extent {
    uint32_t size, alignment;
} type_extent;

struct ast_variable;

// type.c
scalar_kind scalar_integer(unsigned bits, bool is_signed);
hlsl_type *type_create(unit *job, type_kind kind);
const hlsl_type *type_basic(unit *job, type_kind kind); // error, void or string
const hlsl_type *type_numeric(unit *job, type_kind kind, scalar_kind scalar, unsigned rows,
                              unsigned columns);
const hlsl_type *type_scalar(unit *job, scalar_kind scalar);
// A scalar if `count` is 1.
const hlsl_type *type_vector(unit *job, scalar_kind scalar, unsigned count);
const hlsl_type *type_with_scalar(unit *job, const hlsl_type *type, scalar_kind scalar);
const hlsl_type *type_array(unit *job, const hlsl_type *element, uint64_t length, patch_role patch,
                            location at);
const hlsl_type *type_resource(unit *job, const resource_shape *shape, const hlsl_type *element);
const hlsl_type *type_ray_query(unit *job, const hlsl_type *flags);
const hlsl_type *type_value(unit *job, int64_t value);
const resource_shape *type_find_shape(const char *name);
// The number or resource that holds a leaf. *field, if wanted, is the innermost field around it.
const hlsl_type *type_leaf(const hlsl_type *type, uint32_t index,
                           const struct ast_variable **field);
const struct ast_variable *type_field_of_leaf(const hlsl_type *type, uint32_t leaf); // of a struct
bool type_has_bit_fields(const hlsl_type *type);
// Which leaf of a number becomes `leaf` when it is converted.
uint32_t type_source_leaf(const hlsl_type *from, const hlsl_type *to, uint32_t leaf);
// As in C, which is what sizeof gives and what byte address buffers hold.
type_extent type_packed_size(const hlsl_type *type);
const hlsl_type *type_innermost(const hlsl_type *type); // without its array dimensions
void type_check_size(unit *job, uint64_t leaves, uint32_t depth, location at);
const char *type_name(unit *job, const hlsl_type *type);
const char *type_list_name(unit *job, const hlsl_type *const *types, size_t count);

static inline bool type_is_numeric(const hlsl_type *type) {
    return type->kind >= TYPE_SCALAR && type->kind <= TYPE_ENUM;
}

// A matrix of one row or one column is a vector in SPIR-V.
static inline bool type_has_rows(const hlsl_type *type) {
    return type->rows > 1 && type->columns > 1;
}

static inline bool type_is_unsized(const hlsl_type *type) {
    return type->kind == TYPE_ARRAY && !type->length;
}

static inline bool type_has_trait(const hlsl_type *type, uint32_t traits) {
    return type->kind == TYPE_RESOURCE && type->shape->traits & traits;
}

// One, or an array of them.
static inline bool type_is_queries(const hlsl_type *type) {
    return type_innermost(type)->kind == TYPE_RAY_QUERY;
}

static inline scalar_family type_family(const hlsl_type *type) {
    return hlsl_scalars[type->scalar].family;
}

static inline unsigned type_bits(const hlsl_type *type) {
    return hlsl_scalars[type->scalar].bits;
}

static inline bool type_is_integer(const hlsl_type *type) {
    return type_is_numeric(type) &&
           (type_family(type) == FAMILY_SIGNED || type_family(type) == FAMILY_UNSIGNED);
}

static inline bool type_is_min_precision(const hlsl_type *type) {
    return (type->scalar >= SCALAR_MIN12INT && type->scalar <= SCALAR_MIN16UINT) ||
           type->scalar == SCALAR_MIN10FLOAT || type->scalar == SCALAR_MIN16FLOAT;
}

static inline bool type_is_literal(const hlsl_type *type) {
    return type->scalar == SCALAR_LITERAL_INT || type->scalar == SCALAR_LITERAL_FLOAT;
}
