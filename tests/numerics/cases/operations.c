// Expands the signatures of operations.def, and supplies values of each type.
#include "cases/operations.h"

#include <ctype.h>

#define HLSL(spelling) spelling, true
#define NO_DOUBLES(spelling) spelling, false
#define NO_HLSL NULL, false

static const struct operation_row {
    int line;
    const char *instruction_name;
    uint32_t instruction;
    const char *signature, *hlsl;
    bool hlsl_takes_doubles;
} rows[] = {
#define OPERATION(instruction, signature, hlsl, value) \
    {__LINE__, #instruction, instruction, signature, hlsl},
#include "cases/operations.def"
#undef OPERATION
};

static value_type parse_type(const char **signature, int width, int second_width) {
    char letter = *(*signature)++;
    value_type type = scalar_type(KIND_BOOL, 32);
    if (letter != 'B')
        type.kind = strchr("FHGhfd", letter) ? KIND_FLOAT
                    : strchr("STi", letter)  ? KIND_SIGNED
                                             : KIND_UNSIGNED;
    if (strchr("FHSU", letter))
        type.width = width;
    else if (strchr("GTV", letter))
        type.width = second_width;
    else if (strchr("hd", letter))
        type.width = letter == 'h' ? 16 : 64;
    while (isdigit(**signature)) {
        type.columns = type.rows;
        type.rows = *(*signature)++ - '0';
    }
    return type;
}

static bool allows_width(const char *signature, int width, const char *floats,
                         const char *integers) {
    if (width == 64 && strchr(floats, 'H') && strchr(signature, 'H'))
        return false;
    if (strpbrk(signature, floats))
        return width >= 16;
    return strpbrk(signature, integers) || width == 32;
}

static bool allows_widths(const struct operation_row *row, int width, int second_width) {
    bool must_differ = row->instruction == OP(FConvert) || row->instruction == OP(UConvert) ||
                       row->instruction == OP(SConvert);
    return allows_width(row->signature, width, "FH", "SU") &&
           allows_width(row->signature, second_width, "G", "TV") &&
           !(must_differ && width == second_width);
}

static operation at_widths(arena *memory, const struct operation_row *row, int width,
                           int second_width) {
    bool is_spelt =
        row->hlsl && width > 8 && second_width > 8 && (width < 64 || row->hlsl_takes_doubles);
    operation made = {
        arena_format(memory, "%s %s at %d/%d bits",
                     row->instruction == NO_SPIRV ? row->hlsl : row->instruction_name,
                     row->signature, width, second_width),
        row->line,
        row->instruction,
        is_spelt ? row->hlsl : NULL,
    };
    const char *next = row->signature;
    while (*next != ':') {
        made.results[made.result_count] = parse_type(&next, width, second_width);
        made.result_scalars += scalar_count(made.results[made.result_count++]);
    }
    for (next++; *next;) {
        made.operands[made.operand_count] = parse_type(&next, width, second_width);
        made.operand_scalars += scalar_count(made.operands[made.operand_count++]);
    }
    return made;
}

operation_list list_operations(arena *memory) {
    operation_list list = {0};
    for (const struct operation_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        for (int width = 8; width <= 64; width *= 2) {
            for (int second_width = 8; second_width <= 64; second_width *= 2) {
                if (allows_widths(row, width, second_width))
                    PUSH(memory, list, at_widths(memory, row, width, second_width));
            }
        }
    }
    return list;
}

// Values

// Each is used with both signs: zero, denormals, the smallest normals, values about 1, ties of
// rounding, the edges of integer types and of narrower floats, the largest, infinity and NaNs.
enum { SPECIAL_MAGNITUDES = 24 };
static const uint64_t special_floats[][SPECIAL_MAGNITUDES] = {
    {0x0000, 0x0001, 0x03FF, 0x0400, 0x0401, 0x1000, 0x3400, 0x37FF,
     0x3800, 0x3BFF, 0x3C00, 0x3C01, 0x3E00, 0x4000, 0x4100, 0x4200,
     0x5800, 0x5C00, 0x63FF, 0x7800, 0x7BFF, 0x7C00, 0x7C01, 0x7E55},
    {0x00000000, 0x00000001, 0x007FFFFF, 0x00800000, 0x00800001, 0x33000000,
     0x387FE000, 0x3EFFFFFF, 0x3F000000, 0x3F7FFFFE, 0x3F800000, 0x3F800001,
     0x3FC00000, 0x40000000, 0x40200000, 0x40400000, 0x477FF000, 0x4AFFFFFF,
     0x4F000000, 0x4F800000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC12345},
    {0x0000000000000000, 0x0000000000000001, 0x000FFFFFFFFFFFFF, 0x0010000000000000,
     0x380FFFFFEFFFFFFF, 0x380FFFFFF0000000, 0x3E60000000000001, 0x3FDFFFFFFFFFFFFF,
     0x3FE0000000000000, 0x3FF0000000000000, 0x3FF0000010000000, 0x3FF0020000000001,
     0x4000000000000000, 0x4004000000000000, 0x41DFFFFFFFE00000, 0x41F0000000000000,
     0x432FFFFFFFFFFFFF, 0x43E0000000000000, 0x43F0000000000000, 0x47EFFFFFF0000000,
     0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000, 0x7FF0000000000001, 0x7FF8000012345678},
};

// Each is also used negated, and all are cut to the type's width.
static const uint64_t special_integers[SPECIAL_MAGNITUDES] = {
    0,          1,
    2,          3,
    7,          8,
    10,         16,
    31,         32,
    33,         64,
    127,        128,
    255,        0x7FFF,
    0x8000,     0x1000001,
    0x7FFFFFFF, 0x80000000,
    0xFFFFFFFF, 0x4000004000000001,
    INT64_MAX,  1ull << 63,
};

size_t special_value_count(value_type type) {
    return type.kind == KIND_BOOL ? 2 : 2 * SPECIAL_MAGNITUDES;
}

uint64_t special_value(value_type type, size_t index) {
    uint64_t negative = index % 2;
    size_t magnitude = index / 2 % SPECIAL_MAGNITUDES;
    if (type.kind == KIND_BOOL)
        return negative;
    if (type.kind == KIND_FLOAT)
        return special_floats[type.width / 32][magnitude] | negative << (type.width - 1);
    uint64_t value = special_integers[magnitude];
    return (negative ? -value : value) & width_mask(type.width);
}

// Within a factor of 2^spread of 1. Often its low bits are zero, which makes ties likely.
static uint64_t float_near_one(random_source *source, int width, unsigned spread) {
    int fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
    uint64_t bias = width_mask(width - 2 - fraction_bits);
    spread = MIN(spread, bias);
    uint64_t exponent = bias - spread + random_below(source, 2 * spread + 1);
    uint64_t fraction = random_bits(source) & width_mask(fraction_bits);
    if (random_chance(source, 40))
        fraction &= UINT64_MAX << random_below(source, fraction_bits + 1);
    return (uint64_t)random_chance(source, 35) << (width - 1) | exponent << fraction_bits |
           fraction;
}

uint64_t ordinary_value(random_source *source, value_type type) {
    if (type.kind == KIND_FLOAT)
        return float_near_one(source, type.width, 3);
    if (type.kind == KIND_SIGNED)
        return ((uint64_t)random_below(source, 40) - 20) & width_mask(type.width);
    return random_below(source, type.kind == KIND_BOOL ? 2 : 34);
}

uint64_t random_value(random_source *source, value_type type) {
    unsigned style = random_below(source, 8);
    if (style == 0 || type.kind == KIND_BOOL)
        return special_value(type, random_below(source, special_value_count(type)));
    if (style <= 3)
        return ordinary_value(source, type);
    if (style <= 5 && type.kind == KIND_FLOAT)
        return float_near_one(source, type.width, style == 4 ? 30 : 130);
    uint64_t bits = random_bits(source) & width_mask(type.width);
    return style <= 5 ? bits >> random_below(source, type.width) : bits;
}
