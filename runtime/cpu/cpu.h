// The CPU back end: shale's own interpreter and rasterizer behind the API.
//
// The `state` of an image is an `image`, and those of other objects are below.
#pragma once

#include "interp/debug/session.h"
#include "raster/raster.h"
#include "runtime/backend.h"

typedef struct cpu_device {
    image_workers workers;
    rasterizer *raster;
    bool no_optimize;
    const char *isas[ISA_COUNT + 1];
} cpu_device;

typedef struct cpu_buffer {
    uint8_t *bytes;
    void *allocation; // NULL if the bytes are the caller's
} cpu_buffer;

// Has one or the other.
typedef struct cpu_pipeline {
    program *compute;
    raster_pipeline *graphics;
} cpu_pipeline;

static inline uint8_t *cpu_bytes(const shale_buffer_range *range) {
    return ((const cpu_buffer *)range->buffer->base.state)->bytes + range->offset;
}

static inline const image *cpu_image(const shale_region *region) {
    return region->image->base.state;
}

extern const char *const cpu_features[];

void cpu_upload(const shale_region *to, const void *data);
void cpu_download(const shale_region *from, void *data);

// Runs any command that has a `transfer`.
void cpu_transfer(image_workers workers, command_kind kind, const transfer *work);

shale_status cpu_submit(shale_commands *commands, shale_error *error);
