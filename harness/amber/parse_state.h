// Reads the statements of a pipeline that set its fixed-function state.
#pragma once

#include "harness/amber/script.h"

shale_graphics_state amber_default_state(void);

// Each reads the rest of its statement, or block.
void amber_parse_viewport(amber_script *script, amber_pipeline *pipeline);
void amber_parse_polygon_mode(amber_script *script, amber_pipeline *pipeline);
void amber_parse_patch_points(amber_script *script, amber_pipeline *pipeline);
void amber_parse_depth(amber_script *script, amber_pipeline *pipeline);
void amber_parse_stencil(amber_script *script, amber_pipeline *pipeline);
void amber_parse_blend(amber_script *script, amber_pipeline *pipeline);
