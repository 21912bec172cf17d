// Expressions, as values and as places.
#include "compiler/legalize/walk.h"
#include "compiler/tree/constant.h"

enum { FEW_OPERANDS = 4 };

fact walk_scalar(const walker *work, walked operand) {
    if (operand.node->kind == EXPR_CONSTANT)
        return fact_constant(ast_scalar_at(operand.node, 0), 0);
    return work->domain.follows_numbers ? operand.value[0] : fact_varying(0);
}

walked walk_resource(walker *work, const ast_expr *node) {
    walked handle = walk_expression(work, node);
    const origin_set *origins = fact_origins(*handle.value);
    if (!origins) {
        work->found.reads_unassigned = true;
        handle.value = facts_varying(
            &work->domain, node->type,
            walk_illegal(work, node->at,
                         "this resource is used, but no global is ever assigned to it"));
    }
    taint lacked = type_has_trait(node->type, RESOURCE_ORDERED)
                       ? walk_require_stage(work, node->at, 1 << STAGE_PIXEL, "RasterizerOrdered")
                       : 0;
    if (lacked)
        walk_effect(work, lacked);
    if (node->kind != EXPR_VARIABLE || node->variable->kind != VARIABLE_RESOURCE)
        handle.node = rewrite_wrapped(&work->copier, (ast_expr){EXPR_ORIGINS, .origins = origins},
                                      handle.node);
    return handle;
}

// As in DXC, the right side is evaluated first.
static walked walk_assignment(walker *work, const ast_expr *node, flow_place *target) {
    fact_domain *domain = &work->domain;
    walked source = walk_expression(work, node->operands[1]);
    const ast_expr *written = node->operands[0];
    const fact *before = NULL, *value = source.value;
    bool is_corner = written->kind == EXPR_CONVERT;
    const ast_expr *place = walk_place(work, is_corner ? written->operands[0] : written, target);
    if (node->operation != TOKEN_ASSIGN) {
        const hlsl_type *common = source.node->type;
        before = facts_convert(domain, target->type, walk_load(work, target), node->type);
        value = facts_binary(domain, node->operation, common,
                             facts_convert(domain, node->type, before, common), value);
        value = facts_convert(domain, common, value, node->type);
    }
    if (is_corner) { // of a matrix, which is then not followed
        taint depends_on = either(facts_taint(domain, node->type, value),
                                  facts_taint(domain, target->type, walk_load(work, target)));
        walk_store(work, target, target->type, facts_varying(domain, target->type, depends_on));
        place = rewrite_operands(&work->copier, written, &place);
    } else {
        walk_store(work, target, node->type, value);
    }
    // A bit-field cuts the value short, and a place in memory may be one.
    if (target->is_bit_field || (target->kind == PLACE_MEMORY && type_is_numeric(node->type)))
        value = facts_varying(domain, node->type, facts_taint(domain, node->type, value));
    return (walked){rewrite_operands(&work->copier, node, (const ast_expr *[]){place, source.node}),
                    node->is_postfix ? before : value};
}

static const ast_expr *walk_element(walker *work, const ast_expr *node, flow_place *place) {
    const hlsl_type *type = node->operands[0]->type;
    walked resource =
        (type->kind == TYPE_RESOURCE ? walk_resource : walk_expression)(work, node->operands[0]);
    const ast_expr *operands[FEW_OPERANDS] = {resource.node};
    *place = (flow_place){PLACE_MEMORY, node->type,
                          .taint = facts_taint(&work->domain, type, resource.value)};
    for (size_t i = 1; i < node->count; i++) {
        walked index = walk_expression(work, node->operands[i]);
        operands[i] = index.node;
        place->taint =
            either(place->taint, facts_taint(&work->domain, index.node->type, index.value));
    }
    return rewrite_operands(&work->copier, node, operands);
}

static const ast_expr *walk_part(walker *work, const ast_expr *node, flow_place *place) {
    const ast_expr *operands[2] = {walk_place(work, node->operands[0], place)};
    fact index = {0};
    if (node->kind == EXPR_INDEX) {
        walked position = walk_expression(work, node->operands[1]);
        operands[1] = position.node;
        index = walk_scalar(work, position);
    }
    place_select(&work->domain, place, node, index);
    return rewrite_operands(&work->copier, node, operands);
}

const ast_expr *walk_place(walker *work, const ast_expr *node, flow_place *place) {
    if (node->kind == EXPR_VARIABLE) {
        *place = walk_variable(work, node->variable, node->at);
        return node;
    }
    walk_enter(work, node->at);
    if (ast_is_part(node)) {
        node = walk_part(work, node, place);
    } else if (node->kind == EXPR_CONTENTS || node->kind == EXPR_ELEMENT) {
        node = walk_element(work, node, place);
    } else if (node->kind == EXPR_ASSIGN && node->is_place) {
        node = walk_assignment(work, node, place).node;
    } else {
        walked temporary = walk_expression(work, node);
        *place = place_holding(node->type, temporary.value);
        node = temporary.node;
    }
    work->depth--;
    return node;
}

static walked walk_read(walker *work, const ast_expr *node) {
    flow_place place;
    node = walk_place(work, node, &place);
    return (walked){node, walk_load(work, &place)};
}

// A choice is no place, so a branch that stands for it must not be one either.
static const ast_expr *in_place_of(walker *work, const ast_expr *test, const ast_expr *chosen) {
    const ast_expr *node = rewrite_after(&work->copier, test, chosen);
    return node->is_place ? rewrite_wrapped(&work->copier, (ast_expr){EXPR_SEQUENCE}, node) : node;
}

static walked walk_condition(walker *work, const ast_expr *node) {
    walked test = walk_expression(work, node->operands[0]);
    fact known = walk_scalar(work, test);
    if (known.kind == FACT_CONSTANT) {
        walked chosen = walk_expression(work, node->operands[known.constant.bits ? 1 : 2]);
        return (walked){in_place_of(work, test.node, chosen.node), chosen.value};
    }
    branching sides = walk_branch(work, known.taint);
    walked yes = walk_expression(work, node->operands[1]);
    walk_other_side(work, &sides);
    walked no = walk_expression(work, node->operands[2]);
    walk_merge(work, &sides);
    ast_expr select = *node;
    select.kind = EXPR_SELECT;
    return (walked){
        rewrite_operands(&work->copier, node, (const ast_expr *[]){test.node, yes.node, no.node}),
        facts_apply(&work->domain, &select, (const fact *[]){test.value, yes.value, no.value})};
}

static walked walk_operator(walker *work, const ast_expr *node) {
    const ast_expr *few_operands[FEW_OPERANDS], **operands = few_operands;
    const fact *few_values[FEW_OPERANDS], **values = few_values;
    if (node->count > FEW_OPERANDS) {
        operands = NEW_ARRAY(work->job->memory, const ast_expr *, node->count);
        values = NEW_ARRAY(work->job->memory, const fact *, node->count);
    }
    for (size_t i = 0; i < node->count; i++) {
        walked operand = walk_expression(work, node->operands[i]);
        operands[i] = operand.node;
        values[i] = operand.value;
    }
    const fact *value = facts_apply(&work->domain, node, values);
    if (node->kind == EXPR_SELECT && operands[0]->type->leaf_count == 1) {
        fact test = walk_scalar(work, (walked){operands[0], values[0]});
        bool holds = test.constant.bits;
        if (test.kind == FACT_CONSTANT && !evaluate_has_effects(operands[holds ? 2 : 1]))
            return (walked){in_place_of(work, operands[0], operands[holds ? 1 : 2]), value};
    }
    return (walked){rewrite_operands(&work->copier, node, operands), value};
}

walked walk_expression(walker *work, const ast_expr *node) {
    walked result = {node};
    walk_enter(work, node->at);
    switch (node->kind) {
    case EXPR_CONSTANT: result.value = facts_of_constant(&work->domain, node); break;
    case EXPR_STRING: break;
    case EXPR_VARIABLE:
    case EXPR_FIELD:
    case EXPR_INDEX:
    case EXPR_SWIZZLE:
    case EXPR_CONTENTS:
    case EXPR_ELEMENT: result = walk_read(work, node); break;
    case EXPR_ASSIGN: result = walk_assignment(work, node, &(flow_place){0}); break;
    case EXPR_CONDITION: result = walk_condition(work, node); break;
    case EXPR_CALL: result = walk_call(work, node); break;
    case EXPR_INTRINSIC: result = walk_intrinsic(work, node); break;
    default: result = walk_operator(work, node);
    }
    work->depth--;
    return result;
}
