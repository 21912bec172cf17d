// Bump maps, as normal maps.
//
// MTL defines them as heights, but Blender and others name normal maps by the same statement.
#include "harness/picture/texture.h"
#include "harness/vector3.h"

static vector3 color_at(const picture *image, size_t pixel) {
    size_t first = pixel * PICTURE_CHANNELS;
    return (vector3){picture_value(image, first), picture_value(image, first + 1),
                     picture_value(image, first + 2)};
}

// The slopes of a surface cancel, so its normals average to about (0.5, 0.5, 1). No grey does.
static bool holds_normals(const picture *image) {
    vector3 sum = {0};
    for (size_t i = 0; i < picture_pixel_count(image); i++)
        sum = vector3_add(sum, color_at(image, i));
    vector3 mean = vector3_scale(sum, 1 / (double)picture_pixel_count(image));
    return fabs(mean.x - 0.5) < 0.25 && fabs(mean.y - 0.5) < 0.25 && mean.z > 0.75;
}

// The picture repeats.
static double height_at(const picture *image, size_t x, size_t y) {
    static const vector3 LUMINANCE = {0.2126, 0.7152, 0.0722};
    return vector3_dot(LUMINANCE,
                       color_at(image, y % image->height * image->width + x % image->width));
}

void texture_bump_to_normals(arena *memory, place where, texture *self) {
    picture heights = texture_picture(memory, where, self, 0, 0, 0);
    if (holds_normals(&heights))
        return;
    size_t width = heights.width, height = heights.height;
    picture normals = picture_allocate(memory, where, heights.width, heights.height, SAMPLE_U16);
    for (size_t i = 0; i < picture_pixel_count(&normals); i++) {
        size_t x = i % width + width, y = i / width + height;
        vector3 normal = vector3_unit(
            (vector3){height_at(&heights, x - 1, y) - height_at(&heights, x + 1, y),
                      height_at(&heights, x, y - 1) - height_at(&heights, x, y + 1), 2});
        const double channels[PICTURE_CHANNELS] = {normal.x, normal.y, normal.z, 1};
        for (size_t channel = 0; channel < PICTURE_CHANNELS; channel++)
            picture_set_value(&normals, i * PICTURE_CHANNELS + channel,
                              0.5 + 0.5 * channels[channel]);
    }
    *self = texture_of_picture(memory, &normals);
}
