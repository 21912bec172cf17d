// Mutations that know a little of the syntax, and so get further than libFuzzer's own.
#pragma once

#include "harness/input.h"

#include <stdlib.h>

typedef struct mutation {
    uint8_t *bytes;
    size_t size, capacity;
    unsigned seed;
    const word_list *dictionary;
} mutation;

typedef struct span {
    size_t start, size;
} span;

// From 0 to `count` - 1.
static inline size_t pick(mutation *change, size_t count) {
    return count ? (size_t)rand_r(&change->seed) % count : 0;
}

#define PICK_FROM(change, array) ((array)[pick(change, COUNT_OF(array))])

// Does nothing if the result would not fit. `bytes` may lie in the input.
void splice(mutation *change, span old, const void *bytes, size_t size);

// libFuzzer's own mutations, of only this part.
void mutate_bytes(mutation *change, span part);

void mutate_text(mutation *change);
void mutate_spirv(mutation *change);

// These put in a piece of another input.
void cross_text(mutation *change, const mutation *other);
void cross_spirv(mutation *change, const mutation *other);
