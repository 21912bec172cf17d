// The hooks that lowering calls, printf, and the making of probes.
#include "interp/debug/instrument/instrumenter.h"
#include "interp/debug/history/history.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

shale_place draft_place(const lowering *state) {
    spirv_instruction at = state->reader.at;
    spirv_result_shape shape = spirv_result_of(opcode_of(at));
    uint32_t id_at = shape.has_type ? 2 : 1;
    const char *file = spirv_file_name(state->reader.module, state->place.file);
    map_entry *kept = map_insert(state->debug->lasting, &state->debug->files, file, strlen(file));
    return (shale_place){kept->key, state->place.line, state->place.column,
                         id_at < length_of(at) ? at[id_at] : state->block->definition->id};
}

draft draft_start(lowering *state, probe_kind kind, const char *format, ...) {
    instrumenter *debug = state->debug;
    va_list values;
    va_start(values, format);
    const char *text = arena_vformat(debug->lasting, format, values);
    va_end(values);
    draft next = {NEW(debug->lasting, probe)};
    *next.made = (probe){kind, (uint32_t)debug->program->probes.count, debug->program,
                         draft_place(state), text};
    PUSH(debug->lasting, debug->program->probes, next.made);
    PUSH(state->reader.memory, state->ir->probes, next.made);
    spirv_spend(&state->reader, 1);
    draft_add(state, &next, 0);
    return next;
}

void draft_add(lowering *state, draft *next, ir_value word) {
    PUSH(state->reader.memory, next->operands, word);
}

static void show(lowering *state, draft *next, value_shape shape, const ir_value *words) {
    uint32_t count = shape.count * (shape.bits == 64 ? 2 : 1);
    PUSH(state->debug->lasting, next->made->shapes, shape);
    next->made->shown_words += count;
    for (uint32_t i = 0; i < count; i++)
        draft_add(state, next, words[i]);
}

void draft_show(lowering *state, draft *next, const spirv_type *type, const ir_value *words) {
    const spirv_type *component = type->scalar;
    shale_scalar_kind kind = component->kind == TYPE_FLOAT  ? SHALE_SCALAR_FLOAT
                             : component->kind == TYPE_BOOL ? SHALE_SCALAR_BOOL
                             : component->is_signed         ? SHALE_SCALAR_INT
                                                            : SHALE_SCALAR_UINT;
    show(state, next, (value_shape){kind, (uint8_t)component->bits, (uint8_t)component_count(type)},
         words);
}

void draft_show_word(lowering *state, draft *next, shale_scalar_kind kind, ir_value word) {
    show(state, next, (value_shape){kind, 32, 1}, &word);
}

void draft_subject(lowering *state, draft *next, probe_route route, ir_resource subject) {
    next->made->route = route;
    next->made->binding = subject.binding;
    next->made->element_at = (uint32_t)next->operands.count - 1;
    draft_add(state, next, subject.element);
}

static ir_value emit_probe(lowering *state, draft *next, bool is_effect, ir_value mask) {
    ir_value active = ir_active(state->ir);
    next->operands.items[0] = mask ? ir_binary(state->ir, OP_and, active, mask) : active;
    return ir_emit(state->ir,
                   (ir_head){IR_PROBE, .ordered = is_effect, .probe = next->made->number},
                   next->operands.items, (uint32_t)next->operands.count);
}

ir_value draft_finish(lowering *state, draft *next, ir_value condition) {
    ir_value is_real = 0;
    if (condition)
        ir_if(state->ir, condition);
    if (state->debug->is_helper)
        is_real = ir_unary(state->ir, OP_not,
                           ir_binary(state->ir, OP_or, state->debug->is_helper,
                                     ir_get(state->ir, state->discarded, 0, 0)));
    ir_value result = emit_probe(state, next, true, is_real);
    if (condition)
        ir_end(state->ir);
    return result;
}

ir_value draft_finish_pure(lowering *state, draft *next, ir_value mask) {
    return emit_probe(state, next, false, mask);
}

void draft_finish_fault(lowering *state, draft *next, shale_check check, ir_value condition) {
    next->made->check = check;
    if (instrument_checks(state, check))
        draft_finish(state, next, condition);
}

bool instrument_checks(const lowering *state, shale_check check) {
    return !(state->debug->settings->ignored_checks >> check & 1);
}

value *made_result(lowering *state) {
    if (!spirv_result_of(current_opcode(state)).has_type)
        return NULL;
    value *result = &state->ids[spirv_definition(&state->reader, 2)->index].value;
    return result->words && result->type->words && !result->type->is_opaque ? result : NULL;
}

ir_value *made_result_to_change(lowering *state) {
    value *result = made_result(state);
    ir_value *words =
        arena_copy(state->reader.memory, result->words, result->type->words * sizeof *words);
    result->words = words;
    return words;
}

const ir_instruction *made_instruction(const lowering *state, ir_value made) {
    return &state->ir->instructions.items[made];
}

ir_value made_operand(const lowering *state, ir_value made, uint32_t index) {
    return state->ir->operands.items[made_instruction(state, made)->first_operand + index];
}

ir_value made_first(const lowering *state, made_range made, ir_kind kind) {
    for (ir_value at = made.first; at < made.end; at++)
        if (made_instruction(state, at)->head.kind == kind)
            return at;
    return 0;
}

image_use made_image_use(const lowering *state, ir_value made) {
    return state->ir->image_uses.items[made_instruction(state, made)->head.image_use];
}

definition_list instrument_interface(lowering *state, uint32_t storage) {
    const spirv_entry *entry = state->entry;
    definition_list found = {0};
    for (uint32_t at = entry->first_interface; at < length_of(entry->instruction); at++) {
        const definition *declared = spirv_find(state->reader.module, entry->instruction[at]);
        const pointer *place = state->ids[declared->index].value.pointer;
        if (place && place->stage_variable && !place->plane_bytes && place->storage == storage)
            PUSH(state->reader.memory, found, declared);
    }
    return found;
}

// Starting

static bool has_opcode(const spirv_module *module, uint32_t opcode) {
    const uint32_t *end = module->words + module->word_count;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS; at < end; at += length_of(at))
        if (opcode_of(at) == opcode)
            return true;
    return false;
}

static bool was_hlsl(const spirv_module *module) {
    const uint32_t *end = module->words + module->word_count;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS; at < end; at += length_of(at))
        if (opcode_of(at) == SpvOpSource && length_of(at) > 1)
            return at[1] == SpvSourceLanguageHLSL;
    return false;
}

static uint64_t flags_for(const program_desc *desc) {
    uint64_t flags = desc->debug->check ? desc->debug->check_flags | desc->excuses : 0;
    if (!was_hlsl(desc->module))
        flags &= ~(uint64_t)SHALE_EXCUSE_HLSL_TEXELS;
    return flags;
}

static bool imports(const spirv_module *module, instruction_set set) {
    const uint32_t *end = module->words + module->word_count;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS;
         at < end && opcode_of(at) != SpvOpMemoryModel; at += length_of(at))
        if (opcode_of(at) == SpvOpExtInstImport && spirv_find(module, at[1])->set == set)
            return true;
    return false;
}

static void find_identity(lowering *state, ir_value ids[ID_WORDS]) {
    shale_stage stage = state->entry->stage;
    if (has_workgroups(stage)) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            ir_value first =
                with_constant(state, OP_imul, built_in_input(state, SpvBuiltInWorkgroupId, axis),
                              state->facts->workgroup_size[axis]);
            ids[axis] = ir_binary(state->ir, OP_iadd, first,
                                  built_in_input(state, SpvBuiltInLocalInvocationId, axis));
        }
        ids[ID_LOCAL_INDEX] = built_in_input(state, SpvBuiltInLocalInvocationIndex, 0);
        ids[ID_TASK] = stage == SHALE_STAGE_MESH ? system_input(state, SYSTEM_TASK, 0) : 0;
        return;
    }
    ids[ID_PRIMITIVE] = built_in_input(
        state, stage == SHALE_STAGE_VERTEX ? SpvBuiltInInstanceIndex : SpvBuiltInPrimitiveId, 0);
    if (stage == SHALE_STAGE_FRAGMENT) {
        for (uint32_t axis = 0; axis < 2; axis++)
            ids[axis] = system_input(state, SYSTEM_PIXEL, axis);
        ids[ID_SAMPLE] =
            state->facts->per_sample ? built_in_input(state, SpvBuiltInSampleId, 0) : 0;
        ids[ID_LAYER] = state->debug->prints ? system_input(state, SYSTEM_LAYER, 0) : 0;
    } else if (stage == SHALE_STAGE_TESS_EVALUATION) {
        // A trace tells these apart by the bits of their point in the domain.
        for (uint32_t axis = 0; state->debug->settings->trace && axis < 2; axis++)
            ids[axis] = built_in_input(state, SpvBuiltInTessCoord, axis);
    } else {
        ids[ID_X] = built_in_input(
            state, stage == SHALE_STAGE_VERTEX ? SpvBuiltInVertexIndex : SpvBuiltInInvocationId, 0);
    }
}

static void add_entry_probe(lowering *state) {
    ir_value ids[ID_WORDS] = {0};
    find_identity(state, ids);
    if (state->entry->stage == SHALE_STAGE_FRAGMENT)
        state->debug->is_helper = system_input(state, SYSTEM_UNCOVERED, 0);
    draft entry = draft_start(state, PROBE_ENTRY, "entry");
    for (uint32_t i = 0; i < ID_WORDS; i++)
        draft_add(state, &entry, ids[i]);
    state->debug->is_in_focus = draft_finish(state, &entry, 0);
}

_Static_assert((int)SPIRV_MAX_INVOCATIONS <= MOST_PROBED_LANES,
               "a tag can name any lane of a workgroup");

static void instrument_begin(lowering *state, const program_desc *desc) {
    const spirv_module *module = state->reader.module;
    const shale_debug_desc *settings = desc->debug;
    if (!settings)
        return;
    bool in_focus = stage_is_in_focus(state->entry->stage, settings->focus);
    const shale_history_desc *past = history_settings(settings);
    for (uint32_t i = 0; past && i < past->followed_count; i++)
        in_focus |= past->followed[i].stage == state->entry->stage;
    bool traces = settings->trace && in_focus;
    state->facts->traces_pixel = settings->trace && (past || settings->focus == SHALE_FOCUS_PIXEL);
    if (!settings->check && !traces && !past && !imports(module, INSTRUCTIONS_PRINTF))
        return;

    arena *memory = state->reader.memory, *lasting = state->ir->lasting;
    const uint32_t *size = state->facts->workgroup_size;
    probed_program *probed = NEW(lasting, probed_program);
    *probed = (probed_program){.stage = state->entry->stage,
                               ir_binding(state->ir, (binding_point){BINDING_DEBUG}),
                               size[0] * size[1] * size[2],
                               {size[0], size[1], size[2]},
                               desc->isa,
                               .traces = traces,
                               .follows_values = past && past->nonfinite};
    bool has_lines = has_opcode(module, SpvOpLine) || imports(module, INSTRUCTIONS_DEBUG_INFO);
    state->debug = NEW(memory, instrumenter);
    *state->debug =
        (instrumenter){desc,
                       settings,
                       lasting,
                       probed,
                       .checks = settings->check,
                       .keeps_history = past != NULL,
                       .prints = in_focus && (settings->print || traces),
                       .traces_results = settings->trace_results || !has_lines,
                       .flags = flags_for(desc),
                       .names = NEW_ARRAY(memory, pointer_name, module->definition_count)};
    state->facts->has_probes = true;
    state->facts->probed = probed;
    state->facts->must_run = traces;
    state->reader.at = state->entry->instruction;
    add_entry_probe(state);
    if (settings->check) {
        probed->is_all_defined = ir_declare(state->ir, 1);
        state->debug->trusts_carriers =
            !(state->debug->flags & SHALE_FIND_HIDDEN) && carriers_may_be_trusted(module);
        instrument_globals(state);
    }
    if (traces)
        steps_interface(state, SpvStorageClassInput);
}

static void instrument_end(lowering *state) {
    state->debug->program->address_binding = UINT32_MAX;
    for (uint32_t i = 0; i < state->ir->bindings.count; i++)
        if (state->ir->bindings.items[i].kind == BINDING_ALLOCATIONS)
            state->debug->program->address_binding = i;
    if (state->debug->checks)
        instrument_outputs(state);
    if (state->debug->program->traces && state->entry->stage != SHALE_STAGE_GEOMETRY)
        steps_interface(state, SpvStorageClassOutput);
    instrument_phases(state);
}

// Each instruction

static bool is_extended(const lowering *state, instruction_set set, uint32_t instruction) {
    return current_opcode(state) == SpvOpExtInst &&
           spirv_expect(&state->reader, 3, DEFINED_INSTRUCTION_SET)->set == set &&
           operand(&state->reader, 4) == instruction;
}

static void lower_printf(lowering *state) {
    enum { FORMAT_AT = 5 };
    static const char assertion[] = "assertion failed";
    const char *format = spirv_expect(&state->reader, FORMAT_AT, DEFINED_STRING)->text;
    bool asserts = strncmp(format, assertion, strlen(assertion)) == 0;
    if (asserts ? !instrument_checks(state, SHALE_CHECK_ASSERT) : !state->debug->prints)
        return;
    draft print = draft_start(state, asserts ? PROBE_FAULT : PROBE_PRINT, "%s", format);
    print.made->check = asserts ? SHALE_CHECK_ASSERT : SHALE_CHECK_COUNT;
    print.made->depth = state->debug->depth;
    for (uint32_t at = FORMAT_AT + 1; has_operand(&state->reader, at); at++) {
        const value *argument = lower_value(state, at);
        if (!is_scalar_or_vector(argument->type))
            spirv_invalid(&state->reader, "printf takes only scalars and vectors");
        if (!asserts || print.made->shown_words + argument->type->words <= MAX_WITNESS_WORDS)
            draft_show(state, &print, argument->type, argument->words);
    }
    draft_finish(state, &print, asserts ? 0 : state->debug->is_in_focus);
    state->facts->must_run = true;
    // Invocations of these stages have nothing to be sorted by, so they must run in order.
    shale_stage stage = state->entry->stage;
    if (stage > SHALE_STAGE_VERTEX && stage < SHALE_STAGE_FRAGMENT)
        state->facts->writes_memory = state->facts->globally_order_dependent = true;
}

static void follow_access_chain(lowering *state) {
    const pointer *base = lower_pointer(state, 3);
    pointer_name name = *name_of_pointer(state, spirv_definition(&state->reader, 3));
    const spirv_type *type = base->type;
    for (uint32_t at = current_opcode(state) == SpvOpPtrAccessChain ? 5 : 4;
         has_operand(&state->reader, at); at++) {
        if (state->debug->checks && type->kind != TYPE_STRUCT)
            instrument_index(state, &name, type, type == base->type ? base : NULL, at);
        name_step(state, &name, &type, at);
    }
    *name_of_pointer(state, spirv_definition(&state->reader, 2)) = name;
}

// A pointer, image or sampler that comes from another keeps its name.
static void follow_names(lowering *state) {
    switch (current_opcode(state)) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain: follow_access_chain(state); break;
    case SpvOpLoad:
    case SpvOpCopyObject:
    case SpvOpImage:
    case SpvOpSampledImage:
    case SpvOpImageTexelPointer:
        if (result_type(state)->is_opaque)
            *name_of_pointer(state, spirv_definition(&state->reader, 2)) =
                *name_of_pointer(state, spirv_definition(&state->reader, 3));
        break;
    default: break;
    }
}

static bool is_line(const lowering *state) {
    return current_opcode(state) == SpvOpLine ||
           is_extended(state, INSTRUCTIONS_DEBUG_INFO, NonSemanticShaderDebugInfo100DebugLine);
}

// Such as a line, or another compiler's description of a scope.
static bool is_commentary(const lowering *state) {
    uint32_t opcode = current_opcode(state);
    if (opcode == SpvOpExtInst)
        return spirv_expect(&state->reader, 3, DEFINED_INSTRUCTION_SET)->set > INSTRUCTIONS_PRINTF;
    return opcode == SpvOpLine || opcode == SpvOpNoLine || opcode == SpvOpNop ||
           opcode == SPIRV_OP_EXT_INST_WITH_FORWARD_REFS;
}

static bool ends_loop_header(const lowering *state) {
    const spirv_block *block = state->block;
    return state->reader.at == block->terminator && block->merge &&
           opcode_of(block->merge) == SpvOpLoopMerge;
}

static ir_value instrument_before(lowering *state) {
    instrumenter *debug = state->debug;
    if (is_commentary(state))
        return 0;
    if (current_opcode(state) == SpvOpFunctionCall)
        name_parameters(state);
    if (debug->program->traces)
        steps_before(state);
    if (debug->checks)
        instrument_uses_before(state);
    if (debug->checks && ends_loop_header(state))
        instrument_loop_header(state);
    debug->line_is_new = false;
    debug->follows_line &= current_opcode(state) == SpvOpVariable;
    debug->depth += current_opcode(state) == SpvOpFunctionCall;
    return (ir_value)state->ir->instructions.count;
}

static void instrument_after(lowering *state, ir_value first_made) {
    instrumenter *debug = state->debug;
    if (is_commentary(state)) {
        if (is_line(state))
            debug->follows_line = debug->line_is_new = true;
        else if (is_extended(state, INSTRUCTIONS_DEBUG_INFO,
                             NonSemanticShaderDebugInfo100DebugDeclare))
            instrument_debug_declare(state);
        return;
    }
    bool is_call = current_opcode(state) == SpvOpFunctionCall;
    debug->depth -= is_call;
    made_range made = {first_made, (ir_value)state->ir->instructions.count};
    follow_names(state);
    if (is_extended(state, INSTRUCTIONS_PRINTF, NonSemanticDebugPrintfDebugPrintf))
        lower_printf(state);
    if (debug->checks && !is_call && !instrument_rays(state)) {
        instrument_memory(state, made);
        instrument_arithmetic(state);
        instrument_hiding(state);
        instrument_lanes(state, made);
        instrument_uses_after(state, made);
    }
    if (debug->keeps_history && !is_call)
        history_track_accesses(state, made);
    if (debug->program->follows_values)
        history_track_floats(state, made);
    if (debug->program->traces)
        steps_after(state);
    debug->follows_line = false;
}

const debug_hooks probe_hooks = {
    .begin = instrument_begin,
    .before = instrument_before,
    .after = instrument_after,
    .end = instrument_end,
    .run_probe = probe_run,
    .bind = probe_bind,
    .timing_of = probe_timing_of,
    .batch_bytes = sizeof(probed_batch),
};
