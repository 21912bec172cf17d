// From the optimised graph to bytecode, in steps that each have a file.
#pragma once

#include "interp/exec/machine.h"
#include "interp/ir/optimise.h"

typedef enum step_kind {
    STEP_NODE,
    STEP_LABEL,
    STEP_SKIP,   // jumps over a region that no lane enters
    STEP_REPEAT, // jumps back to the start of a loop
    STEP_RETURN,
} step_kind;

typedef struct jump {
    uint32_t region; // that it skips or repeats
    // A mask; or for a skip, scalars a and b and the lanes that are charged for the region. Then it
    // jumps unless a > b, or the reverse.
    ir_value operands[3];
    uint32_t operand_count;
    bool is_signed, is_reversed;
    bool from_accumulator; // the mask of a skip
} jump;

// The third form of the IR: the graph's nodes in the order that they run, among labels and jumps.
typedef struct step {
    step_kind kind;
    union {
        ir_value node;  // its kind is IR_NONE once it has been dropped
        uint32_t block; // that a label begins, or a jump goes to
    };
    union {
        const op_form *form; // of a vector operation
        jump *jump;
    };
} step;

typedef struct assembler {
    ir_graph *graph;
    isa set;
    bool may_go_native;
    // For each block, the first of its run: of the blocks that no jump enters or leaves between.
    uint32_t *run_of;
    ARRAY(step) steps;
    bool *stored;           // for each node: whether it needs a register
    uint32_t *offsets;      // and which
    uint32_t *needed_until; // and the position of the last step that may read it there
    uint32_t register_bytes;
} assembler;

typedef struct encoded {
    handler_address handler;
    uint32_t size, start; // in cells
    uint32_t target;      // of a jump, the block; nothing jumps to block 0
    uint32_t step;        // its position among the steps; 0 for a move or a change of mode
    bool is_target;
    cell cells[REPEAT_CELLS];
} encoded;

// Fuses operations, and widens the scalars that no handler takes as they are.
void assembler_fuse(assembler *state);
// Puts the nodes in order, with labels, jumps and the copies into loop phis.
void assembler_schedule(assembler *owner);
// Lets the selects that follow a branch work in place, inside it.
void assembler_merge(assembler *owner);
// Decides what is read from the accumulator, and gives the other values registers.
void assembler_allocate(assembler *owner);
// For each step, the float mode that it runs in.
const float_mode *assembler_choose_modes(const assembler *owner);
// Writes the code, constants and ports into the program, in its own arena.
void assembler_encode(assembler *owner, program *shader);
// Returns NULL if nothing in the code could be a native run.
native_code *assembler_find_runs(const assembler *owner, program *shader, const encoded *code,
                                 size_t count);

// The form that takes most operands from the accumulator, which holds `held` (0 for nothing); NULL
// if none fits. It may swap operands that commute.
const op_form *assembler_find_form(const assembler *state, ir_op op, ir_value *operands,
                                   ir_value held);

// An operation with a `phi` writes its result to the register of that value: a loop phi, or what a
// select merges into.
static inline ir_value register_owner(const ir_graph *graph, ir_value value) {
    while (graph_node(graph, value)->head.kind == IR_OP && graph_node(graph, value)->head.phi)
        value = graph_node(graph, value)->head.phi;
    return value;
}

static inline bool is_vector(const ir_graph *graph, ir_value value) {
    return graph_node(graph, value)->uniformity == NON_UNIFORM;
}

static inline bool is_scalar_load(const ir_node *node) {
    return node->head.kind == IR_LOAD && node->uniformity < NON_UNIFORM && node->head.bytes == 4 &&
           !node->operands[ADDRESS_ELEMENT] && node->head.binding <= UINT16_MAX;
}

// The value that the step makes, or 0.
static inline ir_value step_value(const step *self) {
    return self->kind == STEP_NODE ? self->node : 0;
}

static inline bool step_is_jump(const step *self) {
    return self->kind == STEP_SKIP || self->kind == STEP_REPEAT;
}

typedef struct operand_list {
    const ir_value *items;
    size_t count;
} operand_list;

// A loop phi's step only reserves its register: copies read its operands.
static inline operand_list step_reads(const ir_graph *graph, const step *self) {
    if (step_is_jump(self))
        return (operand_list){self->jump->operands, self->jump->operand_count};
    const ir_node *node = graph_node(graph, step_value(self));
    return (operand_list){node->operands, node->head.kind == IR_LOOP_PHI ? 0 : node->operand_count};
}

static inline bool step_reads_accumulator(const step *self, size_t operand) {
    if (step_is_jump(self))
        return self->jump->from_accumulator;
    return self->form && self->form->places[operand] == PLACE_A;
}

// What the accumulator holds after a step that found `held` there; 0 for nothing.
static inline ir_value accumulator_after(const ir_graph *graph, const step *self, ir_value held) {
    if (self->kind != STEP_NODE)
        return 0;
    const ir_node *node = graph_node(graph, self->node);
    ir_kind kind = node->head.kind;
    bool keeps = kind == IR_NONE || kind == IR_LOOP_PHI || kind == IR_OUTPUT || kind == IR_OP ||
                 is_scalar_load(node);
    return self->form ? self->node : keeps ? held : 0;
}
