#include "harness/picture/compare.h"

#include "harness/numbers.h"

#include <math.h>

// Covers the rounding in a difference of normalized values, and is far below one 16-bit step.
static const double LEVEL_SLACK = 1e-9;

// Floats of one width as consecutive integers, with -0 just below +0.
static uint64_t float_rank(double value, uint32_t bits) {
    uint64_t pattern = number_encode(value, (shale_numeric_type){SHALE_SCALAR_FLOAT, bits});
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return pattern & sign ? sign - 1 - (pattern - sign) : sign + pattern;
}

bool values_match(double expected, double actual, uint32_t float_bits, bool whole,
                  const tolerance *allowed) {
    if (isnan(expected) || isnan(actual))
        return isnan(expected) && isnan(actual);
    double reach = MAX(allowed->absolute, allowed->levels / (whole ? 1 : UINT8_MAX));
    if (reach > 0 && fabs(expected - actual) <= reach * (1 + LEVEL_SLACK))
        return true;
    if (!float_bits)
        return expected == actual;
    uint64_t a = float_rank(expected, float_bits), b = float_rank(actual, float_bits);
    return MAX(a, b) - MIN(a, b) <= allowed->ulp;
}

typedef struct pixel_difference {
    bool differs, too_far;
    double distance;
} pixel_difference;

static pixel_difference compare_pixel(const picture *expected, const picture *actual, size_t pixel,
                                      const tolerance *allowed) {
    pixel_difference found = {0};
    if (pictures_share_pixel(expected, actual, pixel))
        return found;
    uint32_t bits = expected->type == SAMPLE_F32 || actual->type == SAMPLE_F32 ? 32 : 0;
    bool whole = actual->type > SAMPLE_F32;
    for (size_t i = pixel * PICTURE_CHANNELS; i < (pixel + 1) * PICTURE_CHANNELS; i++) {
        double a = picture_value(expected, i), b = picture_value(actual, i);
        if (values_match(a, b, bits, whole, &(tolerance){0}))
            continue;
        found.differs = true;
        found.too_far |= !values_match(a, b, bits, whole, allowed);
        found.distance = isnan(a - b) ? INFINITY : MAX(found.distance, fabs(a - b));
    }
    return found;
}

comparison pictures_compare(const picture *expected, const picture *actual,
                            const tolerance *allowed) {
    comparison result = {
        .same_size = expected->width == actual->width && expected->height == actual->height,
        .box = {UINT32_MAX, UINT32_MAX},
    };
    if (!result.same_size)
        return result;
    for (uint32_t y = 0; y < actual->height; y++) {
        for (uint32_t x = 0; x < actual->width; x++) {
            pixel_difference found =
                compare_pixel(expected, actual, (size_t)y * actual->width + x, allowed);
            result.differing += found.differs;
            if (!found.too_far)
                continue;
            if (result.too_far++ == 0 || found.distance > result.worst) {
                result.worst = found.distance;
                result.worst_x = x;
                result.worst_y = y;
            }
            uint32_t *box = result.box;
            memcpy(box, (uint32_t[]){MIN(box[0], x), MIN(box[1], y), MAX(box[2], x), y},
                   sizeof result.box);
        }
    }
    result.passed =
        100 * (double)result.too_far <= allowed->percent * (double)picture_pixel_count(actual);
    return result;
}

static const char *distance_text(arena *memory, double distance, sample_type type) {
    if (isinf(distance))
        return "a NaN or an infinity";
    if (type >= SAMPLE_F32)
        return arena_format(memory, "%.10g", (float)distance);
    double levels = distance * UINT8_MAX;
    return arena_format(memory, "%.3g level%s", levels, fabs(levels - 1) < LEVEL_SLACK ? "" : "s");
}

const char *comparison_text(arena *memory, const comparison *result, const picture *expected,
                            const picture *actual, const char *const names[2]) {
    if (!result->same_size)
        return arena_format(memory, "the sizes differ: %s %ux%u, %s %ux%u\n", names[0],
                            expected->width, expected->height, names[1], actual->width,
                            actual->height);
    size_t all = picture_pixel_count(actual);
    if (result->differing == 0)
        return arena_format(memory, "all %zu pixels are the same\n", all);
    if (result->too_far == 0)
        return arena_format(memory, "%zu of %zu pixels differ, all within the tolerance\n",
                            result->differing, all);
    uint32_t x = result->worst_x, y = result->worst_y;
    return arena_format(memory,
                        "%zu of %zu pixels (%.3g%%) differ%s, between (%u, %u) and (%u, %u)\n"
                        "the worst is (%u, %u), off by %s: %s %s, %s %s\n",
                        result->too_far, all, 100 * (double)result->too_far / (double)all,
                        result->differing > result->too_far ? " by more than the tolerance" : "",
                        result->box[0], result->box[1], result->box[2], result->box[3], x, y,
                        distance_text(memory, result->worst, MAX(expected->type, actual->type)),
                        names[0], picture_pixel_text(memory, expected, x, y), names[1],
                        picture_pixel_text(memory, actual, x, y));
}

picture comparison_heat_map(arena *memory, const comparison *result, const picture *expected,
                            const picture *actual, const tolerance *allowed) {
    enum { FULL = UINT8_MAX, DIMMING = 12 };
    picture shown = picture_converted(memory, expected, SAMPLE_U8);
    picture heat = picture_allocate(memory, (place){0}, shown.width, shown.height, SAMPLE_U8);
    for (size_t pixel = 0; pixel < picture_pixel_count(&heat); pixel++) {
        const uint8_t *under = (const uint8_t *)shown.samples + pixel * PICTURE_CHANNELS;
        pixel_difference found = compare_pixel(expected, actual, pixel, allowed);
        uint8_t grey = (under[0] + under[1] + under[2]) / DIMMING;
        double share = result->worst > found.distance ? found.distance / result->worst : 1;
        const uint8_t *color = !found.differs   ? (uint8_t[]){grey, grey, grey, FULL}
                               : !found.too_far ? (uint8_t[]){0, FULL / 2, FULL, FULL}
                               : isinf(found.distance)
                                   ? (uint8_t[]){FULL, 0, FULL, FULL}
                                   : (uint8_t[]){FULL, FULL * (1 - share), 0, FULL};
        memcpy((uint8_t *)heat.samples + pixel * PICTURE_CHANNELS, color, PICTURE_CHANNELS);
    }
    return heat;
}
