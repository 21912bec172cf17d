// What the parts of the preprocessor share.
#pragma once

#include "compiler/lex/token.h"

typedef enum macro_kind {
    MACRO_OBJECT,
    MACRO_FUNCTION,
    MACRO_FILE,
    MACRO_LINE,
    MACRO_COUNTER,
    MACRO_HAS_INCLUDE, // defined, so that #ifdef finds it, but evaluated only by #if
} macro_kind;

typedef struct macro {
    macro_kind kind;
    location at;
    ARRAY(identifier *) parameters;
    token_list body;
    bool is_variadic, is_expanding;
} macro;

// Tokens that are read before the file goes on: a macro's expansion, or an argument of one.
typedef struct pending_tokens {
    const token *next, *end;
    macro *source;
    bool is_sealed; // reading stops at its end
} pending_tokens;

typedef struct open_file {
    lexer input;
    token ahead;
    size_t outer_conditionals;
} open_file;

typedef struct conditional {
    location at;
    bool was_taken, saw_else;
} conditional;

typedef struct preprocessor {
    unit *job;
    ARRAY(open_file) files;
    ARRAY(pending_tokens) pending;
    ARRAY(conditional) conditionals;
    map included_once;
    ARRAY(size_t) saved_warning_rules;
    token_list output;
    size_t token_count;
    unsigned depth, counter;
    bool row_major, in_condition;
} preprocessor;

// preprocess.c
// The next token of the files, after any directives.
token preprocess_read(preprocessor *state);
void preprocess_count(preprocessor *state, size_t tokens, location at);
// Finds the file that a quoted or bracketed name refers to. Returns NULL if there is none.
source_file *preprocess_find_include(preprocessor *state, const token *first, const token *end,
                                     const char **name);

// macro.c
void macro_define_builtins(preprocessor *state);
void macro_define(preprocessor *state, const token_list *line, location directive);
token macro_next_expanded(preprocessor *state);
token_list macro_expand_list(preprocessor *state, const token_list *tokens, location at);
const char *macro_spell(unit *job, const token *first, const token *end);
const char *macro_spell_list(unit *job, const token_list *list);

// condition.c
bool condition_holds(preprocessor *state, const token_list *line, location directive);
