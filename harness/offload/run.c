// Runs a test's one dispatch or draw. Each descriptor gets a resource of its own, even where two
// name one buffer, and those that shaders can write are copied back afterwards.
#include "diagnostics/stage.h"
#include "harness/offload/structures.h"

typedef struct copy_back {
    shale_buffer *buffer; // or else:
    shale_image *image;
    void *to;
} copy_back;

typedef struct runner {
    arena *memory;
    offload_test *test;
    shale_device *device;
    shale_commands *commands;
    ARRAY(shale_binding) bindings;
    ARRAY(copy_back) copies;
    shale_error error;
} runner;

static void require(runner *run, place where, shale_status status) {
    require_ok(run->memory, where, status, &run->error);
}

static shale_format texel_format(runner *run, place where, const value_format *format,
                                 uint32_t channels) {
    static const shale_channel_type types[] = {
        [VALUE_HEX] = SHALE_CHANNEL_UINT,
        [VALUE_UNSIGNED] = SHALE_CHANNEL_UINT,
        [VALUE_SIGNED] = SHALE_CHANNEL_SINT,
        [VALUE_FLOAT] = SHALE_CHANNEL_FLOAT,
    };
    if (format->is_depth && channels == 1)
        return SHALE_FORMAT_D32F;
    shale_format found =
        shale_format_from_channels(types[format->kind], 8 * format->size, channels);
    if (!found)
        unsupported_at(run->memory, where, "texels or attributes of %u x %s are not supported",
                       channels, format->name);
    return found;
}

static shale_buffer *make_buffer(runner *run, const offload_buffer *source, const void *data,
                                 size_t size) {
    shale_buffer *buffer;
    shale_buffer_desc desc = {source->name, size, data};
    require(run, source->where, shale_buffer_create(run->device, &desc, &buffer, &run->error));
    return buffer;
}

static shale_image *make_image(runner *run, const offload_buffer *source, shale_format format) {
    if (!source->width || !source->height || source->depth != 1)
        fail_at(run->memory, source->where, "as an image, '%s' needs OutputProps with a Depth of 1",
                source->name);
    shale_image *image;
    shale_image_desc desc = {source->name, .format = format,
                             .size = {source->width, source->height}, .levels = source->levels};
    require(run, source->where, shale_image_create(run->device, &desc, &image, &run->error));
    return image;
}

static shale_image *make_color_image(runner *run, const offload_buffer *source) {
    if (offload_element_size(source) != (size_t)source->channels * source->format->size)
        fail_at(run->memory, source->where, "as an image, '%s' needs Channels, not Stride",
                source->name);
    return make_image(run, source,
                      texel_format(run, source->where, source->format, source->channels));
}

// The levels lie end to end at `texels`.
static void exchange_levels(runner *run, shale_image *image, uint8_t *texels, bool is_reading) {
    for (shale_region level = {image}; level.level < shale_image_query(image)->levels;
         level.level++) {
        size_t size = shale_region_bytes(&level);
        require(run, run->test->where,
                is_reading ? shale_image_read(&level, texels, size, &run->error)
                           : shale_image_write(&level, texels, size, &run->error));
        texels += size;
    }
}

static void bind_element(runner *run, const offload_resource *resource, uint32_t element) {
    const offload_buffer *source = resource->buffer;
    offload_storage storage = resource->kind->storage;
    uint8_t *contents = source ? offload_contents(source, element) : NULL;
    shale_binding binding = {resource->set, resource->binding, resource->heap_index + element};
    if (resource->sampler)
        binding.sampler = resource->sampler->desc;
    if (storage == STORAGE_IMAGE) {
        binding.view.image = make_color_image(run, source);
        exchange_levels(run, binding.view.image, contents, false);
    } else if (source) {
        binding.buffer.buffer = make_buffer(run, source, contents, source->size);
        if (storage == STORAGE_TEXEL_BUFFER)
            binding.texel_format =
                texel_format(run, source->where, source->format, source->channels);
    }
    PUSH(run->memory, run->bindings, binding);
    if (resource->kind->writable)
        PUSH(run->memory, run->copies, {binding.buffer.buffer, binding.view.image, contents});

    if (resource->has_counter) {
        shale_buffer *counter = make_buffer(run, source, NULL, sizeof(uint32_t));
        PUSH(run->memory, run->bindings,
             {resource->set == SHALE_RESOURCE_HEAP ? SHALE_COUNTER_HEAP : resource->set,
              resource->counter_binding,
              binding.element,
              {counter}});
        PUSH(run->memory, run->copies, {counter, .to = &source->counters[element]});
    }
}

static void bind_structure(runner *run, offload_structures all, const offload_resource *resource) {
    const offload_structure *found = offload_find_structure(run->memory, all, resource->structure);
    for (uint32_t i = 0; i < found->elements.count; i++)
        PUSH(run->memory, run->bindings,
             {resource->set, resource->binding, resource->heap_index + i,
              .structure = found->elements.items[i]});
}

static shale_arguments bind_resources(runner *run) {
    offload_structures structures = offload_build_structures(run->memory, run->test, run->device);
    FOR_EACH (resource, run->test->resources) {
        if (resource->structure) {
            bind_structure(run, structures, resource);
            continue;
        }
        for (uint32_t i = 0; i < (resource->buffer ? resource->buffer->array_size : 1); i++)
            bind_element(run, resource, i);
    }
    return (shale_arguments){run->bindings.items, (uint32_t)run->bindings.count,
                             run->test->push_constants.items,
                             (uint32_t)run->test->push_constants.count};
}

static shale_graphics_state graphics_state(runner *run) {
    const offload_draw *draw = &run->test->draw;
    shale_graphics_state state = {
        .input = {.topology = draw->topology, .patch_points = draw->patch_points},
        .depth = {.test = true, .write = true, .compare = SHALE_COMPARE_LESS_EQUAL},
    };
    FOR_EACH (attribute, draw->attributes) {
        uint32_t location = state.input.attribute_count++;
        state.input.attributes[location] = (shale_vertex_attribute){
            .location = location,
            .format = texel_format(run, attribute->where, attribute->format, attribute->channels),
            .offset = attribute->offset,
            .stride = draw->vertex_stride,
        };
    }
    return state;
}

static shale_pipeline *make_pipeline(runner *run, const char *const *module_paths) {
    shale_pipeline_desc desc = {.state = graphics_state(run)};
    FOR_EACH (source, run->test->shaders) {
        const char *path = *module_paths++;
        file_contents code = input_read(run->memory, (place){0}, path);
        shale_shader *shader = stage_in_pipeline(&desc, source->stage);
        *shader = (shale_shader){NULL, source->entry, source->constants.items,
                                 (uint32_t)source->constants.count};
        shale_module_desc module = {path, code.bytes, code.size};
        require(run, source->where,
                shale_module_create(run->device, &module, &shader->module, &run->error));
    }
    shale_pipeline *pipeline;
    require(run, run->test->where,
            shale_pipeline_create(run->device, &desc, &pipeline, &run->error));
    return pipeline;
}

static void record_draw(runner *run, shale_pipeline *pipeline, shale_arguments arguments) {
    const offload_draw *draw = &run->test->draw;
    shale_image *target = make_color_image(run, draw->target);
    PUSH(run->memory, run->copies, {.image = target, .to = draw->target->bytes});
    shale_pass_desc pass = {
        .colors[0] = {{target}, .clear = true},
        .depth = {{make_image(run, draw->target, SHALE_FORMAT_D32F)}, true, .depth = 1},
    };
    float width = (float)draw->target->width, height = (float)draw->target->height;
    shale_draw_desc desc = {pipeline, arguments, .count = draw->vertex_count,
                            .viewports[0] = {0, height, width, -height, 0, 1}};
    memcpy(desc.groups, run->test->groups, sizeof desc.groups);
    if (draw->vertices)
        desc.vertex_buffers[0].buffer =
            make_buffer(run, draw->vertices, draw->vertices->bytes, draw->vertices->size);
    shale_begin_pass(run->commands, &pass);
    shale_draw(run->commands, &desc);
    shale_end_pass(run->commands);
}

void offload_run(arena *memory, offload_test *test, shale_device *device,
                 const char *const *module_paths, size_t module_count) {
    if (module_count != test->shaders.count)
        fail_at(memory, test->where, "Shaders has %zu entries, but %zu modules were given",
                test->shaders.count, module_count);
    runner run = {memory, test, device};
    shale_pipeline *pipeline = make_pipeline(&run, module_paths);
    shale_arguments arguments = bind_resources(&run);
    require(&run, test->where, shale_commands_create(device, &run.commands, &run.error));
    const uint32_t *groups = test->groups;
    if (test->draw.target)
        record_draw(&run, pipeline, arguments);
    else
        shale_dispatch(run.commands, &(shale_dispatch_desc){
                                         pipeline, arguments, {groups[0], groups[1], groups[2]}});
    require(&run, test->where, shale_commands_submit(run.commands, &run.error));

    FOR_EACH (copy, run.copies) {
        if (copy->image)
            exchange_levels(&run, copy->image, copy->to, true);
        else
            require(&run, test->where,
                    shale_buffer_read(copy->buffer, 0, copy->to, shale_buffer_size(copy->buffer),
                                      &run.error));
    }
}
