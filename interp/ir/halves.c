// Lets a loop carry a half as the float that its arithmetic works on. Variables hold a half's bits,
// so each iteration would otherwise pack and unpack it.
#include "interp/ir/optimise.h"

static const bool *find_phis_of_halves(const ir_graph *graph) {
    bool *is_half = NEW_ARRAY(graph->memory, bool, graph->nodes.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        is_half[*value] = node->head.kind == IR_LOOP_PHI && node->operands[0] &&
                          graph_is_op(graph, node->operands[1], OP_f2h);
    }
    FOR_EACH (user, graph->order)
        for (uint32_t i = 0; i < graph_node(graph, *user)->operand_count; i++)
            is_half[graph_node(graph, *user)->operands[i]] &= graph_is_op(graph, *user, OP_h2f);
    FOR_EACH (region, graph->regions)
        is_half[region->test] = is_half[region->mask] = false;
    return is_half;
}

static ir_value unpacked(ir_graph *graph, ir_value bits) {
    bool was_packed = graph_is_op(graph, bits, OP_f2h);
    ir_node packed = *graph_node(graph, bits);
    return graph_append(graph, packed.block, UNIFORM_IN_DRAW,
                        (ir_head){IR_OP, .op = was_packed ? OP_hround : OP_h2f},
                        was_packed ? packed.operands : &bits, 1);
}

void graph_unpack_halves(ir_graph *graph) {
    const bool *is_half = find_phis_of_halves(graph);
    FOR_EACH (user, graph->order) {
        ir_node *node = graph_node(graph, *user);
        for (uint32_t i = 0; i < node->operand_count; i++) {
            const ir_node *operand = graph_node(graph, node->operands[i]);
            if (graph_is_op(graph, node->operands[i], OP_h2f) && is_half[operand->operands[0]])
                node->operands[i] = operand->operands[0];
        }
    }
    FOR_EACH (phi, graph->order) {
        for (uint32_t i = 0; is_half[*phi] && i < 2; i++) {
            ir_value number = unpacked(graph, graph_node(graph, *phi)->operands[i]);
            graph_node(graph, *phi)->operands[i] = number;
        }
    }
    graph_mark_live(graph);
}
