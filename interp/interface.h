// What a shader exchanges with whoever runs it: words in registers (ports), memory (bindings), and
// the facts that decide how its invocations may be grouped.
#pragma once

#include "base/common.h"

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
    SYSTEM_EMITTED, // geometry output: how many vertices the lane wrote
    SYSTEM_CUT,     // in a geometry shader's output record: not 0 if a new strip starts here
} system_value;

typedef enum interpolation { PERSPECTIVE, NO_PERSPECTIVE, FLAT } interpolation;
typedef enum sample_point { AT_CENTER, AT_CENTROID, AT_SAMPLE } sample_point;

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

// The words of one record, in order.
typedef struct record_layout {
    const port *words;
    uint32_t count;
} record_layout;

typedef enum binding_kind {
    BINDING_DESCRIPTOR, // at `set` and `binding`
    BINDING_PUSH_CONSTANTS,
    BINDING_SHARED,         // a workgroup's memory, which program_dispatch supplies
    BINDING_INPUT_RECORDS,  // the primitive's input vertices, end to end
    BINDING_OUTPUT_RECORDS, // its control points or emitted vertices; zeroed by the caller
    BINDING_PATCH_RECORD,   // what the control stage writes for the patch, and evaluation reads
} binding_kind;

typedef struct binding_point {
    binding_kind kind;
    uint32_t set, binding;
} binding_point;

typedef struct shader_facts {
    uint32_t workgroup_size[3];
    uint32_t shared_bytes;
    uint32_t wave_size;    // that the code was lowered for
    bool uses_quads;       // derivatives, implicit levels of detail or quad operations
    bool uses_subgroups;   // it can tell which invocations share a subgroup
    bool derivative_quads; // compute: lanes are ordered in 2x2 blocks of (x, y)
    bool writes_memory;    // stores or atomics on buffers or images
    // It has an atomic that could tell the order in which invocations run: on any memory, and on
    // memory outside its workgroup.
    bool sees_order, sees_global_order;
    bool early_fragment_tests, per_sample;
    record_layout input_record, output_record, patch_record;
} shader_facts;
