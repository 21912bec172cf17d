// Moves values between the stage variables and the entry function's parameters and result.
#include "compiler/emit/code.h"
#include "compiler/emit/expression.h"
#include "compiler/emit/stage.h"
#include "compiler/emit/value.h"

lvalue stage_place(emitter *out, const stage_variable *variable, uint32_t vertex) {
    SpvStorageClass storage = variable->is_output ? SpvStorageClassOutput : SpvStorageClassInput;
    lvalue whole = lvalue_variable(stage_declared_type(out, variable), variable->id, storage);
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
    lvalue place = stage_place(out, variable, vertex);
    emit_line(out, variable->at);
    if (stage_has_location(variable))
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

// Turns the source's matrices into the variable's, or back.
static rvalue transpose(emitter *out, const stage_variable *variable, rvalue from,
                        const hlsl_type *to, bool writes) {
    rvalue_list leaves = {0};
    rvalue_flatten(out, from, &leaves);
    rvalue *moved = NEW_ARRAY(out->memory, rvalue, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++) {
        uint32_t own = stage_leaf(variable, i);
        moved[writes ? own : i] = leaves.items[writes ? i : own];
    }
    return rvalue_assemble(out, to, &(const rvalue *){moved}, 1);
}

// A NaN stays, and still drops the patch.
static rvalue limit_tessellation(emitter *out, const system_value *system, rvalue factor) {
    const ast_attribute *limit =
        attribute_find(out->program->entry->result.attributes, ATTRIBUTE_MAX_TESS_FACTOR);
    if (!limit || !out->options->dx_stages ||
        (system->builtin != SpvBuiltInTessLevelOuter &&
         system->builtin != SpvBuiltInTessLevelInner))
        return factor;
    rvalue most = emit_number(out, factor.type, float_from_bits(limit->numbers[0]));
    return rvalue_select(out, emit_binary(out, TOKEN_GREATER, factor, most), most, factor);
}

static void write_variable(emitter *out, const stage_variable *variable, rvalue contents,
                           uint32_t vertex) {
    if (variable->by_columns)
        contents = transpose(out, variable, contents, variable->type, true);
    lvalue place = stage_place(out, variable, vertex);
    // A mesh shader writes where its own statement stands.
    if (out->options->stage != STAGE_MESH)
        emit_line(out, variable->at);
    if (stage_has_location(variable) || !variable->system->length) {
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
        rvalue leaf = rvalue_convert(out, leaves.items[i], element.type);
        lvalue_store(out, &element, limit_tessellation(out, variable->system, leaf));
    }
}

static void read_leaves(emitter *out, const hlsl_type *type, size_t *next, uint32_t vertex,
                        rvalue *result) {
    if (!stage_is_flattened(type)) {
        const stage_variable *variable = &out->stage->variables.items[(*next)++];
        *result = stage_read_variable(out, variable, vertex);
        if (variable->by_columns)
            *result = transpose(out, variable, *result, type, false);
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
    if (!stage_is_flattened(type))
        write_variable(out, &out->stage->variables.items[(*next)++], contents, vertex);
    else if (type->kind == TYPE_STRUCT)
        FOR_EACH (field, type->record->fields)
            write_leaves(
                out, rvalue_read_bits(out, rvalue_part(out, contents, (*field)->member), *field),
                next, vertex);
    for (uint32_t i = 0; stage_is_flattened(type) && i < type->length; i++)
        write_leaves(out, rvalue_part(out, contents, i), next, vertex);
}

void stage_write(emitter *out, const stage_port *port, rvalue contents, uint32_t vertex) {
    write_leaves(out, contents, &(size_t){port->first}, vertex);
}
