// Doubles, and the rarer operations on 64-bit integers.
#include "interp/exec/kernels/wide.h"

ALWAYS_INLINE void apply_to_batch(const call *site, machine *vm, wide_function *compute,
                                  uint32_t count) {
    lanes spares[6], unwanted;
    const vi32 *words[6];
    UNROLLED
    for (uint32_t i = 0; i < COUNT_OF(words); i++)
        words[i] = i < 2 * count ? operand_vectors(site, vm, i, &spares[i]) : words[0];
    vi32 *low = result_vectors(site, vm, 0, &unwanted),
         *high = result_vectors(site, vm, 1, &unwanted);
    for (int i = 0; i < BATCH_VECTORS; i++) {
        word_pairs result = apply_to_pairs(compute, (word_pairs){words[0][i], words[1][i]},
                                           (word_pairs){words[2][i], words[3][i]},
                                           (word_pairs){words[4][i], words[5][i]});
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
