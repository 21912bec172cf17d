// Vulkan's rules for global variables: locations, kinds of resource, and layouts of blocks.
#include "interp/spirv/variables.h"

static const uint32_t INHERITED_FLAGS = 1 << DECORATION_PATCH | 1 << DECORATION_FLAT |
                                        1 << DECORATION_NO_PERSPECTIVE | 1 << DECORATION_CENTROID |
                                        1 << DECORATION_SAMPLE | 1 << DECORATION_PER_PRIMITIVE;

uint32_t spirv_location_count(const spirv_type *type) {
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX)
        return type->count * spirv_location_count(type->element);
    return (uint32_t)divide_up(type->words, SPIRV_LOCATION_COMPONENTS);
}

typedef struct splitter {
    spirv_reader *reader;
    interface_variable *result;
    bool has_location;
    uint32_t next_location;
} splitter;

static void split(splitter *state, const spirv_type *type, uint32_t first_word, annotations notes) {
    spirv_reader *reader = state->reader;
    spirv_spend(reader, sizeof(interface_part) / sizeof(uint32_t));
    if (has_decoration(&notes, DECORATION_LOCATION)) {
        state->has_location = true;
        state->next_location = notes.values[DECORATION_LOCATION];
        notes.present &= ~(1u << DECORATION_LOCATION);
    }
    if (without_arrays(type)->kind != TYPE_STRUCT) {
        bool is_built_in = has_decoration(&notes, DECORATION_BUILT_IN);
        if (!is_built_in && !state->has_location)
            spirv_invalid(reader, "an input or output needs a Location or a BuiltIn decoration");
        notes.values[DECORATION_LOCATION] = is_built_in ? 0 : state->next_location;
        state->next_location += is_built_in ? 0 : spirv_location_count(type);
        PUSH(reader->memory, state->result->parts, (interface_part){type, first_word, notes});
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        uint32_t word = first_word;
        const spirv_type *member = spirv_member_type(reader, type, i, &word);
        annotations inner = type->kind == TYPE_STRUCT ? *type->members[i].notes : notes;
        inner.present |= notes.present & INHERITED_FLAGS;
        split(state, member, word, inner);
    }
}

static bool is_per_vertex(const annotations *notes, const spirv_type *type, shale_stage stage,
                          bool is_input) {
    bool stage_has_arrays =
        stage == SHALE_STAGE_TESS_CONTROL || (!is_input && stage == SHALE_STAGE_MESH) ||
        (is_input && (stage == SHALE_STAGE_TESS_EVALUATION || stage == SHALE_STAGE_GEOMETRY)) ||
        (is_input && stage == SHALE_STAGE_FRAGMENT && has_decoration(notes, DECORATION_PER_VERTEX));
    if (!stage_has_arrays || type->kind != TYPE_ARRAY || has_decoration(notes, DECORATION_PATCH))
        return false;
    const spirv_type *block = without_arrays(type);
    if (block->kind == TYPE_STRUCT && block->count > 0 &&
        has_decoration(block->members[0].notes, DECORATION_PATCH))
        return false;
    uint32_t built_in = notes->values[DECORATION_BUILT_IN];
    return built_in != SpvBuiltInTessLevelOuter && built_in != SpvBuiltInTessLevelInner;
}

interface_variable spirv_split_interface(spirv_reader *reader, const definition *variable,
                                         shale_stage stage) {
    spirv_instruction blamed = reader->at;
    reader->at = variable->instruction;
    const annotations *notes = spirv_annotations(reader->module, variable->id);
    const spirv_type *type = variable->type->element;
    if (type->is_opaque || spirv_value_words(reader, type) == 0)
        spirv_invalid(reader, "an input or output must hold numbers");
    bool is_input = variable->type->storage == SpvStorageClassInput;
    interface_variable result = {.per_vertex = is_per_vertex(notes, type, stage, is_input)};
    result.type = result.per_vertex ? type->element : type;
    split(&(splitter){reader, &result}, result.type, 0, *notes);
    reader->at = blamed;
    return result;
}

static shale_resource_kind image_kind(const spirv_type *image) {
    if (image->dimension == SpvDimSubpassData)
        return SHALE_RESOURCE_INPUT_ATTACHMENT;
    if (image->dimension == SpvDimBuffer)
        return image->is_storage ? SHALE_RESOURCE_STORAGE_TEXEL_BUFFER
                                 : SHALE_RESOURCE_UNIFORM_TEXEL_BUFFER;
    return image->is_storage ? SHALE_RESOURCE_STORAGE_IMAGE : SHALE_RESOURCE_SAMPLED_IMAGE;
}

static shale_resource_kind handle_kind(const spirv_reader *reader, const spirv_type *type) {
    switch (type->kind) {
    case TYPE_IMAGE: return image_kind(type);
    case TYPE_SAMPLER: return SHALE_RESOURCE_SAMPLER;
    case TYPE_ACCELERATION_STRUCTURE: return SHALE_RESOURCE_ACCELERATION_STRUCTURE;
    case TYPE_SAMPLED_IMAGE:
        return type->element->dimension == SpvDimBuffer ? SHALE_RESOURCE_UNIFORM_TEXEL_BUFFER
                                                        : SHALE_RESOURCE_COMBINED_IMAGE_SAMPLER;
    default:
        spirv_invalid(
            reader,
            "a UniformConstant variable must be an image, a sampler or an acceleration structure");
    }
}

bool spirv_resource_kind(const spirv_reader *reader, const definition *variable,
                         shale_resource_kind *kind) {
    const spirv_type *type = without_arrays(variable->type->element);
    switch (variable->type->storage) {
    case SpvStorageClassUniformConstant: *kind = handle_kind(reader, type); return true;
    case SpvStorageClassPushConstant: *kind = SHALE_RESOURCE_PUSH_CONSTANTS; break;
    case SpvStorageClassStorageBuffer: *kind = SHALE_RESOURCE_STORAGE_BUFFER; break;
    case SpvStorageClassUniform:
        *kind = has_decoration(type->notes, DECORATION_BUFFER_BLOCK)
                    ? SHALE_RESOURCE_STORAGE_BUFFER
                    : SHALE_RESOURCE_UNIFORM_BUFFER;
        break;
    default: return false;
    }
    if (type->kind != TYPE_STRUCT || type->is_opaque)
        spirv_invalid(reader, "a buffer must be a struct of numbers");
    return true;
}

uint32_t spirv_explicit_stride(const spirv_reader *reader, const spirv_type *type,
                               matrix_layout matrix) {
    if (type->kind == TYPE_ARRAY) {
        if (type->notes->values[DECORATION_ARRAY_STRIDE] == 0)
            spirv_invalid(reader, "an array in a block needs an ArrayStride decoration");
        return type->notes->values[DECORATION_ARRAY_STRIDE];
    }
    if (type->kind == TYPE_MATRIX && matrix.stride == 0)
        spirv_invalid(reader, "a matrix in a block needs a MatrixStride decoration");
    // Without a stride, this is a vector that is not a column.
    bool crosses_vectors = matrix.stride && matrix.row_major == (type->kind == TYPE_VECTOR);
    return crosses_vectors ? matrix.stride : type->scalar->bits / 8;
}

uint32_t spirv_explicit_offset(const spirv_reader *reader, const spirv_member *member) {
    if (!has_decoration(member->notes, DECORATION_OFFSET))
        spirv_invalid(reader, "a member of a block needs an Offset decoration");
    return member->notes->values[DECORATION_OFFSET];
}

uint32_t spirv_explicit_size(spirv_reader *reader, const spirv_type *type, matrix_layout matrix) {
    spirv_spend(reader, 1);
    uint64_t size = type->bits / 8;
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
        const spirv_member *member = &type->members[i];
        uint64_t end = (uint64_t)spirv_explicit_offset(reader, member) +
                       spirv_explicit_size(reader, member->type, matrix_layout_of(member));
        size = MAX(size, end);
    }
    if (type->kind != TYPE_STRUCT && type->count > 0)
        size = (uint64_t)spirv_explicit_stride(reader, type, matrix) * (type->count - 1) +
               spirv_explicit_size(reader, type->element, matrix);
    if (size > UINT32_MAX)
        spirv_invalid(reader, "the type of a buffer is over the limit of 4 GiB");
    return (uint32_t)size;
}
