// Constant folding, and the algebraic rules.
#include "interp/ir/simplify.h"

#include "interp/ir/evaluate.h"
#include "interp/ir/long_integers.h"
#include "interp/ir/ranges.h"
#include "math/math.h"

enum {
    FLOAT_ONE = 0x3F800000,
    FLOAT_TWO = 0x40000000,
    FLOAT_INFINITY = 0x7F800000,
    SMALLEST_NORMAL = 0x00800000,
};
static const uint32_t SIGN = 0x80000000u, ONES = UINT32_MAX;

static uint32_t bits_of(const ir_graph *graph, ir_value constant) {
    return graph_node(graph, constant)->head.bits;
}

static ir_value operand_of(const ir_graph *graph, ir_value value, uint32_t index) {
    return graph_node(graph, value)->operands[index];
}

// Whether the value is `op` of something and a constant.
static bool is_op_by_constant(const ir_graph *graph, ir_value value, ir_op op) {
    return graph_is_op(graph, value, op) && graph_is_constant(graph, operand_of(graph, value, 1));
}

// Arithmetic would flush a denormal and canonicalise a NaN, so x * 1 is x only if x is past both.
static bool is_arithmetic_result(const ir_graph *graph, ir_value value) {
    ir_head head = graph_node(graph, value)->head;
    return head.kind == IR_MATH ||
           (head.kind == IR_OP && (op_infos[head.op].properties & OP_FLUSHES));
}

static bool all_constant(const ir_graph *graph, const ir_value *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i] && !graph_is_constant(graph, operands[i]))
            return false;
    return true;
}

static ir_value plain(ir_graph *graph, ir_op op, ir_value a, ir_value b, ir_value c) {
    ir_value operands[] = {a, b, c};
    uint32_t count = op_infos[op].operand_count;
    if (!all_constant(graph, operands, count))
        return graph_intern(graph, UNIFORM_IN_DRAW, (ir_head){IR_OP, .op = op}, operands, count);
    uint64_t bits = evaluate(op, bits_of(graph, a), bits_of(graph, b), bits_of(graph, c));
    return graph_constant(graph, (uint32_t)bits);
}

static ir_value with_constant(ir_graph *graph, ir_op op, ir_value a, uint32_t bits) {
    return simplify_binary(graph, op, a, graph_constant(graph, bits));
}

static bool is_rounded_half(const ir_graph *graph, ir_value value) {
    return graph_is_op(graph, value, OP_hround) || graph_is_op(graph, value, OP_hround_scaled);
}

static bool is_half_scaled_down(const ir_graph *graph, ir_value value) {
    if (!is_op_by_constant(graph, value, OP_fmul))
        return false;
    ir_value scaled = operand_of(graph, value, 0);
    uint32_t size = bits_of(graph, operand_of(graph, value, 1)) & ~SIGN;
    return size <= FLOAT_ONE && size % SMALLEST_NORMAL == 0 &&
           (graph_is_op(graph, scaled, OP_h2f) || is_rounded_half(graph, scaled));
}

ir_value simplify_unary(ir_graph *graph, ir_op op, ir_value a) {
    if (op == OP_not && graph_is_op(graph, a, OP_not))
        return operand_of(graph, a, 0);
    if (op == OP_u2f && graph_node(graph, a)->upper_bound <= INT32_MAX)
        op = OP_i2f;
    if (op == OP_fabs && graph_is_op(graph, a, OP_fneg))
        a = operand_of(graph, a, 0);
    // Halves stay floats from one operation to the next.
    if (op == OP_h2f && graph_is_op(graph, a, OP_f2h))
        return simplify_unary(graph, OP_hround, operand_of(graph, a, 0));
    if ((op == OP_f2h || op == OP_hround) && is_rounded_half(graph, a))
        a = operand_of(graph, a, 0);
    if (op == OP_hround && is_half_scaled_down(graph, a))
        op = OP_hround_scaled;
    if (op == OP_saturate && graph_is_op(graph, a, OP_saturate))
        return a;
    return plain(graph, op, a, 0, 0);
}

// The sets of rules return 0 if none applies.

static ir_value range_rules(ir_graph *graph, ir_op op, ir_value a, uint32_t k) {
    if (op == OP_and && graph_node(graph, a)->upper_bound <= k && (k & (k + 1)) == 0)
        return a;
    if (graph_node(graph, a)->upper_bound >= k)
        return 0;
    if (op == OP_ult)
        return graph_constant(graph, ONES);
    return op == OP_umin || op == OP_urem ? a : 0;
}

// A value that agrees with `a` in the wanted bits, without the masks and extensions that they do
// not need. Unpacking a word's fields leaves many.
static ir_value with_same_bits(ir_graph *graph, ir_value a, uint32_t wanted) {
    bool is_right_shift =
        is_op_by_constant(graph, a, OP_ushr) || is_op_by_constant(graph, a, OP_sshr);
    if (!is_right_shift && !is_op_by_constant(graph, a, OP_and))
        return a;
    ir_value inner = operand_of(graph, a, 0), by = operand_of(graph, a, 1);
    uint32_t k = bits_of(graph, by);
    if (!is_right_shift)
        return wanted & ~k ? a : with_same_bits(graph, inner, wanted);
    if (k > 31 || wanted > ONES >> k)
        return a;
    if (graph_is_op(graph, inner, OP_shl) && operand_of(graph, inner, 1) == by)
        return operand_of(graph, inner, 0);
    ir_value simpler = with_same_bits(graph, inner, wanted << k);
    return simpler == inner ? a : with_constant(graph, OP_ushr, simpler, k);
}

static ir_value field_rules(ir_graph *graph, ir_op op, ir_value a, uint32_t k) {
    if (op != OP_and && op != OP_shl)
        return 0;
    if (op == OP_and && is_op_by_constant(graph, a, OP_ushr) &&
        is_op_by_constant(graph, operand_of(graph, a, 0), OP_and)) {
        ir_value masked = operand_of(graph, a, 0), by = operand_of(graph, a, 1);
        uint32_t mask = bits_of(graph, operand_of(graph, masked, 1)) >> bits_of(graph, by) % 32;
        return with_constant(graph, OP_and,
                             simplify_binary(graph, OP_ushr, operand_of(graph, masked, 0), by),
                             k & mask);
    }
    ir_value simpler = with_same_bits(graph, a, op == OP_and ? k : ONES >> k % 32);
    return simpler == a ? 0 : with_constant(graph, op, simpler, k);
}

static ir_value shift_rules(ir_graph *graph, ir_op op, ir_value a, uint32_t k) {
    if (k > 31)
        return with_constant(graph, op, a, k & 31);
    // Bits that are shifted out need not be mixed in first.
    bool is_mixed = graph_is_op(graph, a, OP_xor) || graph_is_op(graph, a, OP_or);
    for (int i = 0; op == OP_ushr && is_mixed && i < 2; i++)
        if (graph_node(graph, operand_of(graph, a, i))->upper_bound >> k == 0)
            return with_constant(graph, op, operand_of(graph, a, !i), k);
    if (!is_op_by_constant(graph, a, op))
        return 0;
    uint32_t total = k + bits_of(graph, operand_of(graph, a, 1));
    if (total > 31 && op != OP_sshr)
        return graph_constant(graph, 0);
    return with_constant(graph, op, operand_of(graph, a, 0), MIN(total, 31));
}

static ir_value integer_rules(ir_graph *graph, ir_op op, ir_value a, uint32_t k) {
    static const struct {
        ir_op op;
        uint32_t constant;
        bool gives_constant;
    } identities[] = {
        {OP_iadd, 0},          {OP_imul, 1},      {OP_imul, 0, true}, {OP_umulhi, 0, true},
        {OP_and, UINT32_MAX},  {OP_and, 0, true}, {OP_or, 0},         {OP_or, UINT32_MAX, true},
        {OP_xor, 0},           {OP_and_not, 0},   {OP_shl, 0},        {OP_ushr, 0},
        {OP_sshr, 0},          {OP_udiv, 1},      {OP_umax, 0},       {OP_sdiv, 1},
        {OP_umin, UINT32_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(identities); i++)
        if (identities[i].op == op && identities[i].constant == k)
            return identities[i].gives_constant ? graph_constant(graph, k) : a;

    ir_value simpler = range_rules(graph, op, a, k);
    if (simpler || (simpler = field_rules(graph, op, a, k)))
        return simpler;

    bool power_of_two = __builtin_popcount(k) == 1;
    bool associative = op == OP_iadd || op == OP_imul || op == OP_and || op == OP_umin;
    if (associative && is_op_by_constant(graph, a, op))
        return simplify_binary(graph, op, operand_of(graph, a, 0),
                               with_constant(graph, op, operand_of(graph, a, 1), k));
    // Neighbouring cells and elements then share one product.
    if (op == OP_imul && is_op_by_constant(graph, a, OP_iadd)) {
        uint32_t step = bits_of(graph, operand_of(graph, a, 1)) * k;
        return with_constant(graph, OP_iadd, with_constant(graph, op, operand_of(graph, a, 0), k),
                             step);
    }
    switch (op) {
    case OP_isub: return with_constant(graph, OP_iadd, a, -k);
    case OP_imul: return power_of_two ? with_constant(graph, OP_shl, a, __builtin_ctz(k)) : 0;
    case OP_udiv: return power_of_two ? with_constant(graph, OP_ushr, a, __builtin_ctz(k)) : 0;
    case OP_urem: return power_of_two ? with_constant(graph, OP_and, a, k - 1) : 0;
    case OP_xor: return k == ONES ? simplify_unary(graph, OP_not, a) : 0;
    case OP_and_not: return with_constant(graph, OP_and, a, ~k);
    case OP_ine: return k == 0 && graph_node(graph, a)->is_boolean ? a : 0;
    case OP_shl:
    case OP_ushr:
    case OP_sshr: return shift_rules(graph, op, a, k);
    default: return 0;
    }
}

static ir_value float_rules(ir_graph *graph, ir_op op, ir_value a, uint32_t k) {
    uint32_t size = k & ~SIGN;
    bool normal = size >= SMALLEST_NORMAL && size <= FLOAT_INFINITY;
    bool unchanged = (op == OP_fmul && k == FLOAT_ONE) || (op == OP_fsub && k == 0) ||
                     (op == OP_fadd && k == SIGN);
    if (unchanged && is_arithmetic_result(graph, a))
        return a;
    switch (op) {
    case OP_fdiv: {
        // Only a power of two has an exact reciprocal.
        uint32_t reciprocal = 2 * FLOAT_ONE - size;
        bool exact = size % SMALLEST_NORMAL == 0 && normal && size < 2u * FLOAT_ONE;
        return exact ? with_constant(graph, OP_fmul, a, reciprocal | (k & SIGN)) : 0;
    }
    case OP_fmul:
        if (!graph_is_op(graph, a, OP_fneg))
            return 0;
        return with_constant(graph, OP_fmul, operand_of(graph, a, 0), k ^ SIGN);
    case OP_fmin:
        if (k == FLOAT_ONE && graph_is_op(graph, a, OP_at_least) &&
            graph_equals(graph, operand_of(graph, a, 1), 0))
            return simplify_unary(graph, OP_saturate, operand_of(graph, a, 0));
        return normal || k == SIGN ? with_constant(graph, OP_at_most, a, k) : 0;
    case OP_fmax: return normal || k == 0 ? with_constant(graph, OP_at_least, a, k) : 0;
    default: return 0;
    }
}

// Rules on the second operand's own operation. A commuting operation tries both orders.
static ir_value operand_rules(ir_graph *graph, ir_op op, ir_value a, ir_value b) {
    static const struct {
        ir_op outer, inner, combined;
    } absorbed[] = {
        {OP_and, OP_not, OP_and_not},
        {OP_and_not, OP_not, OP_and},
        {OP_fadd, OP_fneg, OP_fsub},
        {OP_fsub, OP_fneg, OP_fadd},
    };
    if (op == OP_or && graph_is_op(graph, b, OP_not) && operand_of(graph, b, 0) == a)
        return graph_constant(graph, ONES);
    for (size_t i = 0; i < COUNT_OF(absorbed); i++)
        if (absorbed[i].outer == op && graph_is_op(graph, b, absorbed[i].inner))
            return simplify_binary(graph, absorbed[i].combined, a, operand_of(graph, b, 0));
    // So a loop that counts an unsigned integer down while it is at least 0 is known not to end.
    if (op == OP_ule && graph_equals(graph, a, 0))
        return graph_constant(graph, ONES);
    bool shift = op == OP_shl || op == OP_ushr || op == OP_sshr;
    if (shift && graph_is_op(graph, b, OP_and) && graph_equals(graph, operand_of(graph, b, 1), 31))
        return simplify_binary(graph, op, a, operand_of(graph, b, 0));
    // A check against wrapping, where the sum cannot.
    if (op == OP_umax && range_is_exact_sum(graph, b) &&
        (operand_of(graph, b, 0) == a || operand_of(graph, b, 1) == a))
        return b;
    if (a == b && (op == OP_and || op == OP_or || op == OP_umax))
        return a;
    if (a == b && (op == OP_and_not || op == OP_xor || op == OP_isub))
        return graph_constant(graph, 0);
    return 0;
}

ir_value simplify_binary(ir_graph *graph, ir_op op, ir_value a, ir_value b) {
    bool commutes = op_infos[op].properties & OP_COMMUTES;
    ir_uniformity a_uniformity = graph_node(graph, a)->uniformity,
                  b_uniformity = graph_node(graph, b)->uniformity;
    if (commutes && (a_uniformity < b_uniformity || (a_uniformity == b_uniformity && a > b)))
        return simplify_binary(graph, op, b, a);

    ir_value simpler = 0;
    if (graph_is_constant(graph, b) && !graph_is_constant(graph, a))
        simpler = (op_infos[op].properties & OP_READS_FLOATS ? float_rules : integer_rules)(
            graph, op, a, bits_of(graph, b));
    if (!simpler)
        simpler = operand_rules(graph, op, a, b);
    if (!simpler && commutes)
        simpler = operand_rules(graph, op, b, a);
    return simpler ? simpler : plain(graph, op, a, b, 0);
}

ir_value simplify_select(ir_graph *graph, ir_value condition, ir_value yes, ir_value no) {
    if (yes == no)
        return yes;
    if (graph_is_constant(graph, condition))
        return bits_of(graph, condition) ? yes : no;
    if (graph_is_op(graph, condition, OP_not))
        return simplify_select(graph, operand_of(graph, condition, 0), no, yes);
    if (graph_is_op(graph, yes, OP_select) && operand_of(graph, yes, 0) == condition)
        return simplify_select(graph, condition, operand_of(graph, yes, 1), no);
    if (graph_is_op(graph, no, OP_select) && operand_of(graph, no, 0) == condition)
        return simplify_select(graph, condition, yes, operand_of(graph, no, 2));

    // On floats the bitwise forms would count as a look at a NaN's bits.
    if (graph_node(graph, yes)->is_boolean && graph_node(graph, no)->is_boolean) {
        if (graph_equals(graph, no, 0) || no == condition)
            return simplify_binary(graph, OP_and, condition, yes);
        if (graph_equals(graph, yes, ONES) || yes == condition)
            return simplify_binary(graph, OP_or, condition, no);
        if (graph_equals(graph, yes, 0))
            return simplify_binary(graph, OP_and, no, simplify_unary(graph, OP_not, condition));
    }
    return plain(graph, OP_select, condition, yes, no);
}

static ir_value simplify_math(ir_graph *graph, math_function function, const ir_value *operands) {
    if (function == MATH_POW && graph_equals(graph, operands[2], FLOAT_TWO))
        return simplify_binary(graph, OP_fmul, operands[1], operands[1]);
    if (!all_constant(graph, operands, 3))
        return 0;
    return graph_constant(
        graph, math_evaluate(function, bits_of(graph, operands[1]), bits_of(graph, operands[2])));
}

static ir_pair fold_wide(ir_graph *graph, ir_op op, const ir_value *operands, uint32_t count) {
    uint64_t values[3] = {0};
    for (uint32_t i = 0; i < count; i++)
        values[i / 2] |= (uint64_t)bits_of(graph, operands[i]) << i % 2 * 32;
    uint64_t result = evaluate(op, values[0], values[1], values[2]);
    ir_value low = graph_constant(graph, (uint32_t)result);
    return (ir_pair){low, graph_constant(graph, (uint32_t)(result >> 32))};
}

// The result has no words if no rule applies.
static ir_pair simplify_wide(ir_graph *graph, ir_op op, const ir_value *operands, uint32_t count) {
    if (all_constant(graph, operands, count))
        return fold_wide(graph, op, operands, count);
    if (op_infos[op].operand_count != 2)
        return (ir_pair){0};
    return simplify_long_division(graph, op, (ir_pair){operands[0], operands[1]},
                                  (ir_pair){operands[2], operands[3]});
}

// Constant parts of an address, and image arguments that change nothing, cost nothing to run.
static void drop_constant_operands(ir_graph *graph, ir_head *head, ir_value *operands) {
    if (graph_equals(graph, operands[ADDRESS_ELEMENT], 0))
        operands[ADDRESS_ELEMENT] = 0;
    if (head->kind == IR_IMAGE) {
        static const image_arg zero_by_default[] = {IMAGE_ARG_LOD, IMAGE_ARG_OFFSET_X,
                                                    IMAGE_ARG_OFFSET_Y, IMAGE_ARG_OFFSET_Z};
        for (size_t i = 0; i < COUNT_OF(zero_by_default); i++)
            if (graph_equals(graph, operands[IMAGE_ARGUMENTS + zero_by_default[i]], 0))
                operands[IMAGE_ARGUMENTS + zero_by_default[i]] = 0;
        return;
    }
    ir_value fixed = operands[ADDRESS_DYNAMIC], rest = 0;
    if (range_is_exact_sum(graph, fixed)) {
        rest = operand_of(graph, fixed, 0);
        fixed = operand_of(graph, fixed, 1);
    }
    if (graph_is_constant(graph, fixed)) {
        head->offset = (uint32_t)MIN((uint64_t)head->offset + bits_of(graph, fixed), UINT32_MAX);
        operands[ADDRESS_DYNAMIC] = rest;
    }
}

ir_value simplify_condition(ir_graph *graph, ir_value condition) {
    enum { REGIONS_SEARCHED = 8 };
    bool negated = graph_is_op(graph, condition, OP_not);
    uint32_t region = graph_current_region(graph);
    for (int i = 0; i < REGIONS_SEARCHED; i++, region = graph->regions.items[region].parent) {
        ir_value holds = graph->regions.items[region].condition;
        if (holds == condition)
            return graph_constant(graph, ONES);
        if ((negated && operand_of(graph, condition, 0) == holds) ||
            (graph_is_op(graph, holds, OP_not) && operand_of(graph, holds, 0) == condition))
            return graph_constant(graph, 0);
    }
    return condition;
}

// A read whose other operands are scalars gives every lane the same, so it needs no mask.
static void unmask_uniform_read(const ir_graph *graph, ir_head head, ir_value *operands) {
    const image_op *op = &graph->code->image_uses.items[head.image_use].op;
    bool is_uniform = op->kind != IMAGE_WRITE && !op->implicit_lod && op->kind != IMAGE_QUERY_LOD;
    for (uint32_t i = 0; i < IMAGE_OPERAND_COUNT; i++)
        is_uniform &= i == IMAGE_MASK || graph_node(graph, operands[i])->uniformity < NON_UNIFORM;
    if (is_uniform)
        operands[IMAGE_MASK] = 0;
}

// Texels may change during a draw, as those of an attachment do, but an image's size cannot.
static bool reads_texels(const ir_graph *graph, ir_head head) {
    return head.kind == IR_IMAGE &&
           graph->code->image_uses.items[head.image_use].op.kind < IMAGE_QUERY_SIZE;
}

// Returns whether it has written the results.
static bool apply_rules(ir_graph *graph, ir_head *head, ir_value *operands, uint32_t count,
                        ir_value *results) {
    switch (head->kind) {
    case IR_OP:
        results[0] = count == 1   ? simplify_unary(graph, head->op, operands[0])
                     : count == 2 ? simplify_binary(graph, head->op, operands[0], operands[1])
                                  : simplify_select(graph, simplify_condition(graph, operands[0]),
                                                    operands[1], operands[2]);
        return true;
    case IR_MATH: return (results[0] = simplify_math(graph, head->function, operands)) != 0;
    case IR_WIDE: {
        ir_pair simpler = simplify_wide(graph, head->op, operands, count);
        results[0] = simpler.low;
        results[1] = simpler.high;
        return simpler.low != 0;
    }
    case IR_IMAGE: unmask_uniform_read(graph, *head, operands); // fall through
    case IR_LOAD:
    case IR_STORE: drop_constant_operands(graph, head, operands); return false;
    default: return false;
    }
}

void simplify_instruction(ir_graph *graph, ir_head head, ir_value *operands, uint32_t count,
                          ir_value *results) {
    if (head.kind == IR_LOAD &&
        graph_node(graph, operands[ADDRESS_ELEMENT])->uniformity != NON_UNIFORM)
        operands[ADDRESS_MASK] = 0;
    if (graph->optimising && apply_rules(graph, &head, operands, count, results))
        return;
    // A constant mask does not make a lane's view of its group the same as the others'.
    bool across_lanes = head.kind == IR_BALLOT || head.kind == IR_SHUFFLE ||
                        head.kind == IR_REDUCE || head.kind == IR_PROBE || head.kind == IR_TRACE;
    ir_uniformity least = across_lanes                                ? NON_UNIFORM
                          : head.ordered || reads_texels(graph, head) ? UNIFORM_IN_BATCH
                                                                      : UNIFORM_IN_DRAW;
    results[0] = graph_intern(graph, least, head, operands, count);
    for (uint32_t i = ir_result_count(head); i > 0; i--)
        results[i - 1] = results[0] + i;
}
