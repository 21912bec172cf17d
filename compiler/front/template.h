// What parse_template.c, which declares templates, needs of template.c, which instantiates them.
#pragma once

#include "compiler/front/front.h"

// It has one of a type, a function and a variable.
typedef struct template_instance {
    type_list arguments;
    const hlsl_type *type;
    ast_function *function;
    name_symbol *variable;
    bool is_started; // a struct's definition
} template_instance;

// Stands for the parameter at `position`, in a pattern.
const hlsl_type *template_placeholder(parser *front, size_t position);
// Binds a parameter in the current scope. Returns the argument as the parameter's type holds it.
const hlsl_type *template_bind(parser *front, const template_parameter *parameter,
                               const hlsl_type *argument, location at);
// Whether the patterns of two templates are the same but for their parameters' names.
bool template_is_same(parser *front, const template_info *one, const template_info *other);
// Parses up to the body, and leaves that for the first call. `given` may be NULL.
ast_function *template_function_head(parser *front, resolved_name *name, type_list *given);

// These bring the instances that already exist up to date with a new definition.
void template_add_outside_member(parser *front, template_info *owner, template_info *member);
void template_define_instances(parser *front, template_info *generic);
void template_replace_instance(parser *front, ast_function *instance,
                               const ast_function *definition);
