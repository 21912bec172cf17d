// From a coordinate to a position along one axis of a level, and from there to a texel's index.
#pragma once

#include "image/kernels/sampling.h"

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

// In fixed point, as is `end`, the extent. It is right only near the level. A coordinate that is
// NaN or too large to convert comes out far from there, or as 0 would.
ALWAYS_INLINE vu32 position_if_inside(const sampling_axis *axis, int vector, bool unnormalized,
                                      vu32 end) {
    vf32 scale = vf32_from_i32(unnormalized ? vi32_splat(WEIGHT_ONE) : (vi32)end);
    vu32 at = (vu32)vi32_rounded(reduced_coordinate(axis, vector) * scale);
    if (axis->reflects)
        at = vu32_min(at, (axis->mode == SHALE_ADDRESS_MIRROR ? 2 * end : (vu32){0}) - at);
    return at - WEIGHT_ONE / 2 + ((vu32)texel_offset(axis, vector) << WEIGHT_BITS);
}

// Whether such a position may be from a coordinate that could not be converted.
ALWAYS_INLINE vu32 negative_if_false(vu32 position) {
    return position + (1u << 30);
}

ALWAYS_INLINE vu32 negative_if_outside(vu32 position, vu32 end) {
    return position | (end - (WEIGHT_ONE + 1) - position);
}

// Gives work(..., axes), where the compiler knows the axes' mode if they have no offsets and both
// repeat or both clamp. That leaves no branch in the work's loop.
#define WITH_KNOWN_AXES(axes, work, ...)                             \
    (are_plain(axes, SHALE_ADDRESS_REPEAT)                           \
         ? work(__VA_ARGS__, PLAIN_AXES(axes, SHALE_ADDRESS_REPEAT)) \
     : are_plain(axes, SHALE_ADDRESS_CLAMP)                          \
         ? work(__VA_ARGS__, PLAIN_AXES(axes, SHALE_ADDRESS_CLAMP))  \
         : work(__VA_ARGS__, axes))
#define PLAIN_AXES(axes, mode)                                   \
    ((const sampling_axis[]){{(axes)[0].coordinate, NULL, mode}, \
                             {(axes)[1].coordinate, NULL, mode}})

ALWAYS_INLINE bool are_plain(const sampling_axis axes[2], shale_address_mode mode) {
    return axes[0].mode == mode && axes[1].mode == mode && !axes[0].offset && !axes[1].offset;
}

// For an axis that repeats or clamps, and has no offset. `u` is its reduced coordinate, in texels.
ALWAYS_INLINE vi32 plain_nearest_index(shale_address_mode mode, vf32 u, vi32 extent) {
    u = vf32_at_least(u, vf32_splat(0));
    if (mode == SHALE_ADDRESS_CLAMP)
        return vi32_truncated(vf32_at_most(u, vf32_from_i32(extent - 1)));
    vi32 index = vi32_truncated(u);
    return index & (index < extent);
}

// An index into a level, and the lanes where the border stands in for its texel.
typedef struct wrapped_index {
    vi32 index, border;
} wrapped_index;

// The half keeps the quotient far enough from whole numbers for floats to floor it exactly.
ALWAYS_INLINE vi32 modulo(vi32 index, vi32 period) {
    vf32 quotient = (vf32_from_i32(index) + 0.5f) / vf32_from_i32(period);
    return index - vi32_truncated(vf32_floor(quotient)) * period;
}

ALWAYS_INLINE vi32 mirrored_once(vi32 index) {
    return index ^ (index >> 31);
}

ALWAYS_INLINE wrapped_index wrap_far(shale_address_mode mode, vi32 index, vi32 extent) {
    switch (mode) {
    case SHALE_ADDRESS_CLAMP: return (wrapped_index){vi32_clamp(index, (vi32){0}, extent - 1)};
    case SHALE_ADDRESS_REPEAT: return (wrapped_index){modulo(index, extent)};
    case SHALE_ADDRESS_MIRROR:
        index = modulo(index, 2 * extent);
        return (wrapped_index){vi32_min(index, 2 * extent - 1 - index)};
    case SHALE_ADDRESS_BORDER: return (wrapped_index){index, is_outside(index, extent)};
    default: return (wrapped_index){vi32_min(mirrored_once(index), extent - 1)};
    }
}

// With no offset, a coordinate that repeats or mirrors is at most one texel outside its period.
ALWAYS_INLINE wrapped_index wrap(const sampling_axis *axis, vi32 index, vi32 extent) {
    if (axis->mode == SHALE_ADDRESS_REPEAT && !axis->offset)
        return (wrapped_index){(index + (extent & index >> 31)) & (index < extent)};
    if (axis->mode == SHALE_ADDRESS_MIRROR && !axis->offset)
        return (wrapped_index){mirrored_once(vi32_min(index, 2 * extent - 1 - index))};
    return wrap_far(axis->mode, index, extent);
}
