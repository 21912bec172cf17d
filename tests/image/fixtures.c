// Seeded inputs and small conveniences for the image tests.
#include "fixtures.h"

#include "image/block.h"

#include <math.h>

const shale_format_info *next_format(shale_format after) {
    for (shale_format format = after + 1; format < SHALE_FORMAT_END; format++)
        if (shale_format_describe(format))
            return shale_format_describe(format);
    return NULL;
}

const texel_codec *codec_for(isa set) {
    static const texel_codec *const codecs[ISA_COUNT] = PER_ISA(texel_codec);
    return codecs[set];
}

void run_operation(isa set, const image_op *op, const image_view *view,
                   const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                   uint64_t active, lanes *const results[4]) {
    static image_kernel *const kernels[ISA_COUNT] = PER_ISA(image_run);
    lanes mask;
    for (int lane = 0; lane < BATCH_LANES; lane++)
        mask.i32[lane] = -(int32_t)(active >> lane & 1);
    float_mode before = float_mode_swap(FLOAT_MODE_FLUSH);
    kernels[set](op, view, sampler, args, &mask, results);
    float_mode_swap(before);
}

uint32_t roll_word(dice *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

uint32_t roll(dice *state, uint32_t sides) {
    return (uint32_t)((uint64_t)roll_word(state) * sides >> 32);
}

float roll_between(dice *state, float low, float high) {
    return low + (high - low) * (float)roll(state, 1 << 24) * 0x1p-24f;
}

float roll_awkward(dice *state) {
    static const float values[] = {0,     1,     0.5f, 0x1p-149f, 0x1p-126f, 1e-9f,
                                   65504, 65520, 3e9f, 3e38f,     INFINITY,  NAN};
    uint32_t choice = roll(state, COUNT_OF(values) + 3);
    uint32_t bits = choice < COUNT_OF(values) ? float_bits(values[choice]) : roll_word(state);
    return float_from_bits(bits ^ roll(state, 2) << 31);
}

uint64_t roll_lanes(dice *state) {
    uint64_t bits = roll_word(state);
    bits = bits << 32 | roll_word(state);
    switch (roll(state, 6)) {
    case 0: return bits;
    case 1: return (bits & UINT64_C(0x1111111111111111)) * 0xF;
    case 2: return UINT64_MAX >> 4 * roll(state, 16);
    default: return UINT64_MAX;
    }
}

image image_holding(const image_desc *desc, const void *texels) {
    image picture;
    shale_error error;
    cr_assert_eq(image_lay_out(&picture, desc, &error), SHALE_OK, "%s", error.message);
    picture.memory = calloc(1, picture.bytes);
    for (uint32_t level = 0; texels && level < picture.level_count; level++) {
        image_region all = {level};
        image_region_check(&picture, &all, NULL);
        image_upload(&picture, &all, texels, (texel_rows){0});
        texels = (const char *)texels + image_region_bytes(&picture, &all, SHALE_ASPECT_DEFAULT);
    }
    return picture;
}

image copy_of_image(const image *original) {
    image copy = *original;
    copy.memory = memcpy(malloc(copy.bytes), original->memory, copy.bytes);
    return copy;
}

image random_image(dice *state, const image_desc *desc) {
    image picture = image_holding(desc, NULL);
    shale_channel red = picture.format->channels[0];
    for (size_t i = 0; i < picture.bytes; i++)
        picture.memory[i] = (uint8_t)roll(state, 256);
    // Random bits would seldom give floats that are close enough to blend.
    for (size_t i = 0; red.type == SHALE_CHANNEL_FLOAT && red.bits == 32 && i < picture.bytes;
         i += 4) {
        float value = roll(state, 30) ? roll_between(state, -0.25f, 1.25f) : roll_awkward(state);
        memcpy(picture.memory + i, &value, sizeof value);
    }
    return picture;
}

uint8_t *texel_at(const image *picture, uint32_t level, uint32_t x, uint32_t y, uint32_t slice) {
    const image_level *place = &picture->levels[level];
    return picture->memory + place->offset + slice * place->slice_pitch + y * place->row_pitch +
           x * picture->format->bytes;
}

image_view whole_view(const image *picture) {
    image_view view;
    cr_assert_eq(image_view_init(&view, picture, &(image_view_desc){0}, NULL), SHALE_OK);
    return view;
}

image image_of_varied_blocks(dice *state, const shale_format_info *format, uint32_t width,
                             uint32_t height) {
    image picture = image_holding(&(image_desc){format->format, width, height}, NULL);
    for (uint8_t *block = picture.memory; block < picture.memory + picture.bytes;) {
        uint32_t decoded[MAX_BLOCK_WORDS];
        for (uint32_t i = 0; i < format->bytes; i++)
            block[i] = (uint8_t)roll(state, 256);
        block_decode_portable(format, block, decoded);
        block += decoded[0] != decoded[BLOCK_TEXELS - 1] ? format->bytes : 0;
    }
    return picture;
}
