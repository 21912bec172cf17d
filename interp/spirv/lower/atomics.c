// Atomic instructions, on buffers, workgroup memory and texels. Scopes and semantics change
// nothing, since effects happen as if in series.
#include "interp/spirv/lower/numbers.h"
#include "interp/spirv/lower/pointers.h"

typedef struct atomic_row {
    uint32_t opcode;
    ir_atomic_kind kind;
    uint8_t value_at; // 0 if the value is 1
    ir_op op;
    bool negates; // subtracting is adding, which commutes
} atomic_row;

static const atomic_row atomics[] = {
    {SpvOpAtomicLoad, ATOMIC_LOAD},
    {SpvOpAtomicStore, ATOMIC_EXCHANGE, 4},
    {SpvOpAtomicExchange, ATOMIC_EXCHANGE, 6},
    {SpvOpAtomicCompareExchange, ATOMIC_COMPARE_EXCHANGE, 7},
    {SpvOpAtomicIIncrement, ATOMIC_COMBINE, 0, OP_iadd},
    {SpvOpAtomicIDecrement, ATOMIC_COMBINE, 0, OP_iadd, true},
    {SpvOpAtomicIAdd, ATOMIC_COMBINE, 6, OP_iadd},
    {SpvOpAtomicISub, ATOMIC_COMBINE, 6, OP_iadd, true},
    {SpvOpAtomicSMin, ATOMIC_COMBINE, 6, OP_smin},
    {SpvOpAtomicUMin, ATOMIC_COMBINE, 6, OP_umin},
    {SpvOpAtomicSMax, ATOMIC_COMBINE, 6, OP_smax},
    {SpvOpAtomicUMax, ATOMIC_COMBINE, 6, OP_umax},
    {SpvOpAtomicAnd, ATOMIC_COMBINE, 6, OP_and},
    {SpvOpAtomicOr, ATOMIC_COMBINE, 6, OP_or},
    {SpvOpAtomicXor, ATOMIC_COMBINE, 6, OP_xor},
    {SpvOpAtomicFAddEXT, ATOMIC_COMBINE, 6, OP_fadd},
    {SpvOpAtomicFMinEXT, ATOMIC_COMBINE, 6, OP_fmin},
    {SpvOpAtomicFMaxEXT, ATOMIC_COMBINE, 6, OP_fmax},
};

static scalar read_bits(lowering *state, uint32_t at, const spirv_type *type) {
    const ir_value *words = lower_words(state, at, type);
    return (scalar){words[0], type->words == 2 ? words[1] : 0};
}

static ir_atomic describe(lowering *state, const atomic_row *row, const spirv_type *type) {
    enum { COMPARAND_AT = 8 };
    ir_atomic atomic = {row->kind, row->op, type->bits == 64};
    if (atomic.wide)
        atomic.op = lower_wide_op(row->op);
    if (row->kind == ATOMIC_LOAD)
        return atomic;
    atomic.value = row->value_at
                       ? read_bits(state, row->value_at, type)
                       : (scalar){constant(state, 1), atomic.wide ? constant(state, 0) : 0};
    if (row->negates)
        atomic.value =
            lower_binary(state, OP_isub, lower_integer(state, atomic.value, 0), atomic.value);
    if (row->kind == ATOMIC_COMPARE_EXCHANGE)
        atomic.comparand = read_bits(state, COMPARAND_AT, type);
    return atomic;
}

// Leaves what the memory held in `result`, where a helper lane keeps its zero.
static void perform(lowering *state, const pointer *target, ir_atomic atomic, ir_variable result) {
    for (uint32_t which = 0; which < lower_address_count(state, target); which++) {
        ir_address address = lower_address(state, target, which);
        lower_note_atomic(state, target, address.buffer, &atomic);
        scalar old = target->space == SPACE_TEXEL
                         ? ir_image_atomic(state->ir, address.buffer, target->texel, atomic)
                         : ir_buffer_atomic(state->ir, address, atomic);
        for (uint32_t i = 0; i < target->type->words; i++) {
            ir_value others = ir_get(state->ir, result, i, 0);
            ir_set(state->ir, result, i, 0,
                   ir_binary(state->ir, OP_or, others, i ? old.high : old.low));
        }
    }
}

static void lower_row(lowering *state, const atomic_row *row) {
    bool has_result = row->opcode != SpvOpAtomicStore;
    const pointer *target = lower_pointer(state, has_result ? 3 : 1);
    const spirv_type *type = target->type;
    if ((type->kind != TYPE_INT && type->kind != TYPE_FLOAT) || type->bits < 32)
        spirv_invalid(&state->reader, "the pointer must be to a number of 32 or 64 bits");
    if (target->space != SPACE_MEMORY && target->space != SPACE_TEXEL)
        spirv_invalid(&state->reader,
                      "the pointer must be into a buffer, an image or workgroup memory");
    if (!target->is_writable && row->kind != ATOMIC_LOAD)
        spirv_invalid(&state->reader, "it changes something that is read-only");

    ir_atomic atomic = describe(state, row, type);
    ir_variable result = ir_declare(state->ir, type->words);
    bool is_effect = target->storage != SpvStorageClassWorkgroup && row->kind != ATOMIC_LOAD;
    if (is_effect)
        lower_begin_effect(state);
    perform(state, target, atomic, result);
    if (is_effect)
        lower_end_effect(state);
    if (has_result) {
        lower_expect_type(state, result_type(state), type);
        lower_define_from(state, result);
    }
}

bool lower_atomic(lowering *state) {
    for (size_t i = 0; i < COUNT_OF(atomics); i++) {
        if (atomics[i].opcode == current_opcode(state)) {
            lower_row(state, &atomics[i]);
            return true;
        }
    }
    return false;
}
