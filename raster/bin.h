// Binning: records, for each tile, the primitives that may touch it.
#pragma once

#include "raster/kernels.h"

// Return false if memory runs out.
bool bins_create(bins *binned, unsigned workers);
bool bins_cover(bins *binned, size_t tiles);
void bins_destroy(bins *binned);

// The memory lasts until the bins are emptied.
void *bins_allocate(worker *self, size_t bytes);

// Forgets what was binned. The tiles' lists must all have been taken.
void bins_empty(bins *binned);

// Takes primitives of the worker's draw, with the vertices that they use. `shape` is NULL, or
// the hull of a single one.
void bin_primitives(worker *self, const primitive_list *made, const kept_primitive *kept,
                    uint32_t count, const struct hull *shape, depth_spread depths);

// Gives a tile's segments in order of submission, and leaves it with none.
const segment *bins_take(bins *binned, size_t index);
