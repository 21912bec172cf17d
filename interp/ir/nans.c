// Makes NaNs canonical, but only where their bits could be seen.
//
// Processors disagree on which NaN arithmetic gives. More arithmetic cannot tell, so the repair is
// needed only where such a "raw" value meets an integer operation, memory or an output. A NaN that
// was merely moved must keep its bits, so where both kinds merge, the repair comes before that.
#include "interp/ir/optimise.h"

enum { MAY_BE_RAW = 1, MAY_BE_MOVED = 2, REPAIRED_INSIDE = 4 };

typedef struct repairer {
    ir_graph *graph;
    uint8_t *states;
    ir_value *canonical; // each node's repaired twin, once there is one
    ARRAY(ir_value) merges;
} repairer;

// Selects and loop phis pass on the operands from this one on. Other nodes pass on none.
static uint32_t first_passed_operand(const ir_node *node) {
    if (node->head.kind == IR_LOOP_PHI)
        return 0;
    return node->head.kind == IR_OP && node->head.op == OP_select ? 1 : UINT32_MAX;
}

static uint8_t state_of(const repairer *state, const ir_node *node) {
    uint8_t properties = node->head.kind == IR_OP ? op_infos[node->head.op].properties : 0;
    if (node->head.kind == IR_MATH || (properties & OP_RAW_NAN))
        return MAY_BE_RAW;
    if (node->head.kind == IR_CONSTANT)
        return (node->head.bits & INT32_MAX) > 0x7F800000 ? MAY_BE_MOVED : 0;
    if (first_passed_operand(node) == UINT32_MAX)
        return properties & OP_FLUSHES ? 0 : MAY_BE_MOVED;
    uint8_t merged = 0;
    for (uint32_t i = first_passed_operand(node); i < node->operand_count; i++)
        merged |= state->states[node->operands[i]];
    return merged;
}

static void find_states(repairer *state) {
    bool changed = true;
    for (int round = 0; changed; round++) {
        changed = false;
        FOR_EACH (value, state->graph->order) {
            const ir_node *node = graph_node(state->graph, *value);
            bool gives_up = round >= MOST_EXACT_ROUNDS && node->head.kind == IR_LOOP_PHI;
            uint8_t found = gives_up ? MAY_BE_RAW | MAY_BE_MOVED : state_of(state, node);
            changed |= found != state->states[*value];
            state->states[*value] = found;
        }
    }
}

static void repair_operand(repairer *state, ir_value user, uint32_t index) {
    ir_graph *graph = state->graph;
    ir_value value = graph_node(graph, user)->operands[index];
    if (state->states[value] == (MAY_BE_RAW | MAY_BE_MOVED)) {
        state->states[value] |= REPAIRED_INSIDE;
        PUSH(graph->memory, state->merges, value);
    } else if (state->states[value] == MAY_BE_RAW) {
        if (!state->canonical[value])
            state->canonical[value] =
                graph_append(graph, graph_node(graph, value)->block, UNIFORM_IN_DRAW,
                             (ir_head){IR_OP, .op = OP_canonical}, &value, 1);
        graph_node(graph, user)->operands[index] = state->canonical[value];
    }
}

static bool sees_bits(const ir_node *node, uint32_t index) {
    switch (node->head.kind) {
    case IR_MATH:
    case IR_LOOP_PHI: return false;
    case IR_WIDE: return node->head.op != OP_f2d;
    case IR_OP:
        return node->head.op != OP_select &&
               !(op_infos[node->head.op].properties & OP_READS_FLOATS);
    case IR_IMAGE: {
        bool coordinate = index >= IMAGE_ARGUMENTS && index < IMAGE_ARGUMENTS + IMAGE_ARG_OFFSET_X;
        return !coordinate;
    }
    default: return true;
    }
}

void graph_canonicalise_nans(ir_graph *graph) {
    repairer state = {graph, NEW_ARRAY(graph->memory, uint8_t, graph->nodes.count),
                      NEW_ARRAY(graph->memory, ir_value, graph->nodes.count)};
    find_states(&state);
    FOR_EACH (user, graph->order)
        for (uint32_t i = 0; i < graph_node(graph, *user)->operand_count; i++)
            if (sees_bits(graph_node(graph, *user), i))
                repair_operand(&state, *user, i);
    for (size_t done = 0; done < state.merges.count; done++) {
        ir_value merge = state.merges.items[done];
        for (uint32_t i = first_passed_operand(graph_node(graph, merge));
             i < graph_node(graph, merge)->operand_count; i++)
            repair_operand(&state, merge, i);
    }
    graph_mark_live(graph);
}
