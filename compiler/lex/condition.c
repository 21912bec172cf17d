// Evaluates the expression of #if and #elif, in 64 bits.
#include "compiler/lex/preprocessor.h"

typedef struct condition_reader {
    preprocessor *state;
    const token *next;
    unsigned depth, unevaluated;
    bool failed;
} condition_reader;

typedef struct condition_value {
    uint64_t bits;
    bool is_unsigned;
} condition_value;

static condition_value read_conditional(condition_reader *reader);

static condition_value complain(condition_reader *reader, location at, const char *message) {
    if (!reader->failed)
        diagnose_error(reader->state->job, at, "%s in a preprocessor condition", message);
    reader->failed = true;
    return (condition_value){0};
}

static bool take(condition_reader *reader, token_kind kind) {
    bool matches = !reader->failed && reader->next->kind == kind;
    reader->next += matches;
    return matches;
}

static condition_value read_has_include(condition_reader *reader) {
    if (!take(reader, TOKEN_OPEN_PAREN))
        return complain(reader, reader->next->at, "expected '('");
    const token *first = reader->next;
    while (reader->next->kind != TOKEN_CLOSE_PAREN && reader->next->kind != TOKEN_END)
        reader->next++;
    const char *name;
    bool exists = preprocess_find_include(reader->state, first, reader->next, &name);
    if (!name || !take(reader, TOKEN_CLOSE_PAREN))
        return complain(reader, first->at, "expected a file's name and ')'");
    return (condition_value){exists};
}

// primary = number | character | name | "(" conditional ")" | "__has_include" "(" file ")"
static condition_value read_primary(condition_reader *reader) {
    unit *job = reader->state->job;
    const token *first = reader->next;
    if (take(reader, TOKEN_OPEN_PAREN)) {
        condition_value inner = read_conditional(reader);
        return take(reader, TOKEN_CLOSE_PAREN) ? inner
                                               : complain(reader, reader->next->at, "expected ')'");
    }
    if (take(reader, TOKEN_NAME))
        return token_spells(first, "__has_include")
                   ? read_has_include(reader)
                   : (condition_value){token_spells(first, "true")};
    if (take(reader, TOKEN_CHARACTER))
        return (condition_value){(unsigned char)literal_text(job, first)[0]};
    if (!take(reader, TOKEN_NUMBER))
        return complain(reader, first->at, "expected a value");
    number_literal number;
    reader->failed = !literal_number(job, first, &number);
    if (number.is_float)
        return complain(reader, first->at, "floating-point number");
    return (condition_value){number.integer, number.is_unsigned || number.integer > INT64_MAX};
}

// unary = ("+" | "-" | "~" | "!") unary | primary
static condition_value read_unary(condition_reader *reader) {
    if (++reader->depth > LIMIT_NESTING)
        diagnose_limit(reader->state->job, reader->next->at, "levels of nesting", LIMIT_NESTING);
    token_kind kind = reader->next->kind;
    bool is_unary =
        kind == TOKEN_PLUS || kind == TOKEN_MINUS || kind == TOKEN_TILDE || kind == TOKEN_NOT;
    reader->next += is_unary;
    condition_value result = is_unary ? read_unary(reader) : read_primary(reader);
    reader->depth--;
    if (kind == TOKEN_NOT)
        return (condition_value){!result.bits};
    result.bits = kind == TOKEN_MINUS   ? -result.bits
                  : kind == TOKEN_TILDE ? ~result.bits
                                        : result.bits;
    return result;
}

static condition_value apply(condition_reader *reader, const token *infix, condition_value left,
                             condition_value right) {
    bool is_unsigned = left.is_unsigned || right.is_unsigned;
    uint64_t a = left.bits, b = right.bits;
    bool less = is_unsigned ? a < b : (int64_t)a < (int64_t)b;
    switch (infix->kind) {
    case TOKEN_LOGICAL_OR: return (condition_value){a || b};
    case TOKEN_LOGICAL_AND: return (condition_value){a && b};
    case TOKEN_EQUAL: return (condition_value){a == b};
    case TOKEN_NOT_EQUAL: return (condition_value){a != b};
    case TOKEN_LESS: return (condition_value){less};
    case TOKEN_LESS_EQUAL: return (condition_value){less || a == b};
    case TOKEN_GREATER: return (condition_value){!less && a != b};
    case TOKEN_GREATER_EQUAL: return (condition_value){!less};
    case TOKEN_OR: return (condition_value){a | b, is_unsigned};
    case TOKEN_XOR: return (condition_value){a ^ b, is_unsigned};
    case TOKEN_AND: return (condition_value){a & b, is_unsigned};
    case TOKEN_PLUS: return (condition_value){a + b, is_unsigned};
    case TOKEN_MINUS: return (condition_value){a - b, is_unsigned};
    case TOKEN_STAR: return (condition_value){a * b, is_unsigned};
    case TOKEN_SHIFT_LEFT: return (condition_value){a << (b & 63), left.is_unsigned};
    case TOKEN_SHIFT_RIGHT:
        return (condition_value){left.is_unsigned ? a >> (b & 63)
                                                  : (uint64_t)((int64_t)a >> (b & 63)),
                                 left.is_unsigned};
    default: break;
    }
    if (b == 0)
        return reader->unevaluated ? right : complain(reader, infix->at, "division by zero");
    uint64_t quotient = is_unsigned       ? a / b
                        : b == UINT64_MAX ? -a
                                          : (uint64_t)((int64_t)a / (int64_t)b);
    return (condition_value){infix->kind == TOKEN_SLASH ? quotient : a - quotient * b, is_unsigned};
}

// binary = unary (operator unary)*, by precedence
static condition_value read_binary(condition_reader *reader, int loosest) {
    condition_value left = read_unary(reader);
    while (!reader->failed && token_precedence(reader->next->kind) >= loosest) {
        const token *infix = reader->next++;
        bool is_decided = infix->kind == (left.bits ? TOKEN_LOGICAL_OR : TOKEN_LOGICAL_AND);
        reader->unevaluated += is_decided;
        condition_value right = read_binary(reader, token_precedence(infix->kind) + 1);
        reader->unevaluated -= is_decided;
        left = apply(reader, infix, left, right);
    }
    return left;
}

static condition_value read_branch(condition_reader *reader, bool is_taken) {
    reader->depth++;
    reader->unevaluated += !is_taken;
    condition_value result = read_conditional(reader);
    reader->unevaluated -= !is_taken;
    reader->depth--;
    return result;
}

// conditional = binary ("?" conditional ":" conditional)?
static condition_value read_conditional(condition_reader *reader) {
    condition_value test = read_binary(reader, 1);
    if (!take(reader, TOKEN_QUESTION))
        return test;
    condition_value yes = read_branch(reader, test.bits);
    if (!take(reader, TOKEN_COLON))
        return complain(reader, reader->next->at, "expected ':'");
    condition_value no = read_branch(reader, !test.bits);
    return (condition_value){test.bits ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
}

bool condition_holds(preprocessor *state, const token_list *line, location directive) {
    state->in_condition = true;
    token_list tokens = macro_expand_list(state, line, directive);
    state->in_condition = false;
    PUSH(state->job->memory, tokens, {TOKEN_END, .at = line->count ? LAST(*line).at : directive});
    condition_reader reader = {state, tokens.items};
    bool holds = read_conditional(&reader).bits != 0;
    if (reader.next->kind != TOKEN_END)
        complain(&reader, reader.next->at, "expected an operator");
    return holds && !reader.failed;
}
