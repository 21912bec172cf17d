// Places: selecting their parts, reading them and writing them.
#pragma once

#include "compiler/emit/resource.h"

typedef enum lvalue_kind {
    LVALUE_NONE,
    LVALUE_VARIABLE,
    LVALUE_BUFFER,
    LVALUE_TEXEL,
    LVALUE_BOUND, // global resources, from bound_resource number `root`
} lvalue_kind;

// A place. Nothing is emitted to reach it until it is read or written.
typedef struct lvalue {
    lvalue_kind kind;
    const hlsl_type *type;
    uint32_t root;
    SpvStorageClass storage;
    const hlsl_type *root_type; // of a variable
    resource_ref resource;
    const ast_variable *mesh_output; // the entry point's array that the place is in, if any

    // The ids of an access chain, or a texel's coordinate and level, and what they lead to.
    const uint32_t *path;
    size_t depth;
    const hlsl_type *object;
    const buffer_layout *layout;

    // Part of that object: some of its components, by the ids of row and column, or some bits.
    size_t pick_count;
    struct component_pick {
        uint32_t row, column;
    } picks[MAX_COMPONENTS];
    const ast_variable *bit_field;
} lvalue;

static inline bool lvalue_is_groupshared(const lvalue *place) {
    return place->storage == SpvStorageClassWorkgroup ||
           place->storage == SpvStorageClassTaskPayloadWorkgroupEXT;
}

lvalue lvalue_variable(const hlsl_type *type, uint32_t id, SpvStorageClass storage);
lvalue lvalue_in_resource(emitter *out, resource_ref resource, const hlsl_type *type,
                          spv_span path);
lvalue lvalue_field(emitter *out, lvalue whole, const ast_variable *field);
lvalue lvalue_index(emitter *out, lvalue whole, uint32_t index);
lvalue lvalue_swizzle(emitter *out, lvalue whole, const uint8_t *components, const hlsl_type *type);
lvalue lvalue_holding(emitter *out, rvalue contents);
rvalue lvalue_load(emitter *out, const lvalue *place);
void lvalue_store(emitter *out, const lvalue *place, rvalue contents);
// For a scalar. `bound` is the origin, if the place is in a resource.
uint32_t lvalue_pointer(emitter *out, const lvalue *place, bound_resource *bound);
