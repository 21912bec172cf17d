// Doubles, and the rarer operations on 64-bit integers.
#include "interp/exec/kernels/wide.h"

// The registers of a call's operands and result.
typedef struct wide_call {
    const vi32 *words[6];
    vi32 *low, *high;
    uint32_t joined;
} wide_call;

ALWAYS_INLINE wide_call open_call(const call *site, machine *vm, uint32_t count, lanes spares[7]) {
    wide_call opened = {.low = result_vectors(site, vm, 0, &spares[6]),
                        .high = result_vectors(site, vm, 1, &spares[6]),
                        .joined = site->head.joined};
    UNROLLED
    for (uint32_t i = 0; i < COUNT_OF(opened.words); i++)
        opened.words[i] =
            i < 2 * count ? operand_vectors(site, vm, i, &spares[i]) : opened.words[0];
    return opened;
}

ALWAYS_INLINE joined_pairs operand_at(const wide_call *opened, int operand, int vector) {
    word_pairs x = {opened->words[2 * operand][vector], opened->words[2 * operand + 1][vector]};
    return opened->joined >> operand & 1 ? (joined_pairs){{.words = x.low}, {.words = x.high}}
                                         : join_words(x);
}

ALWAYS_INLINE void give_result(const wide_call *opened, int vector, joined_pairs made) {
    word_pairs result = opened->joined & JOINED_RESULT
                            ? (word_pairs){made.first.words, made.second.words}
                            : split_words(made);
    opened->low[vector] = result.low;
    opened->high[vector] = result.high;
}

ALWAYS_INLINE void apply_to_batch(const call *site, machine *vm, wide_function *compute,
                                  uint32_t count) {
    lanes spares[7];
    const wide_call opened = open_call(site, vm, count, spares);
    for (int i = 0; i < BATCH_VECTORS; i++)
        give_result(&opened, i,
                    apply_to_joined(compute, operand_at(&opened, 0, i), operand_at(&opened, 1, i),
                                    operand_at(&opened, 2, i)));
}

ALWAYS_INLINE void divide_batch(const call *site, machine *vm, bool is_signed, bool is_remainder) {
    lanes spares[7];
    const wide_call opened = open_call(site, vm, 2, spares);
    division all[2 * BATCH_VECTORS];
    vu64 dividends = {0};
    for (int i = 0; i < BATCH_VECTORS; i++) {
        joined_pairs a = operand_at(&opened, 0, i), b = operand_at(&opened, 1, i);
        all[2 * i] = start_division(a.first, b.first, is_signed);
        all[2 * i + 1] = start_division(a.second, b.second, is_signed);
        dividends |= all[2 * i].rest | all[2 * i + 1].rest;
    }
    if (mask_bits((vi32)(dividends >> LOW_DIGIT_BITS) != 0))
        for (size_t i = 0; i < COUNT_OF(all); i++)
            take_high_digit(&all[i]);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        take_low_digit(&all[i]);
    for (int i = 0; i < BATCH_VECTORS; i++)
        give_result(&opened, i,
                    (joined_pairs){{finish_division(&all[2 * i], is_signed, is_remainder)},
                                   {finish_division(&all[2 * i + 1], is_signed, is_remainder)}});
}

ALWAYS_INLINE void run_on_batch(const call *site, machine *vm, wide_op op, wide_function *compute,
                                uint32_t count) {
    bool is_signed = op == WIDE_sdiv64 || op == WIDE_srem64,
         is_remainder = op == WIDE_urem64 || op == WIDE_srem64;
    if (is_signed || is_remainder || op == WIDE_udiv64)
        divide_batch(site, vm, is_signed, is_remainder);
    else
        apply_to_batch(site, vm, compute, count);
}

#define WIDE(name, count, ...)                                      \
    static void call_##name(const call *site, machine *vm) {        \
        run_on_batch(site, vm, WIDE_##name, compute_##name, count); \
    }
#include "math/wide_ops.def"
#undef WIDE

static void apply_to_scalars(const call *site, machine *vm) {
    uint64_t values[3] = {0};
    for (uint32_t i = 0; 2 * i < site->operand_count; i++)
        values[i] = call_pair(site, vm, 2 * i, 0);
    call_return_pair(site, vm, 0,
                     wide_evaluate(op_as_wide(site->head.op), values[0], values[1], values[2]));
}

void KERNEL_NAME(call_wide)(const call *site, machine *vm) {
    static call_function *const functions[] = {
#define WIDE(name, ...) call_##name,
#include "math/wide_ops.def"
#undef WIDE
    };
    (site->lane_count == 1 ? apply_to_scalars : functions[op_as_wide(site->head.op)])(site, vm);
}
