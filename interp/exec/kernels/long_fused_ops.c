// The handlers of the other fused operations.
#include "interp/ir/op.h"

#define OP_GROUP 4
#define OP_TABLE long_fused_ops
#include "interp/exec/kernels/op_group.h"
