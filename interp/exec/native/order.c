// Orders a run's instructions. They come depth first, which needs few registers but makes each wait
// for the last, and a processor looks only a little way ahead for other work. So while the next
// would wait, a later one goes first, as long as few such early results are held.
#include "interp/exec/native/flow.h"

enum { LOOK_AHEAD = 64, MOST_EARLY_RESULTS = 3, NOT_YET = UINT32_MAX };

// A processor starts about 7 instructions in 2 cycles.
enum { TICKS_IN_CYCLE = 7, TICKS_TO_START = 2 * VECTORS_AT_A_TIME };

typedef struct orderer {
    flow *graph;
    uint32_t *readers;  // for each node, those that are not yet in place
    uint32_t *ready_at; // the tick at which its result is
    bool *is_early;     // it went before an earlier node that is still waiting
    uint32_t placed;    // of the loop's nodes
    uint32_t passed;    // no node below this one is waiting
    uint32_t now, early_results;
} orderer;

// Operands that are the same count once.
static uint32_t distinct_operand(const flow_node *node, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (node->operands[i] == node->operands[index])
            return 0;
    return node->operands[index];
}

static bool is_needed(const orderer *state, uint32_t number) {
    const flow_node *node = &state->graph->nodes.items[number];
    return flow_is_store(node) || (!flow_is_leaf(node) && state->readers[number]);
}

// Loads from shared memory come early, as effects do. Here they can wait for their first user.
static void list_node(orderer *state, uint32_t number) {
    flow *graph = state->graph;
    const flow_node *node = &graph->nodes.items[number];
    for (size_t i = 0; i < FLOW_OPERANDS; i++)
        if (graph->nodes.items[node->operands[i]].kind == FLOW_SHARED_LOAD &&
            state->ready_at[node->operands[i]] != NOT_YET)
            list_node(state, node->operands[i]);
    state->ready_at[number] = node->varies ? NOT_YET : 0;
    node_list *part = node->varies          ? &graph->loop
                      : flow_is_store(node) ? &graph->after
                                            : &graph->before;
    PUSH(graph->memory, *part, number);
}

static void list_needed(orderer *state) {
    const flow *graph = state->graph;
    for (uint32_t at = graph->nodes.count; at-- > 1;)
        for (size_t i = 0; i < FLOW_OPERANDS && is_needed(state, at); i++)
            state->readers[distinct_operand(&graph->nodes.items[at], i)]++;
    for (uint32_t at = 1; at < graph->nodes.count; at++)
        if (is_needed(state, at) && graph->nodes.items[at].kind != FLOW_SHARED_LOAD)
            list_node(state, at);
}

static uint32_t start_of(const orderer *state, const flow_node *node) {
    uint32_t start = state->now;
    for (size_t i = 0; i < FLOW_OPERANDS; i++)
        start = MAX(start, state->ready_at[node->operands[i]]);
    return start;
}

// How many are still held once this has read its operands.
static uint32_t early_results_after(const orderer *state, const flow_node *node) {
    uint32_t held = state->early_results;
    for (size_t i = 0; i < FLOW_OPERANDS; i++) {
        uint32_t operand = distinct_operand(node, i);
        held -= state->is_early[operand] && state->readers[operand] == 1;
    }
    return held;
}

// The position of the first that could start soonest.
static uint32_t choose(const orderer *state) {
    const flow *graph = state->graph;
    uint32_t best = state->placed, soonest = NOT_YET;
    uint32_t end = MIN(state->placed + LOOK_AHEAD, graph->loop.count);
    for (uint32_t at = state->placed; at < end && soonest > state->now; at++) {
        const flow_node *node = &graph->nodes.items[graph->loop.items[at]];
        uint32_t start = start_of(state, node);
        if (start < soonest && (at == state->placed || flow_is_store(node) ||
                                early_results_after(state, node) < MOST_EARLY_RESULTS)) {
            best = at;
            soonest = start;
        }
    }
    return best;
}

static void place(orderer *state, uint32_t position) {
    uint32_t *next = state->graph->loop.items + state->placed,
             number = next[position - state->placed];
    const flow_node *node = &state->graph->nodes.items[number];
    uint32_t start = start_of(state, node);
    state->now = start + TICKS_TO_START;
    state->ready_at[number] = start + x86_infos[node->instruction].latency * TICKS_IN_CYCLE;
    state->is_early[number] = position > state->placed && !flow_is_store(node);
    state->early_results = early_results_after(state, node) + state->is_early[number];
    for (size_t i = 0; i < FLOW_OPERANDS; i++)
        state->readers[distinct_operand(node, i)]--;
    memmove(next + 1, next, (position - state->placed++) * sizeof *next);
    *next = number;
}

static void pass_placed_nodes(orderer *state) {
    for (; state->ready_at[state->passed] != NOT_YET; state->passed++) {
        state->early_results -= state->is_early[state->passed] && state->readers[state->passed];
        state->is_early[state->passed] = false;
    }
}

void flow_order(flow *graph) {
    size_t count = graph->nodes.count;
    orderer state = {graph, NEW_ARRAY(graph->memory, uint32_t, count),
                     NEW_ARRAY(graph->memory, uint32_t, count),
                     NEW_ARRAY(graph->memory, bool, count)};
    list_needed(&state);
    while (state.placed < graph->loop.count) {
        pass_placed_nodes(&state);
        place(&state, choose(&state));
    }
}
