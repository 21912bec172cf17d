// Tags variables that were never written, and OpUndef.
#include "interp/debug/instrument/instrumenter.h"

probe *unwritten_probe(lowering *state, const char *complaint, const char *name) {
    draft next = draft_start(state, PROBE_UNWRITTEN, "%s%s", name, complaint);
    next.made->check = SHALE_CHECK_UNWRITTEN;
    return next.made;
}

static void name_components(lowering *state, probe *origin, const char *name,
                            const spirv_type *type, const char *complaint) {
    leaf_list leaves = name_leaves(state, type);
    FOR_EACH (part, leaves)
        for (uint32_t i = 0; i < part->type->words; i++)
            PUSH(state->debug->lasting, origin->parts,
                 arena_format(
                     state->debug->lasting, "'%s%s'%s", name_joined(state, name, part->path),
                     name_of_component(part->type, i / part->type->scalar->words), complaint));
}

// These have a defined value until they are written.
static bool has_default(port word) {
    return word.kind == PORT_BUILTIN && word.id != SpvBuiltInPosition &&
           word.id != SpvBuiltInFragDepth && word.id != SpvBuiltInSampleMask;
}

static bool starts_unwritten(const lowering *state, const pointer *place, uint32_t word) {
    if (!place->stage_variable)
        return true;
    port which = place->stage_variable->words.items[word].port;
    if (place->storage == SpvStorageClassOutput)
        return !has_default(which);
    return which.kind == PORT_LOCATION && which.id < 64 &&
           state->debug->desc->unfed_locations >> which.id & 1;
}

static void tag_variable(lowering *state, const pointer *place, const probe *origin) {
    for (uint32_t i = 0; i < place->type->words; i++) {
        if (!starts_unwritten(state, place, i))
            continue;
        ir_value tag = constant(state, tag_of(origin, i % BATCH_LANES));
        ir_set(state->ir, place->variable, i, 0,
               shadow_with_undefined(state, ir_get(state->ir, place->variable, i, 0), tag));
    }
}

// The current instruction declares the variable.
void instrument_variable(lowering *state) {
    const definition *declared = spirv_definition(&state->reader, 2);
    const pointer *place = state->ids[declared->index].value.pointer;
    if (has_operand(&state->reader, 4) || !place || place->space != SPACE_VARIABLE ||
        place->type->is_opaque || !instrument_checks(state, SHALE_CHECK_UNWRITTEN))
        return;
    pointer_name *name = name_of_pointer(state, declared);
    const char *complaint = place->storage == SpvStorageClassInput
                                ? " is an input that the stage before does not have"
                                : " is used, but was never written";
    probe *origin = unwritten_probe(state, complaint, name_in_quotes(state, name));
    name->unwritten = state->debug->follows_line ? NULL : origin;
    if (place->type->words <= BATCH_LANES)
        name_components(state, origin, name->text, place->type, complaint);
    name->declaration = origin;
    state->ids[declared->index].is_read = false;
    tag_variable(state, place, origin);
}

static void mark_undefined_value(lowering *state) {
    const definition *declared = spirv_definition(&state->reader, 2);
    if (declared->type->is_opaque || is_address(declared->type) || !declared->type->words ||
        !instrument_checks(state, SHALE_CHECK_UNWRITTEN))
        return;
    probe *origin =
        unwritten_probe(state, " is an OpUndef, which has no value", name_of_id(state, declared));
    name_of_pointer(state, declared)->unwritten = origin;
    ir_value *words = lower_new_words(state, declared->type);
    for (uint32_t i = 0; i < declared->type->words; i++)
        words[i] =
            shadow_with_undefined(state, constant(state, 0), constant(state, tag_of(origin, 0)));
    state->ids[declared->index].value = (value){declared->type, .words = words};
}

void instrument_globals(lowering *state) {
    const spirv_module *module = state->reader.module;
    instrument_payload_begin(state);
    for (uint32_t id = 1; id < module->id_bound; id++) {
        const definition *declared = spirv_find(module, id);
        if (!declared)
            continue;
        state->reader.at = declared->instruction;
        if (declared->kind == DEFINED_GLOBAL)
            instrument_variable(state);
        else if (current_opcode(state) == SpvOpUndef)
            mark_undefined_value(state);
    }
}

// A declaration without a line of its own takes that of its first use.
void place_unwritten(lowering *state, uint32_t at) {
    probe *origin = name_of_pointer(state, spirv_definition(&state->reader, at))->unwritten;
    if (!origin || origin->is_placed)
        return;
    uint32_t id = origin->place.id;
    origin->place = draft_place(state);
    origin->place.id = id;
    origin->is_placed = true;
}

// Variables in loops. SPIR-V declares a function's variables at its start, so only a compiler's
// hints tell which of them the source declares anew at each turn.

// The upper half of a header's third word.
enum { GENERATOR_SHALE = 0, GENERATOR_GLSLANG = 8, GENERATOR_SHADERC = 13 };

static uint32_t generator_of(const lowering *state) {
    return state->reader.module->words[2] >> 16;
}

static bool is_glslangs(const lowering *state) {
    return generator_of(state) == GENERATOR_GLSLANG || generator_of(state) == GENERATOR_SHADERC;
}

// The probe of a function's variable that starts unwritten. NULL for anything else.
static const probe *declaration_of(const lowering *state, const definition *named) {
    return named && named->kind == DEFINED_VALUE && opcode_of(named->instruction) == SpvOpVariable
               ? state->debug->names[named->index].declaration
               : NULL;
}

static void declare_again(lowering *state, const definition *variable) {
    tag_variable(state, state->ids[variable->index].value.pointer, declaration_of(state, variable));
}

// shale's compiler copies the variable's pointer, at the very place of the declaration.
void instrument_copied_pointer(lowering *state) {
    const definition *copied = spirv_definition(&state->reader, 3);
    const probe *origin = declaration_of(state, copied);
    shale_place here = draft_place(state);
    if (origin && here.column && !origin->is_placed && origin->place.file == here.file &&
        origin->place.line == here.line && origin->place.column == here.column)
        declare_again(state, copied);
}

// While glslang wrote the first revision of the debug information, it mostly put DebugDeclare at a
// variable's first use, which may be in a loop that carries it.
static bool declares_at_first_use(const lowering *state) {
    spirv_reader import = state->reader;
    import.at = spirv_definition(&state->reader, 3)->instruction;
    return is_glslangs(state) &&
           strcmp(spirv_string(&import, &(uint32_t){2}), "NonSemantic.Shader.DebugInfo.100") == 0;
}

// It counts only as the variable's first mention: it may follow the store of an initial value, or
// stand for a parameter of an inlined function. With indexes, it is about a part.
void instrument_debug_declare(lowering *state) {
    enum { VARIABLE_AT = 6, INDEXES_AT = 8 };
    const spirv_reader *reader = &state->reader;
    const definition *variable =
        has_operand(reader, VARIABLE_AT) && !has_operand(reader, INDEXES_AT)
            ? spirv_find(reader->module, reader->at[VARIABLE_AT])
            : NULL;
    if (!declaration_of(state, variable) || state->ids[variable->index].is_read ||
        declares_at_first_use(state))
        return;
    state->ids[variable->index].is_read = true;
    place_unwritten(state, VARIABLE_AT);
    if (state->loop_depth)
        declare_again(state, variable);
}

// The greatest line of the current file, from the start of the current block to `end`.
static uint32_t greatest_line(lowering *state, spirv_instruction end) {
    const spirv_module *module = state->reader.module;
    uint32_t last = 0, steps = 0;
    for (spirv_instruction at = state->block->first; at < end; at += length_of(at), steps++) {
        const definition *file =
            opcode_of(at) == SpvOpLine && length_of(at) > 2 ? spirv_find(module, at[1]) : NULL;
        if (file && file->kind == DEFINED_STRING && file->text == state->place.file)
            last = MAX(last, at[2]);
    }
    spirv_spend(&state->reader, steps / CHEAP_STEPS);
    return last;
}

// By its own line, which must follow all of the header's, or else by the source text.
static bool is_declared_in_loop(lowering *state, const definition *variable, uint32_t last_line) {
    const shale_place own = declaration_of(state, variable)->place;
    if (state->debug->names[variable->index].unwritten)
        return is_glslangs(state) &&
               source_starts_in_loop(
                   state, spirv_annotations(state->reader.module, variable->id)->name, last_line);
    return own.line > state->place.line && own.line <= last_line &&
           own.file == draft_place(state).file &&
           own.line > greatest_line(state, state->block->terminator);
}

// What has been mentioned before the loop is not its body's.
void instrument_loop_header(lowering *state) {
    const spirv_block *entry = state->block->function->entry;
    const definition *merge = spirv_find(state->reader.module, state->block->merge[1]);
    uint32_t last_line = generator_of(state) == GENERATOR_SHALE || !state->place.line
                             ? 0
                             : greatest_line(state, merge->instruction),
             steps = 0;
    for (spirv_instruction at = entry->first; last_line && at != entry->terminator;
         at += length_of(at), steps++) {
        const definition *variable =
            opcode_of(at) == SpvOpVariable ? spirv_find(state->reader.module, at[2]) : NULL;
        if (declaration_of(state, variable) && !state->ids[variable->index].is_read &&
            is_declared_in_loop(state, variable, last_line))
            declare_again(state, variable);
    }
    spirv_spend(&state->reader, steps / CHEAP_STEPS);
}
