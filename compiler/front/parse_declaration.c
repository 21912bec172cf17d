// Declarations of every kind but functions and templates, wherever they stand.
#include "compiler/front/front.h"
#include "compiler/tree/constant.h"

static ast_variable *add_global(parser *front, ast_variable *variable, variable_kind kind) {
    variable->kind = kind;
    variable->index = (uint32_t)front->program->globals.count;
    PUSH(front->job->memory, front->program->globals, variable);
    return variable;
}

// A cbuffer is a ConstantBuffer of an unnamed struct, whose members are visible outside it.
static ast_variable *create_buffer(parser *front, identifier *name, location at,
                                   const char *shape) {
    hlsl_type *contents = struct_create(front, TYPE_STRUCT, name->text, at);
    contents->record->is_complete = true;
    ast_variable *buffer = NEW(front->job->memory, ast_variable);
    *buffer = (ast_variable){VARIABLE_RESOURCE, name, at,
                             type_resource(front->job, type_find_shape(shape), contents)};
    return buffer;
}

static void add_uniform(parser *front, name_symbol *symbol) {
    enum { REGISTER_BYTES = 16 };
    ast_variable *variable = symbol->variable;
    if (!front->now.buffer && !front->loose_data)
        front->loose_data = add_global(
            front,
            create_buffer(front, unit_name(front->job, "$Globals"), variable->at, "ConstantBuffer"),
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
    add_global(front, variable, VARIABLE_RESOURCE);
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
    add_global(front, variable, VARIABLE_BUILTIN);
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
        add_global(front, variable, VARIABLE_RESOURCE);
    }
}

static void place_global(parser *front, name_symbol *symbol) {
    ast_variable *variable = symbol->variable;
    const ast_attribute *input = attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_INPUT);
    const ast_attribute *output = attribute_find(variable->attributes, ATTRIBUTE_BUILTIN_OUTPUT);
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
        add_global(front, variable, VARIABLE_SPECIALIZED);
    } else if (variable->modifiers & MODIFIER_GROUPSHARED) {
        if (variable->initializer)
            diagnose_warning(front->job, variable->at, "ignored-initializer",
                             "the initializer of a groupshared variable is ignored");
        if (variable->type->resource_count)
            parser_error(front, variable->at, "a resource cannot be groupshared");
        add_global(front, variable, VARIABLE_GROUPSHARED);
    } else if (variable->modifiers & MODIFIER_STATIC) {
        add_global(front, variable, VARIABLE_STATIC);
    } else {
        add_external(front, symbol);
    }
}

static void place_local(parser *front, ast_variable *variable, stmt_list *block) {
    if (variable->modifiers & MODIFIER_GROUPSHARED)
        parser_error(front, variable->at, "a groupshared variable must be global");
    if (variable->modifiers & MODIFIER_STATIC)
        add_global(front, variable, VARIABLE_STATIC_LOCAL);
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
    else if (!type_is_integer(field->type) || field->type->leaf_count != 1)
        parser_error(front, field->at, "a bit-field must be an integer, not '%s'",
                     parser_spell(front, field->type));
    else if (width < 1 || width > type_bits(field->type))
        parser_error(front, field->at, "a bit-field of '%s' takes from 1 to %u bits",
                     parser_spell(front, field->type), type_bits(field->type));
    else
        field->bit_width = (uint8_t)width;
}

static bool at_bit_width(parser *front) {
    const token *next = parser_peek(front, 1);
    if (!parser_at(front, TOKEN_COLON) || next->kind != TOKEN_NAME)
        return parser_at(front, TOKEN_COLON);
    const name_symbol *symbol = scope_find(front, next->name);
    return symbol && (symbol->kind == SYMBOL_CONSTANT || symbol->kind == SYMBOL_NAMESPACE ||
                      (symbol->variable && symbol->variable->kind == VARIABLE_STATIC));
}

// Effects files put annotations in angle brackets, and sampler state in braces. DXC ignores both.
static void skip_effect_syntax(parser *front, const ast_variable *variable) {
    bool has_state = type_has_trait(type_innermost(variable->type), RESOURCE_SAMPLER) &&
                     parser_at(front, TOKEN_OPEN_BRACE);
    if (!has_state && !parser_at(front, TOKEN_LESS))
        return;
    diagnose_warning(front->job, parser_here(front), "effects-syntax", "effects syntax is ignored");
    if (has_state)
        parser_skip_brackets(front);
    while (!has_state && !parser_at(front, TOKEN_END) && !parser_accept(front, TOKEN_GREATER))
        parser_advance(front);
}

static void initialize(parser *front, ast_variable *variable) {
    size_t calls_before = front->calls_made;
    ast_expr *node = parse_initializer(front);
    variable->initializer_calls = front->calls_made != calls_before;
    if (node->kind != EXPR_LIST && variable->type->kind == TYPE_PARAMETER)
        variable->type = (node = check_concrete(front, node))->type;
    variable->initializer = check_initializer(front, node, variable->type);
    if (variable->type->kind == TYPE_ARRAY && !variable->type->length)
        variable->type = variable->initializer->type;
}

static void require_complete(parser *front, ast_variable *variable, bool may_be_unbounded) {
    const hlsl_type *type = variable->type;
    if (type->kind == TYPE_PARAMETER)
        parser_error(front, variable->at, "'auto' needs an initializer that is not a list");
    else if (type->kind == TYPE_VOID || (type->kind == TYPE_STRUCT && !type->record->is_complete) ||
             (type->kind == TYPE_ARRAY && type_innermost(type)->kind == TYPE_STRING) ||
             (type->kind == TYPE_ARRAY && !type->length &&
              !(may_be_unbounded && type_innermost(type)->kind == TYPE_RESOURCE)))
        parser_error(front, variable->at, "'%s' has the incomplete type '%s'", variable->name->text,
                     parser_spell(front, type));
    else
        return;
    variable->type = check_failed(front)->type;
}

// Such as "const int S::count = 4".
static void define_static_member(parser *front, const resolved_name *name, const hlsl_type *type) {
    const name_symbol *symbol = scope_find_own(name->qualifier, name->name);
    ast_variable *variable = symbol ? symbol->variable : NULL;
    ast_variable ignored = {.type = check_failed(front)->type};
    if (!variable || variable->kind != VARIABLE_STATIC || variable->type != type) {
        parser_error(front, name->at, "this matches no static member called '%s'",
                     name->name->text);
        variable = &ignored;
    }
    if (parser_accept(front, TOKEN_ASSIGN))
        initialize(front, variable);
}

// variable = name dimensions (":" width)? annotations ("=" initializer)?
name_symbol *parse_variable(parser *front, const specifiers *leading, const resolved_name *name,
                            stmt_list *block) {
    name_scope *scope = scope_current(front);
    const hlsl_type *type = leading->type ? parse_dimensions(front, leading->type)
                                          : type_basic(front->job, TYPE_PARAMETER);
    if (name->qualifier) {
        define_static_member(front, name, type);
        return NULL;
    }
    ast_variable *variable = NEW(front->job->memory, ast_variable);
    *variable = (ast_variable){VARIABLE_LOCAL, name->name,         name->at,
                               type,           leading->modifiers, leading->attributes};
    bool is_field = scope->kind == SCOPE_RECORD && !(leading->modifiers & MODIFIER_STATIC);
    if (is_field && at_bit_width(front) && parser_advance(front))
        parse_bit_width(front, variable);
    parse_annotations(front, variable);
    skip_effect_syntax(front, variable);
    if (parser_accept(front, TOKEN_ASSIGN))
        initialize(front, variable);
    require_complete(front, variable, !is_field && !block);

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

static void declare_alias(parser *front, identifier *name, location at, const hlsl_type *type,
                          uint32_t modifiers) {
    const name_symbol *old = scope_find_own(scope_current(front), name);
    if (old && old->kind == SYMBOL_TYPE && old->type == type)
        return;
    name_symbol *symbol = scope_declare(front, scope_current(front), SYMBOL_TYPE, name, at);
    symbol->type = type;
    symbol->modifiers = modifiers;
}

// operator-name = "operator" ("(" ")" | "[" "]" | punctuator)
static identifier *parse_operator_name(parser *front) {
    unit *job = front->job;
    location at = parser_here(front);
    if (job->options.language < HLSL_2021)
        parser_error(front, at, "overloaded operators need HLSL 2021");
    const token *first = parser_advance(front);
    const char *second = "";
    if (first->kind == TOKEN_OPEN_PAREN || first->kind == TOKEN_OPEN_BRACKET ||
        first->flags & TOKEN_JOINED) {
        token_kind closing = first->kind + (first->kind != TOKEN_GREATER);
        parser_expect(front, closing);
        second = token_spelling(closing);
    } else if (!token_precedence(first->kind) && first->kind != TOKEN_NOT &&
               first->kind != TOKEN_TILDE) {
        parser_error(front, at, "this operator cannot be overloaded in HLSL");
    }
    return unit_name(
        job, arena_format(job->memory, "operator%s%s", token_spelling(first->kind), second));
}

// declared-name = (scope "::")? (word | operator-name)
resolved_name parse_declared_name(parser *front) {
    resolved_name result = {.at = parser_here(front)};
    const token *first = parser_peek(front, 0);
    token_kind next = parser_peek(front, 1)->kind;
    const name_symbol *outer =
        first->kind == TOKEN_NAME && next == TOKEN_LESS ? scope_find(front, first->name) : NULL;
    if (first->kind == TOKEN_NAME &&
        (next == TOKEN_SCOPE || (outer && outer->kind == SYMBOL_TEMPLATE))) {
        result = scope_read_name(front);
        if (!parser_accept(front, TOKEN_SCOPE))
            return result;
        const hlsl_type *owner = result.symbol ? result.symbol->type : NULL;
        result.qualifier = owner && owner->record ? owner->record->members : NULL;
    }
    result.name = parser_accept(front, TOKEN_OPERATOR) ? parse_operator_name(front)
                                                       : parser_expect_name(front);
    return result;
}

// As in "if (int count = f())". Returns NULL after an error.
name_symbol *parse_condition_variable(parser *front, stmt_list *block) {
    specifiers leading = parse_specifiers(front, NULL);
    resolved_name name = {.at = parser_here(front)};
    name.name = parser_expect_name(front);
    name_symbol *symbol = parse_variable(front, &leading, &name, block);
    return symbol->kind == SYMBOL_VARIABLE ? symbol : NULL;
}

// simple-declaration = specifiers (function | variable,... ";" | ";")
static void parse_simple_declaration(parser *front, stmt_list *block,
                                     const ast_attribute *attributes) {
    if (parse_conversion(front, attributes))
        return;
    specifiers leading = parse_specifiers(front, attributes);
    if (parser_accept(front, TOKEN_SEMICOLON))
        return;
    const token *next = parser_peek(front, 0);
    if (next->kind != TOKEN_END && next[-1].kind == TOKEN_CLOSE_BRACE &&
        next->flags & TOKEN_STARTS_LINE && token_is_word(parser_peek(front, 1))) {
        parser_expect(front, TOKEN_SEMICOLON); // forgotten after a struct
        return;
    }
    do {
        resolved_name name = parse_declared_name(front);
        if (front->now.is_panicking)
            return;
        if (parser_at(front, TOKEN_OPEN_PAREN)) {
            parse_function(front, &leading, &name);
            return;
        }
        if (leading.is_typedef && leading.type)
            declare_alias(front, name.name, name.at, parse_dimensions(front, leading.type),
                          leading.modifiers);
        else
            parse_variable(front, &leading, &name, block);
    } while (parser_accept(front, TOKEN_COMMA));
    parser_expect(front, TOKEN_SEMICOLON);
}

static void parse_braced_declarations(parser *front) {
    parser_expect(front, TOKEN_OPEN_BRACE);
    parse_declarations(front, TOKEN_CLOSE_BRACE);
    parser_expect(front, TOKEN_CLOSE_BRACE);
}

// buffer = ("cbuffer" | "tbuffer") word annotations "{" declaration* "}"
static void parse_buffer(parser *front, const ast_attribute *attributes) {
    bool is_constant = parser_advance(front)->kind == TOKEN_CBUFFER;
    location at = parser_here(front);
    ast_variable *outer = front->now.buffer;
    ast_variable *buffer = create_buffer(front, parser_expect_name(front), at,
                                         is_constant ? "ConstantBuffer" : "TextureBuffer");
    buffer->attributes = attributes;
    parse_annotations(front, buffer);
    front->now.buffer = buffer;
    parse_braced_declarations(front);
    front->now.buffer = outer;
    add_global(front, buffer, VARIABLE_RESOURCE); // after the resources declared inside it
}

// namespace-alias = "namespace" word "=" name ";"
static void parse_namespace_alias(parser *front) {
    identifier *alias = parser_expect_name(front);
    parser_advance(front);
    resolved_name target = scope_read_name(front);
    if (target.symbol && target.symbol->kind == SYMBOL_NAMESPACE)
        scope_declare(front, front->now.scope, SYMBOL_NAMESPACE, alias, target.at)->inner =
            target.symbol->inner;
    else
        parser_error(front, target.at, "'%s' is not a namespace", target.name->text);
    parser_expect(front, TOKEN_SEMICOLON);
}

// namespace = "namespace" (word ("::" word)*)? "{" declaration* "}"
static void parse_namespace(parser *front) {
    name_scope *outside = front->now.scope;
    if (parser_peek(front, 1)->kind == TOKEN_ASSIGN) {
        parse_namespace_alias(front);
        return;
    }
    while (parser_at(front, TOKEN_NAME)) {
        const token *word = parser_advance(front);
        name_symbol *symbol = scope_find_own(front->now.scope, word->name);
        if (!symbol || symbol->kind != SYMBOL_NAMESPACE) {
            symbol = scope_declare(front, front->now.scope, SYMBOL_NAMESPACE, word->name, word->at);
            symbol->inner = scope_create(front, SCOPE_NAMESPACE, front->now.scope);
        }
        front->now.scope = symbol->inner;
        if (!parser_accept(front, TOKEN_SCOPE))
            break;
    }
    parse_braced_declarations(front);
    front->now.scope = outside;
}

// using = "using" (word "=" type-name | "namespace" name | name) ";"
static void parse_using(parser *front) {
    name_scope *scope = scope_current(front);
    if (parser_peek(front, 1)->kind == TOKEN_ASSIGN) {
        location at = parser_here(front);
        identifier *name = parser_expect_name(front);
        uint32_t modifiers = 0;
        parser_advance(front);
        const hlsl_type *type = parse_type_name(front, &modifiers);
        declare_alias(front, name, at, type, modifiers);
    } else {
        bool is_namespace = parser_accept(front, TOKEN_NAMESPACE);
        resolved_name name = scope_read_name(front);
        if (!name.symbol)
            scope_report_undeclared(front, &name, "use of undeclared identifier");
        else if (is_namespace && name.symbol->kind != SYMBOL_NAMESPACE)
            parser_error(front, name.at, "'%s' is not a namespace", name.name->text);
        else if (is_namespace)
            PUSH(front->job->memory, scope->imports, name.symbol->inner);
        for (const name_symbol *original = name.symbol;
             original && !is_namespace && original->home != scope && original->name;
             original = original->next_overload) {
            name_symbol *copy = scope_declare(front, scope, original->kind, name.name, name.at);
            *copy = *original;
            copy->name = name.name;
            copy->next_overload = NULL;
        }
    }
    parser_expect(front, TOKEN_SEMICOLON);
}

// static-assert = "static_assert" "(" constant ("," string)? ")" ";"
static void parse_static_assert(parser *front) {
    parser_expect(front, TOKEN_OPEN_PAREN);
    location at = parser_here(front);
    int64_t holds = true;
    parse_integer(front, "a static assertion", &holds);
    const ast_expr *message = parser_accept(front, TOKEN_COMMA) ? parse_assignment(front) : NULL;
    bool has_text = message && message->kind == EXPR_STRING;
    if (!holds)
        parser_error(front, at, "static assertion failed%s%s", has_text ? ": " : "",
                     has_text ? message->text : "");
    parser_expect(front, TOKEN_CLOSE_PAREN);
    parser_expect(front, TOKEN_SEMICOLON);
}

static bool skip_technique(parser *front) {
    const token *word = parser_peek(front, 0);
    if (!(token_spells(word, "technique") || token_spells(word, "technique10") ||
          token_spells(word, "technique11")) ||
        scope_find(front, word->name))
        return false;
    diagnose_warning(front->job, word->at, "effects-syntax", "effects syntax is ignored");
    parser_skip_declaration(front);
    return true;
}

void parse_declaration(parser *front, stmt_list *block, const ast_attribute *attributes) {
    bool in_namespace = scope_current(front)->kind == SCOPE_NAMESPACE;
    parser_enter(front);
    if (in_namespace && (parser_at(front, TOKEN_CBUFFER) || parser_at(front, TOKEN_TBUFFER)))
        parse_buffer(front, attributes);
    else if (in_namespace && parser_accept(front, TOKEN_NAMESPACE))
        parse_namespace(front);
    else if (parser_accept(front, TOKEN_USING))
        parse_using(front);
    else if (parser_accept(front, TOKEN_STATIC_ASSERT))
        parse_static_assert(front);
    else if (!block && parser_at(front, TOKEN_TEMPLATE))
        template_declare(front);
    else if (!parser_accept(front, TOKEN_SEMICOLON) && !skip_technique(front))
        parse_simple_declaration(front, block, attributes);
    parser_leave(front);
}

void parse_declarations(parser *front, token_kind until) {
    while (!parser_at(front, until) && !parser_at(front, TOKEN_END)) {
        size_t start = front->now.next;
        const ast_attribute *attributes = parse_attributes(front, NULL);
        if (front->now.scope->kind != SCOPE_NAMESPACE || !lacking_skip_declaration(front))
            parse_declaration(front, NULL, attributes);
        parser_recover(front, start);
    }
}
