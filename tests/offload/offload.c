// Runs small pipelines of the offload suite's kind, and checks what is printed about them.
#include "harness/offload/offload.h"
#include "support/support.h"

typedef struct trial {
    const char *yaml;
    const char *shaders[2]; // HLSL: a compute shader, or a vertex and a pixel shader; or none
    rig *bench;
    offload_test *test;
    text_buffer said;
} trial;

static void run_trial(void *context) {
    trial *run = context;
    rig *bench = run->bench;
    run->test = offload_read(&bench->memory, rig_file(bench, "pipeline.yaml", run->yaml));
    const char *paths[2];
    size_t count = 0;
    for (; count < COUNT_OF(paths) && run->shaders[count]; count++) {
        shale_stage stage = count             ? SHALE_STAGE_FRAGMENT
                            : run->shaders[1] ? SHALE_STAGE_VERTEX
                                              : SHALE_STAGE_COMPUTE;
        file_contents code = rig_spirv(bench, stage, (shader_text){run->shaders[count]});
        paths[count] = rig_file(bench, count ? "second.o" : "first.o", "");
        cr_assert_eq(file_write(paths[count], code.bytes, code.size), 0);
    }
    if (count)
        offload_run(&bench->memory, run->test, bench->device, paths, count);
    if (offload_check(&bench->memory, run->test, &run->said))
        offload_print(&bench->memory, run->test, &run->said);
}

// As for FileCheck, any run of blanks counts as one.
static const char *squeezed(arena *memory, const char *text) {
    text_buffer result = {0};
    for (; *text; text++)
        if (*text != ' ' || text[1] != ' ')
            text_append(memory, &result, text, 1);
    return result.items;
}

static void expect_said(trial *run, shale_status wanted, const char *text) {
    rig *bench = run->bench;
    shale_status status = attempt(&bench->on_failure, &bench->error, run_trial, run);
    const char *said = squeezed(&bench->memory, status ? bench->error.message : run->said.items);
    cr_expect(status == wanted && strstr(said, text), "wanted %d '%s', got %d '%s'", wanted, text,
              status, said);
}

#define COMPUTE "Shaders: [{Stage: Compute, Entry: main}]\n"
#define ONE_BUFFER(keys) COMPUTE "DescriptorSets: []\nBuffers: [{Name: A, " keys "}]\n"

Test(offload, buffers_are_read_and_printed) {
    static const struct {
        const char *yaml, *printed;
    } cases[] = {
        {ONE_BUFFER("Format: Int16, Data: [-32768, 0X1f, 0b101, 010,, 9, ]"),
         "Format: Int16\n Data: [ -32768, 31, 5, 8, 9 ]\n OutputProps:\n Height: 0\n"},
        {ONE_BUFFER("Format: Float32, Data: [.5, 1E6, -nan, Inf, 0x1.8p-127, 0x10]"),
         "[ 0.5, 1e+06, -nan, inf, 8.81621e-39, 16 ]"},
        {ONE_BUFFER("Format: Float16, Channels: 2, Data: [0x3c00, 0]"),
         "Channels: 2\n Data: [ 0x3C00, 0x0 ]"},
        {ONE_BUFFER("Format: UInt64, ArraySize: 2, FillSize: 8, FillValue: 0xffffffffffffffff"),
         "ArraySize: 2\n Data:\n - [ 18446744073709551615 ]\n - [ 18446744073709551615 ]\n"},
        {ONE_BUFFER("Format: Hex8, FillSize: 5, "
                    "OutputProps: {Width: 2, Height: 2, Depth: 1, MipLevels: 2}"),
         "Depth: 1\n MipLevels: 2\n"},
    };
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_said(&(trial){cases[i].yaml, .bench = bench}, SHALE_OK, cases[i].printed);
    rig_close(bench);
}

Test(offload, bad_and_unsupported_pipelines) {
    static const struct {
        const char *yaml;
        shale_status status;
        const char *message;
    } cases[] = {
        {ONE_BUFFER("Format: Int16, Data: [32768]"), SHALE_INVALID, ":3:43: error: '32768'"},
        {ONE_BUFFER("Format: UInt32, Data: [-1]"), SHALE_INVALID, "fits UInt32"},
        {ONE_BUFFER("Format: Float16, Data: [1.5]"), SHALE_INVALID, "bit pattern"},
        {ONE_BUFFER("Format: Bool, Dta: [1]"), SHALE_INVALID, "unknown key 'Dta'"},
        {ONE_BUFFER("Format: Bool"), SHALE_INVALID, "needs Data or else FillSize"},
        {ONE_BUFFER("Format: Bool, ArraySize: 2, Data: [[1], [1, 0]]"), SHALE_INVALID,
         "has 2 values"},
        {ONE_BUFFER("Format: Bool, FillSize: 4000000000"), SHALE_INVALID, "over the limit"},
        {ONE_BUFFER("Format: Bool, FillSize: 16, OutputProps: {Width: 4, Height: 4, Depth: 1}"),
         SHALE_INVALID, "Buffer 'A' size (16) does not match OutputProps dimensions (64)"},
        {ONE_BUFFER("Format: Bool, FillSize: 4") "DispatchParameters: {VertexCount: 3}",
         SHALE_INVALID, "VertexCount"},
        {"Shaders: [{Stage: Compute, Entry: m,"
         " SpecializationConstants: [{ConstantID: 0, Type: Bool, Value: 2}]}]",
         SHALE_INVALID, "Invalid bool value for specialization constant '2'"},
        {"Shaders: [{Stage: Pixel, Entry: main}]", SHALE_INVALID, "a Vertex shader"},
        {"Shaders: [{Stage: Miss, Entry: main}]", SHALE_UNSUPPORTED, "Miss"},
        {COMPUTE "HitGroups: []", SHALE_UNSUPPORTED, "ray tracing"},
        {COMPUTE "Buffers: []\nDescriptorSets: [{Resources: [{TilesMapped: 0}]}]",
         SHALE_UNSUPPORTED, "sparse resources"},
    };
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_said(&(trial){cases[i].yaml, .bench = bench}, cases[i].status, cases[i].message);
    rig_close(bench);
}

Test(offload, rays_meet_the_structures_of_an_array) {
    trial run = {
        COMPUTE
        "Buffers: [{Name: V, Format: Float32, Data: [0, 0, 0, 4, 0, 0, 0, 4, 0]}, "
        "{Name: Out, Format: UInt32, FillSize: 8}]\n"
        "AccelerationStructures: {BLAS: [{Name: T, Triangles: [{VertexBuffer: V, VertexCount: "
        "3}]}], "
        "TLAS: [{Name: S, ArraySize: 2, Instances: [[{BLAS: T, InstanceID: 7, InstanceMask: 2}, "
        "{BLAS: T, InstanceID: 8}], [{BLAS: T, InstanceID: 9}]]}]}\n"
        "DescriptorSets: [{Resources: [{Name: S, Kind: AccelerationStructure, VulkanBinding: "
        "{Binding: 0}}, "
        "{Name: Out, Kind: RWStructuredBuffer, VulkanBinding: {Binding: 1}}]}]",
        {"RaytracingAccelerationStructure S[2] : register(t0); RWStructuredBuffer<uint> Out : "
         "register(u1);"
         "[numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) { RayDesc ray = {1, 1, 1, 0, 0, "
         "0, -1, 9};"
         "RayQuery<0> q; q.TraceRayInline(S[i], 0, 1, ray); q.Proceed(); Out[i] = "
         "q.CommittedInstanceID(); }"},
        rig_open(NULL)};
    expect_said(&run, SHALE_OK, "Data: [ 8, 9 ]");
    rig_close(run.bench);
}

Test(offload, rules_for_results) {
    static const struct {
        const char *format, *actual, *expected, *rule;
        bool holds;
    } cases[] = {
        {"Float32", "0", "-0", "Exact", false},
        {"Float32", "1", "1, 1", "Exact", false},
        {"Float32", "0, nan", "-0, -nan", "FloatULP, ULPT: 0", true},
        {"Float32", "nan", "inf", "FloatULP, ULPT: 0xffffffff", false},
        {"Float32", "1", "1.0000002", "FloatULP, ULPT: 2", true},
        {"Float32", "1", "1.0000002", "FloatULP, ULPT: 1", false},
        {"Float32", "0", "1e-40", "FloatULP, ULPT: 0", true},
        {"Float32", "-0", "1e-40", "FloatULP, ULPT: 0", false},
        {"Float32", "0", "1e-40", "FloatULP, ULPT: 0, DenormMode: Preserve", false},
        {"Float32", "-0.25", "0.25", "FloatULP, ULPT: 0, ZeroTolerance: 0.5", true},
        {"Float64", "0", "1e-310", "FloatULP, ULPT: 0", true},
        {"Float16", "0", "1", "FloatULP, ULPT: 0", false},
        {"Float16", "0x8001", "1", "FloatULP, ULPT: 3", true},
        {"Float16", "0x8001", "1", "FloatULP, ULPT: 2", false},
        {"Float16", "0x3c00", "0x3e00", "FloatEpsilon, Epsilon: 0.51", true},
        {"Float64", "1", "1.5", "FloatEpsilon, Epsilon: 0.5", false},
    };
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *yaml = arena_format(
            &bench->memory,
            COMPUTE
            "DescriptorSets: []\n"
            "Buffers: [{Name: A, Format: %s, Data: [%s]}, {Name: B, Format: %s, Data: [%s]}]\n"
            "Results: [{Result: R%zu, Actual: A, Expected: B, Rule: Buffer%s}]",
            cases[i].format, cases[i].actual, cases[i].format, cases[i].expected, i, cases[i].rule);
        expect_said(&(trial){yaml, .bench = bench}, SHALE_OK,
                    cases[i].holds ? "Buffers:"
                                   : arena_format(&bench->memory, "Test failed: R%zu\n", i));
    }
    rig_close(bench);
}

Test(offload, a_dispatch_with_counters_textures_and_constants) {
    trial run = {
        "Shaders: [{Stage: Compute, Entry: main,\n"
        "  SpecializationConstants: [{ConstantID: 4, Type: Float32, Value: 0.5}]}]\n"
        "DispatchParameters: {DispatchGroupCount: [2, 1, 1]}\n"
        "PushConstants: [{Stage: Compute, Values: [{Format: Float32, Offset: 4, Data: [100]}]}]\n"
        "Buffers:\n"
        "- {Name: Tex, Format: Float32, Data: [1, 2, 6],\n"
        "   OutputProps: {Width: 2, Height: 1, Depth: 1, MipLevels: 2}}\n"
        "- {Name: Out, Format: Float32, Stride: 4, FillSize: 12}\n"
        "Samplers: [{Name: Smooth}]\n"
        "DescriptorSets:\n"
        "- Resources:\n"
        "  - {Name: Tex, Kind: Texture2D, VulkanBinding: {Binding: 0}}\n"
        "  - {Name: Smooth, Kind: Sampler, VulkanBinding: {Binding: 1}}\n"
        "- Resources:\n"
        "  - {Name: Out, Kind: RWStructuredBuffer, HasCounter: true,\n"
        "     VulkanBinding: {Binding: 0, CounterBinding: 1}}\n",
        {"Texture2D<float> t : register(t0); SamplerState s : register(s1);\n"
         "RWStructuredBuffer<float> o : register(u0, space1);\n"
         "[[vk::constant_id(4)]] const float at = 0;\n"
         "[[vk::push_constant]] struct { float gap, base; } pushed;\n"
         "[numthreads(1, 1, 1)] void main(uint3 g : SV_GroupID) {\n"
         "  o[o.IncrementCounter()] = pushed.gap + pushed.base + t.SampleLevel(s, at, g.x); }"},
        rig_open(NULL)};
    expect_said(&run, SHALE_OK, "Stride: 4\n Counter: 2\n Data: [ 101.5, 106, 0 ]");
    rig_close(run.bench);
}

Test(offload, a_draw_has_y_up_and_is_saved_in_16_bits) {
    trial run = {"Shaders: [{Stage: Vertex, Entry: main}, {Stage: Pixel, Entry: main}]\n"
                 "Buffers:\n"
                 "- {Name: V, Format: Float32, Data: [-1, 0, 3, 0, -1, 2]}\n"
                 "- {Name: Out, Format: Float32, Channels: 4, FillSize: 32, FillValue: 7,\n"
                 "   OutputProps: {Width: 1, Height: 2, Depth: 1}}\n"
                 "Bindings: {RenderTarget: Out, VertexBuffer: V,\n"
                 "  VertexAttributes: [{Name: P, Format: Float32, Channels: 2, Offset: 0}]}\n"
                 "DescriptorSets: []\n",
                 {"float4 main(float4 p : P) : SV_Position { return p; }",
                  "float4 main(bool front : SV_IsFrontFace) : SV_Target { return float4(front, "
                  "0.5, -1, 2); }"},
                 rig_open(NULL)};
    expect_said(&run, SHALE_OK, "Data: [ 1, 0.5, -1, 2, 0, 0, 0, 0 ]");
    arena *memory = &run.bench->memory;
    picture saved = png_decode(memory, (place){0}, offload_png(memory, run.test, "Out"));
    cr_expect_arr_eq(saved.samples, ((uint16_t[]){65535, 32768, 0, 65535, 0, 0, 0, 0}), 16);
    rig_close(run.bench);
}

// One pixel of four goes from black to white, which is 8.99 apart.
Test(offload, rules_for_pictures) {
    static const struct {
        const char *rules;
        bool hold;
    } cases[] = {
        {"- {Type: Furthest, Val: 9}", true},
        {"- {Type: Furthest, Val: 8.9}", false},
        {"- {Type: RMS, Val: 1.5}\n- {Type: DiffRMS, Val: 3}\n- {Type: PixelPercent, Val: 25}",
         true},
        {"- {Type: RMS, Val: 1.49}", false},
        {"- {Type: DiffRMS, Val: 2.99}", false},
        {"- {Type: PixelPercent, Val: 24}\n- {Type: Furthest, Val: 9}", false},
        {"- {Type: Intervals, Vals: [0, 0, 0, 0, 0, 0, 25]}", true},
        {"- {Type: Intervals, Vals: [99, 99, 99, 99, 99, 99]}", false},
    };
    uint8_t black[16] = {0};
    uint16_t spotted[16] = {65535, 65535, 65535, 65535, 65535, 65535, 65535, 0};
    picture first = {2, 2, SAMPLE_U8, black}, second = {2, 2, SAMPLE_U16, spotted};
    rig *bench = rig_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_buffer said = {0};
        const char *path = rig_file(bench, "rules.yaml", cases[i].rules);
        bool hold = offload_compare_pictures(&bench->memory, &first, &second, path, &said);
        cr_expect_eq(hold, cases[i].hold, "%s", said.items);
    }
    rig_close(bench);
}
