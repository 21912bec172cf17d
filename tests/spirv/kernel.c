// Wraps a kernel's few lines in a whole shader, and runs it.
#include "kernel.h"

static const char GLSL[] = "#version 460\n"
                           "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                           "#extension GL_EXT_scalar_block_layout : enable\n"
                           "#extension GL_EXT_shader_atomic_int64 : enable\n"
                           "#extension GL_EXT_shader_atomic_float : enable\n"
                           "#extension GL_EXT_shared_memory_block : enable\n"
                           "layout(local_size_x = %u) in;\n"
                           "layout(binding = 0) buffer Source { uint src[]; };\n"
                           "layout(binding = 1) buffer Results { uint dst[]; };\n"
                           "%s\n"
                           "void main() { uint id = gl_LocalInvocationIndex;\n%s\n}\n";

// %n0 to %n9 are constants. %id is the invocation's index, %x is src[id] and %out is &dst[id].
static const char ASSEMBLY[] =
    "OpCapability Shader\n%s\n"
    "%%glsl = OpExtInstImport \"GLSL.std.450\"\n"
    "OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %%main \"main\" %%index %%src %%dst %s\n"
    "OpExecutionMode %%main LocalSize %u 1 1\n%s\n"
    "OpDecorate %%index BuiltIn LocalInvocationIndex\n"
    "OpDecorate %%words ArrayStride 4 OpDecorate %%word_pointer ArrayStride 4\n"
    "OpDecorate %%Buffer Block OpMemberDecorate %%Buffer 0 Offset 0\n"
    "OpDecorate %%src DescriptorSet 0 OpDecorate %%src Binding 0\n"
    "OpDecorate %%dst DescriptorSet 0 OpDecorate %%dst Binding 1\n"
    "%%void = OpTypeVoid %%action = OpTypeFunction %%void %%bool = OpTypeBool\n"
    "%%uint = OpTypeInt 32 0 %%float = OpTypeFloat 32\n"
    "%%words = OpTypeRuntimeArray %%uint %%Buffer = OpTypeStruct %%words\n"
    "%%buffer_pointer = OpTypePointer StorageBuffer %%Buffer\n"
    "%%word_pointer = OpTypePointer StorageBuffer %%uint\n"
    "%%input_pointer = OpTypePointer Input %%uint %%index = OpVariable %%input_pointer Input\n"
    "%%src = OpVariable %%buffer_pointer StorageBuffer\n"
    "%%dst = OpVariable %%buffer_pointer StorageBuffer\n"
    "%%n0 = OpConstant %%uint 0 %%n1 = OpConstant %%uint 1 %%n2 = OpConstant %%uint 2\n"
    "%%n3 = OpConstant %%uint 3 %%n4 = OpConstant %%uint 4 %%n5 = OpConstant %%uint 5\n"
    "%%n6 = OpConstant %%uint 6 %%n7 = OpConstant %%uint 7 %%n8 = OpConstant %%uint 8\n"
    "%%n9 = OpConstant %%uint 9\n%s\n"
    "%%main = OpFunction %%void None %%action %%entry = OpLabel\n"
    "%%id = OpLoad %%uint %%index\n"
    "%%in = OpAccessChain %%word_pointer %%src %%n0 %%id %%x = OpLoad %%uint %%in\n"
    "%%out = OpAccessChain %%word_pointer %%dst %%n0 %%id\n%s\n"
    "OpFunctionEnd\n";

static const char *or_empty(const char *text) {
    return text ? text : "";
}

file_contents kernel_spirv(rig *bench, const kernel *test) {
    uint32_t invocations = MAX(test->invocations, 1);
    const char *declarations = or_empty(test->declarations);
    shader_text text = {.target = "1.6", .skip_validation = test->skip_validation};
    if (test->glsl)
        text.glsl = arena_format(&bench->memory, GLSL, invocations, declarations, test->glsl);
    else
        text.assembly =
            arena_format(&bench->memory, ASSEMBLY, or_empty(test->head),
                         strstr(declarations, "%shared =") ? "%shared" : "", invocations,
                         or_empty(test->annotations), declarations, test->assembly);
    return rig_spirv(bench, SHALE_STAGE_COMPUTE, text);
}

shale_status kernel_try(rig *bench, file_contents code, const kernel *test, const uint32_t **dst) {
    shale_shader shader = {.constants = test->constants};
    while (shader.constant_count < COUNT_OF(test->constants) &&
           test->constants[shader.constant_count].id)
        shader.constant_count++;
    shale_module_desc module = {"test.spv", code.bytes, code.size};
    shale_status status =
        shale_module_create(bench->device, &module, &shader.module, &bench->error);
    if (status != SHALE_OK)
        return status;
    shale_dispatch_desc dispatch = {.groups = {1, 1, 1}};
    shale_pipeline_desc pipeline = {.shaders[SHALE_STAGE_COMPUTE] = shader};
    status = shale_pipeline_create(bench->device, &pipeline, &dispatch.pipeline, &bench->error);
    if (status == SHALE_OK) {
        shale_buffer_range source = {rig_buffer(bench, test->src, sizeof test->src)};
        shale_buffer_range results = {rig_buffer(bench, NULL, sizeof test->dst)};
        // Binding 2 is an array of two buffers: the halves of the source.
        size_t half = sizeof test->src / 2;
        shale_binding bindings[] = {
            {.binding = 0, .buffer = source},
            {.binding = 1, .buffer = results},
            {.binding = 2, .buffer = {source.buffer, 0, half}},
            {.binding = 2, .element = 1, .buffer = {source.buffer, half}},
        };
        dispatch.arguments =
            (shale_arguments){bindings, COUNT_OF(bindings), test->src, sizeof test->src};
        shale_dispatch(bench->commands, &dispatch);
        status = shale_commands_submit(bench->commands, &bench->error);
        shale_commands_reset(bench->commands);
        *dst = rig_read_buffer(bench, results.buffer);
        shale_pipeline_destroy(dispatch.pipeline);
    }
    shale_module_destroy(shader.module);
    return status;
}

static void expect_kernel(const kernel *test) {
    rig *builder = rig_open(&(shale_device_desc){.threads = 1});
    file_contents code = kernel_spirv(builder, test);
    shale_device_desc device;
    bool passes = true;
    for (size_t variant = 0; passes && device_variant(variant, &device); variant++) {
        rig *bench = rig_open(&device);
        const uint32_t *dst = NULL;
        passes = kernel_try(bench, code, test, &dst) == SHALE_OK;
        cr_expect(passes, "%s: %s", test->why, bench->error.message);
        for (size_t i = 0; passes && i < KERNEL_WORDS; i++) {
            passes = dst[i] == test->dst[i];
            cr_expect(passes, "%s: on variant %zu, dst[%zu] is %#x, not %#x", test->why, variant, i,
                      dst[i], test->dst[i]);
        }
        rig_close(bench);
    }
    rig_close(builder);
}

void expect_kernels(kernel_table table) {
    for (size_t i = 0; i < table.count; i++)
        expect_kernel(&table.rows[i]);
}
