// What the image tests share: seeded inputs, and the kernels of each instruction set.
#pragma once

#include "base/float_mode.h"
#include "image/codec.h"
#include "image/operation.h"
#include "image/transfer.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define FOR_EACH_ISA(set)                     \
    for (isa set = 0; set < ISA_COUNT; set++) \
        if (isa_available(set))

#define FOR_EACH_FORMAT(info)                                                       \
    for (const shale_format_info *info = next_format(SHALE_FORMAT_UNDEFINED); info; \
         info = next_format(info->format))

const shale_format_info *next_format(shale_format after);
const texel_codec *codec_for(isa set);

// Runs the operation in the shaders' float mode. Bit i of `active` is lane i of the mask.
void run_operation(isa set, const image_op *op, const image_view *view,
                   const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                   uint64_t active, lanes *const results[4]);

typedef uint64_t dice;

uint32_t roll_word(dice *state);
uint32_t roll(dice *state, uint32_t sides);
float roll_between(dice *state, float low, float high);
float roll_awkward(dice *state);  // a zero, a denormal, an infinity, a NaN or any bits at all
uint64_t roll_lanes(dice *state); // all of them, whole quads, or any

// Most random ASTC blocks are illegal, and so of one colour. These are not.
image image_of_varied_blocks(dice *state, const shale_format_info *format, uint32_t width,
                             uint32_t height);

// Random texels in memory of exactly the right size, so that a sanitizer sees any overrun.
image random_image(dice *state, const image_desc *desc);
image image_holding(const image_desc *desc, const void *texels);
image copy_of_image(const image *original);

uint8_t *texel_at(const image *picture, uint32_t level, uint32_t x, uint32_t y, uint32_t slice);
image_view whole_view(const image *picture);
