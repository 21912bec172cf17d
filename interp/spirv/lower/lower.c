// Lowers an entry point, and hands each instruction to its family.
#include "interp/spirv/lower.h"
#include "interp/spirv/loader.h"
#include "interp/spirv/lower/copies.h"
#include "interp/spirv/lower/rays.h"
#include "interp/spirv/lower/stage.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

void lower_locate(lowering *state, source_location place) {
    state->place = place;
    ir_locate(state->ir, place.file, place.line, place.column);
}

static void debug_line(lowering *state) {
    enum { SOURCE_AT = 5, LINE_AT = 6, COLUMN_AT = 8, FILE_AT = 5 };
    const spirv_reader *reader = &state->reader;
    spirv_reader source = *reader;
    source.at = spirv_definition(reader, SOURCE_AT)->instruction;
    lower_locate(state, (source_location){spirv_expect(&source, FILE_AT, DEFINED_STRING)->text,
                                          (uint32_t)spirv_integer_operand(reader, LINE_AT),
                                          (uint32_t)spirv_integer_operand(reader, COLUMN_AT)});
}

void lower_source_line(lowering *state) {
    const spirv_reader *reader = &state->reader;
    if (current_opcode(state) == SpvOpLine)
        lower_locate(state, (source_location){spirv_expect(reader, 1, DEFINED_STRING)->text,
                                              operand(reader, 2), operand(reader, 3)});
    else if (current_opcode(state) == SpvOpExtInst &&
             spirv_expect(reader, 3, DEFINED_INSTRUCTION_SET)->set == INSTRUCTIONS_DEBUG_INFO &&
             operand(reader, 4) == NonSemanticShaderDebugInfo100DebugLine)
        debug_line(state);
}

static void extended_instruction(lowering *state) {
    if (spirv_expect(&state->reader, 3, DEFINED_INSTRUCTION_SET)->set == INSTRUCTIONS_GLSL)
        lower_glsl(state, operand(&state->reader, 4));
    else
        lower_source_line(state);
}

// Those that neither touch memory nor depend on where they stand.
static bool lower_pure(lowering *state) {
    return lower_composite(state) || lower_arithmetic(state) || lower_conversion(state) ||
           lower_matrix(state) || lower_address_conversion(state);
}

static void lower_by_family(lowering *state) {
    spirv_reader *reader = &state->reader;
    spirv_spend(reader, 1);
    lower_choose_rounding(state);
    switch (current_opcode(state)) {
    case SpvOpNop:
    case SpvOpAssumeTrueKHR:
    case SpvOpNoLine: // the line before is a better guide than none
    case SpvOpUndef: return;
    case SpvOpLine: lower_source_line(state); return;
    case SpvOpPhi:
        lower_define_from(state, state->ids[spirv_definition(reader, 2)->index].phi);
        return;
    case SpvOpFunctionCall: lower_call(state); return;
    case SpvOpExtInst:
    case SPIRV_OP_EXT_INST_WITH_FORWARD_REFS: extended_instruction(state); return;
    default: break;
    }
    if (!lower_memory(state) && !lower_pure(state) && !lower_image(state) && !lower_atomic(state) &&
        !lower_fragment(state) && !lower_subgroup(state) && !lower_geometry(state) &&
        !lower_mesh(state) && !lower_ray_query(state))
        spirv_invalid(reader, "no declared capability allows this instruction in a block");
}

void lower_instruction(lowering *state) {
    ir_value first_made = state->debug ? state->hooks->before(state) : 0;
    lower_by_family(state);
    if (state->debug)
        state->hooks->after(state, first_made);
}

// Each is rewritten as the ordinary instruction that it stands for.
static void lower_late_constants(lowering *state) {
    spirv_reader *reader = &state->reader;
    FOR_EACH (late, reader->module->late_constants) {
        spirv_instruction original = reader->blamed = (*late)->instruction;
        bool is_operation = opcode_of(original) == SpvOpSpecConstantOp;
        uint32_t length = length_of(original) - is_operation;
        uint32_t *words =
            arena_copy(reader->memory, original + is_operation, length * sizeof *words);
        uint32_t opcode = is_operation ? original[3] & SpvOpCodeMask : SpvOpCompositeConstruct;
        words[0] = length << SpvWordCountShift | opcode;
        words[1] = original[1];
        words[2] = original[2];
        reader->at = words;
        lower_choose_rounding(state);
        if (!lower_pure(state))
            spirv_invalid(reader, "a shader cannot specialize this operation");
    }
    reader->blamed = NULL;
}

static void lower_entry_point(lowering *state, const program_desc *desc) {
    const spirv_module *module = state->reader.module;
    shader_facts *facts = state->facts;
    state->ids = NEW_ARRAY(state->reader.memory, id_state, module->definition_count);
    state->visit = lower_new_visit(state->reader.memory, NULL);
    ir_name(state->ir, module->label);
    *facts = (shader_facts){.wave_size = desc->wave_size};
    memcpy(facts->workgroup_size, module->reflection.entry_points[desc->entry].workgroup_size,
           sizeof facts->workgroup_size);
    lower_execution_modes(state);
    bool is_fragment = state->entry->stage == SHALE_STAGE_FRAGMENT;
    if (is_fragment)
        lower_begin_fragment(state);
    lower_late_constants(state);
    lower_globals(state);
    lower_begin_stage(state);
    state->hooks->begin(state, desc);

    state->reader.at = state->entry->instruction;
    state->invocation = ir_block(state->ir);
    lower_entry_function(state, spirv_definition(&state->reader, 2));
    ir_end(state->ir);

    if (state->debug)
        state->hooks->end(state);
    lower_decide_order(state);
    lower_end_stage(state);
    if (is_fragment)
        lower_end_fragment(state);
}

void spirv_lower(const program_desc *desc, const debug_hooks *hooks, arena *memory,
                 ir_builder *builder, shader_facts *facts) {
    const spirv_module *module = desc->module;
    if (desc->specialization_count)
        module =
            spirv_specialize(module, desc->specializations, desc->specialization_count, memory);
    copy_survey survey = {0};
    const lowering fresh = {{module, memory},  &module->entries.items[desc->entry],
                            builder,           facts,
                            .survey = &survey, .hooks = hooks};
    lowering state = fresh;
    lower_entry_point(&state, desc);
    if (!survey.has_loads)
        return;
    lower_choose_aliases(&state);
    ir_builder_clear(builder);
    state = fresh;
    lower_entry_point(&state, desc);
}
