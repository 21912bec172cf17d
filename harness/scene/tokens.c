#include "harness/scene/tokens.h"

#include <ctype.h>

static const char *past_blanks_and_comments(const char *at) {
    for (;;) {
        if (isspace((uint8_t)*at)) {
            at++;
        } else if (strncmp(at, "//", 2) == 0) {
            at = strchrnul(at, '\n');
        } else if (strncmp(at, "/*", 2) == 0) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

source_token token_at(const char *text) {
    const char *start = past_blanks_and_comments(text);
    size_t length = 0;
    while (isalnum((uint8_t)start[length]) || start[length] == '_')
        length++;
    return length ? (source_token){start, length, true} : (source_token){start, *start != '\0'};
}
