// Spelling types, values and operations in HLSL.
#pragma once

#include "cases/operations.h"

// Declares `uint2 bits_of(T)` for each scalar type T.
extern const char hlsl_prelude[];

const char *hlsl_type(arena *memory, value_type type);

// The scalar that has the given bits. `low` and `high` are expressions of type uint.
const char *hlsl_from_words(arena *memory, value_type type, const char *low, const char *high);
const char *hlsl_literal(arena *memory, value_type type, uint64_t bits);

const char *hlsl_operation(arena *memory, const operation *op, const char *const operands[]);
