// The state of the front end, and its way through the tokens.
#pragma once

#include "compiler/front/symbol.h"

// What a detour through other tokens saves and restores.
typedef struct parser_place {
    size_t next;
    bool is_panicking, in_template_arguments;
    name_scope *scope;
    ast_function *function;
    ast_variable *buffer;           // the open cbuffer
    const name_symbol *initialized; // the local whose initializer this is, which may name it
    unsigned loops, switches;
} parser_place;

typedef struct parser {
    unit *job;
    ast_program *program;
    const token *tokens;
    token end;
    parser_place now;
    unsigned depth, template_depth, open_structs;
    size_t open_choices; // "?:" whose last operand has not ended
    size_t tokens_read, instance_count;
    uint64_t searches;
    name_scope *global, *vk;
    name_symbol *unknown;
    ast_variable *loose_data;
    ARRAY(ast_function *) late_bodies;

    resolved_name peeked; // so that looking ahead at a name does not resolve it twice
    size_t peeked_start;
    const name_scope *peeked_scope;
    map signatures, bindless;
} parser;

const token *parser_peek(const parser *front, size_t ahead);
const token *parser_advance(parser *front);
bool parser_accept(parser *front, token_kind kind);
void parser_expect(parser *front, token_kind kind);
identifier *parser_expect_name(parser *front);
void parser_complain(parser *front, const char *wanted);
void parser_recover(parser *front, size_t start);
void parser_resume_at_brace(parser *front);
void parser_skip_brackets(parser *front);
void parser_skip_declaration(parser *front);
void parser_enter(parser *front);
void parser_leave(parser *front);
// Moves to other tokens, and returns the place to assign to `now` afterwards.
parser_place parser_detour(parser *front, size_t start, name_scope *scope);
// Reports an error unless the parser is panicking, and returns a node of TYPE_ERROR.
ast_expr *parser_error(parser *front, location at, const char *format, ...) PRINTF_LIKE(3, 4);

static inline bool parser_at(const parser *front, token_kind kind) {
    return parser_peek(front, 0)->kind == kind;
}

static inline location parser_here(const parser *front) {
    return front->tokens[front->now.next].at;
}

static inline const char *parser_spell(parser *front, const hlsl_type *type) {
    return type_name(front->job, type);
}

// braces.c. Ends the compilation unless the braces balance.
void braces_check(unit *job, const token_list *tokens);
