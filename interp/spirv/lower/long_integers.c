// The common operations on 64-bit integers, built from those on words. Addresses are computed with
// these, and a wide operation is a call, which the optimiser cannot see into.
#include "interp/ir/code.h"
#include "interp/spirv/lower/numbers.h"
#include "math/divisor.h"

static ir_value apply(lowering *state, ir_op op, ir_value a, ir_value b) {
    return ir_binary(state->ir, op, a, b);
}

// A comparison that holds gives -1, which is the carry or the borrow.
static scalar sum(lowering *state, scalar a, scalar b) {
    ir_value low = apply(state, OP_iadd, a.low, b.low);
    return (scalar){low, apply(state, OP_isub, apply(state, OP_iadd, a.high, b.high),
                               apply(state, OP_ult, low, a.low))};
}

static scalar difference(lowering *state, scalar a, scalar b) {
    ir_value low = apply(state, OP_isub, a.low, b.low),
             high = apply(state, OP_isub, a.high, b.high);
    return (scalar){low, apply(state, OP_iadd, high, apply(state, OP_ult, a.low, b.low))};
}

static scalar product(lowering *state, scalar a, scalar b) {
    ir_value crossed = apply(state, OP_imul, a.low, b.high);
    crossed = apply(state, OP_iadd, crossed, apply(state, OP_imul, a.high, b.low));
    ir_value high = apply(state, OP_iadd, crossed, apply(state, OP_umulhi, a.low, b.low));
    return (scalar){apply(state, OP_imul, a.low, b.low), high};
}

static scalar word_by_word(lowering *state, ir_op op, scalar a, scalar b) {
    ir_value low = apply(state, op, a.low, b.low);
    return (scalar){low, apply(state, op, a.high, b.high)};
}

static scalar equality(lowering *state, ir_op op, scalar a, scalar b) {
    scalar words = word_by_word(state, op, a, b);
    return narrow(apply(state, op == OP_ieq ? OP_and : OP_or, words.low, words.high));
}

static scalar order(lowering *state, ir_op op, scalar a, scalar b) {
    ir_value by_low = apply(state, op == OP_ult || op == OP_slt ? OP_ult : OP_ule, a.low, b.low);
    ir_value by_high = apply(state, op, a.high, b.high);
    return narrow(ir_select(state->ir, apply(state, OP_ieq, a.high, b.high), by_low, by_high));
}

// Bits move from the `near` word into the `far` one. Shifts of words mask their counts by 31.
static scalar shifted(lowering *state, ir_op op, scalar a, ir_value count) {
    bool is_left = op == OP_shl;
    ir_op back = is_left ? OP_ushr : OP_shl;
    ir_value near = is_left ? a.low : a.high, far = is_left ? a.high : a.low;
    ir_value crossing = with_constant(state, back, near, 1);
    crossing = apply(state, back, crossing, ir_unary(state->ir, OP_not, count));
    far = apply(state, OP_or, apply(state, is_left ? op : OP_ushr, far, count), crossing);
    ir_value filler = op == OP_sshr ? with_constant(state, op, near, 31) : constant(state, 0);
    near = apply(state, op, near, count);
    ir_value is_long = with_constant(state, OP_ine, with_constant(state, OP_and, count, 32), 0);
    far = ir_select(state->ir, is_long, near, far);
    near = ir_select(state->ir, is_long, filler, near);
    return is_left ? (scalar){near, far} : (scalar){far, near};
}

static scalar word_product(lowering *state, ir_value a, ir_value b) {
    ir_value low = apply(state, OP_imul, a, b);
    return (scalar){low, apply(state, OP_umulhi, a, b)};
}

static scalar plus_word(lowering *state, scalar a, ir_value word) {
    return sum(state, a, (scalar){word, constant(state, 0)});
}

// No sum here overflows.
static scalar high_product(lowering *state, scalar a, scalar b) {
    ir_value carry = apply(state, OP_umulhi, a.low, b.low);
    scalar first = plus_word(state, word_product(state, a.high, b.low), carry);
    scalar second = plus_word(state, word_product(state, a.low, b.high), first.low);
    return plus_word(state, plus_word(state, word_product(state, a.high, b.high), first.high),
                     second.high);
}

// 0 if it is none.
static uint64_t literal_of(const lowering *state, scalar x) {
    ir_head low = state->ir->instructions.items[x.low].head,
            high = state->ir->instructions.items[x.high].head;
    return low.kind == IR_CONSTANT && high.kind == IR_CONSTANT
               ? (uint64_t)high.bits << 32 | low.bits
               : 0;
}

// Negates it where `sign` is all ones.
static scalar with_sign(lowering *state, scalar x, ir_value sign) {
    return difference(state, word_by_word(state, OP_xor, x, (scalar){sign, sign}),
                      (scalar){sign, sign});
}

static scalar divided_by_literal(lowering *state, ir_op op, scalar a, scalar b) {
    bool is_signed = op == OP_sdiv || op == OP_srem;
    uint64_t divisor = literal_of(state, b);
    if (divisor < 2 || (is_signed && divisor > INT64_MAX))
        return (scalar){0};
    ir_value first = state->ir->instructions.count;
    reciprocal by = reciprocal_of(divisor, 64);
    ir_value sign = is_signed ? with_constant(state, OP_sshr, a.high, 31) : 0;
    scalar size = is_signed ? with_sign(state, a, sign) : a;
    scalar quotient = high_product(state, size, lower_integer(state, a, by.factor));
    if (by.lacks_top_bit)
        quotient =
            sum(state, quotient,
                shifted(state, OP_ushr, difference(state, size, quotient), constant(state, 1)));
    quotient = shifted(state, OP_ushr, quotient, constant(state, by.shift));
    if (is_signed)
        quotient = with_sign(state, quotient, sign);
    scalar result = op == OP_udiv || op == OP_sdiv
                        ? quotient
                        : difference(state, a, product(state, quotient, b));
    ir_price_as_call(state->ir, first);
    return result;
}

scalar lower_long_integer(lowering *state, ir_op op, scalar a, scalar b) {
    if (op == OP_shl || op == OP_ushr || op == OP_sshr)
        return shifted(state, op, a, b.low);
    if (!b.high)
        return (scalar){0};
    switch (op) {
    case OP_iadd: return sum(state, a, b);
    case OP_isub: return difference(state, a, b);
    case OP_imul: return product(state, a, b);
    case OP_and:
    case OP_or:
    case OP_xor: return word_by_word(state, op, a, b);
    case OP_ieq:
    case OP_ine: return equality(state, op, a, b);
    case OP_ult:
    case OP_ule:
    case OP_slt:
    case OP_sle: return order(state, op, a, b);
    case OP_umin: return lower_select(state, order(state, OP_ult, a, b), a, b);
    case OP_umax: return lower_select(state, order(state, OP_ult, a, b), b, a);
    case OP_smin: return lower_select(state, order(state, OP_slt, a, b), a, b);
    case OP_smax: return lower_select(state, order(state, OP_slt, a, b), b, a);
    case OP_udiv:
    case OP_urem:
    case OP_sdiv:
    case OP_srem: return divided_by_literal(state, op, a, b);
    default: return (scalar){0};
    }
}
