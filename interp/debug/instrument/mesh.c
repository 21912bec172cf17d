// Checks on what task and mesh shaders ask for, and on a mesh's outputs.
//
// A second set of planes, after the outputs, marks the words that have been written. When the
// workgroup ends, its invocations look there for each primitive that will be drawn.
#include "interp/debug/instrument/instrumenter.h"

static ir_value count_of(lowering *state, count_word word) {
    return ir_get(state->ir, state->counts, word, 0);
}

static uint32_t marks_offset(const lowering *state) {
    const record_layout *last = &state->facts->primitive_record;
    return last->start + last->count * last->plane_bytes;
}

static bool is_indices(const stage_variable *output) {
    port first = output->words.items[0].port;
    return first.kind == PORT_BUILTIN && first.id >= SpvBuiltInPrimitivePointIndicesEXT &&
           first.id <= SpvBuiltInPrimitiveTriangleIndicesEXT;
}

static const char *name_of_output(lowering *state, const stage_variable *output) {
    return name_in_quotes(state, name_of_pointer(state, output->declared));
}

// The counts

static void check_count(lowering *state, count_word word, uint32_t most) {
    const char *things = word == COUNT_VERTICES ? "vertices" : "primitives";
    instrument_decision(state, 1 + word,
                        arena_format(state->reader.memory, "is the number of %s", things));
    ir_value count = lower_read_index(state, 1 + word, UNSIGNED);
    draft next = draft_start(state, PROBE_FAULT,
                             "the mesh is given " SHOWN " %s, but has room for %u", things, most);
    draft_show_word(state, &next, SHALE_SCALAR_UINT, count);
    draft_finish_fault(state, &next, SHALE_CHECK_INDEX,
                       ir_binary(state->ir, OP_ult, constant(state, most), count));
}

void instrument_mesh_counts(lowering *state) {
    if (current_opcode(state) == SpvOpEmitMeshTasksEXT) {
        for (uint32_t at = 1; at <= 3; at++)
            instrument_decision(state, at, "is the number of mesh workgroups");
        return;
    }
    check_count(state, COUNT_VERTICES, state->facts->modes.output_vertices);
    check_count(state, COUNT_PRIMITIVES, state->facts->modes.output_primitives);
}

// Stores

// An element that is outside the array has been reported already.
static void check_element(lowering *state, const pointer *target) {
    const stage_variable *output = target->stage_variable;
    ir_value offset = ir_binary(state->ir, OP_isub, target->dynamic,
                                system_input(state, SYSTEM_OUTPUT_OFFSET, 0));
    offset = with_constant(state, OP_iadd, offset, target->offset - output->first_plane);
    ir_value element = with_constant(
        state, OP_udiv, with_constant(state, OP_urem, offset, target->plane_bytes), WORD_BYTES);
    ir_value count = count_of(state, output->per_primitive ? COUNT_PRIMITIVES : COUNT_VERTICES);
    draft next = draft_start(
        state, PROBE_FAULT, "element " SHOWN " of %s is written, but the mesh has " SHOWN " %s",
        name_of_output(state, output), output->per_primitive ? "primitives" : "vertices");
    draft_show_word(state, &next, SHALE_SCALAR_UINT, element);
    draft_show_word(state, &next, SHALE_SCALAR_UINT, count);
    draft_finish_fault(state, &next, SHALE_CHECK_INDEX,
                       ir_binary(state->ir, OP_and, ir_binary(state->ir, OP_ule, count, element),
                                 with_constant(state, OP_ult, target->dynamic, OUTSIDE)));
}

static void check_corners(lowering *state, const value *stored) {
    ir_value greatest = constant(state, 0), count = count_of(state, COUNT_VERTICES);
    for (uint32_t i = 0; i < stored->type->words; i++)
        greatest = ir_binary(state->ir, OP_umax, greatest, stored->words[i]);
    draft next =
        draft_start(state, PROBE_FAULT,
                    "a primitive has the index " SHOWN ", but the mesh has " SHOWN " vertices");
    draft_show_word(state, &next, SHALE_SCALAR_UINT, greatest);
    draft_show_word(state, &next, SHALE_SCALAR_UINT, count);
    draft_finish_fault(state, &next, SHALE_CHECK_INDEX,
                       ir_binary(state->ir, OP_ule, count, greatest));
}

static void mark_written(lowering *state, const pointer *target, made_range made) {
    for (ir_value at = made.first; at < made.end; at++) {
        ir_head head = made_instruction(state, at)->head;
        if (head.kind == IR_STORE && head.binding == target->resource.binding)
            ir_store(state->ir,
                     (ir_address){target->resource, head.offset + marks_offset(state),
                                  made_operand(state, at, ADDRESS_DYNAMIC)},
                     WORD_BYTES, constant(state, UINT32_MAX));
    }
}

void instrument_mesh_store(lowering *state, made_range made) {
    const pointer *target = lower_pointer(state, 1);
    if (!target->plane_bytes || target->offset >= OUTSIDE)
        return;
    mark_written(state, target, made);
    ir_if(state->ir, count_of(state, COUNTS_GIVEN));
    // A whole array may be assigned, whatever the counts.
    if (!target->vertex_stride)
        check_element(state, target);
    if (!target->vertex_stride && is_indices(target->stage_variable) &&
        current_opcode(state) == SpvOpStore)
        check_corners(state, lower_value(state, 2));
    ir_else(state->ir);
    draft next = draft_start(state, PROBE_FAULT,
                             "%s is written before this invocation has set the mesh's counts",
                             name_of_output(state, target->stage_variable));
    draft_finish_fault(state, &next, SHALE_CHECK_INDEX, 0);
    ir_end(state->ir);
}

// The end of the workgroup

typedef ARRAY(const pointer *) output_list;

static output_list list_outputs(lowering *state) {
    output_list outputs = {0};
    FOR_EACH (global, state->entry->globals) {
        const pointer *place = state->ids[global->variable->index].value.pointer;
        if (place && place->plane_bytes)
            PUSH(state->reader.memory, outputs, place);
    }
    return outputs;
}

// `shift` is 0 for the word itself, and marks_offset for its mark.
static ir_value load_word(lowering *state, const pointer *output, uint32_t word, ir_value element,
                          uint32_t shift) {
    ir_value offset = ir_binary(state->ir, OP_iadd, output->dynamic,
                                with_constant(state, OP_imul, element, WORD_BYTES));
    return ir_load(
        state->ir,
        (ir_address){output->resource, output->offset + word * output->plane_bytes + shift, offset},
        WORD_BYTES, false);
}

// Returns the mask of the lanes in which it is all there.
static ir_value check_written(lowering *state, const pointer *output, ir_value element) {
    const stage_variable *variable = output->stage_variable;
    ir_value is_whole = constant(state, UINT32_MAX);
    state->reader.at = variable->declared->instruction;
    if (has_operand(&state->reader, 4))
        return is_whole;
    for (uint32_t i = 0; i < variable->words.count; i++)
        if (instrument_goes_somewhere(state, &variable->words.items[i]))
            is_whole = ir_binary(state->ir, OP_and, is_whole,
                                 load_word(state, output, i, element, marks_offset(state)));
    draft next = draft_start(
        state, PROBE_FAULT, "%s " SHOWN " is drawn, but its %s was never written, or only in part",
        variable->per_primitive ? "primitive" : "vertex", name_of_output(state, variable));
    draft_show_word(state, &next, SHALE_SCALAR_UINT, element);
    draft_finish_fault(state, &next, SHALE_CHECK_UNWRITTEN, ir_unary(state->ir, OP_not, is_whole));
    return is_whole;
}

static ir_value is_culled(lowering *state, output_list outputs, ir_value primitive) {
    FOR_EACH (output, outputs) {
        const stage_variable *variable = (*output)->stage_variable;
        for (uint32_t i = 0; i < variable->words.count; i++)
            if (variable->words.items[i].port.kind == PORT_BUILTIN &&
                variable->words.items[i].port.id == SpvBuiltInCullPrimitiveEXT)
                return load_word(state, *output, i, primitive, 0);
    }
    return constant(state, 0);
}

static void check_vertices(lowering *state, output_list outputs, const pointer *indices,
                           ir_value primitive) {
    enum { MOST_CORNERS = 3 };
    for (uint32_t c = 0; c < MIN(indices->stage_variable->words.count, MOST_CORNERS); c++) {
        ir_value vertex = load_word(state, indices, c, primitive, 0);
        ir_if(state->ir, ir_binary(state->ir, OP_ult, vertex,
                                   with_constant(state, OP_umin, count_of(state, COUNT_VERTICES),
                                                 state->facts->modes.output_vertices)));
        FOR_EACH (output, outputs)
            if (!(*output)->stage_variable->per_primitive)
                check_written(state, *output, vertex);
        ir_end(state->ir);
    }
}

static void check_primitive(lowering *state, output_list outputs, ir_value primitive) {
    ir_if(state->ir, with_constant(state, OP_ieq, is_culled(state, outputs, primitive), 0));
    FOR_EACH (output, outputs) {
        if (!(*output)->stage_variable->per_primitive)
            continue;
        ir_if(state->ir, check_written(state, *output, primitive));
        if (is_indices((*output)->stage_variable))
            check_vertices(state, outputs, *output, primitive);
        ir_end(state->ir);
    }
    ir_end(state->ir);
}

void instrument_mesh_outputs(lowering *state) {
    spirv_instruction current = state->reader.at;
    state->facts->mesh_bytes = 2 * marks_offset(state);
    ir_barrier(state->ir);
    ir_variable next = ir_declare(state->ir, 1);
    ir_set(state->ir, next, 0, 0, built_in_input(state, SpvBuiltInLocalInvocationIndex, 0));
    ir_value end = with_constant(state, OP_umin, count_of(state, COUNT_PRIMITIVES),
                                 state->facts->modes.output_primitives);
    ir_label done = ir_block(state->ir);
    ir_loop(state->ir, UNROLL_NEVER);
    ir_value primitive = ir_get(state->ir, next, 0, 0);
    ir_if(state->ir, ir_binary(state->ir, OP_ule, end, primitive));
    ir_exit(state->ir, done);
    ir_end(state->ir);
    check_primitive(state, list_outputs(state), primitive);
    ir_set(state->ir, next, 0, 0,
           with_constant(state, OP_iadd, primitive, state->debug->program->group_size));
    ir_end(state->ir);
    ir_end(state->ir);
    state->reader.at = current;
}
