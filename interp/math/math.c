// What is known of each correctly rounded function, and the choice of its kernel.
#include "interp/math/math.h"

static const struct {
    const char *name;
    unsigned operand_count;
} functions[MATH_FUNCTION_COUNT] = {
#define MATH_FUNCTION(id, name, operand_count) [MATH_##id] = {#name, operand_count},
#include "interp/math/functions.def"
#undef MATH_FUNCTION
};

const math_kernels *math_kernels_for(isa set) {
    static const math_kernels *const tables[ISA_COUNT] = PER_ISA(math_kernels);
    return tables[set];
}

const char *math_function_name(math_function function) {
    return functions[function].name;
}

unsigned math_operand_count(math_function function) {
    return functions[function].operand_count;
}
