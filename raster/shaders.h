// Linked shaders: their programs, and where each word that passes between them comes from.
#pragma once

#include "base/array.h"
#include "raster/raster.h"
#include "raster/vertex.h"

// After the shaders' own stages: the vertex shader again, for batches that are of one instance.
enum { STAGE_ONE_INSTANCE = RASTER_STAGES, LINKED_STAGES };

// Each is its number of corners.
typedef enum shape_kind { SHAPE_POINT = 1, SHAPE_LINE, SHAPE_TRIANGLE } shape_kind;

// The registers that the rasterizer fills or reads by itself. The words of one are neighbours.
typedef enum fixed_port {
#define FIXED_PORT(name, is_output, kind, id, words) name, name##_LAST = name + (words)-1,
#include "raster/fixed_ports.def"
#undef FIXED_PORT
    FIXED_PORT_COUNT
} fixed_port;

typedef struct attribute_registers {
    int32_t words[ROW_WORDS];
} attribute_registers;

typedef struct stage {
    program *code; // NULL if the stage is absent
    const program_info *info;
    int32_t ports[FIXED_PORT_COUNT]; // register offsets, or NO_REGISTER
    word_map outputs;                // the next stage's input record, unless the rasterizer is next
    attribute_registers *attributes; // a vertex shader's, up to the last location that it reads
} stage;

// The vertex record depends on what is drawn, so there is a layout for each of these.
typedef enum vertex_form {
    FORM_POINTS,
    FORM_LINES,
    FORM_TRIANGLES,
    FORM_UNFILLED_TRIANGLES,
    VERTEX_FORMS
} vertex_form;

static inline shape_kind shape_of_form(vertex_form form) {
    return MIN(SHAPE_POINT + form, SHAPE_TRIANGLE);
}

// A binding that some stage uses.
typedef struct resource_use {
    binding_point point;
    bool is_written;
} resource_use;

// The words of tessellation levels that a patch record has, in this order.
enum { OUTER_LEVELS = 4, INNER_LEVELS = 2, TESSELLATION_LEVELS = OUTER_LEVELS + INNER_LEVELS };

enum { SECOND_SOURCE = SHALE_MAX_COLOR_TARGETS }; // as an index into `colors`

struct linked_shaders {
    arena memory;
    uint64_t serial;
    stage stages[LINKED_STAGES];
    uint32_t read_locations;   // a bit for each that the vertex shader reads
    uint32_t scalar_locations; // those of them that STAGE_ONE_INSTANCE takes as scalars

    primitive_modes tessellation; // of both stages together
    word_map patch, levels;       // from the control stage's patch record
    shape_kind emitted;           // by a tessellation, geometry or mesh stage; otherwise 0
    vertex_layout layouts[VERTEX_FORMS];
    bool chooses_viewport, chooses_layer;
    bool writes_primitive_id; // the last stage before the rasterizer, so that it is a varying
    int32_t index_planes[SHAPE_TRIANGLE], cull_plane; // a mesh shader's, or NO_REGISTER

    int32_t colors[SECOND_SOURCE + 1][TEXEL_CHANNELS]; // the pixel shader's registers
    ARRAY(resource_use) resources;
    bool writes_memory; // in any stage
    bool reads_input_attachments;
    bool sees_vertices;   // the vertex shader could tell if a vertex were reused
    bool order_dependent; // a shader could tell the order of invocations
};

static inline bool has_stage(const linked_shaders *shaders, unsigned which) {
    return shaders->stages[which].code != NULL;
}

// Gives SHALE_STAGE_FRAGMENT if the rasterizer is next.
static inline shale_stage stage_after(const linked_shaders *shaders, shale_stage writer) {
    if (writer == SHALE_STAGE_MESH)
        return SHALE_STAGE_FRAGMENT;
    shale_stage next = writer + 1;
    while (next < SHALE_STAGE_FRAGMENT && !has_stage(shaders, next))
        next++;
    return next;
}

static inline shale_stage last_before_rasterizer(const linked_shaders *shaders) {
    shale_stage last =
        has_stage(shaders, SHALE_STAGE_MESH) ? SHALE_STAGE_MESH : SHALE_STAGE_GEOMETRY;
    while (!has_stage(shaders, last))
        last--;
    return last;
}

static inline const feedback_layout *shaders_feedback(const linked_shaders *shaders) {
    return &shaders->stages[last_before_rasterizer(shaders)].info->facts.feedback;
}

static inline bool stage_uses(const stage *linked, fixed_port which) {
    return linked->ports[which] != NO_REGISTER;
}
