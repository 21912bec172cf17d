// The fixed-function state of a graphics pipeline. It is Vulkan's, arranged so that a zeroed field
// is the usual choice: masks name what is switched off. docs/numerics.md gives the exact rules.
#ifndef SHALE_STATE_H
#define SHALE_STATE_H

#include <shale/format.h>
#include <shale/sampler.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SHALE_MAX_VERTEX_BUFFERS = 32,
    SHALE_MAX_VERTEX_ATTRIBUTES = 32,
    SHALE_MAX_COLOR_TARGETS = 8,
    SHALE_MAX_VIEWPORTS = 16,
    SHALE_MAX_VIEWPORT_SIZE = 16384,
    SHALE_MAX_PATCH_POINTS = 32,
    SHALE_MAX_TESSELLATION_LEVEL = 64,
    SHALE_MAX_SAMPLES = 16,
};

// Vertex input

typedef enum shale_topology {
    SHALE_TOPOLOGY_TRIANGLE_LIST,
    SHALE_TOPOLOGY_TRIANGLE_STRIP,
    SHALE_TOPOLOGY_TRIANGLE_FAN,
    SHALE_TOPOLOGY_POINT_LIST,
    SHALE_TOPOLOGY_LINE_LIST,
    SHALE_TOPOLOGY_LINE_STRIP,
    SHALE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY,
    SHALE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY,
    SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY,
    SHALE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY,
    SHALE_TOPOLOGY_PATCH_LIST,
    SHALE_TOPOLOGY_COUNT,
} shale_topology;

typedef enum shale_index_type {
    SHALE_INDEX_UINT32,
    SHALE_INDEX_UINT16,
    SHALE_INDEX_UINT8,
} shale_index_type;

// Element n is at `offset + n * stride` in the vertex buffer. One that is out of range reads as 0.
typedef struct shale_vertex_attribute {
    uint32_t location;
    uint32_t buffer; // the slot that the vertex buffer is bound to
    shale_format format;
    uint32_t offset;
    uint32_t stride;   // 0: the size of the format
    bool per_instance; // n is the instance's index, not the vertex's
    uint64_t reserved[1];
} shale_vertex_attribute;

typedef struct shale_input_state {
    shale_topology topology;
    bool primitive_restart; // an index with all bits set ends the strip, fan or primitive
    uint32_t patch_points;  // 0: three
    uint32_t attribute_count;
    shale_vertex_attribute attributes[SHALE_MAX_VERTEX_ATTRIBUTES];
} shale_input_state;

// Rasterization

typedef enum shale_cull_mode {
    SHALE_CULL_NONE,
    SHALE_CULL_FRONT,
    SHALE_CULL_BACK,
    SHALE_CULL_BOTH,
} shale_cull_mode;

// As the triangle looks in the picture.
typedef enum shale_front_face {
    SHALE_FRONT_COUNTER_CLOCKWISE,
    SHALE_FRONT_CLOCKWISE,
} shale_front_face;

typedef enum shale_polygon_mode {
    SHALE_POLYGON_FILL,
    SHALE_POLYGON_LINE,
    SHALE_POLYGON_POINT,
} shale_polygon_mode;

typedef struct shale_depth_bias {
    float constant, slope;
    float clamp; // 0: none
} shale_depth_bias;

typedef struct shale_raster_state {
    shale_cull_mode cull;
    shale_front_face front;
    shale_polygon_mode polygon_mode;
    float line_width; // 0: one pixel
    bool discard;     // the stages before the rasterizer run, and nothing is drawn
    bool depth_clamp; // to the viewport's range, instead of clipping at the near and far planes
    shale_depth_bias depth_bias;
} shale_raster_state;

// Which pixels a filled triangle covers. Either way that is not OFF gives a pixel all its samples.
typedef enum shale_conservative_mode {
    SHALE_CONSERVATIVE_OFF,
    SHALE_CONSERVATIVE_OVER,  // each that it touches
    SHALE_CONSERVATIVE_UNDER, // each that is wholly inside it
} shale_conservative_mode;

// Makes one shading rate of two, along each axis.
typedef enum shale_rate_combiner {
    SHALE_RATE_KEEP,    // the first
    SHALE_RATE_REPLACE, // the second
    SHALE_RATE_MIN,
    SHALE_RATE_MAX,
    SHALE_RATE_MULTIPLY,
} shale_rate_combiner;

// The pixels that share one run of the pixel shader.
typedef struct shale_shading_rate {
    uint32_t width, height;             // 1, 2 or 4; 0: one
    shale_rate_combiner with_primitive; // of this size and the primitive's SV_ShadingRate
} shale_shading_rate;

// The number of samples is that of the targets.
typedef struct shale_multisample_state {
    uint32_t disabled_samples; // bit i: sample i is never covered
    bool sample_shading;       // run the pixel shader for each sample, even if it does not ask
    bool alpha_to_coverage;
    bool alpha_to_one;
} shale_multisample_state;

// Depth and stencil

typedef struct shale_depth_state {
    bool test;
    bool write;               // only where `test` is set, as in Vulkan
    shale_compare_op compare; // the default is LESS
    bool bounds_test;         // the stored depth must be from min_bound to max_bound
    float min_bound, max_bound;
    bool unrestricted; // depth in a float format is not clamped to [0, 1]
} shale_depth_state;

typedef enum shale_stencil_op {
    SHALE_STENCIL_KEEP,
    SHALE_STENCIL_ZERO,
    SHALE_STENCIL_REPLACE,
    SHALE_STENCIL_INCREMENT_AND_CLAMP,
    SHALE_STENCIL_DECREMENT_AND_CLAMP,
    SHALE_STENCIL_INVERT,
    SHALE_STENCIL_INCREMENT_AND_WRAP,
    SHALE_STENCIL_DECREMENT_AND_WRAP,
    SHALE_STENCIL_OP_COUNT,
} shale_stencil_op;

typedef struct shale_stencil_face {
    shale_compare_op compare; // `reference` OP the stored value; the default is ALWAYS
    shale_stencil_op on_fail, on_depth_fail, on_pass;
    uint8_t reference;
    uint8_t ignored_bits;   // are left out of the comparison
    uint8_t protected_bits; // are never written
} shale_stencil_face;

typedef struct shale_stencil_state {
    bool test;
    shale_stencil_face front, back; // points and lines face front
} shale_stencil_state;

// Blending

typedef enum shale_blend_factor {
    SHALE_FACTOR_ZERO,
    SHALE_FACTOR_ONE,
    SHALE_FACTOR_SRC_COLOR,
    SHALE_FACTOR_ONE_MINUS_SRC_COLOR,
    SHALE_FACTOR_DST_COLOR,
    SHALE_FACTOR_ONE_MINUS_DST_COLOR,
    SHALE_FACTOR_SRC_ALPHA,
    SHALE_FACTOR_ONE_MINUS_SRC_ALPHA,
    SHALE_FACTOR_DST_ALPHA,
    SHALE_FACTOR_ONE_MINUS_DST_ALPHA,
    SHALE_FACTOR_CONSTANT_COLOR,
    SHALE_FACTOR_ONE_MINUS_CONSTANT_COLOR,
    SHALE_FACTOR_CONSTANT_ALPHA,
    SHALE_FACTOR_ONE_MINUS_CONSTANT_ALPHA,
    SHALE_FACTOR_SRC_ALPHA_SATURATE,
    SHALE_FACTOR_SRC1_COLOR,
    SHALE_FACTOR_ONE_MINUS_SRC1_COLOR,
    SHALE_FACTOR_SRC1_ALPHA,
    SHALE_FACTOR_ONE_MINUS_SRC1_ALPHA,
    SHALE_FACTOR_COUNT,
} shale_blend_factor;

typedef enum shale_blend_op {
    SHALE_BLEND_ADD,
    SHALE_BLEND_SUBTRACT,
    SHALE_BLEND_REVERSE_SUBTRACT,
    SHALE_BLEND_MIN,
    SHALE_BLEND_MAX,
    SHALE_BLEND_OP_COUNT,
} shale_blend_op;

typedef struct shale_blend_equation {
    shale_blend_factor source, destination;
    shale_blend_op op;
} shale_blend_equation;

enum { SHALE_MASK_R = 1, SHALE_MASK_G = 2, SHALE_MASK_B = 4, SHALE_MASK_A = 8 };

typedef struct shale_target_blend {
    bool enable; // integer targets are never blended
    shale_blend_equation color, alpha;
    uint32_t disabled_channels; // SHALE_MASK_ bits that are never written
} shale_target_blend;

typedef struct shale_blend_state {
    shale_target_blend targets[SHALE_MAX_COLOR_TARGETS];
    float constant[4];
} shale_blend_state;

// Everything that a pipeline fixes besides its shaders. Zeroed, it draws a list of filled
// triangles, with no culling, tests or blending.
typedef struct shale_graphics_state {
    shale_input_state input;
    shale_raster_state raster;
    shale_multisample_state multisample;
    shale_depth_state depth;
    shale_stencil_state stencil;
    shale_blend_state blend;
    uint64_t reserved[14];
    shale_conservative_mode conservative;
    shale_shading_rate shading_rate;
} shale_graphics_state;

// Set for each draw

// As in Vulkan, y = -1 in clip space is at `y`, which counts from the top. For Direct3D's
// convention, give the bottom as `y` and a negative height. A width of 0 stands for the whole
// target, with depths from 0 to 1. With any other width, max_depth has no default: set it too.
typedef struct shale_viewport {
    float x, y, width, height;
    float min_depth, max_depth;
} shale_viewport;

// Zeroed, it cuts nothing off.
typedef struct shale_scissor {
    bool enable;
    int32_t x, y;
    uint32_t width, height;
} shale_scissor;

#endif
