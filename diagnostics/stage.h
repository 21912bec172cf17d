// The stages, as scenes, messages and JSON spell them.
#pragma once

#include <shale/pipeline.h>

static inline const char *stage_key(shale_stage stage) {
    static const char *const keys[SHALE_STAGE_END] = {
        "vertex", "hull", "domain", "geometry", "pixel", "compute", "amplification", "mesh"};
    return keys[stage];
}

// What a profile such as ps_6_0 begins with.
static inline char stage_letter(shale_stage stage) {
    return stage_key(stage)[0];
}

static inline shale_shader *stage_in_pipeline(shale_pipeline_desc *desc, shale_stage stage) {
    return stage == SHALE_STAGE_TASK   ? &desc->task
           : stage == SHALE_STAGE_MESH ? &desc->mesh
                                       : &desc->shaders[stage];
}
