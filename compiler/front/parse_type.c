// Modifiers, type names, array dimensions and template arguments.
#include "compiler/front/bindless.h"
#include "compiler/front/builtin.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/parse_code.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/front/template.h"

// Most modifiers, such as "sample" and "point", can also name variables.
bool parse_at_modifier(const parser *front) {
    const token *word = parser_peek(front, 0);
    if (word->kind != TOKEN_NAME || !word->name->modifier)
        return false;
    const token *next = parser_peek(front, 1);
    if (word->name->modifier & MODIFIER_MESH) // these can name types too
        return false;
    return token_is_word(next) || next->kind == TOKEN_SCOPE ||
           word->name->modifier & (MODIFIER_CONST | MODIFIER_STATIC);
}

bool parse_at_type(parser *front) {
    switch (parser_peek(front, 0)->kind) {
    case TOKEN_AUTO:
    case TOKEN_CLASS:
    case TOKEN_DECLTYPE:
    case TOKEN_ENUM:
    case TOKEN_STRUCT:
    case TOKEN_TYPEDEF:
    case TOKEN_TYPENAME:
    case TOKEN_UNSIGNED: return true;
    case TOKEN_NAME:
    case TOKEN_SCOPE: break;
    default: return false;
    }
    if (parse_at_modifier(front))
        return true;
    const name_symbol *symbol = scope_peek_name(front).symbol;
    return symbol && (symbol->kind == SYMBOL_TYPE || symbol->kind == SYMBOL_TEMPLATE);
}

bool parse_at_constructor(const parser *front) {
    const resolved_name *name = scope_peeked(front);
    return name && front->tokens[name->end].kind == TOKEN_OPEN_PAREN;
}

// Such as "vertices V corners", but not "payload p".
static bool at_mesh_modifier(parser *front) {
    const token *word = parser_peek(front, 0), *after = parser_peek(front, 2);
    return word->kind == TOKEN_NAME && word->name->modifier & MODIFIER_MESH &&
           token_is_word(parser_peek(front, 1)) &&
           (token_is_word(after) || ((after->kind == TOKEN_SCOPE || after->kind == TOKEN_LESS) &&
                                     !scope_find(front, word->name)));
}

static void parse_modifiers(parser *front, specifiers *result) {
    for (;;) {
        if (parse_at_modifier(front) || at_mesh_modifier(front))
            result->modifiers |= parser_advance(front)->name->modifier;
        else if (parser_accept(front, TOKEN_TYPEDEF))
            result->is_typedef = true;
        else
            return;
    }
}

static const hlsl_type *parse_named_type(parser *front, uint32_t *modifiers) {
    if (!parser_at(front, TOKEN_NAME) && !parser_at(front, TOKEN_SCOPE)) {
        parser_complain(front, "a type");
        return check_failed(front)->type;
    }
    resolved_name name = scope_read_name(front);
    if (name.symbol && name.symbol->kind == SYMBOL_TYPE) {
        if (type_is_interface(name.symbol->type))
            return parser_error(front, name.at, "the interface '%s' can only be a base, as in DXC",
                                name.name->text)
                ->type;
        *modifiers |=
            name.symbol->modifiers & ~(*modifiers & MODIFIER_MAJORNESS ? MODIFIER_MAJORNESS : 0);
        return name.symbol->type;
    }
    if (!name.symbol)
        scope_report_undeclared(front, &name, "unknown type name");
    else if (name.symbol->kind == SYMBOL_TEMPLATE)
        parser_error(front, name.at, "template '%s' needs arguments", name.name->text);
    else if (name.symbol->kind != SYMBOL_UNKNOWN)
        parser_error(front, name.at, "'%s' is not a type", name.name->text);
    if (parser_at(front, TOKEN_LESS))
        parse_template_arguments(front, NULL);
    return check_failed(front)->type;
}

// unsigned = "unsigned" integer-type?
static const hlsl_type *parse_unsigned(parser *front) {
    const token *word = parser_peek(front, 0);
    const hlsl_type *type =
        word->kind == TOKEN_NAME ? builtin_numeric_type(front->job, word->name->text) : NULL;
    if (!type)
        return type_scalar(front->job, SCALAR_UINT);
    parser_advance(front);
    if (!type_is_integer(type))
        return parser_error(front, word->at, "'%s' cannot be unsigned", word->name->text)->type;
    return type_with_scalar(front->job, type, scalar_integer(type_bits(type), false));
}

static const hlsl_type *parse_base_type(parser *front, uint32_t *modifiers) {
    if (parser_at(front, TOKEN_STRUCT) || parser_at(front, TOKEN_CLASS) ||
        parser_at(front, TOKEN_INTERFACE))
        return parse_struct(front);
    if (parser_accept(front, TOKEN_ENUM))
        return parse_enum(front);
    if (parser_accept(front, TOKEN_AUTO))
        return NULL;
    if (parser_accept(front, TOKEN_UNSIGNED))
        return parse_unsigned(front);
    if (parser_accept(front, TOKEN_DECLTYPE)) {
        parser_expect(front, TOKEN_OPEN_PAREN);
        const hlsl_type *type =
            check_concrete(front, parse_enclosed(front, parse_expression))->type;
        parser_expect(front, TOKEN_CLOSE_PAREN);
        return type;
    }
    parser_accept(front, TOKEN_TYPENAME);
    return parse_named_type(front, modifiers);
}

// specifiers = modifier* attributes modifier* base-type modifier*
specifiers parse_specifiers(parser *front, const ast_attribute *attributes) {
    specifiers result = {0};
    location at = parser_here(front);
    parser_enter(front);
    parse_modifiers(front, &result);
    result.attributes = parse_attributes(front, attributes);
    parse_modifiers(front, &result);
    uint32_t default_order =
        parser_peek(front, 0)->flags & TOKEN_ROW_MAJOR ? MODIFIER_ROW_MAJOR : MODIFIER_COLUMN_MAJOR;
    result.type = parse_base_type(front, &result.modifiers);
    parse_modifiers(front, &result);
    if ((result.modifiers & MODIFIER_MAJORNESS) == MODIFIER_MAJORNESS)
        parser_error(front, at, "a matrix cannot be both row_major and column_major");
    if (!(result.modifiers & MODIFIER_MAJORNESS) && !result.is_typedef)
        result.modifiers |= default_order;
    if (result.type && type_innermost(result.type)->kind == TYPE_RESOURCE)
        heap_note_modifiers(front, type_innermost(result.type), result.modifiers);
    front->program->has_precise |= result.modifiers & MODIFIER_PRECISE;
    parser_leave(front);
    return result;
}

// dimensions = ("[" constant? "]")*
const hlsl_type *parse_dimensions(parser *front, const hlsl_type *element) {
    location at = parser_here(front);
    if (!parser_accept(front, TOKEN_OPEN_BRACKET))
        return element;
    parser_enter(front);
    const hlsl_type *length = NULL;
    bool in_arguments = front->now.in_template_arguments;
    if (!parser_at(front, TOKEN_CLOSE_BRACKET))
        length = parse_template_argument(front, NULL);
    front->now.in_template_arguments = in_arguments;
    parser_expect(front, TOKEN_CLOSE_BRACKET);
    element = parse_dimensions(front, element);
    parser_leave(front);
    type_list parts = {(const hlsl_type *[]){element, length}, length ? 2 : 1};
    const hlsl_type *pattern = template_pattern(front, unit_name(front->job, "[]"), &parts);
    if (pattern)
        return pattern;
    if (length && (length->kind != TYPE_VALUE || length->value <= 0))
        return parser_error(front, at, "an array's size must be a positive integer, not '%s'",
                            parser_spell(front, length))
            ->type;
    if (element->kind == TYPE_VOID || type_is_unsized(element) ||
        (element->record && !element->record->is_complete))
        return parser_error(front, at, "an array cannot hold the incomplete type '%s'",
                            parser_spell(front, element))
            ->type;
    return type_array(front->job, element, length ? length->value : 0, PATCH_NONE, at);
}

// type-name = specifiers dimensions
const hlsl_type *parse_type_name(parser *front, uint32_t *modifiers) {
    location at = parser_here(front);
    bool is_bare = !parse_at_modifier(front);
    specifiers leading = parse_specifiers(front, NULL);
    if (!leading.type)
        return parser_error(front, at, "'auto' is not allowed here")->type;
    if (modifiers && !is_bare)
        *modifiers |= leading.modifiers;
    return parse_dimensions(front, leading.type);
}

// argument = template's name | type-name | constant
const hlsl_type *parse_template_argument(parser *front, uint32_t *modifiers) {
    bool is_type = parse_at_type(front);
    const resolved_name *name = scope_peeked(front);
    if (name && name->symbol && name->symbol->kind == SYMBOL_TEMPLATE &&
        name->symbol->generic->kind != TEMPLATE_VARIABLE)
        return template_as_argument(front, scope_read_name(front).symbol->generic);
    if (is_type && !parse_at_constructor(front))
        return parse_type_name(front, modifiers);
    ast_expr *node = parse_conditional(front);
    int64_t value;
    if (node->type->kind == TYPE_PARAMETER || check_has_failed(node))
        return node->type;
    if (!fold_integer(front, node, &value))
        return parser_error(front, node->at, "expected a constant integer%s", fold_hint(node))
            ->type;
    return type_value(front->job, value);
}

// template-arguments = "<" (argument,...)? ">"
type_list parse_template_arguments(parser *front, uint32_t *modifiers) {
    type_list arguments = {0};
    bool was_inside = front->now.in_template_arguments;
    parser_enter(front);
    parser_expect(front, TOKEN_LESS);
    front->now.in_template_arguments = true;
    if (!parser_at(front, TOKEN_GREATER)) {
        do
            PUSH(front->job->memory, arguments, parse_template_argument(front, modifiers));
        while (parser_accept(front, TOKEN_COMMA));
    }
    front->now.in_template_arguments = was_inside;
    parser_expect(front, TOKEN_GREATER);
    parser_leave(front);
    return arguments;
}
