// Creates a scene's buffers and images on the device, and reads them back.
#include "harness/picture/texture.h"
#include "harness/scene/shadertoy.h"

#include <stdlib.h>

// Buffers

static shale_buffer *create_buffer(scene *self, place where, const shale_buffer_desc *desc) {
    shale_error error;
    PUSH(self->memory, self->all_buffers, NULL);
    require_ok(self->memory, where,
               shale_buffer_create(self->device, desc, &LAST(self->all_buffers), &error), &error);
    return LAST(self->all_buffers);
}

shale_buffer *buffer_wrap(scene *self, const char *label, void *bytes, size_t size) {
    map_entry *entry = map_insert(self->memory, &self->wrapped, &bytes, sizeof bytes);
    if (!entry->pointer)
        entry->pointer = create_buffer(self, (place){self->base},
                                       &(shale_buffer_desc){label, size, .memory = bytes});
    return entry->pointer;
}

void buffers_create(scene *self) {
    FOR_EACH (item, self->buffers.items) {
        scene_buffer *buffer = (scene_buffer *)*item;
        if (buffer->file) {
            file_contents file = input_read(self->memory, buffer->head.where, buffer->file);
            buffer->contents = file.bytes;
            buffer->size = file.size;
        }
        shale_buffer_desc desc = {buffer->head.name, buffer->size, .memory = buffer->contents};
        buffer->live = create_buffer(self, buffer->head.where, &desc);
    }
    FOR_EACH (item, self->buffers.items) {
        const scene_buffer *buffer = (const scene_buffer *)*item;
        FOR_EACH (reference, buffer->references)
            reference_write(self, reference->value, (char *)buffer->contents + reference->offset);
    }
}

bool scene_has_buffer(const scene *self, const char *name) {
    return resource_find(&self->buffers, name);
}

file_contents scene_read_buffer(scene *self, arena *memory, place named_at, const char *name) {
    const scene_buffer *buffer =
        resource_require(self, &self->buffers, &(tree){named_at, .text = name});
    file_contents contents = {NEW_ARRAY(memory, char, buffer->size + 1), buffer->size};
    shale_error error;
    require_ok(memory, named_at,
               shale_buffer_read(buffer->live, 0, contents.bytes, contents.size, &error), &error);
    return contents;
}

shale_format format_of_type(shale_numeric_type type) {
    shale_channel_type channels = type.kind == SHALE_SCALAR_FLOAT ? SHALE_CHANNEL_FLOAT
                                  : type.kind == SHALE_SCALAR_INT ? SHALE_CHANNEL_SINT
                                                                  : SHALE_CHANNEL_UINT;
    return shale_format_from_channels(channels, type.bits, type.components);
}

// Images

static void create_image(arena *memory, shale_device *device, scene_image *image) {
    shale_error error;
    require_ok(memory, image->head.where,
               shale_image_create(device, &image->desc, &image->live, &error), &error);
}

static void write_region(arena *memory, place where, shale_region region, const void *texels) {
    shale_error error;
    require_ok(memory, where,
               shale_image_write(&region, texels, shale_region_bytes(&region), &error), &error);
}

static texture read_texture(arena *scratch, const scene_image *image, const model_texture *source) {
    place where = source->path ? (place){source->path} : source->where;
    file_contents file =
        source->path ? input_read(scratch, source->where, source->path) : source->embedded;
    texture read;
    if (!export_decode_volume(scratch, where, file, &read))
        read = texture_decode(scratch, where, file, image->part);
    // A material asks for sRGB whatever its picture is, and floats are linear already.
    if (image->srgb && !texture_use_srgb(scratch, where, &read) && image->head.used)
        fail_at(scratch, image->head.where, "the file holds %s, which has no sRGB form",
                shale_format_describe(read.desc.format)->name);
    if (image->flip != read.is_bottom_up)
        texture_flip(scratch, where, &read);
    if (source->is_bump)
        texture_bump_to_normals(scratch, where, &read);
    return read;
}

// Takes its shape from the first file. Returns the number of levels that the files fill.
static uint32_t shape_image(scene_image *image, const shale_image_desc *first) {
    shale_image_desc *desc = &image->desc;
    uint32_t files = (uint32_t)image->files.count;
    desc->type = first->type == SHALE_IMAGE_2D ? desc->type : first->type;
    desc->format = first->format;
    memcpy(desc->size, first->size, sizeof desc->size);
    desc->layers = first->layers;
    bool stacks_slices = desc->type == SHALE_IMAGE_3D && files > 1;
    *(stacks_slices ? &desc->size[2] : &desc->layers) *= files;
    uint32_t stored = stacks_slices ? 1 : first->levels;
    if (stored > 1 || shale_format_describe(desc->format)->compressed)
        desc->levels = MIN(desc->levels, stored);
    return MIN(desc->levels, stored);
}

static bool is_alike(const shale_image_desc *a, const shale_image_desc *b) {
    return a->format == b->format && memcmp(a->size, b->size, sizeof a->size) == 0 &&
           a->layers == b->layers && a->levels == b->levels;
}

static void upload(arena *scratch, const scene_image *image, uint32_t index, const texture *read,
                   uint32_t levels) {
    bool is_3d = image->desc.type == SHALE_IMAGE_3D;
    for (uint32_t level = 0; level < levels; level++) {
        for (uint32_t layer = 0; layer < read->desc.layers; layer++) {
            uint32_t depth = MAX(read->desc.size[2] >> level, 1);
            shale_region region = {image->live,
                                   .level = level,
                                   .layer = is_3d ? 0 : index * read->desc.layers + layer,
                                   .layer_count = 1,
                                   .offset[2] = is_3d ? index * depth : 0,
                                   .size[2] = depth};
            write_region(scratch, image->files.items[index].where, region,
                         *texture_texels(read, layer, level));
        }
    }
}

shale_resource_shape image_find_shape(scene *self, scene_image *image) {
    const model_texture *source = image->files.count == 1 ? image->files.items : NULL;
    if (!image->shape && source &&
        (path_is_container(source->path) || path_has_extension(source->path, ".bin"))) {
        shale_image_desc desc = read_texture(self->memory, image, source).desc;
        bool is_cube = desc.layers == CUBE_FACES && desc.size[0] == desc.size[1];
        image->shape = desc.type == SHALE_IMAGE_3D ? SHALE_SHAPE_3D
                       : is_cube                   ? SHALE_SHAPE_CUBE
                                                   : SHALE_SHAPE_2D;
    }
    return image->shape ? image->shape : SHALE_SHAPE_2D;
}

static void load_image(arena *memory, arena *scratch, void *shared, void *subject) {
    shale_device *device = ((const scene *)shared)->device;
    scene_image *image = subject;
    shale_image_desc first = {0};
    uint32_t filled = 0;
    for (uint32_t i = 0; i < image->files.count; i++) {
        const model_texture *source = &image->files.items[i];
        texture read = read_texture(scratch, image, source);
        if (i == 0) {
            first = read.desc;
            filled = shape_image(image, &first);
            create_image(scratch, device, image);
        }
        if (!is_alike(&first, &read.desc))
            fail_at(scratch, source->where,
                    "%s differs from the first file of '%s' in size or format", source->path,
                    image->head.name);
        upload(scratch, image, i, &read, filled);
        arena_free(scratch);
    }
    shale_error error;
    if (shale_image_query(image->live)->levels > filled)
        require_ok(memory, image->head.where, run_transfer(device, NULL, image->live, &error),
                   &error);
}

void images_request_files(scene *self) {
    FOR_EACH (image, self->all_images)
        if ((*image)->files.count)
            PUSH(self->memory, self->building, {load_image, *image});
}

static void clear_to_far(scene *self, const scene_image *image) {
    for (uint32_t level = 0; level < shale_image_query(image->live)->levels; level++)
        shale_clear_image(self->commands, &(shale_region){image->live, .level = level},
                          &(shale_color){.f32 = {1}});
    shale_error error;
    shale_status status = shale_commands_submit(self->commands, &error);
    shale_commands_reset(self->commands);
    require_ok(self->memory, image->head.where, status, &error);
}

static void create_blank(scene *self, scene_image *image) {
    shale_image_desc *desc = &image->desc;
    shale_image_destroy(image->live);
    image->live = NULL;
    if (image->copy_of) {
        *desc = image->copy_of->desc;
        desc->memory = NULL;
        image->scale = image->copy_of->scale;
    }
    for (int axis = 0; image->scale && axis < 2; axis++)
        desc->size[axis] = (uint32_t)MAX(floor(self->facts.size[axis] * image->scale), 1);
    // The frame is drawn straight into the memory that is saved or shown. Another device would have
    // to copy that in and out for each submission.
    bool is_wrapped =
        image == self->output && strcmp(shale_device_query(self->device)->backend, "cpu") == 0;
    if (is_wrapped) {
        free(self->output_texels);
        desc->memory = self->output_texels = calloc((size_t)desc->size[0] * desc->size[1],
                                                    shale_format_describe(desc->format)->bytes);
    }
    create_image(self->memory, self->device, image);
    // Only now, so that a size past the limit is refused as that.
    if (is_wrapped && !desc->memory)
        fail_no_memory(self->memory->on_failure);
    if (image->starts_far)
        clear_to_far(self, image);
    if (image->fill)
        write_region(self->memory, image->head.where, (shale_region){image->live}, image->fill);
}

void images_create_blank(scene *self, bool only_scaled) {
    FOR_EACH (image, self->all_images)
        if ((*image)->files.count == 0 && (!only_scaled || (*image)->scale))
            create_blank(self, *image);
}

void image_use_size(const image_use *use, uint32_t size[3]) {
    const shale_image_desc *desc = shale_image_query(use->image->live);
    for (int axis = 0; axis < 3; axis++)
        size[axis] = MAX(desc->size[axis] >> use->view.level, 1);
}

static sample_type sample_type_for(shale_format format, const char *file) {
    sample_type type = sample_type_of(format);
    bool is_exr = file && path_has_extension(file, ".exr");
    if (type == SAMPLE_U16)
        return file && !is_exr ? type : SAMPLE_F32;
    // Goldens from version 1.0 hold these decoded.
    bool is_decoded = is_exr && format != SHALE_FORMAT_RGBA8_SRGB &&
                      sample_format(type, format) == SHALE_FORMAT_RGBA8_SRGB;
    return is_decoded ? SAMPLE_F32 : type;
}

picture scene_read_image(scene *self, arena *memory, scene_image_part part) {
    scene_image *image =
        resource_require(self, &self->images, &(tree){part.named_at, .text = part.name});
    const shale_image_desc *desc = shale_image_query(image->live);
    uint32_t size[3];
    image_use_size(&(image_use){image, {.level = MIN(part.level, desc->levels)}}, size);
    bool is_3d = desc->type == SHALE_IMAGE_3D;
    if (part.level >= desc->levels || part.layer >= (is_3d ? size[2] : desc->layers))
        fail_at(memory, part.named_at, "'%s' has no layer %u in mip %u", part.name, part.layer,
                part.level);
    if (desc->samples > 1)
        fail_at(memory, part.named_at, "'%s' has several samples: resolve it first", part.name);

    picture result = {size[0], size[1], sample_type_for(desc->format, part.file),
                      self->output_texels};
    if (desc->memory && image == self->output &&
        desc->format == sample_format(result.type, desc->format))
        return result;
    result.samples = NEW_ARRAY(memory, char, picture_size(&result));
    shale_region region = {image->live,
                           .level = part.level,
                           .layer = is_3d ? 0 : part.layer,
                           .layer_count = 1,
                           .offset[2] = is_3d ? part.layer : 0,
                           .size[2] = 1};
    shale_error error;
    require_ok(memory, part.named_at, picture_read(self->device, region, &result, &error), &error);
    return result;
}
