// Calls: choosing among overloads, and converting arguments.
#include "compiler/front/bindless.h"
#include "compiler/front/builtin.h"
#include "compiler/front/check.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"
#include "compiler/front/template.h"

enum { MAX_CANDIDATE_NOTES = 8 };

typedef struct candidate {
    const name_symbol *symbol;
    ast_function *function; // NULL if a template does not fit
    uint64_t cost;
    size_t misfit; // 1 + the argument that does not convert, or 0
} candidate;

static bool takes_count(const ast_function *function, size_t count) {
    const variable_list *parameters = &function->parameters;
    return count == parameters->count ||
           (count < parameters->count && parameters->items[count]->initializer);
}

static candidate weigh(parser *front, const name_symbol *symbol, const call_site *call) {
    candidate result = {symbol, symbol->function, COST_IMPOSSIBLE};
    if (symbol->generic)
        result.function = template_function(front, symbol->generic, &call->template_arguments,
                                            &call->arguments, call->at);
    else if (call->template_arguments.count)
        result.function = NULL;
    if (!result.function || !takes_count(result.function, call->arguments.count))
        return result;
    uint64_t sum = 0;
    for (size_t i = 0; i < call->arguments.count; i++) {
        const ast_variable *parameter = result.function->parameters.items[i];
        const hlsl_type *given = call->arguments.items[i]->type;
        uint64_t in =
            parameter->modifiers & MODIFIER_IN ? check_cost(front, given, parameter->type) : 0;
        uint64_t back =
            parameter->modifiers & MODIFIER_OUT ? check_cost(front, parameter->type, given) : 0;
        if (given->kind == TYPE_STRUCT && in != COST_IMPOSSIBLE &&
            parameter->modifiers & MODIFIER_IN)
            back = 0; // a base is copied back into its own part
        if (in == COST_IMPOSSIBLE || back == COST_IMPOSSIBLE) {
            result.misfit = i + 1;
            return result;
        }
        sum += MAX(in, back);
    }
    result.cost = sum;
    return result;
}

static bool is_better(parser *front, const candidate *one, const candidate *other,
                      const call_site *call) {
    if (one->cost != other->cost || one->cost == COST_IMPOSSIBLE)
        return one->cost < other->cost;
    if (one->symbol->generic && other->symbol->generic)
        return template_is_narrower(front, one->symbol->generic, other->symbol->generic);
    if (one->symbol->generic || other->symbol->generic)
        return other->symbol->generic;
    bool is_const = call->object && !call->object->is_writable;
    return one->function->is_const_method == is_const &&
           other->function->is_const_method != is_const;
}

// Sets *is_ambiguous if another candidate is as good as the one returned.
static candidate choose(parser *front, const name_symbol *first, const call_site *call,
                        bool *is_ambiguous) {
    candidate best = weigh(front, first, call);
    *is_ambiguous = false;
    for (const name_symbol *symbol = first->next_overload; symbol; symbol = symbol->next_overload) {
        candidate next = weigh(front, symbol, call);
        if (is_better(front, &next, &best, call)) {
            best = next;
            *is_ambiguous = false;
        } else if (next.cost != COST_IMPOSSIBLE && !is_better(front, &best, &next, call)) {
            *is_ambiguous = true;
        }
    }
    return best;
}

static void note_candidate(parser *front, const candidate *option, const call_site *call) {
    unit *job = front->job;
    const ast_function *function = option->function;
    if (!function) {
        diagnose_note(job, option->symbol->at, "candidate %s",
                      option->symbol->generic ? "template: its arguments cannot be deduced"
                                              : "is not a template");
        return;
    }
    const char *reason = "";
    if (option->misfit)
        reason = arena_format(
            job->memory, ": cannot convert argument %zu between '%s' and '%s'", option->misfit,
            parser_spell(front,
                         check_concrete(front, call->arguments.items[option->misfit - 1])->type),
            parser_spell(front, function->parameters.items[option->misfit - 1]->type));
    else if (option->cost == COST_IMPOSSIBLE)
        reason =
            arena_format(job->memory, ": takes %zu argument%s, not %zu", function->parameters.count,
                         function->parameters.count == 1 ? "" : "s", call->arguments.count);
    diagnose_note(job, option->symbol->at, "candidate '%s'%s", function_signature(front, function),
                  reason);
}

static ast_expr *report_overloads(parser *front, const name_symbol *first, const call_site *call,
                                  const candidate *best) {
    ARRAY(candidate) shown = {0};
    for (const name_symbol *symbol = first; symbol && shown.count < MAX_CANDIDATE_NOTES;
         symbol = symbol->next_overload) {
        candidate option = weigh(front, symbol, call);
        if (option.cost == best->cost)
            PUSH(front->job->memory, shown, option);
    }
    ast_expr *failed =
        parser_error(front, call->at,
                     best->cost == COST_IMPOSSIBLE ? "no matching function for call to '%s'"
                                                   : "call to '%s' is ambiguous",
                     call->name->text);
    FOR_EACH (option, shown)
        note_candidate(front, option, call);
    return failed;
}

static ast_expr *object_for(parser *front, const ast_function *function, const call_site *call) {
    ast_expr *object = call->object ? call->object : check_self(front, call->at);
    ast_expr *part =
        check_has_failed(object) ? object : check_as_base(front, object, function->self->type);
    check_mark_assigned(object);
    return part ? part
                : parser_error(front, call->at, "'%s' needs an object of type '%s'",
                               call->name->text, parser_spell(front, function->self->type));
}

// An "out" argument keeps its own type, and emit/ converts it each way. Returns NULL if it cannot
// be assigned.
static ast_expr *pass_argument(parser *front, ast_expr *argument, const ast_variable *parameter) {
    bool is_output = parameter->modifiers & MODIFIER_OUT;
    if (is_output && argument->kind == EXPR_CONVERT && argument->type == parameter->type &&
        argument->operands[0]->type->leaf_count == argument->type->leaf_count)
        argument = argument->operands[0]; // as in "f((uint)x)"
    if (is_output && !check_writable(front, argument))
        return NULL;
    if (is_output && argument->type != parameter->type && type_is_unsized(argument->type))
        diagnose_unsupported(front->job, argument->at,
                             "an unbounded array as the 'out' argument of another type");
    if (attribute_find(parameter->attributes, ATTRIBUTE_REFERENCE))
        check_mark_assigned(argument);
    ast_expr *base = check_as_base(front, argument, parameter->type);
    if (base)
        return base;
    return is_output ? argument : check_convert(front, argument, parameter->type);
}

ast_expr *check_chosen_call(parser *front, ast_function *function, const call_site *call) {
    expr_list operands = {0};
    if (function->self)
        PUSH(front->job->memory, operands, object_for(front, function, call));
    for (size_t i = 0; i < function->parameters.count; i++) {
        const ast_variable *parameter = function->parameters.items[i];
        ast_expr *argument =
            i < call->arguments.count ? call->arguments.items[i] : parameter->initializer;
        if (!argument || !(argument = pass_argument(front, argument, parameter)))
            return check_failed(front);
        PUSH(front->job->memory, operands, argument);
    }
    if (!front->job->muted || front->template_depth) // but not for a pattern
        template_require_body(front, function, call->at);
    ast_expr *node = check_node(front, EXPR_CALL, function->result.type, call->at, operands.count,
                                operands.items);
    node->function = function;
    return node;
}

static bool intrinsic_accepts(parser *front, const call_site *call) {
    const name_symbol *builtin = call->object ? NULL : builtin_find(front, call->name);
    if (!builtin || builtin->kind != SYMBOL_INTRINSIC || call->template_arguments.count)
        return false;
    unsigned errors = front->job->muted_errors;
    front->job->muted++;
    check_intrinsic(front, call);
    front->job->muted--;
    bool accepts = front->job->muted_errors == errors;
    front->job->muted_errors = errors;
    return accepts;
}

// A user's overload of an intrinsic is taken where it fits exactly, or the intrinsic does not.
ast_expr *check_call(parser *front, const name_symbol *callee, const call_site *call) {
    FOR_EACH (argument, call->arguments)
        if (check_has_failed(*argument))
            return *argument;
    if (callee->kind == SYMBOL_UNKNOWN)
        return check_failed(front);
    if (callee->kind == SYMBOL_POINTER_CAST)
        return pointer_cast(front, call);
    if (callee->kind == SYMBOL_INTRINSIC) {
        call_site qualified = *call; // with any "vk::"
        qualified.name = callee->name ? callee->name : call->name;
        return check_intrinsic(front, &qualified);
    }
    if (callee->kind != SYMBOL_FUNCTION)
        return intrinsic_accepts(front, call)
                   ? check_intrinsic(front, call)
                   : parser_error(front, call->at, "'%s' is not a function", call->name->text);
    bool is_ambiguous;
    candidate best = choose(front, callee, call, &is_ambiguous);
    bool hides_intrinsic = best.cost < COST_SPLAT || strcmp(call->name->text, "assert") == 0 ||
                           (best.cost != COST_IMPOSSIBLE && callee->home != front->global);
    if (!hides_intrinsic && intrinsic_accepts(front, call))
        return check_intrinsic(front, call);
    if (best.cost == COST_IMPOSSIBLE || is_ambiguous)
        return report_overloads(front, callee, call, &best);
    return check_chosen_call(front, best.function, call);
}

ast_expr *check_method(parser *front, call_site *call) {
    call->object = check_contents(front, call->object);
    const hlsl_type *type = call->object->type;
    if (type_has_role(type, RECORD_POINTER))
        return pointer_method(front, call);
    if (type->shape)
        return check_call(front, &(name_symbol){SYMBOL_INTRINSIC}, call);
    const name_symbol *method = type->kind == TYPE_STRUCT
                                    ? scope_find_member(front, type->record->members, call->name)
                                    : NULL;
    if (method && method->kind == SYMBOL_FUNCTION)
        return check_call(front, method, call);
    return check_operator_call(front, "()", check_member(front, call->object, call->name, call->at),
                               call->arguments, call->at);
}

ast_expr *check_overloaded_operator(parser *front, const char *spelling, ast_expr *object,
                                    expr_list arguments, location at) {
    unit *job = front->job;
    if (check_has_failed(object))
        return object;
    call_site call = {unit_name(job, arena_format(job->memory, "operator%s", spelling)), at, object,
                      .arguments = arguments};
    const name_symbol *symbol =
        object->type->kind == TYPE_STRUCT
            ? scope_find_member(front, object->type->record->members, call.name)
            : NULL;
    if (symbol)
        return check_call(front, symbol, &call);
    call.object = NULL;
    call.arguments = (expr_list){0};
    PUSH(job->memory, call.arguments, object);
    FOR_EACH (argument, arguments)
        PUSH(job->memory, call.arguments, *argument);
    if ((symbol = scope_gather_overloads(front, scope_find(front, call.name), &call)))
        return check_call(front, symbol, &call);
    return NULL;
}

ast_expr *check_operator_call(parser *front, const char *spelling, ast_expr *object,
                              expr_list arguments, location at) {
    unit *job = front->job;
    ast_expr *node = check_overloaded_operator(front, spelling, object, arguments, at);
    if (node)
        return node;
    return parser_error(
        front, at, "'%s' has no operator '%s'%s", parser_spell(front, object->type), spelling,
        arguments.count == 1
            ? arena_format(job->memory, " that takes '%s'",
                           parser_spell(front, check_concrete(front, arguments.items[0])->type))
            : "");
}
