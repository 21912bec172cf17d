// Reads a pipeline's YAML: its shaders, what it draws or dispatches, and the results it expects.
// The suite checks some of the messages word for word; those begin with a capital or "gpu-exec".
#include "harness/offload/read.h"

enum { PUSH_LIMIT = 4096 };
enum { FIRST_STAGES = 1 << SHALE_STAGE_VERTEX | 1 << SHALE_STAGE_MESH }; // a draw has one of these

static uint32_t read_number(arena *memory, const tree *node, uint32_t least, uint32_t most) {
    static const value_format count = {"a 32-bit count", VALUE_UNSIGNED, sizeof(uint32_t)};
    uint64_t value = value_read(memory, &count, node);
    if (value < least || value > most)
        fail_at(memory, node->where, "%s is outside the limits, %u to %u", node->text, least, most);
    return (uint32_t)value;
}

uint32_t offload_required_number(arena *memory, const tree *node, const char *key, uint32_t least,
                                 uint32_t most) {
    return read_number(memory, tree_require(memory, node, key), least, most);
}

uint32_t offload_number(arena *memory, const tree *node, const char *key, uint32_t least,
                        uint32_t most, uint32_t default_value) {
    const tree *value = tree_find(node, key);
    return value ? read_number(memory, value, least, most) : default_value;
}

void offload_refuse_keys(arena *memory, const tree *node, name_list keys, const char *feature) {
    node = tree_map(memory, node);
    for (uint32_t i = 0; i < node->count; i++) {
        const tree *key = &node->pairs[i].key;
        if (names_find(keys, key->text) >= 0)
            unsupported_at(memory, key->where, "%s are not supported", feature);
    }
}

static shale_stage read_stage(arena *memory, const tree *holder) {
    static const char *const stages[SHALE_STAGE_END] = {
        "Vertex", "Hull", "Domain", "Geometry", "Pixel", "Compute", "Amplification", "Mesh"};
    const tree *node = tree_require(memory, holder, "Stage");
    if (names_find(
            NAMES("RayGeneration", "Miss", "ClosestHit", "AnyHit", "Intersection", "Callable"),
            tree_text(memory, node)) >= 0)
        unsupported_at(memory, node->where, "%s shaders are not supported", node->text);
    return tree_choice(memory, node, NAMES_OF(stages));
}

static shale_specialization read_constant(arena *memory, const tree *node) {
    static const struct {
        const char *name, *in_messages;
    } types[] = {{"Bool", "bool"},     {"Int16", "int16"},   {"UInt16", "uint16"},
                 {"Int32", "int32"},   {"UInt32", "uint32"}, {"Float32", "float"},
                 {"Float64", "double"}};
    tree_check_keys(memory, node, NAMES("ConstantID", "Type", "Value"));
    shale_specialization constant = {
        offload_required_number(memory, node, "ConstantID", 0, UINT32_MAX)};
    const tree *type = tree_require(memory, node, "Type");
    const tree *value = tree_require(memory, node, "Value");
    const char *type_name = types[tree_choice(memory, type, NAMES_OF(types))].in_messages;
    if (!value_parse(value_format_read(memory, type), tree_text(memory, value), &constant.bits) ||
        (strcmp(type_name, "bool") == 0 && constant.bits > 1))
        fail_at(memory, value->where, "Invalid %s value for specialization constant '%s'",
                type_name, value->text);
    return constant;
}

static offload_shader read_shader(arena *memory, const tree *node) {
    offload_shader shader = {node->where, read_stage(memory, node)};
    tree_check_keys(memory, node, NAMES("Stage", "Entry", "SpecializationConstants"));
    shader.entry = tree_text(memory, tree_require(memory, node, "Entry"));
    const tree *constants = tree_list(memory, tree_find(node, "SpecializationConstants"));
    for (uint32_t i = 0; i < constants->count; i++) {
        shale_specialization constant = read_constant(memory, &constants->items[i]);
        FOR_EACH (earlier, shader.constants)
            if (earlier->id == constant.id)
                fail_at(memory, constants->items[i].where,
                        "gpu-exec: error: Test configuration contains multiple entries for "
                        "specialization constant ID %u.",
                        constant.id);
        PUSH(memory, shader.constants, constant);
    }
    return shader;
}

// Returns a bit for each stage.
static uint32_t read_shaders(arena *memory, offload_test *test, const tree *list) {
    uint32_t stages = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        offload_shader shader = read_shader(memory, &list->items[i]);
        if (stages >> shader.stage & 1)
            fail_at(memory, shader.where, "this stage already has a shader");
        stages |= 1u << shader.stage;
        PUSH(memory, test->shaders, shader);
    }
    bool computes = stages >> SHALE_STAGE_COMPUTE & 1, draws = stages & FIRST_STAGES;
    if (computes ? list->count > 1 : !draws)
        fail_at(memory, list->where,
                "there must be a Compute shader alone, or a Vertex shader or Mesh shader with any "
                "later stages");
    return stages;
}

static offload_buffer *named_buffer(arena *memory, const offload_test *test, const tree *node,
                                    const char *key) {
    const tree *name = tree_require(memory, node, key);
    return offload_find_buffer(memory, test, name->where, tree_text(memory, name));
}

static void read_tolerance(arena *memory, offload_result *result, const tree *node) {
    const value_format *actual = result->actual->format, *expected = result->expected->format;
    if (actual->kind != VALUE_FLOAT || expected->kind != VALUE_FLOAT ||
        actual->size != expected->size)
        fail_at(memory, node->where, "%s compares floats of one format, not %s and %s",
                result->rule_name, actual->name, expected->name);
    result->denormals_may_flush =
        tree_choice_or(memory, node, "DenormMode", NAMES("Any", "FTZ", "Preserve"), 0) == 0;
    result->zero_tolerance = tree_number_or(memory, node, "ZeroTolerance", 0);
    if (result->rule == RULE_ULP)
        result->ulps = offload_required_number(memory, node, "ULPT", 0, UINT32_MAX);
    else
        result->epsilon = tree_number(memory, tree_require(memory, node, "Epsilon"));
}

static offload_result read_result(arena *memory, const offload_test *test, const tree *node) {
    static const struct {
        const char *name;
        const char *keys[8];
    } rules[] = {
#define COMMON_KEYS "Result", "Rule", "Actual", "Expected"
        [RULE_EXACT] = {"BufferExact", {COMMON_KEYS}},
        [RULE_ULP] = {"BufferFloatULP", {COMMON_KEYS, "DenormMode", "ULPT", "ZeroTolerance"}},
        [RULE_EPSILON] = {"BufferFloatEpsilon", {COMMON_KEYS, "DenormMode", "Epsilon"}},
#undef COMMON_KEYS
    };
    offload_rule rule = tree_choice(memory, tree_require(memory, node, "Rule"), NAMES_OF(rules));
    tree_check_keys(memory, node, NAMES_OF(rules[rule].keys));
    offload_result result = {tree_text(memory, tree_require(memory, node, "Result")),
                             rules[rule].name, rule};
    result.actual = named_buffer(memory, test, node, "Actual");
    result.expected = named_buffer(memory, test, node, "Expected");
    if (rule != RULE_EXACT)
        read_tolerance(memory, &result, node);
    return result;
}

// Vulkan has one block for all stages, so theirs are laid over each other. `owners` has a bit for
// each stage that has set a byte.
static void read_pushed_values(arena *memory, offload_test *test, const tree *node,
                               shale_stage stage, uint8_t *owners) {
    tree_check_keys(memory, node, NAMES("Format", "Offset", "Data"));
    const value_format *format = value_format_read(memory, tree_require(memory, node, "Format"));
    size_t offset = offload_required_number(memory, node, "Offset", 0, PUSH_LIMIT);
    const tree *data = tree_list(memory, tree_require(memory, node, "Data"));
    size_t size = (size_t)data->count * format->size;
    if (offset + size > PUSH_LIMIT)
        fail_at(memory, node->where, "push constants are over the limit, %d bytes", PUSH_LIMIT);
    uint8_t *bytes = NEW_ARRAY(memory, uint8_t, size);
    values_read(memory, format, data, bytes);
    while (test->push_constants.count < round_up(offset + size, sizeof(uint32_t)))
        PUSH(memory, test->push_constants, 0);
    for (size_t at = offset; at < offset + size; at++) {
        if (owners[at] & ~(1u << stage) && test->push_constants.items[at] != bytes[at - offset])
            unsupported_at(memory, node->where,
                           "push constants that differ between stages are not supported");
        test->push_constants.items[at] = bytes[at - offset];
        owners[at] |= 1u << stage;
    }
}

static void read_push_constants(arena *memory, offload_test *test, const tree *list) {
    uint8_t owners[PUSH_LIMIT] = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        const tree *block = &list->items[i];
        tree_check_keys(memory, block, NAMES("Stage", "Values"));
        shale_stage stage = read_stage(memory, block);
        const tree *values = tree_list(memory, tree_require(memory, block, "Values"));
        for (uint32_t j = 0; j < values->count; j++)
            read_pushed_values(memory, test, &values->items[j], stage, owners);
    }
}

static void read_vertices(arena *memory, offload_test *test, const tree *bindings) {
    offload_draw *draw = &test->draw;
    const tree *list = tree_list(memory, tree_find(bindings, "VertexAttributes"));
    if (list->count || tree_find(bindings, "VertexBuffer"))
        draw->vertices = named_buffer(memory, test, bindings, "VertexBuffer");
    if (list->count > SHALE_MAX_VERTEX_ATTRIBUTES)
        fail_at(memory, list->where, "the vertex attributes are over the limit, %d",
                SHALE_MAX_VERTEX_ATTRIBUTES);
    uint32_t total_size = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const tree *node = &list->items[i];
        tree_check_keys(memory, node, NAMES("Name", "Format", "Channels", "Offset"));
        offload_attribute attribute = {node->where};
        attribute.format = value_format_read(memory, tree_require(memory, node, "Format"));
        attribute.channels = offload_required_number(memory, node, "Channels", 1, 4);
        attribute.offset = offload_required_number(memory, node, "Offset", 0, UINT16_MAX);
        uint32_t size = attribute.channels * attribute.format->size;
        total_size += size;
        draw->vertex_stride = MAX(draw->vertex_stride, attribute.offset + size);
        PUSH(memory, draw->attributes, attribute);
    }
    if (total_size)
        draw->vertex_count = (uint32_t)(draw->vertices->size / total_size);
}

static void read_draw(arena *memory, offload_test *test, const tree *bindings, bool tessellates) {
    static const struct {
        const char *name;
        shale_topology topology;
    } topologies[] = {
        {"TriangleList", SHALE_TOPOLOGY_TRIANGLE_LIST},
        {"PointList", SHALE_TOPOLOGY_POINT_LIST},
        {"LineList", SHALE_TOPOLOGY_LINE_LIST},
        {"PatchList", SHALE_TOPOLOGY_PATCH_LIST},
    };
    tree_check_keys(memory, bindings,
                    NAMES("RenderTarget", "VertexBuffer", "VertexAttributes", "Topology",
                          "PatchControlPoints"));
    offload_draw *draw = &test->draw;
    draw->target = named_buffer(memory, test, bindings, "RenderTarget");
    draw->topology =
        topologies[tree_choice_or(memory, bindings, "Topology", NAMES_OF(topologies), 0)].topology;
    if (tessellates != (draw->topology == SHALE_TOPOLOGY_PATCH_LIST))
        fail_at(memory, bindings->where,
                "Topology must be PatchList if, and only if, there are Hull and Domain shaders");
    draw->patch_points =
        offload_number(memory, bindings, "PatchControlPoints", 1, SHALE_MAX_PATCH_POINTS, 0);
    read_vertices(memory, test, bindings);
}

static void read_parameters(arena *memory, offload_test *test, const tree *node,
                            bool has_vertices) {
    offload_draw *draw = &test->draw;
    tree_check_keys(memory, node, NAMES(has_vertices ? "VertexCount" : "DispatchGroupCount"));
    draw->vertex_count =
        offload_number(memory, node, "VertexCount", 0, UINT32_MAX, draw->vertex_count);
    const tree *groups = tree_find(node, "DispatchGroupCount");
    if (groups && tree_list(memory, groups)->count != COUNT_OF(test->groups))
        fail_at(memory, groups->where, "DispatchGroupCount must have three numbers");
    for (size_t axis = 0; axis < COUNT_OF(test->groups); axis++)
        test->groups[axis] = groups ? read_number(memory, &groups->items[axis], 0, UINT32_MAX) : 1;
}

offload_test *offload_read(arena *memory, const char *path) {
    const tree *root = tree_load(memory, path, TREE_SKIP_EMPTY_ENTRIES);
    offload_refuse_keys(memory, root,
                        NAMES("RayTracingPipelineConfig", "HitGroups", "ShaderBindingTable"),
                        "ray tracing pipelines");
    tree_check_keys(memory, root,
                    NAMES("Shaders", "Buffers", "DescriptorSets", "Results", "Samplers", "Bindings",
                          "PushConstants", "DispatchParameters", "RuntimeSettings",
                          "AccelerationStructures"));
    offload_test *test = NEW(memory, offload_test);
    test->where = (place){path};
    uint32_t stages =
        read_shaders(memory, test, tree_list(memory, tree_require(memory, root, "Shaders")));
    offload_read_buffers(memory, test, tree_list(memory, tree_require(memory, root, "Buffers")));
    offload_read_samplers(memory, test, tree_list(memory, tree_find(root, "Samplers")));
    test->structures = tree_map(memory, tree_find(root, "AccelerationStructures"));
    offload_read_sets(memory, test,
                      tree_list(memory, tree_require(memory, root, "DescriptorSets")));
    read_push_constants(memory, test, tree_list(memory, tree_find(root, "PushConstants")));
    if (stages & FIRST_STAGES)
        read_draw(memory, test, tree_require(memory, root, "Bindings"),
                  stages >> SHALE_STAGE_TESS_CONTROL & 1);
    read_parameters(memory, test, tree_find(root, "DispatchParameters"),
                    stages >> SHALE_STAGE_VERTEX & 1);

    const tree *results = tree_list(memory, tree_find(root, "Results"));
    for (uint32_t i = 0; i < results->count; i++)
        PUSH(memory, test->results, read_result(memory, test, &results->items[i]));
    return test;
}
