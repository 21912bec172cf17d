// The decoders of BC6H, ETC2, EAC and ASTC: blocks that are worked out from the specification, and
// random ones.
#include "fixtures.h"
#include "reference.h"

#include "image/block_memo.h"

typedef struct known_block {
    const char *why;
    shale_format format;
    uint64_t halves[2];
    struct {
        int index;
        uint64_t words;
    } texels[4];
} known_block;

static uint64_t texel_of(const shale_format_info *format, const uint32_t *decoded, int index) {
    uint64_t second = format_words(format) > 1 ? decoded[block_texels(format) + index] : 0;
    return second << 32 | decoded[index];
}

static void check_known(const known_block *known, bool is_big_endian) {
    const shale_format_info *format = shale_format_describe(known->format);
    uint64_t halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = is_big_endian ? __builtin_bswap64(known->halves[i]) : known->halves[i];
    uint32_t decoded[MAX_BLOCK_WORDS];
    block_decode_portable(format, (const uint8_t *)halves, decoded);
    for (int i = 0; i < 4 && (i == 0 || known->texels[i].index); i++) {
        uint64_t got = texel_of(format, decoded, known->texels[i].index);
        cr_expect_eq(got, known->texels[i].words, "%s: texel %d is %llX", known->why,
                     known->texels[i].index, (unsigned long long)got);
    }
}

// In the colour blocks, the left column has indices 0 to 3, and the other texels 0.
Test(blocks, etc2_has_five_modes_and_eac_three_widths) {
    // clang-format off
    static const known_block cases[] = {
        {"individual", SHALE_FORMAT_ETC2_RGB, {0x4EB39880000C000A},
         {{0, 0xFFABCD56}, {4, 0xFFD5F780}, {12, 0xFF5D7F08}, {3, 0xFF8A35F0}}},
        {"differential, flipped", SHALE_FORMAT_ETC2_RGB, {0xECD5434F000C000A},
         {{0, 0xFF4BDFF8}, {4, 0xFF5FF3FF}, {8, 0xFF4DB0C1}, {15, 0xFF67CADB}}},
        {"T", SHALE_FORMAT_ETC2_RGB, {0xF9184CDB000C000A},
         {{0, 0xFF8811DD}, {4, 0xFFFDEC64}, {8, 0xFFDDCC44}, {12, 0xFFBDAC24}}},
        {"H", SHALE_FORMAT_ETC2_RGB, {0x681C266E000C000A},
         {{0, 0xFFA831FD}, {4, 0xFF6800BD}, {8, 0xFFFDEC64}, {12, 0xFFBDAC24}}},
        {"planar", SHALE_FORMAT_ETC2_RGB, {0x0000047F00001FC0},
         {{0, 0xFF000000}, {1, 0xFF000040}, {8, 0xFF008000}, {15, 0xFF00BFBF}}},
        {"punched through", SHALE_FORMAT_ETC2_RGBA1, {0xECD5434D000C000A},
         {{0, 0xFF42D6EF}, {4, 0xFF5FF3FF}, {8, 0}, {12, 0xFF3093A4}}},
        {"alpha", SHALE_FORMAT_ETC2_RGBA, {0x672D7C0000000000, 0xF9184CDB000C000A},
         {{0, 0x538811DD}, {4, 0x79FDEC64}, {1, 0x658811DD}}},
        {"11 bits", SHALE_FORMAT_EAC_R, {0x672D7C0000000000}, {{0, 668 * 32 + 10}, {4, 972 * 32 + 15}}},
        {"signed, with no multiplier, and from -128", SHALE_FORMAT_EAC_RG_SNORM,
         {0x3C0D7C0000000000, 0x801D7C0000000000}, {{0, 0x80010000 + 15054}, {4, 0x89E30000 + 15663}}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_known(&cases[i], true);
}

#define MAGENTA 0x3C003C0000003C00

// Mode 0x42 is a 4 x 4 grid of 2-bit weights. Here its first row has 0, 21, 43 and 64.
Test(blocks, astc_interpolates_and_gives_magenta_for_what_it_cannot_decode) {
    const uint64_t black_to_white = 0x42 | UINT64_C(0xFF) << 25, ramp = UINT64_C(0x27) << 56;
    // clang-format off
    const known_block cases[] = {
        {"halves", SHALE_FORMAT_ASTC_4X4, {black_to_white, ramp},
         {{0, 0x3C00000000000000}, {1, 0x3C00354035403540}, {2, 0x3C00395F395F395F}, {3, 0x3C003C003C003C00}}},
        {"sRGB", SHALE_FORMAT_ASTC_4X4_SRGB, {black_to_white, ramp},
         {{0, 0xFF000000}, {1, 0xFF545454}, {2, 0xFFABABAB}, {3, 0xFFFFFFFF}}},
        {"a grid that is stretched", SHALE_FORMAT_ASTC_10X10_SRGB, {black_to_white, ramp},
         {{1, 0xFF1C1C1C}, {3, 0xFF545454}, {9, 0xFFFFFFFF}, {39, 0xFF000000}}},
        {"one colour", SHALE_FORMAT_ASTC_12X12, {0xFFFFFFFFFFFFFDFC, 0xFFFFFFFE80000003},
         {{143, 0x3C003BFF38000300}}},
        {"one HDR colour", SHALE_FORMAT_ASTC_6X5, {0xFFFFFFFFFFFFFFFC}, {{29, MAGENTA}}},
        {"an empty void extent", SHALE_FORMAT_ASTC_4X4, {0xDFC}, {{0, MAGENTA}}},
        {"HDR endpoints", SHALE_FORMAT_ASTC_4X4, {black_to_white | 2 << 13, ramp}, {{1, MAGENTA}}},
        {"a reserved mode", SHALE_FORMAT_ASTC_8X8_SRGB, {0}, {{63, 0xFFFF00FF}}},
        {"a grid that is too wide", SHALE_FORMAT_ASTC_4X4, {black_to_white | 1 << 7}, {{0, MAGENTA}}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_known(&cases[i], false);
}

// Both sides are of exactly the right size, so that a sanitizer sees any overrun.
static uint64_t hash_of_random_blocks(const shale_format_info *format, uint64_t hash) {
    uint32_t *block = malloc(format->bytes),
             *decoded = malloc(block_texels(format) * format_words(format) * sizeof *decoded);
    dice state = format->format;
    for (int count = 0; count < 10000; count++) {
        for (uint32_t i = 0; i < format->bytes / 4; i++)
            block[i] = roll_word(&state);
        block_decode_portable(format, (const uint8_t *)block, decoded);
        for (int i = 0; i < format->block_size[0] * format->block_size[1]; i++) {
            hash = (hash ^ texel_of(format, decoded, i)) * 0x100000001B3;
            hash ^= hash >> 32;
        }
    }
    free(decoded);
    free(block);
    return hash;
}

// Decoders that were written apart from these give the same texels for these blocks.
Test(blocks, random_blocks_keep_their_texels) {
    static const struct {
        shale_format first, last;
        uint64_t hash;
    } families[] = {
        {SHALE_FORMAT_BC6H, SHALE_FORMAT_BC6H_SIGNED, 0x990A0E5F8001B0A0},
        {SHALE_FORMAT_ETC2_RGB, SHALE_FORMAT_ETC2_RGBA_SRGB, 0x09A05DD539A791A3},
        {SHALE_FORMAT_EAC_R, SHALE_FORMAT_EAC_RG_SNORM, 0x6299DA732ED70FD6},
        {SHALE_FORMAT_ASTC_4X4, SHALE_FORMAT_ASTC_12X12_SRGB, 0xC2F762E15768B660},
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        uint64_t hash = 0;
        for (shale_format each = families[i].first; each <= families[i].last; each++)
            hash = hash_of_random_blocks(shale_format_describe(each), hash);
        cr_expect_eq(hash, families[i].hash, "from %s on: %llX",
                     shale_format_describe(families[i].first)->name, (unsigned long long)hash);
    }
}

// A batch of 8 x 8 pixels, or one row of them, which are `step` texels apart.
static void check_patch(dice *state, const image *picture, float step, bool is_row,
                        block_memo *memo) {
    lanes at[2], got[4];
    for (int axis = 0; axis < 2; axis++) {
        float start = (float)roll(state, 4 * (is_row && axis ? 14 : 30)) / 4;
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            int in_square = (lane >> axis & 1) | (lane >> axis >> 1 & 2) | (lane >> axis >> 2 & 4);
            at[axis].f32[lane] = start + step * (float)(!is_row ? in_square : axis ? 0 : lane);
        }
    }
    const sampling_case job = {
        {IMAGE_SAMPLE, IMAGE_2D, .memo = memo},
        .picture = picture,
        .view = {.level_count = 1, .layer_count = 1},
        .args = {&at[0], &at[1]},
        .active = roll_lanes(state),
        .sampler = {.address = {SHALE_ADDRESS_CLAMP, SHALE_ADDRESS_CLAMP}, .unnormalized = true}};
    const image_view view = whole_view(picture);
    if (memo)
        forget_windows(memo);
    image_sampler sampler;
    image_sampler_init(&sampler, &job.sampler, NULL);
    FOR_EACH_ISA (set) {
        run_operation(set, &job.op, &view, &sampler, job.args, job.active,
                      (lanes *[]){got, got + 1, got + 2, got + 3});
        for (int i = 0; i < 4 * BATCH_LANES; i++)
            if (job.active >> i / 4 & 1 &&
                got[i % 4].u32[i / 4] != reference_sample(&job, i / 4, i % 4))
                cr_assert_fail("%s, %s, step %g, lane %d", picture->format->name, isa_name(set),
                               step, i / 4);
    }
}

Test(blocks, near_and_far_footprints_find_their_texels) {
    static const float steps[] = {0.125f, 0.5f, 1, 1, 2, 5};
    static block_memo memo;
    dice state = 1;
    float_mode_swap(FLOAT_MODE_FLUSH);
    FOR_EACH_FORMAT (format) {
        if (!format->compressed)
            continue;
        for (int is_row = 0; is_row < 2; is_row++) {
            image picture =
                image_of_varied_blocks(&state, format, is_row ? 521 : 47, is_row ? 14 : 41);
            for (size_t i = 0; i < 2 * COUNT_OF(steps); i++)
                check_patch(&state, &picture, steps[i / 2], is_row, i % 2 ? &memo : NULL);
            free(picture.memory);
        }
    }
}
