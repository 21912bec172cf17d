// Native runs. Once a shader is hot, each straight run of its vector operations becomes one
// generated handler, in a copy of the bytecode. All else stays interpreted.
#pragma once

#include "interp/exec/machine.h"
#include "interp/ir/graph.h"

bool has_native_encoding(const ir_graph *graph, const ir_node *node);

// What an instruction's cells do not tell.
typedef struct run_step {
    uint32_t start; // in cells
    uint8_t kind;
    uint8_t op;
    uint8_t places; // two bits for each operand
    bool varies;
    uint8_t result_count;
    // A bit for each result that is read after the run. Only those are stored.
    uint8_t outlives;
    // Of a load from shared memory: see strides.h.
    uint8_t stride;
    uint32_t last_offset;
} run_step;

static inline operand_place run_step_place(const run_step *noted, uint32_t operand) {
    return noted->places >> 2 * operand & 3;
}

typedef struct straight_run {
    const run_step *steps;
    uint32_t step_count;
    uint32_t before, end; // the starts of the instructions around it
    bool reads_accumulator, fills_accumulator, ends_loop_body;
    // If it ends a loop's body, and a short run starts the loop, one handler can do both.
    const struct straight_run *next_iteration;
} straight_run;

struct native_code {
    const straight_run *runs;
    const uint32_t *jumps; // the start of each
    uint32_t run_count, jump_count, cell_count;
    isa set;
    uint32_t long_loop_batches;           // what each call of native_warm_in_loop counts as
    _Atomic int64_t cold_batches;         // that are still to be interpreted
    _Atomic(const code_position *) entry; // NULL until then
    code_position generated_entry;
    void *mapping; // starts with the copy of the bytecode
    size_t mapping_size;
};

// Counts a batch, and generates the code if that makes the shader hot. Returns where to start.
code_position native_warm(const program *shader);
// Counts some thousands of iterations likewise. Returns the same `repeat` in the copy of the
// bytecode, if there now is one. A batch can move there, since at a jump all that it needs is in
// the machine's registers.
const cell *native_warm_in_loop(machine *vm, const cell *repeat);
void native_destroy(native_code *native);

static inline code_position native_entry(const program *shader) {
    if (!shader->native)
        return shader->entry;
    const code_position *entry = atomic_load_explicit(&shader->native->entry, memory_order_acquire);
    return entry ? *entry : native_warm(shader);
}

// Whether a batch that is at this instruction could yet move to generated code.
static inline bool native_awaits(const program *shader, const cell *at) {
    return shader->native && (uintptr_t)at - (uintptr_t)shader->prologue.cells <
                                 shader->native->cell_count * sizeof(cell);
}
