// The probes of a trace: lines, and the values that are assigned, passed, returned and tested.
#include "interp/debug/instrument/instrumenter.h"

// The rest of a larger array or struct is left out.
enum { MOST_LEAVES = 64 };

static draft start_step(lowering *state, shale_step_kind kind, const char *name) {
    draft next = draft_start(state, PROBE_STEP, "%s", name);
    next.made->step = kind;
    next.made->depth = state->debug->depth;
    return next;
}

static void trace_value(lowering *state, shale_step_kind kind, const pointer_name *name,
                        const spirv_type *type, const ir_value *words) {
    leaf_list leaves = name_leaves(state, type);
    leaves.count = MIN(leaves.count, MOST_LEAVES);
    ir_if(state->ir, state->debug->is_in_focus);
    FOR_EACH (part, leaves) {
        draft next = start_step(state, kind, name_joined(state, name->text, part->path));
        for (uint32_t i = 0; i < name->index_count; i++)
            draft_show_word(state, &next, SHALE_SCALAR_INT, name->indices[i]);
        draft_show(state, &next, part->type, words + part->first_word);
        draft_finish(state, &next, 0);
    }
    ir_end(state->ir);
}

static void trace_operand(lowering *state, shale_step_kind kind, const char *name, uint32_t at) {
    const value *given = lower_value(state, at);
    const pointer *place = given->pointer;
    if (given->words)
        trace_value(state, kind, &(pointer_name){name}, given->type, given->words);
    else if (place->space == SPACE_VARIABLE && !place->type->is_opaque)
        trace_value(state, kind, &(pointer_name){name}, place->type, lower_load(state, place));
}

void steps_interface(lowering *state, uint32_t storage) {
    definition_list variables = instrument_interface(state, storage);
    FOR_EACH (declared, variables) {
        const pointer *place = state->ids[(*declared)->index].value.pointer;
        state->reader.at = (*declared)->instruction;
        trace_value(state, storage == SpvStorageClassInput ? SHALE_STEP_INPUT : SHALE_STEP_OUTPUT,
                    name_of_pointer(state, *declared), place->type, lower_load(state, place));
    }
}

static void trace_arguments(lowering *state) {
    definition_list parameters = instrument_parameters(state);
    const char *callee = name_of_id(state, spirv_definition(&state->reader, 3));
    // A parameter without a name is about to be copied to a variable that has one.
    for (uint32_t i = 0; i < parameters.count; i++)
        if (spirv_annotations(state->reader.module, parameters.items[i]->id)->name[0] ||
            state->debug->traces_results)
            trace_operand(state, SHALE_STEP_ARGUMENT,
                          arena_format(state->reader.memory, "%s(%s)", callee,
                                       name_of_id(state, parameters.items[i])),
                          FIRST_ARGUMENT + i);
}

static void trace_emitted(lowering *state) {
    spirv_instruction current = state->reader.at;
    steps_interface(state, SpvStorageClassOutput);
    state->reader.at = current;
}

void steps_before(lowering *state) {
    uint32_t opcode = current_opcode(state);
    // Variables are declared at the top of a function, under the lines of their declarations.
    if (state->debug->line_is_new && opcode != SpvOpVariable) {
        draft next = start_step(state, SHALE_STEP_LINE, "");
        draft_finish(state, &next, state->debug->is_in_focus);
    }
    if (opcode == SpvOpFunctionCall)
        trace_arguments(state);
    else if (opcode == SpvOpEmitVertex || opcode == SpvOpEmitStreamVertex)
        trace_emitted(state);
    else if (opcode == SpvOpBranchConditional || opcode == SpvOpSwitch)
        trace_operand(state, SHALE_STEP_BRANCH, opcode == SpvOpSwitch ? "switch" : "condition", 1);
}

static void trace_store(lowering *state, uint32_t pointer_at, uint32_t value_at) {
    const pointer_name *name = name_of_pointer(state, spirv_definition(&state->reader, pointer_at));
    const value *stored = lower_value(state, value_at);
    if (stored->words && (!name->is_hidden || state->debug->traces_results))
        trace_value(state, SHALE_STEP_ASSIGN, name, stored->type, stored->words);
}

static void trace_texel(lowering *state) {
    pointer_name name = *name_of_pointer(state, spirv_definition(&state->reader, 1));
    numbers at = lower_read(state, 2, SIGNED);
    for (uint32_t i = 0; i < at.count && name.index_count < MOST_SHOWN_INDICES; i++) {
        name.indices[name.index_count++] = at.at[i].low;
        name.text = name_joined(state, name.text, i ? "," SHOWN : "[" SHOWN);
    }
    name.text = name_joined(state, name.text, "]");
    trace_value(state, SHALE_STEP_ASSIGN, &name, lower_value(state, 3)->type,
                lower_value(state, 3)->words);
}

// An optimising compiler leaves no variables, but may still name the values that they had.
static void trace_result(lowering *state) {
    const definition *result = spirv_definition(&state->reader, 2);
    const char *name = name_of_id(state, result);
    if (spirv_annotations(state->reader.module, result->id)->name[0])
        trace_operand(state, SHALE_STEP_ASSIGN, name, 2);
    else if (state->debug->traces_results)
        trace_operand(
            state, SHALE_STEP_RESULT,
            arena_format(state->reader.memory, "%s (%s)", name,
                         spirv_describe(&state->reader, SPIRV_OPCODES, current_opcode(state))),
            2);
}

// The vertices of a primitive are in memory, so they are shown as they are read.
static bool is_input_record(const pointer *source) {
    return source->storage == SpvStorageClassInput && source->layout == LAYOUT_RECORD;
}

void steps_after(lowering *state) {
    uint32_t opcode = current_opcode(state);
    if (opcode == SpvOpStore || (opcode == SpvOpVariable && has_operand(&state->reader, 4)))
        trace_store(state, opcode == SpvOpStore ? 1 : 2, opcode == SpvOpStore ? 2 : 4);
    else if (opcode == SpvOpImageWrite)
        trace_texel(state);
    else if (opcode == SpvOpFunctionCall && made_result(state))
        trace_operand(state, SHALE_STEP_RETURN,
                      name_of_id(state, spirv_definition(&state->reader, 3)), 2);
    else if (opcode == SpvOpLoad && made_result(state) && is_input_record(lower_pointer(state, 3)))
        trace_value(state, SHALE_STEP_INPUT,
                    name_of_pointer(state, spirv_definition(&state->reader, 3)),
                    made_result(state)->type, made_result(state)->words);
    else if (made_result(state))
        trace_result(state);
}
