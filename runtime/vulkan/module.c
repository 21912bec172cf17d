// A module as a driver should see it, made in one walk: without what is only for reflection, and
// with its depth kept between 0 and 1 if need be.
#include "base/spirv_header.h"
#include "runtime/vulkan/adapter.h"

#include <spirv/unified1/spirv.h>

typedef struct rewriter {
    arena *memory;
    ARRAY(uint32_t) words;
    uint32_t next_id;
    uint32_t depth; // the FragDepth variable, if it is to be clamped
    uint32_t float_type, bool_type, limits[2];
} rewriter;

#define EMIT(self, opcode, ...) \
    emit(self, opcode, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static void emit(rewriter *self, SpvOp opcode, const uint32_t *operands, size_t count) {
    PUSH(self->memory, self->words, (uint32_t)(count + 1) << SpvWordCountShift | opcode);
    for (size_t i = 0; i < count; i++)
        PUSH(self->memory, self->words, operands[i]);
}

static void declare_limits(rewriter *self) {
    if (!self->bool_type) {
        self->bool_type = self->next_id++;
        EMIT(self, SpvOpTypeBool, self->bool_type);
    }
    for (int i = 0; i < 2; i++) {
        self->limits[i] = self->next_id++;
        EMIT(self, SpvOpConstant, self->float_type, self->limits[i], float_bits((float)i));
    }
}

// NaN gives 0.
static void store_clamped(rewriter *self, uint32_t value) {
    for (int i = 0; i < 2; i++) {
        uint32_t is_inside = self->next_id++, kept = self->next_id++;
        EMIT(self, i ? SpvOpFOrdLessThan : SpvOpFOrdGreaterThan, self->bool_type, is_inside, value,
             self->limits[i]);
        EMIT(self, SpvOpSelect, self->float_type, kept, is_inside, value, self->limits[i]);
        value = kept;
    }
    EMIT(self, SpvOpStore, self->depth, value);
}

// HLSL's semantics, types and counters are for reflection, and many drivers refuse them.
static bool is_only_for_reflection(SpvOp opcode, const uint32_t *operands) {
    const char *name = (const char *)operands;
    if (opcode == SpvOpExtension)
        return !strcmp(name, "SPV_GOOGLE_hlsl_functionality1") ||
               !strcmp(name, "SPV_GOOGLE_user_type") || !strcmp(name, "SPV_GOOGLE_decorate_string");
    return opcode == SpvOpDecorateString || opcode == SpvOpMemberDecorateString ||
           (opcode == SpvOpDecorateId && operands[1] == SpvDecorationCounterBuffer);
}

static bool names_depth(SpvOp opcode, const uint32_t *operands, size_t count) {
    return opcode == SpvOpDecorate && count == 3 && operands[1] == SpvDecorationBuiltIn &&
           operands[2] == SpvBuiltInFragDepth;
}

// For the instructions after FragDepth's decoration, among which are all types and code.
static void copy_clamping(rewriter *self, SpvOp opcode, const uint32_t *operands, size_t count) {
    if (opcode == SpvOpTypeFloat && count >= 2 && operands[1] == 32)
        self->float_type = operands[0];
    if (opcode == SpvOpTypeBool && count == 1)
        self->bool_type = operands[0];
    if (opcode == SpvOpFunction && !self->limits[0])
        declare_limits(self);
    if (opcode == SpvOpStore && count >= 2 && operands[0] == self->depth)
        store_clamped(self, operands[1]);
    else
        emit(self, opcode, operands, count);
}

// The loader has checked the lengths of instructions, and that strings end.
VkShaderModuleCreateInfo vulkan_prepare_module(call_context *context, const shale_module *module,
                                               bool clamps_depth) {
    size_t size;
    const uint32_t *words = spirv_words(module->spirv, &size);
    rewriter self = {&context->scratch.memory, .next_id = words[SPIRV_BOUND_WORD]};
    for (size_t i = 0; i < SPIRV_HEADER_WORDS; i++)
        PUSH(self.memory, self.words, words[i]);
    for (size_t at = SPIRV_HEADER_WORDS, count; at < size; at += 1 + count) {
        SpvOp opcode = words[at] & SpvOpCodeMask;
        const uint32_t *operands = &words[at + 1];
        count = (words[at] >> SpvWordCountShift) - 1;
        if (opcode == SpvOpCapability)
            vulkan_check_capability(context, operands[0]);
        if (opcode == SpvOpExtension)
            vulkan_check_extension(context, (const char *)operands);
        if (clamps_depth && names_depth(opcode, operands, count))
            self.depth = operands[0];
        if (!is_only_for_reflection(opcode, operands))
            (self.depth ? copy_clamping : emit)(&self, opcode, operands, count);
    }
    self.words.items[SPIRV_BOUND_WORD] = self.next_id;
    return (VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = self.words.count * sizeof *words,
                                      .pCode = self.words.items};
}
