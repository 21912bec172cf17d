// Small targets, written down as text: a digit for each pixel's red, with '.' for 0.
#pragma once

#include "support/support.h"

#include <stdio.h>

// What glslang makes needs no validating.
#define GLSL(text) ((shader_text){.glsl = "#version 460\n" text, .skip_validation = true})

// The clip-space position of a place in an 8 x 8 target.
#define AT(x, y) \
    { (x) / 4.0f - 1, (y) / 4.0f - 1, 0, 1 }

// Takes a position at location 0.
shader_text passing_vertex_shader(void);

// Fills in a job that adds 1 to red for each fragment, but for the shaders that it already has.
draw_job counting(draw_job job);

// Draws to an 8 x 8 target, and returns the rows parted by spaces. Valid until the next call.
const char *picture_of(draw_job job);

#define expect_picture(why, want, ...)                                          \
    do {                                                                        \
        const char *got_ = picture_of(__VA_ARGS__);                             \
        cr_expect_str_eq(got_, want, "%s:\n got %s\nwant %s", why, got_, want); \
    } while (0)
