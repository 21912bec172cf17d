// The handlers of the optimiser's own operations, and fused pairs of float operations.
#include "interp/ir/op.h"

#define OP_GROUP 3
#define OP_TABLE fused_ops
#include "interp/exec/kernels/op_group.h"
