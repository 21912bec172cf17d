// Instances of templates: of structs, aliases, variables and functions.
//
// An instance is made by parsing the template's tokens again with its parameters bound. Deduction
// needs patterns, which come from one more parse, with errors muted and each parameter bound to a
// placeholder: whatever that parse cannot express becomes TYPE_ERROR, and deduces nothing.
#include "compiler/front/template.h"

#include "compiler/front/bindless.h"
#include "compiler/front/check.h"
#include "compiler/front/fold.h"
#include "compiler/front/parse_declaration.h"
#include "compiler/front/scope.h"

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

const hlsl_type *template_placeholder(parser *front, size_t position) {
    hlsl_type *type = intern_pattern(front, TYPE_PARAMETER,
                                     type_value(front->job, (int64_t)position), &(type_list){0});
    type->value = (int64_t)position;
    return type;
}

const hlsl_type *template_as_argument(parser *front, const template_info *generic) {
    if (generic->placeholder)
        return generic->placeholder;
    hlsl_type *type = intern_pattern(front, TYPE_TEMPLATE, generic, &(type_list){0});
    type->name = generic->name->text;
    return type;
}

static const hlsl_type *bind_value(parser *front, const template_parameter *parameter,
                                   name_symbol *symbol, const hlsl_type *argument) {
    location at = symbol->at;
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

static template_info *template_named_by(parser *front, const hlsl_type *argument) {
    if (argument->kind == TYPE_TEMPLATE)
        return (template_info *)argument->origin;
    template_info *unknown = NEW(front->job->memory, template_info);
    unknown->placeholder = argument;
    return unknown;
}

const hlsl_type *template_bind(parser *front, const template_parameter *parameter,
                               const hlsl_type *argument, location at) {
    static const char *const nouns[] = {
        [SYMBOL_CONSTANT] = "value", [SYMBOL_TYPE] = "type", [SYMBOL_TEMPLATE] = "template"};
    symbol_kind kind = parameter->kind, given = argument->kind == TYPE_VALUE      ? SYMBOL_CONSTANT
                                                : argument->kind == TYPE_TEMPLATE ? SYMBOL_TEMPLATE
                                                                                  : SYMBOL_TYPE;
    name_symbol *symbol = scope_declare(front, front->now.scope, kind, parameter->name, at);
    if (argument->kind != TYPE_ERROR && argument->kind < TYPE_PARAMETER && given != kind)
        argument = parser_error(front, at, "template parameter '%s' needs a %s, not '%s'",
                                parameter->name->text, nouns[kind], parser_spell(front, argument))
                       ->type;
    if (kind == SYMBOL_CONSTANT)
        return bind_value(front, parameter, symbol, argument);
    if (kind == SYMBOL_TEMPLATE)
        symbol->generic = template_named_by(front, argument);
    else
        symbol->type = argument;
    return argument;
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
        PUSH(front->job->memory, arguments, template_bind(front, parameter, argument, at));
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
    } else if (type_has_role(type, RECORD_POINTER)) {
        whole.origin = unit_name(job, POINTER_TEMPLATE);
        parts[0] = type->record->pointee;
        parts[1] = type_value(job, type->value);
    } else if (type->element) {
        whole.origin = unit_name(job, type->shape ? type->shape->name : array_names[type->patch]);
        whole.argument_count -= !type->length;
        parts[0] = type->element;
        parts[1] = type_value(job, type->length);
    }
    return whole.origin ? whole : *type;
}

// A pattern such as C<T>, in which C is a parameter too, has no origin, and C as its first
// argument.
static type_list prepend(parser *front, const hlsl_type *first, const hlsl_type *const *rest,
                         size_t count) {
    type_list all = {0};
    PUSH(front->job->memory, all, first);
    for (size_t i = 0; i < count; i++)
        PUSH(front->job->memory, all, rest[i]);
    return all;
}

static hlsl_type with_template_first(parser *front, const hlsl_type *instance) {
    type_list all = prepend(front, template_as_argument(front, instance->origin),
                            instance->arguments, instance->argument_count);
    return (hlsl_type){.arguments = all.items, .argument_count = all.count};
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
    if (!pattern->origin && actual->kind == TYPE_STRUCT && actual->origin)
        whole = with_template_first(front, actual);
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

bool template_is_same(parser *front, const template_info *one, const template_info *other) {
    type_list unused;
    return one->pattern.count == other->pattern.count &&
           matches(front, one, &other->pattern, &unused) &&
           matches(front, other, &one->pattern, &unused);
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

// Returns the narrowest specialization that fits, or else the template. Sets its arguments.
static const template_info *choose_definition(parser *front, const template_info *generic,
                                              const type_list *arguments, type_list *bound,
                                              location at) {
    const template_info *chosen = generic;
    type_list deduced;
    *bound = *arguments;
    FOR_EACH (special, generic->specializations)
        if (specialization_fits(front, *special, arguments, &deduced, at) &&
            (chosen == generic || !template_is_narrower(front, chosen, *special))) {
            chosen = *special;
            *bound = deduced;
        }
    return chosen;
}

static void define_struct(parser *front, template_info *generic, template_instance *instance,
                          location at) {
    type_list bound;
    const template_info *chosen =
        choose_definition(front, generic, &instance->arguments, &bound, at);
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

static const char *instance_name(parser *front, const template_info *generic, type_list arguments) {
    return arena_format(front->job->memory, "%s<%s>", generic->name->text,
                        type_list_name(front->job, arguments.items, arguments.count));
}

// Checks the arguments and adds the defaults. Returns what an alias stands for, or a pattern if the
// arguments are not all real, or else NULL.
static const hlsl_type *complete_arguments(parser *front, template_info *generic,
                                           type_list *arguments, location at) {
    const hlsl_type *type = template_pattern(front, generic, arguments);
    if (type && (generic->kind != TEMPLATE_ALIAS || type->kind == TYPE_ERROR))
        return type;
    instantiation work;
    begin(front, &work, generic->name->text, at, front->job->muted);
    front->job->trail = work.trail.outer; // mistakes in the arguments need no note
    *arguments = enter_template(front, generic, arguments, at);
    if (generic->kind == TEMPLATE_ALIAS)
        type = parse_type_name(front, NULL);
    front->job->muted_errors += !finish(front, &work);
    return type ? type : template_pattern(front, generic, arguments);
}

// Each instance is a static global, in a namespace of its own.
name_symbol *template_variable(parser *front, template_info *generic, type_list arguments,
                               location at) {
    if (complete_arguments(front, generic, &arguments, at))
        return front->unknown;
    template_instance *instance = instance_for(front, generic, arguments, at);
    if (instance->variable)
        return instance->variable;
    type_list bound;
    const template_info *chosen = choose_definition(front, generic, &arguments, &bound, at);
    const char *name = instance_name(front, generic, arguments);
    instantiation work;
    begin(front, &work, name, at, false);
    enter_template(front, chosen, &bound, at);
    specifiers leading = parse_specifiers(front, NULL);
    leading.modifiers |= MODIFIER_STATIC;
    parser_advance(front);
    if (chosen != generic)
        parse_template_arguments(front, NULL);
    front->now.scope = scope_create(front, SCOPE_NAMESPACE, front->now.scope);
    instance->variable = parse_variable(
        front, &leading, &(resolved_name){.name = unit_name(front->job, name), .at = chosen->at},
        NULL);
    parser_expect(front, TOKEN_SEMICOLON);
    finish(front, &work);
    return instance->variable;
}

const hlsl_type *template_type(parser *front, template_info *generic, type_list arguments,
                               location at) {
    if (generic->placeholder) {
        arguments = prepend(front, generic->placeholder, arguments.items, arguments.count);
        return template_pattern(front, NULL, &arguments);
    }
    const hlsl_type *type = complete_arguments(front, generic, &arguments, at);
    if (type)
        return type;
    template_instance *instance = instance_for(front, generic, arguments, at);
    if (!instance->type) {
        hlsl_type *created = struct_create(front, TYPE_STRUCT,
                                           instance_name(front, generic, arguments), generic->at);
        created->origin = generic;
        created->arguments = arguments.items;
        created->argument_count = arguments.count;
        instance->type = created;
    }
    if (!instance->is_started)
        define_struct(front, generic, instance, at);
    return instance->type;
}

ast_function *template_function_head(parser *front, resolved_name *name, type_list *given) {
    specifiers leading = parse_specifiers(front, parse_attributes(front, NULL));
    *name = parse_declared_name(front);
    if (given && parser_at(front, TOKEN_LESS))
        *given = parse_template_arguments(front, NULL);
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
        instance->function ? instance->function : template_function_head(front, &name, NULL);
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

void template_add_outside_member(parser *front, template_info *owner, template_info *member) {
    member->name = owner->name;
    PUSH(front->job->memory, owner->outside_members, member);
    map existing = owner->instances;
    for (size_t i = 0; i < existing.capacity; i++)
        if (existing.entries[i].key)
            add_outside_member(front, member, existing.entries[i].pointer);
}

// Calls already point at `instance`.
void template_replace_instance(parser *front, ast_function *instance,
                               const ast_function *definition) {
    bool is_called = instance->is_called;
    *instance = *definition;
    if (is_called)
        template_require_body(front, instance, instance->result.at);
}

void template_define_instances(parser *front, template_info *generic) {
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
        template_replace_instance(front, instance->function,
                                  template_function_head(front, &name, NULL));
        finish(front, &work);
    }
}
