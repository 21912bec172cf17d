// Reading the fields of a compressed block of 128 bits.
#pragma once

#include "base/common.h"

// The bits that are still to be read, lowest first.
typedef struct bit_reader {
    uint64_t low, high;
} bit_reader;

static inline bit_reader open_block(const uint8_t *block) {
    bit_reader reader;
    memcpy(&reader, block, sizeof reader);
    return reader;
}

// `count` is below 64.
ALWAYS_INLINE void skip(bit_reader *reader, int count) {
    reader->low = reader->low >> count | reader->high << 1 << (63 - count);
    reader->high >>= count;
}

// `count` is below 32.
ALWAYS_INLINE int32_t take(bit_reader *reader, int count) {
    int32_t value = (int32_t)(reader->low & ((1u << count) - 1));
    skip(reader, count);
    return value;
}
