#include "harness/scene/structures.h"

#include "math/math.h"

enum { MOST_INSTANCES = 1 << 22 };

static scene_structure *structure_at(const scene *self, size_t index) {
    return (scene_structure *)self->structures.items.items[index];
}

static bool has_instances(const scene_structure *structure) {
    return tree_find(structure->node, "instances");
}

// Models

// Shaders find what a ray has hit in buffers with these names after the structure's.
static const struct {
    const char *suffix;
    model_stream stream;
} model_buffers[] = {
    {"positions", STREAM_POSITION}, {"normals", STREAM_NORMAL},   {"texcoords", STREAM_TEXCOORD},
    {"indices", STREAM_COUNT},      {"geometries", STREAM_COUNT},
};
enum { INDICES_BUFFER = 3, GEOMETRIES_BUFFER };

// It has the same layout under every rule for packing.
typedef struct geometry_record {
    float base_color[4], emissive[3], alpha_cutoff;
    uint32_t first_index, first_vertex;
    float metallic, roughness;
} geometry_record;

static const char *model_buffer_name(scene *self, const scene_structure *structure, size_t which) {
    return arena_format(self->memory, "%s_%s", structure->head.name, model_buffers[which].suffix);
}

static void take_model(scene *self, scene_structure *structure, const tree *node) {
    structure->model = request_model(self, node);
    structure->model->keeps_parts_apart = true;
    for (size_t i = 0; i < COUNT_OF(model_buffers); i++) {
        scene_buffer *buffer = NEW(self->memory, scene_buffer);
        buffer->head =
            (scene_resource){model_buffer_name(self, structure, i), structure->head.where, true};
        if (resource_find(&self->buffers, buffer->head.name))
            fail_at(self->memory, buffer->head.where,
                    "its model is in the buffer '%s', but the scene already has one of that name",
                    buffer->head.name);
        resource_enter(self, &self->buffers, &buffer->head);
        if (model_buffers[i].stream < STREAM_COUNT)
            structure->model->wanted_streams |= 1u << model_buffers[i].stream;
    }
}

static scene_buffer *model_buffer(scene *self, const scene_structure *structure, size_t which) {
    return resource_find(&self->buffers, model_buffer_name(self, structure, which));
}

static void fill_model_buffer(scene *self, const model *shown, size_t which, scene_buffer *buffer) {
    model_stream stream = model_buffers[which].stream;
    if (stream < STREAM_COUNT) {
        buffer->format =
            shale_format_from_channels(SHALE_CHANNEL_FLOAT, 32, model_streams[stream].components);
        buffer->contents = shown->streams[stream];
        buffer->size = shown->vertex_count * sizeof(float) * model_streams[stream].components;
    } else if (which == INDICES_BUFFER) {
        buffer->format = SHALE_FORMAT_R32U;
        buffer->contents = shown->indices;
        buffer->size = shown->index_count * sizeof *shown->indices;
    } else {
        ARRAY(geometry_record) records = {0};
        FOR_EACH (draw, shown->draws) {
            const model_material *material = draw->material;
            geometry_record made = {.alpha_cutoff = material->alpha_cutoff,
                                    draw->first_index,
                                    draw->first_vertex,
                                    material->metallic,
                                    material->roughness};
            memcpy(made.base_color, material->base_color, sizeof made.base_color);
            memcpy(made.emissive, material->emissive, sizeof made.emissive);
            if (draw->topology == SHALE_TOPOLOGY_TRIANGLE_LIST && draw->index_count)
                PUSH(self->memory, records, made);
        }
        buffer->contents = records.items;
        buffer->size = records.count * sizeof *records.items;
    }
}

void structures_fill_model_buffers(scene *self) {
    for (size_t i = 0; i < self->structures.items.count; i++) {
        const scene_structure *structure = structure_at(self, i);
        for (size_t k = 0; structure->model && k < COUNT_OF(model_buffers); k++)
            fill_model_buffer(self, &structure->model->contents, k,
                              model_buffer(self, structure, k));
    }
}

void structures_read(scene *self) {
    const tree *all = tree_map(self->memory, tree_find(self->facts.document, "structures"));
    self->structures.kind = "structure";
    for (uint32_t i = 0; i < all->count; i++) {
        const tree *key = &all->pairs[i].key, *node = &all->pairs[i].value;
        scene_structure *structure = NEW(self->memory, scene_structure);
        *structure = (scene_structure){{key->text, key->where}, node};
        if (node->kind != TREE_MAP || tree_find(node, "mesh"))
            take_model(self, structure, node->kind == TREE_MAP ? tree_find(node, "mesh") : node);
        resource_enter(self, &self->structures, &structure->head);
    }
}

// Triangles and boxes

typedef ARRAY(shale_geometry) geometry_list;

static geometry_list geometries_of_model(scene *self, const scene_structure *structure) {
    if (structure->node->kind == TREE_MAP)
        tree_check_keys(self->memory, structure->node, NAMES("mesh", "opaque"));
    const scene_buffer *described = model_buffer(self, structure, GEOMETRIES_BUFFER);
    if (!described->size)
        fail_at(self->memory, structure->head.where, "%s has no triangles",
                structure->model->request.path);
    geometry_list made = {0};
    FOR_EACH (draw, structure->model->contents.draws) {
        bool is_solid = draw->material->blended == 0 && draw->material->alpha_cutoff == 0;
        if (draw->topology == SHALE_TOPOLOGY_TRIANGLE_LIST && draw->index_count)
            PUSH(self->memory, made,
                 {.vertices = {model_buffer(self, structure, 0)->live,
                               draw->first_vertex * sizeof(float[3])},
                  .indices = {model_buffer(self, structure, INDICES_BUFFER)->live,
                              draw->first_index * sizeof(uint32_t)},
                  .count = draw->index_count / 3,
                  .non_opaque = !tree_bool_or(self->memory, structure->node, "opaque", is_solid)});
    }
    return made;
}

static scene_buffer *take_buffer(scene *self, scene_structure *structure, const tree *name) {
    PUSH(self->memory, structure->buffers, resource_require(self, &self->buffers, name));
    return LAST(structure->buffers);
}

#define COMMON_KEYS "offset", "stride", "count", "opaque"
#define TRIANGLE_KEYS "vertices", "format", COMMON_KEYS, "indices"

static bool may_hold_floats(const scene_buffer *buffer) {
    return !buffer->listed.kind ||
           (buffer->listed.kind == SHALE_SCALAR_FLOAT && buffer->listed.bits == 32);
}

static uint32_t index_at(const scene_buffer *indices, size_t at) {
    return indices->listed.bits == 16 ? ((const uint16_t *)indices->contents)[at]
                                      : ((const uint32_t *)indices->contents)[at];
}

// Rays would pass through what is wrong in the scene's own lists, and nothing would say why.
static void check_triangles(scene *self, place where, const shale_geometry *made,
                            const scene_buffer *source, const scene_buffer *indices) {
    size_t stride = made->stride ? made->stride : shale_format_describe(made->format)->bytes;
    size_t vertices = divide_up(source->size - MIN(made->vertices.offset, source->size), stride);
    const scene_buffer *list = indices ? indices : source;
    if (!list->listed.kind)
        return;
    if (indices && indices->listed.kind == SHALE_SCALAR_FLOAT)
        fail_at(self->memory, where, "the indices in '%s' must be 'uint' or 'ushort'",
                indices->head.name);
    size_t corners = indices ? indices->size / (indices->listed.bits / 8) : vertices;
    if (made->count)
        corners = MIN(corners, 3 * (size_t)made->count);
    else if (corners % 3)
        fail_at(self->memory, where, "'%s' has %zu %s of %zu bytes, but each triangle takes three",
                list->head.name, corners, indices ? "indices" : "vertices",
                indices ? indices->listed.bits / 8 : stride);
    for (size_t i = 0; indices && i < corners; i++)
        if (index_at(indices, i) >= vertices)
            fail_at(self->memory, where, "'%s' has the index %u, but '%s' has %zu vertices, from 0",
                    indices->head.name, index_at(indices, i), source->head.name, vertices);
}

static void read_triangles(scene *self, scene_structure *structure, const tree *node,
                           const scene_buffer *source, shale_geometry *made) {
    const tree *format = tree_find(node, "format"), *named = tree_find(node, "indices");
    made->format = format ? read_format(self, format) : source->format;
    if (!made->format && !may_hold_floats(source))
        fail_at(self->memory, node->where, "'%s' is no list of 'float', so give its 'format'",
                source->head.name);
    made->format = made->format ? made->format : SHALE_FORMAT_RGB32F;
    const scene_buffer *indices = named ? take_buffer(self, structure, named) : NULL;
    if (indices) {
        made->indices.buffer = indices->live;
        made->index_type = indices->listed.bits == 16 ? SHALE_INDEX_UINT16 : SHALE_INDEX_UINT32;
    }
    check_triangles(self, (named ? named : node)->where, made, source, indices);
}

static shale_geometry read_geometry(scene *self, scene_structure *structure, const tree *node) {
    arena *memory = self->memory;
    bool has_boxes = tree_find(node, "boxes"), has_vertices = tree_find(node, "vertices");
    if (has_boxes && has_vertices)
        fail_at(memory, node->where, "give 'vertices' or 'boxes', not both");
    // A structure's other kinds are named, for the sake of a key that is misspelt.
    tree_check_keys(memory, node,
                    has_boxes ? NAMES("boxes", COMMON_KEYS)
                    : node != structure->node
                        ? NAMES(TRIANGLE_KEYS, "boxes")
                        : NAMES(TRIANGLE_KEYS, "mesh", "boxes", "instances", "geometries"));
    const scene_buffer *source =
        take_buffer(self, structure, tree_require(memory, node, has_boxes ? "boxes" : "vertices"));
    shale_geometry made = {.stride = tree_count_or(memory, node, "stride", 1, INT32_MAX, 0),
                           .count = tree_count_or(memory, node, "count", 1, INT32_MAX, 0),
                           .non_opaque = !tree_bool_or(memory, node, "opaque", true)};
    *(has_boxes ? &made.boxes : &made.vertices) =
        (shale_buffer_range){source->live, tree_count_or(memory, node, "offset", 0, INT32_MAX, 0)};
    if (!has_boxes)
        read_triangles(self, structure, node, source, &made);
    else if (!may_hold_floats(source))
        fail_at(memory, node->where, "the boxes in '%s' must be 'float'", source->head.name);
    return made;
}

static geometry_list read_geometries(scene *self, scene_structure *structure) {
    const tree *several = tree_find(structure->node, "geometries");
    if (several)
        tree_check_keys(self->memory, structure->node, NAMES("geometries"));
    const tree *list =
        several ? tree_sized_list(self->memory, several, 1, UINT32_MAX) : structure->node;
    geometry_list made = {0};
    for (uint32_t i = 0; i < (several ? list->count : 1); i++)
        PUSH(self->memory, made, read_geometry(self, structure, several ? &list->items[i] : list));
    return made;
}

// Instances

static float evaluate(math_function function, float x) {
    return float_from_bits(math_evaluate(function, float_bits(x), 0));
}

// Turns about x, then y, then z.
static transform read_placement(arena *memory, const tree *node) {
    pose sized = IDENTITY_POSE, moved = IDENTITY_POSE;
    float degrees[3] = {0};
    const tree *scale = tree_find(node, "scale");
    for (int axis = 0; scale && scale->kind == TREE_TEXT && axis < 3; axis++)
        sized.scale[axis] = (float)tree_number(memory, scale);
    if (scale && scale->kind != TREE_TEXT)
        tree_floats(memory, scale, 3, sized.scale);
    if (tree_find(node, "rotate"))
        tree_floats(memory, tree_find(node, "rotate"), 3, degrees);
    if (tree_find(node, "translate"))
        tree_floats(memory, tree_find(node, "translate"), 3, moved.translation);
    transform whole = transform_of_pose(&sized);
    for (int axis = 0; axis < 3; axis++) {
        pose turned = IDENTITY_POSE;
        float half = (float)(degrees[axis] * (M_PI / 360));
        turned.rotation[axis] = evaluate(MATH_SIN, half);
        turned.rotation[3] = evaluate(MATH_COS, half);
        transform turn = transform_of_pose(&turned);
        whole = transform_compose(&turn, whole);
    }
    whole.origin = vector3_load(moved.translation);
    return whole;
}

static void read_transform(arena *memory, const tree *node, float rows[3][4]) {
    const tree *given = tree_find(node, "transform");
    if (given) {
        if (tree_find(node, "translate") || tree_find(node, "rotate") || tree_find(node, "scale"))
            fail_at(memory, given->where, "give 'transform' or its parts, not both");
        for (int r = 0; r < 3; r++)
            tree_floats(memory, &tree_sized_list(memory, given, 3, 3)->items[r], 4, rows[r]);
        return;
    }
    transform whole = read_placement(memory, node);
    for (int c = 0; c < 4; c++) {
        float column[3];
        vector3_store(column, c < 3 ? whole.axes[c] : whole.origin);
        for (int r = 0; r < 3; r++)
            rows[r][c] = column[r];
    }
}

static uint32_t read_instance_flags(arena *memory, const tree *node) {
    uint32_t flags = tree_bool_or(memory, node, "two_sided", false) ? SHALE_INSTANCE_TWO_SIDED : 0;
    if (tree_choice_or(memory, node, "front", NAMES("ccw", "cw"), 0))
        flags |= SHALE_INSTANCE_FLIP_FACING;
    if (tree_find(node, "opaque"))
        flags |= tree_bool(memory, tree_find(node, "opaque")) ? SHALE_INSTANCE_OPAQUE
                                                              : SHALE_INSTANCE_NON_OPAQUE;
    return flags;
}

static bool flattens(float rows[3][4]) {
    vector3 across = vector3_cross(vector3_load(rows[0]), vector3_load(rows[1]));
    return !isnormal(vector3_dot(across, vector3_load(rows[2])));
}

static shale_instance read_instance(scene *self, scene_structure *whole, const tree *node) {
    enum { MOST_ID = (1 << 24) - 1 };
    arena *memory = self->memory;
    if (node->kind == TREE_MAP)
        tree_check_keys(memory, node,
                        NAMES("structure", "transform", "translate", "rotate", "scale", "id",
                              "record_offset", "mask", "opaque", "two_sided", "front", "count"));
    const tree *name = node->kind == TREE_MAP ? tree_require(memory, node, "structure") : node;
    scene_structure *part = resource_require(self, &self->structures, name);
    if (has_instances(part))
        fail_at(memory, name->where, "'%s' has instances, so it cannot be one", name->text);
    PUSH(memory, whole->parts, part);
    shale_instance made = {
        part->live,
        .id = tree_count_or(memory, node, "id", 0, MOST_ID, 0),
        .record_offset = tree_count_or(memory, node, "record_offset", 0, MOST_ID, 0),
        .hidden_from = (uint8_t)~tree_count_or(memory, node, "mask", 0, UINT8_MAX, UINT8_MAX),
        .flags = read_instance_flags(memory, node),
    };
    read_transform(memory, node, made.transform);
    if (flattens(made.transform))
        fail_at(memory, node->where, "the instance's transform has no inverse");
    return made;
}

static shale_structure_desc read_instances(scene *self, scene_structure *structure) {
    arena *memory = self->memory;
    tree_check_keys(memory, structure->node, NAMES("instances", "transforms"));
    const tree *list = tree_list(memory, tree_find(structure->node, "instances"));
    ARRAY(shale_instance) instances = {0};
    for (const tree *item = list->items; item && item < list->items + list->count; item++) {
        shale_instance made = read_instance(self, structure, item);
        uint32_t count = tree_count_or(memory, item, "count", 1, MOST_INSTANCES, 1);
        if (instances.count + count > MOST_INSTANCES)
            fail_at(memory, item->where, "the instances are over the limit, %d", MOST_INSTANCES);
        RESERVE(memory, instances, count);
        while (count--)
            PUSH(memory, instances, made);
    }
    const tree *transforms = tree_find(structure->node, "transforms");
    return (shale_structure_desc){
        .instances = instances.items,
        .instance_count = (uint32_t)instances.count,
        .transforms.buffer = transforms ? take_buffer(self, structure, transforms)->live : NULL};
}

// Life

static shale_structure *create(scene *self, const scene_structure *structure,
                               shale_structure_desc desc) {
    shale_structure *made;
    shale_error error;
    desc.label = structure->head.name;
    require_ok(self->memory, structure->head.where,
               shale_structure_create(self->device, &desc, &made, &error), &error);
    return made;
}

static bool is_animated(const scene_structure *structure) {
    return structure->model && structure->model->contents.is_animated;
}

void structures_create(scene *self) {
    for (size_t i = 0; i < self->structures.items.count; i++) {
        scene_structure *each = structure_at(self, i);
        if (!each->model && has_instances(each))
            continue;
        geometry_list list =
            each->model ? geometries_of_model(self, each) : read_geometries(self, each);
        each->live = create(self, each,
                            (shale_structure_desc){.geometries = list.items,
                                                   (uint32_t)list.count,
                                                   .updatable = is_animated(each),
                                                   .compact = each->model && !is_animated(each)});
    }
    for (size_t i = 0; i < self->structures.items.count; i++) {
        scene_structure *each = structure_at(self, i);
        if (has_instances(each))
            each->top = each->live = create(self, each, read_instances(self, each));
    }
}

void structures_destroy(scene *self) {
    for (size_t i = 0; i < self->structures.items.count; i++) {
        const scene_structure *each = structure_at(self, i);
        if (each->top != each->live)
            shale_structure_destroy(each->top);
        shale_structure_destroy(each->live);
    }
}

static void note_sources(const scene_structure *structure) {
    FOR_EACH (buffer, structure->buffers)
        note_read(&(*buffer)->head);
    FOR_EACH (part, structure->parts)
        note_sources(*part);
}

shale_structure *structure_for_shaders(scene *self, scene_structure *structure) {
    note_sources(structure);
    if (!structure->top)
        structure->top =
            create(self, structure,
                   (shale_structure_desc){.instances = &(shale_instance){structure->live},
                                          .instance_count = 1});
    return structure->top;
}

// Frames

void structures_begin_frame(scene *self) {
    for (size_t i = 0; i < self->structures.items.count; i++)
        structure_at(self, i)->is_stale |= is_animated(structure_at(self, i));
}

bool structures_are_stale_for(const scene *self, const scene_pass *pass) {
    bool is_any_stale = false;
    for (size_t i = 0; pass->traces_rays && i < self->structures.items.count; i++)
        is_any_stale |= structure_at(self, i)->is_stale;
    return is_any_stale;
}

void structures_refresh(scene *self) {
    size_t count = self->structures.items.count;
    for (size_t i = 0; i < count; i++) {
        const scene_structure *each = structure_at(self, i);
        if (each->is_stale && each->live != each->top)
            (is_animated(each) ? shale_update_structure : shale_build_structure)(self->commands,
                                                                                 each->live);
    }
    for (size_t i = 0; i < count; i++) {
        scene_structure *each = structure_at(self, i);
        FOR_EACH (part, each->parts)
            each->is_stale |= (*part)->is_stale;
        if (each->is_stale && each->top)
            shale_build_structure(self->commands, each->top);
    }
    for (size_t i = 0; i < count; i++)
        structure_at(self, i)->is_stale = false;
}

static bool writes_to(const scene_pass *pass, const scene_buffer *buffer) {
    for (size_t stage = 0; stage < COUNT_OF(pass->shaders); stage++)
        if (pass->shaders[stage] && pass->shaders[stage]->reflection->writes_addresses)
            return true;
    FOR_EACH (call, pass->calls)
        FOR_EACH (bound, call->bindings)
            if ((*bound)->resource->written && (*bound)->binding.buffer.buffer == buffer->live)
                return true;
    return pass->zeroed == buffer;
}

void structures_note_writes(scene *self, const scene_pass *pass) {
    for (size_t i = 0; i < self->structures.items.count; i++) {
        scene_structure *each = structure_at(self, i);
        FOR_EACH (buffer, each->buffers)
            each->is_stale |= (*buffer)->head.written && writes_to(pass, *buffer);
    }
}
