#include "compiler/emit/variable.h"

#include "compiler/emit/expression.h"
#include "compiler/emit/function.h"
#include "compiler/emit/ray_query.h"
#include "compiler/emit/stage.h"
#include "compiler/emit/value.h"

static lvalue create_specialized(emitter *out, const ast_variable *variable) {
    const hlsl_type *type = variable->type;
    uint64_t bits = ast_scalar_at(variable->initializer, 0).bits;
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    bool is_bool = type->scalar == SCALAR_BOOL;
    SpvOp opcode = !is_bool ? SpvOpSpecConstant
                   : bits   ? SpvOpSpecConstantTrue
                            : SpvOpSpecConstantFalse;
    uint32_t id = spv_define(&out->module, &out->module.sections[SECTION_GLOBALS], opcode,
                             emit_type(out, type),
                             (spv_span){words, is_bool                 ? 0
                                               : type_bits(type) == 64 ? 2
                                                                       : 1});
    spv_name(&out->module, id, variable->name->text);
    spv_decorate(&out->module,
                 WORDS(id, SpvDecorationSpecId,
                       attribute_find(variable->attributes, ATTRIBUTE_CONSTANT_ID)->numbers[0]));
    return lvalue_variable(type, id, SpvStorageClassPrivate);
}

static lvalue create_builtin(emitter *out, const ast_variable *variable) {
    const ast_attribute *input = attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_INPUT);
    const ast_attribute *chosen =
        input ? input : attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_OUTPUT);
    SpvStorageClass storage = input ? SpvStorageClassInput : SpvStorageClassOutput;
    builtin_variable builtin =
        stage_builtin(out, chosen->numbers[0], storage, variable->type, variable->name->text);
    if (emit_type(out, builtin.type) != emit_type(out, variable->type))
        diagnose_error(out->job, variable->at, "built-in %u is already used as '%s'",
                       chosen->numbers[0], type_name(out->job, builtin.type));
    return lvalue_variable(variable->type, builtin.id, storage);
}

static lvalue create_storage(emitter *out, const ast_variable *variable) {
    bool is_shared = variable->kind == VARIABLE_GROUPSHARED;
    SpvStorageClass storage = is_shared ? SpvStorageClassWorkgroup : SpvStorageClassPrivate;
    if (variable == out->legal->payload)
        storage = SpvStorageClassTaskPayloadWorkgroupEXT;
    uint32_t initial = 0;
    if (type_is_unsized(variable->type) && !variable->type->resource_count)
        diagnose_fatal(out->job, variable->at, "'%s' is used, but never given a size",
                       variable->name->text);
    if (variable->initializer && !type_is_queries(variable->type))
        ray_query_refuse_copy(out, variable->type);
    if (!is_shared && !type_is_queries(variable->type))
        initial = variable->initializer && ast_starts_as_constant(variable)
                      ? emit_constant(out, variable->initializer).id
                      : emit_zero(out, variable->type).id;
    if (variable->kind == VARIABLE_STATIC && !ast_starts_as_constant(variable))
        PUSH(out->memory, out->uninitialized, (ast_variable *)variable);
    out->declared_at = variable->at;
    return lvalue_variable(
        variable->type,
        emit_global(out, storage, emit_type(out, variable->type), variable->name->text, initial),
        storage);
}

lvalue variable_place(emitter *out, const ast_variable *variable) {
    bool is_local = variable->kind == VARIABLE_LOCAL;
    lvalue *place = is_local ? &out->now->locals[variable->index] : &out->globals[variable->index];
    if (place->kind != LVALUE_NONE)
        return *place;
    // What has queries in it is Private, so that they can be passed by address.
    bool is_private = variable->type->holds_queries && variable->type->kind != TYPE_RAY_QUERY;
    *place = is_local && !is_private                  ? emit_local(out, variable->type, variable)
             : variable->kind == VARIABLE_SPECIALIZED ? create_specialized(out, variable)
             : variable->kind == VARIABLE_BUILTIN     ? create_builtin(out, variable)
                                                      : create_storage(out, variable);
    emit_apply_attributes(out, variable->attributes, place->root);
    return *place;
}

static void initialize(emitter *out, const ast_variable *variable, const ast_expr *initializer) {
    rvalue contents = emit_expression(out, initializer);
    lvalue place = variable_place(out, variable);
    emit_line(out, variable->at);
    lvalue_store(out, &place, contents);
}

// SPIR-V's variables last for a whole function. This copy of a pointer does nothing, but tells the
// checks that a variable starts afresh with each turn of a loop.
static void mark_declaration(emitter *out, const ast_variable *variable) {
    lvalue place = variable_place(out, variable);
    uint32_t pointer = emit_pointer_type(out, place.storage, emit_type(out, variable->type));
    emit_line(out, variable->at);
    emit_raw(out, SpvOpCopyObject, pointer, WORDS(place.root));
}

// A static local is set the first time that its declaration is reached.
void variable_declare(emitter *out, const ast_stmt *declaration) {
    const ast_variable *variable = declaration->variable;
    const ast_expr *initializer = declaration->value ? declaration->value : variable->initializer;
    if (variable->kind == VARIABLE_LOCAL && initializer)
        initialize(out, variable, initializer);
    else if (variable->kind == VARIABLE_LOCAL && out->options->debug_lines &&
             out->now->on_continue && !variable->type->resource_count &&
             !variable->type->holds_queries)
        mark_declaration(out, variable);
    if (variable->kind == VARIABLE_LOCAL || ast_starts_as_constant(variable))
        return;
    const hlsl_type *flag = emit_scalar_type(out, SCALAR_BOOL);
    uint32_t *pending = &out->initializers[variable->index], yes = emit_number(out, flag, 1).id;
    if (!*pending)
        *pending = emit_global(out, SpvStorageClassPrivate, emit_type(out, flag), NULL, yes);
    selection first =
        emit_if(out, OP(out, SpvOpLoad, flag, *pending).id, false, SpvSelectionControlMaskNone);
    initialize(out, variable, initializer);
    emit_effect(out, SpvOpStore, WORDS(*pending, emit_zero(out, flag).id));
    emit_end_if(out, &first);
}

bool variable_any_needs_code(const emitter *out) {
    FOR_EACH (global, out->program->globals)
        if ((*global)->kind == VARIABLE_STATIC && !ast_starts_as_constant(*global))
            return true;
    return false;
}

// One initializer can be the first to use another static, so each gets a function of its own, and
// function `id` then calls them in order of declaration.
void variable_initialize_statics(emitter *out, uint32_t id) {
    const hlsl_type *nothing = type_basic(out->job, TYPE_VOID);
    FOR_EACH (global, out->program->globals)
        if ((*global)->kind == VARIABLE_STATIC && (*global)->initializer_has_effects)
            variable_place(out, *global);
    for (size_t i = 0; i < out->uninitialized.count; i++) {
        const ast_variable *variable = out->uninitialized.items[i];
        function_state state = {0};
        out->initializers[variable->index] = spv_new_id(&out->module, 0);
        function_begin(out, &state, out->initializers[variable->index], nothing, NO_WORDS, 0);
        emit_line(out, variable->at);
        initialize(out, variable, out->legal->initializers[variable->index]);
        function_end(out);
    }
    function_state state = {0};
    function_begin(out, &state, id, nothing, NO_WORDS, 0);
    FOR_EACH (global, out->program->globals)
        if ((*global)->kind == VARIABLE_STATIC && out->initializers[(*global)->index])
            OP(out, SpvOpFunctionCall, nothing, out->initializers[(*global)->index]);
    function_end(out);
}
