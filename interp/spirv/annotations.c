// Names and decorations. They precede what they describe, so they are kept by id and member.
#include "interp/spirv/loader.h"

static const uint32_t WHOLE = UINT32_MAX; // in place of a member's index

static const annotations no_annotations = {.name = "", .semantic = ""};

static const uint32_t spirv_decorations[DECORATION_COUNT] = {
    [DECORATION_LOCATION] = SpvDecorationLocation,
    [DECORATION_COMPONENT] = SpvDecorationComponent,
    [DECORATION_INDEX] = SpvDecorationIndex,
    [DECORATION_BUILT_IN] = SpvDecorationBuiltIn,
    [DECORATION_SET] = SpvDecorationDescriptorSet,
    [DECORATION_BINDING] = SpvDecorationBinding,
    [DECORATION_OFFSET] = SpvDecorationOffset,
    [DECORATION_ARRAY_STRIDE] = SpvDecorationArrayStride,
    [DECORATION_MATRIX_STRIDE] = SpvDecorationMatrixStride,
    [DECORATION_SPEC_ID] = SpvDecorationSpecId,
    [DECORATION_ROUNDING] = SpvDecorationFPRoundingMode,
    [DECORATION_COUNTER_BUFFER] = SpvDecorationCounterBuffer,
    [DECORATION_XFB_BUFFER] = SpvDecorationXfbBuffer,
    [DECORATION_XFB_STRIDE] = SpvDecorationXfbStride,
    [DECORATION_STREAM] = SpvDecorationStream,
    [DECORATION_BLOCK] = SpvDecorationBlock,
    [DECORATION_BUFFER_BLOCK] = SpvDecorationBufferBlock,
    [DECORATION_ROW_MAJOR] = SpvDecorationRowMajor,
    [DECORATION_NON_WRITABLE] = SpvDecorationNonWritable,
    [DECORATION_ALIASED] = SpvDecorationAliased,
    [DECORATION_COHERENT] = SpvDecorationCoherent,
    [DECORATION_VOLATILE] = SpvDecorationVolatile,
    [DECORATION_PATCH] = SpvDecorationPatch,
    [DECORATION_FLAT] = SpvDecorationFlat,
    [DECORATION_NO_PERSPECTIVE] = SpvDecorationNoPerspective,
    [DECORATION_CENTROID] = SpvDecorationCentroid,
    [DECORATION_SAMPLE] = SpvDecorationSample,
    [DECORATION_PER_VERTEX] = SpvDecorationPerVertexKHR,
    [DECORATION_PER_PRIMITIVE] = SpvDecorationPerPrimitiveEXT,
};

const annotations *spirv_member_annotations(const spirv_module *module, uint32_t id,
                                            uint32_t member) {
    uint32_t key[] = {id, member};
    const map_entry *entry = map_find(&module->annotations, key, sizeof key);
    return entry ? entry->pointer : &no_annotations;
}

const annotations *spirv_annotations(const spirv_module *module, uint32_t id) {
    return spirv_member_annotations(module, id, WHOLE);
}

// Those of the id at operand `at`, or of its member whose index follows.
static annotations *target(spirv_loader *loader, uint32_t at, bool is_member) {
    const spirv_reader *reader = &loader->reader;
    uint32_t key[] = {operand(reader, at), is_member ? operand(reader, at + 1) : WHOLE};
    if (key[0] >= loader->module->id_bound)
        spirv_invalid(reader, "%%%u is not defined", key[0]);
    map_entry *entry = map_insert(reader->memory, &loader->module->annotations, key, sizeof key);
    if (!entry->pointer)
        entry->pointer = arena_copy(reader->memory, &no_annotations, sizeof no_annotations);
    return entry->pointer;
}

static void read_name(spirv_loader *loader, bool is_member) {
    uint32_t at = is_member ? 3 : 2;
    target(loader, 1, is_member)->name = spirv_string(&loader->reader, &at);
}

static void read_decoration(spirv_loader *loader, bool is_member) {
    const spirv_reader *reader = &loader->reader;
    annotations *notes = target(loader, 1, is_member);
    uint32_t at = is_member ? 3 : 2;
    uint32_t kind = operand(reader, at++);
    if (kind == SpvDecorationUserSemantic)
        notes->semantic = spirv_string(reader, &at);
    for (unsigned i = 0; i < DECORATION_COUNT; i++) {
        if (spirv_decorations[i] != kind)
            continue;
        notes->present |= 1u << i;
        if (i < DECORATION_FIRST_FLAG)
            notes->values[i] = operand(reader, at);
    }
}

static void apply_group(spirv_loader *loader, bool is_member) {
    const spirv_reader *reader = &loader->reader;
    const annotations *group = spirv_annotations(loader->module, operand(reader, 1));
    for (uint32_t at = 2; has_operand(reader, at); at += is_member ? 2 : 1) {
        annotations *notes = target(loader, at, is_member);
        notes->present |= group->present;
        for (unsigned i = 0; i < DECORATION_FIRST_FLAG; i++)
            if (has_decoration(group, i))
                notes->values[i] = group->values[i];
    }
}

bool spirv_read_annotation(spirv_loader *loader) {
    switch (opcode_of(loader->reader.at)) {
    case SpvOpName: read_name(loader, false); return true;
    case SpvOpMemberName: read_name(loader, true); return true;
    case SpvOpDecorate:
    case SpvOpDecorateId:
    case SpvOpDecorateString: read_decoration(loader, false); return true;
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString: read_decoration(loader, true); return true;
    case SpvOpDecorationGroup: return true;
    case SpvOpGroupDecorate: apply_group(loader, false); return true;
    case SpvOpGroupMemberDecorate: apply_group(loader, true); return true;
    default: return false;
    }
}
