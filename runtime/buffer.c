// Buffers, and ranges of them.
#include "runtime/backend.h"

#include <inttypes.h>
#include <stdlib.h>

static shale_status build(shale_buffer *buffer, const shale_buffer_desc *desc, shale_error *error) {
    const shale_device *device = buffer->base.device;
    if (desc->size > device->info.limits.buffer_bytes)
        return report(error, SHALE_INVALID, "%zu bytes are over the limit, %" PRIu64, desc->size,
                      device->info.limits.buffer_bytes);
    if (desc->memory && desc->data)
        return report(error, SHALE_INVALID, "give `data` to copy or `memory` to wrap, not both");
    if ((uintptr_t)desc->memory % sizeof(uint32_t))
        return report(error, SHALE_INVALID, "its memory must be aligned to 4 bytes");
    buffer->size = desc->size;
    buffer->wrapped = desc->memory;
    shale_status status = CHECK_RESERVED(desc, error);
    if (status == SHALE_OK)
        status = device->backend->create_buffer(buffer, error);
    if (status == SHALE_OK && desc->data)
        status = shale_buffer_write(buffer, 0, desc->data, desc->size, error);
    return status;
}

static void finish_buffer(object *self) {
    shale_device *device = self->device;
    uint32_t number = ((const shale_buffer *)self)->number;
    if (number) {
        pthread_mutex_lock(&device->work_lock);
        device->addressed[number] = NULL;
        device->lowest_unaddressed = MIN(device->lowest_unaddressed, number);
        pthread_mutex_unlock(&device->work_lock);
    }
    backend_destroy(self);
}

shale_status shale_buffer_create(shale_device *device, const shale_buffer_desc *desc,
                                 shale_buffer **buffer, shale_error *error) {
    if (!device || !desc || !buffer)
        return REFUSE_NULL(buffer, error);
    *buffer = object_create(device, OBJECT_BUFFER, sizeof **buffer, desc->label, finish_buffer);
    if (!*buffer)
        return report_no_memory(error);
    shale_status status = build(*buffer, desc, error);
    *buffer = object_created(&(*buffer)->base, status, error);
    return status;
}

void shale_buffer_destroy(shale_buffer *buffer) {
    object_release((object *)buffer);
}

size_t shale_buffer_size(const shale_buffer *buffer) {
    return buffer ? buffer->size : 0;
}

// The lowest that is free, so that the same calls give the same addresses. 0 is for null pointers.
static bool take_number(shale_device *device, shale_buffer *buffer) {
    uint32_t number = MAX(device->lowest_unaddressed, 1), count = device->addressed_count;
    while (number < count && device->addressed[number])
        number++;
    if (number >= count) {
        shale_buffer **grown = reallocarray(device->addressed, 2 * (size_t)number, sizeof *grown);
        if (!grown)
            return false;
        memset(grown + count, 0, (2 * (size_t)number - count) * sizeof *grown);
        device->addressed = grown;
        device->addressed_count = 2 * number;
    }
    device->addressed[number] = buffer;
    device->lowest_unaddressed = buffer->number = number;
    return true;
}

shale_status shale_buffer_address(shale_buffer *buffer, uint64_t *address, shale_error *error) {
    if (!buffer || !address)
        return report_null(error, __func__);
    shale_device *device = buffer->base.device;
    if (!shale_device_supports(device, "bufferDeviceAddress"))
        return report(error, SHALE_UNSUPPORTED, "%s lacks bufferDeviceAddress", device->info.name);
    pthread_mutex_lock(&device->work_lock);
    bool has_number = buffer->number || take_number(device, buffer);
    pthread_mutex_unlock(&device->work_lock);
    if (!has_number)
        return report_no_memory(error);
    *address = device->backend->address_of(buffer);
    return SHALE_OK;
}

shale_status range_complete(shale_buffer_range *range, shale_error *error) {
    const shale_buffer *buffer = range->buffer;
    if (range->offset > buffer->size)
        return report(error, SHALE_INVALID, "%s: offset %zu is past its end, at %zu",
                      buffer->base.name, range->offset, buffer->size);
    size_t rest = buffer->size - range->offset;
    if (range->size > rest)
        return report(error, SHALE_INVALID, "%s: %zu bytes at offset %zu go past its end, at %zu",
                      buffer->base.name, range->size, range->offset, buffer->size);
    range->size = range->size ? range->size : rest;
    return SHALE_OK;
}

// Exactly one of `from` and `to` is NULL.
static shale_status exchange(shale_buffer_range range, const void *from, void *to,
                             shale_error *error) {
    bool is_empty = range.size == 0;
    shale_status status = range_complete(&range, error);
    if (status != SHALE_OK || is_empty)
        return status;
    shale_device *device = range.buffer->base.device;
    pthread_mutex_lock(&device->work_lock);
    status = from ? device->backend->write_buffer(&range, from, error)
                  : device->backend->read_buffer(&range, to, error);
    pthread_mutex_unlock(&device->work_lock);
    return object_blame(&range.buffer->base, status, error);
}

shale_status shale_buffer_write(shale_buffer *buffer, size_t offset, const void *data, size_t size,
                                shale_error *error) {
    if (!buffer || (size && !data))
        return report_null(error, __func__);
    return exchange((shale_buffer_range){buffer, offset, size}, data, NULL, error);
}

shale_status shale_buffer_read(shale_buffer *buffer, size_t offset, void *data, size_t size,
                               shale_error *error) {
    if (!buffer || (size && !data))
        return report_null(error, __func__);
    return exchange((shale_buffer_range){buffer, offset, size}, NULL, data, error);
}
