// 64-bit integers as pairs of words, in either of the first two forms of the IR.
#include "interp/ir/long_integers.h"

#include "interp/ir/simplify.h"
#include "math/divisor.h"

// Where the operations go. It has one of the two.
typedef struct output {
    ir_builder *code;
    ir_graph *graph;
} output;

static ir_value constant(output out, uint32_t bits) {
    return out.graph ? graph_constant(out.graph, bits) : ir_constant(out.code, bits);
}

static ir_value apply(output out, ir_op op, ir_value a, ir_value b) {
    return out.graph ? simplify_binary(out.graph, op, a, b) : ir_binary(out.code, op, a, b);
}

static ir_value choose(output out, ir_value condition, ir_value yes, ir_value no) {
    return out.graph ? simplify_select(out.graph, condition, yes, no)
                     : ir_select(out.code, condition, yes, no);
}

static ir_value with_constant(output out, ir_op op, ir_value a, uint32_t bits) {
    return apply(out, op, a, constant(out, bits));
}

// A comparison that holds gives -1, which is the carry or the borrow.
static ir_pair sum(output out, ir_pair a, ir_pair b) {
    ir_value low = apply(out, OP_iadd, a.low, b.low);
    return (ir_pair){low, apply(out, OP_isub, apply(out, OP_iadd, a.high, b.high),
                                apply(out, OP_ult, low, a.low))};
}

static ir_pair difference(output out, ir_pair a, ir_pair b) {
    ir_value low = apply(out, OP_isub, a.low, b.low), high = apply(out, OP_isub, a.high, b.high);
    return (ir_pair){low, apply(out, OP_iadd, high, apply(out, OP_ult, a.low, b.low))};
}

static ir_pair product(output out, ir_pair a, ir_pair b) {
    ir_value crossed = apply(out, OP_imul, a.low, b.high);
    crossed = apply(out, OP_iadd, crossed, apply(out, OP_imul, a.high, b.low));
    ir_value high = apply(out, OP_iadd, crossed, apply(out, OP_umulhi, a.low, b.low));
    return (ir_pair){apply(out, OP_imul, a.low, b.low), high};
}

static ir_pair word_by_word(output out, ir_op op, ir_pair a, ir_pair b) {
    ir_value low = apply(out, op, a.low, b.low);
    return (ir_pair){low, apply(out, op, a.high, b.high)};
}

static ir_pair equality(output out, ir_op op, ir_pair a, ir_pair b) {
    ir_pair words = word_by_word(out, op, a, b);
    return (ir_pair){apply(out, op == OP_ieq ? OP_and : OP_or, words.low, words.high)};
}

static ir_pair order(output out, ir_op op, ir_pair a, ir_pair b) {
    ir_value by_low = apply(out, op == OP_ult || op == OP_slt ? OP_ult : OP_ule, a.low, b.low);
    ir_value by_high = apply(out, op, a.high, b.high);
    return (ir_pair){choose(out, apply(out, OP_ieq, a.high, b.high), by_low, by_high)};
}

// Bits move from the `near` word into the `far` one. Shifts of words mask their counts by 31.
static ir_pair shifted(output out, ir_op op, ir_pair a, ir_value count) {
    bool is_left = op == OP_shl;
    ir_op back = is_left ? OP_ushr : OP_shl;
    ir_value near = is_left ? a.low : a.high, far = is_left ? a.high : a.low;
    ir_value crossing = with_constant(out, back, near, 1);
    crossing = apply(out, back, crossing, with_constant(out, OP_xor, count, UINT32_MAX));
    far = apply(out, OP_or, apply(out, is_left ? op : OP_ushr, far, count), crossing);
    ir_value filler = op == OP_sshr ? with_constant(out, op, near, 31) : constant(out, 0);
    near = apply(out, op, near, count);
    ir_value is_long = with_constant(out, OP_ine, with_constant(out, OP_and, count, 32), 0);
    far = choose(out, is_long, near, far);
    near = choose(out, is_long, filler, near);
    return is_left ? (ir_pair){near, far} : (ir_pair){far, near};
}

static ir_pair word_product(output out, ir_value a, ir_value b) {
    ir_value low = apply(out, OP_imul, a, b);
    return (ir_pair){low, apply(out, OP_umulhi, a, b)};
}

static ir_pair plus_word(output out, ir_pair a, ir_value word) {
    return sum(out, a, (ir_pair){word, constant(out, 0)});
}

// No sum here overflows.
static ir_pair high_product(output out, ir_pair a, ir_pair b) {
    ir_value carry = apply(out, OP_umulhi, a.low, b.low);
    ir_pair first = plus_word(out, word_product(out, a.high, b.low), carry);
    ir_pair second = plus_word(out, word_product(out, a.low, b.high), first.low);
    return plus_word(out, plus_word(out, word_product(out, a.high, b.high), first.high),
                     second.high);
}

// Negates it where `sign` is all ones.
static ir_pair with_sign(output out, ir_pair x, ir_value sign) {
    return difference(out, word_by_word(out, OP_xor, x, (ir_pair){sign, sign}),
                      (ir_pair){sign, sign});
}

static ir_pair quotient_by_constant(output out, ir_pair a, uint64_t divisor) {
    reciprocal by = reciprocal_of(divisor, 64);
    ir_value low = constant(out, (uint32_t)by.factor);
    ir_pair quotient = high_product(out, a, (ir_pair){low, constant(out, by.factor >> 32)});
    if (by.lacks_top_bit)
        quotient = sum(out, quotient,
                       shifted(out, OP_ushr, difference(out, a, quotient), constant(out, 1)));
    return shifted(out, OP_ushr, quotient, constant(out, by.shift));
}

ir_pair simplify_long_division(ir_graph *graph, ir_op op, ir_pair a, ir_pair b) {
    bool is_signed = op == OP_sdiv64 || op == OP_srem64,
         is_remainder = op == OP_urem64 || op == OP_srem64;
    if (!(is_signed || is_remainder || op == OP_udiv64) || !graph_is_constant(graph, b.low) ||
        !graph_is_constant(graph, b.high))
        return (ir_pair){0};
    uint64_t divisor =
        (uint64_t)graph_node(graph, b.high)->head.bits << 32 | graph_node(graph, b.low)->head.bits;
    if (divisor < 2 || (is_signed && divisor > INT64_MAX))
        return (ir_pair){0};
    const output out = {.graph = graph};
    ir_value sign = is_signed ? with_constant(out, OP_sshr, a.high, 31) : 0;
    ir_pair quotient = quotient_by_constant(out, sign ? with_sign(out, a, sign) : a, divisor);
    quotient = sign ? with_sign(out, quotient, sign) : quotient;
    return is_remainder ? difference(out, a, product(out, quotient, b)) : quotient;
}

static ir_pair extreme(output out, ir_op less, ir_pair a, ir_pair b, bool is_greatest) {
    ir_value takes_a = (is_greatest ? order(out, less, b, a) : order(out, less, a, b)).low;
    ir_value low = choose(out, takes_a, a.low, b.low);
    return (ir_pair){low, choose(out, takes_a, a.high, b.high)};
}

ir_pair ir_long_integer(ir_builder *builder, ir_op op, ir_pair a, ir_pair b) {
    const output out = {.code = builder};
    if (op == OP_shl || op == OP_ushr || op == OP_sshr)
        return shifted(out, op, a, b.low);
    if (!b.high)
        return (ir_pair){0};
    switch (op) {
    case OP_iadd: return sum(out, a, b);
    case OP_isub: return difference(out, a, b);
    case OP_imul: return product(out, a, b);
    case OP_umulhi: return high_product(out, a, b);
    case OP_and:
    case OP_or:
    case OP_xor: return word_by_word(out, op, a, b);
    case OP_ieq:
    case OP_ine: return equality(out, op, a, b);
    case OP_ult:
    case OP_ule:
    case OP_slt:
    case OP_sle: return order(out, op, a, b);
    case OP_umin:
    case OP_umax: return extreme(out, OP_ult, a, b, op == OP_umax);
    case OP_smin:
    case OP_smax: return extreme(out, OP_slt, a, b, op == OP_smax);
    default: return (ir_pair){0};
    }
}
