// Static use: which variables, and which members of blocks, the functions of an entry point name.
//
// A pointer is followed through access chains and copies. Where it goes anywhere else, such as to
// a call or a phi, all that it points at counts as read and written.
#include "interp/spirv/usage.h"

typedef struct usage_finder {
    spirv_reader *reader;
    id_usage *usage;
    block_describer *describe_block;
    definition_list functions;
    spirv_entry *entry;
} usage_finder;

static origin origin_of(usage_finder *finder, uint32_t at) {
    const definition *source = spirv_definition(finder->reader, at);
    if (source->kind != DEFINED_GLOBAL)
        return finder->usage[source->index].source;
    id_usage *usage = &finder->usage[source->index];
    if (!usage->used)
        usage->block = finder->describe_block(finder->reader, source);
    usage->used = true;
    return (origin){source, usage->block, source->type->element};
}

static void mark_all(spirv_reader *reader, shale_member *member) {
    spirv_spend(reader, 1);
    member->used = true;
    for (uint32_t i = 0; i < member->member_count; i++)
        mark_all(reader, (shale_member *)&member->members[i]);
}

static void touch(usage_finder *finder, uint32_t at, bool writes) {
    const spirv_type *type = spirv_definition(finder->reader, at)->type;
    finder->entry->reads_addresses |= type && is_address(type);
    origin source = origin_of(finder, at);
    if (source.variable && writes)
        finder->usage[source.variable->index].written = true;
    if (source.member)
        mark_all(finder->reader, source.member);
}

static void note_write(usage_finder *finder, uint32_t at) {
    const definition *target = spirv_definition(finder->reader, at);
    finder->entry->writes_addresses |= target->type && is_address(target->type);
    touch(finder, at, true);
}

static void touch_each(usage_finder *finder, uint32_t first, uint32_t step) {
    for (uint32_t at = first; has_operand(finder->reader, at); at += step)
        touch(finder, at, true);
}

static void pass_on(usage_finder *finder, origin source) {
    finder->usage[spirv_definition(finder->reader, 2)->index].source = source;
}

static void follow_chain(usage_finder *finder, uint32_t first_index) {
    const spirv_reader *reader = finder->reader;
    origin source = origin_of(finder, 3);
    for (uint32_t at = first_index; source.member && has_operand(reader, at); at++) {
        if (source.descriptors->kind == TYPE_ARRAY) {
            source.descriptors = source.descriptors->element;
            continue;
        }
        source.member->used = true;
        if (source.member->member_count == 0)
            break;
        uint64_t index = source.member->is_array ? 0 : spirv_integer_operand(reader, at);
        if (index < source.member->member_count)
            source.member = (shale_member *)&source.member->members[index];
    }
    pass_on(finder, source);
}

static void enqueue(usage_finder *finder, const definition *function) {
    if (!finder->usage[function->index].used)
        PUSH(finder->reader->memory, finder->functions, function);
    finder->usage[function->index].used = true;
}

static bool crosses_lanes(uint32_t opcode) {
    static const uint16_t ranges[][2] = {
        {SpvOpImageSampleImplicitLod, SpvOpImageSampleProjDrefImplicitLod},
        {SpvOpImageQueryLod, SpvOpImageQueryLod},
        {SpvOpDPdx, SpvOpFwidthCoarse},
        {SpvOpImageSparseSampleImplicitLod, SpvOpImageSparseSampleDrefImplicitLod},
        {SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap},
        {SpvOpSubgroupBallotKHR, SpvOpSubgroupFirstInvocationKHR},
        {SpvOpSubgroupAllKHR, SpvOpSubgroupReadInvocationKHR}, // with the rotation
        {SpvOpGroupNonUniformPartitionNV, SpvOpGroupNonUniformPartitionNV},
        {SPIRV_OP_QUAD_ALL, SPIRV_OP_QUAD_ANY},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (opcode >= ranges[i][0] && opcode <= ranges[i][1])
            return true;
    return false;
}

// Those with a result.
static bool uses_ray_query(uint32_t opcode) {
    return opcode == SpvOpRayQueryProceedKHR || opcode == SpvOpRayQueryGetIntersectionTypeKHR ||
           (opcode >= SpvOpRayQueryGetRayTMinKHR &&
            opcode <= SpvOpRayQueryGetIntersectionWorldToObjectKHR);
}

static void scan_instruction(usage_finder *finder) {
    const spirv_reader *reader = finder->reader;
    uint32_t opcode = opcode_of(reader->at);
    switch (opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: follow_chain(finder, 4); break;
    case SpvOpPtrAccessChain: follow_chain(finder, 5); break;
    case SpvOpCopyObject:
    case SpvOpImageTexelPointer: pass_on(finder, origin_of(finder, 3)); break;
    case SpvOpLoad:
        touch(finder, 3, false);
        if (spirv_type_operand(reader, 1)->is_opaque)
            pass_on(finder, origin_of(finder, 3));
        break;
    case SpvOpRayQueryInitializeKHR:
    case SpvOpRayQueryTerminateKHR:
    case SpvOpRayQueryGenerateIntersectionKHR:
    case SpvOpRayQueryConfirmIntersectionKHR: touch(finder, 1, true); break;
    case SpvOpArrayLength: origin_of(finder, 3); break;
    case SpvOpAtomicLoad: touch(finder, 3, false); break;
    case SpvOpAtomicStore: note_write(finder, 1); break;
    case SpvOpImageWrite:
    case SpvOpReturnValue: touch(finder, 1, true); break;
    case SpvOpStore:
    case SpvOpCopyMemory:
        note_write(finder, 1);
        touch(finder, 2, opcode == SpvOpStore); // a stored pointer may be written through later
        break;
    case SpvOpFunctionCall:
        enqueue(finder, spirv_expect(reader, 3, DEFINED_FUNCTION));
        touch_each(finder, 4, 1);
        break;
    case SpvOpPhi: touch_each(finder, 3, 2); break;
    case SpvOpEmitMeshTasksEXT:
    case SpvOpVariable: touch_each(finder, 4, 1); break;
    case SpvOpSelect:
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: touch_each(finder, 3, 1); break;
    case SpvOpExtInst:
        if (spirv_expect(reader, 3, DEFINED_INSTRUCTION_SET)->set == INSTRUCTIONS_GLSL)
            for (uint32_t at = 5; has_operand(reader, at); at++)
                note_write(finder, at);
        break;
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: note_write(finder, 3); break;
    default:
        if (opcode >= SpvOpAtomicExchange && opcode <= SpvOpAtomicXor)
            note_write(finder, 3);
        else if (uses_ray_query(opcode))
            touch(finder, 3, true);
    }
}

void spirv_find_usage(spirv_reader *reader, spirv_entry *entry, id_usage *usage,
                      block_describer *describe_block) {
    uint32_t rows = reader->module->definition_count;
    spirv_spend(reader, rows / CHEAP_STEPS);
    memset(usage, 0, rows * sizeof *usage);
    usage_finder finder = {reader, usage, describe_block, .entry = entry};
    reader->at = entry->instruction;
    enqueue(&finder, spirv_expect(reader, 2, DEFINED_FUNCTION));
    for (size_t i = 0; i < finder.functions.count; i++) {
        const spirv_function *body = finder.functions.items[i]->function;
        for (reader->at = body->parameters; reader->at < body->end;
             reader->at += length_of(reader->at)) {
            spirv_spend(reader, 1);
            scan_instruction(&finder);
            entry->crosses_lanes |= crosses_lanes(opcode_of(reader->at));
        }
    }
}
