// Runs the queued jobs in rounds: jobs until the bins are full, and then the tiles.
#pragma once

#include "raster/pass.h"

enum { CHECKED_WORKERS = 8 };

// For how many the work is divided.
static inline unsigned planned_workers(const rasterizer *raster) {
    return raster->is_checked ? CHECKED_WORKERS : pool_size(raster->threads);
}

// Runs all the queued jobs and pending clears.
shale_status rounds_run(rasterizer *raster, shale_error *error);

// Reports a worker's failure, and makes all of them fit for the next pass.
shale_status rounds_take_failure(rasterizer *raster, shale_error *error);

// Leaves no clear pending.
void rounds_finish_clears(pass *current);
