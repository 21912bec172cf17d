// Spells types, values and operations in HLSL. Each expression can stand as an operand as it is.
#include "cases/hlsl_text.h"

const char hlsl_prelude[] =
    "uint2 bits_of(bool x) { return uint2(x, 0); }\n"
    "uint2 bits_of(uint16_t x) { return uint2(x, 0); }\n"
    "uint2 bits_of(uint x) { return uint2(x, 0); }\n"
    "uint2 bits_of(uint64_t x) { return uint2((uint)x, (uint)(x >> 32)); }\n"
    "uint2 bits_of(int16_t x) { return bits_of((uint16_t)x); }\n"
    "uint2 bits_of(int x) { return bits_of((uint)x); }\n"
    "uint2 bits_of(int64_t x) { return bits_of((uint64_t)x); }\n"
    "uint2 bits_of(half x) { return bits_of(asuint16(x)); }\n"
    "uint2 bits_of(float x) { return bits_of(asuint(x)); }\n"
    "uint2 bits_of(double x) { uint2 bits; asuint(x, bits.x, bits.y); return bits; }\n";

static const char *scalar_name(value_type type) {
    static const char *const names[][3] = {
        [KIND_BOOL] = {NULL, "bool"},
        [KIND_FLOAT] = {"half", "float", "double"},
        [KIND_SIGNED] = {"int16_t", "int", "int64_t"},
        [KIND_UNSIGNED] = {"uint16_t", "uint", "uint64_t"},
    };
    return names[type.kind][type.width / 32];
}

// HLSL's rows are SPIR-V's columns.
const char *hlsl_type(arena *memory, value_type type) {
    if (type.columns > 1)
        return arena_format(memory, "%s%dx%d", scalar_name(type), type.columns, type.rows);
    if (type.rows > 1)
        return arena_format(memory, "%s%d", scalar_name(type), type.rows);
    return scalar_name(type);
}

const char *hlsl_from_words(arena *memory, value_type type, const char *low, const char *high) {
    if (type.kind == KIND_FLOAT && type.width == 64)
        return arena_format(memory, "asdouble(%s, %s)", low, high);
    if (type.kind == KIND_FLOAT)
        return arena_format(memory, type.width == 16 ? "asfloat16(uint16_t(%s))" : "asfloat(%s)",
                            low);
    if (type.width == 64)
        return arena_format(memory, "%s(uint64_t(%s) << 32 | %s)", scalar_name(type), high, low);
    return type.kind == KIND_UNSIGNED && type.width == 32
               ? low
               : arena_format(memory, "%s(%s)", scalar_name(type), low);
}

const char *hlsl_literal(arena *memory, value_type type, uint64_t bits) {
    return hlsl_from_words(memory, type, arena_format(memory, "0x%Xu", (uint32_t)bits),
                           arena_format(memory, "0x%Xu", (uint32_t)(bits >> 32)));
}

const char *hlsl_operation(arena *memory, const operation *op, const char *const operands[]) {
    text_buffer text = {0};
    text_format(memory, &text, "%s(", hlsl_type(memory, op->results[0]));
    for (const char *next = op->hlsl; *next; next++) {
        if (*next == '$')
            text_format(memory, &text, "%s", operands[*++next - 'a']);
        else
            text_append(memory, &text, next, 1);
    }
    text_append(memory, &text, ")", 1);
    return text.items;
}
