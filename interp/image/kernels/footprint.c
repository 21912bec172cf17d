// From coordinates to the texels that a filter needs: address modes, borders and cube seams.
//
// Most footprints are nowhere near an edge. footprints_locate finds those with a few instructions,
// and leaves each vector that has any other to footprints_load, which knows all the rules.
#include "interp/image/kernels/channel.h"
#include "interp/image/kernels/cube.h"
#include "interp/image/kernels/sampling.h"

// In texels. An offset cannot bring a coordinate that was limited back inside an image.
enum { COORDINATE_LIMIT = 2 * IMAGE_MAX_EXTENT, OFFSET_LIMIT = IMAGE_MAX_EXTENT / 2 };

// Drops whole periods, so that a large coordinate keeps its precision.
ALWAYS_INLINE vf32 reduced_coordinate(const sampling_axis *axis, int vector) {
    vf32 s = VF32(axis->coordinate)[vector];
    if (axis->mode == SHALE_ADDRESS_REPEAT)
        return s - vf32_floor(s);
    return UNLIKELY(axis->mode == SHALE_ADDRESS_MIRROR) ? s - 2 * vf32_floor(s * 0.5f) : s;
}

ALWAYS_INLINE vi32 texel_offset(const sampling_axis *axis, int vector) {
    if (!axis->offset)
        return (vi32){0};
    return vi32_clamp(VI32(axis->offset)[vector], vi32_splat(-OFFSET_LIMIT),
                      vi32_splat(OFFSET_LIMIT));
}

ALWAYS_INLINE vf32 texels_per_unit(const sampling *job, vi32 extent) {
    return job->sampler->unnormalized ? vf32_splat(1) : vf32_from_i32(extent);
}

// ---- Footprints inside a plane

typedef struct inner_bounds {
    level_shape level;
    vf32 scale[2]; // from a coordinate to fixed-point texels
    vu32 limit[2]; // the first position whose second texel is outside
} inner_bounds;

ALWAYS_INLINE inner_bounds bounds_of(const sampling *job, level_shape level) {
    inner_bounds bounds = {level};
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        bounds.scale[axis] = texels_per_unit(job, level.extent[axis]) * (float)WEIGHT_ONE;
        bounds.limit[axis] = (vu32)(level.extent[axis] - 1) << WEIGHT_BITS;
    }
    return bounds;
}

// A coordinate that is NaN or too large to convert comes out as not inside, or as 0 would.
ALWAYS_INLINE uint64_t locate(const sampling *job, const plane *place, bool one_level,
                              inner_footprints *found) {
    const sampling_axis axes[2] = {job->axes[0], job->axes[1]};
    const uint32_t bytes = job->view->format->bytes;
    const uint64_t active = place->active;
    uint64_t inner = 0;
    inner_bounds bounds = bounds_of(job, shape_of_level(job->view, place->level));
    FOR_ACTIVE_VECTORS (v, active) {
        if (!one_level)
            bounds =
                bounds_of(job, shape_of_levels(job->view, VI32(place->levels)[v] + place->level));
        vu32 at[2];
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            at[axis] = (vu32)vi32_rounded(reduced_coordinate(&axes[axis], v) * bounds.scale[axis]) -
                       WEIGHT_ONE / 2;
            if (axes[axis].offset)
                at[axis] += (vu32)texel_offset(&axes[axis], v) << WEIGHT_BITS;
            VU32(&found->weights[axis])[v] = at[axis] % WEIGHT_ONE;
        }
        vi32 inside = (at[0] < bounds.limit[0]) & (at[1] < bounds.limit[1]);
        vu32 offset = bounds.level.offset + at[0] / WEIGHT_ONE * bytes +
                      at[1] / WEIGHT_ONE * bounds.level.row_pitch;
        if (place->slices) {
            inside &= VI32(place->slices)[v] >= 0;
            offset += VU32(place->slices)[v] * bounds.level.slice_pitch;
        }
        VU32(&found->rows[0])[v] = offset & (vu32)inside;
        if (!one_level)
            VU32(&found->rows[1])[v] = (offset + bounds.level.row_pitch) & (vu32)inside;
        if (!(vector_bits(active, v) & ~mask_bits(inside)))
            inner |= (uint64_t)vector_bits(active, v) << (v * VECTOR_LANES);
    }
    found->row_pitch = one_level ? (uint32_t)job->view->levels.row_pitch[place->level] : 0;
    return inner;
}

uint64_t footprints_locate(const sampling *job, const plane *place, inner_footprints *found) {
    if (job->view->format->compressed) {
        found->row_pitch = 0;
        return 0;
    }
    return place->levels ? locate(job, place, false, found) : locate(job, place, true, found);
}

// ---- Footprints anywhere

// An index into a level, and the lanes where the border stands in for its texel.
typedef struct wrapped_index {
    vi32 index, border;
} wrapped_index;

// The half keeps the quotient far enough from whole numbers for floats to floor it exactly.
ALWAYS_INLINE vi32 modulo(vi32 index, vi32 period) {
    vf32 quotient = (vf32_from_i32(index) + 0.5f) / vf32_from_i32(period);
    return index - vi32_truncated(vf32_floor(quotient)) * period;
}

ALWAYS_INLINE wrapped_index wrap(shale_address_mode mode, vi32 index, vi32 extent) {
    vi32 outside = is_outside(index, extent), none = {0};
    if (!mask_bits(outside))
        return (wrapped_index){index, none};
    switch (mode) {
    case SHALE_ADDRESS_REPEAT: return (wrapped_index){modulo(index, extent), none};
    case SHALE_ADDRESS_MIRROR:
        index = modulo(index, 2 * extent);
        return (wrapped_index){vi32_min(index, 2 * extent - 1 - index), none};
    case SHALE_ADDRESS_BORDER: return (wrapped_index){index, outside};
    case SHALE_ADDRESS_MIRROR_ONCE:
        return (wrapped_index){vi32_min(index ^ (index >> 31), extent - 1), none};
    default: return (wrapped_index){vi32_clamp(index, none, extent - 1), none};
    }
}

ALWAYS_INLINE vf32 texel_coordinate(const sampling *job, int axis, int vector, vi32 extent) {
    vf32 s = reduced_coordinate(&job->axes[axis], vector);
    return vf32_limited(s * texels_per_unit(job, extent), COORDINATE_LIMIT);
}

ALWAYS_INLINE wrapped_index nearest_index(const sampling *job, int axis, int vector, vi32 extent) {
    vi32 index = vi32_truncated(vf32_floor(texel_coordinate(job, axis, vector, extent)));
    return wrap(job->axes[axis].mode, index + texel_offset(&job->axes[axis], vector), extent);
}

// The first of the two texels that are blended along an axis, not yet wrapped.
ALWAYS_INLINE vi32 linear_index(const sampling *job, int axis, int vector, vi32 extent,
                                lanes *weights) {
    vi32 at = vi32_rounded(texel_coordinate(job, axis, vector, extent) * (float)WEIGHT_ONE) -
              WEIGHT_ONE / 2;
    VI32(weights)[vector] = at & (WEIGHT_ONE - 1);
    return (at >> WEIGHT_BITS) + texel_offset(&job->axes[axis], vector);
}

ALWAYS_INLINE void place_wrapped(texel_places *places, int vector, const sampling *job,
                                 const level_shape *level, wrapped_index x, wrapped_index y,
                                 vi32 slice) {
    place_texels(places, vector, job->view->format, level, x.index, y.index, slice,
                 x.border | y.border | (slice < 0));
}

ALWAYS_INLINE void read_or_border(const sampling *job, const texel_places *places, uint64_t active,
                                  lanes words[TEXEL_WORDS]) {
    texels_read(job->view, places, active, job->view->border_texels[job->sampler->border],
                job->blocks, words);
}

void footprints_load_nearest(const sampling *job, const plane *place, lanes words[TEXEL_WORDS]) {
    texel_places places;
    places.outside = 0;
    FOR_ACTIVE_VECTORS (v, place->active) {
        level_shape level = shape_of_plane(job, place, v);
        place_wrapped(&places, v, job, &level, nearest_index(job, 0, v, level.extent[0]),
                      nearest_index(job, 1, v, level.extent[1]),
                      integer_argument(place->slices, v));
    }
    read_or_border(job, &places, place->active, words);
}

void footprints_slices(const sampling *job, const plane *place, lanes slices[2], lanes *weights) {
    FOR_ACTIVE_VECTORS (v, place->active) {
        vi32 depth = shape_of_plane(job, place, v).extent[2];
        if (!weights) {
            wrapped_index z = nearest_index(job, 2, v, depth);
            VI32(&slices[0])[v] = z.index | z.border;
            continue;
        }
        vi32 first = linear_index(job, 2, v, depth, weights);
        for (int i = 0; i < 2; i++) {
            wrapped_index z = wrap(job->axes[2].mode, first + i, depth);
            VI32(&slices[i])[v] = z.index | z.border;
        }
    }
}

// On a cube of half-side n, texel i has its centre at 2i + 1 - n. One step past an edge is n + 1,
// which makes that axis the largest: so choosing the face again finds the adjoining texel.
static void place_on_cube(texel_places *places, int vector, const sampling *job,
                          const level_shape *level, vi32 x, vi32 y) {
    vi32 width = level->extent[0], height = level->extent[1], face = VI32(job->faces)[vector];
    face_point centre = {vf32_from_i32(2 * x + 1 - width), vf32_from_i32(2 * y + 1 - width),
                         vf32_from_i32(width)};
    vf32 direction[3];
    direction_of_point(face_of_index(face), centre, direction);
    cube_face reached = face_of_direction(direction);
    face_point moved = point_on_face(reached, direction);
    x = vi32_clamp((vi32_truncated(moved.s) + width - 1) >> 1, (vi32){0}, width - 1);
    y = vi32_clamp((vi32_truncated(moved.t) + width - 1) >> 1, (vi32){0}, height - 1);
    vi32 slice = VI32(job->layers)[vector] - face + face_index(reached);
    place_texels(places, vector, job->view->format, level, x, y, slice, (vi32){0});
}

// Each byte of a missing texel becomes the rounded mean of the other three.
static void mend_unorm8_corners(loaded_footprints *loaded) {
    for (int corner = 0; corner < CORNERS; corner++) {
        for (uint64_t *left = &loaded->missing[corner]; *left; *left &= *left - 1) {
            int lane = __builtin_ctzll(*left);
            uint32_t mean = 0;
            for (int shift = 0; shift < 32; shift += 8) {
                uint32_t sum = 1;
                for (int other = 1; other < CORNERS; other++)
                    sum += loaded->words[corner ^ other][0].u32[lane] >> shift & 0xFF;
                mean |= sum / 3 << shift;
            }
            loaded->words[corner][0].u32[lane] = mean;
        }
    }
}

void footprints_load(const sampling *job, const plane *place, uint64_t active, lanes weights[2],
                     loaded_footprints *loaded) {
    texel_places places[CORNERS];
    for (int corner = 0; corner < CORNERS; corner++)
        places[corner].outside = loaded->missing[corner] = 0;
    FOR_ACTIVE_VECTORS (v, active) {
        const level_shape level = shape_of_plane(job, place, v);
        vi32 width = level.extent[0], height = level.extent[1];
        vi32 x = linear_index(job, 0, v, width, &weights[0]),
             y = linear_index(job, 1, v, height, &weights[1]);
        if (job->faces) {
            x = vi32_clamp(x, vi32_splat(-1), width - 1);
            y = vi32_clamp(y, vi32_splat(-1), height - 1);
            for (int corner = 0; corner < CORNERS; corner++) {
                vi32 column = x + corner % 2, row = y + corner / 2;
                place_on_cube(&places[corner], v, job, &level, column, row);
                loaded->missing[corner] |=
                    active & batch_bits(is_outside(column, width) & is_outside(row, height), v);
            }
            continue;
        }
        wrapped_index columns[2] = {wrap(job->axes[0].mode, x, width),
                                    wrap(job->axes[0].mode, x + 1, width)};
        wrapped_index rows[2] = {wrap(job->axes[1].mode, y, height),
                                 wrap(job->axes[1].mode, y + 1, height)};
        UNROLLED
        for (int corner = 0; corner < CORNERS; corner++)
            place_wrapped(&places[corner], v, job, &level, columns[corner % 2], rows[corner / 2],
                          integer_argument(place->slices, v));
    }
    for (int corner = 0; corner < CORNERS; corner++)
        read_or_border(job, &places[corner], active, loaded->words[corner]);
    if (job->faces && format_is_unorm8(job->view->format))
        mend_unorm8_corners(loaded);
}
