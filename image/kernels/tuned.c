// Filters for the commonest formats, which take each vector from memory to its results in
// registers. They do the general filter's arithmetic, with the format a constant.
#include "image/kernels/bilinear.h"

ALWAYS_INLINE uint64_t lanes_of_form(const footprints *found, footprint_form form) {
    return found->with_form[form == FORM_ROW ? FORM_SQUARE : form];
}

// For a format that has red or blue first.
ALWAYS_INLINE void in_memory_order(const sampling *job, lanes *const channels[TEXEL_CHANNELS],
                                   lanes *ordered[TEXEL_CHANNELS]) {
    const int red = job->view->format->channels[0].offset ? 2 : 0;
    ordered[0] = channels[red];
    ordered[1] = channels[1];
    ordered[2] = channels[2 - red];
    ordered[3] = channels[3];
}

ALWAYS_INLINE void filter_unorm8(const sampling *job, const footprints *restrict found,
                                 footprint_form form, uint32_t size,
                                 lanes *const channels[TEXEL_CHANNELS]) {
    const uint64_t active = lanes_of_form(found, form);
    lanes *bytes[4];
    route_bytes(job->view->format, channels, bytes);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        const footprint_source source = source_of(found, v, form, size);
        load_corners(&source, words);
        const vu32 texels[CORNERS] = {words[0][0], words[1][0], words[2][0], words[3][0]};
        bilinear_unorm8(texels, found->positions, v, bytes);
    }
}

// Blends of 0 and 1 are exact, so this shorter formula gives the same bits.
ALWAYS_INLINE vf32 share_that_passes(const sampling *job, shale_compare_op test,
                                     shale_channel channel, int vector, const vf32 texels[CORNERS],
                                     const lanes positions[2]) {
    vi32 passes[CORNERS];
    compare(job, test, channel, vector, CORNERS, texels, passes);
    const vf32 right = weight_as_float(VI32(&positions[0])[vector]),
               down = weight_as_float(VI32(&positions[1])[vector]);
    const vi32 left = (vi32)(1 - right);
    vf32 top = (vf32)(passes[0] & left) + (vf32)(passes[1] & (vi32)right);
    vf32 bottom = (vf32)(passes[2] & left) + (vf32)(passes[3] & (vi32)right);
    return top + down * (bottom - top);
}

ALWAYS_INLINE void filter_decoded(const sampling *job, const footprints *restrict found,
                                  footprint_form form, shale_format_info format,
                                  lanes *const channels[TEXEL_CHANNELS]) {
    const uint64_t active = lanes_of_form(found, form);
    lanes *targets[TEXEL_CHANNELS];
    in_memory_order(job, channels, targets);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        const footprint_source source = source_of(found, v, form, format.bytes);
        load_corners(&source, words);
        vf32 right = weight_as_float(VI32(&found->positions[0])[v]);
        vf32 down = weight_as_float(VI32(&found->positions[1])[v]);
        UNROLLED
        for (uint32_t c = 0; c < format.channel_count; c++) {
            if (!targets[c])
                continue;
            const shale_channel channel = format.channels[c];
            vf32 texels[CORNERS];
            UNROLLED
            for (int i = 0; i < CORNERS; i++)
                texels[i] = channel_decode_raw(channel, words[i][channel.offset / 32]);
            vf32 *result = &VF32(targets[c])[v];
            if (channel_is_float(channel))
                *result = vf32_canonical(bilinear(form, texels, right, down));
            else
                *result = bilinear(form, texels, right, down);
        }
    }
}

ALWAYS_INLINE void filter_compared(const sampling *job, const footprints *restrict found,
                                   footprint_form form, shale_format_info format,
                                   shale_compare_op test, lanes *restrict shares) {
    const uint64_t active = lanes_of_form(found, form);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        const footprint_source source = source_of(found, v, form, format.bytes);
        load_corners(&source, words);
        vf32 texels[CORNERS];
        UNROLLED
        for (int i = 0; i < CORNERS; i++)
            texels[i] = channel_decode_raw(format.channels[0], words[i][0]);
        vf32 *share = &VF32(shares)[v];
        *share = share_that_passes(job, test, format.channels[0], v, texels, found->positions);
    }
}

// The tests that shadow maps use have loops of their own, for the commonest form.
ALWAYS_INLINE void filter_depth(const sampling *job, const footprints *restrict found,
                                footprint_form form, shale_format_info format,
                                lanes *const channels[TEXEL_CHANNELS]) {
    const shale_compare_op test = job->sampler->compare;
    if (!job->reference)
        filter_decoded(job, found, form, format, channels);
    else if (form == FORM_SQUARE && test == SHALE_COMPARE_LESS_EQUAL)
        filter_compared(job, found, form, format, SHALE_COMPARE_LESS_EQUAL, channels[0]);
    else if (form == FORM_SQUARE && test == SHALE_COMPARE_LESS)
        filter_compared(job, found, form, format, SHALE_COMPARE_LESS, channels[0]);
    else if (form == FORM_SQUARE && test == SHALE_COMPARE_GREATER_EQUAL)
        filter_compared(job, found, form, format, SHALE_COMPARE_GREATER_EQUAL, channels[0]);
    else
        filter_compared(job, found, form, format, test, channels[0]);
}

// Group g of each corner is the texel of lane 4g + `first`.
ALWAYS_INLINE void load_whole_corners(const footprint_source *source, int first,
                                      vf32 texels[CORNERS]) {
#if VECTOR_LANES == 8
    if (source->bytes == 8 && source->form != FORM_APART) { // one load has a left and a right
        UNROLLED
        for (int row = 0; row < 2; row++) {
            const __m128i a = (__m128i)load_part(source, first, row),
                          b = (__m128i)load_part(source, first + 4, row);
            texels[2 * row] = _mm256_cvtph_ps(_mm_unpacklo_epi64(a, b));
            texels[2 * row + 1] = _mm256_cvtph_ps(_mm_unpackhi_epi64(a, b));
        }
        return;
    }
#endif
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++)
        texels[corner] = gather_texels(corner_base(source, corner), source->offsets[corner] + first,
                                       4, source->bytes);
}

// Blends texels of four floats or halves as they lie in memory, so that only the results are
// transposed.
ALWAYS_INLINE void filter_whole_texels(const sampling *job, const footprints *restrict found,
                                       footprint_form form, uint32_t bytes, bool is_finite,
                                       lanes *const channels[TEXEL_CHANNELS]) {
    const uint64_t active = lanes_of_form(found, form);
    lanes *targets[TEXEL_CHANNELS];
    in_memory_order(job, channels, targets);
    const vf32 nan = (vf32)kept_constant(CANONICAL_NAN);
    FOR_ACTIVE_VECTORS (v, active) {
        const footprint_source source = source_of(found, v, form, bytes);
        vf32 right = weight_as_float(VI32(&found->positions[0])[v]);
        vf32 down = weight_as_float(VI32(&found->positions[1])[v]);
        vu32 blended[4], values[TEXEL_CHANNELS];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            vf32 texels[CORNERS];
            load_whole_corners(&source, i, texels);
            blended[i] = (vu32)bilinear(form, texels, (vf32)fill_groups((vu32)right, i),
                                        (vf32)fill_groups((vu32)down, i));
        }
        transpose_groups(blended, values);
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            vf32 value = (vf32)values[c];
            if (targets[c])
                VF32(targets[c])[v] = is_finite ? value : vf32_if_nan(value, nan);
        }
    }
}

typedef void tuned_filter(const sampling *job, const footprints *found,
                          lanes *const channels[TEXEL_CHANNELS]);

// Each form has a loop of its own. In a shared one, compilers hoist and spill the offsets.
#define TUNED_FILTER(name, body, ...)                              \
    static void name(const sampling *job, const footprints *found, \
                     lanes *const channels[TEXEL_CHANNELS]) {      \
        if (UNLIKELY(found->is_row))                               \
            body(job, found, FORM_ROW, __VA_ARGS__);               \
        else if (found->with_form[FORM_SQUARE])                    \
            body(job, found, FORM_SQUARE, __VA_ARGS__);            \
        if (found->with_form[FORM_TWO_PAIRS])                      \
            body(job, found, FORM_TWO_PAIRS, __VA_ARGS__);         \
        if (found->with_form[FORM_APART])                          \
            body(job, found, FORM_APART, __VA_ARGS__);             \
    }
#define KNOWN_FORMAT(layout, type) ((shale_format_info){0, NULL, NULL, LAYOUT_##layout(type)})
#define DECODED_FILTER(name, layout, type) \
    TUNED_FILTER(name, filter_decoded, KNOWN_FORMAT(layout, type), channels)

TUNED_FILTER(filter_one_byte, filter_unorm8, 1, channels)
TUNED_FILTER(filter_two_bytes, filter_unorm8, 2, channels)
DECODED_FILTER(filter_rgba8_snorm, RGBA8, SNORM)
DECODED_FILTER(filter_rgb10a2, A2B10G10R10, UNORM)
DECODED_FILTER(filter_rgb9e5, E5B9G9R9, SHARED_EXPONENT)
DECODED_FILTER(filter_rgba16, RGBA16, UNORM)
DECODED_FILTER(filter_r16f, R16, FLOAT)
DECODED_FILTER(filter_rg16, RG16, UNORM)
DECODED_FILTER(filter_rg16f, RG16, FLOAT)
DECODED_FILTER(filter_r8_volume, R8, UNORM)
DECODED_FILTER(filter_rg8_volume, RG8, UNORM)
TUNED_FILTER(filter_rgba32f, filter_whole_texels, 16, false, channels)
DECODED_FILTER(filter_rg32f, RG32, FLOAT)
DECODED_FILTER(filter_r5g6b5, B5G6R5, UNORM)
DECODED_FILTER(filter_rg8_snorm, RG8, SNORM)
DECODED_FILTER(filter_rg16_snorm, RG16, SNORM)
DECODED_FILTER(filter_rgba16_snorm, RGBA16, SNORM)
DECODED_FILTER(filter_rg11b10f, B10G11R11, UFLOAT)
TUNED_FILTER(filter_d16, filter_depth, KNOWN_FORMAT(D16, UNORM), channels)
TUNED_FILTER(filter_d24, filter_depth, KNOWN_FORMAT(D24, UNORM), channels)
TUNED_FILTER(filter_d32f, filter_depth, KNOWN_FORMAT(D32, FLOAT), channels)

static void filter_linear_floats(const sampling *job, const footprints *found,
                                 lanes *const channels[TEXEL_CHANNELS]) {
    filter_whole_texels(job, found, FORM_SQUARE, 16, true, channels);
}

#if VECTOR_LANES == 8

// `lane` is a constant from 1 up, once loops are unrolled.
ALWAYS_INLINE vf32 with_lane_of(vf32 vector, vf32 other, int lane) {
#define CASE(n) \
    case n: return _mm256_blend_ps(vector, other, 1 << (n))
    switch (lane) {
        CASE(1);
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(5);
        CASE(6);
    default: return _mm256_blend_ps(vector, other, 1 << 7);
    }
#undef CASE
}

// Puts `count` of one lane's colours in place, from `first` on. Loads set the pace, so each texel
// is loaded just once.
ALWAYS_INLINE void look_up_lane(const footprint_source *source, int lane, int first, int count,
                                vf32 texels[][CORNERS]) {
    const int corners = source->form == FORM_ROW ? 2 : CORNERS;
    UNROLLED
    for (int i = 0; i < corners; i++) {
        const uint8_t *texel = corner_base(source, i) + source->offsets[i][lane];
        const uint32_t codes = count == 1 ? texel[first] : load_word(texel, 4);
        UNROLLED
        for (int c = 0; c < count; c++) {
            const vf32 value = (vf32)vi32_splat((int32_t)srgb_linear_values[codes >> 8 * c & 0xFF]);
            texels[c][i] = lane ? with_lane_of(texels[c][i], value, lane) : value;
            __asm__ volatile("" : "+x"(texels[c][i])); // or compilers load first, and spill
        }
    }
}

// Of one colour, or of all three.
ALWAYS_INLINE void filter_colours(const footprints *restrict found, footprint_form form, int first,
                                  int count, lanes *const targets[TEXEL_CHANNELS]) {
    const uint64_t active = lanes_of_form(found, form);
    FOR_ACTIVE_VECTORS (v, active) {
        const footprint_source source = source_of(found, v, form, 4);
        vf32 texels[ALPHA_CHANNEL][CORNERS];
        UNROLLED
        for (int lane = 0; lane < VECTOR_LANES; lane++)
            look_up_lane(&source, lane, first, count, texels);
        vf32 right = weight_as_float(VI32(&found->positions[0])[v]);
        vf32 down = weight_as_float(VI32(&found->positions[1])[v]);
        UNROLLED
        for (int c = 0; c < count; c++)
            VF32(targets[first + c])[v] = bilinear(form, texels[c], right, down);
    }
}

ALWAYS_INLINE void filter_by_table(const sampling *job, const footprints *restrict found,
                                   footprint_form form, lanes *const channels[TEXEL_CHANNELS]) {
    lanes *targets[TEXEL_CHANNELS];
    in_memory_order(job, channels, targets);
    if (targets[0] && targets[1] && targets[2])
        filter_colours(found, form, 0, ALPHA_CHANNEL, targets);
    else
        for (int c = 0; c < ALPHA_CHANNEL; c++)
            if (targets[c])
                filter_colours(found, form, c, 1, targets);
    if (channels[ALPHA_CHANNEL])
        filter_decoded(job, found, form, KNOWN_FORMAT(RGBA8, UNORM),
                       (lanes *[TEXEL_CHANNELS]){[ALPHA_CHANNEL] = channels[ALPHA_CHANNEL]});
}

TUNED_FILTER(filter_srgb, filter_by_table, channels)

#else
DECODED_FILTER(filter_srgb, RGBA8, SRGB)
#endif

#if defined(__AVX2__)

// Each lane is made of its own bytes, which those of `pattern` number. 0x80 gives a byte of 0.
ALWAYS_INLINE vu32 pick_bytes(vu32 word, uint32_t pattern) {
    vu32 first_bytes = (vu32)vi32_lane_index() % 4 * 0x04040404;
    return (vu32)X86(shuffle_epi8)((x86_int)word, (x86_int)(first_bytes + pattern));
}

// Sorts each lane's 16 bytes by channel, so that two multiply-adds blend a channel's four. Their
// first weights are bytes, which cannot hold 256: it becomes 128, and the second weights double.
ALWAYS_INLINE void filter_by_channel(const sampling *job, const footprints *restrict found,
                                     footprint_form form, lanes *const channels[TEXEL_CHANNELS]) {
#define BYTES_OF_CHANNEL(lane) (0x0C080400u + 0x01010101u * ((lane) % 4))
    const vu32 by_channel = {EACH_LANE(BYTES_OF_CHANNEL)};
#undef BYTES_OF_CHANNEL
    const uint64_t active = lanes_of_form(found, form);
    lanes *bytes[4];
    in_memory_order(job, channels, bytes);
    const vu32 signs = kept_constant(0x80808080), even_bytes = kept_constant(0x00FF00FF),
               half_left = kept_constant(0x00800080), ones = kept_constant(0x00010001),
               spread = kept_constant(0xFFFF), one = kept_constant(WEIGHT_ONE);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 parts[1][4], codes[4];
        const footprint_source source = source_of(found, v, form, 4);
        load_parts(&source, parts);
        UNROLLED
        for (int i = 0; i < 4; i++)
            parts[0][i] = (vu32)X86(shuffle_epi8)((x86_int)parts[0][i], (x86_int)by_channel);
        transpose_groups(parts[0], codes);

        vu32 rights = pick_bytes(VU32(&found->positions[0])[v], 0);
        vi32 all_left = rights == 0;
        vi32 column_weights =
            vi32_select(all_left, (vi32)half_left, (vi32)((rights ^ even_bytes) + ones));
        vu32 row_weights = pick_bytes(VU32(&found->positions[1])[v], 0x80808000) * spread + one;
        row_weights += row_weights & (vu32)all_left;
        UNROLLED
        for (int i = 0; i < 4; i++) {
            if (!bytes[i])
                continue;
            x86_int rows = X86(maddubs_epi16)((x86_int)column_weights, (x86_int)(codes[i] ^ signs));
            VI32(bytes[i])[v] = dot_halves((vu32)rows, row_weights);
        }
    }
}

// In each group, `first` has four channels of lanes 0 and 1, a word for each channel, and `second`
// those of lanes 2 and 3. The result's halves are channels `channel` and `channel + 1` of all
// lanes.
ALWAYS_INLINE x86_int two_channels(x86_int first, x86_int second, int channel) {
#if defined(__AVX512F__)
#define WORD_OF_CHANNEL(i) ((i) % 2 * VECTOR_LANES + (i) % 8 / 2 * 4 + (i) / 8)
    return _mm512_permutex2var_epi32(first, (x86_int)((vi32){EACH_LANE(WORD_OF_CHANNEL)} + channel),
                                     second);
#undef WORD_OF_CHANNEL
#else
    x86_int zipped =
        channel ? _mm256_unpackhi_epi32(first, second) : _mm256_unpacklo_epi32(first, second);
    return _mm256_permute4x64_epi64(zipped, _MM_SHUFFLE(3, 1, 2, 0));
#endif
}

ALWAYS_INLINE vf32 widen_halves(x86_int halves, bool upper) {
#if defined(__AVX512F__)
    return _mm512_cvtph_ps(upper ? _mm512_extracti64x4_epi64(halves, 1)
                                 : _mm512_castsi512_si256(halves));
#else
    return _mm256_cvtph_ps(upper ? _mm256_extracti128_si256(halves, 1)
                                 : _mm256_castsi256_si128(halves));
#endif
}

// Transposes halves, not words, so that they are packed as the conversion wants them.
ALWAYS_INLINE void filter_halves(const sampling *job, const footprints *restrict found,
                                 footprint_form form, lanes *const channels[TEXEL_CHANNELS]) {
    // With 8 lanes, the transposition pays only if it leaves out half of the channels.
    const int wanted = !!channels[0] + !!channels[1] + !!channels[2] + !!channels[3];
    if (form == FORM_ROW || (VECTOR_LANES == 8 && wanted > 2)) {
        filter_whole_texels(job, found, form, 8, false, channels);
        return;
    }
    const uint64_t active = lanes_of_form(found, form);
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 rows[2][4];
        const footprint_source source = source_of(found, v, form, 8);
        load_parts(&source, rows);
        x86_int zipped[CORNERS][2];
        UNROLLED
        for (int i = 0; i < 4; i++) {
            x86_int even = (x86_int)rows[i / 2][i % 2 * 2],
                    odd = (x86_int)rows[i / 2][i % 2 * 2 + 1];
            zipped[i / 2 * 2][i % 2] = X86(unpacklo_epi16)(even, odd);
            zipped[i / 2 * 2 + 1][i % 2] = X86(unpackhi_epi16)(even, odd);
        }
        vf32 right = weight_as_float(VI32(&found->positions[0])[v]);
        vf32 down = weight_as_float(VI32(&found->positions[1])[v]);
        x86_int halves[CORNERS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            vf32 texels[CORNERS];
            UNROLLED
            for (int i = 0; i < CORNERS; i++) {
                halves[i] = c % 2 ? halves[i] : two_channels(zipped[i][0], zipped[i][1], c);
                texels[i] = widen_halves(halves[i], c % 2);
            }
            if (channels[c])
                VF32(channels[c])[v] = vf32_canonical(bilinear(form, texels, right, down));
        }
    }
}

// A byte that is repeated three times, and then three more by the addition, rounds as its quotient
// by 255 does, but 2^24 times as large. That scale commutes with the blends.
ALWAYS_INLINE vf32 repeated_byte(vu32 word, int channel) {
    vf32 repeated = vf32_from_i32((vi32)pick_bytes(word, channel * 0x010101u | 0x80000000));
    return X86(fmadd_ps)(repeated, vf32_splat(0x1p-24f), repeated);
}

ALWAYS_INLINE void filter_repeated_bytes(const sampling *job, const footprints *restrict found,
                                         footprint_form form,
                                         lanes *const channels[TEXEL_CHANNELS]) {
    (void)job;
    const uint64_t active = lanes_of_form(found, form);
    lanes *const targets[TEXEL_CHANNELS] = {channels[0], channels[1], channels[2], channels[3]};
    FOR_ACTIVE_VECTORS (v, active) {
        vu32 words[CORNERS][TEXEL_WORDS];
        const footprint_source source = source_of(found, v, form, 4);
        load_corners(&source, words);
        vf32 right = weight_as_float(VI32(&found->positions[0])[v]);
        vf32 down = weight_as_float(VI32(&found->positions[1])[v]) * 0x1p-24f;
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++) {
            if (!targets[c])
                continue;
            vf32 top = blend(repeated_byte(words[0][0], c), repeated_byte(words[1][0], c), right);
            vf32 bottom =
                blend(repeated_byte(words[2][0], c), repeated_byte(words[3][0], c), right);
            vf32 value = X86(fmadd_ps)(top, vf32_splat(0x1p-24f), down * (bottom - top));
            VF32(targets[c])[v] = form == FORM_ROW ? top * 0x1p-24f : value;
        }
    }
}

TUNED_FILTER(filter_four_bytes, filter_by_channel, channels)
TUNED_FILTER(filter_rgba8_volume, filter_repeated_bytes, channels)
TUNED_FILTER(filter_rgba16f, filter_halves, channels)

#else
TUNED_FILTER(filter_four_bytes, filter_unorm8, 4, channels)
DECODED_FILTER(filter_rgba8_volume, RGBA8, UNORM)
DECODED_FILTER(filter_rgba16f, RGBA16, FLOAT)
#endif

static tuned_filter *filter_for(const sampling *job, uint32_t texel_bytes) {
    static tuned_filter *const in_integers[] = {
        [1] = filter_one_byte, [2] = filter_two_bytes, [4] = filter_four_bytes};
    static tuned_filter *const in_volumes[] = {
        [1] = filter_r8_volume, [2] = filter_rg8_volume, [4] = filter_rgba8_volume};
    static tuned_filter *const on_decoded[TUNED_FORMATS] = {
        [TUNED_SRGB] = filter_srgb,
        [TUNED_SRGB_WINDOWS] = filter_linear_floats,
        [TUNED_RGBA8_SNORM] = filter_rgba8_snorm,
        [TUNED_RGB10A2] = filter_rgb10a2,
        [TUNED_RGB9E5] = filter_rgb9e5,
        [TUNED_RGBA16] = filter_rgba16,
        [TUNED_R16F] = filter_r16f,
        [TUNED_RG16] = filter_rg16,
        [TUNED_RG16F] = filter_rg16f,
        [TUNED_RGBA16F] = filter_rgba16f,
        [TUNED_RGBA32F] = filter_rgba32f,
        [TUNED_RG32F] = filter_rg32f,
        [TUNED_R5G6B5] = filter_r5g6b5,
        [TUNED_RG8_SNORM] = filter_rg8_snorm,
        [TUNED_RG16_SNORM] = filter_rg16_snorm,
        [TUNED_RGBA16_SNORM] = filter_rgba16_snorm,
        [TUNED_RG11B10F] = filter_rg11b10f,
        [TUNED_D16] = filter_d16,
        [TUNED_D24] = filter_d24,
        [TUNED_D32F] = filter_d32f,
    };
    if (gives_sums(job))
        return in_integers[texel_bytes];
    if (job->reference && job->view->tuned < TUNED_D16) // only depth has code that compares
        return NULL;
    if (format_is_unorm8(job->view->format))
        return job->view->format->channels[0].offset ? NULL : in_volumes[texel_bytes];
    return on_decoded[job->view->tuned];
}

bool filter_tuned(const sampling *job, const footprints *found,
                  lanes *const channels[TEXEL_CHANNELS]) {
    tuned_filter *filter = filter_for(job, found->texel_bytes);
    if (filter)
        filter(job, found, channels);
    return filter;
}
