// The rows of operations.def, each at every width that it allows. A scalar of any type is held as
// its bits, in the low part of a uint64_t.
#pragma once

#include "base/array.h"
#include "cases/random.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

typedef enum scalar_kind { KIND_BOOL, KIND_FLOAT, KIND_SIGNED, KIND_UNSIGNED } scalar_kind;

typedef struct value_type {
    scalar_kind kind;
    int width;         // 32 for a bool
    int columns, rows; // a vector is one column
} value_type;

static inline value_type scalar_type(scalar_kind kind, int width) {
    return (value_type){kind, width, 1, 1};
}

static inline bool same_type(value_type a, value_type b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline int scalar_count(value_type type) {
    return type.columns * type.rows;
}

static inline uint64_t width_mask(int width) {
    return UINT64_MAX >> (64 - width);
}

// An instruction is an opcode, or FIRST_EXTENDED plus a number in GLSL.std.450.
enum { NO_SPIRV = 0, FIRST_EXTENDED = 1 << 16 };
enum { FMA_KHR = 4427, FMA_KHR_CAPABILITY = 6030 }; // newer than the headers
#define OP(name) SpvOp##name
#define GLSL(name) (FIRST_EXTENDED + GLSLstd450##name)

enum { MAX_OPERANDS = 4, MAX_RESULTS = 2, MAX_SCALARS = 16 }; // the last, of all operands together

typedef struct operation {
    const char *name; // for messages
    int row;          // the line in operations.def
    uint32_t instruction;
    const char *hlsl; // NULL if it has no spelling
    value_type results[MAX_RESULTS], operands[MAX_OPERANDS];
    int result_count, operand_count;
    int result_scalars, operand_scalars;
} operation;

typedef ARRAY(operation) operation_list;

operation_list list_operations(arena *memory);

// The values at which an operation is most likely to go wrong.
size_t special_value_count(value_type type);
uint64_t special_value(value_type type, size_t index);

uint64_t random_value(random_source *source, value_type type);
// A number of the size that shaders usually hold.
uint64_t ordinary_value(random_source *source, value_type type);
