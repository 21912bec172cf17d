// Models from OBJ and glTF files. Shaders get their vertices in the space of the whole model.
//
//   obj.c, mtl.c, gltf*.c   read the file into the structs of contents.h
//   build.c                 lays out and fills the streams that the shaders want
//   animation.c, surface.c  pose the nodes; make up normals and tangents
#pragma once

#include "harness/model/transform.h"
#include "harness/tree.h"

#include <shale/state.h>

typedef enum material_map {
    MAP_BASE_COLOR,
    MAP_METALLIC_ROUGHNESS,
    MAP_NORMAL,
    MAP_OCCLUSION,
    MAP_EMISSIVE,
    MAP_OPACITY,
    MAP_COUNT
} material_map;

// In the order of their locations, for shaders without semantics.
typedef enum model_stream {
    STREAM_POSITION,
    STREAM_NORMAL,
    STREAM_TEXCOORD,
    STREAM_TANGENT,
    STREAM_COLOR,
    STREAM_TEXCOORD1,
    STREAM_MAP_UV, // one for each map: its own set of coordinates, after its transform
    STREAM_COUNT = STREAM_MAP_UV + MAP_COUNT
} model_stream;

typedef struct model_stream_info {
    const char *semantic;
    uint32_t components; // floats for each vertex
} model_stream_info;

extern const model_stream_info model_streams[STREAM_COUNT];

// A picture that has not been decoded: a file's path, or bytes from inside the model.
typedef struct model_texture {
    place where;
    const char *path;
    file_contents embedded;
    bool flip;    // v = 0 is its bottom row
    bool is_bump; // it may hold heights, and is read as normals
} model_texture;

// How a material reads a texture.
typedef struct model_map {
    const model_texture *texture;
    shale_sampler_desc sampler;
    uint32_t uv_set;
    bool is_transformed;
    double transform[2][3]; // multiplies (u, v, 1)
} model_map;

// glTF's metallic-roughness model.
typedef struct model_material {
    float base_color[4], emissive[3];
    float metallic, roughness, normal_scale, occlusion_strength;
    float alpha_cutoff;                 // 0 unless the material is masked
    float blended, double_sided, unlit; // 1 or 0
    const model_map *maps[MAP_COUNT];   // each may be NULL
} model_material;

typedef struct model_draw {
    const model_material *material;
    shale_topology topology; // a list of triangles, lines or points
    uint32_t first_vertex;   // its indices count from here
    uint32_t first_index, index_count;
} model_draw;

typedef struct model_warning {
    place where;
    const char *what;
} model_warning;

// A camera of the file's. It looks along its node's -z, with y up.
typedef struct model_camera {
    const struct model_node *node;
    double fov;          // in radians; 0 if it is orthographic
    double ortho_height; // else 0
    double near, far;    // `far` may be infinite
} model_camera;

typedef struct model {
    struct model_contents *contents;
    word_list files; // others that it was read from
    ARRAY(model_warning) warnings;
    model_camera camera; // the one that was asked for
    bool is_animated;
    bool
        is_plain; // each map is read at TEXCOORD0, and no material is unlit or has a map of opacity

    // From model_build:
    uint32_t vertex_count, index_count;
    float *streams[STREAM_COUNT]; // those that were wanted, and positions
    uint32_t *indices;
    ARRAY(model_draw) draws; // in the file's order, but blended ones last
} model;

typedef struct model_request {
    place named_at;
    const char *path;
    const tree *animation; // a name, a number or `none`; NULL plays all that do not clash
    bool loops;
    const tree *camera; // a name or a number; may be NULL
} model_request;

bool path_is_model(const char *path);

// Chooses the reader by the extension. Only what the model needs is left in `memory`.
model model_load(arena *memory, arena *scratch, const model_request *request);

// Makes the streams, as at time 0. `wanted` has a bit for each. What the file lacks is made up:
// normals, tangents along u, zero texture coordinates, white. With `joins`, neighbours that have
// one material share a draw.
void model_build(arena *memory, model *self, uint32_t wanted, bool joins);

// Writes again the vertices and indices that animations move.
void model_pose(model *self, double time);

// Where the camera's node is at that time.
transform model_place_camera(const model *self, double time);

// A sphere that holds every vertex.
void model_bounds(const model *self, vector3 *centre, double *radius);
