// A pipeline's acceleration structures. They are read from the YAML as they are built.
#pragma once

#include "harness/offload/test.h"

typedef struct offload_structure {
    const char *name;
    ARRAY(shale_structure *) elements;
} offload_structure;

typedef ARRAY(offload_structure) offload_structures;

// Gives those of the top level.
offload_structures offload_build_structures(arena *memory, const offload_test *test,
                                            shale_device *device);

const offload_structure *offload_find_structure(arena *memory, offload_structures all,
                                                const tree *name);
