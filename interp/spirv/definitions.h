// What loading a module makes of its ids: types, constants, variables, functions and blocks.
// Instructions inside functions stay as words, which lowering reads in place.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/spirv_header.h"
#include "interp/spirv/module.h"
#include "interp/spirv/names.h"

// docs/spirv.md states these.
enum {
    SPIRV_MAX_BYTES = 64 << 20,
    SPIRV_MAX_ID = 4194303,
    SPIRV_MAX_TYPE_DEPTH = 64,
    SPIRV_MAX_VALUE_WORDS = 1 << 16, // of a value, or a variable outside buffers
    SPIRV_MAX_SHARED_BYTES = 1 << 18,
    SPIRV_MAX_INVOCATIONS = 1024, // in a workgroup
    SPIRV_MAX_NESTING = 2048,     // of control flow and calls together
    SPIRV_MAX_WORK = 1 << 23,     // instructions and scalars handled, after inlining
};

enum { SPIRV_MAX_COMPONENTS = 4, SPIRV_RAY_QUERY_WORDS = 35 };

// Points at an instruction's first word. Loading has checked that all its words exist.
typedef const uint32_t *spirv_instruction;

static inline uint32_t opcode_of(spirv_instruction instruction) {
    return *instruction & SpvOpCodeMask;
}

static inline uint32_t length_of(spirv_instruction instruction) {
    return *instruction >> SpvWordCountShift;
}

// The decorations that matter here. Those before DECORATION_FIRST_FLAG have a value.
typedef enum decoration {
    DECORATION_LOCATION,
    DECORATION_COMPONENT,
    DECORATION_INDEX,
    DECORATION_BUILT_IN,
    DECORATION_SET,
    DECORATION_BINDING,
    DECORATION_OFFSET,
    DECORATION_ARRAY_STRIDE,
    DECORATION_MATRIX_STRIDE,
    DECORATION_SPEC_ID,
    DECORATION_ROUNDING,
    DECORATION_COUNTER_BUFFER,
    DECORATION_XFB_BUFFER,
    DECORATION_XFB_STRIDE,
    DECORATION_STREAM,
    DECORATION_FIRST_FLAG,
    DECORATION_BLOCK = DECORATION_FIRST_FLAG,
    DECORATION_BUFFER_BLOCK,
    DECORATION_ROW_MAJOR,
    DECORATION_NON_WRITABLE,
    DECORATION_ALIASED,
    DECORATION_COHERENT,
    DECORATION_VOLATILE,
    DECORATION_PATCH,
    DECORATION_FLAT,
    DECORATION_NO_PERSPECTIVE,
    DECORATION_CENTROID,
    DECORATION_SAMPLE,
    DECORATION_PER_VERTEX,
    DECORATION_PER_PRIMITIVE,
    DECORATION_COUNT
} decoration;

// The name and decorations of an id or of a struct's member.
typedef struct annotations {
    const char *name, *semantic;
    uint32_t present; // a bit for each decoration
    uint32_t values[DECORATION_FIRST_FLAG];
} annotations;

static inline bool has_decoration(const annotations *notes, decoration which) {
    return notes->present >> which & 1;
}

typedef enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_POINTER,
    TYPE_FUNCTION,
    TYPE_ACCELERATION_STRUCTURE,
    TYPE_RAY_QUERY,
    TYPE_IMAGE,
    TYPE_SAMPLER,
    TYPE_SAMPLED_IMAGE,
} type_kind;

typedef struct spirv_type spirv_type;

typedef struct spirv_member {
    const spirv_type *type;
    const annotations *notes;
    uint32_t first_word;
} spirv_member;

// A value is flattened to 32-bit words, in the order of its members. A 64-bit scalar takes two,
// low first; a narrow one takes the low bits of one.
struct spirv_type {
    type_kind kind;
    const annotations *notes;
    uint32_t words; // stops growing at UINT32_MAX
    uint32_t depth;
    bool is_opaque; // it is or holds a handle, a ray query, or a pointer that is no address

    const spirv_type *scalar; // of a scalar, vector or matrix; an address is a scalar
    uint32_t bits;
    bool is_signed;

    // A vector's component, a matrix's column, an array's element, a pointer's target, a function's
    // result, an image's sampled type, or a sampled image's image.
    const spirv_type *element;
    uint32_t count;              // of components, columns, elements (0: unbounded) or members
    const spirv_member *members; // of a struct; a function's parameters
    uint32_t storage;            // of a pointer

    uint32_t dimension; // of an image, like the rest
    bool layered, multisampled, is_storage;
};

typedef struct definition definition;
typedef ARRAY(const definition *) definition_list;

typedef struct spirv_block {
    const definition *definition;
    spirv_instruction first; // after the label
    spirv_instruction merge; // or NULL
    spirv_instruction terminator;
    const struct spirv_function *function;
    uint32_t first_phi, phi_count; // among the function's
} spirv_block;

typedef struct spirv_function {
    const spirv_type *type;
    spirv_instruction parameters, end;
    const spirv_block *entry;
    definition_list phis;
} spirv_function;

typedef enum instruction_set {
    INSTRUCTIONS_GLSL,
    INSTRUCTIONS_PRINTF,
    INSTRUCTIONS_DEBUG_INFO,
    INSTRUCTIONS_IGNORED,
} instruction_set;

typedef enum definition_kind {
    DEFINED_OTHER,
    DEFINED_TYPE,
    DEFINED_CONSTANT,
    DEFINED_LATE_CONSTANT, // needs float arithmetic, so it is computed by lowering
    DEFINED_GLOBAL,
    DEFINED_FUNCTION,
    DEFINED_BLOCK,
    DEFINED_VALUE,
    DEFINED_STRING,
    DEFINED_INSTRUCTION_SET,
} definition_kind;

struct definition {
    definition_kind kind;
    uint32_t id;
    uint32_t index; // dense, for tables that have a row for each definition
    spirv_instruction instruction;
    const spirv_type *type; // the type defined, or that of the result
    union {
        const uint32_t *words; // a constant's; NULL if all are zero
        spirv_function *function;
        spirv_block *block;
        const char *text;
        instruction_set set;
    };
};

typedef struct used_global {
    const definition *variable;
    bool writable, written; // by its declaration; by the entry point's code
} used_global;

typedef struct spirv_entry {
    spirv_instruction instruction;
    const char *name;
    shale_stage stage;
    uint32_t first_interface; // the operand where the list of variables begins
    ARRAY(spirv_instruction) modes;
    ARRAY(used_global) globals; // in order of declaration
    bool reads_addresses;
    bool writes_addresses; // it stores through a device address
    bool crosses_lanes;    // an invocation may read another's values
} spirv_entry;

struct spirv_module {
    failure on_failure; // while loading
    arena memory;
    const char *label;
    const uint32_t *words;
    size_t word_count;

    definition **definitions; // by id
    uint32_t id_bound, definition_count;
    map annotations; // by id and member
    definition_list globals, late_constants, specialization_constants;
    const definition *workgroup_size; // the constant that is decorated as that built-in
    ARRAY(spirv_entry) entries;       // in the order of reflection.entry_points
    size_t construct_count;           // functions, selections, loops and cases
    shale_reflection reflection;
};
