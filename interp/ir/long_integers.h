// The common operations on 64-bit integers, built from those on words. Addresses are computed with
// these, and a wide operation is a call, which the optimiser cannot see into.
#pragma once

#include "interp/ir/builder.h"

struct ir_graph;

// `op` is the operation on words. The result has no words if it needs a wide operation.
ir_pair ir_long_integer(ir_builder *builder, ir_op op, ir_pair a, ir_pair b);

// A wide division or remainder by a constant, as products. The result has no words if `op` is
// another operation, or that cannot be done. The loop limit has by now priced it as one operation.
ir_pair simplify_long_division(struct ir_graph *graph, ir_op op, ir_pair a, ir_pair b);
