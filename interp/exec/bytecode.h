// The bytecode, and the tables of the handlers that run it.
//
// An instruction is a few 8-byte cells. The first holds the handler of the instruction after it, so
// that each handler is given its successor's address before it needs it. Then come 16-bit slots:
// the registers of the operands and of the result, as offsets in units of SLOT_BYTES.
//
// A register is a `lanes`, or one word for a value that all lanes share. The result of the latest
// vector operation also stays in the accumulator, which is the processor's own registers, and is
// stored only if something other than the next operation needs it.
//
// A slot reaches only the first NEAR_BYTES of the registers. In the rare shader that has more,
// moves around an instruction take its far operands and results through the staging registers.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"
#include "interp/ir/op.h"

enum { SLOT_BYTES = 8, MAX_OP_OPERANDS = 4 };
enum {
    NEAR_BYTES = SLOT_BYTES << 16,
    STAGING_BYTES = MAX_OP_OPERANDS * sizeof(lanes), // also enough for MAX_LOAD_WORDS
    STAGING_AT = NEAR_BYTES - STAGING_BYTES,
};

// The true type depends on the instruction set: see kernels/handler.h.
typedef void (*handler_address)(void);

typedef union cell {
    handler_address handler;
    uint16_t slots[4];
    struct {
        uint32_t from, to;
    } move; // in bytes
    const void *pointer;
    uint64_t number;
} cell;

// The sizes of instructions, and what follows the first cell.
enum {
    SKIP_CELLS = 5,   // slots: what is tested; the target; its handler; the skip region's cost
    REPEAT_CELLS = 6, // slots: the mask; the target; its handler; an iteration's cost; a loop_site
    SCALAR_LOAD_CELLS = 4, // slots: the dynamic offset, the binding, the results; the fixed offset
    MOVE_CELLS = 2,        // a move
    CALL_CELLS = 2,        // a call
    MODE_CELLS = 2,        // a float_mode
    BARRIER_CELLS = 1,
    FINISH_CELLS = 1,
};
enum { JUMP_TARGET = 2, JUMP_HANDLER, JUMP_COST, REPEAT_SITE };
enum { SKIP_CHARGED_SLOT = 2 }; // after the two scalars that are compared
enum { LOAD_BINDING_SLOT = 1, LOAD_RESULT_SLOT, LOAD_OFFSET = 3, MAX_LOAD_WORDS = 4 };

static inline uint32_t op_cells(uint32_t operand_count) {
    return operand_count < MAX_OP_OPERANDS ? 2 : 3;
}

typedef struct code_position {
    const cell *cells;
    handler_address handler;
} code_position;

// Where an operand is: the accumulator, a vector register or a scalar one.
typedef enum operand_place { PLACE__, PLACE_A, PLACE_V, PLACE_S } operand_place;

typedef struct op_form {
    uint8_t places[MAX_OP_OPERANDS];
    handler_address handlers[2]; // without and with a store
} op_form;

typedef struct op_kernels {
    const op_form *forms;
    uint32_t form_count;
    handler_address scalar; // from scalars to a scalar, leaving the accumulator alone
} op_kernels;

typedef struct control_kernels {
    void (*run)(code_position start, char *registers);
    handler_address skip_by_mask[2];       // in a register, or in the accumulator
    handler_address skip_by_scalars[2][2]; // unsigned or signed; as it is or reversed
    handler_address scalar_load[MAX_LOAD_WORDS];
    handler_address move[2]; // of a scalar or of a vector
    handler_address repeat, call, set_mode, barrier, finish;
    uint32_t held_vectors; // of the accumulator, which travel as arguments
} control_kernels;

const op_kernels *op_kernels_for(isa set, ir_op op);
const control_kernels *control_kernels_for(isa set);
