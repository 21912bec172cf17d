// Linking: matches what each stage reads with what the stage before it writes.
#pragma once

#include "raster/pipeline.h"

// Whether anything after `writer` reads this output. The later stages' programs must exist.
bool link_wants_output(const raster_pipeline *pipeline, shale_stage writer, port output);

// Fills in the rest of a pipeline that has its state and programs. Fails through its arena.
void link_pipeline(raster_pipeline *pipeline);
