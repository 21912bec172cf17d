// A stage's inputs and outputs. Each is an IR variable that is filled from ports at the start or
// emptied into them at the end, unless it is indexed by vertex or shared by a patch: those stay in
// records in memory.
#pragma once

#include "interp/spirv/lower/pointers.h"

typedef struct stage_word {
    port port;
    const spirv_type *scalar;
    bool written;
} stage_word;

typedef struct stage_variable {
    const definition *declared;
    bool per_vertex, per_patch;
    bool per_primitive;      // a mesh shader's output that is indexed by primitive instead
    ARRAY(stage_word) words; // of one vertex
    ir_variable variable;    // 0 if it is in a record
    uint32_t record_word;
    uint32_t first_plane; // the offset of a mesh shader's output
} stage_variable;

void lower_begin_stage(lowering *state);
void lower_end_stage(lowering *state);
void lower_note_written(lowering *state, const pointer *target);
bool lower_is_varying(port input); // a pixel shader's input that decorations say how to interpolate

// feedback.c: fills in `facts->feedback`.
void lower_describe_feedback(lowering *state, stage_variable *const *variables, size_t count);

// mesh.c. Beginning needs the records in `facts`.
bool lower_is_per_primitive(const interface_part *part);
void lower_begin_mesh(lowering *state); // or task
pointer lower_place_in_planes(lowering *state, stage_variable *variable);
void lower_end_mesh(lowering *state, stage_variable *const *variables, size_t count);

// A 16-bit number travels between stages as a 32-bit one.
ir_value lower_to_port(lowering *state, const spirv_type *type, ir_value word);
ir_value lower_from_port(lowering *state, const spirv_type *type, ir_value word);
