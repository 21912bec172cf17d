// Doubles, and the rarer operations on 64-bit integers.
#include "interp/exec/kernels/wide.h"

ALWAYS_INLINE joined_pairs operand_at(const vi32 *const words[], uint32_t joined, int operand,
                                      int vector) {
    word_pairs x = {words[2 * operand][vector], words[2 * operand + 1][vector]};
    return joined >> operand & 1 ? (joined_pairs){{.words = x.low}, {.words = x.high}}
                                 : join_words(x);
}

ALWAYS_INLINE void apply_to_batch(const call *site, machine *vm, wide_function *compute,
                                  uint32_t count) {
    lanes spares[6], unwanted;
    const vi32 *words[6];
    UNROLLED
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i < 2 * count ? operand_vectors(site, vm, i, &spares[i]) : words[0];
    vi32 *low = result_vectors(site, vm, 0, &unwanted),
         *high = result_vectors(site, vm, 1, &unwanted);
    const uint32_t joined = site->head.joined;
    for (int i = 0; i < BATCH_VECTORS; i++) {
        joined_pairs made =
            apply_to_joined(compute, operand_at(words, joined, 0, i),
                            operand_at(words, joined, 1, i), operand_at(words, joined, 2, i));
        word_pairs result = joined & JOINED_RESULT
                                ? (word_pairs){made.first.words, made.second.words}
                                : split_words(made);
        low[i] = result.low;
        high[i] = result.high;
    }
}

#define WIDE(name, count, ...)                               \
    static void call_##name(const call *site, machine *vm) { \
        apply_to_batch(site, vm, compute_##name, count);     \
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
