// Fetches, writes and queries, and what happens when an operation and its view do not agree.
#include "fixtures.h"
#include "reference.h"

#include "image/block_memo.h"

#include <stdlib.h>

typedef struct texel_lanes {
    lanes values[IMAGE_ARG_COUNT];
    const lanes *args[IMAGE_ARG_COUNT];
} texel_lanes;

typedef struct texel_place {
    uint32_t level, x, y, slice;
    bool inside;
} texel_place;

static image roll_any_image(dice *state) {
    const shale_format_info *format = next_format(roll(state, SHALE_FORMAT_END - 1));
    image_desc desc = {format->format, 1 + roll(state, 20), 1 + roll(state, 9), 1, 1, 1, 1};
    *(roll(state, 2) ? &desc.layers : &desc.depth) = 1 + roll(state, 4);
    if (desc.depth == 1 && !format->compressed && !roll(state, 3))
        desc.samples = 2 << roll(state, 4);
    else
        desc.levels = 1 + roll(state, image_full_levels(desc.width, desc.height, desc.depth));
    return random_image(state, &desc);
}

// Mostly below the limit, but sometimes just outside it or anywhere at all. Lanes often agree.
static void roll_indices(dice *state, texel_lanes *made, image_arg which, uint32_t limit) {
    bool tame = roll(state, 2);
    for (int lane = 0; lane < BATCH_LANES; lane++)
        made->values[which].u32[lane] = tame || roll(state, 8) ? roll(state, limit)
                                        : roll(state, 3)       ? roll(state, limit + 3) - 1
                                                               : roll_word(state);
    made->args[which] = &made->values[which];
    for (int lane = 1, shares = (int)roll(state, 2); shares && lane < BATCH_LANES; lane++)
        made->values[which].u32[lane] = made->values[which].u32[0];
}

static void roll_coordinates(dice *state, const image *picture, texel_lanes *made) {
    const image_level *base = &picture->levels[0];
    *made = (texel_lanes){0};
    roll_indices(state, made, IMAGE_ARG_X, base->width);
    roll_indices(state, made, IMAGE_ARG_Y, base->height);
    if (roll(state, 2))
        roll_indices(state, made, base->depth > 1 ? IMAGE_ARG_Z : IMAGE_ARG_LAYER,
                     base->depth * picture->layers);
    if (roll(state, 2))
        roll_indices(state, made, picture->samples > 1 ? IMAGE_ARG_SAMPLE : IMAGE_ARG_LOD,
                     picture->samples * picture->level_count);
    if (!roll(state, 4))
        roll_indices(state, made, IMAGE_ARG_OFFSET_X + roll(state, 3), 2);
}

static texel_place place_of(const image *picture, const texel_lanes *made, int lane) {
#define ARG(name) made->values[IMAGE_ARG_##name].u32[lane]
    uint32_t slice = ARG(Z) + ARG(OFFSET_Z) + ARG(LAYER);
    texel_place at = {ARG(LOD), ARG(X) + ARG(OFFSET_X), ARG(Y) + ARG(OFFSET_Y),
                      slice * picture->samples + ARG(SAMPLE)};
    const image_level *level = &picture->levels[at.level < picture->level_count ? at.level : 0];
    at.inside = at.level < picture->level_count && at.x < level->width && at.y < level->height &&
                slice < level->depth * picture->layers && ARG(SAMPLE) < picture->samples;
    return at;
#undef ARG
}

static void check_fetch(isa set, const image *picture, const texel_lanes *made, uint64_t active,
                        block_memo *memo) {
    image_view view = whole_view(picture);
    lanes got[4], inside;
    run_operation(set, &(image_op){IMAGE_FETCH, .memo = memo}, &view, NULL, made->args, active,
                  (lanes *[]){&got[0], &got[1], &got[2], &got[3]});
    run_operation(set, &(image_op){IMAGE_CONTAINS}, &view, NULL, made->args, active,
                  (lanes *[4]){&inside});
    for (; active; active &= active - 1) {
        int lane = __builtin_ctzll(active);
        texel_place at = place_of(picture, made, lane);
        raw_texel texel =
            at.inside ? reference_load(picture, at.level, at.x, at.y, at.slice) : (raw_texel){0};
        for (int c = 0; c < 4; c++) {
            uint32_t want;
            int source = reference_source(picture->format, &(image_view_desc){0}, c, &want);
            want = source < 0 ? want : reference_decode(picture->format, &texel, source);
            if (got[c].u32[lane] != want || inside.i32[lane] != -at.inside)
                cr_assert_fail("%s, %s: got %08X, want %08X", picture->format->name, isa_name(set),
                               got[c].u32[lane], want);
        }
    }
}

// Where lanes write one texel, the last wins.
static void check_write(isa set, const image *picture, const texel_lanes *made, uint64_t active) {
    image got = copy_of_image(picture), want = copy_of_image(picture);
    image_view view = whole_view(&got);
    run_operation(set, &(image_op){IMAGE_WRITE}, &view, NULL, made->args, active, (lanes *[4]){0});
    for (int lane = 0; lane < BATCH_LANES && !picture->format->compressed; lane++) {
        texel_place at = place_of(picture, made, lane);
        const lanes *values = &made->values[IMAGE_ARG_TEXEL_R];
        raw_texel texel = reference_encode(picture->format,
                                           (uint32_t[]){values[0].u32[lane], values[1].u32[lane],
                                                        values[2].u32[lane], values[3].u32[lane]});
        if (at.inside && active >> lane & 1)
            memcpy(texel_at(&want, at.level, at.x, at.y, at.slice), &texel, picture->format->bytes);
    }
    cr_assert_arr_eq(got.memory, want.memory, want.bytes, "%s, %s", picture->format->name,
                     isa_name(set));
    free(got.memory);
    free(want.memory);
}

Test(access, fetches_and_writes_match_the_reference) {
    dice state = 4;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (int round = 0; round < 600; round++) {
        image picture = roll_any_image(&state);
        texel_lanes made;
        roll_coordinates(&state, &picture, &made);
        for (int i = 0; i < 4 * BATCH_LANES; i++) {
            made.values[IMAGE_ARG_TEXEL_R + i % 4].f32[i / 4] = roll_between(&state, -1, 2);
            made.args[IMAGE_ARG_TEXEL_R + i % 4] = &made.values[IMAGE_ARG_TEXEL_R + i % 4];
        }
        uint64_t active = roll_lanes(&state);
        FOR_EACH_ISA (set) {
            check_fetch(set, &picture, &made, active, NULL);
            check_write(set, &picture, &made, active);
        }
        free(picture.memory);
    }
}

// A lane that has a block to itself decodes only its own texel.
Test(access, single_texels_are_those_of_whole_blocks) {
    dice state = 5;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (shale_format format = SHALE_FORMAT_BC1_RGB; format <= SHALE_FORMAT_EAC_RG_SNORM;
         format++) {
        for (int round = 0; round < 40; round++) {
            image picture = random_image(
                &state, &(image_desc){format, BATCH_LANES * BLOCK_EXTENT, BLOCK_EXTENT});
            texel_lanes made = {0};
            for (int lane = 0; lane < BATCH_LANES; lane++) {
                if (format == SHALE_FORMAT_BC7) { // each mode is as likely, the reserved one too
                    uint8_t *first = &picture.memory[lane * picture.format->bytes];
                    *first = (uint8_t)((*first | 1) << roll(&state, 9));
                }
                made.values[IMAGE_ARG_X].u32[lane] =
                    lane * BLOCK_EXTENT + roll(&state, BLOCK_EXTENT);
                made.values[IMAGE_ARG_Y].u32[lane] = roll(&state, BLOCK_EXTENT);
            }
            made.args[IMAGE_ARG_X] = &made.values[IMAGE_ARG_X];
            made.args[IMAGE_ARG_Y] = &made.values[IMAGE_ARG_Y];
            FOR_EACH_ISA (set)
                check_fetch(set, &picture, &made, UINT64_MAX, NULL);
            free(picture.memory);
        }
    }
}

// Later fetches find some parts of a block in the memo, and decode others.
Test(access, parts_of_astc_blocks_are_those_of_whole_blocks) {
    enum { SIDE = 60 };
    static block_memo memo;
    dice state = 6;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (shale_format format = SHALE_FORMAT_ASTC_4X4; format <= SHALE_FORMAT_ASTC_12X12_SRGB;
         format++) {
        image picture = image_of_varied_blocks(&state, shale_format_describe(format), SIDE, SIDE);
        memset(picture.memory, 0, picture.format->bytes); // a block of one colour
        texel_lanes made = {0};
        made.args[IMAGE_ARG_X] = &made.values[IMAGE_ARG_X];
        made.args[IMAGE_ARG_Y] = &made.values[IMAGE_ARG_Y];
        for (int round = 0; round < 4; round++) {
            FOR_EACH_ISA (set) {
                for (int i = 0; i < 2 * BATCH_LANES; i++)
                    made.values[IMAGE_ARG_X + i % 2].u32[i / 2] = roll(&state, SIDE + 2);
                check_fetch(set, &picture, &made, roll_lanes(&state), &memo);
            }
        }
        free(picture.memory);
    }
}

Test(access, queries_describe_the_view) {
    static const struct {
        const char *why;
        image_op op;
        uint32_t lod, want[3];
    } cases[] = {
        {"an array", {IMAGE_QUERY_SIZE, IMAGE_2D, true}, 0, {10, 6, 12}},
        {"a later level", {IMAGE_QUERY_SIZE, IMAGE_2D}, 2, {2, 1, 0}},
        {"cubes are counted whole", {IMAGE_QUERY_SIZE, IMAGE_CUBE, true}, 1, {5, 3, 2}},
        {"a 1D array", {IMAGE_QUERY_SIZE, IMAGE_1D, true}, 0, {10, 12, 0}},
        {"a level that is not there", {IMAGE_QUERY_SIZE, IMAGE_2D, true}, 3, {0, 0, 0}},
        {"levels", {IMAGE_QUERY_LEVELS}, 0, {3, 3, 3}},
        {"samples", {IMAGE_QUERY_SAMPLES}, 0, {1, 1, 1}},
    };
    image picture =
        image_holding(&(image_desc){SHALE_FORMAT_R8, 20, 12, .layers = 13, .levels = 5}, NULL);
    image_view view;
    cr_assert_eq(
        image_view_init(&view, &picture,
                        &(image_view_desc){.first_level = 1, .level_count = 3, .first_layer = 1},
                        NULL),
        SHALE_OK);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FOR_EACH_ISA (set) {
            lanes lod = {.u32 = {cases[i].lod}}, got[3];
            run_operation(set, &cases[i].op, &view, NULL,
                          (const lanes *[IMAGE_ARG_COUNT]){[IMAGE_ARG_LOD] = &lod}, 1,
                          (lanes *[4]){&got[0], &got[1], &got[2]});
            for (int c = 0; c < 3; c++)
                cr_expect_eq(got[c].u32[0], cases[i].want[c], "%s: result %d is %u", cases[i].why,
                             c, got[c].u32[0]);
        }
    }
    free(picture.memory);
}

Test(access, atomics_get_the_address_of_a_texel_or_none) {
    image picture =
        image_holding(&(image_desc){SHALE_FORMAT_R32U, 3, 2, .layers = 2, .samples = 4}, NULL);
    image_view view = whole_view(&picture);
    cr_expect_eq(image_texel_address(&view, 2, 1, 1, 3, 4), picture.memory + picture.bytes - 4);
    cr_expect_eq(image_texel_address(&view, 1, 0, 0, 1, 4), picture.memory + 28);
    static const uint32_t refused[][5] = {
        {3, 0, 0, 0, 4}, {0, 2, 0, 0, 4}, {0, 0, 2, 0, 4}, {0, 0, 0, 4, 4}, {0, 0, 0, 0, 8}};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        cr_expect_null(image_texel_address(&view, refused[i][0], refused[i][1], refused[i][2],
                                           refused[i][3], refused[i][4]));
    cr_expect_null(image_texel_address(NULL, 0, 0, 0, 0, 4));
    free(picture.memory);
}

static void roll_any_operation(dice *state, image_op *op, texel_lanes *made) {
    op->kind = (uint8_t)roll(state, IMAGE_QUERY_SAMPLES + 1);
    op->shape = (uint8_t)roll(state, IMAGE_CUBE + 1);
    op->arrayed = roll(state, 2);
    op->implicit_lod = roll(state, 2);
    op->component = (uint8_t)roll(state, 256);
    for (int i = 0; i < IMAGE_ARG_COUNT; i++) {
        roll_indices(state, made, i, 4);
        for (int lane = 0, style = (int)roll(state, 3); style && lane < BATCH_LANES; lane++)
            made->values[i].f32[lane] =
                style == 1 ? roll_between(state, 0.3f, 0.7f) : roll_awkward(state);
        made->args[i] = roll(state, i < IMAGE_ARG_LAYER ? 8 : 2) ? made->args[i] : NULL;
    }
}

// A sanitizer sees any access outside the image.
Test(access, any_operation_on_any_view_is_safe_and_the_same_on_each_isa) {
    dice state = 5;
    for (int round = 0; round < 4000; round++) {
        image picture = roll_any_image(&state);
        image_op op = {0};
        texel_lanes made;
        roll_any_operation(&state, &op, &made);
        image_view view = whole_view(&picture);
        if (!picture.format->compressed && !roll(&state, 5))
            image_view_of_buffer(&view, picture.format->format, picture.memory,
                                 roll(&state, 2) * picture.bytes, NULL);
        image_sampler sampler;
        shale_address_mode mode = roll(&state, SHALE_ADDRESS_MIRROR_ONCE + 1);
        image_sampler_init(&sampler,
                           &(shale_sampler_desc){.mag_filter = roll(&state, 2),
                                                 .address = {mode, mode, mode},
                                                 .max_anisotropy = 4},
                           NULL);
        lanes got[ISA_COUNT][4] = {0};
        FOR_EACH_ISA (set) {
            run_operation(set, &op, &view, &sampler, made.args, UINT64_MAX,
                          (lanes *[]){&got[set][0], &got[set][1], &got[set][2], &got[set][3]});
            if (memcmp((uint8_t *)got[set], (uint8_t *)got[0], sizeof got[0]) != 0)
                cr_assert_fail("round %d, %s, %s", round, view.format->name, isa_name(set));
        }
        free(picture.memory);
    }
}

Test(access, a_missing_view_reads_as_zero) {
    for (int kind = 0; kind <= IMAGE_QUERY_SAMPLES; kind++) {
        lanes got = {.u32 = {7}};
        run_operation(isa_best(), &(image_op){kind, IMAGE_2D}, NULL, NULL,
                      (const lanes *[IMAGE_ARG_COUNT]){0}, 1, (lanes *[4]){[3] = &got});
        cr_expect_eq(got.u32[0], kind == IMAGE_WRITE ? 7 : 0);
    }
}

Test(access, views_see_blocks_as_texels_and_slices_as_layers) {
    image blocks = image_holding(&(image_desc){SHALE_FORMAT_BC1, 20, 12, .levels = 2}, NULL);
    image volume = image_holding(&(image_desc){SHALE_FORMAT_R32U, 4, 4, 8, .levels = 2}, NULL);
    image_view view;
    cr_assert_eq(image_view_init(&view, &blocks,
                                 &(image_view_desc){SHALE_FORMAT_RG32U, .first_level = 1}, NULL),
                 SHALE_OK);
    cr_expect_eq(image_texel_address(&view, 2, 1, 0, 0, 8), texel_at(&blocks, 1, 2, 1, 0));
    cr_expect_null(image_texel_address(&view, 3, 1, 0, 0, 8));

    image_view_desc slices = {.first_level = 1, .first_layer = 1, .slices_as_layers = true};
    cr_assert_eq(image_view_init(&view, &volume, &slices, NULL), SHALE_OK);
    cr_expect_eq(view.layers, 3);
    cr_expect_eq(image_texel_address(&view, 1, 1, 2, 0, 4), texel_at(&volume, 1, 1, 1, 3));
    cr_expect_null(image_texel_address(&view, 1, 1, 3, 0, 4));
    free(blocks.memory);
    free(volume.memory);
}

Test(access, bad_descriptions_are_refused_by_name) {
    static const struct {
        image_desc desc;
        const char *message;
    } cases[] = {
        {{SHALE_FORMAT_UNDEFINED, 1}, "0 is not a format"},
        {{SHALE_FORMAT_R8, 0}, "the width is 0"},
        {{SHALE_FORMAT_R8, 40000}, "width 40000 is over the limit, 16384"},
        {{SHALE_FORMAT_R8, 8, 3, .levels = 5}, "level count 5 is over the limit, 4"},
        {{SHALE_FORMAT_R8, 8, .samples = 3}, "sample count 3 is not 1, 2, 4, 8 or 16"},
        {{SHALE_FORMAT_R8, 8, 8, 8, 2}, "a 3D image cannot have layers"},
        {{SHALE_FORMAT_RGBA32F, 16384, 16384, .layers = 2048, .samples = 16},
         "its size is over the limit, 2 GiB"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        image picture;
        shale_error error;
        cr_assert_eq(image_lay_out(&picture, &cases[i].desc, &error), SHALE_INVALID);
        cr_expect_str_eq(error.message, cases[i].message);
    }
}
