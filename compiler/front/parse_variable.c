// A variable's declarator, and where the variable then lives: in a struct, a function, a constant
// buffer or the globals.
#include "compiler/front/check.h"
#include "compiler/front/effects.h"
#include "compiler/front/parse_code.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/tree/constant.h"

ast_variable *variable_add_global(parser *front, ast_variable *variable, variable_kind kind) {
    variable->kind = kind;
    variable->index = (uint32_t)front->program->globals.count;
    PUSH(front->job->memory, front->program->globals, variable);
    return variable;
}

// A cbuffer is a ConstantBuffer of an unnamed struct, whose members are visible outside it.
ast_variable *variable_create_buffer(parser *front, identifier *name, location at,
                                     const char *shape) {
    hlsl_type *contents = struct_create(front, TYPE_STRUCT, name->text, at);
    contents->record->is_complete = true;
    ast_variable *buffer = NEW(front->job->memory, ast_variable);
    *buffer = (ast_variable){VARIABLE_RESOURCE, name, at,
                             type_resource(front->job, type_find_shape(shape), contents)};
    return buffer;
}

static void add_uniform(parser *front, name_symbol *symbol) {
    ast_variable *variable = symbol->variable;
    if (!front->now.buffer && !front->loose_data)
        front->loose_data =
            variable_add_global(front,
                                variable_create_buffer(front, unit_name(front->job, "$Globals"),
                                                       variable->at, "ConstantBuffer"),
                                VARIABLE_RESOURCE);
    symbol->buffer = front->now.buffer ? front->now.buffer : front->loose_data;
    if (variable->slot.letter == 'c' && !front->now.buffer) {
        variable->has_offset = true;
        variable->offset = REGISTER_BYTES * variable->slot.number;
    }
    if (variable->initializer)
        diagnose_warning(front->job, variable->at, "ignored-initializer",
                         "the initializer of '%s' is ignored, since the application sets it; "
                         "declare it 'static const' for a constant",
                         variable->name->text);
    variable->initializer = NULL;
    struct_add_field(front, symbol->buffer->type->element, variable);
}

static void add_push_constant(parser *front, name_symbol *symbol) {
    ast_variable *variable = symbol->variable;
    FOR_EACH (other, front->program->globals)
        if (attribute_find((*other)->attributes, ATTRIBUTE_PUSH_CONSTANT))
            parser_error(front, variable->at, "only one variable can be a push constant");
    if (variable->type->kind == TYPE_STRUCT && !variable->type->resource_count) {
        variable->type =
            type_resource(front->job, type_find_shape("ConstantBuffer"), variable->type);
        symbol->buffer = variable;
    } else if (!type_has_trait(variable->type, RESOURCE_UNIFORM)) {
        parser_error(front, variable->at, "a push constant must be a struct without resources");
    }
    variable_add_global(front, variable, VARIABLE_RESOURCE);
}

static void add_builtin(parser *front, ast_variable *variable, const ast_attribute *input,
                        const ast_attribute *output) {
    if (input && output)
        parser_error(front, variable->at,
                     "a variable cannot be both a built-in input and an output");
    else if (!(variable->modifiers & MODIFIER_STATIC))
        parser_error(front, variable->at, "a built-in variable must be static");
    else if (input && !(variable->modifiers & MODIFIER_CONST))
        parser_error(front, variable->at, "a built-in input must be const");
    else if (variable->initializer)
        parser_error(front, variable->at, "a built-in variable cannot have an initializer");
    else if (!type_is_numeric(type_innermost(variable->type)))
        parser_error(front, variable->at, "a built-in variable must hold numbers");
    FOR_EACH (other, front->program->globals) {
        const ast_attribute *opposite = attribute_find(
            (*other)->attributes, input ? ATTRIBUTE_BUILTIN_OUTPUT : ATTRIBUTE_BUILTIN_INPUT);
        if (opposite && opposite->numbers[0] == (input ? input : output)->numbers[0])
            parser_error(front, variable->at, "built-in %u cannot be both an input and an output",
                         opposite->numbers[0]);
    }
    variable_add_global(front, variable, VARIABLE_BUILTIN);
}

static void add_external(parser *front, name_symbol *symbol) {
    ast_variable *variable = symbol->variable;
    const hlsl_type *type = variable->type;
    if (attribute_find(variable->attributes, ATTRIBUTE_PUSH_CONSTANT)) {
        add_push_constant(front, symbol);
    } else if (type->resource_count == 0) {
        add_uniform(front, symbol);
    } else {
        if (type->resource_count != type->leaf_count)
            parser_error(front, variable->at,
                         "a global struct cannot hold both resources and data");
        if (type_has_trait(type_innermost(type), RESOURCE_STREAM))
            parser_error(front, variable->at, "a stream can only be a parameter");
        variable_add_global(front, variable, VARIABLE_RESOURCE);
    }
}

static void place_global(parser *front, name_symbol *symbol) {
    ast_variable *variable = symbol->variable;
    const ast_attribute *input = attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_INPUT);
    const ast_attribute *output = attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_OUTPUT);
    if (variable->type->holds_queries &&
        (variable->modifiers & (MODIFIER_STATIC | MODIFIER_GROUPSHARED)) != MODIFIER_STATIC)
        parser_error(front, variable->at, "a RayQuery must be local or static");
    if (input || output) {
        add_builtin(front, variable, input, output);
    } else if (attribute_find(variable->attributes, ATTRIBUTE_CONSTANT_ID)) {
        if (variable->initializer)
            variable->initializer =
                (ast_expr *)evaluate_constant(front->job, variable->initializer);
        if (!type_is_numeric(variable->type) || variable->type->leaf_count != 1 ||
            !variable->initializer)
            parser_error(front, variable->at,
                         "a specialization constant must be a scalar with a constant initializer");
        variable_add_global(front, variable, VARIABLE_SPECIALIZED);
    } else if (variable->modifiers & MODIFIER_GROUPSHARED) {
        if (variable->initializer)
            diagnose_warning(front->job, variable->at, "ignored-initializer",
                             "the initializer of a groupshared variable is ignored");
        if (variable->type->resource_count)
            parser_error(front, variable->at, "a resource cannot be groupshared");
        variable_add_global(front, variable, VARIABLE_GROUPSHARED);
    } else if (variable->modifiers & MODIFIER_STATIC) {
        variable_add_global(front, variable, VARIABLE_STATIC);
    } else {
        add_external(front, symbol);
    }
}

static void place_local(parser *front, ast_variable *variable, stmt_list *block) {
    if (variable->modifiers & MODIFIER_GROUPSHARED)
        parser_error(front, variable->at, "a groupshared variable must be global");
    if (variable->modifiers & MODIFIER_STATIC)
        variable_add_global(front, variable, VARIABLE_STATIC_LOCAL);
    else
        variable->index = front->now.function->local_count++;
    ast_stmt *statement = statement_create(front, STMT_DECLARE, variable->at);
    statement->variable = variable;
    PUSH(front->job->memory, *block, statement);
}

static void parse_bit_width(parser *front, ast_variable *field) {
    int64_t width;
    if (!parse_integer(front, "a bit-field's width", &width) || field->type->kind == TYPE_ERROR)
        return;
    if (front->job->options.language < HLSL_2021)
        parser_error(front, field->at, "bit-fields need HLSL 2021");
    else if (field->type == type_scalar(front->job, SCALAR_BOOL))
        diagnose_unsupported(front->job, field->at, "bit-fields of 'bool'");
    else if (!type_is_integer(field->type) || field->type->leaf_count != 1)
        parser_error(front, field->at, "a bit-field must be an integer, not '%s'",
                     parser_spell(front, field->type));
    else if (width < (field->name != NULL) || width > type_bits(field->type))
        parser_error(front, field->at, "a bit-field of '%s' takes from 1 to %u bits",
                     parser_spell(front, field->type), type_bits(field->type));
    else
        field->bit_width = (uint8_t)width;
}

// unnamed-bit-field = ":" width
void parse_unnamed_bit_field(parser *front, const hlsl_type *type) {
    ast_variable padding = {.at = parser_advance(front)->at, .type = type};
    parse_bit_width(front, &padding);
    struct_add_padding(front, scope_current(front)->owner, &padding);
}

static bool at_bit_width(parser *front) {
    const token *next = parser_peek(front, 1);
    if (!parser_at(front, TOKEN_COLON) || next->kind != TOKEN_NAME)
        return parser_at(front, TOKEN_COLON);
    const name_symbol *symbol = scope_find(front, next->name);
    return symbol && (symbol->kind == SYMBOL_CONSTANT || symbol->kind == SYMBOL_NAMESPACE ||
                      (symbol->variable && symbol->variable->kind == VARIABLE_STATIC));
}

static void initialize(parser *front, ast_variable *variable) {
    ast_expr *node = parse_initializer(front);
    if (node->kind != EXPR_LIST && variable->type->kind == TYPE_PARAMETER)
        variable->type = (node = check_concrete(front, node))->type;
    variable->initializer = check_initializer(front, node, variable->type);
    variable->initializer_has_effects =
        !front->now.function && evaluate_has_effects(variable->initializer);
    // A constant without a value would be reported again wherever one is demanded.
    if (type_is_unsized(variable->type) ||
        (variable->modifiers & MODIFIER_CONST && check_has_failed(variable->initializer)))
        variable->type = variable->initializer->type;
}

// The initializer may name the variable, as in "float x = f(x)" with an "out" parameter.
static void initialize_local(parser *front, ast_variable *variable) {
    const hlsl_type *type = variable->type;
    name_symbol early = {SYMBOL_VARIABLE, variable->name, variable->at, scope_current(front),
                         .variable = variable};
    bool has_size = type->leaf_count && !type_is_unsized(type);
    if (has_size && !(variable->modifiers & (MODIFIER_STATIC | MODIFIER_CONST)))
        front->now.initialized = &early;
    initialize(front, variable);
    front->now.initialized = NULL;
}

// A global array of resources needs no size, and a static member may get one where it is defined.
static bool may_be_unsized(const name_scope *scope, const ast_variable *global) {
    return scope->kind == SCOPE_RECORD ? !global->type->resource_count && !global->attributes
                                       : type_innermost(global->type)->kind == TYPE_RESOURCE;
}

static void require_complete(parser *front, ast_variable *variable, bool needs_size) {
    const hlsl_type *type = variable->type;
    if (type->kind == TYPE_PARAMETER)
        parser_error(front, variable->at, "'auto' needs an initializer that is not a list");
    else if (type->kind == TYPE_VOID || (type->kind == TYPE_STRUCT && !type->record->is_complete) ||
             (type->kind == TYPE_ARRAY && type_innermost(type)->kind == TYPE_STRING) ||
             (type_is_unsized(type) && needs_size))
        parser_error(front, variable->at, "'%s' has the incomplete type '%s'", variable->name->text,
                     parser_spell(front, type));
    else
        return;
    variable->type = check_failed(front)->type;
}

// Statics are initialized in the order of the globals, and a member's turn is at its definition.
static void move_to_last_global(parser *front, ast_variable *variable) {
    variable_list *globals = &front->program->globals;
    for (size_t i = variable->index; i + 1 < globals->count; i++) {
        globals->items[i] = globals->items[i + 1];
        globals->items[i]->index--;
    }
    globals->count--;
    variable_add_global(front, variable, variable->kind);
}

// Either may leave an array's size to the other.
static bool are_compatible(const hlsl_type *declared, const hlsl_type *defined) {
    return declared == defined ||
           (declared->kind == TYPE_ARRAY && defined->kind == TYPE_ARRAY &&
            declared->element == defined->element && !(declared->length && defined->length));
}

// Such as "const int S::count = 4".
static void define_static_member(parser *front, const resolved_name *name, const hlsl_type *base) {
    name_scope *outside = front->now.scope;
    front->now.scope = scope_for_definition(front, name->qualifier);
    const hlsl_type *type = parse_dimensions(front, base);
    const name_symbol *symbol = scope_find_own(name->qualifier, name->name);
    ast_variable *variable = symbol ? symbol->variable : NULL;
    if (!variable || variable->kind != VARIABLE_STATIC || !are_compatible(variable->type, type)) {
        parser_error(front, name->at, "this matches no static member called '%s'",
                     name->name->text);
        if (parser_accept(front, TOKEN_ASSIGN))
            parse_initializer(front);
    } else {
        variable->type = type_is_unsized(type) ? variable->type : type;
        if (parser_accept(front, TOKEN_ASSIGN)) {
            initialize(front, variable);
            move_to_last_global(front, variable);
        }
    }
    front->now.scope = outside;
}

// variable = name dimensions (":" width)? annotations ("=" initializer)?
name_symbol *parse_variable(parser *front, const specifiers *leading, const resolved_name *name,
                            stmt_list *block) {
    name_scope *scope = scope_current(front);
    const hlsl_type *type = leading->type ? leading->type : type_basic(front->job, TYPE_PARAMETER);
    if (name->qualifier) {
        if (block)
            parser_error(front, name->at, "a static member cannot be defined inside a function");
        define_static_member(front, name, type);
        return NULL;
    }
    if (leading->type)
        type = parse_dimensions(front, type);
    if (leading->modifiers & MODIFIER_OUT)
        parser_error(front, name->at, "only a parameter can be 'out' or 'inout'");
    ast_variable *variable = NEW(front->job->memory, ast_variable);
    *variable = (ast_variable){VARIABLE_LOCAL, name->name,         name->at,
                               type,           leading->modifiers, leading->attributes};
    bool is_field = scope->kind == SCOPE_RECORD && !(leading->modifiers & MODIFIER_STATIC);
    if (is_field && at_bit_width(front) && parser_advance(front))
        parse_bit_width(front, variable);
    parse_annotations(front, variable);
    effects_skip_extras(front, variable);
    if (parser_accept(front, TOKEN_ASSIGN))
        (block ? initialize_local : initialize)(front, variable);
    require_complete(front, variable, is_field || block || !may_be_unsized(scope, variable));

    name_symbol *symbol = scope_declare(front, scope, SYMBOL_VARIABLE, name->name, name->at);
    symbol->variable = variable;
    if (variable->type->kind == TYPE_STRING) {
        symbol->kind = SYMBOL_CONSTANT;
        symbol->constant = check_node(front, EXPR_STRING, variable->type, name->at, 0, NULL);
        bool has_text = variable->initializer && variable->initializer->kind == EXPR_STRING;
        symbol->constant->text = has_text ? variable->initializer->text : "";
    } else if (is_field) {
        if (variable->initializer)
            parser_error(front, name->at, "a struct's field cannot have an initializer");
        struct_add_field(front, scope->owner, variable);
    } else if (block) {
        place_local(front, variable, block);
    } else if (variable->type->kind != TYPE_ERROR) {
        place_global(front, symbol);
    }
    return symbol;
}

// As in "if (int count = f())". Returns NULL after an error.
name_symbol *parse_condition_variable(parser *front, stmt_list *block) {
    specifiers leading = parse_specifiers(front, NULL);
    resolved_name name = {.at = parser_here(front)};
    name.name = parser_expect_name(front);
    name_symbol *symbol = parse_variable(front, &leading, &name, block);
    return symbol->kind == SYMBOL_VARIABLE ? symbol : NULL;
}
