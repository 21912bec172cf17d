// Filtering, comparing and gathering the texels of one plane, for any format and at any edge.
// It loads whole footprints, and then works a channel at a time.
#include "image/kernels/bilinear.h"

typedef lanes corner_words[CORNERS][TEXEL_WORDS];

ALWAYS_INLINE void load_squares(const footprints *found, uint64_t active, footprint_form form,
                                uint32_t bytes, corner_words words) {
    FOR_ACTIVE_VECTORS (v, active & found->with_form[form]) {
        const footprint_source source = source_of(found, v, form, bytes);
        vu32 loaded[CORNERS][TEXEL_WORDS];
        load_corners(&source, loaded);
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            words_to_batch(words[i], v, bytes, loaded[i]);
    }
}

// Each byte of a missing texel becomes the rounded mean of the other three.
static void mend_unorm8_corners(footprints *found, uint64_t active, corner_words words) {
    for (int corner = 0; corner < CORNERS; corner++) {
        const uint64_t missing = found->missing[corner] & active;
        FOR_ACTIVE_VECTORS (v, missing) {
            vu16 even = (vu16){0} + 1, odd = even;
            UNROLLED
            for (int other = 1; other < CORNERS; other++) {
                const vu16 codes = (vu16)VU32(words[corner ^ other])[v];
                even += codes & 0xFF;
                odd += codes >> 8;
            }
            vi32 *texel = &VI32(words[corner])[v];
            *texel = vi32_select(mask_from_bits(vector_bits(missing, v)),
                                 (vi32)(even / 3 | odd / 3 << 8), *texel);
        }
        found->missing[corner] = 0;
    }
}

static void load_footprints(const sampling *job, footprints *found, uint64_t active,
                            corner_words words) {
    uint64_t scattered = active & (found->with_form[FORM_APART] | found->with_form[FORM_IRREGULAR]);
    if (active != scattered)
        WITH_CONSTANT_SIZE(size, found->texel_bytes, {
            load_squares(found, active, FORM_SQUARE, size, words);
            load_squares(found, active, FORM_TWO_PAIRS, size, words);
        })
    for (int corner = 0; scattered && corner < CORNERS; corner++)
        read_or_border(job, &found->corners[corner], scattered, words[corner]);
    if (job->faces && format_is_unorm8(job->view->format))
        mend_unorm8_corners(found, active, words);
}

// The texel beyond a cube's corner is the mean of the lane's own, diagonally opposite, and its two
// neighbours. Integers have no mean, and take the lane's own.
static void mend_corners(const uint64_t missing[CORNERS], bool integer,
                         lanes *const texels[CORNERS]) {
    for (int i = 0; i < CORNERS; i++) {
        FOR_ACTIVE_VECTORS (v, missing[i]) {
            vf32 own = VF32(texels[i ^ 3])[v], *texel = &VF32(texels[i])[v];
            vf32 mean = own + ((VF32(texels[i ^ 2])[v] - own) + (VF32(texels[i ^ 1])[v] - own)) / 3;
            *texel = vf32_select(mask_from_bits(vector_bits(missing[i], v)),
                                 integer ? own : vf32_canonical(mean), *texel);
        }
    }
}

// Replaces each texel with 1 if the comparison passes, else with 0.
ALWAYS_INLINE void compare_batches(const sampling *job, shale_channel channel, uint64_t active,
                                   int count, lanes *const texels[]) {
    const vi32 one = (vi32)vf32_splat(1);
    FOR_ACTIVE_VECTORS (v, active) {
        vf32 values[CORNERS];
        vi32 passes[CORNERS];
        UNROLLED
        for (int i = 0; i < count; i++)
            values[i] = VF32(texels[i])[v];
        compare(job, job->sampler->compare, channel, v, count, values, passes);
        UNROLLED
        for (int i = 0; i < count; i++)
            VI32(texels[i])[v] = passes[i] & one;
    }
}

ALWAYS_INLINE void decode_known(shale_channel channel, corner_words words, uint64_t active,
                                lanes *const texels[CORNERS]) {
    lanes *const targets[CORNERS] = {texels[0], texels[1], texels[2], texels[3]};
    FOR_ACTIVE_VECTORS (v, active) {
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            VF32(targets[i])[v] = channel_decode(channel, VU32(&words[i][channel.offset / 32])[v]);
    }
}

// One channel of each corner, decoded and, if the job asks for it, compared.
static void decode_corners(const sampling *job, const footprints *found, corner_words words,
                           uint64_t active, int component, lanes *const texels[CORNERS]) {
    shale_channel channel = format_channel(job->view->format, component);
    WITH_KNOWN_CHANNEL(known, channel, decode_known(known, words, active, texels))
    if (job->faces)
        mend_corners(found->missing, job->view->integer, texels);
    if (job->reference)
        compare_batches(job, channel, active, CORNERS, texels);
}

static void filter_loaded_unorm8(const sampling *job, const footprints *found, corner_words words,
                                 uint64_t active, lanes *const channels[TEXEL_CHANNELS]) {
    lanes *bytes[4];
    route_bytes(job->view->format, channels, bytes);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 texels[CORNERS];
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            texels[i] = VU32(words[i])[v];
        bilinear_unorm8(texels, found->positions, v, bytes);
    }
}

static void reduce_corners(const sampling *job, const footprints *found, uint64_t active,
                           const lanes texels[CORNERS], lanes *channel) {
    FOR_ACTIVE_VECTORS (v, active) {
        vi32 right = has_weight(VI32(&found->positions[0])[v]),
             down = has_weight(VI32(&found->positions[1])[v]) & -(job->shape != IMAGE_1D);
        vf32 top = reduce(job, VF32(&texels[0])[v], VF32(&texels[1])[v], right);
        vf32 bottom = reduce(job, VF32(&texels[2])[v], VF32(&texels[3])[v], right);
        VF32(channel)[v] = reduce(job, top, bottom, down);
    }
}

static void filter_loaded_decoded(const sampling *job, const footprints *found, corner_words words,
                                  uint64_t active, lanes *const channels[TEXEL_CHANNELS]) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        if (!channels[c])
            continue;
        lanes texels[CORNERS];
        decode_corners(job, found, words, active, c,
                       (lanes *[]){texels, texels + 1, texels + 2, texels + 3});
        if (job->sampler->reduction) {
            reduce_corners(job, found, active, texels, channels[c]);
            continue;
        }
        FOR_ACTIVE_VECTORS (v, active) {
            vf32 right = weight_as_float(VI32(&found->positions[0])[v]),
                 down = weight_as_float(VI32(&found->positions[1])[v]);
            vf32 value = blend(VF32(&texels[0])[v], VF32(&texels[1])[v], right);
            if (job->shape != IMAGE_1D)
                value = blend(value, blend(VF32(&texels[2])[v], VF32(&texels[3])[v], right), down);
            VF32(channels[c])[v] = vf32_canonical(value);
        }
    }
}

// Not inlined, so that the tuned filters do not pay for its frame.
__attribute__((noinline)) static void filter_generally(const sampling *job, footprints *found,
                                                       uint64_t active,
                                                       lanes *const channels[TEXEL_CHANNELS]) {
    corner_words words;
    load_footprints(job, found, active, words);
    if (gives_sums(job))
        filter_loaded_unorm8(job, found, words, active, channels);
    else
        filter_loaded_decoded(job, found, words, active, channels);
}

// A footprint_work, for all the wanted channels.
ALWAYS_INLINE void filter_located(const sampling *job, footprints *found, int channel,
                                  lanes *const channels[TEXEL_CHANNELS]) {
    (void)channel;
    uint64_t active = found->active, irregular = found->with_form[FORM_IRREGULAR];
    uint64_t left =
        irregular != active && !job->sampler->reduction && filter_tuned(job, found, channels)
            ? irregular
            : active;
    if (left)
        filter_generally(job, found, left, channels);
}

// Works on the active footprints, and leaves the results of other vectors alone.
typedef void footprint_work(const sampling *job, footprints *found, int channel,
                            lanes *const results[TEXEL_CHANNELS]);

// Each vector's texels are already decoded, or in the view, or in the border. Returns whether
// `found` is left with all of them, and they can be moved.
ALWAYS_INLINE bool work_on_plane(const sampling *job, const plane *place, bool may_decode,
                                 bool with_alpha, footprint_work *work, int channel,
                                 footprints *found, lanes *const results[TEXEL_CHANNELS]) {
    texel_patch patch;
    const image_view *decoded =
        may_decode ? footprints_decoded(job, place, with_alpha, &patch, found) : NULL;
    plane rest;
    if (decoded) {
        sampling on_windows = *job;
        on_windows.view = decoded;
        work(&on_windows, found, channel, results);
        if (found->active == place->active)
            return false;
        rest = (plane){place->active & ~found->active, place->level, place->levels, place->slices};
        place = &rest;
    }
    bool can_move = footprints_locate(job, place, found);
    work(job, found, channel, results);
    if (UNLIKELY(found->beyond)) {
        footprints_in_border(job, found);
        work(job, found, channel, results);
    }
    return can_move && !decoded;
}

ALWAYS_INLINE bool filter_plane(const sampling *job, const plane *place, footprints *found,
                                lanes *const channels[TEXEL_CHANNELS]) {
    return work_on_plane(job, place, has_windows(job->view), channels[ALPHA_CHANNEL],
                         filter_located, 0, found, channels);
}

void filter_linear(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]) {
    tuned_format format = job->view->tuned;
    if ((format == TUNED_RGBA16F || format == TUNED_RGBA32F) &&
        filter_upright(job, place, channels))
        return;
    footprints found;
    filter_plane(job, place, &found, channels);
}

void filter_two_slices(const sampling *job, const plane *place, const lanes *behind,
                       lanes *const channels[TEXEL_CHANNELS],
                       lanes *const channels_behind[TEXEL_CHANNELS]) {
    footprints found;
    if (filter_plane(job, place, &found, channels) && footprints_move(job, place, behind, &found))
        filter_located(job, &found, 0, channels_behind);
    else
        filter_linear(job, &(plane){place->active, place->level, place->levels, behind},
                      channels_behind);
}

void filter_nearest(const sampling *job, const plane *place,
                    lanes *const channels[TEXEL_CHANNELS]) {
    const shale_format_info *format = job->view->format;
    lanes words[TEXEL_WORDS];
    footprints_load_nearest(job, place, words);
    KERNEL_NAME(texel_codec).decode(format, words, channels);
    if (job->reference)
        compare_batches(job, format->channels[0], place->active, 1, channels);
}

// Of a texel that has several words, it loads only the channel's.
ALWAYS_INLINE void gather_from_squares(const footprints *found, uint32_t bytes,
                                       shale_channel channel, lanes *const texels[CORNERS]) {
    lanes *const targets[CORNERS] = {texels[0], texels[1], texels[2], texels[3]};
    const uint64_t active = found->with_form[FORM_SQUARE];
    FOR_ACTIVE_VECTORS (v, active) {
        const footprint_source source = source_of(found, v, FORM_SQUARE, bytes);
        vu32 words[CORNERS][TEXEL_WORDS];
        if (bytes <= 4)
            load_corners(&source, words);
        UNROLLED
        for (int i = 0; i < CORNERS; i++) {
            if (bytes > 4)
                words[i][0] = gather_whole_words(corner_base(&source, i) + channel.offset / 32 * 4,
                                                 source.offsets[i]);
            VF32(targets[i])[v] = channel_decode(channel, words[i][0]);
        }
    }
}

// The commonest channels go from memory to the results in registers. Returns false for any other.
ALWAYS_INLINE bool gather_tuned(const footprints *found, shale_channel channel,
                                lanes *const texels[CORNERS]) {
#define GATHER_IF(bytes, known_type, known_bits)                                                   \
    if (found->texel_bytes == (bytes) && channel.type == SHALE_CHANNEL_##known_type &&             \
        channel.bits == (known_bits)) {                                                            \
        gather_from_squares(found, bytes,                                                          \
                            (shale_channel)FIELD(known_type, channel.offset, known_bits), texels); \
        return true;                                                                               \
    }
    GATHER_IF(4, UNORM, 8)
    GATHER_IF(4, FLOAT, 32)
    GATHER_IF(4, UINT, 32)
    GATHER_IF(4, SRGB, 8)
    GATHER_IF(1, UNORM, 8)
    GATHER_IF(2, UNORM, 16)
    GATHER_IF(2, FLOAT, 16)
    GATHER_IF(8, FLOAT, 16)
    GATHER_IF(16, FLOAT, 32)
#undef GATHER_IF
    return false;
}

static void gather_located(const sampling *job, footprints *found, int component,
                           lanes *const texels[CORNERS]) {
    const shale_channel channel = format_channel(job->view->format, component);
    uint64_t left = found->active;
    if (gather_tuned(found, channel, texels)) {
        if (job->reference)
            compare_batches(job, channel, found->with_form[FORM_SQUARE], CORNERS, texels);
        left &= ~found->with_form[FORM_SQUARE];
    }
    if (!left)
        return;
    corner_words words;
    load_footprints(job, found, left, words);
    decode_corners(job, found, words, left, component, texels);
}

void filter_gather(const sampling *job, const plane *place, int channel,
                   lanes *const results[CORNERS]) {
    lanes spares[CORNERS], *texels[CORNERS];
    UNROLLED
    for (int i = 0; i < CORNERS; i++)
        texels[corner_of_result(i)] = results[i] ? results[i] : &spares[i];
    footprints found;
    // One channel of sRGB is quicker to look up than a window is to find.
    work_on_plane(job, place, job->view->format->compressed, channel == ALPHA_CHANNEL,
                  gather_located, channel, &found, texels);
}
