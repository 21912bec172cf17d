// Sampling with a Y'CbCr conversion. Each component is read from a plain view of the plane that
// holds it, and then the three are converted together.
#pragma once

#include "image/image.h"

enum { YCBCR_PLANES = 3 };

// The channels that hold each, before conversion.
enum { CR_CHANNEL, LUMA_CHANNEL, CB_CHANNEL, COLOUR_CHANNELS };

// In the order of VkSamplerYcbcrModelConversion.
typedef enum ycbcr_model {
    YCBCR_UNCONVERTED,
    YCBCR_RANGE_ONLY,
    YCBCR_BT709,
    YCBCR_BT601,
    YCBCR_BT2020
} ycbcr_model;

typedef struct ycbcr_conversion {
    ycbcr_model model;
    bool is_narrow; // its range is 16 to 235 or 240, in 8 bits
    shale_swizzle swizzle[TEXEL_CHANNELS];
    bool is_cosited[2]; // chroma lies on even luma texels, not between two
    shale_filter chroma_filter;
} ycbcr_conversion;

// Where one of R, G, B and A is stored.
typedef struct ycbcr_component {
    int8_t plane; // CONSTANT_SOURCE if nowhere
    uint8_t channel;
} ycbcr_component;

typedef struct ycbcr_view {
    // Each gives those of the swizzled components that `plane_of` assigns to it. Plane 0 has luma.
    image_view planes[YCBCR_PLANES];
    uint8_t plane_of[TEXEL_CHANNELS];
    bool is_halved[2]; // the later planes are, along x and y
    ycbcr_conversion conversion;
    // The range: a channel becomes (value - zero) * scale.
    float zeros[COLOUR_CHANNELS], scales[COLOUR_CHANNELS];
    // The model: what Cr adds to red, Cb to blue, and each of them to green.
    float to_own[COLOUR_CHANNELS], to_green[COLOUR_CHANNELS];
} ycbcr_view;

// `desc` gives the levels and layers. Unused planes are not read. Gives the view that shaders are
// to be given, which points at `view`. The float mode must round to nearest.
const image_view *ycbcr_view_init(ycbcr_view *view, const image planes[YCBCR_PLANES],
                                  const ycbcr_component components[TEXEL_CHANNELS],
                                  image_view_desc desc, const ycbcr_conversion *conversion);
