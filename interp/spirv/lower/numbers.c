// Reading and writing numbers of any width, and the driver of component-wise instructions.
#include "interp/spirv/lower/numbers.h"

#include "interp/ir/long_integers.h"

#include <float.h>

static const uint32_t SIGN_BIT = 0x80000000;
static const double DENORMAL_STEP = 0x1p-149;

ir_op lower_wide_op(ir_op op) {
    static const ir_op wide_ops[WORD_OP_COUNT] = {
        [OP_fadd] = OP_dadd,    [OP_fsub] = OP_dsub,    [OP_fmul] = OP_dmul,
        [OP_fdiv] = OP_ddiv,    [OP_fmin] = OP_dmin,    [OP_fmax] = OP_dmax,
        [OP_sqrt] = OP_dsqrt,   [OP_floor] = OP_dfloor, [OP_ceil] = OP_dceil,
        [OP_trunc] = OP_dtrunc, [OP_round] = OP_dround, [OP_fneg] = OP_dneg,
        [OP_fabs] = OP_dabs,    [OP_flt] = OP_dlt,      [OP_fle] = OP_dle,
        [OP_feq] = OP_deq,      [OP_fne] = OP_dne,      [OP_iadd] = OP_iadd64,
        [OP_isub] = OP_isub64,  [OP_imul] = OP_imul64,  [OP_udiv] = OP_udiv64,
        [OP_urem] = OP_urem64,  [OP_sdiv] = OP_sdiv64,  [OP_srem] = OP_srem64,
        [OP_and] = OP_and64,    [OP_or] = OP_or64,      [OP_xor] = OP_xor64,
        [OP_shl] = OP_shl64,    [OP_ushr] = OP_ushr64,  [OP_sshr] = OP_sshr64,
        [OP_smin] = OP_smin64,  [OP_smax] = OP_smax64,  [OP_umin] = OP_umin64,
        [OP_umax] = OP_umax64,  [OP_ieq] = OP_ieq64,    [OP_ine] = OP_ine64,
        [OP_slt] = OP_slt64,    [OP_sle] = OP_sle64,    [OP_ult] = OP_ult64,
        [OP_ule] = OP_ule64,
    };
    return wide_ops[op];
}

static ir_op as_rounded(const lowering *state, ir_op op) {
    static const ir_op toward_zero[OP_COUNT] = {
        [OP_fadd] = OP_fadd_rtz,         [OP_fsub] = OP_fsub_rtz, [OP_fmul] = OP_fmul_rtz,
        [OP_fdiv] = OP_fdiv_rtz,         [OP_sqrt] = OP_sqrt_rtz, [OP_f2h] = OP_f2h_rtz,
        [OP_dadd] = OP_dadd_rtz,         [OP_dsub] = OP_dsub_rtz, [OP_dmul] = OP_dmul_rtz,
        [OP_ddiv] = OP_ddiv_rtz,         [OP_dfma] = OP_dfma_rtz, [OP_dldexp] = OP_dldexp_rtz,
        [OP_dsqrt] = OP_dsqrt_rtz,       [OP_d2f] = OP_d2f_rtz,   [OP_i64_to_d] = OP_i64_to_d_rtz,
        [OP_u64_to_d] = OP_u64_to_d_rtz,
    };
    return state->truncates && toward_zero[op] ? toward_zero[op] : op;
}

scalar lower_wide(lowering *state, ir_op op, const scalar *operands) {
    return ir_wide(state->ir, as_rounded(state, op), operands);
}

static scalar apply_wide(lowering *state, ir_op op, scalar a, scalar b) {
    if (!op_is_wide(lower_wide_op(op)))
        spirv_invalid(&state->reader, "it cannot take 64-bit operands");
    scalar result = lower_wide(state, lower_wide_op(op), (ir_pair[]){a, b});
    return op_infos[op].properties & OP_BOOLEAN ? narrow(result.low) : result;
}

// The kernels flush denormal floats. To preserve them, each operation is done on doubles, whose
// result rounds to the same float as the exact one would.
static bool goes_through_doubles(const lowering *state, ir_op op, scalar a) {
    return state->preserves_floats && !a.high && op_infos[op].properties & OP_READS_FLOATS &&
           op_is_wide(lower_wide_op(op));
}

static scalar through_doubles(lowering *state, ir_op op, scalar a, scalar b) {
    scalar result =
        apply_wide(state, op, lower_float_as(state, a, 64), lower_float_as(state, b, 64));
    return lower_float_as(state, result, 32);
}

scalar lower_unary(lowering *state, ir_op op, scalar a) {
    if (goes_through_doubles(state, op, a))
        return through_doubles(state, op, a, a);
    if (!a.high)
        return narrow(ir_unary(state->ir, as_rounded(state, op), a.low));
    if (op == OP_not)
        return (scalar){ir_unary(state->ir, op, a.low), ir_unary(state->ir, op, a.high)};
    return apply_wide(state, op, a, a);
}

scalar lower_binary(lowering *state, ir_op op, scalar a, scalar b) {
    if (goes_through_doubles(state, op, a))
        return through_doubles(state, op, a, b);
    if (!a.high)
        return narrow(ir_binary(state->ir, as_rounded(state, op), a.low, b.low));
    scalar from_words = ir_long_integer(state->ir, op, a, b);
    return from_words.low ? from_words : apply_wide(state, op, a, b);
}

scalar lower_select(lowering *state, scalar condition, scalar yes, scalar no) {
    return (scalar){ir_select(state->ir, condition.low, yes.low, no.low),
                    yes.high && no.high ? ir_select(state->ir, condition.low, yes.high, no.high)
                                        : 0};
}

scalar lower_integer(lowering *state, scalar like, uint64_t number) {
    return (scalar){constant(state, (uint32_t)number),
                    like.high ? constant(state, (uint32_t)(number >> 32)) : 0};
}

scalar lower_float(lowering *state, scalar like, double number) {
    return lower_integer(state, like, like.high ? double_bits(number) : float_bits((float)number));
}

scalar lower_extend(lowering *state, scalar x, reading how) {
    if (!x.high)
        x.high = how == SIGNED ? with_constant(state, OP_sshr, x.low, 31) : constant(state, 0);
    return x;
}

// A denormal float's bits, without the sign, count multiples of DENORMAL_STEP.
static scalar widen_denormal(lowering *state, scalar x, scalar flushed) {
    scalar count = with_integer(state, OP_and, x, INT32_MAX);
    scalar size = ir_wide(state->ir, OP_u64_to_d, &count);
    size = multiply(state, size, lower_float(state, size, DENORMAL_STEP));
    size.high =
        ir_binary(state->ir, OP_or, size.high, with_constant(state, OP_and, x.low, SIGN_BIT));
    return lower_select(state, with_integer(state, OP_ult, count, float_bits(FLT_MIN)), size,
                        flushed);
}

static scalar narrow_denormal(lowering *state, scalar x, scalar flushed) {
    scalar size = lower_unary(state, OP_fabs, x);
    scalar count = lower_unary(state, state->truncates ? OP_trunc : OP_round,
                               divide(state, size, lower_float(state, x, DENORMAL_STEP)));
    ir_value sign = with_constant(state, OP_and, x.high, SIGN_BIT);
    scalar bits = narrow(ir_binary(state->ir, OP_or, ir_wide(state->ir, OP_d2u, &count).low, sign));
    return lower_select(state, is_less(state, size, lower_float(state, x, FLT_MIN)), bits, flushed);
}

scalar lower_float_as(lowering *state, scalar x, uint32_t bits) {
    if ((bits == 64) == (x.high != 0))
        return x;
    scalar flushed =
        x.high ? narrow(lower_wide(state, OP_d2f, &x).low) : ir_wide(state->ir, OP_f2d, &x);
    if (!state->preserves_floats)
        return flushed;
    return (x.high ? narrow_denormal : widen_denormal)(state, x, flushed);
}

// Rounding toward zero twice is the same as once, but rounding to nearest is not.
scalar lower_double_to_half(lowering *state, scalar x) {
    if (state->truncates)
        return lower_float_as(state, x, 32);
    return lower_unary(state, OP_h2f, narrow(ir_wide(state->ir, OP_d2h, &x).low));
}

scalar lower_flush(lowering *state, scalar x, double smallest) {
    scalar is_small =
        is_less(state, lower_unary(state, OP_fabs, x), lower_float(state, x, smallest));
    return lower_select(state, is_small, multiply(state, x, lower_float(state, x, 0)), x);
}

scalar lower_flush_by_mode(lowering *state, scalar x, uint32_t bits) {
    if (bits == 16 && state->flushes_halves)
        return lower_flush(state, x, SMALLEST_HALF);
    return bits == 64 && state->flushes_doubles ? lower_flush(state, x, DBL_MIN) : x;
}

static scalar widened(lowering *state, const ir_value *words, uint32_t bits, reading how) {
    scalar x = {words[0], bits == 64 ? words[1] : 0};
    if (how == FLOATS)
        return lower_flush_by_mode(state, bits == 16 ? lower_unary(state, OP_h2f, x) : x, bits);
    if (how == SIGNED && bits < 32)
        return with_integer(state, OP_sshr, with_integer(state, OP_shl, x, 32 - bits), 32 - bits);
    return x;
}

static scalar narrowed(lowering *state, scalar x, uint32_t bits, reading how) {
    if (how != FLOATS)
        return bits < 32 ? with_integer(state, OP_and, narrow(x.low), low_bits(bits)) : x;
    if (bits != 16)
        return lower_flush_by_mode(state, x, bits);
    x = lower_unary(state, OP_f2h, x);
    if (state->flushes_halves)
        x = lower_unary(state, OP_f2h, widened(state, &x.low, bits, how));
    return x;
}

static bool holds(const spirv_type *type, reading how) {
    type_kind kind = how == FLOATS ? TYPE_FLOAT : how == BOOLS ? TYPE_BOOL : TYPE_INT;
    return type->scalar && type->scalar->kind == kind;
}

static const char *kind_name(reading how) {
    return how == FLOATS ? "float" : how == BOOLS ? "bool" : "integer";
}

numbers lower_read(lowering *state, uint32_t at, reading how) {
    const value *source = lower_value(state, at);
    if (!holds(source->type, how))
        spirv_invalid(&state->reader, "%%%u must be of %s type", state->reader.at[at],
                      kind_name(how));
    const spirv_type *component = source->type->scalar;
    numbers result = {source->type, source->type->words / component->words};
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = widened(state, source->words + i * component->words, component->bits, how);
    return result;
}

numbers lower_read_vector(lowering *state, uint32_t at, reading how, uint32_t count) {
    numbers result = lower_read(state, at, how);
    if (result.count != count || result.type->kind == TYPE_MATRIX)
        spirv_invalid(&state->reader, "%%%u must have %u component%s", state->reader.at[at], count,
                      count == 1 ? "" : "s");
    return result;
}

numbers lower_read_as(lowering *state, uint32_t at, reading how, const spirv_type *type) {
    lower_value_of_type(state, at, type);
    return lower_read(state, at, how);
}

ir_value lower_read_index(lowering *state, uint32_t at, reading how) {
    scalar index = lower_read_vector(state, at, how, 1).at[0];
    if (!index.high)
        return index.low;
    return ir_binary(state->ir, OP_or, index.low, with_constant(state, OP_ine, index.high, 0));
}

ir_value lower_read_bool(lowering *state, uint32_t at) {
    return lower_read_vector(state, at, BOOLS, 1).at[0].low;
}

void lower_write(lowering *state, const scalar *components, uint32_t count, reading how,
                 const spirv_type *type, ir_value *words) {
    if (!holds(type, how) || type->words != count * type->scalar->words)
        spirv_invalid(&state->reader, "the result must be of %s type, with %u component%s",
                      kind_name(how), count, count == 1 ? "" : "s");
    uint32_t bits = type->scalar->bits;
    for (uint32_t i = 0; i < count; i++) {
        if (how == FLOATS && (bits == 64) != (components[i].high != 0))
            spirv_invalid(&state->reader, "its types do not match");
        scalar x = narrowed(state, components[i], bits, how);
        *words++ = x.low;
        if (bits == 64)
            *words++ = lower_extend(state, x, how).high;
    }
}

void lower_define_numbers(lowering *state, const scalar *components, uint32_t count, reading how) {
    ir_value *words = lower_new_words(state, result_type(state));
    lower_write(state, components, count, how, result_type(state), words);
    lower_define_words(state, words);
}

void lower_define_two(lowering *state, const scalar *first, reading first_how, const scalar *second,
                      reading second_how, uint32_t count) {
    const spirv_type *type = result_type(state);
    if (type->kind != TYPE_STRUCT || type->count != 2)
        spirv_invalid(&state->reader, "the result must be a struct of two members");
    ir_value *words = lower_new_words(state, type);
    lower_write(state, first, count, first_how, type->members[0].type, words);
    lower_write(state, second, count, second_how, type->members[1].type,
                words + type->members[1].first_word);
    lower_define_words(state, words);
}

static scalar compute(lowering *state, const arguments *in) {
    const elementwise *row = in->row;
    scalar result = row->formula              ? row->formula(state, in)
                    : row->operand_count == 1 ? lower_unary(state, row->op, in->x)
                                              : lower_binary(state, row->op, in->x, in->y);
    // Only these two leave a denormal float as it is.
    if (state->flushes_floats && in->bits == 32 && !row->formula &&
        (row->op == OP_fneg || row->op == OP_fabs))
        result = multiply(state, result, lower_float(state, result, 1));
    return row->flags & INVERTED ? lower_unary(state, OP_not, result) : result;
}

bool lower_elementwise(lowering *state, const elementwise *table, size_t table_size, uint32_t index,
                       uint32_t first_operand) {
    if (index >= table_size || table[index].operand_count == 0)
        return false;
    const elementwise *row = &table[index];
    const spirv_type *type = result_type(state);
    if (!is_scalar_or_vector(type))
        spirv_invalid(&state->reader, "the result must be a scalar or a vector");
    uint32_t count = component_count(type), bits = 0;

    scalar operands[4][SPIRV_MAX_COMPONENTS] = {0};
    for (uint32_t i = 0; i < row->operand_count; i++) {
        bool is_shared = row->flags & SCALAR_BIT_RANGE && i + 2 >= row->operand_count;
        numbers read =
            lower_read_vector(state, first_operand + i, row->operands, is_shared ? 1 : count);
        for (uint32_t c = 0; c < count; c++)
            operands[row->flags & SWAPPED ? 1 - i : i][c] = read.at[is_shared ? 0 : c];
        bits = i == 0 ? read.type->scalar->bits : bits;
        uint32_t wanted = row->result == BOOLS ? bits : type->scalar->bits;
        if (!(row->flags & ANY_WIDTHS) && !is_shared && read.type->scalar->bits != wanted)
            spirv_invalid(&state->reader, "%%%u must be %u bits wide",
                          state->reader.at[first_operand + i], wanted);
    }

    scalar results[SPIRV_MAX_COMPONENTS];
    for (uint32_t c = 0; c < count; c++)
        results[c] = compute(state, &(arguments){operands[0][c], operands[1][c], operands[2][c],
                                                 operands[3][c], bits, type->scalar->bits, row});
    lower_define_numbers(state, results, count, row->result);
    return true;
}
