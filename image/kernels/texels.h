// Finding texels in a view and reading them, whatever their format: the step that fetches, nearest
// sampling and the general filter share.
#pragma once

#include "image/block_memo.h"
#include "image/codec.h"
#include "image/image.h"
#include "image/kernels/words.h"

// `table` is one of a view_levels' arrays, and each level is an index into it.
ALWAYS_INLINE vi32 level_lookup(const int32_t *table, vi32 level) {
#if VECTOR_LANES == 16
    return (vi32)_mm512_permutexvar_epi32((x86_int)level, _mm512_loadu_si512(table));
#elif VECTOR_LANES == 8
    const __m256i_u *halves = (const __m256i_u *)table;
    return vi32_select(level > 7, (vi32)_mm256_permutevar8x32_epi32(halves[1], (x86_int)level),
                       (vi32)_mm256_permutevar8x32_epi32(halves[0], (x86_int)level));
#else
    return (vi32){table[level[0]], table[level[1]], table[level[2]], table[level[3]]};
#endif
}

// Each lane's level, as the lanes of one vector see it.
typedef struct level_shape {
    vi32 extent[3];
    vu32 offset, row_pitch, slice_pitch;
} level_shape;

#define LEVEL_SHAPE(lookup, view)                                                        \
    (level_shape) {                                                                      \
        {lookup((view)->levels.extent[0]), lookup((view)->levels.extent[1]),             \
         lookup((view)->levels.extent[2])},                                              \
            (vu32)lookup((view)->levels.offset), (vu32)lookup((view)->levels.row_pitch), \
            (vu32)lookup((view)->levels.slice_pitch)                                     \
    }

ALWAYS_INLINE level_shape shape_of_level(const image_view *view, int level) {
#define SHARED(table) vi32_splat((table)[level])
    return LEVEL_SHAPE(SHARED, view);
#undef SHARED
}

ALWAYS_INLINE level_shape shape_of_levels(const image_view *view, vi32 levels) {
#define PER_LANE(table) level_lookup(table, levels)
    return LEVEL_SHAPE(PER_LANE, view);
#undef PER_LANE
}

#undef LEVEL_SHAPE

ALWAYS_INLINE vi32 is_outside(vi32 index, vi32 count) {
    return (vu32)index >= (vu32)count;
}

ALWAYS_INLINE vi32 vi32_clamp(vi32 x, vi32 low, vi32 high) {
    return vi32_min(vi32_max(x, low), high);
}

// The rasterizer's usual batch is 8 x 8 pixels in Morton order. Nothing relies on that for its
// result, but a pass that reads an image texel for pixel is worth recognising.
enum { BATCH_SIDE = 8, BOTTOM_LEFT_LANE = 42, BOTTOM_RIGHT_LANE = BATCH_LANES - 1 };
#define COLUMN_OF_LANE(lane) (((lane)&1) | ((lane) >> 1 & 2) | ((lane) >> 2 & 4))
#define ROW_OF_LANE(lane) COLUMN_OF_LANE((lane) >> 1)

// Whether a level is too large to stay in a core's own cache.
ALWAYS_INLINE bool is_large(const image_view *view, int level) {
    return view->levels.slice_pitch[level] > 1 << 20;
}

// A pass that reads an image upright will soon want the rows below those of this batch, and tiles
// are too narrow for the processor to notice. `rows` is how many the batch moves down by.
ALWAYS_INLINE void prefetch_rows_below(const image_view *view, int level, uint32_t bottom_left,
                                       uint32_t bottom_right, uint32_t rows) {
    uintptr_t pitch = (uintptr_t)view->levels.row_pitch[level],
              row = (uintptr_t)view->memory + pitch;
    if (rows < BATCH_SIDE || rows > 2 * BATCH_SIDE)
        return;
    for (; rows; rows--, row += pitch) {
        __builtin_prefetch((const void *)(row + bottom_left));
        if (bottom_right - bottom_left > CACHE_LINE)
            __builtin_prefetch((const void *)(row + bottom_right));
    }
}

// Likewise, if a batch of single texels is a block of the first level.
ALWAYS_INLINE void prefetch_below_block(const image_view *view, uint64_t active,
                                        const uint32_t offsets[BATCH_LANES]) {
    if (active == UINT64_MAX && is_large(view, 0) &&
        offsets[BOTTOM_LEFT_LANE] - offsets[0] ==
            (BATCH_SIDE - 1) * (uint32_t)view->levels.row_pitch[0])
        prefetch_rows_below(view, 0, offsets[BOTTOM_LEFT_LANE], offsets[BOTTOM_RIGHT_LANE],
                            BATCH_SIDE);
}

// Where each lane's texel is. Start with `outside` 0.
typedef struct texel_places {
    lanes offsets;    // of the texel, or of its compressed block
    lanes in_block;   // the texel's index in its block
    uint64_t outside; // lanes that have no texel, and an offset of 0
} texel_places;

// What place_texels needs of a format, as a value that can stay in registers.
ALWAYS_INLINE shale_format_info addressing_of(const shale_format_info *format) {
    return (shale_format_info){.bytes = format->bytes,
                               .compressed = format->compressed,
                               .block_size = {format->block_size[0], format->block_size[1]}};
}

// Divides by a block's extent. That is exact for any coordinate in an image.
#define BLOCK_OF(texel, extent) ((texel)*block_reciprocal(extent) >> 18)

ALWAYS_INLINE uint32_t block_reciprocal(uint32_t extent) {
#define OF(n) [n] = ((1 << 18) + n - 1) / n
    static const uint32_t reciprocals[] = {OF(4), OF(5), OF(6), OF(8), OF(10), OF(12)};
#undef OF
    return reciprocals[extent];
}

// Lanes that are not `outside` must be inside the view.
ALWAYS_INLINE void place_texels(texel_places *places, int vector, const shale_format_info *format,
                                const level_shape *level, vi32 x, vi32 y, vi32 slice,
                                vi32 outside) {
    vu32 column = (vu32)x, row = (vu32)y;
    if (UNLIKELY(format->compressed)) {
        const uint32_t width = format->block_size[0], height = format->block_size[1];
        column = BLOCK_OF(column, width);
        row = BLOCK_OF(row, height);
        vu32 index = ((vu32)y - row * height - column) * width + (vu32)x;
        VU32(&places->in_block)[vector] = index & (vu32)~outside;
    }
    vu32 offset = level->offset + (vu32)slice * level->slice_pitch + row * level->row_pitch +
                  column * format->bytes;
    VU32(&places->offsets)[vector] = offset & (vu32)~outside;
    places->outside |= batch_bits(outside, vector);
}

#define block_decode KERNEL_NAME(block_decode)

ALWAYS_INLINE bool is_astc(const shale_format_info *format) {
    return format->format >= SHALE_FORMAT_ASTC_4X4;
}

ALWAYS_INLINE uint32_t memo_slot(const uint8_t *block) {
    return (uint32_t)((uintptr_t)block >> 3) * 0x9E3779B9u >> (32 - MEMO_BITS);
}

// Makes the key the block's, and returns whether it was another's.
ALWAYS_INLINE bool claim_key(block_key *key, const shale_format_info *format,
                             const uint8_t *block) {
    uint64_t bits[2];
    memcpy(&bits[0], block, sizeof *bits);
    memcpy(&bits[1], block + format->bytes - sizeof *bits, sizeof *bits);
    if (key->bits[0] == bits[0] && key->bits[1] == bits[1] && key->format == format)
        return false;
    *key = (block_key){{bits[0], bits[1]}, format};
    return true;
}

// Like block_recall, but only those parts are sure to be there.
ALWAYS_INLINE const uint32_t *astc_recall(block_memo *memo, const shale_format_info *format,
                                          const uint8_t *block, uint32_t parts) {
    astc_entry *entry = &memo->astc[memo_slot(block)];
    if (claim_key(&entry->key, format, block))
        entry->progress.parts_done = 0;
    if (parts & ~entry->progress.parts_done)
        block_decode_astc_parts(format, (const uint8_t *)entry->key.bits, parts, &entry->progress,
                                entry->words);
    return entry->words;
}

// Gives what block_decode would, in the memo or in `spare`, until the next call. The memo may be
// NULL.
ALWAYS_INLINE const uint32_t *block_recall(block_memo *memo, const shale_format_info *format,
                                           const uint8_t *block, uint32_t *spare) {
    if (!memo) {
        block_decode(format, block, spare);
        return spare;
    }
    if (is_astc(format))
        return astc_recall(memo, format, block, all_parts(format));
    const uint32_t slot = memo_slot(block);
    block_key *key = &memo->entries[slot].key;
    if (claim_key(key, format, block))
        block_decode(format, (const uint8_t *)key->bits, memo->entries[slot].words);
    return memo->entries[slot].words;
}

// Larger blocks have fewer slots.
enum { BLOCK_CACHE_BITS = 7, BLOCK_CACHE_SLOTS = 1 << BLOCK_CACHE_BITS };

// The compressed blocks that one operation has lately read. It starts with `is_ready` false and the
// memo set.
typedef struct block_cache {
    bool is_ready;
    block_memo *memo;
    uint32_t offsets[BLOCK_CACHE_SLOTS];
    uint32_t words[BLOCK_CACHE_SLOTS * BLOCK_TEXELS * BLOCK_TEXEL_WORDS];
} block_cache;

// Lanes that are outside get the texel `replacement`. Vectors with no active lane are left alone.
#define texels_read KERNEL_NAME(texels_read)
void texels_read(const image_view *view, const texel_places *places, uint64_t active,
                 const uint32_t replacement[TEXEL_WORDS], block_cache *blocks,
                 lanes words[TEXEL_WORDS]);

// A view's swizzle, in two steps around the work on the format's own channels. The first says
// where each channel goes, or NULL if it is not wanted; the second fills the other results.
ALWAYS_INLINE void route_channels(const image_view *view, lanes *const results[TEXEL_CHANNELS],
                                  lanes *channels[TEXEL_CHANNELS]) {
    memset(channels, 0, TEXEL_CHANNELS * sizeof *channels);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (results[c] && view->sources[c] != CONSTANT_SOURCE)
            channels[view->sources[c]] = results[c];
}

ALWAYS_INLINE void finish_results(const image_view *view, lanes *const channels[TEXEL_CHANNELS],
                                  lanes *const results[TEXEL_CHANNELS]) {
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        if (results[c] && view->sources[c] == CONSTANT_SOURCE)
            batch_fill(results[c], view->constants[c]);
        else if (results[c] && results[c] != channels[view->sources[c]])
            *results[c] = *channels[view->sources[c]];
    }
}

ALWAYS_INLINE void fill_results(lanes *const results[TEXEL_CHANNELS], uint32_t word) {
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (results[c])
            batch_fill(results[c], word);
}

// One vector of an argument that may be absent.
ALWAYS_INLINE vi32 integer_argument(const lanes *argument, int vector) {
    return argument ? VI32(argument)[vector] : (vi32){0};
}

ALWAYS_INLINE vf32 float_argument(const lanes *argument, int vector) {
    return (vf32)integer_argument(argument, vector);
}

ALWAYS_INLINE void read_vector(const lanes *const args[3], int vector, vf32 components[3]) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        components[axis] = float_argument(args[axis], vector);
}
