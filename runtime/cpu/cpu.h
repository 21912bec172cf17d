// The CPU back end: the C API as a client of the engine.
#pragma once

#include "runtime/backend.h"

typedef struct cpu_device {
    engine *gpu;
    const char *isas[ISA_COUNT + 1];
} cpu_device;

// The `state` of a buffer or an image.
typedef struct cpu_memory {
    uint8_t *bytes;
    void *allocation; // NULL if the bytes are the caller's
    image texels;     // of an image
} cpu_memory;

typedef struct cpu_pipeline {
    const engine_shaders *shaders;
    draw_state state;
} cpu_pipeline;

static inline engine *cpu_engine(const object *self) {
    return ((const cpu_device *)self->device->state)->gpu;
}

static inline uint8_t *cpu_bytes(const shale_buffer_range *range) {
    return range->buffer ? ((const cpu_memory *)range->buffer->base.state)->bytes + range->offset
                         : NULL;
}

static inline const image *cpu_image(const shale_image *picture) {
    return picture ? &((const cpu_memory *)picture->base.state)->texels : NULL;
}

// The view must be complete.
static inline void cpu_view(image_view *made, const shale_view *view) {
    image_view_desc desc = view_description(view);
    image_view_init(made, cpu_image(view->image), &desc, NULL);
}

// structure.c
shale_status cpu_create_structure(shale_structure *structure, shale_error *error);
shale_status cpu_compact_structure(shale_structure *structure, shale_error *error);
descriptor cpu_structure_descriptor(const shale_structure *structure);
void cpu_build_structure(engine *gpu, arena *memory, const descriptor_array *allocations,
                         const shale_structure *structure, bool updates);

shale_status cpu_submit(shale_commands *commands, shale_error *error);
