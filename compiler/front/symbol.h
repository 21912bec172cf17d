// What names stand for, and the scopes that hold them.
#pragma once

#include "compiler/tree/ast.h"
#include "compiler/tree/intrinsic.h"

typedef struct name_scope name_scope;
typedef struct template_info template_info;
typedef ARRAY(const hlsl_type *) type_list;

typedef enum symbol_kind {
    SYMBOL_VARIABLE,
    SYMBOL_CONSTANT,
    SYMBOL_TYPE,
    SYMBOL_NAMESPACE,
    SYMBOL_FUNCTION, // or a function template
    SYMBOL_TEMPLATE,
    SYMBOL_BUILTIN_TEMPLATE,
    SYMBOL_INTRINSIC,
    SYMBOL_POINTER_CAST,
    SYMBOL_UNKNOWN, // depends on a template's parameter, or has been reported
} symbol_kind;

typedef struct name_symbol {
    symbol_kind kind;
    identifier *name;
    location at;
    name_scope *home, *inner; // where it is declared; a namespace's contents
    struct name_symbol *next_overload;
    ast_variable *variable, *buffer; // `buffer` is the cbuffer that holds the variable
    ast_expr *constant;
    const hlsl_type *type, *hidden; // the second is for "struct S", where S now means this symbol
    uint32_t modifiers;             // of a typedef
    bool is_leaked;                 // from a for loop
    ast_function *function;
    template_info *generic;
    const resource_shape *shape;
    const intrinsic_row *row;
} name_symbol;

typedef enum scope_kind { SCOPE_NAMESPACE, SCOPE_RECORD, SCOPE_BLOCK, SCOPE_TEMPLATE } scope_kind;

struct name_scope {
    scope_kind kind;
    name_scope *parent;
    ARRAY(name_symbol *) symbols;
    map index;
    ARRAY(name_scope *) imports; // base classes, and namespaces named by "using"
    const hlsl_type *owner;      // of a SCOPE_RECORD
    bool lacks_some;             // a declaration was passed over, as lacking.c explains
    uint64_t search;             // the last search that came here
};

// A name, perhaps qualified. `symbol` is NULL if nothing declares it.
typedef struct resolved_name {
    name_symbol *symbol;
    identifier *name;
    name_scope *qualifier;
    location at;
    size_t end;
} resolved_name;

typedef struct call_site {
    identifier *name;
    location at;
    ast_expr *object;
    type_list template_arguments;
    expr_list arguments;
} call_site;
