// Moves the select that follows a branch into it, to write over the value that the other lanes
// keep. A batch that skips the branch then skips the select too, and one that takes it need not
// store the branch's own value. That is sound because a skipped value is garbage, which no lane
// picks.
#include "interp/exec/positions.h"

enum { SEVERAL_PHIS = UINT32_MAX };

// The positions of a skip and of the label that it goes to. Both are 0 for none.
typedef struct skip_span {
    uint32_t start, end;
} skip_span;

// The reads of a loop phi are counted only within its loop.
typedef struct value_uses {
    uint32_t last, before_last;
    bool is_read_after_loop;
    ir_value copied_to; // a loop phi
} value_uses;

typedef struct merger {
    assembler *owner;
    ir_graph *graph;
    positions where;
    skip_span *skip_over; // for each step, the innermost
    value_uses *uses;
} merger;

static void find_skips(merger *state) {
    const assembler *owner = state->owner;
    const uint32_t *labels = find_labels(owner);
    skip_span open = {0};
    for (uint32_t at = 0; at < owner->steps.count; at++) {
        while (open.start && open.end <= at)
            open = state->skip_over[open.start];
        state->skip_over[at] = open;
        if (owner->steps.items[at].kind == STEP_SKIP)
            open = (skip_span){at, labels[owner->steps.items[at].block] - 1};
    }
}

static void note_use(merger *state, ir_value value, uint32_t at, ir_value into) {
    value_uses *uses = &state->uses[value];
    ir_head head = graph_node(state->graph, value)->head;
    if (into)
        uses->copied_to = uses->copied_to ? SEVERAL_PHIS : into;
    if (head.kind == IR_LOOP_PHI && at > state->where.loops[head.loop].end) {
        uses->is_read_after_loop = true;
    } else {
        uses->before_last = uses->last;
        uses->last = at;
    }
}

static void find_uses(merger *state) {
    for (uint32_t at = 0; at < state->owner->steps.count; at++) {
        const step *now = &state->owner->steps.items[at];
        ir_head head = graph_node(state->graph, step_value(now))->head;
        operand_list reads = step_reads(state->graph, now);
        for (size_t i = 0; i < reads.count; i++)
            note_use(state, reads.items[i], at, head.kind == IR_OP ? head.phi : 0);
    }
}

// Whether the value is made anew each time that the loop around the skip comes to it.
static bool is_renewed(const merger *state, ir_value value, skip_span skip) {
    const positions *where = &state->where;
    const ir_node *node = graph_node(state->graph, value);
    uint32_t loop = where->loop_at[skip.start], made_at = where->defined_at[value];
    if (node->head.kind != IR_LOOP_PHI)
        return made_at > where->prologue_end && made_at < skip.start &&
               where->loop_at[made_at] == loop;
    return node->head.loop == loop && node->operands[1] && node->operands[1] != value &&
           (!state->uses[value].is_read_after_loop || where->loops[loop].last_exit < skip.start);
}

// A loop phi's register is overwritten at the end of the loop, perhaps before the other phis are
// filled.
static bool would_be_lost(const merger *state, ir_value select, ir_value holder) {
    ir_head head = graph_node(state->graph, holder)->head;
    value_uses uses = state->uses[select];
    if (head.kind != IR_LOOP_PHI)
        return false;
    return uses.copied_to ? uses.copied_to != holder
                          : uses.last > state->where.loops[head.loop].end;
}

// Returns the position of the label that the select can go before, or 0. `fresh` is the operand
// that the branch would have made, and `kept` the other.
static uint32_t merge_at(const merger *state, uint32_t at, ir_value fresh, ir_value kept) {
    const ir_graph *graph = state->graph;
    const positions *where = &state->where;
    ir_value select = state->owner->steps.items[at].node;
    skip_span skip = state->skip_over[where->defined_at[fresh]];
    uint32_t loop = where->loop_at[at];
    bool follows_branch = skip.start && skip.end < at && register_owner(graph, fresh) == fresh &&
                          where->loop_at[skip.start] == loop && where->loop_at[skip.end] == loop &&
                          where->defined_at[graph_node(graph, select)->operands[0]] < skip.end;
    bool may_overwrite = is_vector(graph, kept) && state->uses[kept].last == at &&
                         state->uses[kept].before_last < skip.end &&
                         is_renewed(state, kept, skip) &&
                         !would_be_lost(state, select, register_owner(graph, kept));
    return follows_branch && may_overwrite ? skip.end : 0;
}

static uint32_t try_merge(merger *state, uint32_t at) {
    ir_value select = step_value(&state->owner->steps.items[at]);
    ir_node *node = graph_node(state->graph, select);
    for (int side = 1; side <= 2 && graph_is_op(state->graph, select, OP_select); side++) {
        ir_value kept = node->operands[3 - side];
        uint32_t label = merge_at(state, at, node->operands[side], kept);
        if (label) {
            node->head.phi = register_owner(state->graph, kept);
            state->where.defined_at[select] = label;
            return label;
        }
    }
    return 0;
}

void assembler_merge(assembler *owner) {
    ir_graph *graph = owner->graph;
    size_t count = owner->steps.count;
    merger state = {owner, graph, find_positions(owner), NEW_ARRAY(graph->memory, skip_span, count),
                    NEW_ARRAY(graph->memory, value_uses, graph->nodes.count)};
    find_skips(&state);
    find_uses(&state);
    // Each label has a list of the selects that go before it, last first.
    uint32_t *latest = NEW_ARRAY(graph->memory, uint32_t, count);
    uint32_t *earlier = NEW_ARRAY(graph->memory, uint32_t, count);
    const step *old = ARRAY_COPY(graph->memory, owner->steps);
    for (uint32_t at = 0; at < count; at++) {
        uint32_t label = try_merge(&state, at);
        if (label) {
            earlier[at] = latest[label];
            latest[label] = at;
        }
    }
    for (size_t at = count, to = count; at-- > 0;) {
        ir_value made = step_value(&old[at]);
        if (!made || state.where.defined_at[made] == at)
            owner->steps.items[--to] = old[at];
        for (uint32_t select = latest[at]; select; select = earlier[select])
            owner->steps.items[--to] = old[select];
    }
}
