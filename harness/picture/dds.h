// DirectDraw Surface files: textures as a GPU takes them, with layers, mips and compression.
#pragma once

#include "harness/input.h"

#include <shale/resource.h>

typedef struct dds_texture {
    shale_image_desc desc; // a cube is six layers
    const char *texels;
} dds_texture;

bool dds_recognise(file_contents file);

// The result points into `file`.
dds_texture dds_decode(arena *memory, place where, file_contents file);
const void *dds_texels(const dds_texture *texture, uint32_t layer, uint32_t level);
