// The life of an object. Each counts its references, and its device lists it, so that a device's
// objects may be destroyed in any order, or left to go with it.
#include "runtime/objects.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const kind_names[OBJECT_KIND_COUNT] = {"command list", "pipeline", "module",
                                                          "structure",    "image",    "buffer"};

void *object_create(shale_device *device, object_kind kind, size_t size, const char *label,
                    void (*finish)(object *self)) {
    // The label and the name follow the object.
    size_t label_size = label ? strlen(label) + 1 : 0;
    size_t name_size = strlen(kind_names[kind]) + label_size + sizeof " \"\"";
    object *self = calloc(1, size + label_size + name_size);
    if (!self)
        return NULL;
    char *label_copy = (char *)self + size, *name = label_copy + label_size;
    snprintf(name, name_size, label ? "%s \"%s\"" : "%s", kind_names[kind], label);
    *self = (object){device,
                     kind,
                     label ? memcpy(label_copy, label, label_size) : NULL,
                     name,
                     .finish = finish,
                     .references = 1,
                     .link = &device->objects[kind]};

    pthread_mutex_lock(&device->objects_lock);
    self->next = *self->link;
    if (self->next)
        self->next->link = &self->next;
    *self->link = self;
    pthread_mutex_unlock(&device->objects_lock);
    return self;
}

void *object_created(object *self, shale_status status, shale_error *error) {
    if (status == SHALE_OK)
        return self;
    object_blame(self, status, error);
    object_release(self);
    return NULL;
}

void object_retain(object *self) {
    pthread_mutex_lock(&self->device->objects_lock);
    self->references++;
    pthread_mutex_unlock(&self->device->objects_lock);
}

void object_release(object *self) {
    if (!self)
        return;
    pthread_mutex_lock(&self->device->objects_lock);
    bool was_last = --self->references == 0;
    if (was_last) {
        *self->link = self->next;
        if (self->next)
            self->next->link = self->link;
    }
    pthread_mutex_unlock(&self->device->objects_lock);
    if (was_last) {
        self->finish(self);
        free(self);
    }
}

void objects_finish_all(shale_device *device) {
    for (object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        while (device->objects[kind])
            object_release(device->objects[kind]);
}

shale_status object_blame(const object *self, shale_status status, shale_error *error) {
    if (status != SHALE_OK)
        report_prefix(error, SHALE_PLACE_NONE, "%s: ", self->name);
    return status;
}
