// Loops. Each is converted on a guess, and rolled back if the guess was wrong: first that it can be
// unrolled, then that all lanes leave together and that what enters as a scalar stays one.
#include "interp/ir/convert.h"

enum {
    MAX_UNROLLED_TURNS = 256,
    // In nodes. Long code is slow to dispatch, so the larger budget is for loops that must be
    // unrolled to keep an array in registers.
    UNROLL_BUDGET = 400,
    UNROLL_BUDGET_FOR_ARRAYS = 3000,
    MAX_GRAPH_TO_UNROLL = 200000,
    CAREFUL_GUESSES = 6, // before giving up on scalars
};

typedef struct checkpoint {
    graph_mark graph;
    size_t departures;
    const ir_value *values;
} checkpoint;

static void roll_back(converter *state, ir_label loop, checkpoint start) {
    graph_roll_back(state->graph, start.graph);
    state->departures.count = start.departures;
    variables_restore(state, loop, start.values);
}

static bool convert_body(converter *state, ir_label loop) {
    return convert_range(state, loop + 1, state->code->instructions.items[loop].head.id);
}

static bool try_unrolling(converter *state, ir_label loop, const construct *about) {
    ir_graph *graph = state->graph;
    bool allowed = state->options->may_unroll && graph->nodes.count < MAX_GRAPH_TO_UNROLL &&
                   state->code->instructions.items[loop].head.variant != UNROLL_NEVER;
    uint32_t limit =
        graph->batch_work + (about->indexes_variables ? UNROLL_BUDGET_FOR_ARRAYS : UNROLL_BUDGET);
    for (int turn = 0; allowed && turn < MAX_UNROLLED_TURNS; turn++) {
        uint32_t decided = state->decided_branches;
        if (!convert_body(state, loop))
            return true;
        allowed = state->decided_branches != decided && graph->batch_work <= limit;
    }
    return false;
}

static ir_value carried(converter *state, uint32_t region, ir_level level, ir_value first) {
    ir_graph *graph = state->graph;
    return graph_append(graph, graph->regions.items[region].first_block, level,
                        (ir_head){IR_CARRIED, .id = region}, (ir_value[]){first, 0}, 2);
}

// Gives each carried word its next value, and returns whether every guess has held.
static bool close_cycles(converter *state, construct *about, uint32_t region,
                         const ir_value *entering) {
    ir_graph *graph = state->graph;
    uint32_t last = graph_current_region(graph);
    ir_value staying = joins_lanes_in(state, last, region);
    bool held = about->diverges || graph_node(graph, staying)->level < LEVEL_LANE;
    if (about->diverges)
        graph_node(graph, graph->regions.items[region].mask)->operands[1] =
            graph->regions.items[last].mask;
    about->diverges |= !held;

    for (size_t i = 0; i < about->assigned.count; i++) {
        ir_node *word = graph_node(graph, entering[i]);
        word->operands[1] = state->words[about->assigned.items[i]];
        if (graph_node(graph, word->operands[1])->level > word->level) {
            about->varying[i] = true;
            held = false;
        }
    }
    graph->regions.items[region].repeat_block = graph->blocks.count - 1;
    return held;
}

// The departures for one target, as one. Its condition tells it from those for other targets.
static departure merge_group(converter *state, const departure *group, size_t count,
                             uint32_t region, bool only_group) {
    return (departure){group->target, state->graph->regions.items[region].parent,
                       only_group ? 0 : joins_lanes_of(state, group, count, region),
                       joins_merge(state, group, count)};
}

// A lane that has left goes on computing garbage, so what it left with is put aside in each turn.
// Lanes that stay write garbage there, until the turn in which they leave.
static ir_value put_aside(converter *state, uint32_t region, ir_value value) {
    ir_graph *graph = state->graph;
    ir_region loop = graph->regions.items[region];
    if (graph_node(graph, value)->block < loop.first_block)
        return 0;
    ir_value aside = carried(state, region, LEVEL_LANE, 0);
    ir_value next = simplify_select(graph, loop.mask, value, aside);
    graph_node(graph, aside)->operands[1] = next;
    return aside;
}

static ir_value take_back(converter *state, uint32_t region, ir_value value, ir_value aside) {
    ir_value last_turn = state->graph->regions.items[region].mask;
    return aside ? simplify_select(state->graph, last_turn, value, aside) : value;
}

// Replaces the departures from a loop that diverges with one for each target, valid for all turns.
static void gather_departures(converter *state, uint32_t region, size_t first) {
    arena *memory = state->graph->memory;
    typedef struct group {
        const departure *members;
        size_t count, words;
        departure aside;
    } group;
    ARRAY(group) groups = {0};
    while (state->departures.count > first) {
        ir_label target = LAST(state->departures).target;
        size_t count = joins_collect(state, first, target);
        const departure *members = state->departures.items + (state->departures.count -= count);
        PUSH(memory, groups,
             (group){arena_copy(memory, members, count * sizeof *members), count,
                     variables_scan(state, target)->assigned.count});
    }

    FOR_EACH (each, groups) {
        departure turn = merge_group(state, each->members, each->count, region, groups.count == 1);
        each->aside.condition = put_aside(state, region, turn.condition);
        each->aside.values = NEW_ARRAY(memory, ir_value, each->words);
        for (size_t i = 0; i < each->words; i++)
            each->aside.values[i] = put_aside(state, region, turn.values[i]);
    }
    graph_close_down_to(state->graph, state->graph->regions.items[region].parent);
    FOR_EACH (each, groups) {
        departure all = merge_group(state, each->members, each->count, region, groups.count == 1);
        all.condition = take_back(state, region, all.condition, each->aside.condition);
        for (size_t i = 0; i < each->words; i++)
            all.values[i] = take_back(state, region, all.values[i], each->aside.values[i]);
        PUSH(memory, state->departures, all);
    }
}

static bool try_rolling(converter *state, ir_label loop, construct *about, bool careful) {
    ir_graph *graph = state->graph;
    size_t first_departure = state->departures.count;
    graph->location = state->code->instructions.items[loop].location;
    uint32_t region = graph_open_loop(graph);
    if (about->diverges) {
        ir_value mask = carried(state, region, LEVEL_LANE, graph->regions.items[region].mask);
        graph->regions.items[region].mask = mask;
    }
    for (size_t i = 0; i < about->assigned.count; i++) {
        ir_value *word = &state->words[about->assigned.items[i]];
        *word =
            carried(state, region, careful && !about->varying[i] ? LEVEL_BATCH : LEVEL_LANE, *word);
    }
    const ir_value *entering = variables_save(state, loop);

    if (convert_body(state, loop)) {
        if (!close_cycles(state, about, region, entering))
            return false;
        if (about->diverges)
            gather_departures(state, region, first_departure);
    }
    graph_close_down_to(graph, graph->regions.items[region].parent);
    return true;
}

void loops_convert(converter *state, ir_label loop) {
    construct *about = variables_scan(state, loop);
    checkpoint start = {graph_checkpoint(state->graph), state->departures.count,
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
