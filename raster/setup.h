// Turns the descriptions of passes and draws into what the workers use.
#pragma once

#include "raster/pass.h"

void setup_pass(pass *current, const raster_pass_desc *desc, unsigned workers);

// Needs FLOAT_MODE_FLUSH.
void setup_draw(draw *submitted, const raster_draw_desc *desc, const raster_pipeline *pipeline,
                const pass *current);

// Moves the samples of a pass in which nothing is queued. NULL stands for the standard places.
void setup_samples(pass *current, const sample_locations *locations);
