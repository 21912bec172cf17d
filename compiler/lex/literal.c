// The values of numbers and quoted text.
#include "compiler/lex/token.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

// Returns the suffix.
static const char *read_float(unit *job, const char *text, number_literal *result) {
    char *suffix;
    result->real = strtod(text, &suffix);
    if ((*suffix | ' ') == 'f' || (!*suffix && job->options.language == HLSL_202X))
        result->real = strtof(text, NULL); // rounding twice could change the last bit
    if (strncmp(suffix, "#INF", strlen("#INF")) == 0) {
        result->real = INFINITY;
        suffix += strlen("#INF");
    }
    result->is_half = strcasecmp(suffix, "h") == 0 || strcasecmp(suffix, "f16") == 0;
    result->is_single = strcasecmp(suffix, "f") == 0 || strcasecmp(suffix, "f32") == 0;
    result->is_long = strcasecmp(suffix, "l") == 0 || strcasecmp(suffix, "lf") == 0;
    return result->is_half || result->is_single || result->is_long ? "" : suffix;
}

static const char *read_integer(const char *text, number_literal *result) {
    bool is_binary = strncasecmp(text, "0b", 2) == 0;
    char *suffix;
    result->integer = strtoull(is_binary ? text + 2 : text, &suffix, is_binary ? 2 : 0);
    result->is_decimal = text[0] != '0' || suffix == text + 1;
    for (;; suffix++) {
        if ((*suffix | ' ') == 'u' && !result->is_unsigned) {
            result->is_unsigned = true;
        } else if ((*suffix | ' ') == 'l' && !result->is_long) {
            result->is_long = true;
            suffix += suffix[1] == suffix[0];
        } else {
            return suffix;
        }
    }
}

bool literal_number(unit *job, const token *number, number_literal *result) {
    const char *text = arena_text(job->memory, number->text, number->length);
    char after_digits = text[strspn(text, "0123456789")];
    *result = (number_literal){.is_float = after_digits && strchr(".eEfFhH", after_digits)};
    errno = 0;
    const char *rest =
        result->is_float ? read_float(job, text, result) : read_integer(text, result);
    if (*rest >= '0' && *rest <= '9')
        diagnose_error(job, number->at, "invalid digit '%c' in number '%s'", *rest, text);
    else if (*rest)
        diagnose_error(job, number->at, "invalid suffix '%s' on number '%s'", rest, text);
    else if (!result->is_float && errno == ERANGE)
        diagnose_error(job, number->at, "integer '%s' does not fit in 64 bits", text);
    else
        return true;
    return false;
}

// `text` follows a backslash. Appends what it stands for, and returns what comes next.
static const char *read_escape(unit *job, const char *text, text_buffer *result) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    if (*text == '\r' || *text == '\n')
        return text + 1 + (text[0] == '\r' && text[1] == '\n');
    bool is_hex = *text == 'x';
    size_t digits = is_hex ? MIN(strspn(text + 1, "0123456789abcdefABCDEF"), 2)
                           : MIN(strspn(text, "01234567"), 3);
    const char *letter = strchr(letters, *text);
    char byte = letter ? meanings[letter - letters] : *text;
    if (digits)
        byte = (char)strtol(arena_text(job->memory, text + is_hex, digits), NULL, is_hex ? 16 : 8);
    text_append(job->memory, result, &byte, 1);
    return text + (digits ? digits + is_hex : 1);
}

const char *literal_text(unit *job, const token *quoted) {
    text_buffer result = {0};
    const char *end = quoted->text + quoted->length - 1;
    for (const char *next = quoted->text + 1; next < end;) {
        if (*next == '\\')
            next = read_escape(job, next + 1, &result);
        else
            text_append(job->memory, &result, next++, 1);
    }
    return result.count ? result.items : "";
}
