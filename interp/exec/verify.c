// Checks the order of the steps, and then plays them to see that each read finds its value.
#include "interp/exec/verify.h"
#include "interp/exec/positions.h"

static bool needs_no_step(const ir_graph *graph, ir_value value) {
    ir_kind kind = graph_node(graph, value)->head.kind;
    return !value || kind == IR_CONSTANT || kind == IR_INPUT;
}

void verify_schedule(const ir_verifier *check, const assembler *owner) {
    const ir_graph *graph = owner->graph;
    const uint32_t *labels = find_labels(owner);
    bool *done = NEW_ARRAY(graph->memory, bool, graph->nodes.count);
    ir_value latest_ordered = 0;
    for (uint32_t at = 0; at < owner->steps.count; at++) {
        const step *now = &owner->steps.items[at];
        operand_list reads = step_reads(graph, now);
        for (size_t i = 0; i < reads.count; i++)
            verify_that(check, done[reads.items[i]] || needs_no_step(graph, reads.items[i]),
                        reads.items[i], "it is scheduled before it is read");
        if (step_is_jump(now))
            verify_that(check,
                        labels[now->block] && (labels[now->block] > at) == (now->kind == STEP_SKIP),
                        reads.items[0], "a skip goes on to a label, and a repeat back to one");
        if (now->kind != STEP_NODE)
            continue;
        ir_head head = graph_node(graph, now->node)->head;
        verify_that(check, !done[now->node], now->node, "it is scheduled once");
        verify_that(check, !head.ordered || now->node > latest_ordered, now->node,
                    "effects keep their order");
        latest_ordered = head.ordered ? now->node : latest_ordered;
        for (uint32_t i = 0; i <= ir_result_count(head); i++)
            done[now->node + i] = true;
    }
    FOR_EACH (value, graph->order)
        verify_that(check, done[*value] || needs_no_step(graph, *value), *value,
                    "every live node is scheduled");
}

typedef struct player {
    const ir_verifier *check;
    const assembler *owner;
    ir_value *holders; // for each slot, the value that was last written there
    ir_value accumulator;
} player;

static ir_value *holder_of(const player *state, ir_value value) {
    uint32_t offset = state->owner->offsets[value];
    verify_that(state->check, offset > 0 && offset < state->owner->register_bytes, value,
                "it has a register");
    return &state->holders[offset / SLOT_BYTES];
}

static void play_write(player *state, ir_value value) {
    if (state->owner->stored[value])
        *holder_of(state, value) = value;
}

static void play_read(const player *state, ir_value value) {
    ir_value held = value ? *holder_of(state, value) : 0;
    bool is_phi = graph_node(state->owner->graph, value)->head.kind == IR_LOOP_PHI;
    verify_that(state->check, value == (is_phi ? register_owner(state->owner->graph, held) : held),
                value, "its register keeps it until its last use");
}

static void play_step(player *state, const step *now) {
    const ir_graph *graph = state->owner->graph;
    operand_list reads = step_reads(graph, now);
    for (size_t i = 0; i < reads.count; i++) {
        if (step_reads_accumulator(now, i))
            verify_that(state->check, reads.items[i] == state->accumulator, reads.items[i],
                        "it is still in the accumulator when read from there");
        else
            play_read(state, reads.items[i]);
    }
    if (now->kind == STEP_NODE)
        for (uint32_t i = 0; i <= ir_result_count(graph_node(graph, now->node)->head); i++)
            play_write(state, now->node + i);
    state->accumulator = accumulator_after(graph, now, state->accumulator);
}

// Each loop is played twice, and then so is the entry, as for a second batch. No skip is taken.
void verify_registers(const ir_verifier *check, const assembler *owner) {
    const ir_graph *graph = owner->graph;
    const uint32_t *labels = find_labels(owner);
    bool *has_jumped = NEW_ARRAY(graph->memory, bool, owner->steps.count);
    player state = {check, owner,
                    NEW_ARRAY(graph->memory, ir_value, owner->register_bytes / SLOT_BYTES)};
    for (ir_value value = 1; value < graph->nodes.count; value++)
        if (needs_no_step(graph, value))
            play_write(&state, value);
    for (uint32_t at = 0; at < owner->steps.count; at++) {
        const step *now = &owner->steps.items[at];
        play_step(&state, now);
        if ((now->kind == STEP_REPEAT || now == &LAST(owner->steps)) && !has_jumped[at]) {
            has_jumped[at] = true;
            at = labels[now->kind == STEP_REPEAT ? now->block : ENTRY_BLOCK] - 1;
            state.accumulator = 0;
        }
    }
    FOR_EACH (value, graph->order)
        if (graph_node(graph, *value)->head.kind == IR_OUTPUT)
            play_read(&state, graph_node(graph, *value)->operands[0]);
}
