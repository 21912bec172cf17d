// Amber's buffers are bytes that may be bound in any role. The device's buffer wraps those bytes,
// while its image is a copy, so each is brought up to date from the other when it is next used.
#include "harness/amber/script.h"

void amber_resize(amber_script *script, amber_buffer *buffer, uint64_t size) {
    if (size > BUFFER_SIZE_LIMIT)
        fail_at(script->memory, buffer->name.where, "'%s' is over the limit for a buffer, %d MiB",
                buffer->name.text, BUFFER_SIZE_LIMIT >> 20);
    if (buffer->bytes && size == buffer->size)
        return;
    uint8_t *bytes = NEW_ARRAY(script->memory, uint8_t, size);
    if (buffer->bytes)
        memcpy(bytes, buffer->bytes, MIN(size, buffer->size));
    buffer->bytes = bytes;
    buffer->size = size;
}

size_t amber_texel_count(const amber_buffer *buffer) {
    const uint32_t *size = buffer->shape.size;
    return (size_t)size[0] * MAX(size[1], 1) * MAX(size[2], 1);
}

static bool has_both_aspects(const amber_buffer *buffer) {
    const shale_format_info *format = shale_format_describe(buffer->layout.format);
    return format && format->has_depth && format->has_stencil;
}

void amber_fit_shape(amber_script *script, amber_buffer *buffer) {
    size_t texel_size = MIN(buffer->layout.stride, BUFFER_SIZE_LIMIT) + has_both_aspects(buffer);
    amber_resize(script, buffer,
                 MIN(amber_texel_count(buffer), BUFFER_SIZE_LIMIT + 1u) * texel_size);
}

amber_buffer *amber_default_framebuffer(amber_script *script) {
    static const char name[] = "framebuffer";
    map_entry *entry = map_insert(script->memory, &script->buffers, name, strlen(name));
    if (entry->pointer)
        return entry->pointer;
    amber_buffer *buffer = entry->pointer = NEW(script->memory, amber_buffer);
    buffer->name = (amber_name){name, script->lexer.where};
    buffer->layout = layout_of_format(script->memory, SHALE_FORMAT_BGRA8);
    buffer->shape = (shale_image_desc){name, .format = SHALE_FORMAT_BGRA8};
    PUSH(script->memory, script->buffer_list, buffer);
    return buffer;
}

// Moves the first level between the image and the bytes.
static void exchange(amber_script *script, place where, amber_buffer *buffer, bool is_reading) {
    static const shale_aspect both[] = {SHALE_ASPECT_DEPTH, SHALE_ASPECT_STENCIL};
    uint8_t *bytes = buffer->bytes;
    bool is_split = has_both_aspects(buffer);
    for (int part = 0; part <= is_split; part++) {
        shale_region region = {buffer->image, is_split ? both[part] : SHALE_ASPECT_DEFAULT};
        size_t size = shale_region_bytes(&region), samples = MAX(buffer->shape.samples, 1);
        uint8_t *texels = samples > 1 ? NEW_ARRAY(script->memory, uint8_t, size) : bytes;
        for (size_t i = 0; samples > 1 && i < samples; i++)
            memcpy(texels + i * (size / samples), bytes, size / samples);
        amber_require(script, where,
                      is_reading ? shale_image_read(&region, texels, size, &script->error)
                                 : shale_image_write(&region, texels, size, &script->error));
        bytes += size / samples;
    }
}

const uint8_t *amber_use_bytes(amber_script *script, place where, amber_buffer *buffer) {
    if (!buffer->bytes_are_stale)
        return buffer->bytes;
    if (buffer->shape.samples > 1)
        fail_at(script->memory, where, "'%s' is multisampled, so it cannot be read; resolve it",
                buffer->name.text);
    exchange(script, where, buffer, true);
    buffer->bytes_are_stale = false;
    return buffer->bytes;
}

shale_buffer *amber_use_buffer(amber_script *script, place where, amber_buffer *buffer) {
    amber_use_bytes(script, where, buffer);
    shale_buffer_desc desc = {buffer->name.text, buffer->size, .memory = buffer->bytes};
    if (!buffer->buffer)
        amber_require(script, where,
                      shale_buffer_create(script->device, &desc, &buffer->buffer, &script->error));
    return buffer->buffer;
}

static bool is_all_zero(const amber_buffer *buffer) {
    return !buffer->bytes[0] && memcmp(buffer->bytes, buffer->bytes + 1, buffer->size - 1) == 0;
}

shale_image *amber_use_image(amber_script *script, place where, amber_buffer *buffer) {
    if (!buffer->image) {
        if (!buffer->shape.size[0] || !buffer->shape.format)
            fail_at(script->memory, where, "to be an image, '%s' needs a %s", buffer->name.text,
                    buffer->shape.format ? "width and height" : "type that suits a texel");
        amber_require(
            script, buffer->name.where,
            shale_image_create(script->device, &buffer->shape, &buffer->image, &script->error));
        buffer->image_is_stale = !is_all_zero(buffer);
    }
    if (buffer->image_is_stale)
        exchange(script, where, buffer, false);
    buffer->image_is_stale = false;
    return buffer->image;
}

void amber_copy(amber_script *script, const amber_command *command) {
    amber_buffer *from = command->buffer, *to = command->other;
    amber_use_bytes(script, command->where, from);
    if (from->size != to->size) {
        if (to->shape.size[0])
            fail_at(script->memory, command->where, "'%s' has %zu bytes, but '%s' has %zu",
                    from->name.text, from->size, to->name.text, to->size);
        shale_buffer_destroy(to->buffer);
        to->buffer = NULL;
        amber_resize(script, to, from->size);
    }
    if (!to->shape.size[0] && to->layout.format == from->layout.format) {
        to->shape.type = from->shape.type;
        memcpy(to->shape.size, from->shape.size, sizeof to->shape.size);
    }
    memmove(to->bytes, from->bytes, from->size);
    to->bytes_are_stale = false;
    to->image_is_stale = true;
}
