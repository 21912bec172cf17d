// Transfers whose two ends count differently.
#include "expect.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define LAYERS(first, count) \
    { VK_IMAGE_ASPECT_COLOR_BIT, 0, first, count }

static picture plain_image(client *app, VkFormat format, VkExtent3D extent, uint32_t layers) {
    return client_image(
        app, (VkImageCreateInfo){.format = format, .extent = extent, .arrayLayers = layers},
        VK_IMAGE_ASPECT_COLOR_BIT);
}

static mapped counting(client *app) {
    uint32_t numbers[64];
    for (uint32_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = i;
    return client_buffer(app, numbers, sizeof numbers);
}

Test(transfers, rows_with_gaps_become_layers_then_slices_and_are_mirrored) {
    client *app = client_open((client_desc){0});
    picture array = plain_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){2, 2}, 2),
            volume = plain_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){2, 2, 3}, 1);
    picture flat = plain_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){4, 4, 2}, 1);
    vkCmdCopyBufferToImage(app->commands, counting(app).handle, array.handle, GENERAL, 1,
                           &(VkBufferImageCopy){4, 5, 4, LAYERS(0, 2), {0}, {2, 2, 1}});
    full_barrier(app->commands);
    vkCmdCopyImage(app->commands, array.handle, GENERAL, volume.handle, GENERAL, 1,
                   &(VkImageCopy){LAYERS(0, 2), {0}, LAYERS(0, 1), {0, 0, 1}, {2, 2, 2}});
    full_barrier(app->commands);
    vkCmdBlitImage(
        app->commands, volume.handle, GENERAL, flat.handle, GENERAL, 1,
        &(VkImageBlit){LAYERS(0, 1), {{0, 0, 2}, {2, 2, 3}}, LAYERS(0, 1), {{4, 0, 0}, {0, 2, 1}}},
        VK_FILTER_NEAREST);
    expect_words(client_read(app, flat, VK_IMAGE_ASPECT_COLOR_BIT), 22, 22, 21, 21, 27, 27, 26, 26,
                 0);
    client_close(app);
}

Test(transfers, a_texel_becomes_a_compressed_block) {
    client *app = client_open((client_desc){0});
    picture texels = plain_image(app, VK_FORMAT_R32G32_UINT, (VkExtent3D){2, 2}, 1),
            blocks = plain_image(app, VK_FORMAT_BC1_RGB_UNORM_BLOCK, (VkExtent3D){12, 8}, 1);
    mapped read = client_buffer(app, NULL, 48);
    vkCmdCopyBufferToImage(app->commands, counting(app).handle, texels.handle, GENERAL, 1,
                           &(VkBufferImageCopy){8, 0, 0, LAYERS(0, 1), {0}, {2, 2, 1}});
    full_barrier(app->commands);
    vkCmdCopyImage(app->commands, texels.handle, GENERAL, blocks.handle, GENERAL, 1,
                   &(VkImageCopy){LAYERS(0, 1), {0}, LAYERS(0, 1), {4, 0, 0}, {2, 2, 1}});
    full_barrier(app->commands);
    vkCmdCopyImageToBuffer(app->commands, blocks.handle, GENERAL, read.handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, LAYERS(0, 1), {0}, {12, 8, 1}});
    client_run(app);
    expect_words(read.words, 0, 0, 2, 3, 4, 5, 0, 0, 6, 7, 8, 9);
    client_close(app);
}

Test(transfers, large_copies_move_every_row_once) {
    enum { WIDTH = 300, HEIGHT = 701, PITCH = 310, WORDS = PITCH * HEIGHT, LEFT = 3, TOP = 2 };
    client *app = client_open((client_desc){0});
    mapped buffers[3];
    picture images[2];
    for (uint32_t i = 0; i < LENGTH(buffers); i++)
        buffers[i] = client_buffer(app, NULL, sizeof(uint32_t[WORDS]));
    for (uint32_t i = 0; i < LENGTH(images); i++)
        images[i] =
            plain_image(app, VK_FORMAT_R32_UINT, (VkExtent3D){WIDTH + LEFT, HEIGHT + TOP}, 1);
    for (uint32_t i = 0; i < WORDS; i++)
        buffers[0].words[i] = 1 + i;
    const VkExtent3D extent = {WIDTH, HEIGHT, 1};
    vkCmdCopyBuffer(app->commands, buffers[0].handle, buffers[1].handle, 1,
                    &(VkBufferCopy){.size = sizeof(uint32_t[WORDS])});
    full_barrier(app->commands);
    vkCmdCopyBufferToImage(app->commands, buffers[1].handle, images[0].handle, GENERAL, 1,
                           &(VkBufferImageCopy){0, PITCH, 0, LAYERS(0, 1), {LEFT, TOP}, extent});
    full_barrier(app->commands);
    vkCmdCopyImage(app->commands, images[0].handle, GENERAL, images[1].handle, GENERAL, 1,
                   &(VkImageCopy){LAYERS(0, 1), {LEFT, TOP}, LAYERS(0, 1), {0}, extent});
    full_barrier(app->commands);
    vkCmdCopyImageToBuffer(app->commands, images[1].handle, GENERAL, buffers[2].handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, LAYERS(0, 1), {0}, extent});
    client_run(app);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < WORDS; i++)
        wrong +=
            buffers[2].words[i] != (i < WIDTH * HEIGHT ? 1 + i / WIDTH * PITCH + i % WIDTH : 0);
    cr_assert_eq(wrong, 0);
    client_close(app);
}
