// Walks an expression to find its value, through variables, choices and calls.
#include "compiler/tree/constant.h"
#include "compiler/tree/intrinsic.h"

// Each use of a variable or function walks it again, so the work could be exponential.
enum { MAX_STEPS = 2048 };

typedef struct evaluation {
    unit *job;
    bool has_whole_program;
    const ast_expr *const *parameters;
    unsigned steps;
} evaluation;

static const ast_expr *evaluate(evaluation *work, const ast_expr *node);

static const ast_expr *evaluate_variable(evaluation *work, const ast_variable *variable) {
    if (variable->kind == VARIABLE_LOCAL && work->parameters && work->parameters[variable->index] &&
        !variable->is_parameter)
        return work->parameters[variable->index]; // a loop's counter
    bool is_fixed =
        variable->modifiers & MODIFIER_CONST || (work->has_whole_program && !variable->is_assigned);
    if (!is_fixed)
        return NULL;
    if (variable->is_parameter)
        return work->parameters ? work->parameters[variable->index] : NULL;
    if (!variable->initializer)
        return NULL;
    if (variable->kind == VARIABLE_LOCAL)
        return evaluate(work, variable->initializer);
    if (variable->kind != VARIABLE_STATIC && variable->kind != VARIABLE_STATIC_LOCAL)
        return NULL;
    const ast_expr *const *parameters = work->parameters;
    work->parameters = NULL; // a static local keeps the value from the first call
    const ast_expr *value = evaluate(work, variable->initializer);
    work->parameters = parameters;
    return value;
}

static bool are_equal(const ast_expr *first, const ast_expr *second) {
    bool equal = first && second;
    for (uint32_t leaf = 0; equal && leaf < first->type->leaf_count; leaf++)
        equal = ast_scalar_at(first, leaf).bits == ast_scalar_at(second, leaf).bits;
    return equal;
}

// "x && false" is a choice between false and false.
static const ast_expr *evaluate_choice(evaluation *work, const ast_expr *node) {
    const ast_expr *test = evaluate(work, node->operands[0]);
    if (test)
        return evaluate(work, node->operands[ast_scalar_at(test, 0).bits ? 1 : 2]);
    const ast_expr *yes = work->has_whole_program ? evaluate(work, node->operands[1]) : NULL;
    return yes && are_equal(yes, evaluate(work, node->operands[2])) ? yes : NULL;
}

// Before HLSL 2021, "&&" and "||" are operators like any other, but one side can still decide.
static const ast_expr *deciding_operand(evaluation *work, const ast_expr *node) {
    bool is_or = node->operation == TOKEN_LOGICAL_OR;
    if (!work->has_whole_program || node->type->leaf_count > 1 ||
        !(is_or || node->operation == TOKEN_LOGICAL_AND))
        return NULL;
    for (size_t i = 0; i < node->count; i++) {
        const ast_expr *operand = evaluate(work, node->operands[i]);
        if (operand && ast_scalar_at(operand, 0).bits == is_or)
            return operand;
    }
    return NULL;
}

static const ast_expr *evaluate_operation(evaluation *work, const ast_expr *node) {
    const ast_expr **operands = NEW_ARRAY(work->job->memory, const ast_expr *, node->count);
    for (size_t i = 0; i < node->count; i++)
        if (!(operands[i] = evaluate(work, node->operands[i])))
            return node->kind == EXPR_BINARY ? deciding_operand(work, node) : NULL;
    return constant_apply(work->job, node, operands);
}

// Returns false if control passes the statement. Otherwise *result is what is returned, or NULL.
static bool evaluate_statement(evaluation *work, const ast_stmt *statement,
                               const ast_expr **result) {
    if (++work->steps > MAX_STEPS)
        return true;
    switch (statement->kind) {
    case STMT_EXPRESSION:
    case STMT_DECLARE: return false;
    case STMT_BLOCK:
        FOR_EACH (child, statement->children)
            if (evaluate_statement(work, *child, result))
                return true;
        return false;
    case STMT_IF: {
        const ast_expr *test = evaluate(work, statement->value);
        if (!test)
            return true;
        const ast_stmt *taken =
            ast_scalar_at(test, 0).bits ? statement->body : statement->otherwise;
        return taken && evaluate_statement(work, taken, result);
    }
    case STMT_RETURN:
        *result = statement->value ? evaluate(work, statement->value) : NULL;
        return true;
    default: return true;
    }
}

static const ast_expr *evaluate_call(evaluation *work, const ast_expr *node) {
    const ast_function *function = node->function;
    if (!work->has_whole_program || !function->body)
        return NULL;
    const ast_expr **given = NEW_ARRAY(work->job->memory, const ast_expr *, function->local_count);
    for (size_t i = 0; i < function->parameters.count; i++)
        given[i] = evaluate(work, node->operands[i + !!function->self]);
    const ast_expr *const *outside = work->parameters, *result = NULL;
    work->parameters = given;
    evaluate_statement(work, function->body, &result);
    work->parameters = outside;
    return result;
}

static const ast_expr *evaluate(evaluation *work, const ast_expr *node) {
    if (node->kind == EXPR_CONSTANT)
        return node;
    if (++work->steps > MAX_STEPS)
        return NULL;
    switch (node->kind) {
    case EXPR_VARIABLE: return evaluate_variable(work, node->variable);
    case EXPR_CONDITION: return evaluate_choice(work, node);
    case EXPR_CALL: return evaluate_call(work, node);
    case EXPR_FIELD:
    case EXPR_INDEX:
    case EXPR_SWIZZLE:
    case EXPR_CONVERT:
    case EXPR_FLATTEN:
    case EXPR_UNARY:
    case EXPR_BINARY:
    case EXPR_SELECT:
    case EXPR_INTRINSIC: return evaluate_operation(work, node);
    default: return NULL;
    }
}

const ast_expr *evaluate_constant(unit *job, const ast_expr *node) {
    return evaluate(&(evaluation){job}, node);
}

const ast_expr *evaluate_in_program(unit *job, const ast_expr *node,
                                    const ast_expr *const *parameters) {
    return evaluate(&(evaluation){job, true, parameters}, node);
}

static bool intrinsic_has_effects(const ast_expr *node) {
    const intrinsic_use *use = node->intrinsic;
    bool found = node->type->kind == TYPE_VOID || use->row->lower == LOWER_counter ||
                 use->row->lower == LOWER_consume;
    for (size_t i = 0; i < MIN(use->signature->count, node->count - !!use->row->needs); i++)
        found |= use->signature->parameters[i].passing == PASSED_OUT;
    return found;
}

static bool has_effects(const ast_expr *node, unsigned depth) {
    bool found = depth == LIMIT_NESTING || node->kind == EXPR_ASSIGN || node->kind == EXPR_CALL ||
                 (node->kind == EXPR_INTRINSIC && intrinsic_has_effects(node));
    for (size_t i = 0; !found && i < node->count; i++)
        found = has_effects(node->operands[i], depth + 1);
    return found;
}

bool evaluate_has_effects(const ast_expr *node) {
    return has_effects(node, 0);
}
