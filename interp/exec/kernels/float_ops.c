// The handlers of float arithmetic and conversions.
#include "interp/ir/op.h"

#define OP_GROUP 1
#define OP_TABLE float_ops
#include "interp/exec/kernels/op_group.h"
