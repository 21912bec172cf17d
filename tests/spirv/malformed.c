// Modules that must be refused, with the instruction and the reason, and never with a crash.
#include "kernel.h"

#include "base/array.h"

#include <stdlib.h>

static void expect_refusal(rig *bench, file_contents code, shale_status want, const char *words) {
    const uint32_t *dst;
    bench->error.message[0] = 0;
    shale_status status = kernel_try(bench, code, &(kernel){0}, &dst);
    cr_expect(status == want && strstr(bench->error.message, words),
              "wanted status %d and \"%s\"; got %d and \"%s\"", want, words, status,
              bench->error.message);
}

// A row's `why` is what the message must hold.
static void expect_refusals(const kernel *rows, size_t count, shale_status want) {
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < count; i++) {
        kernel test = rows[i];
        test.skip_validation = true;
        test.assembly = test.assembly ? test.assembly : "OpReturn";
        expect_refusal(bench, kernel_spirv(bench, &test), want, test.why);
    }
    rig_close(bench);
}

#define WIDE_INPUT                                                        \
    "%four = OpTypeVector %uint 4 %to_four = OpTypePointer Input %four\n" \
    "%wide = OpVariable %to_four Input"

Test(malformed, the_message_gives_the_reason) {
    static const kernel rows[] = {
        {"= OpFAdd at byte 0x", .assembly = "%r = OpFAdd %float %x %x OpReturn"},
        {"must be of float type", .assembly = "%r = OpFAdd %float %x %x OpReturn"},
        {"the result must be of integer type", .assembly = "%r = OpIAdd %float %x %x OpReturn"},
        {"is not defined", .assembly = "OpStore %out %nothing OpReturn"},
        {"is not a pointer", .assembly = "OpStore %x %x OpReturn"},
        {"is not a value", .assembly = "OpStore %out %uint OpReturn"},
        {"has the wrong type", .assembly = "%f = OpBitcast %float %x OpStore %out %f OpReturn"},
        {"read-only", .assembly = "OpStore %index %x OpReturn"},
        {"is not a composite", .assembly = "%r = OpCompositeExtract %uint %x 0 OpReturn"},
        {"index 1 is outside a composite of 1",
         .assembly = "%p = OpAccessChain %word_pointer %src %n1 %n0 OpReturn"},
        {"has no terminator", .assembly = "OpStore %out %x"},
        {"GLSL.std.450 has no instruction 47",
         .assembly = "%r = OpExtInst %uint %glsl IMix %x %x %x OpReturn"},
        {"only a fragment shader", .assembly = "OpKill"},
        {"does not dominate", .assembly = "%r = OpIAdd %uint %r %x OpReturn"},
        {"does not dominate",
         .assembly = "%c = OpIEqual %bool %x %n0 OpSelectionMerge %end None\n"
                     "OpBranchConditional %c %then %end %then = OpLabel %r = OpIAdd %uint %x %x\n"
                     "OpBranch %end %end = OpLabel OpStore %out %r OpReturn"},
        {"is not structured", .assembly = "OpBranch %a %a = OpLabel OpBranch %a"},
        {"no value for the branch",
         .assembly = "OpBranch %a %a = OpLabel %r = OpPhi %uint %x %a OpReturn"},
        {"in a circle",
         .assembly = "OpSelectionMerge %end None OpSwitch %x %end 1 %a 2 %b\n"
                     "%a = OpLabel OpBranch %b %b = OpLabel OpBranch %a %end = OpLabel OpReturn"},
        {"recursion", .assembly = "%r = OpFunctionCall %void %main OpReturn"},
        {"must be 2, 3 or 4, not 5", .declarations = "%v = OpTypeVector %uint 5"},
        {"cannot have 0 elements", .declarations = "%a = OpTypeArray %uint %n0"},
        {"is not defined", .declarations = "%s = OpTypeStruct %s"},
        {"over the limit of 65536",
         .declarations =
             "%many = OpConstant %uint 70000 %a = OpTypeArray %uint %many %z = OpConstantNull %a"},
        {"over the limit of 4 GiB",
         .annotations = "OpDecorate %a ArrayStride 2147483648 OpMemberDecorate %s 0 Offset 0\n"
                        "OpDecorate %s Block OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 2",
         .declarations = "%a = OpTypeArray %uint %n3 %s = OpTypeStruct %a\n"
                         "%p = OpTypePointer Uniform %s %v = OpVariable %p Uniform",
         .assembly = "%r = OpAccessChain %p %v OpReturn"},
        {"has only 3 components", .annotations = "OpDecorate %wide BuiltIn LocalInvocationId",
         .declarations = WIDE_INPUT, .assembly = "%r = OpLoad %four %wide OpReturn"},
        {"must be built-in", .annotations = "OpDecorate %wide Location 24",
         .declarations = WIDE_INPUT, .assembly = "%r = OpLoad %four %wide OpReturn"},
        {"limits of 1 to 1024 invocations", .invocations = 1025},
    };
    expect_refusals(rows, COUNT_OF(rows), SHALE_INVALID);
}

Test(malformed, what_is_valid_but_missing_is_named) {
    static const kernel rows[] = {
        {"the capability RayTracingKHR is not supported", .head = "OpCapability RayTracingKHR"},
        {"the capability TransformFeedback", .head = "OpCapability TransformFeedback"},
        {"the capability Kernel", .head = "OpCapability Kernel"},
        {"\"OpenCL.std\"", .head = "%cl = OpExtInstImport \"OpenCL.std\""},
    };
    expect_refusals(rows, COUNT_OF(rows), SHALE_UNSUPPORTED);
}

Test(malformed, a_module_cut_short_anywhere_is_refused) {
    rig *bench = rig_open(NULL);
    file_contents code = kernel_spirv(bench, &control_flow_kernels.rows[0]);
    for (size_t size = 1; size < code.size; size++)
        expect_refusal(bench, (file_contents){code.bytes, size}, SHALE_INVALID, "test.spv: ");
    expect_refusal(bench, (file_contents){"#version 460", 12}, SHALE_INVALID,
                   "not a SPIR-V binary");
    rig_close(bench);
}

// Function i calls function i - 1, `calls` times.
static void expect_call_chain_refused(unsigned length, unsigned calls, const char *words) {
    rig *bench = rig_open(NULL);
    text_buffer text = {0};
    for (unsigned i = 0; i <= length; i++) {
        text_format(&bench->memory, &text,
                    "%%f%u = OpFunction %%void None %%action %%l%u = OpLabel\n", i, i);
        for (unsigned call = 0; i > 0 && call < calls; call++)
            text_format(&bench->memory, &text, "%%c%u_%u = OpFunctionCall %%void %%f%u\n", i, call,
                        i - 1);
        text_format(&bench->memory, &text, "OpReturn OpFunctionEnd\n");
    }
    kernel test = {.declarations = text.items,
                   .skip_validation = true,
                   .assembly = arena_format(&bench->memory,
                                            "%%r = OpFunctionCall %%void %%f%u OpReturn", length)};
    expect_refusal(bench, kernel_spirv(bench, &test), SHALE_INVALID, words);
    rig_close(bench);
}

Test(malformed, inlining_is_bounded) {
    expect_call_chain_refused(2100, 1, "nest deeper than the limit");
    expect_call_chain_refused(40, 2, "limit");
}

// Most words are ids or small literals, so small changes get furthest past the checks.
static void mutate(uint32_t *words, size_t count, unsigned short seed[3]) {
    enum { BOUND_AT = 3 };
    size_t at = BOUND_AT + 1 + (size_t)nrand48(seed) % (count - BOUND_AT - 1);
    uint32_t random = (uint32_t)nrand48(seed);
    switch (nrand48(seed) % 4) {
    case 0: words[at] = random % words[BOUND_AT]; break;
    case 1: words[at] += random % 7 - 3; break;
    case 2: words[at] ^= 1u << random % 32; break;
    default: words[at] = words[random % count];
    }
}

Test(malformed, mutated_modules_run_or_are_refused) {
    enum { MUTANTS = 150 };
    const kernel_table tables[] = {control_flow_kernels, memory_kernels, value_kernels};
    unsigned short seed[3] = {1, 2, 3};
    size_t ran = 0, refused = 0;
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t row = 0; row < tables[table].count; row++) {
            const kernel *test = &tables[table].rows[row];
            rig *bench = rig_open(&(shale_device_desc){.threads = 1, .max_loops = 1000});
            file_contents code = kernel_spirv(bench, test);
            for (int i = 0; i < MUTANTS; i++) {
                file_contents mutant = {arena_copy(&bench->memory, code.bytes, code.size),
                                        code.size};
                mutate((uint32_t *)mutant.bytes, code.size / sizeof(uint32_t), seed);
                const uint32_t *dst;
                shale_status status = kernel_try(bench, mutant, test, &dst);
                cr_assert_neq(status, SHALE_NO_MEMORY, "mutant %d of \"%s\"", i, test->why);
                ++*(status == SHALE_OK ? &ran : &refused);
            }
            rig_close(bench);
        }
    }
    cr_expect(ran > refused / 10 && refused > ran / 10, "%zu ran and %zu were refused", ran,
              refused);
}
