// The texel codec: each call chooses once, by size or by channel type, and then runs over a batch.
#include "image/codec.h"

#include "image/kernels/rgba.h"

enum { LARGEST_RUN = BATCH_LANES * TEXEL_WORDS * 4 }; // in bytes

static void load(const void *texels, uint32_t bytes, uint32_t count, lanes words[TEXEL_WORDS]) {
    uint8_t padded[LARGEST_RUN];
    if (count < BATCH_LANES) {
        memset(padded + count * bytes, 0, (BATCH_LANES - count) * bytes);
        texels = memcpy(padded, texels, count * bytes);
    }
    WITH_CONSTANT_SIZE(
        size, bytes, for (int v = 0; v < BATCH_VECTORS; v++) {
            vu32 loaded[TEXEL_WORDS];
            words_load((const uint8_t *)texels + v * VECTOR_LANES * size, size, loaded);
            words_to_batch(words, v, size, loaded);
        })
}

static void store(void *texels, uint32_t bytes, uint32_t count, const lanes words[TEXEL_WORDS]) {
    uint8_t padded[LARGEST_RUN];
    uint8_t *to = count < BATCH_LANES ? padded : texels;
    WITH_CONSTANT_SIZE(
        size, bytes, for (int v = 0; v < BATCH_VECTORS; v++) {
            vu32 stored[TEXEL_WORDS];
            words_from_batch(words, v, size, stored);
            words_store(to + v * VECTOR_LANES * size, size, stored);
        })
    if (count < BATCH_LANES)
        memcpy(texels, padded, count * bytes);
}

ALWAYS_INLINE void gather_sized(const uint8_t *base, const lanes *offsets, uint64_t active,
                                uint32_t bytes, lanes words[TEXEL_WORDS]) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vu32 loaded[TEXEL_WORDS] = {0};
        if (vector_bits(active, v))
            words_gather(base, &offsets->u32[v * VECTOR_LANES], bytes, loaded);
        if (vector_bits(~active, v)) {
            UNROLLED
            for (uint32_t w = 0; 4 * w < bytes; w++)
                loaded[w] &= (vu32)mask_from_bits(vector_bits(active, v));
        }
        words_to_batch(words, v, bytes, loaded);
    }
}

static void gather(const void *base, const lanes *offsets, uint64_t active, uint32_t bytes,
                   lanes words[TEXEL_WORDS]) {
    // Idle lanes borrow an active lane's address, which spares a branch for each.
    lanes safe;
    if (active && ~active) {
        vi32 borrowed = vi32_splat(offsets->i32[__builtin_ctzll(active)]);
        for (int v = 0; v < BATCH_VECTORS; v++) {
            vi32 is_active = mask_from_bits(vector_bits(active, v));
            VI32(&safe)[v] = vi32_select(is_active, VI32(offsets)[v], borrowed);
        }
        offsets = &safe;
    }
    WITH_CONSTANT_SIZE(size, bytes, gather_sized(base, offsets, active, size, words))
}

ALWAYS_INLINE void scatter_sized(uint8_t *base, const lanes *offsets, uint64_t active,
                                 uint32_t bytes, const lanes words[TEXEL_WORDS]) {
    const uint32_t stride = padded_size(bytes);
    FOR_ACTIVE_VECTORS (v, active) {
        const uint32_t *each = &offsets->u32[v * VECTOR_LANES];
        vu32 stored[TEXEL_WORDS], texels[TEXEL_WORDS];
        words_from_batch(words, v, bytes, stored);
        const bool is_whole = !vector_bits(~active, v);
        if (is_whole && fills_whole_vectors(bytes) &&
            !mask_bits(VU32(offsets)[v] - (vu32)vi32_lane_index() * bytes != each[0])) {
            words_store(base + each[0], bytes, stored);
            continue;
        }
        words_interleave(stored, bytes, texels);
        const uint8_t *laid_out = (const uint8_t *)in_memory(texels);
        if (is_whole) {
            UNROLLED
            for (int lane = 0; lane < VECTOR_LANES; lane++)
                memcpy(base + each[lane], laid_out + lane * stride, bytes);
        }
        for (uint64_t left = is_whole ? 0 : vector_bits(active, v); left;) {
            const size_t lane = take_lowest(&left);
            memcpy(base + each[lane], laid_out + lane * stride, bytes);
        }
    }
}

static void scatter(void *base, const lanes *offsets, uint64_t active, uint32_t bytes,
                    const lanes words[TEXEL_WORDS]){
    WITH_CONSTANT_SIZE(size, bytes, scatter_sized(base, offsets, active, size, words))}

ALWAYS_INLINE void decode_channel(shale_channel channel, const vu32 *words, vf32 *values) {
    for (int first = 0; first < BATCH_VECTORS; first += RUN_VECTORS) {
        vf32 decoded[RUN_VECTORS];
        ACROSS_RUN (v)
            decoded[v] = channel.type == SHALE_CHANNEL_SRGB
                             ? decode_srgb_byte(&words[first + v], channel.offset % 32 / BYTE_BITS)
                             : channel_decode(channel, words[first + v]);
        ACROSS_RUN (v)
            values[first + v] = decoded[v];
    }
}

// Whether the channel and the next are the halves of a word.
static bool starts_half_pair(const shale_format_info *format, int c) {
    const shale_channel channel = format->channels[c];
    return channel.type == SHALE_CHANNEL_FLOAT && channel.bits == 16 && c % 2 == 0 &&
           format->channels[c + 1].bits;
}

static void decode_half_pairs(const lanes *words, lanes *low, lanes *high) {
    for (int v = 0; v < BATCH_VECTORS; v++) {
        vf32 values[2];
        vf32_from_half_pairs(VU32(words)[v], values);
        make_pair_canonical(&values[0], &values[1]);
        VF32(low)[v] = values[0];
        VF32(high)[v] = values[1];
    }
}

static void decode_bytes(const vu32 *words, int byte, vf32 *values) {
    for (int v = 0; v < BATCH_VECTORS; v++)
        values[v] = decode_byte(words[v], byte);
}

static void decode(const shale_format_info *format, const lanes words[TEXEL_WORDS],
                   lanes *const channels[TEXEL_CHANNELS]) {
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        if (!channels[c])
            continue;
        shale_channel channel = format_channel(format, c);
        const vu32 *from = VU32(&words[channel.offset / 32]);
        vf32 *to = VF32(channels[c]);
        if (channel.type == SHALE_CHANNEL_NONE) {
            batch_fill(channels[c], format_default(format, c));
        } else if (starts_half_pair(format, c) && channels[c + 1]) {
            decode_half_pairs(&words[c / 2], channels[c], channels[c + 1]);
            c++;
        } else if (channel.type == SHALE_CHANNEL_UNORM && channel.bits == BYTE_BITS) {
            decode_bytes(from, channel.offset / BYTE_BITS, to);
        } else {
            WITH_KNOWN_CHANNEL(known, channel, decode_channel(known, from, to))
        }
    }
}

// Rounds halves up, as Vulkan's formula does.
ALWAYS_INLINE vi32 shared_significand(vf32 x, vi32 exponent) {
    return (vi32_truncated(x * vf32_power_of_two(SHARED_EXPONENT_BIAS + 1 - exponent)) + 1) >> 1;
}

static vu32 encode_shared_exponent(const lanes *const channels[TEXEL_CHANNELS], int vector) {
    const float largest_value = 0x1.FFp15f;
    vf32 colour[3], largest = {0};
    for (int c = 0; c < 3; c++) {
        vf32 x = channels[c] ? VF32(channels[c])[vector] : (vf32){0};
        colour[c] = vf32_at_most(vf32_at_least(x, vf32_splat(0)), vf32_splat(largest_value));
        largest = vf32_at_least(largest, colour[c]);
    }
    vi32 leading_bit = ((vi32)largest >> 23) - 127;
    vi32 exponent = leading_bit + 1 + SHARED_EXPONENT_BIAS - SHARED_SIGNIFICAND_BITS;
    exponent = vi32_max(exponent, vi32_splat(0));
    exponent += shared_significand(largest, exponent) >> SHARED_SIGNIFICAND_BITS;
    vu32 word = (vu32)exponent << SHARED_EXPONENT_OFFSET;
    for (int c = 0; c < 3; c++)
        word |= (vu32)shared_significand(colour[c], exponent) << c * SHARED_SIGNIFICAND_BITS;
    return word;
}

// `others` has the channels that share its word.
ALWAYS_INLINE void encode_channel(shale_channel channel, const vf32 *values, const vu32 *others,
                                  vu32 *words) {
    for (int first = 0; first < BATCH_VECTORS; first += RUN_VECTORS) {
        vu32 encoded[RUN_VECTORS];
        channel_encode(channel, &values[first], encoded);
        ACROSS_RUN (v)
            words[first + v] = channel.bits == 32 ? encoded[v] : encoded[v] | others[first + v];
    }
}

// Returns false if the format has no form of its own, or some channel is not given.
static bool encode_rgba(const shale_format_info *format,
                        const lanes *const channels[TEXEL_CHANNELS], lanes words[TEXEL_WORDS]) {
    const rgba_form form = rgba_form_of(format);
    if (!form || !channels[0] || !channels[1] || !channels[2] || !channels[3])
        return false;
    const int red = rgba_has_blue_first(format) ? 2 : 0;
    const lanes *const in_order[] = {channels[red], channels[1], channels[2 - red], channels[3]};
    WITH_CONSTANT_FORM(known, form, rgba_encode_batch(known, in_order, words))
    return true;
}

static void encode_half_pairs(const lanes *low, const lanes *high, lanes *words) {
    for (int v = 0; v < BATCH_VECTORS; v++)
        VU32(words)[v] = half_pairs_truncated(VF32(low)[v], VF32(high)[v]);
}

static void encode(const shale_format_info *format, const lanes *const channels[TEXEL_CHANNELS],
                   lanes words[TEXEL_WORDS]) {
    if (encode_rgba(format, channels, words))
        return;
    if (format->channels[0].type == SHALE_CHANNEL_SHARED_EXPONENT) {
        for (int v = 0; v < BATCH_VECTORS; v++)
            VU32(words)[v] = encode_shared_exponent(channels, v);
        return;
    }
    static const lanes zeros;
    uint64_t unwritten = low_bits(format_words(format));
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        shale_channel channel = format_channel(format, c);
        if (channel.type == SHALE_CHANNEL_NONE || !channels[c])
            continue;
        const uint32_t word = channel.offset / 32;
        const vf32 *from = VF32(channels[c]);
        vu32 *to = VU32(&words[word]);
        const vu32 *others = unwritten >> word & 1 ? VU32(&zeros) : to;
        unwritten &= ~(1u << word);
        if (format->has_depth && channel.type == SHALE_CHANNEL_UNORM) {
            for (int v = 0; v < BATCH_VECTORS; v++)
                to[v] = others[v] | unorm_from_depth(from[v], channel.bits);
        } else if (starts_half_pair(format, c) && channels[c + 1]) {
            encode_half_pairs(channels[c], channels[c + 1], &words[word]);
            c++;
        } else {
            WITH_KNOWN_CHANNEL(known, channel, encode_channel(known, from, others, to))
        }
    }
    while (unwritten)
        batch_fill(&words[take_lowest(&unwritten)], 0);
}

ALWAYS_INLINE const lanes *sample_of(const lanes *words, size_t pitch, uint32_t sample) {
    return (const lanes *)((const char *)words + sample * pitch);
}

// Of one word of vector `v`.
ALWAYS_INLINE vu32 sample_differences(const lanes *words, size_t pitch, uint32_t samples, int v) {
    vu32 differences = {0};
    for (uint32_t sample = 1; pitch && sample < samples; sample++)
        differences |= VU32(sample_of(words, pitch, sample))[v] ^ VU32(words)[v];
    return differences;
}

// Sums of equal bytes or halves are exact, so only a NaN would change.
ALWAYS_INLINE bool is_own_mean(rgba_form form, const lanes *words, size_t pitch, uint32_t samples,
                               int v) {
    const uint32_t both = 0x10001, signs = HALF_SIGN * both;
    vu32 changes = {0};
    for (int w = 0; w < rgba_words(form); w++) {
        changes |= sample_differences(&words[w], pitch, samples, v);
        if (form == RGBA_HALVES)
            changes |=
                ((VU32(&words[w])[v] & ~signs) + (HALF_SIGN - 1 - HALF_INFINITY) * both) & signs;
    }
    return mask_bits(changes == 0) == vector_bits(UINT64_MAX, 0);
}

// `samples` is a power of two, so multiplying is dividing.
ALWAYS_INLINE void average_rgba(rgba_form form, const lanes *words, size_t pitch, uint32_t samples,
                                lanes *means) {
    const float share = 1.0f / (float)samples;
    for (int v = 0; v < BATCH_VECTORS; v++) {
        if (is_own_mean(form, words, pitch, samples, v)) {
            for (int w = 0; w < rgba_words(form); w++)
                VU32(&means[w])[v] = VU32(&words[w])[v];
            continue;
        }
        vf32 sums[TEXEL_CHANNELS], terms[TEXEL_CHANNELS];
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            sums[c] = vf32_splat(-0.0f);
        for (uint32_t sample = 0; sample < samples; sample++) {
            rgba_decode(form, sample_of(words, pitch, sample), v, terms);
            UNROLLED
            for (int c = 0; c < TEXEL_CHANNELS; c++)
                sums[c] += terms[c];
        }
        UNROLLED
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            sums[c] *= share;
        rgba_encode(form, sums, means, v);
    }
}

static void average_channels(const shale_format_info *from, const lanes *words, size_t pitch,
                             uint32_t samples, const shale_format_info *to, lanes *means) {
    lanes sums[TEXEL_CHANNELS], terms[TEXEL_CHANNELS];
    lanes *sum_of[TEXEL_CHANNELS] = {0}, *term_of[TEXEL_CHANNELS] = {0};
    for (int c = 0; c < TEXEL_CHANNELS; c++) {
        sum_of[c] = to->channels[c].bits ? &sums[c] : NULL;
        term_of[c] = to->channels[c].bits ? &terms[c] : NULL;
    }
    decode(from, words, sum_of);
    for (uint32_t sample = 1; sample < samples; sample++) {
        if (pitch || sample == 1)
            decode(from, sample_of(words, pitch, sample), term_of);
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            for (int v = 0; sum_of[c] && v < BATCH_VECTORS; v++)
                VF32(&sums[c])[v] += VF32(&terms[c])[v];
    }
    const float share = 1.0f / (float)samples;
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        for (int v = 0; sum_of[c] && v < BATCH_VECTORS; v++)
            VF32(&sums[c])[v] = vf32_canonical(VF32(&sums[c])[v] * share);
    encode(to, (const lanes *const *)sum_of, means);
}

static bool samples_agree(const lanes *words, size_t pitch, uint32_t samples) {
    vu32 differences = {0};
    for (int v = 0; v < BATCH_VECTORS; v++)
        differences |= sample_differences(words, pitch, samples, v);
    return !mask_bits(differences != 0);
}

static void average(const shale_format_info *from, const lanes *words, size_t pitch,
                    uint32_t samples, const shale_format_info *to, lanes means[TEXEL_WORDS]) {
    const rgba_form form = from == to ? rgba_form_of(from) : RGBA_OTHER;
    if (form) {
        WITH_CONSTANT_FORM(known, form, average_rgba(known, words, pitch, samples, means))
    } else if (from == to && format_keeps_codes(from) && samples_agree(words, pitch, samples)) {
        memmove(means, words, sizeof *words);
    } else {
        average_channels(from, words, pitch, samples, to, means);
    }
}

const texel_codec KERNEL_NAME(texel_codec) = {load,   store,  gather, scatter,
                                              decode, encode, average};
