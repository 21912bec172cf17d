// The names and properties of the operations, and of the kinds of instruction.
#include "interp/ir/code.h"

enum { VARIES = -1 };

const ir_kind_info ir_kind_infos[IR_KIND_COUNT] = {
#define KIND(name, ...) [IR_##name] = {#name, __VA_ARGS__},
#include "interp/ir/kinds.def"
#undef KIND
};

const op_info op_infos[OP_COUNT] = {
#define OP(name, count, type, forms, properties, ...) \
    [OP_##name] = {#name, count, properties, #type[0] == 'f' || ((properties)&OP_FLUSHES)},
#include "interp/ir/ops.def"
#undef OP
#define WIDE(name, count, ...) [OP_##name] = {#name, count},
#include "math/wide_ops.def"
#undef WIDE
};
