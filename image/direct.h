// Short ways through the commonest image operations.
#pragma once

#include "image/operation.h"

// For an operation on a 2D view that has only these arguments. The results are those of image_run.
// Returns false where only that can give them.
typedef bool direct_reader(const image_view *view, const image_sampler *sampler, const lanes *x,
                           const lanes *y, uint64_t active, lanes *const *results);

// A fetch or, if there is a sampler, a sample. That sampler must magnify by the nearest texel.
DECLARE_PER_ISA(direct_reader, image_read_directly);

// Gathers, with four results for each of the four components.
DECLARE_PER_ISA(direct_reader, image_gather_directly);
