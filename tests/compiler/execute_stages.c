// What passes between the stages, by the colour and depth of one pixel.
#include "execute.h"

enum { SIDE = 4, PROBE = 1 * SIDE + 3 }; // the pixel at x = 3, y = 1

// A triangle over the whole target, with w = 4 and a depth of 0.5.
// clang-format off
#define CORNER \
    "float4 corner(uint i) { return 4 * float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0.5, 1); }\n"
#define COVERING CORNER "float4 main(uint i : SV_VertexID) : SV_Position { return corner(i); }"
// `at` runs from 0 to 1 over the target.
#define VARYINGS "struct V { float4 p : SV_Position; float2 at : AT; };\n"
#define WITH_VARYINGS \
    CORNER VARYINGS   \
        "V main(uint i : SV_VertexID) { V v = {corner(i), corner(i).xy / 8 + 0.5}; return v; }"
#define SHOW_VARYINGS VARYINGS "float4 main(V v) : SV_Target { return float4(v.at, v.p.xy); }"
// `id` tells the vertices apart.
#define TAGGED "struct T { float4 p : SV_Position; nointerpolation float2 tag : TAG; uint id : ID; };\n"
#define WITH_TAGS CORNER TAGGED "T main(uint i : SV_VertexID) { T t = {corner(i), i + 1, 10 * i, i + 5}; return t; }"

// Tessellation that keeps the vertices of a triangle, and shows the `extra` of the patch function.
#define FACTORS "struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float4 extra : EXTRA; };"
#define HULL(partitioning, code)                                                                     \
    VARYINGS FACTORS "F factors() { F f = {1, 1, 1, 1, 0, 0, 0, 0}; float4 edges; float2 inside, raw;" code "return f; }" \
    "[domain(\"tri\")] [partitioning(\"" partitioning "\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]" \
    "[patchconstantfunc(\"factors\")] V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }"
#define DOMAIN(shown) \
    VARYINGS FACTORS "[domain(\"tri\")] float4 main(F f, float3 b : SV_DomainLocation, const OutputPatch<V, 3> v, out float4 o : O) : SV_Position {" \
    "float4 p = b.x * v[0].p + b.y * v[1].p + b.z * v[2].p; o = " shown "; return p; }"
#define SHOW_FLAT "float4 main(nointerpolation float4 o : O) : SV_Target { return o; }"
#define PROCESSING(name, partitioning, code, want) \
    {name, WITH_VARYINGS, SHOW_FLAT, want " 0.5", .hull = HULL(partitioning, code), .domain = DOMAIN("f.extra")}
#define TRI(kind) "ProcessTriTessFactors" kind "(float3(0, 4.5, 6.5), 0.5, edges.xyz, inside.x, raw.x); f.extra = float4(edges.xy, inside.x, raw.x);"
#define QUAD(name, scale) "Process" name "(float4(3, 5, 9, 99), " scale ", edges, inside, raw); f.extra = float4(inside, raw);"
// clang-format on

typedef struct drawing {
    const char *name, *vertex, *pixel;
    const char *want; // the colour, and then the depth
    const char *vertex_flags, *pixel_flags, *geometry, *hull, *domain;
    const char *domain_flags;
    uint32_t first_vertex, first_instance, samples, vertex_count;
    shale_topology topology;
    bool times_second_source;
} drawing;

// clang-format off
static const drawing drawings[] = {
    {"SV_Position is FragCoord", COVERING, "float4 main(float4 p : SV_Position) : SV_Target { return p; }", "3.5 1.5 0.5 0.25 0.5"},
    {"Direct3D's w", COVERING, "float4 main(float4 p : SV_Position) : SV_Target { return p; }", "3.5 1.5 0.5 4 0.5",
     .pixel_flags = "-fvk-use-dx-position-w"},
    {"FragCoord by its number", COVERING,
     "[[vk::ext_builtin_input(15)]] static const float4 p; float4 main() : SV_Target { return p; }", "3.5 1.5 0.5 0.25 0.5"},
    {"what nothing wrote", COVERING,
     "float4 main(float2 a : A, uint layer : SV_RenderTargetArrayIndex, float clip : SV_ClipDistance) : SV_Target {"
     "return float4(a, layer, clip) + 7; }", "7 7 7 7 0.5"},
    {"a position that nothing wrote", "void main(out float a : A) { a = 1; }", "float4 main() : SV_Target { return 1; }", "0 0 0 0 1"},
    {"derivatives survive a discard", COVERING,
     "float4 main(float4 p : SV_Position) : SV_Target { if (uint(p.x) % 2 == 0) discard;"
     "return float4(ddx(3 * p.x), ddy_fine(p.x * p.y), QuadReadAcrossX(IsHelperLane()), IsHelperLane()); }", "3 3.5 1 0 0.5",
     .pixel_flags = "-fspv-target-env=vulkan1.3"},
    {"clip", COVERING, "float4 main(float4 p : SV_Position) : SV_Target { clip(float2(1, 3 - p.x)); return 1; }", "0 0 0 0 1"},
    {"depth", COVERING, "float4 main(out float d : SV_DepthLessEqual) : SV_Target { d = 0.25; return 1; }", "1 1 1 1 0.25"},
    {"depth that only grows", COVERING, "float4 main(out float d : SV_DepthGreaterEqual) : SV_Target { d = 0.75; return 1; }", "1 1 1 1 0.75"},
    {"built-ins by name, and waves of pixels", COVERING,
     "float4 main([[vk::builtin(\"HelperInvocation\")]] bool helper : H) : SV_Target {"
     "return float4(helper, WaveGetLaneIndex(), WaveGetLaneCount(), 1); }", "0 7 32 1 0.5"},
    {"locations by number",
     CORNER "float4 main(uint i : SV_VertexID, [[vk::location(3)]] out float a : A, [[vk::location(1)]] out float b : B) : SV_Position {"
     "a = 1; b = 2; return corner(i); }",
     "float4 main([[vk::location(1)]] float x : X, [[vk::location(3)]] float y : Y) : SV_Target { return float4(x, y, 0, 0); }", "2 1 0 0 0.5"},
    {"the first vertex",
     CORNER "float4 main(uint i : SV_VertexID, int base : SV_StartVertexLocation, out int o : O) : SV_Position { o = base; return corner(i); }",
     "float4 main(int o : O) : SV_Target { return o; }", "6 6 6 6 0.5", "-fvk-support-nonzero-base-vertex", .first_vertex = 6},
    {"a stream of lines", WITH_VARYINGS, SHOW_VARYINGS, "0.4375 0 3.5 1.5 0.5",
     .geometry = VARYINGS "[maxvertexcount(2)] void main(triangle V v[3], inout LineStream<V> to) {"
     "for (int i = 0; i < 2; i++) { V end = {4 * i - 1, -0.25, 0.5, 1, i, 0}; to.Append(end); } }"},
    {"a stream of points", WITH_VARYINGS, SHOW_VARYINGS, "2 0 3.5 1.5 0.5",
     .geometry = VARYINGS "[maxvertexcount(1)] void main(triangle V v[3], uint n : SV_PrimitiveID, inout PointStream<V> to) {"
     "V dot = {0.75, -0.25, 0.5, 1, v[1].at.x, n}; to.Append(dot); }"},
    {"a triangle with its neighbours", WITH_VARYINGS, SHOW_VARYINGS, "0.875 0.375 3.5 1.5 0.5", .topology = SHALE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, .vertex_count = 6,
     .geometry = VARYINGS "[maxvertexcount(3)] void main(triangleadj V v[6], inout TriangleStream<V> to) {"
     "to.Append(v[5]); to.Append(v[1]); to.Append(v[2]); }"},
    {"two sources", COVERING,
     "void main([[vk::location(0), vk::index(0)]] out float4 a : SV_Target0, [[vk::location(0), vk::index(1)]] out float4 b : SV_Target1) {"
     "a = 3; b = float4(1, 2, 3, 4); }", "3 6 9 12 0.5", .times_second_source = true},
    {"early tests", COVERING, "[earlydepthstencil] float4 main() : SV_Target { discard; return 1; }", "0 0 0 0 0.5"},
    {"inverted y", WITH_VARYINGS, SHOW_VARYINGS, "0.875 0.625 3.5 1.5 0.5", "-fvk-invert-y"},
    {"locations by name", CORNER "float4 main(uint i : SV_VertexID, out float b : B, out float a : A) : SV_Position { a = 1; b = 2; return corner(i); }",
     "float4 main(float a : A, float b : B) : SV_Target { return float4(a, b, 0, 0); }", "1 2 0 0 0.5",
     "-fvk-stage-io-order=alpha", "-fvk-stage-io-order=alpha"},
    {"inherited members, matrices and bools",
     CORNER "struct B { float4 p : SV_Position; bool b : B; }; struct D : B { nointerpolation float2x2 m : M; };"
     "D main(uint i : SV_VertexID) { D d = {corner(i), true, 1, 2, 3, 4 + i}; return d; }",
     "float4 main(bool b : B, nointerpolation float2x2 m : M) : SV_Target { return float4(b, m._12, m[1]); }", "1 2 3 4 0.5"},
    {"the first instance",
     CORNER "float4 main(uint i : SV_VertexID, uint n : SV_InstanceID, uint base : SV_StartInstanceLocation, out uint2 o : O) : SV_Position {"
     "o = uint2(n, base); return corner(i); }",
     "float4 main(uint2 o : O) : SV_Target { return o.xyxy; }", "0 5 0 5 0.5", "-fvk-support-nonzero-base-instance", .first_instance = 5},
    {"interpolation elsewhere", WITH_VARYINGS,
     VARYINGS "float4 main(V v) : SV_Target { return float4(EvaluateAttributeSnapped(v.at, int2(-8, 4)), EvaluateAttributeCentroid(v.at)); }",
     "0.75 0.4375 0.875 0.375 0.5"},
    {"interpolation in other functions", WITH_VARYINGS,
     VARYINGS "static V kept; float2 left(float2 at) { return EvaluateAttributeSnapped(at, int2(8, 0)); }"
     "float below() { float2 copy = kept.at; return EvaluateAttributeSnapped(copy.y, int2(0, 4)); } struct Box { V v; float get() { return left(v.at.yx).x; } };"
     "float4 main(V v) : SV_Target { kept = v; Box box; box.v = v; v.p = 0; return float4(left(v.at), below(), box.get()); }",
     "0.75 0.375 0.4375 0.375 0.5"},
    {"interpolation through a list, and in a loop that changes a copy", WITH_VARYINGS,
     VARYINGS "float4 main(V v) : SV_Target { float list[3] = {1, v.at.yx}; float2 sum = v.at;"
     "for (int i = 0; i < 2; i++) { float2 copy = v.at; copy = EvaluateAttributeSnapped(copy, int2(-8, 4)); sum += copy; }"
     "return float4(EvaluateAttributeSnapped(list[1], 4), EvaluateAttributeSnapped(list[2], -8), sum); }",
     "0.4375 0.75 2.375 1.25 0.5"},
    {"interpolation of arrays and matrices",
     CORNER "float4 main(uint i : SV_VertexID, out float a[2] : A, out float2x2 m : M, out int n : N) : SV_Position {"
     "float2 at = corner(i).xy / 8 + 0.5; a[0] = at.x; a[1] = at.y; m = float2x2(at, 2 * at); n = 1; return corner(i); }",
     "float4 main(float a[2] : A, float2x2 m : M, int n : N) : SV_Target {"
     "return float4(EvaluateAttributeSnapped(a[n], 4), EvaluateAttributeSnapped(m, -8)[1], EvaluateAttributeCentroid(n)); }",
     "0.4375 1.5 0.5 1 0.5"},
    {"interpolation at samples", WITH_VARYINGS,
     VARYINGS "float4 main(V v) : SV_Target { return 64 * float4(EvaluateAttributeAtSample(v.at, 1), EvaluateAttributeAtSample(v.at, 2)); }",
     "62 22 50 26 0.5", .samples = 4},
    {"barycentrics", COVERING, "float4 main(float3 b : SV_Barycentrics) : SV_Target { return float4(b, EvaluateAttributeSnapped(b, int2(-8, 0)).y); }",
     "0.375 0.4375 0.1875 0.375 0.5"},
    {"barycentrics with and without perspective",
     CORNER "float4 main(uint i : SV_VertexID) : SV_Position { return corner(i) * (i == 1 ? 2 : 1); }",
     "float4 main(float3 b : SV_Barycentrics, noperspective float3 flat : SV_Barycentrics1) : SV_Target { return float4(b.yz, flat.yz); }",
     "~0.28 ~0.24 0.4375 0.1875 0.5"},
    {"attributes at each vertex", WITH_TAGS,
     TAGGED "float2 last(T t) { return GetAttributeAtVertex(t.tag, 2); }"
     "float4 main(T t) : SV_Target { return float4(last(t), t.tag.x, GetAttributeAtVertex(t.id, t.id - 4)); }", "3 20 1 6 0.5"},
    {"a line has two vertices", WITH_TAGS,
     TAGGED "float4 main(T t, float3 b : SV_Barycentrics) : SV_Target { return float4(b, GetAttributeAtVertex(t.id, 2)); }", "0.5625 0.4375 0 6 0.5",
     .geometry = TAGGED "[maxvertexcount(2)] void main(triangle T t[3], inout LineStream<T> to) {"
     "for (int i = 0; i < 2; i++) { t[i].p.y = -1; to.Append(t[i]); } }"},
    {"a point has one", WITH_TAGS,
     TAGGED "float4 main(T t, float3 b : SV_Barycentrics) : SV_Target { return float4(b, GetAttributeAtVertex(t.id, 1)); }", "1 0 0 7 0.5",
     .geometry = TAGGED "[maxvertexcount(1)] void main(triangle T t[3], inout PointStream<T> to) { t[2].p.xy = float2(3, -1); to.Append(t[2]); }"},
    {"rates and inner coverage", CORNER "float4 main(uint i : SV_VertexID, out uint rate : SV_ShadingRate) : SV_Position { rate = 5; return corner(i); }",
     "float4 main(uint rate : SV_ShadingRate, uint inner : SV_InnerCoverage, uint view : SV_ViewID, uint covered : SV_Coverage) : SV_Target {"
     "return float4(rate, inner, view, covered); }", "0 0 0 1 0.5"},
    {"subpass inputs", COVERING,
     "[[vk::binding(0), vk::input_attachment_index(0)]] SubpassInput<float> one; [[vk::binding(1), vk::input_attachment_index(1)]] SubpassInputMS<float> many;"
     "float4 main() : SV_Target { return float4(one.SubpassLoad(), many.SubpassLoad(2), 0, 0); }", "7 39 0 0 0.5"},
    {"only the first stream is drawn", WITH_VARYINGS, SHOW_VARYINGS, "2 0 3.5 1.5 0.5",
     .geometry = VARYINGS "struct W { float4 p : SV_Position; float other : OTHER; };"
     "[maxvertexcount(2)] void main(triangle V v[3], inout PointStream<V> first, inout PointStream<W> second) {"
     "W nearer = {0.75, -0.25, 0.25, 1, 9}; second.Append(nearer); second.RestartStrip(); V dot = {0.75, -0.25, 0.5, 1, v[1].at}; first.Append(dot); }"},
    PROCESSING("a triangle's mean", "integer", TRI("Avg"), "1 5 2 2"),
    PROCESSING("a triangle's greatest", "pow2", TRI("Max"), "1 8 4 3.25"),
    PROCESSING("a triangle's least", "fractional_even", TRI("Min"), "2 4.5 2 1"),
    PROCESSING("a quad's mean", "fractional_odd", QUAD("QuadTessFactorsAvg", "0.125"), "2.5 2.5 2.5 2.5"),
    PROCESSING("a quad's greatest", "fractional_odd", QUAD("QuadTessFactorsMax", "1"), "63 63 63 63"),
    PROCESSING("a quad's least", "integer", QUAD("QuadTessFactorsMin", "0.5"), "2 2 1.5 1.5"),
    PROCESSING("the mean along each axis", "integer", QUAD("2DQuadTessFactorsAvg", "float2(1, 0.25)"), "35 2 34.5 1.5"),
    PROCESSING("the greatest along each axis", "pow2", QUAD("2DQuadTessFactorsMax", "1"), "64 16 64 9"),
    PROCESSING("the least along each axis", "integer", QUAD("2DQuadTessFactorsMin", "1"), "5 3 5 3"),
    PROCESSING("isolines", "fractional_even", "ProcessIsolineTessFactors(2.5, 2.5, f.extra.x, f.extra.y); ProcessIsolineTessFactors(0, 0, f.extra.z, f.extra.w);", "2.5 3 2 1"),
    {"a domain shader inverts y, and leaves w", WITH_VARYINGS, "float4 main(float4 o : O) : SV_Target { return o; }", "3 1 2 4 0.5",
     .hull = HULL("integer", ""), .domain = DOMAIN("p"), .domain_flags = "-fvk-invert-y -fvk-use-dx-position-w"},
    {"bools through tessellation",
     CORNER "float4 main(uint i : SV_VertexID, out bool2 b : B) : SV_Position { b = bool2(i == 1, i == 2); return corner(i); }", SHOW_FLAT, "0 1 1 0 0.5",
     .hull = FACTORS "struct B { float4 p : SV_Position; bool2 b : B; };"
     "F factors(InputPatch<B, 3> v, uint n : SV_PrimitiveID) { F f = {1, 1, 1, 1, v[2].b, n, n}; return f; }"
     "[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_ccw\")] [outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]"
     "void main(InputPatch<B, 3> v, uint i : SV_OutputControlPointID, out B made) { made = v[i]; }",
     .domain = FACTORS "struct B { float4 p : SV_Position; bool2 b : B; };"
     "[domain(\"tri\")] float4 main(F f, float3 at : SV_DomainLocation, const OutputPatch<B, 3> v, out float4 o : O) : SV_Position {"
     "o = float4(f.extra.xy, v[1].b) * f.edges[2] * f.inside; return at.x * v[0].p + at.y * v[1].p + at.z * v[2].p; }"},
    {"coverage after the depth test, which a second triangle passes in samples 0 and 2",
     CORNER "float4 main(uint i : SV_VertexID) : SV_Position { float4 p = corner(i % 3); if (i > 2) p.z += (p.x - 3) / 8; return p; }",
     "[[vk::post_depth_coverage]] float4 main(uint covered : SV_Coverage) : SV_Target { return covered; }", "10 10 10 10 ~0.4921875",
     .samples = 4, .vertex_count = 6},
    {"interpolation of a constructed and widened value",
     CORNER "float4 main(uint i : SV_VertexID, out half x : X, out float y : Y) : SV_Position { x = corner(i).x; y = corner(i).y; return corner(i); }",
     "float2 left(float2 at) { return EvaluateAttributeSnapped(at, int2(-8, -8)); } float4 main(half x : X, float y : Y) : SV_Target { return left(float2(y, x)).xyxy; }",
     "-2 2 -2 2 0.5"},
    {"interpolation of a distance",
     CORNER "float4 main(uint i : SV_VertexID, out float2 d : SV_ClipDistance) : SV_Position { d = corner(i).xy + 4; return corner(i); }",
     "float4 main(float x : SV_ClipDistance0, float y : SV_ClipDistance1) : SV_Target { return float4(x, y, EvaluateAttributeSnapped(float2(y, x), -8)); }",
     "7 3 2 6 0.5"},
    {"inputs at each sample", WITH_VARYINGS,
     "float4 main(float4 p : SV_Position, sample float2 at : AT, uint s : SV_SampleIndex) : SV_Target { return s == 1 ? 256 * at.xyxy : 0; }", "62 22 62 22 0.5", .samples = 4},
    {"inputs of 16 bits",
     CORNER "float4 main(uint i : SV_VertexID, out half2 h : H, out int16_t n : N) : SV_Position { h = corner(i).xy; n = -3; return corner(i); }",
     "half4 main(half2 h : H, int16_t n : N) : SV_Target { return half4(h, n, 1); }", "3 -1 -3 1 0.5", "-enable-16bit-types", "-enable-16bit-types"},
    {"discard before Vulkan 1.3", COVERING, "float4 main(float4 p : SV_Position) : SV_Target { if (p.x > 3) discard; return 1; }", "0 0 0 0 1",
     .pixel_flags = "-fspv-target-env=vulkan1.0"},
    {"and with the extension that demotes", COVERING,
     "float4 main(float4 p : SV_Position) : SV_Target { if (p.x < 3) discard; return float4(ddx(p.x), ddx(IsHelperLane()), 0, 0); }", "1 -1 0 0 0.5",
     .pixel_flags = "-fspv-target-env=vulkan1.1 -fspv-extension=SPV_EXT_demote_to_helper_invocation"},
    {"a semantic on a struct counts through its members",
     CORNER "struct P { float a : IGNORED; float b; }; float4 main(uint i : SV_VertexID, out P p[2] : T) : SV_Position { p[0].a = 1; p[0].b = 2; p[1].a = 3; p[1].b = 4; return corner(i); }",
     "float4 main(float d : T3, float c : T2, float b : T1, float a : T0) : SV_Target { return float4(a, b, c, d); }", "1 2 3 4 0.5",
     "-fvk-stage-io-order=alpha", "-fvk-stage-io-order=alpha"},
    {"distances are packed by index, also from a base class",
     CORNER "struct B { float late : SV_ClipDistance1; }; struct D : B { float2 early : SV_ClipDistance0; float cull : SV_CullDistance; };"
     "float4 main(uint i : SV_VertexID, out D d) : SV_Position { d.early = float2(1, 2); d.late = 3; d.cull = 4; return corner(i); }",
     "float4 main(float3 clip : SV_ClipDistance, float cull : SV_CullDistance) : SV_Target { return float4(clip, cull); }", "1 2 3 4 0.5"},
    {"the instance and the primitive through a geometry shader",
     CORNER "float4 main(uint i : SV_VertexID, inout uint n : SV_InstanceID) : SV_Position { return corner(i); }",
     "float4 main(uint n : SV_InstanceID, uint id : SV_PrimitiveID, bool front : SV_IsFrontFace) : SV_Target { return float4(n, id, front, 0); }", "6 8 0 0 0.5", .first_instance = 5,
     .geometry = "struct B { float4 p : SV_Position; }; struct V : B { uint n : SV_InstanceID; }; struct W : V { uint id : SV_PrimitiveID; };"
     "[maxvertexcount(3)] void main(triangle V v[3], inout TriangleStream<W> to) { for (int i = 0; i < 3; i++) { W w = {v[i].p, v[i].n + 1, 8}; to.Append(w); } }"},
    {"a point becomes a triangle", WITH_VARYINGS, SHOW_VARYINGS, "2 0 3.5 1.5 0.5", .topology = SHALE_TOPOLOGY_POINT_LIST, .vertex_count = 2,
     .geometry = CORNER VARYINGS "[maxvertexcount(3)] void main(point V v[1], uint n : SV_PrimitiveID, inout TriangleStream<V> to) {"
     "for (uint i = 0; i < 3 * n; i++) { v[0].p = corner(i); to.Append(v[0]); } }"},
    {"a quad from a patch of other size", WITH_VARYINGS, "float4 main(float4 o : O) : SV_Target { return o; }", "0.875 0.375 24 9 0.5",
     .hull = VARYINGS "void factors(InputPatch<V, 3> v, out float edges[4] : SV_TessFactor, out float inside[2] : SV_InsideTessFactor, out float4 p : SV_Position) {"
     "for (int i = 0; i < 4; i++) edges[i] = 1 << i; inside[0] = 2; inside[1] = 4; p = v[1].at.x; }"
     "[domain(\"quad\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(8)] [patchconstantfunc(\"factors\")] [maxtessfactor(9.0)]"
     "uint main(uint i : SV_OutputControlPointID) : N { return i; }",
     .domain = "[domain(\"quad\")] float4 main(float2 at : SV_DomainLocation, float edges[4] : SV_TessFactor, float inside[2] : SV_InsideTessFactor, float4 p : SV_Position,"
     "const OutputPatch<uint, 8> n : N, out float4 o : O) : SV_Position { o = float4(at, 10 * edges[1] + inside[1], n[7] + p.x); return float4(2 * at - 1, 0.5, 1); }"},
    {"tessellation factors one by one", WITH_VARYINGS, SHOW_FLAT, "1 2 3 4 0.5",
     .hull = VARYINGS "struct F { float last : SV_TessFactor2; float first[2] : SV_TessFactor0; float inside : SV_InsideTessFactor; };"
     "F factors() { F f = {3, 1, 2, 4}; return f; }"
     "[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]"
     "V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }",
     .domain = VARYINGS "[domain(\"tri\")] float4 main(float first : SV_TessFactor, float2 rest : SV_TessFactor1, float inside : SV_InsideTessFactor,"
     "float3 b : SV_DomainLocation, const OutputPatch<V, 3> v, out float4 o : O) : SV_Position {"
     "o = float4(first, rest, inside); return b.x * v[0].p + b.y * v[1].p + b.z * v[2].p; }"},
    {"samples", COVERING,
     "float4 main(uint s : SV_SampleIndex, out uint kept : SV_Coverage) : SV_Target { kept = 0xD; return s; }", "1.25 1.25 1.25 1.25 0.5", .samples = 4},
    {"a geometry shader", WITH_VARYINGS, SHOW_VARYINGS, "2.875 2.375 3.5 1.5 0.5",
     .geometry = VARYINGS "void add(inout TriangleStream<V> to, V v, uint n) { v.at += n; to.Append(v); }"
     "[instance(3)] [maxvertexcount(3)] void main(triangle V v[3], uint n : SV_GSInstanceID, inout TriangleStream<V> to) {"
     "if (n == 2) for (int i = 0; i < 3; i++) add(to, v[i], n); to.RestartStrip(); }"},
    {"tessellation", WITH_VARYINGS, SHOW_VARYINGS, "2.875 2.375 3.5 1.5 0.5",
     .hull = VARYINGS "struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float extra : EXTRA; };"
     "F factors(const OutputPatch<V, 3> made) { F f = {1, 1, 1, 1, made[0].at.x}; return f; }"
     "[domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]"
     "V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { V made = v[i]; made.at += 1; return made; }",
     .domain = VARYINGS "struct F { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float extra : EXTRA; };"
     "[domain(\"tri\")] V main(F f, float3 b : SV_DomainLocation, const OutputPatch<V, 3> v) {"
     "V made = {b.x * v[0].p + b.y * v[1].p + b.z * v[2].p, b.x * v[0].at + b.y * v[1].at + b.z * v[2].at + f.extra}; return made; }"},
};
// clang-format on

static void check_drawing(drawing test, job_buffer vertices) {
    float pixels[SIDE * SIDE][4], depths[4 * SIDE * SIDE];
    float numbers[4 * SIDE * SIDE];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = (float)i;
    shale_image_desc plain = {.format = SHALE_FORMAT_R32F, .size = {SIDE, SIDE}}, sampled = plain;
    sampled.samples = 4;
    draw_job job = {
        .buffers = {{numbers, .image = &plain}, {numbers, .image = &sampled}},
        .vertex = {.hlsl = test.vertex, .flags = test.vertex_flags},
        .tess_control = {test.hull},
        .tess_evaluation = {.hlsl = test.domain, .flags = test.domain_flags},
        .geometry = {test.geometry},
        .fragment = {.hlsl = test.pixel, .flags = test.pixel_flags},
        .vertices = vertices,
        .draw = {.count = test.vertex_count,
                 .first = test.first_vertex,
                 .first_instance = test.first_instance},
        .size = {SIDE, SIDE},
        .samples = test.samples,
        .pixels = BUFFER_OF(pixels),
        .depth_format = SHALE_FORMAT_D32F,
        .depths = {depths, MAX(test.samples, 1) * sizeof(float[SIDE * SIDE])},
        .state = {.depth = {.test = true, .write = true, .compare = SHALE_COMPARE_LESS}},
    };
    job.state.input.topology = test.topology;
    shale_blend_equation product = {SHALE_FACTOR_SRC1_COLOR, SHALE_FACTOR_ZERO};
    job.state.blend.targets[0] = (shale_target_blend){test.times_second_source, product, product};
    if (test.hull) {
        job.state.input.topology = SHALE_TOPOLOGY_PATCH_LIST;
        job.state.input.patch_points = 3;
    }
    run_draw(&job);
    const float *color = pixels[PROBE];
    double got[] = {color[0], color[1], color[2], color[3], depths[PROBE]};
    expect_numbers(test.name, got, COUNT_OF(got), test.want);
}

Test(execute, stages) {
    for (size_t i = 0; i < COUNT_OF(drawings); i++)
        check_drawing(drawings[i], (job_buffer){0});
}

Test(execute, an_empty_vertex_shader_passes_inout_parameters_through) {
    static const float corners[3][4] = {{-1, -1, 0.25f, 1}, {3, -1, 0.25f, 1}, {-1, 3, 0.25f, 1}};
    check_drawing((drawing){"inout", "void main(inout float4 p : SV_Position) {}",
                            "float4 main() : SV_Target { return 2; }", "2 2 2 2 0.25"},
                  (job_buffer)BUFFER_OF(corners));
}

void cover_stages(coverage *seen) {
    for (size_t i = 0; i < COUNT_OF(drawings); i++) {
        cover_shader(seen, "ps_6_8", (shader_text){drawings[i].pixel});
        cover_shader(seen, "gs_6_8", (shader_text){drawings[i].geometry});
        cover_shader(seen, "hs_6_8", (shader_text){drawings[i].hull});
    }
}
