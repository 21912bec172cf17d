// Triangle meshes from OBJ and glTF files, in the space of the whole model.
#pragma once

#include "harness/input.h"
#include "harness/vector3.h"

#include <shale/sampler.h>

// In the order of their locations, for shaders without semantics.
typedef enum mesh_stream {
    STREAM_POSITION,
    STREAM_NORMAL,
    STREAM_TEXCOORD,
    STREAM_TANGENT,
    STREAM_COLOR,
    STREAM_COUNT
} mesh_stream;

typedef struct mesh_stream_info {
    const char *semantic;
    uint32_t components; // floats for each vertex
} mesh_stream_info;

extern const mesh_stream_info mesh_streams[STREAM_COUNT];

typedef enum material_map {
    MAP_BASE_COLOR,
    MAP_METALLIC_ROUGHNESS,
    MAP_NORMAL,
    MAP_OCCLUSION,
    MAP_EMISSIVE,
    MAP_COUNT
} material_map;

// A picture that has not been decoded: a file's path, or bytes from inside the model.
typedef struct mesh_texture {
    place where;
    const char *path;
    file_contents embedded;
} mesh_texture;

// glTF's metallic-roughness model.
typedef struct mesh_material {
    float base_color[4], emissive[3];
    float metallic, roughness, normal_scale, occlusion_strength;
    float alpha_cutoff;                  // 0 unless the material is masked
    float blended;                       // 1 if its alpha blends, else 0
    const mesh_texture *maps[MAP_COUNT]; // each may be NULL
    shale_sampler_desc sampler;
} mesh_material;

extern const mesh_material mesh_plain_material;

// The triangles of one material.
typedef struct mesh_part {
    uint32_t vertex_count, index_count;
    float *streams[STREAM_COUNT]; // NULL where the file has none; positions are always there
    uint32_t *indices;
    const mesh_material *material;
} mesh_part;

typedef struct mesh {
    ARRAY(mesh_part) parts;
    word_list files; // others that it was read from
} mesh;

bool path_is_mesh(const char *path);

// Chooses the reader by the extension. Only what the mesh needs is left in `memory`.
mesh mesh_load(arena *memory, arena *scratch, place named_at, const char *path);
mesh obj_load(arena *memory, arena *scratch, place named_at, const char *path);
mesh gltf_load(arena *memory, arena *scratch, place named_at, const char *path);

// Makes a stream that the file lacks: smooth normals, tangents along u, zero texture coordinates,
// white.
float *mesh_require_stream(arena *memory, mesh_part *part, mesh_stream stream);

// A sphere that holds every vertex.
void mesh_bounds(const mesh *model, vector3 *centre, double *radius);
