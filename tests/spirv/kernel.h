// Small compute shaders as rows of a table: each reads words from `src` and writes words to `dst`.
#pragma once

#include "support/support.h"

enum { KERNEL_WORDS = 32 };

typedef struct kernel {
    const char *why;
    // Either GLSL statements, with `id` the invocation's index, or the assembly of main's blocks
    // after its first label. kernel.c has what surrounds them.
    const char *glsl, *assembly;
    const char *head;         // assembly: capabilities and extensions
    const char *annotations;  // assembly: execution modes, then decorations
    const char *declarations; // global, in the body's language
    uint32_t invocations;     // default 1
    uint32_t src[KERNEL_WORDS], dst[KERNEL_WORDS];
    shale_specialization constants[3]; // an id of 0 is none
    bool skip_validation;
} kernel;

typedef struct kernel_table {
    const kernel *rows;
    size_t count;
} kernel_table;

file_contents kernel_spirv(rig *bench, const kernel *test);

// Runs SPIR-V with the buffers `src` and `dst`, and gives what `dst` then holds.
shale_status kernel_try(rig *bench, file_contents code, const kernel *test, const uint32_t **dst);

// Runs each on every variant of the device.
void expect_kernels(kernel_table table);

// These are also the seeds of the mutation test.
extern const kernel_table control_flow_kernels, memory_kernels, value_kernels;
