// Conversions: implicit ones and their cost, casts, constructors and initializer lists.
#include "compiler/front/bindless.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"

// Each step outweighs any number of the one before, so costs can be summed over a call.
#define COST_PROMOTION ((uint64_t)1 << 20)
#define COST_CONVERSION ((uint64_t)1 << 32)
#define COST_TRUNCATION ((uint64_t)1 << 44)
#define COST_OPERATOR ((uint64_t)1 << 54)

ast_expr *check_node(parser *front, expr_kind kind, const hlsl_type *type, location at,
                     size_t count, ast_expr *const *operands) {
    ast_expr *node = arena_allocate(front->job->memory, 1, sizeof *node + count * sizeof(void *));
    *node = (ast_expr){kind, .type = type, at, .count = (uint32_t)count, (ast_expr **)(node + 1)};
    for (size_t i = 0; i < count; i++)
        node->operands[i] = operands[i];
    return node;
}

ast_expr *check_failed(parser *front) {
    return check_node(front, EXPR_ERROR, type_basic(front->job, TYPE_ERROR), parser_here(front), 0,
                      NULL);
}

static uint64_t scalar_cost(scalar_kind from, scalar_kind to) {
    scalar_info source = hlsl_scalars[from], target = hlsl_scalars[to];
    bool crosses = (source.family == FAMILY_FLOAT) != (target.family == FAMILY_FLOAT) ||
                   target.family == FAMILY_BOOL;
    if (from == to)
        return 0;
    if (from == SCALAR_LITERAL_INT || from == SCALAR_LITERAL_FLOAT) {
        bool is_natural = to == SCALAR_INT || to == SCALAR_FLOAT;
        return (crosses ? COST_CONVERSION : 0) + (is_natural ? 1 : to == SCALAR_UINT ? 2 : 3);
    }
    if (!crosses && to > from && (source.family == target.family || from == SCALAR_BOOL))
        return COST_PROMOTION + (to - from) + (target.family == FAMILY_UNSIGNED);
    return COST_CONVERSION * (1 + crosses) + (target.bits != source.bits) + (to < SCALAR_INT) +
           (to > SCALAR_LITERAL_FLOAT && to != SCALAR_FLOAT);
}

static uint64_t shape_cost(const hlsl_type *from, const hlsl_type *to) {
    bool from_matrix = from->kind == TYPE_MATRIX, to_matrix = to->kind == TYPE_MATRIX;
    if (from->leaf_count == 1)
        return to->leaf_count > 1 ? COST_SPLAT : from->kind != to->kind;
    if (to->leaf_count == 1)
        return COST_TRUNCATION + from->leaf_count;
    if (from_matrix == to_matrix && (to->rows > from->rows || to->columns > from->columns))
        return COST_IMPOSSIBLE;
    if (from->leaf_count == to->leaf_count)
        return from_matrix == to_matrix                   ? 0
               : type_has_rows(from) || type_has_rows(to) ? COST_CONVERSION
                                                          : 2;
    if (from->leaf_count < to->leaf_count ||
        (from_matrix != to_matrix && (type_has_rows(from) || type_has_rows(to))))
        return COST_IMPOSSIBLE;
    return COST_TRUNCATION + from->leaf_count - to->leaf_count;
}

static bool derives_from(const hlsl_type *type, const hlsl_type *base) {
    if (type->kind == TYPE_STRUCT)
        FOR_EACH (field, type->record->fields)
            if ((*field)->is_base && derives_from((*field)->type, base))
                return true;
    return type == base;
}

static bool have_same_leaves(const hlsl_type *first, const hlsl_type *second) {
    bool same = first->leaf_count == second->leaf_count && first->leaf_count;
    for (uint32_t i = 0; same && i < first->leaf_count; i++) {
        const hlsl_type *one = type_leaf(first, i, NULL), *other = type_leaf(second, i, NULL);
        same = type_is_numeric(one) && type_is_numeric(other) ? one->scalar == other->scalar
                                                              : one == other;
    }
    return same;
}

static bool yields_resource(const hlsl_type *from, const hlsl_type *to) {
    return type_has_role(from, RECORD_DESCRIPTOR) && to->kind == TYPE_RESOURCE &&
           !type_has_trait(to, RESOURCE_STREAM | RESOURCE_SUBPASS);
}

static uint64_t standard_cost(const parser *front, const hlsl_type *from, const hlsl_type *to) {
    if (from == to || from->kind == TYPE_ERROR || to->kind == TYPE_ERROR)
        return 0;
    if (yields_resource(from, to) ||
        (type_has_role(from, RECORD_POINTER) && to->kind == TYPE_SCALAR &&
         (to->scalar == SCALAR_UINT64 || to->scalar == SCALAR_BOOL)))
        return COST_CONVERSION + (to->scalar != SCALAR_UINT64);
    if (type_is_numeric(from) && type_is_numeric(to)) {
        uint64_t shape = shape_cost(from, to);
        if (shape == COST_IMPOSSIBLE || to->kind == TYPE_ENUM ||
            (from->kind == TYPE_ENUM && from->record->is_scoped_enum))
            return COST_IMPOSSIBLE;
        return shape + scalar_cost(from->scalar, to->scalar);
    }
    if (type_has_trait(from, RESOURCE_BLOCK) && to->kind == TYPE_STRUCT)
        return derives_from(from->element, to) ? COST_PROMOTION : COST_IMPOSSIBLE;
    if (derives_from(from, to))
        return COST_CONVERSION + from->depth - to->depth;
    if (from->kind == TYPE_ARRAY && to->kind == TYPE_ARRAY &&
        (from->length == to->length || (type_is_unsized(to) && to->resource_count))) {
        uint64_t cost = standard_cost(front, from->element, to->element);
        if (from->element->leaf_count == to->element->leaf_count && cost != COST_IMPOSSIBLE)
            return cost + (from->length == to->length ? 1 : COST_CONVERSION);
    }
    if (from->kind == TYPE_RESOURCE && to->kind == TYPE_RESOURCE)
        return from->shape == to->shape && type_has_trait(from, RESOURCE_IMAGE) &&
                       from->element->leaf_count == to->element->leaf_count &&
                       type_family(from->element) == type_family(to->element) &&
                       type_bits(from->element) == type_bits(to->element)
                   ? COST_CONVERSION
                   : COST_IMPOSSIBLE;
    bool is_lax = front->job->options.language < HLSL_2021;
    return is_lax && have_same_leaves(from, to) ? 2 * COST_CONVERSION : COST_IMPOSSIBLE;
}

// The conversion operator, of a struct or its bases, whose result is nearest to `to`; else NULL.
static ast_function *find_conversion(const parser *front, const hlsl_type *from,
                                     const hlsl_type *to, uint64_t *cost) {
    ast_function *best = NULL;
    *cost = COST_IMPOSSIBLE;
    if (from->kind != TYPE_STRUCT)
        return NULL;
    FOR_EACH (conversion, from->record->conversions) {
        uint64_t own = standard_cost(front, (*conversion)->result.type, to);
        if (own < *cost) {
            best = *conversion;
            *cost = own;
        }
    }
    FOR_EACH (field, from->record->fields)
        if (!best && (*field)->is_base)
            best = find_conversion(front, (*field)->type, to, cost);
    return best;
}

// Returns the node itself if no conversion operator applies.
static ast_expr *call_conversion(parser *front, ast_expr *node, const hlsl_type *to) {
    uint64_t cost;
    ast_function *conversion =
        derives_from(node->type, to) ? NULL : find_conversion(front, node->type, to, &cost);
    return conversion ? check_chosen_call(front, conversion,
                                          &(call_site){conversion->name, node->at, node})
                      : node;
}

ast_expr *check_as_number(parser *front, ast_expr *node) {
    const ast_record *record = node->type->kind == TYPE_STRUCT ? node->type->record : NULL;
    if (!record || record->conversions.count != 1)
        return node;
    const hlsl_type *result = record->conversions.items[0]->result.type;
    return type_is_numeric(result) ? call_conversion(front, node, result) : node;
}

uint64_t check_cost(const parser *front, const hlsl_type *from, const hlsl_type *to) {
    uint64_t cost = standard_cost(front, from, to);
    return cost == COST_IMPOSSIBLE && find_conversion(front, from, to, &cost) ? cost + COST_OPERATOR
                                                                              : cost;
}

ast_expr *check_as_base(parser *front, ast_expr *object, const hlsl_type *base) {
    if (object->type == base)
        return object;
    if (object->type->kind == TYPE_STRUCT)
        FOR_EACH (field, object->type->record->fields)
            if ((*field)->is_base && derives_from((*field)->type, base))
                return check_as_base(front, check_field(front, object, *field, object->at), base);
    return NULL;
}

// A choice between literals has no width of its own, so the conversion moves into its branches.
static ast_expr *convert_number(parser *front, ast_expr *node, const hlsl_type *to) {
    if (node->type == to)
        return node;
    if (type_is_literal(node->type) && node->kind != EXPR_CONSTANT) {
        const hlsl_type *type = type_with_scalar(front->job, node->type, to->scalar);
        node = check_node(front, node->kind, type, node->at, node->count, node->operands);
        for (size_t i = 1; i < node->count; i++)
            node->operands[i] = convert_number(front, node->operands[i], type);
        if (type == to)
            return node;
    }
    return fold_node(front, CHECK_NODE(front, EXPR_CONVERT, to, node->at, node));
}

ast_expr *check_concrete(parser *front, ast_expr *node) {
    if (!type_is_literal(node->type))
        return node;
    scalar_kind kind = check_settled_scalar(node->type->scalar);
    for (size_t i = 0;
         kind != SCALAR_FLOAT && node->kind == EXPR_CONSTANT && i < node->type->leaf_count; i++) {
        int64_t value = ast_scalar_at(node, i).integer;
        if (value < INT32_MIN || value > INT32_MAX)
            kind = MAX(kind, value > 0 && value <= UINT32_MAX ? SCALAR_UINT : SCALAR_INT64);
    }
    return convert_number(front, node, type_with_scalar(front->job, node->type, kind));
}

// Gives each literal the type of the leaf that it fills, and checks that resources meet their like.
static ast_expr *flatten(parser *front, const hlsl_type *type, size_t count, ast_expr *const *parts,
                         location at) {
    ast_expr *node = check_node(front, EXPR_FLATTEN, type, at, count, parts);
    bool fills = count == 1 && type_is_numeric(parts[0]->type) && parts[0]->type->leaf_count == 1 &&
                 !type_has_role(parts[0]->type, RECORD_DESCRIPTOR);
    for (uint32_t i = 0, leaf = 0; i < count; leaf += parts[i++]->type->leaf_count) {
        if (type_has_role(parts[i]->type, RECORD_DESCRIPTOR) && leaf < type->leaf_count)
            node->operands[i] = check_convert(front, parts[i], type_leaf(type, leaf, NULL));
        const hlsl_type *given = node->operands[i]->type;
        for (uint32_t k = 0; !fills && (type->resource_count || given->resource_count) &&
                             k < given->leaf_count && leaf + k < type->leaf_count;
             k++) {
            const hlsl_type *from = type_leaf(given, k, NULL),
                            *to = type_leaf(type, leaf + k, NULL);
            if (type_is_numeric(from) ? !type_is_numeric(to)
                                      : check_cost(front, from, to) == COST_IMPOSSIBLE)
                return parser_error(front, parts[i]->at, "cannot convert from '%s' to '%s'",
                                    parser_spell(front, from), parser_spell(front, to));
        }
        if (!type_is_literal(given))
            continue;
        const hlsl_type *innermost = type_innermost(type);
        if (!type_is_numeric(innermost) && given->leaf_count == 1 && !fills &&
            leaf < type->leaf_count)
            innermost = type_leaf(type, leaf, NULL);
        node->operands[i] =
            type_is_numeric(innermost)
                ? convert_number(front, parts[i],
                                 type_with_scalar(front->job, given, innermost->scalar))
                : check_concrete(front, parts[i]);
    }
    return fold_node(front, node);
}

static ast_expr *apply_conversion(parser *front, ast_expr *node, const hlsl_type *to) {
    if (yields_resource(node->type, to))
        return heap_resource(front, node, to);
    if (type_is_numeric(node->type) && type_is_numeric(to))
        return convert_number(front, node, to);
    if (type_is_unsized(to) && to->resource_count)
        return CHECK_NODE(front, EXPR_FLATTEN, to, node->at, node);
    if (to->kind != TYPE_RESOURCE)
        node = check_contents(front, node);
    ast_expr *base = check_as_base(front, node, to);
    return base ? base : flatten(front, to, 1, &node, node->at);
}

ast_expr *check_convert(parser *front, ast_expr *node, const hlsl_type *to) {
    node = call_conversion(front, node, to);
    const hlsl_type *from = node->type;
    if (from == to || from->kind == TYPE_ERROR)
        return node;
    if (to->kind == TYPE_ERROR)
        return check_failed(front);
    uint64_t cost = standard_cost(front, from, to);
    if (cost == COST_IMPOSSIBLE)
        return parser_error(front, node->at, "cannot convert from '%s' to '%s'",
                            parser_spell(front, check_concrete(front, node)->type),
                            parser_spell(front, to));
    if (cost >= COST_TRUNCATION && !front->now.is_panicking)
        diagnose_warning(front->job, node->at, "conversion",
                         "implicit truncation from '%s' to '%s'", parser_spell(front, from),
                         parser_spell(front, to));
    return apply_conversion(front, node, to);
}

static bool is_data(const hlsl_type *type) {
    return type->kind >= TYPE_SCALAR && type->kind <= TYPE_RESOURCE && !type_is_unsized(type) &&
           (type->kind != TYPE_STRUCT || type->record->is_complete);
}

ast_expr *check_cast(parser *front, ast_expr *node, const hlsl_type *to, location at) {
    node = call_conversion(front, node, to);
    if (node->type == to || check_has_failed(node))
        return node;
    if (to->kind == TYPE_ERROR)
        return check_failed(front);
    if (to->kind == TYPE_VOID)
        return CHECK_NODE(front, EXPR_SEQUENCE, to, at, check_concrete(front, node));
    if (to->kind != TYPE_RESOURCE)
        node = check_contents(front, node);
    const hlsl_type *from = node->type;
    if (node->is_writable && from->kind == TYPE_VECTOR && to->kind == TYPE_VECTOR &&
        from->scalar == to->scalar && to->columns < from->columns) {
        ast_expr *part = check_member(front, node, unit_intern(front->job, "xyz", to->columns), at);
        part->type = to;
        return part;
    }
    bool fills = type_is_numeric(from) && from->leaf_count == 1;
    bool are_numbers = type_is_numeric(from) && type_is_numeric(to);
    if (!is_data(from) || !is_data(to) ||
        (are_numbers ? shape_cost(from, to) == COST_IMPOSSIBLE
         : fills     ? to->kind == TYPE_RESOURCE && !yields_resource(from, to)
                     : from->leaf_count < to->leaf_count))
        return parser_error(front, at, "cannot cast from '%s' to '%s'", parser_spell(front, from),
                            parser_spell(front, to));
    return apply_conversion(front, node, to);
}

// An unbounded array takes its length from the parts.
static ast_expr *fill(parser *front, const hlsl_type *type, size_t count, ast_expr **parts,
                      location at) {
    uint64_t given = 0;
    for (size_t i = 0; i < count; i++) {
        if (!type->resource_count)
            parts[i] = check_contents(front, parts[i]);
        if (check_has_failed(parts[i]))
            return parts[i];
        if (!is_data(parts[i]->type))
            return parser_error(front, parts[i]->at, "'%s' cannot be part of a value",
                                parser_spell(front, parts[i]->type));
        given += parts[i]->type->leaf_count;
    }
    if (type_is_unsized(type) && type->leaf_count)
        type = type_array(front->job, type->element, MAX(divide_up(given, type->leaf_count), 1),
                          PATCH_NONE, at);
    const ast_record *record = type_innermost(type)->record;
    if (type->kind == TYPE_ERROR || (record && record->has_errors))
        return check_failed(front);
    if (!is_data(type))
        return parser_error(front, at, "cannot make a value of type '%s'",
                            parser_spell(front, type));
    if (given != type->leaf_count)
        return parser_error(front, at, "too %s elements for '%s': it has %u, and %llu %s given",
                            given < type->leaf_count ? "few" : "many", parser_spell(front, type),
                            type->leaf_count, (unsigned long long)given, given == 1 ? "is" : "are");
    return flatten(front, type, count, parts, at);
}

ast_expr *check_construct(parser *front, const hlsl_type *type, const expr_list *parts,
                          location at) {
    if (parts->count == 1 &&
        (type->kind != TYPE_VECTOR || type->leaf_count == 1 || front->template_depth ||
         check_has_failed(parts->items[0])) &&
        type->kind != TYPE_MATRIX)
        return check_cast(front, parts->items[0], type, at);
    if (type->kind != TYPE_ERROR && !type_is_numeric(type))
        return parser_error(front, at, "'%s' has no constructor: use a list in braces",
                            parser_spell(front, type));
    return fill(front, type, parts->count, parts->items, at);
}

ast_expr *check_initializer(parser *front, ast_expr *node, const hlsl_type *type) {
    if (node->kind == EXPR_LIST)
        return fill(front, type, node->count, node->operands, node->at);
    if (type_is_unsized(type) && node->type->element == type->element)
        return node;
    return check_convert(front, node, type);
}

ast_expr *check_condition(parser *front, ast_expr *node) {
    if (type_is_numeric(node->type) && node->type->leaf_count > 1)
        return parser_error(front, node->at,
                            "a condition must be a scalar, not '%s'; use 'any' or 'all'",
                            parser_spell(front, node->type));
    return check_convert(front, node, type_scalar(front->job, SCALAR_BOOL));
}
