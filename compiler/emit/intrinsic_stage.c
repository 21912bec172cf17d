// Lowerings of derivatives, discards, barriers and printing.
#include "compiler/emit/emit.h"

// SPIR-V takes derivatives of 32-bit floats only.
rvalue intrinsic_derivative(intrinsic_call *call) {
    emitter *out = call->out;
    stage_require_derivatives(out, call->use->name);
    if (call->codes[0] >= SpvOpDPdxFine)
        spv_capability(&out->module, SpvCapabilityDerivativeControl);
    rvalue x = rvalue_convert(out, call->arguments[0], emit_retyped(out, call->type, SCALAR_FLOAT));
    return rvalue_convert(out, OP(out, call->codes[0], x.type, x.id), call->type);
}

rvalue intrinsic_interpolate(intrinsic_call *call) {
    enum { SUBPIXELS = 16 };
    emitter *out = call->out;
    const ast_expr *node = call->node->operands[0];
    lvalue input = stage_input_of(out, node->kind == EXPR_SWIZZLE ? node->operands[0] : node);
    if (!emit_require_stage(out, 1 << STAGE_PIXEL, call->use->name))
        return emit_zero(out, call->type);
    if (input.kind == LVALUE_NONE || input.type->scalar < SCALAR_HALF ||
        type_bits(input.type) != 32)
        diagnose_unsupported(out->job, node->at,
                             "evaluating anything but a float input, in the entry function itself");
    spv_capability(&out->module, SpvCapabilityInterpolationFunction);
    uint32_t words[2] = {input.root, call->count > 1 ? call->arguments[1].id : 0};
    if (call->codes[0] == GLSLstd450InterpolateAtOffset) {
        rvalue offset =
            rvalue_convert(out, call->arguments[1], type_vector(out->job, SCALAR_FLOAT, 2));
        words[1] =
            emit_binary(out, TOKEN_SLASH, offset, emit_number(out, offset.type, SUBPIXELS)).id;
    }
    rvalue result = emit_extended(out, "GLSL.std.450", call->codes[0], input.type,
                                  (spv_span){words, call->count});
    return node->kind == EXPR_SWIZZLE ? rvalue_swizzle(out, result, node->components, call->type)
                                      : result;
}

rvalue intrinsic_clip(intrinsic_call *call) {
    emitter *out = call->out;
    rvalue x = call->arguments[0];
    rvalue is_negative = intrinsic_reduce_bools(
        out, SpvOpAny, emit_binary(out, TOKEN_LESS, x, emit_zero(out, x.type)));
    selection branches = emit_if(out, is_negative.id, false, SpvSelectionControlMaskNone);
    emit_line(out, call->node->at);
    emit_discard(out, "clip");
    emit_end_if(out, &branches);
    return (rvalue){0};
}

rvalue intrinsic_helper_lane(intrinsic_call *call) {
    emitter *out = call->out;
    if (out->options->stage != STAGE_PIXEL)
        return emit_zero(out, call->type);
    if (!emit_discard_demotes(out) || out->options->spirv_version >= SPIRV_1_6)
        return stage_read_builtin(out, SpvBuiltInHelperInvocation, SCALAR_BOOL);
    spv_capability(&out->module, SpvCapabilityDemoteToHelperInvocation);
    emit_extension(out, "SPV_EXT_demote_to_helper_invocation", 0);
    return emit_op(out, SpvOpIsHelperInvocationEXT, call->type, NO_WORDS);
}

rvalue intrinsic_access_mapped(intrinsic_call *call) {
    return rvalue_convert(call->out, call->arguments[0], call->type);
}

static rvalue emit_barrier(const intrinsic_call *call, uint32_t memory, bool is_device_wide,
                           bool waits) {
    emitter *out = call->out;
    if (waits || !is_device_wide)
        emit_require_stage(out, 1 << STAGE_COMPUTE, call->use->name);
    uint32_t scope = emit_uint(out, is_device_wide ? SpvScopeDevice : SpvScopeWorkgroup);
    uint32_t semantics = emit_uint(out, memory ? memory | SpvMemorySemanticsAcquireReleaseMask : 0);
    if (waits)
        emit_effect(out, SpvOpControlBarrier,
                    WORDS(emit_uint(out, SpvScopeWorkgroup), scope, semantics));
    else if (memory)
        emit_effect(out, SpvOpMemoryBarrier, WORDS(scope, semantics));
    return (rvalue){0};
}

rvalue intrinsic_barrier(intrinsic_call *call) {
    return emit_barrier(call, call->codes[0],
                        call->codes[0] != SpvMemorySemanticsWorkgroupMemoryMask, call->codes[1]);
}

// Shader model 6.8's Barrier takes flags, or a resource in place of the first.
rvalue intrinsic_scoped_barrier(intrinsic_call *call) {
    enum { UAV_MEMORY = 1, GROUP_SHARED_MEMORY = 2, GROUP_SYNC = 1, DEVICE_SCOPE = 4 };
    const ast_expr *what = call->node->operands[0], *how = call->node->operands[1];
    bool is_resource = what->type->kind == TYPE_RESOURCE;
    if (how->kind != EXPR_CONSTANT ||
        !(is_resource || (what->kind == EXPR_CONSTANT && type_is_integer(what->type))))
        diagnose_fatal(call->out->job, call->node->at,
                       "the flags of 'Barrier' must be constant integers");
    uint64_t kinds = is_resource ? UAV_MEMORY : ast_scalar_at(what, 0).bits,
             flags = ast_scalar_at(how, 0).bits;
    uint32_t memory = (kinds & UAV_MEMORY
                           ? SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask
                           : 0) |
                      (kinds & GROUP_SHARED_MEMORY ? SpvMemorySemanticsWorkgroupMemoryMask : 0);
    return emit_barrier(call, memory, flags & DEVICE_SCOPE, flags & GROUP_SYNC);
}

static rvalue print(emitter *out, spv_span operands) {
    enum { DEBUG_PRINTF = 1 };
    emit_extension(out, "SPV_KHR_non_semantic_info", SPIRV_1_6);
    return emit_extended(out, "NonSemantic.DebugPrintf", DEBUG_PRINTF,
                         type_basic(out->job, TYPE_VOID), operands);
}

rvalue intrinsic_printf(intrinsic_call *call) {
    spv_words ids = {0};
    for (size_t i = 0; i < call->count; i++)
        PUSH(call->out->memory, ids, call->arguments[i].id);
    return print(call->out, SPAN_OF(ids));
}

// The condition as it is written, from the parenthesis to its partner or the end of the line.
static const char *assertion_message(emitter *out, location at) {
    source_point point = source_resolve(out->job, at.position);
    const char *next = point.line_text + point.column - 1 + strlen("assert");
    text_buffer text = {0};
    text_format(out->memory, &text, "assertion failed");
    next += strspn(next, " \t");
    if (*next++ != '(')
        return text.items;
    text_format(out->memory, &text, ": ");
    for (int depth = 1;
         *next && !strchr("\r\n", *next) && (depth += (*next == '(') - (*next == ')')); next++)
        text_format(out->memory, &text, *next == '%' ? "%%%c" : "%c", *next);
    return text.items;
}

// shale takes a message that begins "assertion failed" for a failure; a driver merely prints it.
rvalue intrinsic_assert(intrinsic_call *call) {
    emitter *out = call->out;
    selection branches = emit_if(out, emit_negation(out, TOKEN_NOT, call->arguments[0]).id, false,
                                 SpvSelectionControlMaskNone);
    emit_line(out, call->node->at);
    print(out, WORDS(spv_string(&out->module, assertion_message(out, call->node->at))));
    emit_end_if(out, &branches);
    return (rvalue){0};
}
