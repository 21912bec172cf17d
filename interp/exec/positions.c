#include "interp/exec/positions.h"

const uint32_t *find_labels(const assembler *owner) {
    uint32_t *labels = NEW_ARRAY(owner->graph->memory, uint32_t, owner->graph->blocks.count);
    for (uint32_t at = 0; at < owner->steps.count; at++)
        if (owner->steps.items[at].kind == STEP_LABEL)
            labels[owner->steps.items[at].block] = 1 + at;
    return labels;
}

positions find_positions(const assembler *owner) {
    const ir_graph *graph = owner->graph;
    positions found = {NEW_ARRAY(graph->memory, loop_span, graph->regions.count),
                       NEW_ARRAY(graph->memory, uint32_t, owner->steps.count),
                       NEW_ARRAY(graph->memory, uint32_t, graph->nodes.count)};
    uint32_t loop = 0;
    for (uint32_t at = 0; at < owner->steps.count; at++) {
        const step *now = &owner->steps.items[at];
        if (now->kind == STEP_NODE)
            for (uint32_t i = 0; i <= ir_result_count(graph_node(graph, now->node)->head); i++)
                found.defined_at[now->node + i] = at;
        const ir_region *region =
            now->kind == STEP_LABEL ? graph_region_of(graph, now->block) : NULL;
        if (region && region->repeat_block && region->first_block == now->block) {
            found.loops[region->loop] = (loop_span){at, .outer = loop};
            loop = region->loop;
        }
        found.loop_at[at] = loop;
        if (now->kind == STEP_SKIP && loop && now->block > graph->regions.items[loop].repeat_block)
            found.loops[loop].last_exit = at;
        if (now->kind == STEP_REPEAT) {
            found.loops[loop].end = at;
            loop = found.loops[loop].outer;
        }
        if (now->kind == STEP_RETURN && !found.prologue_end)
            found.prologue_end = at;
    }
    return found;
}
