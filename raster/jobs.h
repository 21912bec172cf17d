// Cuts draws into jobs, and queues those. A full queue runs at once.
#pragma once

#include "raster/pass.h"

// In primitives, for a draw that has `total`.
uint32_t job_size(const rasterizer *raster, const raster_pipeline *pipeline, uint64_t total);

shale_status jobs_add(rasterizer *raster, const job *work, shale_error *error);

// For a draw that has a vertex shader.
shale_status jobs_cut_draw(rasterizer *raster, const draw *submitted, shale_error *error);
