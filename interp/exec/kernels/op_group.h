// Expands group OP_GROUP of ops.def into handlers for all its forms, and a table called OP_TABLE.
#pragma once

#include "interp/exec/kernels/forms.h"
#include "interp/exec/kernels/handler.h"
#include "interp/exec/kernels/operations.h"

// UBSan would find only constant indices to check here, and take minutes over it. The operations
// themselves, and all accesses under ASan, are still checked.
#define VECTOR_HANDLER(pa, pb, pc_, pd, name, count, stores)                                 \
    __attribute__((no_sanitize("undefined"))) HANDLER(name##_##pa##pb##pc_##pd##stores) {    \
        OPEN_ACCUMULATOR;                                                                    \
        OPEN_##pa(a, 0);                                                                     \
        OPEN_##pb(b, 1);                                                                     \
        OPEN_##pc_(c, 2);                                                                    \
        OPEN_##pd(d, 3);                                                                     \
        vi32 *target = (vi32 *)REGISTER(count);                                              \
        UNROLLED for (int i = 0; i < BATCH_VECTORS; i++) {                                   \
            vi32 result = compute_##name(READ_##pa(a, i), READ_##pb(b, i), READ_##pc_(c, i), \
                                         READ_##pd(d, i), PLACE_##pb == PLACE_S);            \
            ACCUMULATOR(i) = result;                                                         \
            if (stores)                                                                      \
                target[i] = result;                                                          \
        }                                                                                    \
        GO_ON(op_cells(count), HELD_FROM_ARRAY);                                             \
    }
#define FORM_HANDLERS(...) VECTOR_HANDLER(__VA_ARGS__, 0) VECTOR_HANDLER(__VA_ARGS__, 1)

#define FORM_ENTRY(a, b, c, d, name)               \
    {{PLACE_##a, PLACE_##b, PLACE_##c, PLACE_##d}, \
     {(handler_address)name##_##a##b##c##d##0, (handler_address)name##_##a##b##c##d##1}},

#define SCALAR_OPERAND(index, count) vi32_splat(index < count ? *(int32_t *)REGISTER(index) : 0)

#define OP(name, count, type, forms, properties, ...)                                     \
    ALWAYS_INLINE vi32 compute_##name(vi32 a_bits, vi32 b_bits, vi32 c_bits, vi32 d_bits, \
                                      UNUSED bool b_is_scalar) {                          \
        UNUSED v##type a = (v##type)a_bits, b = (v##type)b_bits, c = (v##type)c_bits,     \
                       d = (v##type)d_bits;                                               \
        return (vi32)(__VA_ARGS__);                                                       \
    }                                                                                     \
    static uint32_t evaluate_##name(uint32_t a, uint32_t b, uint32_t c) {                 \
        return compute_##name(vi32_splat(a), vi32_splat(b), vi32_splat(c), vi32_splat(0), \
                              true)[0];                                                   \
    }                                                                                     \
    HANDLER(name##_scalar) {                                                              \
        *(int32_t *)REGISTER(count) =                                                     \
            compute_##name(SCALAR_OPERAND(0, count), SCALAR_OPERAND(1, count),            \
                           SCALAR_OPERAND(2, count), SCALAR_OPERAND(3, count), true)[0];  \
        GO_ON(op_cells(count), HELD_AS_IT_CAME);                                          \
    }                                                                                     \
    FORMS_##forms(FORM_HANDLERS, name,                                                    \
                  count) static const op_form name##_forms[] = {FORMS_##forms(FORM_ENTRY, name)};
#include "interp/ir/ops.def"
#undef OP

const op_kernels KERNEL_NAME(OP_TABLE)[WORD_OP_COUNT] = {
#define OP(name, ...)                                                                    \
    [OP_##name] = {name##_forms, COUNT_OF(name##_forms), (handler_address)name##_scalar, \
                   evaluate_##name},
#include "interp/ir/ops.def"
#undef OP
};
