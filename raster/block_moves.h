// Moves one block between its words, as a tile holds them, and rows of texels.
#pragma once

#include "raster/tile.h"

typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint32_t unaligned_words __attribute__((vector_size(16), aligned(1)));

#define FIRST_HALVES(a, b) __builtin_shufflevector(a, b, 0, 1, 4, 5)
#define SECOND_HALVES(a, b) __builtin_shufflevector(a, b, 2, 3, 6, 7)
#define FIRST_WORDS(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define LAST_WORDS(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)

// One sample of a tile, or of one of its blocks, in an image.
typedef struct image_block {
    uint8_t *texels;
    size_t pitch;
    uint32_t bytes; // of a texel
} image_block;

typedef uint8_t eight_bytes __attribute__((vector_size(8)));
typedef uint16_t eight_halves __attribute__((vector_size(16)));
typedef uint64_t two_longs __attribute__((vector_size(16)));

// From two rows of four texels to two quads whose texels alternate, or back.
ALWAYS_INLINE eight_halves exchange_rows(eight_halves x) {
    return __builtin_shufflevector(x, x, 0, 2, 1, 3, 4, 6, 5, 7);
}

// Moves two quads that are side by side, of texels of one byte or two.
ALWAYS_INLINE void move_narrow_quads(uint8_t *top, uint8_t *bottom, uint32_t bytes,
                                     four_words *quads, bool stores) {
    const size_t row_bytes = QUAD_LANES * bytes;
    uint64_t upper = 0, lower = 0;
    if (stores) {
        eight_halves texels =
            exchange_rows((eight_halves)((quads[0] & UINT16_MAX) | quads[1] << 16));
        upper = bytes == 1 ? (uint64_t) __builtin_convertvector(texels, eight_bytes)
                           : ((two_longs)texels)[0];
        lower = bytes == 1 ? upper >> 32 : ((two_longs)texels)[1];
        memcpy(top, &upper, row_bytes);
        memcpy(bottom, &lower, row_bytes);
    } else {
        memcpy(&upper, top, row_bytes);
        memcpy(&lower, bottom, row_bytes);
        four_words both = (four_words)exchange_rows(
            bytes == 1 ? __builtin_convertvector((eight_bytes)(upper | lower << 32), eight_halves)
                       : (eight_halves)(two_longs){upper, lower});
        quads[0] = both & UINT16_MAX;
        quads[1] = both >> 16;
    }
}

// The same for texels of one word.
ALWAYS_INLINE void move_two_quads(unaligned_words *top, unaligned_words *bottom, four_words *quads,
                                  bool stores) {
    const four_words a = stores ? quads[0] : *top, b = stores ? quads[1] : *bottom;
    if (stores) {
        *top = FIRST_HALVES(a, b);
        *bottom = SECOND_HALVES(a, b);
    } else {
        quads[0] = FIRST_HALVES(a, b);
        quads[1] = SECOND_HALVES(a, b);
    }
}

// Moves one quad of texels of two words.
ALWAYS_INLINE void move_wide_quad(unaligned_words *top, unaligned_words *bottom, four_words *quad,
                                  bool stores) {
    four_words *second = quad + BATCH_QUADS;
    four_words a = stores ? *quad : *top, b = stores ? *second : *bottom;
    if (stores) {
        *top = FIRST_WORDS(a, b);
        *bottom = LAST_WORDS(a, b);
    } else {
        *quad = __builtin_shufflevector(a, b, 0, 2, 4, 6);
        *second = __builtin_shufflevector(a, b, 1, 3, 5, 7);
    }
}

// Moves one quad of texels of four words, which is a transposition either way.
ALWAYS_INLINE void move_widest_quad(unaligned_words *top, unaligned_words *bottom, four_words *quad,
                                    bool stores) {
    unaligned_words *texels[] = {top, top + 1, bottom, bottom + 1};
    unaligned_words *words[] = {quad, quad + BATCH_QUADS, quad + 2 * BATCH_QUADS,
                                quad + 3 * BATCH_QUADS};
    unaligned_words **from = stores ? words : texels, **to = stores ? texels : words;
    const four_words pairs[] = {FIRST_WORDS(*from[0], *from[1]), FIRST_WORDS(*from[2], *from[3]),
                                LAST_WORDS(*from[0], *from[1]), LAST_WORDS(*from[2], *from[3])};
    UNROLLED
    for (int i = 0; i < 4; i += 2) {
        *to[i] = FIRST_HALVES(pairs[i], pairs[i + 1]);
        *to[i + 1] = SECOND_HALVES(pairs[i], pairs[i + 1]);
    }
}

ALWAYS_INLINE void move_whole_block(image_block place, lanes *words, uint32_t bytes, bool stores) {
    UNROLLED
    for (int quad = 0; quad < BATCH_QUADS; quad += bytes <= 4 ? 2 : 1) {
        int lane = quad * QUAD_LANES;
        uint8_t *top = place.texels + LANE_Y(lane) * place.pitch + LANE_X(lane) * bytes;
        four_words *quads = (four_words *)words + quad;
        if (bytes < 4)
            move_narrow_quads(top, top + place.pitch, bytes, quads, stores);
        else
            (bytes == 4   ? move_two_quads
             : bytes == 8 ? move_wide_quad
                          : move_widest_quad)(
                (unaligned_words *)top, (unaligned_words *)(top + place.pitch), quads, stores);
    }
}

// `area` is from the block's corner.
static inline void move_each_texel(image_block place, rectangle area, lanes *words, bool stores) {
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        if (!rectangle_holds(area, LANE_X(lane), LANE_Y(lane)))
            continue;
        uint8_t *texel = place.texels + LANE_Y(lane) * place.pitch + LANE_X(lane) * place.bytes;
        for (uint32_t at = 0; at < place.bytes; at += 4) {
            uint32_t *word = &words[at / 4].u32[lane];
            if (!stores)
                *word = 0;
            void *to = stores ? (void *)(texel + at) : word;
            const void *from = stores ? (void *)word : texel + at;
            if (place.bytes - at >= 4)
                memcpy(to, from, 4);
            else
                memcpy(to, from, place.bytes - at);
        }
    }
}

// Runs the statement with `name` a constant that equals `bytes`, if move_whole_block takes that
// size. Otherwise it runs the statement that follows.
#define WITH_MOVABLE_SIZE(name, bytes, ...)    \
    MOVABLE_SIZE(name, bytes, 4, __VA_ARGS__)  \
    MOVABLE_SIZE(name, bytes, 8, __VA_ARGS__)  \
    MOVABLE_SIZE(name, bytes, 16, __VA_ARGS__) \
    MOVABLE_SIZE(name, bytes, 2, __VA_ARGS__)  \
    MOVABLE_SIZE(name, bytes, 1, __VA_ARGS__)
#define MOVABLE_SIZE(name, bytes, size, ...) \
    if ((bytes) == (size)) {                 \
        const uint32_t name = size;          \
        __VA_ARGS__;                         \
    } else
