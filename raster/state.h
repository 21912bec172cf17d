// The state block: all the fixed-function state of a draw, apart from its shaders.
//
// It has no defaults, so a comparison is never SHALE_COMPARE_DEFAULT, and a stride of 0 is 0.
#pragma once

#include <shale/state.h>

// Element n is at `offset + n * stride`. For instance i of a draw whose first is f, n is
// `f + (i - f) / divisor`, or f if the divisor is 0.
typedef struct vertex_attribute {
    shale_format format; // SHALE_FORMAT_UNDEFINED where nothing feeds the location
    uint32_t offset, stride, divisor;
    uint8_t buffer;
    bool per_instance;
} vertex_attribute;

typedef struct input_state {
    shale_topology topology;
    bool primitive_restart;
    uint32_t patch_points;
    vertex_attribute attributes[SHALE_MAX_VERTEX_ATTRIBUTES]; // by location
} input_state;

typedef enum line_mode {
    LINE_DEFAULT,     // Bresenham's at a width of 1 with one sample, and otherwise a parallelogram
    LINE_RECTANGULAR, // these three have Vulkan's numbers
    LINE_BRESENHAM,
    LINE_SMOOTH,
    LINE_PARALLELOGRAM,
} line_mode;

typedef struct line_state {
    line_mode mode;
    bool is_stippled;
    uint32_t stipple_factor;
    uint16_t stipple_pattern;
} line_state;

enum { STIPPLE_BITS = 16 };

static inline bool line_is_rectangle(line_state line) {
    return line.mode == LINE_RECTANGULAR || line.mode == LINE_SMOOTH;
}

typedef struct logic_state {
    bool enable;
    uint8_t op; // a VkLogicOp
} logic_state;

// They serve every pixel of a pass that has several samples.
typedef struct sample_locations {
    bool enable;
    uint8_t places[SHALE_MAX_SAMPLES][2]; // in steps of the grid, from the pixel's corner
} sample_locations;

enum { SAMPLE_GRID_BITS = 4, SAMPLE_GRID_STEPS = 1 << SAMPLE_GRID_BITS };
enum { MOST_OVERESTIMATION = 4 }; // in pixels

typedef struct rate_state {
    uint32_t rate; // as in shading_rate.h
    shale_rate_combiner with_primitive, with_attachment;
} rate_state;

typedef struct draw_state {
    input_state input;
    shale_raster_state raster;
    shale_multisample_state multisample;
    shale_depth_state depth;
    shale_stencil_state stencil;
    shale_blend_state blend;
    line_state line;
    logic_state logic;
    sample_locations locations;
    shale_conservative_mode conservative;
    float extra_overestimation; // in pixels
    rate_state coarse;
    bool skips_depth_clip;     // raster.depth_clamp only clamps
    bool depth_from_minus_one; // the near plane is z = -w
    bool last_vertex_provokes;
    bool hides_view_index;   // shaders read it as 0
    bool domain_from_bottom; // tessellation has OpenGL's origin
    // Quads' cells are cut toward the middle, and an inner level of 1 leaves no band at the edge.
    bool tessellates_as_gpus;
    bool snorm_factors_reach_two; // 1 - x is not clamped
    bool lone_layer_takes_all;    // in a pass with one layer, Layer does not choose
    bool samples_attachments;     // its textures may be the pass's own targets
    uint8_t rasterized_stream;
} draw_state;

// A bit for each location that is fed for each instance.
static inline uint32_t instance_locations(const input_state *input) {
    uint32_t locations = 0;
    for (uint32_t i = 0; i < SHALE_MAX_VERTEX_ATTRIBUTES; i++)
        locations |= (uint32_t)(input->attributes[i].format && input->attributes[i].per_instance)
                     << i;
    return locations;
}
