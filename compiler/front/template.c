// Templates of structs, aliases and functions.
//
// An instance is made by parsing the template's tokens again with its parameters bound. Deduction
// needs patterns, which come from one more parse, with errors muted and each parameter bound to a
// placeholder: whatever that parse cannot express becomes TYPE_ERROR, and deduces nothing.
#include "compiler/front/front.h"

typedef struct template_instance {
    type_list arguments;
    const hlsl_type *type;
    ast_function *function;
    bool is_started; // a struct's definition
} template_instance;

// While `is_trial`, errors only make the template not fit.
typedef struct instantiation {
    instantiation_trail trail;
    parser_place saved;
    unsigned muted, muted_errors, open_structs;
} instantiation;

static void begin(parser *front, instantiation *work, const char *name, location at,
                  bool is_trial) {
    unit *job = front->job;
    if (++front->template_depth > LIMIT_TEMPLATE_DEPTH)
        diagnose_limit(job, at, "templates inside one another", LIMIT_TEMPLATE_DEPTH);
    *work = (instantiation){
        {job->trail, name, at}, front->now, job->muted, job->muted_errors, front->open_structs};
    job->trail = &work->trail;
    job->muted = is_trial;
    front->open_structs = 0;
}

// Returns false if a trial met an error.
static bool finish(parser *front, const instantiation *work) {
    unit *job = front->job;
    bool fits = job->muted_errors == work->muted_errors && !front->now.is_panicking;
    front->template_depth--;
    front->now = work->saved;
    front->open_structs = work->open_structs;
    job->trail = work->trail.outer;
    job->muted = work->muted;
    job->muted_errors = work->muted_errors;
    return fits;
}

static hlsl_type *intern_pattern(parser *front, type_kind kind, const void *origin,
                                 const type_list *arguments) {
    arena *memory = front->job->memory;
    ARRAY(const void *) key = {0};
    PUSH(memory, key, front->unknown); // sets these apart from the keys of other types
    PUSH(memory, key, origin);
    FOR_EACH (argument, *arguments)
        PUSH(memory, key, *argument);
    map_entry *entry =
        map_insert(memory, &front->job->types, key.items, key.count * sizeof(void *));
    if (!entry->pointer) {
        hlsl_type *type = entry->pointer = type_create(front->job, kind);
        type->origin = origin;
        type->arguments = arena_copy(memory, arguments->items, arguments->count * sizeof(void *));
        type->argument_count = arguments->count;
    }
    return entry->pointer;
}

// Returns NULL if the arguments are all real.
const hlsl_type *template_pattern(parser *front, const void *origin, const type_list *arguments) {
    const hlsl_type *failed = NULL;
    FOR_EACH (argument, *arguments) {
        if ((*argument)->kind >= TYPE_PARAMETER)
            return intern_pattern(front, TYPE_PATTERN, origin, arguments);
        failed = (*argument)->kind == TYPE_ERROR ? *argument : failed;
    }
    return failed;
}

static const hlsl_type *placeholder(parser *front, size_t position) {
    hlsl_type *type = intern_pattern(front, TYPE_PARAMETER,
                                     type_value(front->job, (int64_t)position), &(type_list){0});
    type->value = (int64_t)position;
    return type;
}

// Binds a parameter in the current scope. Returns the argument as the parameter's type holds it.
static const hlsl_type *bind_parameter(parser *front, const template_parameter *parameter,
                                       const hlsl_type *argument, location at) {
    name_symbol *symbol =
        scope_declare(front, front->now.scope,
                      parameter->type_start ? SYMBOL_CONSTANT : SYMBOL_TYPE, parameter->name, at);
    bool is_real = argument->kind != TYPE_ERROR && argument->kind < TYPE_PARAMETER;
    if (is_real && (argument->kind == TYPE_VALUE) != !!parameter->type_start)
        argument = parser_error(front, at, "template parameter '%s' needs a %s, not '%s'",
                                parameter->name->text, parameter->type_start ? "value" : "type",
                                parser_spell(front, argument))
                       ->type;
    if (!parameter->type_start)
        return symbol->type = argument;
    symbol->constant = check_node(front, EXPR_ERROR, argument, at, 0, NULL);
    if (argument->kind != TYPE_VALUE)
        return argument;
    front->now.next = parameter->type_start;
    const hlsl_type *type = parse_specifiers(front, NULL).type;
    symbol->constant =
        fold_scalar(front, SCALAR_INT64, (scalar_value){.integer = argument->value}, at);
    if (type && (!type_is_numeric(type) || type_family(type) == FAMILY_FLOAT))
        type = type->kind ? parser_error(front, at, "a template's value must be an integer")->type
                          : type;
    if (type)
        symbol->constant = check_cast(front, symbol->constant, type, at);
    return symbol->constant->kind == EXPR_CONSTANT
               ? type_value(front->job, ast_scalar_at(symbol->constant, 0).integer)
               : symbol->constant->type;
}

// Opens a scope with the parameters bound, and moves to the declaration. Missing arguments, which
// may be NULL, take their defaults. Returns all of them.
static type_list enter_template(parser *front, const template_info *generic, const type_list *given,
                                location at) {
    type_list arguments = {0};
    parser_detour(front, generic->start, scope_create(front, SCOPE_TEMPLATE, generic->home));
    if (given->count > generic->parameters.count)
        parser_error(front, at, "too many arguments for template '%s'", generic->name->text);
    FOR_EACH (parameter, generic->parameters) {
        const hlsl_type *argument =
            arguments.count < given->count ? given->items[arguments.count] : NULL;
        if (!argument && parameter->default_start) {
            front->now.next = parameter->default_start;
            front->now.in_template_arguments = true;
            argument = parse_template_argument(front, NULL);
            front->now.in_template_arguments = false;
        } else if (!argument) {
            argument =
                parser_error(front, at, "too few arguments for template '%s'", generic->name->text)
                    ->type;
        }
        PUSH(front->job->memory, arguments, bind_parameter(front, parameter, argument, at));
    }
    front->now.next = generic->start;
    return arguments;
}

static template_instance *instance_for(parser *front, template_info *generic, type_list arguments,
                                       location at) {
    map_entry *entry = map_insert(front->job->memory, &generic->instances, arguments.items,
                                  arguments.count * sizeof(void *));
    if (!entry->pointer) {
        if (++front->instance_count > LIMIT_TEMPLATE_INSTANCES)
            diagnose_limit(front->job, at, "template instances", LIMIT_TEMPLATE_INSTANCES);
        template_instance *instance = entry->pointer = NEW(front->job->memory, template_instance);
        instance->arguments = arguments;
    }
    return entry->pointer;
}

// Takes a built-in template's instance apart, as a pattern for it would be written.
static hlsl_type decompose(parser *front, const hlsl_type *type, const hlsl_type *parts[3]) {
    unit *job = front->job;
    static const char *const array_names[] = {"[]", "InputPatch", "OutputPatch"};
    hlsl_type whole = {.arguments = parts, .argument_count = 2};
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX) {
        whole.origin = unit_name(job, type->kind == TYPE_VECTOR ? "vector" : "matrix");
        whole.argument_count += type->kind == TYPE_MATRIX;
        parts[0] = type_scalar(job, type->scalar);
        parts[1] = type_value(job, type->rows);
        parts[whole.argument_count - 1] = type_value(job, type->columns);
    } else if (type->element) {
        whole.origin = unit_name(job, type->shape ? type->shape->name : array_names[type->patch]);
        whole.argument_count -= !type->length;
        parts[0] = type->element;
        parts[1] = type_value(job, type->length);
    }
    return whole.origin ? whole : *type;
}

static bool deduce(parser *front, const hlsl_type *pattern, const hlsl_type *actual,
                   type_list *deduced) {
    if (pattern->kind == TYPE_PARAMETER && (size_t)pattern->value < deduced->count) {
        const hlsl_type **known = &deduced->items[pattern->value];
        *known = *known ? *known : actual;
        return *known == actual;
    }
    if (pattern->kind != TYPE_PATTERN)
        return pattern == actual || pattern->kind == TYPE_ERROR;
    const hlsl_type *parts[3];
    hlsl_type whole = decompose(front, actual, parts);
    if (whole.origin != pattern->origin || whole.argument_count < pattern->argument_count)
        return actual->kind == TYPE_STRUCT && actual->record->fields.count &&
               actual->record->fields.items[0]->is_base &&
               deduce(front, pattern, actual->record->fields.items[0]->type, deduced);
    for (size_t i = 0; i < pattern->argument_count; i++)
        if (!deduce(front, pattern->arguments[i], whole.arguments[i], deduced))
            return false;
    return true;
}

static type_list nothing_deduced(parser *front, const template_info *generic) {
    size_t count = generic->parameters.count;
    return (type_list){NEW_ARRAY(front->job->memory, const hlsl_type *, count), count};
}

static bool matches(parser *front, const template_info *special, const type_list *arguments,
                    type_list *deduced) {
    *deduced = nothing_deduced(front, special);
    bool fits = special->pattern.count <= arguments->count;
    for (size_t i = 0; fits && i < special->pattern.count; i++)
        fits = deduce(front, special->pattern.items[i], arguments->items[i], deduced);
    return fits;
}

bool template_is_narrower(parser *front, const template_info *one, const template_info *other) {
    type_list unused;
    return matches(front, other, &one->pattern, &unused) &&
           !matches(front, one, &other->pattern, &unused);
}

// Parts of a pattern that deduce nothing, as in enable_if, must still come out as the arguments.
static bool specialization_fits(parser *front, const template_info *special,
                                const type_list *arguments, type_list *deduced, location at) {
    if (!matches(front, special, arguments, deduced))
        return false;
    instantiation work;
    begin(front, &work, special->name->text, at, true);
    enter_template(front, special, deduced, at);
    front->now.next = special->pattern_start;
    type_list written = parse_template_arguments(front, NULL);
    bool fits = finish(front, &work);
    for (size_t i = 0; fits && i < written.count; i++)
        fits = written.items[i] == arguments->items[i];
    return fits;
}

static void add_outside_member(parser *front, const template_info *member,
                               const template_instance *instance) {
    instantiation work;
    begin(front, &work, instance->type->record->name, member->at, false);
    enter_template(front, member, &instance->arguments, member->at);
    parse_declaration(front, NULL, parse_attributes(front, NULL));
    finish(front, &work);
}

static void define_struct(parser *front, template_info *generic, template_instance *instance,
                          location at) {
    const template_info *chosen = generic;
    type_list bound = instance->arguments, deduced;
    FOR_EACH (special, generic->specializations)
        if (specialization_fits(front, *special, &instance->arguments, &deduced, at) &&
            (chosen == generic || !template_is_narrower(front, chosen, *special))) {
            chosen = *special;
            bound = deduced;
        }
    if (!chosen->start)
        return;
    hlsl_type *type = (hlsl_type *)instance->type;
    instantiation work;
    instance->is_started = true;
    begin(front, &work, type->record->name, at, false);
    enter_template(front, chosen, &bound, at);
    name_symbol *self = scope_declare(front, front->now.scope, SYMBOL_TYPE, generic->name, at);
    self->type = type;
    self->generic = generic;
    type->record->members->parent = front->now.scope;
    parse_struct_body(front, type);
    finish(front, &work);
    if (chosen == generic)
        FOR_EACH (member, generic->outside_members)
            add_outside_member(front, *member, instance);
}

const hlsl_type *template_type(parser *front, template_info *generic, type_list given,
                               location at) {
    const hlsl_type *type = template_pattern(front, generic, &given);
    if (type && (generic->kind == TEMPLATE_STRUCT || type->kind == TYPE_ERROR))
        return type;
    instantiation work;
    bool was_muted = front->job->muted;
    begin(front, &work, generic->name->text, at, was_muted);
    front->job->trail = work.trail.outer; // mistakes in the arguments need no note
    type_list arguments = enter_template(front, generic, &given, at);
    if (generic->kind == TEMPLATE_ALIAS)
        type = parse_type_name(front, NULL);
    front->job->muted_errors += !finish(front, &work);
    if (type || (type = template_pattern(front, generic, &arguments)))
        return type;
    template_instance *instance = instance_for(front, generic, arguments, at);
    if (!instance->type) {
        const char *name =
            arena_format(front->job->memory, "%s<%s>", generic->name->text,
                         type_list_name(front->job, arguments.items, arguments.count));
        hlsl_type *created = struct_create(front, TYPE_STRUCT, name, generic->at);
        created->origin = generic;
        created->arguments = arguments.items;
        created->argument_count = arguments.count;
        instance->type = created;
    }
    if (!instance->is_started)
        define_struct(front, generic, instance, at);
    return instance->type;
}

// Parses up to the body, and leaves that for the first call.
static ast_function *parse_function_head(parser *front, resolved_name *name, type_list *given) {
    specifiers leading = parse_specifiers(front, parse_attributes(front, NULL));
    *name = parse_declared_name(front);
    if (given && parser_at(front, TOKEN_LESS))
        *given = parse_template_arguments(front, NULL);
    if (!parser_at(front, TOKEN_OPEN_PAREN) && !front->now.is_panicking)
        diagnose_unsupported(front->job, name->at, "variable templates");
    ast_function *function = parse_signature(front, &leading, name);
    function->is_instance = true;
    if (parser_at(front, TOKEN_OPEN_BRACE))
        function->body_start = front->now.next;
    return function;
}

// A literal deduces its type only where nothing else does.
static bool deduce_from_call(parser *front, const template_info *generic, size_t given,
                             const expr_list *arguments, type_list *deduced) {
    type_list found = nothing_deduced(front, generic);
    for (int literals = 0; literals < 2; literals++)
        for (size_t i = 0; i < MIN(arguments->count, generic->pattern.count); i++) {
            const hlsl_type *pattern = generic->pattern.items[i];
            ast_expr *argument = arguments->items[i];
            if (pattern->kind < TYPE_PARAMETER || type_is_literal(argument->type) != literals)
                continue;
            bool is_given =
                given && (pattern->kind == TYPE_PATTERN || (size_t)pattern->value < given);
            if (!deduce(front, pattern, check_concrete(front, argument)->type, &found) &&
                !is_given && !literals)
                return false;
        }
    for (size_t i = given; i < found.count; i++)
        deduced->items[i] = found.items[i];
    return true;
}

ast_function *template_function(parser *front, template_info *generic, const type_list *given,
                                const expr_list *arguments, location at) {
    type_list deduced = nothing_deduced(front, generic);
    if (given->count > deduced.count)
        return NULL;
    for (size_t i = 0; i < given->count; i++)
        deduced.items[i] = given->items[i];
    if (!deduce_from_call(front, generic, given->count, arguments, &deduced))
        return NULL;
    instantiation work;
    resolved_name name;
    begin(front, &work, generic->name->text, at, true);
    template_instance *instance =
        instance_for(front, generic, enter_template(front, generic, &deduced, at), at);
    ast_function *function =
        instance->function ? instance->function : parse_function_head(front, &name, NULL);
    return finish(front, &work) ? instance->function = function : NULL;
}

void template_require_body(parser *front, ast_function *function, location at) {
    function->is_called = true;
    if (!function->is_instance || !function->body_start)
        return;
    // Inside a struct that is still open, the body may use members that are yet to come.
    if (front->open_structs && !front->template_depth) {
        PUSH(front->job->memory, front->late_bodies, function);
        return;
    }
    instantiation work;
    begin(front, &work, function_signature(front, function), at, false);
    parse_late_body(front, function);
    finish(front, &work);
}

// Skips a default argument, up to the "," or ">" after it.
static void skip_default(parser *front) {
    front->now.in_template_arguments = true;
    parse_template_argument(front, NULL);
    front->now.in_template_arguments = false;
}

// parameters = "<" (("typename" | "class" | specifiers) word? ("=" argument)?),... ">"
static void parse_parameters(parser *front, template_info *generic) {
    parser_expect(front, TOKEN_LESS);
    while (!parser_at(front, TOKEN_GREATER) && !parser_at(front, TOKEN_END)) {
        template_parameter parameter = {0};
        location at = parser_here(front);
        token_kind after = parser_peek(front, 2)->kind;
        bool is_type =
            parser_at(front, TOKEN_CLASS) ||
            (parser_at(front, TOKEN_TYPENAME) && after != TOKEN_LESS && after != TOKEN_SCOPE);
        if (parser_at(front, TOKEN_TEMPLATE))
            diagnose_unsupported(front->job, at, "templates as template parameters");
        parameter.type_start = is_type ? 0 : front->now.next;
        if (is_type)
            parser_advance(front);
        else
            parse_specifiers(front, NULL);
        size_t position = generic->parameters.count;
        parameter.name =
            parser_at(front, TOKEN_NAME)
                ? parser_advance(front)->name
                : unit_name(front->job, arena_format(front->job->memory, "#%zu", position));
        if (parser_accept(front, TOKEN_ASSIGN)) {
            parameter.default_start = front->now.next;
            skip_default(front);
        }
        bind_parameter(front, &parameter, placeholder(front, position), at);
        PUSH(front->job->memory, generic->parameters, parameter);
        if (position == LIMIT_PARAMETERS)
            diagnose_limit(front->job, at, "parameters", LIMIT_PARAMETERS);
        if (!parser_accept(front, TOKEN_COMMA))
            break;
    }
    parser_expect(front, TOKEN_GREATER);
}

// A definition takes over from the declaration before it, but keeps its defaults.
static void redeclare(template_info *old, const template_info *definition) {
    for (size_t i = 0; i < MIN(old->parameters.count, definition->parameters.count); i++) {
        template_parameter *parameter = &old->parameters.items[i];
        size_t default_start = parameter->default_start;
        *parameter = definition->parameters.items[i];
        parameter->default_start = default_start ? default_start : parameter->default_start;
    }
    old->start = definition->start;
    old->has_body = definition->has_body;
}

static void declare_struct(parser *front, template_info *generic) {
    generic->at = parser_here(front);
    generic->name = parser_expect_name(front);
    bool is_special = parser_at(front, TOKEN_LESS);
    generic->pattern_start = front->now.next;
    if (is_special)
        generic->pattern = parse_template_arguments(front, NULL);
    generic->start = parser_at(front, TOKEN_SEMICOLON) ? 0 : front->now.next;
    front->job->muted--;
    const name_symbol *old = is_special ? scope_find(front, generic->name)
                                        : scope_find_own(scope_current(front), generic->name);
    template_info *primary = old && old->kind == SYMBOL_TEMPLATE ? old->generic : NULL;
    if (is_special && !primary)
        parser_error(front, generic->at, "'%s' is not a template", generic->name->text);
    else if (is_special)
        PUSH(front->job->memory, primary->specializations, generic);
    else if (primary && !primary->start)
        redeclare(primary, generic);
    else if (!primary || generic->start)
        scope_declare(front, scope_current(front), SYMBOL_TEMPLATE, generic->name, generic->at)
            ->generic = generic;
    front->job->muted++;
}

static void declare_alias(parser *front, template_info *generic) {
    generic->kind = TEMPLATE_ALIAS;
    generic->at = parser_here(front);
    generic->name = parser_expect_name(front);
    parser_expect(front, TOKEN_ASSIGN);
    generic->start = front->now.next;
    scope_declare(front, scope_current(front), SYMBOL_TEMPLATE, generic->name, generic->at)
        ->generic = generic;
}

// For "... S<T>::member", returns the template S.
static template_info *outside_owner(parser *front) {
    const name_symbol *candidate = NULL;
    int depth = 0;
    for (const token *next = parser_peek(front, 0); next->kind != TOKEN_END; next++) {
        if (depth == 0 && next->kind == TOKEN_NAME && next[1].kind == TOKEN_LESS)
            candidate = scope_find(front, next->name);
        depth += (next->kind == TOKEN_LESS) - (next->kind == TOKEN_GREATER);
        if (depth == 0 && next->kind == TOKEN_GREATER && next[1].kind == TOKEN_SCOPE &&
            token_is_word(&next[2]) &&
            (next[2].kind == TOKEN_OPERATOR || !token_is_word(&next[3])) && candidate &&
            candidate->kind == SYMBOL_TEMPLATE)
            return candidate->generic;
        if (next->kind == TOKEN_SEMICOLON || next->kind == TOKEN_OPEN_BRACE ||
            (depth == 0 && (next->kind == TOKEN_OPEN_PAREN || next->kind == TOKEN_ASSIGN)))
            break;
    }
    return NULL;
}

static void declare_outside_member(parser *front, template_info *owner, template_info *member) {
    member->name = owner->name;
    PUSH(front->job->memory, owner->outside_members, member);
    map existing = owner->instances;
    for (size_t i = 0; i < existing.capacity; i++)
        if (existing.entries[i].key)
            add_outside_member(front, member, existing.entries[i].pointer);
}

// Calls already point at `instance`.
static void replace_instance(parser *front, ast_function *instance,
                             const ast_function *definition) {
    bool is_called = instance->is_called;
    *instance = *definition;
    if (is_called)
        template_require_body(front, instance, instance->result.at);
}

static void specialize_function(parser *front, ast_function *function, const name_symbol *symbol,
                                const type_list *given) {
    location at = function->result.at;
    expr_list arguments = {0};
    FOR_EACH (parameter, function->parameters)
        PUSH(front->job->memory, arguments,
             check_node(front, EXPR_ERROR, (*parameter)->type, at, 0, NULL));
    for (; symbol; symbol = symbol->next_overload) {
        ast_function *instance =
            symbol->kind == SYMBOL_FUNCTION && symbol->generic
                ? template_function(front, symbol->generic, given, &arguments, at)
                : NULL;
        if (instance && instance->parameters.count == arguments.count) {
            replace_instance(front, instance, function);
            return;
        }
    }
    parser_error(front, at, "this specialization matches no template called '%s'",
                 function->name->text);
}

static void define_function_instances(parser *front, template_info *generic) {
    map existing = generic->instances;
    for (size_t i = 0; i < existing.capacity; i++) {
        const template_instance *instance = existing.entries[i].pointer;
        if (!instance || !instance->function || instance->function->body_start ||
            instance->function->body)
            continue;
        instantiation work;
        resolved_name name;
        begin(front, &work, generic->name->text, generic->at, false);
        enter_template(front, generic, &instance->arguments, generic->at);
        replace_instance(front, instance->function, parse_function_head(front, &name, NULL));
        finish(front, &work);
    }
}

static void declare_function(parser *front, template_info *generic) {
    resolved_name name;
    type_list given = {0}, unused;
    bool is_special = generic->parameters.count == 0;
    front->job->muted -= is_special;
    ast_function *function = parse_function_head(front, &name, &given);
    name_scope *scope = name.qualifier ? name.qualifier : scope_current(front);
    const name_symbol *old = scope_find_own(scope, name.name);
    if (is_special)
        specialize_function(front, function, old, &given);
    front->job->muted += is_special;
    if (is_special || front->now.is_panicking)
        return;
    generic->kind = TEMPLATE_FUNCTION;
    generic->name = name.name;
    generic->at = name.at;
    generic->has_body = function->body_start;
    FOR_EACH (parameter, function->parameters)
        PUSH(front->job->memory, generic->pattern, (*parameter)->type);
    for (; old; old = old->next_overload) {
        template_info *first = old->kind == SYMBOL_FUNCTION ? old->generic : NULL;
        if (first && !first->has_body && first->pattern.count == generic->pattern.count &&
            matches(front, first, &generic->pattern, &unused) &&
            matches(front, generic, &first->pattern, &unused)) {
            redeclare(first, generic);
            first->home = generic->home;
            define_function_instances(front, first);
            return;
        }
    }
    scope_declare(front, scope, SYMBOL_FUNCTION, name.name, name.at)->generic = generic;
}

// template = "template" parameters (struct | alias | function | member of a struct template)
void template_declare(parser *front) {
    unit *job = front->job;
    template_info *generic = NEW(job->memory, template_info), *owner;
    generic->at = parser_advance(front)->at;
    generic->home = front->now.scope;
    if (job->options.language < HLSL_2021)
        parser_error(front, generic->at, "templates need HLSL 2021");
    if (!parser_at(front, TOKEN_LESS)) { // an explicit instantiation, which changes nothing
        parser_skip_declaration(front);
        return;
    }
    unsigned muted_errors = job->muted_errors;
    front->now.scope = scope_create(front, SCOPE_TEMPLATE, generic->home);
    job->muted++;
    parse_parameters(front, generic);
    generic->start = front->now.next;
    if (parser_accept(front, TOKEN_STRUCT) || parser_accept(front, TOKEN_CLASS))
        declare_struct(front, generic);
    else if (parser_accept(front, TOKEN_USING))
        declare_alias(front, generic);
    else if ((owner = outside_owner(front)))
        declare_outside_member(front, owner, generic);
    else
        declare_function(front, generic);
    job->muted--;
    job->muted_errors = muted_errors;
    front->now.scope = generic->home;
    parser_skip_declaration(front);
}
