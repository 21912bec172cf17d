// What one thread has lately decoded, since neighbouring batches read much of the same: compressed
// blocks, and the windows that the linear filter reads in place of compressed or sRGB texels.
#pragma once

#include "image/block.h"
#include "image/image.h"

enum { MEMO_BITS = 10 };

// A block is known by its own bytes, so it can never be out of date.
typedef struct block_key {
    _Alignas(16) uint64_t bits[2];
    const shale_format_info *format;
} block_key;

typedef struct astc_entry {
    block_key key;
    astc_progress progress;
    uint32_t words[MAX_BLOCK_WORDS];
} astc_entry;

// A window is a square of decoded texels, which overlaps the next by one so that any footprint lies
// within a single window. A bank has the windows of one view. kernels/window.c fills them.
enum { WINDOW_SIDE = 9, WINDOW_BANKS = 48, WINDOW_POOL_WORDS = 3 << 19 };

// What a bank's windows depend on, besides the texels.
typedef struct window_owner {
    const image_view *view;
    uint64_t details;
    uintptr_t start, end; // of the view's memory
} window_owner;

// Stands for an sRGB view whose texels have been decoded to floats. It only says how to filter
// them, and has no memory or levels.
typedef struct decoded_view {
    image_view view;
    shale_format_info format;
} decoded_view;

// A window's slot is its column, plus its row times `pitch`, modulo a power of two.
typedef struct window_ring {
    uint32_t slots, pitch;
} window_ring;

typedef struct window_bank {
    const image_view *read_as; // the owner's view, or `decoded`
    decoded_view decoded;
    window_ring ring;
    uint32_t *keys, *words; // of each slot, in the memo's pool
} window_bank;

// A zeroed one is empty.
typedef struct block_memo {
    struct {
        block_key key;
        uint32_t words[BLOCK_TEXELS * BLOCK_TEXEL_WORDS];
    } entries[1 << MEMO_BITS];
    astc_entry astc[1 << MEMO_BITS];
    uint32_t banks_taken, words_taken;
    window_owner owners[WINDOW_BANKS];
    window_bank banks[WINDOW_BANKS];
    _Alignas(16) uint32_t pool[WINDOW_POOL_WORDS];
} block_memo;

// Whether sampling the view has a use for a memo.
static inline bool has_windows(const image_view *view) {
    const shale_format_info *format = view->format;
    return format->compressed ||
           (format->channels[0].type == SHALE_CHANNEL_SRGB && format->bytes == 4);
}

// Whether a texel is always read without decoding the rest of its block, if it has one.
static inline bool reads_single_texels(const shale_format_info *format) {
    return !format->compressed || format->format <= SHALE_FORMAT_BC5_SNORM;
}

// Windows are known by their view's address. Call this whenever any view or texel may have changed.
static inline void forget_windows(block_memo *memo) {
    memo->banks_taken = memo->words_taken = 0;
}

// Call this when a shader writes an image, which it may also sample.
static inline void forget_windows_under(block_memo *memo, const image_view *written) {
    const uintptr_t start = (uintptr_t)written->memory;
    for (uint32_t i = 0; i < memo->banks_taken; i++) {
        const window_owner *owner = &memo->owners[i];
        if (owner->start < start + written->bytes && start < owner->end)
            forget_windows(memo);
    }
}
