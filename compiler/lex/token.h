// Tokens, and the calls that turn a source file into the list that the parser reads.
#pragma once

#include "compiler/unit.h"

// Longer spellings come before their prefixes.
// clang-format off
#define PUNCTUATORS(X)                                                                             \
    X(OPEN_PAREN, "(") X(CLOSE_PAREN, ")") X(COMMA, ",") X(SEMICOLON, ";") X(ELLIPSIS, "...")      \
    X(DOT, ".") X(EQUAL, "==") X(ASSIGN, "=") X(OPEN_BRACKET, "[") X(CLOSE_BRACKET, "]")           \
    X(OPEN_BRACE, "{") X(CLOSE_BRACE, "}") X(STAR_ASSIGN, "*=") X(STAR, "*") X(INCREMENT, "++")    \
    X(PLUS_ASSIGN, "+=") X(PLUS, "+") X(DECREMENT, "--") X(MINUS_ASSIGN, "-=") X(ARROW, "->")      \
    X(MINUS, "-") X(SLASH_ASSIGN, "/=") X(SLASH, "/") X(SCOPE, "::") X(COLON, ":")                 \
    X(SHIFT_LEFT_ASSIGN, "<<=") X(SHIFT_LEFT, "<<") X(LESS_EQUAL, "<=") X(LESS, "<")               \
    X(SHIFT_RIGHT_ASSIGN, ">>=") X(SHIFT_RIGHT, ">>") X(GREATER_EQUAL, ">=") X(GREATER, ">")       \
    X(NOT_EQUAL, "!=") X(NOT, "!") X(LOGICAL_AND, "&&") X(AND_ASSIGN, "&=") X(AND, "&")            \
    X(LOGICAL_OR, "||") X(OR_ASSIGN, "|=") X(OR, "|") X(XOR_ASSIGN, "^=") X(XOR, "^")              \
    X(PERCENT_ASSIGN, "%=") X(PERCENT, "%") X(QUESTION, "?") X(TILDE, "~") X(PASTE, "##")          \
    X(HASH, "#")

#define KEYWORDS(X)                                                                                \
    X(AUTO, "auto") X(BREAK, "break") X(CASE, "case") X(CBUFFER, "cbuffer") X(CLASS, "class")      \
    X(CONTINUE, "continue") X(DECLTYPE, "decltype") X(DEFAULT, "default") X(DISCARD, "discard")    \
    X(DO, "do") X(ELSE, "else") X(ENUM, "enum") X(FALSE, "false") X(FOR, "for") X(IF, "if")        \
    X(INTERFACE, "interface") X(NAMESPACE, "namespace") X(OPERATOR, "operator")                    \
    X(RETURN, "return") X(SIZEOF, "sizeof") X(STATIC_ASSERT, "static_assert")                      \
    X(STRUCT, "struct") X(SWITCH, "switch") X(TBUFFER, "tbuffer") X(TEMPLATE, "template")          \
    X(THIS, "this") X(TRUE, "true") X(TYPEDEF, "typedef") X(TYPENAME, "typename")                  \
    X(UNSIGNED, "unsigned") X(USING, "using") X(WHILE, "while")

#define TOKEN_ENUMERATOR(name, spelling) TOKEN_##name,
typedef enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_STRAY, // starts no token, which matters only if it survives preprocessing
    PUNCTUATORS(TOKEN_ENUMERATOR)
    KEYWORDS(TOKEN_ENUMERATOR) // the preprocessor sees these as names
    TOKEN_KIND_COUNT,
} token_kind;
#undef TOKEN_ENUMERATOR
// clang-format on

enum {
    TOKEN_STARTS_LINE = 1,
    TOKEN_AFTER_SPACE = 2,
    TOKEN_NEVER_EXPANDS = 4, // a macro's name, met inside its own expansion
    TOKEN_ROW_MAJOR = 8,     // the default in force here, from -Zpr or #pragma pack_matrix
    TOKEN_JOINED = 16, // the first half of ">>", which is split so that it can close templates
};

typedef struct token {
    uint8_t kind, flags;
    uint32_t length;
    location at;
    union {
        identifier *name; // of a name or keyword
        const char *text; // of anything else
    };
} token;

typedef ARRAY(token) token_list;

static inline bool token_is_word(const token *word) {
    return word->kind == TOKEN_NAME || word->kind >= TOKEN_AUTO;
}

// Each closing bracket follows its opening one in the list above.
static inline token_kind token_partner(token_kind opening) {
    return opening + 1;
}

static inline const char *token_text(const token *word) {
    return token_is_word(word) ? word->name->text : word->text;
}

static inline bool token_spells(const token *word, const char *text) {
    return word->kind == TOKEN_NAME && strcmp(word->name->text, text) == 0;
}

// lexer.c
typedef struct lexer {
    unit *job;
    source_file *file;
    const char *next;
} lexer;

token lexer_next(lexer *input);
// Reads one token from text that ends in a zero byte, and leaves its location empty.
token lexer_scan(unit *job, const char *text);
const char *token_spelling(token_kind kind);
// For a message: the token in quotes, or "the end of the file".
const char *token_describe(unit *job, const token *word);
// How tightly a binary operator binds, from 1 for "||"; 0 for any other token.
int token_precedence(token_kind kind);

static inline bool token_compares(token_kind kind) {
    int precedence = token_precedence(kind);
    return precedence == token_precedence(TOKEN_EQUAL) ||
           precedence == token_precedence(TOKEN_LESS);
}

static inline bool token_shifts(token_kind kind) {
    return kind == TOKEN_SHIFT_LEFT || kind == TOKEN_SHIFT_RIGHT;
}

// literal.c
typedef struct number_literal {
    bool is_float, is_decimal, is_unsigned, is_long, is_half, is_single;
    uint64_t integer;
    double real;
} number_literal;

// Reports a malformed number, and returns false.
bool literal_number(unit *job, const token *number, number_literal *result);
// The characters between the quotes, with escapes replaced.
const char *literal_text(unit *job, const token *quoted);

// preprocess.c. The list ends in TOKEN_END.
token_list preprocess_file(unit *job, source_file *main_file);
// print.c
const char *preprocess_print(unit *job, const token_list *tokens);
