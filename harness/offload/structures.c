#include "harness/offload/structures.h"

#include "harness/offload/read.h"

enum { MOST_ID = (1 << 24) - 1 };

typedef struct builder {
    arena *memory;
    const offload_test *test;
    shale_device *device;
    offload_structures shapes;
    shale_error error;
} builder;

const offload_structure *offload_find_structure(arena *memory, offload_structures all,
                                                const tree *name) {
    FOR_EACH (each, all)
        if (strcmp(each->name, tree_text(memory, name)) == 0)
            return each;
    fail_at(memory, name->where, "no acceleration structure of that level is called '%s'",
            tree_text(memory, name));
}

static shale_buffer_range buffer_of(builder *state, place where, shale_buffer_desc desc) {
    shale_buffer_range made = {0};
    require_ok(state->memory, where,
               shale_buffer_create(state->device, &desc, &made.buffer, &state->error),
               &state->error);
    return made;
}

static shale_buffer_range named_buffer(builder *state, const tree *node, const char *key) {
    const tree *name = tree_require(state->memory, node, key);
    const offload_buffer *source = offload_find_buffer(state->memory, state->test, name->where,
                                                       tree_text(state->memory, name));
    return buffer_of(state, name->where,
                     (shale_buffer_desc){source->name, source->size, source->bytes});
}

static shale_geometry read_triangles(builder *state, const tree *node) {
    static const shale_format formats[] = {SHALE_FORMAT_RGB32F, SHALE_FORMAT_RG32F,
                                           SHALE_FORMAT_RGBA32F};
    arena *memory = state->memory;
    tree_check_keys(memory, node,
                    NAMES("VertexBuffer", "VertexFormat", "VertexStride", "VertexCount",
                          "IndexBuffer", "IndexFormat", "IndexCount", "Opaque", "Transform"));
    shale_geometry made = {
        named_buffer(state, node, "VertexBuffer"),
        formats[tree_choice_or(memory, node, "VertexFormat",
                               NAMES("RGB32Float", "RG32Float", "RGBA32Float"), 0)],
        .index_type = tree_choice_or(memory, node, "IndexFormat", NAMES("Uint32", "Uint16"), 0),
        .stride = offload_number(memory, node, "VertexStride", 1, INT32_MAX, sizeof(float[3])),
        .count = offload_required_number(memory, node, "VertexCount", 3, UINT32_MAX) / 3,
    };
    if (tree_find(node, "IndexBuffer")) {
        made.indices = named_buffer(state, node, "IndexBuffer");
        made.count = offload_required_number(memory, node, "IndexCount", 3, UINT32_MAX) / 3;
    }
    if (tree_find(node, "Transform")) {
        float rows[12];
        tree_floats(memory, tree_find(node, "Transform"), COUNT_OF(rows), rows);
        made.transform =
            buffer_of(state, node->where, (shale_buffer_desc){"Transform", sizeof rows, rows});
    }
    return made;
}

static shale_geometry read_boxes(builder *state, const tree *node) {
    arena *memory = state->memory;
    tree_check_keys(memory, node, NAMES("AABBBuffer", "AABBCount", "AABBStride", "Opaque"));
    return (shale_geometry){
        .boxes = named_buffer(state, node, "AABBBuffer"),
        .stride = offload_number(memory, node, "AABBStride", 1, INT32_MAX, 0),
        .count = offload_required_number(memory, node, "AABBCount", 1, UINT32_MAX),
    };
}

static void add_element(builder *state, offload_structure *structure, place where,
                        shale_structure_desc desc) {
    desc.label = structure->name;
    PUSH(state->memory, structure->elements, NULL);
    require_ok(
        state->memory, where,
        shale_structure_create(state->device, &desc, &LAST(structure->elements), &state->error),
        &state->error);
}

static offload_structure build_shape(builder *state, const tree *node) {
    arena *memory = state->memory;
    tree_check_keys(memory, node, NAMES("Name", "Triangles", "AABBs"));
    offload_structure made = {tree_text(memory, tree_require(memory, node, "Name"))};
    ARRAY(shale_geometry) geometries = {0};
    for (int has_boxes = 0; has_boxes <= 1; has_boxes++) {
        const tree *list = tree_list(memory, tree_find(node, has_boxes ? "AABBs" : "Triangles"));
        for (uint32_t i = 0; i < list->count; i++) {
            PUSH(memory, geometries,
                 (has_boxes ? read_boxes : read_triangles)(state, &list->items[i]));
            LAST(geometries).non_opaque = !tree_bool_or(memory, &list->items[i], "Opaque", true);
        }
    }
    if (!geometries.count)
        fail_at(memory, node->where, "'%s' needs Triangles or AABBs", made.name);
    add_element(state, &made, node->where,
                (shale_structure_desc){.geometries = geometries.items, (uint32_t)geometries.count});
    return made;
}

static shale_instance read_instance(builder *state, const tree *node) {
    arena *memory = state->memory;
    const char *offset_key = "InstanceContributionToHitGroupIndex";
    tree_check_keys(
        memory, node,
        NAMES("BLAS", "Transform", "InstanceID", "InstanceMask", offset_key, "InstanceFlags"));
    const tree *shape = tree_require(memory, node, "BLAS");
    shale_instance made = {
        *offload_find_structure(memory, state->shapes, shape)->elements.items,
        .id = offload_number(memory, node, "InstanceID", 0, MOST_ID, 0),
        .record_offset = offload_number(memory, node, offset_key, 0, UINT32_MAX, 0) & MOST_ID,
        .hidden_from =
            (uint8_t)~offload_number(memory, node, "InstanceMask", 0, UINT8_MAX, UINT8_MAX),
    };
    if (tree_find(node, "Transform")) {
        float rows[12];
        tree_floats(memory, tree_find(node, "Transform"), COUNT_OF(rows), rows);
        memcpy(made.transform, rows, sizeof rows);
    }
    const tree *flags = tree_list(memory, tree_find(node, "InstanceFlags"));
    for (uint32_t i = 0; i < flags->count; i++)
        made.flags |=
            1u << tree_choice(memory, &flags->items[i],
                              NAMES("TriangleCullDisable", "TriangleFrontCounterclockwise",
                                    "ForceOpaque", "ForceNonOpaque"));
    return made;
}

static offload_structure build_top(builder *state, const tree *node) {
    arena *memory = state->memory;
    tree_check_keys(memory, node, NAMES("Name", "ArraySize", "Instances"));
    offload_structure made = {tree_text(memory, tree_require(memory, node, "Name"))};
    uint32_t size = offload_number(memory, node, "ArraySize", 1, UINT32_MAX, 1);
    const tree *given = tree_list(memory, tree_require(memory, node, "Instances"));
    if (size > 1 && given->count != size)
        fail_at(memory, given->where, "ArraySize is %u, but Instances has %u entries", size,
                given->count);
    for (uint32_t element = 0; element < size; element++) {
        const tree *list = size > 1 ? tree_list(memory, &given->items[element]) : given;
        shale_instance *instances = NEW_ARRAY(memory, shale_instance, list->count);
        for (uint32_t i = 0; i < list->count; i++)
            instances[i] = read_instance(state, &list->items[i]);
        add_element(state, &made, list->where,
                    (shale_structure_desc){.instances = instances, list->count});
    }
    return made;
}

offload_structures offload_build_structures(arena *memory, const offload_test *test,
                                            shale_device *device) {
    builder state = {memory, test, device};
    offload_structures tops = {0};
    tree_check_keys(memory, test->structures, NAMES("BLAS", "TLAS"));
    const tree *list = tree_list(memory, tree_find(test->structures, "BLAS"));
    for (uint32_t i = 0; i < list->count; i++)
        PUSH(memory, state.shapes, build_shape(&state, &list->items[i]));
    list = tree_list(memory, tree_find(test->structures, "TLAS"));
    for (uint32_t i = 0; i < list->count; i++)
        PUSH(memory, tops, build_top(&state, &list->items[i]));
    return tops;
}
