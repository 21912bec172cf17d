// Vulkan's Y'CbCr formats. The engine sees each plane as an image of a plain format.
#pragma once

#include "driver/object.h"
#include "image/ycbcr.h"

typedef struct ycbcr_format {
    VkFormat number;
    uint8_t bits;
    uint8_t arrangement; // see ycbcr.c
    bool is_halved[2];   // chroma is, along x and y
} ycbcr_format;

// NULL for any other format.
const ycbcr_format *ycbcr_format_of(VkFormat number);

// These take NULL too. A packed 4:2:2 format has one plane, whose texels are each two of Vulkan's.
uint32_t ycbcr_plane_count(const ycbcr_format *format);
uint32_t ycbcr_block_width(const ycbcr_format *format);

// Narrows the description of a whole image to that of one plane.
image_desc ycbcr_plane_desc(const ycbcr_format *format, uint32_t plane, image_desc whole);

// `conversion` may be NULL. The result points at `view`.
image_view ycbcr_view_of(ycbcr_view *view, const ycbcr_format *format, const image *stored,
                         const image_view_desc *desc, VkSamplerYcbcrConversion conversion);
