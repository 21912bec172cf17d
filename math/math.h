// The correctly rounded functions of f32, a batch at a time. docs/numerics.md defines them.
#pragma once

#include "base/isa.h"
#include "base/lanes.h"

typedef enum math_function {
#define MATH_FUNCTION(id, name, operand_count) MATH_##id,
#include "math/functions.def"
#undef MATH_FUNCTION
    MATH_FUNCTION_COUNT
} math_function;

// Runs in FLOAT_MODE_FLUSH. `out` may be `x` or `y`, and a unary function does not read `y`.
// Lanes outside the mask `needed` may hold anything: they never cause a slow path, and their
// results are unspecified. A result that is NaN may have any bits.
typedef void math_kernel(lanes *out, const lanes *x, const lanes *y, const lanes *needed);

// Likewise, but neither result may be `x`.
typedef void math_pair_kernel(lanes *sines, lanes *cosines, const lanes *x, const lanes *needed);

// `pow`, which may make and use a thread's tables. `out` may not be an operand.
struct power_tables;
typedef void math_table_kernel(lanes *out, const lanes *x, const lanes *y, const lanes *needed,
                               struct power_tables *tables);

typedef struct math_kernels {
    math_kernel *functions[MATH_FUNCTION_COUNT];
    math_pair_kernel *sin_and_cos;
    math_table_kernel *pow_by_tables; // NULL where tables gain nothing
} math_kernels;

// A file in a kernels/ folder can name its own table: KERNEL_NAME(math_kernels).
DECLARE_PER_ISA(const math_kernels, math_kernels);

const math_kernels *math_kernels_for(isa set);
const char *math_function_name(math_function function);
unsigned math_operand_count(math_function function);

// One result, from the bits of its operands, in any float mode. A NaN is canonical.
uint32_t math_evaluate(math_function function, uint32_t x, uint32_t y);

static inline uint32_t float_canonical(uint32_t bits) {
    return (bits & INT32_MAX) > 0x7F800000 ? CANONICAL_NAN : bits;
}
