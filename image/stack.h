// Views of different images that can be sampled together, as layers of one view. Its layers overlap
// and are only a few bytes apart, so one starts at each image, and no others may be read.
#pragma once

#include "image/block_memo.h"

#include <stddef.h>

// Any two members are at most twice the reach apart, so a float holds any layer, and a lane any
// offset.
enum { STACK_PITCH = 64, STACK_REACH = 1 << 28 };

// A stack has no windows. Decoding each texel is quicker than finding those of so many views.
enum { MANY_VIEWS = 3 };

// Whether they differ only in where their memory is, and that is near enough. The batch reads
// `view_count` in all.
static inline bool views_can_stack(const image_view *first, const image_view *other,
                                   int view_count) {
    const bool needs_windows =
        has_windows(first) && (view_count < MANY_VIEWS || !reads_single_texels(first->format));
    const uintptr_t distance = (uintptr_t)other->memory - (uintptr_t)first->memory;
    return first->bytes == other->bytes && first->bytes < STACK_REACH &&
           distance + STACK_REACH < 2 * STACK_REACH && distance % STACK_PITCH == 0 &&
           !first->ycbcr && !other->ycbcr && (!distance || !needs_windows) &&
           memcmp(&first->format, &other->format,
                  offsetof(image_view, written) - offsetof(image_view, format)) == 0;
}

// `lowest` is the member whose memory has the lowest address.
static inline void stack_start(image_view *stack, const image_view *lowest) {
    *stack = *lowest;
    for (size_t level = 0; level < COUNT_OF(stack->levels.slice_pitch); level++)
        stack->levels.slice_pitch[level] = STACK_PITCH;
}

// Returns the member's layer.
static inline uint32_t stack_add(image_view *stack, const image_view *member) {
    uint32_t layer =
        (uint32_t)(((uintptr_t)member->memory - (uintptr_t)stack->memory) / STACK_PITCH);
    stack->layers = MAX(stack->layers, layer + 1);
    return layer;
}
