// Feeds a vertex shader's inputs from a model or from buffers, and counts the vertices to draw.
#include "harness/scene/loaded.h"

#include <strings.h>

enum { COVER_VERTICES = 3 };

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

// STREAM_COUNT if a model has none for the input.
static model_stream stream_of(const shale_stage_variable *input) {
    if (!input->semantic[0])
        return MIN(input->location, STREAM_COUNT);
    model_stream stream = 0;
    for (uint32_t offset; stream < STREAM_COUNT; stream++)
        if (semantic_offset(semantic_of(input), model_streams[stream].semantic, &offset) && !offset)
            break;
    return stream;
}

static void note_inputs(scene_model *shown, const scene_shader *shader) {
    const shale_entry_point *entry = (shader->same_as ? shader->same_as : shader)->reflection;
    for (uint32_t i = 0; i < entry->input_count; i++) {
        const shale_stage_variable *input = &entry->inputs[i];
        if (input->is_built_in)
            shown->keeps_parts_apart |= input->built_in == SpvBuiltInVertexIndex ||
                                        input->built_in == SpvBuiltInPrimitiveId;
        else if (shader->stage == SHALE_STAGE_VERTEX && stream_of(input) < STREAM_COUNT)
            shown->wanted_streams |= 1u << stream_of(input);
    }
}

void models_build(scene *self) {
    static const char *const telling_keys[] = {"instances", "indirect", "topology", "hull"};
    FOR_EACH (pass, self->passes) {
        for (size_t i = 0; pass->model && i < COUNT_OF(telling_keys); i++)
            pass->model->keeps_parts_apart |= tree_find(pass->node, telling_keys[i]) != NULL;
        for (shale_stage stage = 0; pass->model && stage < SHALE_STAGE_COUNT; stage++)
            if (pass->shaders[stage])
                note_inputs(pass->model, pass->shaders[stage]);
    }
    FOR_EACH (item, self->all_models) {
        model *shown = &(*item)->contents;
        FOR_EACH (file, shown->files)
            scene_note_file(self, *file);
        FOR_EACH (warning, shown->warnings)
            scene_warn(self, warning->where, "%s", warning->what);
        self->facts.animated |= shown->is_animated;
        model_build(self->memory, shown, (*item)->wanted_streams, !(*item)->keeps_parts_apart);
    }
}

static bool feed_from_model(scene *self, const scene_pass *pass, scene_call *call,
                            shale_input_state *state, const shale_stage_variable *input) {
    model_stream stream = stream_of(input);
    if (stream == STREAM_COUNT)
        return false;
    if (input->type.kind != SHALE_SCALAR_FLOAT)
        fail_at(self->memory, pass->node->where, "a model gives %s as floats",
                model_streams[stream].semantic);
    const model *shown = &pass->model->contents;
    uint32_t components = model_streams[stream].components;
    shale_vertex_attribute attribute = {
        .location = input->location,
        .format = shale_format_from_channels(SHALE_CHANNEL_FLOAT, 32, components),
        .stride = components * sizeof(float),
    };
    add_attribute(self, pass, call, state, attribute,
                  buffer_wrap(self, pass->model->request.path, shown->streams[stream],
                              (size_t)shown->vertex_count * attribute.stride));
    return true;
}

// `attributes` is keyed by semantic, name or location. `part` counts an input's locations.
static const tree *find_attribute(scene *self, const tree *attributes,
                                  const shale_stage_variable *input, uint32_t part) {
    const char *location = arena_format(self->memory, "%u", input->location + part);
    for (uint32_t i = 0; i < attributes->count; i++) {
        const char *key = attributes->pairs[i].key.text;
        uint32_t offset;
        if (strcmp(key, location) == 0 ||
            (!part && (strcmp(key, input->name) == 0 || strcasecmp(key, input->semantic) == 0)) ||
            (input->semantic[0] && semantic_offset(key, semantic_of(input), &offset) &&
             offset == part))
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

static void feed_locations(scene *self, const scene_pass *pass, scene_call *call,
                           shale_input_state *state, const shale_stage_variable *input,
                           const tree *node) {
    arena *memory = self->memory;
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
}

// As in Direct3D's input layouts, the later parts of a matrix or an array may have lines of their
// own.
static bool feed_from_buffer(scene *self, const scene_pass *pass, scene_call *call,
                             shale_input_state *state, const shale_stage_variable *input) {
    const tree *attributes = tree_map(self->memory, tree_find(pass->node, "attributes"));
    const tree *node = find_attribute(self, attributes, input, 0);
    if (!node)
        return false;
    for (uint32_t first = 0, end = 1; end <= input->location_count; end++) {
        const tree *next =
            end < input->location_count ? find_attribute(self, attributes, input, end) : NULL;
        if (!next && end < input->location_count)
            continue;
        shale_stage_variable parts = *input;
        parts.location += first;
        parts.location_count = end - first;
        feed_locations(self, pass, call, state, &parts, node);
        node = next;
        first = end;
    }
    return true;
}

static void count_vertices(scene *self, const scene_pass *pass, scene_call *call) {
    arena *memory = self->memory;
    const tree *node = pass->node, *indices = tree_find(node, "indices");
    if (indices) {
        scene_buffer *buffer = read_vertex_buffer(self, indices, NAMES("buffer", "type"));
        bool is_short = tree_choice_or(memory, indices, "type", NAMES("uint", "ushort"),
                                       buffer->listed.bits == 16);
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

void plan_vertex_input(scene *self, const scene_pass *pass, scene_call *call,
                       shale_input_state *state) {
    const shale_entry_point *vertex = pass->shaders[SHALE_STAGE_VERTEX]->reflection;
    call->count = UINT32_MAX;
    for (uint32_t i = 0; i < vertex->input_count; i++) {
        const shale_stage_variable *input = &vertex->inputs[i];
        if (input->is_built_in ||
            (pass->model ? feed_from_model : feed_from_buffer)(self, pass, call, state, input))
            continue;
        complain_unfed(self, pass->shaders[SHALE_STAGE_VERTEX], input, pass, pass->node->where,
                       pass->model);
    }
    if (!pass->model) {
        count_vertices(self, pass, call);
        return;
    }
    const model *shown = &pass->model->contents;
    call->index_buffer.buffer = buffer_wrap(self, pass->model->request.path, shown->indices,
                                            shown->index_count * sizeof(uint32_t));
}
