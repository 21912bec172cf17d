// The steps of an update, which a build takes too. `threads` may be NULL.
#pragma once

#include "base/pool.h"
#include "bvh/layout.h"

// Notes what the structure contains and, if that is instances, places them.
void update_contents(bvh_header *header, const bvh_source *source, pool *threads);

// Fills any other leaves, and fits the tree's boxes around them.
void update_boxes(bvh_header *header, const bvh_source *source, pool *threads);
