// Textures as a GPU takes them, with layers, mips and any format, and the files that hold them.
#pragma once

#include "harness/picture/cursor.h"
#include "harness/picture/picture.h"

#include <shale/commands.h>

typedef struct texture {
    shale_image_desc desc; // with no defaults left; a cube is six layers
    const char **texels;   // of each layer of each level, with no gaps; they may lie in the file
    bool is_bottom_up;
    const char *comment; // may be NULL
} texture;

static inline const char **texture_texels(const texture *self, uint32_t layer, uint32_t level) {
    return &self->texels[level * self->desc.layers + layer];
}

// By its extension: any file that texture_decode reads, or one that can hold a whole cube.
bool path_is_picture(const char *path);
bool path_is_container(const char *path);

// Reads any of the formats, whatever the file is called. `layer` names one of an EXR file's, and
// may be NULL.
texture texture_decode(arena *memory, place where, file_contents file, const char *layer);

// The first picture of a file.
picture picture_decode(arena *memory, place where, file_contents file);
picture picture_load(arena *memory, place named_at, const char *path);

// All that a file holds: each layer of an EXR file, or each layer, slice and mip of a texture.
// Together they may not fit in memory, so each is decoded when it is taken.
typedef struct picture_set {
    place where;
    file_contents exr;
    texture whole;   // if it is no EXR file
    word_list names; // "" for the one that a file is usually taken for
} picture_set;

picture_set pictures_open(arena *memory, place named_at, const char *path);
picture pictures_take(arena *memory, const picture_set *set, size_t index);

// texture.c

// Checks the limits, and makes room for the pointers to the texels.
texture texture_start(arena *memory, place where, shale_image_desc desc);

// Of one layer of a level, in a file where each row starts at a multiple of `row_alignment`.
size_t texture_bytes(const texture *self, uint32_t level, size_t row_alignment);
void texture_take(texture *self, cursor *file, uint32_t layer, uint32_t level,
                  size_t row_alignment);

texture texture_of_picture(arena *memory, const picture *image);
picture texture_picture(arena *memory, place where, const texture *self, uint32_t layer,
                        uint32_t level, uint32_t slice);

// These may change the format to a wider one. Flipping decodes compressed blocks.
void texture_flip(arena *memory, place where, texture *self);
void texture_swizzle(arena *memory, place where, texture *self, const char *order); // as "rrr1"

// Makes shaders see the colours decoded from sRGB. Returns false unless they run from 0 to 1.
bool texture_use_srgb(arena *memory, place where, texture *self);

// bump.c. Turns heights into normals, with y along the rows' order. Normals stay as they are.
void texture_bump_to_normals(arena *memory, place where, texture *self);

// The narrowest that holds the format's values.
sample_type sample_type_of(shale_format format);

// The format whose texels are samples of that type, as they would be read from `source`.
shale_format sample_format(sample_type type, shale_format source);

// Runs one blit, or else makes the mips of an image.
shale_status run_transfer(shale_device *device, const shale_blit_desc *blit, shale_image *to_mipmap,
                          shale_error *error);

// Fills a picture from one layer or slice of an image of the same size.
shale_status picture_read(shale_device *device, shale_region from, const picture *into,
                          shale_error *error);

texture dds_decode(arena *memory, place where, file_contents file);
texture ktx1_decode(arena *memory, place where, file_contents bytes);
texture ktx2_decode(arena *memory, place where, file_contents bytes);
