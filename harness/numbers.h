// Numbers in a scene file, as the bits of a shader's types.
#pragma once

#include "harness/tree.h"

#include <shale/reflect.h>

// Fails if the value does not fit the type. An unsigned type also takes true and false, and any
// type an expression without names.
uint64_t number_bits(arena *memory, const tree *value, shale_numeric_type type);

// Floats round to nearest; integers also saturate.
uint64_t number_encode(double value, shale_numeric_type type);
double number_decode(uint64_t bits, shale_numeric_type type);

#define NUMBER_LIST_KEYS "float", "uint", "int", "half", "double", "ushort"

// One of those.
shale_numeric_type number_type_named(arena *memory, const tree *name);

// The bytes that a value takes if it is address(BUFFER) or descriptor(NAME), or else 0.
uint32_t reference_size(const tree *value);

typedef struct number_reference {
    const tree *value;
    size_t offset;
} number_reference;

typedef ARRAY(number_reference) reference_list;

// Packs the values under the one key of the map that is among those, such as `float: [1, 2]`. Rows,
// as in [[1, 2], [3, 4]], lie end to end. The result is empty if there is no such key. With
// `references`, a list of uints may hold those, and zeros keep their places.
file_contents numbers_read_list(arena *memory, const tree *node, shale_numeric_type *type,
                                reference_list *references);
