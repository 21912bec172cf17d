// Stands in for the tools of LLVM's offload-test-suite: offloader and imgdiff.
#pragma once

#include "base/array.h"
#include "harness/picture/picture.h"

#include <shale/shale.h>

typedef struct offload_test offload_test;

// Reads and checks a pipeline's YAML.
offload_test *offload_read(arena *memory, const char *path);

// Runs it with one SPIR-V file for each of its shaders, and copies back what they wrote. The
// objects that this creates last until the device is destroyed.
void offload_run(arena *memory, offload_test *test, shale_device *device,
                 const char *const *module_paths, size_t module_count);

// Describes each of the test's results that does not hold. Returns whether all do.
bool offload_check(arena *memory, const offload_test *test, text_buffer *failures);

// All the buffers as YAML, or one of them as a PNG file.
void offload_print(arena *memory, const offload_test *test, text_buffer *yaml);
file_contents offload_png(arena *memory, const offload_test *test, const char *buffer_name);

// Compares PNG pictures of one size as imgdiff does, and describes each rule and its measure.
// Returns whether all hold.
bool offload_compare_pictures(arena *memory, const picture *first, const picture *second,
                              const char *rules_path, text_buffer *description);
