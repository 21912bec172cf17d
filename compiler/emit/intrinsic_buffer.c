// Lowerings of the methods of structured and byte address buffers, and of vk::RawBufferLoad and
// vk::RawBufferStore, which are the latter without an object.
#include "compiler/emit/address.h"
#include "compiler/emit/expression.h"
#include "compiler/emit/intrinsic.h"
#include "compiler/emit/origin.h"
#include "compiler/emit/value.h"

enum { WORD_BYTES = 4, HALF_BYTES = 2, HALF_BITS = 16 };

static lvalue element_at(const intrinsic_call *call, uint32_t index) {
    emitter *out = call->out;
    resource_ref only = {origin_single(out, (uint32_t)(call->object - out->resources.items)), 0,
                         call->object_ref.index};
    return lvalue_in_resource(out, only, call->object->type, WORDS(emit_uint(out, 0), index));
}

rvalue intrinsic_load_element(intrinsic_call *call) {
    lvalue element = element_at(call, call->arguments[0].id);
    return lvalue_load(call->out, &element);
}

rvalue intrinsic_buffer_size(intrinsic_call *call) {
    emitter *out = call->out;
    const hlsl_type *word = emit_scalar_type(out, SCALAR_UINT);
    uint32_t block = resource_pointer(out, call->object, call->object_ref.index,
                                      call->object->type_id, NO_WORDS);
    rvalue count = OP(out, SpvOpArrayLength, word, block, 0);
    call->arguments[0] =
        call->count == 1 ? emit_with_number(out, TOKEN_STAR, count, WORD_BYTES) : count;
    if (call->count > 1)
        call->arguments[1] = emit_bits(out, word, layout_stride(call->object->layout));
    return (rvalue){0};
}

// Gives the index that is claimed or released: the old count going up, and the new one going down.
static rvalue move_counter(const intrinsic_call *call, bool goes_up) {
    emitter *out = call->out;
    rvalue step = emit_number(out, emit_scalar_type(out, SCALAR_INT), goes_up ? 1 : -1);
    rvalue old =
        OP(out, SpvOpAtomicIAdd, step.type,
           resource_counter(out, call->object, call->object_ref.index),
           emit_uint(out, SpvScopeDevice), emit_uint(out, SpvMemorySemanticsMaskNone), step.id);
    return rvalue_bitcast(out, goes_up ? old : emit_binary(out, TOKEN_PLUS, old, step),
                          SCALAR_UINT);
}

rvalue intrinsic_counter(intrinsic_call *call) {
    return move_counter(call, call->codes[0]);
}

rvalue intrinsic_append(intrinsic_call *call) {
    lvalue element = element_at(call, move_counter(call, true).id);
    lvalue_store(call->out, &element, call->arguments[0]);
    return (rvalue){0};
}

rvalue intrinsic_consume(intrinsic_call *call) {
    lvalue element = element_at(call, move_counter(call, false).id);
    return lvalue_load(call->out, &element);
}

// Where a part of a value lies in a byte address buffer. *end follows a struct's earlier members.
static uint32_t part_offset(emitter *out, const hlsl_type *type, uint32_t index, uint32_t *end) {
    type_extent part = type_packed_size(rvalue_part_type(out, type, index));
    uint32_t offset = (uint32_t)round_up(*end, part.alignment);
    *end = offset + part.size;
    return offset;
}

static uint32_t leaf_offset(const emitter *out, const hlsl_type *type, uint32_t leaf) {
    uint32_t position = out->options->row_major_raw_buffers
                            ? leaf
                            : leaf % type->columns * type->rows + leaf / type->columns;
    return position * type_bits(type) / 8;
}

// The word that holds the byte `offset` past the call's address. *shift is that byte's first bit.
static lvalue word_at(const intrinsic_call *call, uint32_t offset, rvalue *shift) {
    emitter *out = call->out;
    if (!call->object)
        return address_element(out, call->arguments[0], emit_scalar_type(out, SCALAR_UINT),
                               offset / WORD_BYTES);
    rvalue address =
        offset ? emit_with_number(out, TOKEN_PLUS, call->arguments[0], offset) : call->arguments[0];
    if (shift)
        *shift = emit_with_number(out, TOKEN_SHIFT_LEFT,
                                  emit_with_number(out, TOKEN_AND, address, 2), 3);
    return element_at(call, emit_with_number(out, TOKEN_SHIFT_RIGHT, address, 2).id);
}

static rvalue load_scalar(const intrinsic_call *call, const hlsl_type *type, uint32_t offset) {
    emitter *out = call->out;
    if (!call->object && type_bits(type) == HALF_BITS) {
        lvalue half = address_element(out, call->arguments[0], type, offset / HALF_BYTES);
        return lvalue_load(out, &half);
    }
    rvalue shift;
    lvalue first = word_at(call, offset, type_bits(type) == HALF_BITS ? &shift : NULL);
    rvalue words[2] = {lvalue_load(out, &first)};
    if (type_bits(type) == 64) {
        lvalue second = word_at(call, offset + WORD_BYTES, NULL);
        words[1] = lvalue_load(out, &second);
        return OP(out, SpvOpBitcast, type,
                  rvalue_construct(out, type_vector(out->job, SCALAR_UINT, 2), words).id);
    }
    if (type_bits(type) == HALF_BITS)
        words[0] = rvalue_convert(out, emit_binary(out, TOKEN_SHIFT_RIGHT, words[0], shift),
                                  emit_scalar_type(out, SCALAR_UINT16));
    return type->scalar == SCALAR_BOOL ? rvalue_convert(out, words[0], type)
                                       : rvalue_bitcast(out, words[0], type->scalar);
}

static rvalue load_value(const intrinsic_call *call, const hlsl_type *type, uint32_t offset) {
    emitter *out = call->out;
    bool is_number = type_is_numeric(type);
    uint32_t count = is_number ? type->leaf_count : rvalue_part_count(type), end = 0;
    rvalue *parts = NEW_ARRAY(out->memory, rvalue, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = is_number ? load_scalar(call, emit_scalar_type(out, type->scalar),
                                           offset + leaf_offset(out, type, i))
                             : load_value(call, rvalue_part_type(out, type, i),
                                          offset + part_offset(out, type, i, &end));
    return is_number ? rvalue_assemble(out, type, &(const rvalue *){parts}, 1)
                     : rvalue_construct(out, type, parts);
}

rvalue intrinsic_load_raw(intrinsic_call *call) {
    return load_value(call, call->type, 0);
}

// Another thread may own the other half of the word, so this changes it with atomics.
static void store_half(const intrinsic_call *call, rvalue half, uint32_t offset) {
    emitter *out = call->out;
    if (!call->object) {
        lvalue place = address_element(out, call->arguments[0], half.type, offset / HALF_BYTES);
        lvalue_store(out, &place, half);
        return;
    }
    rvalue shift;
    lvalue word = word_at(call, offset, &shift);
    uint32_t pointer = lvalue_pointer(out, &word, call->object);
    uint32_t scope = emit_uint(out, SpvScopeDevice),
             relaxed = emit_uint(out, SpvMemorySemanticsMaskNone);
    rvalue mask = emit_binary(out, TOKEN_SHIFT_LEFT, emit_bits(out, word.type, UINT16_MAX), shift);
    rvalue bits = rvalue_convert(out, rvalue_bitcast(out, half, SCALAR_UINT16), word.type);
    OP(out, SpvOpAtomicAnd, word.type, pointer, scope, relaxed,
       emit_negation(out, TOKEN_TILDE, mask).id);
    OP(out, SpvOpAtomicOr, word.type, pointer, scope, relaxed,
       emit_binary(out, TOKEN_SHIFT_LEFT, bits, shift).id);
}

static void store_scalar(const intrinsic_call *call, rvalue scalar, uint32_t offset) {
    emitter *out = call->out;
    if (type_bits(scalar.type) == HALF_BITS) {
        store_half(call, scalar, offset);
        return;
    }
    const hlsl_type *type = type_vector(out->job, SCALAR_UINT, type_bits(scalar.type) / 32);
    rvalue words = scalar.type->scalar == SCALAR_BOOL ? rvalue_convert(out, scalar, type)
                   : type->leaf_count == 1            ? rvalue_bitcast(out, scalar, SCALAR_UINT)
                                                      : OP(out, SpvOpBitcast, type, scalar.id);
    for (uint32_t i = 0; i < type->leaf_count; i++) {
        lvalue word = word_at(call, offset + i * WORD_BYTES, NULL);
        lvalue_store(out, &word, rvalue_part(out, words, i));
    }
}

static void store_value(const intrinsic_call *call, rvalue contents, uint32_t offset) {
    emitter *out = call->out;
    const hlsl_type *type = contents.type;
    rvalue_list leaves = {0};
    if (type_is_numeric(type))
        rvalue_flatten(out, contents, &leaves);
    for (uint32_t i = 0; i < leaves.count; i++)
        store_scalar(call, leaves.items[i], offset + leaf_offset(out, type, i));
    for (uint32_t i = 0, end = 0; !leaves.count && i < rvalue_part_count(type); i++) {
        rvalue part = rvalue_part(out, contents, i);
        store_value(call, part, offset + part_offset(out, type, i, &end));
    }
}

rvalue intrinsic_store_raw(intrinsic_call *call) {
    store_value(call, call->arguments[1], 0);
    return (rvalue){0};
}
