// Copies compressed or sRGB texels, decoded, to a window or a patch. sRGB goes all the way to
// floats.
#pragma once

#include "image/kernels/bilinear.h"

// The words of a decoded texel.
typedef enum texel_size { ONE_WORD = 1, TWO_WORDS = 2, LINEAR_FLOATS = 4 } texel_size;

ALWAYS_INLINE texel_size decoded_size(const shale_format_info *format) {
    return format->channels[0].type == SHALE_CHANNEL_SRGB ? LINEAR_FLOATS : format_words(format);
}

enum { COPIED_TOGETHER = 4 }; // texels of a block, which so need room to spare

// Returns the view as which decoded texels are read, which may be `room`'s.
static inline const image_view *view_when_decoded(const image_view *view, decoded_view *room) {
    if (decoded_size(view->format) != LINEAR_FLOATS)
        return view;
    room->format = *shale_format_describe(SHALE_FORMAT_RGBA32F);
    for (uint32_t c = 0; c < view->format->channel_count; c++)
        room->format.channels[c].offset = view->format->channels[c].offset * LINEAR_FLOATS;
    room->view.integer = false;
    room->view.format = &room->format;
    room->view.tuned = TUNED_SRGB_WINDOWS;
    return &room->view;
}

// Texels that are side by side both in the target and in the image, and are all in one block.
typedef struct run {
    uint32_t start, length; // in the target
    uint32_t block, first;  // in the block. An image of plain texels counts as one.
} run;

ALWAYS_INLINE void decode_srgb(const uint8_t *codes, uint32_t count, bool with_alpha,
                               uint32_t *restrict linear) {
#pragma GCC unroll 9
    for (uint32_t i = 0; i < count; i++, codes += 4, linear += LINEAR_FLOATS) {
        UNROLLED
        for (int c = 0; c < ALPHA_CHANNEL; c++)
            linear[c] = srgb_linear_values[codes[c]];
        if (with_alpha)
            linear[ALPHA_CHANNEL] = float_bits((float)codes[ALPHA_CHANNEL] / 255);
    }
}

// It may read and write three texels more. A block has its texels' second words after all the
// first.
ALWAYS_INLINE void copy_words(const uint32_t *from, uint32_t second_words, uint32_t count,
                              texel_size size, uint32_t *to) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    for (uint32_t x = 0; x < count; x += COPIED_TOGETHER) {
        four first = *(const four *)(from + x), *target = (four *)(to + x * size);
        if (size == ONE_WORD) {
            *target = first;
            continue;
        }
        four second = *(const four *)(from + x + second_words);
        target[0] = __builtin_shufflevector(first, second, 0, 4, 1, 5);
        target[1] = __builtin_shufflevector(first, second, 2, 6, 3, 7);
    }
}

typedef struct filling {
    const shale_format_info *format;
    block_memo *memo;
    const uint8_t *slice; // of the level
    size_t pitch;         // there
    bool with_alpha;
    uint32_t *target;
} filling;

ALWAYS_INLINE filling start_filling(const sampling *job, uint32_t level, uint32_t slice,
                                    bool with_alpha, uint32_t *target) {
    const image_view *view = job->view;
    const view_levels *levels = &view->levels;
    return (filling){view->format,
                     job->blocks->memo,
                     view->memory + levels->offset[level] +
                         (size_t)slice * levels->slice_pitch[level],
                     (size_t)levels->row_pitch[level],
                     with_alpha,
                     target};
}

ALWAYS_INLINE void copy_from_block(const filling *fill, run x, run y, uint32_t block_width,
                                   uint32_t block_texels, texel_size size, uint32_t pitch) {
    uint32_t spare[MAX_BLOCK_WORDS + COPIED_TOGETHER];
    const uint8_t *block = fill->slice + y.block * fill->pitch + x.block * fill->format->bytes;
    const uint32_t *from =
        block_recall(fill->memo, fill->format, block, spare) + y.first * block_width + x.first;
    uint32_t *to = fill->target + y.start * pitch + x.start * size;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < y.length; row++, from += block_width, to += pitch) {
        if (size == LINEAR_FLOATS)
            decode_srgb((const uint8_t *)from, x.length, fill->with_alpha, to);
        else
            copy_words(from, block_texels, x.length, size, to);
    }
}

ALWAYS_INLINE void copy_from_image(const filling *fill, run x, run y, uint32_t pitch) {
    for (uint32_t row = 0; row < y.length; row++) {
        const uint8_t *codes = fill->slice + (y.first + row) * fill->pitch + 4 * x.first;
        uint32_t *to = fill->target + (y.start + row) * pitch + x.start * LINEAR_FLOATS;
        if (fill->with_alpha)
            decode_srgb(codes, x.length, true, to);
        else
            decode_srgb(codes, x.length, false, to);
    }
}

// `texels` has the column and row of each footprint, counted from -1, as the halves of a word.
// Returns NULL unless they are all inside one level and slice, and close together.
#define footprints_in_patch KERNEL_NAME(footprints_in_patch)
const image_view *footprints_in_patch(const sampling *job, const plane *place, const lanes *texels,
                                      bool with_alpha, texel_patch *patch, footprints *found);
