// The objects behind the public handles, as the API and its back ends share them.
//
// The API has checked all that is here and filled in the defaults, so a back end checks only its
// own limits. Each object has a `state` that belongs to the back end.
#pragma once

#include "base/array.h"
#include "base/boundary.h"
#include "engine/engine.h"

#include <pthread.h>
#include <shale/shale.h>
#include <stdatomic.h>

// An object refers only to objects of later kinds, or to older ones of its own.
typedef enum object_kind {
    OBJECT_COMMANDS,
    OBJECT_PIPELINE,
    OBJECT_MODULE,
    OBJECT_STRUCTURE,
    OBJECT_IMAGE,
    OBJECT_BUFFER,
    OBJECT_KIND_COUNT
} object_kind;

typedef struct object {
    shale_device *device;
    object_kind kind;
    const char *label; // may be NULL
    const char *name;  // for messages: image "shadow"
    void *state;
    void (*finish)(struct object *self); // frees what it holds, however little was built
    size_t references;
    struct object *next, **link; // in the device's list
} object;

struct shale_device {
    const struct backend *backend;
    void *state;
    shale_device_info info;
    struct debug_session *debug;
    pthread_mutex_t objects_lock; // guards `objects` and their counts of references
    pthread_mutex_t work_lock;    // held during a submission, read or write
    object *objects[OBJECT_KIND_COUNT];
    // The buffers that have addresses, by number, with NULL in the gaps. Guarded by work_lock.
    shale_buffer **addressed;
    uint32_t addressed_count, lowest_unaddressed;
    const shale_commands *running; // guarded by objects_lock
    atomic_bool is_stopping;       // the running list has been cancelled
};

struct shale_buffer {
    object base;
    size_t size;
    void *wrapped;   // the caller's memory, or NULL
    uint32_t number; // among the device's addressed buffers, or 0
};

struct shale_image {
    object base;
    shale_image_desc desc;
    image layout; // its memory is desc.memory
};

struct shale_module {
    object base;
    struct spirv_module *spirv;
};

typedef struct pipeline_stage {
    shale_shader shader;
    const shale_entry_point *entry; // NULL if the pipeline has no such stage
} pipeline_stage;

#define KIND_BIT(kind) (1u << SHALE_RESOURCE_##kind)
enum {
    BUFFER_KINDS = KIND_BIT(UNIFORM_BUFFER) | KIND_BIT(STORAGE_BUFFER),
    TEXEL_BUFFER_KINDS = KIND_BIT(UNIFORM_TEXEL_BUFFER) | KIND_BIT(STORAGE_TEXEL_BUFFER),
    IMAGE_KINDS = KIND_BIT(SAMPLED_IMAGE) | KIND_BIT(STORAGE_IMAGE) |
                  KIND_BIT(COMBINED_IMAGE_SAMPLER) | KIND_BIT(INPUT_ATTACHMENT),
    STRUCTURE_KINDS = KIND_BIT(ACCELERATION_STRUCTURE),
    SAMPLER_KINDS = KIND_BIT(SAMPLER) | KIND_BIT(COMBINED_IMAGE_SAMPLER),
};
#undef KIND_BIT

// A set and binding that some stage uses. Several declarations may share one.
typedef struct pipeline_slot {
    const shale_resource *resource; // one of them
    uint32_t kinds, stages;         // a bit for each shale_resource_kind, and each shale_stage
    bool is_shared;                 // by declarations of different kinds or shapes
    uint32_t heap;                  // as from shale_resource_heap
    uint32_t declared_binding;      // before heaps_separate
} pipeline_slot;

struct shale_pipeline {
    object base;
    arena memory;
    pipeline_stage stages[SHALE_STAGE_END];
    shale_graphics_state graphics;
    bool uses_heaps;
    ARRAY(pipeline_slot) slots; // in order of set, then binding
};

// Makes a zeroed object of `size` bytes, with one reference. Returns NULL if memory runs out.
void *object_create(shale_device *device, object_kind kind, size_t size, const char *label,
                    void (*finish)(object *self));

// Ends a call that creates `self`, and gives what its caller should get. After a failure, that is
// NULL: the object is released, and its name is put before the message.
void *object_created(object *self, shale_status status, shale_error *error);

void object_retain(object *self);
void object_release(object *self); // accepts NULL
void objects_finish_all(shale_device *device);

// Puts the object's name before the message of a failure, unless that has a place of its own.
shale_status object_blame(const object *self, shale_status status, shale_error *error);

// For a call that creates an object and was given NULL: gives NULL in turn, if there is a place.
#define REFUSE_NULL(created, error) \
    ((created) ? *(created) = NULL : NULL, report_null(error, __func__))

shale_status device_start_debugging(shale_device *device, const shale_device_desc *desc,
                                    shale_error *error);

// These check a part of a resource, and fill in its defaults. Messages name the resource.
shale_status range_complete(shale_buffer_range *range, shale_error *error);
shale_status region_complete(shale_region *region, shale_error *error);
shale_status view_complete(shale_view *view, shale_error *error);

// An image, region or view in the terms of image/.
image_desc image_geometry(const shale_image_desc *desc);
image_region region_box(const shale_region *region);
image_view_desc view_description(const shale_view *view);

// The first level of a complete view.
shale_region view_region(const shale_view *view);

shale_status graphics_state_check(const shale_graphics_state *state, shale_error *error);

// heaps.c. The module's code, with the next binding given to each array that a heap has.
shale_module_desc heaps_separate(arena *memory, const shale_module *module, uint32_t *next_binding);

// What an image lacks to suit the declaration, or NULL.
const char *view_mismatch(const shale_resource *resource, const shale_view *view);

// The index of the slot, or -1.
ptrdiff_t pipeline_find_slot(const shale_pipeline *pipeline, uint32_t set, uint32_t binding);
