// Modules of SPIR-V, and the pipelines made from them. Neither changes once created.
#ifndef SHALE_PIPELINE_H
#define SHALE_PIPELINE_H

#include <shale/device.h>
#include <shale/reflect.h>
#include <shale/state.h>

typedef struct shale_module shale_module;

typedef struct shale_module_desc {
    const char *label; // begins the messages about the module, so a file's path serves well
    const void *code;  // SPIR-V, at any alignment
    size_t size;       // in bytes
    uint64_t reserved[4];
} shale_module_desc;

// A malformed module is SHALE_INVALID; one that needs a missing capability, SHALE_UNSUPPORTED.
SHALE_API shale_status shale_module_create(shale_device *device, const shale_module_desc *desc,
                                           shale_module **module, shale_error *error);

// Pipelines that were made from the module go on working.
SHALE_API void shale_module_destroy(shale_module *module);

// The result lives as long as the module.
SHALE_API const shale_reflection *shale_module_reflect(const shale_module *module);

// Finds the entry point of that stage and name. A NULL name asks for the stage's only entry point,
// or else for "main". Returns NULL if there is none.
SHALE_API const shale_entry_point *shale_module_entry_point(const shale_module *module,
                                                            shale_stage stage, const char *name);

typedef struct shale_shader {
    shale_module *module;                  // NULL: the pipeline has no such stage
    const char *entry;                     // as shale_module_entry_point takes it
    const shale_specialization *constants; // an id that the module lacks is ignored
    uint32_t constant_count;
    uint32_t wave_size; // default: the shader's own if it has one, else the device's
    uint64_t reserved[2];
} shale_shader;

typedef struct shale_pipeline shale_pipeline;

typedef struct shale_pipeline_desc {
    const char *label;
    // Either a compute shader alone, or a vertex shader with any later stages. The two
    // tessellation stages come together, with SHALE_TOPOLOGY_PATCH_LIST.
    shale_shader shaders[SHALE_STAGE_COUNT];
    shale_graphics_state state; // ignored by a compute pipeline
    // In place of all the stages before the fragment shader: a mesh shader, and optionally a task
    // shader that launches it. `state.input` is then ignored.
    shale_shader task, mesh;
    uint64_t reserved[12];
} shale_pipeline_desc;

// Optimises the shaders, which is the costly part of setting up: several threads may do it at once.
SHALE_API shale_status shale_pipeline_create(shale_device *device, const shale_pipeline_desc *desc,
                                             shale_pipeline **pipeline, shale_error *error);

// Command lists that use the pipeline go on working.
SHALE_API void shale_pipeline_destroy(shale_pipeline *pipeline);

#endif
