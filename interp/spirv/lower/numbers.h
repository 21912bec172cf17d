// Arithmetic at any width. Narrow numbers are widened to 32 bits as they are read and narrowed as
// they are written, so a formula is stated once, and rounds to a half only at its end.
#pragma once

#include "interp/spirv/lower/lowering.h"

#define SMALLEST_HALF 0x1p-14 // that is normal

// It is 64 bits wide if it has a high word.
typedef ir_pair scalar;

// The components of a scalar or vector, or of a matrix column by column.
typedef struct numbers {
    const spirv_type *type;
    uint32_t count;
    scalar at[SPIRV_MAX_COMPONENTS * SPIRV_MAX_COMPONENTS];
} numbers;

// What an instruction takes an operand to be. SIGNED and UNSIGNED are how integers are extended.
typedef enum reading { FLOATS, SIGNED, UNSIGNED, BOOLS } reading;

numbers lower_read(lowering *state, uint32_t at, reading how);
// The operand must be a scalar or a vector of `count` components.
numbers lower_read_vector(lowering *state, uint32_t at, reading how, uint32_t count);
numbers lower_read_as(lowering *state, uint32_t at, reading how, const spirv_type *type);
// A scalar integer as one word; a 64-bit one that does not fit becomes all ones.
ir_value lower_read_index(lowering *state, uint32_t at, reading how);
ir_value lower_read_bool(lowering *state, uint32_t at);

// Fills the words of a value of `type`, which must hold `count` numbers of that kind.
void lower_write(lowering *state, const scalar *components, uint32_t count, reading how,
                 const spirv_type *type, ir_value *words);
void lower_define_numbers(lowering *state, const scalar *components, uint32_t count, reading how);
// The result is a struct of two such vectors.
void lower_define_two(lowering *state, const scalar *first, reading first_how, const scalar *second,
                      reading second_how, uint32_t count);

// Both take an operation on words, and use its wide counterpart if `a` is wide.
scalar lower_unary(lowering *state, ir_op op, scalar a);
scalar lower_binary(lowering *state, ir_op op, scalar a, scalar b);
scalar lower_wide(lowering *state, ir_op op, const scalar *operands); // ir_wide, as the mode rounds
ir_op lower_wide_op(ir_op op);
scalar lower_select(lowering *state, scalar condition, scalar yes, scalar no);

// Constants as wide as `like`.
scalar lower_float(lowering *state, scalar like, double number);
scalar lower_integer(lowering *state, scalar like, uint64_t number);

// Between 32 and 64 bits. Each leaves alone what has that width already.
scalar lower_extend(lowering *state, scalar x, reading how);
scalar lower_float_as(lowering *state, scalar x, uint32_t bits);
scalar lower_double_to_half(lowering *state, scalar x); // a float that is written as that half

// What is smaller than `smallest` becomes a zero of the same sign.
scalar lower_flush(lowering *state, scalar x, double smallest);
// Applies the execution mode DenormFlushToZero to a number that was widened from `bits` bits.
scalar lower_flush_by_mode(lowering *state, scalar x, uint32_t bits);

static inline scalar narrow(ir_value word) {
    return (scalar){word, 0};
}

static inline scalar add(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_fadd, a, b);
}

static inline scalar subtract(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_fsub, a, b);
}

static inline scalar multiply(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_fmul, a, b);
}

static inline scalar divide(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_fdiv, a, b);
}

static inline scalar is_less(lowering *state, scalar a, scalar b) {
    return lower_binary(state, OP_flt, a, b);
}

static inline scalar with_integer(lowering *state, ir_op op, scalar a, uint64_t number) {
    return lower_binary(state, op, a, lower_integer(state, a, number));
}

// One component of the operands of an instruction that works on each component by itself.
typedef struct arguments {
    scalar x, y, z, w;
    uint32_t bits, result_bits; // before widening: of x, and of the result
    const struct elementwise *row;
} arguments;

enum {
    SWAPPED = 1 << 0,          // `op` takes y, then x
    INVERTED = 1 << 1,         // the result is the opposite of what is computed
    ANY_WIDTHS = 1 << 2,       // the operands and result need not be equally wide
    SCALAR_BIT_RANGE = 1 << 3, // the last two operands are scalars
};

// A row of a table of such instructions.
typedef struct elementwise {
    uint8_t operand_count; // 0 in an empty row
    reading operands, result;
    unsigned op; // the ir_op to apply if there is no formula; else the formula's to use
    unsigned flags;
    scalar (*formula)(lowering *state, const arguments *in);
} elementwise;

// Returns false if the table has no row for `index`.
bool lower_elementwise(lowering *state, const elementwise *table, size_t table_size, uint32_t index,
                       uint32_t first_operand);
