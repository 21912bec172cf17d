// Upper bounds of values, and the indices and strides behind offsets.
#include "interp/ir/ranges.h"

static uint64_t upper_bound_of(const ir_graph *graph, ir_value value) {
    return graph_node(graph, value)->upper_bound;
}

// A value as `index * stride`, whatever the limit.
static scaled_index factored(const ir_graph *graph, ir_value value) {
    const ir_value *operands = graph_node(graph, value)->operands;
    bool shifted = graph_is_op(graph, value, OP_shl);
    if ((!shifted && !graph_is_op(graph, value, OP_imul)) ||
        !graph_is_constant(graph, operands[1]) || graph_equals(graph, operands[1], 0))
        return (scaled_index){value, 1};
    uint32_t factor = upper_bound_of(graph, operands[1]);
    return (scaled_index){operands[0], shifted ? 1u << factor % 32 : factor};
}

// Matches the operands of a select that checks an index; otherwise the limit is 0.
static scaled_index checked(const ir_graph *graph, const ir_value *operands) {
    const ir_value *compared = graph_node(graph, operands[0])->operands;
    if (!graph_is_op(graph, operands[0], OP_ult) || !graph_is_constant(graph, compared[1]) ||
        !graph_is_constant(graph, operands[2]))
        return (scaled_index){0};
    scaled_index found =
        operands[1] == compared[0] ? (scaled_index){operands[1], 1} : factored(graph, operands[1]);
    uint64_t limit = upper_bound_of(graph, compared[1]);
    found.limit = found.index == compared[0] && limit * found.stride <= UINT32_MAX ? limit : 0;
    return found;
}

scaled_index range_of_offset(const ir_graph *graph, ir_value offset, uint32_t size) {
    const ir_value *operands = graph_node(graph, offset)->operands;
    scaled_index found = {0};
    if (graph_is_op(graph, offset, OP_select) && upper_bound_of(graph, operands[2]) >= size)
        found = checked(graph, operands);
    if (!found.limit) {
        found = factored(graph, offset);
        if (upper_bound_of(graph, found.index) * found.stride > UINT32_MAX)
            found = (scaled_index){offset, 1};
        found.limit = MIN(upper_bound_of(graph, found.index) + 1, UINT32_MAX);
    }
    found.limit = MIN(found.limit, divide_up(size, found.stride));
    return found;
}

bool range_is_exact_sum(const ir_graph *graph, ir_value value) {
    const ir_value *terms = graph_node(graph, value)->operands;
    return graph_is_op(graph, value, OP_iadd) &&
           upper_bound_of(graph, terms[0]) + upper_bound_of(graph, terms[1]) <= UINT32_MAX;
}

static uint64_t select_upper_bound(const ir_graph *graph, const ir_value *operands) {
    scaled_index index = checked(graph, operands);
    return MAX(index.limit ? index.limit * index.stride : upper_bound_of(graph, operands[1]),
               upper_bound_of(graph, operands[2]));
}

static uint64_t binary_upper_bound(const ir_graph *graph, ir_op op, const ir_value *operands) {
    uint64_t a = upper_bound_of(graph, operands[0]), b = upper_bound_of(graph, operands[1]);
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

uint32_t range_upper_bound(const ir_graph *graph, ir_head head, const ir_value *operands) {
    if (head.kind == IR_CONSTANT)
        return head.bits;
    if (head.kind == IR_LOAD && head.bytes < 4)
        return (1u << 8 * head.bytes) - 1;
    if (head.kind != IR_OP || op_infos[head.op].operand_count < 2)
        return UINT32_MAX;
    uint64_t most = head.op == OP_select ? select_upper_bound(graph, operands)
                                         : binary_upper_bound(graph, head.op, operands);
    return (uint32_t)MIN(most, UINT32_MAX);
}
