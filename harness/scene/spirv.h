// Walking a module's instructions, before the library has checked them.
#pragma once

#include "base/array.h"
#include "base/spirv_header.h"

#include <spirv/unified1/spirv.h>

typedef struct spirv_code {
    uint32_t *words;
    size_t count;
} spirv_code;

static inline uint32_t opcode_of(const uint32_t *instruction) {
    return *instruction & SpvOpCodeMask;
}

static inline uint32_t length_of(const uint32_t *instruction) {
    return *instruction >> SpvWordCountShift;
}

// The instruction after `previous`, or the first for NULL. Stops at one that is malformed, which
// the loader will report.
static inline uint32_t *next_instruction(spirv_code code, const uint32_t *previous) {
    size_t at =
        previous ? (size_t)(previous - code.words) + length_of(previous) : SPIRV_HEADER_WORDS;
    if (at >= code.count || code.words[0] != SpvMagicNumber)
        return NULL;
    uint32_t length = length_of(&code.words[at]);
    return length > 0 && length <= code.count - at ? &code.words[at] : NULL;
}
