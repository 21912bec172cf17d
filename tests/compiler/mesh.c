// Mesh and amplification shaders. Their modules are validated and read; tests/raster runs them.
#include "compile_text.h"

#include <spirv/unified1/spirv.h>

#define MS "-T ms_6_5 -fspv-target-env=vulkan1.3"
#define AS "-T as_6_5 -fspv-target-env=vulkan1.3"
#define TYPES                                                                              \
    "struct Pair { float a : A; bool2 b : B; };"                                           \
    "struct V { float4 at : SV_Position; float2 far : SV_ClipDistance1;"                   \
    "  float near : SV_ClipDistance0; float gone[2] : SV_CullDistance; Pair pairs[2] : P;" \
    "  float2x2 m : M; void reset() { near = 3; } };"                                      \
    "struct P { uint id : SV_PrimitiveID; uint layer : SV_RenderTargetArrayIndex;"         \
    "  uint view : SV_ViewportArrayIndex; bool cull : SV_CullPrimitive;"                   \
    "  float3 n : N; };"                                                                   \
    "struct Load { uint n; float w[4]; void bump() { n++; } };"                            \
    "void fill(out V all[4], uint i) { all[i].at.w = 7; }"                                 \
    "void twice(out float x) { x = 1; x *= 2; }"
#define MESH_WITH(topology, parameters, body)                                              \
    TYPES "[outputtopology(\"" topology "\")] [numthreads(4, 2, 1)] void main(" parameters \
          ", uint i : SV_GroupIndex) {" body "}"
#define ARRAYS "out vertices V v[4], out indices uint3 t[2]"
#define MESH(body) \
    MESH_WITH("triangle", ARRAYS ", out primitives P p[2], in payload Load load", body)
#define TASK(body) TYPES "groupshared Load kept; [numthreads(8, 1, 1)] void main() {" body "}"

Test(mesh, modules_have_their_modes_and_write_only_what_is_named) {
    static const listing_case cases[] = {
        {MS, MESH("SetMeshOutputCounts(4, 2); t[i] = uint3(0, 1, 2);"),
         "OpEntryPoint MeshEXT;\"SPV_EXT_mesh_shader\";LocalSize 4 2 1;OutputTriangles;"
         "OutputVertices 4;OpSetMeshOutputsEXT %uint_4 %uint_2;%out_var_indices BuiltIn "
         "PrimitiveTriangleIndicesEXT;%out_var_SV_Position BuiltIn Position;BuiltIn ClipDistance;"
         "BuiltIn CullDistance;BuiltIn PrimitiveId;BuiltIn Layer;BuiltIn ViewportIndex;"
         "BuiltIn CullPrimitiveEXT;%out_var_P3 Location 3;"
         "%out_var_M Location 4;%out_var_N Location 6;%out_var_N PerPrimitive;"
         "%out_var_SV_CullPrimitive PerPrimitive;!%out_var_M PerPrimitive;"
         "%_ptr_Output__arr_bool_uint_2;%_ptr_Output__arr__arr_float_uint_3_uint_4;"
         "!OpCapability Geometry;!%_ptr_Output_v4float"},
        {MS, MESH_WITH("line", "out vertices V v[4], out indices uint2 t[2]", "t[0] = 1;"),
         "OutputLines;PrimitiveLineIndicesEXT;!TaskPayload"},
        {MS, MESH_WITH("point", "out vertices V v[4], out indices uint t[2]", "t[0] = 1;"),
         "OutputPoints;PrimitivePointIndicesEXT"},
        {MS, MESH("v[2].at.z = 5;"), "%out_var_SV_Position %int_2 %uint_2;!%_ptr_Output_v4float"},
        {MS, MESH("v[3].pairs[1].b.x = true;"), "%out_var_P3 %int_3 %uint_0;!%out_var_P1 %int_3"},
        {MS, MESH("v[3].pairs[i].a = 1;"),
         "%out_var_P %int_3;%out_var_P2 %int_3;!%out_var_P1 %int_3"},
        {MS, MESH("v[3].m._m10 = 1;"), "%out_var_M %int_3 %uint_1 %uint_0"},
        {MS, MESH("v[3].far.y = 1;"), "OpIMul %uint %uint_1 %uint_1;OpIAdd %uint %uint_1 "},
        {MS, MESH("v[1] = (V)0; p[1] = (P)0;"), "%out_var_M %int_1;%out_var_N %int_1"},
        {MS, MESH("V all[4] = (V[4])0; v = all;"), "%out_var_M %uint_0;%out_var_M %uint_3"},
        {MS, MESH("fill(v, i); v[i].reset(); twice(v[i].gone[1]);"),
         "!%_ptr_Output_v4float;!%_ptr_Function_V"},
        {MS " -fvk-invert-y", MESH("v[0].at[i] = i;"), "OpFNegate;OpSelect"},
        {MS, MESH("v[0].near = load.w[i];"), "_TaskPayloadWorkgroupEXT_float %payload %uint_1"},
        {MS, MESH("load.n = 1;"), "OpLoad %Load %payload;!_TaskPayloadWorkgroupEXT_uint"},
        {MS, MESH("load.bump();"), "OpLoad %Load %payload;!_TaskPayloadWorkgroupEXT_uint"},
        {AS, TASK("InterlockedAdd(kept.n, 1); kept.bump(); DispatchMesh(3, 2, 1, kept);"),
         "OpEntryPoint TaskEXT;LocalSize 8 1 1;OpAtomicIAdd;OpControlBarrier;OpEmitMeshTasksEXT;"
         "%kept = OpVariable %_ptr_TaskPayloadWorkgroupEXT_Load;%uint_3 %uint_2 %uint_1;!%payload"},
        {AS, TASK("Load own = kept; DispatchMesh(1, 1, 1, own);"),
         "%kept = OpVariable %_ptr_Workgroup_Load;OpStore %payload"},
        {MS, "#if __SHADER_TARGET_STAGE == __SHADER_STAGE_MESH\n" MESH("") "\n#endif", "MeshEXT"},
        {AS,
         "#if __SHADER_TARGET_STAGE == __SHADER_STAGE_AMPLIFICATION\n" TASK(
             "DispatchMesh(1, 1, 1, kept);") "\n#endif",
         "TaskEXT"},
        {"-T ps_6_0",
         "struct payload { float x; }; float f(in payload indices) { payload vertices = indices;"
         "return vertices.x; } float main() : SV_Target { return f((payload)1); }",
         "Fragment"},
    };
    check_listings(cases, COUNT_OF(cases));
}

// Debian 12's spirv-val takes this built-in only as a scalar, though a mesh has an array of them.
Test(mesh, shading_rate_is_per_primitive) {
    compiled outcome =
        compile_text("struct R { uint rate : SV_ShadingRate; };" MESH_WITH(
                         "triangle", ARRAYS ", out primitives R r[2]", "r[i].rate = 5;"),
                     MS, NULL);
    cr_assert_eq(outcome.status, SHALE_OK, "%s", outcome.result->diagnostics);
    const uint32_t *word = outcome.result->words, *end = word + outcome.result->word_count;
    uint32_t rate = 0, per_primitive = 0;
    for (word += 5; word < end; word += *word >> SpvWordCountShift) {
        if ((*word & SpvOpCodeMask) != SpvOpDecorate)
            continue;
        if (word[2] == SpvDecorationBuiltIn && word[3] == SpvBuiltInPrimitiveShadingRateKHR)
            rate = word[1];
        if (word[2] == SpvDecorationPerPrimitiveEXT)
            per_primitive = word[1];
    }
    cr_expect(rate && rate == per_primitive);
    shale_compilation_destroy(outcome.result);
}

Test(mesh, misuse_is_named) {
    static const struct {
        const char *flags, *source, *want;
        shale_status status; // if not SHALE_INVALID
    } cases[] = {
        {"-T ms_6_4", MESH(""), "shader model 6.5"},
        {"-T ms_6_5", MESH(""), "-fspv-target-env=vulkan1.2", SHALE_UNSUPPORTED},
        {MS, MESH("v[0].near = ddx(1.0 * i);"), "derivatives in mesh", SHALE_UNSUPPORTED},
        {MS, MESH("v[0].near += 1;"), "can be written, but not read"},
        {MS, MESH("t[0].x = 1;"), "all at once"},
        {MS, MESH("SetMeshOutputCounts(4, 3);"), "more than the 2 elements"},
        {MS, MESH("DispatchMesh(1, 1, 1, load);"), "only in an amplification shader"},
        {MS, MESH_WITH("quad", ARRAYS, ""), "not one of point, line, triangle"},
        {MS, MESH_WITH("line", ARRAYS, ""), "must be 'uint2', not 'uint3'"},
        {MS, MESH_WITH("line", "out vertices V v[4]", ""), "needs 'out vertices' and"},
        {MS, MESH_WITH("line", "out vertices V v[257]", ""), "up to 256 elements"},
        {MS, MESH_WITH("line", "vertices V v[4]", ""), "'out vertices'"},
        {MS, MESH_WITH("triangle", ARRAYS ", out float x : X", ""), "must be an input"},
        {MS, MESH_WITH("triangle", ARRAYS ", float x : X", ""), "not allowed in a mesh shader"},
        {MS, MESH_WITH("triangle", ARRAYS ", out vertices V w[4]", ""), "at most one each"},
        {MS, MESH_WITH("triangle", ARRAYS ", out primitives P p[3]", ""), "as many elements"},
        {MS, MESH_WITH("point", "out vertices P v[1], out indices uint t[1]", ""),
         "'SV_PrimitiveID' belongs in a mesh shader's 'primitives'"},
        {"-T cs_6_5", MESH(""), "only a mesh shader has"},
        {"-T cs_6_5", TASK("DispatchMesh(1, 1, 1, kept);"), "only in an amplification shader"},
        {AS, TASK(""), "must call 'DispatchMesh'"},
        {AS, TASK("DispatchMesh(1, 1, 1, 5);"), "a payload must be a struct"},
        {AS, TASK("struct Big { float x[4097]; } big; DispatchMesh(1, 1, 1, big);"), "16384 bytes"},
        {AS, TASK("SetMeshOutputCounts(1, 1);"), "not in an amplification shader"},
        {AS, "[numthreads(129, 1, 1)] void main() {}", "1 to 128 threads"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        compiled outcome = compile_text(cases[i].source, cases[i].flags, NULL);
        cr_expect(outcome.status == (cases[i].status ? cases[i].status : SHALE_INVALID) &&
                      strstr(outcome.result->diagnostics, cases[i].want),
                  "wanted: %s\ngot %d: %s", cases[i].want, outcome.status,
                  outcome.result->diagnostics);
        shale_compilation_destroy(outcome.result);
    }
}
