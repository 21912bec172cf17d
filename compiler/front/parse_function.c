// Functions and methods: signatures, redeclarations, and bodies.
#include "compiler/front/check.h"
#include "compiler/front/parse_code.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/front/template.h"

static void check_parameter(parser *front, ast_variable *parameter, const ast_variable *previous) {
    const hlsl_type *type = parameter->type;
    if (type->kind == TYPE_VOID || type->kind == TYPE_STRING ||
        (type_is_unsized(type) && type_innermost(type)->kind != TYPE_RESOURCE))
        parameter->type = parser_error(front, parameter->at, "a parameter cannot have type '%s'",
                                       parser_spell(front, type))
                              ->type;
    if (previous && previous->initializer && !parameter->initializer)
        parser_error(front, parameter->at, "this parameter needs a default, as the one before has");
    if (parameter->modifiers & MODIFIER_STATIC)
        parser_error(front, parameter->at, "a parameter cannot be static");
    if (parameter->modifiers & MODIFIER_GROUPSHARED)
        parameter->modifiers |= MODIFIER_IN | MODIFIER_OUT;
    // A stream is only a handle, so there is nothing to copy back.
    if (type_has_trait(type, RESOURCE_STREAM))
        parameter->modifiers &= ~MODIFIER_OUT;
    // A query is never copied: the callee works on the caller's.
    if (type->holds_queries)
        parameter->modifiers |= MODIFIER_IN | MODIFIER_OUT;
    if (!(parameter->modifiers & MODIFIER_OUT))
        parameter->modifiers |= MODIFIER_IN;
}

// parameter = attributes specifiers word? dimensions annotations ("=" initializer)?
static void parse_parameter(parser *front, ast_function *function) {
    ast_variable *parameter = NEW(front->job->memory, ast_variable);
    parameter->at = parser_here(front);
    specifiers leading = parse_specifiers(front, parse_attributes(front, NULL));
    if (!leading.type)
        leading.type = parser_error(front, parameter->at, "'auto' is not allowed here")->type;
    if (parser_at(front, TOKEN_AND) || parser_at(front, TOKEN_STAR))
        parser_error(front, parser_advance(front)->at,
                     "HLSL has no references or pointers; use 'inout'");
    if (parser_at(front, TOKEN_NAME)) {
        parameter->at = parser_here(front);
        parameter->name = parser_advance(front)->name;
    }
    parameter->type = parse_dimensions(front, leading.type);
    parameter->is_parameter = true;
    parameter->modifiers = leading.modifiers;
    parameter->attributes = leading.attributes;
    parameter->index = function->local_count++;
    parse_annotations(front, parameter);
    if (parser_accept(front, TOKEN_ASSIGN)) {
        // An initializer would give an unbounded array its own size, but a parameter keeps none.
        ast_expr *value = check_initializer(front, parse_initializer(front), parameter->type);
        parameter->initializer = check_convert(front, value, parameter->type);
    }
    check_parameter(front, parameter,
                    function->parameters.count ? LAST(function->parameters) : NULL);
    if (function->parameters.count == LIMIT_PARAMETERS)
        diagnose_limit(front->job, parameter->at, "parameters", LIMIT_PARAMETERS);
    PUSH(front->job->memory, function->parameters, parameter);
}

static void add_self(parser *front, ast_function *function, const hlsl_type *owner) {
    function->self = NEW(front->job->memory, ast_variable);
    *function->self = (ast_variable){
        VARIABLE_LOCAL, unit_name(front->job, "this"), function->result.at,
        owner,          MODIFIER_IN | MODIFIER_OUT,    .index = function->local_count++};
}

// signature = "(" ("void" | parameter,...)? ")" "const"? dimensions annotations
ast_function *parse_signature(parser *front, const specifiers *leading, const resolved_name *name) {
    ast_function *function = NEW(front->job->memory, ast_function);
    function->name = name->name;
    function->result = (ast_variable){VARIABLE_LOCAL, name->name,         name->at,
                                      leading->type,  leading->modifiers, leading->attributes};
    if (!leading->type)
        function->result.type = parser_error(front, name->at, "'auto' is not allowed here")->type;
    name_scope *outside = front->now.scope;
    front->now.scope = function->scope = scope_for_definition(front, name->qualifier);
    const name_scope *home = scope_current(front);
    parser_expect(front, TOKEN_OPEN_PAREN);
    if (token_spells(parser_peek(front, 0), "void") &&
        parser_peek(front, 1)->kind == TOKEN_CLOSE_PAREN)
        parser_advance(front);
    if (!parser_at(front, TOKEN_CLOSE_PAREN)) {
        do
            parse_parameter(front, function);
        while (parser_accept(front, TOKEN_COMMA));
    }
    parser_expect(front, TOKEN_CLOSE_PAREN);
    if (home->kind == SCOPE_RECORD && !(leading->modifiers & MODIFIER_STATIC))
        add_self(front, function, home->owner);
    function->is_const_method =
        token_spells(parser_peek(front, 0), "const") && parser_advance(front);
    function->result.type = parse_dimensions(front, function->result.type);
    parse_annotations(front, &function->result);
    front->now.scope = outside;
    return function;
}

static const char *direction_of(const ast_variable *parameter) {
    if (!(parameter->modifiers & MODIFIER_OUT))
        return "";
    return parameter->modifiers & MODIFIER_IN ? "inout " : "out ";
}

const char *function_signature(parser *front, const ast_function *function) {
    arena *memory = front->job->memory;
    text_buffer text = {0};
    text_format(memory, &text, "%s %s(", parser_spell(front, function->result.type),
                function->name->text);
    for (size_t i = 0; i < function->parameters.count; i++) {
        const ast_variable *parameter = function->parameters.items[i];
        text_format(memory, &text, "%s%s%s", i ? ", " : "", direction_of(parameter),
                    parser_spell(front, parameter->type));
    }
    text_append(memory, &text, ")", 1);
    return text.items;
}

static bool same_parameters(const ast_function *first, const ast_function *second) {
    bool same = first->parameters.count == second->parameters.count &&
                first->is_const_method == second->is_const_method;
    for (size_t i = 0; same && i < first->parameters.count; i++) {
        const ast_variable *one = first->parameters.items[i], *other = second->parameters.items[i];
        same = one->type == other->type && one->type->kind != TYPE_ERROR &&
               !((one->modifiers ^ other->modifiers) & MODIFIER_OUT);
    }
    return same;
}

// Calls already point at `first`, so it takes over what the definition says.
static void merge_definition(parser *front, ast_function *first, ast_function *definition) {
    for (size_t i = 0; i < first->parameters.count; i++)
        if (!definition->parameters.items[i]->initializer)
            definition->parameters.items[i]->initializer = first->parameters.items[i]->initializer;
    for (const ast_attribute *old = first->result.attributes; old; old = old->next) {
        ast_attribute *copy = arena_copy(front->job->memory, old, sizeof *old);
        copy->next = definition->result.attributes;
        definition->result.attributes = copy;
    }
    if (!first->self)
        definition->self = NULL;
    definition->is_called = first->is_called;
    *first = *definition;
}

static ast_function *declare_function(parser *front, ast_function *function, name_scope *qualifier,
                                      bool has_body) {
    name_scope *scope = qualifier ? qualifier : scope_current(front);
    if (scope->kind == SCOPE_BLOCK)
        while (scope->kind != SCOPE_NAMESPACE)
            scope = scope->parent;
    location at = function->result.at;
    const char *name = function->name->text;
    for (const name_symbol *symbol = scope_find_own(scope, function->name); symbol;
         symbol = symbol->next_overload) {
        ast_function *first = symbol->function;
        if (!first || !same_parameters(first, function))
            continue;
        bool is_redefined = has_body && (first->body || first->body_start);
        if (is_redefined && qualifier && first->is_instance != !!front->template_depth) {
            if (!first->is_instance) // an explicit specialization outranks the template's method
                return function;
            is_redefined = false;
        }
        if (is_redefined || first->result.type != function->result.type) {
            parser_error(front, at,
                         is_redefined ? "redefinition of '%s'"
                                      : "'%s' was declared with another return type",
                         name);
            diagnose_note(front->job, first->result.at, "previous declaration is here");
            return function;
        }
        if (has_body)
            merge_definition(front, first, function);
        return first;
    }
    if (qualifier)
        parser_error(front, at, "this definition matches no declaration of '%s'", name);
    else if (scope->kind != SCOPE_RECORD && strpbrk(name, "+-*/%<>=!&|^~([") &&
             front->job->options.language < HLSL_202X)
        parser_error(front, at, "an overloaded operator must be a member of a struct");
    scope_declare(front, scope, SYMBOL_FUNCTION, function->name, at)->function = function;
    return function;
}

static void parse_function_body(parser *front, ast_function *function) {
    front->now.function = function;
    front->now.scope = scope_create(front, SCOPE_BLOCK, function->scope);
    function->body_start = 0;
    FOR_EACH (parameter, function->parameters)
        if ((*parameter)->name)
            scope_declare(front, front->now.scope, SYMBOL_VARIABLE, (*parameter)->name,
                          (*parameter)->at)
                ->variable = *parameter;
    unsigned open_structs = front->open_structs;
    front->open_structs = 0;
    function->body = parse_body(front);
    front->open_structs = open_structs;
}

void parse_late_body(parser *front, ast_function *function) {
    if (!function->body_start)
        return;
    parser_place saved = parser_detour(front, function->body_start, function->scope);
    parse_function_body(front, function);
    front->now = saved;
}

// function = signature (";" | body)
ast_function *parse_function(parser *front, const specifiers *leading, const resolved_name *name) {
    ast_function *function = parse_signature(front, leading, name);
    if (front->now.is_panicking) {
        if (!name->qualifier &&
            !scope_find_own(scope_current(front), name->name)) // calls then pass in silence
            scope_declare(front, scope_current(front), SYMBOL_UNKNOWN, name->name, name->at);
        return NULL;
    }
    bool has_body = parser_at(front, TOKEN_OPEN_BRACE);
    function = declare_function(front, function, name->qualifier, has_body);
    if (parser_at(front, TOKEN_COMMA)) {
        diagnose_unsupported(front->job, parser_here(front),
                             "several functions in one declaration");
    } else if (!has_body) {
        parser_expect(front, TOKEN_SEMICOLON);
    } else if (scope_current(front)->kind == SCOPE_BLOCK) {
        parser_error(front, name->at, "a function cannot be defined inside another");
        parser_skip_brackets(front);
    } else if (front->open_structs || front->now.scope->kind == SCOPE_TEMPLATE) {
        function->body_start = front->now.next;
        function->is_instance = front->template_depth;
        if (front->open_structs)
            PUSH(front->job->memory, front->late_bodies, function);
        parser_skip_brackets(front);
        if (function->is_called)
            template_require_body(front, function, function->result.at);
    } else {
        parser_place outside = parser_detour(front, front->now.next, function->scope);
        parse_function_body(front, function);
        outside.next = front->now.next;
        outside.is_panicking = front->now.is_panicking;
        front->now = outside;
    }
    return function;
}

// conversion = "inline"? "operator" type-name function
bool parse_conversion(parser *front, const ast_attribute *attributes) {
    bool is_inline = token_spells(parser_peek(front, 0), "inline");
    if (parser_peek(front, is_inline)->kind != TOKEN_OPERATOR)
        return false;
    front->now.next += is_inline;
    resolved_name name = {.at = parser_advance(front)->at};
    specifiers leading = {parse_type_name(front, NULL), .attributes = attributes};
    name.name = unit_name(front->job, arena_format(front->job->memory, "operator %s",
                                                   parser_spell(front, leading.type)));
    ast_function *function = parse_function(front, &leading, &name);
    if (front->job->options.language < HLSL_2021)
        parser_error(front, name.at, "overloaded operators need HLSL 2021");
    else if (function && (!function->self || function->parameters.count))
        parser_error(front, name.at, "a conversion operator must be a method without parameters");
    else if (function && function->result.type->kind > TYPE_VOID)
        PUSH(front->job->memory, function->self->type->record->conversions, function);
    return true;
}
