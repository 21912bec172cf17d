// Composites, specialization, float controls and the instructions that have no scalar formula.
// tests/numerics has the arithmetic.
#include "kernel.h"

#define HALVES "%half = OpTypeFloat 16 %half2 = OpTypeVector %half 2 %zero = OpConstant %half 0"
#define DOUBLE_HALVES                                                                          \
    "%pair = OpBitcast %half2 %x %sum = OpFAdd %half2 %pair %pair %r = OpBitcast %uint %sum\n" \
    "OpStore %out %r OpReturn"

static const kernel rows[] = {
    {"specialization sizes arrays, and reaches derived constants",
     "uint local[COUNT * 2 - 1]; dst[0] = local.length(); dst[1] = uint(DERIVED);\n"
     "dst[2] = ON ? 1 : 2; dst[3] = floatBitsToUint(SCALE); dst[4] = KEPT;",
     .declarations = "layout(constant_id = 1) const int COUNT = 1;\n"
                     "layout(constant_id = 2) const bool ON = false;\n"
                     "layout(constant_id = 3) const float SCALE = 1;\n"
                     "layout(constant_id = 4) const uint KEPT = 44;\n"
                     "const int DERIVED = ON && COUNT > 2 ? -COUNT / 2 >> 1 : 0;",
     .constants = {{1, 5}, {2, 1}, {3, 0x40200000}}, .dst = {9, 0xFFFFFFFF, 1, 0x40200000, 44}},
    {"specialization sets the workgroup's size",
     "dst[id] = gl_WorkGroupSize.y + gl_GlobalInvocationID.y;",
     .declarations = "layout(local_size_y_id = 1) in;", .invocations = 2, .constants = {{1, 3}},
     .dst = {3, 3, 4, 4, 5, 5}},
    {"specialized floats are quantized, and composites taken apart",
     .annotations = "OpDecorate %given SpecId 1",
     .declarations = "%given = OpSpecConstant %float 0 %float2 = OpTypeVector %float 2\n"
                     "%rounded = OpSpecConstantOp %float QuantizeToF16 %given\n"
                     "%both = OpSpecConstantComposite %float2 %given %rounded\n"
                     "%swapped = OpSpecConstantOp %float2 VectorShuffle %both %both 3 0",
     .assembly = "%v = OpVectorExtractDynamic %float %swapped %id %r = OpBitcast %uint %v\n"
                 "OpStore %out %r OpReturn",
     .invocations = 3, .constants = {{1, 0x3F801001}}, .dst = {0x3F802000, 0x3F801001, 0}},
    {"undefined and null values are zero, and a dynamic insert changes one component",
     .declarations = "%uint3 = OpTypeVector %uint 3 %unset = OpUndef %uint3",
     .assembly = "%v = OpVectorInsertDynamic %uint3 %unset %n7 %x\n"
                 "%w = OpCompositeInsert %uint3 %n1 %v 0\n"
                 "%a = OpCompositeExtract %uint %w 0 %b = OpCompositeExtract %uint %w 2\n"
                 "%r = OpIAdd %uint %a %b OpStore %out %r OpReturn",
     .invocations = 3, .src = {0, 2, 3}, .dst = {1, 8, 1}},
    {"bit casts regroup components, lowest first",
     "u8vec4 bytes = unpack8(src[0]); dst[0] = pack32(bytes.wzyx);\n"
     "u16vec4 shorts = unpack16(pack64(uvec2(src[0], src[1])));\n"
     "dst[1] = uint(shorts.y); dst[2] = uint(shorts.z);",
     .src = {0x11223344, 0x55667788}, .dst = {0x44332211, 0x1122, 0x7788}},
    {"matrices that are not square multiply and transpose",
     "mat2x3 m = mat2x3(src[0], 2, 3, 4, 5, 6); vec3 v = m * vec2(1, 10);\n"
     "vec2 w = vec3(1, 10, 100) * m; mat2 p = transpose(m) * m;\n"
     "mat3x2 o = outerProduct(w, vec3(1, 2, 3));\n"
     "dst[0] = uint(v.z); dst[1] = uint(w.y); dst[2] = uint(p[0][1]); dst[3] = uint(o[2][0]);",
     .src = {1}, .dst = {63, 654, 32, 963}},
    {"bit fields at and past the edge of a word",
     "uint x = src[0]; int none = int(src[1]);\n"
     "dst[0] = bitfieldExtract(x, none, 32); dst[1] = bitfieldExtract(x, 4, none);\n"
     "dst[2] = uint(bitfieldExtract(int(x), 28, 8 + none)); dst[3] = bitfieldInsert(x, 0, 4, 8);\n"
     "dst[4] = bitfieldInsert(x, 0, 32 + none, none);",
     .src = {0x87654321}, .dst = {0x87654321, 0, 0xFFFFFFF8, 0x87654001, 0x87654321}},
    {"carries, borrows and high products",
     "dst[0] = uaddCarry(src[0], 2, dst[1]); dst[2] = usubBorrow(1, src[0], dst[3]);\n"
     "umulExtended(src[0], 3, dst[4], dst[5]); int high, low;\n"
     "imulExtended(int(src[0]), 3, high, low); dst[6] = uint(high);",
     .src = {0xFFFFFFFF}, .dst = {1, 1, 2, 1, 2, 0xFFFFFFFD, 0xFFFFFFFF}},
    {"packed dot products extend each side by its own sign, and saturate",
     .head = "OpCapability DotProduct OpCapability DotProductInput4x8BitPacked",
     .declarations = "%bytes = OpConstant %uint 0xFF020304 %most = OpConstant %uint 0x7FFFFFF0",
     .assembly = "%a = OpSUDot %uint %x %bytes PackedVectorFormat4x8Bit OpStore %out %a\n"
                 "%b = OpSDotAccSat %uint %x %bytes %most PackedVectorFormat4x8Bit\n"
                 "%j = OpIAdd %uint %id %n2 %p = OpAccessChain %word_pointer %dst %n0 %j\n"
                 "OpStore %p %b OpReturn",
     .invocations = 2, .src = {0xFF000001, 0x7F}, .dst = {0xFFFFFF05, 508, 0x7FFFFFF5, 0x7FFFFFFF}},
    {"halves keep their denormals", .head = "OpCapability Float16", .declarations = HALVES,
     .assembly = DOUBLE_HALVES, .src = {0x82000001}, .dst = {0x84000002}},
    {"unless the execution mode flushes them",
     .head = "OpCapability Float16 OpCapability DenormFlushToZero",
     .annotations = "OpExecutionMode %main DenormFlushToZero 16", .declarations = HALVES,
     .assembly = DOUBLE_HALVES, .src = {0x82000001}, .dst = {0x80000000}},
    {"also as they are unpacked", .head = "OpCapability DenormFlushToZero",
     .annotations = "OpExecutionMode %main DenormFlushToZero 16",
     .declarations = "%float2 = OpTypeVector %float 2",
     .assembly = "%pair = OpExtInst %float2 %glsl UnpackHalf2x16 %x\n"
                 "%f = OpCompositeExtract %float %pair 0 %r = OpBitcast %uint %f\n"
                 "OpStore %out %r OpReturn",
     .invocations = 2, .src = {0x83FF, 0x0400}, .dst = {0x80000000, 0x38800000}},
    {"that mode flushes a float's negation too", .head = "OpCapability DenormFlushToZero",
     .annotations = "OpExecutionMode %main DenormFlushToZero 32",
     .assembly = "%f = OpBitcast %float %x %negated = OpFNegate %float %f\n"
                 "%r = OpBitcast %uint %negated OpStore %out %r OpReturn",
     .invocations = 2, .src = {3, 0x00800000}, .dst = {0x80000000, 0x80800000}},
    {"floats keep their denormals if the execution mode says so",
     .head = "OpCapability DenormPreserve",
     .annotations = "OpExecutionMode %main DenormPreserve 32",
     .declarations = "%scale = OpConstant %float 0.5 %zero = OpConstant %float 0",
     .assembly = "%f = OpBitcast %float %x %halved = OpFMul %float %f %scale\n"
                 "%is_zero = OpFOrdEqual %bool %halved %zero %bits = OpBitcast %uint %halved\n"
                 "%r = OpSelect %uint %is_zero %n9 %bits OpStore %out %r OpReturn",
     .invocations = 6, .src = {3, 0x80000005, 1, 0x00FFFFFF, 0x3F800000, 0xFF800001},
     .dst = {2, 0x80000002, 9, 0x00800000, 0x3F000000, 0x7FC00000}},
    {"a conversion may be decorated to round toward zero",
     .head = "OpCapability Float16 OpCapability Float64",
     .annotations = "OpDecorate %a FPRoundingMode RTZ OpDecorate %b FPRoundingMode RTZ",
     .declarations = HALVES " %double = OpTypeFloat 64",
     .assembly = "%f = OpBitcast %float %x %d = OpFConvert %double %f\n"
                 "%a = OpFConvert %half %f %b = OpFConvert %half %d\n"
                 "%pair = OpCompositeConstruct %half2 %a %b %r = OpBitcast %uint %pair\n"
                 "OpStore %out %r OpReturn",
     .invocations = 2, .src = {0x3F801FFF, 0xC7800000}, .dst = {0x3C003C00, 0xFBFFFBFF},
     .skip_validation = true}, // Vulkan wants each result stored at once
    {"an array that is not used may be specialized to no length",
     "if (COUNT > 0) spare[id] = 5; dst[0] = COUNT > 0 ? spare[0] : 3;",
     .declarations = "layout(constant_id = 1) const int COUNT = 1; shared uint spare[2 * COUNT];",
     .constants = {{1, 0}}, .dst = {3}},
    {"hints change nothing, even if they are wrong",
     .head = "OpCapability ExpectAssumeKHR OpExtension \"SPV_KHR_expect_assume\"",
     .assembly = "%is_one = OpIEqual %bool %x %n1 OpAssumeTrueKHR %is_one\n"
                 "%r = OpExpectKHR %uint %x %n1 OpStore %out %r OpReturn",
     .invocations = 2, .src = {1, 6}, .dst = {1, 6}},
    {"non-semantic instructions do nothing",
     .head = "%notes = OpExtInstImport \"NonSemantic.Anything\"",
     .declarations = "%global_note = OpExtInst %void %notes 7 %n1",
     .assembly = "%note = OpExtInst %void %notes 9 %x %global_note OpNop OpStore %out %x OpReturn",
     .src = {5}, .dst = {5}},
};

const kernel_table value_kernels = {rows, COUNT_OF(rows)};

Test(values, instructions_give_the_values_worked_out_by_hand) {
    expect_kernels(value_kernels);
}

Test(values, either_byte_order_loads) {
    kernel test = {.assembly = "OpStore %out %x OpReturn", .src = {42}};
    rig *bench = rig_open(NULL);
    file_contents code = kernel_spirv(bench, &test);
    uint32_t *words = (uint32_t *)code.bytes;
    for (size_t i = 0; i < code.size / sizeof *words; i++)
        words[i] = __builtin_bswap32(words[i]);
    const uint32_t *dst;
    rig_require(bench, kernel_try(bench, code, &test, &dst));
    cr_expect_eq(dst[0], 42);
    rig_close(bench);
}
