// Orders each run of blocks for the accumulator: every expression depth first, its tallest operand
// first, so that the last operand to be computed is still at hand when its user runs.
#include "interp/exec/assembler.h"

typedef ARRAY(ir_value) value_list;

// When, within its run, a node is scheduled if nothing has needed it yet.
typedef enum priority {
    PRIORITY_EARLY,
    PRIORITY_PHI, // after the last use of the value that it replaces, whose register it can take
    PRIORITY_TEST,
    PRIORITY_NEVER, // something in its run needs it
} priority;

typedef struct scheduler {
    assembler *owner;
    ir_graph *graph;
    value_list *runs; // for each run's first block, its nodes in the order that they were made
    value_list *phis; // for each loop's region
    ir_value *charged_lanes; // for each region, the innermost mask around it that a jump reads
    uint32_t *heights;
    uint8_t *priorities;
    bool *done;
    value_list stack;
} scheduler;

static uint32_t run_of(const scheduler *state, ir_value value) {
    return state->owner->run_of[graph_node(state->graph, value)->block];
}

static bool is_computed(const ir_node *node) {
    ir_kind kind = node->head.kind;
    return kind != IR_NONE && kind != IR_CONSTANT && kind != IR_INPUT && kind != IR_LOOP_PHI;
}

static void measure_heights(scheduler *state) {
    const ir_graph *graph = state->graph;
    FOR_EACH (value, graph->order) {
        const ir_node *node = graph_node(graph, *value);
        for (uint32_t i = 0; is_computed(node) && i < node->operand_count; i++) {
            ir_value operand = node->operands[i];
            if (run_of(state, operand) != run_of(state, *value))
                continue;
            state->heights[*value] = MAX(state->heights[*value], state->heights[operand] + 1);
            state->priorities[operand] = PRIORITY_NEVER;
        }
    }
}

static void find_charged_lanes(scheduler *state) {
    const ir_graph *graph = state->graph;
    for (uint32_t i = 0; i < graph->regions.count; i++) {
        const ir_region *region = &graph->regions.items[i];
        ir_value read = i == 0 || region->repeat_block ? region->mask : region->test;
        bool is_own = region->kept && read && is_vector(graph, read);
        state->charged_lanes[i] = is_own ? read : state->charged_lanes[region->parent];
    }
}

static void survey(scheduler *state) {
    ir_graph *graph = state->graph;
    for (ir_value value = 0; value < graph->nodes.count; value++) {
        const ir_node *node = graph_node(graph, value);
        state->done[value] = !is_computed(node);
        if (node->live && is_computed(node))
            PUSH(graph->memory, state->runs[run_of(state, value)], value);
        if (node->live && node->head.kind == IR_LOOP_PHI) {
            PUSH(graph->memory, state->phis[node->head.loop], value);
            // One with no first value puts aside the others' old values.
            state->priorities[node->operands[1]] =
                node->operands[0] ? PRIORITY_PHI : PRIORITY_EARLY;
        }
    }
    FOR_EACH (region, graph->regions)
        if (region->kept)
            state->priorities[region->test] = PRIORITY_TEST;
    measure_heights(state);
    find_charged_lanes(state);
}

static void add_step(scheduler *state, ir_value node) {
    PUSH(state->graph->memory, state->owner->steps, (step){STEP_NODE, .node = node});
}

// Scalars go first, since they leave the accumulator alone and their results are slow to arrive.
static ir_value next_operand(const scheduler *state, const ir_node *node) {
    ir_value best = 0;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ir_value operand = node->operands[i];
        if (state->done[operand])
            continue;
        if (!is_vector(state->graph, operand))
            return operand;
        if (!best || state->heights[operand] > state->heights[best])
            best = operand;
    }
    return best;
}

static bool keeps_divider_busy(const ir_node *node) {
    return node->head.kind == IR_OP && node->uniformity == NON_UNIFORM &&
           (op_infos[node->head.op].properties & OP_SLOW);
}

// Finds something for the processor to do before the users of a slow result start to wait for it.
static void push_other_work(scheduler *state, ir_value slow) {
    enum { USERS_SEARCHED = 8 };
    size_t top = state->stack.count;
    for (size_t at = top; at > 0 && top - at < USERS_SEARCHED; slow = state->stack.items[--at]) {
        const ir_node *user = graph_node(state->graph, state->stack.items[at - 1]);
        for (uint32_t i = user->operand_count; i > 0; i--) {
            if (!state->done[user->operands[i - 1]] && user->operands[i - 1] != slow) {
                PUSH(state->graph->memory, state->stack, user->operands[i - 1]);
                return;
            }
        }
    }
}

static void add_expression(scheduler *state, ir_value root) {
    if (!state->done[root])
        PUSH(state->graph->memory, state->stack, root);
    while (state->stack.count > 0) {
        ir_value top = LAST(state->stack);
        const ir_node *node = graph_node(state->graph, top);
        ir_value operand = next_operand(state, node);
        if (operand) {
            PUSH(state->graph->memory, state->stack, operand);
            continue;
        }
        state->stack.count--;
        if (state->done[top])
            continue;
        add_step(state, top);
        for (uint32_t i = 0; i <= ir_result_count(node->head); i++)
            state->done[top + i] = true;
        if (keeps_divider_busy(node))
            push_other_work(state, top);
    }
}

// Effects keep their order. All that was made before a barrier also stays before it, or every batch
// of the workgroup would hold what it has loaded until the end.
static void add_effects(scheduler *state, value_list nodes) {
    for (size_t at = 0, behind = 0; at < nodes.count; at++) {
        ir_head head = graph_node(state->graph, nodes.items[at])->head;
        for (size_t each = at; head.kind == IR_BARRIER && each > behind; each--)
            add_expression(state, nodes.items[each - 1]);
        behind = head.kind == IR_BARRIER ? at : behind;
        if (head.ordered)
            add_expression(state, nodes.items[at]);
    }
}

static void add_run(scheduler *state, uint32_t run) {
    add_effects(state, state->runs[run]);
    for (priority now = PRIORITY_EARLY; now < PRIORITY_NEVER; now++)
        FOR_EACH (value, state->runs[run])
            if (state->priorities[*value] == now)
                add_expression(state, *value);
}

static ir_value add_copy(scheduler *state, ir_uniformity uniformity, ir_value phi, ir_value value) {
    ir_head head = {IR_OP, .op = OP_copy, .phi = phi};
    ir_value added = graph_append(state->graph, 0, uniformity, head, &value, 1);
    add_step(state, added);
    return added;
}

static void add_jump(scheduler *state, step_kind kind, uint32_t target, jump made) {
    arena *memory = state->graph->memory;
    PUSH(memory, state->owner->steps,
         (step){kind, .block = target, .jump = arena_copy(memory, &made, sizeof made)});
}

static void add_assignment(scheduler *state, ir_value phi, ir_value value) {
    if (value && value != phi)
        add_copy(state, graph_node(state->graph, phi)->uniformity, phi, value);
}

static void enter_loop(scheduler *state, uint32_t loop) {
    FOR_EACH (phi, state->phis[loop]) {
        add_step(state, *phi);
        add_assignment(state, *phi, graph_node(state->graph, *phi)->operands[0]);
    }
}

static void repeat_loop(scheduler *state, uint32_t loop) {
    ir_graph *graph = state->graph;
    // All read their next values before any is written.
    FOR_EACH (phi, state->phis[loop]) {
        ir_value next = graph_node(graph, *phi)->operands[1];
        ir_head head = graph_node(graph, next)->head;
        if (next != *phi && head.kind == IR_LOOP_PHI && head.loop == loop) {
            ir_value saved = add_copy(state, UNIFORM_IN_BATCH, 0, next);
            graph_node(graph, *phi)->operands[1] = saved;
        }
    }
    FOR_EACH (phi, state->phis[loop])
        add_assignment(state, *phi, graph_node(graph, *phi)->operands[1]);
    ir_region region = graph->regions.items[loop];
    add_jump(state, STEP_REPEAT, region.first_block, (jump){loop, {region.mask}, 1});
}

// A scalar test becomes a comparison that the skip makes itself: by default, test > 0.
static void add_skip(scheduler *state, uint32_t region) {
    ir_graph *graph = state->graph;
    const ir_region *skipped = &graph->regions.items[region];
    ir_value test = skipped->test;
    bool scalar = !is_vector(graph, test);
    bool negated = scalar && graph_is_op(graph, test, OP_not);
    if (negated)
        test = graph_node(graph, test)->operands[0];
    jump skip = {
        region, {test, 0, state->charged_lanes[region]}, scalar ? 3 : 1, .is_reversed = negated};
    bool or_equal = graph_is_op(graph, test, OP_sle) || graph_is_op(graph, test, OP_ule);
    bool is_signed = graph_is_op(graph, test, OP_sle) || graph_is_op(graph, test, OP_slt);
    if (scalar && (or_equal || is_signed || graph_is_op(graph, test, OP_ult))) {
        skip.is_signed = is_signed;
        skip.is_reversed ^= or_equal;
        skip.operands[0] = graph_node(graph, test)->operands[!or_equal];
        skip.operands[1] = graph_node(graph, test)->operands[or_equal];
    }
    add_jump(state, STEP_SKIP, skipped->last_block + 1, skip);
}

// What happens between the run that ends with `block` and the next.
static void end_run(scheduler *state, uint32_t block) {
    const ir_graph *graph = state->graph;
    uint32_t loop = graph_region_of(graph, block)->loop;
    if (block == PROLOGUE_BLOCK || block == graph->blocks.count - 1) {
        PUSH(graph->memory, state->owner->steps, (step){STEP_RETURN});
        return;
    }
    if (loop && graph->regions.items[loop].repeat_block == block)
        repeat_loop(state, loop);
    const ir_region *next = graph_region_of(graph, block + 1);
    if (next->first_block != block + 1)
        return;
    if (next->test)
        add_skip(state, graph->blocks.items[block + 1]);
    else
        enter_loop(state, graph->blocks.items[block + 1]);
}

void assembler_schedule(assembler *owner) {
    ir_graph *graph = owner->graph;
    arena *memory = graph->memory;
    scheduler state = {owner,
                       graph,
                       NEW_ARRAY(memory, value_list, graph->blocks.count),
                       NEW_ARRAY(memory, value_list, graph->regions.count),
                       NEW_ARRAY(memory, ir_value, graph->regions.count),
                       NEW_ARRAY(memory, uint32_t, graph->nodes.count),
                       NEW_ARRAY(memory, uint8_t, graph->nodes.count),
                       NEW_ARRAY(memory, bool, graph->nodes.count)};
    survey(&state);
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        if (owner->run_of[block] == block) {
            PUSH(memory, owner->steps, (step){STEP_LABEL, .block = block});
            add_run(&state, block);
        }
        if (block + 1 == graph->blocks.count || owner->run_of[block + 1] == block + 1)
            end_run(&state, block);
    }
}
