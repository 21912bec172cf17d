// Pointers. Most of one is known while lowering: what it points into, and how that is laid out.
// Only an offset and an index among descriptors are computed by the shader.
#pragma once

#include "interp/spirv/lower/lowering.h"
#include "interp/spirv/variables.h"

// An offset that is outside every buffer and variable, and to which a valid one can still be added.
#define OUTSIDE 0x80000000u

typedef enum pointer_space {
    SPACE_VARIABLE,    // an IR variable; offsets are in words
    SPACE_MEMORY,      // a binding; offsets are in bytes
    SPACE_DESCRIPTORS, // an image or sampler, or an array of descriptors that is not yet indexed
    SPACE_TEXEL,
} pointer_space;

typedef enum memory_layout {
    LAYOUT_FLAT,     // as a value is flattened
    LAYOUT_RECORD,   // flat, but with 16-bit numbers widened, as they pass between stages
    LAYOUT_EXPLICIT, // as decorated
} memory_layout;

typedef struct pointer {
    pointer_space space;
    const spirv_type *type; // of what it points at
    uint32_t storage;
    memory_layout layout;
    matrix_layout matrix;

    uint32_t offset;
    ir_value dynamic; // added to the offset; may be 0
    uint32_t reach;   // the most that `dynamic` can validly be
    uint32_t stride;  // of the array or vector that it was last indexed into
    uint32_t extent;  // the size of the whole variable or binding; OUTSIDE if that is unknown

    ir_variable variable;
    ir_resource resource;
    bool unchanging, is_writable;
    bool is_coherent; // declared so, or volatile: other workgroups' writes are meant to be seen
    bool is_bounded;  // it stands for a variable, so even in a buffer an index stays in its array
    uint32_t target;  // its place among variable_targets, from 1; 0 if it has none
    ir_value chosen;  // in a variable pointer: the target that the shader chose

    // While it points at the array over a primitive's vertices.
    uint32_t vertex_stride;
    ir_value vertex_count; // may be 0
    struct stage_variable *stage_variable;
    uint32_t plane_bytes; // in a mesh shader's outputs: from one word of a record to the next

    const struct loan *loan; // of an alias of an element at an index; see copies.c
    const ir_value *texel;   // as ir_image_atomic takes it
} pointer;

// From one word of a flattened value to the next, in the units of the pointer's offsets.
static inline uint32_t word_stride(const pointer *place) {
    return place->plane_bytes ? place->plane_bytes : place->space == SPACE_MEMORY ? WORD_BYTES : 1;
}

static inline bool is_declared_coherent(const annotations *notes) {
    return has_decoration(notes, DECORATION_COHERENT) || has_decoration(notes, DECORATION_VOLATILE);
}

// Or an array of them.
static inline bool is_block(const spirv_type *type) {
    return has_decoration(without_arrays(type)->notes, DECORATION_BLOCK);
}

static inline bool is_addressed(const pointer *place) {
    return place->storage == SpvStorageClassPhysicalStorageBuffer;
}

// addresses.c. As words, an address is its low half and then its high one.
const pointer *lower_pointer_from_address(lowering *state, const spirv_type *type,
                                          const ir_value *words);
const ir_value *lower_pointer_to_address(lowering *state, const pointer *source);
pointer lower_address_chain(lowering *state, const pointer *base);

// pointers.c
const pointer *lower_pointer(lowering *state, uint32_t at);
const pointer *lower_keep_pointer(lowering *state, pointer made);
void lower_define_pointer(lowering *state, pointer made);
pointer lower_member_pointer(lowering *state, const pointer *composite, uint64_t index);
// The indices are the current instruction's operands from `at` up to `end`.
pointer lower_follow_indices(lowering *state, pointer place, uint32_t at, uint32_t end);
void lower_access_chain(lowering *state);
const ir_value *lower_pointer_to_words(lowering *state, const pointer *source);
const pointer *lower_pointer_from_words(lowering *state, const spirv_type *type,
                                        const ir_value *words);

// Where a pointer into memory may lead: to one address or, if it is a variable pointer, to one for
// each buffer. All but one of those are outside their binding, so reads give 0 and writes are lost.
uint32_t lower_address_count(const lowering *state, const pointer *source);
ir_address lower_address(lowering *state, const pointer *source, uint32_t which);

// memory.c
pointer lower_variable_pointer(const spirv_type *pointer_type, ir_variable variable);
pointer lower_declare(lowering *state, const spirv_type *pointer_type);
const ir_value *lower_load(lowering *state, const pointer *source);
void lower_store(lowering *state, const pointer *target, const ir_value *words);
// Stores the current OpVariable's initializer, if it has one.
void lower_initialize(lowering *state, const pointer *variable);

// globals.c
void lower_globals(lowering *state);

// order.c
void lower_note_access(lowering *state, const pointer *place, ir_resource resource);
void lower_note_atomic(lowering *state, const pointer *target, ir_resource resource,
                       const ir_atomic *atomic);
void lower_note_read(lowering *state, const pointer *source, bool is_coherent);
void lower_note_fence(lowering *state);
void lower_decide_order(lowering *state);
