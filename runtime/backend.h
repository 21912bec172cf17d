// What a back end provides. The API calls it only with objects and commands that it has checked.
//
// Calls that create and destroy may come from several threads at once. Reads, writes and
// submissions hold the device's work_lock. Pipelines are created, and lists submitted, in
// FLOAT_MODE_FLUSH. Except for `open` and `submit`, the API puts the object's name before the
// message.
#pragma once

#include "runtime/commands.h"

typedef struct backend {
    const char *name;

    // Fills in the device's `state`, and the rest of its `info`, whose `backend`, `wave_size` and
    // `max_loops` are set. `adapter` is what follows the colon in desc->backend, or "". `close` is
    // called if `state` is set, even after a failure.
    shale_status (*open)(shale_device *device, const shale_device_desc *desc, const char *adapter,
                         shale_error *error);
    void (*close)(shale_device *device);

    // Each sets the object's `state`. A resource starts as zeros, unless it wraps memory.
    shale_status (*create_buffer)(shale_buffer *buffer, shale_error *error);
    shale_status (*create_image)(shale_image *picture, shale_error *error);
    shale_status (*create_pipeline)(shale_pipeline *pipeline, shale_error *error);
    shale_status (*create_structure)(shale_structure *structure, shale_error *error);  // unbuilt
    shale_status (*compact_structure)(shale_structure *structure, shale_error *error); // moves it

    // Frees the `state` of any object that has one, even if creating it failed. A command list's
    // is also freed whenever the list changes.
    void (*destroy)(object *self);

    uint64_t (*address_of)(const shale_buffer *buffer); // which has its `number`

    shale_status (*write_buffer)(const shale_buffer_range *to, const void *data,
                                 shale_error *error);
    shale_status (*read_buffer)(const shale_buffer_range *from, void *data, shale_error *error);
    shale_status (*write_image)(const shale_region *to, const void *data, shale_error *error);
    shale_status (*read_image)(const shale_region *from, void *data, shale_error *error);

    // May be NULL. Builds the descriptor of a checked binding that is being recorded, for a slot of
    // these kinds, in the list's memory.
    descriptor (*write_descriptor)(shale_commands *commands, const shale_binding *binding,
                                   uint32_t kinds);

    // It may keep what it prepares in the list's `state`, for the next submission. It may
    // return early, with any status, once the device's `is_stopping` is set.
    shale_status (*submit)(shale_commands *commands, shale_error *error);
} backend;

extern const backend cpu_backend, vulkan_backend;

static inline void backend_destroy(object *self) {
    if (self->state)
        self->device->backend->destroy(self);
    self->state = NULL;
}
