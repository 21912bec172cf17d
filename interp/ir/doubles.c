// Finds the doubles whose words nothing looks at. Such a one stays joined: its two registers each
// hold half of the lanes, as the processor computes them, in place of the low and the high words.
// Its NaN need not be canonical either.
#include "interp/ir/optimise.h"

// A double is a pair of an operation's results, or of loop phis. It goes by its low word.
typedef struct survey {
    ir_graph *graph;
    ir_value *low_of, *high_of; // for each word of a double
    bool *is_split;
} survey;

static void note_double(survey *found, ir_value low, ir_value high) {
    found->low_of[low] = found->low_of[high] = low;
    found->high_of[low] = found->high_of[high] = high;
}

// 0 unless the words are one double's, in their order.
static ir_value double_of(const survey *found, ir_value low, ir_value high) {
    return low && found->low_of[low] == low && found->high_of[low] == high ? low : 0;
}

static void find_doubles(survey *found) {
    const ir_graph *graph = found->graph;
    ir_value *phi_taking = NEW_ARRAY(graph->memory, ir_value, graph->nodes.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->head.kind == IR_LOOP_PHI)
            phi_taking[node->operands[1]] = *value;
    }
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->head.kind != IR_WIDE || node->uniformity < NON_UNIFORM)
            continue;
        note_double(found, *value + 1, *value + 2);
        ir_value low = phi_taking[*value + 1], high = phi_taking[*value + 2];
        if (low && high && graph_node(graph, low)->head.loop == graph_node(graph, high)->head.loop)
            note_double(found, low, high);
    }
}

static bool takes_only_doubles(const ir_node *node) {
    ir_op op = node->head.op;
    return node->head.kind == IR_WIDE && op >= OP_d2i && op <= OP_d2f_rtz && op != OP_dldexp &&
           op != OP_dldexp_rtz;
}

// The double that an operand is a word of, if its user takes that whole.
static ir_value taken_whole(const survey *found, ir_value user, uint32_t index) {
    const ir_graph *graph = found->graph;
    const ir_node *node = graph_node(graph, user);
    if (takes_only_doubles(node))
        return double_of(found, node->operands[index & ~1u], node->operands[index | 1]);
    if (node->head.kind != IR_LOOP_PHI || !found->low_of[user])
        return 0;
    return double_of(found, graph_node(graph, found->low_of[user])->operands[index],
                     graph_node(graph, found->high_of[user])->operands[index]);
}

static void split_those_seen(survey *found) {
    const ir_graph *graph = found->graph;
    found->is_split[0] = true;
    FOR_EACH (user, graph->order)
        for (uint32_t i = 0; i < graph_node(graph, *user)->operand_count; i++)
            if (!taken_whole(found, *user, i))
                found->is_split[found->low_of[graph_node(graph, *user)->operands[i]]] = true;
    FOR_EACH (region, graph->regions)
        found->is_split[found->low_of[region->test]] =
            found->is_split[found->low_of[region->mask]] = true;
}

static bool starts_at_zero(const survey *found, ir_value phi) {
    const ir_graph *graph = found->graph;
    return graph_equals(graph, graph_node(graph, phi)->operands[0], 0) &&
           graph_equals(graph, graph_node(graph, found->high_of[phi])->operands[0], 0);
}

// A loop phi is in the same form as its operands. Returns whether that held already.
static bool agree_with_phis(survey *found) {
    bool held = true;
    FOR_EACH (phi, found->graph->order) {
        if (graph_node(found->graph, *phi)->head.kind != IR_LOOP_PHI || found->low_of[*phi] != *phi)
            continue;
        for (uint32_t i = starts_at_zero(found, *phi); i < 2; i++) {
            bool *other = &found->is_split[taken_whole(found, *phi, i)];
            if (*other != found->is_split[*phi]) {
                *other = found->is_split[*phi] = true;
                held = false;
            }
        }
    }
    return held;
}

void graph_join_doubles(ir_graph *graph) {
    size_t count = graph->nodes.count;
    survey found = {graph, NEW_ARRAY(graph->memory, ir_value, count),
                    NEW_ARRAY(graph->memory, ir_value, count),
                    NEW_ARRAY(graph->memory, bool, count)};
    find_doubles(&found);
    split_those_seen(&found);
    for (int round = 0; !agree_with_phis(&found); round++)
        if (round == MOST_EXACT_ROUNDS)
            return;
    FOR_EACH (value, graph->order) {
        ir_node *node = graph_node(graph, *value);
        if (node->head.kind != IR_WIDE)
            continue;
        node->head.joined = found.is_split[found.low_of[*value + 1]] ? 0 : JOINED_RESULT;
        for (uint32_t i = 0; i < node->operand_count; i += 2)
            node->head.joined |= !found.is_split[found.low_of[node->operands[i]]] << i / 2;
    }
}
