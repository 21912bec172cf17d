// The compressed blocks that one thread has lately decoded. Neighbouring batches read many of the
// same. An entry is known by the block's own bytes, so it can never be out of date.
#pragma once

#include "image/block.h"

enum { MEMO_BITS = 10, MEMO_WORDS = 64 };

// A zeroed one is empty.
typedef struct block_memo {
    struct remembered_block {
        uint64_t bits[2];
        const shale_format_info *format;
        _Alignas(16) uint32_t words[MEMO_WORDS];
    } entries[1 << MEMO_BITS];
} block_memo;

// Gives what block_decode would, in the memo or in `spare`, until the next call. The memo may be
// NULL. `words` is the size of the result.
ALWAYS_INLINE const uint32_t *block_recall(block_memo *memo, const shale_format_info *format,
                                           const uint8_t *block, uint32_t words, uint32_t *spare) {
    if (!memo || words > MEMO_WORDS) {
        block_decode(format, block, spare);
        return spare;
    }
    uint64_t bits[2];
    memcpy(&bits[0], block, sizeof *bits);
    memcpy(&bits[1], block + format->bytes - sizeof *bits, sizeof *bits);
    struct remembered_block *entry =
        &memo->entries[(uint32_t)((uintptr_t)block >> 3) * 0x9E3779B9u >> (32 - MEMO_BITS)];
    if (entry->bits[0] != bits[0] || entry->bits[1] != bits[1] || entry->format != format) {
        memcpy(entry->bits, bits, sizeof bits);
        entry->format = format;
        block_decode(format, (const uint8_t *)entry->bits, entry->words);
    }
    return entry->words;
}
