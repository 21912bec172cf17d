// Reads a pipeline's buffers and samplers, and the descriptor sets that bind them.
#include "harness/offload/read.h"

#include "harness/scalar.h"

#include <float.h>
#include <inttypes.h>

enum { ARRAY_LIMIT = 1 << 16 };

offload_buffer *offload_find_buffer(arena *memory, const offload_test *test, place where,
                                    const char *name) {
    name_list names = {(const char *const *)test->buffers.items, test->buffers.count,
                       sizeof(offload_buffer)};
    int index = names_find(names, name);
    if (index < 0)
        fail_at(memory, where, "no buffer is called '%s'%s", name, names_hint(memory, names, name));
    return &test->buffers.items[index];
}

static void allocate_contents(arena *memory, offload_buffer *buffer, size_t size) {
    if (size * buffer->array_size > BUFFER_SIZE_LIMIT)
        fail_at(memory, buffer->where, "buffer '%s' is over the limit, %d MiB", buffer->name,
                BUFFER_SIZE_LIMIT >> 20);
    buffer->size = size;
    buffer->bytes = arena_allocate(memory, buffer->array_size, size);
}

static void read_fill(arena *memory, offload_buffer *buffer, const tree *node) {
    allocate_contents(memory, buffer,
                      offload_required_number(memory, node, "FillSize", 0, UINT32_MAX));
    const tree *value = tree_find(node, "FillValue");
    uint64_t bits = value ? value_read(memory, buffer->format, value) : 0;
    uint32_t step = buffer->format->size;
    for (uint32_t i = 0; bits && i < buffer->array_size; i++)
        for (size_t at = 0; at + step <= buffer->size; at += step)
            scalar_store(offload_contents(buffer, i) + at, step, bits);
}

static void read_data(arena *memory, offload_buffer *buffer, const tree *data) {
    const tree *lists = buffer->array_size > 1 ? data->items : data;
    if (buffer->array_size > 1 && data->count != buffer->array_size)
        fail_at(memory, data->where, "ArraySize is %u, but Data has %u entries", buffer->array_size,
                data->count);
    allocate_contents(memory, buffer, (size_t)lists->count * buffer->format->size);
    for (uint32_t i = 0; i < buffer->array_size; i++) {
        const tree *list = tree_list(memory, &lists[i]);
        if (list->count != lists->count)
            fail_at(memory, list->where, "this list has %u values, but the first has %u",
                    list->count, lists->count);
        values_read(memory, buffer->format, list, offload_contents(buffer, i));
    }
}

static void read_dimensions(arena *memory, offload_buffer *buffer, const tree *node) {
    tree_check_keys(memory, node, NAMES("Width", "Height", "Depth", "MipLevels"));
    buffer->width = offload_required_number(memory, node, "Width", 0, UINT16_MAX);
    buffer->height = offload_required_number(memory, node, "Height", 0, UINT16_MAX);
    buffer->depth = offload_required_number(memory, node, "Depth", 0, UINT16_MAX);
    buffer->levels = offload_number(memory, node, "MipLevels", 1, IMAGE_LEVEL_LIMIT, 1);
    uint64_t texels = (uint64_t)buffer->width * buffer->height * buffer->depth;
    for (uint32_t level = 1; level < buffer->levels; level++)
        texels += (uint64_t)MAX(buffer->width >> level, 1) * MAX(buffer->height >> level, 1) *
                  MAX(buffer->depth >> level, 1);
    uint64_t size = MIN(texels, UINT32_MAX) * offload_element_size(buffer);
    if (buffer->width && size != buffer->size)
        fail_at(memory, node->where,
                "Buffer '%s' size (%zu) does not match OutputProps dimensions (%" PRIu64 ")",
                buffer->name, buffer->size, size);
}

static offload_buffer read_buffer(arena *memory, const tree *node) {
    tree_check_keys(memory, node,
                    NAMES("Name", "Format", "Channels", "Stride", "ArraySize", "OutputProps",
                          "Data", "FillSize", "FillValue"));
    offload_buffer buffer = {tree_text(memory, tree_require(memory, node, "Name")), node->where};
    buffer.format = value_format_read(memory, tree_require(memory, node, "Format"));
    buffer.channels = offload_number(memory, node, "Channels", 1, 4, 1);
    buffer.stride = offload_number(memory, node, "Stride", 0, INT32_MAX, 0);
    buffer.array_size = offload_number(memory, node, "ArraySize", 1, ARRAY_LIMIT, 1);
    buffer.levels = 1;
    if (buffer.stride && buffer.channels > 1)
        fail_at(memory, node->where, "buffer '%s' cannot have both Stride and Channels",
                buffer.name);

    const tree *data = tree_find(node, "Data");
    if ((data != NULL) == (tree_find(node, "FillSize") || tree_find(node, "FillValue")))
        fail_at(memory, node->where, "buffer '%s' needs Data or else FillSize, not both",
                buffer.name);
    if (data)
        read_data(memory, &buffer, tree_list(memory, data));
    else
        read_fill(memory, &buffer, node);
    if (tree_find(node, "OutputProps"))
        read_dimensions(memory, &buffer, tree_find(node, "OutputProps"));
    return buffer;
}

void offload_read_buffers(arena *memory, offload_test *test, const tree *list) {
    for (uint32_t i = 0; i < list->count; i++)
        PUSH(memory, test->buffers, read_buffer(memory, &list->items[i]));
}

static offload_sampler read_sampler(arena *memory, const tree *node) {
    static const struct {
        const char *name;
        shale_address_mode mode;
    } modes[] = {
        {"Clamp", SHALE_ADDRESS_CLAMP},
        {"Repeat", SHALE_ADDRESS_REPEAT},
        {"Mirror", SHALE_ADDRESS_MIRROR},
        {"Border", SHALE_ADDRESS_BORDER},
        {"MirrorOnce", SHALE_ADDRESS_MIRROR_ONCE},
    };
    static const char *const filters[] = {
        [SHALE_FILTER_LINEAR] = "Linear", [SHALE_FILTER_NEAREST] = "Nearest"};
    static const char *const comparisons[] = {"Never",   "Less",     "Equal",        "LessEqual",
                                              "Greater", "NotEqual", "GreaterEqual", "Always"};
    tree_check_keys(memory, node,
                    NAMES("Name", "Kind", "MinFilter", "MagFilter", "Address", "MinLOD", "MaxLOD",
                          "MipLODBias", "ComparisonOp"));
    const char *name = tree_text(memory, tree_require(memory, node, "Name"));
    shale_address_mode mode =
        modes[tree_choice_or(memory, node, "Address", NAMES_OF(modes), 0)].mode;
    shale_sampler_desc desc = {
        .mag_filter = tree_choice_or(memory, node, "MagFilter", NAMES_OF(filters), 0),
        .min_filter = tree_choice_or(memory, node, "MinFilter", NAMES_OF(filters), 0),
        .mip = SHALE_MIP_NEAREST,
        .address = {mode, mode, mode},
        .compare = SHALE_COMPARE_NEVER +
                   tree_choice_or(memory, node, "ComparisonOp", NAMES_OF(comparisons), 0),
        .lod_bias = (float)tree_number_or(memory, node, "MipLODBias", 0),
        .min_lod = (float)tree_number_or(memory, node, "MinLOD", 0),
        .max_lod = (float)tree_number_or(memory, node, "MaxLOD", FLT_MAX),
        .has_max_lod = true,
    };
    bool compares = tree_choice_or(memory, node, "Kind", NAMES("Sampler", "SamplerComparison"), 0);
    if (compares == (desc.compare == SHALE_COMPARE_NEVER))
        fail_at(memory, node->where,
                "sampler '%s' must have a ComparisonOp other than Never if, and only if, its Kind "
                "is SamplerComparison",
                name);
    desc.compare = compares ? desc.compare : SHALE_COMPARE_DEFAULT;
    return (offload_sampler){name, desc};
}

void offload_read_samplers(arena *memory, offload_test *test, const tree *list) {
    for (uint32_t i = 0; i < list->count; i++)
        PUSH(memory, test->samplers, read_sampler(memory, &list->items[i]));
}

static const offload_resource_kind resource_kinds[] = {
    {"StructuredBuffer", STORAGE_BUFFER},
    {"RWStructuredBuffer", STORAGE_BUFFER, .writable = true},
    {"ByteAddressBuffer", STORAGE_BUFFER},
    {"RWByteAddressBuffer", STORAGE_BUFFER, .writable = true},
    {"ConstantBuffer", STORAGE_BUFFER},
    {"Buffer", STORAGE_TEXEL_BUFFER},
    {"RWBuffer", STORAGE_TEXEL_BUFFER, .writable = true},
    {"Texture2D", STORAGE_IMAGE},
    {"RWTexture2D", STORAGE_IMAGE, .writable = true},
    {"SampledTexture2D", STORAGE_IMAGE, .has_sampler = true},
    {"AccelerationStructure", STORAGE_STRUCTURE},
    {"Sampler", STORAGE_NONE, .has_sampler = true},
};

static const offload_sampler *find_sampler(arena *memory, const offload_test *test,
                                           const tree *name) {
    FOR_EACH (sampler, test->samplers)
        if (strcmp(sampler->name, name->text) == 0)
            return sampler;
    fail_at(memory, name->where, "no sampler is called '%s'", name->text);
}

static void read_counter(arena *memory, offload_resource *resource, const tree *binding) {
    if (!resource->buffer)
        fail_at(memory, resource->where, "%s cannot have a counter",
                resource->structure ? "an acceleration structure" : "a sampler");
    if (binding && !tree_find(binding, "CounterBinding"))
        fail_at(memory, binding->where,
                "No CounterBinding provided for resource '%s' with a counter",
                resource->buffer->name);
    resource->has_counter = true;
    if (binding)
        resource->counter_binding =
            offload_required_number(memory, binding, "CounterBinding", 0, UINT32_MAX);
    resource->buffer->counters = NEW_ARRAY(memory, uint32_t, resource->buffer->array_size);
}

static offload_resource read_resource(arena *memory, const offload_test *test, const tree *node,
                                      uint32_t set) {
    offload_refuse_keys(memory, node, NAMES("TilesMapped"), "sparse resources");
    if (tree_bool_or(memory, node, "IsReserved", false))
        unsupported_at(memory, node->where, "sparse resources are not supported");
    tree_check_keys(memory, node,
                    NAMES("Name", "Kind", "VulkanBinding", "DirectXBinding", "HeapIndex",
                          "HasCounter", "IsReserved"));
    tree_check_keys(memory, tree_find(node, "DirectXBinding"), NAMES("Register", "Space"));
    const tree *kind = tree_require(memory, node, "Kind");
    offload_resource resource = {
        node->where, &resource_kinds[tree_choice(memory, kind, NAMES_OF(resource_kinds))],
        .set = set};

    const tree *name = tree_require(memory, node, "Name");
    const char *text = tree_text(memory, name);
    if (resource.kind->storage == STORAGE_STRUCTURE)
        resource.structure = name;
    else if (resource.kind->storage != STORAGE_NONE)
        resource.buffer = offload_find_buffer(memory, test, name->where, text);
    if (resource.kind->has_sampler)
        resource.sampler = find_sampler(memory, test, name);

    const tree *binding = NULL;
    if (tree_find(node, "HeapIndex")) {
        if (tree_find(node, "DirectXBinding"))
            fail_at(memory, node->where, "give 'DirectXBinding' or 'HeapIndex', not both");
        resource.set = resource.kind->storage ? SHALE_RESOURCE_HEAP : SHALE_SAMPLER_HEAP;
        resource.heap_index = offload_required_number(memory, node, "HeapIndex", 0, INT32_MAX);
    } else {
        binding = tree_require(memory, node, "VulkanBinding");
        tree_check_keys(memory, binding, NAMES("Binding", "CounterBinding"));
        resource.binding = offload_required_number(memory, binding, "Binding", 0, UINT32_MAX);
    }
    if (tree_bool_or(memory, node, "HasCounter", false))
        read_counter(memory, &resource, binding);
    return resource;
}

void offload_read_sets(arena *memory, offload_test *test, const tree *list) {
    for (uint32_t set = 0; set < list->count; set++) {
        const tree *node = &list->items[set];
        tree_check_keys(memory, node, NAMES("Resources"));
        const tree *resources = tree_list(memory, tree_require(memory, node, "Resources"));
        for (uint32_t i = 0; i < resources->count; i++)
            PUSH(memory, test->resources, read_resource(memory, test, &resources->items[i], set));
    }
}
