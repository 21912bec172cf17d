// Numbers in a scene file, as the bits of a shader's types.
#pragma once

#include "harness/tree.h"

#include <shale/reflect.h>

// Fails if the value does not fit the type. An unsigned type also takes true and false.
uint64_t number_bits(arena *memory, const tree *value, shale_numeric_type type);

// Floats round to nearest; integers also saturate.
uint64_t number_encode(double value, shale_numeric_type type);
double number_decode(uint64_t bits, shale_numeric_type type);

// Finds the one key of the map that names a type, such as `float: [1, 2]`. NULL if there is none.
const tree *numbers_find_list(arena *memory, const tree *node, shale_numeric_type *type);
