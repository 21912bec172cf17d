// Lets the filters for plain texels read compressed and sRGB images, from windows of decoded texels
// that a thread keeps between batches (see block_memo.h).
//
// Along an axis, window n has texels 8n - 1 to 8n + 7, with the address mode already applied. So a
// footprint that crosses the edge of a level is a plain square too.
//
// A batch for which windows would not pay may get a patch instead (see patch.c).
#include "image/kernels/decoded.h"
#include "image/kernels/position.h"

enum { STEP_BITS = 3, STEP = 1 << STEP_BITS };
_Static_assert(WINDOW_SIDE == STEP + 1, "windows overlap by a texel");

// A key has a window's column in its low half and its row in its high half. Above those are the low
// bits of its slice, and its level.
enum { PLACE_BITS = 11, SLICE_BITS = 5, LEVEL_SHIFT = 16 + PLACE_BITS, NO_KEY = -1 };

// A bank has two rings, one for even levels and one for odd. A small one holds any square of 8 x 8
// windows, or any row of 64. A large one also holds the long, slanted strips under anisotropic
// taps. Slices start SLICE_STEP slots apart, which keeps the same place in the next few out of the
// way.
enum { RING_SIDE = 8, RING_SLOTS = RING_SIDE * RING_SIDE, SLICE_STEP = 67 };
static const window_ring small_ring = {RING_SLOTS, RING_SIDE}, large_ring = {256, 19};

#define IN_BOTH_HALVES(value) ((value)*0x00010001u)

// Windows hold neither the border nor the next face of a cube.
ALWAYS_INLINE bool reaches_past_edges(const sampling *job) {
    return !job->faces && !has_mode(job, SHALE_ADDRESS_BORDER);
}

// In words.
ALWAYS_INLINE uint32_t pitch_of_window(texel_size size) {
    return size == LINEAR_FLOATS ? WINDOW_SIDE * size : (WINDOW_SIDE + COPIED_TOGETHER - 1) * size;
}

// ---- Filling a window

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

ALWAYS_INLINE void fill_from_small_blocks(filling fill, const int32_t first[2], texel_size size) {
    UNROLLED
    for (uint32_t i = 0; i < SMALL_RUNS * SMALL_RUNS; i++)
        copy_from_block(&fill, run_of_small_block(first[0], i % SMALL_RUNS),
                        run_of_small_block(first[1], i / SMALL_RUNS), BLOCK_EXTENT, BLOCK_TEXELS,
                        size, pitch_of_window(size));
}

// For a window that is inside its level. Returns false if there is no code for the format.
static bool fill_quickly(filling fill, const int32_t first[2]) {
    const shale_format_info *format = fill.format;
    const texel_size size = decoded_size(format);
    const run x = {0, WINDOW_SIDE, 0, (uint32_t)first[0]},
              y = {0, WINDOW_SIDE, 0, (uint32_t)first[1]};
    if (!format->compressed)
        copy_from_image(&fill, x, y, pitch_of_window(LINEAR_FLOATS));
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
    const view_levels *levels = &job->view->levels;
    const shale_format_info *format = job->view->format;
    const texel_size size = decoded_size(format);
    const uint32_t level = key >> LEVEL_SHIFT,
                   slice = first_slice + (key >> PLACE_BITS & largest_code(SLICE_BITS));
    const filling fill = start_filling(job, level, slice, with_alpha, window);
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
                copy_from_block(&fill, *x, *y, format->block_size[0], block_texels(format), size,
                                pitch_of_window(size));
            else
                copy_from_image(&fill, *x, *y, pitch_of_window(size));
        }
    }
}

// ---- Finding windows

ALWAYS_INLINE uint32_t words_of_bank(window_ring ring, texel_size size) {
    return 2 * ring.slots * (1 + WINDOW_SIDE * pitch_of_window(size));
}

// Large rings crowd the processor's cache, so only the first few views get them, and only where
// windows cost much to fill or many are in use at once. Returns false if there is no room.
static bool start_bank(const sampling *job, block_memo *memo, window_bank *bank) {
    const image_view *view = job->view;
    const texel_size size = decoded_size(view->format);
    const bool wants_large =
        view->format->compressed || job->sampler->max_anisotropy > 1 || view->layers > 1;
    const bool has_room =
        memo->words_taken + words_of_bank(large_ring, size) <= WINDOW_POOL_WORDS / 3;
    bank->ring = wants_large && has_room ? large_ring : small_ring;
    const uint32_t words = words_of_bank(bank->ring, size), slots = 2 * bank->ring.slots;
    if (memo->words_taken + words > WINDOW_POOL_WORDS)
        return false;
    bank->keys = &memo->pool[memo->words_taken];
    bank->words = bank->keys + slots;
    memo->words_taken += words;
    memset(bank->keys, NO_KEY, slots * sizeof *bank->keys);
    bank->read_as = view_when_decoded(view, &bank->decoded);
    return true;
}

// Returns NULL if other views have them all. Taking turns would lose each window before its reuse.
static window_bank *find_bank(const sampling *job, uint32_t first_slice, bool with_alpha) {
    block_memo *memo = job->blocks->memo;
    uint32_t modes = reaches_past_edges(job) ? job->axes[0].mode << 8 | job->axes[1].mode : 0xFFFF;
    const uintptr_t start = (uintptr_t)job->view->memory;
    const window_owner wanted = {job->view, (uint64_t)first_slice << 32 | with_alpha << 16 | modes,
                                 start, start + job->view->bytes};
    for (uint32_t i = 0; i < memo->banks_taken; i++)
        if (memo->owners[i].view == wanted.view && memo->owners[i].details == wanted.details)
            return &memo->banks[i];
    const uint32_t next = memo->banks_taken;
    if (next == WINDOW_BANKS || !start_bank(job, memo, &memo->banks[next]))
        return NULL;
    memo->owners[memo->banks_taken++] = wanted;
    return &memo->banks[next];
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

// Of one vector.
ALWAYS_INLINE void find_texel(const sampling_axis axes[2], bool unnormalized, bool reaches,
                              const level_shape *level, int vector, lanes *restrict positions,
                              lanes *restrict texels) {
    vu32 first[2], signs = {0};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        vu32 end = (vu32)level->extent[axis] << WEIGHT_BITS;
        vu32 at = VU32(&positions[axis])[vector] =
            position_if_inside(&axes[axis], vector, unnormalized, end);
        first[axis] = position_among_windows(axes[axis].mode, reaches, at, end, &signs);
    }
    vi32 too_far = (vi32)(first[0] | first[1]) >= STEP << PLACE_BITS;
    VU32(texels)[vector] = first[0] | first[1] << 16 | (vu32)(too_far | (vi32)signs >> 31);
}

// Gives the positions, and the column and row of each first texel as the halves of a word. That is
// negative where no window has the footprint.
ALWAYS_INLINE void find_texels(const sampling *job, const plane *place, lanes *restrict positions,
                               lanes *restrict texels, const sampling_axis axes[2]) {
    const bool unnormalized = job->sampler->unnormalized,
               reaches = are_plain(axes, SHALE_ADDRESS_REPEAT) || reaches_past_edges(job);
    if (!place->levels) {
        const level_shape level = shape_of_level(job->view, place->level);
        for (int v = 0; v < BATCH_VECTORS; v++)
            find_texel(axes, unnormalized, reaches, &level, v, positions, texels);
        return;
    }
    FOR_ACTIVE_VECTORS (v, place->active) {
        const level_shape level = shape_of_plane(job, place, v);
        find_texel(axes, unnormalized, reaches, &level, v, positions, texels);
    }
}

ALWAYS_INLINE vu32 weigh_halves(vu32 pairs, uint32_t low, uint32_t high) {
    return (vu32)dot_halves(pairs, (vu32){0} + (low | high << 16));
}

// Gives the offsets in a bank, and returns the lanes that no window has. `levels` and `slices` are
// the plane's.
ALWAYS_INLINE uint64_t find_windows(window_ring ring, const lanes *texels, int level,
                                    const lanes *levels, const lanes *slices, uint32_t first_slice,
                                    texel_size size, wanted_windows *restrict wanted,
                                    lanes *restrict offsets) {
    const uint32_t pitch = pitch_of_window(size) * 4;
    uint64_t unreached = 0;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 texel = VU32(texels)[v], place = (vu32)((vu16)texel >> STEP_BITS);
        vu32 own_level = (vu32)integer_argument(levels, v) + (uint32_t)level;
        vu32 slice = slices ? VU32(slices)[v] - first_slice : (vu32){0};
        unreached |= (uint64_t)sign_bits((vi32)texel | (slice >> SLICE_BITS != 0))
                     << (v * VECTOR_LANES);
        vu32 in_ring = weigh_halves(place, 1, ring.pitch) + slice * SLICE_STEP;
        vu32 slot = (in_ring & (ring.slots - 1)) | (-(own_level % 2) & ring.slots);
        VU32(&wanted->keys)[v] = place | slice << PLACE_BITS | own_level << LEVEL_SHIFT;
        VU32(&wanted->slots)[v] = slot * 4;
        VU32(offsets)
        [v] = weigh_halves(slot, WINDOW_SIDE * pitch, 0) +
              weigh_halves(texel & IN_BOTH_HALVES(STEP - 1), 4 * size, pitch);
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

// How far apart two lanes are along an axis, in texels of the first one's level.
ALWAYS_INLINE float texels_apart(const sampling *job, const plane *place, int axis, int first,
                                 int last) {
    const float *at = job->axes[axis].coordinate->f32;
    const int level = place->level + (place->levels ? place->levels->i32[first] : 0);
    const int32_t scale = job->sampler->unnormalized ? 1 : job->view->levels.extent[axis][level];
    return __builtin_fabsf(at[last] - at[first]) * (float)scale;
}

// Whether the batch has small triangles from all over the image, which use little of any window.
ALWAYS_INLINE bool is_scattered(const sampling *job, const plane *place) {
    const int first = __builtin_ctzll(place->active),
              last = BATCH_LANES - 1 - __builtin_clzll(place->active);
    const float down = texels_apart(job, place, 1, first, last);
    return down > STEP &&
           down + texels_apart(job, place, 0, first, last) > (float)(RING_SIDE * STEP * job->taps);
}

// How many new windows are quicker to fill than the lanes' texels are to decode in other ways.
ALWAYS_INLINE int affordable_windows(const sampling *job, const plane *place, uint64_t active) {
    const shale_format_info *format = job->view->format;
    const int lanes_for_each = is_scattered(job, place)      ? BATCH_LANES
                               : !format->compressed         ? 16
                               : reads_single_texels(format) ? 6
                                                             : 4;
    const int count = __builtin_popcountll(active);
    return count > BATCH_LANES / 4 ? 1 + count * job->taps / lanes_for_each : 0;
}

// Returns the lanes that are then served: not those of a window whose slot the batch already uses,
// and none if it needs more new ones than are `affordable`.
static uint64_t fill_missing(const sampling *job, window_bank *bank, const wanted_windows *wanted,
                             uint64_t active, uint64_t missing, int affordable,
                             uint32_t first_slice, bool with_alpha) {
    const shale_format_info *format = job->view->format;
    uint64_t leaders = 0;
    for (; missing;
         missing &= ~lanes_with_key(wanted, wanted->keys.u32[__builtin_ctzll(missing)])) {
        if (!affordable--)
            return 0;
        leaders |= missing & -missing;
    }
    const uint32_t words = WINDOW_SIDE * pitch_of_window(decoded_size(format));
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

static const image_view *find_in_windows(const sampling *job, const plane *place,
                                         const lanes *texels, bool with_alpha, footprints *found) {
    const shale_format_info *format = job->view->format;
    const texel_size size = decoded_size(format);
    int32_t slice = place->slices ? MAX(place->slices->i32[__builtin_ctzll(place->active)], 0) : 0;
    const uint32_t first_slice = (uint32_t)slice & ~largest_code(SLICE_BITS);
    window_bank *bank = find_bank(job, first_slice, with_alpha);
    if (!bank)
        return NULL;
    wanted_windows wanted;
    lanes *offsets = &found->corners[0].offsets;
    uint64_t unreached =
        place->levels || place->slices
            ? find_windows(bank->ring, texels, place->level, place->levels, place->slices,
                           first_slice, size, &wanted, offsets)
            : find_windows(bank->ring, texels, place->level, NULL, NULL, 0, size, &wanted, offsets);
    uint64_t active = without_vectors_of(place->active, unreached);
    uint64_t missing = lanes_with_no_window(bank, &wanted, active);
    if (missing)
        active = fill_missing(job, bank, &wanted, active, missing,
                              affordable_windows(job, place, active), first_slice, with_alpha);
    if (!active)
        return NULL;
    footprints_start(found, active, FORM_SQUARE, (const uint8_t *)bank->words,
                     pitch_of_window(size) * sizeof *bank->words, size * sizeof *bank->words);
    return bank->read_as;
}

// ---- Choosing

// Whether the lanes run along a line, as those of a blit or of a wide workgroup do. In a batch that
// is a square, the middle one of these lanes is not halfway between the others.
ALWAYS_INLINE bool is_line(const sampling *job, uint64_t active) {
    enum { MIDDLE = 12, END = 2 * MIDDLE };
    if (~active & low_bits(END + 1))
        return false;
    float length = 0, bend = 0;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const float *at = job->axes[axis].coordinate->f32;
        length += __builtin_fabsf(at[END] - at[0]);
        bend += __builtin_fabsf(at[END] + at[0] - 2 * at[MIDDLE]);
    }
    return 16 * bend < length;
}

// A line uses little of each window, so the lines that follow must still find them there.
ALWAYS_INLINE bool ring_holds_rows(const sampling *job, const plane *place) {
    const uint32_t *down = job->axes[1].coordinate->u32;
    return down[0] == down[1] && job->view->levels.extent[0][place->level] <= RING_SLOTS * STEP;
}

// Whether the first quad is so large that few texels of its windows would be used.
ALWAYS_INLINE bool is_sparse(const sampling *job, const plane *place) {
    enum { MOST_TEXELS_ACROSS = 6 };
    const int first = __builtin_ctzll(place->active), last = first | 3;
    return !place->levels && place->active >> last & 1 &&
           texels_apart(job, place, 0, first, last) + texels_apart(job, place, 1, first, last) >
               (float)(MOST_TEXELS_ACROSS * job->taps);
}

// Whether neighbouring lanes read so many levels that their windows would take each other's slots.
ALWAYS_INLINE bool skips_levels(const plane *place) {
    if (!place->levels)
        return false;
    const int first = __builtin_ctzll(place->active), v = first / VECTOR_LANES;
    const vi32 above_finer = VI32(place->levels)[v] - place->levels->i32[first] + 1;
    return mask_bits(is_outside(above_finer, vi32_splat(3))) & vector_bits(place->active, v);
}

// The windows of many views crowd each other out of the processor's cache. A patch stays there, and
// under an upright batch it has few texels to spare.
ALWAYS_INLINE bool is_upright_in_crowd(const sampling *job, const plane *place) {
    enum { CROWD = 8 };
    const uint32_t *x = job->axes[0].coordinate->u32, *y = job->axes[1].coordinate->u32;
    return job->blocks->memo->banks_taken >= CROWD && place->active == UINT64_MAX &&
           !place->levels && x[0] == x[BOTTOM_LEFT_LANE] &&
           y[BOTTOM_LEFT_LANE] == y[BOTTOM_RIGHT_LANE];
}

typedef enum decoding { BY_TEXELS, BY_PATCH, BY_WINDOWS } decoding;

// The way to try first. Each falls back on the one before it.
ALWAYS_INLINE decoding choose_decoding(const sampling *job, const plane *place) {
    const shale_format_info *format = job->view->format;
    if (job->shape == IMAGE_1D || (reads_single_texels(format) && is_sparse(job, place)))
        return BY_TEXELS;
    if (!job->blocks->memo)
        return reads_single_texels(format) ? BY_TEXELS : BY_PATCH;
    if (is_upright_in_crowd(job, place))
        return BY_PATCH;
    if (!place->levels && is_line(job, place->active))
        return format->compressed && ring_holds_rows(job, place) ? BY_WINDOWS : BY_PATCH;
    return !format->compressed && (is_scattered(job, place) || skips_levels(place)) ? BY_TEXELS
                                                                                    : BY_WINDOWS;
}

const image_view *footprints_decoded(const sampling *job, const plane *place, bool with_alpha,
                                     texel_patch *patch, footprints *found) {
    const decoding way = choose_decoding(job, place);
    if (way == BY_TEXELS)
        return NULL;
    with_alpha &= decoded_size(job->view->format) == LINEAR_FLOATS;
    lanes texels;
    WITH_KNOWN_AXES(job->axes, find_texels, job, place, found->positions, &texels);
    const image_view *decoded =
        way == BY_WINDOWS ? find_in_windows(job, place, &texels, with_alpha, found) : NULL;
    return decoded ? decoded : footprints_in_patch(job, place, &texels, with_alpha, patch, found);
}
