// Y'CbCr sampling on each instruction set, against the formulas of the standards in doubles.
#include "fixtures.h"

#include "image/ycbcr.h"

#include <math.h>

enum { WIDTH = 8, HEIGHT = 4 };

static double code_at(const image *plane, int channel, double x, double y) {
    const image_level *size = plane->levels;
    uint16_t words[2];
    memcpy(words,
           texel_at(plane, 0, (uint32_t)fmin(fmax(x, 0), size->width - 1),
                    (uint32_t)fmin(fmax(y, 0), size->height - 1), 0),
           plane->format->bytes);
    return words[channel] >> 6;
}

static double filtered_code(const image *plane, int channel, shale_filter filter, double u,
                            double v) {
    if (filter == SHALE_FILTER_NEAREST)
        return code_at(plane, channel, floor(u), floor(v));
    double x = floor(u - 0.5), y = floor(v - 0.5), sum = 0;
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            sum += (1 - fabs(u - 0.5 - x - column)) * (1 - fabs(v - 0.5 - y - row)) *
                   code_at(plane, channel, x + column, y + row);
    return sum;
}

static void reference_colour(const image planes[2], const ycbcr_conversion *how,
                             shale_filter filter, double u, double v, double colour[3]) {
    static const double shares[][2] = {
        [YCBCR_BT709] = {0.2126, 0.0722}, {0.299, 0.114}, {0.2627, 0.0593}};
    double shift = how->chroma_filter == SHALE_FILTER_LINEAR ? 0.5 : 0;
    double luma = filtered_code(&planes[0], 0, filter, u, v), chroma[2];
    for (int i = 0; i < 2; i++)
        chroma[i] = filtered_code(&planes[1], how->swizzle[0] ? 1 - i : i, how->chroma_filter,
                                  (u + shift * how->is_cosited[0]) / 2,
                                  (v + shift * how->is_cosited[1]) / 2);
    bool expands = how->model != YCBCR_UNCONVERTED, is_narrow = expands && how->is_narrow;
    luma = is_narrow ? (luma - 64) / 876 : luma / 1023;
    double cb = (chroma[0] - 512 * expands) / (is_narrow ? 896 : 1023),
           cr = (chroma[1] - 512 * expands) / (is_narrow ? 896 : 1023);
    double red = shares[how->model][0], blue = shares[how->model][1];
    colour[0] = red ? luma + 2 * (1 - red) * cr : cr;
    colour[2] = red ? luma + 2 * (1 - blue) * cb : cb;
    colour[1] = (luma - red * colour[0] - blue * colour[2]) / (1 - red - blue);
}

static ycbcr_conversion random_conversion(dice *state) {
    ycbcr_conversion how = {.model = roll(state, YCBCR_BT2020 + 1)};
    how.is_narrow = roll(state, 2);
    how.chroma_filter = roll(state, 2);
    for (int axis = 0; axis < 2; axis++)
        how.is_cosited[axis] = roll(state, 2);
    if (roll(state, 2)) {
        how.swizzle[0] = SHALE_SWIZZLE_B;
        how.swizzle[2] = SHALE_SWIZZLE_R;
    }
    return how;
}

// The points are at eighths of texels, which the filters' weights hold exactly.
static void check_case(dice seed) {
    static const ycbcr_component components[] = {{1, 1}, {0, 0}, {1, 0}, {CONSTANT_SOURCE}};
    dice state = seed;
    image planes[YCBCR_PLANES] = {
        random_image(&state, &(image_desc){SHALE_FORMAT_R10X6, WIDTH, HEIGHT})};
    planes[1] = random_image(&state, &(image_desc){SHALE_FORMAT_RG10X6, WIDTH / 2, HEIGHT / 2});
    const ycbcr_conversion how = random_conversion(&state);
    shale_filter filter = roll(&state, 2);
    const image_sampler sampler = {filter,
                                   filter,
                                   SHALE_MIP_NONE,
                                   {SHALE_ADDRESS_CLAMP, SHALE_ADDRESS_CLAMP},
                                   .unnormalized = roll(&state, 2)};
    ycbcr_view whole;
    const image_view *view =
        ycbcr_view_init(&whole, planes, components, (image_view_desc){0}, &how);
    lanes at[2], got[ISA_COUNT][4] = {0};
    double want[BATCH_LANES][4];
    for (int lane = 0; lane < BATCH_LANES; lane++) {
        float u = (float)roll(&state, 8 * WIDTH + 16) / 8 - 1,
              v = (float)roll(&state, 8 * HEIGHT + 16) / 8 - 1;
        at[0].f32[lane] = sampler.unnormalized ? u : u / WIDTH;
        at[1].f32[lane] = sampler.unnormalized ? v : v / HEIGHT;
        reference_colour(planes, &how, filter, u, v, want[lane]);
        want[lane][ALPHA_CHANNEL] = 1;
    }
    uint32_t wanted = 1 + roll(&state, ALL_CHANNELS);
    FOR_EACH_ISA (set) {
        lanes *results[4];
        for (int c = 0; c < 4; c++)
            results[c] = wanted >> c & 1 ? &got[set][c] : NULL;
        run_operation(set, &(image_op){IMAGE_SAMPLE, IMAGE_2D}, view, &sampler,
                      (const lanes *[IMAGE_ARG_COUNT]){&at[0], &at[1]}, UINT64_MAX, results);
        for (int i = 0; i < 4 * BATCH_LANES; i++) {
            const lanes *result = results[i % 4];
            if (result && (!(fabs(result->f32[i / 4] - want[i / 4][i % 4]) < 1e-6) ||
                           result->u32[i / 4] != got[0][i % 4].u32[i / 4]))
                cr_assert_fail("seed %d, %s, channel %d: got %.9g, want %.9g", (int)seed,
                               isa_name(set), i % 4, result->f32[i / 4], want[i / 4][i % 4]);
        }
    }
    free(planes[0].memory);
    free(planes[1].memory);
}

Test(ycbcr, random_conversions_match_the_reference) {
    for (dice seed = 0; seed < 400; seed++)
        check_case(seed);
}
