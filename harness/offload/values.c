// Numbers are spelt as LLVM's YAML reader takes them, which is not quite as YAML or C would.
#include "harness/offload/values.h"

#include "harness/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static const value_format formats[] = {
    {"Hex8", VALUE_HEX, 1},        {"Hex16", VALUE_HEX, 2},
    {"Hex32", VALUE_HEX, 4},       {"Hex64", VALUE_HEX, 8},
    {"UInt16", VALUE_UNSIGNED, 2}, {"UInt32", VALUE_UNSIGNED, 4},
    {"UInt64", VALUE_UNSIGNED, 8}, {"Int16", VALUE_SIGNED, 2},
    {"Int32", VALUE_SIGNED, 4},    {"Int64", VALUE_SIGNED, 8},
    {"Float16", VALUE_FLOAT, 2},   {"Float32", VALUE_FLOAT, 4},
    {"Float64", VALUE_FLOAT, 8},   {"Depth32", VALUE_FLOAT, 4, .is_depth = true},
    {"Bool", VALUE_UNSIGNED, 4},
};

const value_format *value_format_read(arena *memory, const tree *node) {
    return &formats[tree_choice(memory, node, NAMES_OF(formats))];
}

// Halves are written as their bit patterns.
static bool is_spelt_as_float(const value_format *format) {
    return format->kind == VALUE_FLOAT && format->size > 2;
}

static bool parse_integer(const value_format *format, const char *text, uint64_t *bits) {
    bool is_signed = format->kind == VALUE_SIGNED, negative = is_signed && text[0] == '-';
    text += negative;
    bool binary = text[0] == '0' && tolower((uint8_t)text[1]) == 'b';
    text += binary ? 2 : 0;
    if (!isdigit((uint8_t)text[0]))
        return false;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, binary ? 2 : 0), mask = scalar_mask(format->size);
    *bits = (negative ? -magnitude : magnitude) & mask;
    return !*end && !errno && magnitude <= (is_signed ? mask / 2 + negative : mask);
}

bool value_parse(const value_format *format, const char *text, uint64_t *bits) {
    if (!is_spelt_as_float(format))
        return parse_integer(format, text, bits);
    char *end;
    *bits = format->size == 4 ? float_bits(strtof(text, &end)) : double_bits(strtod(text, &end));
    return end != text && !*end;
}

uint64_t value_read(arena *memory, const value_format *format, const tree *node) {
    const char *text = tree_text(memory, node);
    uint64_t bits;
    if (!value_parse(format, text, &bits))
        fail_at(memory, node->where, "'%s' is not a number that fits %s%s", text, format->name,
                format->kind == VALUE_FLOAT && format->size == 2
                    ? ", which is written as a bit pattern: 0x3c00 is 1"
                    : "");
    return bits;
}

void values_read(arena *memory, const value_format *format, const tree *list, uint8_t *bytes) {
    for (size_t i = 0; i < list->count; i++)
        scalar_store(bytes + i * format->size, format->size,
                     value_read(memory, format, &list->items[i]));
}

uint64_t value_load(const value_format *format, const uint8_t *values, size_t index) {
    return scalar_load(values + index * format->size, format->size);
}

double value_to_double(const value_format *format, uint64_t bits) {
    switch (format->kind) {
    case VALUE_FLOAT: return scalar_as_float(bits, format->size);
    case VALUE_SIGNED: return (double)scalar_as_signed(bits, format->size);
    default: return (double)bits;
    }
}

static void print_value(arena *memory, text_buffer *text, const value_format *format,
                        uint64_t bits) {
    if (is_spelt_as_float(format))
        text_format(memory, text, "%g", value_to_double(format, bits));
    else if (format->kind == VALUE_SIGNED)
        text_format(memory, text, "%" PRId64, scalar_as_signed(bits, format->size));
    else if (format->kind == VALUE_UNSIGNED)
        text_format(memory, text, "%" PRIu64, bits);
    else
        text_format(memory, text, "0x%" PRIX64, bits);
}

void values_print(arena *memory, text_buffer *text, const value_format *format,
                  const uint8_t *values, size_t size, bool as_bits) {
    text_format(memory, text, "[");
    for (size_t i = 0; i < size / format->size; i++) {
        text_append(memory, text, i ? ", " : " ", i ? 2 : 1);
        if (as_bits)
            text_format(memory, text, "0x%" PRIx64, value_load(format, values, i));
        else
            print_value(memory, text, format, value_load(format, values, i));
    }
    text_format(memory, text, " ]\n");
}
