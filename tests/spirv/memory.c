// Layouts, indices out of range, descriptor arrays, variable pointers, shared memory and atomics.
#include "kernel.h"

#define COUNTING \
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
#define VARIABLE_POINTERS "OpCapability VariablePointers"

static const kernel rows[] = {
    {"matrices load by column from either majorness, whole or by a dynamic index",
     "mat2x3 whole = rows; uint one = src[1];\n"
     "dst[0] = floatBitsToUint(whole[1][2]); dst[1] = floatBitsToUint(rows[one][one]);\n"
     "dst[2] = floatBitsToUint(columns[one][2]); dst[3] = floatBitsToUint(rows[one].x);\n"
     "dst[4] = spaced[one];",
     .declarations = "layout(binding = 0, std140) uniform U {\n"
                     "  layout(row_major) mat2x3 rows; mat2x3 columns; uint spaced[2]; };",
     .src = {COUNTING, 24}, .dst = {9, 5, 18, 1, 24}},
    {"a row-major matrix stores a column across its rows",
     "m[src[1]] = uintBitsToFloat(uvec2(7, 8));",
     .declarations = "layout(binding = 1, row_major) buffer M { mat2 m; };", .src = {0, 1},
     .dst = {0, 7, 0, 8}},
    {"narrow and wide members of the scalar layout touch only their own bytes",
     "packed_out[1] = packed_in[1]; packed_out[0].b = packed_in[0].b;",
     .declarations = "struct S { uint8_t a; int8_t b; uint16_t c; u8vec3 d; uint64_t e; };\n"
                     "layout(binding = 0, scalar) buffer I { S packed_in[]; };\n"
                     "layout(binding = 1, scalar) buffer O { S packed_out[]; };",
     .src = {0x1122F344, 1, 2, 3, 0xA1A2A3A4, 0xB1B2B3B4, 0xC1C2C3C4, 0xD1D2D3D4},
     .dst = {0xF300, 0, 0, 0, 0xA1A2A3A4, 0xB2B3B4, 0xC1C2C3C4, 0xD1D2D3D4}},
    {"push constants take a dynamic index", "dst[id] = pushed[3 - id];",
     .declarations = "layout(push_constant) uniform P { layout(offset = 8) uint pushed[4]; };",
     .invocations = 2, .src = {COUNTING}, .dst = {5, 4}},
    {"an index whose byte offset would wrap is still outside the buffer",
     "dst[id] = src[src[id]] + 100; dst[src[id]] = 7;", .invocations = 4,
     .src = {0x40000000, 0x80000001, 0xFFFFFFFF, KERNEL_WORDS}, .dst = {100, 100, 100, 100}},
    {"an index outside an inner array does not reach its neighbour",
     "uint grid[2][2] = {{1, 2}, {3, 4}}; uint i = src[id];\n"
     "grid[0][i] += 10; own[0] = 5; own[1] = 6; next = 7; barrier();\n"
     "uvec2 pair = uvec2(8, 9);\n"
     "dst[4 * id] = grid[0][i]; dst[4 * id + 1] = grid[1][0];\n"
     "dst[4 * id + 2] = own[i] + next; dst[4 * id + 3] = pair[i] + grid[i][i];",
     .declarations = "shared uint own[2]; shared uint next;", .invocations = 3,
     .src = {1, 2, 0xFFFFFFFF}, .dst = {12, 3, 13, 13, 0, 3, 7, 0, 0, 3, 7, 0}},
    {"each lane may choose its descriptor, and one that is missing reads as empty",
     "dst[id] = halves[id].words[1]; dst[id + 4] = halves[id].words.length();",
     .declarations = "layout(binding = 2) buffer H { uint first; uint words[]; } halves[3];",
     .invocations = 4, .src = {COUNTING}, .dst = {2, 18, 0, 0, 15, 15, 0, 0}},
    {"shared memory starts as zeros, holds any type, and is seen after a barrier",
     "dst[id % 4] = items[id].count; items[id] = Item(id % 2 == 1, uint8_t(id), id); barrier();\n"
     "if (id < 4) { Item other = items[99 - id];\n"
     "              dst[id + 4] = uint(other.odd) + uint(other.small) + other.count; }",
     .declarations =
         "struct Item { bool odd; uint8_t small; uint count; }; shared Item items[100];",
     .invocations = 100, .dst = {[4] = 199, 196, 195, 192}},
    {"of lanes that store to one word, the last stays", "if (id != 3) dst[0] = id + 5;",
     .invocations = 4, .dst = {7}},
    {"shared blocks overlap", "whole = src[0]; dst[0] = uint(bytes[1]); dst[1] = uint(bytes[3]);",
     .declarations = "shared A { uint whole; }; shared B { uint8_t bytes[4]; };",
     .src = {0x11223344}, .dst = {0x33, 0x11}},
    {"atomics give what lanes in order would see",
     "dst[id] = atomicAdd(dst[16], src[id]); dst[id + 4] = atomicExchange(dst[17], src[id]);\n"
     "dst[id + 8] = atomicCompSwap(dst[18], id / 2, id + 1); atomicMin(signs[19], int(src[id]));\n"
     "atomicMax(dst[20], src[id]); atomicAdd(wide[11], uint64_t(src[id]));\n"
     "atomicAdd(real[24], 0.5);",
     .declarations = "layout(binding = 1) buffer S { int signs[]; };\n"
                     "layout(binding = 1) buffer W { uint64_t wide[]; };\n"
                     "layout(binding = 1) buffer R { float real[]; };",
     .invocations = 3, .src = {5, 0xFFFFFFFE, 7},
     .dst = {0, 5,         3, 0, 0,          5,          0xFFFFFFFE, 0,  0, 1,
             1, [16] = 10, 7, 3, 0xFFFFFFFE, 0xFFFFFFFE, 0,          10, 1, 0x3FC00000}},
    {"the atomics that GLSL lacks",
     .assembly =
         "OpAtomicStore %out %n1 %n0 %x %a = OpAtomicIIncrement %uint %out %n1 %n0\n"
         "%b = OpAtomicISub %uint %out %n1 %n0 %n5 %c = OpAtomicIDecrement %uint %out %n1 %n0\n"
         "%d = OpAtomicLoad %uint %out %n1 %n0 %e = OpIMul %uint %a %d\n"
         "%p = OpAccessChain %word_pointer %dst %n0 %n1 OpStore %p %e OpReturn",
     .src = {20}, .dst = {15, 300}},
    {"a variable pointer may name either of two buffers, or nothing", .head = VARIABLE_POINTERS,
     .declarations = "%null = OpConstantNull %word_pointer",
     .assembly =
         "OpStore %out %n9 %is_in = OpIEqual %bool %x %n1 %is_null = OpIEqual %bool %x %n3\n"
         "%either = OpSelect %word_pointer %is_in %in %out\n"
         "%p = OpSelect %word_pointer %is_null %null %either %v = OpLoad %uint %p\n"
         "%same = OpPtrEqual %bool %p %null %extra = OpSelect %uint %same %n7 %n2\n"
         "%r = OpIAdd %uint %v %extra OpStore %out %r OpReturn",
     .invocations = 3, .src = {1, 2, 3}, .dst = {3, 11, 7}},
    {"a pointer walks backward through a buffer, in a phi", .head = VARIABLE_POINTERS,
     .declarations = "%int = OpTypeInt 32 1 %back = OpConstant %int -1",
     .assembly =
         "%first = OpAccessChain %word_pointer %dst %n0 %n0\n"
         "%start = OpPtrAccessChain %word_pointer %first %x OpBranch %loop\n"
         "%loop = OpLabel %p = OpPhi %word_pointer %start %entry %q %loop\n"
         "%place = OpPtrDiff %uint %p %first OpStore %p %place\n"
         "%q = OpPtrAccessChain %word_pointer %p %back %more = OpPtrNotEqual %bool %q %first\n"
         "OpLoopMerge %end %loop None OpBranchConditional %more %loop %end\n"
         "%end = OpLabel OpReturn",
     .src = {3}, .dst = {0, 1, 2, 3}},
    {"the distance between pointers needs no stride on their type", .head = VARIABLE_POINTERS,
     .declarations = "%plain = OpTypePointer StorageBuffer %uint",
     .assembly = "%a = OpAccessChain %plain %src %n0 %x %b = OpAccessChain %plain %src %n0 %n2\n"
                 "%r = OpPtrDiff %uint %a %b OpStore %out %r OpReturn",
     .invocations = 2, .src = {7, 0}, .dst = {5, (uint32_t)-2}, .skip_validation = true},
    {"a variable pointer may name an array of buffers", .head = VARIABLE_POINTERS,
     .annotations = "OpDecorate %halves DescriptorSet 0 OpDecorate %halves Binding 2",
     .declarations = "%both = OpTypeArray %Buffer %n2 %p = OpTypePointer StorageBuffer %both\n"
                     "%halves = OpVariable %p StorageBuffer %null = OpConstantNull %p",
     .assembly = "%is_real = OpULessThan %bool %id %n3 %q = OpSelect %p %is_real %halves %null\n"
                 "%w = OpAccessChain %word_pointer %q %x %n0 %n5 %r = OpLoad %uint %w\n"
                 "OpStore %out %r OpReturn",
     .invocations = 4, .src = {0, 1, 2, 0, [5] = 50, [21] = 60}, .dst = {50, 60, 0, 0},
     .skip_validation = true}, // the entry point does not list it
    {"a function returns a pointer into shared memory", .head = VARIABLE_POINTERS,
     .declarations =
         "%pair = OpTypeArray %uint %n2 %pair_pointer = OpTypePointer Workgroup %pair\n"
         "%cell = OpTypePointer Workgroup %uint %shared = OpVariable %pair_pointer Workgroup\n"
         "%picker = OpTypeFunction %cell %uint\n"
         "%pick = OpFunction %cell None %picker %which = OpFunctionParameter %uint\n"
         "%top = OpLabel %chosen = OpAccessChain %cell %shared %which\n"
         "OpReturnValue %chosen OpFunctionEnd",
     .assembly = "%own = OpFunctionCall %cell %pick %id OpStore %own %x\n"
                 "OpControlBarrier %n2 %n2 %n0 %peer = OpBitwiseXor %uint %id %n1\n"
                 "%other = OpFunctionCall %cell %pick %peer OpCopyMemory %out %other OpReturn",
     .invocations = 2, .src = {4, 6}, .dst = {6, 4}},
};

const kernel_table memory_kernels = {rows, COUNT_OF(rows)};

Test(memory, accesses_reach_the_right_bytes) {
    expect_kernels(memory_kernels);
}

Test(memory, narrow_loads_read_their_own_bytes_at_every_stride) {
    enum { LANES = 64, BYTES = 256, STRIDES = 12, STARTS = 3 };
    static const char source[] =
        "#version 460\n"
        "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
        "layout(local_size_x = 64) in;\n"
        "layout(binding = 0) buffer B { uint8_t bytes[]; };\n"
        "layout(binding = 0) buffer S { uint16_t shorts[]; };\n"
        "layout(binding = 1) buffer R { uint results[]; };\n"
        "void main() { uvec3 group = gl_WorkGroupID; uint lane = gl_LocalInvocationIndex;\n"
        "uint at = lane * group.x / 2 + group.y;\n"
        "results[(group.y * 12 + group.x) * 64 + lane] = uint(bytes[at]) << 16 | uint(shorts[at]); "
        "}";
    uint8_t bytes[4 * BYTES] = {0};
    for (uint32_t i = 0; i < BYTES; i++)
        bytes[i] = (uint8_t)(255 - i);
    shale_device_desc device;
    for (size_t variant = 0; device_variant(variant, &device); variant++) {
        uint32_t results[STARTS * STRIDES * LANES] = {0};
        run_compute(&(compute_job){{.glsl = source},
                                   {{bytes, BYTES}, BUFFER_OF(results)},
                                   .groups = {STRIDES, STARTS},
                                   .device = device});
        for (uint32_t i = 0; i < COUNT_OF(results); i++) {
            uint32_t at = i % LANES * (i / LANES % STRIDES) / 2 + i / LANES / STRIDES;
            cr_assert_eq(results[i],
                         (uint32_t)bytes[at] << 16 | bytes[2 * at + 1] << 8 | bytes[2 * at],
                         "result %u on device %zu", i, variant);
        }
    }
}
