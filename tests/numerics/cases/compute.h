// Running a compute shader through the public API, with nothing but libc. Failures are a fail() of
// the arena.
#pragma once

#include "base/array.h"
#include "base/isa.h"

#include <shale/shale.h>

typedef ARRAY(uint32_t) spirv_words;

// Buffer i is binding i of set 0. The shader works on the caller's own bytes.
typedef struct host_buffer {
    void *bytes;
    size_t size;
} host_buffer;

enum { MAX_HOST_BUFFERS = 4 };

spirv_words compile_hlsl(arena *memory, const char *source, const char *profile, const char *entry);
spirv_words compile_hlsl_for(arena *memory, const char *source, const char *profile,
                             const char *entry, const char *environment);

void run_compute(arena *memory, shale_device *device, spirv_words code, uint32_t groups,
                 const host_buffer buffers[MAX_HOST_BUFFERS]);

// Devices with the optimiser on, for each instruction set with and without native runs, and then
// one with it off. All poison their registers.
typedef struct device_set {
    shale_device *devices[2 * ISA_COUNT];
    const char *names[2 * ISA_COUNT];
    int count, optimised_count;
} device_set;

device_set open_devices(arena *memory);
void close_devices(device_set *set);

// Hands a failed call's status and message to fail().
void require(arena *memory, shale_status status, const shale_error *error);
