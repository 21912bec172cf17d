// Just enough of HLSL's and GLSL's syntax to find the names in a source without compiling it.
#pragma once

#include "base/common.h"

// A name or number, or any other single character. At the end of the text, its length is 0.
typedef struct source_token {
    const char *start;
    size_t length;
    bool is_word;
} source_token;

// The first from `text` on, past blanks and comments.
source_token token_at(const char *text);

static inline source_token token_after(source_token token) {
    return token_at(token.start + token.length);
}

static inline bool token_is(source_token token, const char *word) {
    return token.length == strlen(word) && strncmp(token.start, word, token.length) == 0;
}
