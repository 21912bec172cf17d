// The texels that a sample or a gather reads. This only names them, so it is plainer than the
// kernels: an anisotropic sample counts as its centre, and a cube's footprint stays on one face.
#include "interp/debug/history/state.h"

#include <math.h>

enum { WEIGHT_ONE = 256, FARTHEST = 1 << 20 };

typedef struct sampling_point {
    image_op op;
    const image_view *view;
    const image_sampler *sampler;
    const uint32_t *arguments;
    float at[3];
    uint32_t axes;
    int32_t slice;
} sampling_point;

static float argument(const sampling_point *point, uint32_t which) {
    float value = float_from_bits(point->arguments[which]);
    return isnan(value) ? 0 : fminf(fmaxf(value, -FARTHEST), FARTHEST);
}

// Returns the face, and leaves the coordinates on it.
static int32_t project_on_cube(float at[3]) {
    float x = at[0], y = at[1], z = at[2];
    int major = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
    int32_t face = 2 * major + (at[major] < 0);
    const float across[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    float length = fabsf(at[major]);
    for (int axis = 0; axis < 2; axis++)
        at[axis] = length > 0 ? (across[face][axis] / length + 1) / 2 : 0;
    return face;
}

static float level_of_detail(const sampling_point *point, float scale) {
    float longest = 0;
    for (uint32_t first = IMAGE_ARG_DDX_X; first <= IMAGE_ARG_DDY_X; first += 3) {
        float length = 0;
        for (uint32_t axis = 0; axis < 3; axis++)
            length = hypotf(length, argument(point, first + axis) * scale *
                                        (float)point->view->levels.extent[axis % point->axes][0]);
        longest = fmaxf(longest, length);
    }
    const image_sampler *sampler = point->sampler;
    // An implicit level comes from a query, which has added the sampler's bias.
    float lod = (longest > 0 ? log2f(longest) : argument(point, IMAGE_ARG_LOD)) +
                argument(point, IMAGE_ARG_BIAS) + (point->op.implicit_lod ? 0 : sampler->lod_bias);
    if (point->arguments[IMAGE_ARG_MIN_LOD])
        lod = fmaxf(lod, argument(point, IMAGE_ARG_MIN_LOD));
    return fminf(fmaxf(lod, (float)sampler->min_lod / LOD_ONE), (float)sampler->max_lod / LOD_ONE);
}

// A border gives an index that is outside.
static int32_t addressed(shale_address_mode mode, int32_t index, int32_t extent) {
    int32_t turn = (index % (2 * extent) + 2 * extent) % (2 * extent);
    switch (mode) {
    case SHALE_ADDRESS_REPEAT: return turn % extent;
    case SHALE_ADDRESS_MIRROR: return turn < extent ? turn : 2 * extent - 1 - turn;
    case SHALE_ADDRESS_MIRROR_ONCE: return MIN(index < 0 ? -1 - index : index, extent - 1);
    case SHALE_ADDRESS_BORDER: return index;
    default: return MIN(MAX(index, 0), extent - 1);
    }
}

static void add_texel(footprint *taps, const uint8_t *texel) {
    for (uint32_t i = 0; i < taps->count; i++)
        if (taps->texels[i] == texel)
            return;
    if (texel)
        taps->texels[taps->count++] = texel;
}

static void add_level(const sampling_point *point, uint32_t level, bool is_linear,
                      footprint *taps) {
    int32_t ends[3][2] = {{0}, {0}, {point->slice, point->slice}};
    for (uint32_t axis = 0; axis < point->axes; axis++) {
        int32_t extent = point->view->levels.extent[axis][level];
        double texels = (double)point->at[axis] * (point->sampler->unnormalized ? 1 : extent);
        texels = fmin(fmax(texels, -FARTHEST), FARTHEST);
        double place = is_linear ? rint((texels - 0.5) * WEIGHT_ONE) / WEIGHT_ONE : texels;
        bool has_second = is_linear && (point->op.kind == IMAGE_GATHER || place != floor(place));
        int32_t offset = (int16_t)point->arguments[IMAGE_ARG_OFFSET_X + axis];
        for (int end = 0; end < 2; end++)
            ends[axis][end] = addressed(
                point->op.shape == IMAGE_CUBE ? SHALE_ADDRESS_CLAMP : point->sampler->address[axis],
                (int32_t)floor(place) + offset + (end && has_second), MAX(extent, 1));
    }
    for (uint32_t corner = 0; corner < 8; corner++) {
        const int32_t at[3] = {ends[0][corner & 1], ends[1][corner >> 1 & 1], ends[2][corner >> 2]};
        add_texel(taps, texel_in_view(point->view, level, at, 0));
    }
}

footprint footprint_of(image_op op, const image_view *view, const image_sampler *sampler,
                       const uint32_t arguments[IMAGE_ARG_COUNT]) {
    bool is_cube = op.shape == IMAGE_CUBE;
    sampling_point point = {op, view, sampler, arguments, .axes = is_cube ? 2 : op.shape + 1u};
    float longest = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        longest = fmaxf(longest, fabsf(point.at[axis] = argument(&point, IMAGE_ARG_X + axis)));
    int32_t layers = (int32_t)(is_cube ? view->layers / CUBE_FACES : view->layers);
    point.slice = MAX(MIN((int32_t)rintf(argument(&point, IMAGE_ARG_LAYER)), layers - 1), 0);
    if (is_cube)
        point.slice = CUBE_FACES * point.slice + project_on_cube(point.at);

    footprint taps = {0};
    if (op.kind == IMAGE_GATHER) {
        add_level(&point, 0, true, &taps);
        return taps;
    }
    float lod = level_of_detail(&point, is_cube && longest > 0 ? 0.5f / longest : 1);
    bool is_linear = !view->integer &&
                     (lod > 0 ? sampler->min_filter : sampler->mag_filter) == SHALE_FILTER_LINEAR;
    lod = sampler->mip == SHALE_MIP_NONE ? 0 : fminf(fmaxf(lod, 0), (float)view->level_count - 1);
    if (sampler->mip == SHALE_MIP_NEAREST)
        lod = ceilf(lod + 0.5f) - 1;
    add_level(&point, (uint32_t)lod, is_linear, &taps);
    add_level(&point, (uint32_t)ceilf(lod), is_linear, &taps);
    return taps;
}
