// Operations such as `x * 2`, which give a NaN if and only if one operand is a NaN. They need no
// probe, and so no branch, since they carry that operand's origin.
#include "interp/debug/instrument/instrumenter.h"

#include <math.h>

static bool has_float_result(const spirv_module *module, spirv_instruction at) {
    const definition *type = length_of(at) > 2 ? spirv_find(module, at[1]) : NULL;
    return type && opcode_of(type->instruction) == SpvOpTypeFloat;
}

static bool may_give_unmarked_nan(const spirv_module *module, spirv_instruction at) {
    const uint32_t opcode = opcode_of(at);
    switch (opcode) {
    case SpvOpCopyMemory:
    case SpvOpRayQueryInitializeKHR:
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: return true;
    case SpvOpAtomicLoad:
    case SpvOpAtomicExchange:
    case SpvOpSpecConstant:
    case SpvOpSpecConstantOp: return has_float_result(module, at);
    case SpvOpConstant:
        return length_of(at) == 4 && isnan(float_from_bits(at[3])) && has_float_result(module, at);
    case SpvOpExtInst:
        return length_of(at) > 4 && at[4] == GLSLstd450Modf && spirv_find(module, at[3]) &&
               spirv_find(module, at[3])->set == INSTRUCTIONS_GLSL;
    default: return false;
    }
}

bool carriers_may_be_trusted(const spirv_module *module) {
    const uint32_t *end = module->words + module->word_count;
    for (spirv_instruction at = module->words + SPIRV_HEADER_WORDS; at < end; at += length_of(at))
        if (may_give_unmarked_nan(module, at))
            return false;
    return true;
}

// Neither zero nor infinite.
static bool is_tame_constant(const lowering *state, ir_value word) {
    ir_head head = made_instruction(state, word)->head;
    return head.kind == IR_CONSTANT && isnormal(float_from_bits(head.bits));
}

// Each mention of a variable reads it again.
static bool is_same_value(const lowering *state, ir_value a, ir_value b) {
    enum { FURTHEST = 32 };
    ir_head one = made_instruction(state, a)->head, two = made_instruction(state, b)->head;
    if (a == b)
        return true;
    if (one.kind != IR_GET || two.kind != IR_GET || one.variable != two.variable ||
        one.word != two.word || made_operand(state, a, 0) || made_operand(state, b, 0) ||
        MAX(a, b) - MIN(a, b) > FURTHEST)
        return false;
    for (ir_value at = MIN(a, b); at < MAX(a, b); at++)
        if (made_instruction(state, at)->head.kind != IR_GET &&
            made_instruction(state, at)->head.kind != IR_CONSTANT)
            return false;
    return true;
}

static ir_value operand_word(lowering *state, uint32_t index, uint32_t component) {
    return *component_words(lower_value(state, first_operand(state) + index), component);
}

static ir_value carried_of_two(lowering *state, uint32_t component) {
    ir_value a = operand_word(state, 0, component), b = operand_word(state, 1, component);
    if (is_tame_constant(state, a))
        return b;
    bool squares = current_opcode(state) == SpvOpFMul && is_same_value(state, a, b);
    return squares || is_tame_constant(state, b) ? a : 0;
}

static bool is_absolute(const lowering *state, ir_value word) {
    ir_head head = made_instruction(state, word)->head;
    while (head.kind == IR_MARK)
        head = made_instruction(state, word = made_operand(state, word, 0))->head;
    return head.kind == IR_OP && head.op == OP_fabs;
}

ir_value carried_operand(lowering *state, const spirv_type *result, uint32_t component) {
    if (!state->debug->trusts_carriers || result->scalar->bits != 32)
        return 0;
    switch (current_instruction(state)) {
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv:
    case SpvOpVectorTimesScalar: return carried_of_two(state, component);
    case SpvOpFNegate:
    case GLSL + GLSLstd450FAbs:
    case GLSL + GLSLstd450Floor:
    case GLSL + GLSLstd450Ceil:
    case GLSL + GLSLstd450Trunc:
    case GLSL + GLSLstd450RoundEven:
    case GLSL + GLSLstd450Exp:
    case GLSL + GLSLstd450Exp2: return operand_word(state, 0, component);
    case GLSL + GLSLstd450Sqrt: {
        ir_value word = operand_word(state, 0, component);
        return is_absolute(state, word) ? word : 0;
    }
    default: return 0;
    }
}
