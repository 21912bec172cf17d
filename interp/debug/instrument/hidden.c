// Where a NaN or an infinity is dropped without a trace: by `max` and its kin, by a comparison, or
// by packing.
#include "interp/debug/instrument/instrumenter.h"

static const char *hider_of(uint32_t instruction) {
    static const struct {
        uint32_t first, last;
        const char *name;
    } hiders[] = {
        {SpvOpFOrdEqual, SpvOpFUnordGreaterThanEqual, "a comparison"},
        {GLSL + GLSLstd450FMin, GLSL + GLSLstd450FMin, "min"},
        {GLSL + GLSLstd450NMin, GLSL + GLSLstd450NMin, "min"},
        {GLSL + GLSLstd450FMax, GLSL + GLSLstd450FMax, "max"},
        {GLSL + GLSLstd450NMax, GLSL + GLSLstd450NMax, "max"},
        {GLSL + GLSLstd450FClamp, GLSL + GLSLstd450FClamp, "clamp or saturate"},
        {GLSL + GLSLstd450NClamp, GLSL + GLSLstd450NClamp, "clamp or saturate"},
        {GLSL + GLSLstd450FSign, GLSL + GLSLstd450FSign, "sign"},
        {GLSL + GLSLstd450Step, GLSL + GLSLstd450Step, "step"},
        {GLSL + GLSLstd450SmoothStep, GLSL + GLSLstd450SmoothStep, "smoothstep"},
        {GLSL + GLSLstd450PackSnorm4x8, GLSL + GLSLstd450PackHalf2x16, "packing"},
        {SpvOpGroupNonUniformFMin, SpvOpGroupNonUniformFMin, "the wave's minimum"},
        {SpvOpGroupNonUniformFMax, SpvOpGroupNonUniformFMax, "the wave's maximum"},
    };
    for (size_t i = 0; i < COUNT_OF(hiders); i++)
        if (instruction >= hiders[i].first && instruction <= hiders[i].last)
            return hiders[i].name;
    return NULL;
}

// Returns `any`, which may be 0, or else whether this component is hidden.
static ir_value add_component(lowering *state, draft *next, const spirv_type *component,
                              const ir_value *words, ir_value is_hidden, ir_value any) {
    draft_add(state, next, is_hidden);
    draft_add(state, next, shadow_is_nan(state, component, words));
    draft_add(state, next, shadow_of(state, SHADOW_ORIGIN, *words));
    return any ? ir_binary(state->ir, OP_or, any, is_hidden) : is_hidden;
}

// `x != x` is how a shader asks, and so is a comparison with a bound that is itself not finite.
static ir_value is_kept_or_asked(lowering *state, uint32_t at, uint32_t component) {
    const value *result = made_result(state);
    if (result->type->scalar->kind == TYPE_INT)
        return constant(state, 0);
    uint32_t first = first_operand(state);
    const value *other = result->type->scalar->kind == TYPE_FLOAT
                             ? result
                             : lower_value(state, at == first ? first + 1 : first);
    return shadow_is_followed(state, other->type->scalar, component_words(other, component));
}

void instrument_hiding(lowering *state) {
    enum { REDUCED_AT = 5 };
    uint32_t instruction = current_instruction(state);
    const char *name = state->debug->flags & SHALE_FIND_HIDDEN ? hider_of(instruction) : NULL;
    if (!name || !made_result(state))
        return;
    bool reduces = instruction >= SpvOpGroupNonUniformFMin && instruction < GLSL;
    draft next = draft_start(state, PROBE_HIDE, "is hidden by %s", name);
    draft_add(state, &next, 0);
    ir_value any = 0;
    for (uint32_t at = reduces ? REDUCED_AT : first_operand(state); has_operand(&state->reader, at);
         at++) {
        const value *source = lower_value(state, at);
        const spirv_type *component = source->type->scalar;
        for (uint32_t c = 0; component->kind == TYPE_FLOAT && c < component_count(source->type);
             c++) {
            const ir_value *words = component_words(source, c);
            ir_value is_hidden =
                ir_binary(state->ir, OP_and, shadow_is_followed(state, component, words),
                          ir_unary(state->ir, OP_not, is_kept_or_asked(state, at, c)));
            any = add_component(state, &next, component, words, is_hidden, any);
        }
    }
    if (any)
        draft_finish(state, &next, any);
}

// A normalized format clamps an infinity. A NaN that is written is a finding in any case.
void instrument_packing(lowering *state, const spirv_type *type, const ir_value *words,
                        probe_route route, ir_resource resource, const char *fate) {
    const spirv_type *component = type->scalar;
    if (!(state->debug->flags & SHALE_FIND_HIDDEN) || component->kind != TYPE_FLOAT || !*words)
        return;
    draft next = draft_start(state, PROBE_HIDE, "%s, whose format clamps it", fate);
    next.made->route = route;
    next.made->binding = resource.binding;
    draft_add(state, &next, resource.element);
    ir_value any = 0;
    for (uint32_t c = 0; c < component_count(type) && *words; c++, words += component->words) {
        ir_value is_infinite =
            ir_binary(state->ir, OP_xor, shadow_is_followed(state, component, words),
                      shadow_is_nan(state, component, words));
        any = add_component(state, &next, component, words, is_infinite, any);
    }
    draft_finish(state, &next, any);
}
