// Chooses the processor's float mode for each step. Floats need their denormals flushed and doubles
// need theirs kept, but a change stalls the processor. So a mode lasts until a step needs another,
// through jumps and through all that cannot tell.
#include "interp/exec/assembler.h"

enum { EITHER_MODE = 1 }; // of the two that round to nearest

static float_mode mode_of_operation(ir_op op) {
    if (!op_is_wide(op))
        return op_infos[op].needs_flushing ? FLOAT_MODE_FLUSH : EITHER_MODE;
    // The wide operations that may run flushed do not care.
    float_mode mode = wide_float_mode(op_as_wide(op));
    return mode == FLOAT_MODE_FLUSH ? EITHER_MODE : mode;
}

static float_mode mode_needed(const ir_graph *graph, const step *self) {
    ir_head head = graph_node(graph, step_value(self))->head;
    switch (head.kind) {
    case IR_OP:
    case IR_WIDE:
    case IR_REDUCE: return mode_of_operation(head.op);
    case IR_NONE: return self->kind == STEP_RETURN ? FLOAT_MODE_FLUSH : EITHER_MODE;
    case IR_LOOP_PHI:
    case IR_OUTPUT:
    case IR_LOAD:
    case IR_STORE:
    case IR_PICK:
    case IR_LOCAL_LOAD:
    case IR_LOCAL_STORE: return EITHER_MODE;
    // Barriers and atomics are among the rest, so a batch never pauses in another mode.
    default: return FLOAT_MODE_FLUSH;
    }
}

static float_mode to_nearest(float_mode mode) {
    return mode == FLOAT_MODE_TOWARD_ZERO ? FLOAT_MODE_PRESERVE : mode;
}

// A loop starts in the mode that it first needs. Other labels take that of the first way there.
static float_mode *modes_of_labels(const assembler *owner) {
    const ir_graph *graph = owner->graph;
    float_mode *modes = NEW_ARRAY(graph->memory, float_mode, graph->blocks.count),
               next = FLOAT_MODE_FLUSH;
    bool *starts_loop = NEW_ARRAY(graph->memory, bool, graph->blocks.count);
    for (size_t at = owner->steps.count; at-- > 0;) {
        const step *now = &owner->steps.items[at];
        float_mode needed = mode_needed(graph, now);
        next = needed == EITHER_MODE ? next : to_nearest(needed);
        if (now->kind == STEP_REPEAT)
            starts_loop[now->block] = true;
        if (now->kind == STEP_LABEL)
            modes[now->block] = starts_loop[now->block] ? next : EITHER_MODE;
    }
    return modes;
}

const float_mode *assembler_choose_modes(const assembler *owner) {
    float_mode *modes = NEW_ARRAY(owner->graph->memory, float_mode, owner->steps.count);
    float_mode *of_labels = modes_of_labels(owner), current = FLOAT_MODE_FLUSH;
    for (size_t at = 0; at < owner->steps.count; at++) {
        const step *now = &owner->steps.items[at];
        float_mode *wanted = &modes[at];
        *wanted = mode_needed(owner->graph, now);
        // A label and all the jumps to it share one mode.
        if (now->kind == STEP_LABEL || step_is_jump(now))
            wanted = &of_labels[now->block];
        if (*wanted == EITHER_MODE)
            *wanted = to_nearest(current);
        current = modes[at] = *wanted;
    }
    return modes;
}
