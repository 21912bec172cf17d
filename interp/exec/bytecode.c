// Finds each instruction set's tables of handlers.
#include "interp/exec/bytecode.h"

// The groups of ops.def, which are separate files so that they build in parallel.
typedef const op_kernels op_group[WORD_OP_COUNT];
DECLARE_PER_ISA(op_group, float_ops);
DECLARE_PER_ISA(op_group, integer_ops);
DECLARE_PER_ISA(op_group, fused_ops);
DECLARE_PER_ISA(op_group, long_fused_ops);
DECLARE_PER_ISA(const control_kernels, control_kernels);

const op_kernels *op_kernels_for(isa set, ir_op op) {
    static op_group *const groups[][ISA_COUNT] = {PER_ISA(float_ops), PER_ISA(integer_ops),
                                                  PER_ISA(fused_ops), PER_ISA(long_fused_ops)};
    size_t group = 0;
    while (!(*groups[group][set])[op].forms)
        group++;
    return &(*groups[group][set])[op];
}

const control_kernels *control_kernels_for(isa set) {
    static const control_kernels *const tables[ISA_COUNT] = PER_ISA(control_kernels);
    return tables[set];
}
