// Operators, parts and conversions of constants: integers, bools, and the float arithmetic whose
// bits are the same in every mode. Anything that meets a NaN or a denormal is left for run time.
#include "compiler/tree/constant.h"

#include <float.h>
#include <math.h>

ast_expr *constant_create(unit *job, const hlsl_type *type, location at,
                          const scalar_value *scalars) {
    ast_expr *node = NEW(job->memory, ast_expr);
    *node = (ast_expr){EXPR_CONSTANT, .type = type, at, .scalars = scalars};
    return node;
}

static bool is_plain_float(double value, scalar_kind kind) {
    return !isnan(value) && (hlsl_scalars[kind].bits != 32 || value == 0 || fabs(value) > FLT_MIN);
}

bool constant_is_plain(scalar_value value, scalar_kind kind) {
    return hlsl_scalars[kind].family != FAMILY_FLOAT || is_plain_float(value.real, kind);
}

static bool compare(token_kind operation, bool less, bool equal, scalar_value *result) {
    switch (operation) {
    case TOKEN_EQUAL: result->bits = equal; return true;
    case TOKEN_NOT_EQUAL: result->bits = !equal; return true;
    case TOKEN_LESS: result->bits = less; return true;
    case TOKEN_LESS_EQUAL: result->bits = less || equal; return true;
    case TOKEN_GREATER: result->bits = !less && !equal; return true;
    case TOKEN_GREATER_EQUAL: result->bits = !less; return true;
    default: return false;
    }
}

// A double holds enough bits that rounding it again to float or half is still correct.
static bool fold_real(token_kind operation, scalar_kind kind, double left, double right,
                      scalar_value *result) {
    if (!is_plain_float(left, kind) || !is_plain_float(right, kind))
        return false;
    switch (operation) {
    case TOKEN_PLUS: result->real = left + right; break;
    case TOKEN_MINUS: result->real = left - right; break;
    case TOKEN_STAR: result->real = left * right; break;
    case TOKEN_SLASH: result->real = left / right; break;
    default: return compare(operation, left < right, left == right, result);
    }
    return is_plain_float(result->real, kind);
}

static bool fold_integer(token_kind operation, scalar_kind kind, scalar_value left,
                         scalar_value right, scalar_value *result) {
    bool is_signed = hlsl_scalars[kind].family == FAMILY_SIGNED;
    uint64_t count = right.bits & (hlsl_scalars[kind].bits - 1u);
    switch (operation) {
    case TOKEN_PLUS: result->bits = left.bits + right.bits; return true;
    case TOKEN_MINUS: result->bits = left.bits - right.bits; return true;
    case TOKEN_STAR: result->bits = left.bits * right.bits; return true;
    case TOKEN_LOGICAL_AND:
    case TOKEN_AND: result->bits = left.bits & right.bits; return true;
    case TOKEN_LOGICAL_OR:
    case TOKEN_OR: result->bits = left.bits | right.bits; return true;
    case TOKEN_XOR: result->bits = left.bits ^ right.bits; return true;
    case TOKEN_SHIFT_LEFT: result->bits = left.bits << count; return true;
    case TOKEN_SHIFT_RIGHT:
        result->bits = is_signed ? (uint64_t)(left.integer >> count) : left.bits >> count;
        return true;
    case TOKEN_SLASH:
    case TOKEN_PERCENT:
        if (right.bits == 0)
            return false;
        result->bits = !is_signed            ? left.bits / right.bits
                       : right.integer == -1 ? -left.bits
                                             : (uint64_t)(left.integer / right.integer);
        if (operation == TOKEN_PERCENT)
            result->bits = left.bits - result->bits * right.bits;
        return true;
    default:
        return compare(operation, is_signed ? left.integer < right.integer : left.bits < right.bits,
                       left.bits == right.bits, result);
    }
}

bool constant_binary(token_kind operation, scalar_kind kind, scalar_value left, scalar_value right,
                     scalar_value *result) {
    return hlsl_scalars[kind].family == FAMILY_FLOAT
               ? fold_real(operation, kind, left.real, right.real, result)
               : fold_integer(operation, kind, left, right, result);
}

static scalar_value negated(scalar_value value, scalar_kind kind) {
    return hlsl_scalars[kind].family == FAMILY_FLOAT ? (scalar_value){.real = -value.real}
                                                     : (scalar_value){-value.bits};
}

static bool fold_leaf(const ast_expr *node, const ast_expr *const *operands, uint32_t leaf,
                      scalar_value *result) {
    const hlsl_type *first = operands[0]->type;
    scalar_value given[MAX_CONSTANT_OPERANDS] = {0};
    switch (node->kind) {
    case EXPR_FIELD:
        *result = ast_scalar_at(operands[0], node->variable->first_leaf + leaf);
        return true;
    case EXPR_INDEX: {
        uint64_t index = ast_scalar_at(operands[1], 0).bits;
        if (index >= first->leaf_count / node->type->leaf_count)
            return false;
        *result = ast_scalar_at(operands[0], index * node->type->leaf_count + leaf);
        return true;
    }
    case EXPR_SWIZZLE:
        *result =
            ast_scalar_at(operands[0], node->components[leaf] / MAX_COMPONENTS * first->columns +
                                           node->components[leaf] % MAX_COMPONENTS);
        return true;
    case EXPR_CONVERT:
        *result =
            scalar_convert(ast_scalar_at(operands[0], type_source_leaf(first, node->type, leaf)),
                           first->scalar, node->type->scalar);
        return true;
    case EXPR_INTRINSIC: return constant_intrinsic(node, operands, leaf, result);
    default: break;
    }
    for (size_t i = 0; i < node->count; i++)
        given[i] = ast_scalar_at(operands[i], operands[i]->type->leaf_count == 1 ? 0 : leaf);
    switch (node->kind) {
    case EXPR_UNARY:
        *result = node->operation == TOKEN_MINUS   ? negated(given[0], first->scalar)
                  : node->operation == TOKEN_TILDE ? (scalar_value){~given[0].bits}
                                                   : (scalar_value){!given[0].bits};
        return true;
    case EXPR_BINARY:
        return constant_binary(node->operation, first->scalar, given[0], given[1], result);
    case EXPR_SELECT: *result = given[0].bits ? given[1] : given[2]; return true;
    default: return false;
    }
}

static scalar_value flattened(scalar_value value, scalar_kind from, const hlsl_type *whole,
                              uint32_t leaf) {
    const ast_variable *field;
    const hlsl_type *type = type_leaf(whole, leaf, &field);
    value = scalar_convert(value, from, type->scalar);
    unsigned spare = field && field->bit_width ? 64 - field->bit_width : 0;
    value.bits <<= spare;
    return type_family(type) == FAMILY_SIGNED ? (scalar_value){.integer = value.integer >> spare}
                                              : (scalar_value){value.bits >> spare};
}

static ast_expr *fold_flatten(unit *job, const ast_expr *node, const ast_expr *const *operands) {
    const hlsl_type *type = node->type;
    bool fills = node->count == 1 && operands[0]->type->leaf_count == 1;
    if (type->leaf_count == 0 || (fills && ast_scalar_at(operands[0], 0).bits == 0))
        return constant_create(job, type, node->at, NULL);
    scalar_value *scalars = NEW_ARRAY(job->memory, scalar_value, type->leaf_count);
    for (uint32_t leaf = 0, part = 0; leaf < type->leaf_count; part += !fills) {
        const ast_expr *source = operands[part];
        for (uint32_t i = 0; i < source->type->leaf_count && leaf < type->leaf_count; i++, leaf++)
            scalars[leaf] = flattened(ast_scalar_at(source, i),
                                      type_leaf(source->type, i, NULL)->scalar, type, leaf);
    }
    return constant_create(job, type, node->at, scalars);
}

ast_expr *constant_apply(unit *job, const ast_expr *node, const ast_expr *const *operands) {
    const hlsl_type *type = node->type;
    if (type->resource_count)
        return NULL;
    if (node->kind == EXPR_FLATTEN)
        return fold_flatten(job, node, operands);
    if (node->count == 0 || node->count > MAX_CONSTANT_OPERANDS || type->leaf_count == 0)
        return NULL;
    scalar_value *scalars = NEW_ARRAY(job->memory, scalar_value, type->leaf_count);
    for (uint32_t leaf = 0; leaf < type->leaf_count; leaf++) {
        if (!fold_leaf(node, operands, leaf, &scalars[leaf]))
            return NULL;
        if (type_is_numeric(type))
            scalars[leaf] = scalar_narrow(scalars[leaf], type->scalar);
    }
    return constant_create(job, type, node->at, scalars);
}
