// The caller's locale would change decimal points, and in Turkish the lower case of I.
#pragma once

#include <locale.h>

// Puts this thread in the C locale. Returns the one that it had, for uselocale().
static inline locale_t c_locale_enter(void) {
    // The C library has this one ready, so it is neither allocated nor freed.
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}
