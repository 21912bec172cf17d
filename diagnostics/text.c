#include "diagnostics/text.h"

#include "diagnostics/place.h"

#include <limits.h>
#include <locale.h>
#include <wchar.h>

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

file_contents input_as_text(arena *memory, const char *path, file_contents file) {
    if (memchr(file.bytes, 0, file.size))
        fail_at(memory, (place){path},
                "it holds zero bytes, so it is UTF-16 or not text: save it as UTF-8");
    const char *from = file.bytes;
    if (strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        from += strlen(BYTE_ORDER_MARK);
    char *to = file.bytes;
    for (;;) {
        size_t length = strcspn(from, "\r");
        to = (char *)memmove(to, from, length) + length;
        from += length;
        if (!*from++)
            break;
        if (*from != '\n')
            *to++ = '\n';
    }
    *to = '\0';
    return (file_contents){file.bytes, (size_t)(to - file.bytes)};
}

uint32_t text_character(const char *text, size_t *size) {
    enum { LAST_OF_ASCII = 0x7F, LAST_OF_PLANE = 0xFFFF, LAST_CHARACTER = 0x10FFFF };
    *size = 1;
    if ((uint8_t)*text <= LAST_OF_ASCII)
        return (uint8_t)*text;
    wchar_t code = REPLACEMENT_CHARACTER;
    size_t length = strnlen(text, MB_LEN_MAX);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), previous = uselocale(utf8);
    size_t taken = mbrtowc(&code, text, length, &(mbstate_t){0});
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    if (taken > length || (code | 1) == LAST_OF_PLANE || code > LAST_CHARACTER)
        return REPLACEMENT_CHARACTER;
    *size = taken;
    return (uint32_t)code;
}

// YAML refuses control characters, and folds what it takes for the end of a line. An escaped '<'
// lets the string stand inside an HTML script as well.
static bool needs_escape(uint32_t code) {
    enum { DELETE = 0x7F, LAST_CONTROL = 0x9F, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR };
    return code < ' ' || code == '<' || (code >= DELETE && code <= LAST_CONTROL) ||
           code == LINE_SEPARATOR || code == PARAGRAPH_SEPARATOR || code == REPLACEMENT_CHARACTER;
}

const char *json_quote(arena *memory, const char *text) {
    text_buffer quoted = {0};
    text_append(memory, &quoted, "\"", 1);
    for (size_t size; *text; text += size) {
        uint32_t code = text_character(text, &size);
        if (needs_escape(code))
            text_format(memory, &quoted, "\\u%04x", code);
        else
            text_format(memory, &quoted, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", (int)size,
                        text);
    }
    text_append(memory, &quoted, "\"", 1);
    return quoted.items;
}
