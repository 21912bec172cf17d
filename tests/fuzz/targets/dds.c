// DDS files, with every level that the header promises copied to an image.
#include "fuzz/targets/targets.h"

#include "harness/picture/dds.h"

void fuzz_dds(fuzz_case *test) {
    dds_texture texture = dds_decode(test->memory, (place){0}, test->input.contents);
    shale_region part = {.layer_count = 1};
    REQUIRE(test, shale_image_create(test->device, &texture.desc, &part.image, &error));
    DESTROY_LATER(test, part.image, shale_image_destroy);
    for (part.layer = 0; part.layer < texture.desc.layers; part.layer++)
        for (part.level = 0; part.level < texture.desc.levels; part.level++)
            REQUIRE(test, shale_image_write(&part, dds_texels(&texture, part.layer, part.level),
                                            shale_region_bytes(&part), &error));
}
