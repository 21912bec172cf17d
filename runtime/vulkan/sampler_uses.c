// Finds which samplers a module compares with. On the CPU device the instruction decides whether to
// compare, but in Vulkan the sampler must agree with it.
#include "interp/spirv/reader.h"
#include "runtime/vulkan/adapter.h"

// Uses pass from an id to those that its value may have come from.
typedef struct use_edge {
    uint32_t id, source;
} use_edge;

typedef struct use_flow {
    arena *memory;
    uint32_t bound;
    uint8_t *uses; // by id
    ARRAY(use_edge) edges;
} use_flow;

static void may_come_from(use_flow *flow, uint32_t id, uint32_t source) {
    if (id < flow->bound && source < flow->bound)
        PUSH(flow->memory, flow->edges, {id, source});
}

static sampler_use use_of(SpvOp opcode) {
    switch (opcode) {
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageDrefGather:
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageSparseSampleDrefExplicitLod:
    case SpvOpImageSparseDrefGather: return SAMPLER_COMPARES;
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageGather:
    case SpvOpImageSparseSampleImplicitLod:
    case SpvOpImageSparseSampleExplicitLod:
    case SpvOpImageSparseGather: return SAMPLER_FILTERS;
    default: return 0;
    }
}

static void follow_call(use_flow *flow, const spirv_module *module, spirv_instruction call) {
    const definition *callee = spirv_find(module, call[3]);
    if (!callee || callee->kind != DEFINED_FUNCTION)
        return;
    uint32_t argument = 4;
    for (spirv_instruction at = callee->function->parameters; at < callee->function->end;
         at += length_of(at)) {
        if (opcode_of(at) == SpvOpFunctionParameter && argument < length_of(call))
            may_come_from(flow, at[2], call[argument++]);
        if (opcode_of(at) == SpvOpLabel)
            return;
    }
}

static void follow(use_flow *flow, const spirv_module *module, spirv_instruction at) {
    uint32_t length = length_of(at);
    SpvOp opcode = opcode_of(at);
    if (opcode == SpvOpStore && length > 2)
        may_come_from(flow, at[1], at[2]);
    if (length < 4)
        return;
    if (use_of(opcode) && at[3] < flow->bound)
        flow->uses[at[3]] |= use_of(opcode);
    else if (opcode == SpvOpFunctionCall)
        follow_call(flow, module, at);
    else if (opcode == SpvOpLoad || opcode == SpvOpCopyObject || opcode == SpvOpAccessChain ||
             opcode == SpvOpInBoundsAccessChain)
        may_come_from(flow, at[2], at[3]);
    else if (opcode == SpvOpSampledImage || opcode == SpvOpSelect || opcode == SpvOpPhi)
        for (uint32_t i = opcode == SpvOpPhi ? 3 : 4; i < length; i++)
            may_come_from(flow, at[2], at[i]);
}

void vulkan_find_sampler_uses(call_context *context, const shale_module *shader,
                              vulkan_pipeline *into) {
    const spirv_module *module = shader->spirv;
    arena *memory = &context->scratch.memory;
    use_flow flow = {memory, module->id_bound, NEW_ARRAY(memory, uint8_t, module->id_bound)};
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS;
         at < module->words + module->word_count; at += length_of(at))
        follow(&flow, module, at);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = flow.edges.count; i-- > 0;) {
            uint8_t *source = &flow.uses[flow.edges.items[i].source];
            has_grown |= (flow.uses[flow.edges.items[i].id] & ~*source) != 0;
            *source |= flow.uses[flow.edges.items[i].id];
        }
    }
    FOR_EACH (global, module->globals) {
        const uint32_t *values = spirv_annotations(module, (*global)->id)->values;
        if (!flow.uses[(*global)->id])
            continue;
        const uint32_t key[] = {values[DECORATION_SET], values[DECORATION_BINDING]};
        map_insert(call_memory(context, &into->owned), &into->sampler_uses, key, sizeof key)
            ->number |= flow.uses[(*global)->id];
    }
}
