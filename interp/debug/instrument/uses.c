// Where a bad value becomes a finding: an undefined one that decides a branch or an address, and
// an undefined one or a NaN that reaches a buffer, an image or an output.
#include "interp/debug/instrument/instrumenter.h"

typedef struct destination {
    probe_route route;
    ir_resource resource;
    uint32_t first_channel;
} destination;

static ir_value undefined_in(lowering *state, const spirv_type *component, const ir_value *words) {
    ir_value tag = shadow_of(state, SHADOW_UNDEFINED, words[0]);
    return component->words == 1
               ? tag
               : ir_binary(state->ir, OP_umax, tag, shadow_of(state, SHADOW_UNDEFINED, words[1]));
}

// An integer that is stored counts as a NaN only if it is known to hold one's bits.
static ir_value holds_nan(lowering *state, const spirv_type *component, const ir_value *words,
                          destination to) {
    if (to.route == ROUTE_NONE || (component->kind != TYPE_FLOAT && component->bits != 32))
        return 0;
    ir_value is_nan = shadow_is_nan(state, component, words);
    if (component->kind == TYPE_FLOAT)
        return is_nan;
    return ir_binary(state->ir, OP_and, is_nan,
                     with_constant(state, OP_ine, shadow_of(state, SHADOW_ORIGIN, *words), 0));
}

// A word of 0 stands for a component that goes nowhere.
static void check_use(lowering *state, const spirv_type *type, const ir_value *words,
                      destination to, const char *fate) {
    const spirv_type *component = type->scalar;
    draft next = draft_start(state, PROBE_USE, "%s", fate);
    next.made->route = to.route;
    next.made->binding = to.resource.binding;
    next.made->offset = to.first_channel;
    draft_add(state, &next, to.resource.element);
    ir_value is_bad = constant(state, 0);
    for (uint32_t c = 0; c < component_count(type); c++, words += component->words) {
        ir_value tag = *words ? undefined_in(state, component, words) : 0;
        ir_value is_nan = *words ? holds_nan(state, component, words, to) : 0;
        draft_add(state, &next, tag);
        draft_add(state, &next, is_nan);
        draft_add(state, &next, is_nan ? shadow_of(state, SHADOW_ORIGIN, *words) : 0);
        if (tag)
            is_bad = ir_binary(state->ir, OP_or, is_bad, with_constant(state, OP_ine, tag, 0));
        if (is_nan)
            is_bad = ir_binary(state->ir, OP_or, is_bad, is_nan);
    }
    draft_finish(state, &next, is_bad);
    if (to.route == ROUTE_TARGET || to.route == ROUTE_IMAGE)
        instrument_packing(state, type, words - type->words, to.route, to.resource, fate);
}

void instrument_decision(lowering *state, uint32_t at, const char *fate) {
    const value *decider = lower_value(state, at);
    if (is_scalar_or_vector(decider->type))
        check_use(state, decider->type, decider->words, (destination){ROUTE_NONE}, fate);
}

static const char *reaches(lowering *state, const char *what, uint32_t at) {
    return arena_format(
        state->reader.memory, "%s %s", what,
        name_in_quotes(state, name_of_pointer(state, spirv_definition(&state->reader, at))));
}

static void check_written(lowering *state, uint32_t at, destination to, const char *fate) {
    const value *written = lower_value(state, at);
    leaf_list leaves = name_leaves(state, written->type);
    FOR_EACH (part, leaves)
        check_use(state, part->type, written->words + part->first_word, to, fate);
}

// Outputs

bool instrument_goes_somewhere(const lowering *state, const stage_word *output) {
    const program_desc *desc = state->debug->desc;
    if (output->port.kind == PORT_BUILTIN && !output->written &&
        output->port.id != SpvBuiltInPosition)
        return false;
    return !desc->output_is_wanted || desc->output_is_wanted(desc->context, output->port);
}

void instrument_outputs(lowering *state) {
    if (state->entry->stage == SHALE_STAGE_MESH)
        instrument_mesh_outputs(state);
    definition_list outputs = instrument_interface(state, SpvStorageClassOutput);
    spirv_instruction current = state->reader.at;
    FOR_EACH (declared, outputs) {
        const pointer *place = state->ids[(*declared)->index].value.pointer;
        const pointer_name *name = name_of_pointer(state, *declared);
        state->reader.at = (*declared)->instruction;
        if (name->unwritten && !name->unwritten->is_placed)
            name->unwritten->place = draft_place(state);
        ir_value *words = arena_copy(state->reader.memory, lower_load(state, place),
                                     place->type->words * sizeof *words);
        const stage_word *ports = place->stage_variable->words.items;
        for (uint32_t i = 0; i < place->type->words; i++)
            words[i] = instrument_goes_somewhere(state, &ports[i]) ? words[i] : 0;
        leaf_list leaves = name_leaves(state, place->type);
        FOR_EACH (part, leaves) {
            port first = ports[part->first_word].port;
            bool is_color =
                state->entry->stage == SHALE_STAGE_FRAGMENT && first.kind == PORT_LOCATION;
            check_use(state, part->type, words + part->first_word,
                      is_color ? (destination){ROUTE_TARGET, {first.id}, first.component}
                               : (destination){ROUTE_VARYING},
                      arena_format(state->reader.memory, "reaches the output '%s'",
                                   name_joined(state, name->text, part->path)));
            if (is_color)
                instrument_written_target(state, first, part->type, words + part->first_word);
        }
    }
    state->reader.at = current;
}

void instrument_uses_before(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpBranchConditional:
    case SpvOpSwitch: instrument_decision(state, 1, "decides this branch"); break;
    case SpvOpControlBarrier: instrument_barrier(state, PROBE_ARRIVE); break;
    case SpvOpEmitVertex: instrument_outputs(state); break;
    case SpvOpEmitMeshTasksEXT:
    case SpvOpSetMeshOutputsEXT: instrument_mesh_counts(state); break;
    case SpvOpUnreachable: {
        draft next = draft_start(state, PROBE_FAULT, "OpUnreachable is reached");
        draft_finish_fault(state, &next, SHALE_CHECK_UNREACHABLE, 0);
        break;
    }
    default: break;
    }
}

// Workgroup memory keeps the tags of what is stored there, so that is no use.
static void check_store(lowering *state, uint32_t pointer_at, uint32_t value_at) {
    const pointer *target = lower_pointer(state, pointer_at);
    if (target->space == SPACE_VARIABLE || target->storage == SpvStorageClassWorkgroup)
        return;
    probe_route route = target->layout == LAYOUT_RECORD ? ROUTE_VARYING : ROUTE_BUFFER;
    check_written(state, value_at, (destination){route, target->resource},
                  reaches(state, "is stored in", pointer_at));
}

void instrument_uses_after(lowering *state, made_range made) {
    enum { ATOMIC_VALUE_AT = 6 };
    uint32_t opcode = current_opcode(state);
    if (opcode == SpvOpStore || opcode == SpvOpCopyMemory)
        instrument_mesh_store(state, made);
    if (opcode == SpvOpStore) {
        check_store(state, 1, 2);
    } else if (opcode == SpvOpImageWrite) {
        instrument_decision(state, 2, reaches(state, "chooses a texel of", 1));
        check_written(state, 3,
                      (destination){ROUTE_IMAGE, lower_value(state, 1)->pointer->resource},
                      reaches(state, "is stored in", 1));
    } else if ((made_first(state, made, IR_BUFFER_ATOMIC) ||
                made_first(state, made, IR_IMAGE_ATOMIC)) &&
               has_operand(&state->reader, ATOMIC_VALUE_AT)) {
        check_store(state, 3, ATOMIC_VALUE_AT + (opcode == SpvOpAtomicCompareExchange));
    }
}
