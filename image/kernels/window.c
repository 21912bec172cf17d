// Lets the filters for plain texels read compressed and sRGB images, from windows of decoded texels
// that a thread keeps between batches (see block_memo.h). sRGB is decoded all the way to floats.
//
// Along an axis, window n has texels 8n - 1 to 8n + 7, with the address mode already applied. So a
// footprint that crosses the edge of a level is a plain square too.
#include "image/kernels/bilinear.h"
#include "image/kernels/position.h"

enum { STEP_BITS = 3, STEP = 1 << STEP_BITS };
_Static_assert(WINDOW_SIDE == STEP + 1, "windows overlap by a texel");

// A key has a window's column in its low half and its row in its high half. Above those are the low
// bits of its slice, and its level.
enum { PLACE_BITS = 11, SLICE_BITS = 5, LEVEL_SHIFT = 16 + PLACE_BITS, NO_KEY = -1 };

// The slots are two rings, one for even levels and one for odd. Each holds any square of 8 x 8
// windows, or any row of 64.
enum { RING_SIDE = 8, RING_SLOTS = RING_SIDE * RING_SIDE };
_Static_assert(WINDOW_SLOTS == 2 * RING_SLOTS, "the slots are two rings");

#define IN_BOTH_HALVES(value) ((value)*0x00010001u)

// Windows hold neither the border nor the next face of a cube.
ALWAYS_INLINE bool reaches_past_edges(const sampling *job) {
    return !job->faces && !has_mode(job, SHALE_ADDRESS_BORDER);
}

// The words of a texel in a window.
typedef enum texel_size { ONE_WORD = 1, TWO_WORDS = 2, LINEAR_FLOATS = 4 } texel_size;

ALWAYS_INLINE texel_size size_in_window(const shale_format_info *format) {
    return format->channels[0].type == SHALE_CHANNEL_SRGB ? LINEAR_FLOATS : format_words(format);
}

// In words. Those of blocks are copied four texels at a time, and so need room to spare.
ALWAYS_INLINE uint32_t pitch_of_window(texel_size size) {
    return size == LINEAR_FLOATS ? WINDOW_SIDE * size : (WINDOW_SIDE + 3) * size;
}

// ---- Filling a window

// Texels that are side by side both in a window and in the image, and are all in one block.
typedef struct run {
    uint32_t start, length; // in the window
    uint32_t block, first;  // in the block. An image of plain texels counts as one.
} run;

typedef struct runs {
    run items[WINDOW_SIDE];
    int count;
} runs;

static runs find_runs(shale_address_mode mode, int32_t first, int32_t extent,
                      uint32_t block_extent) {
    lanes indices;
    UNROLLED
    for (int v = 0; v * VECTOR_LANES < WINDOW_SIDE; v++) {
        vi32 index = vi32_lane_index() + first + v * VECTOR_LANES;
        VI32(&indices)[v] = wrap_far(mode, index, vi32_splat(extent)).index;
    }
    runs found;
    found.count = 0;
    for (uint32_t i = 0; i < WINDOW_SIDE; i++) {
        uint32_t index = indices.u32[i], block = block_extent ? BLOCK_OF(index, block_extent) : 0;
        uint32_t within = index - block * block_extent;
        if (i > 0 && within > 0 && index == indices.u32[i - 1] + 1)
            found.items[found.count - 1].length++;
        else
            found.items[found.count++] = (run){i, 1, block, within};
    }
    return found;
}

// The same for a window that is inside a level of 4 x 4 blocks.
enum { SMALL_RUNS = 3 };

ALWAYS_INLINE run run_of_small_block(int32_t first, uint32_t index) {
    uint32_t block = (uint32_t)first / BLOCK_EXTENT + index;
    return index ? (run){1 + (index - 1) * BLOCK_EXTENT, BLOCK_EXTENT, block}
                 : (run){0, 1, block, BLOCK_EXTENT - 1};
}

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
    for (uint32_t x = 0; x < count; x += 4) {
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
    uint32_t *window;
} filling;

ALWAYS_INLINE void copy_from_block(const filling *fill, run x, run y, uint32_t block_width,
                                   uint32_t block_texels, texel_size size) {
    const uint8_t *block = fill->slice + y.block * fill->pitch + x.block * fill->format->bytes;
    const uint32_t words = block_texels * (size == TWO_WORDS ? 2 : 1);
    const uint32_t *from = block_recall(fill->memo, fill->format, block, words, NULL) +
                           y.first * block_width + x.first;
    uint32_t *to = fill->window + y.start * pitch_of_window(size) + x.start * size;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < y.length;
         row++, from += block_width, to += pitch_of_window(size)) {
        if (size == LINEAR_FLOATS)
            decode_srgb((const uint8_t *)from, x.length, fill->with_alpha, to);
        else
            copy_words(from, block_texels, x.length, size, to);
    }
}

ALWAYS_INLINE void copy_from_image(const filling *fill, run x, run y, bool with_alpha) {
    const uint32_t pitch = pitch_of_window(LINEAR_FLOATS);
    for (uint32_t row = 0; row < y.length; row++)
        decode_srgb(fill->slice + (y.first + row) * fill->pitch + 4 * x.first, x.length, with_alpha,
                    fill->window + (y.start + row) * pitch + x.start * LINEAR_FLOATS);
}

ALWAYS_INLINE void fill_from_small_blocks(filling fill, const int32_t first[2], texel_size size) {
    UNROLLED
    for (uint32_t i = 0; i < SMALL_RUNS * SMALL_RUNS; i++)
        copy_from_block(&fill, run_of_small_block(first[0], i % SMALL_RUNS),
                        run_of_small_block(first[1], i / SMALL_RUNS), BLOCK_EXTENT, BLOCK_TEXELS,
                        size);
}

// For a window that is inside its level. Returns false if there is no code for the format.
static bool fill_quickly(filling fill, const int32_t first[2]) {
    const shale_format_info *format = fill.format;
    const texel_size size = size_in_window(format);
    const run x = {0, WINDOW_SIDE, 0, (uint32_t)first[0]},
              y = {0, WINDOW_SIDE, 0, (uint32_t)first[1]};
    if (!format->compressed && fill.with_alpha)
        copy_from_image(&fill, x, y, true);
    else if (!format->compressed)
        copy_from_image(&fill, x, y, false);
    else if (format->block_size[0] != BLOCK_EXTENT)
        return false;
    else if (size == ONE_WORD)
        fill_from_small_blocks(fill, first, ONE_WORD);
    else if (size == TWO_WORDS)
        fill_from_small_blocks(fill, first, TWO_WORDS);
    else
        fill_from_small_blocks(fill, first, LINEAR_FLOATS);
    return true;
}

__attribute__((noinline)) static void fill_window(const sampling *job, uint32_t key,
                                                  uint32_t first_slice, bool with_alpha,
                                                  uint32_t *window) {
    const image_view *view = job->view;
    const view_levels *levels = &view->levels;
    const shale_format_info *format = view->format;
    const uint32_t level = key >> LEVEL_SHIFT,
                   slice = first_slice + (key >> PLACE_BITS & largest_code(SLICE_BITS));
    const filling fill = {format,
                          job->blocks->memo,
                          view->memory + levels->offset[level] +
                              (size_t)slice * levels->slice_pitch[level],
                          (size_t)levels->row_pitch[level],
                          with_alpha,
                          window};
    int32_t first[2];
    bool is_inside = true;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (int32_t)(key >> 16 * axis & largest_code(PLACE_BITS)) * STEP - 1;
        is_inside &= first[axis] >= 0 && first[axis] + WINDOW_SIDE <= levels->extent[axis][level];
    }
    if (is_inside && fill_quickly(fill, first))
        return;
    runs along[2];
    for (int axis = 0; axis < 2; axis++)
        along[axis] = find_runs(
            reaches_past_edges(job) ? job->axes[axis].mode : SHALE_ADDRESS_CLAMP, first[axis],
            levels->extent[axis][level], format->compressed ? format->block_size[axis] : 0);
    for (const run *y = along[1].items; y < along[1].items + along[1].count; y++) {
        for (const run *x = along[0].items; x < along[0].items + along[0].count; x++) {
            if (format->compressed)
                copy_from_block(&fill, *x, *y, format->block_size[0], block_texels(format),
                                size_in_window(format));
            else
                copy_from_image(&fill, *x, *y, with_alpha);
        }
    }
}

// ---- Finding windows

static void start_bank(window_bank *bank, const image_view *view) {
    memset(bank->keys, NO_KEY, sizeof bank->keys);
    if (size_in_window(view->format) != LINEAR_FLOATS)
        return;
    bank->format = *shale_format_describe(SHALE_FORMAT_RGBA32F);
    for (uint32_t c = 0; c < view->format->channel_count; c++)
        bank->format.channels[c].offset = view->format->channels[c].offset * LINEAR_FLOATS;
    bank->decoded = *view;
    bank->decoded.format = &bank->format;
    bank->decoded.tuned = TUNED_SRGB_WINDOWS;
}

static window_bank *find_bank(const sampling *job, uint32_t first_slice, bool with_alpha) {
    block_memo *memo = job->blocks->memo;
    uint32_t modes = reaches_past_edges(job) ? job->axes[0].mode << 8 | job->axes[1].mode : 0xFFFF;
    const window_owner wanted = {job->view, (uint64_t)first_slice << 32 | with_alpha << 16 | modes};
    for (uint32_t i = 0; i < MIN(memo->banks_taken, WINDOW_BANKS); i++)
        if (memo->owners[i].view == wanted.view && memo->owners[i].details == wanted.details)
            return &memo->banks[i];
    uint32_t taken = memo->banks_taken++ % WINDOW_BANKS;
    memo->owners[taken] = wanted;
    start_bank(&memo->banks[taken], job->view);
    return &memo->banks[taken];
}

typedef struct wanted_windows {
    lanes keys;
    lanes slots; // as offsets among the keys of a bank
} wanted_windows;

ALWAYS_INLINE uint64_t without_vectors_of(uint64_t active, uint64_t unwanted) {
    while (UNLIKELY(unwanted &= active))
        active &= ~vector_lanes(__builtin_ctzll(unwanted) / VECTOR_LANES);
    return active;
}

// Counts texels from the start of the first window. Sets sign bits where no window has the
// footprint.
ALWAYS_INLINE vu32 position_among_windows(shale_address_mode mode, bool reaches, vu32 at, vu32 end,
                                          vu32 *signs) {
    vu32 moved = at + WEIGHT_ONE;
    if (!reaches) {
        *signs |= negative_if_outside(at, end);
    } else if (mode == SHALE_ADDRESS_REPEAT) { // the first window has the last texel too
        moved = vu32_min(moved, moved - end);
    } else if (mode == SHALE_ADDRESS_CLAMP) {
        *signs |= negative_if_false(at);
        moved = (vu32)vi32_clamp((vi32)moved, (vi32){0}, (vi32)end);
    }
    return moved >> WEIGHT_BITS;
}

// Gives the positions, and the column and row of each first texel as the halves of a word. That is
// negative where no window has the footprint.
ALWAYS_INLINE void find_texels(const sampling *job, const plane *place, lanes *restrict positions,
                               lanes *restrict texels, const sampling_axis axes[2]) {
    const bool unnormalized = job->sampler->unnormalized,
               reaches = are_plain(axes, SHALE_ADDRESS_REPEAT) || reaches_past_edges(job);
    const uint64_t active = place->active;
    const bool levels_differ = place->levels;
    level_shape level = shape_of_level(job->view, place->level);
    FOR_ACTIVE_VECTORS (v, active) {
        if (UNLIKELY(levels_differ))
            level = shape_of_plane(job, place, v);
        vu32 first[2], signs = {0};
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            vu32 end = (vu32)level.extent[axis] << WEIGHT_BITS;
            vu32 at = VU32(&positions[axis])[v] =
                position_if_inside(&axes[axis], v, unnormalized, end);
            first[axis] = position_among_windows(axes[axis].mode, reaches, at, end, &signs);
        }
        vi32 too_far = (vi32)(first[0] | first[1]) >= STEP << PLACE_BITS;
        VU32(texels)[v] = first[0] | first[1] << 16 | (vu32)(too_far | (vi32)signs >> 31);
    }
}

// Gives the offsets in a bank, and returns the lanes that no window has. `levels` and `slices` are
// the plane's.
ALWAYS_INLINE uint64_t find_windows(const lanes *texels, int level, const lanes *levels,
                                    const lanes *slices, uint32_t first_slice, texel_size size,
                                    wanted_windows *restrict wanted, lanes *restrict offsets) {
    const uint32_t pitch = pitch_of_window(size) * 4;
    uint64_t unreached = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 texel = VU32(texels)[v], place = (vu32)((vu16)texel >> STEP_BITS);
        vu32 own_level = (vu32)integer_argument(levels, v) + (uint32_t)level;
        vu32 slice = slices ? VU32(slices)[v] - first_slice : (vu32){0};
        unreached |= (uint64_t)sign_bits((vi32)texel | (slice >> SLICE_BITS != 0))
                     << (v * VECTOR_LANES);
        vu32 in_ring = (vu32)dot_halves(place, (vu32){0} + (1 | RING_SIDE << 16)) + slice;
        vu32 slot = (in_ring % RING_SLOTS + own_level % 2 * RING_SLOTS) * 4;
        VU32(&wanted->keys)[v] = place | slice << PLACE_BITS | own_level << LEVEL_SHIFT;
        VU32(&wanted->slots)[v] = slot;
        vi32 within =
            dot_halves(texel & IN_BOTH_HALVES(STEP - 1), (vu32){0} + (4 * size | pitch << 16));
        VU32(offsets)[v] = slot * (WINDOW_SIDE * pitch / 4) + (vu32)within;
    }
    return unreached;
}

ALWAYS_INLINE uint64_t lanes_with_key(const wanted_windows *wanted, uint32_t key) {
    uint64_t having = 0;
    UNROLLED
    for (int v = 0; v < BATCH_VECTORS; v++)
        having |= batch_bits(VU32(&wanted->keys)[v] == key, v);
    return having;
}

ALWAYS_INLINE uint64_t lanes_with_no_window(const window_bank *bank, const wanted_windows *wanted,
                                            uint64_t active) {
    const uint32_t *slots = in_memory(&wanted->slots);
    uint64_t held = 0;
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 keys = gather_whole_words((const uint8_t *)bank->keys, slots + v * VECTOR_LANES);
        held |= batch_bits(keys == VU32(&wanted->keys)[v], v);
    }
    return active & ~held;
}

// Returns the lanes that are then served: not those of a window whose slot the batch already uses,
// and none if it needs so many new ones that its texels are quicker to decode one by one.
static uint64_t fill_missing(const sampling *job, window_bank *bank, const wanted_windows *wanted,
                             uint64_t active, uint64_t missing, uint32_t first_slice,
                             bool with_alpha) {
    const shale_format_info *format = job->view->format;
    const int lanes_for_each = !format->compressed ? 16 : reads_single_texels(format) ? 6 : 4;
    int affordable = 1 + __builtin_popcountll(active) / lanes_for_each;
    uint64_t leaders = 0;
    for (; missing;
         missing &= ~lanes_with_key(wanted, wanted->keys.u32[__builtin_ctzll(missing)])) {
        if (!affordable--)
            return 0;
        leaders |= missing & -missing;
    }
    const uint32_t words = WINDOW_SIDE * pitch_of_window(size_in_window(format));
    for (; leaders; leaders &= leaders - 1) {
        int lane = __builtin_ctzll(leaders);
        uint32_t slot = wanted->slots.u32[lane] / sizeof(uint32_t);
        if (lanes_with_key(wanted, bank->keys[slot]) & active) {
            active = without_vectors_of(active, lanes_with_key(wanted, wanted->keys.u32[lane]));
            continue;
        }
        bank->keys[slot] = wanted->keys.u32[lane];
        fill_window(job, bank->keys[slot], first_slice, with_alpha, &bank->words[slot * words]);
    }
    return active;
}

// Whether the first quad is so large that few texels of its windows would be used.
ALWAYS_INLINE bool is_sparse(const sampling *job, const plane *place) {
    enum { MOST_TEXELS_ACROSS = 6 };
    const int first = __builtin_ctzll(place->active), last = first | 3;
    if (place->levels || !(place->active >> last & 1))
        return false;
    float across = 0;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const float *at = job->axes[axis].coordinate->f32;
        int32_t scale =
            job->sampler->unnormalized ? 1 : job->view->levels.extent[axis][place->level];
        across += __builtin_fabsf(at[last] - at[first]) * (float)scale;
    }
    return across > MOST_TEXELS_ACROSS;
}

const image_view *footprints_in_windows(const sampling *job, const plane *place, bool with_alpha,
                                        footprints *found) {
    if (job->shape == IMAGE_1D || (reads_single_texels(job->view->format) && is_sparse(job, place)))
        return NULL;
    const texel_size size = size_in_window(job->view->format);
    with_alpha &= size == LINEAR_FLOATS;
    int32_t slice = place->slices ? MAX(place->slices->i32[__builtin_ctzll(place->active)], 0) : 0;
    const uint32_t first_slice = (uint32_t)slice & ~largest_code(SLICE_BITS);
    window_bank *bank = find_bank(job, first_slice, with_alpha);
    wanted_windows wanted;
    lanes texels, *offsets = &found->corners[0].offsets;
    WITH_KNOWN_AXES(job->axes, find_texels, job, place, found->positions, &texels);
    uint64_t unreached =
        place->levels || place->slices
            ? find_windows(&texels, place->level, place->levels, place->slices, first_slice, size,
                           &wanted, offsets)
            : find_windows(&texels, place->level, NULL, NULL, 0, size, &wanted, offsets);
    uint64_t active = without_vectors_of(place->active, unreached);
    uint64_t missing = lanes_with_no_window(bank, &wanted, active);
    if (missing)
        active = fill_missing(job, bank, &wanted, active, missing, first_slice, with_alpha);
    if (!active)
        return NULL;
    footprints_start(found, active, FORM_SQUARE, (const uint8_t *)bank->words,
                     pitch_of_window(size) * sizeof *bank->words, size * sizeof *bank->words);
    return size == LINEAR_FLOATS ? &bank->decoded : job->view;
}

// ---- Strips

bool filter_srgb_strip(const sampling *job, const plane *place,
                       lanes *const channels[TEXEL_CHANNELS]) {
    enum { MOST_COLUMNS = BATCH_LANES + 2, TEXEL_BYTES = LINEAR_FLOATS * sizeof(float) };
    const int first = __builtin_ctzll(place->active), last = 63 - __builtin_clzll(place->active);
    const uint32_t *down = job->axes[1].coordinate->u32;
    footprints found;
    if (down[first] != down[last] || last - first < 4 || place->levels || place->slices ||
        job->shape != IMAGE_2D || job->reference || job->sampler->reduction ||
        !footprints_locate(job, place, &found))
        return false;
    // Along a row, the offsets themselves tell the columns.
    lanes *offsets = &found.corners[0].offsets;
    const uint32_t left = MIN(offsets->u32[first], offsets->u32[last]);
    const uint32_t width = MAX(offsets->u32[first], offsets->u32[last]) - left,
                   columns = width / 4 + 2;
    uint64_t astray = 0;
    FOR_ACTIVE_VECTORS (v, place->active) {
        vu32 along = VU32(offsets)[v] - left;
        astray |= batch_bits((along > width) | (along % 4 != 0), v);
        VU32(offsets)[v] = vu32_min(along, (vu32){0} + width) / 4 * TEXEL_BYTES;
    }
    if (columns > MOST_COLUMNS || width % 4 || astray & place->active)
        return false;
    uint32_t strip[2][MOST_COLUMNS * LINEAR_FLOATS];
    for (int row = 0; row < 2; row++)
        decode_srgb(found.rows[row] + left, columns, channels[ALPHA_CHANNEL], strip[row]);
    footprints_start(&found, place->active, FORM_SQUARE, (const uint8_t *)strip, sizeof *strip,
                     TEXEL_BYTES);
    filter_linear_floats(job, &found, channels);
    return true;
}
