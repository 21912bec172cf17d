// Fingerprints: a line of text with a hash for each result, so that two runs can be compared and a
// difference has a name.
#pragma once

#include "cases/compute.h"

// Pictures and atomics: what the order of work could change.
void fingerprint_scenes(arena *memory, text_buffer *text, shale_device *device);

// Every `step`th operation, and `program_count` random programs.
void fingerprint_arithmetic(arena *memory, text_buffer *text, shale_device *device, size_t step,
                            unsigned program_count);

// Samples and hard cases of the correctly rounded functions.
void fingerprint_functions(arena *memory, text_buffer *text, shale_device *device);
