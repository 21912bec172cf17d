// The names of SPIR-V's enumerants, for messages. names.cmake lists them from the Khronos headers.
#define SPV_ENABLE_UTILITY_CODE
#include "interp/spirv/names.h"

// The header's inline function needs one external definition.
// NOLINTNEXTLINE(readability-redundant-declaration)
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

typedef struct named_value {
    uint32_t value;
    const char *name;
} named_value;

#define NAME(value, name) {value, name},
static const named_value opcodes[] = {
    {SPIRV_OP_FMA, "FmaKHR"},
    {SPIRV_OP_EXT_INST_WITH_FORWARD_REFS, "ExtInstWithForwardRefsKHR"},
    {SPIRV_OP_QUAD_ALL, "GroupNonUniformQuadAllKHR"},
    {SPIRV_OP_QUAD_ANY, "GroupNonUniformQuadAnyKHR"},
#include "spirv_names/opcodes.def"
};
static const named_value capabilities[] = {
    {SPIRV_CAPABILITY_QUAD_CONTROL, "QuadControlKHR"},
    {SPIRV_CAPABILITY_FLOAT_CONTROLS_2, "FloatControls2"},
    {SPIRV_CAPABILITY_FMA, "FMAKHR"},
#include "spirv_names/capabilities.def"
};
static const named_value built_ins[] = {
#include "spirv_names/built_ins.def"
};
static const named_value storage_classes[] = {
#include "spirv_names/storage_classes.def"
};
#undef NAME

const char *spirv_name(spirv_enumeration enumeration, uint32_t value) {
    static const struct {
        const named_value *rows;
        size_t count;
    } tables[] = {
        [SPIRV_OPCODES] = {opcodes, COUNT_OF(opcodes)},
        [SPIRV_CAPABILITIES] = {capabilities, COUNT_OF(capabilities)},
        [SPIRV_BUILT_INS] = {built_ins, COUNT_OF(built_ins)},
        [SPIRV_STORAGE_CLASSES] = {storage_classes, COUNT_OF(storage_classes)},
    };
    for (size_t i = 0; i < tables[enumeration].count; i++)
        if (tables[enumeration].rows[i].value == value)
            return tables[enumeration].rows[i].name;
    return NULL;
}

spirv_result_shape spirv_result_of(uint32_t opcode) {
    spirv_result_shape shape = {true, true};
    bool is_new = opcode == SPIRV_OP_FMA || opcode == SPIRV_OP_EXT_INST_WITH_FORWARD_REFS ||
                  opcode == SPIRV_OP_QUAD_ALL || opcode == SPIRV_OP_QUAD_ANY;
    if (!is_new)
        SpvHasResultAndType((SpvOp)opcode, &shape.has_result, &shape.has_type);
    return shape;
}
