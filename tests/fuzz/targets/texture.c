// Picture files, with every level that the header promises copied to an image.
#include "fuzz/targets/targets.h"

#include "harness/picture/texture.h"

// Mutation soon finds JPEG's signature, and stb_image is not ours to fuzz.
static bool is_jpeg(const fuzz_case *test) {
    return strncmp(test->input.contents.bytes, "\xFF\xD8", 2) == 0;
}

void fuzz_texture(fuzz_case *test) {
    if (is_jpeg(test))
        return;
    texture read = texture_decode(test->memory, (place){0}, test->input.contents, NULL);
    shale_region part = {.layer_count = 1};
    REQUIRE(test, shale_image_create(test->device, &read.desc, &part.image, &error));
    DESTROY_LATER(test, part.image, shale_image_destroy);
    for (part.layer = 0; part.layer < read.desc.layers; part.layer++)
        for (part.level = 0; part.level < read.desc.levels; part.level++)
            REQUIRE(test, shale_image_write(&part, *texture_texels(&read, part.layer, part.level),
                                            shale_region_bytes(&part), &error));
    texture_use_srgb(test->memory, (place){0}, &read);
    texture_flip(test->memory, (place){0}, &read);
}

void fuzz_exr(fuzz_case *test) {
    if (is_jpeg(test))
        return;
    picture_set set = pictures_open(test->memory, (place){0}, test->input.path);
    for (size_t i = 0; i < set.names.count; i++)
        pictures_take(test->memory, &set, i);
}
