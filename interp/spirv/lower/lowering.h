// The state of lowering, and the values that it passes between instructions.
//
// Each other file in this folder handles a family of instructions. It reads the current one through
// `reader`, builds IR, and defines the result. Operands are checked as they are read.
#pragma once

#include "interp/hooks.h"
#include "interp/spirv/reader.h"

enum { QUAD_LANES = 4, WORD_BYTES = 4 };

// One pass through a block, as a node of the dominator tree.
typedef struct visit {
    const struct visit *dominator, *jump;
    uint32_t depth;
} visit;

typedef struct value {
    const spirv_type *type;
    const visit *defined_in;       // NULL if it may be used anywhere
    const ir_value *words;         // flattened; NULL for an image, sampler or opaque pointer
    const struct pointer *pointer; // also the descriptor of an image or a sampler
    const struct pointer *sampler; // of a sampled image
    struct whole_load *load;       // that gave a large value; see copies.h
} value;

// What is known of a definition. There is no recursion, so all calls of a function share its rows.
typedef struct id_state {
    value value;
    bool is_read;
    ir_variable phi;
    // For a block, during the call with that number.
    uint32_t call;
    const visit *dominator; // of the branches to it so far
    ir_label exit;          // set while a branch to it leaves an open construct
    bool lowered;           // for a function: it is being inlined
    uint32_t search;        // the last search for a fall-through that met it
} id_state;

typedef struct lowering {
    spirv_reader reader;
    const spirv_entry *entry;
    ir_builder *ir;
    shader_facts *facts;
    id_state *ids; // by the definitions' indices

    struct call_frame *frame;
    const spirv_block *block;
    const visit *visit;
    source_location place;
    uint32_t depth, loop_depth, call_count, search_count;
    ir_label invocation; // exit it to end the invocation

    bool preserves_floats, flushes_halves, flushes_floats, flushes_doubles, helpers_join_subgroups;
    uint32_t truncated_widths;                      // the sum of those that have RoundingModeRTZ
    bool truncates;                                 // the current instruction rounds toward zero
    ARRAY(const struct pointer *) variable_targets; // the buffers that a variable pointer may name
    ARRAY(bool) accessed_bindings;                  // other than by atomics
    bool accesses_addresses, accesses_buffers;      // likewise; only buffers that may change
    ARRAY(struct atomic_use) atomic_uses;
    bool rereads_resources, repeats_fences; // in a loop
    struct copy_survey *survey;
    struct stage_interface *interface;
    const debug_hooks *hooks;
    struct instrumenter *debug; // NULL unless probes are added

    ir_variable counts; // in a task or mesh shader: a word for each count_word

    // In a pixel shader.
    ir_variable helper, discarded;
    ir_value started_in_quad; // a bit for each lane that began
    ir_value covered_in_quad; // and for each that began as no helper
    bool is_interlocked;      // inside the critical section, where accesses do not race
    bool discards, demotes;   // in the code lowered so far
    // Operations that read other lanes: so far, and ahead of the outermost loop that is open.
    uint32_t crossings, crossings_before_loops;
    ARRAY(struct helper_exit) helper_exits;
} lowering;

static inline uint32_t current_opcode(const lowering *state) {
    return opcode_of(state->reader.at);
}

static inline const spirv_type *result_type(const lowering *state) {
    return spirv_type_operand(&state->reader, 1);
}

static inline ir_value constant(lowering *state, uint32_t bits) {
    return ir_constant(state->ir, bits);
}

static inline ir_value with_constant(lowering *state, ir_op op, ir_value a, uint32_t bits) {
    return ir_binary(state->ir, op, a, constant(state, bits));
}

static inline ir_value built_in_input(lowering *state, uint32_t built_in, uint32_t component) {
    return ir_input(state->ir, (port){PORT_BUILTIN, (uint8_t)component, .id = built_in});
}

static inline ir_value system_input(lowering *state, system_value which, uint32_t component) {
    return ir_input(state->ir, (port){PORT_SYSTEM, (uint8_t)component, .id = which});
}

// values.c
const value *lower_value(lowering *state, uint32_t at);
const value *lower_value_of_type(lowering *state, uint32_t at, const spirv_type *type);
// For an instruction that only hands the value on, and so does not need its words.
const value *lower_passed_value(lowering *state, uint32_t at, const spirv_type *type);
const ir_value *lower_words(lowering *state, uint32_t at, const spirv_type *type);
void lower_expect_type(const lowering *state, const spirv_type *found, const spirv_type *wanted);
ir_value *lower_new_words(lowering *state, const spirv_type *type);
// Both define the result of the current instruction.
void lower_define(lowering *state, value result);
void lower_define_words(lowering *state, const ir_value *words);
// Whole values, to and from variables.
void lower_assign(lowering *state, ir_variable variable, const spirv_type *type, uint32_t at);
void lower_define_from(lowering *state, ir_variable variable);

// dominance.c
const visit *lower_new_visit(arena *memory, const visit *dominator);
bool lower_dominates(const visit *earlier, const visit *later);
const visit *lower_common_dominator(const visit *a, const visit *b);

// lower.c
void lower_instruction(lowering *state); // any in a block but its merge and its terminator
void lower_locate(lowering *state, source_location place);
void lower_source_line(lowering *state); // does nothing unless the instruction gives a line

// modes.c
void lower_execution_modes(lowering *state);
void lower_choose_rounding(lowering *state); // by the width of the current instruction's result

// calls.c
void lower_entry_function(lowering *state, const definition *function);
void lower_call(lowering *state);

// The families. Each returns false if the current instruction is not one of its own.
bool lower_address_conversion(lowering *state);
bool lower_arithmetic(lowering *state);
bool lower_composite(lowering *state);
bool lower_conversion(lowering *state);
bool lower_fragment(lowering *state);
bool lower_geometry(lowering *state);
bool lower_image(lowering *state);
bool lower_matrix(lowering *state);
bool lower_memory(lowering *state);
bool lower_mesh(lowering *state);
bool lower_atomic(lowering *state);
bool lower_subgroup(lowering *state);

// GLSL.std.450, whose arguments begin at this operand.
enum { FIRST_GLSL_ARGUMENT = 5 };
void lower_glsl(lowering *state, uint32_t instruction);
bool lower_glsl_geometric(lowering *state, uint32_t instruction);
bool lower_glsl_packing(lowering *state, uint32_t instruction);
bool lower_glsl_interpolation(lowering *state, uint32_t instruction);

// fragment.c
void lower_begin_fragment(lowering *state);
void lower_end_fragment(lowering *state);
void lower_kill(lowering *state);
void lower_end_iteration(lowering *state); // of a loop: ends helper lanes that nothing needs
void lower_use_quads(lowering *state);
// What lies between these two writes memory that others see, so helper lanes skip it.
void lower_begin_effect(lowering *state);
void lower_end_effect(lowering *state);

// subgroups.c: a word of a built-in input that describes subgroups, or 0 for any other built-in.
ir_value lower_subgroup_built_in(lowering *state, uint32_t built_in, uint32_t word);
