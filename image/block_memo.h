// The compressed blocks that one thread has lately decoded. Neighbouring batches read many of the
// same. An entry is known by the block's own bytes, so it can never be out of date.
#pragma once

#include "image/block.h"

// Blocks of more words than this, which only ASTC has, have fewer entries, of their own.
enum { MEMO_BITS = 10, MEMO_WORDS = 64, LARGE_MEMO_BITS = 8 };

typedef struct block_key {
    _Alignas(16) uint64_t bits[2];
    const shale_format_info *format;
} block_key;

// A zeroed one is empty.
typedef struct block_memo {
    struct {
        block_key key;
        uint32_t words[MEMO_WORDS];
    } entries[1 << MEMO_BITS];
    struct {
        block_key key;
        uint32_t words[MAX_BLOCK_WORDS];
    } large[1 << LARGE_MEMO_BITS];
} block_memo;

// Gives what block_decode would, in the memo or in `spare`, until the next call. The memo may be
// NULL. `words` is the size of the result.
ALWAYS_INLINE const uint32_t *block_recall(block_memo *memo, const shale_format_info *format,
                                           const uint8_t *block, uint32_t words, uint32_t *spare) {
    if (!memo) {
        block_decode(format, block, spare);
        return spare;
    }
    uint64_t bits[2];
    memcpy(&bits[0], block, sizeof *bits);
    memcpy(&bits[1], block + format->bytes - sizeof *bits, sizeof *bits);
    uint32_t hash = (uint32_t)((uintptr_t)block >> 3) * 0x9E3779B9u;
    uint32_t small = hash >> (32 - MEMO_BITS), large = hash >> (32 - LARGE_MEMO_BITS);
    block_key *key = words > MEMO_WORDS ? &memo->large[large].key : &memo->entries[small].key;
    uint32_t *decoded = words > MEMO_WORDS ? memo->large[large].words : memo->entries[small].words;
    if (key->bits[0] != bits[0] || key->bits[1] != bits[1] || key->format != format) {
        *key = (block_key){{bits[0], bits[1]}, format};
        block_decode(format, (const uint8_t *)key->bits, decoded);
    }
    return decoded;
}
