// The format of a shader's printf, which the compiler checks and the interpreter prints.
#pragma once

// One conversion, such as "%8.3v2f".
typedef struct print_conversion {
    const char *options; // flags, width and precision
    int option_length;
    char letter; // 0 if the text is no conversion
    const char *end;
} print_conversion;

print_conversion print_read_conversion(const char *percent);
