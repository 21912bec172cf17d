// Decides where work is done: each value sinks to the innermost skip region that holds all its
// uses, and skip branches that would cost more than they could save are dropped.
#include "interp/ir/optimise.h"

// A skip ends a native run, and may be hard to predict. That costs nearly as much as a call.
enum { SKIP_COST = 39 };

typedef struct use_span {
    uint32_t region;      // the innermost that holds every use
    uint32_t first_block; // 0 until there is one
} use_span;

static void note_use(const ir_graph *graph, use_span *span, uint32_t region, uint32_t block) {
    if (span->first_block)
        *span = (use_span){graph_common_region(graph, span->region, region),
                           MIN(span->first_block, block)};
    else
        *span = (use_span){region, block};
}

static void note_use_in(const ir_graph *graph, use_span *span, uint32_t block) {
    note_use(graph, span, graph->blocks.items[block], block);
}

// The uses that are not operands in their user's block: those of jumps and of loop phis.
static void note_control_uses(const ir_graph *graph, use_span *spans) {
    FOR_EACH (region, graph->regions) {
        if (region->kept && region->test)
            note_use_in(graph, &spans[region->test], region->first_block - 1);
        if (region->repeat_block)
            note_use_in(graph, &spans[region->mask], region->repeat_block);
    }
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        if (node->head.kind != IR_LOOP_PHI)
            continue;
        const ir_region *loop = &graph->regions.items[node->head.loop];
        note_use_in(graph, &spans[node->operands[0]], loop->first_block - 1);
        if (node->operands[1])
            note_use_in(graph, &spans[node->operands[1]], loop->repeat_block);
    }
}

// The last block that runs before every use, and no more often than the node's own.
static uint32_t latest_block(const ir_graph *graph, uint32_t own_block, use_span uses) {
    const ir_region *regions = graph->regions.items;
    uint32_t own = graph->blocks.items[own_block];
    // What is read only after a loop need only be computed from its last iteration.
    if (own && regions[own].loop == own && uses.first_block > regions[own].last_block)
        return latest_block(graph, regions[own].last_block + 1, uses);
    if (graph_common_region(graph, own, uses.region) != own)
        return own_block;
    uint32_t target = uses.region, block = uses.first_block;
    while (regions[target].loop != regions[own].loop)
        target = regions[regions[target].loop].parent;
    while (graph->blocks.items[block] != target)
        block = graph_region_of(graph, block)->first_block - 1;
    return MAX(block, own_block);
}

static bool can_sink(const ir_node *node) {
    return node->block != PROLOGUE_BLOCK && !node->head.ordered && node->head.kind != IR_INPUT &&
           node->head.kind != IR_LOOP_PHI;
}

static void sink(ir_graph *graph) {
    use_span *spans = NEW_ARRAY(graph->memory, use_span, graph->nodes.count);
    note_control_uses(graph, spans);
    for (size_t at = graph->order.count; at > 0; at--) {
        ir_value value = graph->order.items[at - 1];
        ir_node *node = graph_node(graph, value);
        if (node->head.kind == IR_RESULT) {
            note_use(graph, &spans[node->operands[0]], spans[value].region,
                     spans[value].first_block);
            continue;
        }
        if (can_sink(node))
            node->block = latest_block(graph, node->block, spans[value]);
        for (uint32_t i = 1; i <= ir_result_count(node->head); i++)
            node[i].block = node->block;
        if (node->head.kind == IR_LOOP_PHI || node->block == PROLOGUE_BLOCK)
            continue;
        for (uint32_t i = 0; i < node->operand_count; i++)
            if (graph_node(graph, node->operands[i])->block != PROLOGUE_BLOCK)
                note_use_in(graph, &spans[node->operands[i]], node->block);
    }
}

static void drop_cheap_skips(ir_graph *graph) {
    // Effects and loops under a scalar condition rely on being skipped.
    enum { MUST_SKIP = 1 << 20 };
    uint64_t *costs = NEW_ARRAY(graph->memory, uint64_t, graph->regions.count);
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        costs[graph->blocks.items[node->block]] +=
            node->head.ordered ? MUST_SKIP : graph_node_cost(node);
    }
    FOR_EACH (region, graph->regions)
        if (region->repeat_block)
            costs[graph->blocks.items[region->repeat_block]] += MUST_SKIP;
    for (size_t i = graph->regions.count - 1; i > 0; i--) {
        ir_region *region = &graph->regions.items[i];
        if (region->test)
            region->kept &= costs[i] > SKIP_COST;
        costs[region->parent] += costs[i];
    }
}

// Whether the block comes after the branch, where its mask has surely been computed.
static bool follows(const ir_graph *graph, uint32_t block, const ir_region *branch) {
    return block > branch->last_block && block <= graph->regions.items[branch->parent].last_block;
}

// The select after a branch can go by the branch's mask, which the skip needs anyway, and so spare
// the condition a register. The lanes where the two differ would have picked garbage.
static void select_by_masks(ir_graph *graph) {
    FOR_EACH (value, graph->order) {
        if (!graph_is_op(graph, *value, OP_select))
            continue;
        ir_node *select = graph_node(graph, *value);
        const ir_region *branch =
            graph_region_of(graph, graph_node(graph, select->operands[1])->block);
        if (branch->kept && branch->condition == select->operands[0] &&
            branch->test == branch->mask && follows(graph, select->block, branch))
            select->operands[0] = branch->mask;
    }
}

void graph_place(ir_graph *graph) {
    // The first round frees what only the tests of empty skip regions kept from sinking.
    for (int round = 0; round < 2; round++) {
        sink(graph);
        drop_cheap_skips(graph);
        if (round > 0)
            select_by_masks(graph);
        graph_mark_live(graph);
    }
}
