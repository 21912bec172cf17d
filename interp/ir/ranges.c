#include "interp/ir/ranges.h"

static uint64_t ceiling_of(const ir_graph *graph, ir_value value) {
    return graph_node(graph, value)->ceiling;
}

bool range_match_index(const ir_graph *graph, const ir_value *operands, checked_index *found) {
    const ir_node *test = graph_node(graph, operands[0]), *scaled = graph_node(graph, operands[1]);
    if (!graph_is_op(graph, operands[0], OP_ult) || !graph_is_constant(graph, test->operands[1]) ||
        !graph_is_constant(graph, operands[2]))
        return false;
    *found = (checked_index){test->operands[0], ceiling_of(graph, test->operands[1]), 1,
                             ceiling_of(graph, operands[2])};
    if (operands[1] == found->index)
        return true;
    bool shifted = graph_is_op(graph, operands[1], OP_shl);
    if ((!shifted && !graph_is_op(graph, operands[1], OP_imul)) ||
        scaled->operands[0] != found->index || !graph_is_constant(graph, scaled->operands[1]))
        return false;
    uint32_t factor = ceiling_of(graph, scaled->operands[1]);
    found->stride = shifted ? 1u << factor % 32 : factor;
    return found->stride > 0 && (uint64_t)found->limit * found->stride <= UINT32_MAX;
}

bool range_is_exact_sum(const ir_graph *graph, ir_value value) {
    const ir_value *terms = graph_node(graph, value)->operands;
    return graph_is_op(graph, value, OP_iadd) &&
           ceiling_of(graph, terms[0]) + ceiling_of(graph, terms[1]) <= UINT32_MAX;
}

static uint64_t select_ceiling(const ir_graph *graph, const ir_value *operands) {
    checked_index checked;
    if (range_match_index(graph, operands, &checked))
        return MAX(checked.limit * checked.stride, checked.otherwise);
    return MAX(ceiling_of(graph, operands[1]), ceiling_of(graph, operands[2]));
}

static uint64_t binary_ceiling(const ir_graph *graph, ir_op op, const ir_value *operands) {
    uint64_t a = ceiling_of(graph, operands[0]), b = ceiling_of(graph, operands[1]);
    bool by_constant = graph_is_constant(graph, operands[1]);
    switch (op) {
    case OP_and:
    case OP_umin: return MIN(a, b);
    case OP_and_not: return a;
    case OP_umax: return MAX(a, b);
    case OP_or:
    case OP_xor:
    case OP_iadd: return a + b;
    case OP_imul: return a * b;
    case OP_shl: return a << MIN(b, 31);
    case OP_ushr: return by_constant ? a >> b % 32 : a;
    case OP_udiv: return by_constant && b > 0 ? a / b : UINT32_MAX;
    case OP_urem: return by_constant && b > 0 ? MIN(a, b - 1) : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

uint32_t range_ceiling(const ir_graph *graph, ir_head head, const ir_value *operands) {
    if (head.kind == IR_CONSTANT)
        return head.id;
    if (head.kind != IR_OP || op_infos[head.op].operand_count < 2)
        return UINT32_MAX;
    uint64_t most = head.op == OP_select ? select_ceiling(graph, operands)
                                         : binary_ceiling(graph, head.op, operands);
    return (uint32_t)MIN(most, UINT32_MAX);
}
