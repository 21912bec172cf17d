// Turns a pass into draws or a dispatch, now that its shaders can say what they need. It also notes
// what each pass does to each resource, which tells whether a frame depends on the ones before it.
#include "harness/scene/model.h"

#include <strings.h>

enum { COVER_VERTICES = 3 };

void note_read(scene_resource *resource) {
    resource->inherited |= !resource->replaced;
}

void note_write(const scene_pass *pass, scene_resource *resource, bool whole) {
    if (pass->once)
        return;
    if (!whole)
        note_read(resource);
    resource->replaced |= whole;
    resource->changed = true;
}

static void note_image_write(const scene_pass *pass, scene_image *image, bool whole) {
    if (image)
        note_write(pass, &image->head, whole && image->desc.levels <= 1 && image->desc.layers <= 1);
}

static bool writes_location(const scene_shader *shader, uint32_t location) {
    const shale_entry_point *entry = shader->reflection;
    bool writes = false;
    for (uint32_t i = 0; i < entry->output_count; i++) {
        const shale_stage_variable *output = &entry->outputs[i];
        // A built-in output could be a sample mask, which leaves pixels out.
        if (output->is_built_in)
            return false;
        writes |= location - output->location < output->location_count;
    }
    return writes;
}

static bool covers_target(const scene_pass *pass, uint32_t target) {
    const scene_shader *pixel = pass->shaders[SHALE_STAGE_FRAGMENT];
    const shale_target_blend *blend = &pass->state.blend.targets[target];
    name_list harmless = NAMES("pixel", "color", "name", "repeat", "uniforms", "constants", "bind",
                               "defines", "include", "flags", "blend");
    for (uint32_t i = 0; i < pass->node->count; i++)
        if (names_find(harmless, pass->node->pairs[i].key.text) < 0)
            return false;
    return pixel && !pixel->discards && !blend->enable && writes_location(pixel, target);
}

static void note_targets(const scene_pass *pass) {
    for (uint32_t i = 0; i < pass->color_count; i++) {
        note_image_write(pass, pass->colors[i].image,
                         pass->clears.colors[i].clear || covers_target(pass, i));
        note_image_write(pass, pass->resolves[i].image, true);
    }
    if (!pass->depth.image)
        return;
    bool has_stencil = shale_format_describe(pass->depth.image->desc.format)->has_stencil;
    const shale_depth_target *clears = &pass->clears.depth;
    note_image_write(pass, pass->depth.image,
                     clears->clear_depth && (clears->clear_stencil || !has_stencil));
}

// Vertex input

static void add_attribute(scene *self, const scene_pass *pass, scene_call *call,
                          shale_input_state *input, shale_vertex_attribute attribute,
                          shale_buffer *buffer) {
    if (input->attribute_count == SHALE_MAX_VERTEX_ATTRIBUTES)
        fail_at(self->memory, pass->node->where, "a pass may have %d vertex attributes at most",
                SHALE_MAX_VERTEX_ATTRIBUTES);
    attribute.buffer = (uint32_t)call->vertex_buffers.count;
    input->attributes[input->attribute_count++] = attribute;
    PUSH(self->memory, call->vertex_buffers, {buffer});
}

static const char *semantic_of(const shale_stage_variable *input) {
    return strcasecmp(input->semantic, "SV_Position") == 0 ? "POSITION" : input->semantic;
}

static bool feed_from_mesh(scene *self, const scene_pass *pass, scene_call *call, mesh_part *part,
                           shale_input_state *state, const shale_stage_variable *input) {
    for (mesh_stream stream = 0; stream < STREAM_COUNT; stream++) {
        uint32_t offset, components = mesh_streams[stream].components;
        bool matches =
            input->semantic[0]
                ? semantic_offset(semantic_of(input), mesh_streams[stream].semantic, &offset) &&
                      offset == 0
                : input->location == stream;
        if (!matches)
            continue;
        if (input->type.kind != SHALE_SCALAR_FLOAT)
            fail_at(self->memory, pass->node->where, "a mesh gives %s as floats",
                    mesh_streams[stream].semantic);
        float *values = mesh_require_stream(self->memory, part, stream);
        size_t size = (size_t)part->vertex_count * components * sizeof(float);
        shale_vertex_attribute attribute = {
            .location = input->location,
            .format = shale_format_from_channels(SHALE_CHANNEL_FLOAT, 32, components)};
        add_attribute(self, pass, call, state, attribute,
                      buffer_wrap(self, pass->mesh->path, values, size));
        return true;
    }
    return false;
}

// `attributes` is keyed by semantic, name or location.
static const tree *find_attribute(scene *self, const tree *attributes,
                                  const shale_stage_variable *input) {
    const char *location = arena_format(self->memory, "%u", input->location);
    for (uint32_t i = 0; i < attributes->count; i++) {
        const char *key = attributes->pairs[i].key.text;
        uint32_t offset;
        if (strcmp(key, location) == 0 || strcmp(key, input->name) == 0 ||
            (input->semantic[0] && semantic_offset(semantic_of(input), key, &offset) && !offset))
            return scene_take(self, attributes, key);
    }
    return NULL;
}

static scene_buffer *read_vertex_buffer(scene *self, const tree *node, name_list keys) {
    if (node->kind == TREE_MAP) {
        tree_check_keys(self->memory, node, keys);
        node = tree_require(self->memory, node, "buffer");
    }
    scene_buffer *buffer = resource_require(self, &self->buffers, node);
    note_read(&buffer->head);
    return buffer;
}

static bool feed_from_buffer(scene *self, const scene_pass *pass, scene_call *call,
                             shale_input_state *state, const shale_stage_variable *input) {
    arena *memory = self->memory;
    const tree *attributes = tree_map(memory, tree_find(pass->node, "attributes"));
    const tree *node = find_attribute(self, attributes, input);
    if (!node)
        return false;
    scene_buffer *buffer = read_vertex_buffer(
        self, node, NAMES("buffer", "format", "offset", "stride", "per_instance"));
    shale_format format = buffer->format ? buffer->format : format_of_type(input->type);
    if (tree_find(node, "format"))
        format = read_format(self, tree_find(node, "format"));
    if (!format)
        tree_require(memory, node, "format");

    // A matrix or an array takes one location after another.
    uint32_t bytes = shale_format_describe(format)->bytes, whole = bytes * input->location_count;
    shale_vertex_attribute attribute = {
        .location = input->location,
        .format = format,
        .offset = tree_count_or(memory, node, "offset", 0, INT32_MAX, 0),
        .stride = tree_count_or(memory, node, "stride", 1, INT32_MAX, whole),
        .per_instance = tree_bool_or(memory, node, "per_instance", false),
    };
    size_t end = (size_t)attribute.offset + whole;
    size_t count = buffer->size < end ? 0 : (buffer->size - end) / attribute.stride + 1;
    if (!attribute.per_instance)
        call->count = (uint32_t)MIN(call->count, count);
    for (uint32_t i = 0; i < input->location_count; i++) {
        add_attribute(self, pass, call, state, attribute, buffer->live);
        attribute.location++;
        attribute.offset += bytes;
    }
    return true;
}

static void count_vertices(scene *self, const scene_pass *pass, scene_call *call) {
    arena *memory = self->memory;
    const tree *node = pass->node, *indices = tree_find(node, "indices");
    if (indices) {
        scene_buffer *buffer = read_vertex_buffer(self, indices, NAMES("buffer", "type"));
        bool is_short =
            tree_choice_or(memory, indices, "type", NAMES("uint", "ushort"), buffer->holds_shorts);
        call->index_buffer.buffer = buffer->live;
        call->index_type = is_short ? SHALE_INDEX_UINT16 : SHALE_INDEX_UINT32;
        call->count = (uint32_t)(buffer->size / (is_short ? sizeof(uint16_t) : sizeof(uint32_t)));
    }
    if (!tree_find(node, "vertex"))
        call->count = COVER_VERTICES;
    else if (pass->indirect)
        call->count = 0;
    else if (call->count == UINT32_MAX || tree_find(node, "vertices"))
        call->count = tree_integer(memory, tree_require(memory, node, "vertices"), 0, UINT32_MAX);
}

static void plan_vertex_input(scene *self, const scene_pass *pass, scene_call *call,
                              mesh_part *part, shale_input_state *state) {
    const shale_entry_point *vertex = pass->shaders[SHALE_STAGE_VERTEX]->reflection;
    call->count = UINT32_MAX;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        const shale_stage_variable *input = &vertex->inputs[i];
        if (input->is_built_in || (part ? feed_from_mesh(self, pass, call, part, state, input)
                                        : feed_from_buffer(self, pass, call, state, input)))
            continue;
        if (input->used)
            scene_warn(self, pass->node->where, "nothing feeds the vertex shader's input %s",
                       input->semantic[0] ? input->semantic : input->name);
    }
    if (!part) {
        count_vertices(self, pass, call);
        return;
    }
    call->count = part->index_count;
    call->index_buffer.buffer =
        buffer_wrap(self, pass->mesh->path, part->indices, part->index_count * sizeof(uint32_t));
}

// Pipelines

static void specialize(scene *self, const scene_pass *pass, shale_shader *stage) {
    arena *memory = self->memory;
    const shale_reflection *module = shale_module_reflect(stage->module);
    const tree *sources[] = {tree_find(self->facts.document, "constants"),
                             tree_find(pass->node, "constants")};
    ARRAY(shale_specialization) values = {0};
    for (uint32_t i = 0; i < module->constant_count; i++) {
        const shale_specialization_constant *constant = &module->constants[i];
        const char *keys[] = {arena_format(memory, "%u", constant->id), constant->name};
        const tree *value = NULL;
        for (size_t choice = 0; choice < COUNT_OF(sources) * COUNT_OF(keys); choice++) {
            const tree *given = scene_take(self, sources[choice / 2], keys[choice % 2]);
            value = given ? given : value;
        }
        if (value)
            PUSH(memory, values, {constant->id, number_bits(memory, value, constant->type)});
    }
    stage->constants = values.items;
    stage->constant_count = (uint32_t)values.count;
}

static void build_pipeline(arena *memory, arena *scratch, void *shared, void *subject) {
    (void)scratch;
    scene_pipeline *pipeline = subject;
    shale_error error;
    shale_device *device = ((const scene *)shared)->device;
    require_ok(memory, pipeline->where,
               shale_pipeline_create(device, &pipeline->desc, &pipeline->live, &error), &error);
}

// Optimising shaders is the costly part of loading, so equal descriptors share a pipeline.
static scene_pipeline *request_pipeline(scene *self, const scene_pass *pass,
                                        const shale_pipeline_desc *desc) {
    map_entry *entry = map_insert(self->memory, &self->pipelines, desc, sizeof *desc);
    if (!entry->pointer) {
        scene_pipeline *pipeline = entry->pointer = NEW(self->memory, scene_pipeline);
        *pipeline = (scene_pipeline){pass->node->where, *desc};
        pipeline->desc.label = pass->label;
        PUSH(self->memory, self->all_pipelines, pipeline);
        PUSH(self->memory, self->building, {build_pipeline, pipeline});
    }
    return entry->pointer;
}

static void plan_call(scene *self, scene_pass *pass, mesh_part *part) {
    scene_call call = {.material = part ? part->material : NULL};
    shale_pipeline_desc desc;
    memset(&desc, 0, sizeof desc); // with its padding, as it is a key
    memcpy(&desc.state, &pass->state, sizeof desc.state);
    for (shale_stage stage = 0; stage < SHALE_STAGE_COUNT; stage++) {
        const scene_shader *shader = pass->shaders[stage];
        if (!shader)
            continue;
        desc.shaders[stage].module = shader->module;
        desc.shaders[stage].entry = shader->reflection->name;
        specialize(self, pass, &desc.shaders[stage]);
        bind_resources(self, pass, &call, shader);
    }
    if (pass->kind == PASS_DRAW)
        plan_vertex_input(self, pass, &call, part, &desc.state.input);
    if (part && part->material->blended != 0 && !tree_find(pass->node, "blend")) {
        desc.state.blend.targets[0] = blend_mode_named("alpha");
        desc.state.depth.write = false;
    }
    if (self->request->names_each_pass)
        desc.label = pass->label;
    call.pipeline = request_pipeline(self, pass, &desc);
    PUSH(self->memory, pass->calls, call);
}

static void plan_draws(scene *self, scene_pass *pass) {
    const scene_shader *earlier = pass->shaders[SHALE_STAGE_VERTEX];
    for (shale_stage stage = SHALE_STAGE_VERTEX + 1; stage < SHALE_STAGE_COMPUTE; stage++)
        if (pass->shaders[stage])
            earlier = pass->shaders[stage] = link_stages(self, earlier, pass->shaders[stage]);
    if (pass->mesh) {
        for (int blended = 0; blended <= 1; blended++)
            FOR_EACH (part, pass->mesh->model.parts)
                if ((part->material->blended != 0) == blended)
                    plan_call(self, pass, part);
    } else if (earlier) {
        plan_call(self, pass, NULL);
    }
    note_targets(pass);
}

void plan_pass(scene *self, scene_pass *pass) {
    if (pass->indirect)
        note_read(&pass->indirect->head);
    switch (pass->kind) {
    case PASS_DRAW: plan_draws(self, pass); break;
    case PASS_COMPUTE: plan_call(self, pass, NULL); break;
    case PASS_MIPS: note_image_write(pass, pass->to.image, false); break;
    case PASS_ZERO: note_write(pass, &pass->zeroed->head, true); break;
    case PASS_COPY:
        note_read(&pass->from.image->head);
        note_image_write(pass, pass->to.image, true);
        break;
    }
}

word_list scene_passes_drawing(const scene *self, arena *memory, const char *image_name) {
    const scene_image *image = resource_find(&self->images, image_name);
    word_list labels = {0};
    FOR_EACH (pass, self->passes) {
        bool draws = pass->depth.image == image;
        for (uint32_t i = 0; i < pass->color_count; i++)
            draws |= pass->colors[i].image == image || pass->resolves[i].image == image;
        if (image && draws)
            PUSH(memory, labels, pass->label);
    }
    return labels;
}
