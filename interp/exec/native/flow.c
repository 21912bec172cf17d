// Adds nodes to a run's graph, and finds them again.
#include "interp/exec/native/flow.h"

uint32_t flow_add(flow *graph, flow_node node) {
    node.varies =
        node.kind == FLOW_VECTOR || node.kind == FLOW_SHARED_LOAD || node.kind == FLOW_STORE;
    for (size_t i = 0; i < FLOW_OPERANDS && node.operands[i]; i++)
        node.varies |= graph->nodes.items[node.operands[i]].varies;
    map_entry *entry = map_insert(graph->memory, &graph->numbers, &node, sizeof node);
    if (!entry->number) {
        entry->number = graph->nodes.count;
        PUSH(graph->memory, graph->nodes, node);
    }
    return entry->number;
}

uint32_t flow_overwritten(const flow *graph, const flow_node *store) {
    flow_node input = {.offset = store->offset,
                       .kind = store->varies ? FLOW_VECTOR : FLOW_SCALAR,
                       .varies = store->varies};
    const map_entry *entry = map_find(&graph->numbers, &input, sizeof input);
    return entry ? entry->number : 0;
}
