// Small GLSL shaders on a device that checks, traces or prints.
#pragma once

#include "base/array.h"
#include "support/support.h"

enum { RESULT_WORDS = 256, SIDE = 16 };

// Both kinds of shader have `float k` and `int n` as push constants, and the buffer `float r[]`.
typedef struct knobs {
    float k;
    int32_t n;
} knobs;

// The compute shader has 128 invocations in a workgroup, and `uint i`, its global id.
const char *compute_source(rig *bench, const char *declarations, const char *body);
// Returns what the buffer then holds.
const float *run_groups(rig *bench, shader_text shader, knobs given, uint32_t groups);

// The pixel shader has `vec2 p`, its position, the output `vec4 color`, and `sampler2D picture`.
const char *pixel_source(rig *bench, const char *declarations, const char *body);

typedef struct drawing {
    const char *label, *vertex, *pixel; // without a vertex shader, one triangle covers the target
    knobs given;
    shale_graphics_state state;
    uint32_t vertices;
    shale_image *sampled;        // default: zeros, with mip levels
    shale_image *target, *depth; // default: a new one of rgba32f; none
    bool keeps_target;           // as it is, without a clear
} drawing;

// Clears the targets, draws, and returns the colour target.
shale_image *draw(rig *bench, drawing what);

// The number of the line that has the comment "// `marker`".
uint32_t line_marked(const char *source, const char *marker);

// A line for each finding, for the message of a test that fails.
const char *findings_text(rig *bench);
const shale_finding *only_finding(rig *bench, const char *why);
void expect_no_findings(rig *bench, const char *why);
