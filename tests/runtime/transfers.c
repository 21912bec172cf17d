// The commands that move data without shaders.
#include "expect.h"

Test(transfer, between_buffers_and_images) {
    rig *bench = rig_open(NULL);
    shale_commands *list = bench->commands;
    shale_buffer *source = rig_buffer(bench, (uint32_t[]){9, 1, 2, 3, 4}, 20);
    shale_buffer *result = rig_buffer(bench, NULL, 28);
    shale_image *small = word_image(bench, 2, 2, NULL), *large = word_image(bench, 3, 2, NULL);
    shale_copy_buffer_to_image(list, &(shale_buffer_range){source, 4}, &(shale_region){small});
    shale_copy_image(list, &(shale_region){small}, &(shale_region){large, .offset = {1}});
    shale_copy_image_to_buffer(list, &(shale_region){large}, &(shale_buffer_range){result});
    shale_copy_buffer(list, &(shale_buffer_range){source, 0, 4}, &(shale_buffer_range){result, 24});
    rig_submit(bench);
    EXPECT_WORDS(rig_read_buffer(bench, result), 0, 1, 2, 0, 3, 4, 9);
    rig_close(bench);
}

Test(transfer, blits_stretch_flip_and_convert) {
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {.format = SHALE_FORMAT_R8, .size = {2, 1}};
    shale_image *from = rig_image(bench, &desc, (uint8_t[]){0, 255});
    desc = (shale_image_desc){.format = SHALE_FORMAT_R32F, .size = {4, 1}};
    shale_image *to = rig_image(bench, &desc, NULL);
    shale_blit_image(bench->commands, &(shale_blit_desc){{from}, {to}, .flip[0] = true});
    rig_submit(bench);
    EXPECT_WORDS(rig_read_image(bench, to), float_bits(1), float_bits(0.75f), float_bits(0.25f), 0);
    rig_close(bench);
}

Test(transfer, aspects_are_cleared_and_read_apart) {
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {.format = SHALE_FORMAT_D32FS8, .size = {4, 1}};
    shale_image *target = rig_image(bench, &desc, NULL);
    shale_region depth = {target, SHALE_ASPECT_DEPTH}, stencil = {target, SHALE_ASPECT_STENCIL};
    shale_clear_image(bench->commands, &(shale_region){target},
                      &(shale_color){.u32 = {float_bits(0.5f), 3}});
    shale_clear_image(bench->commands, &(shale_region){target, SHALE_ASPECT_STENCIL, .offset = {2}},
                      &(shale_color){.u32 = {0, 8}});
    rig_submit(bench);
    uint32_t half = float_bits(0.5f);
    EXPECT_WORDS(rig_read_region(bench, &depth), half, half, half, half);
    EXPECT_WORDS(rig_read_region(bench, &stencil), 0x08080303);
    rig_close(bench);
}

Test(transfer, mips_are_averages) {
    rig *bench = rig_open(NULL);
    shale_image_desc desc = {.format = SHALE_FORMAT_R32F, .size = {4, 1}, .levels = 3};
    shale_image *picture = rig_image(bench, &desc, (float[]){1, 3, 5, 11});
    shale_generate_mips(bench->commands, picture);
    rig_submit(bench);
    EXPECT_WORDS(rig_read_region(bench, &(shale_region){picture, .level = 1}), float_bits(2),
                 float_bits(8));
    EXPECT_WORDS(rig_read_region(bench, &(shale_region){picture, .level = 2}), float_bits(5));
    rig_close(bench);
}

Test(transfer, mistakes) {
    rig *bench = rig_open(NULL);
    shale_commands *list = bench->commands;
    shale_buffer *buffer = rig_buffer(bench, NULL, 12);
    shale_region small = {word_image(bench, 2, 2, NULL)}, large = {word_image(bench, 4, 4, NULL)};
    shale_image_desc desc = {.format = SHALE_FORMAT_R16F, .size = {2, 2}};
    shale_region halves = {rig_image(bench, &desc, NULL)};

    shale_fill_buffer(list, &(shale_buffer_range){buffer, 2}, 0);
    expect_mistake(bench, "not whole words");
    shale_fill_buffer(list, NULL, 0);
    expect_mistake(bench, "shale_fill_buffer: it was given NULL");
    shale_copy_buffer(list, &(shale_buffer_range){buffer, 0, 8}, &(shale_buffer_range){buffer, 4});
    expect_mistake(bench, "overlap");
    shale_copy_image_to_buffer(list, &small, &(shale_buffer_range){buffer});
    expect_mistake(bench, "it moves 16 bytes, but the range of buffer has 12");
    shale_copy_image(list, &large, &small);
    expect_mistake(bench, "do not fit");
    shale_copy_image(list, &small, &halves);
    expect_mistake(bench, "differ in size");
    shale_copy_image(list, &small, &small);
    expect_mistake(bench, "overlap");
    shale_blit_image(list, &(shale_blit_desc){small, halves});
    expect_mistake(bench, "r32u cannot be converted to r16f");
    shale_resolve_image(list, &small, &large);
    expect_mistake(bench, "nothing to resolve");
    shale_clear_image(list, &(shale_region){small.image, SHALE_ASPECT_DEPTH}, &(shale_color){0});
    expect_mistake(bench, "lacks that aspect");
    shale_generate_mips(list, NULL);
    expect_mistake(bench, "the image is missing");
    rig_close(bench);
}
