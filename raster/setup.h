// Turns the descriptions of passes and draws into what the workers use.
#pragma once

#include "raster/pass.h"

void setup_pass(pass *current, const raster_pass_desc *desc, unsigned workers);

// Writes as many as the pipeline can choose among, and returns their number. Needs
// FLOAT_MODE_FLUSH.
uint32_t setup_viewports(viewport *made, const raster_draw_desc *desc, const pass *current);

// Moves the samples of a pass in which nothing is queued. NULL stands for the standard places.
void setup_samples(pass *current, const sample_locations *locations);
