// Loops. Each is converted on a guess, and rolled back if the guess was wrong: first that it can be
// unrolled, then that all lanes leave together and that what enters as a scalar stays one.
#include "interp/ir/convert.h"

enum {
    MAX_UNROLLED_ITERATIONS = 256,
    // In nodes. Long code is slow to dispatch, so the larger budget is for loops that must be
    // unrolled to keep an array in registers.
    UNROLL_BUDGET = 400,
    UNROLL_BUDGET_FOR_ARRAYS = 3000,
    GROWTH_BY_PROBES = 4, // of the first, so that checks leave the same loops unrolled
    MAX_GRAPH_TO_UNROLL = 200000,
    CAREFUL_GUESSES = 6, // before giving up on scalars
};

typedef struct checkpoint {
    graph_mark graph;
    size_t exit_edges;
    const ir_value *values;
} checkpoint;

static void roll_back(converter *state, ir_label loop, checkpoint start) {
    graph_roll_back(state->graph, start.graph);
    state->exit_edges.count = start.exit_edges;
    variables_restore(state, loop, start.values);
}

static bool convert_body(converter *state, ir_label loop) {
    return convert_range(state, loop + 1, state->code->instructions.items[loop].head.end);
}

static bool try_unrolling(converter *state, ir_label loop, const construct *about) {
    ir_graph *graph = state->graph;
    bool allowed = state->options->may_unroll && graph->nodes.count < MAX_GRAPH_TO_UNROLL &&
                   state->code->instructions.items[loop].head.unroll != UNROLL_NEVER;
    uint32_t budget = UNROLL_BUDGET * (state->code->probes.count ? GROWTH_BY_PROBES : 1);
    uint32_t limit =
        graph->batch_work + (about->indexes_variables ? UNROLL_BUDGET_FOR_ARRAYS : budget);
    for (int iteration = 0; allowed && iteration < MAX_UNROLLED_ITERATIONS; iteration++) {
        uint32_t decided = state->decided_branches;
        if (!convert_body(state, loop))
            return true;
        allowed = state->decided_branches != decided && graph->batch_work <= limit;
    }
    return false;
}

static ir_value add_loop_phi(converter *state, uint32_t region, ir_uniformity uniformity,
                             ir_value first) {
    ir_graph *graph = state->graph;
    return graph_append(graph, graph->regions.items[region].first_block, uniformity,
                        (ir_head){IR_LOOP_PHI, .loop = region}, (ir_value[]){first, 0}, 2);
}

static bool conditions_are_fixed(const ir_graph *graph, uint32_t inner, uint32_t loop) {
    const ir_region *regions = graph->regions.items;
    for (; inner != loop; inner = regions[inner].parent)
        if (graph_node(graph, regions[inner].condition)->block >= regions[loop].first_block)
            return false;
    return true;
}

// Gives each loop phi its next value, and returns whether every guess has held.
static bool close_cycles(converter *state, construct *about, uint32_t region,
                         const ir_value *entering) {
    ir_graph *graph = state->graph;
    uint32_t last = graph_current_region(graph);
    ir_value staying = joins_lanes_in(state, last, region);
    bool held = about->diverges || graph_node(graph, staying)->uniformity < NON_UNIFORM;
    if (about->diverges)
        graph_node(graph, graph->regions.items[region].mask)->operands[1] =
            graph->regions.items[last].mask;
    about->diverges |= !held;

    for (size_t i = 0; i < about->assigned.count; i++) {
        ir_node *word = graph_node(graph, entering[i]);
        word->operands[1] = state->words[about->assigned.items[i]];
        if (graph_node(graph, word->operands[1])->uniformity > word->uniformity) {
            about->varying[i] = true;
            held = false;
        }
    }
    graph->regions.items[region].repeat_block = graph->blocks.count - 1;
    graph->regions.items[region].never_ends = conditions_are_fixed(graph, last, region);
    return held;
}

// The exit edges from a loop for one target.
typedef struct exit_group {
    const exit_edge *members;
    size_t count, words;
    exit_edge earlier; // what the lanes that left in earlier iterations have put aside
} exit_group;

typedef struct diverging_loop {
    uint32_t region;
    const ir_value *entering;
    size_t entering_count;
    ir_value *preserved; // for each of those, what it keeps for lanes that have left; 0 for nothing
    map keepers; // from a value to 1 + the first of those that has it, before or after an iteration
    ARRAY(exit_group) groups;
} diverging_loop;

static void find_keepers(const ir_graph *graph, diverging_loop *loop) {
    for (size_t i = loop->entering_count; graph->optimising && i > 0; i--) {
        const ir_node *word = graph_node(graph, loop->entering[i - 1]);
        const ir_value held[] = {loop->entering[i - 1], word->operands[1]};
        for (size_t k = 0; word->uniformity == NON_UNIFORM && k < COUNT_OF(held); k++)
            map_insert(graph->memory, &loop->keepers, &held[k], sizeof held[k])->number = i;
    }
}

// A loop phi can keep its own old or next value for the lanes that leave, and so save a copy.
static ir_value preserve_in_place(ir_graph *graph, diverging_loop *loop, ir_value value) {
    const map_entry *keeper = map_find(&loop->keepers, &value, sizeof value);
    if (!keeper)
        return 0;
    size_t which = keeper->number - 1;
    ir_value word = loop->entering[which], next = graph_node(graph, word)->operands[1];
    if (loop->preserved[which])
        return loop->preserved[which] == value ? word : 0;
    uint32_t updated = value == word ? graph_current_region(graph) : loop->region;
    next = simplify_select(graph, graph->regions.items[updated].mask, next, word);
    graph_node(graph, word)->operands[1] = next;
    loop->preserved[which] = value;
    return word;
}

// A lane that has left goes on computing garbage, so what it left with is put aside in each
// iteration. Lanes that stay write garbage there, until the iteration in which they leave.
static ir_value save_live_out(converter *state, diverging_loop *loop, ir_value value) {
    ir_graph *graph = state->graph;
    ir_region region = graph->regions.items[loop->region];
    if (graph_node(graph, value)->block < region.first_block)
        return value;
    ir_value word = preserve_in_place(graph, loop, value);
    if (word)
        return word;
    ir_value aside = add_loop_phi(state, loop->region, NON_UNIFORM, 0);
    ir_value next = simplify_select(graph, region.mask, value, aside);
    graph_node(graph, aside)->operands[1] = next;
    return aside;
}

// What tells a group's lanes from those that left for other targets.
static ir_value group_condition(converter *state, const diverging_loop *loop,
                                const exit_group *group) {
    return loop->groups.count > 1
               ? joins_lanes_of(state, group->members, group->count, loop->region)
               : 0;
}

// At the end of an iteration. An exit under a scalar condition cannot have been taken in it.
static void save_group_live_outs(converter *state, diverging_loop *loop, exit_group *group) {
    arena *memory = state->graph->memory;
    ARRAY(exit_edge) taken = {0};
    region_path way = {loop->region};
    for (size_t i = 0; i < group->count; i++)
        if (!graph_equals(state->graph, joins_lanes_on_edge(state, &way, &group->members[i]), 0))
            PUSH(memory, taken, group->members[i]);
    group->earlier.condition = save_live_out(state, loop, group_condition(state, loop, group));
    group->earlier.values = NEW_ARRAY(memory, ir_value, group->words);
    const ir_value *values = taken.count ? joins_merge(state, taken.items, taken.count) : NULL;
    for (size_t i = 0; values && i < group->words; i++)
        group->earlier.values[i] = save_live_out(state, loop, values[i]);
}

// After the loop: one exit edge for the lanes of the last iteration and of all the earlier ones.
static exit_edge merge_group_live_outs(converter *state, const diverging_loop *loop,
                                       const exit_group *group) {
    ir_graph *graph = state->graph;
    ir_value last_iteration = graph->regions.items[loop->region].mask;
    exit_edge all = {group->members->target, graph_current_region(graph),
                     group_condition(state, loop, group),
                     joins_merge(state, group->members, group->count)};
    if (all.condition)
        all.condition =
            simplify_select(graph, last_iteration, all.condition, group->earlier.condition);
    for (size_t i = 0; i < group->words; i++)
        if (group->earlier.values[i])
            all.values[i] =
                simplify_select(graph, last_iteration, all.values[i], group->earlier.values[i]);
    return all;
}

// Ends a loop that diverges, and replaces its exit edges, from index `first` on.
static void gather_exit_edges(converter *state, diverging_loop loop, size_t first) {
    arena *memory = state->graph->memory;
    loop.preserved = NEW_ARRAY(memory, ir_value, loop.entering_count);
    find_keepers(state->graph, &loop);
    while (state->exit_edges.count > first) {
        ir_label target = LAST(state->exit_edges).target;
        size_t count = joins_collect(state, first, target);
        const exit_edge *members = state->exit_edges.items + (state->exit_edges.count -= count);
        PUSH(memory, loop.groups,
             (exit_group){arena_copy(memory, members, count * sizeof *members), count,
                          variables_scan(state, target)->assigned.count});
    }
    FOR_EACH (group, loop.groups)
        save_group_live_outs(state, &loop, group);
    graph_close_down_to(state->graph, state->graph->regions.items[loop.region].parent);
    FOR_EACH (group, loop.groups)
        PUSH(memory, state->exit_edges, merge_group_live_outs(state, &loop, group));
}

static bool try_rolling(converter *state, ir_label loop, construct *about, bool careful) {
    ir_graph *graph = state->graph;
    size_t first_exit_edge = state->exit_edges.count;
    graph->location = state->code->instructions.items[loop].location;
    uint32_t region = graph_open_loop(graph);
    if (about->diverges) {
        ir_value mask = add_loop_phi(state, region, NON_UNIFORM, graph->regions.items[region].mask);
        graph->regions.items[region].mask = mask;
    }
    for (size_t i = 0; i < about->assigned.count; i++) {
        ir_value *word = &state->words[about->assigned.items[i]];
        *word = add_loop_phi(state, region,
                             careful && !about->varying[i] ? UNIFORM_IN_BATCH : NON_UNIFORM, *word);
    }
    const ir_value *entering = variables_save(state, loop);

    if (convert_body(state, loop)) {
        if (!close_cycles(state, about, region, entering))
            return false;
        if (about->diverges)
            gather_exit_edges(state, (diverging_loop){region, entering, about->assigned.count},
                              first_exit_edge);
    }
    graph_close_down_to(graph, graph->regions.items[region].parent);
    return true;
}

void loops_convert(converter *state, ir_label loop) {
    construct *about = variables_scan(state, loop);
    checkpoint start = {graph_checkpoint(state->graph), state->exit_edges.count,
                        variables_save(state, loop)};
    if (!about->stays_rolled) {
        if (try_unrolling(state, loop, about))
            return;
        roll_back(state, loop, start);
        about->stays_rolled = true;
        about->varying = NEW_ARRAY(state->graph->memory, bool, about->assigned.count);
    }
    int guesses = state->options->optimising ? CAREFUL_GUESSES : 0;
    for (; !try_rolling(state, loop, about, guesses > 0); guesses--)
        roll_back(state, loop, start);
}

static bool *find_phis_read_after_loops(const ir_graph *graph) {
    bool *is_read = NEW_ARRAY(graph->memory, bool, graph->nodes.count);
    FOR_EACH (value, graph->order) {
        const ir_node *user = graph_node(graph, *value);
        for (uint32_t i = 0; i < user->operand_count; i++) {
            ir_head head = graph_node(graph, user->operands[i])->head;
            const ir_region *loop = &graph->regions.items[head.kind == IR_LOOP_PHI ? head.loop : 0];
            is_read[user->operands[i]] |=
                user->block < loop->first_block || user->block > loop->last_block;
        }
    }
    FOR_EACH (region, graph->regions)
        is_read[region->test] = true;
    return is_read;
}

void loops_forget_unread_values(ir_graph *graph) {
    const bool *is_read = find_phis_read_after_loops(graph);
    FOR_EACH (value, graph->order) {
        ir_node *phi = graph_node(graph, *value);
        if (phi->head.kind != IR_LOOP_PHI || is_read[*value] ||
            !graph_is_op(graph, phi->operands[1], OP_select))
            continue;
        const ir_value *select = graph_node(graph, phi->operands[1])->operands;
        ir_value staying = graph->regions.items[phi->head.loop].mask;
        const ir_node *mask = graph_node(graph, staying);
        bool is_own = mask->head.kind == IR_LOOP_PHI && mask->head.loop == phi->head.loop;
        if (is_own && *value != staying && select[2] == *value &&
            (select[0] == staying || select[0] == mask->operands[1]))
            phi->operands[1] = select[1];
    }
    graph_mark_live(graph);
}
