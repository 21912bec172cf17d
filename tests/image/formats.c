// The format table, and every format's decoding and encoding on each instruction set.
#include "fixtures.h"
#include "reference.h"

#include "image/srgb.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

Test(formats, names_find_their_formats) {
    FOR_EACH_FORMAT (format) {
        cr_expect_eq(shale_format_from_name(format->name), format->format, "%s", format->name);
        cr_expect_eq(shale_format_from_name(format->vulkan_name), format->format, "%s",
                     format->name);
    }
    FOR_EACH_FORMAT (format)
        cr_expect_eq(format_from_vulkan(format_to_vulkan(format->format)), format->format);
    cr_expect_eq(format_from_vulkan(1000340001), SHALE_FORMAT_ABGR4);
    cr_expect_eq(format_from_vulkan(SHALE_FORMAT_ABGR4), SHALE_FORMAT_UNDEFINED);
    cr_expect_eq(shale_format_from_name("RGBA16f"), SHALE_FORMAT_RGBA16F);
    cr_expect_eq(shale_format_from_name("rgba"), SHALE_FORMAT_UNDEFINED);
    cr_expect_null(shale_format_describe(SHALE_FORMAT_UNDEFINED));
    cr_expect_null(shale_format_describe(SHALE_FORMAT_END));
    cr_expect_eq(shale_format_from_channels(SHALE_CHANNEL_UNORM, 8, 4), SHALE_FORMAT_RGBA8);
    cr_expect_eq(shale_format_from_channels(SHALE_CHANNEL_FLOAT, 32, 1), SHALE_FORMAT_R32F);
    cr_expect_eq(shale_format_from_channels(SHALE_CHANNEL_SINT, 64, 2), SHALE_FORMAT_RG64I);
    cr_expect_eq(shale_format_from_channels(SHALE_CHANNEL_FLOAT, 8, 1), SHALE_FORMAT_UNDEFINED);
}

// Such a name lists the channels from the first byte up, but from the top bit down in a packed
// word.
Test(formats, colour_layouts_are_those_that_their_vulkan_names_spell) {
    static const char letters[] = "RGBA";
    FOR_EACH_FORMAT (format) {
        if (format->compressed || format->has_depth || format->has_stencil)
            continue;
        const char *pack = strstr(format->vulkan_name, "PACK");
        cr_expect_eq(format->packed, pack != NULL, "%s", format->name);
        long used = 0, unit = pack ? strtol(pack + strlen("PACK"), NULL, 10) : 0;
        for (char *next = (char *)format->vulkan_name; isupper(*next);) {
            const char *letter = strchr(letters, *next);
            long bits = strtol(next + 1, &next, 10);
            long offset = unit ? used / unit * unit + unit - used % unit - bits : used;
            shale_channel channel = format->channels[letter ? letter - letters : 0];
            cr_expect(!letter || (channel.offset == offset && channel.bits == bits), "%s",
                      format->name);
            used += bits;
        }
        cr_expect_eq(used, 8 * format->bytes, "%s", format->name);
    }
}

static void check_decoding(const shale_format_info *format, const raw_texel texels[BATCH_LANES]) {
    uint8_t packed[BATCH_LANES * sizeof(raw_texel)];
    lanes want[4], got[4], words[TEXEL_WORDS];
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        memcpy(packed + lane * format->bytes, &texels[lane], format->bytes);
        for (int c = 0; c < 4; c++)
            want[c].u32[lane] = reference_decode(format, &texels[lane], c);
    }
    FOR_EACH_ISA (set) {
        codec_for(set)->load(packed, format->bytes, BATCH_LANES, words);
        codec_for(set)->decode(format, words, (lanes *[]){&got[0], &got[1], &got[2], &got[3]});
        for (int i = 0; i < 4 * BATCH_LANES; i++)
            if (got[i % 4].u32[i / 4] != want[i % 4].u32[i / 4])
                cr_assert_fail("%s, %s, channel %d: got %08X, want %08X", format->name,
                               isa_name(set), i % 4, got[i % 4].u32[i / 4], want[i % 4].u32[i / 4]);
    }
}

static void check_encoding(const shale_format_info *format, const lanes values[4]) {
    uint8_t got[ISA_COUNT][BATCH_LANES * sizeof(raw_texel)];
    FOR_EACH_ISA (set) {
        lanes words[TEXEL_WORDS];
        codec_for(set)->encode(
            format, (const lanes *[]){&values[0], &values[1], &values[2], &values[3]}, words);
        codec_for(set)->store(got[set], format->bytes, BATCH_LANES, words);
    }
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        const uint32_t in[4] = {values[0].u32[lane], values[1].u32[lane], values[2].u32[lane],
                                values[3].u32[lane]};
        raw_texel want = reference_encode(format, in);
        FOR_EACH_ISA (set)
            if (memcmp(got[set] + lane * format->bytes, &want, format->bytes) != 0)
                cr_assert_fail("%s, %s: %08X %08X %08X %08X", format->name, isa_name(set), in[0],
                               in[1], in[2], in[3]);
    }
}

// Formats of one channel get every code up to 16 bits.
Test(formats, decoding_matches_the_reference) {
    dice state = 1;
    float_mode_swap(FLOAT_MODE_FLUSH);
    FOR_EACH_FORMAT (format) {
        bool exhaustive = format->channel_count == 1 && format->bytes <= 2;
        uint32_t count = format->compressed ? 0 : exhaustive ? 1u << 8 * format->bytes : 2048;
        for (uint32_t first = 0; first < count; first += BATCH_LANES) {
            raw_texel texels[BATCH_LANES];
            for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
                for (size_t i = 0; i < sizeof(raw_texel); i++)
                    texels[lane].bytes[i] = (uint8_t)(exhaustive && i < 2 ? (first + lane) >> 8 * i
                                                                          : roll(&state, 256));
            check_decoding(format, texels);
        }
    }
}

// Values at or next to a code, or halfway between two, are where rounding goes wrong.
static uint32_t roll_value(dice *state, const shale_format_info *format, int c) {
    raw_texel texel;
    for (size_t i = 0; i < sizeof texel; i++)
        texel.bytes[i] = (uint8_t)roll(state, 256);
    uint32_t exact = reference_decode(format, &texel, c), nudge = roll(state, 3) - 1;
    texel.bytes[format->channels[c].offset / 8] ^= (uint8_t)(1 << format->channels[c].offset % 8);
    float neighbour = float_from_bits(reference_decode(format, &texel, c));
    switch (roll(state, 5)) {
    case 0: return float_bits(roll_awkward(state));
    case 1: return float_bits(roll_between(state, -1.2f, 1.2f));
    case 2: return exact + nudge;
    default: return float_bits((float_from_bits(exact) + neighbour) / 2) + nudge;
    }
}

Test(formats, encoding_matches_the_reference) {
    dice state = 2;
    float_mode_swap(FLOAT_MODE_FLUSH);
    FOR_EACH_FORMAT (format) {
        for (int batch = 0; batch < (format->compressed ? 0 : 24); batch++) {
            lanes values[4];
            for (int i = 0; i < 4 * BATCH_LANES; i++)
                values[i % 4].u32[i / 4] = roll_value(&state, format, i % 4);
            check_encoding(format, values);
        }
    }
}

Test(formats, srgb_changes_code_exactly_at_each_threshold) {
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (int code = 0; code < SRGB_CODES - 1; code++) {
        lanes values[4] = {0};
        uint32_t near = float_bits((float)srgb_to_linear((code + 0.5) / 255));
        for (uint32_t lane = 0; lane < BATCH_LANES; lane++) {
            values[0].u32[lane] = near + lane - BATCH_LANES / 2;
            values[1].f32[lane] = (float)srgb_to_linear((code + lane / (double)BATCH_LANES) / 255);
        }
        check_encoding(shale_format_describe(SHALE_FORMAT_RG8_SRGB), values);
    }
}

Test(formats, single_texels_worked_out_by_hand) {
    static const struct {
        const char *why;
        shale_format format;
        float channels[4];
        uint32_t word;
    } cases[] = {
        {"a tie goes to even", SHALE_FORMAT_RGBA8, {0.5f, -1, NAN, 2}, 0xFF000080},
        {"blue comes first", SHALE_FORMAT_BGRA8, {1, 0, 0, 0}, 0x00FF0000},
        {"alpha is linear", SHALE_FORMAT_RGBA8_SRGB, {0.5f, 0, 0, 0.5f}, 0x800000BC},
        {"-1 is not the lowest code", SHALE_FORMAT_RG8_SNORM, {-1, 1}, 0x7F81},
        {"halves truncate", SHALE_FORMAT_RG16F, {1.9999f, 1e9f}, 0x7BFF3FFF},
        {"small floats have no sign", SHALE_FORMAT_RG11B10F, {1, -1, INFINITY}, 0xF80003C0},
        {"the exponent is shared", SHALE_FORMAT_RGB9E5, {1, 0.5f, 0}, 0x80010100},
        {"depth has 24 bits", SHALE_FORMAT_D24, {0.75f}, 0xBFFFFF},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t channels[4], words[TEXEL_WORDS];
        memcpy(channels, cases[i].channels, sizeof channels);
        texel_encode(shale_format_describe(cases[i].format), channels, words);
        cr_expect_eq(words[0], cases[i].word, "%s: got %08X", cases[i].why, words[0]);
    }
}

static void check_runs_and_scatters(const texel_codec *codec, dice *state, uint32_t bytes) {
    uint32_t count = 1 + roll(state, BATCH_LANES);
    uint8_t *from = malloc(count * bytes), *to = calloc(count, bytes);
    for (uint32_t i = 0; i < count * bytes; i++)
        from[i] = (uint8_t)roll(state, 256);
    lanes words[TEXEL_WORDS], offsets;
    codec->load(from, bytes, count, words);
    codec->store(to, bytes, count, words);
    cr_assert_arr_eq(to, from, count * bytes);

    uint64_t active = roll_lanes(state) & UINT64_MAX >> (BATCH_LANES - count);
    const bool ascends = roll(state, 2);
    for (uint32_t lane = 0; lane < BATCH_LANES; lane++)
        offsets.u32[lane] =
            active >> lane & 1 ? (ascends ? lane : count - 1 - lane) * bytes : roll_word(state);
    memset(to, 0, count * bytes);
    codec->gather(from, &offsets, active, bytes, words);
    codec->scatter(to, &offsets, active, bytes, words);
    for (uint32_t i = 0; i < count * bytes; i++) {
        uint32_t lane = ascends ? i / bytes : count - 1 - i / bytes,
                 want = active >> lane & 1 ? from[i] : 0;
        if (to[i] != want || (words[i % bytes / 4].u32[lane] >> i % bytes % 4 * 8 & 0xFF) != want)
            cr_assert_fail("byte %u of %u texels of %u bytes", i, count, bytes);
    }
    free(from);
    free(to);
}

Test(formats, runs_and_scatters_touch_only_their_texels) {
    static const uint32_t sizes[] = {1, 2, 3, 4, 6, 8, 12, 16};
    dice state = 3;
    FOR_EACH_ISA (set)
        for (size_t i = 0; i < 20 * COUNT_OF(sizes); i++)
            check_runs_and_scatters(codec_for(set), &state, sizes[i % COUNT_OF(sizes)]);
}
