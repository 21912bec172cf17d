// A second statement of the rasterization rules in docs/numerics.md: scalar, one sample at a time,
// and sharing no code with the library.
#pragma once

#include <shale/shale.h>

typedef struct model_vertex {
    float position[4];
    float color[4]; // with perspective
    float linear;   // without
    float flat;
    float clip_distance;
    float point_size;
} model_vertex;

// What the pixel shader does besides writing `color` to target 0, and `linear`, `flat` and the z
// and w of FragCoord to target 1.
typedef enum model_shader {
    MODEL_PLAIN,
    MODEL_SIMPLE,       // writes 0 for `linear` and for w
    MODEL_QUADS,        // takes a derivative that changes nothing
    MODEL_SUBGROUPS,    // likewise with a vote
    MODEL_DISCARDS,     // where red is below green
    MODEL_WRITES_DEPTH, // blue
    MODEL_CENTROID,
    MODEL_PER_SAMPLE,
    MODEL_SHADERS
} model_shader;

typedef struct model_draw {
    shale_graphics_state state; // the topology is a list
    shale_viewport viewport;
    shale_scissor scissor;
    model_shader shader;
    bool clips;
    const model_vertex *vertices;
    uint32_t count;
} model_draw;

// Values are as they would be read back, but for a normalized depth, which is its code.
typedef struct model_sample {
    float colors[2][4];
    float depth;
    uint8_t stencil;
} model_sample;

// Target 0 is RGBA8, RGBA8_SNORM or RGBA32F, and target 1 is RGBA32F and never blended.
typedef struct model_target {
    int width, height, samples;
    shale_format format;
    int depth_bits; // 32 for a float
    bool has_stencil;
    model_sample *texels; // by sample, row and column
} model_target;

void model_render(const model_target *target, const model_draw *draw);
