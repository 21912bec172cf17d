// Single texels of the commonest formats, read from a view's first plane with no stage between
// the coordinates and the results. Filters that take many such taps are mostly this work.
#include "image/direct.h"
#include "image/kernels/position.h"

// The vectors from the first active lane's to the last one's.
typedef struct vector_range {
    int first, end;
} vector_range;

typedef struct direct_read {
    const uint8_t *memory;
    vector_range vectors;
    lanes offsets;
    lanes inside; // only if `has_outside`
    bool has_outside;
} direct_read;

#define FOR_VECTORS_IN(vector, range) \
    for (int vector = (range).first; vector < (range).end; vector++)

// Texels of under a word are loaded as whole words. Returns false if that would leave the image.
ALWAYS_INLINE bool are_words_inside(const image_view *view, vu32 furthest) {
    return view->format->bytes >= sizeof(uint32_t) ||
           !mask_bits(furthest + (uint32_t)sizeof(uint32_t) > (uint32_t)view->bytes);
}

ALWAYS_INLINE vu32 offset_of_texel(const level_shape *level, uint32_t bytes, vi32 x, vi32 y) {
    return level->offset + (vu32)y * level->row_pitch + ((vu32)x << __builtin_ctz(bytes));
}

ALWAYS_INLINE bool place_fetched(const image_view *view, const lanes *x, const lanes *y,
                                 direct_read *restrict read) {
    const level_shape level = shape_of_level(view, 0);
    const uint32_t bytes = view->format->bytes;
    vu32 furthest = {0};
    vi32 all_inside = vi32_splat(-1);
    FOR_VECTORS_IN (v, read->vectors) {
        const vi32 column = VI32(x)[v], row = VI32(y)[v];
        const vi32 inside =
            ~(is_outside(column, level.extent[0]) | is_outside(row, level.extent[1]));
        const vu32 offsets = offset_of_texel(&level, bytes, column, row) & (vu32)inside;
        VU32(&read->offsets)[v] = offsets;
        VI32(&read->inside)[v] = inside;
        furthest = vu32_max(furthest, offsets);
        all_inside &= inside;
    }
    read->has_outside = mask_bits(~all_inside);
    return are_words_inside(view, furthest);
}

// Places each nearest texel or, if it `gathers`, the top left one of each footprint. It then
// returns false if any footprint is at an edge.
ALWAYS_INLINE bool place_sampled(shale_address_mode mode, bool gathers, const image_view *view,
                                 const lanes *x, const lanes *y, direct_read *restrict read) {
    const level_shape level = shape_of_level(view, 0);
    const uint32_t bytes = view->format->bytes;
    const sampling_axis axes[2] = {{x, NULL, mode}, {y, NULL, mode}};
    vu32 furthest = {0}, signs = {0};
    FOR_VECTORS_IN (v, read->vectors) {
        vi32 at[2];
        UNROLLED
        for (int i = 0; i < 2; i++) {
            const vi32 extent = level.extent[i];
            if (gathers) {
                const vu32 end = (vu32)extent << WEIGHT_BITS,
                           position = position_if_inside(&axes[i], v, false, end);
                signs |= negative_if_outside(position, end);
                at[i] = (vi32)(position / WEIGHT_ONE);
            } else {
                at[i] = plain_nearest_index(
                    mode, reduced_coordinate(&axes[i], v) * vf32_from_i32(extent), extent);
            }
        }
        const vu32 offsets = VU32(&read->offsets)[v] = offset_of_texel(&level, bytes, at[0], at[1]);
        furthest = vu32_max(furthest, offsets);
    }
    return !sign_bits((vi32)signs) &&
           are_words_inside(view, gathers ? furthest + level.row_pitch + bytes : furthest);
}

// `wanted` is in the order of the texel's fields, which are all like `field`.
ALWAYS_INLINE void read_fields(const direct_read *read, uint32_t bytes, shale_channel field,
                               lanes *const wanted[TEXEL_CHANNELS]) {
    lanes *const to[TEXEL_CHANNELS] = {wanted[0], wanted[1], wanted[2], wanted[3]};
    const uint8_t *memory = read->memory;
    const uint32_t *offsets = in_memory(&read->offsets);
    const vector_range vectors = read->vectors;
    const bool has_outside = read->has_outside,
               are_halves = channel_is_float(field) && field.bits == 16;
    FOR_VECTORS_IN (v, vectors) {
        vu32 words[TEXEL_WORDS];
        words_gather(memory, offsets + v * VECTOR_LANES, bytes, words);
        UNROLLED
        for (uint32_t w = 0; w < bytes / 4; w++)
            if (UNLIKELY(has_outside))
                words[w] &= VU32(&read->inside)[v];
        vf32 pair[2];
        UNROLLED
        for (uint32_t i = 0; i < 8 * bytes / field.bits; i++) {
            field.offset = i * field.bits;
            if (are_halves && i % 2 == 0) {
                vf32_from_half_pairs(words[i / 2], pair);
                make_pair_canonical(&pair[0], &pair[1]);
            }
            vf32 *values = VF32(to[i]);
            if (values)
                values[v] =
                    are_halves ? pair[i % 2] : channel_decode(field, words[field.offset / 32]);
        }
    }
}

typedef void field_reader(const direct_read *read, lanes *const wanted[TEXEL_CHANNELS]);

// The bytes that are loaded, and the type and bits of each field. Words need no decoding.
#define DIRECT_FORMS(FORM) \
    FORM(4, UNORM, 8)      \
    FORM(4, UINT, 8)       \
    FORM(4, UNORM, 16)     \
    FORM(4, UINT, 16) FORM(4, FLOAT, 16) FORM(8, FLOAT, 16) FORM(4, UINT, 32) FORM(16, UINT, 32)

#define DEFINE_READER(bytes, type, bits)                                           \
    static void read_##bytes##_##type##bits(const direct_read *read,               \
                                            lanes *const wanted[TEXEL_CHANNELS]) { \
        read_fields(read, bytes, (shale_channel)FIELD(type, 0, bits), wanted);     \
    }
DIRECT_FORMS(DEFINE_READER)

// NULL if the format has none.
ALWAYS_INLINE field_reader *reader_of(const shale_format_info *format) {
    const shale_channel first = format->channels[0];
    const uint32_t type = first.bits == 32 ? SHALE_CHANNEL_UINT : first.type,
                   loaded = MAX(format->bytes, sizeof(uint32_t));
    if (format->compressed || format->bytes == 3)
        return NULL;
#define CHOOSE_READER(bytes, known_type, known_bits)                                           \
    if (loaded == (bytes) && type == SHALE_CHANNEL_##known_type && first.bits == (known_bits)) \
        return read_##bytes##_##known_type##known_bits;
    DIRECT_FORMS(CHOOSE_READER)
    return NULL;
}

// Returns false if some wanted channel is not in the texel.
ALWAYS_INLINE bool order_as_fields(const shale_format_info *format,
                                   lanes *const channels[TEXEL_CHANNELS],
                                   lanes *wanted[TEXEL_CHANNELS]) {
    const uint32_t bits = format->channels[0].bits;
    memset(wanted, 0, TEXEL_CHANNELS * sizeof *wanted);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        if (!channels[c])
            continue;
        if (format->channels[c].bits != bits)
            return false;
        wanted[format->channels[c].offset >> __builtin_ctz(bits)] = channels[c];
    }
    return true;
}

// Returns NULL if the view, or the sampler that there may be, needs more than this file does.
ALWAYS_INLINE field_reader *begin_read(const image_view *view, const image_sampler *sampler,
                                       uint64_t active, direct_read *read) {
    if (!active || view->min_lod || view->ycbcr || !view->levels.extent[0][0])
        return NULL;
    if (sampler && (sampler->unnormalized || !view->levels.row_pitch[0] ||
                    sampler->address[0] != sampler->address[1] ||
                    (sampler->address[0] != SHALE_ADDRESS_CLAMP &&
                     sampler->address[0] != SHALE_ADDRESS_REPEAT)))
        return NULL;
    read->memory = view->memory;
    read->vectors = (vector_range){__builtin_ctzll(active) / VECTOR_LANES,
                                   BATCH_VECTORS - __builtin_clzll(active) / VECTOR_LANES};
    read->has_outside = false;
    return reader_of(view->format);
}

#define PLACE_FOR(sampler, ...)                            \
    ((sampler)->address[0] == SHALE_ADDRESS_CLAMP          \
         ? place_sampled(SHALE_ADDRESS_CLAMP, __VA_ARGS__) \
         : place_sampled(SHALE_ADDRESS_REPEAT, __VA_ARGS__))

ALWAYS_INLINE bool is_always_nearest(const image_view *view, const image_sampler *sampler) {
    return sampler->min_filter == SHALE_FILTER_NEAREST && sampler->max_anisotropy <= 1 &&
           (view->level_count == 1 || sampler->mip == SHALE_MIP_NONE);
}

bool KERNEL_NAME(image_read_directly)(const image_view *view, const image_sampler *sampler,
                                      const lanes *x, const lanes *y, uint64_t active,
                                      lanes *const *results) {
    direct_read read;
    field_reader *reader = begin_read(view, sampler, active, &read);
    if (!reader || (sampler && !is_always_nearest(view, sampler)))
        return false;
    lanes *channels[TEXEL_CHANNELS], *wanted[TEXEL_CHANNELS];
    route_channels(view, results, channels);
    if (!order_as_fields(view->format, channels, wanted) ||
        !(sampler ? PLACE_FOR(sampler, false, view, x, y, &read)
                  : place_fetched(view, x, y, &read)))
        return false;
    prefetch_below_block(view, active, read.offsets.u32);
    reader(&read, wanted);
    finish_results(view, channels, results);
    return true;
}

bool KERNEL_NAME(image_gather_directly)(const image_view *view, const image_sampler *sampler,
                                        const lanes *x, const lanes *y, uint64_t active,
                                        lanes *const *results) {
    direct_read read;
    field_reader *reader = begin_read(view, sampler, active, &read);
    if (!reader || !PLACE_FOR(sampler, true, view, x, y, &read))
        return false;
    for (int i = 0; i < CORNERS; i++) {
        lanes *const own[] = {results[i], results[CORNERS + i], results[2 * CORNERS + i],
                              results[3 * CORNERS + i]};
        lanes *channels[TEXEL_CHANNELS], *wanted[TEXEL_CHANNELS];
        route_channels(view, own, channels);
        if (!order_as_fields(view->format, channels, wanted))
            return false;
        const int corner = corner_of_result(i);
        read.memory = view->memory + corner % 2 * view->format->bytes +
                      corner / 2 * view->levels.row_pitch[0];
        if (own[0] || own[1] || own[2] || own[3])
            reader(&read, wanted);
        finish_results(view, channels, own);
    }
    return true;
}
