// Sampling, for one channel of one lane.
#include "reference.h"

#include <math.h>
#include <stdlib.h>

typedef struct lookup {
    const sampling_case *job;
    const shale_format_info *format;
    int lane, channel, axes;
    bool integer;
    int layer, face; // the face is -1 but on a cube
    float at[3];
} lookup;

// A texel's value, and for 8-bit formats its code.
typedef struct tap {
    float value;
    uint32_t code;
} tap;

// For each face, the directions of s, of t, and outwards: 1, 2, 3 are x, y, z, and signed.
static const int face_axes[6][3] = {{-3, -2, 1}, {3, -2, -1}, {1, 3, 2},
                                    {1, -3, -2}, {1, -2, 3},  {-1, -2, -3}};

static float along(const float vector[3], int direction) {
    return direction > 0 ? vector[direction - 1] : -vector[-direction - 1];
}

static float argument(const lookup *look, image_arg which) {
    return look->job->args[which] ? look->job->args[which]->f32[look->lane] : 0;
}

static int clamp_int(int x, int low, int high) {
    return x < low ? low : x > high ? high : x;
}

static float limited(float x, float limit) {
    return isnan(x) ? 0 : fminf(fmaxf(x, -limit), limit);
}

static int fixed(float lod) {
    return (int)rintf(256 * limited(lod, 1024));
}

static int extent(const lookup *look, int level, int axis) {
    const image_level *place = &look->job->picture->levels[look->job->view.first_level + level];
    return (int)(axis == 0 ? place->width : axis == 1 ? place->height : place->depth);
}

static float mix(float a, float b, int weight) {
    return float_from_bits(canonical_bits(a + (float)weight / 256 * (b - a)));
}

// ---- Texels

static tap decoded(const lookup *look, raw_texel texel) {
    return (tap){float_from_bits(reference_decode(look->format, &texel, look->channel)),
                 reference_code(look->format, &texel, look->channel)};
}

static tap stored(const lookup *look, int level, int x, int y, int slice) {
    const image_view_desc *view = &look->job->view;
    return decoded(look, reference_load(look->job->picture, view->first_level + level, x, y,
                                        view->first_layer + slice));
}

static tap border(const lookup *look) {
    shale_border kind = look->job->sampler.border;
    uint32_t one = look->integer ? 1 : float_bits(1),
             grey = kind == SHALE_BORDER_OPAQUE_WHITE ? one : 0;
    uint32_t colour[4] = {grey, grey, grey, kind == SHALE_BORDER_TRANSPARENT_BLACK ? 0 : one};
    if (look->format->channels[0].bits == 64)
        colour[1] = colour[3] = 0;
    return decoded(look, reference_encode(look->format, colour));
}

// Returns -1 in the border.
static int wrapped(shale_address_mode mode, int i, int size) {
    int period = (i % (2 * size) + 2 * size) % (2 * size);
    switch (mode) {
    case SHALE_ADDRESS_REPEAT: return period % size;
    case SHALE_ADDRESS_MIRROR: return period < size ? period : 2 * size - 1 - period;
    case SHALE_ADDRESS_CLAMP: return clamp_int(i, 0, size - 1);
    case SHALE_ADDRESS_BORDER: return i >= 0 && i < size ? i : -1;
    default: return MIN(i < 0 ? -1 - i : i, size - 1);
    }
}

// Folds the texel over the edge: it lands on the first row of the face that it was heading for.
static tap across_edge(const lookup *look, int level, int x, int y) {
    int size = extent(look, level, 0);
    const int *axes = face_axes[look->face];
    const int position[3] = {clamp_int(2 * x + 1 - size, -size, size),
                             clamp_int(2 * y + 1 - size, -size, size), size - 1};
    float point[3];
    for (int i = 0; i < 3; i++)
        point[abs(axes[i]) - 1] = (float)(axes[i] > 0 ? position[i] : -position[i]);
    int face = 0;
    while (along(point, face_axes[face][2]) != (float)size)
        face++;
    return stored(look, level, ((int)along(point, face_axes[face][0]) + size - 1) / 2,
                  ((int)along(point, face_axes[face][1]) + size - 1) / 2, 6 * look->layer + face);
}

static bool is_unorm8(const lookup *look) {
    return look->format->channels[0].type == SHALE_CHANNEL_UNORM &&
           look->format->channels[0].bits == 8;
}

static tap on_cube(const lookup *look, int level, int x, int y) {
    int last = extent(look, level, 0) - 1, own_x = clamp_int(x, 0, last),
        own_y = clamp_int(y, 0, last);
    tap a = stored(look, level, own_x, own_y, 6 * look->layer + look->face);
    if (x == own_x || y == own_y)
        return x == own_x && y == own_y ? a : across_edge(look, level, x, y);
    if (look->integer)
        return a;
    tap b = across_edge(look, level, x, own_y), c = across_edge(look, level, own_x, y);
    uint32_t code = (a.code + b.code + c.code + 1) / 3;
    float mean = a.value + ((b.value - a.value) + (c.value - a.value)) / 3;
    return (tap){is_unorm8(look) ? (float)code / 255 : float_from_bits(canonical_bits(mean)), code};
}

static bool passes(shale_compare_op op, float a, float b) {
    const bool outcomes[] = {a <= b, false, a<b, a == b, a <= b, a> b, a != b, a >= b, true};
    return outcomes[op];
}

static tap texel(const lookup *look, int level, const int index[3]) {
    int at[3] = {0};
    for (int axis = 0; axis < look->axes; axis++)
        at[axis] =
            wrapped(look->job->sampler.address[axis], index[axis], extent(look, level, axis));
    tap found = look->face >= 0 ? on_cube(look, level, index[0], index[1])
                : at[0] < 0 || at[1] < 0 || at[2] < 0
                    ? border(look)
                    : stored(look, level, at[0], at[1], at[2] + look->layer);
    if (look->job->args[IMAGE_ARG_REFERENCE]) {
        float reference = argument(look, IMAGE_ARG_REFERENCE);
        if (look->format->channels[0].type == SHALE_CHANNEL_UNORM)
            reference = fmaxf(limited(reference, 1), 0);
        found.value = passes(look->job->sampler.compare, reference, found.value);
    }
    return found;
}

// ---- One level

static void find_texel(const lookup *look, int level, bool linear, int first[3], int weights[3]) {
    for (int axis = 0; axis < look->axes; axis++) {
        shale_address_mode mode =
            look->face >= 0 ? SHALE_ADDRESS_CLAMP : look->job->sampler.address[axis];
        int size = extent(look, level, axis);
        float s = look->at[axis];
        s = mode == SHALE_ADDRESS_REPEAT   ? s - floorf(s)
            : mode == SHALE_ADDRESS_MIRROR ? s - 2 * floorf(s / 2)
                                           : s;
        float u = limited(s * (float)(look->job->sampler.unnormalized ? 1 : size), 32768);
        int position = (int)rintf(256 * u) - 128;
        first[axis] = linear ? position >> 8 : (int)floorf(u);
        weights[axis] = position & 255;
        if (look->face >= 0)
            first[axis] = clamp_int(first[axis], linear ? -1 : 0, size - 1);
        else
            first[axis] += clamp_int((int32_t)float_bits(argument(look, IMAGE_ARG_OFFSET_X + axis)),
                                     -8192, 8192);
    }
}

static float sample_level(const lookup *look, int level, shale_filter filter) {
    bool linear = filter == SHALE_FILTER_LINEAR && !look->integer;
    int first[3] = {0}, weights[3] = {0};
    find_texel(look, level, linear, first, weights);
    if (!linear)
        return texel(look, level, first).value;
    float values[8] = {0};
    uint32_t sum = 0;
    for (int i = 0; i < 1 << look->axes; i++) {
        tap corner =
            texel(look, level, (int[]){first[0] + i % 2, first[1] + i / 2 % 2, first[2] + i / 4});
        values[i] = corner.value;
        sum += corner.code * (uint32_t)((i % 2 ? weights[0] : 256 - weights[0]) *
                                        (i / 2 ? weights[1] : 256 - weights[1]));
    }
    if (is_unorm8(look) && look->axes < 3 && !look->job->args[IMAGE_ARG_REFERENCE])
        return (float)sum / (255.0f * 65536);
    for (int axis = 0; axis < look->axes; axis++)
        for (int i = 0; i < 4 >> axis; i++)
            values[i] = mix(values[2 * i], values[2 * i + 1], weights[axis]);
    return values[0];
}

// ---- Level of detail

typedef struct detail {
    int lod, taps;
    float span[3];
} detail;

static void find_gradient(const lookup *look, int direction, float step[3]) {
    const sampling_case *job = look->job;
    int origin = look->lane & ~3, other = origin + 1 + direction;
    float at[3];
    for (int axis = 0; axis < 3; axis++) {
        const lanes *coordinate = job->args[IMAGE_ARG_X + axis];
        bool known = coordinate && (job->active >> origin & job->active >> other & 1);
        step[axis] = !job->op.implicit_lod ? argument(look, IMAGE_ARG_DDX_X + 3 * direction + axis)
                     : known               ? coordinate->f32[other] - coordinate->f32[origin]
                                           : 0;
        at[axis] = argument(look, IMAGE_ARG_X + axis);
    }
    if (look->face < 0)
        return;
    const int *axes = face_axes[look->face];
    float m = along(at, axes[2]), dm = along(step, axes[2]), on_face[3] = {0};
    for (int i = 0; i < 2; i++)
        on_face[i] = 0.5f * (m * along(step, axes[i]) - along(at, axes[i]) * dm) / (m * m);
    memcpy(step, on_face, sizeof on_face);
}

static detail detail_from_gradients(const lookup *look) {
    float steps[2][3], squares[2] = {0};
    for (int i = 0; i < 2; i++) {
        find_gradient(look, i, steps[i]);
        for (int axis = 0; axis < look->axes; axis++) {
            float texels = steps[i][axis] * (float)extent(look, 0, axis);
            squares[i] += texels * texels;
        }
    }
    float longer = fmaxf(squares[0], squares[1]), shorter = fminf(squares[0], squares[1]);
    const shale_sampler_desc *sampler = &look->job->sampler;
    bool stretches =
        look->job->op.shape == IMAGE_2D && !look->integer && !sampler->unnormalized && longer > 1;
    detail found = {.taps = 1};
    while (stretches && found.taps < (int)sampler->max_anisotropy &&
           (float)(found.taps * found.taps) * shorter < longer)
        found.taps++;
    memcpy(found.span, steps[squares[0] > squares[1] ? 0 : 1], sizeof found.span);
    uint32_t bits = isnan(longer) ? 0 : float_bits(longer / (float)(found.taps * found.taps));
    found.lod =
        128 * ((int)(bits >> 23) - 127) + (int)rint(128 * log2(1 + (bits >> 15 & 255) / 256.0));
    return found;
}

static detail find_detail(const lookup *look) {
    bool derivatives = look->job->op.implicit_lod || look->job->args[IMAGE_ARG_DDX_X];
    detail found = derivatives ? detail_from_gradients(look)
                               : (detail){fixed(argument(look, IMAGE_ARG_LOD)), 1};
    found.lod += fixed(limited(argument(look, IMAGE_ARG_BIAS) + look->job->sampler.lod_bias, 16));
    return found;
}

static int clamped_lod(const lookup *look, int lod) {
    const shale_sampler_desc *sampler = &look->job->sampler;
    lod = MAX(MIN(lod, fixed(sampler->has_max_lod ? sampler->max_lod : 1024)),
              fixed(sampler->min_lod));
    return look->job->args[IMAGE_ARG_MIN_LOD] ? MAX(lod, fixed(argument(look, IMAGE_ARG_MIN_LOD)))
                                              : lod;
}

static int accessed_lod(const lookup *look, int lod) {
    const shale_sampler_desc *sampler = &look->job->sampler;
    if (sampler->mip == SHALE_MIP_NONE || sampler->unnormalized)
        return 0;
    lod = clamp_int(lod, 0, 256 * ((int)look->job->view.level_count - 1));
    return sampler->mip == SHALE_MIP_LINEAR && !look->integer ? lod : (lod + 128) / 256 * 256;
}

static float sample_at_lod(const lookup *look, int lod) {
    shale_filter filter = lod <= 0 ? look->job->sampler.mag_filter : look->job->sampler.min_filter;
    lod = accessed_lod(look, lod);
    float finer = sample_level(look, lod / 256, filter);
    return lod % 256 ? mix(finer, sample_level(look, lod / 256 + 1, filter), lod % 256) : finer;
}

static uint32_t sample(const lookup *look) {
    detail found = find_detail(look);
    int lod = clamped_lod(look, found.lod);
    if (found.taps == 1)
        return float_bits(sample_at_lod(look, lod));
    float sum = -0.0f;
    for (int i = 1; i <= found.taps; i++) {
        lookup moved = *look;
        for (int axis = 0; axis < 2; axis++)
            moved.at[axis] += ((float)i / (float)(found.taps + 1) - 0.5f) * found.span[axis];
        sum += sample_at_lod(&moved, lod);
    }
    return canonical_bits(sum / (float)found.taps);
}

static uint32_t gather(const lookup *look, int result) {
    static const int steps[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    int first[3] = {0}, weights[3];
    find_texel(look, 0, true, first, weights);
    return float_bits(
        texel(look, 0, (int[]){first[0] + steps[result][0], first[1] + steps[result][1], 0}).value);
}

static void choose_face(lookup *look) {
    float x = fabsf(look->at[0]), y = fabsf(look->at[1]), z = fabsf(look->at[2]);
    int axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
    look->face = 2 * axis + (look->at[axis] < 0);
    const int *axes = face_axes[look->face];
    float m = along(look->at, axes[2]), s = along(look->at, axes[0]), t = along(look->at, axes[1]);
    look->at[0] = 0.5f * (s / m) + 0.5f;
    look->at[1] = 0.5f * (t / m) + 0.5f;
}

uint32_t reference_sample(const sampling_case *job, int lane, int result) {
    const shale_format_info *format = job->picture->format;
    bool cube = job->op.shape == IMAGE_CUBE, gathers = job->op.kind == IMAGE_GATHER;
    lookup look = {
        job,
        format,
        lane,
        .axes = cube ? 2 : job->op.shape + 1,
        .face = -1,
        .integer = format_is_integer(format) || job->view.aspect == SHALE_ASPECT_STENCIL};
    for (int axis = 0; axis < 3; axis++)
        look.at[axis] = argument(&look, IMAGE_ARG_X + axis);
    look.layer = clamp_int((int)rintf(limited(argument(&look, IMAGE_ARG_LAYER), 1e6f)), 0,
                           (int)job->view.layer_count / (cube ? 6 : 1) - 1);
    if (cube)
        choose_face(&look);
    if (job->op.kind == IMAGE_QUERY_LOD) {
        int lod = find_detail(&look).lod;
        return float_bits(
            (float)(result == 0 ? accessed_lod(&look, clamped_lod(&look, lod)) : lod) / 256);
    }
    uint32_t constant = 0;
    if (!job->args[IMAGE_ARG_REFERENCE])
        look.channel =
            reference_source(format, &job->view, gathers ? job->op.component : result, &constant);
    return look.channel < 0 ? constant : gathers ? gather(&look, result) : sample(&look);
}
