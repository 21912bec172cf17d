#include "bvh/primitives.h"

#include "base/half.h"
#include "base/vector.h"

#include <float.h>

// Processors disagree on whether a result that rounds up to the least normal is flushed.
static float rounded(double value) {
    return fabs(value) < FLT_MIN ? 0 : (float)value;
}

static double transformed(const float row[4], const double point[3]) {
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
}

ALWAYS_INLINE bvh_box with_margin(vf32 low, vf32 high) {
    vf32 reach = vf32_at_least(-low, high);
    float margin = MAX(MAX(reach[0], reach[1]), MAX(reach[2], 0)) * BVH_MARGIN;
    low -= margin;
    high += margin;
    return (bvh_box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

bool bvh_reads_format(const shale_format_info *format) {
    shale_channel first = format->channels[0];
    bool is_normalized = first.type == SHALE_CHANNEL_UNORM || first.type == SHALE_CHANNEL_SNORM;
    return (is_normalized || first.type == SHALE_CHANNEL_FLOAT) && first.bits >= 8 &&
           first.bits <= 32 && format->channel_count >= 2 && !format->compressed &&
           !format->has_depth;
}

// A fourth component is not read, so the last vertex may lack it.
uint64_t bvh_vertices_in(const bvh_geometry *geometry, uint64_t size) {
    uint64_t bytes = 0;
    for (int axis = 0; axis < 3; axis++) {
        shale_channel channel = geometry->format->channels[axis];
        bytes = MAX(bytes, divide_up(channel.offset + channel.bits, 8));
    }
    return size < bytes ? 0 : geometry->stride ? (size - bytes) / geometry->stride + 1 : UINT64_MAX;
}

static float read_channel(const uint8_t *vertex, shale_channel channel) {
    uint32_t bits = 0;
    if (channel.bits == 32) {
        memcpy(&bits, vertex + channel.offset / 8, sizeof bits);
        return float_from_bits(bits);
    }
    memcpy(&bits, vertex + channel.offset / 8, divide_up(channel.offset % 8 + channel.bits, 8));
    uint32_t most = (1u << channel.bits) - 1;
    bits = bits >> channel.offset % 8 & most;
    switch (channel.type) {
    case SHALE_CHANNEL_NONE: return 0;
    case SHALE_CHANNEL_UNORM: return (float)bits / (float)most;
    case SHALE_CHANNEL_SNORM: {
        int32_t highest = (int32_t)(most / 2), code = (int32_t)bits;
        return MAX((float)(code > highest ? code - (int32_t)most - 1 : code) / (float)highest, -1);
    }
    default: return (float)half_to_double(bits);
    }
}

static uint64_t read_index(const bvh_geometry *geometry, uint64_t corner) {
    if (!geometry->indices)
        return corner;
    const uint8_t *at = (const uint8_t *)geometry->indices + corner * geometry->index_bytes;
    uint32_t index = geometry->index_bytes > 1 ? at[0] | at[1] << 8 : at[0];
    if (geometry->index_bytes == sizeof index)
        memcpy(&index, at, sizeof index);
    return index;
}

// In the first three lanes. It is NaN if there is no such vertex.
static vf32 read_vertex(const bvh_geometry *geometry, uint64_t corner) {
    uint64_t index = read_index(geometry, corner);
    if (index >= geometry->vertex_count)
        return vf32_splat(NAN);
    const uint8_t *vertex = (const uint8_t *)geometry->data + index * geometry->stride;
    const shale_channel *channels = geometry->format->channels;
    float position[3];
    if (channels[2].bits == 32)
        memcpy(position, vertex, sizeof position);
    else
        for (int axis = 0; axis < 3; axis++)
            position[axis] = read_channel(vertex, channels[axis]);
    if (!geometry->transform)
        return (vf32){position[0], position[1], position[2]};
    float rows[3][4];
    const double point[3] = {position[0], position[1], position[2]};
    memcpy(rows, geometry->transform, sizeof rows);
    return (vf32){rounded(transformed(rows[0], point)), rounded(transformed(rows[1], point)),
                  rounded(transformed(rows[2], point))};
}

static bvh_box read_triangle(const bvh_geometry *geometry, uint32_t index, float coordinates[9]) {
    vf32 low = vf32_splat(INFINITY), high = -low;
    vi32 is_finite = vi32_splat(-1);
    UNROLLED
    for (size_t corner = 0; corner < 3; corner++) {
        vf32 position = read_vertex(geometry, 3 * (uint64_t)index + corner);
        memcpy(coordinates + 3 * corner, &position, sizeof(float[3]));
        is_finite &= vf32_abs(position) <= FLT_MAX;
        low = vf32_at_most(position, low);
        high = vf32_at_least(position, high);
    }
    if (!mask_bits(~is_finite))
        return with_margin(low, high);
    for (int i = 0; i < 9; i++)
        coordinates[i] = NAN;
    return EMPTY_BOX;
}

static bool is_empty(const bvh_box *box) {
    return !(box->low[0] <= box->high[0] && box->low[1] <= box->high[1] &&
             box->low[2] <= box->high[2]);
}

bvh_box primitive_read(bvh_kind kind, const bvh_geometry *geometry, uint32_t index,
                       float coordinates[9]) {
    if (kind == BVH_TRIANGLES)
        return read_triangle(geometry, index, coordinates);
    bvh_box box;
    memcpy(&box, (const char *)geometry->data + index * geometry->stride, sizeof box);
    if (is_empty(&box))
        box = EMPTY_BOX;
    memcpy(coordinates, &box, sizeof box);
    return box;
}

// Returns whether the inverse is finite.
static bool invert(const bvh_instance *given, float columns[4][3]) {
    const float(*m)[4] = given->transform;
    double cofactors[3][3];
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 3; c++)
            cofactors[r][c] = (double)m[(r + 1) % 3][(c + 1) % 3] * m[(r + 2) % 3][(c + 2) % 3] -
                              (double)m[(r + 1) % 3][(c + 2) % 3] * m[(r + 2) % 3][(c + 1) % 3];
    double determinant =
        m[0][0] * cofactors[0][0] + m[0][1] * cofactors[0][1] + m[0][2] * cofactors[0][2];
    bool is_finite = true;
    for (int r = 0; r < 3; r++) {
        double shift =
            cofactors[0][r] * m[0][3] + cofactors[1][r] * m[1][3] + cofactors[2][r] * m[2][3];
        for (int c = 0; c < 4; c++) {
            columns[c][r] = rounded((c < 3 ? cofactors[c][r] : -shift) / determinant);
            is_finite = is_finite && isfinite(columns[c][r]);
        }
    }
    return is_finite;
}

static bvh_box world_bounds(const bvh_instance *given, const bvh_box *box) {
    bvh_box bounds = EMPTY_BOX;
    for (int corner = 0; corner < 8; corner++) {
        double point[3];
        float moved[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] =
                corner >> axis & 1 ? MIN(box->high[axis], FLT_MAX) : MAX(box->low[axis], -FLT_MAX);
        for (int axis = 0; axis < 3; axis++)
            moved[axis] =
                rounded(fmax(fmin(transformed(given->transform[axis], point), FLT_MAX), -FLT_MAX));
        box_include(&bounds, moved, moved);
    }
    return with_margin((vf32){bounds.low[0], bounds.low[1], bounds.low[2]},
                       (vf32){bounds.high[0], bounds.high[1], bounds.high[2]});
}

bvh_placed_instance instance_read(const bvh_source *source, uint32_t index, uint32_t *contents) {
    bvh_instance given = source->instance_at(source->context, index);
    bvh_placed_instance placed = {
        .bounds = EMPTY_BOX, given.id, given.record_offset, given.mask, given.flags, given.address};
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 4; c++)
            placed.to_world[c][r] = given.transform[r][c];
    const bvh_header *shape = bvh_find(source->space, given.address, false);
    if (!shape || is_empty(&shape->bounds) || !invert(&given, placed.to_object))
        return placed;
    placed.bounds = world_bounds(&given, &shape->bounds);
    *contents |= given.flags & BVH_INSTANCE_OPAQUE       ? shape->contents & ~BVH_HAS_NON_OPAQUE
                 : given.flags & BVH_INSTANCE_NOT_OPAQUE ? shape->contents | BVH_HAS_NON_OPAQUE
                                                         : shape->contents;
    return placed;
}
