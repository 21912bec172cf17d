#include "harness/amber/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define BLANKS " \t\f"

static const char *const unsupported_words[] = {"ACCELERATION_STRUCTURE",
                                                "ARRAY_STRIDE",
                                                "COMPILE_OPTIONS",
                                                "DEBUG",
                                                "GE",
                                                "GT",
                                                "KERNEL",
                                                "LE",
                                                "LT",
                                                "MATRIX_STRIDE",
                                                "NE",
                                                "OPENCL-C",
                                                "SET",
                                                "SHADER_OPTIMIZATION",
                                                "SPIRV-HEX",
                                                "any_hit",
                                                "callable",
                                                "closest_hit",
                                                "intersection",
                                                "miss",
                                                "multi",
                                                "ray_generation",
                                                "raytracing"};

amber_lexer lexer_start(arena *memory, place named_at, const char *path) {
    const char *text = input_read_text(memory, named_at, path).bytes;
    return (amber_lexer){memory, text, text, {path, 1}, {path, 1, 1}};
}

static const char *after_blanks_and_comment(const char *at) {
    at += strspn(at, BLANKS);
    return *at == '#' ? at + strcspn(at, "\n") : at;
}

static bool is_line_end(const char *at) {
    return !*at || *at == '\n';
}

static void start_next_line(amber_lexer *lexer) {
    lexer->at += strcspn(lexer->at, "\n");
    if (*lexer->at) {
        lexer->line_start = ++lexer->at;
        lexer->next.line++;
    }
}

bool lexer_has_word(amber_lexer *lexer) {
    for (;; start_next_line(lexer)) {
        lexer->at = after_blanks_and_comment(lexer->at);
        if (*lexer->at != '\\' || !is_line_end(after_blanks_and_comment(lexer->at + 1)))
            return !is_line_end(lexer->at);
    }
}

bool lexer_has_number(amber_lexer *lexer) {
    return lexer_has_word(lexer) && strchr("0123456789+-.", *lexer->at);
}

bool lexer_next_statement(amber_lexer *lexer) {
    while (!lexer_has_word(lexer) && *lexer->at)
        start_next_line(lexer);
    return *lexer->at;
}

bool lexer_next_in_block(amber_lexer *lexer, place opener) {
    if (!lexer_next_statement(lexer))
        fail_at(lexer->memory, opener, "this has no END");
    return !lexer_accept(lexer, "END");
}

static size_t word_length(const char *at) {
    return strcspn(at, BLANKS "\n#");
}

// Moves past the next word, and returns where it starts.
static const char *take(amber_lexer *lexer, const char *wanted) {
    bool has_word = lexer_has_word(lexer);
    lexer->where = lexer->next;
    lexer->where.column = (uint32_t)(lexer->at - lexer->line_start) + 1;
    if (!has_word)
        SYNTAX_ERROR(lexer, "expected %s, but the line ends", wanted);
    const char *start = lexer->at;
    lexer->at += word_length(start);
    return start;
}

const char *lexer_word(amber_lexer *lexer, const char *wanted) {
    const char *start = take(lexer, wanted);
    if (*start != '"')
        return arena_text(lexer->memory, start, (size_t)(lexer->at - start));
    size_t length = strcspn(++start, "\"\n");
    if (start[length] != '"')
        SYNTAX_ERROR(lexer, "this quotation has no end");
    lexer->at = start + length + 1;
    return arena_text(lexer->memory, start, length);
}

static _Noreturn void fail_on_word(amber_lexer *lexer, const char *word, const char *hint) {
    if (names_find(NAMES_OF(unsupported_words), word) >= 0)
        unsupported_at(lexer->memory, lexer->where, "Amber's %s is not supported", word);
    SYNTAX_ERROR(lexer, "unexpected '%.60s'%s%s", word, input_no_break_space_hint(word), hint);
}

void lexer_end_statement(amber_lexer *lexer) {
    if (lexer_has_word(lexer))
        fail_on_word(lexer, lexer_word(lexer, ""), "; the statement should end here");
}

static bool starts_with_word(const char *at, const char *word) {
    return word_length(at) == strlen(word) && strncmp(at, word, strlen(word)) == 0;
}

bool lexer_next_is(amber_lexer *lexer, const char *word) {
    return lexer_has_word(lexer) && starts_with_word(lexer->at, word);
}

bool lexer_accept(amber_lexer *lexer, const char *word) {
    return lexer_next_is(lexer, word) && take(lexer, word);
}

int lexer_choice(amber_lexer *lexer, name_list names) {
    const char *word = lexer_word(lexer, names.count == 1 ? *names.first : "another word");
    int index = names_find(names, word);
    if (index < 0)
        fail_on_word(lexer, word, names_hint(lexer->memory, names, word));
    return index;
}

void lexer_expect(amber_lexer *lexer, const char *word) {
    lexer_choice(lexer, NAMES(word));
}

bool lexer_on_or_off(amber_lexer *lexer) {
    return lexer_choice(lexer, NAMES("off", "on"));
}

amber_number lexer_number(amber_lexer *lexer, bool *is_percent) {
    const char *start = take(lexer, "a number"), *stop = lexer->at;
    if (is_percent)
        stop -= *is_percent = stop[-1] == '%';
    const char *digits = start + (*start == '-' || *start == '+');
    char *end;
    errno = 0;
    uint64_t magnitude =
        strtoull(digits, &end, digits[0] == '0' && tolower((uint8_t)digits[1]) == 'x' ? 16 : 10);
    if (isdigit((uint8_t)*digits) && end == stop && !errno) {
        if (*start == '-')
            return (amber_number){true, -magnitude, 0 - (double)magnitude};
        return (amber_number){true, magnitude, (double)magnitude};
    }
    double value = strtod(start, &end);
    if (end != stop || end == start)
        SYNTAX_ERROR(lexer, "expected a number, but found '%.*s'", (int)MIN(lexer->at - start, 60),
                     start);
    return (amber_number){.value = value};
}

float lexer_float(amber_lexer *lexer) {
    return (float)lexer_number(lexer, NULL).value;
}

uint32_t lexer_count(amber_lexer *lexer, uint32_t least, uint32_t most) {
    amber_number number = lexer_number(lexer, NULL);
    if (!number.is_integer || number.value < least || number.value > most)
        SYNTAX_ERROR(lexer, "expected a whole number from %u to %u", least, most);
    return (uint32_t)number.bits;
}

file_contents lexer_raw_text(amber_lexer *lexer) {
    lexer_end_statement(lexer);
    start_next_line(lexer);
    for (const char *start = lexer->at; *lexer->at; start_next_line(lexer)) {
        const char *word = lexer->at + strspn(lexer->at, BLANKS);
        if (starts_with_word(word, "END") &&
            is_line_end(after_blanks_and_comment(word + strlen("END")))) {
            size_t size = (size_t)(lexer->at - start);
            lexer_expect(lexer, "END");
            return (file_contents){arena_text(lexer->memory, start, size), size};
        }
    }
    SYNTAX_ERROR(lexer, "this has no END");
}
