// The IR's arithmetic: the rows of ops.def, then those of wide_ops.def.
#pragma once

#include "math/wide.h"

typedef enum ir_op {
#define OP(name, ...) OP_##name,
#include "interp/ir/ops.def"
#undef OP
    WORD_OP_COUNT,
    OP_BEFORE_WIDE = WORD_OP_COUNT - 1,
#define WIDE(name, ...) OP_##name,
#include "math/wide_ops.def"
#undef WIDE
    OP_COUNT
} ir_op;

enum {
    OP_COMMUTES = 1 << 0,             // in its first two operands
    OP_SECOND_PAIR_COMMUTES = 1 << 1, // in its third and fourth
    OP_READS_FLOATS = 1 << 2,         // sees whether an operand is NaN, but not which NaN
    OP_RAW_NAN = 1 << 3,              // may give a NaN whose bits depend on the processor
    OP_FLUSHES = 1 << 4,              // never gives a denormal
    OP_BOOLEAN = 1 << 5,              // gives 0 or all ones
    OP_SLOW = 1 << 6,                 // costs several ordinary operations
    OP_ARITHMETIC = OP_READS_FLOATS | OP_RAW_NAN | OP_FLUSHES,
};

typedef struct op_info {
    const char *name;
    uint8_t operand_count, properties;
    bool needs_flushing; // it computes with floats
} op_info;

extern const op_info op_infos[OP_COUNT];

static inline bool op_is_wide(ir_op op) {
    return op >= WORD_OP_COUNT;
}

static inline wide_op op_as_wide(ir_op op) {
    return (wide_op)(op - WORD_OP_COUNT);
}
