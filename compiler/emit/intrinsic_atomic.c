// Lowerings of atomics, on groupshared memory, buffers and texels.
#include "compiler/emit/address.h"
#include "compiler/emit/expression.h"
#include "compiler/emit/intrinsic.h"
#include "compiler/emit/origin.h"
#include "compiler/emit/value.h"

enum { WORD_BYTES = 4 };

// Runs the call's atomic on an integer or float of `type`.
static rvalue apply_atomic(const intrinsic_call *call, SpvOp opcode, const hlsl_type *type,
                           uint32_t pointer, SpvScope scope) {
    emitter *out = call->out;
    const rvalue *compare = intrinsic_argument(call, "compare");
    uint32_t value = rvalue_bitcast(out, *intrinsic_argument(call, "value"), type->scalar).id;
    uint32_t scope_id = emit_uint(out, scope), relaxed = emit_uint(out, SpvMemorySemanticsMaskNone);
    if (type_bits(type) == 64 && type_is_integer(type))
        spv_capability(&out->module, SpvCapabilityInt64Atomics);
    if (opcode == SpvOpAtomicFAddEXT) {
        emit_extension(out, "SPV_EXT_shader_atomic_float_add", 0);
        spv_capability(&out->module, type_bits(type) == 64 ? SpvCapabilityAtomicFloat64AddEXT
                                                           : SpvCapabilityAtomicFloat32AddEXT);
    }
    return compare ? OP(out, opcode, type, pointer, scope_id, relaxed, relaxed, value,
                        rvalue_bitcast(out, *compare, type->scalar).id)
                   : OP(out, opcode, type, pointer, scope_id, relaxed, value);
}

static uint32_t texel_pointer(emitter *out, const lvalue *place, bound_resource *bound) {
    if (place->object->leaf_count > 1 || resource_format(out, bound) == SpvImageFormatUnknown)
        diagnose_error(out->job, out->at,
                       "an atomic needs a texture of one component, with a known format");
    uint32_t image = resource_pointer(out, bound, place->resource.index, bound->type_id, NO_WORDS);
    uint32_t pointer = emit_raw(
        out, SpvOpImageTexelPointer,
        emit_pointer_type(out, SpvStorageClassImage, emit_type(out, place->type)),
        WORDS(image, place->path[0], place->depth > 1 ? place->path[1] : emit_uint(out, 0)));
    resource_mark_nonuniform(out, bound, place->resource.index, pointer);
    return pointer;
}

static rvalue give_original(intrinsic_call *call, rvalue original) {
    rvalue *wanted = intrinsic_argument(call, "original");
    if (wanted)
        *wanted = rvalue_bitcast(call->out, original, call->use->generic->scalar);
    return (rvalue){0};
}

rvalue intrinsic_atomic(intrinsic_call *call) {
    emitter *out = call->out;
    const lvalue *place = &call->places[0];
    const hlsl_type *type = call->use->generic;
    SpvOp opcode = call->codes[type_family(type)];
    bool is_shared =
        place->kind != LVALUE_VARIABLE || lvalue_is_groupshared(place) || lvalue_has_address(place);
    if (place->bit_field || !is_shared)
        diagnose_fatal(out->job, call->node->operands[0]->at,
                       "'%s' needs a whole integer in groupshared memory or in a writable resource",
                       call->use->name);
    if (place->kind == LVALUE_VARIABLE)
        return give_original(
            call, apply_atomic(call, opcode, type, lvalue_pointer(out, place, NULL),
                               lvalue_has_address(place) ? SpvScopeDevice : SpvScopeWorkgroup));
    origin_cases each =
        origin_cases_of(place->resource, intrinsic_argument(call, "original") ? type : NULL);
    while (origin_next(out, &each)) {
        uint32_t pointer = place->kind == LVALUE_TEXEL ? texel_pointer(out, place, each.bound)
                                                       : lvalue_pointer(out, place, each.bound);
        each.result.id = apply_atomic(call, opcode, type, pointer, SpvScopeDevice).id;
    }
    return give_original(call, each.result);
}

// The number of the word at a place in a structured buffer, which holds no matrix.
static uint32_t word_index(emitter *out, const lvalue *place, const buffer_layout *layout) {
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    rvalue byte = OP(out, SpvOpIMul, word, place->path[1], emit_uint(out, layout_stride(layout)));
    for (size_t i = 2; i < place->depth; i++) {
        uint32_t index = place->path[i], member = emit_constant_word(out, index);
        rvalue skipped = layout->members
                             ? emit_bits(out, word, layout->offsets[member])
                             : OP(out, SpvOpIMul, word, index, emit_uint(out, layout->stride));
        byte = emit_binary(out, TOKEN_PLUS, byte, skipped);
        layout = layout->members ? layout->members[member] : layout->element;
    }
    uint32_t first = emit_with_number(out, TOKEN_SLASH, byte, WORD_BYTES).id;
    return place->pick_count ? OP(out, SpvOpIAdd, word, first, place->picks[0].column).id : first;
}

static bool is_in_matrix(const ast_expr *node) {
    while (ast_is_part(node) && node->type->kind != TYPE_MATRIX)
        node = node->operands[0];
    return node->type->kind == TYPE_MATRIX;
}

// SPIR-V compares and exchanges only integers, and only a buffer can have a second view as those.
rvalue intrinsic_atomic_bitwise(intrinsic_call *call) {
    emitter *out = call->out;
    const lvalue *place = &call->places[0];
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    if (lvalue_has_address(place)) {
        uint32_t pointer = emit_raw(out, SpvOpBitcast,
                                    emit_pointer_type(out, place->storage, emit_type(out, word)),
                                    WORDS(lvalue_pointer(out, place, NULL)));
        return give_original(
            call, apply_atomic(call, SpvOpAtomicCompareExchange, word, pointer, SpvScopeDevice));
    }
    if (place->kind != LVALUE_BUFFER || is_in_matrix(call->node->operands[0]))
        diagnose_unsupported(out->job, call->node->at,
                             "an atomic comparison of a float in a matrix or outside a buffer");
    origin_cases each = origin_cases_of(place->resource, word);
    while (origin_next(out, &each)) {
        uint32_t index = word_index(out, place, each.bound->layout);
        uint32_t pointer =
            resource_pointer(out, resource_view_as(out, each.bound, word), place->resource.index,
                             emit_type(out, word), WORDS(emit_uint(out, 0), index));
        each.result = apply_atomic(call, SpvOpAtomicCompareExchange, word, pointer, SpvScopeDevice);
    }
    return give_original(call, each.result);
}

// A byte address buffer is an array of words, so 64-bit atomics use a second view of its binding.
rvalue intrinsic_atomic_raw(intrinsic_call *call) {
    emitter *out = call->out;
    const hlsl_type *generic = call->use->generic;
    bool is_wide = type_bits(generic) == 64;
    const hlsl_type *word = emit_scalar_type(out, is_wide ? SCALAR_UINT64 : SCALAR_UINT);
    uint32_t index =
        emit_with_number(out, TOKEN_SHIFT_RIGHT, call->arguments[0], is_wide ? 3 : 2).id;
    uint32_t pointer = resource_pointer(
        out, is_wide ? resource_view_as(out, call->object, word) : call->object,
        call->object_ref.index, emit_type(out, word), WORDS(emit_uint(out, 0), index));
    SpvOp opcode =
        call->codes[type_family(generic) == FAMILY_SIGNED ? FAMILY_SIGNED : FAMILY_UNSIGNED];
    return give_original(call, apply_atomic(call, opcode, word, pointer, SpvScopeDevice));
}
