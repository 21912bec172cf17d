// JPEG files, through stb_image. Decoders differ in their last bit, so this one is compiled in, and
// without SIMD: a texture is then the same on every machine.
#include "harness/picture/picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_JPEG
#define STBI_NO_SIMD
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>

picture jpeg_decode(arena *memory, place where, file_contents file) {
    const stbi_uc *bytes = (const stbi_uc *)file.bytes;
    int width, height, channels;
    if (!stbi_info_from_memory(bytes, (int)file.size, &width, &height, &channels))
        fail_at(memory, where, "not a valid JPEG file");
    picture image = picture_allocate(memory, where, (uint32_t)width, (uint32_t)height, SAMPLE_U8);
    stbi_uc *decoded =
        stbi_load_from_memory(bytes, (int)file.size, &width, &height, &channels, PICTURE_CHANNELS);
    if (!decoded)
        fail_at(memory, where, "not a valid JPEG file: %s", stbi_failure_reason());
    memcpy(image.samples, decoded, picture_size(&image));
    stbi_image_free(decoded);
    return image;
}
