// SPIR-V's enumerants and their names, with those that are newer than Debian's Khronos headers.
#pragma once

#include "base/common.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

enum {
    SPIRV_OP_FMA = 4427,
    SPIRV_OP_EXT_INST_WITH_FORWARD_REFS = 4433,
    SPIRV_OP_QUAD_ALL = 5110,
    SPIRV_OP_QUAD_ANY = 5111,

    SPIRV_CAPABILITY_QUAD_CONTROL = 5087,
    SPIRV_CAPABILITY_FLOAT_CONTROLS_2 = 6029,
    SPIRV_CAPABILITY_FMA = 6030,

    SPIRV_MODE_REQUIRE_FULL_QUADS = 5089,
    SPIRV_MODE_MAXIMALLY_RECONVERGES = 6023,
};

typedef enum spirv_enumeration {
    SPIRV_OPCODES,
    SPIRV_CAPABILITIES,
    SPIRV_BUILT_INS,
    SPIRV_STORAGE_CLASSES,
} spirv_enumeration;

// Without the prefix, as in "FAdd". NULL if there is no such enumerant.
const char *spirv_name(spirv_enumeration enumeration, uint32_t value);

typedef struct spirv_result_shape {
    bool has_result, has_type;
} spirv_result_shape;

spirv_result_shape spirv_result_of(uint32_t opcode);
