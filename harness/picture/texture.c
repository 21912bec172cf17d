// What does not depend on a texture's file format: its sizes, and changes to all its texels.
#include "harness/picture/texture.h"

#include <math.h>

enum { COLOR_CHANNELS = 3 };

static uint32_t side_at(const texture *self, int axis, uint32_t level) {
    return MAX(self->desc.size[axis] >> level, 1);
}

// Rows of texels, or of compressed blocks.
typedef struct slice_layout {
    size_t row_bytes, rows;
} slice_layout;

static slice_layout layout_at(const texture *self, uint32_t level) {
    const shale_format_info *format = shale_format_describe(self->desc.format);
    return (slice_layout){format->bytes *
                              divide_up(side_at(self, 0, level), MAX(format->block_size[0], 1)),
                          divide_up(side_at(self, 1, level), MAX(format->block_size[1], 1))};
}

size_t texture_bytes(const texture *self, uint32_t level, size_t row_alignment) {
    slice_layout slice = layout_at(self, level);
    return round_up(slice.row_bytes, row_alignment) * slice.rows * side_at(self, 2, level);
}

texture texture_start(arena *memory, place where, shale_image_desc desc) {
    uint32_t side = MAX(desc.size[0], desc.size[1]);
    if (!desc.size[0] || side > PICTURE_SIDE_LIMIT ||
        MAX(desc.size[2], desc.layers) > IMAGE_LAYER_LIMIT || desc.levels > IMAGE_LEVEL_LIMIT)
        fail_at(memory, where, "the size is outside the limits: 1 to %d texels, %d layers, %d mips",
                PICTURE_SIDE_LIMIT, IMAGE_LAYER_LIMIT, IMAGE_LEVEL_LIMIT);
    uint32_t *counts[] = {&desc.size[1], &desc.size[2], &desc.layers, &desc.levels};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        *counts[i] = MAX(*counts[i], 1);
    texture self = {desc, NEW_ARRAY(memory, const char *, (size_t)desc.layers *desc.levels)};
    if (texture_bytes(&self, 0, 1) * desc.layers > PICTURE_BYTES_LIMIT)
        fail_at(memory, where, "the picture's size is over the limit, 2 GiB");
    return self;
}

void texture_take(texture *self, cursor *file, uint32_t layer, uint32_t level,
                  size_t row_alignment) {
    size_t size = texture_bytes(self, level, 1), row = layout_at(self, level).row_bytes;
    const char *texels = (const char *)cursor_take(file, texture_bytes(self, level, row_alignment));
    if (row % row_alignment) {
        char *tight = NEW_ARRAY(file->memory, char, size);
        for (size_t i = 0; i < size / row; i++)
            memcpy(tight + i * row, texels + i * round_up(row, row_alignment), row);
        texels = tight;
    }
    *texture_texels(self, layer, level) = texels;
}

// Pictures

static bool is_srgb(shale_format format) {
    return shale_format_describe(format)->channels[0].type == SHALE_CHANNEL_SRGB;
}

sample_type sample_type_of(shale_format format) {
    shale_channel first = shale_format_describe(format)->channels[0];
    if (is_srgb(format) || (first.type == SHALE_CHANNEL_UNORM && first.bits == 8))
        return SAMPLE_U8;
    if (first.type == SHALE_CHANNEL_UNORM && first.bits > 8 && first.bits <= 16)
        return SAMPLE_U16;
    return first.type == SHALE_CHANNEL_UINT   ? SAMPLE_U32
           : first.type == SHALE_CHANNEL_SINT ? SAMPLE_I32
                                              : SAMPLE_F32;
}

shale_format sample_format(sample_type type, shale_format source) {
    static const shale_format formats[] = {
        [SAMPLE_U8] = SHALE_FORMAT_RGBA8,    [SAMPLE_U16] = SHALE_FORMAT_RGBA16,
        [SAMPLE_F32] = SHALE_FORMAT_RGBA32F, [SAMPLE_U32] = SHALE_FORMAT_RGBA32U,
        [SAMPLE_I32] = SHALE_FORMAT_RGBA32I,
    };
    return type == SAMPLE_U8 && is_srgb(source) ? SHALE_FORMAT_RGBA8_SRGB : formats[type];
}

shale_status run_transfer(shale_device *device, const shale_blit_desc *blit, shale_image *to_mipmap,
                          shale_error *error) {
    shale_commands *commands;
    shale_status status = shale_commands_create(device, &commands, error);
    if (status != SHALE_OK)
        return status;
    if (blit)
        shale_blit_image(commands, blit);
    else
        shale_generate_mips(commands, to_mipmap);
    status = shale_commands_submit(commands, error);
    shale_commands_destroy(commands);
    return status;
}

shale_status picture_read(shale_device *device, shale_region from, const picture *into,
                          shale_error *error) {
    shale_format source = shale_image_query(from.image)->format;
    shale_image_desc desc = {.format = sample_format(into->type, source),
                             .size = {into->width, into->height},
                             .memory = into->samples};
    if (desc.format == source)
        return shale_image_read(&from, into->samples, picture_size(into), error);
    shale_blit_desc blit = {from, .filter = SHALE_FILTER_NEAREST};
    shale_status status = shale_image_create(device, &desc, &blit.to.image, error);
    if (status == SHALE_OK)
        status = run_transfer(device, &blit, NULL, error);
    shale_image_destroy(blit.to.image);
    return status;
}

// The library knows every format, so a device of the moment does the work.
static shale_status decode_texels(shale_format format, const char *texels, const picture *into,
                                  shale_error *error) {
    shale_device *device = NULL;
    shale_region from = {0};
    shale_image_desc desc = {.format = format, .size = {into->width, into->height}};
    shale_status status = shale_device_create(&(shale_device_desc){.threads = 1}, &device, error);
    if (status == SHALE_OK)
        status = shale_image_create(device, &desc, &from.image, error);
    if (status == SHALE_OK)
        status = shale_image_write(&from, texels, shale_region_bytes(&from), error);
    if (status == SHALE_OK)
        status = picture_read(device, from, into, error);
    shale_image_destroy(from.image);
    shale_device_destroy(device);
    return status;
}

texture texture_of_picture(arena *memory, const picture *image) {
    texture self =
        texture_start(memory, (place){0},
                      (shale_image_desc){.format = sample_format(image->type, SHALE_FORMAT_RGBA8),
                                         .size = {image->width, image->height}});
    self.texels[0] = image->samples;
    self.comment = image->comment;
    return self;
}

picture texture_picture(arena *memory, place where, const texture *self, uint32_t layer,
                        uint32_t level, uint32_t slice) {
    shale_format format = self->desc.format;
    slice_layout layout = layout_at(self, level);
    const char *texels =
        *texture_texels(self, layer, level) + slice * layout.rows * layout.row_bytes;
    picture image = {side_at(self, 0, level), side_at(self, 1, level), sample_type_of(format),
                     (void *)texels};
    if (sample_format(image.type, format) != format || (uintptr_t)texels % sizeof(float)) {
        shale_error error;
        image = picture_allocate(memory, where, image.width, image.height, image.type);
        require_ok(memory, where, decode_texels(format, texels, &image, &error), &error);
    }
    image.comment = self->comment;
    return image;
}

// Changes

// Writes what one slice becomes.
typedef void slice_change(const picture *from, char *into, const void *context);

static void change_slices(arena *memory, place where, texture *self, shale_format format,
                          slice_change *change, const void *context) {
    texture old = *self;
    self->desc.format = format;
    self->texels = texture_start(memory, where, self->desc).texels;
    for (uint32_t level = 0; level < self->desc.levels; level++) {
        size_t size = texture_bytes(self, level, 1), slices = side_at(self, 2, level);
        for (uint32_t layer = 0; layer < self->desc.layers; layer++) {
            char *texels = NEW_ARRAY(memory, char, size);
            *texture_texels(self, layer, level) = texels;
            for (uint32_t slice = 0; slice < slices; slice++) {
                picture from = texture_picture(memory, where, &old, layer, level, slice);
                change(&from, texels + slice * (size / slices), context);
            }
        }
    }
}

static void swizzle_slice(const picture *from, char *into, const void *order) {
    static const uint32_t ones[] = {[SAMPLE_U8] = UINT8_MAX,
                                    [SAMPLE_U16] = UINT16_MAX,
                                    [SAMPLE_F32] = 0x3F800000,
                                    [SAMPLE_U32] = 1,
                                    [SAMPLE_I32] = 1};
    static const char CHANNELS[] = "rgba";
    size_t pixel_size = picture_pixel_size(from);
    uint32_t size = (uint32_t)pixel_size / PICTURE_CHANNELS;
    for (size_t channel = 0; channel < PICTURE_CHANNELS; channel++) {
        char name = ((const char *)order)[channel];
        const char *source = strchr(CHANNELS, name);
        const char *samples =
            (const char *)from->samples + (source ? (source - CHANNELS) * size : 0);
        for (size_t at = 0; at < picture_size(from); at += pixel_size)
            scalar_store(into + at + channel * size, size,
                         source        ? scalar_load(samples + at, size)
                         : name == '1' ? ones[from->type]
                                       : 0);
    }
}

static shale_format widened(shale_format format) {
    return sample_format(sample_type_of(format), format);
}

void texture_swizzle(arena *memory, place where, texture *self, const char *order) {
    change_slices(memory, where, self, widened(self->desc.format), swizzle_slice, order);
}

void texture_flip(arena *memory, place where, texture *self) {
    if (shale_format_describe(self->desc.format)->compressed)
        texture_swizzle(memory, where, self, "rgba");
    for (uint32_t level = 0; level < self->desc.levels; level++) {
        slice_layout slice = layout_at(self, level);
        size_t size = texture_bytes(self, level, 1);
        for (uint32_t layer = 0; layer < self->desc.layers; layer++) {
            const char **texels = texture_texels(self, layer, level);
            char *flipped = NEW_ARRAY(memory, char, size);
            for (size_t row = 0; row < size / slice.row_bytes; row++) {
                size_t y = row % slice.rows, opposite = row - y + (slice.rows - 1 - y);
                memcpy(flipped + row * slice.row_bytes, *texels + opposite * slice.row_bytes,
                       slice.row_bytes);
            }
            *texels = flipped;
        }
    }
    self->is_bottom_up = !self->is_bottom_up;
}

// x^2.4 is x^2 times the fifth root of x^2. Newton's method finds that, starting from the root
// before, since libm's pow may differ between machines.
static const float *srgb_curve(arena *memory) {
    float *curve = NEW_ARRAY(memory, float, UINT16_MAX + 1);
    double root = 1;
    for (int code = UINT16_MAX; code > 0; code--) {
        double value = (double)code / UINT16_MAX, x = (value + 0.055) / 1.055;
        for (int step = 0; step < 2; step++)
            root = (4 * root + x * x / (root * root * root * root)) / 5;
        curve[code] = (float)(value <= 0.04045 ? value / 12.92 : x * x * root);
    }
    return curve;
}

static void decode_srgb_slice(const picture *from, char *into, const void *curve) {
    for (size_t i = 0; i < picture_pixel_count(from) * PICTURE_CHANNELS; i++) {
        double value = picture_value(from, i);
        ((float *)into)[i] = i % PICTURE_CHANNELS < COLOR_CHANNELS
                                 ? ((const float *)curve)[lrint(value * UINT16_MAX)]
                                 : (float)value;
    }
}

bool texture_use_srgb(arena *memory, place where, texture *self) {
    const shale_format_info *format = shale_format_describe(self->desc.format);
    shale_format twin = shale_format_from_name(arena_format(memory, "%s_srgb", format->name));
    if (!twin && (format->channels[0].type != SHALE_CHANNEL_UNORM || format->has_depth))
        return is_srgb(format->format);
    if (twin)
        self->desc.format = twin;
    else
        change_slices(memory, where, self, SHALE_FORMAT_RGBA32F, decode_srgb_slice,
                      srgb_curve(memory));
    return true;
}
