// Estimates of how long optimised code takes, the same for every instruction set. The loop limit
// charges these only where they are below its own prices, in charges.c.
#include "interp/ir/optimise.h"

enum {
    VECTOR_COST = 2,
    SLOW_COST = 8,
    CALL_COST = 40,
    IMAGE_COST = 100,
};

uint32_t graph_node_cost(const ir_node *node) {
    switch (node->head.kind) {
    case IR_CONSTANT:
    case IR_INPUT:
    case IR_OUTPUT:
    case IR_RESULT:
    case IR_LOOP_PHI: return 0;
    case IR_MATH: return CALL_COST;
    case IR_TRACE:
    case IR_IMAGE: return IMAGE_COST;
    default: break;
    }
    if (node->uniformity < NON_UNIFORM)
        return 1;
    if (node->head.kind == IR_WIDE)
        return SLOW_COST;
    if (node->head.kind != IR_OP)
        return CALL_COST;
    return op_infos[node->head.op].properties & OP_SLOW ? SLOW_COST : VECTOR_COST;
}
