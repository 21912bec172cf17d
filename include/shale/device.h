// Devices: where work runs, and what can run there.
#ifndef SHALE_DEVICE_H
#define SHALE_DEVICE_H

#include <shale/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct shale_device shale_device;

// Only `backend` and `wave_size` can change a result.
typedef struct shale_device_desc {
    // "cpu" (the default), "vulkan" for the first installed driver, or "vulkan:NAME" for the first
    // whose name contains NAME. A Vulkan driver is there for comparison: its bits are its own.
    const char *backend;
    const char *isa;    // "portable", "avx2" or "avx512"; default: the best that is available
    uint32_t threads;   // default: one for each core that the process may use
    uint32_t wave_size; // lanes in a subgroup: 4, 8, 16, 32 (the default) or 64
    uint64_t max_loops; // loop iterations that an invocation may take; default 100 million
    bool no_optimize;   // run shaders as they are written, more slowly
    const struct shale_debug_desc *debug; // checks, traces and printf: see debug.h
    // For testing shale itself: if not 0, shaders and the rasterizer start with rubbish in all
    // that they have yet to write, and machine code is generated at once. That must change no
    // result.
    uint64_t poison;
    bool no_native; // generate no machine code, even for shaders that run much
    uint64_t reserved[5];
} shale_device_desc;

typedef struct shale_limits {
    uint32_t image_size;    // texels along a side of a 1D or 2D image
    uint32_t image_size_3d; // and of a 3D image
    uint32_t image_layers;
    uint32_t samples;
    uint64_t buffer_bytes;
    uint32_t push_constant_bytes;
    uint32_t descriptors; // that one pipeline uses, counting each element of an array
    uint32_t workgroups;  // along one axis of a dispatch
    uint64_t reserved[8];
} shale_limits;

typedef struct shale_device_info {
    const char *backend; // "cpu" or "vulkan"
    const char *name;    // "shale", or the name of the Vulkan device
    const char *isa;     // "" on Vulkan
    uint32_t threads, wave_size;
    uint64_t max_loops;
    shale_limits limits;
    const char *const *isas; // that this processor can run; the list ends in NULL
    // Vulkan's names for the optional features and extensions that shaders may use, such as
    // "shaderFloat64"; the list ends in NULL.
    const char *const *features;
} shale_device_info;

// A NULL `desc` takes every default.
SHALE_API shale_status shale_device_create(const shale_device_desc *desc, shale_device **device,
                                           shale_error *error);

// Also destroys every object that the device still has.
SHALE_API void shale_device_destroy(shale_device *device);

// The result lives as long as the device.
SHALE_API const shale_device_info *shale_device_query(const shale_device *device);

// Whether `feature` is among the device's features.
SHALE_API bool shale_device_supports(const shale_device *device, const char *feature);

#endif
