// Type declarations. A type refers only to earlier ones and has a bounded depth, so code may
// recurse over it. What an address points at is no part of its type in that sense.
#include "interp/spirv/loader.h"

// A pointer is a descriptor and an offset; a sampled image is two descriptors.
enum { POINTER_WORDS = 2, SAMPLED_IMAGE_WORDS = 2 };

static uint32_t saturated(uint64_t words) {
    return (uint32_t)MIN(words, UINT32_MAX);
}

// Reads a type that `outer` is made from.
static const spirv_type *part(const spirv_reader *reader, spirv_type *outer, uint32_t at) {
    const spirv_type *type = spirv_type_operand(reader, at);
    if (type->depth >= SPIRV_MAX_TYPE_DEPTH)
        spirv_invalid(reader, "types nest deeper than the limit of %d", SPIRV_MAX_TYPE_DEPTH);
    if (outer->kind != TYPE_FUNCTION && (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION))
        spirv_invalid(reader, "%%%u is a type without values", reader->at[at]);
    outer->depth = MAX(outer->depth, type->depth + 1);
    outer->is_opaque |= type->is_opaque;
    return type;
}

static void set_scalar(spirv_type *type, uint32_t bits) {
    type->scalar = type;
    type->bits = bits;
    type->words = bits == 64 ? 2 : 1;
}

static void read_bool(const spirv_reader *reader, spirv_type *type) {
    (void)reader;
    set_scalar(type, 32);
}

static void read_number(const spirv_reader *reader, spirv_type *type) {
    uint32_t bits = operand(reader, 2);
    if (bits != 16 && bits != 32 && bits != 64 && (bits != 8 || type->kind != TYPE_INT))
        spirv_invalid(reader, "there is no such type of %u bits", bits);
    set_scalar(type, bits);
    type->is_signed = type->kind == TYPE_INT && operand(reader, 3);
}

static void read_vector_or_matrix(const spirv_reader *reader, spirv_type *type) {
    const spirv_type *element = type->element = part(reader, type, 2);
    if (type->kind == TYPE_VECTOR && (element->scalar != element || is_address(element)))
        spirv_invalid(reader, "the components of a vector must be scalars");
    if (type->kind == TYPE_MATRIX &&
        (element->kind != TYPE_VECTOR || element->scalar->kind != TYPE_FLOAT))
        spirv_invalid(reader, "the columns of a matrix must be vectors of floats");
    type->count = operand(reader, 3);
    if (type->count < 2 || type->count > SPIRV_MAX_COMPONENTS)
        spirv_invalid(reader, "the size must be 2, 3 or 4, not %u", type->count);
    type->scalar = element->scalar;
    type->words = type->count * element->words;
}

static void read_array(const spirv_reader *reader, spirv_type *type) {
    type->element = part(reader, type, 2);
    if (opcode_of(reader->at) == SpvOpTypeRuntimeArray)
        return;
    uint64_t length = spirv_integer_operand(reader, 3);
    // Programs such as llama.cpp specialize the arrays that a variant does not use to no length.
    if (opcode_of(spirv_definition(reader, 3)->instruction) >= SpvOpSpecConstantTrue)
        length = MAX(length, 1);
    if (length == 0 || length > INT32_MAX)
        spirv_invalid(reader, "an array cannot have %llu elements", (unsigned long long)length);
    type->count = (uint32_t)length;
    type->words = saturated(length * type->element->words);
}

static void read_members(const spirv_reader *reader, spirv_type *type, uint32_t first_operand) {
    type->count = length_of(reader->at) - first_operand;
    spirv_member *members = NEW_ARRAY(reader->memory, spirv_member, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        members[i] =
            (spirv_member){part(reader, type, first_operand + i),
                           spirv_member_annotations(reader->module, reader->at[1], i), type->words};
        type->words = saturated((uint64_t)type->words + members[i].type->words);
    }
    type->members = members;
}

static void read_struct(const spirv_reader *reader, spirv_type *type) {
    read_members(reader, type, 2);
}

static void read_function(const spirv_reader *reader, spirv_type *type) {
    type->element = part(reader, type, 2);
    read_members(reader, type, 3);
}

static void read_pointer(const spirv_reader *reader, spirv_type *type) {
    static const annotations no_notes = {.name = "", .semantic = ""};
    static const spirv_type undeclared = {TYPE_STRUCT, &no_notes};
    bool is_forward = opcode_of(reader->at) == SpvOpTypeForwardPointer;
    type->storage = operand(reader, 2);
    type->element = is_forward ? &undeclared : part(reader, type, 3);
    type->words = POINTER_WORDS;
    if (is_address(type)) {
        set_scalar(type, 64);
        type->is_opaque = false;
        type->depth = 0;
    } else if (is_forward || spirv_find(reader->module, reader->at[1])) {
        spirv_invalid(reader, "only a pointer in PhysicalStorageBuffer can be declared ahead");
    }
}

static void read_image(const spirv_reader *reader, spirv_type *type) {
    enum { SAMPLED_AS_STORAGE = 2 };
    type->element = part(reader, type, 2);
    if (type->element->kind != TYPE_INT && type->element->kind != TYPE_FLOAT)
        spirv_invalid(reader, "the sampled type must be an integer or a float");
    type->dimension = operand(reader, 3);
    if (type->dimension > SpvDimSubpassData || type->dimension == SpvDimRect)
        spirv_invalid(reader, "Vulkan has no images of dimension %u", type->dimension);
    type->layered = operand(reader, 5);
    type->multisampled = operand(reader, 6);
    type->is_storage = operand(reader, 7) == SAMPLED_AS_STORAGE;
    bool is_flat = type->dimension == SpvDim2D || type->dimension == SpvDimSubpassData;
    if ((type->multisampled && !is_flat) ||
        (type->layered && (type->dimension == SpvDim3D || type->dimension == SpvDimBuffer)))
        spirv_invalid(reader, "an image of this dimension cannot have layers or samples");
    type->words = 1;
}

static void read_sampler(const spirv_reader *reader, spirv_type *type) {
    (void)reader;
    type->words = 1;
}

static void read_sampled_image(const spirv_reader *reader, spirv_type *type) {
    type->element = part(reader, type, 2);
    if (type->element->kind != TYPE_IMAGE)
        spirv_invalid(reader, "%%%u is not an image type", reader->at[2]);
    type->words = SAMPLED_IMAGE_WORDS;
}

static void read_ray_type(const spirv_reader *reader, spirv_type *type) {
    (void)reader;
    type->words = type->kind == TYPE_RAY_QUERY ? SPIRV_RAY_QUERY_WORDS : POINTER_WORDS;
}

bool spirv_read_type(spirv_loader *loader, definition *result) {
    static const struct {
        uint32_t opcode;
        type_kind kind;
        void (*read)(const spirv_reader *reader, spirv_type *type);
    } declarations[] = {
        {SpvOpTypeVoid, TYPE_VOID, NULL},
        {SpvOpTypeBool, TYPE_BOOL, read_bool},
        {SpvOpTypeInt, TYPE_INT, read_number},
        {SpvOpTypeFloat, TYPE_FLOAT, read_number},
        {SpvOpTypeVector, TYPE_VECTOR, read_vector_or_matrix},
        {SpvOpTypeMatrix, TYPE_MATRIX, read_vector_or_matrix},
        {SpvOpTypeArray, TYPE_ARRAY, read_array},
        {SpvOpTypeRuntimeArray, TYPE_ARRAY, read_array},
        {SpvOpTypeStruct, TYPE_STRUCT, read_struct},
        {SpvOpTypePointer, TYPE_POINTER, read_pointer},
        {SpvOpTypeForwardPointer, TYPE_POINTER, read_pointer},
        {SpvOpTypeFunction, TYPE_FUNCTION, read_function},
        {SpvOpTypeImage, TYPE_IMAGE, read_image},
        {SpvOpTypeSampler, TYPE_SAMPLER, read_sampler},
        {SpvOpTypeSampledImage, TYPE_SAMPLED_IMAGE, read_sampled_image},
        {SpvOpTypeAccelerationStructureKHR, TYPE_ACCELERATION_STRUCTURE, read_ray_type},
        {SpvOpTypeRayQueryKHR, TYPE_RAY_QUERY, read_ray_type},
    };
    const spirv_reader *reader = &loader->reader;
    for (size_t i = 0; i < COUNT_OF(declarations); i++) {
        if (declarations[i].opcode != opcode_of(reader->at))
            continue;
        // Other types already refer to a pointer that was declared ahead.
        const definition *ahead = spirv_find(loader->module, result->id);
        spirv_type *type = ahead ? (spirv_type *)ahead->type : NEW(reader->memory, spirv_type);
        type->kind = declarations[i].kind;
        type->notes = spirv_annotations(loader->module, result->id);
        type->is_opaque = type->kind >= TYPE_POINTER;
        if (declarations[i].read)
            declarations[i].read(reader, type);
        result->kind = DEFINED_TYPE;
        result->type = type;
        return true;
    }
    return false;
}
