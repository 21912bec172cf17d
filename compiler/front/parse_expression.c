// Expressions, from the comma operator down to literals.
#include "compiler/front/builtin.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/parse_code.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/tree/scalar.h"

static ast_expr *parse_unary(parser *front);

static scalar_kind integer_kind(const parser *front, const number_literal *number) {
    bool is_c_like = front->job->options.language == HLSL_202X;
    if (!is_c_like && !number->is_unsigned && !number->is_long && number->integer <= INT64_MAX)
        return SCALAR_LITERAL_INT;
    bool may_be_unsigned = number->is_unsigned || !number->is_decimal;
    if (!number->is_long && !number->is_unsigned && number->integer <= INT32_MAX)
        return SCALAR_INT;
    if (!number->is_long && may_be_unsigned && number->integer <= UINT32_MAX)
        return SCALAR_UINT;
    return !number->is_unsigned && number->integer <= INT64_MAX ? SCALAR_INT64 : SCALAR_UINT64;
}

static ast_expr *parse_number(parser *front, const token *word) {
    const compile_options *options = &front->job->options;
    number_literal number;
    if (!literal_number(front->job, word, &number))
        return check_failed(front);
    if (!number.is_float)
        return fold_scalar(front, integer_kind(front, &number), (scalar_value){number.integer},
                           word->at);
    scalar_kind kind = number.is_half   ? (options->native_16bit ? SCALAR_FLOAT16 : SCALAR_HALF)
                       : number.is_long ? SCALAR_DOUBLE
                       : number.is_single || options->language == HLSL_202X ? SCALAR_FLOAT
                                                                            : SCALAR_LITERAL_FLOAT;
    return fold_scalar(front, kind, scalar_of_number(number.real, kind), word->at);
}

static ast_expr *parse_string(parser *front) {
    ast_expr *node = check_node(front, EXPR_STRING, type_basic(front->job, TYPE_STRING),
                                parser_here(front), 0, NULL);
    text_buffer text = {0};
    while (parser_at(front, TOKEN_STRING))
        text_format(front->job->memory, &text, "%s",
                    literal_text(front->job, parser_advance(front)));
    node->text = text.items;
    return node;
}

ast_expr *parse_enclosed(parser *front, ast_expr *(*parse)(parser *front)) {
    bool was_inside = front->now.in_template_arguments;
    front->now.in_template_arguments = false;
    ast_expr *node = parse(front);
    front->now.in_template_arguments = was_inside;
    return node;
}

// arguments = "(" (assignment,...)? ")"
static expr_list parse_arguments(parser *front) {
    expr_list arguments = {0};
    parser_expect(front, TOKEN_OPEN_PAREN);
    if (!parser_at(front, TOKEN_CLOSE_PAREN)) {
        do
            PUSH(front->job->memory, arguments, parse_enclosed(front, parse_assignment));
        while (parser_accept(front, TOKEN_COMMA));
    }
    parser_expect(front, TOKEN_CLOSE_PAREN);
    return arguments;
}

static bool has_template(const name_symbol *symbol) {
    if (symbol && (symbol->kind == SYMBOL_POINTER_CAST ||
                   (symbol->kind == SYMBOL_INTRINSIC && strchr(symbol->name->text, ':'))))
        return true;
    for (; symbol; symbol = symbol->next_overload)
        if (symbol->generic || symbol->kind == SYMBOL_UNKNOWN)
            return symbol->generic;
    return false;
}

// named = name (template-arguments? arguments)?
static ast_expr *parse_named(parser *front) {
    resolved_name name = scope_read_name(front);
    const name_symbol *symbol = name.symbol;
    call_site call = {name.name, name.at};
    if (!symbol && !name.qualifier && front->now.initialized &&
        front->now.initialized->name == name.name)
        symbol = front->now.initialized;
    if (parser_at(front, TOKEN_LESS) && has_template(symbol))
        call.template_arguments = parse_template_arguments(front, NULL);
    bool is_call = parser_at(front, TOKEN_OPEN_PAREN);
    if (is_call && !(symbol && symbol->variable && symbol->variable->type->kind == TYPE_STRUCT)) {
        call.arguments = parse_arguments(front);
        if (!name.qualifier)
            symbol = scope_gather_overloads(front, symbol, &call);
        if (symbol)
            return check_call(front, symbol, &call);
    }
    if (!symbol)
        scope_report_undeclared(front, &name, "use of undeclared identifier");
    if (!symbol || symbol->kind == SYMBOL_UNKNOWN)
        return check_failed(front);
    if (symbol->kind == SYMBOL_VARIABLE || symbol->kind == SYMBOL_CONSTANT)
        return check_variable(front, symbol, name.at);
    return parser_error(front, name.at,
                        symbol->kind == SYMBOL_NAMESPACE ? "'%s' is a namespace, not a value"
                                                         : "'%s' is a function: call it with '()'",
                        name.name->text);
}

// constructor = type arguments
static ast_expr *parse_constructor(parser *front) {
    location at = parser_here(front);
    const hlsl_type *type = parse_type_name(front, NULL);
    if (!parser_at(front, TOKEN_OPEN_PAREN))
        return parser_error(front, at, "expected a value, not the type '%s'",
                            parser_spell(front, type));
    expr_list parts = parse_arguments(front);
    return check_construct(front, type, &parts, at);
}

// primary = literal | "this" | "(" expression ")" | constructor | named
static ast_expr *parse_primary(parser *front) {
    const token *first = parser_peek(front, 0);
    switch (first->kind) {
    case TOKEN_NUMBER: return parse_number(front, parser_advance(front));
    case TOKEN_STRING: return parse_string(front);
    case TOKEN_THIS: return check_self(front, parser_advance(front)->at);
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        return fold_scalar(front, SCALAR_BOOL, (scalar_value){first->kind == TOKEN_TRUE},
                           parser_advance(front)->at);
    case TOKEN_CHARACTER: {
        unsigned char code = (unsigned char)literal_text(front->job, parser_advance(front))[0];
        return fold_scalar(front, SCALAR_INT, (scalar_value){code}, first->at);
    }
    case TOKEN_OPEN_PAREN: {
        parser_advance(front);
        ast_expr *inner = parse_enclosed(front, parse_expression);
        parser_expect(front, TOKEN_CLOSE_PAREN);
        return inner;
    }
    default: break;
    }
    if (parse_at_type(front))
        return parse_constructor(front);
    if (first->kind == TOKEN_NAME || first->kind == TOKEN_SCOPE)
        return parse_named(front);
    parser_complain(front, "an expression");
    return check_failed(front);
}

// subscript = "[" expression "]"
static ast_expr *parse_subscript(parser *front) {
    parser_expect(front, TOKEN_OPEN_BRACKET);
    ast_expr *index = parse_enclosed(front, parse_expression);
    parser_expect(front, TOKEN_CLOSE_BRACKET);
    return index;
}

static bool takes_template_arguments(parser *front, const ast_expr *object, identifier *name) {
    const hlsl_type *type = object->type;
    if (type_has_trait(type, RESOURCE_BLOCK))
        type = type->element;
    if (type->kind == TYPE_STRUCT)
        return has_template(scope_find_member(front, type->record->members, name));
    return type->kind == TYPE_RESOURCE ||
           (type->kind == TYPE_ERROR &&
            builtin_numeric_type(front->job, token_text(parser_peek(front, 1))));
}

// member = "." "template"? (base "::")? word (template-arguments? arguments | subscript subscript)?
static ast_expr *parse_member(parser *front, ast_expr *object) {
    bool is_template = parser_accept(front, TOKEN_TEMPLATE);
    while (parser_peek(front, 1)->kind == TOKEN_SCOPE && parser_at(front, TOKEN_NAME)) {
        const token *word = parser_advance(front);
        const name_symbol *base = scope_find(front, word->name);
        ast_expr *part = base && base->type ? check_as_base(front, object, base->type) : NULL;
        object =
            part ? part : parser_error(front, word->at, "'%s' is not a base", word->name->text);
        parser_advance(front);
    }
    call_site call = {.at = parser_here(front), .object = object};
    call.name = parse_member_name(front);
    const char *level = type_has_trait(object->type, RESOURCE_MIPS) ? "mips" : "sample";
    if (type_has_trait(object->type, RESOURCE_MIPS | RESOURCE_MULTISAMPLED) &&
        strcmp(call.name->text, level) == 0) {
        ast_expr *which = parse_subscript(front);
        return check_element(front, object, parse_subscript(front), which, call.at);
    }
    if (parser_at(front, TOKEN_LESS) &&
        (is_template || takes_template_arguments(front, object, call.name)))
        call.template_arguments = parse_template_arguments(front, NULL);
    if (!parser_at(front, TOKEN_OPEN_PAREN))
        return check_member(front, object, call.name, call.at);
    call.arguments = parse_arguments(front);
    return check_method(front, &call);
}

static ast_expr *increment(parser *front, const token *sign, ast_expr *target) {
    return check_assignment(front, sign->kind == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS, target,
                            fold_scalar(front, SCALAR_LITERAL_INT, (scalar_value){1}, sign->at),
                            sign->at);
}

// postfix = primary (subscript | member | arguments | "++" | "--")*
static ast_expr *parse_postfix(parser *front) {
    for (ast_expr *node = parse_primary(front);;) {
        const token *next = parser_peek(front, 0);
        if (next->kind == TOKEN_OPEN_BRACKET) {
            node = check_index(front, node, parse_subscript(front), next->at);
        } else if (parser_accept(front, TOKEN_DOT)) {
            node = parse_member(front, node);
        } else if (next->kind == TOKEN_OPEN_PAREN) {
            node = check_operator_call(front, "()", node, parse_arguments(front), next->at);
        } else if (next->kind == TOKEN_INCREMENT || next->kind == TOKEN_DECREMENT) {
            node = increment(front, parser_advance(front), node);
            node->is_postfix = true;
            node->is_place = node->is_writable = false;
        } else {
            return node;
        }
    }
}

// After "(", a type starts a cast unless it starts a constructor.
static bool accept_cast_opening(parser *front) {
    if (!parser_accept(front, TOKEN_OPEN_PAREN))
        return false;
    size_t start = front->now.next;
    if (parse_at_type(front) && !parse_at_constructor(front))
        return true;
    front->now.next = start - 1;
    return false;
}

// sizeof = "sizeof" ("(" type-name ")" | unary)
static ast_expr *parse_sizeof(parser *front, location at) {
    const hlsl_type *type;
    if (accept_cast_opening(front)) {
        type = parse_type_name(front, NULL);
        parser_expect(front, TOKEN_CLOSE_PAREN);
    } else {
        type = check_concrete(front, parse_unary(front))->type;
    }
    if (type->kind == TYPE_ERROR || type->kind >= TYPE_PARAMETER)
        return check_failed(front);
    if (type->kind < TYPE_SCALAR || type->kind > TYPE_STRUCT || type->resource_count)
        return parser_error(front, at, "'%s' has no size", parser_spell(front, type));
    return fold_scalar(front, SCALAR_UINT, (scalar_value){type_packed_size(type).size}, at);
}

// unary = ("+" | "-" | "!" | "~" | "++" | "--" | "(" type-name ")") unary | sizeof | postfix
static ast_expr *parse_unary(parser *front) {
    const token *first = parser_peek(front, 0);
    ast_expr *node;
    parser_enter(front);
    if (first->kind == TOKEN_PLUS || first->kind == TOKEN_MINUS || first->kind == TOKEN_NOT ||
        first->kind == TOKEN_TILDE) {
        parser_advance(front);
        node = check_unary(front, first->kind, parse_unary(front), first->at);
    } else if (parser_accept(front, TOKEN_INCREMENT) || parser_accept(front, TOKEN_DECREMENT)) {
        node = increment(front, first, parse_unary(front));
    } else if (parser_accept(front, TOKEN_SIZEOF)) {
        node = parse_sizeof(front, first->at);
    } else if (accept_cast_opening(front)) {
        const hlsl_type *type = parse_type_name(front, NULL);
        parser_expect(front, TOKEN_CLOSE_PAREN);
        node = check_cast(front, parse_unary(front), type, first->at);
    } else {
        node = parse_postfix(front);
    }
    parser_leave(front);
    return node;
}

// binary = unary (operator unary)*, by precedence
static ast_expr *parse_binary(parser *front, int loosest) {
    for (ast_expr *left = parse_unary(front);;) {
        const token *infix = parser_peek(front, 0);
        token_kind kind = infix->flags & TOKEN_JOINED ? TOKEN_SHIFT_RIGHT : infix->kind;
        if (token_precedence(kind) < loosest ||
            (infix->kind == TOKEN_GREATER && front->now.in_template_arguments))
            return left;
        parser_advance(front);
        if (kind == TOKEN_SHIFT_RIGHT)
            parser_advance(front);
        left = check_binary(front, kind, left, parse_binary(front, token_precedence(kind) + 1),
                            infix->at);
    }
}

static ast_expr *finish_assignment(parser *front, ast_expr *target) {
    static const uint8_t operations[TOKEN_KIND_COUNT] = {
        [TOKEN_ASSIGN] = TOKEN_ASSIGN,
        [TOKEN_PLUS_ASSIGN] = TOKEN_PLUS,
        [TOKEN_MINUS_ASSIGN] = TOKEN_MINUS,
        [TOKEN_STAR_ASSIGN] = TOKEN_STAR,
        [TOKEN_SLASH_ASSIGN] = TOKEN_SLASH,
        [TOKEN_PERCENT_ASSIGN] = TOKEN_PERCENT,
        [TOKEN_AND_ASSIGN] = TOKEN_AND,
        [TOKEN_OR_ASSIGN] = TOKEN_OR,
        [TOKEN_XOR_ASSIGN] = TOKEN_XOR,
        [TOKEN_SHIFT_LEFT_ASSIGN] = TOKEN_SHIFT_LEFT,
        [TOKEN_SHIFT_RIGHT_ASSIGN] = TOKEN_SHIFT_RIGHT};
    const token *infix = parser_peek(front, 0);
    if (!operations[infix->kind])
        return target;
    parser_advance(front);
    parser_enter(front);
    ast_expr *source = parse_assignment(front);
    parser_leave(front);
    return check_assignment(front, operations[infix->kind], target, source, infix->at);
}

// conditional = binary ("?" expression ":" assignment)?
// A chain of them is read in a loop, so that like one of "else if" it does not count as nesting.
ast_expr *parse_conditional(parser *front) {
    typedef struct choice {
        ast_expr *operands[3];
        location at;
    } choice;
    ARRAY(choice) chain = {0};
    ast_expr *last = parse_binary(front, 1);
    for (location at = parser_here(front); parser_accept(front, TOKEN_QUESTION);
         at = parser_here(front)) {
        if (++front->open_choices > LIMIT_TREE_DEPTH)
            diagnose_limit(front->job, at, "operators inside one another", LIMIT_TREE_DEPTH);
        parser_enter(front);
        ast_expr *chosen = parse_enclosed(front, parse_expression);
        parser_leave(front);
        PUSH(front->job->memory, chain, (choice){{last, chosen}, at});
        parser_expect(front, TOKEN_COLON);
        last = parse_binary(front, 1);
    }
    if (chain.count)
        last = finish_assignment(front, last);
    front->open_choices -= chain.count;
    while (chain.count) {
        choice *link = &chain.items[--chain.count];
        link->operands[2] = last;
        last =
            check_choice(front, front->job->options.language < HLSL_2021, link->operands, link->at);
    }
    return last;
}

// assignment = conditional (assignment-operator assignment)?
ast_expr *parse_assignment(parser *front) {
    return finish_assignment(front, parse_conditional(front));
}

// expression = assignment ("," assignment)*
ast_expr *parse_expression(parser *front) {
    ast_expr *node = parse_assignment(front);
    while (parser_accept(front, TOKEN_COMMA)) {
        ast_expr *last = check_concrete(front, parse_assignment(front));
        node = CHECK_NODE(front, EXPR_SEQUENCE, last->type, last->at, check_concrete(front, node),
                          last);
    }
    return node;
}

// Inner braces mean nothing in HLSL, so they are dropped here.
static void parse_list(parser *front, expr_list *items) {
    parser_enter(front);
    parser_advance(front);
    while (!parser_at(front, TOKEN_CLOSE_BRACE)) {
        if (parser_at(front, TOKEN_OPEN_BRACE))
            parse_list(front, items);
        else
            PUSH(front->job->memory, *items, parse_assignment(front));
        if (!parser_accept(front, TOKEN_COMMA))
            break;
    }
    parser_expect(front, TOKEN_CLOSE_BRACE);
    parser_leave(front);
}

// initializer = assignment | "{" (initializer,... ","?)? "}"
ast_expr *parse_initializer(parser *front) {
    if (!parser_at(front, TOKEN_OPEN_BRACE))
        return parse_assignment(front);
    location at = parser_here(front);
    expr_list items = {0};
    parse_list(front, &items);
    return check_node(front, EXPR_LIST, type_basic(front->job, TYPE_VOID), at, items.count,
                      items.items);
}

bool parse_integer(parser *front, const char *what, int64_t *value) {
    ast_expr *node = parse_conditional(front);
    if (fold_integer(front, node, value))
        return true;
    if (!check_has_failed(node))
        parser_error(front, node->at, "%s must be a constant integer%s", what, fold_hint(node));
    return false;
}
