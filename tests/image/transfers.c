// Copies, clears, blits, resolves and mip chains.
#include "fixtures.h"
#include "reference.h"

#include <math.h>

static image_region checked(const image *picture, image_region region) {
    shale_error error;
    cr_assert_eq(image_region_check(picture, &region, &error), SHALE_OK, "%s", error.message);
    return region;
}

static image_region whole(const image *picture) {
    return checked(picture, (image_region){0});
}

Test(transfers, regions_of_padded_images_go_in_and_come_out) {
    static const uint32_t patch[] = {1, 2, 3, 4, 5, 6, 7, 8};
    image picture =
        image_holding(&(image_desc){SHALE_FORMAT_R32U, 512, 8, .layers = 3, .levels = 2}, NULL);
    image other = image_holding(&(image_desc){SHALE_FORMAT_RGBA8, 3, 2, 2}, NULL);
    image_region region = checked(&picture, (image_region){1, {254, 2, 1}});
    cr_assert_eq(image_region_bytes(&picture, &region, SHALE_ASPECT_DEFAULT), sizeof patch);
    image_upload(&picture, &region, patch, (texel_rows){SHALE_ASPECT_DEFAULT});
    cr_expect_eq(*texel_at(&picture, 1, 255, 2, 2), 6);

    image_region to = checked(&other, (image_region){0, {1}}), all = whole(&other);
    image_copy(&other, &to, &picture, &region, SHALE_ASPECT_DEFAULT);
    uint32_t got[12];
    image_download(&other, &all, got, (texel_rows){SHALE_ASPECT_DEFAULT});
    cr_expect_arr_eq(got, ((uint32_t[]){0, 1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8}), sizeof got);
    free(picture.memory);
    free(other.memory);
}

Test(transfers, a_region_must_be_inside_and_of_whole_blocks) {
    static const struct {
        image_region region;
        shale_status want;
    } cases[] = {
        {{0, {4, 4}, {6, 2}}, SHALE_OK},   {{1, {4}}, SHALE_OK},
        {{0, {2}, {4, 4}}, SHALE_INVALID}, {{0, {0}, {6, 4}}, SHALE_INVALID},
        {{0, {12}}, SHALE_INVALID},        {{0, {4}, {UINT32_MAX}}, SHALE_INVALID},
        {{0, {0, 0, 1}}, SHALE_INVALID},   {{2}, SHALE_INVALID},
    };
    image picture = image_holding(&(image_desc){SHALE_FORMAT_BC1, 10, 6, .levels = 2}, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        image_region region = cases[i].region;
        cr_expect_eq(image_region_check(&picture, &region, NULL), cases[i].want, "case %zu", i);
    }
    free(picture.memory);
}

Test(transfers, depth_and_stencil_are_reached_apart) {
    image picture =
        image_holding(&(image_desc){SHALE_FORMAT_D24S8, 2}, (uint32_t[]){0x11222222, 0x33444444});
    image_region all = whole(&picture), second = checked(&picture, (image_region){0, {1}});
    uint32_t depths[2] = {UINT32_MAX, UINT32_MAX};
    image_upload(&picture, &all, (uint8_t[]){0xAA, 0xBB}, (texel_rows){SHALE_ASPECT_STENCIL});
    image_clear((image_workers){0}, &picture, &second, (uint32_t[4]){float_bits(1), 7},
                1 << SHALE_DEPTH_CHANNEL);
    image_download(&picture, &all, depths, (texel_rows){SHALE_ASPECT_DEPTH});
    cr_expect_arr_eq(picture.memory, ((uint32_t[]){0xAA222222, 0xBBFFFFFF}), 8);
    cr_expect_arr_eq(depths, ((uint32_t[]){0x222222, 0xFFFFFF}), 8);
    free(picture.memory);
}

Test(transfers, a_clear_on_many_threads_fills_its_region_and_no_more) {
    image picture = image_holding(
        &(image_desc){SHALE_FORMAT_RGB16U, 301, 200, .layers = 2, .samples = 2}, NULL);
    image_region region = checked(&picture, (image_region){0, {1, 2, 1}, {299, 197}});
    image_workers workers = {isa_best(), pool_create(3)};
    image_clear(workers, &picture, &region, (uint32_t[]){1, 2, 70000, 4}, ALL_CHANNELS);
    for (uint32_t i = 0; i < 301 * 200 * 4; i++) {
        uint32_t x = i % 301, y = i / 301 % 200, slice = i / (301 * 200);
        uint16_t inside = x >= 1 && x < 300 && y >= 2 && y < 199 && slice >= 2;
        if (memcmp(texel_at(&picture, 0, x, y, slice),
                   (uint16_t[]){inside, 2 * inside, 0xFFFF * inside}, 6) != 0)
            cr_assert_fail("texel %u, %u, %u", x, y, slice);
    }
    pool_destroy(workers.threads);
    free(picture.memory);
}

Test(transfers, blits_scale_flip_and_convert) {
    static const struct {
        const char *why;
        image_region from;
        uint32_t size[2];
        shale_filter filter;
        uint32_t flips;
        float want[8];
    } cases[] = {
        {"halving averages", {0}, {2, 1}, SHALE_FILTER_LINEAR, 0, {20, 36}},
        {"nearest", {0}, {2, 1}, SHALE_FILTER_NEAREST, 0, {40, 56}},
        {"both flips", {0}, {4, 2}, SHALE_FILTER_LINEAR, 3, {56, 48, 40, 32, 24, 16, 8, 0}},
        {"the image's edge clamps, not the region's",
         {0, {0}, {2, 1}},
         {4, 1},
         SHALE_FILTER_LINEAR,
         0,
         {0, 2, 6, 10}},
    };
    image from = image_holding(&(image_desc){SHALE_FORMAT_R8_USCALED, 4, 2},
                               (uint8_t[]){0, 8, 16, 24, 32, 40, 48, 56});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FOR_EACH_ISA (set) {
            image to = image_holding(
                &(image_desc){SHALE_FORMAT_R32F, cases[i].size[0], cases[i].size[1]}, NULL);
            image_region to_region = whole(&to), from_region = checked(&from, cases[i].from);
            image_blit((image_workers){set}, &to, &to_region, &from, &from_region, cases[i].filter,
                       cases[i].flips, SHALE_ASPECT_DEFAULT);
            cr_expect_arr_eq(to.memory, cases[i].want, to.bytes, "%s", cases[i].why);
            free(to.memory);
        }
    }
    free(from.memory);
}

Test(transfers, a_blit_keeps_depth_stencil_and_layers) {
    dice state = 6;
    const image_desc desc = {SHALE_FORMAT_D24S8, 70, 3, .layers = 3};
    image from = random_image(&state, &desc), to = image_holding(&desc, NULL);
    image_region all = whole(&from);
    image_blit((image_workers){isa_best()}, &to, &all, &from, &all, SHALE_FILTER_NEAREST, 0,
               SHALE_ASPECT_DEFAULT);
    cr_expect_arr_eq(to.memory, from.memory, to.bytes);
    free(from.memory);
    free(to.memory);
}

// Sums in order for a resolve, or in pairs for a level.
static raw_texel mean_of(const shale_format_info *format, const raw_texel *texels, int count,
                         bool in_pairs) {
    if (format_is_integer(format) || format->has_stencil || (format->has_depth && !in_pairs))
        return texels[0];
    uint32_t means[4];
    for (int c = 0; c < 4; c++) {
        float values[IMAGE_MAX_SAMPLES] = {0};
        uint32_t codes = 0;
        for (int i = 0; i < count; i++) {
            values[i] = float_from_bits(reference_decode(format, &texels[i], c));
            codes += reference_code(format, &texels[i], c);
        }
        for (int step = 1; step < count; step = in_pairs ? 2 * step : step + 1)
            for (int i = 0; i < (in_pairs ? count : 1); i += 2 * step)
                values[i] += values[i + step];
        uint32_t rounded = (codes + count / 2) / count;
        means[c] = canonical_bits(in_pairs && format_is_unorm8(format) ? (float)rounded / 255
                                                                       : values[0] / (float)count);
    }
    return reference_encode(format, means);
}

// How much of the source's texel lies under the target's, in the least whole units.
static uint32_t overlap(uint32_t from_size, uint32_t from, uint32_t to_size, uint32_t to) {
    int64_t start = MAX(from * to_size, to * from_size);
    int64_t end = MIN((from + 1) * to_size, (to + 1) * from_size);
    return (uint32_t)MAX(end - start, 0) / (from_size % 2 ? 1 : to_size);
}

static raw_texel mean_by_area(const image *picture, uint32_t number, uint32_t x, uint32_t y,
                              uint32_t z) {
    const shale_format_info *format = picture->format;
    const image_level *level = &picture->levels[number], *finer = level - 1;
    bool is_volume = picture->levels[0].depth > 1;
    double sums[4] = {0};
    uint64_t codes[4] = {0}, total = 0;
    for (uint32_t k = 0; k < 27; k++) {
        uint32_t at[] = {2 * x + k % 3, 2 * y + k / 3 % 3, (is_volume ? 2 * z : 0) + k / 9};
        uint64_t weight = (uint64_t)overlap(finer->width, at[0], level->width, x) *
                          overlap(finer->height, at[1], level->height, y) *
                          overlap(finer->depth, at[2], level->depth, is_volume ? z : 0);
        if (weight == 0)
            continue;
        raw_texel texel = reference_load(picture, number - 1, at[0], at[1], is_volume ? at[2] : z);
        total += weight;
        for (int c = 0; c < 4; c++) {
            sums[c] += (double)weight * float_from_bits(reference_decode(format, &texel, c));
            codes[c] += weight * reference_code(format, &texel, c);
        }
    }
    uint32_t means[4];
    for (int c = 0; c < 4; c++) {
        uint64_t code = (2 * codes[c] + total) / (2 * total);
        double mean = sums[c] / (double)total;
        means[c] = canonical_bits(format_is_unorm8(format) ? (float)code / 255
                                  : fabs(mean) < 0x1p-126  ? 0
                                                           : (float)mean);
    }
    return reference_encode(format, means);
}

static bool halves(uint32_t size) {
    return size == 1 || size % 2 == 0;
}

static void check_level(const image *picture, uint32_t number) {
    const image_level *level = &picture->levels[number], *finer = level - 1;
    int corners = picture->levels[0].depth > 1 ? 8 : 4;
    for (uint32_t i = 0; i < level->width * level->height * level->depth * picture->layers; i++) {
        uint32_t x = i % level->width, y = i / level->width % level->height,
                 z = i / level->width / level->height;
        raw_texel under[8];
        for (int k = 0; k < corners; k++)
            under[k] = reference_load(picture, number - 1, MIN(2 * x + k % 2, finer->width - 1),
                                      MIN(2 * y + k / 2 % 2, finer->height - 1),
                                      corners == 8 ? MIN(2 * z + k / 4, finer->depth - 1) : z);
        bool is_plain = (halves(finer->width) && halves(finer->height) && halves(finer->depth)) ||
                        format_is_integer(picture->format) || picture->format->has_stencil;
        raw_texel want = is_plain ? mean_of(picture->format, under, corners, true)
                                  : mean_by_area(picture, number, x, y, z);
        if (memcmp(texel_at(picture, number, x, y, z), &want, picture->format->bytes) != 0)
            cr_assert_fail("%s, level %u, texel %u, %u, %u", picture->format->name, number, x, y,
                           z);
    }
}

static isa roll_isa(dice *state) {
    isa set = roll(state, ISA_COUNT);
    return isa_available(set) ? set : ISA_PORTABLE;
}

Test(transfers, generated_levels_match_the_reference) {
    static const image_desc shapes[] = {
        {0, 131, 3, 1, 1, 8}, {0, 2, 9, 1, 2, 4}, {0, 6, 2, 5, 1, 3}, {0, 4, 2, 4, 1, 3}};
    dice state = 7;
    float_mode_swap(FLOAT_MODE_FLUSH);
    FOR_EACH_FORMAT (format) {
        for (size_t i = 0; i < COUNT_OF(shapes) && !format->compressed; i++) {
            image_desc desc = shapes[i];
            desc.format = format->format;
            image picture = random_image(&state, &desc);
            image_generate_levels((image_workers){roll_isa(&state)}, &picture);
            for (uint32_t level = 1; level < desc.levels; level++)
                check_level(&picture, level);
            free(picture.memory);
        }
    }
}

Test(transfers, the_last_level_is_the_mean_of_a_picture_of_any_size) {
    dice state = 9;
    for (int turn = 0; turn < 20; turn++) {
        image_desc desc = {SHALE_FORMAT_R32F, 1 + roll(&state, 200), 1 + roll(&state, 50)};
        desc.levels = 32 - (uint32_t)__builtin_clz(desc.width | desc.height);
        image picture = image_holding(&desc, NULL);
        // Only the last column and the last row are lit.
        for (uint32_t i = 0; i < desc.width + desc.height; i++)
            memcpy(i < desc.width ? texel_at(&picture, 0, i, desc.height - 1, 0)
                                  : texel_at(&picture, 0, desc.width - 1, i - desc.width, 0),
                   &(float){1}, sizeof(float));
        image_generate_levels((image_workers){roll_isa(&state)}, &picture);
        float mean;
        memcpy(&mean, texel_at(&picture, desc.levels - 1, 0, 0, 0), sizeof mean);
        cr_expect_float_eq(mean, (desc.width + desc.height - 1.0) / desc.width / desc.height, 1e-6);
        free(picture.memory);
    }
}

Test(transfers, resolves_match_the_reference) {
    enum { WIDTH = 67, LAYERS = 2, AGREEING = 21 };
    dice state = 8;
    float_mode_swap(FLOAT_MODE_FLUSH);
    FOR_EACH_FORMAT (format) {
        if (format->compressed)
            continue;
        uint32_t samples = 2 << roll(&state, 4);
        image from = random_image(
            &state, &(image_desc){format->format, WIDTH, .layers = LAYERS, .samples = samples});
        // The samples of the first texels agree, as they do inside a triangle.
        for (uint32_t sample = 1; sample < samples; sample++)
            memcpy(texel_at(&from, 0, 0, 0, sample), from.memory, (size_t)AGREEING * format->bytes);
        image to = image_holding(&(image_desc){format->format, WIDTH, .layers = LAYERS}, NULL);
        image_region all = whole(&to);
        image_resolve((image_workers){roll_isa(&state)}, &to, &all, &from, &all, RESOLVE_USUAL,
                      SHALE_ASPECT_DEFAULT);
        for (uint32_t i = 0; i < WIDTH * LAYERS; i++) {
            raw_texel texels[IMAGE_MAX_SAMPLES];
            for (uint32_t sample = 0; sample < samples; sample++)
                texels[sample] =
                    reference_load(&from, 0, i % WIDTH, 0, i / WIDTH * samples + sample);
            raw_texel want = mean_of(format, texels, (int)samples, false);
            if (memcmp(texel_at(&to, 0, i % WIDTH, 0, i / WIDTH), &want, format->bytes) != 0)
                cr_assert_fail("%s, %u samples, texel %u", format->name, samples, i);
        }
        free(from.memory);
        free(to.memory);
    }
}

// The depth is in the low 24 bits of a word, and the stencil above it.
Test(transfers, an_aspect_is_resolved_or_blitted_alone) {
    static const uint32_t samples[] = {0x07000010, 0xF0800000, 0x03000004, 0x09000020};
    static const struct {
        resolve_mode mode;
        shale_aspect aspect;
        shale_format to;
        uint32_t want;
    } cases[] = {
        {RESOLVE_USUAL, SHALE_ASPECT_DEFAULT, SHALE_FORMAT_D24S8, 0x07000010},
        {RESOLVE_MIN, SHALE_ASPECT_DEFAULT, SHALE_FORMAT_D24S8, 0x03000004},
        {RESOLVE_SAMPLE_ZERO, SHALE_ASPECT_DEPTH, SHALE_FORMAT_D24S8, 0xAA000010},
        {RESOLVE_SAMPLE_ZERO, SHALE_ASPECT_STENCIL, SHALE_FORMAT_D24S8, 0x07AAAAAA},
        {RESOLVE_SAMPLE_ZERO, SHALE_ASPECT_STENCIL, SHALE_FORMAT_S8, 0x07},
        {RESOLVE_AVERAGE, SHALE_ASPECT_DEPTH, SHALE_FORMAT_D24S8, 0xAA20000D},
        {RESOLVE_MAX, SHALE_ASPECT_DEPTH, SHALE_FORMAT_D24, 0xAA800000},
        {RESOLVE_MAX, SHALE_ASPECT_STENCIL, SHALE_FORMAT_D24S8, 0xF0AAAAAA},
        {RESOLVE_MIN, SHALE_ASPECT_STENCIL, SHALE_FORMAT_S8, 0x03},
    };
    image from = image_holding(&(image_desc){SHALE_FORMAT_D24S8, 1, .samples = 4}, samples);
    image one = image_holding(&(image_desc){SHALE_FORMAT_D24S8, 1}, samples);
    image_region all = whole(&one);
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        image to = image_holding(&(image_desc){cases[i / 2].to, 1}, &(uint32_t){0xAAAAAAAA});
        image_workers workers = {isa_best()};
        if (i % 2 && cases[i / 2].mode == RESOLVE_SAMPLE_ZERO)
            image_blit(workers, &to, &all, &one, &all, SHALE_FILTER_NEAREST, 0,
                       cases[i / 2].aspect);
        else
            image_resolve(workers, &to, &all, &from, &all, cases[i / 2].mode, cases[i / 2].aspect);
        cr_expect_arr_eq(to.memory, &cases[i / 2].want, to.format->bytes, "case %zu", i);
        free(to.memory);
    }
    free(from.memory);
    free(one.memory);
}

Test(transfers, extremes_of_floats_go_by_value) {
    image from = image_holding(&(image_desc){SHALE_FORMAT_D32F, 1, .samples = 4},
                               (float[]){-1, 0.5f, -3, 0.25f});
    image to = image_holding(&(image_desc){SHALE_FORMAT_D32FS8, 1}, NULL);
    image_region all = whole(&to);
    for (resolve_mode mode = RESOLVE_AVERAGE; mode <= RESOLVE_MAX; mode++) {
        image_resolve((image_workers){isa_best()}, &to, &all, &from, &all, mode,
                      SHALE_ASPECT_DEPTH);
        cr_expect_eq(*(float *)to.memory, ((float[]){-0.8125f, -3, 0.5f})[mode - RESOLVE_AVERAGE]);
    }
    free(from.memory);
    free(to.memory);
}
