// Preparing the views and constants of a Y'CbCr conversion.
#include "image/ycbcr.h"

static void set_range(ycbcr_view *view, uint32_t bits) {
    double largest = (double)low_bits(bits), step = 1 << (bits - 8);
    bool is_narrow = view->conversion.is_narrow;
    for (int c = 0; c < COLOUR_CHANNELS; c++) {
        bool is_luma = c == LUMA_CHANNEL;
        view->zeros[c] = (float)(step * (!is_luma ? 128 : is_narrow ? 16 : 0)) / (float)largest;
        view->scales[c] = is_narrow ? (float)(largest / (step * (is_luma ? 219 : 224))) : 1;
    }
}

static void set_model(ycbcr_view *view) {
    // The shares of red and blue in luma.
    static const double shares[][COLOUR_CHANNELS] = {[YCBCR_BT709] = {0.2126, [2] = 0.0722},
                                                     [YCBCR_BT601] = {0.299, [2] = 0.114},
                                                     [YCBCR_BT2020] = {0.2627, [2] = 0.0593}};
    const double *share = shares[view->conversion.model];
    for (int c = 0; c < COLOUR_CHANNELS; c++) {
        double own = 2 * (1 - share[c]);
        view->to_own[c] = (float)own;
        view->to_green[c] = (float)(-own * share[c] / (1 - share[CR_CHANNEL] - share[CB_CHANNEL]));
    }
}

// Gives the swizzle with which result c is read from its plane.
static shale_swizzle assign_to_plane(ycbcr_view *view, const ycbcr_component *components, int c) {
    shale_swizzle swizzle = view->conversion.swizzle[c];
    int source = swizzle == SHALE_SWIZZLE_IDENTITY ? c : (int)swizzle - SHALE_SWIZZLE_R;
    if (source < 0 || components[source].plane == CONSTANT_SOURCE)
        return source < 0 ? swizzle : SHALE_SWIZZLE_ONE;
    view->plane_of[c] = (uint8_t)components[source].plane;
    return SHALE_SWIZZLE_R + components[source].channel;
}

const image_view *ycbcr_view_init(ycbcr_view *view, const image planes[YCBCR_PLANES],
                                  const ycbcr_component components[TEXEL_CHANNELS],
                                  image_view_desc desc, const ycbcr_conversion *conversion) {
    const image_level *luma = planes[0].levels,
                      *chroma = planes[components[CR_CHANNEL].plane].levels;
    *view = (ycbcr_view){.is_halved = {chroma->width < luma->width, chroma->height < luma->height},
                         .conversion = *conversion};
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        desc.swizzle[c] = assign_to_plane(view, components, c);
    for (int c = 0; c < COLOUR_CHANNELS; c++)
        image_view_init(&view->planes[components[c].plane], &planes[components[c].plane], &desc,
                        NULL);
    set_range(view, planes[0].format->channels[0].bits);
    set_model(view);
    view->planes[0].ycbcr = view;
    return &view->planes[0];
}
