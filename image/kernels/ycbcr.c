// Samples each plane of a Y'CbCr view as an image of its own, and converts the components.
#include "image/ycbcr.h"
#include "image/kernels/sampling.h"

// Half-size planes have their own filter, and may lie half a luma texel from where they would.
static void sample_chroma(const image_op *op, const ycbcr_view *view, const image_view *chroma,
                          image_sampler sampler, const lanes *const args[IMAGE_ARG_COUNT],
                          uint64_t active, lanes *const results[TEXEL_CHANNELS], tap_list *listed) {
    const ycbcr_conversion *conversion = &view->conversion;
    const lanes *moved_args[IMAGE_ARG_COUNT];
    memcpy(moved_args, args, sizeof moved_args);
    lanes moved[2];
    for (int axis = 0; axis < 2; axis++) {
        if (!view->is_halved[axis])
            continue;
        bool moves =
            conversion->is_cosited[axis] && conversion->chroma_filter == SHALE_FILTER_LINEAR;
        float extent = sampler.unnormalized ? 1 : (float)view->planes[0].levels.extent[axis][0];
        float shift = moves ? 0.5f / extent : 0, scale = sampler.unnormalized ? 0.5f : 1;
        vf32 *coordinates = VF32(&moved[axis]);
        for (int v = 0; v < BATCH_VECTORS; v++)
            coordinates[v] = (float_argument(args[IMAGE_ARG_X + axis], v) + shift) * scale;
        moved_args[IMAGE_ARG_X + axis] = &moved[axis];
    }
    sampler.mag_filter = sampler.min_filter = conversion->chroma_filter;
    sampling_run(op, chroma, &sampler, moved_args, active, results, listed);
}

void sampling_run_plane(const image_op *op, const ycbcr_view *view, uint32_t index,
                        const image_sampler *sampler, const lanes *const args[IMAGE_ARG_COUNT],
                        uint64_t active, lanes *const results[TEXEL_CHANNELS], tap_list *listed) {
    if (index > 0 && view->is_halved[0])
        sample_chroma(op, view, &view->planes[index], *sampler, args, active, results, listed);
    else
        sampling_run(op, &view->planes[index], sampler, args, active, results, listed);
}

static void convert(const ycbcr_view *view, lanes *const channels[TEXEL_CHANNELS],
                    uint64_t active) {
    FOR_ACTIVE_VECTORS (v, active) {
        vf32 *values[COLOUR_CHANNELS];
        UNROLLED
        for (int c = 0; c < COLOUR_CHANNELS; c++) {
            values[c] = &VF32(channels[c])[v];
            *values[c] = (*values[c] - view->zeros[c]) * view->scales[c];
        }
        if (view->conversion.model == YCBCR_RANGE_ONLY)
            continue;
        vf32 cr = *values[CR_CHANNEL], luma = *values[LUMA_CHANNEL], cb = *values[CB_CHANNEL];
        *values[0] = luma + cr * view->to_own[CR_CHANNEL];
        *values[1] = luma + (cr * view->to_green[CR_CHANNEL] + cb * view->to_green[CB_CHANNEL]);
        *values[2] = luma + cb * view->to_own[CB_CHANNEL];
    }
}

void sampling_run_ycbcr(const image_op *op, const ycbcr_view *view, const image_sampler *sampler,
                        const lanes *const args[IMAGE_ARG_COUNT], uint64_t active,
                        lanes *const results[TEXEL_CHANNELS]) {
    bool converts = view->conversion.model != YCBCR_UNCONVERTED;
    lanes unwanted[COLOUR_CHANNELS], *channels[TEXEL_CHANNELS];
    for (int c = 0; c < TEXEL_CHANNELS; c++)
        channels[c] = !results[c] && converts && c < COLOUR_CHANNELS ? &unwanted[c] : results[c];
    for (int index = 0; index < YCBCR_PLANES; index++) {
        lanes *own[TEXEL_CHANNELS];
        for (int c = 0; c < TEXEL_CHANNELS; c++)
            own[c] = view->plane_of[c] == index ? channels[c] : NULL;
        if (own[0] || own[1] || own[2] || own[3])
            sampling_run_plane(op, view, (uint32_t)index, sampler, args, active, own, NULL);
    }
    if (converts)
        convert(view, channels, active);
}
