// Flattens the entry point's signature into stage variables, gives them locations, and moves
// values between them and the entry function.
#include "compiler/emit/stage.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_STAGE_VARIABLES = 1024, MAX_DISTANCES = 8, TRIANGLE_VERTICES = 3 };

static bool is_aggregate(const hlsl_type *type) {
    return type_innermost(type)->kind == TYPE_STRUCT;
}

static uint32_t location_count(const hlsl_type *type) {
    if (type->kind == TYPE_ARRAY)
        return type->length * location_count(type->element);
    uint32_t rows = type_has_rows(type) ? type->rows : 1;
    return rows * (type_bits(type) == 64 && type->leaf_count / rows > 2 ? 2 : 1);
}

static void take_semantic(emitter *out, stage_variable *model, const ast_variable *declared) {
    size_t length = strlen(declared->semantic);
    while (length && isdigit((unsigned char)declared->semantic[length - 1]))
        length--;
    model->semantic = declared->semantic;
    model->name = arena_text(out->memory, declared->semantic, length);
    model->index = (uint32_t)strtoul(declared->semantic + length, NULL, 10);
    model->at = declared->semantic_at;
}

static void add_leaf(emitter *out, stage_variable *model, const hlsl_type *type) {
    const ast_variable *declared = model->declared;
    stage_variable variable = *model;
    variable.type = type;
    if (out->stage->variables.count == MAX_STAGE_VARIABLES)
        diagnose_limit(out->job, declared->at, "inputs and outputs", MAX_STAGE_VARIABLES);
    if (!type_is_numeric(type_innermost(type)))
        diagnose_fatal(out->job, declared->at, "'%s' cannot be an input or output of a stage",
                       type_name(out->job, type));
    if (!variable.name) {
        variable.semantic = variable.name = declared->name ? declared->name->text : "";
        variable.at = declared->at;
    }
    if (model->name || attribute_find(declared->attributes, ATTRIBUTE_BUILTIN))
        stage_classify(out, &variable);
    else
        diagnose_error(out->job, declared->at, "'%s' needs a semantic, as an %s of the entry point",
                       variable.name, variable.is_output ? "output" : "input");
    PUSH(out->memory, out->stage->variables, variable);
    model->index += location_count(type);
    model->semantic = arena_format(out->memory, "%s%u", variable.name, model->index);
}

// A semantic on a struct overrides its fields', and counts on through them.
static void add_variables(emitter *out, stage_variable *outer, const ast_variable *declared,
                          const hlsl_type *type) {
    stage_variable model = *outer;
    model.declared = declared;
    model.modifiers |= declared->modifiers;
    if (!outer->name && declared->semantic)
        take_semantic(out, &model, declared);
    if (!is_aggregate(type))
        add_leaf(out, &model, type);
    else if (type->kind == TYPE_STRUCT)
        FOR_EACH (field, type->record->fields)
            add_variables(out, &model, *field, (*field)->type);
    for (uint32_t i = 0; is_aggregate(type) && i < type->length; i++)
        add_variables(out, &model, declared, type->element);
    outer->index = model.index;
    outer->semantic = model.semantic;
}

void stage_add_port(emitter *out, const ast_variable *declared, const hlsl_type *type,
                    stage_variable model) {
    PUSH(out->memory, out->stage->ports, {declared, model.is_output, out->stage->variables.count});
    add_variables(out, &model, declared, type);
}

const stage_port *stage_find_port(emitter *out, const ast_variable *declared, bool is_output) {
    FOR_EACH (port, out->stage->ports)
        if (port->declared == declared && port->is_output == is_output)
            return port;
    return NULL;
}

static uint32_t declare(emitter *out, SpvStorageClass storage, const hlsl_type *type,
                        const char *name) {
    const hlsl_type *number = type_innermost(type);
    uint32_t id = emit_global(out, storage, emit_type(out, type), name, 0);
    if (storage == SpvStorageClassInput && out->options->stage == STAGE_PIXEL &&
        (type_is_integer(number) || type_bits(number) == 64))
        spv_decorate(&out->module, WORDS(id, SpvDecorationFlat));
    if (type_bits(number) == 16) {
        emit_extension(out, "SPV_KHR_16bit_storage", SPIRV_1_3);
        spv_capability(&out->module, SpvCapabilityStorageInputOutput16);
    }
    return id;
}

builtin_variable stage_builtin(emitter *out, SpvBuiltIn builtin, SpvStorageClass storage,
                               const hlsl_type *type, const char *name) {
    FOR_EACH (known, out->builtins)
        if (known->builtin == builtin && known->storage == storage)
            return *known;
    builtin_variable created = {builtin, storage, declare(out, storage, type, name), type};
    spv_decorate(&out->module, WORDS(created.id, SpvDecorationBuiltIn, builtin));
    stage_require_builtin(out, builtin, storage == SpvStorageClassOutput);
    if (builtin == SpvBuiltInFragDepth)
        spv_mode(&out->module, WORDS(out->entry_id, SpvExecutionModeDepthReplacing));
    if (builtin == SpvBuiltInHelperInvocation && out->options->spirv_version >= SPIRV_1_6)
        spv_decorate(&out->module, WORDS(created.id, SpvDecorationVolatile));
    PUSH(out->memory, out->builtins, created);
    return created;
}

rvalue stage_read_builtin(emitter *out, SpvBuiltIn builtin, scalar_kind scalar) {
    const hlsl_type *type = emit_scalar_type(out, scalar);
    builtin_variable variable = stage_builtin(out, builtin, SpvStorageClassInput, type, NULL);
    return rvalue_convert(out, OP(out, SpvOpLoad, variable.type, variable.id), type);
}

static const hlsl_type *without_bools(emitter *out, const hlsl_type *type) {
    if (type->kind == TYPE_ARRAY)
        return type_array(out->job, without_bools(out, type->element), type->length, PATCH_NONE,
                          out->at);
    return emit_retyped(out, type, type->scalar == SCALAR_BOOL ? SCALAR_UINT : type->scalar);
}

// Distances are packed by ascending index. Returns how many there are in all.
static uint32_t place_distance(emitter *out, stage_variable *variable) {
    uint32_t total = 0;
    FOR_EACH (other, out->stage->variables)
        if (other->system == variable->system && other->is_output == variable->is_output &&
            other->stream == variable->stream) {
            total += other->type->leaf_count;
            variable->first_element += other->index < variable->index ? other->type->leaf_count : 0;
        }
    if (total > MAX_DISTANCES)
        diagnose_error(out->job, variable->at, "there can be at most 8 of %s",
                       variable->system->name);
    return total;
}

static void decorate_interpolation(emitter *out, const stage_variable *variable) {
    static const uint32_t decorations[][2] = {{MODIFIER_FLAT, SpvDecorationFlat},
                                              {MODIFIER_NOPERSPECTIVE, SpvDecorationNoPerspective},
                                              {MODIFIER_CENTROID, SpvDecorationCentroid},
                                              {MODIFIER_SAMPLE, SpvDecorationSample}};
    if (out->options->stage != STAGE_PIXEL || variable->is_output)
        return;
    if (type_family(type_innermost(variable->type)) != FAMILY_FLOAT &&
        variable->modifiers & MODIFIER_INTERPOLATED)
        diagnose_error(
            out->job, variable->declared->at,
            "an integer or bool input cannot be interpolated: only 'nointerpolation' is allowed");
    for (size_t i = 0; i < COUNT_OF(decorations); i++)
        if (variable->modifiers & decorations[i][0] &&
            (!variable->system || decorations[i][0] >= MODIFIER_CENTROID))
            spv_decorate(&out->module, WORDS(variable->id, decorations[i][1]));
    if (variable->modifiers & MODIFIER_SAMPLE)
        spv_capability(&out->module, SpvCapabilitySampleRateShading);
}

static bool has_location(const stage_variable *variable) {
    return !variable->system || variable->system->role == ROLE_TARGET;
}

void stage_keep_vertices(emitter *out, const stage_variable *input) {
    size_t index = (size_t)(input - out->stage->variables.items);
    map_insert(out->memory, &out->origins->vertex_inputs, &index, sizeof index);
    out->origins->is_stale |= !input->vertices;
}

static bool keeps_vertices(const emitter *out, const stage_variable *variable) {
    size_t index = (size_t)(variable - out->stage->variables.items);
    return map_find(&out->origins->vertex_inputs, &index, sizeof index);
}

static const hlsl_type *stored_type(emitter *out, stage_variable *variable) {
    const system_value *system = variable->system;
    if (has_location(variable))
        return without_bools(out, variable->type);
    const hlsl_type *type = type_vector(out->job, system->scalar, system->components);
    uint32_t length =
        system->role == ROLE_DISTANCE ? place_distance(out, variable) : system->length;
    return system->length ? type_array(out->job, type, length, PATCH_NONE, out->at) : type;
}

static const hlsl_type *with_vertices(emitter *out, const stage_variable *variable) {
    return variable->vertices
               ? type_array(out->job, variable->stored, variable->vertices, PATCH_NONE, out->at)
               : variable->stored;
}

static void decorate_variable(emitter *out, const stage_variable *variable) {
    const system_value *system = variable->system;
    decorate_interpolation(out, variable);
    emit_apply_attributes(out, variable->declared->attributes, variable->id);
    if (keeps_vertices(out, variable)) {
        emit_extension(out, "SPV_KHR_fragment_shader_barycentric", 0);
        spv_capability(&out->module, SpvCapabilityFragmentBarycentricKHR);
        spv_decorate(&out->module, WORDS(variable->id, SpvDecorationPerVertexKHR));
    }
    if (variable->is_patch && (!system || system->length))
        spv_decorate(&out->module, WORDS(variable->id, SpvDecorationPatch));
    if (out->stage->stream_count > 1 && variable->is_output && !system)
        spv_decorate(&out->module, WORDS(variable->id, SpvDecorationStream, variable->stream));
    if (out->options->reflect &&
        !map_insert(out->memory, &out->stage->reflected, &variable->id, sizeof variable->id)
             ->number++) {
        emit_extension(out, "SPV_GOOGLE_hlsl_functionality1", SPIRV_1_4);
        spv_write_text(&out->module, &out->module.sections[SECTION_DECORATIONS],
                       SpvOpDecorateString, WORDS(variable->id, SpvDecorationUserSemantic),
                       variable->semantic, NO_WORDS);
    }
}

static void declare_variable(emitter *out, stage_variable *variable) {
    const system_value *system = variable->system;
    SpvStorageClass storage = variable->is_output ? SpvStorageClassOutput : SpvStorageClassInput;
    const char *name = arena_format(out->memory, "%s.var.%s", variable->is_output ? "out" : "in",
                                    variable->semantic);
    out->at = out->declared_at = variable->at;
    variable->stored = stored_type(out, variable);
    bool is_per_vertex =
        !system || system->role != ROLE_PLAIN || system->builtin == SpvBuiltInPointSize;
    if (keeps_vertices(out, variable))
        variable->vertices = TRIANGLE_VERTICES;
    else if (!is_per_vertex)
        variable->vertices = 0;
    const hlsl_type *whole = with_vertices(out, variable);
    SpvBuiltIn builtin = system ? system->builtin : 0;
    if (builtin == SpvBuiltInBaryCoordKHR && variable->modifiers & MODIFIER_NOPERSPECTIVE)
        builtin = SpvBuiltInBaryCoordNoPerspKHR;
    variable->id = has_location(variable) ? declare(out, storage, whole, name)
                                          : stage_builtin(out, builtin, storage, whole, name).id;
    if (system)
        stage_require_system_value(out, system);
    decorate_variable(out, variable);
}

static int by_semantic(const void *first, const void *second) {
    const stage_variable *one = *(stage_variable *const *)first,
                         *other = *(stage_variable *const *)second;
    int order = strcmp(one->semantic, other->semantic);
    return order ? order : (one > other) - (one < other);
}

static void check_distinct(emitter *out, const stage_variable *variable) {
    for (const stage_variable *other = out->stage->variables.items; other != variable; other++)
        if (other->is_output == variable->is_output && other->is_patch == variable->is_patch &&
            other->stream == variable->stream && other->index == variable->index &&
            (variable->is_output || !variable->system) &&
            strcasecmp(other->name, variable->name) == 0) {
            diagnose_error(out->job, variable->at, "semantic '%s' is used twice",
                           variable->semantic);
            diagnose_note(out->job, other->at, "the other use is here");
            return;
        }
}

static void assign_location(emitter *out, const stage_variable *variable, uint32_t number,
                            map *taken) {
    const ast_attribute *index = attribute_find(variable->declared->attributes, ATTRIBUTE_INDEX);
    spv_decorate(&out->module, WORDS(variable->id, SpvDecorationLocation, number));
    if (index)
        spv_decorate(&out->module, WORDS(variable->id, SpvDecorationIndex, index->numbers[0]));
    uint32_t key[] = {number, index ? index->numbers[0] : 0};
    if (map_insert(out->memory, taken, key, sizeof key)->number++)
        diagnose_error(out->job, variable->at, "location %u is used twice", number);
}

static void assign_locations(emitter *out, bool is_output) {
    ARRAY(stage_variable *) order = {0};
    size_t explicit_count = 0;
    FOR_EACH (variable, out->stage->variables)
        if (variable->is_output == is_output && has_location(variable)) {
            PUSH(out->memory, order, variable);
            explicit_count += !!attribute_find(variable->declared->attributes, ATTRIBUTE_LOCATION);
        }
    if (order.count && (out->options->alphabetical_locations ||
                        out->options->stage == (is_output ? STAGE_HULL : STAGE_DOMAIN)))
        qsort(order.items, order.count, sizeof *order.items, by_semantic);
    map taken = {0};
    uint32_t next = 0;
    FOR_EACH (entry, order) {
        const stage_variable *variable = *entry;
        const ast_attribute *given =
            attribute_find(variable->declared->attributes, ATTRIBUTE_LOCATION);
        if (!given && explicit_count)
            diagnose_fatal(out->job, variable->declared->at,
                           "this %s needs vk::location, since others have it",
                           is_output ? "output" : "input");
        FOR_EACH (target, order) // a pixel shader's other outputs come after its targets
            if (!variable->system && (*target)->system)
                next = MAX(next, (*target)->index + location_count((*target)->type));
        assign_location(out, variable,
                        given              ? given->numbers[0]
                        : variable->system ? variable->index
                                           : next,
                        &taken);
        next += variable->system ? 0 : location_count(variable->type);
    }
}

void stage_declare_variables(emitter *out) {
    FOR_EACH (variable, out->stage->variables)
        check_distinct(out, variable);
    diagnose_stop_on_errors(out->job);
    FOR_EACH (variable, out->stage->variables)
        declare_variable(out, variable);
    assign_locations(out, false);
    assign_locations(out, true);
}

static lvalue place_of(emitter *out, const stage_variable *variable, uint32_t vertex) {
    SpvStorageClass storage = variable->is_output ? SpvStorageClassOutput : SpvStorageClassInput;
    lvalue whole = lvalue_variable(with_vertices(out, variable), variable->id, storage);
    return variable->vertices ? lvalue_index(out, whole, vertex ? vertex : emit_uint(out, 0))
                              : whole;
}

static rvalue with_component(emitter *out, rvalue vector, rvalue component, uint32_t index) {
    return OP(out, SpvOpCompositeInsert, vector.type, component.id, vector.id, index);
}

// The flags that move Vulkan's built-ins toward Direct3D's.
static rvalue adjust_input(emitter *out, SpvBuiltIn builtin, rvalue read) {
    const compile_options *options = out->options;
    if (builtin == SpvBuiltInFragCoord && options->dx_position_w) {
        rvalue inverse = rvalue_part(out, read, 3);
        return with_component(
            out, read, emit_binary(out, TOKEN_SLASH, emit_number(out, inverse.type, 1), inverse),
            3);
    }
    if (builtin == SpvBuiltInVertexIndex && options->subtract_base_vertex)
        return emit_binary(out, TOKEN_MINUS, read,
                           rvalue_bitcast(out,
                                          stage_read_builtin(out, SpvBuiltInBaseVertex, SCALAR_INT),
                                          SCALAR_UINT));
    if (builtin == SpvBuiltInInstanceIndex && options->subtract_base_instance)
        return emit_binary(out, TOKEN_MINUS, read,
                           stage_read_builtin(out, SpvBuiltInBaseInstance, SCALAR_UINT));
    return read;
}

rvalue stage_read_variable(emitter *out, const stage_variable *variable, uint32_t vertex) {
    lvalue place = place_of(out, variable, vertex);
    emit_line(out, variable->at);
    if (has_location(variable))
        return rvalue_convert(out, lvalue_load(out, &place), variable->type);
    if (!variable->system->length)
        return rvalue_convert(
            out, adjust_input(out, variable->system->builtin, lvalue_load(out, &place)),
            variable->type);
    rvalue leaves[MAX_DISTANCES];
    for (uint32_t i = 0; i < variable->type->leaf_count; i++) {
        lvalue element = lvalue_index(out, place, emit_uint(out, variable->first_element + i));
        leaves[i] = lvalue_load(out, &element);
    }
    return rvalue_assemble(out, variable->type, &(const rvalue *){leaves}, 1);
}

static void write_variable(emitter *out, const stage_variable *variable, rvalue contents,
                           uint32_t vertex) {
    lvalue place = place_of(out, variable, vertex);
    emit_line(out, variable->at);
    if (has_location(variable) || !variable->system->length) {
        contents = rvalue_convert(out, contents, variable->stored);
        if (variable->system && variable->system->role == ROLE_POSITION && out->options->invert_y &&
            out->options->stage != STAGE_HULL)
            contents = with_component(
                out, contents, emit_negation(out, TOKEN_MINUS, rvalue_part(out, contents, 1)), 1);
        lvalue_store(out, &place, contents);
        return;
    }
    rvalue_list leaves = {0};
    rvalue_flatten(out, contents, &leaves);
    for (uint32_t i = 0; i < leaves.count; i++) {
        lvalue element = lvalue_index(out, place, emit_uint(out, variable->first_element + i));
        lvalue_store(out, &element, rvalue_convert(out, leaves.items[i], element.type));
    }
}

static void read_leaves(emitter *out, const hlsl_type *type, size_t *next, uint32_t vertex,
                        rvalue *result) {
    if (!is_aggregate(type)) {
        *result = stage_read_variable(out, &out->stage->variables.items[(*next)++], vertex);
        return;
    }
    if (type->kind == TYPE_STRUCT && type->record->member_count != type->record->fields.count)
        diagnose_unsupported(out->job, type->record->at,
                             "bit-fields in a stage's inputs and outputs");
    rvalue *parts = NEW_ARRAY(out->memory, rvalue, rvalue_part_count(type));
    for (uint32_t i = 0; i < rvalue_part_count(type); i++)
        read_leaves(out, rvalue_part_type(out, type, i), next, vertex, &parts[i]);
    *result = rvalue_construct(out, type, parts);
}

rvalue stage_read(emitter *out, const stage_port *port, const hlsl_type *type, bool is_per_vertex) {
    uint32_t count = is_per_vertex ? type->length : 1;
    rvalue *vertices = NEW_ARRAY(out->memory, rvalue, count);
    for (uint32_t i = 0; i < count; i++)
        read_leaves(out, is_per_vertex ? type->element : type, &(size_t){port->first},
                    is_per_vertex ? emit_uint(out, i) : 0, &vertices[i]);
    return is_per_vertex ? rvalue_construct(out, type, vertices) : vertices[0];
}

static void write_leaves(emitter *out, rvalue contents, size_t *next, uint32_t vertex) {
    const hlsl_type *type = contents.type;
    if (!is_aggregate(type))
        write_variable(out, &out->stage->variables.items[(*next)++], contents, vertex);
    else if (type->kind == TYPE_STRUCT)
        FOR_EACH (field, type->record->fields)
            write_leaves(
                out, rvalue_read_bits(out, rvalue_part(out, contents, (*field)->member), *field),
                next, vertex);
    for (uint32_t i = 0; is_aggregate(type) && i < type->length; i++)
        write_leaves(out, rvalue_part(out, contents, i), next, vertex);
}

void stage_write(emitter *out, const stage_port *port, rvalue contents, uint32_t vertex) {
    write_leaves(out, contents, &(size_t){port->first}, vertex);
}
