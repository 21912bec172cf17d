// How values step from lane to lane. Indices into shared memory are mostly made of local ids, so it
// is often known that a vector of lanes loads one word, or neighbouring words.
#pragma once

#include "interp/exec/assembler.h"

enum { UNKNOWN_STRIDE = UINT32_MAX };

// For each node that loads from shared memory and is always in range, the bytes from one lane's
// word to the next one's within a vector, if they are 0 or 4. Others have UNKNOWN_STRIDE. Returns
// NULL if there is no shared memory.
const uint32_t *find_load_strides(const assembler *owner, const program *shader);
