// What tests share: building shaders from text, running them, and reading back the values.
//
// Link shale_support. A call that returns no status ends the test, with the message, if it fails.
// Every module that is built here must pass spirv-val, and its IR the verifier.
#pragma once

#include "base/file.h"

#include <criterion/criterion.h>
#include <shale/shale.h>

// One of the three texts, or none for a stage that is absent.
typedef struct shader_text {
    const char *hlsl, *glsl, *assembly;
    const char *entry;  // default "main"
    const char *flags;  // more of DXC's flags, parted by spaces
    const char *target; // of SPIR-V, for GLSL and assembly; default "1.3"
    bool
        skip_validation; // for a module that is meant to be wrong, or that spirv-val is too old for
    const shale_specialization *constants;
    uint32_t constant_count;
} shader_text;

// Whole jobs, each on a device of its own

enum { JOB_BUFFERS = 8 };

typedef struct job_buffer {
    const void *data; // receives what the shaders write, so it may be const only if they do not
    size_t size;
    shale_format texel_format;     // for a texel buffer
    const shale_image_desc *image; // makes it an image, which is not read back
} job_buffer;

// For an array or a struct: .buffers = {BUFFER_OF(inputs), BUFFER_OF(results)}.
#define BUFFER_OF(variable) \
    { &(variable), sizeof(variable) }

// Buffer i is at set 0, binding i.
typedef struct compute_job {
    shader_text shader;
    job_buffer buffers[JOB_BUFFERS], push_constants;
    uint32_t groups[3]; // each defaults to 1
    shale_device_desc device;
} compute_job;

// Without a vertex shader, it draws one triangle over the whole target, at depth 0.
typedef struct draw_job {
    shader_text vertex, tess_control, tess_evaluation, geometry, fragment;
    shader_text task, mesh; // in place of the first four, with `draw.groups`
    job_buffer buffers[JOB_BUFFERS], push_constants;
    shale_graphics_state state; // without attributes, `vertices` are float4 at location 0
    job_buffer vertices, indices;
    shale_draw_desc draw; // the rest of it; `count` defaults to all the indices or float4, or 3

    uint32_t size[2];
    uint32_t samples;    // with several, `pixels` gets their average
    shale_format format; // default rgba32f
    shale_color clear;
    job_buffer pixels;         // receives the whole target
    shale_format depth_format; // optional; starts at depth 1 and stencil 0
    job_buffer depths;         // optional; receives whole texels, of every sample
    shale_device_desc device;
} draw_job;

void run_compute(const compute_job *job);
void run_draw(const draw_job *job);

// These give the first failure of the compiler or the API instead.
shale_status try_compute(const compute_job *job, shale_error *error);
shale_status try_draw(const draw_job *job, shale_error *error);

// Devices that must all give the same bits: each ISA that the processor has, and the best with
// three threads, and without the optimiser; those two poison their registers. Returns false when
// `index` is past the last.
bool device_variant(size_t index, shale_device_desc *desc);

// A rig, for tests that make API calls of their own

typedef struct rig {
    arena memory;
    shale_device *device;
    shale_commands *commands;
    shale_error error;
    failure on_failure;
    bool is_trying; // a failure goes to `on_failure`, and does not end the test
    char *folder;   // of rig_file
} rig;

rig *rig_open(const shale_device_desc *desc); // accepts NULL
void rig_close(rig *bench);                   // frees all that was made on it

// For a call that was given &bench->error.
void rig_require(rig *bench, shale_status status);

// Writes a file in a temporary folder that goes with the rig, and returns its path.
const char *rig_file(rig *bench, const char *name, const char *text);

file_contents rig_spirv(rig *bench, shale_stage stage, shader_text text);
shale_shader rig_shader(rig *bench, shale_stage stage, shader_text text);
shale_pipeline *rig_pipeline(rig *bench, const shale_pipeline_desc *desc);
shale_pipeline *rig_compute_pipeline(rig *bench, shader_text text);

// A vertex shader whose three vertices cover the target.
shader_text covering_triangle(void);

// `data` and `texels` may be NULL. Texels, here and below, are those of all of level 0.
shale_buffer *rig_buffer(rig *bench, const void *data, size_t size);
shale_image *rig_image(rig *bench, const shale_image_desc *desc, const void *texels);

shale_structure *rig_structure(rig *bench, const shale_structure_desc *desc);

// Submits bench->commands, and empties it.
void rig_submit(rig *bench);

void *rig_read_buffer(rig *bench, shale_buffer *buffer);
void *rig_read_image(rig *bench, shale_image *picture);
void *rig_read_region(rig *bench, const shale_region *region);
