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

// The regions that a lane is in when it repeats their loop.
static const bool *find_regions_of_every_turn(const ir_graph *graph) {
    const ir_region *regions = graph->regions.items;
    bool *in_every_turn = NEW_ARRAY(graph->memory, bool, graph->regions.count);
    FOR_EACH (loop, graph->regions) {
        if (!loop->repeat_block)
            continue;
        in_every_turn[loop->loop] = true;
        for (uint32_t at = graph->blocks.items[loop->repeat_block]; !in_every_turn[at];
             at = regions[at].parent)
            in_every_turn[at] = true;
    }
    return in_every_turn;
}

const uint32_t *graph_turn_costs(const ir_graph *graph, uint32_t batches_in_group) {
    const bool *in_every_turn = find_regions_of_every_turn(graph);
    uint32_t *costs = NEW_ARRAY(graph->memory, uint32_t, graph->regions.count);
    bool *has_barrier = NEW_ARRAY(graph->memory, bool, graph->regions.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (!in_every_turn[graph->blocks.items[node->block]])
            continue;
        uint32_t loop = graph_region_of(graph, node->block)->loop;
        costs[loop] += graph_node_cost(node);
        has_barrier[loop] |= node->head.kind == IR_BARRIER;
    }
    for (size_t loop = 0; loop < graph->regions.count; loop++)
        if (has_barrier[loop])
            costs[loop] = (uint32_t)MIN((uint64_t)costs[loop] * batches_in_group, UINT32_MAX);
    return costs;
}
