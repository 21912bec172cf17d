// Estimates of how long code takes. They are the same for every instruction set.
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
    case IR_CARRIED: return 0;
    case IR_MATH: return CALL_COST;
    case IR_IMAGE: return IMAGE_COST;
    default: break;
    }
    if (node->level < LEVEL_LANE)
        return 1;
    if (node->head.kind != IR_OP)
        return CALL_COST;
    return op_infos[node->head.op].properties & OP_SLOW ? SLOW_COST : VECTOR_COST;
}

const uint32_t *graph_region_costs(const ir_graph *graph) {
    uint32_t *costs = NEW_ARRAY(graph->memory, uint32_t, graph->regions.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        costs[graph->blocks.items[node->block]] += graph_node_cost(node);
    }
    for (size_t i = graph->regions.count - 1; i > 0; i--) {
        const ir_region *region = &graph->regions.items[i];
        if (!region->test || !region->kept)
            costs[region->parent] += costs[i];
    }
    return costs;
}
