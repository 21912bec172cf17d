// Random programs, checked against a scalar evaluation of their trees.
#pragma once

#include "cases/random_program.h"

// Runs the program of that seed on every device. Returns NULL if they all agree with the
// evaluation (or, if it crosses lanes, with each other); otherwise a description of the difference,
// with the program made as small as it can be while it still differs.
const char *check_random_program(arena *memory, const device_set *devices,
                                 const operation_list *operations, uint64_t seed);
