// Between a direction and a point on a face of a cube.
#pragma once

#include "base/vector.h"

typedef struct cube_face {
    vi32 on_y, on_z; // masks; with neither, the face is on x
    vi32 sign;       // the sign bit, if the face is a negative one
} cube_face;

// In the face's own axes: s to the right, t down, and the distance outwards.
typedef struct face_point {
    vf32 s, t, distance;
} face_point;

ALWAYS_INLINE vf32 with_sign(vf32 x, vi32 sign) {
    return (vf32)((vi32)x ^ sign);
}

ALWAYS_INLINE vf32 by_axis(cube_face face, vf32 if_x, vf32 if_y, vf32 if_z) {
    return vf32_select(face.on_z, if_z, vf32_select(face.on_y, if_y, if_x));
}

// The largest axis wins. Ties go to z, then y.
ALWAYS_INLINE cube_face face_of_direction(const vf32 direction[3]) {
    vf32 x = vf32_abs(direction[0]), y = vf32_abs(direction[1]), z = vf32_abs(direction[2]);
    cube_face face = {.on_z = (z >= x) & (z >= y)};
    face.on_y = (y >= x) & ~face.on_z;
    face.sign = (by_axis(face, direction[0], direction[1], direction[2]) < 0) & INT32_MIN;
    return face;
}

ALWAYS_INLINE vi32 face_index(cube_face face) {
    return (face.on_z & 4) | (face.on_y & 2) | (vi32)((vu32)face.sign >> 31);
}

ALWAYS_INLINE cube_face face_of_index(vi32 index) {
    return (cube_face){(index & 2) != 0, (index & 4) != 0, (vi32)((vu32)index << 31)};
}

// This is linear, so it serves derivatives too.
ALWAYS_INLINE face_point point_on_face(cube_face face, const vf32 direction[3]) {
    vf32 x = direction[0], y = direction[1], z = direction[2];
    return (face_point){by_axis(face, with_sign(-z, face.sign), x, with_sign(x, face.sign)),
                        vf32_select(face.on_y, with_sign(z, face.sign), -y),
                        with_sign(by_axis(face, x, y, z), face.sign)};
}

// The same for one known face: where its s, t and distance are in a direction, and their sign bits.
typedef struct face_frame {
    uint8_t axes[3];
    int32_t signs[3];
} face_frame;

static const face_frame face_frames[] = {
    {{2, 1, 0}, {INT32_MIN, INT32_MIN, 0}},
    {{2, 1, 0}, {0, INT32_MIN, INT32_MIN}},
    {{0, 2, 1}, {0, 0, 0}},
    {{0, 2, 1}, {0, INT32_MIN, INT32_MIN}},
    {{0, 1, 2}, {0, INT32_MIN, 0}},
    {{0, 1, 2}, {INT32_MIN, INT32_MIN, INT32_MIN}},
};

ALWAYS_INLINE void direction_of_point(cube_face face, face_point point, vf32 direction[3]) {
    vf32 outwards = with_sign(point.distance, face.sign);
    direction[0] = by_axis(face, outwards, point.s, with_sign(point.s, face.sign));
    direction[1] = vf32_select(face.on_y, outwards, -point.t);
    direction[2] =
        by_axis(face, with_sign(-point.s, face.sign), with_sign(point.t, face.sign), outwards);
}
