#include "base/print_format.h"

#include "base/common.h"

#include <ctype.h>

static const char *skip_some(const char *text, const char *allowed, size_t most) {
    return text + MIN(strspn(text, allowed), most);
}

// Vectors and widths come from the argument's type, so what the format says of them is skipped.
print_conversion print_read_conversion(const char *percent) {
    enum { MOST_FLAGS = 5, MOST_DIGITS = 3 };
    static const char digits[] = "0123456789";
    const char *at = skip_some(skip_some(percent + 1, "-+ #0", MOST_FLAGS), digits, MOST_DIGITS);
    if (*at == '.')
        at = skip_some(at + 1, digits, MOST_DIGITS);
    print_conversion read = {percent + 1, (int)(at - percent - 1)};
    if (at[0] == 'v' && isdigit((uint8_t)at[1]))
        at += 2;
    at = skip_some(at, "lh", 2);
    if (*at && strchr("diuoxXaAeEfFgG", *at))
        read.letter = *at++;
    read.end = at + (read.letter == 'u' && *at == 'l');
    return read;
}
