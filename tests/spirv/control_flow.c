// Branches, loops, switches, phis and calls, with lanes that take different ways.
#include "kernel.h"

static const kernel rows[] = {
    {"a 64-bit selector tells 1, 2^32 + 1 and 2^32 apart", .head = "OpCapability Int64",
     .declarations = "%ulong = OpTypeInt 64 0 %uint2 = OpTypeVector %uint 2",
     .assembly = "%j = OpIAdd %uint %id %n4 %p = OpAccessChain %word_pointer %src %n0 %j\n"
                 "%high = OpLoad %uint %p %pair = OpCompositeConstruct %uint2 %x %high\n"
                 "%wide = OpBitcast %ulong %pair\n"
                 "OpSelectionMerge %end None OpSwitch %wide %other 1 %one 4294967297 %both\n"
                 "%one = OpLabel OpBranch %end %both = OpLabel OpBranch %end\n"
                 "%other = OpLabel OpBranch %end\n"
                 "%end = OpLabel %r = OpPhi %uint %n1 %one %n2 %both %n3 %other\n"
                 "OpStore %out %r OpReturn",
     .invocations = 3, .src = {1, 1, 0, 0, 0, 1, 1}, .dst = {1, 2, 3}},
    {"the phis of a block read their inputs before any is written",
     .assembly = "OpBranch %loop %loop = OpLabel\n"
                 "%a = OpPhi %uint %n1 %entry %b %loop %b = OpPhi %uint %n2 %entry %a %loop\n"
                 "%i = OpPhi %uint %n0 %entry %next %loop %next = OpIAdd %uint %i %n1\n"
                 "%more = OpULessThan %bool %i %x\n"
                 "OpLoopMerge %end %loop None OpBranchConditional %more %loop %end\n"
                 "%end = OpLabel %high = OpShiftLeftLogical %uint %a %n4\n"
                 "%r = OpIAdd %uint %high %b OpStore %out %r OpReturn",
     .invocations = 4, .src = {0, 1, 2, 5}, .dst = {0x12, 0x21, 0x12, 0x21}},
    {"a value keeps what it was when the lane left the loop",
     .assembly = "OpBranch %loop %loop = OpLabel %i = OpPhi %uint %n0 %entry %next %again\n"
                 "OpLoopMerge %end %again None OpBranch %body\n"
                 "%body = OpLabel %square = OpIMul %uint %i %i\n"
                 "%done = OpUGreaterThanEqual %bool %square %x\n"
                 "OpBranchConditional %done %end %again\n"
                 "%again = OpLabel %next = OpIAdd %uint %i %n1 OpBranch %loop\n"
                 "%end = OpLabel OpStore %out %square OpReturn",
     .invocations = 4, .src = {0, 2, 17, 49}, .dst = {0, 4, 25, 49}},
    {"the only case that reaches the merge block dominates it",
     .assembly = "OpSelectionMerge %end None OpSwitch %x %other 1 %one 2 %two\n"
                 "%one = OpLabel %r = OpIAdd %uint %id %n7 OpBranch %end\n"
                 "%two = OpLabel OpStore %out %n2 OpReturn %other = OpLabel OpUnreachable\n"
                 "%end = OpLabel OpStore %out %r OpReturn",
     .invocations = 4, .src = {1, 2, 1, 3}, .dst = {7, 2, 9, 0}},
    {"a selection can be left early, and a case can be the merge block itself",
     .assembly = "OpSelectionMerge %end None OpSwitch %x %end 5 %end 1 %one 2 %one\n"
                 "%one = OpLabel %odd = OpIEqual %bool %x %n1 OpBranchConditional %odd %end %two\n"
                 "%two = OpLabel OpBranch %end\n"
                 "%end = OpLabel %r = OpPhi %uint %n9 %entry %n1 %one %n2 %two\n"
                 "OpStore %out %r OpReturn",
     .invocations = 4, .src = {5, 1, 2, 3}, .dst = {9, 1, 2, 9}},
    {"cases fall through, into and out of a default in the middle",
     "uint r = 0;\n"
     "switch (src[id]) {\n"
     "case 7: r += 0x1;\n"
     "default: r += 0x10; if (id == 4) break;\n"
     "case 2: case 3: r += 0x100; break;\n"
     "case 4: r += 0x1000;\n"
     "case 5: r += 0x10000; }\n"
     "dst[id] = r;",
     .invocations = 7, .src = {7, 9, 2, 3, 7, 4, 5},
     .dst = {0x111, 0x110, 0x100, 0x100, 0x11, 0x11000, 0x10000}},
    {"continue, break and return leave a switch inside two loops", "dst[id] = search(src[id]);",
     .declarations = "uint search(uint x) { uint sum = 0;\n"
                     "  for (uint i = 0; i < 3; i++) { uint j = 0;\n"
                     "    do { switch (x + j) { case 1: continue; case 5: return 100 + sum;\n"
                     "                          case 2: break; default: sum += 10; }\n"
                     "         if (x == 9) break;\n"
                     "         sum++; } while (++j < 3); }\n"
                     "  return sum; }",
     .invocations = 4, .src = {0, 3, 5, 9}, .dst = {36, 122, 100, 30}},
    {"each call starts with fresh variables, and writes through its pointers",
     "uint total = 0; for (uint i = 0; i < src[id]; i++) { bump(total); bump(dst[id + 4]); }\n"
     "dst[id] = total;",
     .declarations = "void bump(inout uint x) { uint unset; unset += 2; x += unset; }",
     .invocations = 3, .src = {0, 1, 3}, .dst = {0, 2, 6, 0, 0, 2, 6}},
    {"the true side runs first, then cases in order with the default last",
     "if (id % 2 == 1) dst[id] = atomicAdd(dst[31], 1); else dst[id] = atomicAdd(dst[31], 1);\n"
     "switch (id) { default: dst[id + 4] = atomicAdd(dst[30], 1); break;\n"
     "              case 2: dst[id + 4] = atomicAdd(dst[30], 1); break;\n"
     "              case 1: dst[id + 4] = atomicAdd(dst[30], 1); break; }",
     .invocations = 4, .dst = {2, 0, 3, 1, 2, 1, 0, 3, [30] = 4, 4}},
};

const kernel_table control_flow_kernels = {rows, COUNT_OF(rows)};

Test(control_flow, each_lane_takes_its_own_way) {
    expect_kernels(control_flow_kernels);
}

Test(control_flow, an_endless_loop_is_reported_at_its_line) {
    kernel test = {.annotations = "%file = OpString \"spin.hlsl\"",
                   .assembly = "OpLine %file 3 1 OpBranch %loop %loop = OpLabel\n"
                               "%more = OpIEqual %bool %x %n0 OpLine %file 12 5\n"
                               "OpLoopMerge %end %loop None OpBranchConditional %more %loop %end\n"
                               "%end = OpLabel OpStore %out %n1 OpReturn"};
    rig *bench = rig_open(&(shale_device_desc){.max_loops = 1000});
    const uint32_t *dst;
    cr_expect_neq(kernel_try(bench, kernel_spirv(bench, &test), &test, &dst), SHALE_OK);
    cr_expect(strstr(bench->error.message, "spin.hlsl:12"), "%s", bench->error.message);
    rig_close(bench);
}
