// Inputs and outputs, built-in or not, and a geometry shader's emitting of vertices.
#include "interp/spirv/lower/stage.h"

typedef ARRAY(port) port_list;

typedef struct stage_interface {
    ARRAY(stage_variable *) variables;
    port_list input_record, output_record, patch_record, primitive_record;
    ir_variable emitted, starts_strip; // in a geometry shader; a word for each stream
} stage_interface;

static bool is_input(const stage_variable *variable) {
    return variable->declared->type->storage == SpvStorageClassInput;
}

static bool is_built_in(port word, uint32_t built_in) {
    return word.kind == PORT_BUILTIN && word.id == built_in;
}

bool lower_is_varying(port input) {
    return input.kind == PORT_LOCATION || is_built_in(input, SpvBuiltInBaryCoordKHR) ||
           is_built_in(input, SpvBuiltInBaryCoordNoPerspKHR) ||
           is_built_in(input, SpvBuiltInClipDistance) || is_built_in(input, SpvBuiltInCullDistance);
}

ir_value lower_to_port(lowering *state, const spirv_type *type, ir_value word) {
    if (type->bits >= 32)
        return word;
    if (type->kind == TYPE_FLOAT)
        return ir_unary(state->ir, OP_h2f, word);
    ir_value at_top = with_constant(state, OP_shl, word, 32 - type->bits);
    return type->is_signed ? with_constant(state, OP_sshr, at_top, 32 - type->bits) : word;
}

ir_value lower_from_port(lowering *state, const spirv_type *type, ir_value word) {
    if (type->bits >= 32)
        return word;
    return type->kind == TYPE_FLOAT
               ? ir_unary(state->ir, OP_f2h, word)
               : with_constant(state, OP_and, word, (uint32_t)low_bits(type->bits));
}

static void set_interpolation(lowering *state, const interface_part *part, port *first) {
    const annotations *notes = &part->notes;
    const spirv_type *scalar = without_arrays(part->type)->scalar;
    state->facts->per_sample |= has_decoration(notes, DECORATION_SAMPLE) ||
                                is_built_in(*first, SpvBuiltInSampleId) ||
                                is_built_in(*first, SpvBuiltInSamplePosition);
    if (!lower_is_varying(*first))
        return;
    if (has_decoration(notes, DECORATION_FLAT) || scalar->kind != TYPE_FLOAT ||
        scalar->bits == 64) {
        first->interpolation = FLAT;
        return;
    }
    bool is_linear = has_decoration(notes, DECORATION_NO_PERSPECTIVE) ||
                     is_built_in(*first, SpvBuiltInBaryCoordNoPerspKHR);
    first->interpolation = is_linear ? NO_PERSPECTIVE : PERSPECTIVE;
    first->sample_point = has_decoration(notes, DECORATION_SAMPLE)     ? AT_SAMPLE
                          : has_decoration(notes, DECORATION_CENTROID) ? AT_CENTROID
                                                                       : AT_CENTER;
}

static void add_words(lowering *state, stage_variable *variable, const interface_part *part) {
    const annotations *notes = &part->notes;
    const spirv_type *innermost = without_arrays(part->type);
    const spirv_type *vector = innermost->kind == TYPE_MATRIX ? innermost->element : innermost;
    port first = {PORT_LOCATION, .index = notes->values[DECORATION_INDEX] != 0,
                  .id = notes->values[DECORATION_LOCATION]};
    if (has_decoration(notes, DECORATION_BUILT_IN))
        first = (port){PORT_BUILTIN, .id = notes->values[DECORATION_BUILT_IN]};
    bool is_mesh_output = state->entry->stage == SHALE_STAGE_MESH && !is_input(variable);
    if (is_mesh_output && !variable->per_vertex)
        spirv_invalid(&state->reader, "a mesh shader's outputs must be arrays");
    if (first.kind == PORT_LOCATION && has_workgroups(state->entry->stage) && !is_mesh_output)
        spirv_invalid(&state->reader, "in this stage, such an input or output must be built-in");
    variable->per_primitive |= is_mesh_output && lower_is_per_primitive(part);
    if (first.kind == PORT_BUILTIN && part->type->words > UINT8_MAX)
        spirv_invalid(&state->reader, "the type is too large for a built-in");
    if (state->entry->stage == SHALE_STAGE_FRAGMENT && is_input(variable))
        set_interpolation(state, part, &first);
    // HLSL compilers put Patch on other built-ins too, such as TessCoord, where it means nothing.
    variable->per_patch |=
        (first.kind == PORT_LOCATION && has_decoration(notes, DECORATION_PATCH)) ||
        is_built_in(first, SpvBuiltInTessLevelOuter) ||
        is_built_in(first, SpvBuiltInTessLevelInner);

    spirv_spend(&state->reader, part->type->words);
    for (uint32_t i = 0; i < part->type->words; i++) {
        port word = first;
        word.component = (uint8_t)i;
        if (word.kind == PORT_LOCATION) {
            uint32_t component = notes->values[DECORATION_COMPONENT] + i % vector->words;
            word.id += i / vector->words * spirv_location_count(vector) +
                       component / SPIRV_LOCATION_COMPONENTS;
            word.component = component % SPIRV_LOCATION_COMPONENTS;
        }
        PUSH(state->reader.memory, variable->words, (stage_word){word, vector->scalar});
    }
}

// NULL if the variable is in no record.
static port_list *record_of(lowering *state, const stage_variable *variable) {
    stage_interface *interface = state->interface;
    shale_stage stage = state->entry->stage;
    if (variable->per_primitive)
        return &interface->primitive_record;
    if (variable->per_vertex)
        return is_input(variable) ? &interface->input_record : &interface->output_record;
    if (stage == SHALE_STAGE_GEOMETRY && !is_input(variable))
        return &interface->output_record;
    bool may_use_patch =
        stage == (is_input(variable) ? SHALE_STAGE_TESS_EVALUATION : SHALE_STAGE_TESS_CONTROL);
    return may_use_patch && variable->per_patch ? &interface->patch_record : NULL;
}

// A pixel shader's PerVertexKHR input is in no record: each corner's words are flat ports.
static void repeat_for_corners(lowering *state, stage_variable *variable) {
    enum { MOST_CORNERS = 3 };
    uint32_t corners = variable->declared->type->element->count;
    if (corners > MOST_CORNERS)
        spirv_invalid(&state->reader, "a PerVertexKHR input has at most 3 elements");
    stage_variable repeated = {variable->declared};
    for (uint32_t corner = 0; corner < corners; corner++) {
        FOR_EACH (word, variable->words) {
            word->port.interpolation = FLAT;
            word->port.sample_point = (uint8_t)(AT_CORNER + corner);
            PUSH(state->reader.memory, repeated.words, *word);
        }
    }
    *variable = repeated;
}

static void add_variable(lowering *state, const definition *declared) {
    spirv_reader *reader = &state->reader;
    reader->at = declared->instruction;
    interface_variable split = spirv_split_interface(reader, declared, state->entry->stage);
    stage_variable *variable = NEW(reader->memory, stage_variable);
    *variable = (stage_variable){declared, split.per_vertex};
    FOR_EACH (part, split.parts)
        add_words(state, variable, part);
    if (split.per_vertex && state->entry->stage == SHALE_STAGE_FRAGMENT)
        repeat_for_corners(state, variable);
    port_list *record = record_of(state, variable);
    if (record) {
        variable->record_word = (uint32_t)record->count;
        FOR_EACH (word, variable->words)
            PUSH(reader->memory, *record, word->port);
    }
    PUSH(reader->memory, state->interface->variables, variable);
}

static ir_resource stage_binding(lowering *state, binding_kind kind) {
    return (ir_resource){ir_binding(state->ir, (binding_point){kind})};
}

static ir_value built_in_word(lowering *state, port word) {
    const uint32_t *size = state->facts->workgroup_size;
    uint32_t axis = word.component % 3;
    switch (word.id) {
    case SpvBuiltInGlobalInvocationId: {
        ir_value group = built_in_input(state, SpvBuiltInWorkgroupId, axis);
        ir_value first = with_constant(state, OP_imul, group, size[axis]);
        return ir_binary(state->ir, OP_iadd, first,
                         built_in_input(state, SpvBuiltInLocalInvocationId, axis));
    }
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInLocalInvocationId:
    case SpvBuiltInNumWorkgroups:
        if (word.component != axis)
            spirv_invalid(&state->reader, "this built-in has only 3 components");
        break;
    case SpvBuiltInWorkgroupSize: return constant(state, size[axis]);
    case SpvBuiltInFullyCoveredEXT:
    case SpvBuiltInShadingRateKHR:
    case SpvBuiltInBaryCoordKHR:
    case SpvBuiltInBaryCoordNoPerspKHR: return ir_input(state->ir, word);
    // As a load, it and all that follows from it are computed once for a draw.
    case SpvBuiltInViewIndex:
        return ir_load(state->ir, (ir_address){stage_binding(state, BINDING_VIEW)}, WORD_BYTES,
                       true);
    case SpvBuiltInDeviceIndex: return constant(state, 0);
    default: break;
    }
    ir_value of_subgroup = lower_subgroup_built_in(state, word.id, word.component);
    if (!of_subgroup && word.id > SpvBuiltInInstanceIndex &&
        (word.id < SpvBuiltInBaseVertex || word.id > SpvBuiltInDrawIndex))
        spirv_unsupported(&state->reader, "the built-in %s",
                          spirv_describe(&state->reader, SPIRV_BUILT_INS, word.id));
    return of_subgroup ? of_subgroup : ir_input(state->ir, word);
}

// What an output holds until it is written; 0 for zero.
static ir_value default_output(lowering *state, port word) {
    enum { Z = 2 };
    if (is_built_in(word, SpvBuiltInPointSize))
        return constant(state, float_bits(1));
    if (is_built_in(word, SpvBuiltInSampleMask))
        return constant(state, UINT32_MAX);
    if (is_built_in(word, SpvBuiltInFragDepth) && state->entry->stage == SHALE_STAGE_FRAGMENT)
        return built_in_input(state, SpvBuiltInFragCoord, Z);
    return 0;
}

static pointer place_in_variable(lowering *state, stage_variable *variable) {
    pointer place = lower_declare(state, variable->declared->type);
    place.stage_variable = variable;
    place.is_writable = !is_input(variable);
    variable->variable = place.variable;
    for (uint32_t i = 0; i < variable->words.count; i++) {
        const stage_word *word = &variable->words.items[i];
        ir_value start = !is_input(variable)               ? default_output(state, word->port)
                         : word->port.kind == PORT_BUILTIN ? built_in_word(state, word->port)
                                                           : ir_input(state->ir, word->port);
        if (start)
            ir_set(state->ir, place.variable, i, 0, lower_from_port(state, word->scalar, start));
    }
    // Demoting must show in this built-in.
    if (state->helper && variable->words.count == 1 &&
        is_built_in(variable->words.items[0].port, SpvBuiltInHelperInvocation))
        place.variable = state->helper;
    return place;
}

// A control shader's invocation gives its own vertex the defaults.
static void set_record_defaults(lowering *state, const stage_variable *variable,
                                const pointer *place) {
    ir_value own = built_in_input(state, SpvBuiltInInvocationId, 0);
    ir_value vertex = ir_binary(state->ir, OP_iadd, place->dynamic,
                                with_constant(state, OP_imul, own, place->vertex_stride));
    for (uint32_t i = 0; i < variable->words.count; i++) {
        ir_value start = default_output(state, variable->words.items[i].port);
        if (start)
            ir_store(state->ir,
                     (ir_address){place->resource, place->offset + i * WORD_BYTES, vertex},
                     WORD_BYTES, start);
    }
}

static pointer place_in_record(lowering *state, const stage_variable *variable,
                               const port_list *record) {
    const spirv_type *type = variable->declared->type;
    bool reads = is_input(variable);
    binding_kind kind = !variable->per_vertex ? BINDING_PATCH_RECORD
                        : reads               ? BINDING_INPUT_RECORDS
                                              : BINDING_OUTPUT_RECORDS;
    system_value start = !variable->per_vertex ? SYSTEM_PATCH_OFFSET
                         : reads               ? SYSTEM_INPUT_OFFSET
                                               : SYSTEM_OUTPUT_OFFSET;
    pointer place = {SPACE_MEMORY,
                     type->element,
                     type->storage,
                     LAYOUT_RECORD,
                     .offset = variable->record_word * WORD_BYTES,
                     .dynamic = system_input(state, start, 0),
                     .extent = OUTSIDE,
                     .resource = stage_binding(state, kind),
                     .is_writable = !reads};
    if (!variable->per_vertex)
        return place;
    place.vertex_stride = (uint32_t)record->count * WORD_BYTES;
    // The array may be declared longer than the patch, beyond which lies another's data.
    if (reads && state->entry->stage != SHALE_STAGE_GEOMETRY)
        place.vertex_count = built_in_input(state, SpvBuiltInPatchVertices, 0);
    if (!reads)
        set_record_defaults(state, variable, &place);
    return place;
}

// An output that the code never names still counts if it has an initializer. So do `all` of a stage
// whose outputs are colours or are captured, since their targets get zeros.
static void add_unused_outputs(lowering *state, bool all) {
    const spirv_entry *entry = state->entry;
    for (uint32_t at = entry->first_interface; at < length_of(entry->instruction); at++) {
        const definition *declared = spirv_find(state->reader.module, entry->instruction[at]);
        bool has_initializer = length_of(declared->instruction) > 4;
        if (declared->type->storage != SpvStorageClassOutput || !(all || has_initializer))
            continue;
        bool is_new = true;
        spirv_spend(&state->reader, state->interface->variables.count);
        FOR_EACH (variable, state->interface->variables)
            is_new &= (*variable)->declared != declared;
        if (is_new)
            add_variable(state, declared);
    }
}

static record_layout layout_of(const port_list *record) {
    return (record_layout){record->items, (uint32_t)record->count};
}

void lower_begin_stage(lowering *state) {
    stage_interface *interface = state->interface = NEW(state->reader.memory, stage_interface);
    shale_stage stage = state->entry->stage;
    FOR_EACH (global, state->entry->globals) {
        uint32_t storage = global->variable->type->storage;
        if (storage == SpvStorageClassInput || storage == SpvStorageClassOutput)
            add_variable(state, global->variable);
    }
    bool captures = spirv_find_mode(state->entry, SpvExecutionModeXfb) &&
                    stage != SHALE_STAGE_TESS_CONTROL && stage < SHALE_STAGE_FRAGMENT;
    add_unused_outputs(state, stage == SHALE_STAGE_FRAGMENT || captures);
    if (captures)
        lower_describe_feedback(state, interface->variables.items, interface->variables.count);
    if (stage == SHALE_STAGE_GEOMETRY) {
        PUSH(state->reader.memory, interface->output_record, (port){PORT_SYSTEM, .id = SYSTEM_CUT});
        interface->emitted = ir_declare(state->ir, VERTEX_STREAMS);
        interface->starts_strip = ir_declare(state->ir, VERTEX_STREAMS);
        for (uint32_t stream = 0; stream < VERTEX_STREAMS; stream++)
            ir_set(state->ir, interface->starts_strip, stream, 0, constant(state, 1));
    }
    state->facts->input_record = layout_of(&interface->input_record);
    state->facts->output_record = layout_of(&interface->output_record);
    state->facts->patch_record = layout_of(&interface->patch_record);
    state->facts->primitive_record = layout_of(&interface->primitive_record);
    if (stage >= SHALE_STAGE_TASK)
        lower_begin_mesh(state);

    FOR_EACH (each, interface->variables) {
        stage_variable *variable = *each;
        state->reader.at = variable->declared->instruction;
        const port_list *record = record_of(state, variable);
        bool is_copied_on_emit = stage == SHALE_STAGE_GEOMETRY && !is_input(variable);
        pointer place = !record || is_copied_on_emit ? place_in_variable(state, variable)
                        : stage == SHALE_STAGE_MESH  ? lower_place_in_planes(state, variable)
                                                     : place_in_record(state, variable, record);
        lower_initialize(state, &place);
        // The later batches of a workgroup must not undo what the earlier ones have written.
        if (place.plane_bytes && has_operand(&state->reader, 4))
            ir_barrier(state->ir);
        lower_define_pointer(state, place);
    }
}

void lower_note_written(lowering *state, const pointer *target) {
    stage_variable *variable = target->stage_variable;
    uint64_t offset = target->offset - variable->first_plane, stride = word_stride(target);
    uint64_t end =
        MIN((offset + target->reach) / stride + target->type->words, variable->words.count);
    for (uint64_t i = offset / stride; i < end; i++) {
        spirv_spend(&state->reader, 1);
        variable->words.items[i].written = true;
    }
}

static ir_value output_word(lowering *state, const stage_variable *variable, uint32_t i) {
    return lower_to_port(state, variable->words.items[i].scalar,
                         ir_get(state->ir, variable->variable, i, 0));
}

// A built-in that nothing writes is left out, since its presence alone has effects.
static void give_outputs(lowering *state, const stage_variable *variable, map *given) {
    state->reader.at = variable->declared->instruction;
    for (uint32_t i = 0; i < variable->words.count; i++) {
        port word = variable->words.items[i].port;
        if (word.kind == PORT_BUILTIN && !variable->words.items[i].written)
            continue;
        uint32_t key[] = {word.kind, word.id, word.component, word.index};
        if (map_insert(state->reader.memory, given, key, sizeof key)->number++)
            spirv_invalid(&state->reader, "another output has the same location or built-in");
        ir_output(state->ir, word, output_word(state, variable, i));
    }
}

void lower_end_stage(lowering *state) {
    const stage_interface *interface = state->interface;
    if (state->entry->stage == SHALE_STAGE_GEOMETRY) {
        for (uint32_t stream = 0; stream <= state->facts->modes.last_stream; stream++)
            ir_output(state->ir, (port){PORT_SYSTEM, (uint8_t)stream, .id = SYSTEM_EMITTED},
                      ir_get(state->ir, interface->emitted, stream, 0));
        return;
    }
    if (state->entry->stage >= SHALE_STAGE_TASK)
        lower_end_mesh(state, interface->variables.items, interface->variables.count);
    map given = {0};
    FOR_EACH (variable, interface->variables)
        if (!is_input(*variable) && (*variable)->variable)
            give_outputs(state, *variable, &given);
}

static void emit_vertex(lowering *state, uint32_t stream) {
    const stage_interface *interface = state->interface;
    uint32_t record_words = (uint32_t)interface->output_record.count;
    spirv_spend(&state->reader, record_words + interface->variables.count);
    ir_value emitted = ir_get(state->ir, interface->emitted, stream, 0);
    primitive_modes *modes = &state->facts->modes;
    modes->last_stream = MAX(modes->last_stream, stream);
    ir_if(state->ir, with_constant(state, OP_ult, emitted, modes->output_vertices));
    ir_value place = with_constant(state, OP_iadd, emitted, stream * modes->output_vertices);
    ir_value skipped = with_constant(state, OP_imul, place, record_words * WORD_BYTES);
    ir_address address = {
        stage_binding(state, BINDING_OUTPUT_RECORDS), 0,
        ir_binary(state->ir, OP_iadd, system_input(state, SYSTEM_OUTPUT_OFFSET, 0), skipped)};
    FOR_EACH (each, interface->variables) {
        const stage_variable *variable = *each;
        for (uint32_t i = 0; !is_input(variable) && i < variable->words.count; i++) {
            address.offset = (variable->record_word + i) * WORD_BYTES;
            ir_store(state->ir, address, WORD_BYTES, output_word(state, variable, i));
        }
    }
    address.offset = (record_words - 1) * WORD_BYTES;
    ir_store(state->ir, address, WORD_BYTES, ir_get(state->ir, interface->starts_strip, stream, 0));
    ir_set(state->ir, interface->starts_strip, stream, 0, constant(state, 0));
    ir_set(state->ir, interface->emitted, stream, 0, with_constant(state, OP_iadd, emitted, 1));
    ir_end(state->ir);
}

bool lower_geometry(lowering *state) {
    uint32_t opcode = current_opcode(state);
    bool names_stream = opcode == SpvOpEmitStreamVertex || opcode == SpvOpEndStreamPrimitive;
    if (!names_stream && opcode != SpvOpEmitVertex && opcode != SpvOpEndPrimitive)
        return false;
    if (state->entry->stage != SHALE_STAGE_GEOMETRY)
        spirv_invalid(&state->reader, "only a geometry shader may use it");
    uint64_t stream = names_stream ? spirv_integer_operand(&state->reader, 1) : 0;
    if (stream >= VERTEX_STREAMS)
        return true; // nothing could see it
    if (opcode == SpvOpEmitVertex || opcode == SpvOpEmitStreamVertex)
        emit_vertex(state, stream);
    else
        ir_set(state->ir, state->interface->starts_strip, stream, 0, constant(state, 1));
    return true;
}
