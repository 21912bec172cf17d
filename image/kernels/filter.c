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
        for (uint64_t left = found->missing[corner] & active; left; left &= left - 1) {
            int lane = __builtin_ctzll(left);
            uint32_t mean = 0;
            for (int shift = 0; shift < 32; shift += 8) {
                uint32_t sum = 1;
                for (int other = 1; other < CORNERS; other++)
                    sum += words[corner ^ other][0].u32[lane] >> shift & 0xFF;
                mean |= sum / 3 << shift;
            }
            words[corner][0].u32[lane] = mean;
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

// Replaces each texel with 1 if the comparison passes, else with 0.
static void compare_batches(const sampling *job, shale_channel channel, uint64_t active, int count,
                            lanes *texels) {
    for (int i = 0; i < count; i++) {
        FOR_ACTIVE_VECTORS (v, active) {
            vi32 passes;
            compare(job, job->sampler->compare, channel, v, 1, &VF32(&texels[i])[v], &passes);
            VI32(&texels[i])[v] = passes & (vi32)vf32_splat(1);
        }
    }
}

ALWAYS_INLINE void decode_known(shale_channel channel, corner_words words, uint64_t active,
                                lanes texels[CORNERS]) {
    FOR_ACTIVE_VECTORS (v, active) {
        for (int i = 0; i < CORNERS; i++) {
            vu32 word = VU32(&words[i][channel.offset / 32])[v];
            VF32(&texels[i])[v] = channel_decode(channel, word);
        }
    }
}

// One channel of each corner, decoded and, if the job asks for it, compared.
static void decode_corners(const sampling *job, const footprints *found, corner_words words,
                           uint64_t active, int component, lanes texels[CORNERS]) {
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
        decode_corners(job, found, words, active, c, texels);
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
    if (filters_in_integers(job) && !job->sampler->reduction)
        filter_loaded_unorm8(job, found, words, active, channels);
    else
        filter_loaded_decoded(job, found, words, active, channels);
}

ALWAYS_INLINE void filter_located(const sampling *job, footprints *found, uint64_t active,
                                  lanes *const channels[TEXEL_CHANNELS]) {
    uint64_t irregular = found->with_form[FORM_IRREGULAR];
    uint64_t left =
        irregular != active && !job->sampler->reduction && filter_tuned(job, found, channels)
            ? irregular
            : active;
    if (left)
        filter_generally(job, found, left, channels);
}

void filter_linear(const sampling *job, const plane *place, lanes *const channels[TEXEL_CHANNELS]) {
    tuned_format format = job->view->tuned;
    if ((format == TUNED_RGBA16F || format == TUNED_RGBA32F) &&
        filter_upright(job, place, channels))
        return;
    footprints found;
    if (footprints_locate(job, place, &found) && format == TUNED_SRGB)
        footprints_decode_srgb(job, place, channels[3], &found);
    filter_located(job, &found, place->active, channels);
}

void filter_two_slices(const sampling *job, const plane *place, const lanes *behind,
                       lanes *const channels[TEXEL_CHANNELS],
                       lanes *const channels_behind[TEXEL_CHANNELS]) {
    footprints found;
    bool all_inside = footprints_locate(job, place, &found);
    filter_located(job, &found, place->active, channels);
    if (!all_inside || !footprints_move(job, place, behind, &found))
        footprints_locate(job, &(plane){place->active, place->level, place->levels, behind},
                          &found);
    filter_located(job, &found, place->active, channels_behind);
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
    footprints found;
    corner_words words;
    lanes texels[CORNERS];
    footprints_locate(job, place, &found);
    load_footprints(job, &found, place->active, words);
    decode_corners(job, &found, words, place->active, channel, texels);
    for (int i = 0; i < CORNERS; i++)
        if (results[i])
            *results[i] = texels[corner_of_result(i)];
}
