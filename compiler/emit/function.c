// An "out" argument is copied through a temporary, left to right. But a place in groupshared memory
// or a buffer goes by address, so that atomics in the callee work, and so does any "this" outside
// the caller's locals. SPIR-V cannot pass such pointers, so the callee is emitted again for that
// kind of place, and is passed only the indices that are not constant.
#include "compiler/emit/function.h"

#include "compiler/emit/address.h"
#include "compiler/emit/expression.h"
#include "compiler/emit/stage.h"
#include "compiler/emit/statement.h"
#include "compiler/emit/value.h"

typedef ARRAY(uintptr_t) instance_key;
typedef ARRAY(uint32_t *) id_slots;

// One argument as the callee receives it.
typedef struct passed_argument {
    const ast_variable *parameter;
    enum { PASS_VALUE, PASS_POINTER, PASS_ADDRESS } manner;
    rvalue contents;
    lvalue place;
} passed_argument;

void function_begin(emitter *out, function_state *state, uint32_t id, const hlsl_type *result,
                    spv_span parameter_types, uint32_t control) {
    spv_words signature = {0};
    PUSH(out->memory, signature, emit_type(out, result));
    for (size_t i = 0; i < parameter_types.count; i++)
        PUSH(out->memory, signature, parameter_types.items[i]);
    uint32_t type = spv_type(&out->module, SpvOpTypeFunction, SPAN_OF(signature));
    spv_write(&out->module, &state->head, SpvOpFunction,
              WORDS(signature.items[0], id, control, type));
    state->code = out->spare_code;
    out->spare_code = (spv_words){0};
    state->caller = out->now;
    state->is_open = true;
    out->now = state;
}

void function_end(emitter *out) {
    function_state *state = out->now;
    const hlsl_type *result = state->function ? state->function->result.type : NULL;
    if (state->is_open && result && result->kind != TYPE_VOID)
        emit_terminator(out, SpvOpReturnValue,
                        WORDS(emit_op(out, SpvOpUndef, result, NO_WORDS).id));
    else if (state->is_open)
        emit_terminator(out, SpvOpReturn, NO_WORDS);
    emit_effect(out, SpvOpFunctionEnd, NO_WORDS);
    spv_define(&out->module, &state->head, SpvOpLabel, 0, NO_WORDS);
    spv_words *section = &out->module.sections[SECTION_FUNCTIONS];
    spv_append(&out->module, section, SPAN_OF(state->head));
    spv_append(&out->module, section, SPAN_OF(state->variables));
    spv_append(&out->module, section, SPAN_OF(state->code));
    state->code.count = 0;
    out->spare_code = state->code;
    out->now = state->caller;
}

// Gives the place its own path, and lists every id in it.
static id_slots slots_of(emitter *out, lvalue *place) {
    id_slots slots = {0};
    uint32_t *path = arena_copy(out->memory, place->path, place->depth * sizeof *path);
    place->path = path;
    for (size_t i = 0; i < place->depth; i++)
        PUSH(out->memory, slots, &path[i]);
    for (size_t i = 0; i < place->pick_count; i++) {
        PUSH(out->memory, slots, &place->picks[i].row);
        PUSH(out->memory, slots, &place->picks[i].column);
    }
    PUSH(out->memory, slots, &place->resource.selector);
    PUSH(out->memory, slots, &place->resource.index);
    return slots;
}

static bool is_dynamic(const emitter *out, uint32_t id) {
    return id && !emit_is_constant(out, id);
}

static uint32_t receive(emitter *out, uint32_t type) {
    return spv_define(&out->module, &out->now->head, SpvOpFunctionParameter, type, NO_WORDS);
}

static void receive_argument(emitter *out, const passed_argument *argument) {
    const ast_variable *parameter = argument->parameter;
    lvalue *local = &out->now->locals[parameter->index];
    if (argument->manner == PASS_ADDRESS) {
        *local = argument->place;
        id_slots slots = slots_of(out, local);
        FOR_EACH (slot, slots)
            if (is_dynamic(out, **slot))
                **slot = receive(out, out->module.results.items[**slot].type);
    } else if (argument->manner == PASS_POINTER) {
        *local = lvalue_variable(parameter->type,
                                 receive(out, out->module.results.items[argument->place.root].type),
                                 SpvStorageClassFunction);
        if (parameter->name)
            spv_name(&out->module, local->root, parameter->name->text);
    } else {
        rvalue received = argument->contents;
        received.id = receive(out, emit_type(out, parameter->type));
        *local = emit_local(out, parameter->type, parameter);
        emit_line(out, parameter->at);
        lvalue_store(out, local, received);
    }
}

static void define_instance(emitter *out, const ast_function *function, uint32_t id,
                            const passed_argument *arguments, size_t count, spv_span ids) {
    location call_at = out->at;
    spv_words types = {0};
    for (size_t i = 0; i < ids.count; i++)
        PUSH(out->memory, types, out->module.results.items[ids.items[i]].type);
    function_state state = {function,
                            .locals = NEW_ARRAY(out->memory, lvalue, function->local_count)};
    bool stays = attribute_find(function->result.attributes, ATTRIBUTE_NOINLINE);
    spv_name(&out->module, id, function->name->text);
    emit_apply_attributes(out, function->result.attributes, 0);
    function_begin(out, &state, id, function->result.type, SPAN_OF(types),
                   stays ? SpvFunctionControlDontInlineMask : SpvFunctionControlMaskNone);
    for (size_t i = 0; i < count; i++)
        receive_argument(out, &arguments[i]);
    emit_statement(out, function->body);
    function_end(out);
    out->at = call_at;
}

static passed_argument prepare(emitter *out, const ast_function *function,
                               const ast_variable *parameter, const call_argument *given) {
    passed_argument argument = {parameter, PASS_VALUE, given->contents, given->place};
    const lvalue *place = &given->place;
    bool is_self = parameter == function->self;
    if (place->kind == LVALUE_NONE)
        return argument;
    bool is_shared = place->kind == LVALUE_BUFFER || lvalue_is_groupshared(place) ||
                     lvalue_has_address(place) ||
                     (is_self && place->storage != SpvStorageClassFunction);
    // A copy of a mesh shader's output could not be read in, and would write others' elements back.
    is_shared |= place->mesh_output && (!place->depth || parameter->modifiers & MODIFIER_IN);
    bool is_query = parameter->type->holds_queries;
    is_shared |= is_query && place->storage != SpvStorageClassFunction;
    if (is_shared && place->type == parameter->type) {
        argument.manner = PASS_ADDRESS;
        return argument;
    }
    argument.manner = PASS_POINTER;
    if ((is_self || is_query) && !place->depth)
        return argument;
    argument.place = emit_local(out, parameter->type, NULL);
    if (parameter->modifiers & MODIFIER_IN)
        lvalue_store(out, &argument.place,
                     rvalue_convert(out, lvalue_load(out, place), parameter->type));
    return argument;
}

// Adds what the callee's code depends on to the key, and what it is passed to `ids`.
static void describe(emitter *out, passed_argument *argument, instance_key *key, spv_words *ids) {
    lvalue *place = &argument->place;
    PUSH(out->memory, *key, argument->manner);
    if (argument->manner != PASS_ADDRESS) {
        PUSH(out->memory, *ids,
             argument->manner == PASS_VALUE ? argument->contents.id : place->root);
        return;
    }
    const uintptr_t facts[] = {place->kind,
                               place->root,
                               place->depth,
                               place->pick_count,
                               (uintptr_t)place->bit_field,
                               (uintptr_t)place->resource.origins};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        PUSH(out->memory, *key, facts[i]);
    id_slots slots = slots_of(out, place);
    FOR_EACH (slot, slots) {
        bool is_passed = is_dynamic(out, **slot);
        PUSH(out->memory, *key, is_passed ? out->module.results.items[**slot].type : **slot);
        if (is_passed)
            PUSH(out->memory, *ids, **slot);
    }
}

static void copy_back(emitter *out, const passed_argument *argument, const lvalue *original) {
    if (argument->place.root != original->root || original->kind != LVALUE_VARIABLE)
        lvalue_store(out, original,
                     rvalue_convert(out, lvalue_load(out, &argument->place), original->type));
}

static rvalue call_passed(emitter *out, const ast_function *function, const call_argument *given,
                          passed_argument *arguments, size_t count) {
    const hlsl_type *type = function->result.type;
    instance_key key = {0};
    spv_words ids = {0};
    PUSH(out->memory, key, (uintptr_t)function);
    PUSH(out->memory, ids, 0);
    for (size_t i = 0; i < count; i++)
        describe(out, &arguments[i], &key, &ids);
    map_entry *entry =
        map_insert(out->memory, &out->instances, key.items, key.count * sizeof(uintptr_t));
    bool is_new = !entry->number;
    ids.items[0] = entry->number = is_new ? spv_new_id(&out->module, 0) : entry->number;
    if (is_new)
        define_instance(out, function, ids.items[0], arguments, count,
                        (spv_span){ids.items + 1, ids.count - 1});
    if (function == out->program->entry && !out->now->function)
        stage_begin_ordering(out);
    rvalue result = emit_op(out, SpvOpFunctionCall, type, SPAN_OF(ids));
    for (size_t i = 0; i < count; i++)
        if (arguments[i].manner == PASS_POINTER)
            copy_back(out, &arguments[i], &given[i].place);
    return result;
}

rvalue function_call(emitter *out, const ast_function *function, const call_argument *given) {
    size_t count = function->parameters.count + !!function->self;
    passed_argument *arguments = NEW_ARRAY(out->memory, passed_argument, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = prepare(out, function, ast_parameter_at(function, i), &given[i]);
    return call_passed(out, function, given, arguments, count);
}

// [[vk::ext_instruction]] makes a function stand for one instruction.
static rvalue call_instruction(emitter *out, const ast_expr *node,
                               const ast_attribute *instruction) {
    const ast_function *function = node->function;
    spv_words words = {0};
    for (size_t i = !!function->self; i < node->count; i++) {
        const ast_attribute *attributes = ast_parameter_at(function, i)->attributes;
        const ast_expr *operand = node->operands[i];
        uint32_t word;
        if (attribute_find(attributes, ATTRIBUTE_REFERENCE)) {
            lvalue place = emit_place(out, operand);
            if (place.kind != LVALUE_VARIABLE)
                diagnose_unsupported(out->job, operand->at, "vk::ext_reference to a resource");
            word = lvalue_pointer(out, &place, NULL);
        } else if (operand->type->resource_count) {
            diagnose_unsupported(out->job, operand->at, "resources in vk::ext_instruction");
        } else if (!attribute_find(attributes, ATTRIBUTE_LITERAL)) {
            word = emit_expression(out, operand).id;
        } else if (operand->kind == EXPR_CONSTANT) {
            word = (uint32_t)ast_scalar_at(operand, 0).bits;
        } else {
            diagnose_fatal(out->job, operand->at, "a vk::ext_literal argument must be a constant");
        }
        PUSH(out->memory, words, word);
    }
    emit_line(out, node->at);
    emit_apply_attributes(out, function->result.attributes, 0);
    if (instruction->text && *instruction->text)
        return emit_extended(out, instruction->text, instruction->numbers[0], node->type,
                             SPAN_OF(words));
    if (node->type->kind != TYPE_VOID)
        return emit_op(out, instruction->numbers[0] & UINT16_MAX, node->type, SPAN_OF(words));
    emit_effect(out, instruction->numbers[0] & UINT16_MAX, SPAN_OF(words));
    return emit_zero(out, node->type);
}

rvalue function_call_node(emitter *out, const ast_expr *node) {
    const ast_function *function = node->function;
    const ast_attribute *instruction =
        attribute_find(function->result.attributes, ATTRIBUTE_INSTRUCTION);
    if (instruction)
        return call_instruction(out, node, instruction);
    call_argument *given = NEW_ARRAY(out->memory, call_argument, node->count);
    passed_argument *arguments = NEW_ARRAY(out->memory, passed_argument, node->count);
    for (size_t i = 0; i < node->count; i++) {
        const ast_variable *parameter = ast_parameter_at(function, i);
        if (parameter->modifiers & MODIFIER_OUT)
            given[i].place = emit_place(out, node->operands[i]);
        else
            given[i].contents = emit_expression(out, node->operands[i]);
        if (parameter != function->self)
            arguments[i] = prepare(out, function, parameter, &given[i]);
    }
    if (function->self) // last, since the arguments may have changed the object
        arguments[0] = prepare(out, function, function->self, &given[0]);
    emit_line(out, node->at);
    return call_passed(out, function, given, arguments, node->count);
}
