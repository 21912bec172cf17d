// Sampling: values worked out by hand, and random cases of every kind against the reference.
#include "fixtures.h"
#include "reference.h"

#include "image/block_memo.h"

#include <math.h>
#include <stdlib.h>

typedef struct random_case {
    sampling_case job;
    image picture;
    lanes values[IMAGE_ARG_COUNT];
    uint32_t wanted; // a bit for each result
} random_case;

static const shale_format_info *roll_format(dice *state) {
    static const shale_format tuned[] = {
        SHALE_FORMAT_RGBA8,    SHALE_FORMAT_BGRA8,      SHALE_FORMAT_R8,
        SHALE_FORMAT_RG8,      SHALE_FORMAT_RGBA8_SRGB, SHALE_FORMAT_RGBA16F,
        SHALE_FORMAT_RG16F,    SHALE_FORMAT_RGBA32F,    SHALE_FORMAT_R32F,
        SHALE_FORMAT_D32F,     SHALE_FORMAT_D16,        SHALE_FORMAT_D24S8,
        SHALE_FORMAT_RG11B10F, SHALE_FORMAT_BGRA8_SRGB, SHALE_FORMAT_BC1,
        SHALE_FORMAT_BC3_SRGB};
    if (roll(state, 2))
        return shale_format_describe(tuned[roll(state, COUNT_OF(tuned))]);
    return next_format(roll(state, SHALE_FORMAT_END - 1));
}

static void roll_image(dice *state, random_case *made) {
    image_shape shape = made->job.op.shape;
    uint32_t largest = shape == IMAGE_1D ? 2000 : shape == IMAGE_2D ? 70 : 14;
    image_desc desc = {roll_format(state)->format, 1 + roll(state, roll(state, 4) ? largest : 3), 1,
                       1, 1};
    if (shape != IMAGE_1D)
        desc.height = shape == IMAGE_CUBE ? desc.width : 1 + roll(state, largest);
    if (shape == IMAGE_2D && !roll(state, 10))
        desc = (image_desc){desc.format, 600 + roll(state, 500), 1 + roll(state, 4), 1, 1};
    if (shape == IMAGE_3D)
        desc.depth = 1 + roll(state, largest);
    uint32_t first_layer = shape == IMAGE_3D ? 0 : roll(state, 2);
    uint32_t layers =
        (made->job.op.arrayed ? 1 + roll(state, 3) : 1) * (shape == IMAGE_CUBE ? 6 : 1);
    desc.layers = first_layer + layers;
    desc.levels = roll(state, 4) ? image_full_levels(desc.width, desc.height, desc.depth) : 1;
    made->picture = random_image(state, &desc);
    made->job.picture = &made->picture;

    image_view_desc *view = &made->job.view;
    *view = (image_view_desc){.first_layer = first_layer, .layer_count = layers};
    view->first_level = roll(state, 5) ? 0 : roll(state, desc.levels);
    view->level_count = desc.levels - view->first_level -
                        (roll(state, 4) ? 0 : roll(state, desc.levels - view->first_level));
    if (made->picture.format->has_stencil && !roll(state, 3))
        view->aspect = SHALE_ASPECT_STENCIL;
    for (int c = 0, swizzles = !roll(state, 4); swizzles && c < 4; c++)
        view->swizzle[c] = roll(state, SHALE_SWIZZLE_A + 1);
}

static shale_sampler_desc roll_sampler(dice *state) {
    shale_sampler_desc sampler = {0};
    if (!roll(state, 3)) {
        sampler.mag_filter = roll(state, 2);
        sampler.min_filter = roll(state, 2);
        sampler.mip = roll(state, 3);
    }
    for (int axis = 0; axis < 3; axis++)
        sampler.address[axis] = axis && roll(state, 2) ? sampler.address[0]
                                                       : roll(state, SHALE_ADDRESS_MIRROR_ONCE + 1);
    sampler.border = roll(state, 3);
    sampler.compare = roll(state, SHALE_COMPARE_ALWAYS + 1);
    if (!roll(state, 4)) {
        sampler.lod_bias = roll_between(state, -2, 2);
        sampler.min_lod = roll_between(state, -1, 2);
        sampler.max_lod = roll_between(state, 0, 4);
        sampler.has_max_lod = roll(state, 2);
    }
    sampler.max_anisotropy = roll(state, 5) ? 0 : roll(state, 17);
    sampler.unnormalized = !roll(state, 20);
    return sampler;
}

// Lanes are pixels in Morton order.
static int column_of(int lane) {
    return lane % 2 + lane / 4 % 2 * 2 + lane / 16 % 2 * 4;
}

// A ramp over 8 x 8 pixels, as a triangle gives. Lanes outside the mask get rubbish.
static void roll_ramp(dice *state, random_case *made, image_arg which, float low, float high,
                      float slope) {
    float start = roll_between(state, low, high), right = roll_between(state, -slope, slope),
          down = roll_between(state, -slope, slope);
    uint32_t style = roll(state, 16);
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        int x = column_of(lane), y = column_of(lane >> 1);
        float value = start + right * (float)x + down * (float)y +
                      (style == 0 ? right * (float)(x * y * y) : 0);
        value = style == 1   ? roll_between(state, low, high)
                : style == 2 ? rintf(value * 8) / 8
                             : value;
        bool awkward = !(made->job.active >> lane & 1) || (style == 3 && !roll(state, 4));
        made->values[which].f32[lane] = awkward ? roll_awkward(state) : value;
    }
    made->job.args[which] = &made->values[which];
}

static void roll_lod_arguments(dice *state, random_case *made, int axes, float slope) {
    uint32_t source = made->job.op.kind == IMAGE_QUERY_LOD ? 0 : roll(state, 6);
    made->job.op.implicit_lod = source < 3;
    for (int i = 0; source == 3 && i < 2 * axes; i++)
        roll_ramp(state, made, IMAGE_ARG_DDX_X + i / axes * 3 + i % axes, -slope, slope,
                  slope / 16);
    if (source == 4)
        roll_ramp(state, made, IMAGE_ARG_LOD, -1, 10, 0.1f);
    if (source == 1)
        roll_ramp(state, made, IMAGE_ARG_BIAS, -2, 2, 0.1f);
    if (source && !roll(state, 6))
        roll_ramp(state, made, IMAGE_ARG_MIN_LOD, -1, 3, 0.1f);
}

static void roll_arguments(dice *state, random_case *made) {
    image_op *op = &made->job.op;
    int axes = op->shape == IMAGE_CUBE ? 3 : op->shape + 1;
    float slope = ldexpf(1, -(int)roll(state, 10)), reach = made->job.sampler.unnormalized ? 40
                                                            : roll(state, 3)               ? 1
                                                                                           : 3;
    bool offsets = op->shape != IMAGE_CUBE && !roll(state, 4);
    for (int axis = 0; axis < axes; axis++) {
        roll_ramp(state, made, IMAGE_ARG_X + axis, op->shape == IMAGE_CUBE ? -1 : 1 - reach, reach,
                  slope);
        for (int lane = 0; lane < BATCH_LANES; lane++)
            made->values[IMAGE_ARG_OFFSET_X + axis].u32[lane] =
                roll(state, 200) ? roll(state, 7) - 3 : roll_word(state);
        made->job.args[IMAGE_ARG_OFFSET_X + axis] =
            offsets ? &made->values[IMAGE_ARG_OFFSET_X + axis] : NULL;
    }
    if (op->arrayed)
        roll_ramp(state, made, IMAGE_ARG_LAYER, -1, 4, 0.2f);
    if (op->kind != IMAGE_GATHER)
        roll_lod_arguments(state, made, axes, slope);
    const shale_format_info *format = made->picture.format;
    bool has_floats = !format_is_integer(format) && made->job.view.aspect != SHALE_ASPECT_STENCIL;
    if (has_floats && op->kind != IMAGE_QUERY_LOD && !roll(state, format->has_depth ? 2 : 10))
        roll_ramp(state, made, IMAGE_ARG_REFERENCE, -0.1f, 1.1f, 0.05f);
}

static void roll_batch(dice *state, random_case *made) {
    const image_op_kind kind = made->job.op.kind;
    memset(made->job.args, 0, sizeof made->job.args);
    made->job.active = roll_lanes(state);
    roll_arguments(state, made);
    made->wanted = roll(state, 2) ? 0xF : roll(state, 16);
    if (kind == IMAGE_QUERY_LOD)
        made->wanted &= 3;
    else if (kind == IMAGE_SAMPLE && made->job.args[IMAGE_ARG_REFERENCE])
        made->wanted &= 1;
}

static void roll_case(dice *state, random_case *made) {
    static const image_shape shapes[] = {IMAGE_2D,   IMAGE_2D, IMAGE_2D,
                                         IMAGE_CUBE, IMAGE_1D, IMAGE_3D};
    uint32_t kind = roll(state, 10);
    image_op op = {kind == 0 ? IMAGE_QUERY_LOD : kind == 1 ? IMAGE_GATHER : IMAGE_SAMPLE};
    op.shape = shapes[roll(state, op.kind == IMAGE_GATHER ? 4 : COUNT_OF(shapes))];
    op.arrayed = op.shape != IMAGE_3D && !roll(state, 3);
    op.component = (uint8_t)roll(state, 4);
    made->job = (sampling_case){op, .sampler = roll_sampler(state)};
    roll_image(state, made);
    roll_batch(state, made);
}

static void check_case(const random_case *made, uint32_t seed) {
    const sampling_case *job = &made->job;
    static image_view view; // whose address names it in a memo
    image_sampler sampler;
    if (image_view_init(&view, job->picture, &job->view, NULL) ||
        image_sampler_init(&sampler, &job->sampler, NULL))
        cr_assert_fail("seed %u is refused", seed);
    lanes got[ISA_COUNT][4];
    FOR_EACH_ISA (set) {
        lanes *results[4];
        for (int c = 0; c < 4; c++)
            results[c] = made->wanted >> c & 1 ? &got[set][c] : NULL;
        run_operation(set, &job->op, &view, &sampler, job->args, job->active, results);
    }
    for (int i = 0; i < 4 * BATCH_LANES; i++) {
        int lane = i / 4, c = i % 4;
        if (!(job->active >> lane & made->wanted >> c & 1))
            continue;
        uint32_t want = reference_sample(job, lane, c);
        FOR_EACH_ISA (set)
            if (got[set][c].u32[lane] != want)
                cr_assert_fail(
                    "seed %u, %s, %s, kind %d, shape %d, lane %d, result %d: got %08X, want %08X",
                    seed, isa_name(set), view.format->name, job->op.kind, job->op.shape, lane, c,
                    got[set][c].u32[lane], want);
    }
}

// SHALE_IMAGE_CASES asks for a longer run.
Test(sampling, random_cases_match_the_reference) {
    const char *asked = getenv("SHALE_IMAGE_CASES");
    static block_memo memo;
    uint32_t count = asked ? (uint32_t)strtoul(asked, NULL, 10) : 4000;
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (uint32_t seed = 0; seed < count; seed++) {
        dice state = seed * UINT64_C(0x9E3779B97F4A7C15);
        random_case made;
        roll_case(&state, &made);
        forget_windows(&memo);
        made.job.op.memo = seed % 4 ? &memo : NULL;
        check_case(&made, seed);
        const image_view whole = whole_view(&made.picture);
        // Later batches meet the windows of earlier ones.
        for (int i = 0; i < 2 && has_windows(&whole); i++) {
            made.job.sampler = i ? roll_sampler(&state) : made.job.sampler;
            roll_batch(&state, &made);
            check_case(&made, seed);
        }
        free(made.picture.memory);
    }
}

// Leaves halves finite and not negative, but for a few that a weight of 0 cannot ignore.
static void tame_halves(dice *state, const image *picture) {
    static const uint16_t awkward[] = {0x8000, 0x7C00, 0x7E00};
    uint16_t *halves = (uint16_t *)picture->memory;
    for (size_t i = 0; i < picture->bytes / sizeof *halves; i++)
        halves[i] =
            roll(state, 1000) ? halves[i] % 0x7C00 : awkward[roll(state, COUNT_OF(awkward))];
}

// A full-screen pass has paths of its own. One lane that strays must keep it from those.
Test(sampling, upright_passes_match_the_reference) {
    enum { SIDE = 32 };
    static const float steps[] = {0, 0.25f, 0.7f, 1, 2, 3, -1, -0.5f};
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (uint32_t seed = 0; seed < 600; seed++) {
        dice state = seed;
        random_case made = {.wanted = 1 + roll(&state, 15)};
        made.picture = random_image(
            &state,
            &(image_desc){seed % 4 ? SHALE_FORMAT_RGBA16F : SHALE_FORMAT_RGBA32F, SIDE, SIDE});
        if (seed % 2)
            tame_halves(&state, &made.picture);
        made.job = (sampling_case){{IMAGE_SAMPLE, IMAGE_2D},
                                   &made.picture,
                                   {.level_count = 1, .layer_count = 1},
                                   .args = {&made.values[0], &made.values[1]},
                                   UINT64_MAX};
        for (int axis = 0; axis < 2; axis++) {
            float start = roll(&state, 2) ? (float)roll(&state, 24 * 256) / 256
                                          : (float)roll(&state, 24) + 0.5f;
            float step = seed % 3 ? 1 : steps[roll(&state, COUNT_OF(steps))];
            for (int lane = 0; lane < BATCH_LANES; lane++)
                made.values[axis].f32[lane] =
                    (start + step * (float)column_of(lane >> axis)) / SIDE;
        }
        if (!roll(&state, 3))
            made.values[roll(&state, 2)].f32[seed % BATCH_LANES] += 1.0f / (256 * SIDE);
        check_case(&made, seed);
        free(made.picture.memory);
    }
}

// So have sRGB texels along a row.
Test(sampling, strips_match_the_reference) {
    enum { WIDTH = 150 };
    static const float steps[] = {0, 0.3f, 1, 1.1f, -0.5f};
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (uint32_t seed = 0; seed < 200; seed++) {
        dice state = seed;
        random_case made = {.wanted = 1 + roll(&state, 15)};
        made.picture = random_image(&state, &(image_desc){SHALE_FORMAT_RGBA8_SRGB, WIDTH, 8});
        made.job = (sampling_case){{IMAGE_SAMPLE, IMAGE_2D},
                                   &made.picture,
                                   {.level_count = 1, .layer_count = 1},
                                   .args = {&made.values[0], &made.values[1]},
                                   roll_lanes(&state)};
        float x = roll_between(&state, 30, 90), y = roll_between(&state, 0, 1);
        for (int lane = 0; lane < BATCH_LANES; lane++) {
            made.values[0].f32[lane] = (x + steps[seed % COUNT_OF(steps)] * (float)lane) / WIDTH;
            made.values[1].f32[lane] = y;
        }
        made.values[roll(&state, 2)].f32[seed % BATCH_LANES] += roll_between(&state, 0, 0.1f);
        check_case(&made, seed);
        free(made.picture.memory);
    }
}

// So has a magnified volume, while each column keeps to its slices.
Test(sampling, upright_volumes_match_the_reference) {
    enum { SIDE = 16 };
    static const float steps[] = {0, 0.1f, 0.3f, 0.8f, 1, -0.4f};
    float_mode_swap(FLOAT_MODE_FLUSH);
    for (uint32_t seed = 0; seed < 400; seed++) {
        dice state = seed;
        random_case made = {.wanted = 1 + roll(&state, 15)};
        made.picture =
            random_image(&state, &(image_desc){roll_format(&state)->format, SIDE, SIDE, 4});
        made.job = (sampling_case){{IMAGE_SAMPLE, IMAGE_3D},
                                   &made.picture,
                                   {.level_count = 1, .layer_count = 1},
                                   .args = {&made.values[0], &made.values[1], &made.values[2]},
                                   UINT64_MAX};
        made.job.sampler.address[2] = roll(&state, SHALE_ADDRESS_MIRROR_ONCE + 1);
        for (int axis = 0; axis < 3; axis++) {
            float start = axis < 2 ? roll_between(&state, 3, 8) : roll_between(&state, -2, SIDE);
            float step = steps[roll(&state, COUNT_OF(steps))];
            for (int lane = 0; lane < BATCH_LANES; lane++)
                made.values[axis].f32[lane] =
                    (start + step * (float)column_of(lane >> axis % 2)) / SIDE;
        }
        made.values[2].f32[seed % BATCH_LANES] += roll_between(&state, 0, 0.1f);
        check_case(&made, seed);
        free(made.picture.memory);
    }
}

// Gives every lane the same arguments, and expects the same first result on each ISA.
static void expect_result(const char *why, image_view view, image_op op, image_sampler sampler,
                          const float values[IMAGE_ARG_COUNT], float want) {
    lanes storage[IMAGE_ARG_COUNT], result;
    const lanes *args[IMAGE_ARG_COUNT];
    for (int i = 0; i < IMAGE_ARG_COUNT; i++) {
        for (int lane = 0; lane < BATCH_LANES; lane++)
            storage[i].f32[lane] = values[i];
        args[i] = values[i] != 0 ? &storage[i] : NULL;
    }
    FOR_EACH_ISA (set) {
        run_operation(set, &op, &view, &sampler, args, UINT64_MAX, (lanes *[4]){&result});
        cr_expect_eq(result.f32[BATCH_LANES - 1], want, "%s, %s: got %g, want %g", why,
                     isa_name(set), result.f32[BATCH_LANES - 1], want);
    }
}

static image_sampler sampler_of(shale_sampler_desc desc) {
    image_sampler sampler;
    cr_assert_eq(image_sampler_init(&sampler, &desc, NULL), SHALE_OK);
    return sampler;
}

static void expect_sample(const char *why, const image *picture, image_op op,
                          const shale_sampler_desc *desc, const float values[IMAGE_ARG_COUNT],
                          float want) {
    expect_result(why, whole_view(picture), op, sampler_of(*desc), values, want);
}

Test(sampling, min_and_max_take_only_texels_that_have_weight) {
    // Level 0 is 4 x 2 and level 1 is 2 x 1; or else there are two slices of 2 x 2.
    static const uint8_t codes[] = {9, 5, 2, 3, 10, 11, 1, 13, 100, 0};
    static const struct {
        const char *why;
        image_shape shape;
        float args[IMAGE_ARG_COUNT], want[2];
    } cases[] = {
        {"a texel's centre", IMAGE_2D, {0.375f, 0.25f}, {5, 5}},
        {"between two", IMAGE_2D, {0.4f, 0.25f}, {2, 5}},
        {"between four", IMAGE_2D, {0.4f, 0.3f}, {1, 11}},
        {"one row", IMAGE_1D, {0.4f}, {2, 5}},
        {"between levels", IMAGE_2D, {0.25f, 0.25f, [IMAGE_ARG_LOD] = 0.1f}, {5, 100}},
        {"between slices", IMAGE_3D, {0.75f, 0.25f, 0.3f}, {5, 11}},
        {"in a slice", IMAGE_3D, {0.75f, 0.25f, 0.25f}, {5, 5}},
        {"two taps",
         IMAGE_2D,
         {0.375f, 0.25f, [IMAGE_ARG_DDX_X] = 0.5f, [IMAGE_ARG_DDY_Y] = 0.5f},
         {2, 9}},
    };
    image flat = image_holding(&(image_desc){SHALE_FORMAT_R8, 4, 2, .levels = 2}, codes);
    image volume = image_holding(&(image_desc){SHALE_FORMAT_R8, 2, 2, 2}, codes);
    image_sampler sampler = sampler_of((shale_sampler_desc){.max_anisotropy = 16});
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        image_shape shape = cases[i / 2].shape;
        sampler.reduction = REDUCE_MIN + i % 2;
        expect_result(cases[i / 2].why, whole_view(shape == IMAGE_3D ? &volume : &flat),
                      (image_op){IMAGE_SAMPLE, shape}, sampler, cases[i / 2].args,
                      cases[i / 2].want[i % 2] / 255);
    }
    free(flat.memory);
    free(volume.memory);
}

Test(sampling, a_custom_border_is_stored_in_the_format_and_then_swizzled) {
    static const struct {
        shale_format format;
        shale_swizzle red;
        float x, want;
    } cases[] = {
        {SHALE_FORMAT_RGBA32F, SHALE_SWIZZLE_R, 2, 0.3f},
        {SHALE_FORMAT_RGBA32F, SHALE_SWIZZLE_B, 1, 1.5f}, // half of it is a texel of zeros
        {SHALE_FORMAT_BGRA8, SHALE_SWIZZLE_R, 2, 76.0f / 255},
        {SHALE_FORMAT_BGRA8, SHALE_SWIZZLE_B, 2, 1},
        {SHALE_FORMAT_RGBA8_SNORM, SHALE_SWIZZLE_G, 2, -1},
        {SHALE_FORMAT_R16F, SHALE_SWIZZLE_A, 2, 1},
        {SHALE_FORMAT_BC3, SHALE_SWIZZLE_A, 2, 0.2f},
        {SHALE_FORMAT_D32FS8, SHALE_SWIZZLE_R, 2, 0.3f},
    };
    image_sampler sampler = sampler_of((shale_sampler_desc){.address = {SHALE_ADDRESS_BORDER}});
    sampler.has_custom_border = true;
    memcpy(sampler.custom_border, (float[]){0.3f, -2, 3, 0.2f}, sizeof sampler.custom_border);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        image picture = image_holding(&(image_desc){cases[i].format, 4, 4}, NULL);
        image_view view;
        image_view_init(&view, &picture, &(image_view_desc){.swizzle = {cases[i].red}}, NULL);
        expect_result(picture.format->name, view, (image_op){IMAGE_SAMPLE, IMAGE_2D}, sampler,
                      (float[IMAGE_ARG_COUNT]){cases[i].x, 0.5f}, cases[i].want);
        free(picture.memory);
    }
}

Test(sampling, values_worked_out_by_hand) {
    // Level 0 is 4 x 2, level 1 is 2 x 1, level 2 is 1 x 1.
    static const float texels[] = {0, 1, 2, 3, 10, 11, 12, 13, 100, 200, 1000};
    static const struct {
        const char *why;
        shale_sampler_desc sampler;
        float args[IMAGE_ARG_COUNT], want;
    } cases[] = {
        {"a texel's centre", {0}, {0.375f, 0.75f}, 11},
        {"between four", {0}, {0.5f, 0.5f}, 6.5f},
        {"repeat joins the ends", {0}, {1, 0.25f}, 1.5f},
        {"clamp", {.address = {SHALE_ADDRESS_CLAMP}}, {7, 0.25f}, 3},
        {"mirror", {.address = {SHALE_ADDRESS_MIRROR}}, {1.375f, 0.25f}, 2},
        {"mirror once", {.address = {SHALE_ADDRESS_MIRROR_ONCE}}, {-0.375f, 0.25f}, 1},
        {"half in the border",
         {.address = {SHALE_ADDRESS_BORDER}, .border = SHALE_BORDER_OPAQUE_WHITE},
         {1, 0.25f},
         2},
        {"nearest", {.mag_filter = SHALE_FILTER_NEAREST}, {0.74f, 0.5f}, 12},
        {"between levels", {0}, {0.25f, 0.5f, [IMAGE_ARG_LOD] = 1.25f}, 325},
        {"a tie takes the coarser level",
         {.mip = SHALE_MIP_NEAREST},
         {0.25f, 0.5f, [IMAGE_ARG_LOD] = 1.5f},
         1000},
        {"two texels a pixel", {0}, {0.75f, 0.5f, [IMAGE_ARG_DDX_X] = 0.5f}, 200},
        {"the greatest LOD",
         {.max_lod = 1, .has_max_lod = true},
         {0.25f, 0.5f, [IMAGE_ARG_LOD] = 9},
         100},
        {"two taps at level 0",
         {.max_anisotropy = 16},
         {0.5f, 0.25f, [IMAGE_ARG_DDX_X] = 0.5f, [IMAGE_ARG_DDY_Y] = 0.5f},
         1.5f},
        {"comparisons are filtered",
         {.compare = SHALE_COMPARE_LESS},
         {0.5f, 0.5f, [IMAGE_ARG_REFERENCE] = 11},
         0.25f},
    };
    image picture = image_holding(&(image_desc){SHALE_FORMAT_R32F, 4, 2, .levels = 3}, texels);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_sample(cases[i].why, &picture, (image_op){IMAGE_SAMPLE, IMAGE_2D}, &cases[i].sampler,
                      cases[i].args, cases[i].want);
    free(picture.memory);
}

Test(sampling, a_cube_has_no_seams) {
    static const float faces[] = {3, 6, 12, 24, 48, 96};
    static const struct {
        const char *why;
        float direction[IMAGE_ARG_COUNT], want;
    } cases[] = {
        {"+X", {2, 0, 0}, 3},
        {"-X", {-2, 0, 0}, 6},
        {"+Y", {0, 2, 0}, 12},
        {"-Y", {0, -2, 0}, 24},
        {"+Z", {0, 0, 2}, 48},
        {"-Z", {0, 0, -2}, 96},
        {"an edge is the mean of two faces", {-1, 1, 0}, 9},
        {"a corner is the mean of three", {1, -1, -1}, 41},
    };
    image picture = image_holding(&(image_desc){SHALE_FORMAT_R32F, 1, 1, .layers = 6}, faces);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_sample(cases[i].why, &picture, (image_op){IMAGE_SAMPLE, IMAGE_CUBE},
                      &(shale_sampler_desc){0}, cases[i].direction, cases[i].want);
    free(picture.memory);
}

// The direction is on the edge of +Y, which wins the tie.
Test(sampling, a_sampler_can_keep_to_one_face_of_a_cube) {
    static const float faces[] = {3, 6, 12, 24, 48, 96};
    image picture = image_holding(&(image_desc){SHALE_FORMAT_R32F, 1, 1, .layers = 6}, faces);
    for (int has_border = 0; has_border < 2; has_border++) {
        image_sampler sampler = sampler_of((shale_sampler_desc){
            .address = {has_border ? SHALE_ADDRESS_BORDER : SHALE_ADDRESS_REPEAT}});
        sampler.keeps_to_face = true;
        expect_result("an edge", whole_view(&picture), (image_op){IMAGE_SAMPLE, IMAGE_CUBE},
                      sampler, (float[IMAGE_ARG_COUNT]){-1, 1, 0}, has_border ? 6 : 12);
    }
    free(picture.memory);
}
