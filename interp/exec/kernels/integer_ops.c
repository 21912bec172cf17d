// The handlers of integer and bitwise operations.
#include "interp/ir/op.h"

#define OP_GROUP 2
#define OP_TABLE integer_ops
#include "interp/exec/kernels/op_group.h"
