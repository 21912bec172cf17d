// The formats of the numbers in a pipeline's buffers: how each is spelt, stored and printed.
#pragma once

#include "base/array.h"
#include "harness/tree.h"

typedef enum value_kind { VALUE_HEX, VALUE_UNSIGNED, VALUE_SIGNED, VALUE_FLOAT } value_kind;

typedef struct value_format {
    const char *name;
    value_kind kind;
    uint32_t size;
    bool is_depth;
} value_format;

const value_format *value_format_read(arena *memory, const tree *node);

// Returns false unless the text is a number that fits the format.
bool value_parse(const value_format *format, const char *text, uint64_t *bits);
uint64_t value_read(arena *memory, const value_format *format, const tree *node);

// Packs a list of numbers at `bytes`.
void values_read(arena *memory, const value_format *format, const tree *list, uint8_t *bytes);

uint64_t value_load(const value_format *format, const uint8_t *values, size_t index);
double value_to_double(const value_format *format, uint64_t bits);

// Prints "[ 1, 2 ]" and a line break. With `as_bits`, every format is printed in hexadecimal.
void values_print(arena *memory, text_buffer *text, const value_format *format,
                  const uint8_t *values, size_t size, bool as_bits);
