// Lets the filters for plain texels read a compressed image. A batch's footprints mostly lie close
// together, so the blocks around them are decoded into a small image of their own. So are sRGB
// texels, each of which would otherwise be decoded by every footprint that has it.
#include "image/kernels/sampling.h"

typedef struct span {
    int32_t low, high;
} span;

static span span_of(const lanes *values, uint64_t active) {
    vi32 first = vi32_splat(values->i32[__builtin_ctzll(active)]), low = first, high = first;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vi32 own = VI32(values)[v];
        if (UNLIKELY(active != UINT64_MAX))
            own = vi32_select(mask_from_bits(vector_bits(active, v)), own, first);
        low = vi32_min(low, own);
        high = vi32_max(high, own);
    }
#define FOLD(partner)                                  \
    low = vi32_min(low, VECTOR_PERMUTE(low, partner)), \
    high = vi32_max(high, VECTOR_PERMUTE(high, partner))
#define ONE_AWAY(lane) ((lane) ^ 1)
#define TWO_AWAY(lane) ((lane) ^ 2)
    FOLD(ONE_AWAY);
    FOLD(TWO_AWAY);
#undef TWO_AWAY
#undef ONE_AWAY
#undef FOLD
    span whole = {low[0], high[0]};
    UNROLLED
    for (int lane = 4; lane < VECTOR_LANES; lane += 4)
        whole = (span){MIN(whole.low, low[lane]), MAX(whole.high, high[lane])};
    return whole;
}

ALWAYS_INLINE span blocks_under(const lanes *positions, uint64_t active, uint32_t extent) {
    span at = span_of(positions, active);
    return (span){(int32_t)BLOCK_OF((uint32_t)at.low / WEIGHT_ONE, extent),
                  (int32_t)BLOCK_OF((uint32_t)at.high / WEIGHT_ONE + 1, extent)};
}

// A block's texels, and the words of each.
typedef struct block_shape {
    int32_t width, height, words;
} block_shape;

// Rows are copied four texels at a time. The last four may overlap those before.
ALWAYS_INLINE void copy_to_window(const uint32_t *decoded, uint32_t second_words, block_shape block,
                                  uint32_t *corner, int32_t pitch) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    for (int32_t next = 0; next < block.width; next += 4) {
        int32_t x = MIN(next, block.width - 4);
#pragma GCC unroll 4
        for (int32_t y = 0; y < block.height; y++) {
            const uint32_t *from = decoded + y * block.width + x;
            four *to = (four *)(corner + y * pitch + x * block.words), first = *(const four *)from;
            if (block.words == 1) {
                *to = first;
                continue;
            }
            four second = *(const four *)(from + second_words);
            to[0] = __builtin_shufflevector(first, second, 0, 4, 1, 5);
            to[1] = __builtin_shufflevector(first, second, 2, 6, 3, 7);
        }
    }
}

// The window starts at the texel (left, top). Its pitch and texels are counted in words.
ALWAYS_INLINE void move_to_window(uint64_t active, int32_t left, int32_t top, int32_t pitch,
                                  int32_t words, footprints *found) {
    vu32 *offsets = VU32(&found->corners[0].offsets);
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 column = VU32(&found->positions[0])[v] / WEIGHT_ONE - left;
        vu32 row = VU32(&found->positions[1])[v] / WEIGHT_ONE - top;
        offsets[v] = (row * pitch + column * words) * 4;
        if (UNLIKELY(active != UINT64_MAX))
            offsets[v] &= (vu32)mask_from_bits(vector_bits(active, v));
    }
    found->texel_bytes = words * sizeof *found->window;
    found->rows[0] = (const uint8_t *)found->window;
    found->rows[1] = (const uint8_t *)(found->window + pitch);
}

ALWAYS_INLINE bool fill_window(const sampling *job, const plane *place, int32_t slice,
                               block_shape block, footprints *found) {
    const image_view *view = job->view;
    span x = blocks_under(&found->positions[0], place->active, (uint32_t)block.width),
         y = blocks_under(&found->positions[1], place->active, (uint32_t)block.height);
    int32_t columns = x.high - x.low + 1, rows = y.high - y.low + 1;
    int32_t pitch = columns * block.width * block.words;
    if (columns * rows > MIN(WINDOW_BLOCKS, 4 + __builtin_popcountll(place->active)) ||
        rows * block.height * pitch > WINDOW_WORDS)
        return false;

    const uint32_t texels = (uint32_t)round_up(block.width * block.height, BLOCK_TEXEL_MULTIPLE);
    const view_levels *levels = &view->levels;
    const uint8_t *blocks = view->memory + levels->offset[place->level] +
                            (size_t)slice * levels->slice_pitch[place->level];
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            uint32_t spare[MAX_BLOCK_WORDS];
            const uint8_t *bytes = blocks +
                                   (size_t)(y.low + row) * levels->row_pitch[place->level] +
                                   (x.low + column) * view->format->bytes;
            copy_to_window(
                block_recall(job->blocks->memo, view->format, bytes, texels * block.words, spare),
                texels, block,
                found->window + row * block.height * pitch + column * block.width * block.words,
                pitch);
        }
    }
    move_to_window(place->active, x.low * block.width, y.low * block.height, pitch, block.words,
                   found);
    return true;
}

bool footprints_in_window(const sampling *job, const plane *place, footprints *found) {
    const shale_format_info *format = job->view->format;
    span slice = place->slices ? span_of(place->slices, place->active) : (span){0};
    if (place->levels || slice.low != slice.high)
        return false;
    block_shape block = {format->block_size[0], format->block_size[1],
                         (int32_t)format_words(format)};
    return block.width * block.height * block.words == BLOCK_TEXELS
               ? fill_window(job, place, slice.low, (block_shape){BLOCK_EXTENT, BLOCK_EXTENT, 1},
                             found)
               : fill_window(job, place, slice.low, block, found);
}

ALWAYS_INLINE void decode_srgb_rows(const uint8_t *texels, size_t pitch, int32_t columns,
                                    int32_t rows, bool with_alpha, uint32_t *restrict window) {
    for (; rows; rows--, texels += pitch) {
        for (const uint8_t *codes = texels; codes < texels + 4 * columns; codes += 4, window += 4) {
            lane_group linear = {srgb_linear_values[codes[0]], srgb_linear_values[codes[1]],
                                 srgb_linear_values[codes[2]],
                                 with_alpha ? float_bits((float)codes[3] / 255) : 0};
            memcpy(window, &linear, sizeof linear);
        }
    }
}

void footprints_decode_srgb(const sampling *job, const plane *place, bool with_alpha,
                            footprints *found) {
    enum { MOST_TEXELS_PER_LANE = 2 };
    _Static_assert(MOST_TEXELS_PER_LANE * BATCH_LANES * 4 <= WINDOW_WORDS, "the window has room");
    // AVX-512 looks up a whole vector in registers, and gains nothing.
    if (VECTOR_LANES == 16 || place->levels || place->slices || job->shape != IMAGE_2D ||
        job->reference || job->sampler->reduction)
        return;
    span x = span_of(&found->positions[0], place->active),
         y = span_of(&found->positions[1], place->active);
    int32_t left = x.low >> WEIGHT_BITS, columns = (x.high >> WEIGHT_BITS) + 2 - left;
    int32_t top = y.low >> WEIGHT_BITS, rows = (y.high >> WEIGHT_BITS) + 2 - top;
    if (columns * rows > MOST_TEXELS_PER_LANE * __builtin_popcountll(place->active))
        return;
    const image_view *view = job->view;
    const uint8_t *texels =
        view->memory + offset_of_footprint(view, place->level, (uint32_t)x.low, (uint32_t)y.low);
    const size_t pitch = (size_t)view->levels.row_pitch[place->level];
    if (with_alpha)
        decode_srgb_rows(texels, pitch, columns, rows, true, found->window);
    else
        decode_srgb_rows(texels, pitch, columns, rows, false, found->window);
    move_to_window(place->active, left, top, columns * 4, 4, found);
}
