// Resolving in the tiles, as each is closed, which spares reading the samples back from memory.
#pragma once

#include "image/transfer.h"
#include "raster/raster.h"

// Offers an average that would follow the pass, just before its last flush. Returns true if that
// flush will make it, with the bits of image_resolve. It declines unless the source's clear is
// still to be done and nothing in the pass uses the target.
bool raster_take_resolve(rasterizer *raster, const image *to, const image_region *to_region,
                         const image *from, const image_region *from_region);
