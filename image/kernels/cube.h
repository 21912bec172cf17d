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

// A seam is the index of the face beyond an edge, which of that face's edges it is, and whether
// their texels count in opposite directions.
enum { SEAM_FACE = 7, FAR_EDGE = 8, HORIZONTAL_EDGE = 16, REVERSED = 32 };
enum {
    LEFT_EDGE = 0,
    RIGHT_EDGE = FAR_EDGE,
    TOP_EDGE = HORIZONTAL_EDGE,
    BOTTOM_EDGE = HORIZONTAL_EDGE | FAR_EDGE
};

// Each face's left and right, and then each face's top and bottom. The length suits a lookup.
static const int32_t cube_seams[2][16] = {
    {4 | RIGHT_EDGE, 5 | LEFT_EDGE, 5 | RIGHT_EDGE, 4 | LEFT_EDGE, 1 | TOP_EDGE,
     0 | TOP_EDGE | REVERSED, 1 | BOTTOM_EDGE | REVERSED, 0 | BOTTOM_EDGE, 1 | RIGHT_EDGE,
     0 | LEFT_EDGE, 0 | RIGHT_EDGE, 1 | LEFT_EDGE},
    {2 | RIGHT_EDGE | REVERSED, 3 | RIGHT_EDGE, 2 | LEFT_EDGE, 3 | LEFT_EDGE | REVERSED,
     5 | TOP_EDGE | REVERSED, 4 | TOP_EDGE, 4 | BOTTOM_EDGE, 5 | BOTTOM_EDGE | REVERSED,
     2 | BOTTOM_EDGE, 3 | TOP_EDGE, 2 | TOP_EDGE | REVERSED, 3 | BOTTOM_EDGE | REVERSED},
};

typedef struct cube_texel {
    vi32 x, y, face;
} cube_texel;

// The texel that adjoins number `along` of an edge, whose last is `last`.
ALWAYS_INLINE cube_texel texel_beyond(vi32 seam, vi32 along, vi32 last) {
    const vi32 across = last & ((seam & FAR_EDGE) != 0),
               is_horizontal = (seam & HORIZONTAL_EDGE) != 0;
    along = vi32_select(seam >= REVERSED, last - along, along);
    return (cube_texel){vi32_select(is_horizontal, along, across),
                        vi32_select(is_horizontal, across, along), seam & SEAM_FACE};
}

ALWAYS_INLINE cube_texel select_texel(vi32 mask, cube_texel yes, cube_texel no) {
    return (cube_texel){vi32_select(mask, yes.x, no.x), vi32_select(mask, yes.y, no.y),
                        vi32_select(mask, yes.face, no.face)};
}
