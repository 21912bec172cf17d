// A perspective camera in a right-handed world, and the matrices that shaders get from it.
#pragma once

#include "harness/tree.h"
#include "harness/vector3.h"

typedef struct camera {
    vector3 eye, target, up;
    double fov; // from the top of the picture to the bottom, in degrees
    double near, far;
} camera;

// Each is m[row][column], and multiplies a column vector.
typedef struct camera_matrices {
    double view[4][4], projection[4][4], view_projection[4][4], inverse_view_projection[4][4];
} camera_matrices;

// What `node` leaves out is chosen so that the sphere fills the picture. `node` may be NULL.
camera camera_read(arena *memory, const tree *node, vector3 centre, double radius, double aspect);

camera_matrices camera_matrices_of(const camera *self, double aspect);
