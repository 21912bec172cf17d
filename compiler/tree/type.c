// Makes each type once, and spells types for messages.
#include "compiler/tree/ast.h"

#include <inttypes.h>

const scalar_info hlsl_scalars[SCALAR_KIND_COUNT] = {
    [SCALAR_BOOL] = {"bool", FAMILY_BOOL, 32},
    [SCALAR_LITERAL_INT] = {"literal int", FAMILY_SIGNED, 64},
    [SCALAR_MIN12INT] = {"min12int", FAMILY_SIGNED, 32},
    [SCALAR_MIN16INT] = {"min16int", FAMILY_SIGNED, 32},
    [SCALAR_MIN16UINT] = {"min16uint", FAMILY_UNSIGNED, 32},
    [SCALAR_INT16] = {"int16_t", FAMILY_SIGNED, 16},
    [SCALAR_UINT16] = {"uint16_t", FAMILY_UNSIGNED, 16},
    [SCALAR_INT] = {"int", FAMILY_SIGNED, 32},
    [SCALAR_UINT] = {"uint", FAMILY_UNSIGNED, 32},
    [SCALAR_INT64] = {"int64_t", FAMILY_SIGNED, 64},
    [SCALAR_UINT64] = {"uint64_t", FAMILY_UNSIGNED, 64},
    [SCALAR_LITERAL_FLOAT] = {"literal float", FAMILY_FLOAT, 64},
    [SCALAR_MIN10FLOAT] = {"min10float", FAMILY_FLOAT, 32},
    [SCALAR_MIN16FLOAT] = {"min16float", FAMILY_FLOAT, 32},
    [SCALAR_FLOAT16] = {"half", FAMILY_FLOAT, 16},
    [SCALAR_HALF] = {"half", FAMILY_FLOAT, 32},
    [SCALAR_FLOAT] = {"float", FAMILY_FLOAT, 32},
    [SCALAR_DOUBLE] = {"double", FAMILY_FLOAT, 64},
};

scalar_kind scalar_integer(unsigned bits, bool is_signed) {
    return (bits == 16 ? SCALAR_INT16 : bits == 32 ? SCALAR_INT : SCALAR_INT64) + !is_signed;
}

enum {
    SAMPLED = RESOURCE_TEXTURE | RESOURCE_MIPS,
    COMBINED = SAMPLED | RESOURCE_COMBINED,
    MULTISAMPLED = RESOURCE_TEXTURE | RESOURCE_MULTISAMPLED,
    STORAGE = RESOURCE_TEXTURE | RESOURCE_WRITABLE,
    ORDERED = RESOURCE_WRITABLE | RESOURCE_ORDERED,
    CUBE = RESOURCE_CUBE | RESOURCE_GATHERS,
};

const resource_shape hlsl_resource_shapes[] = {
    {"SamplerState", RESOURCE_SAMPLER},
    {"SamplerComparisonState", RESOURCE_SAMPLER | RESOURCE_COMPARES},
    {"Texture1D", SAMPLED, 1},
    {"Texture1DArray", SAMPLED | RESOURCE_ARRAYED, 1},
    {"Texture2D", SAMPLED | RESOURCE_GATHERS, 2},
    {"Texture2DArray", SAMPLED | RESOURCE_GATHERS | RESOURCE_ARRAYED, 2},
    {"Texture2DMS", MULTISAMPLED, 2},
    {"Texture2DMSArray", MULTISAMPLED | RESOURCE_ARRAYED, 2},
    {"Texture3D", SAMPLED | RESOURCE_VOLUME, 3},
    {"TextureCube", SAMPLED | CUBE, 3},
    {"TextureCubeArray", SAMPLED | CUBE | RESOURCE_ARRAYED, 3},
    {"RWTexture1D", STORAGE, 1},
    {"RWTexture1DArray", STORAGE | RESOURCE_ARRAYED, 1},
    {"RWTexture2D", STORAGE, 2},
    {"RWTexture2DArray", STORAGE | RESOURCE_ARRAYED, 2},
    {"RWTexture2DMS", STORAGE | MULTISAMPLED, 2},
    {"RWTexture2DMSArray", STORAGE | MULTISAMPLED | RESOURCE_ARRAYED, 2},
    {"RWTexture3D", STORAGE, 3},
    {"Buffer", RESOURCE_TEXEL_BUFFER, 1},
    {"RWBuffer", RESOURCE_TEXEL_BUFFER | RESOURCE_WRITABLE, 1},
    {"StructuredBuffer", RESOURCE_STRUCTURED, 1},
    {"RWStructuredBuffer", RESOURCE_STRUCTURED | RESOURCE_WRITABLE, 1},
    {"AppendStructuredBuffer", RESOURCE_STRUCTURED | RESOURCE_WRITABLE | RESOURCE_APPENDS},
    {"ConsumeStructuredBuffer", RESOURCE_STRUCTURED | RESOURCE_WRITABLE | RESOURCE_CONSUMES},
    {"ByteAddressBuffer", RESOURCE_RAW},
    {"RWByteAddressBuffer", RESOURCE_RAW | RESOURCE_WRITABLE},
    {"ConstantBuffer", RESOURCE_BLOCK | RESOURCE_UNIFORM},
    {"TextureBuffer", RESOURCE_BLOCK},
    {"RasterizerOrderedTexture1D", STORAGE | ORDERED, 1},
    {"RasterizerOrderedTexture1DArray", STORAGE | ORDERED | RESOURCE_ARRAYED, 1},
    {"RasterizerOrderedTexture2D", STORAGE | ORDERED, 2},
    {"RasterizerOrderedTexture2DArray", STORAGE | ORDERED | RESOURCE_ARRAYED, 2},
    {"RasterizerOrderedTexture3D", STORAGE | ORDERED, 3},
    {"RasterizerOrderedBuffer", RESOURCE_TEXEL_BUFFER | ORDERED, 1},
    {"RasterizerOrderedStructuredBuffer", RESOURCE_STRUCTURED | ORDERED, 1},
    {"RasterizerOrderedByteAddressBuffer", RESOURCE_RAW | ORDERED},
    {"PointStream", RESOURCE_STREAM, 1},
    {"LineStream", RESOURCE_STREAM, 2},
    {"TriangleStream", RESOURCE_STREAM, 3},
    {"RaytracingAccelerationStructure", RESOURCE_ACCELERATION},
    {"RayQuery", RESOURCE_QUERY},
    {"SubpassInput", RESOURCE_SUBPASS, 2},
    {"SubpassInputMS", RESOURCE_SUBPASS | RESOURCE_MULTISAMPLED, 2},
    {"vk::SubpassInput", RESOURCE_SUBPASS, 2},
    {"vk::SubpassInputMS", RESOURCE_SUBPASS | RESOURCE_MULTISAMPLED, 2},
    {"vk::SampledTexture1D", COMBINED, 1},
    {"vk::SampledTexture1DArray", COMBINED | RESOURCE_ARRAYED, 1},
    {"vk::SampledTexture2D", COMBINED | RESOURCE_GATHERS, 2},
    {"vk::SampledTexture2DArray", COMBINED | RESOURCE_GATHERS | RESOURCE_ARRAYED, 2},
    {"vk::SampledTexture2DMS", MULTISAMPLED | RESOURCE_COMBINED, 2},
    {"vk::SampledTexture2DMSArray", MULTISAMPLED | RESOURCE_COMBINED | RESOURCE_ARRAYED, 2},
    {"vk::SampledTexture3D", COMBINED | RESOURCE_VOLUME, 3},
    {"vk::SampledTextureCUBE", COMBINED | CUBE, 3},
    {"vk::SampledTextureCUBEArray", COMBINED | CUBE | RESOURCE_ARRAYED, 3},
    {NULL},
};

const resource_shape *type_find_shape(const char *name) {
    for (const resource_shape *shape = hlsl_resource_shapes; shape->name; shape++)
        if (shape->name[0] == name[0] && strcmp(shape->name, name) == 0)
            return shape;
    return NULL;
}

hlsl_type *type_create(unit *job, type_kind kind) {
    hlsl_type *type = NEW(job->memory, hlsl_type);
    type->kind = kind;
    type->number = job->type_count++;
    return type;
}

// Returns the type with this key. A new one has only its kind and number.
static hlsl_type *intern(unit *job, type_kind kind, const void *part, uint64_t first,
                         uint64_t second) {
    uint64_t key[] = {kind, (uintptr_t)part, first, second};
    map_entry *entry = map_insert(job->memory, &job->types, key, sizeof key);
    if (!entry->pointer)
        entry->pointer = type_create(job, kind);
    return entry->pointer;
}

const hlsl_type *type_basic(unit *job, type_kind kind) {
    return intern(job, kind, NULL, 0, 0);
}

const hlsl_type *type_numeric(unit *job, type_kind kind, scalar_kind scalar, unsigned rows,
                              unsigned columns) {
    enum { SHAPES = 1 + MAX_COMPONENTS + MAX_COMPONENTS * MAX_COMPONENTS };
    if (!job->numeric_types)
        job->numeric_types = NEW_ARRAY(job->memory, const hlsl_type *, SCALAR_KIND_COUNT *SHAPES);
    unsigned shape = kind == TYPE_MATRIX   ? rows * MAX_COMPONENTS + columns
                     : kind == TYPE_VECTOR ? columns
                                           : 0;
    const hlsl_type **known = &job->numeric_types[scalar * SHAPES + shape];
    if (!*known) {
        hlsl_type *type = type_create(job, kind);
        type->scalar = scalar;
        type->rows = (uint8_t)rows;
        type->columns = (uint8_t)columns;
        type->leaf_count = rows * columns;
        *known = type;
    }
    return *known;
}

const hlsl_type *type_scalar(unit *job, scalar_kind scalar) {
    return type_numeric(job, TYPE_SCALAR, scalar, 1, 1);
}

const hlsl_type *type_vector(unit *job, scalar_kind scalar, unsigned count) {
    return type_numeric(job, count == 1 ? TYPE_SCALAR : TYPE_VECTOR, scalar, 1, count);
}

const hlsl_type *type_with_scalar(unit *job, const hlsl_type *type, scalar_kind scalar) {
    return type_numeric(job, type->kind == TYPE_ENUM ? TYPE_SCALAR : type->kind, scalar, type->rows,
                        type->columns);
}

void type_check_size(unit *job, uint64_t leaves, uint32_t depth, location at) {
    if (leaves > LIMIT_SCALARS)
        diagnose_limit(job, at, "scalars in one type", LIMIT_SCALARS);
    if (depth >= LIMIT_NESTING)
        diagnose_limit(job, at, "types inside one another", LIMIT_NESTING);
}

const hlsl_type *type_array(unit *job, const hlsl_type *element, uint64_t length, patch_role patch,
                            location at) {
    if (element->kind == TYPE_ERROR)
        return element;
    uint64_t counted = MIN(MAX(length, 1), LIMIT_SCALARS + 1u);
    type_check_size(job, counted * MAX(element->leaf_count, 1), element->depth + 1, at);
    hlsl_type *type = intern(job, TYPE_ARRAY, element, length, patch);
    type->element = element;
    type->length = (uint32_t)length;
    type->patch = patch;
    type->leaf_count = (uint32_t)counted * element->leaf_count;
    type->resource_count = (uint32_t)counted * element->resource_count;
    type->holds_queries = element->holds_queries;
    type->depth = element->depth + 1;
    return type;
}

const hlsl_type *type_resource(unit *job, const resource_shape *shape, const hlsl_type *element) {
    hlsl_type *type = intern(job, TYPE_RESOURCE, element, (uintptr_t)shape, 0);
    type->shape = shape;
    type->element = element;
    type->leaf_count = type->resource_count = 1;
    return type;
}

const hlsl_type *type_ray_query(unit *job, const hlsl_type *flags) {
    hlsl_type *type = intern(job, TYPE_RAY_QUERY, flags, 0, 0);
    type->shape = type_find_shape("RayQuery");
    type->element = flags;
    type->holds_queries = true;
    return type;
}

const hlsl_type *type_value(unit *job, int64_t value) {
    hlsl_type *type = intern(job, TYPE_VALUE, NULL, (uint64_t)value, 0);
    type->value = value;
    return type;
}

const ast_variable *type_field_of_leaf(const hlsl_type *type, uint32_t leaf) {
    ast_variable *const *fields = type->record->fields.items;
    size_t low = 0, high = type->record->fields.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(fields[middle]->first_leaf <= leaf ? &low : &high) = middle;
    }
    return fields[low];
}

bool type_has_bit_fields(const hlsl_type *type) {
    type = type_innermost(type);
    if (type->kind == TYPE_STRUCT)
        FOR_EACH (field, type->record->fields)
            if ((*field)->bit_width || type_has_bit_fields((*field)->type))
                return true;
    return false;
}

const hlsl_type *type_leaf(const hlsl_type *type, uint32_t index, const ast_variable **field) {
    if (field)
        *field = NULL;
    if (type->kind == TYPE_ARRAY)
        return type_leaf(type->element, index % type->element->leaf_count, field);
    if (type->kind != TYPE_STRUCT)
        return type;
    const ast_variable *own = type_field_of_leaf(type, index);
    const hlsl_type *leaf = type_leaf(own->type, index - own->first_leaf, field);
    if (field && !*field)
        *field = own;
    return leaf;
}

uint32_t type_source_leaf(const hlsl_type *from, const hlsl_type *to, uint32_t leaf) {
    if (from->kind == TYPE_MATRIX && to->kind == TYPE_MATRIX && from->leaf_count > 1)
        return leaf / to->columns * from->columns + leaf % to->columns;
    return from->leaf_count == 1 ? 0 : leaf;
}

type_extent type_packed_size(const hlsl_type *type) {
    if (type_is_numeric(type))
        return (type_extent){type->leaf_count * type_bits(type) / 8, type_bits(type) / 8};
    if (type->kind == TYPE_ARRAY) {
        type_extent element = type_packed_size(type->element);
        return (type_extent){element.size * type->length, element.alignment};
    }
    type_extent whole = {0, 1};
    for (size_t i = 0; type->record && i < type->record->fields.count; i++) {
        const ast_variable *field = type->record->fields.items[i];
        type_extent part = field->bit_offset ? (type_extent){0, 1} : type_packed_size(field->type);
        whole.size = (uint32_t)round_up(whole.size, part.alignment) + part.size;
        whole.alignment = MAX(whole.alignment, part.alignment);
    }
    return (type_extent){(uint32_t)round_up(whole.size, whole.alignment), whole.alignment};
}

const hlsl_type *type_innermost(const hlsl_type *type) {
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type;
}

static const char *array_name(unit *job, const hlsl_type *type) {
    if (type->patch)
        return arena_format(job->memory, "%sPatch<%s, %u>",
                            type->patch == PATCH_INPUT ? "Input" : "Output",
                            type_name(job, type->element), type->length);
    text_buffer text = {0};
    text_format(job->memory, &text, "%s", type_name(job, type_innermost(type)));
    for (; type->kind == TYPE_ARRAY; type = type->element)
        text_format(job->memory, &text, "[%.0u]", type->length);
    return text.items;
}

const char *type_name(unit *job, const hlsl_type *type) {
    const char *scalar = hlsl_scalars[type->scalar].name;
    switch (type->kind) {
    case TYPE_VOID: return "void";
    case TYPE_STRING: return "string";
    case TYPE_SCALAR: return scalar;
    case TYPE_VECTOR: return arena_format(job->memory, "%s%u", scalar, type->columns);
    case TYPE_MATRIX:
        return arena_format(job->memory, "%s%ux%u", scalar, type->rows, type->columns);
    case TYPE_ENUM:
    case TYPE_STRUCT: return type->record->name;
    case TYPE_ARRAY: return array_name(job, type);
    case TYPE_VALUE: return arena_format(job->memory, "%" PRId64, type->value);
    case TYPE_TEMPLATE: return type->name;
    case TYPE_RAY_QUERY:
    case TYPE_RESOURCE:
        return type->element ? arena_format(job->memory, "%s<%s>", type->shape->name,
                                            type_name(job, type->element))
                             : type->shape->name;
    default: return "?";
    }
}

const char *type_list_name(unit *job, const hlsl_type *const *types, size_t count) {
    enum { MAX_LENGTH = 200 }; // the names of nested templates can double at each level
    text_buffer text = {0};
    for (size_t i = 0; i < count && text.count <= MAX_LENGTH; i++)
        text_format(job->memory, &text, "%s%s", i ? ", " : "", type_name(job, types[i]));
    if (text.count > MAX_LENGTH)
        return arena_format(job->memory, "%.*s...", MAX_LENGTH, text.items);
    return text.count ? text.items : "";
}
