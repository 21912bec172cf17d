// What a shader exchanges with whoever runs it: words in registers (ports), memory (bindings), and
// the facts that decide how its invocations may be grouped.
#pragma once

#include "base/common.h"

#include <shale/reflect.h>

static inline bool has_workgroups(shale_stage stage) {
    return stage == SHALE_STAGE_COMPUTE || stage == SHALE_STAGE_TASK || stage == SHALE_STAGE_MESH;
}

typedef enum port_kind {
    PORT_LOCATION, // `id` is the location
    PORT_BUILTIN,  // `id` is a SpvBuiltIn
    PORT_SYSTEM,   // `id` is a system_value
} port_kind;

typedef enum system_value {
    SYSTEM_LANE,      // input: 0 to 63, filled by the machine itself
    SYSTEM_DISCARDED, // pixel output: a mask; absent if the shader never discards
    // Geometry and tessellation stages index their vertices, so they use records in memory (see
    // binding_kind). These inputs are the byte offsets of the lane's own primitive there.
    SYSTEM_INPUT_OFFSET,
    SYSTEM_OUTPUT_OFFSET,
    SYSTEM_PATCH_OFFSET,
    SYSTEM_EMITTED, // geometry output: how many vertices the lane wrote to stream `component`
    SYSTEM_CUT,     // in a geometry shader's output record: not 0 if a new strip starts here
    // Pixel inputs for interpolating at a point that the shader chooses.
    SYSTEM_PLANES,           // `component` is a plane_word
    SYSTEM_SAMPLE_POSITIONS, // 4 words, with a byte for each sample: x + 16 * y, in 1/16 pixel
    // Pixel input: HelperInvocation for probes, which must not change how pixels are tested.
    SYSTEM_UNCOVERED,
    // Pixel inputs of 2 words: a fragment's first pixel, and the one by which probes name it.
    SYSTEM_FIRST_PIXEL,
    SYSTEM_PIXEL,
    SYSTEM_LAYER,  // pixel input: of the pass, for input attachments
    SYSTEM_COUNTS, // task or mesh output: `component` is a count_word
    SYSTEM_TASK,   // mesh input: the number of the task workgroup that launched it
    SYSTEM_UNUSED, // in a record, in place of a built-in that the shader never writes
} system_value;

// What an invocation gave to EmitMeshTasks, which is x, y and z, or to SetMeshOutputs.
typedef enum count_word {
    COUNT_VERTICES,
    COUNT_PRIMITIVES,
    COUNTS_GIVEN = 3, // a mask
    COUNT_WORDS
} count_word;

enum { MAX_MESH_OUTPUTS = 1024, MAX_MESH_GROUPS = 1 << 24, MAX_PAYLOAD_BYTES = 1 << 16 };

// With dx and dy the point's offset from corner 0 in 1/256 pixel, each of b1, b2 and Q is
// `base + (by_x * dx + by_y * dy)`, the bases being 0, 0 and Q0. docs/numerics.md has the rest.
typedef enum plane_word {
    PLANE_CENTER_DX, // the offset of the pixel's centre
    PLANE_CENTER_DY,
    PLANE_B1_BY_X,
    PLANE_B1_BY_Y,
    PLANE_B2_BY_X,
    PLANE_B2_BY_Y,
    PLANE_Q_BY_X,
    PLANE_Q_BY_Y,
    PLANE_Q0,
    PLANE_Q1,
    PLANE_Q2,
} plane_word;

typedef enum interpolation { PERSPECTIVE, NO_PERSPECTIVE, FLAT } interpolation;
// AT_CORNER + i is the value at corner i of the primitive, not interpolated.
typedef enum sample_point { AT_CENTER, AT_CENTROID, AT_SAMPLE, AT_CORNER } sample_point;

// One 32-bit word of a stage's input or output. A bool is a mask, a 64-bit value is two components,
// and a 16-bit value is widened, so that a half travels as a float.
typedef struct port {
    uint8_t kind;          // port_kind
    uint8_t component;     // of the location; or the word of the built-in, such as ClipDistance[5]
    uint8_t index;         // 1 for the second source of blending
    uint8_t interpolation; // of a pixel shader's input
    uint8_t sample_point;  // likewise
    uint32_t id;
} port;

static inline bool same_word(port a, port b) {
    return a.kind == b.kind && a.id == b.id && a.component == b.component && a.index == b.index;
}

// The words of one record, in order.
typedef struct record_layout {
    const port *words;
    uint32_t count;
    // A mesh shader's records lie in planes of this many bytes, from byte `start` on. Each holds
    // one word of them all, so that neighbouring lanes store to neighbouring words.
    uint32_t plane_bytes, start;
} record_layout;

typedef enum binding_kind {
    BINDING_DESCRIPTOR, // at `set` and `binding`
    BINDING_PUSH_CONSTANTS,
    BINDING_ALLOCATIONS,    // all that device addresses can reach
    BINDING_SHARED,         // a workgroup's memory, which the dispatcher supplies
    BINDING_DEBUG,          // its bytes are a debug_command
    BINDING_VIEW,           // one word, ViewIndex
    BINDING_INPUT_RECORDS,  // the primitive's input vertices, end to end
    BINDING_OUTPUT_RECORDS, // its control points or emitted vertices; zeroed by the caller
    BINDING_PATCH_RECORD,   // what the control stage writes for the patch, and evaluation reads
    BINDING_PAYLOAD,        // what a mesh shader's task workgroup left for it
} binding_kind;

typedef struct binding_point {
    binding_kind kind;
    uint32_t set, binding;
} binding_point;

// Vulkan's partially bound descriptors: one that no invocation reaches may name what is gone.
typedef struct partial_bindings {
    const binding_point *items;
    uint32_t count;
} partial_bindings;

static inline bool partial_holds(partial_bindings partial, binding_point point) {
    for (uint32_t i = 0; i < partial.count; i++)
        if (memcmp(&partial.items[i], &point, sizeof point) == 0)
            return true;
    return false;
}

// Geometry, tessellation and mesh stages: what their execution modes say. 0 is a mode that is not
// given.
//
// A lane is one invocation. Those of one control stage's patch are neighbours in one batch. Each
// geometry invocation has `output_vertices` records to itself for each stream, and emits strips.
typedef struct primitive_modes {
    uint32_t input;           // a SpvExecutionMode: InputPoints to Triangles, Quads or Isolines
    uint32_t output;          // OutputPoints, OutputLineStrip or OutputTriangleStrip
    uint32_t spacing;         // SpacingEqual, SpacingFractionalEven or SpacingFractionalOdd
    uint32_t vertex_order;    // VertexOrderCw or VertexOrderCcw
    uint32_t output_vertices; // control points, or the most that a geometry invocation emits
    uint32_t invocations;
    uint32_t last_stream;       // that is emitted to
    uint32_t output_primitives; // of a mesh shader, whose `output` is points, lines or triangles
    bool point_mode;
} primitive_modes;

enum { VERTEX_STREAMS = 4, FEEDBACK_BUFFERS = 4 };

typedef struct captured_word {
    port output;
    uint32_t buffer, offset; // the latter in bytes, within a vertex
} captured_word;

// What transform feedback captures.
typedef struct feedback_layout {
    const captured_word *words;
    uint32_t count;
    uint32_t strides[FEEDBACK_BUFFERS];
    uint8_t stream_buffers[VERTEX_STREAMS]; // a bit for each buffer that has words of the stream
} feedback_layout;

typedef struct shader_facts {
    uint32_t workgroup_size[3];
    uint32_t shared_bytes;
    uint32_t payload_start, payload_bytes; // a task shader's payload is the end of that memory
    uint32_t mesh_bytes;                   // of a mesh workgroup's planes
    uint32_t wave_size;                    // that the code was lowered for
    bool uses_quads;       // derivatives, implicit levels of detail or quad operations
    bool uses_subgroups;   // it can tell which invocations share a subgroup
    bool derivative_quads; // compute: lanes are ordered in 2x2 blocks of (x, y)
    bool writes_memory;    // stores or atomics on buffers or images
    bool uses_addresses, writes_addresses; // device addresses, which may reach any memory
    // It has an atomic that could tell the order in which invocations run: on any memory, and on
    // memory outside its workgroup.
    bool order_dependent, globally_order_dependent;
    // Compute: a loop may wait for what an earlier workgroup or wave writes, without an atomic.
    bool polls;
    bool has_barriers;
    bool early_fragment_tests, per_sample;
    bool post_depth_coverage; // SampleMask leaves out the samples that failed the early tests
    bool has_probes;
    const struct probed_program *probed; // what it has, then
    bool must_run;     // every invocation, even with no effect: it prints, is traced or never ends
    bool traces_pixel; // the rasterizer tells the trace of each fragment there
    primitive_modes modes;
    record_layout input_record, output_record, patch_record, primitive_record;
    feedback_layout feedback;
} shader_facts;
