// Filtering, comparing and gathering the texels of one plane.
//
// The general path loads whole footprints and then filters a channel at a time. For the commonest
// formats, footprints inside the plane go from memory to result in registers instead, through the
// same arithmetic with the format a constant.
#include "interp/image/kernels/channel.h"
#include "interp/image/kernels/sampling.h"

typedef uint16_t vu16 __attribute__((vector_size(4 * VECTOR_LANES)));

// ---- Arithmetic

// Replaces each texel with 1 if the comparison passes, else with 0.
ALWAYS_INLINE void compare(const sampling *job, shale_channel channel, int vector, int count,
                           vf32 *texels) {
    vf32 reference = VF32(job->reference)[vector];
    if (channel.type == SHALE_CHANNEL_UNORM)
        reference = vf32_saturate(reference);
#define COMPARISON(name, passes)                                \
    case SHALE_COMPARE_##name:                                  \
        UNROLLED                                                \
        for (int i = 0; i < count; i++)                         \
            texels[i] = (vf32)((passes) & (vi32)vf32_splat(1)); \
        break
    switch (job->sampler->compare) {
        COMPARISON(LESS, reference < texels[i]);
        COMPARISON(EQUAL, reference == texels[i]);
        COMPARISON(LESS_EQUAL, reference <= texels[i]);
        COMPARISON(GREATER, reference > texels[i]);
        COMPARISON(NOT_EQUAL, reference != texels[i]);
        COMPARISON(GREATER_EQUAL, reference >= texels[i]);
        COMPARISON(ALWAYS, vi32_splat(-1));
    default: COMPARISON(NEVER, vi32_splat(0));
    }
#undef COMPARISON
}

ALWAYS_INLINE vf32 bilinear(const vf32 texels[CORNERS], vf32 right, vf32 down) {
    return blend(blend(texels[0], texels[1], right), blend(texels[2], texels[3], right), down);
}

// The sum of the products of each lane's two signed halves.
ALWAYS_INLINE vi32 dot_halves(vu32 a, vu32 b) {
#if defined(__x86_64__)
    return (vi32)X86(madd_epi16)((x86_int)a, (x86_int)b);
#else
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

// The low half of each lane of `low`, and the high half of `high`.
ALWAYS_INLINE vu32 join_halves(vu32 low, vu32 high) {
#if defined(__AVX512F__)
    return (vu32)_mm512_mask_blend_epi16(0xAAAAAAAA, (x86_int)low, (x86_int)high);
#elif defined(__AVX2__)
    return (vu32)_mm256_blend_epi16((x86_int)low, (x86_int)high, 0xAA);
#else
    return (low & 0xFFFF) | (high & 0xFFFF0000);
#endif
}

// Filters each byte of a texel exactly. A lane holds a left and a right texel's byte as two halves.
// The rows blend in those 16 bits, less 2^15 because the multiply that blends the columns is
// signed.
ALWAYS_INLINE void bilinear_unorm8(const vu32 texels[CORNERS], const lanes weights[2], int vector,
                                   lanes *const bytes[4]) {
    vu32 right = VU32(&weights[0])[vector], down = VU32(&weights[1])[vector];
    vu32 column_weights = (WEIGHT_ONE - right) | right << 16;
    vu16 bottom_weight = (vu16)(down | down << 16), top_weight = WEIGHT_ONE - bottom_weight;
    vu16 top[2] = {(vu16)join_halves(texels[0], texels[1] << 16),
                   (vu16)join_halves(texels[0] >> 16, texels[1])};
    vu16 bottom[2] = {(vu16)join_halves(texels[2], texels[3] << 16),
                      (vu16)join_halves(texels[2] >> 16, texels[3])};
    UNROLLED
    for (int i = 0; i < 4; i++) {
        if (!bytes[i])
            continue;
        vu16 upper = i % 2 ? top[i / 2] >> 8 : top[i / 2] & 0xFF;
        vu16 lower = i % 2 ? bottom[i / 2] >> 8 : bottom[i / 2] & 0xFF;
        vu16 columns = (upper * top_weight + lower * bottom_weight) ^ 0x8000;
        vi32 sum = dot_halves((vu32)columns, column_weights) + 0x8000 * WEIGHT_ONE;
        VF32(bytes[i])[vector] = vf32_normalized(sum, 255.0f * WEIGHT_ONE * WEIGHT_ONE);
    }
}

ALWAYS_INLINE bool filters_in_integers(const sampling *job) {
    return format_is_unorm8(job->view->format) && job->shape != IMAGE_3D && !job->reference;
}

ALWAYS_INLINE void route_bytes(const shale_format_info *format,
                               lanes *const channels[TEXEL_CHANNELS], lanes *bytes[4]) {
    memset(bytes, 0, 4 * sizeof *bytes);
    UNROLLED
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        if (channels[c])
            bytes[format->channels[c].offset / 8] = channels[c];
}

// ---- Footprints inside the plane

// Two texels that are side by side, with one load for each lane if they fit in one.
ALWAYS_INLINE void load_pair(const uint8_t *base, const uint32_t *offsets, uint32_t bytes,
                             vu32 left[TEXEL_WORDS], vu32 right[TEXEL_WORDS]) {
    if (bytes > 8 || bytes % 3 == 0) {
        words_gather(base, offsets, bytes, left);
        words_gather(base + bytes, offsets, bytes, right);
        return;
    }
    vu32 both[TEXEL_WORDS];
    words_gather(base, offsets, 2 * bytes, both);
    if (bytes < 4) {
        left[0] = both[0] & low_bits(8 * bytes);
        right[0] = both[0] >> 8 * bytes;
    }
    UNROLLED
    for (uint32_t w = 0; w < bytes / 4; w++) {
        left[w] = both[w];
        right[w] = both[bytes / 4 + w];
    }
}

ALWAYS_INLINE void load_inner(const uint8_t *memory, const inner_footprints *found, int vector,
                              uint32_t bytes, vu32 words[CORNERS][TEXEL_WORDS]) {
    const uint32_t *top = &found->rows[0].u32[vector * VECTOR_LANES];
    const uint32_t *bottom = found->row_pitch ? top : &found->rows[1].u32[vector * VECTOR_LANES];
    load_pair(memory, top, bytes, words[0], words[1]);
    load_pair(memory + found->row_pitch, bottom, bytes, words[2], words[3]);
}

ALWAYS_INLINE void filter_inner_unorm8(const sampling *job, const inner_footprints *found,
                                       uint64_t active, uint32_t size,
                                       lanes *const channels[TEXEL_CHANNELS]) {
    const uint8_t *memory = job->view->memory;
    lanes *bytes[4];
    route_bytes(job->view->format, channels, bytes);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        load_inner(memory, found, v, size, words);
        const vu32 texels[CORNERS] = {words[0][0], words[1][0], words[2][0], words[3][0]};
        bilinear_unorm8(texels, found->weights, v, bytes);
    }
}

ALWAYS_INLINE void filter_inner_decoded(const sampling *job, const inner_footprints *found,
                                        uint64_t active, shale_format_info format,
                                        lanes *const channels[TEXEL_CHANNELS]) {
    const uint8_t *memory = job->view->memory;
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        load_inner(memory, found, v, format.bytes, words);
        vf32 right = weight_as_float(VI32(&found->weights[0])[v]),
             down = weight_as_float(VI32(&found->weights[1])[v]);
        UNROLLED
        for (uint32_t c = 0; c < format.channel_count; c++) {
            if (!channels[c])
                continue;
            const shale_channel channel = format.channels[c];
            vf32 texels[CORNERS];
            UNROLLED
            for (int i = 0; i < CORNERS; i++)
                texels[i] = channel_decode_raw(channel, words[i][channel.offset / 32]);
            bool compares = format.has_depth && job->reference;
            if (compares)
                compare(job, channel, v, CORNERS, texels);
            vf32 value = bilinear(texels, right, down);
            VF32(channels[c])
            [v] = channel_is_float(channel) && !compares ? vf32_canonical(value) : value;
        }
    }
}

typedef void inner_filter(const sampling *job, const inner_footprints *found, uint64_t active,
                          lanes *const channels[TEXEL_CHANNELS]);

// A row is the layout and type of a format that has a filter of its own.
#define TUNED_FORMATS(X) \
    X(RGBA8, UNORM)      \
    X(RGBA8, SRGB)       \
    X(RG16, FLOAT)       \
    X(RGBA16, FLOAT) X(RGBA32, FLOAT) X(B10G11R11, UFLOAT) X(D16, UNORM) X(D24, UNORM) X(D32, FLOAT)

#define INNER_FILTER(name, body, known)                                                           \
    static void inner_##name(const sampling *job, const inner_footprints *found, uint64_t active, \
                             lanes *const channels[TEXEL_CHANNELS]) {                             \
        body(job, found, active, known, channels);                                                \
    }
#define DECODED_FILTER(layout, type)                    \
    INNER_FILTER(layout##_##type, filter_inner_decoded, \
                 ((shale_format_info){0, NULL, NULL, LAYOUT_##layout(type)}))
INNER_FILTER(one_byte, filter_inner_unorm8, 1)
INNER_FILTER(two_bytes, filter_inner_unorm8, 2)
INNER_FILTER(four_bytes, filter_inner_unorm8, 4)
TUNED_FORMATS(DECODED_FILTER)

// Returns NULL if only the general path will do.
static inner_filter *tuned_filter(const sampling *job) {
    static inner_filter *const in_integers[] = {
        [1] = inner_one_byte, [2] = inner_two_bytes, [4] = inner_four_bytes};
    static inner_filter *const on_decoded[SHALE_FORMAT_END] = {
        [SHALE_FORMAT_RGBA8] = inner_RGBA8_UNORM,
        [SHALE_FORMAT_RGBA8_SRGB] = inner_RGBA8_SRGB,
        [SHALE_FORMAT_RG16F] = inner_RG16_FLOAT,
        [SHALE_FORMAT_RGBA16F] = inner_RGBA16_FLOAT,
        [SHALE_FORMAT_R32F] = inner_D32_FLOAT,
        [SHALE_FORMAT_RGBA32F] = inner_RGBA32_FLOAT,
        [SHALE_FORMAT_RG11B10F] = inner_B10G11R11_UFLOAT,
        [SHALE_FORMAT_R16] = inner_D16_UNORM,
        [SHALE_FORMAT_D16] = inner_D16_UNORM,
        [SHALE_FORMAT_D24] = inner_D24_UNORM,
        [SHALE_FORMAT_D24S8] = inner_D24_UNORM,
        [SHALE_FORMAT_D32F] = inner_D32_FLOAT,
    };
    const shale_format_info *format = job->view->format;
    if (filters_in_integers(job))
        return format->compressed ? NULL : in_integers[format->bytes];
    bool compares_colour = job->reference && format->channel_count > 1 && !format->has_depth;
    return compares_colour ? NULL : on_decoded[format->format];
}

// ---- The general path

ALWAYS_INLINE void load_inner_sized(const uint8_t *memory, const inner_footprints *found,
                                    uint64_t active, uint32_t bytes, loaded_footprints *loaded) {
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        load_inner(memory, found, v, bytes, words);
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            words_to_batch(loaded->words[i], v, bytes, words[i]);
    }
}

static void load_footprints(const sampling *job, const plane *place, inner_footprints *found,
                            uint64_t inner, uint64_t outer, loaded_footprints *loaded) {
    memset(loaded->missing, 0, sizeof loaded->missing);
    if (inner)
        WITH_CONSTANT_SIZE(size, job->view->format->bytes,
                           load_inner_sized(job->view->memory, found, inner, size, loaded))
    if (outer)
        footprints_load(job, place, outer, found->weights, loaded);
}

// The texel beyond a cube's corner is the mean of the lane's own, diagonally opposite, and its two
// neighbours. Integers have no mean, and take the lane's own.
static void mend_corners(const uint64_t missing[CORNERS], bool integer, lanes texels[CORNERS]) {
    for (int i = 0; i < CORNERS; i++) {
        FOR_ACTIVE_VECTORS (v, missing[i]) {
            vf32 own = VF32(&texels[i ^ 3])[v], *texel = &VF32(&texels[i])[v];
            vf32 mean =
                own + ((VF32(&texels[i ^ 2])[v] - own) + (VF32(&texels[i ^ 1])[v] - own)) / 3;
            *texel = vf32_select(mask_from_bits(vector_bits(missing[i], v)),
                                 integer ? own : vf32_canonical(mean), *texel);
        }
    }
}

static void compare_batches(const sampling *job, shale_channel channel, uint64_t active, int count,
                            lanes *texels) {
    for (int i = 0; i < count; i++)
        FOR_ACTIVE_VECTORS (v, active)
            compare(job, channel, v, 1, &VF32(&texels[i])[v]);
}

// One channel of each corner, decoded and, if the job asks for it, compared.
static void decode_corners(const sampling *job, const loaded_footprints *loaded, uint64_t active,
                           int component, lanes texels[CORNERS]) {
    shale_channel channel = format_channel(job->view->format, component);
    WITH_KNOWN_CHANNEL(known, channel,
                       for (int i = 0; i < CORNERS; i++) FOR_ACTIVE_VECTORS (v, active)
                           VF32(&texels[i])[v] =
                               channel_decode(known, VU32(&loaded->words[i][known.offset / 32])[v]))
    if (job->faces)
        mend_corners(loaded->missing, job->view->integer, texels);
    if (job->reference)
        compare_batches(job, channel, active, CORNERS, texels);
}

static void filter_loaded_unorm8(const sampling *job, const loaded_footprints *loaded,
                                 const lanes weights[2], uint64_t active,
                                 lanes *const channels[TEXEL_CHANNELS]) {
    lanes *bytes[4];
    route_bytes(job->view->format, channels, bytes);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 texels[CORNERS];
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            texels[i] = VU32(loaded->words[i])[v];
        bilinear_unorm8(texels, weights, v, bytes);
    }
}

static void filter_loaded_decoded(const sampling *job, const loaded_footprints *loaded,
                                  const lanes weights[2], uint64_t active,
                                  lanes *const channels[TEXEL_CHANNELS]) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        if (!channels[c])
            continue;
        lanes texels[CORNERS];
        decode_corners(job, loaded, active, c, texels);
        FOR_ACTIVE_VECTORS (v, active) {
            vf32 right = weight_as_float(VI32(&weights[0])[v]),
                 down = weight_as_float(VI32(&weights[1])[v]);
            vf32 value = blend(VF32(&texels[0])[v], VF32(&texels[1])[v], right);
            if (job->shape != IMAGE_1D)
                value = blend(value, blend(VF32(&texels[2])[v], VF32(&texels[3])[v], right), down);
            VF32(channels[c])[v] = vf32_canonical(value);
        }
    }
}

// Not inlined, so that the tuned path does not pay for its frame.
__attribute__((noinline)) static void filter_generally(const sampling *job, const plane *place,
                                                       inner_footprints *found, uint64_t inner,
                                                       uint64_t outer,
                                                       lanes *const channels[TEXEL_CHANNELS]) {
    loaded_footprints loaded;
    load_footprints(job, place, found, inner, outer, &loaded);
    if (filters_in_integers(job))
        filter_loaded_unorm8(job, &loaded, found->weights, inner | outer, channels);
    else
        filter_loaded_decoded(job, &loaded, found->weights, inner | outer, channels);
}

// ---- Entry points

void filter_linear(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]) {
    inner_footprints found;
    uint64_t inner = footprints_locate(job, place, &found), outer = place->active & ~inner;
    inner_filter *tuned = inner ? tuned_filter(job) : NULL;
    if (tuned)
        tuned(job, &found, inner, channels);
    if (!tuned || outer)
        filter_generally(job, place, &found, tuned ? 0 : inner, outer, channels);
}

void filter_nearest(const sampling *job, const plane *place,
                    lanes *const channels[TEXEL_CHANNELS]) {
    const shale_format_info *format = job->view->format;
    lanes words[TEXEL_WORDS];
    footprints_load_nearest(job, place, words);
    KERNEL_NAME(texel_codec).decode(format, words, channels);
    if (job->reference)
        compare_batches(job, format->channels[0], place->active, 1, channels[0]);
}

void filter_gather(const sampling *job, const plane *place, int channel,
                   lanes *const results[CORNERS]) {
    static const int corner_of_result[CORNERS] = {2, 3, 1, 0};
    inner_footprints found;
    loaded_footprints loaded;
    lanes texels[CORNERS];
    uint64_t inner = footprints_locate(job, place, &found);
    load_footprints(job, place, &found, inner, place->active & ~inner, &loaded);
    decode_corners(job, &loaded, place->active, channel, texels);
    for (int i = 0; i < CORNERS; i++)
        if (results[i])
            *results[i] = texels[corner_of_result[i]];
}
