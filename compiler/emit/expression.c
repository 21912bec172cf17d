#include "compiler/emit/expression.h"

#include "compiler/emit/address.h"
#include "compiler/emit/function.h"
#include "compiler/emit/intrinsic.h"
#include "compiler/emit/value.h"
#include "compiler/emit/variable.h"

// By scalar_family.
static const SpvOp binary_opcodes[TOKEN_KIND_COUNT][4] = {
    [TOKEN_PLUS] = {SpvOpFAdd, SpvOpIAdd, SpvOpIAdd},
    [TOKEN_MINUS] = {SpvOpFSub, SpvOpISub, SpvOpISub},
    [TOKEN_STAR] = {SpvOpFMul, SpvOpIMul, SpvOpIMul},
    [TOKEN_SLASH] = {SpvOpFDiv, SpvOpSDiv, SpvOpUDiv},
    [TOKEN_PERCENT] = {SpvOpFRem, SpvOpSRem, SpvOpUMod},
    [TOKEN_AND] = {0, SpvOpBitwiseAnd, SpvOpBitwiseAnd},
    [TOKEN_OR] = {0, SpvOpBitwiseOr, SpvOpBitwiseOr},
    [TOKEN_XOR] = {0, SpvOpBitwiseXor, SpvOpBitwiseXor},
    [TOKEN_SHIFT_LEFT] = {0, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical},
    [TOKEN_SHIFT_RIGHT] = {0, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
    [TOKEN_EQUAL] = {SpvOpFOrdEqual, SpvOpIEqual, SpvOpIEqual, SpvOpLogicalEqual},
    [TOKEN_NOT_EQUAL] = {SpvOpFUnordNotEqual, SpvOpINotEqual, SpvOpINotEqual},
    [TOKEN_LESS] = {SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan},
    [TOKEN_LESS_EQUAL] = {SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual},
    [TOKEN_GREATER] = {SpvOpFOrdGreaterThan, SpvOpSGreaterThan, SpvOpUGreaterThan},
    [TOKEN_GREATER_EQUAL] = {SpvOpFOrdGreaterThanEqual, SpvOpSGreaterThanEqual,
                             SpvOpUGreaterThanEqual},
    [TOKEN_LOGICAL_AND] = {[FAMILY_BOOL] = SpvOpLogicalAnd},
    [TOKEN_LOGICAL_OR] = {[FAMILY_BOOL] = SpvOpLogicalOr},
};

// The operands have one type.
rvalue emit_binary(emitter *out, token_kind operation, rvalue left, rvalue right) {
    const hlsl_type *type = left.type;
    if (token_compares(operation))
        type = emit_retyped(out, type, SCALAR_BOOL);
    if (type_has_rows(type)) {
        rvalue rows[MAX_COMPONENTS];
        for (uint32_t i = 0; i < type->rows; i++) {
            rvalue first = rvalue_part(out, left, i);
            rows[i] = emit_binary(out, operation, first, rvalue_part(out, right, i));
        }
        return rvalue_construct(out, type, rows);
    }
    bool is_small_count = type->leaf_count == 1 && emit_is_constant(out, right.id) &&
                          emit_constant_word(out, right.id) < type_bits(type) &&
                          type_bits(type) < 64;
    if (token_shifts(operation) && !is_small_count)
        right =
            OP(out, SpvOpBitwiseAnd, type, right.id, emit_bits(out, type, type_bits(type) - 1).id);
    return OP(out, binary_opcodes[operation][type_family(left.type)], type, left.id, right.id);
}

rvalue emit_with_number(emitter *out, token_kind operation, rvalue left, uint64_t right) {
    return emit_binary(out, operation, left, emit_bits(out, left.type, right));
}

rvalue emit_negation(emitter *out, token_kind operation, rvalue operand) {
    if (type_has_rows(operand.type)) {
        rvalue rows[MAX_COMPONENTS];
        for (uint32_t i = 0; i < operand.type->rows; i++)
            rows[i] = emit_negation(out, operation, rvalue_part(out, operand, i));
        return rvalue_construct(out, operand.type, rows);
    }
    SpvOp opcode = operation == TOKEN_NOT                      ? SpvOpLogicalNot
                   : operation == TOKEN_TILDE                  ? SpvOpNot
                   : type_family(operand.type) == FAMILY_FLOAT ? SpvOpFNegate
                                                               : SpvOpSNegate;
    return OP(out, opcode, operand.type, operand.id);
}

// The upper left of a matrix.
static void store_corner(emitter *out, const lvalue *whole, rvalue corner) {
    for (uint32_t row = 0; row < corner.type->rows; row++) {
        rvalue line = rvalue_part(out, corner, row);
        uint8_t components[MAX_COMPONENTS];
        for (uint32_t column = 0; column < MAX_COMPONENTS; column++)
            components[column] = (uint8_t)(row * MAX_COMPONENTS + column);
        lvalue part = lvalue_swizzle(out, *whole, components, line.type);
        lvalue_store(out, &part, line);
    }
}

// As in DXC, the right side is evaluated first.
static rvalue emit_assignment(emitter *out, const ast_expr *node, lvalue *target) {
    rvalue source = emit_expression(out, node->operands[1]), before = source;
    bool is_corner = node->operands[0]->kind == EXPR_CONVERT;
    const ast_expr *written = is_corner ? node->operands[0]->operands[0] : node->operands[0];
    *target = emit_place(out, written);
    emit_line(out, node->at);
    if (node->operation != TOKEN_ASSIGN) {
        before = rvalue_convert(out, lvalue_load(out, target), node->type);
        source =
            emit_binary(out, node->operation, rvalue_convert(out, before, source.type), source);
        source = rvalue_convert(out, source, node->type);
    }
    (is_corner ? store_corner : lvalue_store)(out, target, source);
    return node->is_postfix ? before : target->bit_field ? lvalue_load(out, target) : source;
}

static rvalue emit_flatten(emitter *out, const ast_expr *node) {
    if (type_is_unsized(node->type) && node->type->resource_count)
        return resource_as_unbounded(out, node->operands[0], node->type);
    rvalue_list leaves = {0};
    uint32_t ids[MAX_COMPONENTS];
    bool is_direct = node->type->kind == TYPE_VECTOR && node->count > 1;
    for (size_t i = 0; i < node->count; i++)
        is_direct &=
            type_is_numeric(node->operands[i]->type) && !type_has_rows(node->operands[i]->type);
    for (size_t i = 0; i < node->count; i++) {
        rvalue part = emit_expression(out, node->operands[i]);
        if (is_direct)
            ids[i] = rvalue_convert(out, part, emit_retyped(out, part.type, node->type->scalar)).id;
        else
            rvalue_flatten(out, part, &leaves);
    }
    if (is_direct)
        return emit_op(out, SpvOpCompositeConstruct, node->type, (spv_span){ids, node->count});
    return rvalue_assemble(out, node->type, &(const rvalue *){leaves.items}, leaves.count > 1);
}

// Each branch is the node to evaluate, or else the value that it already gave.
static rvalue emit_branches(emitter *out, const ast_expr *node, uint32_t test,
                            const rvalue *known) {
    bool is_void = node->type->kind == TYPE_VOID;
    lvalue result = is_void ? (lvalue){0} : emit_local(out, node->type, NULL);
    selection branches = emit_if(out, test, true, SpvSelectionControlMaskNone);
    for (size_t i = 0; i < 2; i++) {
        emit_line(out, node->operands[1 + i]->at);
        rvalue branch = known ? known[i] : emit_expression(out, node->operands[1 + i]);
        if (!is_void)
            lvalue_store(out, &result, branch);
        (i ? emit_end_if : emit_else)(out, &branches);
    }
    emit_line(out, node->at);
    return is_void ? emit_zero(out, node->type) : lvalue_load(out, &result);
}

// Whether evaluating the node when HLSL would not is invisible, and cheaper than a branch.
static bool is_trivial(const ast_expr *node, int budget) {
    if (node->kind == EXPR_VARIABLE)
        return node->variable->kind == VARIABLE_LOCAL;
    bool is_pure = node->kind == EXPR_CONSTANT || node->kind == EXPR_SWIZZLE ||
                   node->kind == EXPR_UNARY ||
                   (node->kind == EXPR_BINARY && node->type->scalar == SCALAR_BOOL);
    for (size_t i = 0; is_pure && i < node->count; i++)
        is_pure = budget > 0 && is_trivial(node->operands[i], budget - 1);
    return is_pure;
}

static rvalue emit_choice(emitter *out, const ast_expr *node) {
    enum { TRIVIAL_DEPTH = 2 };
    rvalue test = emit_expression(out, node->operands[0]);
    bool is_number = type_is_numeric(node->type);
    if (node->kind == EXPR_CONDITION &&
        !(is_number && is_trivial(node->operands[1], TRIVIAL_DEPTH) &&
          is_trivial(node->operands[2], TRIVIAL_DEPTH)))
        return emit_branches(out, node, test.id, NULL);
    rvalue both[2] = {emit_expression(out, node->operands[1])};
    both[1] = emit_expression(out, node->operands[2]);
    emit_line(out, node->at);
    return is_number ? rvalue_select(out, test, both[0], both[1])
                     : emit_branches(out, node, test.id, both);
}

static rvalue emit_part_of_value(emitter *out, const ast_expr *node) {
    rvalue whole = emit_expression(out, node->operands[0]);
    if (node->kind == EXPR_SWIZZLE)
        return rvalue_swizzle(out, whole, node->components, node->type);
    return rvalue_read_bits(out, rvalue_part(out, whole, node->variable->member), node->variable);
}

static rvalue emit_operator(emitter *out, const ast_expr *node) {
    rvalue left = emit_expression(out, node->operands[0]);
    if (node->kind == EXPR_CONVERT)
        return rvalue_convert(out, left, node->type);
    rvalue right = node->count > 1 ? emit_expression(out, node->operands[1]) : left;
    if (node->kind == EXPR_SEQUENCE)
        return right;
    emit_line(out, node->at);
    return node->kind == EXPR_UNARY ? emit_negation(out, node->operation, left)
                                    : emit_binary(out, node->operation, left, right);
}

static rvalue emit_read(emitter *out, const ast_expr *node) {
    if (type_is_unsized(node->type) && !node->type->resource_count)
        diagnose_fatal(out->job, node->at, "this array has no size yet, so it can only be indexed");
    lvalue place = emit_place(out, node);
    if (node->kind != EXPR_VARIABLE)
        emit_line(out, node->at);
    return lvalue_load(out, &place);
}

rvalue emit_expression(emitter *out, const ast_expr *node) {
    rvalue result = {0};
    emit_enter(out);
    switch (node->kind) {
    case EXPR_CONSTANT: result = emit_constant(out, node); break;
    case EXPR_STRING: result.id = spv_string(&out->module, node->text); break;
    case EXPR_CONVERT:
    case EXPR_UNARY:
    case EXPR_BINARY:
    case EXPR_SEQUENCE: result = emit_operator(out, node); break;
    case EXPR_FLATTEN: result = emit_flatten(out, node); break;
    case EXPR_SELECT:
    case EXPR_CONDITION: result = emit_choice(out, node); break;
    case EXPR_ASSIGN: result = emit_assignment(out, node, &(lvalue){0}); break;
    case EXPR_CALL: result = function_call_node(out, node); break;
    case EXPR_INTRINSIC: result = emit_intrinsic(out, node); break;
    default:
        if (node->is_place || node->kind == EXPR_INDEX)
            result = emit_read(out, node);
        else if (node->kind == EXPR_VARIABLE)
            result.id = variable_place(out, node->variable).root;
        else
            result = emit_part_of_value(out, node);
    }
    out->depth--;
    result.type = node->type;
    return result;
}

static lvalue emit_element(emitter *out, const ast_expr *node) {
    const hlsl_type *type = node->operands[0]->type;
    if (type->kind != TYPE_RESOURCE)
        return address_pointee(out, emit_expression(out, node->operands[0]), node->type);
    resource_ref resource = resource_of(out, node->operands[0]);
    uint32_t path[2] = {0};
    size_t depth = 0;
    if (type_has_trait(type, RESOURCE_STRUCTURED))
        path[depth++] = emit_uint(out, 0);
    for (size_t i = 1; i < node->count; i++)
        path[depth++] = emit_expression(out, node->operands[i]).id;
    return lvalue_in_resource(out, resource, type, (spv_span){path, depth});
}

lvalue emit_part_of_place(emitter *out, lvalue whole, const ast_expr *part) {
    if (part->kind == EXPR_FIELD)
        return lvalue_field(out, whole, part->variable);
    if (part->kind == EXPR_SWIZZLE)
        return lvalue_swizzle(out, whole, part->components, part->type);
    return lvalue_index(out, whole, emit_expression(out, part->operands[1]).id);
}

// A value that is no place is put in a temporary.
lvalue emit_place(emitter *out, const ast_expr *node) {
    if (!node->is_place && node->kind != EXPR_INDEX)
        return lvalue_holding(out, emit_expression(out, node));
    if (node->kind == EXPR_VARIABLE)
        return variable_place(out, node->variable);
    lvalue place;
    emit_enter(out);
    if (node->kind == EXPR_ASSIGN) {
        emit_assignment(out, node, &place);
    } else if (node->kind == EXPR_CONTENTS || node->kind == EXPR_ELEMENT) {
        place = emit_element(out, node);
    } else {
        place = emit_part_of_place(out, emit_place(out, node->operands[0]), node);
    }
    out->depth--;
    return place;
}
