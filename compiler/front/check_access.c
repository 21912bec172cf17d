// Variables, members, swizzles and subscripts.
#include "compiler/front/bindless.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/lacking.h"
#include "compiler/front/scope.h"

static ast_expr *part_of(parser *front, expr_kind kind, const hlsl_type *type, location at,
                         ast_expr *whole, ast_expr *index) {
    ast_expr *node = check_node(front, kind, type, at, index ? 2 : 1, (ast_expr *[]){whole, index});
    node->is_place = whole->is_place;
    node->is_writable = whole->is_writable;
    return node;
}

static ast_expr *variable_node(parser *front, ast_variable *variable, location at) {
    ast_expr *node = check_node(front, EXPR_VARIABLE, variable->type, at, 0, NULL);
    node->variable = variable;
    node->is_place = variable->kind != VARIABLE_SPECIALIZED;
    node->is_writable = node->is_place && variable->kind != VARIABLE_RESOURCE &&
                        !(variable->modifiers & MODIFIER_CONST);
    return node;
}

static ast_expr *moved_to(parser *front, const ast_expr *node, location at) {
    ast_expr *copy = arena_copy(front->job->memory, node, sizeof *node);
    copy->at = at;
    return copy;
}

ast_expr *check_self(parser *front, location at) {
    const ast_function *function = front->now.function;
    if (!function || !function->self)
        return parser_error(front, at, "there is no object here: this is not inside a method");
    return variable_node(front, function->self, at);
}

ast_expr *check_contents(parser *front, ast_expr *node) {
    if (!type_has_trait(node->type, RESOURCE_BLOCK))
        return node;
    ast_expr *contents = CHECK_NODE(front, EXPR_CONTENTS, node->type->element, node->at, node);
    contents->is_place = true;
    return contents;
}

ast_expr *check_field(parser *front, ast_expr *object, ast_variable *field, location at) {
    ast_expr *node = part_of(front, EXPR_FIELD, field->type, at, object, NULL);
    node->variable = field;
    return fold_node(front, node);
}

static ast_expr *field_of(parser *front, ast_expr *object, const name_symbol *symbol, location at) {
    if (check_has_failed(object))
        return object;
    ast_expr *owner = check_as_base(front, object, symbol->home->owner);
    return owner ? check_field(front, owner, symbol->variable, at)
                 : parser_error(front, at, "'%s' needs an object of type '%s'", symbol->name->text,
                                parser_spell(front, symbol->home->owner));
}

static bool belongs_to_current_function(const parser *front, const name_symbol *symbol) {
    for (const name_scope *scope = front->now.scope; scope->kind == SCOPE_BLOCK;
         scope = scope->parent)
        if (scope == symbol->home)
            return true;
    return false;
}

ast_expr *check_variable(parser *front, const name_symbol *symbol, location at) {
    ast_variable *variable = symbol->variable;
    if (symbol->kind == SYMBOL_CONSTANT)
        return moved_to(front, symbol->constant, at);
    if (symbol->buffer) {
        ast_expr *contents = check_contents(front, variable_node(front, symbol->buffer, at));
        return symbol->buffer == variable ? contents : check_field(front, contents, variable, at);
    }
    if (variable->kind == VARIABLE_FIELD)
        return field_of(front, check_self(front, at), symbol, at);
    ast_expr *node = variable_node(front, variable, at);
    const ast_expr *constant = fold_constant_of(node);
    if (constant && type_is_numeric(node->type))
        return moved_to(front, constant, at);
    if (variable->kind == VARIABLE_LOCAL && !check_has_failed(node) &&
        !belongs_to_current_function(front, symbol))
        return parser_error(front, at, "'%s' is a local of another function", symbol->name->text);
    return node;
}

// Each reads a swizzle's components, and returns how many, or 0 if it is not valid.
static size_t read_vector_swizzle(const char *text, const hlsl_type *type, uint8_t *components) {
    const char *letters = strchr("xyzw", text[0]) ? "xyzw" : "rgba";
    size_t count = strlen(text);
    for (size_t i = 0; i < count; i++) {
        const char *found = strchr(letters, text[i]);
        if (i == MAX_COMPONENTS || !found || found - letters >= type->columns)
            return 0;
        components[i] = (uint8_t)(found - letters);
    }
    return count;
}

static size_t read_matrix_swizzle(const char *text, const hlsl_type *type, uint8_t *components) {
    size_t count = 0;
    for (; *text; text += 2) {
        if (count == MAX_COMPONENTS || *text++ != '_')
            return 0;
        char origin = *text == 'm' ? '0' : '1';
        text += *text == 'm';
        if (text[0] < origin || text[0] >= origin + type->rows || text[1] < origin ||
            text[1] >= origin + type->columns)
            return 0;
        components[count++] = (uint8_t)((text[0] - origin) * MAX_COMPONENTS + text[1] - origin);
    }
    return count;
}

static ast_expr *swizzle(parser *front, ast_expr *object, const identifier *name, location at) {
    if (object->kind != EXPR_CONSTANT)
        object = check_concrete(front, object);
    const hlsl_type *type = object->type;
    ast_expr *node = part_of(front, EXPR_SWIZZLE, type, at, object, NULL);
    size_t count = (type->kind == TYPE_MATRIX ? read_matrix_swizzle : read_vector_swizzle)(
        name->text, type, node->components);
    if (count == 0)
        return parser_error(front, at, "'%s' is not a swizzle of '%s'", name->text,
                            parser_spell(front, type));
    node->type = type_vector(front->job, type->scalar, (unsigned)count);
    for (size_t i = 0; i < count; i++)
        node->is_writable &= !memchr(node->components, node->components[i], i);
    return fold_node(front, node);
}

ast_expr *check_member(parser *front, ast_expr *object, identifier *name, location at) {
    object = check_contents(front, object);
    const hlsl_type *type = object->type;
    if (check_has_failed(object))
        return object;
    if (type_is_numeric(type))
        return swizzle(front, object, name, at);
    if (type->kind == TYPE_ARRAY && type->length && strcmp(name->text, "Length") == 0)
        return fold_scalar(front, SCALAR_UINT, (scalar_value){type->length}, at);
    name_scope *members = type->kind == TYPE_STRUCT ? type->record->members : NULL;
    const name_symbol *symbol = members ? scope_find_member(front, members, name) : NULL;
    if (!symbol && members &&
        (type->record->has_errors || (members->lacks_some && lacking_meet(front, name, at))))
        return check_failed(front);
    if (!symbol)
        return parser_error(front, at, "no member named '%s' in '%s'%s", name->text,
                            parser_spell(front, type),
                            members ? scope_hint(front, members, name) : "");
    if (symbol->kind != SYMBOL_VARIABLE && symbol->kind != SYMBOL_CONSTANT)
        return parser_error(front, at, "member '%s' is not a value%s", name->text,
                            symbol->kind == SYMBOL_FUNCTION ? ": call it with '()'" : "");
    return symbol->variable && symbol->variable->kind == VARIABLE_FIELD
               ? field_of(front, object, symbol, at)
               : check_variable(front, symbol, at);
}

ast_expr *check_element(parser *front, ast_expr *resource, ast_expr *index, ast_expr *level,
                        location at) {
    unit *job = front->job;
    const resource_shape *shape = resource->type->shape;
    if (!shape->dimensions || shape->traits & (RESOURCE_CUBE | RESOURCE_STREAM | RESOURCE_SUBPASS))
        return parser_error(front, at, "'%s' cannot be indexed",
                            parser_spell(front, resource->type));
    unsigned count = shape->dimensions + !!(shape->traits & RESOURCE_ARRAYED);
    index = check_convert(front, index, type_vector(job, SCALAR_UINT, count));
    if (level)
        level = check_convert(front, level, type_scalar(job, SCALAR_UINT));
    ast_expr *node = check_node(front, EXPR_ELEMENT, resource->type->element, at, level ? 3 : 2,
                                (ast_expr *[]){resource, index, level});
    node->is_place = true;
    node->is_writable = shape->traits & RESOURCE_WRITABLE;
    return node;
}

ast_expr *check_index(parser *front, ast_expr *object, ast_expr *index, location at) {
    unit *job = front->job;
    if (check_has_failed(object) || check_has_failed(index))
        return check_failed(front);
    object = check_concrete(front, check_contents(front, object));
    const hlsl_type *type = object->type;
    if (type->kind == TYPE_STRUCT)
        return check_operator_call(front, "[]", object, (expr_list){&index, 1}, at);
    if (type_has_role(type, RECORD_HEAP))
        return heap_index(front, object, index, at);
    if (type->kind == TYPE_RESOURCE)
        return check_element(front, object, index, NULL, at);
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX)
        return parser_error(front, at, "'%s' cannot be indexed", parser_spell(front, type));
    bool is_matrix = type->kind == TYPE_MATRIX;
    bool is_signed = type_family(index->type) == FAMILY_SIGNED;
    index = check_convert(front, index, type_scalar(job, is_signed ? SCALAR_INT : SCALAR_UINT));
    uint32_t length = type->kind == TYPE_ARRAY ? type->length
                      : is_matrix              ? type->rows
                                               : type->columns;
    scalar_value position =
        index->kind == EXPR_CONSTANT ? ast_scalar_at(index, 0) : (scalar_value){0};
    if (length && position.bits >= length) {
        const char *message = arena_format(job->memory, "index %lld is out of range for '%s'",
                                           (long long)position.integer, parser_spell(front, type));
        if (type->kind != TYPE_ARRAY || type->resource_count)
            return parser_error(front, index->at, "%s", message);
        diagnose_warning(job, index->at, "array-bounds", "%s", message);
    }
    const hlsl_type *element = type->kind == TYPE_ARRAY ? type->element
                               : is_matrix
                                   ? type_numeric(job, TYPE_VECTOR, type->scalar, 1, type->columns)
                                   : type_scalar(job, type->scalar);
    return fold_node(front, part_of(front, EXPR_INDEX, element, at, object, index));
}
