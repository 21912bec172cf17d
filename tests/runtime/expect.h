// Expectations that the tests of the API share.
#pragma once

#include "support/support.h"

static inline void expect_refusal(shale_status status, const shale_error *error,
                                  const char *wanted) {
    cr_assert_eq(status, SHALE_INVALID, "status %d, where '%s' was wanted", status, wanted);
    cr_expect_not_null(strstr(error->message, wanted), "'%s' lacks '%s'", error->message, wanted);
}

// Also empties the list.
static inline void expect_mistake(rig *bench, const char *wanted) {
    expect_refusal(shale_commands_submit(bench->commands, &bench->error), &bench->error, wanted);
    shale_commands_reset(bench->commands);
}

static inline void expect_words(const void *got, const uint32_t *wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        cr_expect_eq(((const uint32_t *)got)[i], wanted[i], "word %zu is %#x, not %#x", i,
                     ((const uint32_t *)got)[i], wanted[i]);
}

#define EXPECT_WORDS(got, ...) \
    expect_words(got, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

static inline shale_image *word_image(rig *bench, uint32_t width, uint32_t height,
                                      const uint32_t *texels) {
    return rig_image(
        bench, &(shale_image_desc){"words", .format = SHALE_FORMAT_R32U, .size = {width, height}},
        texels);
}
