// One instruction set's table of kernels, and their common way into the slow path.
#include "math/kernels/rounding.h"
#include "math/precise.h"

const math_kernels KERNEL_NAME(math_kernels) = {
    .sin_and_cos = KERNEL_NAME(math_sin_and_cos),
#if HAS_POWER_TABLES
    .pow_by_tables = KERNEL_NAME(math_pow_by_tables),
#endif
#define MATH_FUNCTION(id, name, operand_count) .functions[MATH_##id] = KERNEL_NAME(math_##name),
#include "math/functions.def"
#undef MATH_FUNCTION
};

void KERNEL_NAME(math_settle)(math_function function, const group_operands *group,
                              vf32 rounded[GROUP_VECTORS], const vi32 doubtful[GROUP_VECTORS]) {
    uint64_t pending = 0;
    EACH_VECTOR (i)
        pending |= (uint64_t)mask_bits(doubtful[i] & group->needed[i]) << (i * VECTOR_LANES);

    // A flat region gives every lane the same operands, so the last result is remembered.
    const float *x = (const float *)group->x, *y = (const float *)group->y;
    float *results = (float *)rounded;
    for (int last = -1; pending; pending &= pending - 1) {
        int lane = __builtin_ctzll(pending);
        bool repeats = last >= 0 && float_bits(x[lane]) == float_bits(x[last]) &&
                       float_bits(y[lane]) == float_bits(y[last]);
        results[lane] = repeats ? results[last] : math_precise(function, x[lane], y[lane]);
        last = lane;
    }
    EACH_VECTOR (i)
        group->out[i] = rounded[i];
}
